//! Reads tool calls that a model got slightly wrong. A value is never guessed.

use serde_json::{Value, json};

/// The lenient parser has no limit of its own.
const MAX_DEPTH: usize = 40;

/// Without what templates leave around it, and fit to be sent back to any server.
pub fn name(given: &str) -> String {
    let name = given.trim().split(['<', '(', ' ', '{']).next().unwrap_or_default();
    let name = name.rsplit(['.', ':']).next().unwrap_or_default();
    let plain: String = name.chars().filter(|it| it.is_ascii_alphanumeric() || "_-".contains(*it)).take(64).collect();
    if plain.is_empty() { "unnamed".into() } else { plain }
}

/// An object. Where the answer `is_cut`, only one that is whole counts.
pub fn arguments(text: &str, is_cut: bool) -> Option<Value> {
    let text = text.trim();
    if matches!(text, "" | "null") {
        return (!is_cut).then(|| json!({}));
    }
    match serde_json::from_str(text) {
        Ok(Value::String(inner)) => arguments(&inner, is_cut),
        Ok(whole @ Value::Object(_)) => Some(whole),
        _ => {
            let (object, rest) = first_object(text, is_cut)?;
            // Some servers send an empty object, and then the real one.
            let second = first_object(rest, is_cut).map(|(second, _)| second);
            match second {
                Some(second) if object == json!({}) || object == second => Some(second),
                Some(_) => None,
                None => Some(object),
            }
        }
    }
}

/// The first object in `text`, and what follows it. Closing brackets are supplied, but a string is never closed.
fn first_object(text: &str, is_cut: bool) -> Option<(Value, &str)> {
    let text = &text[text.find('{')?..];
    let (mut mended, mut closers, mut quote, mut is_escaped) = (String::new(), Vec::new(), None, false);
    let mut rest = "";
    for (at, letter) in text.char_indices() {
        match (quote, letter) {
            (Some(_), _) if std::mem::take(&mut is_escaped) => {}
            (Some(_), '\\') => is_escaped = true,
            (Some(_), '\n') => {
                mended += "\\n";
                continue;
            }
            (Some(open), _) if open == letter => quote = None,
            (None, '"' | '\'') => quote = Some(letter),
            (None, '{' | '[') if closers.len() == MAX_DEPTH => return None,
            (None, '{') => closers.push('}'),
            (None, '[') => closers.push(']'),
            (None, '}' | ']') => drop(closers.pop()),
            // Python's True, False and None.
            (None, 'T' | 'F') if text[at..].starts_with("True") || text[at..].starts_with("False") => {
                mended.push(letter.to_ascii_lowercase());
                continue;
            }
            (None, 'e') if text[..at].ends_with("Non") => {
                mended.replace_range(mended.len() - 3.., "null");
                continue;
            }
            (None, '/') => return None,
            _ => {}
        }
        mended.push(letter);
        if closers.is_empty() {
            rest = &text[at + 1..];
            break;
        }
    }
    if quote.is_some() || is_cut && !closers.is_empty() {
        return None;
    }
    mended.extend(closers.iter().rev());
    json5::from_str::<Value>(&mended).ok().filter(Value::is_object).map(|object| (object, rest))
}

pub fn without_thinking(text: &str) -> String {
    let after = text.rsplit_once("</think>").map_or(text, |(_, after)| after);
    after.split("<think>").next().unwrap_or_default().trim().into()
}

/// The calls that a model wrote out as text, each a name and its arguments, and the text that is left.
/// Only an answer that ends in them counts, so that a call which is merely quoted is not run.
pub fn calls_in_text(text: &str) -> (String, Vec<(String, String)>) {
    let start = ["<tool_call>", "<function="].iter().filter_map(|tag| text.find(tag)).min();
    let (before, mut rest) = text.split_at(start.unwrap_or(0));
    let mut calls = Vec::new();
    loop {
        rest = without_wrapping(rest);
        if rest.is_empty() {
            return (if calls.is_empty() { text } else { before.trim() }.into(), calls);
        }
        let Some((call, after)) = written_call(rest) else { return (text.into(), Vec::new()) };
        calls.push(call);
        rest = after;
    }
}

fn without_wrapping(text: &str) -> &str {
    const WRAPPING: &[&str] = &[
        "<tool_call>",
        "</tool_call>",
        "</function>",
        "<|python_tag|>",
        "[TOOL_CALLS]",
        "```json",
        "```",
        "[",
        "]",
        ",",
        ";",
        ">",
    ];
    let mut rest = text.trim_start();
    while let Some(after) = WRAPPING.iter().find_map(|wrapping| rest.strip_prefix(wrapping)) {
        rest = after.trim_start();
    }
    rest
}

fn written_call(text: &str) -> Option<((String, String), &str)> {
    if let Some(tagged) = text.strip_prefix("<function=") {
        let name = tagged.split(['>', '{', ' ', '=']).next()?;
        let (arguments, rest) = first_object(tagged, true)?;
        return Some(((name.into(), arguments.to_string()), rest));
    }
    let (call, rest) = first_object(text, true).filter(|_| text.starts_with('{'))?;
    let call = call.get("function").filter(|inner| inner.is_object()).unwrap_or(&call);
    let arguments = ["arguments", "parameters", "args"].iter().find_map(|name| call.get(name))?;
    Some(((call["name"].as_str().or(call["tool"].as_str())?.into(), arguments.to_string()), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_mended() {
        let expected = json!({ "a": "it's\n}", "b": [true, null] });
        for text in [
            r#""{\"a\": \"it's\\n}\", \"b\": [true, null]}""#,
            "```json\n{a: \"it's\n}\", b: [true, null,],}\n```",
            r"{'a': 'it\'s\n}', 'b': [True, None]}",
            r#"{}{"a": "it's\n}", "b": [true, null"#,
        ] {
            assert_eq!(arguments(text, false).as_ref(), Some(&expected), "{text}");
        }
        assert_eq!(name("functions.chrome_grep<|channel|>commentary"), "chrome_grep");
    }

    #[test]
    fn no_cut_gives_a_value_that_was_not_meant() {
        let whole = json!({ "text": "pay 1200 \"元\"", "index": 345, "keys": ["a", "b"] }).to_string();
        for (end, _) in whole.char_indices() {
            assert_eq!(arguments(&whole[..end], true), None, "{}", &whole[..end]);
        }
        assert_eq!(arguments(r#"{"text": "pay 12"#, false), None);
        assert_eq!(arguments(r#"{"index": 1}{"index": 2}"#, false), None);
        assert_eq!(arguments(&"{a:".repeat(9999), false), None);
    }

    #[test]
    fn any_text_is_read_without_a_panic() {
        let pieces = [
            "{",
            "}",
            "[",
            "]",
            "\"",
            "'",
            "\\",
            ":",
            ",",
            "Non",
            "e",
            "True",
            "鞋",
            "\n",
            "<function=",
            "<tool_call>",
            "a",
        ];
        let mut seed = 3_usize;
        for _ in 0..3000 {
            let text = String::from_iter((0..14).map(|_| {
                seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345) % (1 << 31);
                pieces[(seed >> 8) % pieces.len()]
            }));
            assert!(arguments(&text, false).is_none_or(|found| found.is_object()));
            let (rest, calls) = calls_in_text(&text);
            assert!(!calls.is_empty() || rest == text);
        }
    }

    #[test]
    fn a_written_call_counts_and_a_quoted_one_does_not() {
        let expected = vec![("go".to_owned(), r#"{"x":1}"#.to_owned())];
        for text in [
            r#"<tool_call>{"name": "go", "arguments": {"x": 1}}</tool_call>"#,
            r#"<function=go{"x": 1}</function>"#,
            "```json\n{\"name\": \"go\", \"parameters\": {\"x\": 1}}\n```",
        ] {
            assert_eq!(calls_in_text(text), (String::new(), expected.clone()), "{text}");
        }
        for text in [r#"It says <function=go>{"x": 1}</function>, which I ignore."#, r#"[{"name": "Ann", "age": 3}]"#] {
            assert_eq!(calls_in_text(text), (text.into(), Vec::new()));
        }
    }
}
