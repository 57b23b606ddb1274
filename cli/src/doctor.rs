//! `tabclaw doctor`.

use std::process::ExitCode;

use serde_json::json;
use tabclaw_link::{Caller, Client, Home};

use crate::output::say;

pub async fn run(home: Home, caller: Caller, as_json: bool) -> ExitCode {
    let mut reply = Client::new(home.clone(), caller).call("chrome_doctor", json!({ "verbose": true })).await;
    if let Some(fault) = reply.fault.take() {
        reply = tabclaw_hub::doctor::without_hub(&home, fault);
    }
    say(if as_json { reply.data.to_string() } else { reply.text });
    if reply.data["healthy"] == true { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
