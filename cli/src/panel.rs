//! `tabclaw panel`: shows the person the hub's page.

use std::ffi::OsString;
use std::process::{Command, ExitCode, Stdio};

use tabclaw_link::messages::HubRequest;
use tabclaw_link::{Caller, Client, Home};
use tabclaw_protocol::Fault;

use crate::output::{complain, say};

pub async fn run(home: Home, only_print: bool) -> Result<ExitCode, Fault> {
    let reply = Client::new(home, Caller::this_process()).ask(HubRequest::Panel).await?;
    let address = reply.data["url"].as_str().unwrap_or_default();
    say(address);
    complain(&reply.text);
    if !only_print && let Err(why) = open(address) {
        complain(format_args!("No browser was started ({why}), so open the address yourself."));
    }
    Ok(ExitCode::SUCCESS)
}

/// The opener is not waited for: it may be the browser itself.
fn open(address: &str) -> Result<(), String> {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let (program, first): (OsString, _) = match set("BROWSER") {
        Some(program) => (program, None),
        None if cfg!(target_os = "macos") => ("open".into(), None),
        None if cfg!(windows) => ("rundll32".into(), Some("url.dll,FileProtocolHandler")),
        None if set("DISPLAY").or(set("WAYLAND_DISPLAY")).is_some() => ("xdg-open".into(), None),
        None => return Err("there is no desktop".into()),
    };
    let mut command = Command::new(&program);
    command.args(first).arg(address).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn().map(drop).map_err(|error| format!("{}: {error}", program.display()))
}
