//! HTML that is safe by construction: markup comes only from this program's literals, and all else is escaped.

use serde_json::Value;
use tabclaw_protocol::text::clipped;

use crate::json::{fields, items};

const LONGEST_TEXT: usize = 4000;
const DEEPEST: usize = 6;
const MOST_COLUMNS: usize = 12;

#[derive(Default)]
pub struct Html(String);

impl<T: AsRef<str>> From<T> for Html {
    fn from(text: T) -> Self {
        let mut out = String::new();
        for letter in text.as_ref().chars() {
            match letter {
                '&' | '<' | '>' | '"' | '\'' => out += &format!("&#{};", letter as u32),
                '\n' | '\r' | '\t' => out.push(letter),
                // These would hide, or turn the text after them around.
                '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                    out.extend(letter.escape_unicode())
                }
                _ => out.push(letter),
            }
        }
        Self(out)
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<T: IntoIterator<Item = Html>>(all: T) -> Self {
        Self(all.into_iter().map(|piece| piece.0).collect())
    }
}

impl Html {
    pub fn markup(literal: &'static str) -> Self {
        Self(literal.into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

pub fn join<const N: usize>(pieces: [Html; N]) -> Html {
    pieces.into_iter().collect()
}

/// `name` may have classes after it, like `td.code.bad`.
pub fn tag(name: &'static str, inner: impl Into<Html>) -> Html {
    element(name, &[], inner)
}

pub fn element(name: &'static str, attributes: &[(&'static str, &str)], inner: impl Into<Html>) -> Html {
    let (name, classes) = name.split_once('.').unwrap_or((name, ""));
    let classes = classes.replace('.', " ");
    let all = attributes.iter().copied().chain((!classes.is_empty()).then_some(("class", classes.as_str())));
    let written: String = all.map(|(name, value)| format!(" {name}=\"{}\"", Html::from(value).0)).collect();
    let end = if name == "img" { String::new() } else { format!("</{name}>") };
    Html(format!("<{name}{written}>{}{end}", inner.into().0))
}

/// A table, or nothing if it has no rows.
pub fn table(heads: impl IntoIterator<Item = impl Into<Html>>, rows: impl Iterator<Item = Html>) -> Html {
    let rows: Html = rows.collect();
    if rows.is_empty() {
        return rows;
    }
    let heads: Html = heads.into_iter().map(|head| tag("th", head)).collect();
    tag("div.scroll", tag("table", join([tag("thead", tag("tr", heads)), tag("tbody", rows)])))
}

/// `Har completeness` for `harCompleteness`.
pub fn in_words(name: &str) -> String {
    let letters = name.char_indices().flat_map(|(at, letter)| match at {
        0 => [None, Some(letter.to_ascii_uppercase())],
        _ => [letter.is_ascii_uppercase().then_some(' '), Some(letter.to_ascii_lowercase())],
    });
    letters.flatten().collect()
}

pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => clipped(text, LONGEST_TEXT),
        other => clipped(&other.to_string(), LONGEST_TEXT),
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || (value.is_object() || value.is_array()) && fields(value).count() + items(value).len() == 0
}

/// Any answer: an object as a list of its fields, and a list of objects as a table, each with `most` items.
pub fn outline(value: &Value, most: usize) -> Html {
    nested(value, most, 0)
}

fn nested(value: &Value, most: usize, depth: usize) -> Html {
    let inner = |value| nested(value, most, depth + 1);
    let rest = |all: usize, shown: usize| (all > shown).then(|| tag("p.quiet", format!("and {} more", all - shown)));
    match value {
        _ if is_blank(value) => Html::default(),
        Value::Object(all) if depth < DEEPEST => {
            let (kept, most) = (Vec::from_iter(all.iter().filter(|(_, field)| !is_blank(field))), most.max(40));
            let pairs = kept.iter().take(most).map(|(name, field)| join([tag("dt", name), tag("dd", inner(field))]));
            join([tag("dl", pairs.collect::<Html>()), rest(kept.len(), most).unwrap_or_default()])
        }
        Value::Array(all) if depth < DEEPEST => {
            let shown = &all[..all.len().min(most)];
            let named = shown.iter().flat_map(fields).filter(|(_, field)| !is_blank(field)).map(|(name, _)| name);
            let columns = super::distinct(named.take(1000));
            let list = if shown.iter().all(Value::is_object)
                && columns.len() <= MOST_COLUMNS
                && shown.iter().flat_map(fields).count() < 1000
            {
                let row = |item| {
                    tag(
                        "tr",
                        columns
                            .iter()
                            .map(|name| tag("td", inner(Value::get(item, *name).unwrap_or(&Value::Null))))
                            .collect::<Html>(),
                    )
                };
                table(&columns, shown.iter().map(row))
            } else {
                tag("ul", shown.iter().map(|item| tag("li", inner(item))).collect::<Html>())
            };
            join([list, rest(all.len(), most).unwrap_or_default()])
        }
        _ => plain(value).into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_stays_text_in_names_values_and_attributes() {
        let given = "\"'><b>&\u{202e}\0";
        let shown = "&#34;&#39;&#62;&#60;b&#62;&#38;\\u{202e}\\u{0}";
        let link = element("a.x.y", &[("title", given)], given).into_string();
        assert_eq!(link, format!("<a title=\"{shown}\" class=\"x y\">{shown}</a>"));
        let page = outline(&json!({ given: [{ given: given }, { "n": [given] }, {}] }), 2).into_string();
        assert_eq!(page.matches(shown).count(), 4);
        assert!(!page.contains("<b>") && page.contains("and 1 more"));
    }
}
