//! One open profile: its folder, its journals and its captures.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use serde_json::{Value, json};
use tabclaw_link::locked;

use super::folder::{BODIES, Folder, Shortage};
use super::journal::Journal;
use super::record::{Capture, JOURNALS, Record, VERSION};
use crate::Outcome;
use crate::json::{merge, now_iso};
use crate::recorder::Flights;
use crate::redact::Redactor;
use crate::traffic::index::Index;

/// Older ones lose their label; their requests stay.
const MOST_CAPTURES: usize = 1000;

pub struct Profile {
    pub name: String,
    pub folder: Folder,
    state: Mutex<State>,
}

pub struct State {
    pub record: Record,
    pub redactor: Redactor,
    pub index: Index,
    pub flights: Flights,
    pub traffic: Journal,
    pub sockets: Journal,
    pub streams: Journal,
    pub console: Journal,
    pub issues: Journal,
    pub events: Journal,
}

impl Profile {
    pub(super) fn open(name: &str, dir: PathBuf, key: String) -> Outcome<Self> {
        let (mut record, folder) = (Record::read(&dir)?, Folder::new(dir));
        let [traffic, sockets, streams, console, issues, events] = JOURNALS.map(|name| Journal::new(&folder, name));
        let index = Index::read(traffic.path());
        // A body may have been written whose request was not.
        let bodies = folder.entries().into_iter().filter_map(|entry| {
            entry.name.strip_prefix(BODIES)?.strip_prefix("/r")?.split(['.', '-']).next()?.parse().ok()
        });
        record.last_request = bodies.chain([record.last_request, index.last_number()]).max().unwrap_or_default();
        let state = State {
            record,
            redactor: Redactor::new(key),
            index,
            flights: Flights::default(),
            traffic,
            sockets,
            streams,
            console,
            issues,
            events,
        };
        Ok(Self { name: name.into(), folder, state: state.into() })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn edit<T>(&self, change: impl FnOnce(&mut Record) -> T) -> Outcome<T> {
        let mut state = self.state();
        let made = change(&mut state.record);
        state.record.write(self.folder.dir()).map(|()| made)
    }

    /// Gives the capture's number.
    pub fn begin_capture(&self, label: Option<&str>, revealed: Option<String>) -> Outcome<u32> {
        self.folder.measure();
        self.edit(|record| {
            let number = record.captures.last().map_or(1, |last| last.number.wrapping_add(1));
            let label = label.map_or_else(|| format!("capture-{number}"), Into::into);
            record.captures.push(Capture { number, label, started_at: now_iso(), revealed, ..Capture::default() });
            record.captures.drain(..record.captures.len().saturating_sub(MOST_CAPTURES));
            number
        })
    }

    /// Requests that are still under way are written as they stand.
    pub fn end_capture(&self, number: u32) -> Outcome<()> {
        self.state().land_all(&self.folder, number);
        self.edit(|record| record.capture_mut(number).into_iter().for_each(|it| it.stopped_at = Some(now_iso())))
    }

    /// Deletes what captures have recorded. Saved files and the timeline stay.
    pub fn clear(&self) -> Outcome<()> {
        let mut state = self.state();
        let State { record, index, flights, traffic, sockets, streams, console, issues, .. } = &mut *state;
        (*index, *flights) = Default::default();
        record.captures.iter_mut().for_each(|capture| capture.missed.clear());
        for journal in [traffic, sockets, streams, console, issues] {
            journal.clear().map_err(|error| self.folder.fault(journal.path(), &error))?;
        }
        let _ = std::fs::remove_dir_all(self.folder.dir().join(BODIES));
        self.folder.measure();
        record.write(self.folder.dir())
    }

    /// Adds a line to the timeline of actions.
    pub fn note(&self, fields: Value) -> Outcome<()> {
        let mut line = json!({ "v": VERSION, "timestamp": now_iso() });
        merge(&mut line, fields);
        let events = &mut self.state().events;
        events.append(&self.folder, &line).map(drop).map_err(|error| self.folder.fault(events.path(), &error))
    }
}

impl State {
    /// Counts something that a capture did not record.
    pub fn miss(&mut self, capture: u32, why: &str) {
        self.record.capture_mut(capture).into_iter().for_each(|it| *it.missed.entry(why.into()).or_default() += 1);
    }

    pub fn miss_for(&mut self, capture: u32, error: &std::io::Error) {
        self.miss(capture, Shortage::of(error).word());
    }

    /// The numbers of the captures with this label.
    pub fn captures_named(&self, label: &str) -> Vec<u32> {
        self.record.captures.iter().filter(|it| it.label.eq_ignore_ascii_case(label)).map(|it| it.number).collect()
    }
}
