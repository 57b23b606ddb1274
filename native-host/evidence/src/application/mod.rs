//! What the page stores.

use serde_json::Value;
use tabclaw_protocol::evidence::*;

use crate::{Outcome, Study};

pub fn snapshot(_: &Study, _: &StorageSnapshot) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn usage(_: &Study) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn cookies(_: &Study, _: &CookieSummary) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn service_workers(_: &Study) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn export(_: &Study, _: &ApplicationExport) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn database(_: &Study, _: &Database) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn cache(_: &Study, _: &CacheEntry) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}
