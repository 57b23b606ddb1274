//! A capture of a tab's requests, with credentials withheld as each is recorded.

use serde::Serialize;
use serde_json::{Map, Value};
use tabclaw_protocol::text::{address, cited, clipped};
use tabclaw_protocol::tools::NetworkCapture;

use crate::listing::one_line;

pub const WITHHELD: &str = "(withheld)";
pub const MOST_RECORDS: usize = 1000;
const LONGEST_BODY_BYTES: usize = 1 << 20;
const MOST_BODY_BYTES: usize = 10 << 20;
const STATIC_KINDS: &[&str] = &["Script", "Stylesheet", "Image", "Font", "Media", "Manifest", "TextTrack"];

/// Whether a header or field of this name holds a credential.
pub fn is_secret(name: &str) -> bool {
    const PARTS: &str = "authoriz authoris authentication cookie token secret password passwd passphrase passcode \
        credential apikey csrf xsrf sessionid signature cardnumber ccnumber";
    const WORDS: &str = "auth key pass pwd pin otp totp cvv cvc jwt session";
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(|letter: char| !letter.is_alphanumeric()).collect();
    let joined = words.concat();
    PARTS.split(' ').any(|part| joined.contains(part)) || WORDS.split(' ').any(|word| words.contains(&word))
}

pub fn shown_headers(headers: &Value) -> Map<String, Value> {
    headers_of(headers, false)
}

fn headers_of(headers: &Value, reveals: bool) -> Map<String, Value> {
    let shown = |(name, value): (&String, &Value)| {
        let value = clipped(value.as_str().unwrap_or_default(), if reveals { 8000 } else { 500 });
        let text = if is_secret(name) && !reveals { WITHHELD.into() } else { value };
        (name.to_lowercase(), text.into())
    };
    headers.as_object().into_iter().flatten().take(100).map(shown).collect()
}

/// What a request sent. Only JSON and forms are shown, since only their secret fields can be told.
fn shown_payload(text: &str) -> String {
    fn withhold(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(withhold),
            Value::Object(fields) => fields
                .iter_mut()
                .for_each(|(name, field)| if is_secret(name) { *field = WITHHELD.into() } else { withhold(field) }),
            _ => {}
        }
    }
    if let Ok(mut json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        withhold(&mut json);
        return json.to_string();
    }
    let field = |pair: &str| {
        let (name, value) = pair.split_once('=').filter(|_| !pair.contains([' ', '\n', '"', '<']))?;
        let is_secret = is_secret(&name.replace("%5B", "[").replace("%5D", "]"));
        Some(format!("{name}={}", if is_secret { WITHHELD } else { value }))
    };
    let fields: Option<Vec<String>> = text.split('&').map(field).collect();
    fields.map_or_else(|| format!("({} bytes)", text.len()), |fields| fields.join("&"))
}

/// The `scheme://host:port` of an address.
pub fn origin_of(url: &str) -> &str {
    let host_at = url.find("://").map_or(0, |at| at + 3);
    url[host_at..].find(['/', '?', '#']).map_or(url, |end| &url[..host_at + end])
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub request_id: String,
    pub url: String,
    pub method: String,
    pub r#type: String,
    pub status: Option<u64>,
    pub mime_type: String,
    pub error_text: Option<String>,
    pub duration_ms: Option<u64>,
    pub encoded_data_length: u64,
    pub request_headers: Map<String, Value>,
    pub request_body: Option<String>,
    pub response_headers: Map<String, Value>,
    pub response_body: Option<String>,
    #[serde(skip)]
    began_s: f64,
}

impl Record {
    fn answered(&mut self, response: &Value) {
        self.status = response["status"].as_u64();
        self.mime_type = response["mimeType"].as_str().unwrap_or_default().into();
        self.response_headers = shown_headers(&response["headers"]);
    }

    fn ended(&mut self, params: &Value) {
        self.duration_ms = Some(((params["timestamp"].as_f64().unwrap_or_default() - self.began_s) * 1000.0) as u64);
        self.encoded_data_length = params["encodedDataLength"].as_f64().unwrap_or_default() as u64;
        self.error_text = params["errorText"].as_str().map(Into::into);
    }

    /// The line, and whether it holds both bodies whole. Each may take `room` bytes.
    pub fn row(&self, room: usize) -> (String, bool) {
        let outcome = self.status.map(|status| status.to_string()).or(self.error_text.as_deref().map(cited));
        let outcome = outcome.unwrap_or("pending".into());
        let mut row = format!("{} {outcome} {} {}", clipped(&self.method, 20), address(&self.url), self.r#type);
        row.extend(self.duration_ms.map(|ms| format!(" {ms} ms")));
        let mut is_whole = true;
        for (label, body) in [("sent", &self.request_body), ("got", &self.response_body)] {
            let Some((line, fits)) = body.as_ref().map(|body| one_line(body, room)) else { continue };
            row += &format!(" {label}={line}");
            is_whole &= fits;
        }
        (row, is_whole)
    }
}

pub struct Capture {
    asked: NetworkCapture,
    pub began: f64,
    last_activity: f64,
    pub records: Vec<Record>,
    /// Requests past [`MOST_RECORDS`].
    pub dropped: usize,
    /// Bodies that were binary, too large or gone.
    pub bodies_missed: usize,
    /// The debugger let go while it ran.
    pub was_cut_off: bool,
    body_bytes: usize,
    /// The origin whose requests keep their credentials.
    pub revealed: Option<String>,
}

impl Capture {
    pub fn new(asked: NetworkCapture, now: f64) -> Self {
        let (records, dropped, bodies_missed, was_cut_off, body_bytes, revealed) = Default::default();
        Self {
            asked,
            began: now,
            last_activity: now,
            records,
            dropped,
            bodies_missed,
            was_cut_off,
            body_bytes,
            revealed,
        }
    }

    /// Why it records no more, if that is so.
    pub fn ended_by(&self, now: f64) -> Option<&'static str> {
        let longest = self.began + f64::from(self.asked.max_capture_time);
        let quiet = self.last_activity + f64::from(self.asked.inactivity_timeout);
        match () {
            () if self.was_cut_off => Some("the debugger's letting go"),
            () if self.asked.inactivity_timeout > 0 && now > quiet && quiet < longest => Some("inactivityTimeout"),
            () => (now > longest).then_some("maxCaptureTime"),
        }
    }

    /// Takes a `Network` event. True if the request's body should now be fetched for [`Self::keep_body`].
    pub fn hear(&mut self, now: f64, method: &str, params: &Value) -> bool {
        if self.ended_by(now).is_some() {
            return false;
        }
        let known = self.records.iter_mut().rfind(|record| params["requestId"] == record.request_id);
        let mut wants_body = false;
        match (method, known) {
            ("Network.requestWillBeSent", earlier) => {
                if let Some(redirected) = earlier.filter(|_| params["redirectResponse"].is_object()) {
                    redirected.answered(&params["redirectResponse"]);
                    redirected.ended(params);
                }
                self.begin(params);
            }
            ("Network.responseReceived", Some(record)) => record.answered(&params["response"]),
            ("Network.loadingFailed", Some(record)) => record.ended(params),
            ("Network.loadingFinished", Some(record)) => {
                record.ended(params);
                wants_body = self.asked.need_response_body;
            }
            _ => return false,
        }
        self.last_activity = now;
        wants_body
    }

    fn begin(&mut self, params: &Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (request, kind) = (&params["request"], text(&params["type"]));
        let url = text(&request["url"]);
        if !url.starts_with("http") || (!self.asked.include_static && STATIC_KINDS.contains(&kind.as_str())) {
            return;
        }
        if self.records.len() >= MOST_RECORDS {
            self.dropped += 1;
            return;
        }
        let unseen = (request["hasPostData"] == true).then(|| "(a file, or too long to keep)".into());
        self.records.push(Record {
            request_id: text(&params["requestId"]),
            url: clipped(&url, 4000),
            method: text(&request["method"]),
            r#type: kind,
            request_headers: headers_of(&request["headers"], self.revealed.as_deref() == Some(origin_of(&url))),
            request_body: request["postData"].as_str().map(shown_payload).or(unseen),
            began_s: params["timestamp"].as_f64().unwrap_or_default(),
            ..Record::default()
        });
    }

    /// `answer` is that of `Network.getResponseBody`.
    pub fn keep_body(&mut self, id: &Value, answer: &Value) {
        let room = LONGEST_BODY_BYTES.min(MOST_BODY_BYTES - self.body_bytes);
        let Some(record) = self.records.iter_mut().rfind(|record| *id == record.request_id) else { return };
        match answer["body"].as_str().filter(|body| answer["base64Encoded"] != true && body.len() <= room) {
            Some(body) => (record.response_body, self.body_bytes) = (Some(body.into()), self.body_bytes + body.len()),
            None => self.bodies_missed += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn capture(max_capture_time: u32, inactivity_timeout: u32) -> Capture {
        Capture::new(NetworkCapture { max_capture_time, inactivity_timeout, ..NetworkCapture::default() }, 0.0)
    }

    fn request(url: &str, kind: &str) -> Value {
        json!({"requestId": "1", "type": kind, "timestamp": 1.0, "request": {"url": url, "method": "GET"}})
    }

    #[test]
    fn credentials_are_withheld() {
        for name in ["Authorization", "Proxy-Authorization", "Set-Cookie", "X-Api-Key", "x-csrf-token", "X-Auth"] {
            assert_eq!(shown_headers(&json!({name: "s"}))[&name.to_lowercase()], WITHHELD);
        }
        assert_eq!(shown_headers(&json!({"Keep-Alive": "5"}))["keep-alive"], "5");
        assert_eq!(
            shown_payload(r#"[{"author":"a","newPassword":"s"}]"#),
            r#"[{"author":"a","newPassword":"(withheld)"}]"#
        );
        assert_eq!(shown_payload("q=tea&user%5Bpin%5D=1"), "q=tea&user%5Bpin%5D=(withheld)");
        assert_eq!(shown_payload("--x\nname=\"password\"\n\ns"), "(22 bytes)");
    }

    #[test]
    fn each_hop_of_a_redirect_is_a_record_and_pictures_are_not() {
        let mut capture = capture(1000, 0);
        let mut hop = request("https://a.test/b", "Fetch");
        hop["redirectResponse"] = json!({"status": 302});
        for params in [request("https://a.test/a", "Fetch"), hop, request("https://a.test/c.png", "Image")] {
            capture.hear(1.0, "Network.requestWillBeSent", &params);
        }
        let rows: Vec<_> = capture.records.iter().map(|record| record.row(99).0).collect();
        assert_eq!(rows, ["GET 302 https://a.test/a Fetch 0 ms", "GET pending https://a.test/b Fetch"]);
    }

    #[test]
    fn it_ends_by_its_limits_and_stays_ended() {
        let mut capture = capture(1000, 100);
        for now in [90.0, 180.0, 300.0, 310.0] {
            capture.hear(now, "Network.requestWillBeSent", &request("https://a.test/", "XHR"));
        }
        assert_eq!((capture.records.len(), capture.ended_by(2000.0)), (2, Some("inactivityTimeout")));
        assert_eq!([999.0, 1001.0].map(|now| self::capture(1000, 0).ended_by(now)), [None, Some("maxCaptureTime")]);
    }
}
