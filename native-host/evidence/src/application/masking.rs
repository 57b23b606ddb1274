//! Withholds credentials in the shapes that pages store them in: JSON within text, and pairs of a name and a value.

use serde_json::{Map, Value};
use tabclaw_engine::traffic::is_secret;

use crate::redact::{Redactor, marks};

/// How many times over JSON may have been put into a string.
const MOST_WRAPPINGS: usize = 4;

/// Withholds what stands under a credential's name, within `value` or as `name` itself.
pub fn by_name(redactor: &mut Redactor, name: &str, value: &mut Value) {
    walk(redactor, name, value, MOST_WRAPPINGS);
}

fn walk(redactor: &mut Redactor, name: &str, value: &mut Value, wrappings: usize) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| walk(redactor, name, item, wrappings)),
        Value::Object(fields) => {
            let label = |own| fields.get(own)?.as_str().filter(|label| is_secret(label));
            let label = ["key", "name", "id"].into_iter().find_map(label).unwrap_or(name).to_owned();
            let is_pair = fields.contains_key("value");
            for (own, field) in fields {
                let name = match own.as_str() {
                    "value" => &label,
                    "key" if is_pair => "",
                    own => own,
                };
                walk(redactor, name, field, wrappings);
            }
        }
        Value::String(text) => {
            let may_wrap = wrappings > 0 && text.starts_with(['{', '[', '"']);
            match may_wrap.then(|| serde_json::from_str::<Value>(text).ok()).flatten() {
                Some(given) => {
                    let mut shown = given.clone();
                    walk(redactor, name, &mut shown, wrappings - 1);
                    if shown != given {
                        *text = shown.to_string();
                    }
                }
                None if text.starts_with("Bearer ") && !text[7..].contains(' ') => {
                    *text = redactor.header("authorization", text)
                }
                None if marks(name, text) => *text = redactor.withhold(text),
                None => *text = redactor.text(text),
            }
        }
        _ => redactor.data(name, value),
    }
}

/// Withholds every credential seen so far, in names too. It follows [`by_name`], which may meet a copy first.
pub fn by_value(redactor: &mut Redactor, value: &mut Value) {
    match value {
        Value::String(text) => *text = redactor.plain(text),
        Value::Array(items) => items.iter_mut().for_each(|item| by_value(redactor, item)),
        Value::Object(fields) => {
            let shown = std::mem::take(fields).into_iter().map(|(name, mut field)| {
                by_value(redactor, &mut field);
                (redactor.plain(&name), field)
            });
            *fields = shown.collect::<Map<_, _>>();
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const TOKEN: &str = "k9Zq7Lm2Xv81Tb00";

    fn masked(mut value: Value) -> String {
        let mut redactor = Redactor::new("key".into());
        by_name(&mut redactor, "", &mut value);
        by_value(&mut redactor, &mut value);
        value.to_string().replace(&format!("(withheld:{})", redactor.tag_of(TOKEN)), "TAG")
    }

    #[test]
    fn a_credential_keeps_its_tag_however_it_is_wrapped() {
        let mut seed = 7_u32;
        for _ in 0..300 {
            let mut roll = |sides: u32| {
                seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                (seed >> 16) % sides
            };
            let mut value = match roll(5) {
                0 => json!({ "copy": TOKEN, TOKEN: 1, "token": TOKEN }),
                1 => json!({ "key": "refreshToken", "value": TOKEN }),
                2 => json!({ "auth": { "value": TOKEN, "until": 5 } }),
                3 => json!({ "header": format!("Bearer {TOKEN}") }),
                _ => json!({ "jwt": json!(TOKEN).to_string() }),
            };
            for _ in 0..3 {
                value = match roll(3) {
                    0 => json!([1, value]),
                    1 => json!({ "state": value }),
                    _ => value.to_string().into(),
                };
            }
            let expected = value.to_string().replace(TOKEN, "TAG");
            assert_eq!(masked(value), expected);
        }
    }

    #[test]
    fn other_data_stays_as_it_was_written() {
        let value =
            json!({ "a": "{ \"id\": 12345678901234567890123 }", "b": { "key": "theme", "value": "dark" }, "c": "{" });
        assert_eq!(masked(value.clone()), value.to_string());
    }
}
