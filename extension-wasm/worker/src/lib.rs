//! The extension's service worker: runs the hub's jobs with `chrome.*` and the debugger.

mod bookmarks;
mod chrome;
mod debugger;
mod demonstration;
mod downloads;
mod files;
mod focus;
mod handoff;
mod history;
mod identity;
mod jobs;
mod popup;
mod port;
mod prompts;
mod questions;
mod registry;
mod stop;
mod strip;
mod tabs;
mod tools;

use js_sys::Array;
use serde_json::Value;
use tabclaw_protocol::TabId;
use tabclaw_protocol::wire::{FromWorker, ToWorker};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

/// The loader holds events back until this has ended.
#[wasm_bindgen]
pub async fn start() {
    // A panic leaves this instance unusable. Closing the port tells the hub, and the reload brings a fresh one.
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into());
        drop(chrome::call("runtime.reload", &[]));
    }));
    futures_util::future::join3(stop::recall(), handoff::recall(), debugger::drop_earlier_holds()).await;
    spawn_local(port::connect());
    spawn_local(focus::survey());
}

/// `name` is a key of the loader's list of events, and `details` the listener's arguments.
#[wasm_bindgen]
pub fn on_event(name: &str, details: Array) {
    let detail = |at| chrome::from_js::<Value>(&details.get(at)).unwrap_or_default();
    let tab_id = |value: &Value| TabId(value.as_u64().unwrap_or_default() as u32);
    match name {
        "debuggerEvent" => {
            let method = details.get(1).as_string().unwrap_or_default();
            let source = |name| chrome::member(&details.get(0), name);
            let tab = registry::known(TabId(source("tabId").as_f64().unwrap_or_default() as u32));
            if let Some(tab) = tab.filter(|tab| tab.hears(&method)) {
                tab.on_event(source("sessionId").as_string().as_deref(), &method, &detail(2));
            }
        }
        "debuggerDetached" => {
            spawn_local(registry::on_detached(tab_id(&detail(0)["tabId"]), detail(1) == "canceled_by_user"))
        }
        "tabRemoved" => {
            let tab = tab_id(&detail(0));
            registry::on_removed(tab);
            prompts::on_tab_removed(tab);
            handoff::on_tab_removed(tab);
            if jobs::forget_tab(tab) {
                port::send(&FromWorker::TabClosed { tab });
            }
        }
        "tabReplaced" => registry::on_replaced(tab_id(&detail(1)), tab_id(&detail(0))),
        "notificationClicked" => {
            let tab = detail(0).as_str().and_then(|id| id.parse().ok()).map(TabId).unwrap_or_default();
            spawn_local(async move { drop(tabs::bring_forward(tab).await) });
        }
        "tabActivated" => focus::on_activated(&detail(0)),
        "tabOpenedByPage" => {
            let told = detail(0);
            jobs::on_tab_opened(
                tab_id(&told["sourceTabId"]),
                tab_id(&told["tabId"]),
                told["url"].as_str().unwrap_or_default(),
            );
        }
        "startup" => spawn_local(registry::forget_indices()),
        _ => spawn_local(port::connect()),
    }
}

/// A message from one of the extension's own pages or scripts. Chrome vouches for `sender`.
#[wasm_bindgen]
pub async fn on_request(message: JsValue, sender: JsValue) -> JsValue {
    let [message, sender] = [message, sender].map(|value| chrome::from_js::<Value>(&value).unwrap_or_default());
    let own_origin = tabs::own_origin();
    let own_page = sender["url"].as_str().filter(|_| sender["origin"] == own_origin);
    let answer = match own_page.and_then(|url| url.strip_prefix(&own_origin)?.strip_prefix('/')) {
        Some(prompts::PAGE) => prompts::serve(&message),
        Some(popup::PAGE) => popup::serve(message).await,
        // A script in a web page can speak only for the handoff of its own tab.
        _ => handoff::serve(tabs::id_of(&sender["tab"]), sender["frameId"] == 0, &message),
    };
    chrome::to_js(&answer.to_string())
}

fn on_message(message: ToWorker) {
    match message {
        ToWorker::Linked {} => spawn_local(async {
            port::send(&FromWorker::Hello(identity::hello(jobs::holdings()).await));
            popup::set_linked(true);
            drop(registry::scripts().await);
        }),
        ToWorker::Unlinked {} => {
            popup::set_linked(false);
            questions::abandon_all();
            prompts::withdraw_all();
            jobs::abandon_all();
        }
        ToWorker::Run(job) => jobs::start(*job),
        ToWorker::Cancel { job } => jobs::cancel(job),
        ToWorker::Answer { question, outcome } => questions::answer(question, outcome),
        ToWorker::Prompt { id, prompt } => prompts::show(id, prompt),
        ToWorker::Withdraw { id } => prompts::withdraw(id),
        ToWorker::Mode { mode } => popup::set_mode(mode),
        ToWorker::Release { session } => jobs::release(&session),
        ToWorker::Remember { holdings } => holdings.into_iter().for_each(jobs::remember),
        ToWorker::Reload {} => drop(chrome::call("runtime.reload", &[])),
        // The port has joined these already.
        ToWorker::Chunk { .. } => {}
    }
}
