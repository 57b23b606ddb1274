//! config.toml. The hub only reads it, and reads it again when it changes.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use serde::Deserialize;
use tabclaw_link::{BrowserKind, Caller, HostPattern, ProfileName};

use tabclaw_link::typed_file::{Format, TypedFile, check_version, from_toml};

const VERSION: u32 = 1;
/// Short of the minute after which many MCP clients give up, so that they get to see the refusal.
const ASK_SECONDS: u16 = 50;
const EVIDENCE_MB: u32 = 1024;
const MAX_ASK_SECONDS: u16 = 600;

pub type ConfigFile = TypedFile<Config>;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: Option<u32>,
    pub browser: Option<BrowserKind>,
    pub profile: Option<ProfileName>,
    pub allow: Vec<HostPattern>,
    pub port: Option<u16>,
    pub chrome: Option<String>,
    pub chrome_args: Vec<String>,
    /// Further folders whose files agents may upload.
    pub folders: Vec<String>,
    /// `false` keeps no trail of what sessions do.
    pub trails: Option<bool>,
    ask_seconds: Option<u16>,
    evidence_mb: Option<NonZeroU32>,
    /// For clients that strip the environment: the variables that choose a model.
    pub variables: BTreeMap<String, String>,
}

impl Config {
    /// The most that one profile's evidence folder may hold.
    pub fn evidence_bytes(&self) -> u64 {
        u64::from(self.evidence_mb.map_or(EVIDENCE_MB, NonZeroU32::get)) << 20
    }

    /// How long the person has to answer a question.
    pub fn ask_wait(&self) -> Duration {
        Duration::from_secs(self.ask_seconds.unwrap_or(ASK_SECONDS).into())
    }
}

impl Format for Config {
    const FILE: &str = "config.toml";
    const REMEDY: &str = "Correct or remove it";

    fn parse(text: &str) -> Result<Self, String> {
        let config: Self = from_toml(text)?;
        check_version(config.version, VERSION)?;
        if config.ask_seconds.is_some_and(|seconds| !(1..=MAX_ASK_SECONDS).contains(&seconds)) {
            return Err(format!("ask_seconds must be from 1 to {MAX_ASK_SECONDS}"));
        }
        if let Some(name) = config.variables.keys().find(|name| !Caller::MODEL_VARIABLES.contains(&name.as_str())) {
            return Err(format!("the variable {name:?} is not one of {}", Caller::MODEL_VARIABLES.join(", ")));
        }
        match config
            .folders
            .iter()
            .find(|folder| !folder.starts_with("~/") && std::path::Path::new(folder).is_relative())
        {
            Some(folder) => Err(format!("the folder {folder:?} must be a full path, or start with ~/")),
            None => Ok(config),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "version = 1\nbrowser = \"headless\"\nallow = [\"localhost:3000\"]\n";

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let expected = Config::parse(SAMPLE).unwrap();
        assert_eq!(expected.browser, Some(BrowserKind::Headless));
        assert_eq!(expected.allow, ["localhost:3000".parse().unwrap()]);
        let shouted = SAMPLE.replace("headless", "Headless").replace("localhost", "LOCALHOST");
        for text in [format!("\u{feff}{SAMPLE}"), SAMPLE.replace('\n', "\r\n\r\n"), shouted] {
            assert_eq!(Config::parse(&text).as_ref(), Ok(&expected), "{text}");
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let cases = [
            ("\nAllow = []", "line 2: unknown field `Allow`"),
            ("\n\nallow = [\"a b\"]", "line 3: \"a b\" is not a host"),
            ("port = 70000", "line 1: "),
            ("browser = headless", "line 1: "),
            ("version = 2", "it has version 2"),
        ];
        for (text, start) in cases {
            let error = Config::parse(text).unwrap_err();
            assert!(error.starts_with(start), "{error}");
        }
    }

    #[test]
    fn an_edit_counts_from_the_next_call() {
        let scratch = tempfile::tempdir().unwrap();
        let file = ConfigFile::new(&tabclaw_link::Home::at(scratch.path()).unwrap());
        assert_eq!(file.current().unwrap().allow.len(), 0);
        std::fs::write(file.path(), SAMPLE).unwrap();
        assert_eq!(file.current().unwrap().allow.len(), 1);
        std::fs::write(file.path(), "allow = [").unwrap();
        assert!(file.current().unwrap_err().cause.contains("config.toml: line 1"));
    }
}
