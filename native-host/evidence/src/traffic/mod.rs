//! Views of the captured requests.

pub mod detail;
pub mod diff;
pub mod graph;
pub mod har;
mod headers;
pub mod index;
pub mod query;
pub mod realtime;
pub mod replay;
pub mod summary;
pub mod timeline;

use std::fs::File;

use serde_json::{Value, json};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use self::index::Summary;
use crate::Outcome;
use crate::json::{items, pick, text};
use crate::store::Profile;
use crate::store::journal::read_at;

/// Why something was not recorded, as the recorder counts it, and in words.
const MISSES: &[(&str, &str)] = &[
    ("gaps", "the debugger let go of a tab, and nothing was recorded there until the next call"),
    ("closed_sites", "a request or message was left out, since its site is not open to agents"),
    ("journal_full", "a request was left out, since the journal holds 100,000; clear the capture"),
    ("unknown_channels", "a message was left out, since its socket was opened before the capture; reload the page"),
    ("folder_full", "a line was lost, since the evidence folder had reached its limit"),
    ("disk_full", "a line was lost, since the disk was full"),
    ("write_failed", "a line could not be written"),
];

pub fn has_failed(row: &Value) -> bool {
    row["failed"] == true || row["status"].as_u64() >= Some(400)
}

/// A request as an item of a list.
pub fn brief(row: &Value) -> Value {
    let names = "requestId method url status resourceType mimeType durationMs bodyBytes failReason corsError blockedReason \
        pending canceled fromDiskCache fromMemoryCache fromServiceWorker worker withheld";
    let mut brief = pick(row, names);
    if has_failed(row) {
        brief["failed"] = true.into();
    }
    if let hops @ 1.. = items(&row["redirectChain"]).len() {
        brief["redirects"] = hops.into();
    }
    brief
}

pub fn number_of(id: &str) -> Option<u64> {
    id.trim().trim_start_matches(['r', 'R']).parse().ok()
}

impl Profile {
    /// Every request that `keep` takes, in the order in which they began.
    pub fn summaries(&self, mut keep: impl FnMut(&Summary) -> bool) -> Vec<Summary> {
        let state = self.state();
        let mut found: Vec<Summary> = state.index.all().filter(|it| keep(it)).cloned().collect();
        found.extend(state.flights.rows().filter_map(|row| Summary::of(&row, None)).filter(keep));
        found.sort_by_key(|summary| summary.number);
        found
    }

    /// The whole lines, read one at a time.
    pub fn rows_of<'a>(&'a self, summaries: &'a [Summary]) -> impl Iterator<Item = Value> + 'a {
        let mut file = File::open(self.state().traffic.path()).ok();
        summaries.iter().filter_map(move |summary| match summary.span {
            // The journal may have been cleared meanwhile.
            Some(span) => {
                read_at(file.as_mut()?, span).filter(|row| number_of(text(&row["requestId"])) == Some(summary.number))
            }
            None => self.row(&summary.number.to_string()).ok(),
        })
    }

    pub fn each_row(&self, visit: impl FnMut(Value)) {
        self.rows_of(&self.summaries(|_| true)).for_each(visit);
    }

    pub fn row(&self, id: &str) -> Outcome<Value> {
        let state = self.state();
        let landed = |number| read_at(&mut File::open(state.traffic.path()).ok()?, state.index.get(number)?.span?);
        number_of(id).and_then(|number| state.flights.row(number).or_else(|| landed(number))).ok_or_else(|| {
            let cause = format!("Profile {} has captured no request {}", self.name, cited(id));
            Fault::new(FaultKind::NotFound, cause, "profile_traffic_query lists the ids")
        })
    }

    pub fn body_of(&self, row: &Value) -> Option<Vec<u8>> {
        self.stored(&row["bodyPath"])
    }

    /// What a request sent, with its credentials withheld.
    pub fn payload_of(&self, row: &Value) -> Option<String> {
        row["postData"].as_str().map(Into::into).or_else(|| String::from_utf8(self.stored(&row["postDataPath"])?).ok())
    }

    fn stored(&self, name: &Value) -> Option<Vec<u8>> {
        std::fs::read(self.folder.find(name.as_str()?).ok()?).ok()
    }

    pub fn newest_with_body(&self, url: &str) -> Option<Value> {
        let shown = self.state().redactor.url(url);
        let found = self.summaries(|it| it.has_response_body && (*it.url == *url || *it.url == *shown));
        self.row(&found.last()?.number.to_string()).ok()
    }

    /// The numbers of the captures with this label, or `None` for all.
    pub fn captures_in(&self, label: &Option<String>) -> Outcome<Option<Vec<u32>>> {
        let Some(label) = label else { return Ok(None) };
        let state = self.state();
        Some(state.captures_named(label)).filter(|numbers| !numbers.is_empty()).map(Some).ok_or_else(|| {
            let labels: Vec<_> = state.record.captures.iter().rev().take(10).map(|it| &it.label).collect();
            let next = format!("The newest labels are {}", json!(labels));
            Fault::new(FaultKind::NotFound, format!("No capture has the label {}", cited(label)), next)
        })
    }

    /// What the journals lack, in sentences.
    pub fn limits(&self, is_on: bool) -> Vec<String> {
        let state = self.state();
        let mut limits = Vec::new();
        match state.record.captures.last() {
            _ if is_on => {}
            Some(_) => limits.push("the capture is off, so this is what earlier ones recorded".into()),
            None => limits
                .push("nothing has been captured; browser_capture with action reload records a page's load".into()),
        }
        for (key, words) in MISSES {
            match state.record.captures.iter().filter_map(|capture| capture.missed.get(*key)).sum::<u64>() {
                0 => {}
                count => limits.push(format!("{count} {} {words}", if count == 1 { "time," } else { "times," })),
            }
        }
        if state.index.damaged > 0 {
            limits.push(format!(
                "{} of the journal's lines were cut off or damaged, and are passed over",
                state.index.damaged
            ));
        }
        limits
    }
}
