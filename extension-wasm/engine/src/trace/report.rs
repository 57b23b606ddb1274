//! A trace's findings as lines.

use tabclaw_protocol::Fault;
use tabclaw_protocol::text::{address, cited};

use super::insights::{Insights, Resource, Shift, Task};
use crate::listing::{ROOM_BYTES, listed};
use crate::words::counted;

/// How many items of each list a summary shows.
const BRIEF: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    Document,
    Paint,
    Blocking,
    Shifts,
    Tasks,
}

/// Each topic's name, and the parts of other names for it.
const TOPICS: [(Topic, &str, &[&str]); 5] = [
    (Topic::Document, "DocumentLatency", &["document", "ttfb"]),
    (Topic::Paint, "LCPBreakdown", &["lcp", "paint", "fcp"]),
    (Topic::Blocking, "RenderBlocking", &["render"]),
    (Topic::Shifts, "CLSCulprits", &["cls", "shift"]),
    (Topic::Tasks, "LongTasks", &["task", "tbt"]),
];

impl Topic {
    pub fn named(given: &str) -> Result<Self, Fault> {
        let lowered = given.to_lowercase();
        let found = TOPICS.iter().find(|(.., parts)| parts.iter().any(|part| lowered.contains(part)));
        found.map(|(topic, ..)| *topic).ok_or_else(|| {
            let names = TOPICS.map(|(_, name, _)| name).join(", ");
            Fault::bad_arguments(format!("There is no insight {}", cited(given)), format!("Name one of {names}"))
        })
    }
}

/// By the thresholds of the Web Vitals.
fn rating(value: f64, good: f64, poor: f64) -> &'static str {
    match () {
        () if value <= good => "good",
        () if value <= poor => "needs improvement",
        () => "poor",
    }
}

impl Insights {
    /// One topic in full, or all in brief.
    pub fn report(&self, only: Option<Topic>) -> String {
        let most = if only.is_some() { usize::MAX } else { BRIEF };
        let mut rows = Vec::new();
        for (topic, name, _) in TOPICS.into_iter().filter(|(topic, ..)| only.is_none_or(|only| only == *topic)) {
            let Some((heading, items, total)) = self.section(topic) else {
                if only.is_some() || topic == Topic::Paint {
                    rows.push(format!("{name}: not measured; trace a page load, with reload: true"));
                }
                continue;
            };
            let next = match only {
                Some(_) => "the saved trace has them all".into(),
                None => format!("performance_analyze_insight with insightName {name} lists them"),
            };
            rows.push(heading);
            let items = items.into_iter().take(most).map(|item| format!(" {item}"));
            rows.extend((total > 0).then(|| listed(items, total, ROOM_BYTES, &next)));
        }
        rows.join("\n")
    }

    /// A heading, the items under it, and how many there are in all.
    fn section(&self, topic: Topic) -> Option<(String, Vec<String>, usize)> {
        Some(match topic {
            Topic::Document => {
                let (ms, url) = (self.ttfb_ms?, address(self.url.as_ref()?));
                (format!("first byte {ms} ms ({}) {url}", rating(ms, 800.0, 1800.0)), Vec::new(), 0)
            }
            Topic::Paint => {
                let (paint, first_byte) = (self.lcp.as_ref()?, self.ttfb_ms.unwrap_or_default());
                let mut heading =
                    format!("LCP {} ms ({}) {}", paint.ms, rating(paint.ms, 2500.0, 4000.0), cited(&paint.element));
                heading.extend(self.fcp_ms.map(|ms| format!("; FCP {ms} ms")));
                let gap = |from: f64, to: f64| (to - from).max(0.0);
                let phases = match &paint.image {
                    Some(Resource { url, start_ms, end_ms }) => format!(
                        "load delay {} ms, load {} ms, render delay {} ms, for {}",
                        gap(first_byte, *start_ms),
                        gap(*start_ms, *end_ms),
                        gap(*end_ms, paint.ms),
                        address(url)
                    ),
                    None => format!("render delay {} ms", gap(first_byte, paint.ms)),
                };
                (heading, vec![format!("first byte {first_byte} ms, {phases}")], 1)
            }
            Topic::Blocking => {
                let row = |Resource { url, start_ms, end_ms }: &Resource| {
                    format!("{} ms, until {end_ms} ms: {}", end_ms - start_ms, address(url))
                };
                let count = self.url.as_ref().map(|_| self.render_blocking.len())?;
                (counted(count, "render-blocking request"), self.render_blocking.iter().map(row).collect(), count)
            }
            Topic::Shifts => {
                let (cls, count) = (self.cls, self.layout_shift_count);
                let heading = format!("CLS {cls:.3} ({}), {}", rating(cls, 0.1, 0.25), counted(count, "layout shift"));
                (heading, self.layout_shifts.iter().map(shift_row).collect(), count)
            }
            Topic::Tasks => {
                let heading =
                    format!("{}, blocking for {} ms", counted(self.long_task_count, "long task"), self.blocking_ms);
                (heading, self.long_tasks.iter().map(task_row).collect(), self.long_task_count)
            }
        })
    }
}

fn shift_row(shift: &Shift) -> String {
    let ways = [(shift.moved.0, "right", "left"), (shift.moved.1, "down", "up")];
    let ways = ways.iter().filter(|(pixels, ..)| *pixels != 0.0);
    let ways =
        ways.map(|(pixels, more, less)| format!(" {} px {}", pixels.abs(), if *pixels > 0.0 { more } else { less }));
    let element = shift.element.as_deref().map_or("an element".into(), cited);
    format!("{:.3} at {} ms: {element} moved{}", shift.score, shift.at_ms, ways.collect::<String>())
}

fn task_row(task: &Task) -> String {
    let mut row = format!("{} ms at {} ms", task.duration_ms, task.at_ms);
    row.extend(task.work.as_ref().map(|work| format!(": {work}")));
    row.extend(task.function.as_deref().map(|name| format!(" {}", cited(name))));
    row.extend(task.url.as_deref().map(|url| format!(" {}:{}", address(url), task.line.unwrap_or(1))));
    row
}
