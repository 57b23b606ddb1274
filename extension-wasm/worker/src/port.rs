//! The native-messaging port to the relay. It reconnects by itself.

use std::cell::RefCell;

use serde::Serialize;
use serde_json::json;
use tabclaw_protocol::wire::{HOST_NAME, MAX_FRAME_BYTES, Open, ToWorker};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::chrome;

const FIRST_RETRY_MS: f64 = 100.0;
/// Chrome stops an idle worker after 30 s, so longer waits are left to the alarm.
const LAST_RETRY_MS: f64 = 15_000.0;
const RECONNECT_ALARM: &str = "reconnect";
/// A port that lasted this long worked, so its loss starts the retries afresh.
const STEADY_MS: f64 = 2000.0;

type Listener = Closure<dyn FnMut(JsValue)>;

#[derive(Default)]
struct Connection {
    port: Option<JsValue>,
    opening: bool,
    opened_at: f64,
    retry_ms: f64,
    chunks: String,
}

thread_local! {
    static CONNECTION: RefCell<Connection> = RefCell::default();
    static LISTENERS: [Listener; 2] = [Closure::new(received), Closure::new(|_| lost())];
}

/// Opens the port unless it is open.
pub async fn connect() {
    if CONNECTION.with_borrow_mut(|link| link.port.is_some() || std::mem::replace(&mut link.opening, true)) {
        return;
    }
    let open: Open = serde_json::from_value(chrome::own_json("home.json").await).unwrap_or_default();
    let port = chrome::invoke(&chrome::global("chrome"), "runtime.connectNative", &[HOST_NAME.into()]);
    CONNECTION.with_borrow_mut(|link| (link.opening, link.opened_at) = (false, chrome::now()));
    let Ok(port) = port else { return lost() };
    LISTENERS.with(|[on_message, on_disconnect]| {
        let _ = chrome::invoke(&port, "onMessage.addListener", &[on_message.as_ref().clone()]);
        let _ = chrome::invoke(&port, "onDisconnect.addListener", &[on_disconnect.as_ref().clone()]);
    });
    CONNECTION.with_borrow_mut(|link| link.port = Some(port));
    send(&open);
    let _ = chrome::call("alarms.create", &[json!(RECONNECT_ALARM), json!({ "periodInMinutes": 0.5 })]).await;
}

/// False if the message is too large to send. Without a port it is dropped: the hub sees the link break.
pub fn send(message: &impl Serialize) -> bool {
    let text = serde_json::to_string(message).unwrap_or_default();
    if text.len() > MAX_FRAME_BYTES {
        return false;
    }
    if let Some(port) = CONNECTION.with_borrow(|link| link.port.clone()) {
        let _ = chrome::invoke(&port, "postMessage", &[chrome::to_js(&text)]);
    }
    true
}

fn received(message: JsValue) {
    let parsed = match chrome::from_js(&message) {
        Ok(ToWorker::Chunk { text, last }) => {
            let whole = CONNECTION.with_borrow_mut(|link| {
                link.chunks.push_str(&text);
                last.then(|| std::mem::take(&mut link.chunks))
            });
            let Some(whole) = whole else { return };
            serde_json::from_str(&whole).map_err(|error| error.to_string())
        }
        other => other,
    };
    match parsed {
        Ok(message) => crate::on_message(message),
        Err(why) => {
            crate::jobs::refuse_unreadable(chrome::member(&message, "run.id").as_f64().map(|id| id as u64), &why)
        }
    }
}

fn lost() {
    // Reading the error keeps Chrome from logging it as unchecked.
    chrome::global("chrome.runtime.lastError");
    let wait = CONNECTION.with_borrow_mut(|link| {
        let worked = chrome::now() - link.opened_at > STEADY_MS;
        let retry_ms = if worked { FIRST_RETRY_MS } else { (link.retry_ms * 2.0).max(FIRST_RETRY_MS) };
        *link = Connection { retry_ms, ..Connection::default() };
        retry_ms
    });
    crate::on_message(ToWorker::Unlinked {});
    if wait <= LAST_RETRY_MS {
        spawn_local(async move {
            chrome::sleep(wait).await;
            connect().await;
        });
    }
}
