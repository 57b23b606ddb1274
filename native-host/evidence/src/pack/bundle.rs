//! Requests, console, storage and sources in one file, which `browser_diff` can compare with another.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tabclaw_protocol::evidence::{Bundle, ConsoleLog, Listing, StorageSnapshot};

use crate::json::{items, merge, now_iso, pick, text};
use crate::study::{part, usual};
use crate::traffic::brief;
use crate::{Outcome, Study, application, console, inspect, sources};

const MOST_STORED: u32 = 5000;

/// The newest capture's requests and console, and the page's storage and scripts as they are now.
pub fn contents(study: &Study, limit: u32) -> Outcome<Value> {
    let (mut whole, mut limits, profile) = (inspect::page(study)?, study.journals()?, &study.profile);
    let capture = profile.state().record.captures.last().cloned().unwrap_or_default();
    let all = profile.summaries(|it| it.capture == capture.number);
    let skipped = all.len().saturating_sub(limit as usize);
    limits.extend((skipped > 0).then(|| format!("the bundle leaves out {skipped} earlier requests; raise limit")));
    let request = |row: Value| {
        let mut item = brief(&row);
        merge(&mut item, pick(&row, "timestamp requestHeaders responseHeaders postData bodyPath"));
        profile.body_of(&row).inspect(|body| item["bodyHash"] = format!("{:.12x}", Sha256::digest(body)).into());
        item
    };
    let requests: Value = profile.rows_of(&all[skipped..]).map(request).collect();
    let mut log =
        part("browser_console_log", console::log(study, &ConsoleLog { limit, ..usual(ConsoleLog::params()) }))?;
    drop_earlier(&mut log, "messages", &capture.started_at);
    let stored = StorageSnapshot { limit: limit.min(MOST_STORED), ..Default::default() };
    let more = json!({
        "createdAt": now_iso(), "capture": capture.label, "requests": requests, "console": log,
        "storage": part("browser_storage_snapshot", application::snapshot(study, &stored))?,
        "sources": part("browser_sources_list", sources::list(study, &Listing { query: None, limit }))?,
        "limits": limits,
    });
    merge(&mut whole, more);
    Ok(whole)
}

/// Takes what earlier captures recorded out of an answer's list.
pub fn drop_earlier(answer: &mut Value, list: &str, started_at: &str) {
    if let Some(Value::Array(list)) = answer.get_mut(list) {
        list.retain(|item| !item["timestamp"].is_string() || text(&item["timestamp"]) >= started_at);
    }
}

pub fn bundle(study: &Study, asked: &Bundle) -> Outcome<Value> {
    let whole = contents(study, asked.limit)?;
    if !asked.save && asked.path.is_none() {
        return Ok(whole);
    }
    let parts = ["console", "storage", "sources"].map(|name| &whole[name]);
    let mut answer = json!({
        "bundlePath": study.save(asked.path.as_deref(), "bundles", "f12-evidence", &whole)?,
        "requestCount": items(&whole["requests"]).len(), "consoleEntryCount": items(&parts[0]["messages"]).len(),
        "cookieCount": items(&parts[1]["cookies"]).len(), "sourceCount": items(&parts[2]["scripts"]).len(),
        "unavailable": Vec::from_iter(parts.iter().filter(|part| part["unavailable"] == true)),
    });
    let limits = parts.into_iter().chain([&whole]).flat_map(|part| items(&part["limits"]));
    merge(&mut answer, pick(&whole, "url capture"));
    answer["limits"] = super::distinct(limits.cloned()).into();
    Ok(answer)
}
