//! Tells when the text of a page, or of a part of it, really changes.

mod change;
mod noise;
mod page;

use std::path::PathBuf;

use change::{Change, Line};
use serde::{Deserialize, Serialize};
use tabclaw_link::Home;
use tabclaw_link::toolset::Tools;
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::{address, clipped};

use crate::{local_time, now, store};

/// What differs between this many loads is the page's own restlessness.
const LOADS: usize = 3;
const MAX_ROWS_SHOWN: usize = 200;

/// All that tells one watch from another.
#[derive(Serialize)]
pub struct Watch {
    pub url: String,
    pub selector: Option<String>,
    pub ignore: Vec<String>,
    /// Nothing is taken for noise.
    pub exact: bool,
    pub name: Option<String>,
    /// Another browser or profile has other logins, and so another page.
    pub viewer: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    checked: i64,
    lines: Vec<Line>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    First,
    Same,
    Changed,
}

#[derive(Serialize)]
pub struct Check {
    pub url: String,
    pub status: Status,
    pub removed: Vec<String>,
    pub added: Vec<String>,
    pub reply: String,
    #[serde(skip)]
    memory: Memory,
}

impl Watch {
    /// Compares the page with what was last remembered, and remembers nothing.
    pub async fn check(&self, home: &Home, tools: &impl Tools) -> Result<Check, Fault> {
        let before: Option<Memory> = store::read(&self.file(home)?)?;
        let old = before.as_ref().map_or(&[][..], |memory| &memory.lines);
        let mut loads = Vec::new();
        let change = loop {
            loads.push(page::load(self, tools, !loads.is_empty()).await?);
            let change = Change::between(old, &loads, self.exact);
            if change.rows.is_empty() || self.exact || loads.len() == LOADS {
                break change;
            }
        };
        let (page, restless) = (address(&self.url), change.restless);
        let (status, mut reply) = match &before {
            None => (Status::First, format!("Watching {page} from now on. Lines of text: {}", change.lines.len())),
            Some(before) if change.rows.is_empty() => {
                (Status::Same, format!("No change in {page} since {}", local_time(before.checked)))
            }
            Some(before) => {
                (Status::Changed, format!("{page} has changed since {}:{}", local_time(before.checked), shown(&change)))
            }
        };
        if restless > 0 && status == Status::First {
            reply +=
                &format!("\nLines that differ from load to load, and are left out: {restless}. --exact keeps them");
        }
        let marked = |sign| {
            let rows = change.rows.iter().filter(|(mark, _)| *mark == sign && status == Status::Changed);
            rows.map(|(_, text)| text.clone()).collect()
        };
        let (removed, added) = (marked('-'), marked('+'));
        let memory = Memory { checked: now(), lines: change.lines };
        Ok(Check { url: self.url.clone(), status, removed, added, reply, memory })
    }

    /// Comes after the check has been reported, so that a kill between the two loses no change.
    pub fn remember(&self, home: &Home, check: &Check) -> Result<(), Fault> {
        store::write(&self.file(home)?, &check.memory)
    }

    fn file(&self, home: &Home) -> Result<PathBuf, Fault> {
        // FNV-1a, since the standard hasher may differ between builds.
        let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        let hash = serde_json::json!(self).to_string().bytes().fold(0xcbf2_9ce4_8422_2325, mix);
        Ok(home.folder("watches")?.join(format!("{hash:016x}.json")))
    }
}

fn shown(change: &Change) -> String {
    let rows = change.rows.iter().take(MAX_ROWS_SHOWN).map(|(mark, text)| format!("\n{mark} {}", clipped(text, 1000)));
    let more = change.rows.len().checked_sub(MAX_ROWS_SHOWN).filter(|more| *more > 0);
    rows.chain(more.map(|more| format!("\n~ {more} more lines; --json has them all"))).collect()
}
