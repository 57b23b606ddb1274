//! Where credentials are, and where they went.

use serde_json::Value;
use tabclaw_protocol::evidence::*;

use crate::{Outcome, Study};

pub fn boundary(_: &Study, _: &AuthBoundary) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn tokens(_: &Study, _: &Tokens) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn security(_: &Study) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}
