//! What differs between two captures.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::BufReader;

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use tabclaw_protocol::evidence::Diff;
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::{Fault, FaultKind};

use crate::json::{fields, items, merge, pick, text};
use crate::store::Profile;
use crate::store::folder::unreadable;
use crate::store::journal::scan;
use crate::{Outcome, Study};

const MOST_FILE_BYTES: u64 = 100 << 20;
const COMPARED: &str = "status failReason mimeType bodyBytes bodyHash postData";
/// They differ between any two requests.
const PASSING_HEADERS: &[&str] = &["date", "age", "expires", "keep-alive", "content-length", "referer"];

#[derive(Default)]
struct Side {
    /// Each as JSON text, which takes far less memory, under its method and address without the query.
    requests: BTreeMap<String, VecDeque<String>>,
    storage: Value,
}

impl Side {
    fn add(&mut self, row: &Value, body: Option<&[u8]>) {
        let mut kept = pick(row, &format!("requestId method url requestHeaders responseHeaders {COMPARED}"));
        body.inspect(|body| kept["bodyHash"] = format!("{:.12x}", Sha256::digest(body)).into());
        let key =
            format!("{} {}", text(&row["method"]), text(&row["url"]).split(['?', '#']).next().unwrap_or_default());
        self.requests.entry(key).or_default().push_back(kept.to_string());
    }

    fn of_captures(profile: &Profile, numbers: &[u32]) -> Self {
        let mut side = Self::default();
        let chosen = profile.summaries(|it| numbers.contains(&it.capture));
        profile.rows_of(&chosen).for_each(|row| side.add(&row, profile.body_of(&row).as_deref()));
        side
    }

    fn named(profile: &Profile, given: &str) -> Outcome<Self> {
        let path = match (profile.captures_in(&Some(given.into())), profile.folder.find(given)) {
            (Ok(numbers), _) => return Ok(Self::of_captures(profile, &numbers.unwrap_or_default())),
            (_, Ok(path)) => path,
            (Err(no_label), Err(no_file)) if no_file.kind == FaultKind::NotFound => {
                return Err(Fault {
                    cause: format!("{} is neither a capture's label nor a file", cited(given)),
                    ..no_label
                });
            }
            (_, Err(fault)) => return Err(fault),
        };
        let mut side = Self::default();
        if path.extension().is_some_and(|ending| ending == "jsonl") {
            // Its bodies lie in its own profile's folder.
            let dir = path.ancestors().nth(2).unwrap_or(&path);
            scan(&path, |row: Value, _| {
                let file = row["bodyPath"].as_str().and_then(|name| profile.folder.find(dir.join(name).to_str()?).ok());
                if row["method"].is_string() {
                    side.add(&row, file.and_then(|file| std::fs::read(file).ok()).as_deref());
                }
            });
            return Ok(side);
        }
        let file = profile.folder.open(&path)?;
        if file.metadata().is_ok_and(|facts| facts.len() > MOST_FILE_BYTES) {
            return Err(Fault::new(
                FaultKind::TooLarge,
                format!("{} is larger than 100 MB", cited(given)),
                "Compare labels",
            ));
        }
        let whole: Value = serde_json::from_reader(BufReader::new(file)).map_err(|error| unreadable(&path, error))?;
        match (whole["log"]["entries"].as_array(), whole["requests"].as_array()) {
            (Some(entries), _) => {
                // A redirect is one request, whose last hop counts.
                let is_last = |at: usize| {
                    let id = &entries[at]["_requestId"];
                    id.is_null() || entries.get(at + 1).is_none_or(|next| next["_requestId"] != *id)
                };
                for entry in (0..entries.len()).filter(|at| is_last(*at)).map(|at| &entries[at]) {
                    let content = &entry["response"]["content"];
                    let body =
                        content["text"].as_str().filter(|body| !body.is_empty() && content["encoding"].is_null());
                    side.add(&row_of(entry), body.map(str::as_bytes));
                }
            }
            (_, Some(rows)) => rows.iter().for_each(|row| side.add(row, None)),
            _ => return Err(unreadable(&path, "it is not a HAR, a bundle or a journal")),
        }
        Ok(Self { storage: whole["storage"].clone(), ..side })
    }
}

fn row_of(entry: &Value) -> Value {
    let (request, response) = (&entry["request"], &entry["response"]);
    let headers = |listed: &Value| {
        let mut joined = BTreeMap::<String, Vec<&str>>::new();
        items(listed)
            .iter()
            .for_each(|it| joined.entry(text(&it["name"]).to_lowercase()).or_default().push(text(&it["value"])));
        joined.into_iter().map(|(name, values)| (name, values.join("\n"))).collect::<Value>()
    };
    let told = |value: &Value| Some(value.clone()).filter(|it| *it != 0 && *it != "");
    json!({
        "requestId": entry["_requestId"], "method": request["method"], "url": request["url"],
        "status": told(&response["status"]), "failReason": response["_error"], "postData": request["postData"]["text"],
        "mimeType": told(&response["content"]["mimeType"]), "bodyBytes": response["content"]["size"],
        "requestHeaders": headers(&request["headers"]), "responseHeaders": headers(&response["headers"]),
    })
}

fn change(what: String, before: &Value, after: &Value) -> Value {
    let short = |value: &Value| value.as_str().map_or_else(|| value.clone(), |text| clipped(text, 300).into());
    json!({ "what": what, "before": short(before), "after": short(after) })
}

fn changed_fields(place: &str, before: &Value, after: &Value, skipped: &[&str]) -> Vec<Value> {
    let names: BTreeSet<&String> = fields(before).chain(fields(after)).map(|(name, _)| name).collect();
    let differs = |name: &&String| before[*name] != after[*name] && !skipped.contains(&name.as_str());
    names
        .into_iter()
        .filter(differs)
        .map(|name| change(format!("{place} {name}"), &before[name], &after[name]))
        .collect()
}

fn changes(before: &Value, after: &Value) -> Vec<Value> {
    // Only a body that both sides have can be compared.
    let differs = |name: &&str| match *name {
        "bodyHash" | "bodyBytes" if before[name].is_null() || after[name].is_null() => false,
        _ => before[name] != after[name],
    };
    let mut found: Vec<Value> =
        COMPARED.split(' ').filter(differs).map(|it| change(it.into(), &before[it], &after[it])).collect();
    let [old, new] = [before, after].map(|row| {
        let query =
            text(&row["url"]).split('#').next().and_then(|url| url.split_once('?')).map_or("", |(_, query)| query);
        let mut joined = BTreeMap::<String, Vec<String>>::new();
        url::form_urlencoded::parse(query.as_bytes())
            .for_each(|(name, it)| joined.entry(name.into()).or_default().push(it.into()));
        joined.into_iter().map(|(name, values)| (name, values.join(", "))).collect::<Value>()
    });
    found.extend(changed_fields("query", &old, &new, &[]));
    for (place, name) in [("request header", "requestHeaders"), ("response header", "responseHeaders")] {
        found.extend(changed_fields(place, &before[name], &after[name], PASSING_HEADERS));
    }
    found
}

fn compare(before: Side, mut after: Side) -> Value {
    let parsed =
        |rows: VecDeque<String>| rows.iter().filter_map(|row| serde_json::from_str(row).ok()).collect::<Vec<Value>>();
    let named = |row: &Value| pick(row, "requestId method url status");
    let (mut added, mut removed, mut changed, mut same) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (key, old) in before.requests {
        let new = parsed(after.requests.remove(&key).unwrap_or_default());
        // Requests with the same query pair first, and the rest in their order.
        let mut by_url = BTreeMap::<&str, VecDeque<usize>>::new();
        new.iter().enumerate().for_each(|(at, row)| by_url.entry(text(&row["url"])).or_default().push_back(at));
        let pairs: Vec<_> = parsed(old)
            .into_iter()
            .map(|row| (by_url.get_mut(text(&row["url"])).and_then(VecDeque::pop_front), row))
            .collect();
        let mut spare: BTreeSet<usize> = by_url.into_values().flatten().collect();
        for (twin, old) in pairs {
            let Some(new) = twin.or_else(|| spare.pop_first()).map(|at| &new[at]) else {
                removed.push(named(&old));
                continue;
            };
            let (differences, mut item) = (changes(&old, new), named(new));
            same += usize::from(differences.is_empty());
            if !differences.is_empty() {
                merge(&mut item, json!({ "beforeRequestId": old["requestId"], "changes": differences }));
                changed.push(item);
            }
        }
        added.extend(spare.into_iter().map(|at| named(&new[at])));
    }
    added.extend(after.requests.into_values().flat_map(parsed).map(|row| named(&row)));
    let summary =
        json!({ "added": added.len(), "removed": removed.len(), "changed": changed.len(), "unchanged": same });
    let network = json!({ "added": added, "removed": removed, "changed": changed });
    json!({ "summary": summary, "network": network, "storage": compare_storage(&before.storage, &after.storage) })
}

fn compare_storage(before: &Value, after: &Value) -> Option<Vec<Value>> {
    let [old, new] = [before, after].map(|storage| {
        let cookies = storage["cookies"].as_array()?.iter();
        let each =
            cookies.map(|it| (text(&it["name"]).to_owned(), pick(it, "value domain path httpOnly secure sameSite")));
        Some(Value::Object(each.collect::<Map<_, _>>()))
    });
    let mut found = changed_fields("cookie", &old?, &new?, &[]);
    ["localStorage", "sessionStorage"]
        .iter()
        .for_each(|it| found.extend(changed_fields(it, &before[it], &after[it], &[])));
    Some(found)
}

pub fn diff(study: &Study, asked: &Diff) -> Outcome<Value> {
    let (mut limits, profile) = (study.journals()?, &*study.profile);
    let before = Side::named(profile, &asked.before_path)?;
    let newest = profile.state().record.captures.last().cloned();
    let (name, after) = match (&asked.after_path, newest) {
        (Some(given), _) => (given.clone(), Side::named(profile, given)?),
        (None, Some(newest)) => (newest.label, Side::of_captures(profile, &[newest.number])),
        (None, None) => {
            return Err(Fault::bad_arguments("This profile has no capture to compare with", "Pass afterPath"));
        }
    };
    limits.extend((name == asked.before_path).then(|| "both sides are the same capture".into()));
    let mut answer =
        json!({ "schema": "agent-browser-runtime.capture-diff.v1", "before": asked.before_path, "after": name });
    merge(&mut answer, compare(before, after));
    limits.extend(answer["storage"].is_null().then(|| "storage is compared only between two bundles".into()));
    answer["limits"] = limits.into();
    if asked.save || asked.path.is_some() {
        answer["diffPath"] = study.save(asked.path.as_deref(), "diffs", "capture-diff", &answer)?.into();
    }
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn side(rows: &[(String, u32)]) -> Side {
        let mut side = Side::default();
        rows.iter().for_each(|(url, status)| side.add(&json!({ "method": "GET", "url": url, "status": status }), None));
        side
    }

    #[test]
    fn the_same_query_pairs_first() {
        let before = side(&[("/a?n=1".into(), 200), ("/a?n=2".into(), 200), ("/gone".into(), 200)]);
        let answer = compare(before, side(&[("/a?n=2".into(), 200), ("/a?n=3".into(), 403), ("/new".into(), 200)]));
        assert_eq!(answer["summary"], json!({ "added": 1, "removed": 1, "changed": 1, "unchanged": 1 }));
        let expected = json!([{ "what": "status", "before": 200, "after": 403 }, { "what": "query n", "before": "1", "after": "3" }]);
        assert_eq!(answer["network"]["changed"][0]["changes"], expected);
    }

    #[test]
    fn every_request_of_either_side_is_accounted_for_once() {
        let mut seed = 11_u32;
        let mut roll = |below: u32| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (seed >> 16) % below
        };
        for _ in 0..300 {
            let mut rows =
                || (0..roll(9)).map(|_| (format!("/{}?q={}", roll(3), roll(2)), 200 + roll(2))).collect::<Vec<_>>();
            let (old, new) = (rows(), rows());
            let summary = compare(side(&old), side(&new))["summary"].take();
            let sum = |names: [&str; 3]| names.iter().filter_map(|name| summary[name].as_u64()).sum::<u64>() as usize;
            assert_eq!(
                (sum(["removed", "changed", "unchanged"]), sum(["added", "changed", "unchanged"])),
                (old.len(), new.len())
            );
            assert_eq!(compare(side(&old), side(&old))["summary"]["unchanged"], old.len());
        }
    }
}
