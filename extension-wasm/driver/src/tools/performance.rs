//! The three performance tools.

use serde_json::{Value, json};
use tabclaw_engine::trace::{CATEGORIES, Topic, Trace};
use tabclaw_protocol::tools::{AnalyzeTrace, StartTrace, StopTrace};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::bulk;
use super::navigate::{Destination, go};
use crate::tab::{TraceStage, Tracing};
use crate::{Outcome, Page};

const LONGEST_TRACE_MS: f64 = 120_000.0;
const LOADING_MS: u32 = 30_000;
const HANDOVER_MS: f64 = 45_000.0;

fn stage(page: &Page) -> Option<TraceStage> {
    page.tab.memory().recordings.tracing.as_ref().map(|tracing| tracing.stage)
}

fn end_after(page: &Page, tick: u64, ms: f64) {
    let (tab, timer) = (std::rc::Rc::downgrade(&page.tab), page.tab.debugger.sleep(ms));
    page.tab.debugger.spawn(Box::pin(async move {
        timer.await;
        tab.upgrade().inspect(|tab| tab.end_trace(tick));
    }));
}

pub async fn start_trace(page: &Page, asked: &StartTrace) -> Outcome<Reply> {
    let top = page.top().await?.frame;
    if matches!(stage(page), Some(TraceStage::Recording | TraceStage::Ending)) {
        let cause = format!("Tab {} is being traced already", page.tab.id);
        return Err(Fault::new(FaultKind::Unusable, cause, "End that with performance_stop_trace"));
    }
    let config = json!({ "traceConfig": { "includedCategories": CATEGORIES, "excludedCategories": ["*"] } });
    // Not guarded: a trace that started must be known, or nothing would end it.
    page.tab.debugger.send(None, "Tracing.start", config).await.map_err(|fault| Fault {
        next: "A browser records one trace at a time; stop the other, or wait for it".into(),
        ..fault
    })?;
    let (tick, trace, stage) = (page.tab.memory().tick(), Trace::default(), TraceStage::Recording);
    page.tab.memory().recordings.tracing =
        Some(Tracing { trace, stage, tick, top, stops_itself: asked.auto_stop, without_cache: asked.reload });
    end_after(page, tick, LONGEST_TRACE_MS);
    let mut rows = Vec::new();
    if asked.reload {
        page.post("Network.setCacheDisabled", json!({ "cacheDisabled": true }));
        rows = go(page, &Destination::Reload, LOADING_MS).await.inspect_err(|_| page.tab.end_trace(tick))?.rows;
    }
    rows.push(if asked.auto_stop {
        end_after(page, tick, asked.duration_ms.into());
        format!("tracing for {} ms; performance_analyze_insight waits for the end", asked.duration_ms)
    } else {
        "tracing until performance_stop_trace".into()
    });
    Ok(Reply::new(rows.join("\n"), json!({ "tabId": page.tab.id, "autoStop": asked.auto_stop })))
}

pub async fn stop_trace(page: &Page, asked: &StopTrace) -> Outcome<Reply> {
    let tick = page.tab.memory().recordings.tracing.as_ref().map(|tracing| tracing.tick);
    tick.inspect(|tick| page.tab.end_trace(*tick));
    let mut reply = findings(page, None, HANDOVER_MS).await?;
    if let Some(tracing) = page.tab.memory().recordings.tracing.as_ref().filter(|_| asked.save_to_downloads) {
        let name = format!("{}.json", asked.filename_prefix.as_deref().unwrap_or("trace"));
        reply.files.push(bulk::file(&name, "application/json", &tracing.trace.file()));
    }
    Ok(reply)
}

pub async fn analyze_insight(page: &Page, asked: &AnalyzeTrace) -> Outcome<Reply> {
    let topic = asked.insight_name.as_deref().filter(|name| !name.is_empty()).map(Topic::named).transpose()?;
    let stops_itself = page.tab.memory().recordings.tracing.as_ref().is_some_and(|tracing| tracing.stops_itself);
    findings(
        page,
        topic,
        if stops_itself || stage(page) == Some(TraceStage::Ending) { asked.timeout_ms.into() } else { 0.0 },
    )
    .await
}

async fn findings(page: &Page, topic: Option<Topic>, wait_ms: f64) -> Outcome<Reply> {
    page.wait_until(wait_ms, |_| !matches!(stage(page), Some(TraceStage::Recording | TraceStage::Ending))).await?;
    let lacking = |kind, cause: &str, next: &str| Err(Fault::new(kind, format!("Tab {} {cause}", page.tab.id), next));
    let (mut insights, count, is_partial) = match &page.tab.memory().recordings.tracing {
        Some(Tracing { stage: TraceStage::Ended, trace, top, .. }) => {
            (trace.insights(top), trace.event_count, trace.is_partial)
        }
        Some(Tracing { stage: TraceStage::Recording, .. }) => {
            return lacking(FaultKind::Unusable, "is still being traced", "End that with performance_stop_trace");
        }
        Some(Tracing { stage: TraceStage::Ending, .. }) => {
            return lacking(FaultKind::Timeout, "is still handing its trace over", "Call again");
        }
        Some(_) => return lacking(FaultKind::NotFound, "lost its trace when the debugger let go", "Trace it again"),
        None => return lacking(FaultKind::NotFound, "has no trace", "Record one with performance_start_trace"),
    };
    page.top().await?;
    // Node ids mean nothing in another document.
    if insights.url.as_ref().is_none_or(|url| page.tab.url().starts_with(url.as_str())) {
        for shift in &mut insights.layout_shifts {
            let described = page.send(None, "DOM.describeNode", json!({ "backendNodeId": shift.node })).await;
            shift.element = described.ok().map(|described| selector_of(&described["node"]));
        }
    }
    let mut text = insights.report(topic);
    text.extend(is_partial.then_some("\n~ the trace was too large to keep whole; trace a shorter time"));
    Ok(Reply::new(
        text,
        json!({ "tabId": page.tab.id, "eventCount": count, "partial": is_partial, "insights": insights }),
    ))
}

fn selector_of(node: &Value) -> String {
    let words: Vec<&str> = node["attributes"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let first_word = |name: &str| words.chunks_exact(2).find(|pair| pair[0] == name)?[1].split_whitespace().next();
    let mark = first_word("id").map(|id| format!("#{id}")).or(first_word("class").map(|class| format!(".{class}")));
    node["nodeName"].as_str().unwrap_or_default().to_lowercase() + &mark.unwrap_or_default()
}
