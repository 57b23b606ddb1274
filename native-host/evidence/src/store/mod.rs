//! What is kept on disk for each profile, and in memory about it.

pub mod folder;
pub mod journal;
mod profile;
pub mod record;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub use profile::{Profile, State};
use tabclaw_link::{Home, locked, random_hex, write_private};
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::cited;

use crate::Outcome;

pub const DEFAULT_PROFILE: &str = "default";
const FOLDER: &str = "evidence";
/// It lies outside the folder, so that no artifact gives it away.
const KEY_FILE: &str = "evidence.key";
const MOST_PROFILES: usize = 1000;
/// A profile that nothing uses leaves memory when more are open than this.
const MOST_IDLE: usize = 4;

pub struct Store {
    home: Home,
    open: Mutex<BTreeMap<String, Arc<Profile>>>,
}

/// A profile's name as a folder's: in lower case, since some file systems know no other.
pub fn profile_name(given: &str) -> Outcome<String> {
    let name = given.trim().to_ascii_lowercase();
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    if is_plain
        && name.len() <= 64
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && !name.ends_with('.')
    {
        return Ok(name);
    }
    let next = "Use 1 to 64 letters, digits and _.- that start with a letter or digit";
    Err(Fault::bad_arguments(format!("{} is not a profile name", cited(given)), next))
}

impl Store {
    pub fn new(home: Home) -> Self {
        Self { home, open: Mutex::default() }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn root(&self) -> PathBuf {
        self.home.dir().join(FOLDER)
    }

    /// Every profile that has a folder, deleted ones too.
    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.root()).into_iter().flatten().flatten();
        let mut names: Vec<String> = entries
            .filter(|entry| entry.path().join(record::FILE).is_file())
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        names
    }

    pub fn has(&self, name: &str) -> bool {
        self.root().join(name).is_dir()
    }

    /// Makes the profile if it is new. Its folder may take `most_bytes`.
    pub fn profile(&self, name: &str, most_bytes: u64) -> Outcome<Arc<Profile>> {
        let name = profile_name(name)?;
        let mut open = locked(&self.open);
        // The person may have deleted the folder.
        open.retain(|own, profile| *own != name || profile.folder.dir().join(record::FILE).exists());
        if !open.contains_key(&name) {
            if !self.root().join(&name).exists() && self.names().len() >= MOST_PROFILES {
                let next = format!("Delete some folders in {}", self.root().display());
                return Err(Fault::bad_arguments(
                    format!("There are {MOST_PROFILES} profiles, which is the limit"),
                    next,
                ));
            }
            if open.len() > MOST_IDLE {
                open.retain(|_, profile| Arc::strong_count(profile) > 1);
            }
            let dir = self.home.folder(PathBuf::from(FOLDER).join(&name))?;
            open.insert(name.clone(), Arc::new(Profile::open(&name, dir, self.key()?)?));
        }
        open[&name].folder.set_limit(most_bytes);
        Ok(open[&name].clone())
    }

    fn key(&self) -> Outcome<String> {
        let path = self.home.dir().join(KEY_FILE);
        std::fs::read_to_string(&path).ok().filter(|key| key.len() >= 32).map_or_else(
            || {
                let key = random_hex(32);
                write_private(&path, key.as_bytes()).map(|()| key)
            },
            Ok,
        )
    }
}
