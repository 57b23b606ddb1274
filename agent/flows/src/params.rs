//! `${name}` in a step: a parameter, or a value that was extracted before.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::{cited, nearest};

use crate::flow::{Flow, Source, Step, Verb};
use crate::yaml::Parsed;

const IN_ADDRESS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub type Values = Vec<(String, String)>;

/// `text` as a flow must hold it to mean just that.
pub fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

pub fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter))
}

pub fn is_same(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

/// `value` gets each name, and whether the text starts with it. What it gives is not looked into again.
fn expand<E>(text: &str, mut value: impl FnMut(&str, bool) -> Result<String, E>) -> Result<String, E> {
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${") {
        match (before.strip_suffix('$'), after.split_once('}').filter(|(name, _)| is_name(name.trim()))) {
            (None, Some((name, later))) => {
                done += before;
                done += &value(name.trim(), done.is_empty())?;
                rest = later;
            }
            (escaped, _) => {
                done.extend([escaped.unwrap_or(before), "${"]);
                rest = after;
            }
        }
    }
    Ok(done + rest)
}

fn unknown<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let meant = nearest(name, known).map(|meant| format!(". The nearest is {meant}")).unwrap_or_default();
    format!("there is no parameter {}{meant}", cited(name))
}

pub fn check(flow: &Flow) -> Parsed<()> {
    let mut known = Vec::from_iter(flow.params.iter().map(|(name, _)| name.as_str()));
    for step in &flow.steps {
        for text in step.clone().texts_mut() {
            expand(text, |name, _| match known.iter().any(|own| is_same(own, name)) {
                true => Ok(String::new()),
                false => Err((
                    step.lines.start,
                    format!("{}. Name it under params, or write $${{ for a plain ${{", unknown(name, known.clone())),
                )),
            })?;
        }
        known.extend(
            step.extraction.iter().filter(|it| matches!(it.source, Source::Label(_))).map(|it| it.name.as_str()),
        );
    }
    Ok(())
}

impl Flow {
    /// The value of every parameter. The last that is given for a name counts.
    pub fn bind(&self, given: &[(String, String)]) -> Result<Values, Fault> {
        let names = || self.params.iter().map(|(name, _)| name.as_str());
        if let Some((name, _)) = given.iter().find(|(name, _)| !names().any(|own| is_same(own, name))) {
            return Err(Fault::bad_arguments(format!("In this flow {}", unknown(name, names())), "Nothing was run"));
        }
        let bound = |(name, default): &(String, Option<String>)| {
            let value = given.iter().rfind(|(own, _)| is_same(own, name)).map(|(_, value)| value).or(default.as_ref());
            let missing = || {
                Fault::bad_arguments(
                    format!("The flow needs the parameter {name}"),
                    format!("Give it, as with --param {name}=VALUE"),
                )
            };
            Ok((name.clone(), value.ok_or_else(missing)?.clone()))
        };
        self.params.iter().map(bound).collect()
    }
}

/// The step with its values put in. Within an address they are percent-encoded, unless they are its start.
pub fn resolved(step: &Step, values: &Values) -> Step {
    let mut step = step.clone();
    let is_address = step.verb == Verb::OpenUrl;
    for text in step.texts_mut() {
        let Ok(whole) = expand::<std::convert::Infallible>(text, |name, is_start| {
            let value = values.iter().rfind(|(own, _)| is_same(own, name)).map_or("", |(_, value)| value);
            Ok(if is_address && !is_start { utf8_percent_encode(value, IN_ADDRESS).to_string() } else { value.into() })
        });
        *text = whole;
    }
    step
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(verb: Verb, text: &str) -> String {
        let values = vec![("q".into(), "a&b ${q}".into()), ("site".into(), "http://a.test".into())];
        resolved(&Step { verb, value: text.into(), ..Step::default() }, &values).value
    }

    #[test]
    fn a_value_stays_text() {
        assert_eq!(put(Verb::Type, "${Q}!"), "a&b ${q}!");
        assert_eq!(put(Verb::OpenUrl, "${site}/?q=${q}"), "http://a.test/?q=a%26b%20%24%7Bq%7D");
        for text in ["${q}", "$${q}", "$$${", "${", "5$ {q} ${a b}", "$"] {
            assert_eq!(put(Verb::Type, &literal(text)), text);
        }
    }
}
