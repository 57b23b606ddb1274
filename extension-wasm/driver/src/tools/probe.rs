//! The hub's own questions to a tab, on which the evidence tools are built.

use futures_util::future::{Either, select};
use serde_json::{Value, json};
use tabclaw_protocol::probe::{Command, Probe, World};
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::page::HUNG_MS;
use crate::tab::{TraceStage, Tracing};
use crate::world::navigated;
use crate::{Outcome, Page};

/// How long an expression gets to end or to pause, before the wait that the caller asked for.
const TRIGGER_MS: f64 = 2000.0;
const TRACE_PIECE_BYTES: usize = 512 << 10;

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
        Probe::StyleSheets => json!({ "sheets": std::mem::take(&mut page.tab.memory().recordings.style_sheets) }),
        Probe::TraceOutline => with_ended_trace(
            page,
            |Tracing { trace, top, .. }| json!({ "frames": trace.frames, "mainThread": trace.insights(top).main_thread }),
        )?,
        Probe::TracePiece { from } => with_ended_trace(page, |tracing| {
            let (events, next) = tracing.trace.piece(*from, TRACE_PIECE_BYTES);
            json!({ "events": events, "next": next })
        })?,
        Probe::Debug { command, wait_ms } => debug(page, command.as_ref(), *wait_ms).await?,
        Probe::EndDebugging => {
            page.unless_stopped(page.tab.end_debugging()).await?;
            json!({})
        }
        Probe::Console => {
            let console = &page.tab.memory().console;
            json!({ "messages": Vec::from_iter(console.messages.iter().filter(|it| !it.is_from_earlier_page)) })
        }
        Probe::Download { url, with_cookies } => {
            page.unless_stopped(page.caller.admit(Question::Peek { url: url.clone() })).await??;
            match page.tab.debugger.download(url, *with_cookies) {
                Some(text) => json!({ "text": page.unless_stopped(text).await?? }),
                None => json!({}),
            }
        }
    };
    (data["url"], data["tabId"]) = (json!(page.tab.url()), json!(page.tab.id));
    Ok(Reply::new("", data))
}

fn with_ended_trace(page: &Page, read: impl FnOnce(&Tracing) -> Value) -> Outcome<Value> {
    let memory = page.tab.memory();
    memory.recordings.tracing.as_ref().filter(|tracing| tracing.stage == TraceStage::Ended).map(read).ok_or_else(|| {
        Fault::new(FaultKind::NotFound, format!("Tab {} no longer has that trace", page.tab.id), "Trace it again")
    })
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
    page.tab.attend_debugging(command.is_some());
    let is_paused = || page.tab.until(|live| live.pause.is_some().then_some(()));
    let mut result = Value::Null;
    match command {
        // It is answered only once the page goes on again.
        Some(Command { method, params, .. }) if method == "Runtime.evaluate" => {
            let answer = page.tab.debugger.send(None, method, params.clone());
            if let Some(Either::Left((answer, _))) = page.within(TRIGGER_MS, select(answer, is_paused())).await? {
                result = answer?;
            }
        }
        Some(Command { method, params, .. }) => {
            if method == "Debugger.resume" || method.starts_with("Debugger.step") {
                page.check()?;
                page.tab.live_mut().pause = None;
            }
            result = page.send(None, method, params.clone()).await?;
            page.tab.live_mut().debugging.iter_mut().for_each(|it| it.follow(method, params, &result));
        }
        None => {}
    }
    if page.tab.live().debugging.is_some() && result["exceptionDetails"].is_null() {
        page.within(wait_ms.into(), is_paused()).await?;
    }
    let live = page.tab.live();
    let breakpoints = live.debugging.as_ref().map(|debugging| &debugging.breakpoints);
    Ok(
        json!({ "result": result, "paused": live.pause, "debugging": breakpoints.is_some(), "breakpoints": breakpoints }),
    )
}
