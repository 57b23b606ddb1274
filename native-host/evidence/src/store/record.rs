//! profile.json: where a profile was last, and its captures.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tabclaw_link::write_private;
use tabclaw_protocol::{Fault, FaultKind};

use crate::Outcome;
use crate::json::now_iso;

pub const FILE: &str = "profile.json";
/// The version of the whole folder's layout, and of each journal's lines.
pub const VERSION: u32 = 1;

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
            Ok(text) => match serde_json::from_str::<Self>(text.trim_start_matches('\u{feff}')) {
                Ok(record) if record.version == VERSION => return Ok(record),
                Ok(record) => format!("it has version {}, and this Tabclaw reads version {VERSION}", record.version),
                Err(error) => error.to_string(),
            },
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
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
