//! The page's memory: its figures, and a snapshot of its heap.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::pin::pin;

use futures_util::future::{Either, select};
use serde_json::{Value, json};
use tabclaw_engine::traffic::origin_of;
use tabclaw_protocol::consent::Grant;
use tabclaw_protocol::evidence::HeapSnapshot;
use tabclaw_protocol::probe::Probe;
use tabclaw_protocol::{Fault, FaultKind};

use super::line::Line;
use crate::dom::frames_in;
use crate::json::{items, number, text};
use crate::sight::Sight;
use crate::study::shown_path;
use crate::{Outcome, Study};

const SNAPSHOT_SECONDS: u64 = 240;
/// Before this a snapshot holds only numbers, which no secret must be taken for.
const STRINGS: &str = "\"strings\":[";
/// Chrome's names for its counts, each with its field in the answer.
const COUNTS: [(&str, &str); 5] = [
    ("Nodes", "nodes"),
    ("Documents", "documents"),
    ("Frames", "frames"),
    ("JSEventListeners", "listeners"),
    ("LayoutObjects", "layoutObjects"),
];

pub fn memory(study: &Study) -> Outcome<Value> {
    let heap = study.cdp("Runtime.getHeapUsage", json!({}))?;
    let _on = study.finally(|| study.cdp("Performance.disable", json!({})));
    study.cdp("Performance.enable", json!({}))?;
    let told = study.cdp("Performance.getMetrics", json!({}))?;
    let whole = |value: &Value| value.as_f64().map(|number| number as u64);
    let mut answer = json!({
        "heapUsedBytes": whole(&heap["usedSize"]), "heapTotalBytes": whole(&heap["totalSize"]),
        "domHeapBytes": whole(&heap["embedderHeapUsedSize"]), "bufferBytes": whole(&heap["backingStorageSize"]),
    });
    for (name, field) in COUNTS {
        let metric = items(&told["metrics"]).iter().find(|metric| metric["name"] == name);
        answer[field] = json!(metric.map(|metric| number(&metric["value"]) as u64));
    }
    answer["limits"] = json!(["the figures are those of the page's process, with garbage that is not yet collected"]);
    Ok(answer)
}

/// Writes a snapshot as it comes. Its strings are scrubbed whole, so the start of one waits for its end.
struct Scrubbing<W, S> {
    out: W,
    scrub: S,
    unwritten: String,
    is_in_strings: bool,
}

impl<W: Write, S: Fn(&mut String)> Scrubbing<W, S> {
    fn add(&mut self, chunk: &str) -> io::Result<()> {
        self.unwritten += chunk;
        if !self.is_in_strings
            && let Some(start) = self.unwritten.find(STRINGS)
        {
            self.pass_on(start + STRINGS.len())?;
            self.is_in_strings = true;
        }
        // Some versions of Chrome put each string on a line of its own, and some write no line ends at all.
        let last_gap = match self.is_in_strings {
            true => self.unwritten.rfind("\",\"").or_else(|| self.unwritten.rfind('\n')),
            false => self.unwritten.rfind(','),
        };
        self.pass_on(last_gap.map_or(0, |at| at + 1))
    }

    fn pass_on(&mut self, length: usize) -> io::Result<()> {
        let rest = self.unwritten.split_off(length);
        let mut lines = std::mem::replace(&mut self.unwritten, rest);
        if self.is_in_strings {
            (self.scrub)(&mut lines);
        }
        self.out.write_all(lines.as_bytes())
    }

    fn finish(mut self) -> io::Result<()> {
        self.pass_on(self.unwritten.len())
    }
}

/// The origins whose documents share the page's heap.
fn origins_in(study: &Study, targets: &Value) -> BTreeSet<String> {
    let frames = frames_in(targets, &Sight::new(study));
    let urls = frames.iter().filter(|it| it.is_with_top && it.url.starts_with("http")).map(|it| it.url.as_str());
    let own = |url: &str| if url.starts_with("http") { origin_of(url).to_owned() } else { url.to_owned() };
    urls.chain([text(&targets["url"])]).map(own).collect()
}

pub fn heap_snapshot(study: &Study, asked: &HeapSnapshot) -> Outcome<Value> {
    let folder = &study.profile.folder;
    let path = folder.place(asked.path.as_deref(), "heap", "-heap.heapsnapshot")?;
    // Nobody is asked for a grant that this browser could not use.
    study.desk.connection()?;
    let targets = study.probe(Probe::Targets)?;
    let origins = origins_in(study, &targets);
    for origin in &origins {
        [Grant::Script, Grant::Credentials].into_iter().try_for_each(|grant| study.desk.require(grant, origin))?;
    }

    let (line, mut draft) = (Line::open(study, &targets)?, folder.draft(&path)?);
    let scrub = |text: &mut String| study.desk.scrub(text);
    let mut file = Scrubbing { out: &mut draft, scrub, unwritten: String::new(), is_in_strings: false };
    let mut events = line.connection.listen(&line.session);
    study.desk.progress("Taking a heap snapshot".into());
    study.wait_for("The heap snapshot", SNAPSHOT_SECONDS, async {
        let mut done = pin!(line.connection.send(Some(&line.session), "HeapProfiler.takeHeapSnapshot", json!({})));
        loop {
            let event = match select(pin!(events.recv()), &mut done).await {
                Either::Left((Some(event), _)) => event,
                Either::Left((None, done)) => break done.await,
                Either::Right((answer, _)) => break answer,
            };
            file.add(text(&event.params["chunk"])).map_err(|error| folder.fault(&path, &error))?;
        }
    })?;
    // Chunks that came just before the answer.
    let mut rest = std::iter::from_fn(|| events.try_recv().ok());
    let written = rest.try_for_each(|event| file.add(text(&event.params["chunk"]))).and_then(|()| file.finish());
    written.map_err(|error| folder.fault(&path, &error))?;
    drop(line);

    if !origins_in(study, &study.probe(Probe::Targets)?).is_subset(&origins) {
        let cause = "The tab went to another site during the snapshot, so nothing was kept";
        return Err(Fault::new(FaultKind::Unusable, cause, "Call again"));
    }
    let limit = "the file holds the credentials and typed text of the page's process; only stored secrets are replaced";
    Ok(json!({ "heapPath": shown_path(&path), "heapBytes": draft.finish()?, "limits": [limit] }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_scrubbed_from_the_strings_alone_and_little_is_held_wherever_the_chunks_end() {
        for line_end in ["", "\n"] {
            let with = |pin: &str| {
                let (numbers, texts) =
                    (format!("4711{line_end},").repeat(20), format!("\"pin {pin}\",{line_end}").repeat(20));
                format!("{{\"nodes\":[{numbers}1],\"strings\":[{texts}\"{pin}\"]}}")
            };
            for size in 1..60 {
                let (mut out, scrub) = (Vec::new(), |text: &mut String| *text = text.replace("4711", "x"));
                let mut file = Scrubbing { out: &mut out, scrub, unwritten: String::new(), is_in_strings: false };
                for chunk in with("4711").as_bytes().chunks(size) {
                    file.add(str::from_utf8(chunk).unwrap()).unwrap();
                    assert!(file.unwritten.len() < 20, "{}", file.unwritten);
                }
                file.finish().unwrap();
                assert_eq!(String::from_utf8(out).unwrap(), with("x"), "{size}");
            }
        }
    }
}
