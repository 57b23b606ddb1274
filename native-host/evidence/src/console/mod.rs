//! Console messages, with the original lines that they came from.

mod digest;
mod issues;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use issues::{addresses_in, issue_of, issues};
use regex::Regex;
use serde_json::{Value, json};
use tabclaw_engine::words::counted;
use tabclaw_protocol::evidence::{ConsoleLog, SourceContext};
use tabclaw_protocol::probe::Probe;
use tabclaw_protocol::{Fault, FaultKind};

use self::digest::{Digest, count};
use crate::json::{Needle, iso, items, merge, number, passes, pick, remove, text};
use crate::recorder::Access;
use crate::redact::Redactor;
use crate::sight::Sight;
use crate::sources::places::{Detail, at_place, not_found};
use crate::sources::secrecy;
use crate::sources::shelf::Shelf;
use crate::sources::text::from_one;
use crate::store::journal;
use crate::{Outcome, Study};

/// So many errors get the lines around theirs, and their stack.
const MOST_IN_FULL: usize = 5;
const MOST_CALLS: usize = 8;
/// So many messages are looked up in the sources.
const MOST_LOOKED_UP: usize = 200;

static CALL: LazyLock<Regex> =
    LazyLock::new(|| secrecy::pattern(r"^    at (?:async )?(?:(.+?) \()?([^\s()<]\S*):([0-9]{1,9}):([0-9]{1,9})\)?$"));

/// Takes the credentials out of a message.
pub fn withhold_in(redactor: &mut Redactor, message: &mut Value) {
    message["text"] = secrecy::in_message(redactor, text(&message["text"])).into();
    redactor.texts(message);
}

fn prepare(study: &Study, asked: &ConsoleLog) -> Outcome<()> {
    if asked.reload {
        study.call("chrome_navigate", json!({ "refresh": true }))?;
    }
    study.pause(asked.wait_ms)
}

/// `None`, and a limit, where the tab cannot be asked: the journals can be read without it.
fn or_limit<T>(outcome: Outcome<T>, lacking: &str, limits: &mut Vec<String>) -> Outcome<Option<T>> {
    match outcome {
        Err(fault) if fault.kind != FaultKind::Cancelled => limits.push(format!("{lacking}: {}", fault.cause)),
        outcome => return outcome.map(Some),
    }
    Ok(None)
}

fn shelf_for<'a>(study: &'a Study, items: &[Value], limits: &mut Vec<String>) -> Outcome<Option<Shelf<'a>>> {
    if !items.iter().any(|item| item["column"].is_number()) {
        return Ok(None);
    }
    let shelf = if study.has_tab() { Shelf::open(study) } else { Err(Fault::no_tab()) };
    or_limit(shelf, "no source lines", limits)
}

/// Adds the original line to each call in a script that has a source map.
pub fn add_originals(study: &Study, mut calls: Vec<&mut Value>, limits: &mut Vec<String>) -> Outcome<()> {
    calls.retain(|call| call["functionName"].is_string());
    let is_wanted = study.has_tab() && !calls.is_empty();
    let shelf = or_limit(is_wanted.then(|| Shelf::open(study)).transpose(), "no source lines", limits)?;
    let Some(shelf) = shelf.flatten() else { return Ok(()) };
    for call in calls.into_iter().take(MOST_LOOKED_UP) {
        let found = shelf.look_up_told(call, Detail::Brief)?;
        merge(call, found);
    }
    limits.extend(shelf.limits());
    Ok(())
}

/// What the tab's own console holds of the present page, as the journal would have it.
fn of_the_page(study: &Study, limits: &mut Vec<String>) -> Outcome<Vec<Value>> {
    let told = study.has_tab().then(|| study.probe(Probe::Console)).transpose();
    let told = or_limit(told, "the tab's own console was not read", limits)?.flatten().unwrap_or_default();
    let (sight, all) = (Sight::new(study), items(&told["messages"]));
    // A frame that has gone leaves no origin, and then its script's must do.
    let is_open = |it: &&Value| sight.access(it["origin"].as_str().unwrap_or(text(&it["url"]))) == Access::Open;
    let kept = |message: &Value| {
        let (time, mut message) = (iso(number(&message["timestamp"])), message.clone());
        merge(&mut message, json!({ "timestamp": time, "tabId": told["tabId"] }));
        study.redact(|redactor| withhold_in(redactor, &mut message));
        message
    };
    let messages = Vec::from_iter(all.iter().filter(is_open).map(kept));
    let closed = all.len() - messages.len();
    limits.extend((closed > 0).then(|| format!("left out: {} of closed frames", counted(closed, "message"))));
    Ok(messages)
}

/// Moves the stack out of an error's text. For an error that was caught and logged, it tells where it was thrown.
fn tidied(mut message: Value) -> Value {
    let whole = text(&message["text"]).to_owned();
    let call = |line| {
        let found = CALL.captures(line)?;
        let (name, number) = (found.get(1).map(|name| name.as_str()), |group: usize| found[group].parse::<u32>().ok());
        Some(json!({ "functionName": name, "url": &found[2], "line": number(3), "column": number(4) }))
    };
    let own = Vec::from_iter(whole.lines().filter_map(call).take(MOST_CALLS));
    let (is_uncaught, has_stack) = (message["level"] == "exception", message["stack"][0].is_object());
    if let Some(first) = own.first().filter(|_| !is_uncaught || !has_stack) {
        message["loggedAt"] = json!((!is_uncaught).then(|| pick(&message, "url line column scriptId")));
        remove(&mut message, "scriptId");
        merge(&mut message, pick(first, "url line column"));
        message["stack"] = own.clone().into();
    }
    if has_stack || !own.is_empty() {
        let is_call = |line: &&str| line.starts_with("    at ") && (is_uncaught || !own.is_empty());
        message["text"] = Vec::from_iter(whole.lines().filter(|line| !is_call(line))).join("\n").into();
    }
    if is_uncaught || message["level"] == "assert" {
        merge(&mut message, json!({ "level": "error", "uncaught": is_uncaught }));
    }
    if text(&message["url"]).is_empty() {
        ["url", "line", "column"].iter().for_each(|name| drop(remove(&mut message, name)));
    }
    message
}

struct Gathered {
    errors: Digest,
    others: Digest,
    limits: Vec<String>,
}

/// The journal's messages, and those of the present page that no capture recorded, by time.
fn gather(study: &Study, needle: &Option<Needle>, most: usize) -> Outcome<Gathered> {
    let mut limits = Vec::new();
    let present = of_the_page(study, &mut limits)?;
    limits.extend(study.journals()?);
    let path = study.profile.state().console.path().to_owned();
    let key = |message: &Value| pick(message, "tabId timestamp level line column").to_string();
    let mut recorded = HashMap::<String, usize>::from_iter(present.iter().map(|message| (key(message), 0)));
    if !present.is_empty() {
        journal::scan(&path, |line: Value, _| recorded.get_mut(&key(&line)).into_iter().for_each(|count| *count += 1));
    }
    let mut present = Vec::from_iter(present.into_iter().filter(|message| {
        let left = recorded.entry(key(message)).or_default();
        std::mem::replace(left, left.saturating_sub(1)) == 0
    }));
    if !present.is_empty() {
        let some = counted(present.len(), "message");
        limits.push(format!("{some} came from the tab's own console, which lacks the browser's and workers' messages"));
    }
    present.reverse();
    let (mut errors, mut others) = (Digest::new(most, true), Digest::new(most, false));
    let mut add = |message: Value| {
        if passes(needle, text(&message["text"])) || passes(needle, text(&message["url"])) {
            let message = tidied(message);
            if message["level"] == "error" { errors.add(message) } else { others.add(message) }
        }
    };
    let damaged = journal::scan(&path, |line: Value, _| {
        while let Some(earlier) = present.pop_if(|it| text(&it["timestamp"]) < text(&line["timestamp"])) {
            add(earlier);
        }
        add(line);
    });
    present.into_iter().rev().for_each(add);
    limits.extend((damaged > 0).then(|| format!("passed over in the journal: {}", counted(damaged, "damaged line"))));
    Ok(Gathered { errors, others, limits })
}

fn shown(shelf: Option<&Shelf>, message: &Value, detail: Detail) -> Outcome<Value> {
    let mut shown = pick(message, "level uncaught text count source url line column worker timestamp");
    let call = |told: &Value| shelf.map_or_else(|| Ok(pick(told, "functionName url line column")), |it| it.call(told));
    merge(&mut shown, shelf.map(|shelf| shelf.look_up_told(message, detail)).transpose()?.unwrap_or_default());
    if matches!(detail, Detail::Context(_)) || message["level"] == "trace" {
        let stack = items(&message["stack"]);
        if stack.len() > 1 {
            shown["stack"] = stack.iter().map(call).collect::<Outcome<_>>()?;
        }
        if message["loggedAt"].is_object() {
            shown["loggedAt"] = call(&message["loggedAt"])?;
        }
    }
    Ok(shown)
}

/// Errors come first, the newest at the top, so that no flood hides them. The rest follow in their order.
pub fn log(study: &Study, asked: &ConsoleLog) -> Outcome<Value> {
    let (needle, most) = (Needle::given(&asked.query)?, asked.limit as usize);
    prepare(study, asked)?;
    let Gathered { errors, others, mut limits } = gather(study, &needle, most)?;
    let (total, error_count) = (errors.total + others.total, errors.total);
    let mut all = errors.newest(most);
    all.reverse();
    all.extend(others.newest(most - all.len()));
    let left_out = total - count(&all);
    limits.extend(
        (left_out > 0)
            .then(|| format!("left out: {}; narrow with query, or raise limit", counted(left_out, "earlier message"))),
    );
    limits.extend((all.len() > MOST_LOOKED_UP).then(|| format!("the first {MOST_LOOKED_UP} have their source lines")));
    let (shelf, mut messages, mut in_full) = (shelf_for(study, &all, &mut limits)?, Vec::new(), 0);
    for (at, message) in all.iter().enumerate() {
        let is_placed_error = message["level"] == "error" && message["column"].is_number();
        in_full += usize::from(is_placed_error);
        let detail = match is_placed_error {
            true if in_full <= MOST_IN_FULL => Detail::Context(2),
            true => Detail::Line,
            false => Detail::Brief,
        };
        messages.push(shown(shelf.as_ref().filter(|_| at < MOST_LOOKED_UP), message, detail)?);
    }
    limits.extend(
        (in_full > MOST_IN_FULL)
            .then(|| format!("the newest {MOST_IN_FULL} errors have their stack; query picks another")),
    );
    limits.extend(shelf.iter().flat_map(Shelf::limits));
    Ok(json!({ "total": total, "errorCount": error_count, "messages": messages, "limits": limits }))
}

pub fn source_context(study: &Study, asked: &SourceContext) -> Outcome<Value> {
    let (shelf, detail) = (Shelf::open(study)?, Detail::Context(asked.context_lines));
    let place = (asked.line_number.saturating_sub(1), asked.column_number.saturating_sub(1));
    let past_the_end = || not_found(format!("The file has no line {}", asked.line_number));
    let scripts = shelf.named(&asked.script_id, &asked.url_contains)?;
    let mut answer = match asked.url_contains.as_deref().filter(|part| !part.is_empty()) {
        _ if !scripts.is_empty() => {
            let script = at_place(&scripts, place).ok_or_else(past_the_end)?;
            if !script.is_open {
                shelf.text(script)?;
            }
            let mut answer = json!({ "scriptId": script.id, "url": script.shown_url });
            [from_one(place), shelf.look_up(script, place, detail)?].into_iter().for_each(|it| merge(&mut answer, it));
            answer
        }
        Some(part) => {
            let found = shelf.originals(&Vec::from_iter(shelf.listed()), part)?.swap_remove(0);
            let text = shelf.original(found.script, &found.map, found.file)?;
            let excerpt = text.excerpt(study, place, Some(asked.context_lines)).ok_or_else(past_the_end)?;
            let mut original = json!({ "source": shelf.file_name(&found.map, found.file) });
            [from_one(place), excerpt].into_iter().for_each(|more| merge(&mut original, more));
            json!({ "scriptId": found.script.id, "url": found.script.shown_url, "original": original })
        }
        None => {
            let errors = gather(study, &None, MOST_LOOKED_UP)?.errors.newest(MOST_LOOKED_UP);
            let last = errors.iter().rfind(|error| error["column"].is_number()).ok_or_else(|| {
                Fault::new(
                    FaultKind::NotFound,
                    "No script has logged an error",
                    "Pass scriptId or urlContains, and line",
                )
            })?;
            shown(Some(&shelf), last, detail)?
        }
    };
    answer["limits"] = shelf.limits().into();
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logged_error_is_placed_where_it_was_thrown() {
        let said = "saving: Error: no\n    at Array.map (<anonymous>)\n    at new Cart (http://a.test:81/a.js?v=(1):1:20)\n    at async http://a.test/b.js:3:4";
        let message =
            tidied(json!({ "level": "error", "text": said, "url": "http://a.test/log.js", "line": 9, "column": 2 }));
        assert_eq!(
            pick(&message, "text url line column"),
            json!({ "text": "saving: Error: no", "url": "http://a.test:81/a.js?v=(1)", "line": 1, "column": 20 })
        );
        assert_eq!(message["stack"][0]["functionName"], "new Cart");
        assert_eq!((&message["stack"][1]["line"], &message["loggedAt"]["line"]), (&json!(3), &json!(9)));
    }
}
