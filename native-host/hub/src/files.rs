//! Files on their way into a call and out of its reply.

use std::io::Read;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
use tabclaw_link::Home;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Blob, Fault, FaultKind, Reply};

use crate::folders::Folders;

pub const DOWNLOADS: &str = "downloads";

const MAX_BYTES: u64 = 40 * 1024 * 1024;
const MAX_FILES: usize = 1000;

/// Reads the files that a call names.
pub fn read_attachments(folders: &Folders, paths: &[String]) -> Result<Vec<Blob>, Fault> {
    let too_large = || {
        let cause = format!("One call takes at most {MAX_FILES} files, of {} MB in all", MAX_BYTES >> 20);
        Fault::new(FaultKind::TooLarge, cause, "Send fewer or smaller files")
    };
    if paths.len() > MAX_FILES {
        return Err(too_large());
    }
    let mut room = MAX_BYTES;
    let read = |given: &String| {
        let path = folders.locate(given)?;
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

pub fn unreadable(path: &Path, error: impl std::fmt::Display) -> Fault {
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
    fn a_saved_file_can_be_read_again_and_a_huge_one_cannot() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(&scratch.path().join("home")).unwrap();
        let read = |path: &str| read_attachments(&Folders::new(&home, scratch.path().to_str(), &[]), &[path.into()]);
        let shot = Blob { name: "shot.png".into(), base64: "aGk=".into(), ..Blob::default() };
        let reply = save(&home, Reply { text: "done".into(), files: vec![shot], ..Reply::default() });
        assert_eq!(reply.text, format!("done\nsaved {}", reply.data["path"].as_str().unwrap()));
        let blob = read("home/files/shot.png").unwrap().remove(0);
        assert_eq!([blob.name, blob.mime, blob.base64], ["shot.png", "image/png", "aGk="]);

        fs::File::create(scratch.path().join("big")).unwrap().set_len(MAX_BYTES + 1).unwrap();
        assert_eq!(read("big").unwrap_err().kind, FaultKind::TooLarge);
        let homeless = Folders::new(&home, None, &[]);
        assert_eq!(read_attachments(&homeless, &["a".into()]).unwrap_err().kind, FaultKind::BadArguments);
    }
}
