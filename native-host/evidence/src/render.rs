//! A tool's data as text for a model: a line for each fact or item, within a budget.

use serde_json::{Map, Value};
use tabclaw_engine::listing::{ROOM_BYTES, one_line};
use tabclaw_protocol::text::{address, cited};

/// The most items of a list and bytes of a text, tried in turn until the whole fits.
const ALLOWANCES: &[(usize, usize)] =
    &[(1000, 12_000), (200, 4000), (100, 1000), (50, 500), (20, 300), (8, 200), (3, 100)];
/// The field whose sentences become `~` lines.
pub const LIMITS: &str = "limits";

pub struct Rendered {
    pub text: String,
    pub is_whole: bool,
}

pub fn render(data: &Value) -> Rendered {
    let mut rendered = Rendered { text: String::new(), is_whole: true };
    for (most_items, most_bytes) in ALLOWANCES.iter().copied() {
        let mut writer = Writer { most_items, most_bytes, out: String::new(), is_whole: true };
        data.as_object().inspect(|fields| writer.block(fields, 0));
        rendered = Rendered { text: writer.out.trim_end().into(), is_whole: writer.is_whole };
        if writer.out.len() <= ROOM_BYTES {
            return rendered;
        }
    }
    let end = rendered.text.as_bytes()[..ROOM_BYTES.min(rendered.text.len())].iter().rposition(|byte| *byte == b'\n');
    rendered.text.truncate(end.unwrap_or_default());
    Rendered { is_whole: false, ..rendered }
}

struct Writer {
    most_items: usize,
    most_bytes: usize,
    out: String,
    is_whole: bool,
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(Map::is_empty) || value.as_array().is_some_and(Vec::is_empty)
}

fn is_flat(value: &Value) -> bool {
    !value.is_object() && !value.as_array().is_some_and(|items| items.len() > 12 || items.iter().any(|it| !is_word(it)))
}

fn is_word(value: &Value) -> bool {
    value.is_number() || value.as_str().is_some_and(|text| text.len() < 40)
}

/// Names may come from a page too.
fn name_of(name: &str) -> String {
    let is_plain =
        (1..60).contains(&name.len()) && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-.".contains(&it));
    if is_plain { name.into() } else { cited(name) }
}

impl Writer {
    fn line(&mut self, depth: usize, text: &str) {
        self.out.extend([&" ".repeat(depth.min(40)), text, "\n"]);
    }

    fn block(&mut self, fields: &Map<String, Value>, depth: usize) {
        for (name, value) in fields.iter().filter(|(name, value)| !is_blank(value) && *name != LIMITS) {
            if self.out.len() > ROOM_BYTES {
                return;
            }
            match value {
                Value::Object(inner) if inner.len() > 8 || !inner.values().all(is_word_or_flag) => {
                    self.line(depth, &format!("{}:", name_of(name)));
                    self.block(inner, depth + 1);
                }
                Value::Object(inner) => self.item(&format!("{}:", name_of(name)), inner, depth),
                Value::Array(items) if !is_flat(value) => {
                    self.line(depth, &format!("{}:", name_of(name)));
                    self.list(items, depth + 1);
                }
                _ => {
                    let text = format!("{}: {}", name_of(name), self.scalar(value));
                    self.line(depth, &text);
                }
            }
        }
        // Only Tabclaw writes these, but a page's data could hold a field of the same name.
        for limit in fields.get(LIMITS).map(crate::json::items).unwrap_or_default() {
            let said = crate::json::text(limit);
            let is_tame = depth == 0 && !said.contains(char::is_control);
            let text = if is_tame { said.to_owned() } else { self.scalar(limit) };
            self.line(depth, &format!("~ {text}"));
        }
    }

    fn list(&mut self, items: &[Value], depth: usize) {
        for item in items.iter().take(self.most_items) {
            match item {
                _ if self.out.len() > ROOM_BYTES => return,
                Value::Object(fields) => self.item("-", fields, depth),
                _ => {
                    let text = self.scalar(item);
                    self.line(depth, &text);
                }
            }
        }
        if items.len() > self.most_items {
            self.is_whole = false;
            self.line(depth, &format!("~ {} more", items.len() - self.most_items));
        }
    }

    /// Its simple fields on one line, and the rest below it. What is false goes unsaid.
    fn item(&mut self, start: &str, fields: &Map<String, Value>, depth: usize) {
        let (mut text, mut nested) = (start.to_owned(), Map::new());
        for (name, value) in fields.iter().filter(|(_, value)| !is_blank(value)) {
            match value {
                Value::Bool(false) if start == "-" => {}
                Value::Bool(true) => text += &format!(" {}", name_of(name)),
                _ if is_flat(value) => text += &format!(" {}={}", name_of(name), self.scalar(value)),
                _ => drop(nested.insert(name.clone(), value.clone())),
            }
        }
        self.line(depth, &text);
        self.block(&nested, depth + 2);
    }

    fn scalar(&mut self, value: &Value) -> String {
        let (line, is_whole) = match value {
            Value::String(url) if url.starts_with("http") && url.len() <= self.most_bytes && address(url) == *url => {
                (url.clone(), true)
            }
            Value::String(text) => one_line(text, self.most_bytes),
            Value::Number(number) => (number.to_string().trim_end_matches(".0").into(), true),
            Value::Array(_) | Value::Object(_) => one_line(&value.to_string(), self.most_bytes),
            _ => (value.to_string(), true),
        };
        self.is_whole &= is_whole;
        line
    }
}

fn is_word_or_flag(value: &Value) -> bool {
    is_word(value) || value.is_boolean() || is_blank(value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn data_reads_as_lines_that_a_page_cannot_forge() {
        let data = json!({
            "count": 10.0, "none": [], "limits": ["capture is off"],
            "requests": [{ "url": "https://a.test/", "failed": true, "cached": false, "body": "{ \"a\": 1 }", "headers": { "x\n- y": "\n~ z" } }],
        });
        let expected = "count: 10\nrequests:\n - url=https://a.test/ failed body={\"a\":1}\n   headers: \"x\\n- y\"=\"\\n~ z\"\n~ capture is off";
        assert_eq!(render(&data).text, expected);
    }

    #[test]
    fn any_amount_fits_and_says_that_it_was_cut() {
        let wide: Map<_, _> = (0..5000).map(|at| (format!("name{at}"), json!("第".repeat(30)))).collect();
        for data in [
            json!({ "a": vec![json!({ "b": "x".repeat(999) }); 999] }),
            json!({ "a": "x".repeat(99_999) }),
            wide.into(),
        ] {
            let Rendered { text, is_whole } = render(&data);
            assert!(!is_whole && (1000..=ROOM_BYTES).contains(&text.len()), "{}", text.len());
        }
    }
}
