//! Actions, requests, messages and the console in one list, and a search through them.

use serde_json::{Value, json};
use tabclaw_protocol::evidence::Timeline;
use tabclaw_protocol::text::clipped;

use crate::json::{Needle, each_text, merge, passes, pick, text};
use crate::store::journal::newest;
use crate::{Outcome, Study};

/// The newest items that hold the query, oldest first, and how many there are in all.
fn items(study: &Study, query: &Option<Needle>, most: usize) -> (Vec<Value>, usize) {
    let state = study.profile.state();
    let journals = [
        ("action", &state.events, "type url ok result textLength screenshot"),
        ("request", &state.traffic, "requestId method url status failReason"),
        ("socket", &state.sockets, "requestId direction payload error"),
        ("stream", &state.streams, "requestId eventName payload"),
        ("console", &state.console, "level text url line"),
        ("issue", &state.issues, "code"),
    ]
    .map(|(kind, journal, names)| (kind, journal.path().to_owned(), names));
    let pending: Vec<Value> = state.flights.rows().collect();
    drop(state);
    let (mut all, mut total) = (Vec::new(), 0);
    for (kind, path, names) in journals {
        let holds = |line: &Value| query.is_none() || names.split(' ').any(|name| passes(query, text(&line[name])));
        let (mut lines, count) = newest(&path, most, holds);
        let under_way: Vec<_> = pending.iter().filter(|row| kind == "request" && holds(row)).cloned().collect();
        total += count + under_way.len();
        lines.extend(under_way);
        all.extend(lines.iter().map(|line| {
            let mut item = json!({ "timestamp": line["timestamp"], "kind": kind });
            merge(&mut item, pick(line, names));
            each_text(&mut item, &mut |text| *text = clipped(text, 300));
            item
        }));
    }
    all.sort_by(|a, b| text(&a["timestamp"]).cmp(text(&b["timestamp"])));
    (all.split_off(all.len().saturating_sub(most)), total)
}

pub fn timeline(study: &Study, asked: &Timeline) -> Outcome<Value> {
    let mut limits = study.journals()?;
    let (items, total) = items(study, &Needle::given(&asked.query)?, asked.limit as usize);
    limits.extend(
        (total > items.len()).then(|| format!("{} earlier items; raise limit, or pass a query", total - items.len())),
    );
    Ok(json!({ "total": total, "timeline": items, "limits": limits }))
}

/// Where in the journals and bodies the text appears. The newest requests come first.
pub fn search(study: &Study, query: &str, most: usize) -> Outcome<Value> {
    let (mut limits, needle) = (study.journals()?, Needle::new(query)?);
    let mut all = study.profile.summaries(|_| true);
    all.reverse();
    let mut found = Vec::new();
    for row in study.profile.rows_of(&all) {
        if found.len() >= most {
            limits.push(format!("the search of requests stopped at {most} matches"));
            break;
        }
        let headers = |name: &str| {
            crate::json::fields(&row[name])
                .map(|(name, value)| format!("{name}: {}\n", text(value)))
                .collect::<String>()
        };
        let places = [
            ("url", Some(text(&row["url"]).to_owned())),
            ("requestHeaders", Some(headers("requestHeaders"))),
            ("postData", study.profile.payload_of(super::detail::first_hop(&row))),
            ("responseHeaders", Some(headers("responseHeaders"))),
            ("body", study.profile.body_of(&row).and_then(|bytes| String::from_utf8(bytes).ok())),
        ];
        found.extend(places.iter().filter_map(|(place, within)| {
            let (line, _, around) = needle.matches(within.as_ref()?).next()?;
            Some(json!({ "requestId": row["requestId"], "url": row["url"], "in": place, "line": line, "text": around }))
        }));
    }
    let (mut messages, _) = items(study, &Some(needle), most * 2);
    messages.retain(|item| item["kind"] != "request");
    Ok(json!({ "requests": found, "messages": messages, "limits": limits }))
}
