//! The files that people write: reading them, keeping to a folder, and naming a mistake in one.

use std::fs;
use std::path::{Component, Path, PathBuf};

use tabclaw_link::typed_file;
use tabclaw_protocol::text::clipped;
use tabclaw_protocol::{Fault, FaultKind};

const MAX_BYTES: u64 = 256 * 1024;
const MAX_LISTED: usize = 100;
const MAX_DEPTH: usize = 4;

/// What is wrong at a line, counted from 1.
#[derive(Debug, PartialEq)]
pub struct Mistake {
    pub line: usize,
    pub cause: String,
}

impl Mistake {
    pub fn at(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into() }
    }
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "line {}: {}", self.line, self.cause)
    }
}

pub fn problem(file: &Path, cause: impl std::fmt::Display) -> Fault {
    let cause = format!("{}: {}", file.display(), clipped(&cause.to_string(), 400));
    Fault::new(FaultKind::Io, cause, "Correct or remove it")
}

/// A file's text without a BOM, and with `\n` for every line ending.
pub fn read_text(file: &Path) -> Result<String, String> {
    let text = typed_file::read_text(file, MAX_BYTES)?.ok_or("it links to a file that does not exist")?;
    Ok(plain(&text))
}

pub fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// What a folder holds, in order, hidden names aside. A folder that cannot be read holds nothing.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = all.filter(|it| !is_hidden(&it.file_name())).map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The entry with this name, in any letter case.
pub fn entry_named(folder: &Path, name: &str) -> Option<PathBuf> {
    let exact = Some(folder.join(name)).filter(|path| path.symlink_metadata().is_ok());
    let is_named = |path: &PathBuf| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    exact.or_else(|| entries(folder).into_iter().find(is_named))
}

fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// Whether a path from a model is relative, never steps up, and names nothing hidden.
pub fn is_plain_path(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(name) if !is_hidden(name)))
}

/// `file` with its links followed, provided that it then still lies in `folder`.
pub fn within(folder: &Path, file: &Path) -> Result<PathBuf, String> {
    let real = |path: &Path| path.canonicalize().map_err(|error| error.to_string());
    let (folder, file) = (real(folder)?, real(file)?);
    if file.strip_prefix(folder).is_ok_and(is_plain_path) {
        return Ok(file);
    }
    Err("it links to a file that is hidden or outside the skill's folder (the folder itself may be a link)".into())
}

/// The first files under `folder`, the shallowest first, as relative paths with `/`.
pub fn files_under(folder: &Path) -> Vec<String> {
    let (mut files, mut level) = (Vec::new(), vec![folder.to_owned()]);
    for _ in 0..MAX_DEPTH {
        let found = level.iter().flat_map(|parent| entries(parent)).filter(|path| within(folder, path).is_ok());
        let (folders, others): (Vec<_>, Vec<_>) = found.take(MAX_LISTED).partition(|path| path.is_dir());
        files.extend(
            others.iter().filter_map(|path| Some(path.strip_prefix(folder).ok()?.to_str()?.replace('\\', "/"))),
        );
        level = folders;
    }
    files.truncate(MAX_LISTED);
    files
}
