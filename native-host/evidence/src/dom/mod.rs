//! The page's elements and frames.

use serde_json::Value;
use tabclaw_protocol::evidence::*;

use crate::{Outcome, Study};

pub fn elements(_: &Study, _: &Elements) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn search(_: &Study, _: &DomSearch) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn listeners(_: &Study, _: &Listeners) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn styles(_: &Study, _: &Styles) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn mutations(_: &Study, _: &Mutations) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn accessibility(_: &Study, _: &Accessibility) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn frames(_: &Study) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn boundaries(_: &Study, _: &Boundaries) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}
