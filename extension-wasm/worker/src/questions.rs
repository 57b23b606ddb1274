//! Messages to the hub that wait for an answer.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use futures_channel::oneshot;
use serde_json::Value;
use tabclaw_driver::Outcome;
use tabclaw_protocol::Fault;
use tabclaw_protocol::wire::FromWorker;

use crate::{chrome, port};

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

/// Adds up the time during which at least one of a job's questions is open.
#[derive(Default)]
pub struct Stopwatch {
    open: Cell<u32>,
    since: Cell<f64>,
    earlier_ms: Cell<f64>,
}

pub struct Lap<'a>(&'a Stopwatch);

impl Stopwatch {
    pub fn start(&self) -> Lap<'_> {
        if self.open.replace(self.open.get() + 1) == 0 {
            self.since.set(chrome::now());
        }
        Lap(self)
    }

    pub fn total_ms(&self) -> f64 {
        self.earlier_ms.get() + if self.open.get() > 0 { chrome::now() - self.since.get() } else { 0.0 }
    }
}

impl Drop for Lap<'_> {
    fn drop(&mut self) {
        if self.0.open.get() == 1 {
            self.0.earlier_ms.set(self.0.total_ms());
        }
        self.0.open.set(self.0.open.get() - 1);
    }
}
