//! A profile's folder: no path leaves it, and it never grows past its limit.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use serde_json::Value;
use tabclaw_link::create_private;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use super::record;
use crate::Outcome;
use crate::json::now_ms;

pub const BODIES: &str = "bodies";
/// What only the recorder writes.
const RESERVED: &[&str] = &[BODIES, "traffic", "console", "events", record::FILE];
/// Bodies stop here, so that there is still room to say which were missed.
const BODY_SHARE: f64 = 0.8;

pub struct Folder {
    dir: PathBuf,
    used: AtomicU64,
    limit: AtomicU64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shortage {
    Limit,
    Disk,
    Failure,
}

impl Shortage {
    pub fn of(error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::FileTooLarge => Self::Limit,
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::Disk,
            _ => Self::Failure,
        }
    }

    /// As a body's state, and in the counts of what was missed.
    pub fn word(self) -> &'static str {
        match self {
            Self::Limit => "folder_full",
            Self::Disk => "disk_full",
            Self::Failure => "write_failed",
        }
    }
}

pub struct Entry {
    /// From the profile's folder, with forward slashes.
    pub name: String,
    pub bytes: u64,
    pub modified: SystemTime,
}

impl Folder {
    pub fn new(dir: PathBuf) -> Self {
        let folder = Self { dir, used: 0.into(), limit: u64::MAX.into() };
        folder.measure();
        folder
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn set_limit(&self, bytes: u64) {
        self.limit.store(bytes, Relaxed);
    }

    /// The bytes used, and the limit.
    pub fn fill(&self) -> (u64, u64) {
        (self.used.load(Relaxed), self.limit.load(Relaxed))
    }

    pub fn measure(&self) {
        self.used.store(self.entries().iter().map(|entry| entry.bytes).sum(), Relaxed);
    }

    /// Takes room for so many bytes.
    pub fn claim(&self, bytes: usize) -> io::Result<()> {
        self.claim_within(bytes, 1.0)
    }

    fn claim_within(&self, bytes: usize, share: f64) -> io::Result<()> {
        let (used, limit) = self.fill();
        if (used + bytes as u64) as f64 > limit as f64 * share {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.used.fetch_add(bytes as u64, Relaxed);
        Ok(())
    }

    /// Regular files only, so that no link is followed out.
    pub fn entries(&self) -> Vec<Entry> {
        let (mut found, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.dir.join(&folder)).into_iter().flatten().flatten() {
                let (Ok(facts), Ok(name)) = (entry.metadata(), entry.file_name().into_string()) else { continue };
                if facts.is_dir() {
                    folders.push(format!("{folder}{name}/"));
                } else if facts.is_file() && !name.starts_with(".tmp") {
                    let modified = facts.modified().unwrap_or(SystemTime::UNIX_EPOCH);
                    found.push(Entry { name: format!("{folder}{name}"), bytes: facts.len(), modified });
                }
            }
        }
        found
    }

    /// A file to read: in this profile's folder or, by its full path, in another's.
    pub fn find(&self, given: &str) -> Outcome<PathBuf> {
        let root = self.dir.parent().unwrap_or(&self.dir);
        let path = self.within(root, given)?;
        if path.is_file() {
            return Ok(path);
        }
        let cause = format!("There is no file {} in the evidence folder", cited(given));
        Err(Fault::new(FaultKind::NotFound, cause, "browser_artifact_index lists the files"))
    }

    /// Where to save: at the caller's path, else at a new one in `kind` that ends in `ending`.
    pub fn place(&self, given: Option<&str>, kind: &str, ending: &str) -> Outcome<PathBuf> {
        let Some(given) = given.filter(|given| !given.is_empty()) else {
            let mut paths = (now_ms() as u64..).map(|time| self.dir.join(kind).join(format!("{time}{ending}")));
            return Ok(paths.find(|path| !path.exists()).unwrap_or_default());
        };
        let path = self.within(&self.dir, given)?;
        let first = path.strip_prefix(&self.dir).ok().and_then(|inside| inside.iter().next()?.to_str());
        let is_reserved =
            |first: &str| RESERVED.iter().any(|it| it.eq_ignore_ascii_case(first.trim_end_matches(['.', ' '])));
        if first.is_none_or(is_reserved) || path.is_dir() {
            let cause = format!("{} is a folder, or kept for the capture's own files", cited(given));
            return Err(Fault::bad_arguments(cause, "Give a name like reports/first.json"));
        }
        Ok(path)
    }

    fn within(&self, root: &Path, given: &str) -> Outcome<PathBuf> {
        let path = self.dir.join(given);
        let is_plain = !given.contains('\0') && !path.components().any(|part| part == Component::ParentDir);
        let existing = path.ancestors().find(|above| above.symlink_metadata().is_ok());
        let real = existing.and_then(|above| above.canonicalize().ok()).zip(root.canonicalize().ok());
        if is_plain && path.starts_with(root) && real.is_some_and(|(real, root)| real.starts_with(root)) {
            return Ok(path);
        }
        let next = format!("Give a path within {}", self.dir.display());
        Err(Fault::new(FaultKind::Refused, format!("{} is outside the evidence folder", cited(given)), next))
    }

    /// Writes a file whole or not at all.
    pub fn write(&self, path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome<u64> {
        let mut draft = self.draft(path)?;
        fill(&mut draft).map_err(|error| self.fault(path, &error))?;
        draft.finish()
    }

    pub fn draft<'a>(&'a self, path: &'a Path) -> Outcome<Draft<'a>> {
        if self.fill().0 as f64 > self.fill().1 as f64 * BODY_SHARE {
            // The person may have made room.
            self.measure();
        }
        let parent = path.parent().unwrap_or(&self.dir);
        let file = create_private(parent).and_then(|()| tempfile::NamedTempFile::new_in(parent));
        let file = BufWriter::new(file.map_err(|error| self.fault(path, &error))?);
        Ok(Draft { folder: self, path, file: Some(file), bytes: 0 })
    }

    pub fn save(&self, given: Option<&str>, kind: &str, ending: &str, bytes: &[u8]) -> Outcome<PathBuf> {
        let path = self.place(given, kind, ending)?;
        self.write(&path, |out| out.write_all(bytes)).map(|_| path)
    }

    pub fn save_json(&self, given: Option<&str>, kind: &str, name: &str, value: &Value) -> Outcome<PathBuf> {
        let mut stamped = serde_json::json!({ "version": record::VERSION });
        crate::json::merge(&mut stamped, value.clone());
        self.save(given, kind, &format!("-{name}.json"), format!("{stamped:#}\n").as_bytes())
    }

    /// Gives the body's name in the folder.
    pub fn save_body(&self, name: &str, bytes: &[u8]) -> io::Result<String> {
        self.claim_within(bytes.len(), BODY_SHARE)?;
        let folder = self.dir.join(BODIES);
        let mut file = tempfile::NamedTempFile::new_in(&folder)
            .or_else(|_| create_private(&folder).and_then(|()| tempfile::NamedTempFile::new_in(&folder)))?;
        file.as_file_mut().write_all(bytes)?;
        file.persist(folder.join(name))?;
        Ok(format!("{BODIES}/{name}"))
    }

    pub fn open(&self, path: &Path) -> Outcome<File> {
        File::open(path).map_err(|error| unreadable(path, error))
    }

    pub fn fault(&self, path: &Path, error: &io::Error) -> Fault {
        let (cause, next) = match Shortage::of(error) {
            Shortage::Limit => (
                format!("the evidence folder has reached its limit of {} MB", self.fill().1 >> 20),
                format!(
                    "Clear the capture, delete files in {}, or raise evidence_mb in config.toml",
                    self.dir.display()
                ),
            ),
            Shortage::Disk => ("the disk is full".into(), "Make room on it, and call again".into()),
            Shortage::Failure => (error.to_string(), "Check the folder's permissions".into()),
        };
        Fault::new(FaultKind::Io, format!("Nothing was written to {}: {cause}", path.display()), next)
    }
}

pub fn unreadable(path: &Path, why: impl std::fmt::Display) -> Fault {
    Fault::new(FaultKind::Io, format!("Cannot read {}: {why}", path.display()), "Check that it is the file you meant")
}

/// A file that appears only when it is finished.
pub struct Draft<'a> {
    folder: &'a Folder,
    path: &'a Path,
    file: Option<BufWriter<tempfile::NamedTempFile>>,
    bytes: u64,
}

impl Draft<'_> {
    pub fn finish(mut self) -> Outcome<u64> {
        let mut keep = || {
            let file = self.file.take().ok_or(io::ErrorKind::NotFound)?.into_inner().map_err(|it| it.into_error())?;
            file.persist(self.path).map_err(io::Error::from)
        };
        keep().map_err(|error| self.folder.fault(self.path, &error))?;
        Ok(std::mem::take(&mut self.bytes))
    }
}

impl Write for Draft<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.folder.claim(bytes.len())?;
        self.bytes += bytes.len() as u64;
        self.file.as_mut().ok_or(io::ErrorKind::NotFound)?.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        let _ = self.folder.used.fetch_update(Relaxed, Relaxed, |used| Some(used.saturating_sub(self.bytes)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder() -> (tempfile::TempDir, Folder) {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path().join("evidence/one");
        fs::create_dir_all(&dir).unwrap();
        fs::write(scratch.path().join("token"), "secret").unwrap();
        (scratch, Folder::new(dir))
    }

    #[test]
    fn no_path_leaves_the_folder() {
        let (scratch, folder) = folder();
        let outside = scratch.path().join("token");
        let mut paths = vec!["../../token", "a/../../../token", outside.to_str().unwrap(), "a\0b"];
        #[cfg(unix)]
        for (link, to) in [("link", "token"), ("linked", ""), ("dangling", "nothing")] {
            std::os::unix::fs::symlink(scratch.path().join(to), folder.dir.join(link)).unwrap();
            paths.extend([link, "linked/token", "linked/new/file"].iter().take(if link == "link" { 1 } else { 3 }));
        }
        for path in paths {
            assert_eq!(folder.find(path).unwrap_err().kind, FaultKind::Refused, "{path}");
            assert_eq!(folder.place(Some(path), "", "").unwrap_err().kind, FaultKind::Refused, "{path}");
        }
        for path in ["profile.json", "./Traffic/traffic.jsonl", "."] {
            assert_eq!(folder.place(Some(path), "", "").unwrap_err().kind, FaultKind::BadArguments, "{path}");
        }
        assert!(folder.entries().is_empty());
    }

    #[test]
    fn a_file_past_the_limit_leaves_nothing_behind() {
        let (_scratch, folder) = folder();
        folder.set_limit(100);
        assert_eq!(Shortage::of(&folder.save_body("r1.txt", &[0; 81]).unwrap_err()), Shortage::Limit);
        folder.save(Some("a/kept"), "", "", &[0; 60]).unwrap();
        let fault =
            folder.write(&folder.dir.join("a/kept"), |out| [[1; 30]; 2].iter().try_for_each(|it| out.write_all(it)));
        assert!(fault.unwrap_err().cause.contains("reached its limit"));
        assert_eq!((folder.fill().0, fs::read(folder.dir.join("a/kept")).unwrap()), (60, vec![0; 60]));
        assert!(folder.fault(&folder.dir, &io::ErrorKind::StorageFull.into()).cause.ends_with("the disk is full"));
    }
}
