//! The `tabclaw` binary: arguments in, one call out.

mod arguments;
mod call;
mod demo;
mod doctor;
mod flow;
mod hub;
mod install;
mod output;
mod pack;
mod panel;
mod policy;
mod record;
mod run;
mod schedule;
mod secret;
mod skills;
mod terminal;
mod watch;
mod workflow;

use std::process::ExitCode;

use clap::Parser;
use tabclaw_link::{Client, Home};
use tabclaw_protocol::consent::Mode;
use tabclaw_protocol::{Fault, FaultKind};

use crate::arguments::{Arguments, Command};

fn main() -> ExitCode {
    keep_memory_flat();
    // Chrome starts its native-messaging host with the extension's origin as the first argument.
    let is_relay =
        std::env::args_os().nth(1).is_some_and(|first| first.to_string_lossy().starts_with("chrome-extension://"));
    let command = (!is_relay).then(|| Arguments::parse().command);
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return output::fail(&Fault::new(FaultKind::Io, format!("Cannot start: {error}"), "Try again")),
    };
    let outcome = runtime.block_on(async {
        match command {
            Some(command) => run(command).await,
            None => relay().await,
        }
    });
    // Dropping it would wait for a blocked read, and close connections that tell `stop` this process has ended.
    std::mem::forget(runtime);
    outcome.unwrap_or_else(|fault| output::fail(&fault))
}

async fn run(command: Command) -> Result<ExitCode, Fault> {
    let home = Home::find()?;
    match command {
        Command::Mcp { browser, tools } => {
            tabclaw_mcp_bridge::serve_stdio(Client::new(home, browser.caller()), tools).await;
            Ok(ExitCode::SUCCESS)
        }
        Command::Call(call) => call::run(home, call).await,
        Command::Pack(options) => pack::run(home, options).await,
        Command::Run(options) => run::run(home, options).await,
        Command::Flow(options) => flow::run(home, options).await,
        Command::Record(options) => record::run(home, options).await,
        Command::Workflow(options) => workflow::run(home, options).await,
        Command::Watch(options) => watch::run(home, options).await,
        Command::Schedule(command) => schedule::run(home, command).await,
        Command::Sessions { json, change } => run::records::sessions(&home, change, json),
        Command::Usage { json } => run::records::usage(&home, json),
        Command::Serve { browser } => hub::serve(home, browser.caller()).await,
        Command::Status { json } => hub::status(home, json).await,
        Command::Panel { print } => panel::run(home, print).await,
        Command::Stop => hub::stop(home).await,
        Command::Demo { url, browser } => demo::run(home, browser.caller(), url).await,
        Command::Install(options) => install::install(home, options).await,
        Command::Uninstall => install::uninstall(home).await,
        Command::Doctor { json, browser } => Ok(doctor::run(home, browser.caller(), json).await),
        Command::Profiles { json, change } => hub::profiles(home, change, json).await,
        Command::Allow(options) => policy::allow(home, options).await,
        Command::Deny { hosts } => policy::deny(home, hosts).await,
        Command::Revoke(options) => policy::revoke(home, options).await,
        Command::Sites { json } => policy::sites(&home, json),
        Command::Skills { name, json } => skills::run(&home, name, json),
        Command::Approvals { level, host } => policy::approvals(home, level, host).await,
        Command::Secret(command) => secret::run(home, command).await,
        Command::Pause { disable } => policy::set_mode(home, if disable { Mode::Disabled } else { Mode::Paused }).await,
        Command::Resume => policy::set_mode(home, Mode::On).await,
        Command::Audit { count, json } => policy::audit(&home, count, json),
        Command::Completions { shell } => {
            output::say(arguments::completions(shell));
            Ok(ExitCode::SUCCESS)
        }
        Command::UnpackExtension { dir } => install::unpack_extension(&dir),
        Command::Hub => hub::in_background(home).await,
    }
}

async fn relay() -> Result<ExitCode, Fault> {
    tabclaw_relay::run().await.map(|()| ExitCode::SUCCESS).map_err(|error| {
        Fault::new(
            FaultKind::Io,
            format!("The link to the extension broke: {error}"),
            "The extension reconnects by itself",
        )
    })
}

/// After one large message glibc would serve the next from a heap that it never shrinks, in a process that runs all day.
fn keep_memory_flat() {
    // SAFETY: no other thread exists yet.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 * 1024);
    }
}
