//! `chrome_request_human_intervention`. While the person has a tab, the debugger is off it and no call reaches it.

mod record;

use std::rc::Rc;

use record::{Ending, Record};
pub use record::{check, end_all, end_for, forget_ended, on_tab_opened, on_tab_removed, recall, serve};
use serde_json::json;
use tabclaw_driver::tools::handoff::{conclude, prepare};
use tabclaw_driver::{Caller, Outcome};
use tabclaw_protocol::tools::Handoff;
use tabclaw_protocol::{Fault, FaultKind, Reply, TabId};

use crate::jobs::Running;
use crate::{chrome, identity, registry, strip, tabs};

const LONGEST_REASON: usize = 500;
const CHECK_MS: f64 = 100.0;
const PROGRESS_MS: f64 = 5000.0;

pub fn check_window() -> Outcome<()> {
    if !identity::has_windows() {
        let next = "Use the personal browser, or `--browser headed` with a --profile that keeps the login";
        return Err(Fault::new(
            FaultKind::Unusable,
            "This browser has no window in which to show the person anything",
            next,
        ));
    }
    Ok(())
}

pub async fn hand_over(running: &Rc<Running>, asked: &Handoff) -> Outcome<Reply> {
    check_window()?;
    let reason = asked.reason.trim();
    if reason.is_empty() || reason.chars().count() > LONGEST_REASON {
        let cause = format!("The reason must have 1 to {LONGEST_REASON} characters");
        return Err(Fault::bad_arguments(cause, "Say in a sentence what the person should do"));
    }
    let (tab, session) = (running.tab().ok_or_else(Fault::no_tab)?, &running.job.holding.session);
    if !record::resume(tab, session, asked.timeout_ms.into()) {
        begin(running, tab, asked).await?;
    }
    let ending = await_ending(running, tab).await;
    let fault = match ending {
        Ending::Done => None,
        Ending::Cancelled => {
            Some(Fault::new(FaultKind::Cancelled, "The person cancelled the handoff", "Ask them how to go on"))
        }
        Ending::TimedOut => {
            let next = "Tell them what is needed, and call again when they are there";
            Some(Fault::new(FaultKind::Timeout, "The person did not finish in time, and the tab is yours again", next))
        }
    };
    let said = fault.as_ref().map_or("the person is done".into(), Fault::to_string);
    let data = json!({ "status": ending });
    let reply = match async { conclude(&*running.page(tab).await?, &said, data.clone()).await }.await {
        Ok(reply) => reply,
        Err(other) => Reply::new(format!("{said}\n{other}"), data),
    };
    Ok(Reply { fault, ..reply })
}

async fn begin(running: &Rc<Running>, tab: TabId, asked: &Handoff) -> Outcome<()> {
    // This call passes the tab's queue, so that others are refused at once and do not wait behind it.
    while registry::known(tab).is_some_and(|known| known.is_busy()) {
        chrome::sleep(CHECK_MS).await;
    }
    prepare(&*running.page(tab).await?, asked.index).await?;
    let in_front = strip::query(json!({ "active": true, "lastFocusedWindow": true })).await?;
    let beside = strip::query(json!({ "active": true, "windowId": tabs::get(tab).await?["windowId"] })).await?;
    let theirs = beside.iter().chain(&in_front).map(tabs::id_of).collect();
    let (session, agent) = (running.job.holding.session.clone(), running.job.label.clone());
    record::open(Record::new(tab, session, agent, asked.reason.trim().into(), asked.timeout_ms.into(), theirs));
    running.drop_page();
    registry::let_go(tab).await;
    record::show(tab);
    tabs::bring_forward(tab).await
}

async fn await_ending(running: &Running, tab: TabId) -> Ending {
    let mut told_at = 0.0;
    loop {
        if let Some(ending) = record::take_ending(tab) {
            return ending;
        }
        if chrome::now() - told_at > PROGRESS_MS {
            told_at = chrome::now();
            running.progress(format!("Waiting for the person in tab {tab}"));
        }
        chrome::sleep(CHECK_MS).await;
    }
}
