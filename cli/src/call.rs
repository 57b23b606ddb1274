//! `tabclaw call`.

use std::io::Read;
use std::process::ExitCode;

use serde_json::Value;
use tabclaw_link::frame::too_large;
use tabclaw_link::{Client, Home, ToolCall, parse_arguments};
use tabclaw_protocol::wire::MAX_FRAME_BYTES;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::arguments::CallOptions;
use crate::output::{complain, exit_code, say};

pub async fn run(home: Home, options: CallOptions) -> Result<ExitCode, Fault> {
    let reply = match arguments(options.arguments.as_deref()) {
        Ok(arguments) => {
            let call = ToolCall { tool: options.tool, arguments, wants_data: options.json, ..ToolCall::default() };
            let client = Client::new(home.clone(), options.browser.caller().sharing("shell"));
            client.call_with(call, crate::terminal::attendant()).await
        }
        Err(fault) => Reply::from(fault),
    };
    let code = reply.fault.as_ref().map_or(ExitCode::SUCCESS, exit_code);
    if options.json {
        say(reply.into_json());
        return Ok(code);
    }
    if reply.fault.is_some() {
        complain(&reply.text)
    } else {
        say(&reply.text)
    }
    for image in &reply.images {
        say(format_args!("saved {}", home.save(image)?.display()));
    }
    Ok(code)
}

fn arguments(given: Option<&str>) -> Result<Value, Fault> {
    if given != Some("-") {
        return parse_arguments(given.unwrap_or_default().as_bytes());
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(MAX_FRAME_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| {
        Fault::new(FaultKind::Io, format!("Cannot read standard input: {error}"), "Pass the JSON as an argument")
    })?;
    if bytes.len() > MAX_FRAME_BYTES { Err(too_large("The input")) } else { parse_arguments(&bytes) }
}
