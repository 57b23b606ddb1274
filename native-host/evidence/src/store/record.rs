//! profile.json: where a profile was last, and its captures.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tabclaw_link::typed_file::{check_version, version_in};
use tabclaw_link::write_private;
use tabclaw_protocol::{Fault, FaultKind};

use super::journal::each_line;
use crate::Outcome;
use crate::json::now_iso;

pub const FILE: &str = "profile.json";
/// The version of the whole folder's layout, and of each journal's lines.
pub const VERSION: u32 = 1;
pub(super) const JOURNALS: [&str; 6] = [
    "traffic/traffic.jsonl",
    "traffic/websockets.jsonl",
    "traffic/eventsource.jsonl",
    "console/console.jsonl",
    "console/issues.jsonl",
    "events/events.jsonl",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    version: u32,
    /// `personal` or `managed`, if a caller chose one.
    pub backend: Option<String>,
    pub url: Option<String>,
    pub title: Option<String>,
    pub created_at: String,
    pub last_used_at: String,
    /// It is left out of the list, and its evidence stays.
    pub deleted: bool,
    /// Ids go on from here after the journals are cleared.
    pub last_request: u64,
    pub captures: Vec<Capture>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Capture {
    pub number: u32,
    pub label: String,
    pub started_at: String,
    pub stopped_at: Option<String>,
    /// The origin whose credentials are kept.
    pub revealed: Option<String>,
    /// What was not recorded, and how often.
    pub missed: std::collections::BTreeMap<String, u64>,
}

impl Record {
    pub fn read(dir: &Path) -> Outcome<Self> {
        let path = dir.join(FILE);
        let why = match std::fs::read_to_string(&path) {
            Ok(text) => {
                let json = text.trim_start_matches('\u{feff}').as_bytes();
                check(&path, version_in(json, "version"))?;
                match serde_json::from_slice(json) {
                    Ok(record) => return Ok(Self { version: VERSION, ..record }),
                    Err(error) => error.to_string(),
                }
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                check_journals(dir)?;
                let now = now_iso();
                let record = Self { version: VERSION, created_at: now.clone(), last_used_at: now, ..Self::default() };
                return record.write(dir).map(|()| record);
            }
            Err(error) => error.to_string(),
        };
        let next = "Correct it, or remove that one file; the evidence beside it stays";
        Err(Fault::new(FaultKind::Io, format!("Cannot use {}: {why}", path.display()), next))
    }

    pub fn write(&self, dir: &Path) -> Outcome<()> {
        write_private(&dir.join(FILE), format!("{:#}\n", json!(self)).as_bytes())
    }

    pub fn capture_mut(&mut self, number: u32) -> Option<&mut Capture> {
        self.captures.iter_mut().rfind(|capture| capture.number == number)
    }
}

fn check(path: &Path, found: Option<u32>) -> Outcome<()> {
    check_version(found, VERSION).map_err(|why| {
        let next = "Update Tabclaw, or use another profile";
        Fault::new(FaultKind::Io, format!("Cannot use {}: {why}", path.display()), next)
    })
}

/// The record vouches for every line, so a new one must not be put over the journals of another version.
fn check_journals(dir: &Path) -> Outcome<()> {
    JOURNALS.iter().map(|name| dir.join(name)).try_for_each(|path| {
        let mut other = None;
        each_line(&path, |line, _| other = other.or(version_in(line, "v").filter(|found| *found != VERSION)));
        other.map_or(Ok(()), |other| check(&path, Some(other)))
    })
}
