//! The browser's pages as numbered tabs, and the driver's hold on them.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::{Rc, Weak};
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, join_all};
use serde_json::{Value, json};
use tabclaw_driver::job::Clock as _;
use tabclaw_driver::{Debugger, Happening, Outcome, Tab};
use tabclaw_protocol::probe::Overheard;
use tabclaw_protocol::wire::FromWorker;
use tabclaw_protocol::{Fault, TabId};

use crate::Event;
use crate::jobs::Clock;
use crate::worker::Worker;

const LEAVING: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Tabs {
    known: RefCell<BTreeMap<TabId, Known>>,
    last_id: Cell<u32>,
    /// The tab of each DevTools session: its own, or one of a frame or worker in it.
    sessions: RefCell<HashMap<String, TabId>>,
}

#[derive(Clone, Default)]
pub(crate) struct Known {
    pub target: String,
    pub url: String,
    pub title: String,
    session: Option<String>,
    /// The agent's session that last worked in it.
    user: String,
    pub tab: Option<Rc<Tab>>,
}

impl Tabs {
    pub fn get(&self, id: TabId) -> Outcome<Known> {
        self.known.borrow().get(&id).cloned().ok_or_else(|| Fault::tab_closed(id))
    }

    pub fn all(&self) -> Vec<(TabId, Known)> {
        self.known.borrow().clone().into_iter().collect()
    }

    pub fn id_of(&self, target: &Value) -> Option<TabId> {
        self.known.borrow().iter().find(|(_, known)| *target == known.target).map(|(id, _)| *id)
    }

    /// Takes a `TargetInfo`.
    pub fn learn(&self, told: &Value) -> TabId {
        let id =
            self.id_of(&told["targetId"]).unwrap_or_else(|| TabId(self.last_id.replace(self.last_id.get() + 1) + 1));
        let text = |name: &str| told[name].as_str().unwrap_or_default().to_owned();
        let mut known = self.known.borrow_mut();
        let entry = known.entry(id).or_default();
        (entry.target, entry.url, entry.title) = (text("targetId"), text("url"), text("title"));
        if entry.url.is_empty() {
            entry.url = "about:blank".into();
        }
        id
    }
}

impl Worker {
    pub fn hear(&self, Event { session, method, params }: &Event) {
        let tabs = &self.tabs;
        let Some(session) = session else { return self.hear_browser(method, params) };
        let Some(id) = tabs.sessions.borrow().get(session).copied() else { return };
        match (method.as_str(), params["sessionId"].as_str()) {
            ("Target.attachedToTarget", Some(child)) => drop(tabs.sessions.borrow_mut().insert(child.into(), id)),
            ("Target.detachedFromTarget", Some(child)) => drop(tabs.sessions.borrow_mut().remove(child)),
            _ => {}
        }
        if let Ok(Known { tab: Some(tab), session: own, .. }) = tabs.get(id)
            && tab.hears(method)
        {
            tab.on_event(Some(session.as_str()).filter(|it| own.as_deref() != Some(it)), method, params);
        }
    }

    fn hear_browser(&self, method: &str, params: &Value) {
        let (tabs, told) = (&self.tabs, &params["targetInfo"]);
        match method {
            "Target.targetCreated" | "Target.targetInfoChanged" if told["type"] == "page" => {
                let id = tabs.learn(told);
                let opener = tabs.id_of(&told["openerId"]).and_then(|opener| tabs.get(opener).ok()?.tab);
                if let Some(opener) = opener.filter(|opener| method == "Target.targetCreated" && opener.is_busy()) {
                    opener.note(Happening::NewTab { tab: id, url: tabs.get(id).unwrap_or_default().url });
                }
            }
            "Target.targetDestroyed" => {
                let Some(id) = tabs.id_of(&params["targetId"]) else { return };
                let gone = tabs.known.borrow_mut().remove(&id);
                gone.and_then(|known| known.tab).inspect(|tab| tab.detached(Fault::tab_closed(id)));
                self.hub.tell(&FromWorker::TabClosed { tab: id });
            }
            "Target.detachedFromTarget" => {
                let session = params["sessionId"].as_str().unwrap_or_default();
                let id = tabs.sessions.borrow().get(session).copied();
                id.inspect(|id| self.mark_detached(*id, Fault::tab_closed(*id)));
            }
            _ => {}
        }
    }

    fn mark_detached(&self, id: TabId, why: Fault) {
        self.tabs.sessions.borrow_mut().retain(|_, tab| *tab != id);
        let tab =
            self.tabs.known.borrow_mut().get_mut(&id).and_then(|known| known.session.take().and(known.tab.clone()));
        tab.inspect(|tab| tab.detached(why));
    }

    /// The driver's tab, attached if it was not.
    pub async fn hold(self: &Rc<Self>, id: TabId, user: &str) -> Outcome<Rc<Tab>> {
        let known = self.tabs.get(id)?;
        let debugger = Box::new(Line { worker: Rc::downgrade(self), id });
        let tab = known.tab.unwrap_or_else(|| Rc::new(Tab::new(id, debugger, self.scripts.clone(), 0)));
        let attach = || json!({ "targetId": known.target, "flatten": true });
        let session = match &known.session {
            Some(session) => session.clone(),
            None => {
                let answer = self.connection.send(None, "Target.attachToTarget", attach()).await?;
                answer["sessionId"].as_str().unwrap_or_default().to_owned()
            }
        };
        self.tabs.sessions.borrow_mut().insert(session.clone(), id);
        if let Some(entry) = self.tabs.known.borrow_mut().get_mut(&id) {
            (entry.session, entry.user, entry.tab) = (Some(session), user.into(), Some(tab.clone()));
        }
        if known.session.is_none() {
            tab.attached(&known.url, None).await?;
        }
        Ok(tab)
    }

    /// Gives back the tabs of the sessions that `is_ended` picks.
    pub async fn let_go(&self, is_ended: impl Fn(&str) -> bool) {
        let held = self.tabs.all().into_iter().filter(|(_, known)| is_ended(&known.user));
        join_all(held.map(|(id, _)| self.let_tab_go(id))).await;
    }

    pub async fn let_tab_go(&self, id: TabId) {
        let Ok(Known { tab: Some(tab), session: Some(session), .. }) = self.tabs.get(id) else { return };
        let _ = tokio::time::timeout(LEAVING, tab.leave()).await;
        self.mark_detached(id, Fault::cancelled());
        drop(self.connection.send(None, "Target.detachFromTarget", json!({ "sessionId": session })));
    }
}

/// The connection as one tab sees it.
struct Line {
    worker: Weak<Worker>,
    id: TabId,
}

impl Debugger for Line {
    fn send(&self, session: Option<&str>, method: &str, params: Value) -> LocalBoxFuture<'static, Outcome<Value>> {
        let sent = self.worker.upgrade().and_then(|worker| {
            let own = worker.tabs.known.borrow().get(&self.id)?.session.clone()?;
            Some(worker.connection.send(Some(session.unwrap_or(&own)), method, params))
        });
        let id = self.id;
        Box::pin(async move { sent.ok_or_else(|| Fault::tab_closed(id))?.await })
    }

    fn wake_worlds(&self) -> Option<LocalBoxFuture<'static, ()>> {
        None
    }

    fn now(&self) -> f64 {
        Clock::now()
    }

    fn sleep(&self, ms: f64) -> LocalBoxFuture<'static, ()> {
        Box::pin(Clock::sleep(ms))
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        tokio::task::spawn_local(task);
    }

    fn report(&self, events: Overheard) {
        self.worker.upgrade().inspect(|worker| worker.hub.tell(&FromWorker::Overheard(events)));
    }
}
