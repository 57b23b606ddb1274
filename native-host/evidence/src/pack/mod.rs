//! All of a page's evidence in one go.

use serde_json::Value;
use tabclaw_protocol::evidence::*;

use crate::{Outcome, Study};

pub fn pack(_: &Study, _: &Pack) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn bundle(_: &Study, _: &Bundle) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}
