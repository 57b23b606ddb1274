//! The capture in numbers.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tabclaw_protocol::evidence::TrafficSummary;

use super::brief;
use super::index::Summary;
use crate::{Outcome, Study};

pub fn summary(study: &Study, asked: &TrafficSummary) -> Outcome<Value> {
    let (limits, most) = (study.journals()?, asked.limit as usize);
    let all = study.profile.summaries(|_| true);
    let top = |weight: fn(&Summary) -> f64| {
        let mut sorted: Vec<_> = all.iter().filter(|it| weight(it) > 0.0).cloned().collect();
        sorted.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        study.profile.rows_of(&sorted).take(most).map(|row| brief(&row)).collect::<Value>()
    };
    let mut answer = counts(&all, most);
    answer["failures"] = top(|it| if it.failed { it.number as f64 } else { 0.0 });
    (answer["slowest"], answer["largest"]) = (top(|it| it.duration_ms), top(|it| it.bytes as f64));
    answer["limits"] = limits.into();
    Ok(answer)
}

pub fn counts(all: &[Summary], most: usize) -> Value {
    let by = |key: fn(&Summary) -> String| {
        let mut counts = BTreeMap::<String, usize>::new();
        all.iter().for_each(|it| *counts.entry(key(it)).or_default() += 1);
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let others: usize = counts.iter().skip(most).map(|(_, count)| count).sum();
        counts.into_iter().take(most).chain((others > 0).then(|| ("others".into(), others))).collect::<Value>()
    };
    json!({
        "requestCount": all.len(),
        "failedRequestCount": all.iter().filter(|it| it.failed).count(),
        "bodyBytes": all.iter().map(|it| it.bytes).sum::<u64>(),
        "byStatus": by(|it| it.status.map_or("none".into(), |status| status.to_string())),
        "byType": by(|it| it.kind.to_string()),
        "byHost": by(|it| it.host().into()),
    })
}
