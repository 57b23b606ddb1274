//! One profile's evidence, a screenful at a time.

use std::io::Read;

use serde_json::{Value, json};
use tabclaw_evidence::json::{Needle, iso, merge, ms_of, passes, pick, text};
use tabclaw_evidence::store::Profile;
use tabclaw_evidence::store::folder::{BODIES, Entry, unreadable};
use tabclaw_evidence::store::journal::newest;
use tabclaw_evidence::traffic::index::{MOST_ROWS, Summary};
use tabclaw_evidence::traffic::{brief, detail, har};
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::{Fault, FaultKind};

use super::Query;

const MOST_ITEMS: usize = 1000;
const MOST_MESSAGES: usize = 100;
const PREVIEW: usize = 100_000;

pub fn view(name: &str, profile: &Profile, query: &Query) -> Result<Value, Fault> {
    match name {
        "actions" => actions(profile, query),
        "requests" => requests(profile, query),
        "request" => request(profile, query.text("id")),
        "artifacts" => artifacts(profile, query),
        "text" => start_of(profile, query.text("path")),
        _ => {
            let next = "Use actions, requests, request, artifacts, text or file";
            Err(Fault::new(FaultKind::NotFound, format!("There is no view {}", cited(name)), next))
        }
    }
}

fn needle(query: &Query) -> Result<Option<Needle>, Fault> {
    Needle::given(&Some(query.text("query").into()))
}

fn actions(profile: &Profile, query: &Query) -> Result<Value, Fault> {
    let path = profile.state().events.path().to_owned();
    let (actions, total) = newest(&path, query.count("limit", 100, MOST_ITEMS)?, |_| true);
    Ok(json!({ "total": total, "actions": actions }))
}

fn requests(profile: &Profile, query: &Query) -> Result<Value, Fault> {
    let (needle, only_failed) = (needle(query)?, query.text("failed") == "true");
    let holds = |it: &Summary| {
        [&it.url, &it.method, &it.kind].iter().any(|text| passes(&needle, text))
            || it.status.is_some_and(|status| status.to_string() == query.text("query"))
    };
    let all = profile.summaries(|it| (it.failed || !only_failed) && holds(it));
    let offset = query.count("offset", 0, MOST_ROWS * 2)?.min(all.len());
    let end = (offset + query.count("limit", 100, MOST_ITEMS)?).min(all.len());
    let described = |row: Value| {
        let mut item = brief(&row);
        // The handshake of a secure connection is part of `connect`.
        let phases = har::phases(&row).into_iter().filter(|(name, ms)| *ms > 0.0 && *name != "ssl");
        let url = clipped(text(&row["url"]), 500);
        merge(&mut item, json!({ "url": url, "timestamp": row["timestamp"], "phases": phases.collect::<Value>() }));
        item
    };
    let requests: Value = profile.rows_of(&all[offset..end]).map(described).collect();
    Ok(json!({ "total": all.len(), "offset": offset, "requests": requests }))
}

fn request(profile: &Profile, id: &str) -> Result<Value, Fault> {
    let row = profile.row(id)?;
    let journal = if row["resourceType"] == "WebSocket" {
        Some(profile.state().sockets.path().to_owned())
    } else {
        (row["mimeType"] == "text/event-stream").then(|| profile.state().streams.path().to_owned())
    };
    let is_its_own = |line: &Value| line["requestId"] == row["requestId"];
    let (lines, count) = journal.map(|path| newest(&path, MOST_MESSAGES, is_its_own)).unwrap_or_default();
    let message = |line: &Value| {
        let mut message = pick(line, "timestamp direction eventName binary error");
        message["payload"] = clipped(text(&line["payload"]), 2000).into();
        message
    };
    let messages: Value = lines.iter().map(message).collect();
    Ok(json!({ "detail": detail::whole(profile, row, PREVIEW), "messages": messages, "messageCount": count }))
}

/// The newest first. Bodies are seen with their requests.
fn artifacts(profile: &Profile, query: &Query) -> Result<Value, Fault> {
    let (needle, mut files) = (needle(query)?, profile.folder.entries());
    files.retain(|file| file.name.split('/').next() != Some(BODIES) && passes(&needle, &file.name));
    files.sort_by(|a, b| (b.modified, &b.name).cmp(&(a.modified, &a.name)));
    let described = |it: &Entry| json!({ "path": it.name, "bytes": it.bytes, "modifiedAt": iso(ms_of(it.modified)) });
    let shown: Value = files.iter().take(query.count("limit", 300, MOST_ITEMS)?).map(described).collect();
    Ok(json!({ "total": files.len(), "artifacts": shown }))
}

/// `text` is null for a binary file.
fn start_of(profile: &Profile, given: &str) -> Result<Value, Fault> {
    let (path, mut bytes) = (profile.folder.find(given)?, Vec::new());
    let mut start = profile.folder.open(&path)?.take(PREVIEW as u64 + 1);
    start.read_to_end(&mut bytes).map_err(|error| unreadable(&path, error))?;
    let text = (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes[..bytes.len().min(PREVIEW)]));
    Ok(json!({ "text": text, "truncated": bytes.len() > PREVIEW }))
}
