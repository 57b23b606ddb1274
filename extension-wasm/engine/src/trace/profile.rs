//! V8's samples of what was running, which tell the function behind a long task.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;

const MOST_SAMPLES: usize = 2_000_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Function {
    pub name: String,
    pub url: String,
    pub line: u64,
}

#[derive(Default)]
struct Profile {
    thread: (u64, u64),
    start_us: i64,
    /// Each node's caller, and its function if a script of the page holds it.
    nodes: HashMap<u64, (Option<u64>, Option<Function>)>,
    /// Each chunk's time, and its samples: a node, and the microseconds since the sample before.
    chunks: Vec<(u64, Vec<(u32, i32)>)>,
}

#[derive(Default)]
pub(super) struct Profiles {
    by_id: HashMap<String, Profile>,
    sample_count: usize,
}

impl Profiles {
    /// Takes a `Profile` or `ProfileChunk` event.
    pub fn add(&mut self, event: &Value) {
        let whole = |value: &Value| value.as_u64().unwrap_or_default();
        let data = &event["args"]["data"];
        let profile = self.by_id.entry(format!("{} {}", event["pid"], event["id"])).or_default();
        if event["name"] == "Profile" {
            profile.thread = (whole(&event["pid"]), whole(&event["tid"]));
            profile.start_us = event["ts"].as_i64().unwrap_or_default();
        } else if self.sample_count < MOST_SAMPLES {
            for node in items(&data["cpuProfile"]["nodes"]) {
                let frame = &node["callFrame"];
                let function = frame["url"].as_str().filter(|url| !url.is_empty()).map(|url| Function {
                    name: frame["functionName"].as_str().unwrap_or_default().into(),
                    url: url.into(),
                    line: whole(&frame["lineNumber"]) + 1,
                });
                profile.nodes.insert(whole(&node["id"]), (node["parent"].as_u64(), function));
            }
            let samples = items(&data["cpuProfile"]["samples"]).zip(items(&data["timeDeltas"]));
            let samples: Vec<_> =
                samples.map(|(node, gap)| (whole(node) as u32, gap.as_i64().unwrap_or_default() as i32)).collect();
            self.sample_count += samples.len();
            let at = whole(&event["ts"]);
            profile.chunks.insert(profile.chunks.partition_point(|(other, _)| *other <= at), (at, samples));
        }
    }

    /// The page's function that was sampled most in that time, and its share of the samples.
    /// Time in a built-in counts for the function that called it.
    pub fn hottest(&self, thread: (u64, u64), during_ms: Range<f64>) -> Option<(&Function, f64)> {
        let (mut counts, mut total) = (HashMap::<&Function, u32>::new(), 0);
        for profile in self.by_id.values().filter(|profile| profile.thread == thread) {
            let mut at_us = profile.start_us;
            for (node, gap) in profile.chunks.iter().flat_map(|(_, samples)| samples) {
                at_us += i64::from(*gap);
                if !during_ms.contains(&(at_us as f64 / 1000.0)) {
                    continue;
                }
                let stack = std::iter::successors(profile.nodes.get(&u64::from(*node)), |(caller, _)| {
                    profile.nodes.get(caller.as_ref()?)
                });
                if let Some(function) = stack.take(100).find_map(|(_, function)| function.as_ref()) {
                    *counts.entry(function).or_default() += 1;
                }
                total += 1;
            }
        }
        let (function, count) = counts.into_iter().max_by_key(|(function, count)| (*count, *function))?;
        Some((function, f64::from(count) / f64::from(total)))
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
