//! A task's outcome, for a person and for a script.

use std::time::Duration;

use serde_json::{Value, json};
use tabclaw_agent::Outcome;

use super::console::Console;

/// `unfinished` is the session's name, if the task can go on.
pub fn show(console: &Console, outcome: &Outcome, took: Duration, unfinished: Option<&String>) {
    let missing = outcome.missing.iter().map(|what| format!("Missing: {what}"));
    let refused = outcome.refused.iter().map(|what| format!("Not allowed: {what}"));
    let rows = [outcome.answer.clone()].into_iter().filter(|answer| !answer.is_empty()).chain(missing).chain(refused);
    rows.for_each(|row| console.answer(&row));
    outcome.error.as_ref().inspect(|fault| console.show(&fault.to_string()));
    let (count, usage) = (outcome.steps.len(), outcome.usage);
    let spent = if usage.requests > 0 { format!(", {usage}") } else { String::new() };
    let status = outcome.status.word().replace('_', " ");
    console.show(&format!(
        "[{status}] {count} step{}, {:.1} s{spent}",
        if count == 1 { "" } else { "s" },
        took.as_secs_f32()
    ));
    if let Some(name) = unfinished {
        let name = if name.contains(' ') { format!("\"{name}\"") } else { name.clone() };
        console.show(&format!("The session is kept. To go on: tabclaw run -s {name}"));
    }
}

pub fn json(outcome: &Outcome, session: Option<&str>, model: Option<String>) -> Value {
    let mut body = json!(outcome);
    body["success"] = outcome.status.is_success().into();
    body["error"] =
        json!(outcome.error.as_ref().map(|fault| json!({ "kind": fault.kind, "message": fault.to_string() })));
    (body["session"], body["model"]) = (json!(session), json!(model));
    body
}
