//! The hub's own questions to a tab, on which the evidence tools are built.

use serde_json::{Value, json};
use tabclaw_protocol::Reply;
use tabclaw_protocol::probe::{Command, Probe, World};

use crate::page::HUNG_MS;
use crate::world::navigated;
use crate::{Outcome, Page};

pub async fn probe(page: &Page, asked: &Probe) -> Outcome<Reply> {
    // The page script cannot run in a paused page, but the debugger answers.
    page.works_while_paused.set(!matches!(asked, Probe::Command(Command { world: Some(_), .. })));
    let mut data = match asked {
        Probe::Command(command) => {
            page.tab.live_mut().listening = command.listen.clone().map(|name| (name, Vec::new()));
            let result = send(page, command).await;
            let events = page.tab.live_mut().listening.take().map(|(_, events)| events);
            json!({ "result": result?, "events": events })
        }
        Probe::Targets => targets(page).await?,
        Probe::Scripts => {
            track_scripts(page).await?;
            json!({ "scripts": page.tab.live_mut().scripts_now() })
        }
        Probe::Debug { command, wait_ms } => debug(page, command.as_ref(), *wait_ms).await?,
        Probe::EndDebugging => {
            (page.tab.live_mut().is_debugging, page.tab.live_mut().scripts) = (false, None);
            page.post("DOMDebugger.disable", json!({}));
            track_scripts(page).await?;
            page.tab.live_mut().pause = None;
            json!({})
        }
    };
    (data["url"], data["tabId"]) = (json!(page.tab.url()), json!(page.tab.id));
    Ok(Reply::new("", data))
}

async fn send(page: &Page, command: &Command) -> Outcome<Value> {
    let mut params = command.params.clone();
    if let Some(world) = command.world {
        let own = page.top().await?;
        let main = || page.tab.live().frames.get(&own.frame).and_then(|frame| frame.main.clone());
        let context = if world == World::Own { own.context.clone() } else { main().ok_or_else(navigated)? };
        match command.method.starts_with("Runtime.") {
            true => params["uniqueContextId"] = context.unique.into(),
            false => params["executionContextId"] = context.id.into(),
        }
    }
    page.send(command.session.as_deref(), &command.method, params).await
}

async fn targets(page: &Page) -> Outcome<Value> {
    let mut trees = Vec::new();
    for session in page.tab.sessions() {
        // A frame may go while it is asked.
        let asked = page.within(HUNG_MS, page.tab.debugger.send(session.as_deref(), "Page.getFrameTree", json!({})));
        trees.extend(asked.await?.and_then(Result::ok).map(|mut tree| tree["frameTree"].take()));
    }
    let live = page.tab.live();
    let workers = live.tap.iter().flat_map(|tap| tap.workers.values());
    let workers: Value = workers.map(|(kind, url)| json!({ "type": kind, "url": url })).collect();
    Ok(json!({ "targetId": live.top, "frames": trees, "workers": workers, "paused": live.pause.is_some() }))
}

/// Chrome names the page's scripts only as they load, or when the debugger is enabled anew.
async fn track_scripts(page: &Page) -> Outcome<()> {
    if page.tab.live().scripts.is_some() {
        return Ok(());
    }
    page.tab.live_mut().scripts = Some(Vec::new());
    for session in page.tab.sessions() {
        drop(page.tab.debugger.send(session.as_deref(), "Debugger.disable", json!({})));
        page.within(HUNG_MS, page.tab.enable_debugger(session.as_deref())).await?;
    }
    Ok(())
}

async fn debug(page: &Page, command: Option<&Command>, wait_ms: u32) -> Outcome<Value> {
    track_scripts(page).await?;
    let mut result = Value::Null;
    if let Some(command) = command {
        if !std::mem::replace(&mut page.tab.live_mut().is_debugging, true) {
            // Tabclaw's own scripts have no address, and a step must not end in one.
            page.post("Debugger.setBlackboxPatterns", json!({ "patterns": [], "skipAnonymous": true }));
            page.send(None, "Debugger.setBreakpointsActive", json!({ "active": true })).await?;
        }
        let goes_on = command.method == "Debugger.resume" || command.method.starts_with("Debugger.step");
        if goes_on {
            page.tab.live_mut().pause = None;
        }
        if command.method == "Runtime.evaluate" {
            // It is answered only once the page goes on again.
            page.post(&command.method, command.params.clone());
        } else {
            result = page.send(None, &command.method, command.params.clone()).await?;
        }
    }
    page.wait_until(wait_ms.into(), |live| live.pause.is_some()).await?;
    Ok(json!({ "result": result, "paused": page.tab.live().pause }))
}
