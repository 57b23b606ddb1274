//! The commands that run, ask and end the hub.

use std::process::ExitCode;

use serde_json::json;
use tabclaw_link::messages::HubRequest;
use tabclaw_link::{Caller, Client, Home, Status};
use tabclaw_protocol::Fault;

use crate::arguments::ProfileChange;
use crate::output::say;

/// Runs the hub or, if one runs already, keeps that one alive and lends it these options.
pub async fn serve(home: Home, caller: Caller) -> Result<ExitCode, Fault> {
    if let Some(hub) = tabclaw_hub::start(home.clone(), Some(caller.clone())).await? {
        describe(&hub.status());
        hub.serve().await;
    } else {
        let client = Client::new(home, caller);
        let (status, stopped) = client.serve().await?;
        describe(&status);
        stopped.await;
    }
    Ok(ExitCode::SUCCESS)
}

/// The hub that a client starts. Its one line of output is for that client.
pub async fn in_background(home: Home) -> Result<ExitCode, Fault> {
    let started = tabclaw_hub::start(home, None).await;
    say(json!(started.as_ref().err()));
    if let Some(hub) = started? {
        hub.serve().await;
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn status(home: Home, as_json: bool) -> Result<ExitCode, Fault> {
    let token_file = home.token_file().display().to_string();
    let running = Client::new(home, Caller::this_process()).status().await?;
    let code = if running.is_some() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    match running {
        running if as_json => say(json!(running.unwrap_or(Status { token_file, ..Status::default() }))),
        Some(status) => describe(&status),
        None => say("No hub is running. The first call starts one, as does `tabclaw serve`."),
    }
    Ok(code)
}

pub async fn stop(home: Home) -> Result<ExitCode, Fault> {
    let was_running = Client::new(home, Caller::this_process()).stop().await?;
    say(if was_running { "Stopped." } else { "No hub was running." });
    Ok(ExitCode::SUCCESS)
}

pub async fn profiles(home: Home, change: Option<ProfileChange>, as_json: bool) -> Result<ExitCode, Fault> {
    let request = match change {
        Some(ProfileChange::Rename { from, to }) => HubRequest::RenameProfile { from, to },
        None => HubRequest::Profiles,
    };
    let reply = Client::new(home, Caller::this_process()).ask(request).await?;
    say(if as_json { reply.data.to_string() } else { reply.text });
    Ok(ExitCode::SUCCESS)
}

fn describe(status: &Status) {
    let process = |pid: Option<u32>| pid.map(|pid| format!(", process {pid}")).unwrap_or_default();
    say(format_args!("hub      {}{}", status.url.as_deref().unwrap_or_default(), process(status.pid)));
    say(format_args!("token    {}", status.token_file));
    for browser in &status.browsers {
        say(format_args!("browser  {} ({}){}", browser.name, browser.kind, process(browser.pid)));
    }
}
