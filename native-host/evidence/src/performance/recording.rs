//! Records a trace with the ordinary performance tools, and takes it from the browser a piece at a time.

use std::collections::{HashMap, HashSet};
use std::io::Write;

use serde_json::{Value, json};
use tabclaw_engine::trace::frame_of;
use tabclaw_protocol::evidence::Trace;
use tabclaw_protocol::probe::Probe;
use tabclaw_protocol::{Fault, FaultKind};

use crate::dom::{Frame, frames_in};
use crate::json::{each_text, items, merge, number, text};
use crate::recorder::Access;
use crate::sight::Sight;
use crate::store::record::VERSION;
use crate::study::shown_path;
use crate::{Outcome, Study, page_script};

/// How a trace file starts, by which one is known under any name.
pub const OPENING: &str = "{\"traceEvents\":[";
/// A trace says the same few things over and over, so each is searched for credentials once.
const MOST_REMEMBERED: usize = 5000;
const LONGEST_REMEMBERED: usize = 500;

/// A trace that has ended, and that the browser still holds.
pub struct Recording<'a> {
    study: &'a Study<'a>,
    sight: Sight<'a>,
    /// What `performance_stop_trace` found.
    findings: Value,
    pub url: String,
    /// The process and the thread that ran the top frame.
    pub main_thread: Value,
    pub limits: Vec<String>,
    processes: HashSet<u64>,
    closed_frames: Vec<String>,
}

/// The processes that worked for the top frame, or for open frames alone. `seen` pairs processes with frames.
fn open_processes(seen: &[(u64, &str)], top: &str, open: &[&str], closed: &[&str]) -> HashSet<u64> {
    let serving = |frames: &[&str]| -> HashSet<u64> {
        seen.iter().filter(|(_, frame)| frames.contains(frame)).map(|(process, _)| *process).collect()
    };
    &serving(&[top]) | &(&serving(open) - &serving(closed))
}

impl<'a> Recording<'a> {
    /// It lasts `extra_ms` longer than was asked.
    pub fn make(study: &'a Study<'a>, asked: &Trace, extra_ms: u32) -> Outcome<Self> {
        let stop = || study.call("performance_stop_trace", json!({ "saveToDownloads": false }));
        study.page_url()?;
        let tracing = study.finally(stop);
        match study.call("performance_start_trace", json!({ "reload": asked.reload })) {
            // It has ended its own trace, and one that was on before is somebody else's.
            Err(fault) if fault.kind != FaultKind::Cancelled => {
                tracing.forget();
                return Err(fault);
            }
            outcome => outcome?,
        };
        page_script::run(study, super::timings::SCRIPT, "markTrace", Value::Null)?;
        study.trigger(&asked.trigger_expression)?;
        study.pause(asked.duration_ms.saturating_add(extra_ms))?;
        let findings = stop()?.data;
        tracing.forget();

        let (targets, mut outline, sight) =
            (study.probe(Probe::Targets)?, study.probe(Probe::TraceOutline)?, Sight::new(study));
        let frames = frames_in(&targets, &sight);
        let ids = |is_open: bool| {
            let chosen = frames.iter().filter(|frame| (frame.access == Access::Open) == is_open);
            Vec::from_iter(chosen.map(|Frame { id, .. }| id.as_str()))
        };
        let seen = Vec::from_iter(items(&outline["frames"]).iter().map(|it| (number(&it[0]) as u64, text(&it[1]))));
        let (top, closed) = (text(&targets["targetId"]), ids(false));
        let processes = open_processes(&seen, top, &ids(true), &closed);

        let mut limits = Vec::new();
        if findings["partial"] == true {
            limits.push("the trace was too large to keep whole, at 30 MB; record a shorter time".into());
        }
        if !closed.is_empty() {
            limits.push("the events of frames whose sites are not allowed are left out".into());
        }
        let (url, main_thread) = (study.shown_url(text(&targets["url"])), outline["mainThread"].take());
        let closed_frames = closed.into_iter().map(String::from).collect();
        Ok(Self { study, sight, findings, url, main_thread, limits, processes, closed_frames })
    }

    /// Hands over each event that may be seen and is wanted, without its credentials.
    pub fn each_event(
        &self,
        is_wanted: impl Fn(&Value) -> bool,
        mut take: impl FnMut(Value) -> Outcome<()>,
    ) -> Outcome<()> {
        let mut remembered = HashMap::<String, String>::new();
        let mut show = |text: &mut String| match remembered.get(text) {
            Some(shown) => text.clone_from(shown),
            None => {
                let given = std::mem::replace(text, self.sight.shown(text));
                if given.len() <= LONGEST_REMEMBERED && remembered.len() < MOST_REMEMBERED {
                    remembered.insert(given, text.clone());
                }
            }
        };
        let mut next = Some(0);
        while let Some(from) = next {
            let piece = self.study.probe(Probe::TracePiece { from })?;
            next = piece["next"].as_u64().map(|next| next as usize);
            let events = text(&piece["events"]).lines().map(|line| serde_json::from_str(line.trim_end_matches(',')));
            for mut event in events.filter_map(Result::<Value, _>::ok) {
                let is_open = event["pid"].as_u64().is_some_and(|process| self.processes.contains(&process))
                    && !self.closed_frames.iter().any(|frame| frame == frame_of(&event));
                if is_open && is_wanted(&event) {
                    for field in ["name", "args"] {
                        event.get_mut(field).into_iter().for_each(|field| each_text(field, &mut show));
                    }
                    take(event)?;
                }
            }
        }
        Ok(())
    }
}

pub fn trace(study: &Study, asked: &Trace) -> Outcome<Value> {
    let folder = &study.profile.folder;
    let path = folder.place(asked.path.as_deref(), "traces", "-chrome-trace.json")?;
    let mut draft = folder.draft(&path)?;
    let mut write = |text: &str| draft.write_all(text.as_bytes()).map_err(|error| folder.fault(&path, &error));
    write(OPENING)?;
    let (mut recording, mut count) = (Recording::make(study, asked, 0)?, 0);
    recording.each_event(
        |_| true,
        |event| {
            count += 1;
            write(&format!("{}\n{event}", if count > 1 { "," } else { "" }))
        },
    )?;
    if count == 0 {
        return Err(Fault::new(FaultKind::Browser, "Chrome traced nothing of this page", "Record a longer time"));
    }
    write(&format!("\n],\"version\":{VERSION},\"url\":{}}}\n", json!(recording.url)))?;
    let bytes = draft.finish()?;

    let (mut insights, mut limits) = (recording.findings["insights"].take(), recording.limits);
    recording.sight.show_all(&mut insights);
    let mut is_cut = false;
    for (list, total) in [("layoutShifts", "layoutShiftCount"), ("longTasks", "longTaskCount"), ("renderBlocking", "")]
    {
        let total = items(&insights[list]).len().max(number(&insights[total]) as usize);
        insights[list].as_array_mut().into_iter().for_each(|list| list.truncate(asked.limit as usize));
        is_cut |= total > items(&insights[list]).len();
    }
    limits
        .extend(is_cut.then(|| "each list has only its worst, 50 at most; browser_trace_query finds the rest".into()));
    if insights["url"].is_null() {
        limits.push("paints and the first byte are measured only in a load; pass reload".into());
    }
    let mut answer = json!({ "tracePath": shown_path(&path), "traceBytes": bytes, "eventCount": count });
    merge(&mut answer, json!({ "insights": insights, "limits": limits }));
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_of_a_closed_frame_is_left_out_even_if_it_began_an_open_one() {
        let seen = [(1, "top"), (1, "closed"), (2, "open"), (3, "closed"), (3, "inner"), (4, "gone")];
        assert_eq!(open_processes(&seen, "top", &["top", "open", "inner"], &["closed"]), HashSet::from([1, 2]));
    }
}
