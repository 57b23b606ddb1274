//! The files of a profile.

use serde_json::Value;
use tabclaw_protocol::evidence::*;

use crate::{Outcome, Study};

pub fn index(_: &Study, _: &Artifacts) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn inspect(_: &Study, _: &InspectArtifact) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn search(_: &Study, _: &SearchArtifacts) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn read(_: &Study, _: &ReadArtifact) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn manifest(_: &Study, _: &Manifest) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn readiness(_: &Study) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}
