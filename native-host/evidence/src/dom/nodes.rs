//! The DOM as a tree, by search, and as it changes.

use serde_json::{Map, Value, json};
use tabclaw_engine::traffic::is_secret;
use tabclaw_protocol::evidence::{DomSearch, Elements, Mutations};
use tabclaw_protocol::text::clipped;
use tabclaw_protocol::{Fault, FaultKind};

use super::{run, run_on_match};
use crate::dispatch::add_limit;
use crate::json::{Needle, fields, items, items_mut, number, pick, text};
use crate::redact::Redactor;
use crate::{Outcome, Study};

const LONGEST_TEXT: usize = 1000;
/// A search counts so many matches.
const MOST_FOUND: usize = 1000;
/// What a watch may last beyond its time: the trigger's run, and the person's answer about it.
const WATCH_SLACK_MS: u32 = 600_000;
/// The fields of a node or a change that hold the page's text.
const TEXTS: [&str; 4] = ["text", "value", "before", "after"];
/// The fields that are shown, in order.
const SHOWN: &str = "atMs type depth selector by tag mode attributes text value checked codeLength boxless box \
    childrenLeftOut attribute before after addedCount removedCount added removed";

/// Visits each of the page's texts in a node or a change, and says whether it stands under a credential's name.
fn each_value(item: &mut Value, visit: &mut impl FnMut(&mut String, bool)) {
    let is_secret_field = is_secret(text(&item["fieldName"]));
    let marks = |attribute: &str| is_secret(attribute) || (is_secret_field && matches!(attribute, "value" | "content"));
    let is_marked = item["attribute"].as_str().map_or(is_secret_field, marks);
    for (name, field) in item.as_object_mut().into_iter().flatten() {
        match (name.as_str(), field) {
            ("attributes", pairs) => {
                for pair in items_mut(pairs) {
                    if let [Value::String(name), Value::String(value)] = items_mut(pair) {
                        visit(value, marks(name));
                    }
                }
            }
            ("added" | "removed", nodes) => items_mut(nodes).iter_mut().for_each(|node| each_value(node, visit)),
            ("selector", Value::String(selector)) => visit(selector, false),
            (name, Value::String(value)) if TEXTS.contains(&name) => visit(value, is_marked),
            _ => {}
        }
    }
}

/// Named credentials go first, so that a copy earlier in the page is known for one.
fn withhold(redactor: &mut Redactor, list: &mut [Value]) {
    for item in list.iter_mut() {
        each_value(item, &mut |value, is_marked| {
            if is_marked && !value.chars().all(|letter| letter == '•') {
                *value = redactor.withhold(value);
            }
        });
    }
    for item in list {
        each_value(item, &mut |value, _| *value = redactor.text(value));
    }
}

/// Gives a node or a change the form in which it is shown.
fn finish(item: &mut Value) {
    *item = pick(item, SHOWN);
    for (name, field) in item.as_object_mut().into_iter().flatten() {
        match name.as_str() {
            "attributes" => {
                let pair = |it: &Value| (text(&it[0]).to_owned(), clipped(text(&it[1]), LONGEST_TEXT).into());
                *field = items(field).iter().map(pair).collect::<Map<_, _>>().into();
            }
            "added" | "removed" => items_mut(field).iter_mut().for_each(finish),
            name if TEXTS.contains(&name) => *field = clipped(text(field), LONGEST_TEXT).into(),
            _ => {}
        }
    }
}

fn shown(study: &Study, mut list: Value) -> Value {
    study.redact(|redactor| withhold(redactor, items_mut(&mut list)));
    items_mut(&mut list).iter_mut().for_each(finish);
    list
}

pub fn elements(study: &Study, asked: &Elements) -> Outcome<Value> {
    let mut told = run_on_match(study, "readTree", json!(asked))?;
    let nodes = shown(study, told["nodes"].take());
    let is_cut = items(&nodes).iter().any(|node| node["childrenLeftOut"].is_number());
    let has_frames = items(&nodes).iter().any(|node| node["tag"] == "iframe" || node["tag"] == "frame");
    let mut answer =
        json!({ "nodeCount": items(&nodes).len(), "truncated": is_cut, "path": null, "limits": told["limits"] });
    answer["nodes"] = nodes;
    if told["isFull"] == true {
        add_limit(&mut answer, "the tree reached 6 million characters; name a part of it with selector");
    } else if is_cut {
        add_limit(&mut answer, "childrenLeftOut marks what is missing; raise maxDepth or maxNodes, or pass selector");
    }
    if has_frames {
        add_limit(
            &mut answer,
            "the documents of frames are not in the tree; chrome_read_dom reads those that are allowed",
        );
    }
    if asked.save {
        answer["path"] = study.save(None, "dom", "dom-snapshot", &answer)?.into();
    }
    Ok(answer)
}

/// Whether a match still is one, now that credentials are withheld. Otherwise a search could spell one out.
fn still_matches(found: &mut Value, needle: &Needle) -> bool {
    let flat = |value: &Value| text(value).split_whitespace().collect::<Vec<_>>().join(" ");
    match text(&found["by"]) {
        "text" => {
            let around = needle.matches(&flat(&found["text"])).next().map(|(.., around)| around);
            around.map(|around| found["text"] = around.into()).is_some()
        }
        "attribute" => {
            let mut texts = items(&found["attributes"]).iter().flat_map(items).chain([&found["value"]]);
            texts.any(|it| needle.is_in(&flat(it)))
        }
        _ => true,
    }
}

pub fn search(study: &Study, asked: &DomSearch) -> Outcome<Value> {
    let needle = Needle::new(&asked.query.split_whitespace().collect::<Vec<_>>().join(" "))?;
    let mut told = run(study, "findNodes", json!({ "query": asked.query.trim(), "most": MOST_FOUND }))?;
    let mut found = told["found"].as_array_mut().map(std::mem::take).unwrap_or_default();
    study.redact(|redactor| withhold(redactor, &mut found));
    found.retain_mut(|it| still_matches(it, &needle));
    let (total, mut limits) = (found.len().max(number(&told["selectedCount"]) as usize), Vec::new());
    found.truncate(asked.limit as usize);
    found.iter_mut().for_each(finish);
    if told["isFull"] == true {
        limits.push("the search stopped early, so there may be more matches than the total; narrow the query".into());
    }
    if total > found.len() {
        limits.push(format!("these are the first {} matches; raise limit for more", found.len()));
    }
    if total == 0 {
        limits
            .push("frames, code and text that spans elements are not searched; chrome_grep reads visible text".into());
    }
    Ok(json!({ "total": total, "matches": found, "limits": limits }))
}

pub fn mutations(study: &Study, asked: &Mutations) -> Outcome<Value> {
    let watching = study.finally(|| run(study, "endWatch", Value::Null));
    let longest_ms = asked.duration_ms + WATCH_SLACK_MS;
    let watch = json!({ "selector": asked.selector, "limit": asked.limit, "longestMs": longest_ms });
    let limits = run_on_match(study, "beginWatch", watch)?["limits"].take();
    study.trigger(&asked.trigger_expression)?;
    study.pause(asked.duration_ms)?;
    let mut told = run(study, "endWatch", Value::Null)?;
    watching.forget();
    if told.is_null() {
        let cause = "The tab loaded another document during the watch, and the changes went with the old one";
        return Err(Fault::new(FaultKind::Unusable, cause, "Watch the new one"));
    }
    let total = fields(&told["counts"]).map(|(_, count)| number(count) as usize).sum::<usize>();
    let changes = shown(study, told["changes"].take());
    let kept = items(&changes).len();
    let mut answer = json!({ "total": total, "counts": told["counts"], "mutations": changes, "limits": limits });
    if total > kept {
        add_limit(&mut answer, &format!("these are the first {kept} changes; raise limit, or pass selector"));
    }
    add_limit(&mut answer, "frames, and shadow roots that were made during the watch, are not watched");
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "k9Zq7Lm2Xv81Tb40";

    #[test]
    fn a_credential_is_withheld_wherever_the_page_has_put_it() {
        let mut list = [
            json!({ "tag": "p", "text": format!("copy {TOKEN}"), "attributes": [["href", "/a?api_key=1&q=tea"]] }),
            json!({ "type": "attributes", "attribute": "data-secret", "before": "a", "after": "b" }),
            json!({ "attribute": "class", "fieldName": "csrf", "after": "wide" }),
            json!({ "added": [{ "fieldName": "csrf", "attributes": [["name", "csrf"], ["value", TOKEN]] }] }),
            json!({ "fieldName": "password", "value": "••••" }),
        ];
        withhold(&mut Redactor::new("key".into()), &mut list);
        assert!(!still_matches(&mut json!({ "by": "text", "text": list[0]["text"] }), &Needle::new("k9Z").unwrap()));
        list.iter_mut().for_each(finish);
        assert!(!json!(list).to_string().contains(TOKEN));
        assert_eq!(list[0]["attributes"]["href"], "/a?api_key=(withheld)&q=tea");
        assert_eq!([&list[1]["before"], &list[2]["after"], &list[4]["value"]], ["(withheld)", "wide", "••••"]);
        assert_eq!(list[3]["added"][0]["attributes"]["name"], "csrf");
    }
}
