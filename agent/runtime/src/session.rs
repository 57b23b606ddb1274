//! A session on disk: a line of JSON for each entry, written before it is acted on, so a kill loses nothing.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};
use tabclaw_link::{Home, home_fault, random_hex};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use crate::Status;
use crate::history::{Entry, History};

const VERSION: u64 = 1;
const FOLDER: &str = "sessions";
const MAX_BYTES: u64 = 256 << 20;
/// Sessions that nobody named start with this, and only the newest are kept.
const UNNAMED: &str = "run-";
const MAX_UNNAMED: usize = 50;

const OUTCOME_UNKNOWN: &str =
    "Outcome unknown: the run was stopped during this call. It may have happened; read the page before repeating it.";

#[derive(Default)]
pub struct Session {
    pub name: String,
    pub(crate) history: History,
    /// Locked for as long as it is open. `None` for a session that is not kept.
    file: Option<(File, PathBuf)>,
    /// How many lines could not be read.
    pub damaged: usize,
}

pub struct Listing {
    pub name: String,
    pub changed: jiff::Zoned,
    /// `None` if the task is running, or was killed.
    pub status: Option<Status>,
    pub task: String,
}

impl Session {
    /// With no name, a new one.
    pub fn open(home: &Home, name: Option<&str>) -> Result<Self, Fault> {
        let folder = home.folder(FOLDER)?;
        let name = name.map_or_else(|| Ok(new_name(&folder)), checked_name)?;
        let path = folder.join(format!("{name}.jsonl"));
        let fault = |error: io::Error| home_fault(format!("use {}", path.display()), error);
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.read(true).append(true).create(true).open(&path).map_err(fault)?;
        lock(&file, &name)?;
        let (mut session, ends_whole) = read(&file, &path)?;
        if file.metadata().map_err(fault)?.len() == 0 {
            writeln!(file, "{}", json!({ "version": VERSION })).map_err(fault)?;
        } else if !ends_whole {
            writeln!(file).map_err(fault)?;
        }
        (session.name, session.file) = (name, Some((file, path)));
        session.close_calls()?;
        Ok(session)
    }

    /// The task that was stopped before its end, if any.
    pub fn unfinished(&self) -> Option<&str> {
        self.history.task().filter(|_| self.history.ending.is_none_or(Status::can_go_on))
    }

    pub(crate) fn add(&mut self, entry: Entry) -> Result<(), Fault> {
        let line = format!("{}\n", json!(entry));
        self.history.push(entry);
        let Some((file, path)) = &mut self.file else { return Ok(()) };
        file.write_all(line.as_bytes()).map_err(|error| home_fault(format!("write {}", path.display()), error))
    }

    /// Calls run in order, so only the first without a result can have begun.
    pub(crate) fn close_calls(&mut self) -> Result<(), Fault> {
        self.history.open_calls().into_iter().enumerate().try_for_each(|(at, call)| {
            let text = if at == 0 { OUTCOME_UNKNOWN } else { "Not run." };
            self.add(Entry::Result { id: call.id, text: text.into(), ok: false, trusted: true })
        })
    }
}

/// The newest first.
pub fn list(home: &Home) -> Vec<Listing> {
    let listing = |(changed, name, path): (SystemTime, String, PathBuf)| {
        let (session, _) = read(&File::open(&path).ok()?, &path).ok()?;
        let (status, task) = (session.history.ending, session.history.task()?.into());
        Some(Listing { name, changed: changed.try_into().ok()?, status, task })
    };
    files(&home.dir().join(FOLDER)).into_iter().filter_map(listing).collect()
}

pub fn remove(home: &Home, name: &str) -> Result<(), Fault> {
    let path = home.dir().join(FOLDER).join(format!("{}.jsonl", checked_name(name)?));
    let missing =
        |_| Fault::new(FaultKind::NotFound, format!("There is no session {}", cited(name)), "See `tabclaw sessions`");
    lock(&File::open(&path).map_err(missing)?, name)?;
    fs::remove_file(&path).map_err(|error| home_fault(format!("remove {}", path.display()), error))
}

fn lock(file: &File, name: &str) -> Result<(), Fault> {
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => Fault::new(
            FaultKind::Io,
            format!("The session {} is in use by another run", cited(name)),
            "Wait for it, or choose another name",
        ),
        TryLockError::Error(error) => home_fault(format!("lock the session {}", cited(name)), error),
    })
}

fn checked_name(given: &str) -> Result<String, Fault> {
    let name = given.trim().to_lowercase();
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || " -_.".contains(letter));
    if is_plain && name.starts_with(char::is_alphanumeric) && name.chars().count() <= 60 {
        return Ok(name);
    }
    Err(Fault::bad_arguments(
        format!("{} is not a session name", cited(given)),
        "Use up to 60 letters, digits, spaces and -_.",
    ))
}

fn new_name(folder: &Path) -> String {
    let is_unnamed = |name: &str| {
        name.strip_prefix(UNNAMED).is_some_and(|rest| rest.len() == 12 && u64::from_str_radix(rest, 16).is_ok())
    };
    for (.., path) in files(folder).into_iter().filter(|(_, name, _)| is_unnamed(name)).skip(MAX_UNNAMED - 1) {
        let _ = fs::remove_file(path);
    }
    format!("{UNNAMED}{}", random_hex(6))
}

/// The newest first.
fn files(folder: &Path) -> Vec<(SystemTime, String, PathBuf)> {
    let found = fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|file| {
        let name = file.file_name().to_str()?.strip_suffix(".jsonl")?.to_owned();
        Some((file.metadata().ok()?.modified().ok()?, name, file.path()))
    });
    let mut found: Vec<_> = found.collect();
    found.sort_by(|a, b| b.cmp(a));
    found
}

/// Also tells whether the last line has its end.
fn read(file: &File, path: &Path) -> Result<(Session, bool), Fault> {
    let unusable = |why: String| {
        Fault::new(
            FaultKind::Io,
            format!("Cannot use {}: {why}", path.display()),
            "It is kept as it is; choose another name",
        )
    };
    if file.metadata().is_ok_and(|found| found.len() > MAX_BYTES) {
        return Err(unusable(format!("it is over {} MB", MAX_BYTES >> 20)));
    }
    let (mut session, mut reader, mut line, mut ends_whole) =
        (Session::default(), BufReader::new(file), Vec::new(), true);
    while reader.read_until(b'\n', &mut line).map_err(|error| unusable(error.to_string()))? > 0 {
        ends_whole = line.ends_with(b"\n");
        match serde_json::from_slice::<Entry>(&line) {
            Ok(entry) => mend(&mut session.history, entry),
            Err(_) => match serde_json::from_slice::<Value>(&line).ok().and_then(|it| it["version"].as_u64()) {
                Some(VERSION) => {}
                Some(other) => {
                    return Err(unusable(format!("it has version {other}, and this Tabclaw reads {VERSION}")));
                }
                None => session.damaged += usize::from(!line.trim_ascii().is_empty()),
            },
        }
        line.clear();
    }
    Ok((session, ends_whole))
}

/// Servers refuse a call without its result, and a result without its call, either of which a damaged line would leave.
fn mend(history: &mut History, entry: Entry) {
    let open = history.open_calls();
    match &entry {
        Entry::Result { id, .. } if open.iter().all(|call| call.id != *id) => return,
        Entry::Result { .. } | Entry::Listed { .. } => {}
        _ => open.into_iter().for_each(|call| {
            history.push(Entry::Result { id: call.id, text: OUTCOME_UNKNOWN.into(), ok: false, trusted: true });
        }),
    }
    history.push(entry);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::Call;

    fn answer(ids: [&str; 2]) -> Entry {
        let calls = ids.map(|id| Call { id: id.into(), tool: "t".into(), arguments: json!({}) }).into();
        Entry::Answer { model: "m".into(), text: "鞋".into(), calls, echo: Default::default() }
    }

    #[test]
    fn a_file_cut_at_any_byte_opens_with_every_call_answered() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(scratch.path()).unwrap();
        let mut session = Session::open(&home, Some("Whole")).unwrap();
        let result = |id: &str| Entry::Result { id: id.into(), text: "ok".into(), ok: true, trusted: false };
        for entry in
            [Entry::Task { text: "go".into() }, answer(["a", "b"]), result("a"), result("b"), answer(["c", "d"])]
        {
            session.add(entry).unwrap();
        }
        assert!(Session::open(&home, Some("whole")).is_err_and(|fault| fault.cause.contains("in use")));
        let bytes = fs::read(scratch.path().join("sessions/whole.jsonl")).unwrap();
        for end in 0..=bytes.len() {
            fs::write(scratch.path().join("sessions/cut.jsonl"), &bytes[..end]).unwrap();
            let first = Session::open(&home, Some("cut")).unwrap().history.messages("m", 9000);
            let count = |role: &str| first.iter().filter(|message| message["role"] == role).count();
            assert_eq!(count("assistant") * 2, count("tool"), "at {end}");
            assert_eq!(Session::open(&home, Some("cut")).unwrap().history.messages("m", 9000), first, "at {end}");
        }
        assert_eq!(Session::open(&home, Some("cut")).unwrap().unfinished(), Some("go"));
    }

    #[test]
    fn a_later_version_is_left_alone_and_a_name_cannot_leave_the_folder() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(scratch.path()).unwrap();
        let path = home.folder(FOLDER).unwrap().join("new.jsonl");
        fs::write(&path, "{\"version\":2}").unwrap();
        assert!(Session::open(&home, Some("new")).is_err_and(|fault| fault.cause.contains("version 2")));
        assert_eq!(fs::read_to_string(path).unwrap(), "{\"version\":2}");
        assert!(["../x", ".x", "a/b", ""].iter().all(|name| Session::open(&home, Some(name)).is_err()));
    }
}
