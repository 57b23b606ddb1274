//! A tab's recent console messages and uncaught errors.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::{Value, json};
use tabclaw_protocol::text::clipped;

use super::{Frame, Live, text_of};

const MOST_MESSAGES: usize = 1000;
const LONGEST_MESSAGE: usize = 2000;
const MOST_CALLS: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub struct Message {
    /// `log`, `error` and so on, or `exception`.
    pub level: String,
    pub text: String,
    pub url: String,
    pub line: u64,
    pub column: u64,
    #[serde(rename = "scriptId")]
    pub script: String,
    /// That of the frame which logged it, or a worker's address.
    pub origin: Option<String>,
    /// The calls that led to an error or a warning, innermost first, as `{functionName, scriptId, url, line, column}`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Value>,
    pub timestamp: f64,
    #[serde(skip)]
    pub tick: u64,
    #[serde(skip)]
    pub is_from_earlier_page: bool,
}

impl Message {
    pub(super) fn of(tick: u64, params: &Value) -> Self {
        let details = &params["exceptionDetails"];
        let (level, text, trace) = if details.is_object() {
            let thrown = Some(&details["exception"]).filter(|thrown| thrown.is_object());
            ("exception".into(), thrown.map_or_else(|| text_of(&details["text"]), describe), &details["stackTrace"])
        } else {
            let parts: Vec<String> = params["args"].as_array().into_iter().flatten().map(describe).collect();
            (text_of(&params["type"]), parts.join(" "), &params["stackTrace"])
        };
        // Tabclaw's own wrappers have no address.
        let calls = || trace["callFrames"].as_array().into_iter().flatten().filter(|call| call["url"] != "");
        let place = calls().next().unwrap_or(details);
        let url = |place: &Value| clipped(&text_of(&place["url"]), LONGEST_MESSAGE);
        let from_one = |number: &Value| number.as_u64().unwrap_or_default() + 1;
        let call = |call: &Value| {
            let (line, column) = (from_one(&call["lineNumber"]), from_one(&call["columnNumber"]));
            json!({
                "functionName": call["functionName"], "scriptId": call["scriptId"], "url": url(call), "line": line,
                "column": column,
            })
        };
        let is_trouble = matches!(level.as_str(), "exception" | "error" | "assert" | "warning" | "trace");
        Self {
            level,
            text: clipped(&text, LONGEST_MESSAGE),
            url: url(place),
            line: from_one(&place["lineNumber"]),
            column: from_one(&place["columnNumber"]),
            script: text_of(&place["scriptId"]),
            origin: None,
            stack: calls().take(if is_trouble { MOST_CALLS } else { 0 }).map(call).collect(),
            timestamp: params["timestamp"].as_f64().unwrap_or_default(),
            tick,
            is_from_earlier_page: false,
        }
    }
}

impl Live {
    pub(super) fn origin_of_message(&self, session: Option<&str>, params: &Value) -> Option<String> {
        let id = params["executionContextId"].as_u64().or(params["exceptionDetails"]["executionContextId"].as_u64());
        let is_it = |frame: &&Frame| {
            frame.session.as_deref() == session && frame.main.as_ref().is_some_and(|main| Some(main.id) == id)
        };
        let worker = || Some(self.tap.as_ref()?.workers.get(session?)?.1.clone());
        self.frames.values().find(is_it).map(|frame| frame.origin.clone()).or_else(worker)
    }
}

#[derive(Default)]
pub struct Console {
    pub messages: VecDeque<Message>,
}

impl Console {
    pub(super) fn record(&mut self, message: Message) {
        self.messages.push_back(message);
        if self.messages.len() > MOST_MESSAGES {
            self.messages.pop_front();
        }
    }

    pub(super) fn turn_page(&mut self) {
        self.messages.iter_mut().for_each(|message| message.is_from_earlier_page = true);
    }

    /// Chrome tells the present page's messages again to each debugger that attaches.
    pub(super) fn forget_page(&mut self) {
        self.messages.retain(|message| message.is_from_earlier_page);
    }
}

/// A remote object as the console would show it.
fn describe(object: &Value) -> String {
    let properties = object["preview"]["properties"]
        .as_array()
        .filter(|_| object["subtype"] != "error" && object["subtype"] != "node");
    match (&object["value"], properties) {
        (Value::String(text), _) => text.clone(),
        (_, Some(properties)) => {
            let is_array = object["subtype"] == "array";
            let named =
                |property: &Value| if is_array { String::new() } else { format!("{}: ", text_of(&property["name"])) };
            let items: Vec<String> =
                properties.iter().map(|property| named(property) + &text_of(&property["value"])).collect();
            let more = if object["preview"]["overflow"] == true { ", …" } else { "" };
            if is_array { format!("[{}{more}]", items.join(", ")) } else { format!("{{{}{more}}}", items.join(", ")) }
        }
        _ if object["type"] == "undefined" => "undefined".into(),
        (value, _) => object["description"].as_str().map_or_else(|| value.to_string(), str::to_owned),
    }
}
