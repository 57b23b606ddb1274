//! Traces, profiles, coverage and memory.

use serde_json::Value;
use tabclaw_protocol::evidence::*;

use crate::{Outcome, Study};

pub fn timings(_: &Study, _: &Timings) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn trace(_: &Study, _: &Trace) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn query(_: &Study, _: &TraceQuery) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn compare(_: &Study, _: &TraceCompare) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn cpu_profile(_: &Study, _: &CpuProfile) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn coverage(_: &Study, _: &Coverage) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn memory(_: &Study) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn heap_snapshot(_: &Study, _: &HeapSnapshot) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}
