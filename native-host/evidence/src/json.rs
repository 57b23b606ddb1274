//! Small things that every part does with JSON and with time.

use std::time::SystemTime;

use serde_json::{Map, Value};

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn items_mut(value: &mut Value) -> &mut [Value] {
    value.as_array_mut().map_or(&mut [], Vec::as_mut_slice)
}

pub fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_default()
}

/// To a tenth.
pub fn rounded(number: f64) -> f64 {
    (number * 10.0).round() / 10.0
}

/// An object with just these fields of `value`, where it has them. `names` are separated by spaces.
pub fn pick(value: &Value, names: &str) -> Value {
    let field = |name: &str| Some((name.to_owned(), value.get(name).filter(|field| !field.is_null())?.clone()));
    names.split_whitespace().filter_map(field).collect::<Map<_, _>>().into()
}

pub fn merge(into: &mut Value, more: Value) {
    if let (Value::Object(into), Value::Object(more)) = (into, more) {
        into.extend(more);
    }
}

pub fn remove(value: &mut Value, name: &str) -> Value {
    value.as_object_mut().and_then(|fields| fields.shift_remove(name)).unwrap_or_default()
}

pub fn each_text(value: &mut Value, change: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_text(field, change)),
        _ => {}
    }
}

pub fn now_ms() -> f64 {
    ms_of(SystemTime::now())
}

pub fn ms_of(time: SystemTime) -> f64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as f64
}

/// Always with three decimals, so that times sort as text.
pub fn iso(ms: f64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(ms as i64).unwrap_or_default())
}

pub fn now_iso() -> String {
    iso(now_ms())
}

/// Finds text in any letter case.
pub struct Needle(regex::Regex);

impl Needle {
    const LONGEST: usize = 2000;

    pub fn new(query: &str) -> crate::Outcome<Self> {
        let pattern = (1..=Self::LONGEST).contains(&query.len()).then(|| format!("(?i){}", regex::escape(query)));
        pattern.and_then(|pattern| regex::Regex::new(&pattern).ok()).map(Self).ok_or_else(|| {
            let cause = format!("The query has {} bytes", query.len());
            tabclaw_protocol::Fault::bad_arguments(cause, format!("Give from 1 to {}", Self::LONGEST))
        })
    }

    pub fn given(query: &Option<String>) -> crate::Outcome<Option<Self>> {
        query.as_deref().filter(|query| !query.is_empty()).map(Self::new).transpose()
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// Each match's line and column from 1, with the text around it.
    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, usize, String)> + 'a {
        const AROUND: usize = 80;
        let (mut line, mut column, mut passed) = (1, 1, 0);
        self.0.find_iter(text).map(move |found| {
            for letter in text[passed..found.start()].chars() {
                (line, column) = if letter == '\n' { (line + 1, 1) } else { (line, column + letter.len_utf16()) };
            }
            passed = found.start();
            let length = |letters: &mut dyn Iterator<Item = char>| -> usize {
                letters.take(AROUND).take_while(|letter| *letter != '\n').map(char::len_utf8).sum()
            };
            let before = length(&mut text[..found.start()].chars().rev());
            let after = length(&mut text[found.end()..].chars());
            (line, column, text[found.start() - before..found.end() + after].trim().to_owned())
        })
    }
}

/// Whether `text` holds the query, if there is one.
pub fn passes(needle: &Option<Needle>, text: &str) -> bool {
    needle.as_ref().is_none_or(|needle| needle.is_in(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_has_its_place_and_its_own_line() {
        let needle = Needle::new("É(").unwrap();
        let found: Vec<_> = needle.matches("a\n第 é( b\nÉ(").collect();
        assert_eq!(found, [(2, 3, "第 é( b".into()), (3, 1, "É(".into())]);
        assert!(Needle::new("").is_err());
        assert_eq!(iso(1000.0), "1970-01-01T00:00:01.000Z");
    }
}
