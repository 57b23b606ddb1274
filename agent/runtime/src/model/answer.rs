//! Puts a model's answer together from its chunks.

use serde_json::{Map, Value};
use tabclaw_link::random_hex;

use super::repair;
use crate::history::{Call, Entry};

const MAX_CALLS: usize = 32;

#[derive(Debug, Default)]
pub struct Answer {
    pub model: String,
    pub text: String,
    pub calls: Vec<Call>,
    echo: Map<String, Value>,
    /// It ran into the limit on its length.
    pub is_cut: bool,
}

impl Answer {
    pub fn entry(&self) -> Entry {
        let Self { model, text, calls, echo, .. } = self;
        Entry::Answer { model: model.clone(), text: text.clone(), calls: calls.clone(), echo: echo.clone() }
    }
}

#[derive(Default)]
struct CallParts {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra: Value,
}

#[derive(Default)]
pub struct Parts {
    text: String,
    reasoning_content: String,
    reasoning_details: Vec<Value>,
    calls: Vec<CallParts>,
    finish_reason: Option<String>,
    pub usage: Value,
    /// What has arrived of a line that has not been shown.
    unshown: String,
    has_begun: bool,
}

impl Parts {
    pub fn of_text(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub fn has_ended(&self) -> bool {
        self.finish_reason.is_some()
    }

    pub fn all_text(&self) -> String {
        self.calls.iter().fold(self.text.clone() + &self.reasoning_content, |all, it| all + &it.name + &it.arguments)
    }

    /// Takes a chunk of a stream, or a whole completion. `show` gets each line that it completes.
    pub fn add(&mut self, chunk: &Value, show: &mut dyn FnMut(&str)) {
        let choice = &chunk["choices"][0];
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        self.has_begun |= delta.is_object();
        if let Some(usage) = [&chunk["usage"], &chunk["x_groq"]["usage"]].into_iter().find(|it| it.is_object()) {
            self.usage = usage.clone();
        }
        self.finish_reason = choice["finish_reason"].as_str().map(Into::into).or(self.finish_reason.take());
        let content: String = match &delta["content"] {
            Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
            other => [text(other), text(&delta["refusal"])].concat(),
        };
        self.text += &content;
        self.reasoning_content += text(&delta["reasoning_content"]);
        delta["reasoning_details"].as_array().into_iter().flatten().for_each(|detail| self.add_detail(detail));
        delta["tool_calls"].as_array().into_iter().flatten().for_each(|call| self.add_call(call));

        self.unshown.extend([text(&delta["reasoning_content"]), text(&delta["reasoning"]), &content]);
        if let Some(end) = self.unshown.rfind('\n') {
            self.unshown.drain(..=end).as_str().lines().filter(|line| !line.trim().is_empty()).for_each(show);
        }
    }

    pub fn flush(&mut self, show: &mut dyn FnMut(&str)) {
        Some(std::mem::take(&mut self.unshown)).filter(|rest| !rest.trim().is_empty()).inspect(|rest| show(rest));
    }

    /// OpenRouter streams one block of reasoning as many, and wants it back whole.
    fn add_detail(&mut self, detail: &Value) {
        let is_same = |last: &&mut Value| {
            last["type"] == detail["type"]
                && last["index"] == detail["index"]
                && last.is_object()
                && last["data"].is_null()
        };
        let Some(last) = self.reasoning_details.last_mut().filter(is_same) else {
            return self.reasoning_details.push(detail.clone());
        };
        for (name, value) in detail.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            let is_text = matches!(name.as_str(), "text" | "summary");
            last[name] = if is_text { [text(&last[name]), text(value)].concat().into() } else { value.clone() };
        }
    }

    /// Gemini gives no index, and some servers give every call index 0, so a new id or a second name starts a call too.
    fn add_call(&mut self, part: &Value) {
        let (index, id, name) = (part["index"].as_u64(), text(&part["id"]), text(&part["function"]["name"]));
        let known = self.calls.iter().rposition(|call| call.index == index).filter(|at| {
            let call = &self.calls[*at];
            if id.is_empty() {
                name.is_empty() || call.name.is_empty() || index.is_some() && call.name == name
            } else {
                call.id == id
            }
        });
        if known.is_none() && self.calls.len() == MAX_CALLS {
            return;
        }
        let at = known.unwrap_or_else(|| {
            self.calls.push(CallParts { index, id: id.into(), ..CallParts::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        if call.name != name {
            call.name += name;
        }
        match &part["function"]["arguments"] {
            Value::Null => {}
            Value::String(more) => call.arguments += more,
            whole => call.arguments = whole.to_string(),
        }
        if !part["extra_content"].is_null() {
            call.extra = part["extra_content"].clone();
        }
    }

    pub fn answer(self, model: &str) -> Answer {
        let is_cut = self.finish_reason.as_deref() == Some("length");
        let mut answer =
            Answer { model: model.into(), text: repair::without_thinking(&self.text), is_cut, ..Answer::default() };
        let mut parts = self.calls;
        if parts.is_empty() {
            let (text, written) = repair::calls_in_text(&answer.text);
            let part = |(name, arguments)| CallParts { name, arguments, ..CallParts::default() };
            (answer.text, parts) = (text, written.into_iter().take(MAX_CALLS).map(part).collect());
        }
        for part in parts {
            // Ids are our own, since servers leave them out and repeat them. Mistral's must have nine letters and digits.
            let id = format!("c{}", random_hex(4));
            answer.echo.extend((!part.extra.is_null()).then(|| (id.clone(), part.extra)));
            let arguments = repair::arguments(&part.arguments, is_cut).unwrap_or(part.arguments.into());
            answer.calls.push(Call { id, tool: repair::name(&part.name), arguments });
        }
        if !self.reasoning_content.is_empty() {
            answer.echo.insert("reasoning_content".into(), self.reasoning_content.into());
        }
        if !self.reasoning_details.is_empty() {
            answer.echo.insert("reasoning_details".into(), self.reasoning_details.into());
        }
        answer
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn answer_to(deltas: impl IntoIterator<Item = Value>) -> Answer {
        let mut parts = Parts::default();
        deltas.into_iter().for_each(|delta| parts.add(&json!({ "choices": [{ "delta": delta }] }), &mut |_| {}));
        parts.answer("m")
    }

    fn calls_of(parts: Value) -> Vec<String> {
        let deltas = parts.as_array().unwrap().iter().map(|part| json!({ "tool_calls": [part] }));
        answer_to(deltas).calls.iter().map(|call| format!("{} {}", call.tool, call.arguments)).collect()
    }

    #[test]
    fn calls_are_told_apart_however_they_are_streamed() {
        let part = |index: Value, id: &str, name: &str, arguments: Value| json!({ "index": index, "id": id, "function": { "name": name, "arguments": arguments } });
        let (first, second, none) = (json!(r#"{"x":1}"#), json!({ "y": 2 }), Value::Null);
        for parts in [
            json!([
                part(json!(0), "1", "a", json!(r#"{"x""#)),
                part(json!(1), "2", "b", second.clone()),
                part(json!(0), "", "", json!(":1}"))
            ]),
            json!([part(none.clone(), "", "a", first.clone()), part(none, "", "b", second.clone())]),
            json!([part(json!(0), "1", "a", first), part(json!(0), "2", "b", second)]),
        ] {
            assert_eq!(calls_of(parts), [r#"a {"x":1}"#, r#"b {"y":2}"#]);
        }
    }

    #[test]
    fn streamed_reasoning_is_joined_for_sending_back() {
        let detail = |more: Value| json!({ "reasoning_details": [more] });
        let answer = answer_to([
            detail(json!({ "type": "reasoning.text", "index": 0, "text": "a" })),
            detail(json!({ "type": "reasoning.text", "index": 0, "text": "b", "signature": "s" })),
        ]);
        assert_eq!(
            answer.echo["reasoning_details"],
            json!([{ "type": "reasoning.text", "index": 0, "text": "ab", "signature": "s" }])
        );
    }
}
