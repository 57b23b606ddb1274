//! Reading and replacing files that belong to other programs.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Claude Code keeps its history in its configuration, which can grow to many megabytes.
const MAX_BYTES: u64 = 64 * 1024 * 1024;

/// `None` if there is no such file.
pub fn read(path: &Path) -> io::Result<Option<String>> {
    let text = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Ok(found) if !found.is_file() || found.len() > MAX_BYTES => {
            Err(io::Error::other("it is not a file of at most 64 MiB"))
        }
        _ => fs::read_to_string(path),
    };
    text.map(Some).map_err(failed_to("read", path))
}

/// Replaces a file atomically unless it already holds `text`. A link stays a link, and permissions are kept.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    if read(path).is_ok_and(|found| found.as_deref() == Some(text)) {
        return Ok(());
    }
    let replace = || {
        let target = if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
        let dir = target.parent().unwrap_or(&target);
        fs::create_dir_all(dir)?;
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        if let Ok(old) = fs::metadata(&target) {
            if old.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.persist(&target)?;
        Ok(())
    };
    replace().map_err(failed_to("write", path))
}

/// `false` if there was no such file.
pub fn remove(path: &Path) -> io::Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        outcome => outcome.map(|()| true).map_err(failed_to("remove", path)),
    }
}

/// Where a file's earlier text is kept. Like every new file here, it is readable by this user alone.
pub fn backup_of(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(".tabclaw-backup");
    name.into()
}

pub fn failed_to(verb: &str, path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot {verb} {}: {error}", path.display()))
}
