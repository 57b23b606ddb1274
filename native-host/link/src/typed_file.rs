//! A file in the home folder that is read again when it changes, and changed by one process at a time.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use tabclaw_protocol::{Fault, FaultKind};

use crate::{Home, home_fault, locked, write_private};

const MAX_BYTES: u64 = 4 * 1024 * 1024;

/// A stored format. A missing file reads as the default.
pub trait Format: Default {
    const FILE: &str;
    /// The next step if the file is damaged.
    const REMEDY: &str;

    fn parse(text: &str) -> Result<Self, String>;
}

/// Parses TOML. An error names its line.
pub fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {}: {}", before.matches('\n').count() + 1, error.message().trim_end_matches(['.', '\n']))
    })
}

/// A file that names no version has the first, whichever is current.
pub fn check_version(found: Option<u32>, known: u32) -> Result<(), String> {
    match found.unwrap_or(1) {
        found if found == known => Ok(()),
        other => Err(format!("it has version {other}, and this Tabclaw reads version {known}")),
    }
}

/// The version that a JSON object gives under `key`. It is read apart, since another version may have other fields.
pub fn version_in(json: &[u8], key: &str) -> Option<u32> {
    let version = serde_json::from_slice::<serde_json::Value>(json).ok()?[key].as_u64()?;
    Some(version.try_into().unwrap_or(u32::MAX))
}

/// The text of a file that a person typed, without a BOM and with LF for CRLF. `None` if there is no such file.
pub fn read_text(path: &Path, most_bytes: u64) -> Result<Option<String>, String> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() && found.len() <= most_bytes => {}
        Ok(_) => return Err(format!("it is not a file of at most {} KiB", most_bytes >> 10)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(error.to_string()),
    }
    let text = String::from_utf8(fs::read(path).map_err(|error| error.to_string())?).ok();
    let text = text.filter(|text| !text.contains('\0')).ok_or("it is not saved as UTF-8")?;
    Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
}

type Stamp = (Option<SystemTime>, Option<SystemTime>, u64);

pub struct TypedFile<T> {
    home: Home,
    path: PathBuf,
    last: Mutex<Option<(Stamp, Arc<T>)>>,
}

impl<T: Format> TypedFile<T> {
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone(), path: home.dir().join(T::FILE), last: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        Fault::new(FaultKind::Io, format!("Cannot use {}: {cause}", self.path.display()), T::REMEDY)
    }

    /// A damaged file fails every call that needs it, rather than falling back on settings that nobody chose.
    pub fn current(&self) -> Result<Arc<T>, Fault> {
        let stamp = match fs::metadata(&self.path) {
            Ok(found) if !found.is_file() || found.len() > MAX_BYTES => {
                return Err(self.fault(format!("it is not a file of at most {} MiB", MAX_BYTES >> 20)));
            }
            Ok(found) => (found.modified().ok(), found.created().ok(), found.len()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Arc::default()),
            Err(error) => return Err(self.fault(error)),
        };
        let mut last = locked(&self.last);
        if let Some((_, value)) = last.as_ref().filter(|(seen, _)| *seen == stamp) {
            return Ok(value.clone());
        }
        let value = Arc::new(T::parse(&self.text()?).map_err(|why| self.fault(why))?);
        *last = Some((stamp, value.clone()));
        Ok(value)
    }

    /// For a change that may have left the file's time and size as they were.
    pub fn forget(&self) {
        locked(&self.last).take();
    }

    fn text(&self) -> Result<String, Fault> {
        match fs::read_to_string(&self.path) {
            Ok(text) => Ok(text.trim_start_matches('\u{feff}').into()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            Err(error) => Err(self.fault(error)),
        }
    }

    /// Replaces the text by what `edit` makes of it. A damaged file is never overwritten.
    pub fn change(&self, edit: impl FnOnce(&str) -> Result<String, String>) -> Result<(), Fault> {
        let lock_path = self.home.folder("run")?.join(format!("{}.lock", T::FILE));
        let lock = File::create(&lock_path).and_then(|lock| lock.lock().map(|()| lock));
        let _lock = lock.map_err(|error| home_fault(format!("lock {}", lock_path.display()), error))?;
        self.forget();
        self.current()?;
        let text = edit(&self.text()?).and_then(|text| T::parse(&text).map(|_| text)).map_err(|why| self.fault(why))?;
        if text.len() as u64 > MAX_BYTES {
            return Err(self.fault(format!("it would grow past {} MiB", MAX_BYTES >> 20)));
        }
        // A link to a file kept elsewhere stays a link.
        write_private(&self.path.canonicalize().unwrap_or(self.path.clone()), text.as_bytes())?;
        self.forget();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_version_is_the_first() {
        assert_eq!((check_version(None, 1), check_version(Some(2), 2)), (Ok(()), Ok(())));
        assert_eq!(check_version(None, 2), Err("it has version 1, and this Tabclaw reads version 2".into()));
    }
}
