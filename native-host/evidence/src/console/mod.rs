//! Console messages and issues.

use serde_json::Value;
use tabclaw_protocol::evidence::*;

use crate::{Outcome, Study};

pub fn log(_: &Study, _: &ConsoleLog) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn source_context(_: &Study, _: &SourceContext) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

pub fn issues(_: &Study, _: &Issues) -> Outcome<Value> {
    Err(crate::dispatch::unbuilt())
}

/// One of Chrome's issues, as a line of the journal.
pub fn issue_of(redactor: &mut crate::redact::Redactor, issue: Value) -> Value {
    let _ = redactor;
    crate::json::pick(&issue, "code")
}
