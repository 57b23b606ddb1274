//! trails/: a file for each session, with a line for each of its inputs. `tabclaw record` reads them.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tabclaw_link::{Home, home_fault, locked, random_hex, write_private};
use tabclaw_protocol::Fault;
use tabclaw_protocol::tools::{BrowserCall, MediaAction, StorageAction};
use tabclaw_protocol::trail::{Input, Move};

use crate::secrets::Secrets;

const FOLDER: &str = "trails";
const VERSION: u32 = 1;
const MOST_TRAILS: usize = 50;
const MOST_BYTES: usize = 1 << 20;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// A trail's first line.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Heading {
    version: u32,
    session: String,
    agent: String,
}

pub struct Trail {
    pub id: String,
    /// Its `sessionId`, or `shell` for that of `tabclaw call`. Empty if it had no name.
    pub name: String,
    pub agent: String,
    pub changed: SystemTime,
    pub moves: Vec<Move>,
}

pub(crate) struct Trails {
    home: Home,
    /// The file of each living session, and its size.
    open: Mutex<HashMap<String, (PathBuf, usize)>>,
}

/// What a whole call adds to a trail if it succeeds, beside the inputs that the driver notes.
pub(crate) fn move_of(call: &BrowserCall) -> Option<Move> {
    let what = match call {
        BrowserCall::Handoff(asked) => return Some(Move::of(Input::Handoff, asked.reason.trim())),
        BrowserCall::Javascript(_) => "a script",
        BrowserCall::CdpExecute(_) => "a DevTools command",
        BrowserCall::NetworkRequest(_) => "a request",
        BrowserCall::InsertMedia(_) => "a pasted file",
        BrowserCall::Emulate(_) => "an emulation",
        BrowserCall::PageTools(asked) if asked.name.is_some() => "a tool of the page's",
        BrowserCall::Storage(asked) if asked.action != StorageAction::Read => "a change to storage or cookies",
        BrowserCall::Media(asked) if asked.action != MediaAction::Status => "playing or pausing",
        _ => return None,
    };
    Some(Move::of(Input::Other, format!("{what} ({})", call.name())))
}

impl Trails {
    pub fn new(home: &Home) -> Self {
        prune(&home.dir().join(FOLDER), MOST_TRAILS);
        Self { home: home.clone(), open: Mutex::default() }
    }

    /// A trail that cannot be written fails no call.
    pub fn extend(&self, session: &str, agent: &str, moves: Vec<Move>, secrets: &Secrets) {
        let mut open = locked(&self.open);
        if !open.get(session).is_some_and(|(path, _)| path.exists()) {
            let Ok(path) = self.begin(session, agent) else { return };
            open.insert(session.into(), (path, 0));
        }
        let Some((path, bytes)) = open.get_mut(session).filter(|(_, bytes)| *bytes <= MOST_BYTES) else { return };
        let mut text = String::new();
        for mut made in moves {
            let words = made.control.iter_mut().flat_map(|it| [&mut it.text, &mut it.row, &mut it.under]);
            words.chain([&mut made.value, &mut made.from, &mut made.to]).for_each(|words| secrets.scrub(words));
            if made.input == Input::Open {
                drop_password(&mut made.value);
            }
            text += &format!("{}\n", json!(made));
            if *bytes + text.len() > MOST_BYTES {
                text += &format!("{}\n", json!(Move::of(Input::Other, "all that followed, since the trail was full")));
                break;
            }
        }
        *bytes += text.len();
        let _ = fs::File::options().append(true).open(path).and_then(|mut file| file.write_all(text.as_bytes()));
    }

    fn begin(&self, session: &str, agent: &str) -> Result<PathBuf, Fault> {
        let folder = self.home.folder(FOLDER)?;
        prune(&folder, MOST_TRAILS - 1);
        let path = folder.join(format!("{}.jsonl", random_hex(4)));
        let heading = Heading { version: VERSION, session: session.into(), agent: agent.into() };
        write_private(&path, format!("{}\n", json!(heading)).as_bytes()).map(|()| path)
    }

    /// A later session of the same name gets a trail of its own.
    pub fn end(&self, session: &str) {
        locked(&self.open).remove(session);
    }
}

fn drop_password(address: &mut String) {
    if let Ok(mut url) = url::Url::parse(address)
        && url.password().is_some()
        && url.set_password(None).is_ok()
    {
        *address = url.into();
    }
}

/// The most recently changed first.
fn files(folder: &Path) -> Vec<(SystemTime, PathBuf)> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let trails = paths.filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"));
    let mut files: Vec<_> =
        trails.filter_map(|path| Some((fs::metadata(&path).ok()?.modified().ok()?, path))).collect();
    files.sort_by(|a, b| b.cmp(a));
    files
}

fn prune(folder: &Path, most: usize) {
    for (newer, (changed, path)) in files(folder).into_iter().enumerate() {
        if newer >= most || changed.elapsed().is_ok_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_file(path);
        }
    }
}

/// Every trail, the latest first. One that cannot be read is a fault in its place.
pub fn read_all(home: &Home) -> Vec<Result<Trail, Fault>> {
    files(&home.dir().join(FOLDER)).into_iter().map(|(changed, path)| read(&path, changed)).collect()
}

fn read(path: &Path, changed: SystemTime) -> Result<Trail, Fault> {
    let bytes = fs::read(path).map_err(|error| home_fault(format!("read {}", path.display()), error))?;
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let heading: Heading = lines.next().and_then(|line| serde_json::from_str(line).ok()).unwrap_or_default();
    if heading.version != VERSION {
        let cause = format!("{} is not a trail of version {VERSION}", path.display());
        return Err(Fault::new(tabclaw_protocol::FaultKind::Io, cause, "Upgrade Tabclaw, or remove the file"));
    }
    let damaged = |_| Move::of(Input::Other, "a damaged line of the trail");
    let name = ["named:", "shared:"].iter().find_map(|kind| heading.session.strip_prefix(kind));
    Ok(Trail {
        id: path.file_stem().unwrap_or_default().to_string_lossy().into(),
        name: name.unwrap_or_default().into(),
        agent: heading.agent,
        changed,
        moves: lines.map(|line| serde_json::from_str(line).unwrap_or_else(damaged)).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trails_are_bounded_and_say_where_they_were_cut() {
        let scratch = tempfile::tempdir().unwrap();
        let (home, secrets) = (Home::at(scratch.path()).unwrap(), Secrets::default());
        let trails = Trails::new(&home);
        for session in 0..MOST_TRAILS + 5 {
            trails.extend(&session.to_string(), "a", vec![Move::of(Input::Open, "https://me:pw@a.test/")], &secrets);
        }
        for _ in 0..200 {
            trails.extend("named:long", "a", vec![Move::of(Input::Fill, "x".repeat(10_000))], &secrets);
        }
        let all: Vec<Trail> = read_all(&home).into_iter().map(Result::unwrap).collect();
        let (long, short): (Vec<_>, Vec<_>) = all.iter().partition(|trail| trail.name == "long");
        assert_eq!((all.len(), short[0].moves[0].value.as_str()), (MOST_TRAILS, "https://me@a.test/"));
        assert!(long[0].moves.len() < 110 && long[0].moves.last().unwrap().value.contains("was full"));
    }

    #[test]
    fn damage_and_other_versions_are_named() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("a.jsonl");
        let reading = |text: &str| fs::write(&path, text).map(|()| read(&path, SystemTime::now())).unwrap();
        assert!(reading("{\"version\":1}\n{\"input\":\"ta").unwrap().moves[0].value.contains("damaged"));
        assert!(reading("{\"version\":2}\n").is_err_and(|fault| fault.cause.contains("version 1")));
    }
}
