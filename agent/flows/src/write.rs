//! From a flow to its text.

use std::fmt;

use serde_json::Value;

use crate::flow::{Flow, Source, Step, Takes, Target};

/// Plain where every YAML reader would take it for text, else in quotes.
fn scalar(text: &str) -> String {
    const WORDS: &[&str] = &["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && text.chars().all(|letter| letter.is_alphanumeric() || " .-_/:@()'".contains(letter))
        && !WORDS.contains(&text.to_lowercase().as_str());
    if is_plain {
        return text.into();
    }
    let is_unprintable = |letter: char| {
        letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    let escaped =
        |letter: char| if is_unprintable(letter) { format!("\\u{:04x}", letter as u32) } else { letter.into() };
    Value::from(text).to_string().chars().map(escaped).collect()
}

fn map(pairs: impl IntoIterator<Item = (impl AsRef<str>, String)>) -> String {
    let pairs = pairs.into_iter().map(|(key, value)| format!("{}: {value}", scalar(key.as_ref())));
    format!("{{ {} }}", Vec::from_iter(pairs).join(", "))
}

fn given(pairs: &[(&'static str, &String)]) -> Vec<(&'static str, String)> {
    pairs.iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| (*key, scalar(value))).collect()
}

impl Target {
    fn pairs(&self) -> Vec<(&'static str, String)> {
        given(&[("text", &self.text), ("role", &self.role), ("row", &self.row), ("under", &self.under)])
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.pairs()[..] {
            [("text", text)] => out.write_str(text),
            pairs => out.write_str(&map(pairs.to_vec())),
        }
    }
}

/// One line of YAML, without its dash.
impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.verb.word())?;
        match (self.verb.takes(), &self.target, &self.extraction, self.point) {
            (.., Some((x, y))) => write!(out, ": [{x}, {y}]"),
            (Takes::TargetAnd(key), Some(target), ..) => {
                write!(out, ": {}", map([target.pairs(), vec![(key, scalar(&self.value))]].concat()))
            }
            (Takes::Target, Some(target), ..) => write!(out, ": {target}"),
            (_, _, Some(extraction), _) => {
                let source = match &extraction.source {
                    Source::Label(label) => vec![("label", scalar(label))],
                    Source::Table(column) => vec![("table", scalar(column))],
                    Source::Each(each, fields) if fields.is_empty() => vec![("each", scalar(each))],
                    Source::Each(each, fields) => {
                        vec![
                            ("each", scalar(each)),
                            ("fields", map(fields.iter().map(|(name, selector)| (name, scalar(selector))))),
                        ]
                    }
                };
                write!(
                    out,
                    ": {}",
                    map([given(&[("name", &extraction.name)]), source, given(&[("to", &extraction.to)])].concat())
                )
            }
            (Takes::Nothing, ..) => Ok(()),
            (Takes::MaybeText, ..) if self.value.is_empty() => Ok(()),
            _ => write!(out, ": {}", scalar(&self.value)),
        }
    }
}

impl Flow {
    pub fn to_yaml(&self) -> String {
        let mut rows = vec!["version: 1".to_owned()];
        rows.extend(
            given(&[("name", &self.name), ("appId", &self.app_id)])
                .iter()
                .map(|(key, value)| format!("{key}: {value}")),
        );
        rows.extend(self.is_exact.then(|| "match: exact".into()));
        rows.extend(self.timeout_ms.map(|ms| format!("timeout: {}", ms as f64 / 1000.0)));
        rows.extend((!self.params.is_empty()).then(|| "params:".into()));
        for (name, default) in &self.params {
            rows.push(
                format!("  {}: {}", scalar(name), default.as_deref().map(scalar).unwrap_or_default()).trim_end().into(),
            );
        }
        rows.push("---".into());
        rows.extend(self.steps.iter().map(|step| format!("- {step}")));
        rows.join("\n") + "\n"
    }

    /// The text that this flow was read from, with the steps at these places written anew and all else as it was.
    pub(crate) fn rewritten(&self, original: &str, changed: &[usize]) -> String {
        let (mut rows, ending) = (Vec::new(), if original.contains("\r\n") { "\r\n" } else { "\n" });
        for (row, line) in original.lines().zip(1..) {
            match changed.iter().map(|at| &self.steps[*at].lines).find(|lines| lines.contains(&line)) {
                None => rows.push(row.to_owned()),
                Some(lines) if lines.start == line => {
                    let indent = &row[..row.len() - row.trim_start().len()];
                    rows.extend(
                        self.steps.iter().filter(|step| step.lines == *lines).map(|step| format!("{indent}- {step}")),
                    );
                }
                Some(_) => {}
            }
        }
        // An unusual layout, such as a list in brackets, cannot be mended line by line.
        let text = rows.join(ending) + ending;
        let is_same = |read: Flow| read.steps.iter().map(Step::to_string).eq(self.steps.iter().map(Step::to_string));
        if Self::parse(&text, "").is_ok_and(is_same) { text } else { self.to_yaml() }
    }
}
