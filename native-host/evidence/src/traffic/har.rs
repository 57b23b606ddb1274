//! The capture as HAR 1.2, and what that lacks.

use std::collections::BTreeMap;
use std::io::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tabclaw_protocol::evidence::ExportHar;
use tabclaw_protocol::{Fault, FaultKind, VERSION};

use super::detail::{body_state, first_hop, lack_of};
use super::index::Summary;
use crate::json::{fields, items, merge, number, pick, rounded, text};
use crate::redact::is_redacted;
use crate::store::Profile;
use crate::study::shown_path;
use crate::{Outcome, Study};

const MOST_INLINE_BYTES: usize = 20 << 20;

/// A hop's phases in milliseconds, as HAR names them: -1 if there was none. `connect` includes `ssl`.
pub fn phases(hop: &Value) -> [(&'static str, f64); 7] {
    let (timing, total) = (&hop["timing"], number(&hop["durationMs"]));
    let span = |from: &str, to: &str| Some((timing[to].as_f64()? - timing[from].as_f64()?).max(0.0));
    let (dns, connect) = (span("dnsStart", "dnsEnd"), span("connectStart", "connectEnd"));
    let (send, wait) =
        (span("sendStart", "sendEnd").unwrap_or(0.0), span("sendEnd", "receiveHeadersEnd").unwrap_or(0.0));
    let opening = dns.unwrap_or(0.0) + connect.unwrap_or(0.0);
    let blocked = (number(&timing["queued"]) + number(&timing["sendStart"]) - opening).max(0.0);
    let receive = (total - blocked - opening - send - wait).max(0.0);
    let ssl = span("sslStart", "sslEnd");
    let all = [
        ("blocked", Some(blocked)),
        ("dns", dns),
        ("connect", connect),
        ("ssl", ssl),
        ("send", Some(send)),
        ("wait", Some(wait)),
        ("receive", Some(receive)),
    ];
    all.map(|(name, ms)| (name, ms.map_or(-1.0, rounded)))
}

fn pair(name: &str, value: &str) -> Value {
    json!({ "name": name, "value": value })
}

/// Chrome joins the values of a repeated header with line breaks.
fn headers(headers: &Value) -> Value {
    fields(headers).flat_map(|(name, values)| text(values).split('\n').map(|value| pair(name, value))).collect()
}

fn cookie(assignment: &str) -> Value {
    let (name, value) = assignment.trim().split_once('=').unwrap_or(("", assignment));
    pair(name, value)
}

fn set_cookie(line: &str) -> Value {
    let mut parts = line.split(';');
    let mut made = cookie(parts.next().unwrap_or_default());
    for (name, value) in parts.map(|part| part.trim().split_once('=').unwrap_or((part.trim(), ""))) {
        match name.to_ascii_lowercase().as_str() {
            name @ ("path" | "domain") => made[name] = value.into(),
            "httponly" => made["httpOnly"] = true.into(),
            "secure" => made["secure"] = true.into(),
            _ => {}
        }
    }
    made
}

/// Browsers leave characters in an address that RFC 3986, and so a strict reader, does not allow.
fn strict(url: &str) -> String {
    let url = url.split('#').next().unwrap_or_default();
    let start = tabclaw_engine::traffic::origin_of(url).len();
    let bytes = &url.as_bytes()[start..];
    let shown = bytes.iter().enumerate().map(|(at, byte)| {
        let is_escape =
            *byte == b'%' && bytes.get(at + 1..at + 3).is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit));
        match is_escape || byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:@/?".contains(byte) {
            true => char::from(*byte).to_string(),
            false => format!("%{byte:02X}"),
        }
    });
    url[..start].to_owned() + &shown.collect::<String>()
}

fn entry(profile: &Profile, row: &Value, hop: &Value, content: Value) -> Value {
    let (url, sent, received) = (text(&hop["url"]), &hop["requestHeaders"], &hop["responseHeaders"]);
    let query = url.split('#').next().and_then(|url| url.split_once('?')).map_or("", |(_, query)| query);
    let (version, phases) = (text(&hop["protocol"]), phases(hop));
    let mut request = json!({
        "method": text(&hop["method"]), "url": strict(url), "httpVersion": version, "headers": headers(sent),
        "cookies": text(&sent["cookie"]).split(';').filter(|it| !it.is_empty()).map(cookie).collect::<Value>(),
        "queryString": url::form_urlencoded::parse(query.as_bytes()).map(|(name, value)| pair(&name, &value)).collect::<Value>(),
        "headersSize": -1, "bodySize": hop["postDataBytes"].as_i64().unwrap_or(if hop["hasPostData"] == true { -1 } else { 0 }),
    });
    if let Some(body) = profile.payload_of(hop) {
        request["postData"] = json!({ "mimeType": text(&sent["content-type"]), "text": body });
    }
    let mut entry = json!({
        "startedDateTime": hop["timestamp"],
        "time": rounded(phases.iter().filter(|(name, _)| *name != "ssl").map(|(_, ms)| ms.max(0.0)).sum()),
        "request": request,
        "response": {
            "status": number(&hop["status"]) as u32, "statusText": text(&hop["statusText"]), "httpVersion": version,
            "cookies": text(&received["set-cookie"]).lines().map(set_cookie).collect::<Value>(),
            "headers": headers(received), "content": content, "redirectURL": text(&received["location"]),
            "headersSize": -1, "bodySize": -1,
        },
        "cache": {}, "timings": phases.into_iter().collect::<Value>(),
        "_requestId": row["requestId"], "_resourceType": row["resourceType"],
    });
    if let Some(address) = hop["remoteIPAddress"].as_str().filter(|address| !address.is_empty()) {
        entry["serverIPAddress"] = address.trim_matches(['[', ']']).into();
    }
    hop["failReason"].as_str().inspect(|error| entry["response"]["_error"] = json!(error));
    entry
}

/// Why the response's body is not in the HAR.
fn missing_body(profile: &Profile, row: &Value, asked: &ExportHar) -> Option<&'static str> {
    let state = body_state(profile, row);
    lack_of(&state).or(match () {
        () if state == "empty" => None,
        () if !asked.include_bodies => Some("includeBodies is off"),
        () => (number(&row["bodyBytes"]) > asked.max_body_bytes.into()).then_some("it is larger than maxBodyBytes"),
    })
}

fn entries(profile: &Profile, row: &Value, asked: &ExportHar) -> Vec<Value> {
    let content = |hop: &Value| json!({ "size": number(&hop["bodyBytes"]) as u64, "mimeType": text(&hop["mimeType"]) });
    let mut last = content(row);
    match missing_body(profile, row, asked) {
        Some(why) => last["comment"] = format!("The body is left out: {why}").into(),
        None => merge(
            &mut last,
            match profile.body_of(row).unwrap_or_default() {
                bytes if row["bodyState"] == "binary" => {
                    json!({ "text": BASE64_STANDARD.encode(bytes), "encoding": "base64" })
                }
                bytes => json!({ "text": String::from_utf8_lossy(&bytes) }),
            },
        ),
    }
    let earlier = items(&row["redirectChain"]).iter().map(|hop| entry(profile, row, hop, content(hop)));
    earlier.chain([entry(profile, row, row, last)]).collect()
}

struct Selection {
    requests: Vec<Summary>,
    limits: Vec<String>,
}

fn select(study: &Study, asked: &ExportHar) -> Outcome<Selection> {
    let (mut limits, captures) = (study.journals()?, study.profile.captures_in(&asked.label)?);
    let mut all = study.profile.summaries(|it| captures.as_ref().is_none_or(|captures| captures.contains(&it.capture)));
    let requests = all.split_off(all.len().saturating_sub(asked.limit as usize));
    limits.extend((!all.is_empty()).then(|| format!("{} earlier requests are left out; raise limit", all.len())));
    Ok(Selection { requests, limits })
}

/// Writes an entry at a time, and gives their number.
fn write(profile: &Profile, selection: &Selection, asked: &ExportHar, out: &mut dyn Write) -> io::Result<usize> {
    let (creator, comment) = (json!({ "name": "Tabclaw", "version": VERSION }), json!(selection.limits.join("; ")));
    write!(out, r#"{{"log":{{"version":"1.2","creator":{creator},"comment":{comment},"entries":["#)?;
    let mut count = 0;
    for entry in profile.rows_of(&selection.requests).flat_map(|row| entries(profile, &row, asked)) {
        out.write_all(format!("{}\n{entry}", if count == 0 { "" } else { "," }).as_bytes())?;
        count += 1;
    }
    out.write_all(b"\n]}}\n").map(|()| count)
}

/// The counts of bodies by state; `bodies/` has the files.
fn body_index(profile: &Profile, selection: &Selection) -> Value {
    let mut counts = BTreeMap::<String, usize>::new();
    profile.rows_of(&selection.requests).for_each(|row| *counts.entry(body_state(profile, &row)).or_default() += 1);
    json!(counts)
}

pub fn export(study: &Study, asked: &ExportHar) -> Outcome<Value> {
    let (selection, mut room) = (select(study, asked)?, vec![0; MOST_INLINE_BYTES]);
    let mut out = io::Cursor::new(&mut room[..]);
    let count = write(&study.profile, &selection, asked, &mut out).map_err(|_| {
        Fault::new(FaultKind::TooLarge, "The HAR is larger than 20 MB", "Use profile_save_har, or a lower limit")
    })?;
    let length = out.position() as usize;
    let har: Value = serde_json::from_slice(&room[..length]).unwrap_or_default();
    Ok(
        json!({ "entryCount": count, "bodyIndex": body_index(&study.profile, &selection), "har": har, "limits": selection.limits }),
    )
}

pub fn save(study: &Study, asked: &ExportHar) -> Outcome<Value> {
    let (selection, folder, mut count) = (select(study, asked)?, &study.profile.folder, 0);
    let path = folder.place(asked.path.as_deref(), "har", "-network.har")?;
    let bytes =
        folder.write(&path, |out| write(&study.profile, &selection, asked, out).map(|written| count = written))?;
    Ok(json!({
        "harPath": shown_path(&path), "harBytes": bytes, "entryCount": count,
        "bodyIndex": body_index(&study.profile, &selection), "limits": selection.limits,
    }))
}

pub fn completeness(study: &Study, asked: &ExportHar) -> Outcome<Value> {
    let (mut selection, profile) = (select(study, asked)?, &*study.profile);
    let (mut counts, mut rows, mut incomplete, mut redacted) = (BTreeMap::<String, usize>::new(), Vec::new(), 0, 0);
    for row in profile.rows_of(&selection.requests) {
        let sent = first_hop(&row)["postDataState"].as_str().filter(|state| *state != "stored");
        let lacks = [
            ("response body", missing_body(profile, &row, asked)),
            ("request body", sent.map(|state| lack_of(state).unwrap_or("it is binary"))),
            ("headers", row["withheld"].as_str().and_then(lack_of)),
            ("timing phases", row["timing"].is_null().then_some("Chrome gave none")),
        ];
        let lacks: Vec<String> = lacks.iter().filter_map(|(what, why)| Some(format!("{what}: {}", (*why)?))).collect();
        lacks.iter().for_each(|lack| *counts.entry(lack.clone()).or_default() += 1);
        redacted += usize::from(row["bodyRedacted"] == true || is_redacted(&row.to_string()));
        incomplete += usize::from(!lacks.is_empty());
        if !lacks.is_empty() && rows.len() < asked.max_rows as usize {
            let mut item = pick(&row, "requestId url");
            item["missing"] = lacks.into();
            rows.push(item);
        }
    }
    selection
        .limits
        .push("a HAR has no sizes of headers or of bodies on the wire, and no socket or stream messages".into());
    let mut answer = json!({
        "requestCount": selection.requests.len(), "incompleteCount": incomplete, "withCredentialsWithheld": redacted,
        "missing": counts.iter().map(|(what, count)| json!({ "count": count, "what": what })).collect::<Value>(),
        "rows": rows, "limits": selection.limits,
    });
    if asked.save || asked.path.is_some() {
        answer["reportPath"] = study.save(asked.path.as_deref(), "har", "har-completeness", &answer)?.into();
    }
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phases_add_up_to_the_duration() {
        let timing = json!({
            "queued": 2, "dnsStart": 1, "dnsEnd": 4, "connectStart": 4, "connectEnd": 14, "sslStart": 9, "sslEnd": 14,
            "sendStart": 15, "sendEnd": 16, "receiveHeadersEnd": 46,
        });
        let values = |hop: Value| phases(&hop).map(|(_, ms)| ms);
        assert_eq!(values(json!({ "timing": timing, "durationMs": 50 })), [4.0, 3.0, 10.0, 5.0, 1.0, 30.0, 2.0]);
        assert_eq!(values(json!({ "durationMs": 7 })), [0.0, -1.0, -1.0, -1.0, 0.0, 0.0, 7.0]);
    }

    #[test]
    fn an_address_is_made_strict() {
        assert_eq!(
            strict("http://[::1]:9/a b/%41%zz?q[]={é}|#top"),
            "http://[::1]:9/a%20b/%41%25zz?q%5B%5D=%7B%C3%A9%7D%7C"
        );
    }
}
