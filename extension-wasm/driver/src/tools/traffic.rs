//! `chrome_network_capture` and `chrome_intercept_api`.

use std::collections::HashMap;

use serde_json::{Value, json};
use tabclaw_engine::listing::{ROOM_BYTES, listed};
use tabclaw_engine::pattern::holds_glob;
use tabclaw_engine::traffic::{Capture, MOST_RECORDS, Record, origin_of};
use tabclaw_engine::words::counted;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::tools::{CaptureAction, InterceptApi, NetworkCapture, Trigger};
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::bulk;
use super::navigate::{Destination, go};
use crate::tab::Request;
use crate::{Outcome, Page};

const LOADING_MS: u32 = 30_000;
const BODIES_MS: f64 = 3000.0;
const SHORTEST_EXCERPT_BYTES: usize = 200;

pub async fn network_capture(page: &Page, asked: &NetworkCapture) -> Outcome<Reply> {
    if asked.action == CaptureAction::Start { start(page, asked).await } else { stop(page).await }
}

async fn start(page: &Page, asked: &NetworkCapture) -> Outcome<Reply> {
    if page.tab.memory().recordings.capture.as_ref().is_some_and(|capture| capture.ended_by(page.now()).is_none()) {
        let cause = format!("Tab {} is being captured already", page.tab.id);
        return Err(Fault::new(FaultKind::Unusable, cause, "Stop that capture first"));
    }
    let revealed = asked.reveal.then(|| asked.url.clone().unwrap_or_else(|| page.tab.url()));
    if let Some(url) = revealed.clone() {
        page.guarded(page.caller.admit(Question::Credentials { url })).await??;
    }
    let mut capture = Capture::new(asked.clone(), page.now());
    capture.revealed = revealed.map(|url| origin_of(&url).into());
    page.tab.memory().recordings.capture = Some(capture);
    let mut rows = Vec::new();
    if let Some(url) = &asked.url {
        let loaded = go(page, &Destination::Address(url), LOADING_MS).await;
        rows = loaded.inspect_err(|_| page.tab.memory().recordings.capture = None)?.rows;
    }
    rows.push(format!("capturing the requests of tab {}; action: stop returns them", page.tab.id));
    Ok(Reply::new(rows.join("\n"), json!({ "tabId": page.tab.id, "url": page.tab.url() })))
}

/// The debugger sees responses that the page itself may not read, so their addresses pass the gate.
async fn admit(page: &Page, url: &str) -> Outcome<Outcome<()>> {
    page.guarded(page.caller.admit(Question::Peek { url: url.into() })).await
}

async fn stop(page: &Page) -> Outcome<Reply> {
    page.wait_until(BODIES_MS, |_| page.tab.memory().recordings.bodies_awaited == 0).await?;
    let urls: Vec<String> = {
        let capture = &page.tab.memory().recordings.capture;
        capture.iter().flat_map(|capture| &capture.records).map(|record| record.url.clone()).collect()
    };
    let mut is_open = HashMap::new();
    for url in &urls {
        if !is_open.contains_key(origin_of(url)) {
            is_open.insert(origin_of(url), admit(page, url).await?.is_ok());
        }
    }
    let mut capture = page.tab.memory().recordings.capture.take().ok_or_else(|| {
        Fault::new(FaultKind::NotFound, format!("Tab {} has no capture", page.tab.id), "Start one with action: start")
    })?;
    capture.records.truncate(urls.len());
    capture.records.retain(|record| is_open.get(origin_of(&record.url)) == Some(&true));
    let (records, closed): (&[Record], _) = (&capture.records, urls.len().saturating_sub(capture.records.len()));

    let ended_by = capture.ended_by(page.now());
    let mut rows = vec![counted(records.len(), "request")];
    rows[0].extend(ended_by.map(|why| format!("; recording was ended earlier by {why}")));
    let excerpt = (ROOM_BYTES / 2 / records.len().max(1)).max(SHORTEST_EXCERPT_BYTES);
    let (lines, whole): (Vec<String>, Vec<bool>) = records.iter().map(|record| record.row(excerpt)).unzip();
    rows.extend((!records.is_empty()).then(|| listed(lines, records.len(), ROOM_BYTES, "the file has them")));
    let notes = [
        (whole.iter().filter(|is_whole| !**is_whole).count(), "with a body cut here, and whole in the file".into()),
        (closed, "left out, to sites that are closed to agents or not yet allowed".into()),
        (capture.dropped, format!("not recorded, past the limit of {MOST_RECORDS}")),
        (capture.bodies_missed, "with a body that was binary, too large or gone".into()),
    ];
    let notes = notes.into_iter().filter(|(count, _)| *count > 0);
    rows.extend(notes.map(|(count, what): (usize, String)| format!("~ {} {what}", counted(count, "request"))));
    let data = json!({
        "tabId": page.tab.id, "requestCount": records.len(), "requests": records, "stoppedBy": ended_by,
        "totalDurationMs": page.now() - capture.began,
    });
    let mut reply = Reply::new(rows.join("\n"), data);
    if !records.is_empty() {
        reply.files.push(bulk::file("requests.json", "application/json", &format!("{:#}", reply.data["requests"])));
    }
    Ok(reply)
}

pub async fn intercept_api(page: &Page, asked: &InterceptApi) -> Outcome<Reply> {
    let since = if asked.trigger_action == Trigger::WaitNext { page.tab.memory().tick() } else { 0 };
    page.top().await?;
    let is_call = |request: &&Request| matches!(request.kind.as_str(), "XHR" | "Fetch");
    let found = page.tab.until(|live| {
        let matching = live.network.since(since).filter(|request| {
            request.is_answered() && request.kind != "Preflight" && holds_glob(&request.url, &asked.url_pattern)
        });
        // A script or page whose address happens to match is the answer only if no call does.
        matching.clone().rfind(is_call).or(matching.clone().next_back()).cloned()
    });
    let Some(request) = page.within(asked.timeout_ms.into(), found).await? else {
        let live = page.tab.live();
        let recent: Vec<_> =
            live.network.since(0).rev().filter(is_call).take(5).map(|call| address(&call.url)).collect();
        let cause = format!("No response matched {} within {} ms", cited(&asked.url_pattern), asked.timeout_ms);
        let next = if recent.is_empty() {
            "Reload the page, or do what makes it ask, and call again".into()
        } else {
            format!("The page's latest calls were {}", recent.join(" "))
        };
        return Err(Fault::new(FaultKind::Timeout, cause, next));
    };
    if request.url.starts_with("http") {
        page.guarded(page.caller.admit(Question::Visit { url: request.url.clone() })).await??;
    }
    // A body that the page never reads never finishes.
    page.wait_until(BODIES_MS, |live| live.network.since(since).all(|other| other.id != request.id || other.finished))
        .await?;
    let answer =
        page.send(request.session.as_deref(), "Network.getResponseBody", json!({ "requestId": request.id })).await;
    let answer = answer.or_else(|_| page.check().map(|()| Value::Null))?;
    let outcome = request.status.map(|status| status.to_string()).or(request.error).unwrap_or("unanswered".into());
    let heading = format!("{} {outcome} {} {}", request.method, address(&request.url), cited(&request.mime));
    let data =
        json!({ "url": request.url, "method": request.method, "status": request.status, "mimeType": request.mime });
    let mut reply = Reply::new(heading, data);
    match answer["body"].as_str() {
        Some(_) if answer["base64Encoded"] == true => {
            reply.text += "\n~ the body is binary; chrome_network_request saves it"
        }
        Some(body) => {
            bulk::append(&mut reply, "response", body);
            reply.data["data"] = serde_json::from_str(body).unwrap_or(body.into());
        }
        None => {
            reply.text +=
                "\n~ its body is unfinished, unread by the page, or gone; chrome_network_request can ask again"
        }
    }
    Ok(reply)
}
