//! The parts of a pack. Each is another tool's answer, and the pack goes on without one that fails.

use serde_json::{Value, json};
use tabclaw_protocol::evidence::*;

use super::bundle::{self, drop_earlier};
use crate::json::{items, pick};
use crate::store::record;
use crate::study::{shown_path, usual};
use crate::traffic::index::{MOST_ROWS, Summary};
use crate::traffic::{detail, graph, har, number_of, realtime};
use crate::{Outcome, Study, acts, application, console, credentials, dom, performance};

const TRACE_MS: u32 = 800;
/// The bundle has at least so many of each thing, whatever the lists of the report have.
const BUNDLED: u32 = 1000;

/// What the parts are made from.
pub struct Job<'a> {
    pub study: &'a Study<'a>,
    pub asked: &'a Pack,
    pub capture: record::Capture,
}

pub struct Part {
    pub name: &'static str,
    pub tool: &'static str,
    /// The field of the summary that has its file's path, if it has a file.
    pub path_field: &'static str,
    pub is_wanted: fn(&Pack) -> bool,
    /// The answer has `file`, if one was saved.
    pub make: fn(&Job) -> Outcome<Value>,
}

const fn part(
    name: &'static str,
    tool: &'static str,
    path_field: &'static str,
    make: fn(&Job) -> Outcome<Value>,
) -> Part {
    Part { name, tool, path_field, is_wanted: |_| true, make }
}

impl Part {
    const fn when(self, is_wanted: fn(&Pack) -> bool) -> Self {
        Self { is_wanted, ..self }
    }
}

/// These look at the page as it was loaded, with the capture on.
pub const OF_THE_LOAD: &[Part] = &[
    part("screenshot", "browser_screenshot", "screenshotPath", |job| {
        Ok(json!({ "file": shown_path(&acts::screenshot(job.study)?) }))
    }),
    part("bundle", "browser_evidence_bundle", "evidenceBundlePath", |job| {
        job.saved("bundles", "f12-evidence", bundle::contents(job.study, job.asked.limit.max(BUNDLED))?)
    }),
    part("issues", "browser_issues_log", "", |job| {
        let mut answer = console::issues(job.study, &ConsoleLog { limit: job.asked.limit, ..Default::default() })?;
        drop_earlier(&mut answer, "issues", &job.capture.started_at);
        Ok(answer)
    }),
    part("security", "browser_security_summary", "", |job| credentials::security(job.study)),
    part("timings", "browser_performance_trace", "", |job| {
        performance::timings(job.study, &Timings { limit: job.asked.limit, duration_ms: 0 })
    }),
    part("frames", "browser_worker_frame_deep_dive", "workerFrameReportPath", |job| {
        dom::boundaries(job.study, &job.report(job.asked.limit)).map(filed("reportPath"))
    }),
    part("application", "browser_application_export", "applicationExportPath", |job| {
        application::export(job.study, &usual(ApplicationExport::params())).map(filed("exportPath"))
    })
    .when(|asked| asked.include_application_export),
    part("credentials", "browser_auth_boundary", "authBoundaryReportPath", |job| {
        let Pack { limit, include_token_scan, .. } = *job.asked;
        let asked = AuthBoundary { limit, include_token_scan, save: true, path: None };
        credentials::boundary(job.study, &asked).map(filed("reportPath"))
    }),
];

/// These read the journals once the capture has ended, so they agree with each other.
pub const OF_THE_CAPTURE: &[Part] = &[
    part("har", "profile_save_har", "harPath", |job| har::save(job.study, &job.har()).map(filed("harPath")))
        .when(|asked| asked.include_har),
    part("harCompleteness", "profile_har_completeness", "harCompletenessPath", |job| {
        har::completeness(job.study, &job.har()).map(filed("reportPath"))
    })
    .when(|asked| asked.include_har),
    part("realtime", "profile_realtime_log", "realtimeLogPath", messages),
    part("graph", "browser_request_correlation_graph", "correlationGraphPath", |job| {
        let own = job.requests().len().min(10_000) as u32;
        graph::graph(job.study, &job.report(own)).map(filed("reportPath")).map(|answer| pick(&answer, "file"))
    }),
    part("firstRequest", "profile_request_detail", "firstF12RequestDetailPath", |job| {
        let first = job.requests().first().map_or(0, |first| first.number);
        let answer = detail::detail(job.study, &TrafficGet { request_id: format!("r{first}") })?;
        job.saved("request-details", "first-f12-request-detail", answer)
    }),
];

/// Each of these loads the page again.
pub const OF_A_RELOAD: &[Part] = &[
    part("trace", "browser_chrome_trace", "tracePath", |job| {
        performance::trace(job.study, &job.recording()).map(filed("tracePath"))
    })
    .when(|asked| asked.include_trace),
    part("cpuProfile", "browser_cpu_profile", "cpuProfilePath", |job| {
        performance::cpu_profile(job.study, &job.recording()).map(filed("profilePath"))
    })
    .when(|asked| asked.include_performance_heavy),
    part("coverage", "browser_coverage_detail", "coveragePath", |job| {
        performance::coverage(job.study, &job.recording()).map(filed("coveragePath"))
    })
    .when(|asked| asked.include_performance_heavy),
];

fn filed(field: &'static str) -> impl Fn(Value) -> Value {
    move |mut answer| {
        answer["file"] = crate::json::remove(&mut answer, field);
        answer
    }
}

fn messages(job: &Job) -> Outcome<Value> {
    let first = job.requests().first().map_or(u64::MAX, |first| first.number);
    let all = realtime::log(job.study, &RealtimeLog { limit: BUNDLED, ..usual(RealtimeLog::params()) })?;
    let own = |list: &str| {
        let is_own = |item: &&Value| item["requestId"].as_str().and_then(number_of) >= Some(first);
        Vec::from_iter(items(&all[list]).iter().filter(is_own))
    };
    let (messages, channels) = (own("messages"), own("channels"));
    let is_cut = messages.len() == BUNDLED as usize;
    let limits = Vec::from_iter(is_cut.then(|| format!("the realtime log has the newest {BUNDLED} messages")));
    job.saved("realtime", "realtime-log", json!({ "channels": channels, "messages": messages, "limits": limits }))
}

impl Job<'_> {
    pub fn requests(&self) -> Vec<Summary> {
        self.study.profile.summaries(|it| it.capture == self.capture.number)
    }

    fn saved(&self, kind: &str, name: &str, mut answer: Value) -> Outcome<Value> {
        answer["file"] = self.study.save(None, kind, name, &answer)?.into();
        Ok(answer)
    }

    fn report(&self, limit: u32) -> Report {
        Report { limit, save: true, path: None }
    }

    fn har(&self) -> ExportHar {
        let label = Some(self.capture.label.clone());
        ExportHar { label, limit: MOST_ROWS as u32, include_bodies: true, ..usual(ExportHar::params()) }
    }

    fn recording(&self) -> Trace {
        Trace { duration_ms: TRACE_MS, reload: true, limit: self.asked.limit, ..Default::default() }
    }
}
