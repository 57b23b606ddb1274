//! Turns a captured tab's events into lines of the journals.

mod exchange;
mod messages;
mod requests;

pub use requests::Flights;
use serde_json::{Value, json};
use tabclaw_engine::traffic::origin_of;
use tabclaw_protocol::TabId;
use tabclaw_protocol::probe::{self, Event, Overheard};

use crate::json::{iso, merge, text};
use crate::store::folder::Folder;
use crate::store::journal::Journal;
use crate::store::record::VERSION;
use crate::store::{Profile, State};

/// What the gate says of a site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Open,
    /// Neither allowed nor denied. An open page's requests to it are recorded without headers and bodies.
    Unasked,
    Denied,
}

/// The origins that the gate must have judged before these events are recorded.
pub fn origins_in(batch: &Overheard) -> Vec<String> {
    let mut origins: Vec<&str> = Vec::new();
    for Event { params, page, worker, .. } in &batch.events {
        let named = [&params["request"]["url"], &params["documentURL"], &params["url"], &params["origin"]];
        let named = named.into_iter().filter_map(Value::as_str).chain(crate::console::addresses_in(&params["issue"]));
        for url in named.chain([page.as_str()]).chain(worker.as_deref()) {
            let origin = origin_of(url);
            origins.extend((!origins.contains(&origin)).then_some(origin));
        }
    }
    origins.into_iter().filter_map(site_of).collect()
}

/// The origin whose grant covers an address. A blank frame has none of its own.
fn site_of(url: &str) -> Option<String> {
    let origin = origin_of(url.strip_prefix("blob:").unwrap_or(url));
    let (scheme, rest) = origin.split_once("://")?;
    match scheme {
        "ws" => Some(format!("http://{rest}")),
        "wss" => Some(format!("https://{rest}")),
        _ => Some(origin.into()).filter(|_| !scheme.is_empty()),
    }
}

/// One event on its way into the journals.
struct Recorder<'a> {
    state: &'a mut State,
    folder: &'a Folder,
    capture: u32,
    tab: TabId,
    gate: &'a dyn Fn(&str) -> Access,
    event: Event,
}

impl Profile {
    /// `gate` answers for each of [`origins_in`].
    pub fn record(&self, capture: u32, batch: Overheard, gate: &dyn Fn(&str) -> Access) {
        let mut state = self.state();
        for event in batch.events.into_iter().filter(|event| event.params.is_object() || event.method == probe::GAP) {
            let mut recorder =
                Recorder { state: &mut state, folder: &self.folder, capture, tab: batch.tab, gate, event };
            match recorder.event.method.as_str() {
                probe::GAP => recorder.state.miss(capture, "gaps"),
                probe::CONSOLE | "Log.entryAdded" => recorder.console(),
                "Audits.issueAdded" => recorder.issue(),
                probe::STREAM | "Network.eventSourceMessageReceived" => recorder.stream(),
                method if method.starts_with("Network.webSocketFrame") => recorder.socket_frame(),
                _ => recorder.request(),
            }
        }
    }
}

impl Recorder<'_> {
    fn access(&self, url: &str) -> Access {
        site_of(url).map_or(Access::Open, |site| (self.gate)(&site))
    }

    /// Whether the tab's page, and the frame or worker at `url` in it, are open to agents.
    fn is_in_the_open(&self, url: &Value) -> bool {
        let places = [&self.event.page, text(url), self.event.worker.as_deref().unwrap_or_default()];
        places.iter().all(|place| self.access(place) == Access::Open)
    }

    fn reveals(&mut self, url: &str) -> bool {
        self.state
            .record
            .capture_mut(self.capture)
            .is_some_and(|it| it.revealed.is_some() && it.revealed == site_of(url))
    }

    fn write(&mut self, journal: fn(&mut State) -> &mut Journal, fields: Value) {
        let mut line =
            json!({ "v": VERSION, "capture": self.capture, "timestamp": iso(self.event.time), "tabId": self.tab });
        merge(&mut line, fields);
        if let Err(error) = journal(self.state).append(self.folder, &line) {
            self.state.miss_for(self.capture, &error);
        }
    }
}

#[cfg(test)]
pub(crate) mod tests;
