//! The window in which the person answers the gate's questions, one after another. No tool can name its tab.

use std::cell::{Cell, RefCell};

use serde_json::{Value, json};
use tabclaw_protocol::TabId;
use tabclaw_protocol::consent::{Choice, Prompt};
use tabclaw_protocol::wire::FromWorker;
use wasm_bindgen_futures::spawn_local;

use crate::{chrome, port, tabs};

pub const PAGE: &str = "ui/ask.html";
const WIDTH: i64 = 460;
const HEIGHT: i64 = 440;

#[derive(Clone, Copy, Default, PartialEq)]
enum Window {
    #[default]
    Closed,
    Opening,
    Open(TabId),
}

thread_local! {
    static WAITING: RefCell<Vec<(u64, Prompt)>> = RefCell::default();
    static WINDOW: Cell<Window> = Cell::default();
}

pub fn show(id: u64, prompt: Prompt) {
    WAITING.with_borrow_mut(|waiting| waiting.push((id, prompt)));
    if WINDOW.get() == Window::Closed {
        WINDOW.set(Window::Opening);
        spawn_local(open());
    }
}

async fn open() {
    let mut bounds = json!({ "width": WIDTH, "height": HEIGHT });
    if let Ok(theirs) = chrome::call("windows.getLastFocused", &[]).await {
        let number = |name: &str| theirs[name].as_i64().unwrap_or_default();
        (bounds["left"], bounds["top"]) =
            (json!(number("left") + number("width") - WIDTH - 24), json!(number("top") + 96));
    }
    match chrome::call("windows.create", &[json!({ "url": PAGE, "type": "popup", "width": WIDTH, "height": HEIGHT })])
        .await
    {
        Ok(window) => {
            WINDOW.set(Window::Open(tabs::id_of(&window["tabs"][0])));
            // Apart, since Chrome refuses a place that is mostly off the screen, and its command line outweighs a size.
            drop(chrome::call("windows.update", &[window["id"].clone(), bounds]));
        }
        Err(_) => leave_unanswered(),
    }
    close_if_idle();
}

fn close_if_idle() {
    if let (Window::Open(tab), true) = (WINDOW.get(), WAITING.with_borrow(Vec::is_empty)) {
        WINDOW.set(Window::Closed);
        drop(chrome::call("tabs.remove", &[json!(tab)]));
    }
}

fn leave_unanswered() {
    WINDOW.set(Window::Closed);
    WAITING.take().into_iter().for_each(|(id, _)| _ = port::send(&FromWorker::Chosen { id, choice: None }));
}

pub fn withdraw(id: u64) {
    WAITING.with_borrow_mut(|waiting| waiting.retain(|(other, _)| *other != id));
    close_if_idle();
}

pub fn withdraw_all() {
    WAITING.take();
    close_if_idle();
}

pub fn on_tab_removed(tab: TabId) {
    if WINDOW.get() == Window::Open(tab) {
        leave_unanswered();
    }
}

/// Takes the window's answer, if it has one, and gives the question to show now.
pub fn serve(request: &Value) -> Value {
    if let (Some(id), Ok(choice)) =
        (request["id"].as_u64(), serde_json::from_value::<Choice>(request["choice"].clone()))
    {
        port::send(&FromWorker::Chosen { id, choice: Some(choice) });
        withdraw(id);
    }
    WAITING.with_borrow(|waiting| {
        waiting
            .first()
            .map_or(Value::Null, |(id, prompt)| json!({ "id": id, "prompt": prompt, "more": waiting.len() - 1 }))
    })
}
