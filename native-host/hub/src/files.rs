//! Files on their way into a call and out of its reply.

use std::io::Read;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
use tabclaw_link::Home;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Blob, Fault, FaultKind, Reply};

pub const DOWNLOADS: &str = "downloads";

const MAX_BYTES: u64 = 40 * 1024 * 1024;
const MAX_FILES: usize = 1000;

/// Reads the files that a call names. `folder` is the caller's working folder.
pub fn read_attachments(home: &Home, folder: Option<&str>, paths: &[String]) -> Result<Vec<Blob>, Fault> {
    let too_large = || {
        let cause = format!("One call takes at most {MAX_FILES} files, of {} MB in all", MAX_BYTES >> 20);
        Fault::new(FaultKind::TooLarge, cause, "Send fewer or smaller files")
    };
    if paths.len() > MAX_FILES {
        return Err(too_large());
    }
    let mut room = MAX_BYTES;
    let read = |given: &String| {
        let path = locate(home, folder, given)?;
        let mut bytes = Vec::new();
        let file = std::fs::File::open(&path);
        file.and_then(|file| file.take(room + 1).read_to_end(&mut bytes)).map_err(|error| unreadable(&path, error))?;
        room = room.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        Ok(Blob {
            name: Path::new(given).file_name().unwrap_or_default().to_string_lossy().into(),
            mime: mime_guess::from_path(given).first_raw().unwrap_or("application/octet-stream").into(),
            base64: BASE64_STANDARD.encode(bytes),
            path: path.to_str().map(Into::into),
        })
    };
    paths.iter().map(read).collect()
}

fn locate(home: &Home, folder: Option<&str>, given: &str) -> Result<PathBuf, Fault> {
    let path = Path::new(folder.unwrap_or_default()).join(given);
    if path.is_relative() {
        let cause = format!("{} is relative, and this caller has no working folder", cited(given));
        return Err(Fault::bad_arguments(cause, "Give the full path"));
    }
    let real = path.canonicalize().map_err(|error| unreadable(&path, error))?;
    let home_dir = home.dir().canonicalize().map_err(|error| unreadable(home.dir(), error))?;
    if real
        .strip_prefix(home_dir)
        .is_ok_and(|inside| !inside.starts_with(Home::FILES) && !inside.starts_with(DOWNLOADS))
    {
        let cause = format!("{} is in Tabclaw's home folder, which is closed to agents", cited(given));
        return Err(Fault::new(FaultKind::Refused, cause, "Choose a file elsewhere"));
    }
    // Opening a named pipe or a device could block for ever.
    if real.is_file() { Ok(real) } else { Err(unreadable(&path, "it is not a regular file")) }
}

fn unreadable(path: &Path, error: impl std::fmt::Display) -> Fault {
    Fault::new(FaultKind::Io, format!("Cannot read {}: {error}", cited(&path.to_string_lossy())), "Check the path")
}

/// Writes the reply's files to disk, and puts their paths in their place.
pub fn save(home: &Home, mut reply: Reply) -> Reply {
    let mut paths = Vec::new();
    for blob in std::mem::take(&mut reply.files) {
        let line = match home.save(&blob) {
            Ok(path) => {
                paths.push(path.display().to_string());
                format!("saved {}", path.display())
            }
            Err(fault) => reply.fault.insert(fault).to_string(),
        };
        reply.text = if reply.text.is_empty() { line } else { format!("{}\n{line}", reply.text) };
    }
    if let Some(first) = paths.first()
        && (reply.data.is_object() || reply.data.is_null())
    {
        reply.data["path"] = json!(first);
        if paths.len() > 1 {
            reply.data["paths"] = json!(paths);
        }
    }
    reply
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn files_are_read_from_the_caller_s_folder_but_not_from_the_home_folder() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(&scratch.path().join("home")).unwrap();
        let read = |path: &str| read_attachments(&home, scratch.path().to_str(), &[path.into()]);
        let shot = Blob { name: "shot.png".into(), base64: "aGk=".into(), ..Blob::default() };
        let reply = save(&home, Reply { text: "done".into(), files: vec![shot], ..Reply::default() });
        assert_eq!(reply.text, format!("done\nsaved {}", reply.data["path"].as_str().unwrap()));
        let blob = read("home/files/shot.png").unwrap().remove(0);
        assert_eq!([blob.name, blob.mime, blob.base64], ["shot.png", "image/png", "aGk="]);

        fs::write(home.token_file(), "secret").unwrap();
        fs::File::create(scratch.path().join("big")).unwrap().set_len(MAX_BYTES + 1).unwrap();
        let kind = |path| read(path).unwrap_err().kind;
        assert_eq!(kind("home/files/../token"), FaultKind::Refused);
        assert_eq!([kind("missing"), kind("."), kind("big")], [FaultKind::Io, FaultKind::Io, FaultKind::TooLarge]);
        assert_eq!(read_attachments(&home, None, &["a".into()]).unwrap_err().kind, FaultKind::BadArguments);
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink(home.token_file(), scratch.path().join("innocent.txt")).unwrap();
            assert_eq!(kind("innocent.txt"), FaultKind::Refused);
        }
    }
}
