//! One request: its headers, timing and bodies.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tabclaw_protocol::evidence::TrafficGet;
use tabclaw_protocol::text::clipped;

use super::{brief, har};
use crate::json::{merge, pick, remove, text};
use crate::store::Profile;
use crate::study::shown_path;
use crate::{Outcome, Study};

/// A longer body is left to browser_artifact_read.
const MOST_CHARS: usize = 200_000;
const PREVIEW_CHARS: usize = 2000;

/// Why a body that has this state is not there, or not whole.
pub fn lack_of(state: &str) -> Option<&'static str> {
    Some(match state {
        "stored" | "empty" | "binary" => return None,
        "too_large" => "it is larger than 5 MB",
        "evicted" => "Chrome no longer had it: the page did not read it, or went on before it was fetched",
        "media" => "audio and video are not kept",
        "stream" => "it is an event stream; profile_realtime_log has its messages",
        "load_failed" => "the request failed before it was whole",
        "canceled" => "the page or the browser stopped reading it",
        "site_not_allowed" => {
            "its site is not open to agents; after `tabclaw allow`, new requests to it are kept whole"
        }
        "folder_full" => "the evidence folder had reached its limit",
        "disk_full" => "the disk was full",
        "write_failed" => "it could not be written",
        "partial" => "Chrome leaves the files of a form out",
        "unavailable" => "Chrome did not hand it over",
        "deleted" => "its file has been deleted",
        "socket" => "it is a WebSocket; profile_realtime_log has its messages",
        _ => "the request had not ended, or the page had not read its body",
    })
}

pub fn body_state(profile: &Profile, row: &Value) -> String {
    match row["bodyPath"].as_str() {
        Some(path) if profile.folder.find(path).is_err() => "deleted".into(),
        _ if row["resourceType"] == "WebSocket" => "socket".into(),
        _ => row["bodyState"].as_str().unwrap_or("pending").into(),
    }
}

/// The hop that sent the page's own request.
pub fn first_hop(row: &Value) -> &Value {
    row["redirectChain"].get(0).unwrap_or(row)
}

fn body_fields(profile: &Profile, row: &Value, most: usize) -> Value {
    let state = body_state(profile, row);
    let mut fields = json!({ "bodyState": state, "bodyLack": lack_of(&state), "bodyBytes": row["bodyBytes"] });
    let Some(bytes) = profile.body_of(row) else { return fields };
    fields["bodyPath"] = shown_path(&profile.folder.dir().join(text(&row["bodyPath"]))).into();
    match String::from_utf8(bytes) {
        Ok(body) if state != "binary" => {
            let shown = clipped(&body, most);
            merge(&mut fields, json!({ "bodyTruncated": shown != body, "bodyText": shown }));
        }
        _ => fields["bodyLack"] = "it is binary, so only the file has it".into(),
    }
    fields
}

fn payload_fields(profile: &Profile, row: &Value, most: usize) -> Value {
    let (hop, mut fields) = (first_hop(row), json!({}));
    if let Some(sent) = profile.payload_of(hop) {
        fields = json!({ "postData": clipped(&sent, most), "postDataLength": hop["postDataBytes"] });
    }
    if let Some(state) = hop["postDataState"].as_str().filter(|state| *state != "stored") {
        fields["postDataLack"] = lack_of(state).unwrap_or("it is binary").into();
    }
    fields
}

/// A request with the start of both of its bodies.
pub fn with_bodies(profile: &Profile, row: &Value) -> Value {
    let mut item = brief(row);
    merge(&mut item, pick(&payload_fields(profile, row, PREVIEW_CHARS), "postData postDataLack"));
    merge(&mut item, pick(&body_fields(profile, row, PREVIEW_CHARS), "bodyText bodyLack"));
    item["initiator"] = pick(&row["initiator"], "functionName url line column");
    item
}

pub fn body(study: &Study, asked: &TrafficGet) -> Outcome<Value> {
    study.journals()?;
    let row = study.profile.row(&asked.request_id)?;
    let mut answer = json!({ "entry": brief(&row), "bodyBase64Encoded": false });
    merge(&mut answer, body_fields(&study.profile, &row, MOST_CHARS));
    if let Some(bytes) =
        study.profile.body_of(&row).filter(|it| row["bodyState"] == "binary" && it.len() <= PREVIEW_CHARS)
    {
        merge(
            &mut answer,
            json!({ "bodyText": BASE64_STANDARD.encode(bytes), "bodyBase64Encoded": true, "bodyLack": null }),
        );
    }
    Ok(answer)
}

pub fn detail(study: &Study, asked: &TrafficGet) -> Outcome<Value> {
    study.journals()?;
    Ok(json!({ "detail": whole(&study.profile, study.profile.row(&asked.request_id)?, PREVIEW_CHARS * 2) }))
}

/// A request's line, with its phases and up to `most` characters of each body.
pub fn whole(profile: &Profile, mut row: Value, most: usize) -> Value {
    let more = [payload_fields(profile, &row, most), body_fields(profile, &row, most)];
    row["phases"] = har::phases(&row).into_iter().filter(|(_, ms)| *ms >= 0.0).collect();
    ["v", "timing", "bodyCredentials", "postDataCredentials"].iter().for_each(|name| drop(remove(&mut row, name)));
    more.into_iter().for_each(|fields| merge(&mut row, fields));
    row
}

pub fn payload(study: &Study, asked: &TrafficGet) -> Outcome<Value> {
    study.journals()?;
    let row = study.profile.row(&asked.request_id)?;
    let hop = first_hop(&row);
    let mut answer = json!({
        "requestId": row["requestId"], "hasPostData": hop["hasPostData"] == true, "postData": null, "postDataLength": 0,
        "contentType": hop["requestHeaders"]["content-type"], "postDataPath": hop["postDataPath"],
    });
    merge(&mut answer, payload_fields(&study.profile, &row, MOST_CHARS));
    if hop["withheld"].is_string() {
        merge(&mut answer, json!({ "hasPostData": null, "postDataLack": lack_of("site_not_allowed") }));
    }
    Ok(answer)
}
