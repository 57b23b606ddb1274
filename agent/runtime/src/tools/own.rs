//! The runtime's own tools, as a model is told of them.

use serde_json::{Value, json};
use tabclaw_link::toolset::Offer;
use tabclaw_protocol::Fault;

use crate::{Outcome, Status};

pub const FINISH: &str = "finish";
pub const ASK: &str = "ask_person";
pub const LOAD_SKILL: &str = "load_skill";
pub const REMEMBER: &str = "remember";
pub const SUBAGENTS: &str = "run_subagents";

pub fn offers(is_small: bool, is_subagent: bool) -> Vec<Offer> {
    let offer = |name: &str, description: &str, required: &[&str], properties: Value| Offer {
        name: name.into(),
        description: description.into(),
        schema: json!({ "type": "object", "properties": properties, "required": required }),
    };
    let text = |about: &str| json!({ "type": "string", "description": about });
    let texts = |about: &str| json!({ "type": "array", "items": { "type": "string" }, "description": about });
    let mut offers = vec![offer(
        FINISH,
        "End the task. Call it alone, after you have seen the last result.",
        &["status", "answer"],
        json!({
            "status": { "type": "string", "enum": ["done", "partial", "failed", "needs_person"] },
            "answer": text("For the person: the result, with the addresses that it came from"),
            "missing": texts("What you could not get or do, and why"),
        }),
    )];
    if is_small {
        return offers;
    }
    let skill = json!({ "name": text("The skill"), "file": text("One of its other files") });
    offers.push(offer(LOAD_SKILL, "Read a skill. The tools that it names are listed from then on.", &["name"], skill));
    if is_subagent {
        return offers;
    }
    offers.extend([
        offer(ASK, "Ask the person what only they can decide.", &["question"], json!({ "question": text("With the options") })),
        offer(
            REMEMBER,
            "Keep a note for later tasks, such as a preference that the person has told you. No secrets.",
            &[],
            json!({ "note": text("One sentence"), "forget": text("Words from a note to remove") }),
        ),
        offer(
            SUBAGENTS,
            "Do up to 8 independent tasks at once, each by an agent in a tab of its own, such as one look-up on several sites.",
            &["tasks"],
            json!({ "tasks": texts("Each with its address and all that its agent must know") }),
        ),
    ]);
    offers
}

/// The texts in an argument that should be a list of them.
pub fn texts(given: &Value) -> Vec<String> {
    let all = match given {
        Value::Array(items) => items.iter().map(text).collect(),
        Value::String(one) => serde_json::from_str(one).unwrap_or_else(|_| vec![one.clone()]),
        _ => Vec::new(),
    };
    all.into_iter().filter(|text: &String| !text.trim().is_empty()).collect()
}

pub fn text(given: &Value) -> String {
    match given {
        Value::Null => String::new(),
        Value::String(text) => text.trim().into(),
        other => other.to_string(),
    }
}

/// What a call of `finish` says.
pub fn finish(arguments: &Value) -> Result<Outcome, Fault> {
    let missing = texts(&arguments["missing"]);
    let status = match text(&arguments["status"]).to_lowercase().as_str() {
        "done" | "success" | "completed" if missing.is_empty() => Status::Done,
        "done" | "success" | "completed" | "partial" => Status::Partial,
        "failed" => Status::Failed,
        "needs_person" => Status::NeedsPerson,
        _ => return Err(Fault::bad_arguments("finish needs a status", "Give done, partial, failed or needs_person")),
    };
    Ok(Outcome { missing, ..Outcome::new(status, text(&arguments["answer"])) })
}
