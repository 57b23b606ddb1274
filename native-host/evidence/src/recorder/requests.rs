//! Follows each request from its first event to its line in the journal.

use std::collections::{BTreeMap, HashMap, VecDeque};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tabclaw_protocol::probe;
use tabclaw_protocol::text::clipped;

use super::{Access, Recorder, exchange};
use crate::json::{iso, items, merge, number, pick, remove, text};
use crate::redact::{is_redacted, tags_in};
use crate::sources::secrecy::in_body;
use crate::store::State;
use crate::store::folder::{Folder, Shortage};
use crate::store::record::VERSION;
use crate::traffic::index::MOST_ROWS;

/// Past this, the oldest request that has not ended is written as it stands.
const MOST_FLIGHTS: usize = 12_000;
/// The network service's events may come before the page's, or belong to a request that is not recorded.
const MOST_EARLY: usize = 300;
/// A longer body of a request goes to a file.
const LONGEST_INLINE: usize = 4096;
const LONGEST_URL: usize = 16_000;
const MOST_ORIGINAL_BYTES: usize = 8 << 20;
const EXCHANGE: &str = "url method timestamp requestHeaders status statusText mimeType responseHeaders protocol timing durationMs \
    remoteIPAddress remotePort securityState securityDetails associatedCookies blockedSetCookies withheld hasPostData \
    postData postDataPath postDataState postDataBytes fromDiskCache fromServiceWorker";

/// The requests under way, and what a replay needs of earlier ones.
#[derive(Default)]
pub struct Flights {
    /// By the request's number.
    flying: BTreeMap<u64, Flight>,
    numbers: HashMap<String, u64>,
    early: VecDeque<(String, String, Value)>,
    /// What was sent, with its credentials. It never reaches the disk.
    originals: BTreeMap<u64, String>,
    original_bytes: usize,
}

#[derive(Default)]
pub(super) struct Flight {
    /// Its line so far, as JSON text, which takes a tenth of the memory.
    row: String,
    capture: u32,
    chrome_id: String,
    /// On Chrome's clock, in seconds.
    began: f64,
    pub url: String,
    pub is_open: bool,
    pub reveals: bool,
    /// How many of the network service's accounts of the request and of the response have come, and are due.
    sent: usize,
    received: usize,
    due: usize,
    has_body: bool,
    /// The end of an event stream that is not yet a whole message.
    pub stream: Vec<u8>,
}

impl Flight {
    fn row(&self) -> Value {
        serde_json::from_str(&self.row).unwrap_or_default()
    }
}

impl Flights {
    pub fn rows(&self) -> impl Iterator<Item = Value> {
        self.flying.values().map(Flight::row)
    }

    pub fn row(&self, number: u64) -> Option<Value> {
        self.flying.get(&number).map(Flight::row)
    }

    pub fn count(&self) -> usize {
        self.flying.len()
    }

    /// `{url, headers, postData}`, if something of them was withheld and this hub still knows it.
    pub fn original(&self, number: u64) -> Option<Value> {
        serde_json::from_str(self.originals.get(&number)?).ok()
    }

    pub(super) fn find(&mut self, chrome_id: &Value) -> Option<(u64, &mut Flight)> {
        let number = *self.numbers.get(text(chrome_id))?;
        Some((number, self.flying.get_mut(&number)?))
    }

    fn keep_original(&mut self, number: u64, more: Value) {
        let mut original = self.original(number).unwrap_or(json!({}));
        merge(&mut original, more);
        let original = original.to_string();
        self.original_bytes += original.len();
        self.original_bytes -= self.originals.insert(number, original).map_or(0, |old| old.len());
        while self.original_bytes > MOST_ORIGINAL_BYTES {
            self.original_bytes -= self.originals.pop_first().map_or(self.original_bytes, |(_, old)| old.len());
        }
    }
}

impl State {
    fn land(&mut self, folder: &Folder, number: u64) {
        let Some(flight) = self.flights.flying.remove(&number) else { return };
        self.flights.numbers.remove(&flight.chrome_id);
        let row = flight.row();
        match self.traffic.append(folder, &row) {
            Ok(span) => self.index.add(&row, span),
            Err(error) => self.miss_for(flight.capture, &error),
        }
    }

    pub fn land_all(&mut self, folder: &Folder, capture: u32) {
        let own = self.flights.flying.iter().filter(|(_, flight)| flight.capture == capture);
        own.map(|(number, _)| *number).collect::<Vec<_>>().into_iter().for_each(|number| self.land(folder, number));
    }
}

impl Recorder<'_> {
    pub(super) fn request(&mut self) {
        let (method, params) = (std::mem::take(&mut self.event.method), self.event.params.take());
        let known = self.state.flights.find(&params["requestId"]).map(|(number, _)| number);
        let is_first = matches!(method.as_str(), "Network.requestWillBeSent" | "Network.webSocketCreated");
        let Some(number) = known.or_else(|| is_first.then(|| self.begin(&params)).flatten()) else {
            if method.ends_with("ExtraInfo") {
                self.hold_back(method, params);
            }
            return;
        };
        let Some(mut flight) = self.state.flights.flying.remove(&number) else { return };
        let mut row = flight.row();
        self.follow(number, &mut flight, &mut row, &method, params);
        if is_first {
            let early = std::mem::take(&mut self.state.flights.early);
            let (own, others): (VecDeque<_>, _) = early.into_iter().partition(|(id, ..)| *id == flight.chrome_id);
            self.state.flights.early = others;
            own.into_iter().for_each(|(_, method, params)| self.follow(number, &mut flight, &mut row, &method, params));
        }
        let is_over = flight.has_body && flight.received >= flight.due;
        flight.row = row.to_string();
        self.state.flights.flying.insert(number, flight);
        let oldest = self.state.flights.flying.keys().next().filter(|_| self.state.flights.count() > MOST_FLIGHTS);
        if let Some(number) = is_over.then_some(number).or(oldest.copied()) {
            self.state.land(self.folder, number);
        }
    }

    fn hold_back(&mut self, method: String, params: Value) {
        let early = &mut self.state.flights.early;
        early.push_back((text(&params["requestId"]).into(), method, params));
        early.drain(..early.len().saturating_sub(MOST_EARLY));
    }

    fn begin(&mut self, params: &Value) -> Option<u64> {
        let url = params["request"]["url"].as_str().unwrap_or(text(&params["url"]));
        let access = self.access(url);
        let is_seen = match params["type"] == "Document" && access == Access::Open {
            true => true,
            false => access != Access::Denied && self.is_in_the_open(&params["documentURL"]),
        };
        if !is_seen || self.state.index.count() >= MOST_ROWS {
            self.state.miss(self.capture, if is_seen { "journal_full" } else { "closed_sites" });
            return None;
        }
        self.state.record.last_request += 1;
        let (number, redactor) = (self.state.record.last_request, &mut self.state.redactor);
        let mut row = json!({
            "v": VERSION, "requestId": format!("r{number}"), "capture": self.capture, "tabId": self.tab,
            "resourceType": params["type"].as_str().unwrap_or(if params["url"].is_string() { "WebSocket" } else { "Other" }),
            "documentURL": redactor.url(params["documentURL"].as_str().unwrap_or(&self.event.page)),
            "initiatorType": params["initiator"]["type"], "pending": true,
        });
        merge(&mut row, pick(params, "frameId loaderId"));
        self.event.worker.as_ref().inspect(|worker| row["worker"] = redactor.url(worker).into());
        // Who leads to an open page may be a closed one.
        if self.access(&self.event.page) == Access::Open {
            row["initiator"] = exchange::initiator(&mut self.state.redactor, &params["initiator"]);
        }
        let chrome_id = text(&params["requestId"]).to_owned();
        self.state.flights.numbers.insert(chrome_id.clone(), number);
        let flight = Flight { row: row.to_string(), capture: self.capture, chrome_id, ..Flight::default() };
        self.state.flights.flying.insert(number, flight);
        Some(number)
    }

    fn follow(&mut self, id: u64, flight: &mut Flight, row: &mut Value, method: &str, params: Value) {
        let hops = items(&row["redirectChain"]).len();
        match method {
            "Network.requestWillBeSent" => {
                if params["redirectResponse"].is_object() {
                    self.answer(flight, row, &params["redirectResponse"]);
                    exchange::close(row, flight.began, number(&params["timestamp"]));
                    flight.due += usize::from(params["redirectHasExtraInfo"] == true);
                    if params["redirectHasExtraInfo"] != true {
                        (flight.sent, flight.received, flight.due) = (hops + 1, hops + 1, hops + 1);
                    }
                    let chain = items(&row["redirectChain"]).iter().cloned().chain([pick(row, EXCHANGE)]).collect();
                    EXCHANGE.split_whitespace().for_each(|name| drop(remove(row, name)));
                    row["redirectChain"] = chain;
                }
                self.ask(id, flight, row, &params["request"], &params);
            }
            "Network.webSocketCreated" => {
                self.ask(id, flight, row, &json!({ "url": params["url"], "method": "GET" }), &params)
            }
            "Network.webSocketWillSendHandshakeRequest" => {
                flight.began = number(&params["timestamp"]);
                if flight.is_open {
                    exchange::add_sent(row, (!flight.reveals).then_some(&mut self.state.redactor), &params["request"]);
                }
            }
            "Network.webSocketHandshakeResponseReceived" => {
                self.answer(flight, row, &params["response"]);
                exchange::close(row, flight.began, number(&params["timestamp"]));
            }
            "Network.webSocketClosed" => {
                flight.has_body = true;
                row["failed"] = (row["status"] != 101).into();
                self.end(row);
            }
            "Network.responseReceived" => {
                self.answer(flight, row, &params["response"]);
                flight.due += usize::from(params["hasExtraInfo"] == true);
                params["type"].as_str().inspect(|kind| row["resourceType"] = json!(kind));
            }
            "Network.requestServedFromCache" => row["fromMemoryCache"] = true.into(),
            "Network.requestWillBeSentExtraInfo" | "Network.responseReceivedExtraInfo" => {
                let is_request = method.contains("request");
                let count = if is_request { &mut flight.sent } else { &mut flight.received };
                if *count > hops {
                    // It is about the next hop, of which the page has not told yet.
                    return self.hold_back(method.into(), params);
                }
                let hop = if *count < hops { &mut row["redirectChain"][*count] } else { row };
                *count += 1;
                let is_revealed = self.reveals(text(&hop["url"]));
                let redactor = (!is_revealed).then_some(&mut self.state.redactor);
                match (hop.get("withheld").is_some(), is_request) {
                    (true, _) => {}
                    (_, true) => exchange::add_sent(hop, redactor, &params),
                    (_, false) => exchange::add_received(hop, redactor, &params),
                }
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                merge(row, pick(&params, "encodedDataLength blockedReason"));
                // Chrome also calls it an abort when a page has no more use for a good answer, or the answer has no body.
                if params["canceled"] == true && row["status"].as_u64().is_some_and(|status| status < 400) {
                    row["canceled"] = (!is_bodiless(row)).into();
                } else if let Some(error) = params["errorText"].as_str() {
                    merge(row, json!({ "failed": true, "failReason": error }));
                    params["corsErrorStatus"]["corsError"].as_str().inspect(|error| row["corsError"] = json!(error));
                }
                exchange::close(row, flight.began, number(&params["timestamp"]));
                self.end(row);
            }
            probe::POST_DATA => {
                let first = if hops > 0 { &mut row["redirectChain"][0] } else { row };
                self.keep_payload(id, flight.reveals, first, &params);
            }
            probe::BODY => {
                flight.has_body = true;
                self.keep_body(id, flight, row, &params);
            }
            _ => {}
        }
    }

    fn end(&self, row: &mut Value) {
        remove(row, "pending");
        row["finishedAt"] = iso(self.event.time).into();
    }

    fn ask(&mut self, id: u64, flight: &mut Flight, row: &mut Value, request: &Value, params: &Value) {
        let url = clipped(text(&request["url"]), LONGEST_URL);
        (flight.began, flight.is_open) = (number(&params["timestamp"]), self.access(&url) == Access::Open);
        flight.reveals = self.reveals(&url);
        let redactor = &mut self.state.redactor;
        let headers =
            flight.is_open.then(|| exchange::headers((!flight.reveals).then_some(redactor), &request["headers"]));
        flight.url = if flight.reveals { url.clone() } else { self.state.redactor.url(&url) };
        let time = params["wallTime"].as_f64().map_or(self.event.time, |seconds| seconds * 1000.0);
        merge(row, json!({ "url": flight.url, "method": request["method"], "timestamp": iso(time) }));
        let Some(headers) = headers else { return row["withheld"] = "site_not_allowed".into() };
        // A replay begins where the page did.
        if row.get("redirectChain").is_none() && (is_redacted(&flight.url) || is_redacted(&headers.to_string())) {
            self.state.flights.keep_original(id, json!({ "url": url, "headers": request["headers"] }));
        }
        row["requestHeaders"] = headers;
        if request["hasPostData"] == true {
            row["hasPostData"] = true.into();
            self.keep_payload(id, flight.reveals, row, request);
        }
    }

    fn answer(&mut self, flight: &Flight, row: &mut Value, response: &Value) {
        if !flight.is_open {
            return merge(row, pick(&exchange::response(response), exchange::OUTLINE));
        }
        // The network service's account, if it came first, is the fuller one.
        let (fuller, was_revalidated) = (remove(row, "responseHeaders"), row["status"] == 304);
        merge(row, exchange::response(response));
        let redactor = (!flight.reveals).then_some(&mut self.state.redactor);
        row["responseHeaders"] = exchange::headers(redactor, &response["headers"]);
        merge(&mut row["responseHeaders"], fuller);
        if was_revalidated {
            row["status"] = 304.into();
        }
    }

    fn keep_payload(&mut self, id: u64, reveals: bool, row: &mut Value, told: &Value) {
        if row.get("withheld").is_some() {
            return;
        }
        let Some(sent) = told["postData"].as_str() else {
            return row["postDataState"] = if told["size"].is_u64() { "too_large" } else { "unavailable" }.into();
        };
        let pieces =
            items(&told["postDataEntries"]).iter().filter_map(|it| BASE64_STANDARD.decode(text(&it["bytes"])).ok());
        let is_binary = told["base64Encoded"] == true
            || sent.contains('\0')
            || String::from_utf8(pieces.flatten().collect()).is_err();
        // Chrome leaves the files of a form out of what it tells.
        let lacks_files =
            text(&row["requestHeaders"]["content-type"]).starts_with("multipart/") && sent.contains("; filename=\"");
        let state = if is_binary {
            "binary"
        } else if lacks_files {
            "partial"
        } else {
            "stored"
        };
        merge(row, json!({ "postDataState": state, "postDataBytes": sent.len() }));
        if is_binary {
            return;
        }
        let shown = if reveals { sent.into() } else { self.state.redactor.text(sent) };
        if shown != sent {
            self.state.flights.keep_original(id, json!({ "postData": sent }));
        }
        if shown.len() <= LONGEST_INLINE {
            return row["postData"] = shown.into();
        }
        match self.folder.save_body(&format!("r{id}-request.txt"), shown.as_bytes()) {
            Ok(path) => merge(row, json!({ "postDataPath": path, "postDataCredentials": tags(&shown) })),
            Err(error) => row["postDataState"] = Shortage::of(&error).word().into(),
        }
    }

    fn keep_body(&mut self, id: u64, flight: &Flight, row: &mut Value, told: &Value) {
        let size = number(&told["size"]);
        row["bodyBytes"] = told["size"].clone();
        let state = match told["body"].as_str() {
            _ if !flight.is_open => "site_not_allowed",
            _ if row["mimeType"] == "text/event-stream" => "stream",
            Some("") if size == 0.0 => "empty",
            Some("") => "evicted",
            Some(body) => self.store_body(id, flight, row, body, told["base64Encoded"] == true),
            None if row["status"].is_null() || is_bodiless(row) || row["resourceType"] == "Preflight" => "empty",
            None if row["failed"] == true => "load_failed",
            None if row["canceled"] == true => "canceled",
            None => text(&told["lack"]),
        };
        row["bodyState"] = state.into();
    }

    fn store_body(&mut self, id: u64, flight: &Flight, row: &mut Value, body: &str, is_encoded: bool) -> &'static str {
        let bytes = if is_encoded { BASE64_STANDARD.decode(body).unwrap_or_default() } else { body.into() };
        row["bodyBytes"] = bytes.len().into();
        // Chrome encodes any type that it does not know to be text.
        let (bytes, ending) = match String::from_utf8(bytes) {
            Ok(text) if text.contains('\0') => (text.into_bytes(), "bin"),
            Ok(text) if flight.reveals => (text.into_bytes(), "txt"),
            Ok(body) => {
                let shown = in_body(&mut self.state.redactor, text(&row["resourceType"]), &flight.url, &body);
                if shown != body {
                    merge(row, json!({ "bodyRedacted": true, "bodyCredentials": tags(&shown) }));
                }
                (shown.into_bytes(), "txt")
            }
            Err(binary) => (binary.into_bytes(), "bin"),
        };
        match self.folder.save_body(&format!("r{id}.{ending}"), &bytes) {
            Ok(path) => {
                row["bodyPath"] = path.into();
                if ending == "bin" { "binary" } else { "stored" }
            }
            Err(error) => Shortage::of(&error).word(),
        }
    }
}

fn is_bodiless(row: &Value) -> bool {
    [101.0, 204.0, 205.0].contains(&number(&row["status"]))
        || row["method"] == "HEAD"
        || row["responseHeaders"]["content-length"] == "0"
}

fn tags(text: &str) -> Vec<&str> {
    tags_in(text).collect::<std::collections::BTreeSet<_>>().into_iter().take(100).collect()
}
