//! What lasts from run to run: the person's AGENT.md, and the agent's own notes in MEMORY.md.

use std::path::{Path, PathBuf};

use tabclaw_link::Home;
use tabclaw_link::typed_file::{Format, TypedFile, read_text};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

const MAX_INSTRUCTION_BYTES: u64 = 32 << 10;
const MAX_NOTE_CHARS: usize = 500;
const MAX_NOTES_BYTES: usize = 16 << 10;
const HEADING: &str = "<!-- Tabclaw's notes, version 1: one a line -->";

#[derive(Default)]
struct Notes(Vec<String>);

impl Format for Notes {
    const FILE: &str = "MEMORY.md";
    const REMEDY: &str = "Correct or remove it";

    fn parse(text: &str) -> Result<Self, String> {
        if text.len() > MAX_NOTES_BYTES {
            return Err(format!("the notes may take {} KB, so some must be forgotten", MAX_NOTES_BYTES >> 10));
        }
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && *line != HEADING);
        Ok(Self(lines.map(|line| line.trim_start_matches("- ").into()).collect()))
    }
}

pub fn notes(home: &Home) -> Result<Vec<String>, Fault> {
    Ok(TypedFile::<Notes>::new(home).current()?.0.clone())
}

/// Takes out the one note that holds `forget`, and adds `note`.
pub fn remember(home: &Home, note: &str, forget: &str) -> Result<(), Fault> {
    let (note, forget) = (note.split_whitespace().collect::<Vec<_>>().join(" "), forget.trim().to_lowercase());
    if note.chars().count() > MAX_NOTE_CHARS || note.is_empty() && forget.is_empty() {
        return Err(Fault::bad_arguments(format!("A note has 1 to {MAX_NOTE_CHARS} characters"), "Give it as `note`"));
    }
    let is_meant = |line: &str| !forget.is_empty() && line.to_lowercase().contains(&forget);
    let count = notes(home)?.iter().filter(|line| is_meant(line)).count();
    if !forget.is_empty() && count != 1 {
        return Err(Fault::bad_arguments(format!("{count} notes hold {}", cited(&forget)), "Quote the one to forget"));
    }
    TypedFile::<Notes>::new(home).change(|text| {
        let mut lines =
            Vec::from_iter(text.lines().filter(|line| *line == HEADING || !is_meant(line)).map(String::from));
        lines.extend(text.trim().is_empty().then(|| HEADING.into()));
        lines.extend(
            (!note.is_empty() && !Notes::parse(&lines.join("\n"))?.0.contains(&note)).then(|| format!("- {note}")),
        );
        Ok(lines.join("\n") + "\n")
    })
}

/// The home folder's AGENT.md, then the working folder's.
pub fn instructions(home: &Home, folder: Option<&Path>) -> Result<Vec<String>, Fault> {
    let mut paths = Vec::from_iter([home.dir()].into_iter().chain(folder).filter_map(agent_file));
    paths.dedup();
    let read = |path: &PathBuf| {
        let fault =
            |why| Fault::new(FaultKind::Io, format!("Cannot use {}: {why}", path.display()), "Correct or remove it");
        read_text(path, MAX_INSTRUCTION_BYTES).map(Option::unwrap_or_default).map_err(fault)
    };
    paths.iter().map(read).collect()
}

fn agent_file(folder: &Path) -> Option<PathBuf> {
    let mut files = std::fs::read_dir(folder).ok()?.flatten();
    files.find(|file| file.file_name().eq_ignore_ascii_case("AGENT.md")).map(|file| file.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_is_one_line_kept_once_and_can_be_replaced() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(scratch.path()).unwrap();
        for note in ["Shoe size\n42", "Shoe size 42", "Lives in Oslo"] {
            remember(&home, note, "").unwrap();
        }
        assert!(remember(&home, "", "s").unwrap_err().cause.starts_with("2 notes hold"));
        remember(&home, "Shoe size 43", "SHOE").unwrap();
        assert_eq!(notes(&home).unwrap(), ["Lives in Oslo", "Shoe size 43"]);
    }
}
