//! The page's scripts, their source maps, and the debugger.

use serde_json::Value;
use tabclaw_protocol::evidence::*;

use crate::{Outcome, Study};

pub fn list(_: &Study, _: &Sources) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn get(_: &Study, _: &Source) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn search(_: &Study, _: &SourcesSearch) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn map(_: &Study, _: &SourceMap) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn debug(_: &Study, _: &Debug) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}
