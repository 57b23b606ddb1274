//! A performance trace of one tab: Chrome's events in, a file and findings out.

mod insights;
mod profile;
mod report;

use std::collections::BTreeSet;

pub use insights::Insights;
pub use report::Topic;
use serde_json::Value;

pub const CATEGORIES: &[&str] = &[
    "devtools.timeline",
    "disabled-by-default-devtools.timeline",
    "loading",
    "blink.user_timing",
    "disabled-by-default-v8.cpu_profiler",
];

/// What the file may hold, so that it fits one message as base64.
const MOST_FILE_BYTES: usize = 30 << 20;
const MOST_STUDIED: usize = 50_000;
const MOST_FRAMES: usize = 5000;
const LONG_TASK_MS: f64 = 50.0;
/// Shorter work is not worth naming as the cause of a long task.
const NOTABLE_WORK_MS: f64 = 2.0;

const MARKS: &[&str] = &[
    "navigationStart",
    "firstContentfulPaint",
    "largestContentfulPaint::Candidate",
    "LargestImagePaint::Candidate",
    "LayoutShift",
    "ResourceSendRequest",
    "ResourceReceiveResponse",
    "ResourceFinish",
    "thread_name",
];
const WORK: &[&str] =
    &["FunctionCall", "EvaluateScript", "RunMicrotasks", "Layout", "UpdateLayoutTree", "ParseHTML", "Paint", "MajorGC"];

/// Times are in milliseconds.
#[derive(Debug)]
struct Event {
    name: String,
    at: f64,
    duration: f64,
    /// The process and the thread.
    thread: (u64, u64),
    frame: String,
    data: Value,
}

#[derive(Default)]
pub struct Trace {
    /// The events as JSON, a line each, with commas between them.
    written: String,
    studied: Vec<Event>,
    profiles: profile::Profiles,
    first_task_at: Option<f64>,
    /// Each process, with each frame that it worked for.
    pub frames: BTreeSet<(u64, String)>,
    pub event_count: usize,
    /// Some events did not fit the file, or were lost by Chrome.
    pub is_partial: bool,
}

/// The id of the frame that an event is about, or nothing.
pub fn frame_of(event: &Value) -> &str {
    let args = &event["args"];
    [args, &args["data"], &args["beginData"]].iter().find_map(|part| part["frame"].as_str()).unwrap_or_default()
}

impl Trace {
    /// Events come in any order.
    pub fn add(&mut self, mut event: Value) {
        // A response's headers may hold credentials.
        event.pointer_mut("/args/data").and_then(Value::as_object_mut).map(|data| data.remove("headers"));
        self.event_count += 1;
        if self.written.len() < MOST_FILE_BYTES {
            self.written.extend((!self.written.is_empty()).then_some(",\n"));
            self.written += &event.to_string();
        } else {
            self.is_partial = true;
        }
        let ms = |name: &str| event[name].as_f64().unwrap_or_default() / 1000.0;
        let (name, duration, args) = (event["name"].as_str().unwrap_or_default(), ms("dur"), &event["args"]);
        match name {
            "Profile" | "ProfileChunk" => self.profiles.add(&event),
            "RunTask" => self.first_task_at = Some(self.first_task_at.unwrap_or(f64::MAX).min(ms("ts"))),
            _ => {}
        }
        let (process, frame) = (event["pid"].as_u64().unwrap_or_default(), frame_of(&event));
        if !frame.is_empty() && self.frames.len() < MOST_FRAMES {
            self.frames.insert((process, frame.into()));
        }
        let matters = MARKS.contains(&name)
            || (name == "RunTask" && duration > LONG_TASK_MS)
            || (duration > NOTABLE_WORK_MS && WORK.contains(&name));
        if matters && self.studied.len() >= MOST_STUDIED {
            self.is_partial = true;
        } else if matters {
            self.studied.push(Event {
                name: name.into(),
                at: ms("ts"),
                duration,
                thread: (process, event["tid"].as_u64().unwrap_or_default()),
                frame: frame.into(),
                data: args.get("data").unwrap_or(args).clone(),
            });
        }
    }

    /// The form that the DevTools Performance panel loads.
    pub fn file(&self) -> String {
        format!("{{\"traceEvents\":[{}]}}", self.written)
    }

    /// About `bytes` of whole events from the byte `from` on, and where the next piece starts.
    pub fn piece(&self, from: usize, bytes: usize) -> (&str, Option<usize>) {
        let rest = self.written.get(from..).unwrap_or_default();
        let end = rest.bytes().skip(bytes).position(|byte| byte == b'\n').map(|at| bytes + at + 1);
        (&rest[..end.unwrap_or(rest.len())], end.map(|end| from + end))
    }

    /// `frame` is the id of the tab's top frame.
    pub fn insights(&self, frame: &str) -> Insights {
        let mut events: Vec<&Event> = self.studied.iter().collect();
        events.sort_by(|one, other| one.at.total_cmp(&other.at));
        insights::study(self, &events, frame)
    }
}

#[cfg(test)]
mod tests;
