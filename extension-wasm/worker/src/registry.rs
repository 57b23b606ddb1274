//! The tabs that agents work in, and the debugger's hold on them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures_util::future::{AbortHandle, FutureExt, LocalBoxFuture, Shared, abortable, try_join_all};
use serde_json::{Value, json};
use tabclaw_driver::{Outcome, Scripts, Tab};
use tabclaw_protocol::{Fault, TabId};
use wasm_bindgen_futures::spawn_local;

use crate::debugger::{self, ChromeDebugger};
use crate::{chrome, stop};

/// Long enough for a model to think between calls: letting go blurs the page, which closes its menus.
const IDLE_MS: f64 = 180_000.0;
const WAKING_MS: f64 = 1500.0;
const LEAVING_MS: f64 = 1000.0;
/// Indices are reserved in storage by the block, so that a restarted worker never gives one out twice.
const INDEX_BLOCK: u32 = 2000;
const INDEX_KEY: &str = "indices.v1.";

type Pending<T> = Shared<LocalBoxFuture<'static, Outcome<T>>>;

struct Entry {
    tab: Rc<Tab>,
    attaching: Option<Pending<()>>,
    reserved: u32,
    idle_timer: Option<AbortHandle>,
    users: u32,
}

thread_local! {
    static TABS: RefCell<HashMap<TabId, Entry>> = RefCell::default();
    /// Chrome gives a tab a new id when it discards it.
    static SUCCESSORS: RefCell<HashMap<TabId, TabId>> = RefCell::default();
    static SCRIPTS: Pending<Rc<Scripts>> = load_scripts().boxed_local().shared();
}

async fn load_scripts() -> Outcome<Rc<Scripts>> {
    let texts = try_join_all(Scripts::paths().iter().map(|path| chrome::own_file(path))).await?;
    Ok(Rc::new(Scripts::new(&texts, &chrome::random_id())))
}

pub async fn scripts() -> Outcome<Rc<Scripts>> {
    SCRIPTS.with(Clone::clone).await
}

pub fn known(id: TabId) -> Option<Rc<Tab>> {
    TABS.with_borrow(|tabs| tabs.get(&id).map(|entry| entry.tab.clone()))
}

pub fn tabs() -> Vec<Rc<Tab>> {
    TABS.with_borrow(|tabs| tabs.values().map(|entry| entry.tab.clone()).collect())
}

fn with_entry<T>(id: TabId, work: impl FnOnce(&mut Entry) -> T) -> Option<T> {
    TABS.with_borrow_mut(|tabs| tabs.get_mut(&id).map(work))
}

/// A job's hold on a tab. The debugger lets go some time after the last one ends.
pub struct Lease(pub Rc<Tab>);

/// Attaches the debugger to a tab that shows `url`, unless it is attached.
pub async fn lease(id: TabId, url: &str) -> Outcome<Lease> {
    stop::check()?;
    if known(id).is_none() {
        let key = format!("{INDEX_KEY}{id}");
        let stored = chrome::call("storage.local.get", &[json!(key)]);
        let (scripts, reserved) = (scripts().await?, stored.await?[&key].as_u64().unwrap_or_default() as u32);
        let tab = Rc::new(Tab::new(id, Box::new(ChromeDebugger(id)), scripts, reserved));
        TABS.with_borrow_mut(|tabs| {
            _ = tabs.entry(id).or_insert(Entry { tab, attaching: None, reserved, idle_timer: None, users: 0 })
        });
    }
    let leased = with_entry(id, |entry| {
        entry.users += 1;
        entry.idle_timer.take().inspect(AbortHandle::abort);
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
    let state = chrome::call("tabs.get", &[json!(tab.id)]);
    debugger::attach(tab.id).await?;
    let state = state.await.unwrap_or_default();
    let absence = match () {
        () if state["discarded"] == true => Some(debugger::discarded(tab.id)),
        () if state["status"] == "unloaded" => Some(tab.crashed()),
        () => None,
    };
    if absence.is_none() && url != "about:blank" {
        // The page may hold a world from before the extension was reloaded, which is of no use.
        chrome::within(WAKING_MS, debugger::wake_worlds(tab.id)).await;
    }
    tab.attached(&url, absence).await
}

impl Drop for Lease {
    fn drop(&mut self) {
        let (id, next) = (self.0.id, self.0.next_index());
        let (idling, timer) = abortable(async move {
            chrome::sleep(IDLE_MS).await;
            // A dialog can be answered only by a debugger that saw it open.
            while known(id).is_some_and(|tab| tab.has_dialog() || tab.is_recording_or_emulating()) {
                chrome::sleep(IDLE_MS).await;
            }
            spawn_local(let_go(id));
        });
        let Some(reserve) = with_entry(id, |entry| {
            entry.users -= 1;
            entry.idle_timer.replace(timer).inspect(AbortHandle::abort);
            let reserve = (next > entry.reserved.max(1)).then_some(next.saturating_add(INDEX_BLOCK));
            entry.reserved = reserve.unwrap_or(entry.reserved);
            reserve
        }) else {
            return;
        };
        if let Some(reserved) = reserve {
            drop(chrome::call("storage.local.set", &[json!({ format!("{INDEX_KEY}{id}"): reserved })]));
        }
        spawn_local(idling.map(drop));
    }
}

/// Detaches the debugger, unless a job is using the tab.
pub async fn let_go(id: TabId) {
    let is_free = |entry: &mut Entry| entry.users == 0 && entry.attaching.is_some();
    let Some(tab) = known(id).filter(|_| with_entry(id, is_free) == Some(true)) else { return };
    chrome::within(LEAVING_MS, tab.leave()).await;
    if with_entry(id, is_free) == Some(true) {
        mark_detached(id, Fault::cancelled());
        let detached = debugger::detach(id);
        debugger::send_scripts_away(id);
        detached.await;
    }
}

fn mark_detached(id: TabId, why: Fault) {
    if let Some(tab) = with_entry(id, |entry| entry.attaching.take().map(|_| entry.tab.clone())).flatten() {
        tab.detached(why);
    }
}

pub async fn on_detached(id: TabId, by_person: bool) {
    if by_person {
        stop::set(true);
        debugger::send_scripts_away(id);
        return mark_detached(id, stop::fault());
    }
    mark_detached(id, debugger::why_detached(id).await);
}

fn remove(id: TabId, why: Fault) {
    if let Some(entry) = TABS.with_borrow_mut(|tabs| tabs.remove(&id)) {
        entry.idle_timer.inspect(AbortHandle::abort);
        entry.tab.detached(why);
        drop(chrome::call("storage.local.remove", &[json!(format!("{INDEX_KEY}{id}"))]));
    }
}

pub fn on_removed(id: TabId) {
    SUCCESSORS.with_borrow_mut(|successors| successors.retain(|_, successor| *successor != id));
    remove(id, Fault::tab_closed(id));
}

/// The id that a tab has now, if Chrome has changed it.
pub fn successor(id: TabId) -> Option<TabId> {
    SUCCESSORS.with_borrow(|successors| successors.get(&id).copied())
}

pub fn on_replaced(old: TabId, new: TabId) {
    let used = with_entry(old, |entry| entry.reserved.max(entry.tab.next_index()));
    SUCCESSORS.with_borrow_mut(|successors| {
        successors.values_mut().filter(|successor| **successor == old).for_each(|successor| *successor = new);
        successors.extend(used.map(|_| (old, new)));
    });
    // To the agent it is the same tab, so its indices carry on.
    if let Some(used) = used {
        drop(chrome::call("storage.local.set", &[json!({ format!("{INDEX_KEY}{new}"): used })]));
    }
    remove(old, debugger::discarded(old));
}

/// Tab ids mean nothing after the browser has restarted.
pub async fn forget_indices() {
    let stored = chrome::call("storage.local.get", &[Value::Null]).await.unwrap_or_default();
    let keys: Vec<&String> =
        stored.as_object().into_iter().flatten().map(|(key, _)| key).filter(|key| key.starts_with(INDEX_KEY)).collect();
    drop(chrome::call("storage.local.remove", &[json!(keys)]));
}
