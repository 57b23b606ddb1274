//! What the pack's own capture holds: its counts, its requests, and the calls that tell more.

use serde_json::{Value, json};

use super::parts::Job;
use crate::json::{items, merge, pick, text};
use crate::traffic::brief;
use crate::traffic::detail::{first_hop, with_bodies};

/// The waterfall has at least so many rows.
const LISTED: usize = 300;

pub fn of(job: &Job, answers: &Value) -> Value {
    let (profile, all, most) = (&job.study.profile, job.requests(), job.asked.limit as usize);
    let failed = Vec::from_iter(all.iter().filter(|it| it.failed).cloned());
    let failures = Vec::from_iter(profile.rows_of(&failed).take(most).map(|row| with_bodies(profile, &row)));
    let request = |row: Value| {
        let mut item = brief(&row);
        merge(&mut item, pick(&row, "timestamp"));
        item
    };
    let requests = Vec::from_iter(profile.rows_of(&all).take(most.max(LISTED)).map(request));

    let mut limits = Vec::new();
    if all.len() > requests.len() || failed.len() > failures.len() {
        let (requests, failures) = (requests.len(), failures.len());
        limits
            .push(format!("the report has the first {requests} requests and {failures} failures; the journal has all"));
    }
    if !profile.summaries(|it| it.capture != job.capture.number).is_empty() {
        limits
            .push("the reports on credentials, frames and security also draw on the profile's earlier captures".into());
    }
    if job.asked.include_trace || job.asked.include_performance_heavy {
        limits.push(
            "each trace, CPU profile and coverage is of a further load of the page, which the capture leaves out"
                .into(),
        );
    }

    let messages = items(&answers["console"]["messages"]);
    let errors = messages.iter().filter(|message| message["level"] == "error").count();
    let count = |part: &str, list: &str| answers[part][list].as_array().map(Vec::len);
    let counts = json!({
        "capture": job.capture.label, "requestCount": all.len(), "failedRequestCount": failed.len(),
        "consoleEntryCount": count("console", "messages"), "consoleErrorCount": count("console", "messages").map(|_| errors),
        "cookieCount": count("storage", "cookies"), "sourceCount": count("sources", "scripts"),
    });
    let call = |label: String, tool: &str, mut input: Value| {
        input["profile"] = json!(profile.name);
        json!({ "label": label, "tool": tool, "input": input })
    };
    let detail = |row: &Value| {
        call(format!("failed request {}", text(&row["requestId"])), "profile_request_detail", pick(row, "requestId"))
    };
    let mut calls = Vec::from_iter(failures.iter().take(3).map(detail));
    calls.extend((errors > 0).then(|| call("console errors".into(), "browser_inspect", json!({ "mode": "console" }))));
    calls.push(call("all requests".into(), "profile_traffic_query", json!({ "label": job.capture.label })));
    json!({
        "counts": counts, "failedRequests": failures, "requests": requests, "drilldownPlan": { "drilldowns": calls },
        "limits": limits,
    })
}

/// The names of the files that hold what its requests sent and got.
pub fn bodies(job: &Job) -> Vec<String> {
    let names =
        |row: Value| [&row["bodyPath"], &first_hop(&row)["postDataPath"]].map(|it| it.as_str().map(String::from));
    job.study.profile.rows_of(&job.requests()).flat_map(names).flatten().collect()
}
