//! From a checked request to its tool, and from the tool's answer to a reply.

use serde_json::{Value, json};
use tabclaw_protocol::Reply;
use tabclaw_protocol::evidence::{self, EvidenceCall as Call, Request};

use crate::json::{merge, pick};
use crate::render::{LIMITS, render};
use crate::traffic::{detail, diff, graph, har, query, realtime, replay, summary, timeline};
use crate::{Outcome, Study, acts, application, artifacts, browser, capture, console, credentials, dom};
use crate::{feedback, guide, inspect, pack, performance, profiles, sources};

pub fn serve(study: &Study, request: &Request) -> Reply {
    let outcome = profiles::enter(study, request).and_then(|()| run(study, &request.call));
    let mut reply = outcome.unwrap_or_else(Reply::from);
    if !reply.data.is_object() {
        reply.data = json!({});
    }
    if reply.text.is_empty() {
        reply.text = text_of(study, &reply.data);
    }
    for remark in request.remarks.iter().chain(&profiles::leave(study, request, &reply).err().map(|it| it.cause)) {
        reply.text += &format!("\n~ {remark}");
        add_limit(&mut reply.data, remark);
    }
    reply.data = enveloped(study, request, reply.data.take(), reply.fault.is_none());
    reply
}

pub fn add_limit(data: &mut Value, limit: &str) {
    match data[LIMITS].as_array_mut() {
        Some(limits) => limits.push(limit.into()),
        None => data[LIMITS] = json!([limit]),
    }
}

/// What does not fit in a reply is saved, so that nothing is lost to a model.
fn text_of(study: &Study, data: &Value) -> String {
    let rendered = render(data);
    if rendered.is_whole {
        return if rendered.text.is_empty() { "nothing".into() } else { rendered.text };
    }
    let rest = match study.save(None, "answers", "answer", data) {
        Ok(path) => format!("browser_artifact_read pages through the whole answer, {path}"),
        Err(fault) => format!("ask for less. {}", fault.cause),
    };
    format!("{}\n~ cut to fit; {rest}", rendered.text)
}

/// Gives the data the shape that callers of this name expect.
fn enveloped(study: &Study, request: &Request, data: Value, is_ok: bool) -> Value {
    let tool = request.call.tool().name;
    let mut out = json!({ "ok": is_ok, "backend": study.desk.backend(), "profile": study.profile.name });
    let is_facade =
        request.name == tool && tool.starts_with("browser_") && evidence::facade().iter().any(|it| it.name == tool);
    if is_facade {
        out["facade"] = tool.into();
    }
    if is_facade && matches!(request.call, Call::Act(_) | Call::Inspect(_) | Call::Capture(_) | Call::Replay(_)) {
        merge(&mut out, pick(&data, "action mode"));
        merge(&mut out, json!({ "tool": tool, "result": data }));
    } else {
        merge(&mut out, data);
    }
    if !request.is_raw {
        return out;
    }
    let mut raw = pick(&out, "ok backend profile");
    merge(&mut raw, json!({ "facade": "browser_raw", "tool": request.name, "result": out }));
    raw
}

/// A reply without text gets it from its data.
fn run(study: &Study, call: &Call) -> Outcome<Reply> {
    let data = match call {
        Call::Open(asked) => return acts::open(study, asked),
        Call::Act(asked) => return acts::act(study, asked),
        Call::Inspect(asked) => inspect::inspect(study, asked),
        Call::GlobalSearch(asked) => inspect::search(study, asked),
        Call::Capture(asked) => capture::switch(study, asked),

        Call::CreateProfile(asked) => profiles::create(study, asked),
        Call::ListProfiles(_) => profiles::list(study),
        Call::ResumeProfile(asked) => profiles::resume(study, asked),
        Call::DeleteProfile(_) => profiles::delete(study),
        Call::Tabs(_) => profiles::tabs(study),
        Call::AdoptTab(asked) => profiles::adopt(study, asked),
        Call::Login(asked) => profiles::login(study, asked),

        Call::TrafficQuery(asked) => query::requests(study, asked),
        Call::NetworkTimeline(asked) => query::in_order(study, asked),
        Call::TrafficSummary(asked) => summary::summary(study, asked),
        Call::TrafficGet(asked) => detail::body(study, asked),
        Call::RequestDetail(asked) => detail::detail(study, asked),
        Call::RequestPayload(asked) => detail::payload(study, asked),
        Call::Replay(asked) | Call::RequestReplay(asked) => replay::replay(study, asked),
        Call::ReplayBatch(asked) => replay::batch(study, asked),
        Call::ExportHar(asked) => har::export(study, asked),
        Call::SaveHar(asked) => har::save(study, asked),
        Call::HarCompleteness(asked) => har::completeness(study, asked),
        Call::RealtimeLog(asked) => realtime::log(study, asked),
        Call::Diff(asked) => diff::diff(study, asked),
        Call::Bisect(asked) => graph::bisect(study, asked),
        Call::Graph(asked) => graph::graph(study, asked),
        Call::Timeline(asked) => timeline::timeline(study, asked),

        Call::ConsoleLog(asked) => console::log(study, asked),
        Call::SourceContext(asked) => console::source_context(study, asked),
        Call::Issues(asked) => console::issues(study, asked),
        Call::Sources(asked) => sources::list(study, asked),
        Call::Source(asked) => sources::get(study, asked),
        Call::SourcesSearch(asked) => sources::search(study, asked),
        Call::SourceMap(asked) => sources::map(study, asked),
        Call::Debug(asked) => sources::debug(study, asked),
        Call::Elements(asked) => dom::elements(study, asked),
        Call::DomSearch(asked) => dom::search(study, asked),
        Call::Listeners(asked) => dom::listeners(study, asked),
        Call::Styles(asked) => dom::styles(study, asked),
        Call::Mutations(asked) => dom::mutations(study, asked),
        Call::Accessibility(asked) => dom::accessibility(study, asked),
        Call::Frames(_) => dom::frames(study),
        Call::Boundaries(asked) => dom::boundaries(study, asked),
        Call::StorageSnapshot(asked) => application::snapshot(study, asked),
        Call::StorageUse(_) => application::usage(study),
        Call::CookieSummary(asked) => application::cookies(study, asked),
        Call::ServiceWorkers(_) => application::service_workers(study),
        Call::ApplicationExport(asked) => application::export(study, asked),
        Call::Database(asked) => application::database(study, asked),
        Call::CacheEntry(asked) => application::cache(study, asked),
        Call::AuthBoundary(asked) => credentials::boundary(study, asked),
        Call::Tokens(asked) => credentials::tokens(study, asked),
        Call::Security(_) => credentials::security(study),
        Call::Timings(asked) => performance::timings(study, asked),
        Call::Trace(asked) => performance::trace(study, asked),
        Call::TraceQuery(asked) => performance::query(study, asked),
        Call::TraceCompare(asked) => performance::compare(study, asked),
        Call::CpuProfile(asked) => performance::cpu_profile(study, asked),
        Call::Coverage(asked) => performance::coverage(study, asked),
        Call::Memory(_) => performance::memory(study),
        Call::HeapSnapshot(asked) => performance::heap_snapshot(study, asked),
        Call::BackendStatus(asked) => browser::status(study, asked),
        Call::About(asked) => browser::about(study, asked),
        Call::Command(asked) => browser::page_command(study, asked),
        Call::BrowserCommand(asked) => browser::own_command(study, asked),
        Call::ReloadExtension(_) => browser::reload_extension(study),
        Call::Artifacts(asked) => artifacts::index(study, asked),
        Call::InspectArtifact(asked) => artifacts::inspect(study, asked),
        Call::SearchArtifacts(asked) => artifacts::search(study, asked),
        Call::ReadArtifact(asked) => artifacts::read(study, asked),
        Call::Manifest(asked) => artifacts::manifest(study, asked),
        Call::Readiness(_) => artifacts::readiness(study),
        Call::Guide(asked) => guide::guide(study, asked),
        Call::Feedback(asked) => feedback::note(study, asked),
        Call::Pack(asked) => pack::pack(study, asked),
        Call::Bundle(asked) => pack::bundle(study, asked),
    };
    data.map(|data| Reply::new("", data))
}
