//! A tab's recent console messages and uncaught errors.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::Value;
use tabclaw_protocol::text::clipped;

use super::text_of;

const MOST_MESSAGES: usize = 1000;
const LONGEST_MESSAGE: usize = 2000;

#[derive(Clone, Debug, Serialize)]
pub struct Message {
    /// `log`, `error` and so on, or `exception`.
    pub level: String,
    pub text: String,
    pub url: String,
    pub line: u64,
    pub timestamp: f64,
    #[serde(skip)]
    pub tick: u64,
    #[serde(skip)]
    pub is_from_earlier_page: bool,
}

#[derive(Default)]
pub struct Console {
    pub messages: VecDeque<Message>,
}

impl Console {
    pub(super) fn record(&mut self, tick: u64, params: &Value) {
        let details = &params["exceptionDetails"];
        let (level, text, place) = if details.is_object() {
            let thrown = Some(&details["exception"]).filter(|thrown| thrown.is_object());
            ("exception".into(), thrown.map_or_else(|| text_of(&details["text"]), describe), details)
        } else {
            let parts: Vec<String> = params["args"].as_array().into_iter().flatten().map(describe).collect();
            (text_of(&params["type"]), parts.join(" "), &params["stackTrace"]["callFrames"][0])
        };
        self.messages.push_back(Message {
            level,
            text: clipped(&text, LONGEST_MESSAGE),
            url: clipped(&text_of(&place["url"]), 300),
            line: place["lineNumber"].as_u64().unwrap_or_default() + 1,
            timestamp: params["timestamp"].as_f64().unwrap_or_default(),
            tick,
            is_from_earlier_page: false,
        });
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
