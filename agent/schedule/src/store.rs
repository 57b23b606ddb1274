//! The versioned JSON files and the locks that this crate keeps in the home folder.

use std::fs::{File, TryLockError};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabclaw_link::typed_file::{check_version, read_text};
use tabclaw_link::{home_fault, write_private};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 64 << 20;

/// `None` if there is no such file.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Fault> {
    let parse = |text: String| {
        let value: Value = serde_json::from_str(&text).map_err(|error| error.to_string())?;
        check_version(Some(value["version"].as_u64().unwrap_or_default() as u32), VERSION)?;
        serde_json::from_value(value).map_err(|error| error.to_string())
    };
    read_text(path, MAX_BYTES).and_then(|text| text.map(parse).transpose()).map_err(|why| {
        Fault::new(FaultKind::Io, format!("Cannot use {}: {why}", path.display()), "Mend it, or delete it")
    })
}

pub fn write(path: &Path, value: &impl Serialize) -> Result<(), Fault> {
    let mut value = json!(value);
    value["version"] = VERSION.into();
    write_private(path, format!("{value:#}\n").as_bytes())
}

fn open(path: &Path) -> Result<File, Fault> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
    file.map_err(|error| home_fault(format!("open {}", path.display()), error))
}

/// Waits for the lock. It is held until the file is dropped.
pub fn lock(path: &Path) -> Result<File, Fault> {
    let file = open(path)?;
    file.lock().map_err(|error| home_fault(format!("lock {}", path.display()), error))?;
    Ok(file)
}

/// `None` if another holds it.
pub fn try_lock(path: &Path) -> Result<Option<File>, Fault> {
    let file = open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(home_fault(format!("lock {}", path.display()), error)),
    }
}

/// A job's or a channel's name, in lower case and safe in the name of a file.
pub fn checked_name(given: &str) -> Result<String, String> {
    let name = given.trim().to_lowercase();
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    if is_plain && name.starts_with(char::is_alphanumeric) && name.chars().count() <= 40 {
        return Ok(name);
    }
    Err(format!("{} is not a name of up to 40 letters, digits, - and _", cited(given)))
}
