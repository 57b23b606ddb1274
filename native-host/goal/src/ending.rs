//! How a run ended, and the reply that says so.

use serde::Serialize;
use serde_json::{Value, json};
use tabclaw_protocol::Reply;
use tabclaw_protocol::text::{address, cited};

use crate::act::Act;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Done,
    Escalate,
    Paused,
    Stuck,
    Blocked,
    MaxSteps,
    Timeout,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub act: Act,
    pub target: String,
    pub confidence: f64,
    /// A model chose it.
    pub is_advised: bool,
    pub outcome: String,
    pub has_effect: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pause {
    pub action: &'static str,
    pub target: String,
    pub matched_keyword: String,
}

#[derive(Debug)]
pub struct Ending {
    pub status: Status,
    pub reason: String,
    pub steps: Vec<Record>,
    pub pause: Option<Pause>,
    /// Lines with live indices, the likeliest first.
    pub candidates: Vec<String>,
    /// The tab's id, title and address.
    pub page: (u32, String, String),
}

/// Who decided, and why not another.
pub struct Credit {
    /// `heuristic`, `jev` or `openai`.
    pub engine: &'static str,
    pub fallback_reason: Option<&'static str>,
    pub why: String,
}

impl Ending {
    pub fn reply(self, credit: &Credit) -> Reply {
        let (status, (tab, title, url)) = (json!(self.status), &self.page);
        let mut rows = vec![format!("status: {}", status.as_str().unwrap_or_default())];
        // A reason may quote the page, which must not start a line of its own.
        let reason = self.reason.split(char::is_control).collect::<Vec<_>>().join(" ");
        rows.extend(
            (!reason.is_empty())
                .then(|| format!("{}: {reason}", if self.status == Status::Done { "note" } else { "reason" })),
        );
        rows.push(format!("engine: {} ({})", credit.engine, credit.why));
        rows.extend((self.steps.is_empty() && self.status == Status::Done).then(|| "it was as asked already".into()));
        let step_row = |(at, step): (usize, &Record)| {
            format!("{}. {} {} -> {}", at + 1, step.act.word(), step.target, step.outcome)
        };
        rows.extend(self.steps.iter().enumerate().map(step_row));
        let (place, reader) = match url.strip_prefix("android-app://") {
            Some(app) => (format!("app {app} {}", cited(title)), "android_read_screen"),
            None => (format!("tab {tab} {} {}", cited(title), address(url)), "chrome_read_dom"),
        };
        rows.push(place);
        rows.extend(self.candidates.iter().cloned());
        if self.candidates.is_empty() && matches!(self.status, Status::Escalate | Status::Stuck) {
            rows.push(format!("next: there are no controls to list; {reader} shows the text"));
        }
        let step_data = |(at, step): (usize, &Record)| {
            let confidence = (step.confidence * 100.0).round() / 100.0;
            json!({ "step": at + 1, "action": step.act.word(), "target": step.target, "confidence": confidence, "outcome": step.outcome })
        };
        let has_switched = credit.fallback_reason.is_some_and(|reason| reason != "no_api_key");
        let data = json!({
            "status": status, "reason": reason, "engine": credit.engine, "engineSwitched": has_switched,
            "fallbackReason": credit.fallback_reason, "steps": self.steps.iter().enumerate().map(step_data).collect::<Value>(),
            "finalPage": { "url": url, "title": title }, "tabId": Some(tab).filter(|tab| **tab > 0), "pausedBeforeAction": self.pause, "currentElements": self.candidates,
        });
        Reply::new(rows.join("\n"), data)
    }
}
