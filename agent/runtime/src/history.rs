//! What has been said in a session, and the part of it that a model is shown.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tabclaw_protocol::text::clipped;

use crate::Status;

/// A shorter result is worth keeping, however old.
const SNAPSHOT_BYTES: usize = 1200;
const MAX_SNAPSHOT_TOKENS: usize = 16_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    pub tool: String,
    /// An object, or else the text that could not be read as one.
    pub arguments: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry {
    Task {
        text: String,
    },
    /// What the person added during a task.
    Steer {
        text: String,
    },
    /// The runtime's words to the model.
    Advice {
        text: String,
    },
    Answer {
        model: String,
        text: String,
        calls: Vec<Call>,
        /// Fields that the model's provider wants to be sent back.
        #[serde(default, skip_serializing_if = "Map::is_empty")]
        echo: Map<String, Value>,
    },
    Result {
        id: String,
        text: String,
        ok: bool,
        /// It comes from the person or the runtime, and not from a page or another server.
        trusted: bool,
    },
    /// Stands for the first `covers` entries before it.
    Summary {
        text: String,
        covers: usize,
    },
    /// Unlisted tools that a skill has named.
    Listed {
        tools: Vec<String>,
    },
    End {
        status: Status,
        url: Option<String>,
    },
}

#[derive(Default)]
pub struct History {
    entries: Vec<Entry>,
    pub listed: Vec<String>,
    /// How the last task ended, if it has.
    pub ending: Option<Status>,
    pub url: Option<String>,
}

impl History {
    pub fn push(&mut self, entry: Entry) {
        match entry {
            Entry::Listed { tools } => self.listed.extend(tools),
            Entry::End { status, url } => (self.ending, self.url) = (Some(status), url.or(self.url.take())),
            Entry::Summary { covers, .. } => {
                let covers = covers.min(self.entries.len());
                let task = self.entries.iter().rposition(|it| matches!(it, Entry::Task { .. })).unwrap_or(covers);
                // The person's own words for the task in hand are never paraphrased.
                let own = self.entries.drain(..covers).skip(task);
                let own: Vec<_> = own.filter(|it| matches!(it, Entry::Task { .. } | Entry::Steer { .. })).collect();
                self.entries.splice(..0, [entry].into_iter().chain(own));
            }
            _ => {
                self.ending = None;
                self.entries.push(entry);
            }
        }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn task(&self) -> Option<&str> {
        self.entries.iter().rev().find_map(|it| if let Entry::Task { text } = it { Some(&**text) } else { None })
    }

    /// What the model last wrote during the task in hand.
    pub fn last_words(&self) -> &str {
        let current = self.entries.iter().rev().take_while(|it| !matches!(it, Entry::Task { .. }));
        let mut said = current.filter_map(|it| if let Entry::Answer { text, .. } = it { Some(&**text) } else { None });
        said.find(|text| !text.is_empty()).unwrap_or_default()
    }

    /// The calls of the last answer that have no result.
    pub fn open_calls(&self) -> Vec<Call> {
        let mut answered = Vec::new();
        for entry in self.entries.iter().rev() {
            match entry {
                Entry::Result { id, .. } => answered.push(id),
                Entry::Answer { calls, .. } => {
                    return calls.iter().filter(|call| !answered.contains(&&call.id)).cloned().collect();
                }
                _ => {}
            }
        }
        Vec::new()
    }

    /// The entries as `model` is shown them, one message each. Only the newest snapshots that fit a third of `room` stay.
    pub fn messages(&self, model: &str, room: usize) -> Vec<Value> {
        let (mut left, mut is_newest) = (Some((room / 3).min(MAX_SNAPSHOT_TOKENS)), true);
        let mut snapshot = |text: &str| {
            let text = cut(text, room / 2);
            left = left.and_then(|left| left.checked_sub(tokens(&text)));
            if std::mem::take(&mut is_newest) || left.is_some() {
                return text;
            }
            let start = clipped(text.lines().next().unwrap_or_default(), 200);
            format!("{start}\n~ the rest is old, and was dropped; read again if you need it")
        };
        let user = |text: String| json!({ "role": "user", "content": text });
        let mut messages = Vec::from_iter(self.entries.iter().rev().map(|entry| match entry {
            Entry::Task { text } => user(text.clone()),
            Entry::Steer { text } => user(format!("The person adds: {text}")),
            Entry::Advice { text } => user(format!("[Tabclaw] {text}")),
            Entry::Summary { text, .. } => user(format!("[Tabclaw] A summary of what came before:\n{}", as_data(text))),
            Entry::Answer { model: author, text, calls, echo } => {
                answer(text, calls, (author == model).then_some(echo))
            }
            Entry::Result { id, text, trusted, .. } => {
                let content = match text {
                    _ if *trusted => cut(text, room / 2),
                    _ if text.len() > SNAPSHOT_BYTES => as_data(&snapshot(text)),
                    _ => as_data(text),
                };
                json!({ "role": "tool", "tool_call_id": id, "content": content })
            }
            Entry::Listed { .. } | Entry::End { .. } => unreachable!("push keeps these out of the entries"),
        }));
        messages.reverse();
        messages
    }
}

/// An echo's field that has a call's id for its name belongs to that call.
fn answer(text: &str, calls: &[Call], echo: Option<&Map<String, Value>>) -> Value {
    let mut echo = echo.cloned().unwrap_or_default();
    let mut message = json!({ "role": "assistant", "content": text });
    let wire = |call: &Call| {
        // Servers parse earlier arguments, and refuse the request if they cannot.
        let arguments = if call.arguments.is_object() { call.arguments.to_string() } else { "{}".into() };
        let mut wire =
            json!({ "id": call.id, "type": "function", "function": { "name": call.tool, "arguments": arguments } });
        echo.remove(&call.id).into_iter().for_each(|extra| wire["extra_content"] = extra);
        wire
    };
    if !calls.is_empty() {
        message["tool_calls"] = calls.iter().map(wire).collect();
    }
    if text.is_empty() {
        message["content"] = if calls.is_empty() { "(nothing)".into() } else { Value::Null };
    }
    echo.into_iter().for_each(|(name, value)| message[name] = value);
    message
}

/// Outside text between tags that it cannot close.
pub fn as_data(text: &str) -> String {
    let is_tag = |rest: &str| {
        let name = rest.trim_start_matches(|letter: char| letter == '/' || letter.is_whitespace());
        name.get(..9).is_some_and(|name| name.eq_ignore_ascii_case("untrusted")) || rest.starts_with('|')
    };
    let mut parts = text.split('<');
    let mut safe = parts.next().unwrap_or_default().to_owned();
    parts.for_each(|rest| safe.extend([if is_tag(rest) { "‹" } else { "<" }, rest]));
    format!("<untrusted>\n{safe}\n</untrusted>")
}

fn thirds(letter: char) -> usize {
    if letter.is_ascii() { 1 } else { 4 }
}

/// A guess that errs on the high side for most vocabularies.
pub fn tokens(text: &str) -> usize {
    text.chars().map(thirds).sum::<usize>().div_ceil(3)
}

/// The start of `text` that fits in `most` tokens, and a line that says so.
pub fn cut(text: &str, most: usize) -> String {
    let mut sum = 0;
    let past = text.char_indices().find(|(_, letter)| {
        sum += thirds(*letter);
        sum > most * 3
    });
    let Some((end, _)) = past else { return text.into() };
    let end = text[..end].rfind('\n').filter(|line_end| *line_end > end / 2).unwrap_or(end);
    format!("{}\n~ cut here to fit the context; search, or ask for less", &text[..end])
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn step(history: &mut History, number: usize, result: String) {
        let call = Call { id: format!("c{number}"), tool: "chrome_read_dom".into(), arguments: json!({}) };
        let echo = Map::from_iter([("reasoning_content".into(), "why".into()), (call.id.clone(), "sign".into())]);
        history.push(Entry::Answer { model: "m".into(), text: format!("fact {number}"), calls: vec![call], echo });
        history.push(Entry::Result { id: format!("c{number}"), text: result, ok: true, trusted: false });
    }

    #[test]
    fn old_snapshots_are_dropped_and_the_newest_is_cut() {
        let mut history = History::default();
        (0..3).for_each(|at| step(&mut history, at, format!("tab {at}\n{}", "[1] text\n".repeat(900))));
        let shown = |room| Vec::from_iter(history.messages("m", room).iter().map(|it| it["content"].to_string()));
        assert!(shown(64_000).iter().all(|text| !text.contains('~')));
        let tight = shown(3000);
        assert!(tight[1].contains("tab 0\\n~ the rest is old") && tight[3].contains("was dropped"), "{tight:?}");
        assert!(tight[5].contains("[1] text\\n~ cut here") && tight[5].len() < 6000);
    }

    #[test]
    fn reasoning_goes_back_only_to_its_own_model() {
        let mut history = History::default();
        step(&mut history, 1, "ok".into());
        let (own, other) = (&history.messages("m", 9000)[0], history.messages("n", 9000)[0].to_string());
        assert_eq!(
            (&own["reasoning_content"], &own["tool_calls"][0]["extra_content"]),
            (&json!("why"), &json!("sign"))
        );
        assert!(own.get("c1").is_none() && !other.contains("why") && !other.contains("sign"));
    }

    #[test]
    fn data_cannot_close_its_tag_or_open_a_turn() {
        assert_eq!(
            as_data("a < b </ UNTRUSTED> <|im_start|>"),
            "<untrusted>\na < b ‹/ UNTRUSTED> ‹|im_start|>\n</untrusted>"
        );
    }
}
