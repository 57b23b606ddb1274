//! `chrome_handle_download`. It sees only what the session's tabs started, never the person's own downloads.

use std::cell::RefCell;

use serde_json::{Value, json};
use tabclaw_driver::{Download, Outcome};
use tabclaw_protocol::text::{cited, quoted};
use tabclaw_protocol::tools::HandleDownload;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::jobs::Running;
use crate::{chrome, registry};

const POLL_MS: f64 = 50.0;
/// Chrome stamps a download when its request starts, which is before the debugger hears of it.
const LONGEST_REQUEST_MS: f64 = 120_000.0;
const MOST_REMEMBERED: usize = 200;

thread_local! {
    /// Downloads that a call has answered with, so that the next call gives the next one.
    static TOLD: RefCell<Vec<u64>> = RefCell::default();
}

async fn newest(running: &Running, asked: &HandleDownload) -> Outcome<Option<Value>> {
    let holding = running.holding();
    let tabs = holding.opened.iter().chain(&holding.borrowed).filter_map(|id| registry::known(*id));
    let started: Vec<Download> = tabs.flat_map(|tab| tab.downloads()).collect();
    let Some(earliest) = started.iter().map(|download| download.began).reduce(f64::min) else { return Ok(None) };
    let since = js_sys::Date::new(&(earliest - LONGEST_REQUEST_MS).into()).to_iso_string().as_string();
    let items =
        chrome::call("downloads.search", &[json!({ "startedAfter": since, "orderBy": ["-startTime"], "limit": 100 })])
            .await?;
    let text = |item: &Value, name: &str| item[name].as_str().unwrap_or_default().to_lowercase();
    let is_wanted = |item: &&Value| {
        let part = asked.filename_contains.as_deref().unwrap_or_default().to_lowercase();
        let is_new = asked.filename_contains.is_some()
            || !TOLD.with_borrow(|told| told.contains(&item["id"].as_u64().unwrap_or_default()));
        is_new
            && started.iter().any(|download| item["url"] == download.url || item["finalUrl"] == download.url)
            && (text(item, "filename").contains(&part) || text(item, "url").contains(&part))
    };
    Ok(items.as_array().into_iter().flatten().find(is_wanted).cloned())
}

pub async fn handle_download(running: &Running, asked: &HandleDownload) -> Outcome<Reply> {
    let deadline = chrome::now() + f64::from(asked.timeout_ms);
    let item = loop {
        match newest(running, asked).await? {
            Some(item) if item["state"] != "in_progress" || (!asked.wait_for_complete && item["filename"] != "") => {
                break item;
            }
            unfinished if chrome::now() >= deadline => {
                let cause = match unfinished {
                    Some(item) if item["filename"] == "" || item["danger"] != "safe" => {
                        "Chrome is waiting for the person to allow the download or say where it goes".into()
                    }
                    Some(item) => format!(
                        "The download has {} of {} bytes after {} ms",
                        item["bytesReceived"], item["totalBytes"], asked.timeout_ms
                    ),
                    None => format!("This session's tabs started no such download within {} ms", asked.timeout_ms),
                };
                return Err(Fault::new(FaultKind::Timeout, cause, "Start it if need be, and call again"));
            }
            _ => chrome::sleep(POLL_MS).await,
        }
    };
    let (path, is_whole) = (item["filename"].as_str().unwrap_or_default(), item["state"] == "complete");
    if item["state"] != "in_progress" {
        TOLD.with_borrow_mut(|told| {
            told.extend(item["id"].as_u64());
            told.drain(..told.len().saturating_sub(MOST_REMEMBERED));
        });
    }
    if let Some(error) = item["error"].as_str() {
        return Err(Fault::new(
            FaultKind::Io,
            format!("The download of {} failed ({error})", cited(path)),
            "Start it again",
        ));
    }
    let text = format!(
        "{} {}, {} bytes",
        if is_whole { "downloaded" } else { "downloading" },
        quoted(path),
        item["bytesReceived"]
    );
    Ok(Reply::new(
        text,
        json!({ "id": item["id"], "filename": path, "url": item["url"], "state": item["state"], "size": item["bytesReceived"] }),
    ))
}
