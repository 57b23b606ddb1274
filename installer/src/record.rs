//! What `tabclaw install` did, so that `uninstall` and `doctor` find it whatever their environment.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::clients::Places;
use crate::files;

const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// The binary that was registered last.
    pub exe: PathBuf,
    pub hosts: Vec<Host>,
    pub clients: Vec<Places>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Host {
    pub browser: String,
    pub manifest: PathBuf,
}

impl Default for Record {
    fn default() -> Self {
        Self { version: VERSION, exe: PathBuf::new(), hosts: Vec::new(), clients: Vec::new() }
    }
}

impl Record {
    pub(crate) fn path(home: &Path) -> PathBuf {
        home.join("installed.json")
    }

    /// `None` if nothing is installed.
    pub fn read(home: &Path) -> io::Result<Option<Self>> {
        let path = Self::path(home);
        let Some(text) = files::read(&path)? else { return Ok(None) };
        let why = match serde_json::from_str::<Self>(text.trim_start_matches('\u{feff}')) {
            Ok(record) if record.version == VERSION => return Ok(Some(record)),
            Ok(record) => format!("it has version {}, and this Tabclaw reads version {VERSION}", record.version),
            Err(error) => error.to_string(),
        };
        Err(io::Error::other(format!("cannot use {}: {why}; delete it to start afresh", path.display())))
    }

    pub(crate) fn write(&self, home: &Path) -> io::Result<()> {
        files::write(&Self::path(home), &(serde_json::to_string_pretty(self)? + "\n"))
    }
}
