//! Guides, made from the registry.

use serde_json::Value;
use tabclaw_protocol::evidence::*;

use crate::{Outcome, Study};

pub fn guide(_: &Study, _: &Guide) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}
