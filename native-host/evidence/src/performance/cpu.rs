//! A CPU profile, put together from the samples in a trace. Chrome closes its profiler to extensions, and not this.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;
use serde_json::{Value, json};
use tabclaw_protocol::evidence::CpuProfile;
use tabclaw_protocol::{Fault, FaultKind};

use super::recording::Recording;
use crate::json::{items, number, pick, rounded, text};
use crate::store::record::VERSION;
use crate::study::shown_path;
use crate::{Outcome, Study};

/// V8 samples no deeper.
const DEEPEST: usize = 256;
/// V8 puts samples in the trace a hundred at a time and drops an unfinished batch. One takes 20 to 70 ms, or more under load.
const FLUSH_MS: u32 = 250;
/// V8's names for time outside any function, each with its field in the answer.
const STATES: [(&str, &str); 3] = [("(idle)", "idleMs"), ("(program)", "browserMs"), ("(garbage collector)", "gcMs")];

/// Lines and columns count from 0, and are -1 for a built-in.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
struct Function {
    function_name: String,
    script_id: String,
    url: String,
    line_number: i64,
    column_number: i64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    id: u64,
    call_frame: Function,
    children: Vec<u64>,
    #[serde(skip)]
    parent: Option<u64>,
}

/// What a trace holds of one thread.
#[derive(Default)]
struct Sampled {
    start_us: i64,
    nodes: BTreeMap<u64, Node>,
    /// By their time: each sample's node, and the microseconds since the sample before.
    chunks: BTreeMap<u64, Vec<(u64, i64)>>,
}

/// The form that the DevTools Performance panel loads.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Profile {
    nodes: Vec<Node>,
    start_time: i64,
    end_time: i64,
    samples: Vec<u64>,
    time_deltas: Vec<i64>,
    version: u32,
}

impl Sampled {
    fn add_chunk(&mut self, event: &Value) {
        let data = &event["args"]["data"];
        for node in items(&data["cpuProfile"]["nodes"]) {
            let (frame, id) = (&node["callFrame"], number(&node["id"]) as u64);
            let call_frame = Function {
                function_name: text(&frame["functionName"]).into(),
                script_id: frame["scriptId"]
                    .as_str()
                    .map_or_else(|| number(&frame["scriptId"]).to_string(), Into::into),
                url: text(&frame["url"]).into(),
                line_number: frame["lineNumber"].as_i64().unwrap_or(-1),
                column_number: frame["columnNumber"].as_i64().unwrap_or(-1),
            };
            self.nodes.insert(id, Node { id, call_frame, children: Vec::new(), parent: node["parent"].as_u64() });
        }
        let samples = items(&data["cpuProfile"]["samples"]).iter().zip(items(&data["timeDeltas"]));
        let samples = samples.map(|(node, gap)| (number(node) as u64, i64::from(number(gap) as i32)));
        self.chunks.entry(number(&event["ts"]) as u64).or_default().extend(samples);
    }

    fn samples(&self) -> impl Iterator<Item = (u64, i64)> {
        self.chunks.values().flatten().copied()
    }

    /// Each function's own microseconds, and those with all that it called. A sample lasts until the next.
    fn times(&self) -> HashMap<&Function, (i64, i64)> {
        let mut by_node = HashMap::<u64, i64>::new();
        for ((node, _), (_, length)) in self.samples().zip(self.samples().skip(1)) {
            *by_node.entry(node).or_default() += length;
        }
        let mut times = HashMap::<_, (i64, i64)>::new();
        for (node, length) in by_node {
            let stack = std::iter::successors(self.nodes.get(&node), |node| self.nodes.get(&node.parent?));
            let mut counted = HashSet::new();
            for (depth, Node { call_frame, .. }) in stack.take(DEEPEST).enumerate() {
                let (own, total) = times.entry(call_frame).or_default();
                *own += if depth == 0 { length } else { 0 };
                // A function that calls itself counts once.
                *total += if counted.insert(call_frame) { length } else { 0 };
            }
        }
        times
    }

    fn into_profile(mut self) -> Profile {
        let links = Vec::from_iter(self.nodes.values().filter_map(|node| Some((node.parent?, node.id))));
        for (parent, child) in links {
            self.nodes.entry(parent).and_modify(|parent| parent.children.push(child));
        }
        // A trace that was cut may lack a sample's node, and DevTools would refuse the file.
        let root = self.nodes.keys().next().copied().unwrap_or_default();
        let known = |(node, gap)| (if self.nodes.contains_key(&node) { node } else { root }, gap);
        let (samples, time_deltas): (Vec<_>, Vec<_>) = self.samples().map(known).unzip();
        let (start_time, end_time) = (self.start_us, self.start_us + time_deltas.iter().sum::<i64>());
        Profile {
            nodes: self.nodes.into_values().collect(),
            start_time,
            end_time,
            samples,
            time_deltas,
            version: VERSION,
        }
    }
}

fn ms(microseconds: i64) -> f64 {
    rounded(microseconds.max(0) as f64 / 1000.0)
}

/// The times outside any function, and the functions by their own time.
fn summary(sampled: &Sampled) -> (Value, Vec<Value>) {
    let (mut times, mut outside) = (Vec::from_iter(sampled.times()), json!({}));
    for (name, field) in STATES {
        let states = times.extract_if(.., |(function, _)| function.function_name == name);
        outside[field] = ms(states.map(|(_, (own, _))| own).sum()).into();
    }
    times.retain(|(function, _)| function.function_name != "(root)");
    times.sort_by_key(|(function, (own, total))| (-own, -total, *function));
    let row = |(function, (own, total)): (&Function, (i64, i64))| {
        let name = if function.function_name.is_empty() { "(anonymous)" } else { &function.function_name };
        let row = json!({
            "function": name, "selfMs": ms(own), "totalMs": ms(total), "url": function.url,
            "line": function.line_number + 1, "column": function.column_number + 1,
        });
        if function.url.is_empty() { pick(&row, "function selfMs totalMs") } else { row }
    };
    (outside, times.into_iter().map(row).collect())
}

pub fn cpu_profile(study: &Study, asked: &CpuProfile) -> Outcome<Value> {
    let folder = &study.profile.folder;
    let path = folder.place(asked.path.as_deref(), "profiles", "-cpu-profile.json")?;
    let recording = Recording::make(study, asked, FLUSH_MS)?;
    let (process, thread) = (&recording.main_thread[0], &recording.main_thread[1]);
    // Chunks come from the profiler's own thread, and name their profile.
    let (mut by_id, mut main) = (HashMap::<String, Sampled>::new(), None);
    let is_sample =
        |event: &Value| event["pid"] == *process && matches!(text(&event["name"]), "Profile" | "ProfileChunk");
    recording.each_event(is_sample, |event| {
        let id = event["id"].to_string();
        let sampled = by_id.entry(id.clone()).or_default();
        if event["name"] == "ProfileChunk" {
            sampled.add_chunk(&event);
        } else if event["tid"] == *thread {
            (sampled.start_us, main) = (number(&event["ts"]) as i64, Some(id));
        }
        Ok(())
    })?;
    let sampled =
        main.and_then(|id| by_id.remove(&id)).filter(|it| it.samples().next().is_some()).ok_or_else(|| {
            Fault::new(
                FaultKind::Browser,
                "Chrome took no samples of this page",
                "Record a longer time, or pass reload",
            )
        })?;

    let ((outside, mut functions), mut limits) = (summary(&sampled), recording.limits);
    let (most, profile) = (asked.limit as usize, sampled.into_profile());
    folder.write(&path, |out| serde_json::to_writer(out, &profile).map_err(Into::into))?;
    limits
        .extend((functions.len() > most).then(|| format!("these are the top {most} of {} functions", functions.len())));
    limits.push("only the top frame's thread is sampled; a function without an address is a built-in, evaluated code or Tabclaw's".into());
    if !asked.reload {
        limits.push("a function that Chrome optimised before this call may count as its caller; pass reload".into());
    }
    functions.truncate(most);
    Ok(json!({
        "profilePath": shown_path(&path), "durationMs": ms(profile.end_time - profile.start_time),
        "sampleCount": profile.samples.len(), "outsideScripts": outside, "functions": functions, "limits": limits,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_in_any_order_give_own_and_total_times_with_recursion_counted_once() {
        let node = |id: u64, parent: Option<u64>, name: &str| json!({ "id": id, "parent": parent, "callFrame": { "functionName": name } });
        let chunk = |at: u64, nodes: Vec<Value>, samples: &[u64]| {
            let data = json!({ "cpuProfile": { "nodes": nodes, "samples": samples }, "timeDeltas": vec![1000; samples.len()] });
            json!({ "ts": at, "args": { "data": data } })
        };
        let mut sampled = Sampled::default();
        sampled.add_chunk(&chunk(2, vec![node(4, Some(3), "walk"), node(5, Some(1), "(idle)")], &[4, 4, 5, 99]));
        sampled.add_chunk(&chunk(
            1,
            vec![node(1, None, "(root)"), node(2, Some(1), "main"), node(3, Some(2), "walk")],
            &[2, 3],
        ));
        let (outside, functions) = summary(&sampled);
        let expected = json!([
            { "function": "walk", "selfMs": 3.0, "totalMs": 3.0 }, { "function": "main", "selfMs": 1.0, "totalMs": 4.0 },
        ]);
        assert_eq!((json!(functions), &outside["idleMs"]), (expected, &json!(1.0)));
        let profile = sampled.into_profile();
        assert_eq!((&profile.samples[..], &profile.nodes[0].children[..]), (&[2, 3, 4, 4, 5, 1][..], &[2, 5][..]));
    }
}
