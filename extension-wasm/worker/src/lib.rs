//! The extension's service worker: runs the hub's jobs with `chrome.*` and the debugger.

mod bookmarks;
mod chrome;
mod debugger;
mod downloads;
mod files;
mod focus;
mod history;
mod identity;
mod jobs;
mod port;
mod registry;
mod stop;
mod strip;
mod tabs;
mod tools;

use js_sys::Array;
use serde_json::Value;
use tabclaw_driver::Tab;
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
    futures_util::future::join(stop::recall(), debugger::drop_earlier_holds()).await;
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
            let source = if Tab::hears(&method) { detail(0) } else { return };
            if let Some(tab) = registry::known(tab_id(&source["tabId"])) {
                tab.on_event(source["sessionId"].as_str(), &method, &detail(2));
            }
        }
        "debuggerDetached" => {
            spawn_local(registry::on_detached(tab_id(&detail(0)["tabId"]), detail(1) == "canceled_by_user"))
        }
        "tabRemoved" => {
            let tab = tab_id(&detail(0));
            registry::on_removed(tab);
            if jobs::forget_tab(tab) {
                port::send(&FromWorker::TabClosed { tab });
            }
        }
        "tabReplaced" => registry::on_replaced(tab_id(&detail(1)), tab_id(&detail(0))),
        "iconClicked" => stop::set(false),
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

fn on_message(message: ToWorker) {
    match message {
        ToWorker::Linked {} => spawn_local(async {
            port::send(&FromWorker::Hello(identity::hello(jobs::holdings()).await));
            drop(registry::scripts().await);
        }),
        ToWorker::Unlinked {} => jobs::abandon_all(),
        ToWorker::Run(job) => jobs::start(*job),
        ToWorker::Cancel { job } => jobs::cancel(job),
        ToWorker::Answer { question, refusal } => jobs::answer(question, refusal),
        ToWorker::Release { session } => jobs::release(&session),
        ToWorker::Remember { holdings } => holdings.into_iter().for_each(jobs::remember),
        ToWorker::Reload {} => drop(chrome::call("runtime.reload", &[])),
        // The port has joined these already.
        ToWorker::Chunk { .. } => {}
    }
}
