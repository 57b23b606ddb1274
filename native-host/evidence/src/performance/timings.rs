//! The timing entries that a page keeps of itself.

use serde_json::{Value, json};
use tabclaw_protocol::evidence::Timings;

use crate::json::{fields, items, number, pick, remove};
use crate::sight::Sight;
use crate::{Outcome, Study, page_script};

pub const SCRIPT: &str = include_str!("../../page/timings.js");
/// What a watch may last beyond its time.
const SLACK_MS: u32 = 120_000;
/// Chrome hands an extension the fields in the alphabet's order.
const ORDER: &str =
    "navigation paints counts resources longTasks longFrames layoutShifts slowEvents marks measures limits";

pub fn timings(study: &Study, asked: &Timings) -> Outcome<Value> {
    let run = |function, argument| page_script::run(study, SCRIPT, function, argument);
    let watching = (asked.duration_ms > 0).then(|| study.finally(|| run("dropTiming", Value::Null)));
    if watching.is_some() {
        run("beginTiming", json!({ "longestMs": asked.duration_ms + SLACK_MS }))?;
        study.pause(asked.duration_ms)?;
    }
    let (mut answer, mut limits) = (run("endTiming", json!({ "limit": asked.limit }))?, Vec::new());
    if remove(&mut answer, "wasWatched") == false && watching.is_some() {
        limits.push("the tab loaded another document during the watch, and these are the new one's".into());
    }
    watching.into_iter().for_each(|watching| watching.forget());
    Sight::new(study).show_all(&mut answer);
    if remove(&mut answer, "isShort") == true {
        limits
            .push("a buffer of the page's was full, so later entries are missing; a capture or a trace has all".into());
    }
    if fields(&answer["counts"]).any(|(list, count)| number(count) as usize > items(&answer[list]).len()) {
        limits.push(format!("each list has its {} costliest entries, and marks their newest", asked.limit));
    }
    if items(&answer["paints"]).is_empty() {
        limits.push("Chrome timed no paint, as for a page that loaded out of sight; reload it".to_owned());
    }
    answer["limits"] = limits.into();
    Ok(pick(&answer, ORDER))
}
