//! Cancelling Chrome's debugging bar stops every agent in this profile, until the person resumes from the popup.

use std::cell::Cell;

use serde_json::json;
use tabclaw_protocol::{Fault, FaultKind};

use crate::{chrome, popup};

/// In session storage, so that the stop outlasts a worker and ends with the browser.
const KEY: &str = "stopped.v1";

thread_local! {
    static IS_STOPPED: Cell<bool> = Cell::default();
}

pub fn fault() -> Fault {
    Fault::new(
        FaultKind::Cancelled,
        "The person cancelled Chrome's debugging bar, which stops all work in this browser",
        "Ask them whether to go on; they allow it with the switch in Tabclaw's popup",
    )
}

pub fn check() -> Result<(), Fault> {
    if IS_STOPPED.get() { Err(fault()) } else { Ok(()) }
}

pub fn set(is_stopped: bool) {
    IS_STOPPED.set(is_stopped);
    drop(chrome::call("storage.session.set", &[json!({ KEY: is_stopped })]));
    popup::draw_badge();
}

pub async fn recall() {
    if chrome::call("storage.session.get", &[json!(KEY)]).await.is_ok_and(|stored| stored[KEY] == true) {
        IS_STOPPED.set(true);
    }
}
