//! `tabclaw pack`.

use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use serde_json::{Value, json};
use tabclaw_link::{Client, Home, ToolCall};
use tabclaw_protocol::Fault;

use crate::arguments::BrowserOptions;
use crate::output::{complain, exit_code, say};

#[derive(Args)]
pub struct PackOptions {
    /// The page; naming it allows its host for this command
    url: String,
    /// The evidence profile whose tab and folder to use; `default` otherwise
    #[arg(long, value_name = "NAME")]
    evidence: Option<String>,
    /// How long to wait after the load, for requests that come late
    #[arg(long, value_name = "MS")]
    wait: Option<u32>,
    /// Leave out the trace, for which the page is loaded a second time
    #[arg(long)]
    no_trace: bool,
    /// Add a CPU profile, coverage, and where each credential appears
    #[arg(long)]
    full: bool,
    /// Print the reply as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    browser: BrowserOptions,
}

pub async fn run(home: Home, options: PackOptions) -> Result<ExitCode, Fault> {
    let arguments = json!({
        "url": options.url, "profile": options.evidence, "waitMs": options.wait, "includeTrace": !options.no_trace,
        "includeTokenScan": options.full, "includePerformanceHeavy": options.full,
    });
    let call = ToolCall { tool: "browser_security_pack".into(), arguments, wants_data: true, ..ToolCall::default() };
    let (mut caller, mut attendant) = (options.browser.caller(), crate::terminal::attendant());
    caller.allow.extend(crate::demo::host_of(&options.url));
    if !std::io::stderr().is_terminal() {
        attendant.progress = Arc::new(complain);
    }
    let reply = Client::new(home, caller).call_with(call, attendant).await;
    let code = reply.fault.as_ref().map_or(ExitCode::SUCCESS, exit_code);
    match reply.fault {
        _ if options.json => say(reply.into_json()),
        Some(_) => complain(reply.text),
        None => describe(&reply.data),
    }
    Ok(code)
}

fn describe(pack: &Value) {
    let summary = &pack["summary"];
    // A page's words must not steer the terminal.
    let words = |value: &Value| value.as_str().unwrap_or_default().replace(char::is_control, " ");
    say(format_args!("page      {}", words(&summary["url"])));
    say(format_args!("requests  {}, of which {} failed", summary["requestCount"], summary["failedRequestCount"]));
    if summary["consoleEntryCount"].is_number() {
        say(format_args!(
            "console   {}, of which {} at level error",
            summary["consoleEntryCount"], summary["consoleErrorCount"]
        ));
    }
    for part in pack["parts"].as_array().into_iter().flatten().filter(|part| part["status"] == "missing") {
        say(format_args!("missing   {}: {}", words(&part["name"]), words(&part["error"])));
    }
    for (name, field) in [("har", "harPath"), ("manifest", "evidenceManifestPath"), ("report", "reportPath")] {
        summary.get(field).inspect(|path| say(format_args!("{name:<9} {}", words(path))));
    }
}
