//! Messages to the hub that wait for an answer.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use futures_channel::oneshot;
use serde_json::Value;
use tabclaw_driver::Outcome;
use tabclaw_protocol::Fault;
use tabclaw_protocol::wire::FromWorker;

use crate::port;

thread_local! {
    static WAITING: RefCell<HashMap<u64, oneshot::Sender<Outcome<Value>>>> = RefCell::default();
    static LAST_ID: Cell<u64> = Cell::default();
}

pub async fn ask(message: impl FnOnce(u64) -> FromWorker) -> Outcome<Value> {
    let (id, (answer, answered)) = (LAST_ID.replace(LAST_ID.get() + 1), oneshot::channel());
    WAITING.with_borrow_mut(|waiting| {
        waiting.retain(|_, answer| !answer.is_canceled());
        waiting.insert(id, answer);
    });
    port::send(&message(id));
    answered.await.unwrap_or_else(|_| Err(Fault::cancelled()))
}

pub fn answer(id: u64, outcome: Outcome<Value>) {
    WAITING.with_borrow_mut(|waiting| waiting.remove(&id)).map(|answer| answer.send(outcome));
}

pub fn abandon_all() {
    drop(WAITING.take());
}
