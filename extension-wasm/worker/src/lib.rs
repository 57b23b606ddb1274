//! The extension's service worker.

mod chrome;
mod identity;
mod port;

use tabclaw_protocol::wire::{Done, FromWorker, ToWorker};
use tabclaw_protocol::{Fault, FaultKind};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

#[wasm_bindgen]
pub fn start() {
    spawn_local(port::connect());
}

#[wasm_bindgen]
pub fn on_event(name: &str, _details: js_sys::Array) {
    if name == "alarm" {
        spawn_local(port::connect());
    }
}

fn on_message(message: ToWorker) {
    match message {
        ToWorker::Linked {} => spawn_local(async { _ = port::send(&FromWorker::Hello(identity::hello(vec![]).await)) }),
        ToWorker::Run(job) => on_unreadable(Some(job.id), job.call.name()),
        _ => {}
    }
}

fn on_unreadable(job: Option<u64>, why: &str) {
    let Some(job) = job else { return };
    let cause = format!("The extension does not understand this call ({why})");
    let fault = Fault::new(FaultKind::Browser, cause, "Run `tabclaw install` and reload the extension");
    port::send(&FromWorker::Done(Box::new(Done { job, reply: fault.into(), changes: vec![], url: None })));
}
