//! Gives the person their tab back when one that a page opened has taken its place.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::{Value, json};
use tabclaw_protocol::TabId;

use crate::{chrome, identity, tabs};

const MOST_REMEMBERED: usize = 3;

thread_local! {
    /// The tabs that were active last in each window, the newest at the end.
    static ACTIVE: RefCell<HashMap<u64, Vec<u64>>> = RefCell::default();
}

pub fn on_activated(told: &Value) {
    let Some((window, tab)) = told["windowId"].as_u64().zip(told["tabId"].as_u64()) else { return };
    ACTIVE.with_borrow_mut(|windows| {
        let recent = windows.entry(window).or_default();
        recent.push(tab);
        recent.drain(..recent.len().saturating_sub(MOST_REMEMBERED));
    });
}

pub fn is_in_front(tab: TabId) -> bool {
    let is_active = ACTIVE.with_borrow(|windows| windows.values().any(|recent| recent.last() == Some(&tab.0.into())));
    is_active && identity::has_windows()
}

/// Learns which tabs were active before this worker started.
pub async fn survey() {
    let active = chrome::call("tabs.query", &[json!({ "active": true })]).await.unwrap_or_default();
    active
        .as_array()
        .into_iter()
        .flatten()
        .for_each(|tab| on_activated(&json!({ "windowId": tab["windowId"], "tabId": tab["id"] })));
}

pub async fn take_back_from(intruder: TabId) {
    let Some(tab) = tabs::get(intruder).await.ok().filter(|tab| tab["active"] == true) else { return };
    let recent = ACTIVE.with_borrow(|windows| windows.get(&tab["windowId"].as_u64()?).cloned()).unwrap_or_default();
    if let Some(theirs) = recent.into_iter().rfind(|id| *id != u64::from(intruder.0)) {
        let _ = chrome::call("tabs.update", &[json!(theirs), json!({ "active": true })]).await;
    }
}
