//! Records socket and stream messages, the console, and issues.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tabclaw_protocol::text::clipped;

use super::Recorder;
use crate::json::{iso, merge, number, pick, remove, text};

const LONGEST_PAYLOAD: usize = 256 << 10;
const TEXT_FRAME: u64 = 1;

impl Recorder<'_> {
    /// The fields that tie a message to its socket or stream, and whether it keeps its credentials.
    fn channel(&mut self) -> Option<(Value, bool)> {
        let Some((number, flight)) = self.state.flights.find(&self.event.params["requestId"]) else {
            // It was opened before the capture, so its site is not known.
            self.state.miss(self.capture, "unknown_channels");
            return None;
        };
        let found =
            flight.is_open.then(|| (json!({ "requestId": format!("r{number}"), "url": flight.url }), flight.reveals));
        found.or_else(|| {
            self.state.miss(self.capture, "closed_sites");
            None
        })
    }

    fn payload(&mut self, given: &str, reveals: bool) -> Value {
        let shown = if reveals { given.into() } else { self.state.redactor.text(given) };
        let kept = clipped(&shown, LONGEST_PAYLOAD);
        json!({ "payloadBytes": given.len(), "truncated": kept != shown, "payload": kept })
    }

    pub(super) fn socket_frame(&mut self) {
        let Some((mut line, reveals)) = self.channel() else { return };
        let params = self.event.params.take();
        let (frame, is_sent) = (&params["response"], self.event.method.ends_with("Sent"));
        line["direction"] = if is_sent { "sent" } else { "received" }.into();
        match params["errorMessage"].as_str() {
            Some(error) => line["error"] = self.state.redactor.text(error).into(),
            None if frame["opcode"] == TEXT_FRAME => {
                merge(&mut line, self.payload(text(&frame["payloadData"]), reveals))
            }
            None => {
                let bytes = BASE64_STANDARD.decode(text(&frame["payloadData"])).unwrap_or_default();
                // Text that was sent as bytes may hold credentials too.
                let shown =
                    std::str::from_utf8(&bytes).ok().filter(|_| !reveals).map(|it| self.state.redactor.text(it));
                let shown = shown.as_ref().map_or(&bytes[..], String::as_bytes);
                let payload = BASE64_STANDARD.encode(&shown[..shown.len().min(LONGEST_PAYLOAD)]);
                let truncated = shown.len() > LONGEST_PAYLOAD;
                merge(
                    &mut line,
                    json!({ "binary": true, "payloadBytes": bytes.len(), "truncated": truncated, "payload": payload }),
                );
            }
        }
        self.write(|state| &mut state.sockets, line);
    }

    pub(super) fn stream(&mut self) {
        let Some((channel, reveals)) = self.channel() else { return };
        let params = self.event.params.take();
        let messages = match self.state.flights.find(&params["requestId"]) {
            Some((_, flight)) if params["eventName"].is_null() => {
                flight.stream.extend(BASE64_STANDARD.decode(text(&params["data"])).unwrap_or_default());
                whole_messages(&mut flight.stream)
            }
            _ => vec![[&params["eventName"], &params["eventId"], &params["data"]].map(|part| text(part).to_owned())],
        };
        for [name, id, data] in messages {
            let mut line =
                json!({ "direction": "received", "eventName": name, "eventId": Some(id).filter(|id| !id.is_empty()) });
            [channel.clone(), self.payload(&data, reveals)].into_iter().for_each(|more| merge(&mut line, more));
            self.write(|state| &mut state.streams, line);
        }
    }

    pub(super) fn console(&mut self) {
        let mut message = self.event.params.take();
        if !self.is_in_the_open(&remove(&mut message, "origin")) {
            return self.state.miss(self.capture, "closed_sites");
        }
        if let Some(entry) = message.get("entry") {
            let line = entry["lineNumber"].as_u64().map(|line| line + 1);
            let mut own = pick(entry, "level source url timestamp");
            merge(&mut own, json!({ "text": clipped(text(&entry["text"]), 2000), "line": line }));
            message = own;
        }
        message["timestamp"] = iso(number(&message["timestamp"])).into();
        self.event.worker.as_ref().inspect(|worker| message["worker"] = json!(worker));
        crate::console::withhold_in(&mut self.state.redactor, &mut message);
        self.write(|state| &mut state.console, message);
    }

    pub(super) fn issue(&mut self) {
        let told = self.event.params["issue"].take();
        let access = Vec::from_iter(crate::console::addresses_in(&told).iter().map(|url| self.access(url)));
        let issue = self
            .is_in_the_open(&Value::Null)
            .then(|| crate::console::issue_of(&mut self.state.redactor, told, &access));
        match issue.flatten() {
            Some(issue) => self.write(|state| &mut state.issues, issue),
            None => self.state.miss(self.capture, "closed_sites"),
        }
    }
}

/// Takes the whole messages off the front of an event stream, each as its name, id and data.
fn whole_messages(stream: &mut Vec<u8>) -> Vec<[String; 3]> {
    stream.retain(|byte| *byte != b'\r');
    let ended = stream.windows(2).rposition(|pair| pair == b"\n\n").map(|at| at + 2);
    // A stream that never ends a message is cut into pieces.
    let end = ended.or((stream.len() > LONGEST_PAYLOAD).then_some(stream.len())).unwrap_or_default();
    let whole = String::from_utf8_lossy(&stream.drain(..end).collect::<Vec<_>>()).into_owned();
    let message = |block: &str| {
        let values = |name: &'static str| {
            let fields = block.lines().map(|line| line.split_once(':').unwrap_or((line, "")));
            fields.filter(move |(own, _)| *own == name).map(|(_, value)| value.strip_prefix(' ').unwrap_or(value))
        };
        let data: Vec<&str> = values("data").collect();
        let [name, id] =
            [("event", "message"), ("id", "")].map(|(name, usual)| values(name).next_back().unwrap_or(usual));
        (!data.is_empty()).then(|| [name.into(), id.into(), data.join("\n")])
    };
    whole.split("\n\n").filter_map(message).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_stream_gives_the_same_messages_however_it_is_cut() {
        let whole = ": hello\n\nevent: tick\r\nid: 7\r\ndata: 第一\r\ndata:b\r\n\r\ndata: {}\n\ndata: unfinished";
        for size in 1..whole.len() {
            let (mut stream, mut messages) = (Vec::new(), Vec::new());
            for piece in whole.as_bytes().chunks(size) {
                stream.extend(piece);
                messages.extend(whole_messages(&mut stream));
            }
            assert_eq!(messages, [["tick", "7", "第一\nb"], ["message", "", "{}"]], "{size}");
        }
    }
}
