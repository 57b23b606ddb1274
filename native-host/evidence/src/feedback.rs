//! Notes about the tools, for the person.

use serde_json::Value;
use tabclaw_protocol::evidence::*;

use crate::{Outcome, Study};

pub fn note(_: &Study, _: &Feedback) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}
