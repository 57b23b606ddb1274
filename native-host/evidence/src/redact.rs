//! Takes credentials out of what is stored or shown.
//!
//! A credential is told by the name that it stands under, by the shape of a JWT, or by having been seen under such a
//! name before. A long one leaves a tag, the same wherever it appears, from which it cannot be worked out.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tabclaw_engine::traffic::{WITHHELD, is_secret};

/// A shorter value gets no tag, since it could be guessed by comparing tags, and turns up by chance.
const SHORTEST_TAGGED: usize = 12;
const LONGEST_KNOWN: usize = 8192;
const MOST_KNOWN_BYTES: usize = 4 << 20;
/// Their names mark a credential, and their values never hold one.
const HARMLESS_HEADERS: &[&str] =
    &["sec-websocket-key", "access-control-allow-credentials", "www-authenticate", "proxy-authenticate"];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static JSON_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#""([^"\\\n]{1,80})"\s*:\s*("(?:[^"\\]|\\.)*"?|-?[0-9][0-9.]*|\[\s*(?:"(?:[^"\\]|\\.)*"\s*,?\s*)+\])"#)
});
static JSON_TEXT: LazyLock<Regex> = LazyLock::new(|| pattern(r#""((?:[^"\\]|\\.)*)"?"#));
static FORM_FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:^|[?&#]|&amp;)([A-Za-z0-9_.%\[\]-]{1,80})=([^&#\s"'<>\\]+)"#));
static MULTIPART_FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"; name="([^"\n]{1,80})"\r\n\r\n([^\r]*)"#));
static TAG_WITH_VALUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u:<(?:input|meta))\s[^<>]*>"));
static ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([A-Za-z-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))"#));
static JWT: LazyLock<Regex> = LazyLock::new(|| pattern(r"eyJ[A-Za-z0-9_-]{6,}\.[A-Za-z0-9_-]{6,}\.[A-Za-z0-9_-]*"));
static USER_INFO: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[a-z]+://[^/:@]*:([^/@]+)@"));
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"\(withheld:([0-9a-f]{8})\)"));

pub struct Redactor {
    key: String,
    /// Each spelling of each credential seen, by its first bytes, with its tag.
    known: HashMap<[u8; SHORTEST_TAGGED], Vec<(String, String)>>,
    known_bytes: usize,
}

/// The tags in a text.
pub fn tags_in(text: &str) -> impl Iterator<Item = &str> {
    TAG.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

pub fn is_redacted(text: &str) -> bool {
    text.contains("(withheld") || text.contains("{{secret:")
}

pub fn is_secret_header(name: &str) -> bool {
    is_secret(name) && !HARMLESS_HEADERS.iter().any(|harmless| harmless.eq_ignore_ascii_case(name))
}

pub fn looks_random(value: &str) -> bool {
    let has = |test: fn(&char) -> bool| value.chars().any(|letter| test(&letter));
    value.len() >= 8 && has(char::is_ascii_digit) && has(char::is_ascii_alphabetic) && !value.contains("${")
}

/// `privateKey` marks a credential and `sortKey` does not, so under such a name the value decides.
pub fn marks(name: &str, value: &str) -> bool {
    let last_word = name.rfind(|letter: char| letter.is_ascii_uppercase()).map(|at| &name[at..]);
    let is_opaque = || value.len() >= SHORTEST_TAGGED && looks_random(value) && !value.contains([' ', ':']);
    is_secret(name) || (last_word.is_some_and(is_secret) && is_opaque())
}

fn decoded(text: &str) -> String {
    url::form_urlencoded::parse(format!("={text}").as_bytes()).map(|(_, value)| value).collect()
}

/// The match with one group replaced.
fn with_group(found: &Captures, group: usize, by: &str) -> String {
    let (Some(whole), Some(part)) = (found.get(0), found.get(group)) else { return found[0].into() };
    format!("{}{by}{}", &found[0][..part.start() - whole.start()], &found[0][part.end() - whole.start()..])
}

impl Redactor {
    pub fn new(key: String) -> Self {
        Self { key, known: HashMap::new(), known_bytes: 0 }
    }

    pub fn tag_of(&self, value: &str) -> String {
        Sha256::new().chain_update(&self.key).chain_update(value).finalize()[..4]
            .iter()
            .map(|it| format!("{it:02x}"))
            .collect()
    }

    /// What stands in for a credential. From now on it is also found under other names.
    pub fn withhold(&mut self, value: &str) -> String {
        if value.is_empty() || value.starts_with("(withheld") || value.starts_with("{{secret:") {
            return value.into();
        }
        if value.len() < SHORTEST_TAGGED {
            return WITHHELD.into();
        }
        let stand_in = self.stand_in(value).unwrap_or_else(|| format!("(withheld:{})", self.tag_of(value)));
        // A plain word under a name like `key` is no credential elsewhere.
        if value.len() <= LONGEST_KNOWN && !value.chars().all(|it| it.is_lowercase() || "_-. /".contains(it)) {
            let encoded: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            let spellings = [value.into(), encoded, value.replace('/', "\\/"), decoded(&value.replace('+', "%2B"))];
            spellings.into_iter().for_each(|spelling| self.learn(spelling, &stand_in));
        }
        stand_in
    }

    fn stand_in(&self, value: &str) -> Option<String> {
        let spellings = self.known.get(value.as_bytes().first_chunk()?)?;
        spellings.iter().find(|(known, _)| known == value).map(|(_, stand_in)| stand_in.clone())
    }

    fn learn(&mut self, spelling: String, stand_in: &str) {
        let Some(start) = spelling.as_bytes().first_chunk().filter(|_| self.stand_in(&spelling).is_none()) else {
            return;
        };
        if self.known_bytes > MOST_KNOWN_BYTES {
            // Those still in use are learnt again from the next request that carries them.
            (self.known, self.known_bytes) = Default::default();
        }
        self.known_bytes += spelling.len() + 100;
        self.known.entry(*start).or_default().push((spelling, stand_in.into()));
    }

    /// For text without names of its own, such as a script or a console message.
    pub fn plain(&mut self, text: &str) -> String {
        let (bytes, mut out, mut copied, mut at) = (text.as_bytes(), String::new(), 0, 0);
        while let Some(start) = bytes[at..].first_chunk().filter(|_| !self.known.is_empty()) {
            // A credential starts a word, or follows an escape such as `%20`.
            let may_start = at == 0 || !bytes[at - 1].is_ascii_alphanumeric() || (at >= 3 && bytes[at - 3] == b'%');
            let spellings = may_start.then(|| self.known.get(start)).flatten().into_iter().flatten();
            match spellings.filter(|(it, _)| bytes[at..].starts_with(it.as_bytes())).max_by_key(|(it, _)| it.len()) {
                Some((spelling, stand_in)) => {
                    out.extend([&text[copied..at], stand_in]);
                    at += spelling.len();
                    copied = at;
                }
                None => at += 1,
            }
        }
        out.push_str(&text[copied..]);
        JWT.replace_all(&out, |found: &Captures| self.withhold(&found[0])).into()
    }

    /// For a body or a message: JSON, a form, multipart or HTML. All else in it stays byte for byte.
    pub fn text(&mut self, text: &str) -> String {
        let text = JSON_FIELD.replace_all(text, |found: &Captures| match &found[2] {
            value if !marks(&found[1], value) => found[0].into(),
            value if value.starts_with(['"', '[']) => {
                let texts = JSON_TEXT
                    .replace_all(value, |it: &Captures| with_group(it, 1, &self.withhold(&it[1].replace("\\/", "/"))));
                with_group(found, 2, &texts)
            }
            _ => with_group(found, 2, &format!("\"{WITHHELD}\"")),
        });
        let text = MULTIPART_FIELD.replace_all(&text, |found: &Captures| match marks(&found[1], &found[2]) {
            true => with_group(found, 2, &self.withhold(&found[2])),
            false => found[0].into(),
        });
        let text = TAG_WITH_VALUE.replace_all(&text, |found: &Captures| self.element(&found[0]));
        self.url(&text)
    }

    fn element(&mut self, tag: &str) -> String {
        let value_group = |found: &Captures| (2..=4).find(|group| found.get(*group).is_some()).unwrap_or(2);
        let is_named = |found: &Captures, names: [&str; 2]| names.iter().any(|it| found[1].eq_ignore_ascii_case(it));
        if !ATTRIBUTE.captures_iter(tag).any(|it| is_named(&it, ["name", "type"]) && is_secret(&it[value_group(&it)])) {
            return tag.into();
        }
        let hide = |found: &Captures| match is_named(found, ["value", "content"]) {
            true => with_group(found, value_group(found), &self.withhold(&found[value_group(found)])),
            false => found[0].into(),
        };
        ATTRIBUTE.replace_all(tag, hide).into()
    }

    pub fn url(&mut self, url: &str) -> String {
        let url = USER_INFO.replace(url, |found: &Captures| with_group(found, 1, WITHHELD));
        let url = FORM_FIELD.replace_all(&url, |found: &Captures| match marks(&decoded(&found[1]), &found[2]) {
            true => with_group(found, 2, &self.withhold(&decoded(&found[2]))),
            false => found[0].into(),
        });
        self.plain(&url)
    }

    pub fn header(&mut self, name: &str, value: &str) -> String {
        let mut cookie = |pair: &str| match pair.split_once('=') {
            Some((name, value)) => format!("{name}={}", self.withhold(value)),
            None => self.withhold(pair),
        };
        match name.to_ascii_lowercase().as_str() {
            "cookie" => value.split("; ").map(cookie).collect::<Vec<_>>().join("; "),
            "set-cookie" => {
                let line = |line: &str| {
                    let (pair, attributes) = line.split_at(line.find(';').unwrap_or(line.len()));
                    cookie(pair) + attributes
                };
                value.split('\n').map(line).collect::<Vec<_>>().join("\n")
            }
            "authorization" | "proxy-authorization" => match value.split_once(' ') {
                Some((scheme, rest)) => format!("{scheme} {}", self.withhold(rest)),
                None => self.withhold(value),
            },
            _ if is_secret_header(name) => self.withhold(value),
            _ => self.url(value),
        }
    }

    /// Each header of an object, under its name in lower case.
    pub fn headers(&mut self, headers: &Value) -> Value {
        let fields = crate::json::fields(headers);
        fields.map(|(name, value)| (name.to_lowercase(), self.header(name, crate::json::text(value)))).collect()
    }

    /// For the page's own data, such as a database's records, whose names are the page's.
    pub fn data(&mut self, name: &str, value: &mut Value) {
        match value {
            Value::String(text) if marks(name, text) && !text.starts_with('{') => *text = self.withhold(text),
            Value::String(text) => *text = self.text(text),
            Value::Number(_) if is_secret(name) => *value = WITHHELD.into(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.data(name, item)),
            Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| self.data(name, field)),
            _ => {}
        }
    }

    /// For Chrome's or Tabclaw's structures, whose names say nothing of credentials.
    pub fn texts(&mut self, value: &mut Value) {
        crate::json::each_text(value, &mut |text| *text = self.text(text));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "k9/Zq+7Lm2Xv81Tb";

    fn redactor() -> Redactor {
        Redactor::new("key".into())
    }

    #[test]
    fn a_name_in_camel_case_marks_only_a_value_that_looks_like_a_credential() {
        let shown = |text: &str| Redactor::new("key".into()).text(text);
        for text in [r#"{"privateKey":"k9Zq7Lm2Xv81Tb00"}"#, "/a?mapsKey=k9Zq7Lm2Xv81Tb00"] {
            assert!(!shown(text).contains("k9Zq"), "{text}");
        }
        let plain = r#"{"sortKey":"createdAt","rangeKey":"2031-01-01T00:00","monkey":"k9Zq7Lm2Xv81Tb00","isAuth":1}"#;
        assert_eq!(shown(plain), plain);
    }

    #[test]
    fn a_credential_is_found_by_its_name_in_every_format() {
        let cases = [
            (
                r#"{"id": 12345678901234567890, "newPassword" : "a\"b", "pin":1234}"#,
                r#"{"id": 12345678901234567890, "newPassword" : "(withheld)", "pin":"(withheld)"}"#,
            ),
            (
                r#"{"tokens":["a", "b"],"author":"c","secret":"cut of"#,
                r#"{"tokens":["(withheld)", "(withheld)"],"author":"c","secret":"(withheld)"#,
            ),
            ("q=tea&user%5Bpin%5D=1", "q=tea&user%5Bpin%5D=(withheld)"),
            (
                "https://u:p@a.test/?api_key=1#access_token=2",
                "https://u:(withheld)@a.test/?api_key=(withheld)#access_token=(withheld)",
            ),
            (
                "--x\r\nContent-Disposition: form-data; name=\"pwd\"\r\n\r\na b\r\n--x",
                "--x\r\nContent-Disposition: form-data; name=\"pwd\"\r\n\r\n(withheld)\r\n--x",
            ),
            (
                "<INPUT value='a' name=_csrf><input name=q value=b>",
                "<INPUT value='(withheld)' name=_csrf><input name=q value=b>",
            ),
        ];
        for (given, shown) in cases {
            assert_eq!(redactor().text(given), shown);
        }
    }

    #[test]
    fn one_credential_has_one_tag_under_any_name_and_spelling() {
        let mut redactor = redactor();
        let stand_in = format!("(withheld:{})", redactor.tag_of(TOKEN));
        assert_eq!(
            redactor.header("Set-Cookie", &format!("sid={TOKEN}; HttpOnly\na=b")),
            format!("sid={stand_in}; HttpOnly\na=(withheld)")
        );
        assert_eq!(redactor.header("Authorization", &format!("Bearer {TOKEN}")), format!("Bearer {stand_in}"));
        for spelling in [TOKEN, "k9%2FZq%2B7Lm2Xv81Tb", "k9\\/Zq+7Lm2Xv81Tb"] {
            assert_eq!(redactor.text(&format!("第 a%20{spelling}!")), format!("第 a%20{stand_in}!"));
        }
        assert_ne!(Redactor::new("other".into()).tag_of(TOKEN), redactor.tag_of(TOKEN));
        assert_eq!(tags_in(&redactor.plain("a eyJhbGciOiJub25lIn0.eyJzdWIiOjF9.c2ln")).count(), 1);
        assert_eq!(redactor.header("Access-Control-Allow-Credentials", "true"), "true");
    }

    #[test]
    fn any_text_loses_a_known_credential_and_is_left_alone_a_second_time() {
        let pieces = [
            "\"",
            "\\",
            ":",
            "token",
            "=",
            "&",
            "第",
            " ",
            "<input ",
            ">",
            "name",
            "[",
            "]",
            "%",
            "1",
            "\r\n",
            " k9/Zq+7Lm2Xv81Tb ",
        ];
        let (mut redactor, mut seed) = (redactor(), 5_u32);
        redactor.withhold(TOKEN);
        for _ in 0..1000 {
            let mut roll = || {
                seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                pieces[(seed >> 16) as usize % pieces.len()]
            };
            let given: String = (0..14).map(|_| roll()).collect();
            let shown = redactor.text(&given);
            assert!(!shown.contains(TOKEN) && (is_redacted(&shown) || shown == given), "{given:?} {shown:?}");
            assert_eq!(redactor.plain(&shown), shown);
        }
    }
}
