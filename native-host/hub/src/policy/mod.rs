//! policy.toml: what the person has granted and denied. Nothing here does I/O.

mod edit;

use std::collections::BTreeMap;

pub use edit::Change;
use serde::Deserialize;
use serde_json::{Value, json};
use tabclaw_link::HostPattern;
use tabclaw_protocol::consent::{Grant, Mode};
use tabclaw_protocol::text::cited;
use url::Url;

use tabclaw_link::typed_file::{Format, TypedFile, check_version, from_toml};

const VERSION: u32 = 1;

pub struct PolicyFile(TypedFile<Policy>);

impl std::ops::Deref for PolicyFile {
    type Target = TypedFile<Policy>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// A setting that is one of a few words, in any letter case.
macro_rules! words {
    ($(#[$about:meta])* $name:ident { $($(#[$each:meta])* $variant:ident = $word:literal),+ }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
        #[serde(try_from = "String")]
        pub enum $name { $($(#[$each])* $variant),+ }

        impl $name {
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                match text.trim().to_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(format!("{} is not one of {}", cited(&text), [$($word),+].join(", "))),
                }
            }
        }
    };
}

words! {
    Access {
        Allow = "allow",
        /// What "Always allow" stores. It lapses while the name leads to a local or private address.
        Public = "public",
        Deny = "deny"
    }
}

words! {
    /// Which presses wait for the person.
    Approvals {
        Off = "off",
        Standard = "standard",
        /// Sending and posting too.
        Wide = "wide"
    }
}

words! { Switch { On = "on", Paused = "paused", Disabled = "disabled" } }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Site {
    pub access: Option<Access>,
    script: bool,
    credentials: bool,
    approvals: Option<Approvals>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    version: Option<u32>,
    mode: Option<Switch>,
    history: bool,
    bookmarks: bool,
    device_shell: bool,
    device_files: bool,
    #[serde(deserialize_with = "each_once")]
    sites: BTreeMap<HostPattern, Site>,
}

/// Two spellings of one site would otherwise hide one another.
fn each_once<'de, D: serde::Deserializer<'de>>(input: D) -> Result<BTreeMap<HostPattern, Site>, D::Error> {
    #[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
    #[serde(try_from = "String")]
    struct Spelled(HostPattern, String);

    impl TryFrom<String> for Spelled {
        type Error = String;

        fn try_from(text: String) -> Result<Self, String> {
            Ok(Self(text.parse()?, text))
        }
    }

    let mut sites = BTreeMap::new();
    for (Spelled(pattern, text), site) in BTreeMap::deserialize(input)? {
        if sites.insert(pattern, site).is_some() {
            return Err(serde::de::Error::custom(format!(
                "the site {} is listed twice, with or without www.",
                cited(&text)
            )));
        }
    }
    Ok(sites)
}

impl Format for Policy {
    const FILE: &str = "policy.toml";
    const REMEDY: &str = "Until the person corrects or removes it, every site is closed";

    fn parse(text: &str) -> Result<Self, String> {
        let policy: Self = from_toml(text)?;
        check_version(policy.version, VERSION).map(|()| policy)
    }
}

impl Policy {
    pub fn mode(&self) -> Mode {
        match self.mode {
            None | Some(Switch::On) => Mode::On,
            Some(Switch::Paused) => Mode::Paused,
            Some(Switch::Disabled) => Mode::Disabled,
        }
    }

    fn covering<'a>(&'a self, url: &Url) -> impl Iterator<Item = (&'a HostPattern, &'a Site)> {
        self.sites.iter().filter(|(pattern, _)| **pattern == HostPattern::AnyPublic || pattern.names(url))
    }

    /// What the most precise entry that says anything about the address says.
    fn setting<T>(&self, url: &Url, of: impl Fn(&Site) -> Option<T>) -> Option<(&HostPattern, T)> {
        let said = self.covering(url).filter_map(|(pattern, site)| Some((pattern, of(site)?)));
        said.max_by_key(|(pattern, _)| pattern.precision())
    }

    pub fn access(&self, url: &Url) -> Option<(&HostPattern, Access)> {
        self.setting(url, |site| site.access)
    }

    pub fn approvals(&self, url: &Url) -> Approvals {
        self.setting(url, |site| site.approvals).map_or(Approvals::Standard, |(_, level)| level)
    }

    /// Whether a grant other than that of the site itself is stored.
    pub fn grants(&self, grant: Grant, url: Option<&Url>) -> bool {
        let on_site = |has: fn(&Site) -> bool| url.is_some_and(|url| self.covering(url).any(|(_, site)| has(site)));
        match grant {
            Grant::Site => false,
            Grant::Script => on_site(|site| site.script),
            Grant::Credentials => on_site(|site| site.credentials),
            Grant::History => self.history,
            Grant::Bookmarks => self.bookmarks,
            Grant::DeviceShell => self.device_shell,
            Grant::DeviceFiles => self.device_files,
        }
    }

    /// For `tabclaw sites` and the popup.
    pub fn data(&self) -> Value {
        let site = |(pattern, site): (&HostPattern, &Site)| {
            json!({
                "site": pattern, "access": site.access.map(Access::word), "script": site.script,
                "credentials": site.credentials, "approvals": site.approvals.map(Approvals::word),
            })
        };
        let sites: Value = self.sites.iter().map(site).collect();
        json!({
            "mode": self.mode(), "history": self.history, "bookmarks": self.bookmarks,
            "device_shell": self.device_shell, "device_files": self.device_files, "sites": sites,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "version = 1\nmode = \"paused\"\n[sites.\"*.a.test\"]\naccess = \"deny\"\napprovals = \"wide\"\n\
        [sites.\"shop.a.test\"]\naccess = \"allow\"\nscript = true\n[sites.\"*\"]\naccess = \"allow\"\n";

    #[test]
    fn the_most_precise_entry_decides() {
        let policy = Policy::parse(SAMPLE).unwrap();
        let at = |host: &str| Url::parse(&format!("https://{host}/")).unwrap();
        let access = |host| policy.access(&at(host)).unwrap().1;
        assert_eq!(
            ["a.test", "x.a.test", "shop.a.test", "b.test"].map(access).map(Access::word),
            ["deny", "deny", "allow", "allow"]
        );
        assert_eq!(policy.approvals(&at("shop.a.test")), Approvals::Wide);
        assert_eq!(policy.approvals(&at("b.test")), Approvals::Standard);
        assert!(policy.grants(Grant::Script, Some(&at("shop.a.test"))));
        assert!(!policy.grants(Grant::Script, Some(&at("b.test"))));
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let shouted = SAMPLE.replace("deny", "Deny").replace("paused", "PAUSED").replace("shop", "SHOP");
        for text in [format!("\u{feff}{SAMPLE}"), SAMPLE.replace('\n', "\r\n\r\n"), shouted] {
            assert_eq!(Policy::parse(&text), Policy::parse(SAMPLE), "{text}");
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let cases = [
            ("\nhistory = yes", "line 2: "),
            ("\n[sites.\"a.test\"]\nacess = \"deny\"", "line 3: unknown field `acess`"),
            ("[sites.\"a.test\"]\naccess = \"denny\"", "line 2: \"denny\" is not one of allow, public, deny"),
            ("\n\n[sites.\"a b\"]", "line 3: \"a b\" is not a host"),
            ("[sites.\"a.test\"]\n[sites.\"WWW.a.test\"]", "line 1: the site"),
            ("version = 2", "it has version 2"),
        ];
        for (text, start) in cases {
            let error = Policy::parse(text).unwrap_err();
            assert!(error.starts_with(start), "{error}");
        }
    }
}
