//! secrets.json: values that are typed into their own sites, and are taken out of everything that leaves the hub.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabclaw_link::HostPattern;
use tabclaw_protocol::text::{cited, quoted};
use tabclaw_protocol::{Fault, FaultKind, Reply};
use url::Url;

use tabclaw_link::typed_file::{Format, TypedFile, check_version};

const VERSION: u32 = 1;
/// A shorter value would be found in ordinary text, and its removal would give it away.
const LENGTHS: std::ops::RangeInclusive<usize> = 4..=4096;

pub struct SecretsFile(TypedFile<Secrets>);

impl std::ops::Deref for SecretsFile {
    type Target = TypedFile<Secrets>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Secrets {
    version: u32,
    secrets: BTreeMap<String, Secret>,
    /// Every spelling of every value with its placeholder, the longest first.
    #[serde(skip)]
    spellings: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
struct Secret {
    sites: Vec<HostPattern>,
    value: String,
}

impl Format for Secrets {
    const FILE: &str = "secrets.json";
    const REMEDY: &str = "Correct it, or remove it and set the secrets again";

    fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Ok(Self::default());
        }
        // The parser's own message may quote a value.
        let mut all: Self = serde_json::from_str(text).map_err(|error| format!("line {} is damaged", error.line()))?;
        check_version(Some(all.version), VERSION)?;
        for (name, secret) in all.secrets.iter().filter(|(_, secret)| !secret.value.is_empty()) {
            all.spellings.extend(spellings(&secret.value).map(|text| (text, format!("{{{{secret:{name}}}}}"))));
        }
        all.spellings.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then(a.cmp(b)));
        all.spellings.dedup();
        Ok(all)
    }
}

/// As typed, and as it stands in a quotation, in JSON, in markup, in a form and in an address.
fn spellings(value: &str) -> impl Iterator<Item = String> {
    let inside = |quotation: String| quotation[1..quotation.len() - 1].to_owned();
    let form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
    let path = form.replace('+', "%20");
    let by_script = ["!", "'", "(", ")", "~"]
        .iter()
        .fold(path.clone(), |text, kept| text.replace(&format!("%{:02X}", kept.as_bytes()[0]), kept));
    let json = inside(json!(value).to_string());
    let markup = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    [value.into(), inside(quoted(value)), inside(quoted(&json)), json, markup, form, path, by_script].into_iter()
}

impl Secrets {
    /// Each name with its sites.
    pub fn list(&self) -> impl Iterator<Item = (&str, &[HostPattern])> {
        self.secrets.iter().map(|(name, secret)| (name.as_str(), secret.sites.as_slice()))
    }

    /// The value, if a document of this origin may have it.
    pub fn value_for(&self, name: &str, origin: &str) -> Result<&str, Fault> {
        let Some((name, secret)) = self.secrets.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
            let next = "The person can store it with `tabclaw secret set NAME --site HOST`";
            return Err(Fault::new(FaultKind::NotFound, format!("There is no secret {}", cited(name)), next));
        };
        if Url::parse(origin).is_ok_and(|url| secret.sites.iter().any(|site| site.names(&url))) {
            return Ok(&secret.value);
        }
        let sites: Vec<String> = secret.sites.iter().map(ToString::to_string).collect();
        let cause = format!("The secret {name} is for {}, and the field is in {}", sites.join(", "), cited(origin));
        Err(Fault::new(FaultKind::Refused, cause, "Nothing was typed; check that this is the site you meant"))
    }

    pub fn scrub(&self, text: &mut String) {
        for (spelling, placeholder) in &self.spellings {
            if text.contains(spelling) {
                *text = text.replace(spelling, placeholder);
            }
        }
    }

    pub fn scrub_data(&self, data: &mut Value) {
        match data {
            Value::String(text) => self.scrub(text),
            Value::Number(number) => {
                let mut text = number.to_string();
                self.scrub(&mut text);
                if text != number.to_string() {
                    *data = text.into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub_data(item)),
            Value::Object(fields) => {
                for (mut name, mut field) in std::mem::take(fields) {
                    self.scrub(&mut name);
                    self.scrub_data(&mut field);
                    fields.insert(name, field);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    pub fn scrub_reply(&self, reply: &mut Reply) {
        if self.spellings.is_empty() {
            return;
        }
        self.scrub(&mut reply.text);
        self.scrub_data(&mut reply.data);
        reply.fault.iter_mut().flat_map(|fault| [&mut fault.cause, &mut fault.next]).for_each(|text| self.scrub(text));
        reply.files.iter_mut().for_each(|file| self.scrub_encoded(&mut file.base64));
    }

    /// For text in base64.
    pub fn scrub_encoded(&self, encoded: &mut String) {
        if let Some(mut text) = BASE64_STANDARD.decode(&encoded).ok().and_then(|it| String::from_utf8(it).ok()) {
            self.scrub(&mut text);
            *encoded = BASE64_STANDARD.encode(text);
        }
    }
}

impl SecretsFile {
    pub fn new(home: &tabclaw_link::Home) -> Self {
        Self(TypedFile::new(home))
    }

    /// Checks all but the value, so that a mistake shows before the person types it.
    pub fn check(name: &str, sites: &[HostPattern]) -> Result<(), Fault> {
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.".contains(letter));
        if !is_plain || !(1..=64).contains(&name.len()) {
            let cause = format!("{} is not a name for a secret", cited(name));
            return Err(Fault::bad_arguments(cause, "Use up to 64 letters, digits and _-."));
        }
        if sites.is_empty() || sites.contains(&HostPattern::AnyPublic) || sites.contains(&HostPattern::AnyApp) {
            return Err(Fault::bad_arguments("A secret cannot be for every site", "Name its host with --site"));
        }
        Ok(())
    }

    pub fn set(&self, name: &str, sites: Vec<HostPattern>, value: String) -> Result<(), Fault> {
        Self::check(name, &sites)?;
        if !LENGTHS.contains(&value.chars().count()) || value.contains(['\n', '\r']) {
            let cause = format!("A secret is one line of {} to {} characters", LENGTHS.start(), LENGTHS.end());
            return Err(Fault::bad_arguments(cause, "Nothing was stored; give it again"));
        }
        self.edit(name, Some(Secret { sites, value }))
    }

    pub fn remove(&self, name: &str) -> Result<(), Fault> {
        if !self.current()?.list().any(|(known, _)| known.eq_ignore_ascii_case(name)) {
            let cause = format!("There is no secret {}", cited(name));
            return Err(Fault::new(FaultKind::NotFound, cause, "See `tabclaw secret list`"));
        }
        self.edit(name, None)
    }

    fn edit(&self, name: &str, secret: Option<Secret>) -> Result<(), Fault> {
        self.change(|text| {
            let mut all = Secrets { version: VERSION, ..Secrets::parse(text)? };
            all.secrets.retain(|known, _| !known.eq_ignore_ascii_case(name));
            all.secrets.extend(secret.map(|secret| (name.to_owned(), secret)));
            Ok(format!("{:#}\n", json!(all)))
        })
    }
}

#[cfg(test)]
mod tests {
    use tabclaw_link::Home;
    use tabclaw_protocol::Blob;

    use super::*;

    const VALUE: &str = "p@ss \"w<rd\\!é";

    fn stored() -> (tempfile::TempDir, SecretsFile) {
        let scratch = tempfile::tempdir().unwrap();
        let file = SecretsFile::new(&Home::at(scratch.path()).unwrap());
        file.set("Bank", vec!["bank.test".parse().unwrap()], VALUE.into()).unwrap();
        (scratch, file)
    }

    #[test]
    fn a_value_goes_only_to_its_own_site() {
        let (_scratch, file) = stored();
        let secrets = file.current().unwrap();
        assert_eq!(secrets.value_for("bank", "https://www.bank.test"), Ok(VALUE));
        for origin in ["https://bank.test.evil.test", "https://login.bank.test", "null", ""] {
            assert_eq!(secrets.value_for("bank", origin).unwrap_err().kind, FaultKind::Refused, "{origin}");
        }
        assert!(file.set("a b", vec!["a.test".parse().unwrap()], VALUE.into()).is_err());
        assert!(file.set("a", vec![HostPattern::AnyPublic], VALUE.into()).is_err());
        assert!(file.set("a", vec!["a.test".parse().unwrap()], "abc".into()).is_err());
        file.remove("BANK").unwrap();
        assert_eq!(file.current().unwrap().list().count(), 0);
    }

    #[test]
    fn every_spelling_of_a_value_leaves_a_reply() {
        let (_scratch, file) = stored();
        let spelled = [VALUE, r#"p@ss \"w<rd\\!é"#, "p%40ss+%22w%3Crd%5C%21%C3%A9", "p%40ss%20%22w%3Crd%5C!%C3%A9"];
        let text = spelled.join("|");
        let files = vec![Blob { base64: BASE64_STANDARD.encode(&text), ..Blob::default() }];
        let mut reply = Reply { files, ..Reply::new(&text, json!({ VALUE: [text] })) };
        file.current().unwrap().scrub_reply(&mut reply);
        let clean = ["{{secret:Bank}}"; 4].join("|");
        assert_eq!((&reply.text, &reply.data), (&clean, &json!({ "{{secret:Bank}}": [clean] })));
        assert_eq!(reply.files[0].base64, BASE64_STANDARD.encode(clean));
    }
}
