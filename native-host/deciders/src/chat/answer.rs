//! Finds the step in what a chat model wrote, and checks it against what was offered.

use serde_json::{Deserializer, Value};
use tabclaw_goal::advice::{Advice, Step, Use};

use crate::{
    SURE_ENOUGH_TO_END,
    excerpt::{Excerpt, Shown, cut, verb},
    probability,
};

/// Of what follows the thinking.
const MOST_ANSWER_BYTES: usize = 32 * 1024;
const REASON_CHARS: usize = 160;

/// The error is the reason to escalate.
pub fn read(choice: &Value, excerpt: &Excerpt) -> Result<Advice, String> {
    if choice["finish_reason"] == "length" {
        return Err("The model's answer was cut off".into());
    }
    let answer =
        only_step(&content(&choice["message"]["content"])).ok_or("The model did not answer with one step in JSON")?;
    let action = answer["action"].as_str().unwrap_or_default().trim().to_lowercase();
    if action == "escalate" {
        return Err(giving_up(&answer));
    }
    let confidence = probability(&answer["confidence"]).ok_or("The model gave no confidence from 0 to 1")?;
    let step = match action.as_str() {
        "click" => Step::Click { index: target(&answer, Use::Click, excerpt)?.index },
        "type" => Step::Type {
            index: target(&answer, Use::Type, excerpt)?.index,
            text: text(&answer["text"]).ok_or("The model gave no plain text to type")?,
            enter: flag(&answer, "enter")?,
        },
        "select" => {
            let dropdown = target(&answer, Use::Select, excerpt)?;
            let option = text(&answer["option"]).filter(|option| dropdown.options.contains(&option.as_str()));
            Step::Select {
                index: dropdown.index,
                option: option.ok_or("The model chose an option that is not offered")?,
            }
        }
        "scroll_down" => Step::ScrollDown,
        "scroll_up" => Step::ScrollUp,
        "back" => Step::Back,
        "wait" => Step::Wait,
        "done" if confidence >= SURE_ENOUGH_TO_END => Step::Done,
        "done" => return Err("The model sees nothing left to do, but is not sure that the goal is met".into()),
        "stuck" => Step::Stuck,
        _ => return Err("The model named an action that does not exist".into()),
    };
    Ok(Advice { step, confidence, is_irreversible: flag(&answer, "irreversible")? })
}

/// A message's content is a string or a list of parts.
fn content(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ => content.as_str().unwrap_or_default().into(),
    }
}

/// The JSON object with an `action`, among any fences and prose. Two that differ are no answer.
fn only_step(content: &str) -> Option<Value> {
    let mut rest = content;
    for (open, close) in [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<thought>", "</thought>")] {
        rest = rest.rsplit(close).next().filter(|rest| !rest.contains(open))?;
    }
    if rest.len() > MOST_ANSWER_BYTES {
        return None;
    }
    let mut found = None;
    while let Some(start) = rest.find('{') {
        let mut values = Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let Some(Ok(value)) = values.next() else {
            rest = &rest[start + 1..];
            continue;
        };
        rest = &rest[start + values.byte_offset()..];
        if value.get("action").is_some() && *found.get_or_insert_with(|| value.clone()) != value {
            return None;
        }
    }
    found
}

fn target<'a>(answer: &Value, how: Use, excerpt: &'a Excerpt) -> Result<&'a Shown<'a>, String> {
    let index = answer["index"].as_u64().or_else(|| answer["index"].as_str()?.parse().ok());
    let offer = excerpt.offers.iter().find(|offer| Some(offer.index.into()) == index && offer.how == how);
    offer.ok_or_else(|| format!("The model named no element that is offered to {}", verb(how)))
}

/// Control characters, but for line breaks, would be keys and not text.
fn text(value: &Value) -> Option<String> {
    let text = value.as_str().map(String::from).or_else(|| Some(value.as_i64()?.to_string()))?;
    (!text.chars().any(|c| c.is_control() && c != '\n')).then_some(text)
}

fn flag(answer: &Value, name: &str) -> Result<bool, String> {
    match answer[name] {
        Value::Null => Ok(false),
        Value::Bool(flag) => Ok(flag),
        _ => Err(format!("The model's \"{name}\" is neither true nor false")),
    }
}

/// The model's words are quoted, since a page may have put them in its mouth.
fn giving_up(answer: &Value) -> String {
    match answer["reason"].as_str().map(|reason| reason.trim().trim_end_matches('.')) {
        None | Some("") => "The model sees no step toward the goal".into(),
        Some(reason) => format!("The model gives up, saying {}", Value::from(cut(reason, REASON_CHARS))),
    }
}
