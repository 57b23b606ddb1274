//! What a paused page shows: its stack, a call's variables, and values.

use serde_json::{Value, json};
use tabclaw_protocol::Fault;
use tabclaw_protocol::consent::Grant;
use tabclaw_protocol::text::clipped;

use super::places::Detail;
use super::secrecy;
use super::shelf::{Script, Shelf, is_web, spot};
use super::text::from_one;
use crate::json::{items, merge, text};
use crate::recorder::Access;
use crate::redact::Redactor;
use crate::{Outcome, Study};

const MOST_CALLS: usize = 20;
const MOST_SCOPES: usize = 8;
const MOST_VARIABLES: usize = 50;
const LONGEST_VALUE: usize = 300;
const LONGEST_RESULT: usize = 10_000;

/// The calls in scripts that may be seen. Tabclaw's own, other extensions' and closed frames' are not among them.
fn calls<'a>(shelf: &'a Shelf, paused: &'a Value) -> Vec<(&'a Value, &'a Script)> {
    let with_script = |call: &'a Value| {
        // Frames that load the same script share its id. The middle of a call's id is its frame's context.
        let context = text(&call["callFrameId"]).split('.').nth(1)?.parse::<u64>().ok()?;
        let origin = shelf.origins.get(&context).filter(|origin| shelf.access(origin) == Access::Open)?;
        let mut same = shelf.scripts.iter().filter(|script| call["location"]["scriptId"] == *script.id);
        Some((call, same.find(|script| script.origin == *origin)?))
    };
    items(&paused["callFrames"]).iter().filter_map(with_script).collect()
}

/// The call that the caller means. Script must be granted for its frame's site too.
pub fn chosen<'a>(shelf: &'a Shelf, paused: &'a Value, index: u32) -> Outcome<(&'a Value, &'a Script)> {
    let calls = calls(shelf, paused);
    let (call, script) = calls.get(index as usize).copied().ok_or_else(|| {
        Fault::bad_arguments(format!("There is no frameIndex {index}: the stack has {}", calls.len()), "Count from 0")
    })?;
    if is_web(&script.origin) {
        shelf.study.desk.require(Grant::Script, &script.origin)?;
    }
    Ok((call, script))
}

/// `{type, value}` for one of Chrome's remote objects, which stands under `name`.
fn described(redactor: &mut Redactor, name: &str, object: &Value, longest: usize) -> Value {
    let kind = object["subtype"].as_str().unwrap_or(text(&object["type"]));
    let mut value = match (&object["value"], object["preview"]["properties"].as_array()) {
        (value @ (Value::String(_) | Value::Number(_)), _) => value.clone(),
        (Value::Bool(flag), _) => return json!({ "type": kind, "value": flag.to_string() }),
        _ if matches!(kind, "undefined" | "null" | "function") => return json!({ "type": kind }),
        (_, Some(properties)) if matches!(kind, "object" | "array") => {
            let property = |property: &Value| {
                let (key, is_text) = (text(&property["name"]), property["type"] == "string");
                let mut value = property["value"].clone();
                if is_text || property["type"] == "number" {
                    redactor.data(if kind == "array" { name } else { key }, &mut value);
                }
                let value = match text(&value) {
                    _ if is_text => value.to_string(),
                    "" => text(&property["type"]).into(),
                    other => other.into(),
                };
                if kind == "array" { value } else { format!("{key}: {value}") }
            };
            let more = (object["preview"]["overflow"] == true).then(|| "…".into());
            let inner = Vec::from_iter(properties.iter().map(property).chain(more)).join(", ");
            let whole = if kind == "array" { format!("[{inner}]") } else { format!("{{{inner}}}") };
            return json!({ "type": kind, "value": clipped(&redactor.plain(&whole), longest) });
        }
        _ => {
            let said = secrecy::in_message(redactor, text(&object["description"]));
            return json!({ "type": kind, "value": clipped(&said, longest) });
        }
    };
    redactor.data(name, &mut value);
    json!({ "type": kind, "value": value.as_str().map_or(value.clone(), |text| clipped(text, longest).into()) })
}

/// An object's own properties. No getter is run.
fn properties(shelf: &Shelf, object: &Value, owner: &str) -> Outcome<Vec<Value>> {
    let asked = json!({ "objectId": object["objectId"], "ownProperties": true, "generatePreview": true });
    let told = shelf.or_note(shelf.study.cdp("Runtime.getProperties", asked))?.unwrap_or_default();
    let all = items(&told["result"]);
    if all.len() > MOST_VARIABLES {
        shelf.note(format!("a scope or an object shows its first {MOST_VARIABLES} names; evaluate gives any other"));
    }
    let row = |property: &Value| {
        let (name, study) = (text(&property["name"]), shelf.study);
        let mut row = json!({ "name": study.redact(|redactor| redactor.plain(name)) });
        let name = if name.parse::<usize>().is_ok() { owner } else { name };
        let value = match property.get("value") {
            Some(value) => study.redact(|redactor| described(redactor, name, value, LONGEST_VALUE)),
            None => json!({ "type": if property["get"].is_object() { "getter" } else { "unavailable" } }),
        };
        merge(&mut row, value);
        row
    };
    Ok(all.iter().take(MOST_VARIABLES).map(row).collect())
}

/// What an expression gave or threw.
pub fn evaluation(shelf: &Shelf, expression: &str, told: &Value) -> Outcome<Value> {
    let name = expression.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').find(|it| !it.is_empty());
    let (name, result) = (name.unwrap_or_default(), &told["result"]);
    let mut answer = shelf.study.redact(|redactor| described(redactor, name, result, LONGEST_RESULT));
    if result["type"] == "object" && result["objectId"].is_string() && result["subtype"] != "typedarray" {
        answer["properties"] = properties(shelf, result, name)?.into();
    }
    Ok(answer)
}

/// The first line of what an expression threw.
pub fn thrown(study: &Study, told: &Value) -> Option<String> {
    let thrown = &told.get("exceptionDetails")?["exception"];
    let said = thrown["description"].as_str().map_or_else(|| thrown["value"].to_string(), Into::into);
    Some(study.redact(|redactor| secrecy::in_message(redactor, said.lines().next().unwrap_or_default())))
}

/// Why and where the page is paused, with the lines and variables of one call.
pub fn view(shelf: &Shelf, paused: &Value, index: u32) -> Outcome<Value> {
    let (calls, request) = (calls(shelf, paused), paused["data"]["url"].as_str());
    let reason = match text(&paused["reason"]) {
        _ if paused["hitBreakpoints"][0].is_string() => "breakpoint",
        "other" | "ambiguous" => "pause or debugger statement",
        reason => reason,
    };
    let mut answer = json!({ "reason": reason });
    if calls.is_empty() {
        shelf.note("it stopped in code that has no address, or in a closed frame".into());
        return Ok(answer);
    }
    let request = request.filter(|url| shelf.access(url) != Access::Denied);
    answer["requestUrl"] = json!(request.map(|url| shelf.study.shown_url(url)));
    let place = |call: &Value| spot(&call["location"]["lineNumber"], &call["location"]["columnNumber"]);
    let told = |(call, script): (&Value, &Script)| {
        let mut told = json!({ "functionName": call["functionName"], "scriptId": script.id, "url": script.shown_url });
        merge(&mut told, from_one(place(call)));
        told
    };
    let (call, script) = chosen(shelf, paused, index)?;
    answer["at"] = told((call, script));
    merge(&mut answer["at"], shelf.look_up(script, place(call), Detail::Context(2))?);

    let mut scopes = Vec::new();
    for scope in items(&call["scopeChain"]).iter().filter(|scope| scope["type"] != "global").take(MOST_SCOPES) {
        scopes.push(json!({ "type": scope["type"], "variables": properties(shelf, &scope["object"], "")? }));
    }
    answer["scopes"] = scopes.into();
    answer["this"] = shelf.study.redact(|redactor| described(redactor, "", &call["this"], LONGEST_VALUE));
    if let Some(value) = call.get("returnValue") {
        answer["returnValue"] = shelf.study.redact(|redactor| described(redactor, "", value, LONGEST_VALUE));
    }
    if answer["at"]["original"].is_object() {
        shelf.note("functions and variables have the names of the running script, not of the original".into());
    }
    if calls.len() > MOST_CALLS {
        shelf.note(format!("the stack has {} calls; frameIndex reaches any", calls.len()));
    }
    let row = |(index, call): (usize, (&Value, &Script))| {
        let mut row = json!({ "frameIndex": index });
        shelf.call(&told(call)).map(|call| merge(&mut row, call)).map(|()| row)
    };
    answer["callFrames"] = calls.into_iter().take(MOST_CALLS).enumerate().map(row).collect::<Outcome<_>>()?;
    Ok(answer)
}
