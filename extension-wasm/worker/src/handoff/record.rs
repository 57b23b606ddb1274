//! The handoffs that are under way. They are stored, so that they outlast a call, a hub and this worker.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabclaw_driver::Outcome;
use tabclaw_protocol::tools::LONGEST_HANDOFF;
use tabclaw_protocol::{Fault, FaultKind, TabId};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::{chrome, tabs};

const KEY: &str = "handoffs.v1";
const OVERLAY: &str = "overlay/handoff.js";
/// A handoff does not run out until the person has been idle for this long.
const AT_WORK_MS: f64 = 30_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Done,
    Cancelled,
    TimedOut,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    tab: TabId,
    /// Tabs that its page has opened meanwhile, as for signing in elsewhere.
    followers: Vec<TabId>,
    session: String,
    agent: String,
    reason: String,
    began: f64,
    until: f64,
    /// What to bring back to the front, in this order.
    theirs: Vec<TabId>,
    /// Kept until a call collects it, or another call uses the tab.
    ending: Option<Ending>,
}

thread_local! {
    static RECORDS: RefCell<Vec<Record>> = RefCell::default();
    static ON_COMMITTED: Closure<dyn FnMut(JsValue)> = Closure::new(|told: JsValue| {
        chrome::member(&told, "tabId").as_f64().inspect(|tab| on_page_loaded(TabId(*tab as u32)));
    });
}

impl Record {
    pub fn new(
        tab: TabId,
        session: String,
        agent: String,
        reason: String,
        timeout_ms: f64,
        theirs: Vec<TabId>,
    ) -> Self {
        let began = chrome::now();
        Self {
            tab,
            followers: Vec::new(),
            session,
            agent,
            reason,
            began,
            until: began + timeout_ms,
            theirs,
            ending: None,
        }
    }

    fn covers(&self, tab: TabId) -> bool {
        self.ending.is_none() && (self.tab == tab || self.followers.contains(&tab))
    }

    fn end(&mut self, ending: Ending) {
        if self.ending.is_some() {
            return;
        }
        self.ending = Some(ending);
        drop(chrome::call("notifications.clear", &[json!(self.tab.to_string())]));
        drop(chrome::call("tabs.sendMessage", &[json!(self.tab), json!("handoff ended")]));
        spawn_local(give_focus_back(self.tab, self.theirs.clone()));
    }
}

/// A person who has gone on to another tab by themselves is left there.
async fn give_focus_back(tab: TabId, theirs: Vec<TabId>) {
    if tabs::get(tab).await.is_ok_and(|tab| tab["active"] == true) {
        for id in theirs {
            let _ = tabs::bring_forward(id).await;
        }
    }
}

/// Ends what has run out, applies `work`, and stores any change.
fn with_records<T>(work: impl FnOnce(&mut Vec<Record>) -> T) -> T {
    RECORDS.with_borrow_mut(|records| {
        let (before, now) = (json!(records), chrome::now());
        let is_over = |record: &&mut Record| now > record.until.min(record.began + LONGEST_HANDOFF.as_millis() as f64);
        records.iter_mut().filter(is_over).for_each(|record| record.end(Ending::TimedOut));
        let result = work(records);
        if json!(records) != before {
            drop(chrome::call("storage.session.set", &[json!({ KEY: records })]));
            listen(records.iter().any(|record| record.ending.is_none()));
        }
        result
    })
}

/// Only while it is needed, since Chrome would tell of every page in every tab.
fn listen(is_wanted: bool) {
    let method =
        if is_wanted { "webNavigation.onCommitted.addListener" } else { "webNavigation.onCommitted.removeListener" };
    ON_COMMITTED.with(|listener| drop(chrome::invoke(&chrome::global("chrome"), method, &[listener.as_ref().clone()])));
}

pub async fn recall() {
    let mut stored = chrome::call("storage.session.get", &[json!(KEY)]).await.unwrap_or_default();
    let stored: Vec<Record> = serde_json::from_value(stored[KEY].take()).unwrap_or_default();
    with_records(|records| records.clone_from(&stored));
    stored.iter().for_each(|record| on_page_loaded(record.tab));
}

pub fn open(record: Record) {
    let title = chrome::invoke(
        &chrome::global("chrome"),
        "i18n.getMessage",
        &["handoffTitle".into(), record.agent.as_str().into()],
    );
    let title = title.ok().and_then(|title| title.as_string());
    let note = json!({ "type": "basic", "iconUrl": "icons/128.png", "title": title, "message": record.reason });
    drop(chrome::call("notifications.create", &[json!(record.tab.to_string()), note]));
    with_records(|records| {
        records.retain(|other| other.tab != record.tab);
        records.push(record);
    });
}

/// True if the session has a handoff in the tab to go on with, or one whose result it has not collected.
pub fn resume(tab: TabId, session: &str, timeout_ms: f64) -> bool {
    with_records(|records| {
        let is_it = |it: &&mut Record| it.tab == tab && it.session == session && it.ending != Some(Ending::TimedOut);
        records.iter_mut().find(is_it).map(|record| record.until = chrome::now() + timeout_ms).is_some()
    })
}

pub fn take_ending(tab: TabId) -> Option<Ending> {
    with_records(|records| match records.iter().position(|record| record.tab == tab) {
        Some(at) => records[at].ending.inspect(|_| drop(records.remove(at))),
        None => Some(Ending::Cancelled),
    })
}

/// Refuses a tab that the person is working in.
pub fn check(tab: TabId) -> Outcome<()> {
    if !with_records(|records| records.iter().any(|record| record.covers(tab))) {
        return Ok(());
    }
    let next = "Call chrome_request_human_intervention again to wait until they are done";
    Err(Fault::new(
        FaultKind::Refused,
        format!("The person is working in tab {tab}, which is closed to agents meanwhile"),
        next,
    ))
}

pub fn show(tab: TabId) {
    let injection =
        json!({ "target": { "tabId": tab, "allFrames": true }, "files": [OVERLAY], "injectImmediately": true });
    drop(chrome::call("scripting.executeScript", &[injection]));
}

fn on_page_loaded(tab: TabId) {
    if check(tab).is_err() {
        show(tab);
    }
}

pub fn on_tab_opened(source: TabId, tab: TabId) {
    with_records(|records| records.iter_mut().filter(|it| it.covers(source)).for_each(|it| it.followers.push(tab)));
}

fn cancel(is_it: impl Fn(&Record) -> bool) {
    with_records(|records| records.iter_mut().filter(|it| is_it(it)).for_each(|it| it.end(Ending::Cancelled)));
}

pub fn end_all() {
    cancel(|_| true);
}

pub fn on_tab_removed(tab: TabId) {
    cancel(|record| record.tab == tab);
}

pub fn end_for(session: &str) {
    cancel(|record| record.session == session);
    with_records(|records| records.retain(|record| record.session != session));
}

/// The agent has gone on without collecting the result, so its next handoff is a new one.
pub fn forget_ended(tab: TabId) {
    with_records(|records| records.retain(|record| record.tab != tab || record.ending.is_none()));
}

/// Takes the overlay's news, and gives what it should show; null once the handoff is over.
pub fn serve(tab: TabId, is_top: bool, news: &Value) -> Value {
    with_records(|records| {
        let record = records.iter_mut().find(|record| record.covers(tab))?;
        let has_panel = is_top && record.tab == tab;
        match news.as_str() {
            Some("done") if has_panel => record.end(Ending::Done),
            Some("cancel") if has_panel => record.end(Ending::Cancelled),
            Some("at work") => record.until = record.until.max(chrome::now() + AT_WORK_MS),
            _ => {}
        }
        record
            .ending
            .is_none()
            .then(|| json!({ "agent": record.agent, "reason": record.reason, "hasPanel": has_panel }))
    })
    .unwrap_or_default()
}
