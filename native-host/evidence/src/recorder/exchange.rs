//! One request and its response, as fields of a journal's line. A redirect makes several of these.

use serde_json::{Value, json};

use crate::json::{fields, items, merge, number, pick, rounded, text};
use crate::redact::Redactor;

const MOST_CALLS: usize = 8;
/// All that the page itself could learn of a site that is not allowed.
pub const OUTLINE: &str = "status statusText mimeType protocol timing";

/// `None` keeps credentials.
pub fn headers(redactor: Option<&mut Redactor>, headers: &Value) -> Value {
    match redactor {
        Some(redactor) => redactor.headers(headers),
        None => fields(headers).map(|(name, value)| (name.to_lowercase(), value.clone())).collect(),
    }
}

/// Takes Chrome's `Response`.
pub fn response(told: &Value) -> Value {
    let mut out = pick(told, "status statusText mimeType protocol remoteIPAddress remotePort securityState");
    for flag in
        ["fromDiskCache", "fromServiceWorker", "fromPrefetchCache"].into_iter().filter(|flag| told[flag] == true)
    {
        out[flag] = true.into();
    }
    if told["securityDetails"].is_object() {
        out["securityDetails"] = pick(&told["securityDetails"], "protocol cipher subjectName issuer validFrom validTo");
    }
    if told["timing"].is_object() {
        let names = "dnsStart dnsEnd connectStart connectEnd sslStart sslEnd sendStart sendEnd receiveHeadersEnd";
        let taken = names.split(' ').filter(|name| number(&told["timing"][name]) >= 0.0);
        out["timing"] = taken.map(|name| (name, rounded(number(&told["timing"][name])))).collect();
        out["timing"]["requestTime"] = told["timing"]["requestTime"].clone();
    }
    out
}

/// Ends an exchange at `ended`, on Chrome's clock in seconds.
pub fn close(exchange: &mut Value, began: f64, ended: f64) {
    exchange["durationMs"] = rounded((ended - began).max(0.0) * 1000.0).into();
    if let Some(sent) = exchange.get_mut("timing").map(|timing| crate::json::remove(timing, "requestTime")) {
        exchange["timing"]["queued"] = rounded((number(&sent) - began).max(0.0) * 1000.0).into();
    }
}

/// Lines and columns count from 1.
pub fn initiator(redactor: &mut Redactor, told: &Value) -> Value {
    let place = |redactor: &mut Redactor, told: &Value| {
        let from_one = |name: &str| told[name].as_u64().map(|number| number + 1);
        let place = json!({
            "functionName": told["functionName"], "url": told["url"].as_str().map(|url| redactor.url(url)),
            "line": from_one("lineNumber"), "column": from_one("columnNumber"),
        });
        pick(&place, "functionName url line column")
    };
    let stacks = std::iter::successors(Some(&told["stack"]), |stack| stack.get("parent"));
    // Tabclaw's own wrappers have no address.
    let calls = stacks.flat_map(|stack| items(&stack["callFrames"])).filter(|call| call["url"] != "");
    let calls: Vec<Value> = calls.take(MOST_CALLS).map(|call| place(redactor, call)).collect();
    let mut out = pick(told, "type");
    merge(&mut out, calls.first().cloned().unwrap_or_else(|| place(redactor, told)));
    if calls.len() > 1 {
        out["stack"] = calls.into();
    }
    out
}

/// What the network service says was really sent: all headers, and the cookies that were held back.
pub fn add_sent(exchange: &mut Value, redactor: Option<&mut Redactor>, told: &Value) {
    merge(&mut exchange["requestHeaders"], headers(redactor, &told["headers"]));
    let cookies = items(&told["associatedCookies"]).iter().map(|each| {
        let mut cookie = pick(&each["cookie"], "name domain path httpOnly secure sameSite");
        if !items(&each["blockedReasons"]).is_empty() {
            cookie["blockedReasons"] = each["blockedReasons"].clone();
        }
        cookie
    });
    if !items(&told["associatedCookies"]).is_empty() {
        exchange["associatedCookies"] = cookies.take(200).collect();
    }
}

/// The same for the response, which also tells the status of one that CORS hid from the page.
pub fn add_received(exchange: &mut Value, redactor: Option<&mut Redactor>, told: &Value) {
    if !exchange["responseHeaders"].is_object() {
        exchange["responseHeaders"] = json!({});
    }
    merge(&mut exchange["responseHeaders"], headers(redactor, &told["headers"]));
    if exchange["status"].is_null() || told["statusCode"] == 304 {
        exchange["status"] = told["statusCode"].clone();
    }
    let blocked = items(&told["blockedCookies"]).iter().map(|each| {
        json!({ "name": text(&each["cookieLine"]).split_once('=').map(|(name, _)| name), "blockedReasons": each["blockedReasons"] })
    });
    if !items(&told["blockedCookies"]).is_empty() {
        exchange["blockedSetCookies"] = blocked.collect();
    }
}
