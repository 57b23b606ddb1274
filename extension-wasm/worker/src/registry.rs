//! The tabs that agents work in, and the debugger's hold on them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures_util::future::{FutureExt, LocalBoxFuture, Shared, try_join_all};
use serde_json::{Value, json};
use tabclaw_driver::{Debugger, Outcome, Scripts, Tab};
use tabclaw_protocol::{Fault, FaultKind, TabId};
use wasm_bindgen_futures::spawn_local;

use crate::chrome;

/// Long enough for a model to think between calls: letting go blurs the page, which closes its menus.
const IDLE_MS: f64 = 180_000.0;
const LEAVING_MS: f64 = 1000.0;
/// Indices are reserved in storage by the block, so that a restarted worker never gives one out twice.
const INDEX_BLOCK: u32 = 2000;
const INDEX_KEY: &str = "indices.v1.";

type Pending<T> = Shared<LocalBoxFuture<'static, Outcome<T>>>;

struct Entry {
    tab: Rc<Tab>,
    attaching: Option<Pending<()>>,
    reserved: u32,
    /// Counts uses, so that an idle timer can tell that it is out of date.
    uses: u64,
    users: u32,
}

thread_local! {
    static TABS: RefCell<HashMap<TabId, Entry>> = RefCell::default();
    static SCRIPTS: Pending<Rc<Scripts>> = load_scripts().boxed_local().shared();
}

async fn load_scripts() -> Outcome<Rc<Scripts>> {
    let page = Scripts::PAGE_FILES.iter().map(|name| format!("page/{name}.js"));
    let paths: Vec<String> =
        ["main-world/causes.js", "main-world/helpers.js"].map(String::from).into_iter().chain(page).collect();
    let texts = try_join_all(paths.iter().map(|path| chrome::own_file(path))).await?;
    Ok(Rc::new(Scripts::new(&texts[2..].concat(), &texts[0], &texts[1], &chrome::random_id())))
}

pub async fn scripts() -> Outcome<Rc<Scripts>> {
    SCRIPTS.with(Clone::clone).await
}

struct ChromeDebugger(TabId);

impl Debugger for ChromeDebugger {
    fn send(&self, session: Option<&str>, method: &str, params: Value) -> LocalBoxFuture<'static, Outcome<Value>> {
        let target =
            session.map_or(json!({ "tabId": self.0 }), |session| json!({ "tabId": self.0, "sessionId": session }));
        chrome::call("debugger.sendCommand", &[target, method.into(), params]).boxed_local()
    }

    fn wake_worlds(&self) -> LocalBoxFuture<'static, ()> {
        let injection = json!({ "target": { "tabId": self.0, "allFrames": true }, "files": ["wake.js"], "injectImmediately": true });
        chrome::call("scripting.executeScript", &[injection]).map(drop).boxed_local()
    }

    fn now(&self) -> f64 {
        chrome::now()
    }

    fn sleep(&self, ms: f64) -> LocalBoxFuture<'static, ()> {
        chrome::sleep(ms).boxed_local()
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        spawn_local(task);
    }
}

pub fn known(id: TabId) -> Option<Rc<Tab>> {
    TABS.with_borrow(|tabs| tabs.get(&id).map(|entry| entry.tab.clone()))
}

fn with_entry<T>(id: TabId, work: impl FnOnce(&mut Entry) -> T) -> Option<T> {
    TABS.with_borrow_mut(|tabs| tabs.get_mut(&id).map(work))
}

/// A job's hold on a tab. The debugger lets go some time after the last one ends.
pub struct Lease(pub Rc<Tab>);

/// Attaches the debugger to a tab that shows `url`, unless it is attached.
pub async fn lease(id: TabId, url: &str) -> Outcome<Lease> {
    if known(id).is_none() {
        let key = format!("{INDEX_KEY}{id}");
        let stored = chrome::call("storage.local.get", &[json!(key)]);
        let (scripts, reserved) = (scripts().await?, stored.await?[&key].as_u64().unwrap_or_default() as u32);
        let tab = Rc::new(Tab::new(id, Box::new(ChromeDebugger(id)), scripts, reserved));
        TABS.with_borrow_mut(|tabs| {
            _ = tabs.entry(id).or_insert(Entry { tab, attaching: None, reserved, uses: 0, users: 0 })
        });
    }
    let leased = with_entry(id, |entry| {
        (entry.uses, entry.users) = (entry.uses + 1, entry.users + 1);
        let attaching =
            entry.attaching.get_or_insert_with(|| attach(entry.tab.clone(), url.into()).boxed_local().shared());
        (Lease(entry.tab.clone()), attaching.clone())
    });
    let (lease, attaching) = leased.ok_or_else(|| Fault::tab_closed(id))?;
    if let Err(fault) = attaching.await {
        with_entry(id, |entry| entry.attaching = None);
        return Err(fault);
    }
    Ok(lease)
}

async fn attach(tab: Rc<Tab>, url: String) -> Outcome<()> {
    let target = json!({ "tabId": tab.id });
    let try_once = || chrome::call("debugger.attach", &[target.clone(), json!("1.3")]);
    if try_once().await.is_err() {
        // An earlier worker's hold outlives it.
        let _ = chrome::call("debugger.detach", std::slice::from_ref(&target)).await;
        try_once().await.map_err(|fault| {
            let cause = format!("Chrome does not let an extension work in tab {}. {}", tab.id, fault.cause);
            Fault::new(FaultKind::Browser, cause, "Open the page in a new tab with chrome_navigate")
        })?;
    }
    tab.attached(&url).await
}

impl Drop for Lease {
    fn drop(&mut self) {
        let (id, next) = (self.0.id, self.0.next_index());
        let Some((uses, reserve)) = with_entry(id, |entry| {
            entry.users -= 1;
            let reserve = (next > entry.reserved.max(1)).then_some(next.saturating_add(INDEX_BLOCK));
            entry.reserved = reserve.unwrap_or(entry.reserved);
            (entry.uses, reserve)
        }) else {
            return;
        };
        if let Some(reserved) = reserve {
            drop(chrome::call("storage.local.set", &[json!({ format!("{INDEX_KEY}{id}"): reserved })]));
        }
        spawn_local(async move {
            chrome::sleep(IDLE_MS).await;
            while with_entry(id, |entry| entry.uses == uses && entry.tab.is_recording_or_emulating()) == Some(true) {
                chrome::sleep(IDLE_MS).await;
            }
            // A dialog can be answered only by a debugger that saw it open.
            if with_entry(id, |entry| entry.uses == uses && !entry.tab.has_dialog()) == Some(true) {
                let_go(id).await;
            }
        });
    }
}

/// Detaches the debugger, unless a job is using the tab.
pub async fn let_go(id: TabId) {
    let is_free = |entry: &mut Entry| entry.users == 0 && entry.attaching.is_some();
    let Some(tab) = known(id).filter(|_| with_entry(id, is_free) == Some(true)) else { return };
    futures_util::future::select(tab.leave().boxed_local(), chrome::sleep(LEAVING_MS).boxed_local()).await;
    if with_entry(id, is_free) == Some(true) {
        mark_detached(id, Fault::cancelled());
        let _ = chrome::call("debugger.detach", &[json!({ "tabId": id })]).await;
    }
}

fn mark_detached(id: TabId, why: Fault) {
    if let Some(tab) = with_entry(id, |entry| entry.attaching.take().map(|_| entry.tab.clone())).flatten() {
        tab.detached(why);
    }
}

pub async fn on_detached(id: TabId, by_person: bool) {
    let why = if by_person {
        Fault::new(
            FaultKind::Cancelled,
            "The person cancelled the debugging bar, which stops the agent",
            "Ask them before going on",
        )
    } else if chrome::call("tabs.get", &[json!(id)]).await.is_err() {
        Fault::tab_closed(id)
    } else {
        Fault::outcome_unknown(format!("Chrome took the debugger off tab {id}"))
    };
    mark_detached(id, why);
}

pub fn on_removed(id: TabId) {
    if let Some(entry) = TABS.with_borrow_mut(|tabs| tabs.remove(&id)) {
        entry.tab.detached(Fault::tab_closed(id));
        drop(chrome::call("storage.local.remove", &[json!(format!("{INDEX_KEY}{id}"))]));
    }
}

/// Tab ids mean nothing after the browser has restarted.
pub async fn forget_indices() {
    let stored = chrome::call("storage.local.get", &[Value::Null]).await.unwrap_or_default();
    let keys: Vec<&String> =
        stored.as_object().into_iter().flatten().map(|(key, _)| key).filter(|key| key.starts_with(INDEX_KEY)).collect();
    drop(chrome::call("storage.local.remove", &[json!(keys)]));
}
