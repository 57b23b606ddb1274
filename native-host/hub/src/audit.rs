//! audit.jsonl: what agents did and what the person decided, a line each. It holds nothing that was typed or read.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tabclaw_link::Home;
use tabclaw_link::typed_file::{check_version, version_in};
use tabclaw_protocol::text::clipped;
use tabclaw_protocol::{Fault, FaultKind};

use crate::log::Log;

const FILE: &str = "audit.jsonl";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 4 * 1024 * 1024;
const MOST_TARGETS: usize = 20;
/// More than any line takes.
const LINE_BYTES: u64 = 12_000;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub version: u32,
    /// Milliseconds since 1970.
    pub time: u64,
    /// Empty for what the person did.
    pub agent: String,
    /// A tool's name, `question` or `setting`.
    pub action: String,
    /// Without its query and fragment.
    pub url: String,
    pub targets: Vec<String>,
    /// `done`, a kind of fault, or the person's answer.
    pub outcome: String,
}

pub struct Audit {
    path: PathBuf,
    log: Log,
}

impl Audit {
    pub fn new(home: &Home) -> Self {
        let path = home.dir().join(FILE);
        Self { log: Log::new(path.clone(), MAX_BYTES), path }
    }

    pub fn record(&self, mut entry: Entry) {
        entry.targets.truncate(MOST_TARGETS);
        entry.targets.iter_mut().for_each(|target| *target = clipped(target, 200));
        let url = clipped(entry.url.split(['?', '#']).next().unwrap_or_default(), 300);
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        self.log.append(json!(Entry { version: VERSION, time, url, ..entry }));
    }

    /// Notes a change that the person made to the policy or the secrets.
    pub fn record_setting(&self, what: String) {
        self.record(Entry {
            action: "setting".into(),
            targets: vec![what],
            outcome: "done".into(),
            ..Entry::default()
        });
    }

    /// The newest entries, the oldest of them first. A line that was cut off is skipped, and one of another version is a
    /// fault in its place.
    pub fn latest(&self, count: usize) -> Vec<Result<Entry, Fault>> {
        let mut entries = Vec::new();
        for path in [self.path.clone(), Log::older(&self.path)] {
            let mut bytes = Vec::new();
            let wanted = count - entries.len();
            let _ = File::open(&path).and_then(|mut file| {
                let start = file.metadata()?.len().saturating_sub(LINE_BYTES.saturating_mul(wanted as u64));
                file.seek(SeekFrom::Start(start))?;
                file.read_to_end(&mut bytes)
            });
            let lines = bytes.rsplit(|byte| *byte == b'\n');
            entries.extend(lines.filter_map(|line| read(line, &path)).take(wanted));
        }
        entries.reverse();
        entries
    }
}

fn read(line: &[u8], path: &Path) -> Option<Result<Entry, Fault>> {
    if let Err(why) = check_version(version_in(line, "version"), VERSION) {
        let cause = format!("Cannot show a line of {}: {why}", path.display());
        return Some(Err(Fault::new(FaultKind::Io, cause, "Update Tabclaw")));
    }
    serde_json::from_slice(line).ok().map(Ok)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_is_bounded_and_its_newest_entries_can_be_read() {
        let scratch = tempfile::tempdir().unwrap();
        let audit = Audit::new(&Home::at(scratch.path()).unwrap());
        for number in 0..2500 {
            let (url, targets) = ("https://a.test/in?code=1#x".into(), vec!["x".repeat(500); 30]);
            audit.record(Entry { action: number.to_string(), url, targets, ..Entry::default() });
        }
        let sizes = std::fs::read_dir(scratch.path()).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
        assert!(sizes.sum::<u64>() <= 2 * (MAX_BYTES + LINE_BYTES));
        let latest: Vec<Entry> = audit.latest(900).into_iter().map(Result::unwrap).collect();
        assert_eq!((latest.len(), latest[0].action.as_str(), latest[899].action.as_str()), (900, "1600", "2499"));
        assert_eq!(latest[0].url, "https://a.test/in");
    }
}
