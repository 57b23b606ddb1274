//! Serves the popup, and keeps the toolbar's badge in step with the person's switch.

use std::cell::Cell;

use serde_json::{Value, json};
use tabclaw_protocol::consent::{Mode, PopupRequest};
use tabclaw_protocol::wire::FromWorker;
use wasm_bindgen_futures::spawn_local;

use crate::{chrome, handoff, jobs, port, questions, stop, tabs};

pub const PAGE: &str = "ui/popup.html";
const SUMMONS_MS: f64 = 3000.0;
const GIVING_WAY_MS: f64 = 15_000.0;
const CHECK_MS: f64 = 25.0;

thread_local! {
    static MODE: Cell<Mode> = Cell::default();
    static IS_LINKED: Cell<bool> = Cell::default();
}

pub fn set_linked(is_linked: bool) {
    IS_LINKED.set(is_linked);
}

pub fn set_mode(mode: Mode) {
    MODE.set(mode);
    draw_badge();
    if mode == Mode::Disabled {
        handoff::end_all();
        spawn_local(jobs::let_all_go());
    }
}

pub fn draw_badge() {
    let text = match MODE.get() {
        Mode::Disabled => "off",
        Mode::On if stop::check().is_ok() => "",
        Mode::On | Mode::Paused => "II",
    };
    drop(chrome::call("action.setBadgeText", &[json!({ "text": text })]));
}

/// Waits until the popup is closed, but not for a person who has walked away from it.
pub async fn closed(on_waiting: impl FnOnce()) {
    let mut on_waiting = Some(on_waiting);
    let deadline = chrome::now() + GIVING_WAY_MS;
    let popups = || chrome::list("runtime.getContexts", json!({ "contextTypes": ["POPUP"] }));
    while chrome::now() < deadline && popups().await.is_ok_and(|open| !open.is_empty()) {
        on_waiting.take().into_iter().for_each(|tell| tell());
        chrome::sleep(CHECK_MS * 4.0).await;
    }
}

/// The hub holds the settings, and is started for the popup if no agent has done so.
async fn summon_hub() -> bool {
    if !IS_LINKED.get() {
        port::connect().await;
        port::send(&FromWorker::Summon {});
    }
    let deadline = chrome::now() + SUMMONS_MS;
    while !IS_LINKED.get() && chrome::now() < deadline {
        chrome::sleep(CHECK_MS).await;
    }
    IS_LINKED.get()
}

pub async fn serve(request: Value) -> Value {
    let Ok(request) = serde_json::from_value::<PopupRequest>(request) else { return Value::Null };
    if request == (PopupRequest::SetMode { mode: Mode::On }) {
        stop::set(false);
    }
    if !summon_hub().await {
        return json!({ "isConnected": false });
    }
    let mut state = match questions::ask(|id| FromWorker::Popup { id, request }).await {
        Ok(state) => state,
        Err(fault) => return json!({ "isConnected": IS_LINKED.get(), "error": fault.cause }),
    };
    state["isConnected"] = json!(true);
    if stop::check().is_err() && state["mode"] == "on" {
        state["mode"] = json!(Mode::Paused);
    }
    for agent in state["agents"].as_array_mut().into_iter().flatten() {
        let mut found = Vec::new();
        for id in serde_json::from_value::<Vec<_>>(agent["tabs"].take()).unwrap_or_default() {
            let told =
                |tab: Value| json!({ "id": id, "windowId": tab["windowId"], "title": tab["title"], "url": tab["url"] });
            found.extend(tabs::get(id).await.map(told));
        }
        agent["tabs"] = json!(found);
    }
    state
}
