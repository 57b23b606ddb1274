//! Reads saved traces, an event at a time.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Value, json};
use tabclaw_protocol::evidence::{TraceCompare, TraceQuery};
use tabclaw_protocol::text::clipped;
use tabclaw_protocol::{Fault, FaultKind};

use super::recording::OPENING;
use crate::json::{Needle, each_text, number, passes, pick, rounded, text};
use crate::store::folder::{BODIES, unreadable};
use crate::study::shown_path;
use crate::{Outcome, Study};

const MOST_UNENDED: usize = 20_000;
const MOST_NAMES: usize = 10_000;
const LONGEST_DETAILS: usize = 2000;

/// Visits the events of either form of Chrome's: a list, or an object with `traceEvents`.
struct Events<'a>(&'a mut dyn FnMut(Value));

impl<'de> DeserializeSeed<'de> for Events<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Events<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a trace")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(event) = events.next_element::<serde_json::Map<String, Value>>()? {
            self.0(event.into());
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let mut has_events = false;
        while let Some(name) = fields.next_key::<String>()? {
            has_events |= name == "traceEvents";
            match name.as_str() {
                "traceEvents" => fields.next_value_seed(Events(&mut *self.0))?,
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        if has_events { Ok(()) } else { Err(A::Error::custom("it has no traceEvents")) }
    }
}

/// When a trace's first event began and its last one ended, in microseconds.
#[derive(Debug, PartialEq)]
struct Span(f64, f64);

impl Span {
    fn ms(&self) -> f64 {
        rounded((self.1 - self.0).max(0.0) / 1000.0)
    }
}

/// Visits each event with its duration in milliseconds. One that is told as a beginning and an end comes as one.
fn read(from: impl Read, mut visit: impl FnMut(Value, f64)) -> serde_json::Result<Span> {
    let (mut span, mut unended, mut waiting) = (Span(f64::MAX, 0.0), BTreeMap::<String, Vec<Value>>::new(), 0);
    let mut take = |event: Value| {
        let (at, length, phase) = (number(&event["ts"]), number(&event["dur"]), text(&event["ph"]));
        let pair = || match phase {
            "B" | "E" => format!("{} {}", event["pid"], event["tid"]),
            _ => format!("{} {} {} {}", event["pid"], event["name"], event["id"], event["id2"]),
        };
        // Names of threads, and events that are dated back to the page's load, are not part of the recording's time.
        if phase == "X" {
            span = Span(span.0.min(at), span.1.max(at + length));
        }
        match phase {
            "M" => {}
            "B" | "b" if waiting < MOST_UNENDED => {
                waiting += 1;
                unended.entry(pair()).or_default().push(event);
            }
            "E" | "e" => {
                let pair = pair();
                if let Some(begun) = unended.get_mut(&pair).and_then(Vec::pop) {
                    let ms = (at - number(&begun["ts"])).max(0.0) / 1000.0;
                    waiting -= 1;
                    visit(begun, ms);
                }
                if unended.get(&pair).is_some_and(Vec::is_empty) {
                    unended.remove(&pair);
                }
            }
            _ => visit(event, length / 1000.0),
        }
    };
    Events(&mut take).deserialize(&mut serde_json::Deserializer::from_reader(BufReader::new(from)))?;
    unended.into_values().flatten().for_each(|event| visit(event, 0.0));
    Ok(if span.0 > span.1 { Span(0.0, 0.0) } else { span })
}

fn read_file(study: &Study, path: &Path, visit: impl FnMut(Value, f64)) -> Outcome<Span> {
    // serde's own message may quote the file.
    let flaw = |error: serde_json::Error| match error.is_eof() {
        true => "it ends before the trace does".to_owned(),
        false => format!("it is not a Chrome trace, as line {} shows", error.line()),
    };
    read(study.profile.folder.open(path)?, visit).map_err(|error| unreadable(path, flaw(error)))
}

/// The named trace, or the profile's newest that is older than `before`.
fn find(study: &Study, given: &Option<String>, before: Option<&Path>) -> Outcome<PathBuf> {
    let folder = &study.profile.folder;
    if let Some(given) = given.as_deref().filter(|given| !given.is_empty()) {
        return folder.find(given);
    }
    let mut entries = folder.entries();
    entries.retain(|entry| !entry.name.starts_with(BODIES));
    entries.sort_by(|one, other| (other.modified, &other.name).cmp(&(one.modified, &one.name)));
    let paths = Vec::from_iter(entries.iter().map(|entry| folder.dir().join(&entry.name)));
    let older = paths.iter().position(|path| Some(path.as_path()) == before).map_or(0, |at| at + 1);
    let is_trace = |path: &PathBuf| {
        let mut start = [0; OPENING.len()];
        folder.open(path).is_ok_and(|mut file| file.read_exact(&mut start).is_ok()) && start == OPENING.as_bytes()
    };
    paths.into_iter().skip(older).find(is_trace).ok_or_else(|| {
        let cause = format!("The profile has no {}trace", if before.is_some() { "earlier " } else { "" });
        Fault::new(FaultKind::NotFound, cause, "Record one with browser_chrome_trace")
    })
}

/// For each name, how many events and how many milliseconds.
#[derive(Default)]
struct Totals(HashMap<String, (i64, f64)>);

impl Totals {
    fn add(&mut self, event: &Value, ms: f64) {
        let name = clipped(text(&event["name"]), 200);
        let name = if self.0.len() < MOST_NAMES || self.0.contains_key(&name) { name } else { "(others)".into() };
        let (count, total) = self.0.entry(name).or_default();
        (*count, *total) = (*count + 1, *total + ms);
    }

    fn count(&self) -> i64 {
        self.0.values().map(|(count, _)| count).sum()
    }
}

/// Keeps the rows in which `field` is furthest from 0.
fn keep_largest(rows: &mut Vec<Value>, field: &str, most: usize) {
    let size = |row: &Value| number(&row[field]).abs();
    rows.sort_by(|one, other| size(other).total_cmp(&size(one)).then(text(&one["name"]).cmp(text(&other["name"]))));
    rows.truncate(most);
}

const NESTED: &str = "an event's time includes that of the events within it, so totals overlap";

pub fn query(study: &Study, asked: &TraceQuery) -> Outcome<Value> {
    let (needle, path, most) = (Needle::given(&asked.query)?, find(study, &asked.path, None)?, asked.limit as usize);
    let (mut totals, mut events) = (Totals::default(), Vec::new());
    let span = read_file(study, &path, |mut event, ms| {
        if ms < asked.min_duration_ms || !["name", "cat"].iter().any(|field| passes(&needle, text(&event[field]))) {
            return;
        }
        totals.add(&event, ms);
        event["durationMs"] = ms.into();
        events.push(event);
        if events.len() >= most * 2 {
            keep_largest(&mut events, "durationMs", most);
        }
    })?;
    keep_largest(&mut events, "durationMs", most);
    let row = |event: &Value| {
        let details = event["args"].get("data").unwrap_or(&event["args"]);
        let mut row = json!({
            "name": event["name"], "category": event["cat"], "atMs": rounded((number(&event["ts"]) - span.0) / 1000.0),
            "durationMs": rounded(number(&event["durationMs"])), "pid": event["pid"], "tid": event["tid"],
            "details": (details.to_string().len() <= LONGEST_DETAILS).then_some(details),
        });
        // The file may not be one of Tabclaw's.
        study.redact(|redactor| each_text(&mut row, &mut |text| *text = redactor.text(text)));
        pick(&row, "name category atMs durationMs pid tid details")
    };
    let total =
        |(name, (count, ms)): (&String, &(i64, f64))| json!({ "name": name, "count": count, "totalMs": rounded(*ms) });
    let (mut by_name, mut limits) = (Vec::from_iter(totals.0.iter().map(total)), vec![NESTED.to_owned()]);
    keep_largest(&mut by_name, "totalMs", most);
    limits.extend((totals.count() > most as i64).then(|| format!("each list has its longest {most}")));
    Ok(json!({
        "tracePath": shown_path(&path), "spanMs": span.ms(), "total": totals.count(),
        "events": Vec::from_iter(events.iter().map(row)), "byName": by_name, "limits": limits,
    }))
}

pub fn compare(study: &Study, asked: &TraceCompare) -> Outcome<Value> {
    let later = find(study, &asked.after_path, None)?;
    let earlier = find(study, &asked.before_path, Some(&later))?;
    let sum_up = |path: &Path| {
        let mut totals = Totals::default();
        let span = read_file(study, path, |event, ms| totals.add(&event, ms))?;
        Outcome::Ok((
            json!({ "tracePath": shown_path(path), "spanMs": span.ms(), "eventCount": totals.count() }),
            totals,
        ))
    };
    let ((before, Totals(old)), (after, Totals(new))) = (sum_up(&earlier)?, sum_up(&later)?);
    let change = |name: &String| {
        let [(old_count, old_ms), (new_count, new_ms)] =
            [&old, &new].map(|it| it.get(name).copied().unwrap_or_default());
        (old_count != new_count || rounded(new_ms - old_ms) != 0.0).then(|| {
            json!({
                "name": name, "deltaMs": rounded(new_ms - old_ms), "beforeMs": rounded(old_ms), "afterMs": rounded(new_ms),
                "beforeCount": old_count, "afterCount": new_count,
            })
        })
    };
    let names = old.keys().chain(new.keys().filter(|name| !old.contains_key(*name)));
    let (mut changes, mut limits) = (Vec::from_iter(names.filter_map(change)), vec![NESTED.to_owned()]);
    let (count, most) = (changes.len(), asked.limit as usize);
    keep_largest(&mut changes, "deltaMs", most);
    limits.extend((count > most).then(|| format!("these are the {most} kinds of event that changed most")));
    limits.push("each trace is one run, and two runs of the same page differ too".into());
    Ok(json!({ "before": before, "after": after, "changedCount": count, "changes": changes, "limits": limits }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVENTS: &str = r#"[{"ph":"M","name":"thread_name","ts":0},{"ph":"X","name":"task","ts":1000,"dur":9000},
        {"ph":"b","name":"measure","id":1,"ts":2000},{"ph":"B","name":"outer","ts":2000},{"ph":"B","name":"inner","ts":3000},
        {"ph":"E","ts":4000},{"ph":"e","name":"measure","id":1,"ts":7000},{"ph":"e","name":"stray","ts":1}]"#;

    #[test]
    fn either_form_gives_each_event_once_with_its_duration() {
        for file in [EVENTS.to_owned(), format!(r#"{{"metadata":{{"a":[1]}},"traceEvents":{EVENTS},"version":1}}"#)] {
            let mut seen = Vec::new();
            let span = read(file.as_bytes(), |event, ms| seen.push(format!("{} {ms}", text(&event["name"])))).unwrap();
            assert_eq!((seen.join(", ").as_str(), span.ms()), ("task 9, inner 1, measure 5, outer 0", 9.0));
        }
    }

    #[test]
    fn any_other_file_is_an_error() {
        let cut = (0..EVENTS.len()).map(|end| &EVENTS[..end]);
        for file in cut.chain(["{}", "1", "[1]", r#"{"traceEvents":{}}"#, "\u{0}"]) {
            assert!(read(file.as_bytes(), |_, _| ()).is_err(), "{file}");
        }
    }
}
