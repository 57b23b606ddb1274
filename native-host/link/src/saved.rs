//! Saving what a reply carries into the home folder.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tabclaw_protocol::{Blob, Fault};

use crate::{Home, home_fault};

/// Past either limit the oldest files are deleted.
const MAX_FILES: usize = 1000;
const MAX_BYTES: u64 = 1024 * 1024 * 1024;

const MAX_STEM_BYTES: usize = 120;

impl Home {
    pub const FILES: &str = "files";

    /// Writes a blob under a safe form of its name. No file is ever overwritten.
    pub fn save(&self, blob: &Blob) -> Result<PathBuf, Fault> {
        let dir = self.folder(Self::FILES)?;
        let (stem, extension) = safe_name(blob);
        let save = || {
            let mut file = tempfile::NamedTempFile::new_in(&dir)?;
            file.write_all(&BASE64_STANDARD.decode(&blob.base64).map_err(io::Error::other)?)?;
            let mut path = dir.join(format!("{stem}{extension}"));
            loop {
                match file.persist_noclobber(&path) {
                    Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => file = taken.file,
                    outcome => return outcome.map(|_| path).map_err(io::Error::from),
                }
                path = dir.join(format!("{stem}-{}{extension}", crate::random_hex(3)));
            }
        };
        let path = save().map_err(|error| home_fault(format!("save {stem}{extension} in {}", dir.display()), error))?;
        prune(&dir, MAX_FILES, MAX_BYTES);
        Ok(path)
    }
}

/// The stem, and the extension with its dot.
fn safe_name(blob: &Blob) -> (String, String) {
    let name = blob.name.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_extension =
        |text: &str| (1..=8).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let (stem, extension) = match name.rsplit_once('.') {
        Some((stem, extension)) if is_extension(extension) => (stem, Some(extension)),
        _ => (name, blob.mime.strip_prefix("image/").filter(|kind| is_extension(kind))),
    };
    let letters = stem.char_indices().take_while(|(at, _)| *at < MAX_STEM_BYTES);
    let stem: String =
        letters.map(|(_, letter)| if letter.is_alphanumeric() || letter == '_' { letter } else { '-' }).collect();
    let stem = Some(stem.trim_matches('-')).filter(|stem| !stem.is_empty()).unwrap_or("file");
    (stem.into(), extension.map(|extension| format!(".{extension}")).unwrap_or_default())
}

fn prune(dir: &Path, most_files: usize, most_bytes: u64) {
    let described = |entry: io::Result<std::fs::DirEntry>| {
        let entry = entry.ok()?;
        let metadata = entry.metadata().ok().filter(std::fs::Metadata::is_file)?;
        Some((metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH), metadata.len(), entry.path()))
    };
    let mut files: Vec<_> = std::fs::read_dir(dir).into_iter().flatten().filter_map(described).collect();
    files.sort();
    let mut total = 0;
    for (newer, (_, bytes, path)) in files.into_iter().rev().enumerate() {
        total += bytes;
        if newer >= most_files || total > most_bytes {
            let _ = std::fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_stays_in_the_folder_and_overwrites_nothing() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(scratch.path()).unwrap();
        let save = |name: &str| {
            let blob = Blob { name: name.into(), mime: "image/png".into(), base64: "aGk=".into(), path: None };
            let path = home.save(&blob).unwrap();
            assert_eq!(std::fs::read(&path).unwrap(), b"hi");
            path.strip_prefix(scratch.path().join("files")).unwrap().to_str().unwrap().to_owned()
        };
        assert_eq!(save("../../token"), "token.png");
        assert_eq!(save("C:\\a\\-my 图\n.jpg"), "my-图.jpg");
        assert_eq!(save(".."), "file.png");
        assert_ne!(save(""), "file.png");
        assert!(save(&"語".repeat(500)).len() < 140);

        prune(&scratch.path().join("files"), 4, 6);
        assert_eq!(std::fs::read_dir(scratch.path().join("files")).unwrap().count(), 3);
    }
}
