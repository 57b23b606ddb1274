//! config.toml. The hub only reads it, and reads it again when it changes.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;
use std::{fs, io};

use serde::Deserialize;
use tabclaw_link::{BrowserKind, HostPattern, ProfileName, locked};
use tabclaw_protocol::{Fault, FaultKind};

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 1024 * 1024;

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
}

impl Config {
    fn parse(text: &str) -> Result<Self, String> {
        let config: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("line {}: {}", before.matches('\n').count() + 1, error.message().trim_end_matches(['.', '\n']))
        })?;
        match config.version {
            None | Some(VERSION) => Ok(config),
            Some(other) => Err(format!("it has version {other}, and this Tabclaw reads version {VERSION}")),
        }
    }
}

type Stamp = (Option<SystemTime>, u64);

pub struct ConfigFile {
    path: PathBuf,
    last: Mutex<Option<(Stamp, Arc<Config>)>>,
}

impl ConfigFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, last: Mutex::default() }
    }

    /// A damaged file fails every call that needs it, rather than falling back on settings that nobody chose.
    pub fn current(&self) -> Result<Arc<Config>, Fault> {
        let fault = |cause: String| {
            Fault::new(FaultKind::Io, format!("Cannot use {}: {cause}", self.path.display()), "Correct or remove it")
        };
        let stamp = match fs::metadata(&self.path) {
            Ok(found) if !found.is_file() || found.len() > MAX_BYTES => {
                return Err(fault("it is not a file of at most 1 MiB".into()));
            }
            Ok(found) => (found.modified().ok(), found.len()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Arc::default()),
            Err(error) => return Err(fault(error.to_string())),
        };
        let mut last = locked(&self.last);
        if let Some((_, config)) = last.as_ref().filter(|(seen, _)| *seen == stamp) {
            return Ok(config.clone());
        }
        let text = fs::read_to_string(&self.path).map_err(|error| fault(error.to_string()))?;
        let config = Arc::new(Config::parse(&text).map_err(fault)?);
        *last = Some((stamp, config.clone()));
        Ok(config)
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
        let file = ConfigFile::new(scratch.path().join("config.toml"));
        assert_eq!(file.current().unwrap().allow.len(), 0);
        fs::write(&file.path, SAMPLE).unwrap();
        assert_eq!(file.current().unwrap().allow.len(), 1);
        fs::write(&file.path, "allow = [").unwrap();
        assert!(file.current().unwrap_err().cause.contains("config.toml: line 1"));
    }
}
