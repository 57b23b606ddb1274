//! channels.toml.

use std::collections::BTreeMap;
use std::sync::Arc;

use lettre::message::Mailbox;
use serde::Deserialize;
use serde_json::Value;
use tabclaw_link::Home;
use tabclaw_link::typed_file::{Format, TypedFile, check_version, from_toml};
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::{cited, nearest};
use toml::Spanned;
use url::Url;

use crate::store::checked_name;

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Desktop,
    Webhook,
    Slack,
    Discord,
    Telegram,
    Email,
}

/// Each kind's word, the keys that it needs, and those that it may have.
const KINDS: &[(Kind, &str, &[&str], &[&str])] = &[
    (Kind::Desktop, "desktop", &[], &[]),
    (Kind::Webhook, "webhook", &["url"], &["authorization"]),
    (Kind::Slack, "slack", &["url"], &[]),
    (Kind::Discord, "discord", &["url"], &[]),
    (Kind::Telegram, "telegram", &["token", "chat"], &["tasks_from", "options", "url"]),
    (Kind::Email, "email", &["host", "from", "to"], &["port", "security", "user", "password"]),
];
const LISTS: &[&str] = &["tasks_from", "options", "to"];

#[derive(Clone, Debug)]
pub struct Channel {
    pub kind: Kind,
    values: BTreeMap<String, Vec<String>>,
}

impl Channel {
    pub fn word(&self) -> &'static str {
        KINDS.iter().find(|(kind, ..)| *kind == self.kind).map_or("", |(_, word, ..)| word)
    }

    pub(crate) fn list(&self, key: &str) -> &[String] {
        self.values.get(key).map_or(&[], Vec::as_slice)
    }

    /// Empty if it is not given.
    pub(crate) fn text(&self, key: &str) -> &str {
        self.list(key).first().map_or("", String::as_str)
    }
}

/// By name. `desktop` is always there.
#[derive(Debug)]
pub struct Channels(pub BTreeMap<String, Channel>);

impl Default for Channels {
    fn default() -> Self {
        Self([("desktop".into(), Channel { kind: Kind::Desktop, values: BTreeMap::new() })].into())
    }
}

impl Channels {
    pub fn load(home: &Home) -> Result<Arc<Self>, Fault> {
        TypedFile::new(home).current()
    }

    pub fn get(&self, name: &str) -> Result<&Channel, Fault> {
        self.0.get(&name.to_lowercase()).ok_or_else(|| {
            let cause = format!("There is no channel {}; {}", cited(name), hint(name, self.0.keys().map(|it| &**it)));
            Fault::bad_arguments(cause, "Channels are set in channels.toml, in the home folder")
        })
    }
}

type Table = BTreeMap<Spanned<String>, Value>;
/// A mistake, and the byte at which it starts.
type Mistake = (usize, String);

impl Format for Channels {
    const FILE: &str = "channels.toml";
    const REMEDY: &str = "Correct it; results wait in the outbox meanwhile";

    fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct File {
            version: Option<u32>,
            #[serde(default)]
            channels: BTreeMap<Spanned<String>, Table>,
        }
        let (file, mut all) = (from_toml::<File>(text)?, Self::default());
        check_version(file.version, VERSION)?;
        for (name, table) in &file.channels {
            let start = name.span().start;
            let named = checked_name(name.get_ref()).map_err(|why| (start, why));
            let entry = named.and_then(|name| Ok((name, channel(start, table)?))).map_err(|(at, why)| {
                format!("line {}: {why}", text.bytes().take(at).filter(|byte| *byte == b'\n').count() + 1)
            })?;
            all.0.extend([entry]);
        }
        Ok(all)
    }
}

fn channel(start: usize, table: &Table) -> Result<Channel, Mistake> {
    let given =
        Vec::from_iter(table.iter().map(|(key, value)| (key.span().start, key.get_ref().to_lowercase(), value)));
    let words = || KINDS.iter().map(|(_, word, ..)| *word);
    let (at, _, word) = given
        .iter()
        .find(|(_, key, _)| key == "kind")
        .ok_or_else(|| (start, format!("a channel needs a kind: one of {}", Vec::from_iter(words()).join(", "))))?;
    let word = word.as_str().unwrap_or_default().trim();
    let (kind, word, needed, optional) = KINDS
        .iter()
        .find(|(_, known, ..)| known.eq_ignore_ascii_case(word))
        .ok_or_else(|| (*at, format!("there is no kind {}; {}", cited(word), hint(word, words()))))?;
    let known = || needed.iter().chain(*optional).chain(&["kind"]).copied();
    let mut channel = Channel { kind: *kind, values: BTreeMap::new() };
    for (at, key, value) in &given {
        if known().all(|known| known != key) {
            return Err((*at, format!("{word} has no key {}; {}", cited(key), hint(key, known()))));
        }
        let items = value.as_array().filter(|_| LISTS.contains(&&**key)).map_or(std::slice::from_ref(*value), |it| it);
        let texts = items.iter().map(|item| checked(key, item)).collect::<Result<_, _>>();
        channel.values.insert(key.clone(), texts.map_err(|wanted| (*at, format!("{key} must be {wanted}")))?);
    }
    if let Some(key) = needed.iter().find(|key| channel.text(key).is_empty()) {
        return Err((start, format!("{word} needs the key {key}")));
    }
    let is_local = ["localhost", "127.0.0.1", "::1"].contains(&channel.text("host"));
    if channel.text("security") == "none" && !channel.text("password").is_empty() && !is_local {
        return Err((start, "a password is not sent to another machine with security = \"none\"".into()));
    }
    Ok(channel)
}

/// The error says what is wanted, and never shows the value, which may be a secret.
fn checked(key: &str, value: &Value) -> Result<String, &'static str> {
    let text = match value {
        Value::String(text) if key == "password" => text.clone(),
        Value::String(text) if key == "security" => text.trim().to_lowercase(),
        Value::String(text) => text.trim().into(),
        Value::Number(number) => number.to_string(),
        _ => return Err("one text or number"),
    };
    let (is_right, wanted) = match key {
        "url" => {
            (Url::parse(&text).is_ok_and(|url| matches!(url.scheme(), "http" | "https")), "an http or https address")
        }
        "token" => (text.chars().all(|it| it.is_ascii_alphanumeric() || ":_-".contains(it)), "like 123456:ABC-def"),
        "tasks_from" => (text.parse::<i64>().is_ok(), "the numbers of chats"),
        "from" | "to" => (text.parse::<Mailbox>().is_ok(), "an email address"),
        "port" => (text.parse::<u16>().is_ok(), "a number up to 65535"),
        "security" => (["tls", "starttls", "none"].contains(&&*text), "tls, starttls or none"),
        _ => (!text.contains(char::is_control), "one line"),
    };
    if is_right { Ok(text) } else { Err(wanted) }
}

fn hint<'a>(given: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known = Vec::from_iter(known);
    let listed = || format!("there are {}", known.join(", "));
    nearest(given, known.iter().copied()).map_or_else(listed, |word| format!("the nearest is {word}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_named_with_its_line_and_no_secret() {
        let mail = "kind = 'email'\nhost = 'a.test'\nfrom = 'a@a.test'\nto = ['b@a.test']";
        for (body, expected) in [
            ("kind = 'slak'", "line 2: there is no kind \"slak\"; the nearest is slack"),
            ("kind = 'slack'\nulr = 'x'", "line 3: slack has no key \"ulr\"; the nearest is url"),
            ("kind = 'slack'\nurl = 'secret'", "line 3: url must be an http or https address"),
            ("Kind = 'Telegram'\ntoken = '1:a'", "line 1: telegram needs the key chat"),
            ("kind = 'telegram'\ntasks_from = ['@ann']", "line 3: tasks_from must be the numbers of chats"),
            (&format!("{mail}\npassword = 'secret'\nsecurity = 'None'"), "line 1: a password is not sent"),
        ] {
            let error = Channels::parse(&format!("[channels.a]\n{body}")).unwrap_err();
            assert!(error.starts_with(expected) && !error.contains("secret"), "{error}");
        }
    }
}
