//! `browser_inspect`: each of DevTools' panels, put together from the direct tools.

use serde_json::{Value, json};
use tabclaw_protocol::Fault;
use tabclaw_protocol::evidence::*;
use tabclaw_protocol::text::clipped;

use crate::json::{items, merge, pick, remove, text};
use crate::render::LIMITS;
use crate::study::{part, usual};
use crate::traffic::{brief, detail, query, realtime, summary, timeline};
use crate::{Outcome, Study, application, artifacts, capture, console, dom, performance, sources};

/// A tool's usual arguments, with these in their place.
macro_rules! asking {
    ($kind:ident { $($name:ident: $value:expr),* }) => {{
        #[allow(clippy::needless_update, reason = "some tools have no other arguments")]
        let asked = $kind { $($name: $value,)* ..usual($kind::params()) };
        asked
    }};
}

/// An answer made of other tools' answers, whose limits it gathers.
#[derive(Default)]
struct Parts {
    fields: serde_json::Map<String, Value>,
    limits: Vec<Value>,
}

impl Parts {
    /// The tool whose answer this mode is. Its failure is the mode's.
    fn main(&mut self, outcome: Outcome<Value>) -> Outcome<()> {
        let answer = self.without_limits(outcome?);
        self.fields.extend(answer.as_object().cloned().unwrap_or_default());
        Ok(())
    }

    fn side(&mut self, name: &str, tool: &str, outcome: Outcome<Value>) -> Outcome<()> {
        let answer = self.without_limits(part(tool, outcome)?);
        self.fields.insert(name.into(), answer);
        Ok(())
    }

    fn without_limits(&mut self, mut answer: Value) -> Value {
        for limit in items(&remove(&mut answer, LIMITS)) {
            self.limits.extend((!self.limits.contains(limit)).then(|| limit.clone()));
        }
        answer
    }

    fn finish(mut self) -> Value {
        self.fields.insert(LIMITS.into(), self.limits.into());
        self.fields.into()
    }
}

/// `{url, title, tabId}`.
pub fn page(study: &Study) -> Outcome<Value> {
    let command = tabclaw_protocol::probe::Command {
        method: "Page.getNavigationHistory".into(),
        params: json!({}),
        ..Default::default()
    };
    let told = study.probe(tabclaw_protocol::probe::Probe::Command(command))?;
    let entry = &told["result"]["entries"][told["result"]["currentIndex"].as_u64().unwrap_or_default() as usize];
    Ok(json!({ "url": study.shown_url(text(&told["url"])), "title": entry["title"], "tabId": told["tabId"] }))
}

/// What has failed since the tab's page began to load.
pub fn diagnostics(study: &Study, most: usize) -> Outcome<Value> {
    let mut limits = study.journals()?;
    let mut answer = json!({ "capturing": study.is_capturing() });
    if study.is_capturing() {
        let url = study.desk.seat(&study.profile.name).and_then(|seat| seat.url).unwrap_or_default();
        let url = study.shown_url(url.split('#').next().unwrap_or_default());
        let loads = study.profile.summaries(|it| &*it.kind == "Document" && *it.url == url);
        let first = loads.last().map_or(0, |load| load.number);
        let own = study.desk.capture(&study.profile.name);
        let mut since = study.profile.summaries(|it| it.number >= first && Some(it.capture) == own);
        answer["requestCount"] = since.len().into();
        since.retain(|it| it.failed);
        answer["failedRequestCount"] = since.len().into();
        answer["failedRequests"] = study.profile.rows_of(&since).take(most).map(|row| brief(&row)).collect();
    } else {
        limits = vec!["the capture is off; browser_capture with action reload records this page's requests".into()];
    }
    let errors = study.call("chrome_console", json!({ "onlyErrors": true, "limit": most })).map(|reply| reply.data);
    let errors = part("chrome_console", errors)?;
    let error = |message: &Value| {
        let mut error = pick(message, "text url line");
        study.redact(|redactor| redactor.texts(&mut error));
        error["text"] = clipped(text(&error["text"]).lines().next().unwrap_or_default(), 300).into();
        error
    };
    merge(
        &mut answer,
        json!({
            "consoleErrorCount": errors["messageCount"], "consoleUnavailable": errors["error"],
            "consoleErrors": items(&errors["messages"]).iter().map(error).collect::<Value>(), "limits": limits,
        }),
    );
    Ok(answer)
}

fn network(study: &Study, asked: &Inspect) -> Outcome<Value> {
    if let Some(id) = &asked.request_id {
        return detail::detail(study, &TrafficGet { request_id: id.clone() });
    }
    let (mut limits, most) = (study.journals()?, asked.limit as usize);
    let mut all = query::matching(&study.profile, &asking!(TrafficQuery { url_contains: asked.query.clone() }))?;
    let mut answer = summary::counts(&all, 8);
    all.reverse();
    let (failed, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.failed);
    let mut shown =
        Vec::from_iter(study.profile.rows_of(&failed).take(most).map(|row| detail::with_bodies(&study.profile, &row)));
    console::add_originals(study, shown.iter_mut().map(|it| &mut it["initiator"]).collect(), &mut limits)?;
    answer["failedRequests"] = shown.into();
    answer["requests"] = study.profile.rows_of(&others).take(most).map(|row| brief(&row)).collect();
    if failed.len().max(others.len()) > most {
        limits.push(format!("each list has the newest {most}; profile_traffic_query filters and pages"));
    }
    if others.iter().any(|it| &*it.kind == "WebSocket" || &*it.mime == "text/event-stream") {
        let newest = asking!(RealtimeLog {
            url_contains: asked.query.clone(),
            limit: asked.limit.min(5),
            max_payload_chars: 200
        });
        answer["realtime"] = pick(&realtime::log(study, &newest)?, "total messages");
    }
    answer[LIMITS] = limits.into();
    Ok(answer)
}

pub fn search(study: &Study, asked: &Search) -> Outcome<Value> {
    let mut parts = Parts::default();
    parts.main(timeline::search(study, &asked.query, asked.limit as usize))?;
    if study.has_tab() {
        parts.side("dom", "browser_dom_search", dom::search(study, asked))?;
        let entries = asking!(StorageSnapshot { query: Some(asked.query.clone()), limit: asked.limit });
        let storage =
            application::snapshot(study, &entries).map(|it| pick(&it, "cookies localStorage sessionStorage limits"));
        parts.side("storage", "browser_storage_snapshot", storage)?;
        parts.side("sources", "browser_sources_search", sources::search(study, asked))?;
    } else {
        parts.limits.push("the profile has no tab, so only the capture was searched".into());
    }
    Ok(parts.finish())
}

pub fn inspect(study: &Study, asked: &Inspect) -> Outcome<Value> {
    let (mut parts, limit, query) =
        (Parts::default(), asked.limit, asked.query.clone().filter(|query| !query.is_empty()));
    let (listing, wanted) =
        (Listing { query: query.clone(), limit }, query.clone().map(|query| Search { query, limit }));
    parts.fields.insert("mode".into(), asked.mode.word().into());
    let next = match asked.mode {
        Mode::Overview => {
            parts.main(page(study))?;
            parts.main(diagnostics(study, limit as usize))?;
            parts.main(capture::status(study).map(|status| pick(&status, "capture trafficCount")))?;
            "browser_inspect browser_capture browser_security_pack"
        }
        Mode::Network => {
            parts.main(network(study, asked))?;
            "profile_request_detail profile_traffic_get profile_realtime_log browser_replay"
        }
        Mode::Storage => {
            parts.main(application::snapshot(study, &asking!(StorageSnapshot { query: query, limit: limit })))?;
            if asked.include_heavy {
                parts.side("usage", "browser_storage_origin_summary", application::usage(study))?;
                let export = application::export(study, &asking!(ApplicationExport {}));
                parts.side("export", "browser_application_export", export)?;
            }
            "browser_indexeddb_read browser_cache_entry_get browser_auth_boundary"
        }
        Mode::Console => {
            let messages = asking!(ConsoleLog { query: query, limit: limit });
            parts.main(console::log(study, &messages))?;
            parts.side("issues", "browser_issues_log", console::issues(study, &messages))?;
            "browser_console_source_context browser_debugger_control"
        }
        Mode::Dom => {
            match (&wanted, &asked.selector) {
                (Some(wanted), _) => parts.main(dom::search(study, wanted))?,
                (None, selector) => parts.main(dom::elements(
                    study,
                    &asking!(Elements { selector: selector.clone(), max_nodes: limit * 5 }),
                ))?,
            }
            if let Some(selector) = &asked.selector {
                parts.side(
                    "styles",
                    "browser_css_styles",
                    dom::styles(study, &asking!(Styles { selector: selector.clone() })),
                )?;
                let listeners = dom::listeners(study, &Listeners { selector: selector.clone() });
                parts.side("listeners", "browser_event_listeners", listeners)?;
            } else {
                parts.side("frames", "browser_frame_tree", dom::frames(study))?;
            }
            if asked.include_heavy {
                parts.side("accessibility", "browser_accessibility_snapshot", dom::accessibility(study, &listing))?;
            }
            "browser_dom_mutation_watch browser_accessibility_snapshot"
        }
        Mode::Sources => {
            parts.main(
                wanted.map_or_else(|| sources::list(study, &listing), |wanted| sources::search(study, &wanted)),
            )?;
            "browser_source_get browser_source_map_metadata"
        }
        Mode::Performance => {
            parts.main(performance::timings(study, &asking!(Timings { limit: limit })))?;
            parts.side("memory", "browser_memory_snapshot", performance::memory(study))?;
            if asked.include_heavy {
                parts.side(
                    "trace",
                    "browser_chrome_trace",
                    performance::trace(study, &asking!(Trace { limit: limit })),
                )?;
            }
            "browser_chrome_trace browser_cpu_profile browser_coverage_detail"
        }
        Mode::Search => {
            parts.main(search(
                study,
                &wanted.ok_or_else(|| Fault::bad_arguments("A search needs a query", "Pass query"))?,
            ))?;
            "profile_request_detail browser_source_get"
        }
        Mode::Evidence => {
            parts.main(capture::status(study))?;
            parts.side(
                "artifacts",
                "browser_artifact_index",
                artifacts::index(study, &asking!(Artifacts { query: query, limit: limit })),
            )?;
            parts.main(timeline::timeline(study, &listing))?;
            if asked.include_heavy {
                parts.side(
                    "manifest",
                    "browser_evidence_manifest",
                    artifacts::manifest(study, &asking!(Manifest {})),
                )?;
            }
            "browser_artifact_read profile_save_har browser_security_pack"
        }
        Mode::Debug => {
            parts.main(sources::debug(study, &asking!(Debug { wait_ms: 0 })))?;
            "browser_debugger_control browser_sources_list"
        }
    };
    parts.fields.insert("nextTools".into(), next.split(' ').collect());
    Ok(parts.finish())
}
