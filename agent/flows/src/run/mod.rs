//! Runs a flow's steps in order, and stops at the first that fails.

mod acts;
mod checks;
mod device;
mod seeking;

use std::pin::Pin;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tabclaw_protocol::text::clipped;
use tabclaw_protocol::{Blob, Fault, FaultKind, Reply};

use crate::params::{self, Values};
use crate::{Flow, Report, StepReport, Target};

const TIMEOUT_MS: u64 = 10_000;
const PAGE_LINES_SHOWN: usize = 60;

pub type Calling<'a> = Pin<Box<dyn Future<Output = Reply> + Send + 'a>>;

pub trait Hands: Sync {
    /// The reply has its data too.
    fn call(&self, tool: &str, arguments: Value) -> Calling<'_>;
    /// The calls go to an Android device, each to the counterpart of a page's tool.
    fn is_on_device(&self) -> bool;
    /// Takes a line for each step that has ended.
    fn tell(&self, line: String);
}

struct Run<'a> {
    hands: &'a dyn Hands,
    app: String,
    is_exact: bool,
    timeout: Duration,
    /// When the step in hand began.
    began: Instant,
    tab: Option<u64>,
    /// The tabs that were left for one that they opened.
    openers: Vec<u64>,
    /// The flow's own, so that the person's is left alone.
    clipboard: String,
    values: Values,
    report: Report,
    notes: Vec<String>,
    /// What has changed in the step's target; the rest is empty.
    renamed: Option<Target>,
}

/// `text` is what `flow` was read from.
pub async fn run(mut flow: Flow, text: &str, file: &str, values: Values, tab: Option<u64>, hands: &dyn Hands) -> Reply {
    if let Some(step) = flow.steps.iter().find(|step| hands.is_on_device() && step.needs_browser()) {
        let cause = format!(
            "{file}:{}: this {} is a step for a browser, and the flow is for a device",
            step.lines.start,
            step.verb.word()
        );
        return Fault::bad_arguments(cause, "Nothing was run").into();
    }
    let mut run = Run {
        hands,
        app: flow.app_id.clone(),
        is_exact: flow.is_exact,
        timeout: Duration::from_millis(flow.timeout_ms.unwrap_or(TIMEOUT_MS)),
        began: Instant::now(),
        tab,
        openers: Vec::new(),
        clipboard: String::new(),
        values,
        report: Report { name: flow.name.clone(), total_steps: flow.steps.len(), ..Report::default() },
        notes: Vec::new(),
        renamed: None,
    };
    let (mut failure, mut changed) = (None, Vec::new());
    for (at, step) in flow.steps.iter_mut().enumerate() {
        run.began = Instant::now();
        let outcome = run.take(&params::resolved(step, &run.values)).await;
        let (line, ok, ms) = (step.lines.start, outcome.is_ok(), run.began.elapsed().as_millis() as u64);
        hands.tell(format!("{line:>3} {ms:>5} ms {} {}", if ok { ' ' } else { 'x' }, clipped(&step.to_string(), 200)));
        run.report.steps.push(StepReport {
            line,
            step: step.to_string(),
            ok,
            ms,
            notes: std::mem::take(&mut run.notes),
        });
        if let Err(fault) = outcome {
            // Wrong arguments would mean that nothing was run.
            let kind = if fault.kind == FaultKind::BadArguments { FaultKind::Unusable } else { fault.kind };
            failure = Some(Fault::new(
                kind,
                format!("{file}:{line}: {} failed. {}", step.verb.word(), fault.cause),
                fault.next,
            ));
            run.keep_evidence().await;
            break;
        }
        run.report.steps_completed += 1;
        if let (Some(renamed), Some(target)) = (run.renamed.take(), &mut step.target) {
            changed.extend(rename(target, renamed).then_some(at));
        }
    }
    // A match that was followed by a failure may have been a wrong one.
    let is_sound = failure.as_ref().is_none_or(|fault| fault.kind == FaultKind::Refused);
    run.report.updated_flow = (is_sound && !changed.is_empty()).then(|| flow.rewritten(text, &changed));
    run.report.reply(failure)
}

/// Whether anything changed. Words that come from a parameter stay.
fn rename(target: &mut Target, renamed: Target) -> bool {
    let before = target.clone();
    for (old, new) in
        [(&mut target.text, renamed.text), (&mut target.role, renamed.role), (&mut target.under, renamed.under)]
    {
        if !new.is_empty() && !old.contains("${") {
            *old = params::literal(&new);
        }
    }
    *target != before
}

impl Run<'_> {
    async fn call(&mut self, tool: &str, mut arguments: Value) -> Result<Reply, Fault> {
        if let Some(tab) = self.tab.filter(|_| arguments["tabId"].is_null()) {
            arguments["tabId"] = tab.into();
        }
        let reply = self.hands.call(tool, arguments).await;
        self.tab = self.tab.or(reply.data["tabId"].as_u64());
        reply.fault.clone().map_or(Ok(reply), Err)
    }

    async fn picture(&mut self, name: &str) -> Result<Vec<Blob>, Fault> {
        let named =
            |picture: Blob| Blob { name: format!("{name}.{}", picture.mime.trim_start_matches("image/")), ..picture };
        Ok(self.call("chrome_screenshot", json!({})).await?.images.into_iter().map(named).collect())
    }

    async fn keep_evidence(&mut self) {
        let Ok(read) = self.call("chrome_read_dom", json!({})).await else { return };
        let more = read.text.lines().count().saturating_sub(PAGE_LINES_SHOWN);
        let rows = read
            .text
            .lines()
            .take(PAGE_LINES_SHOWN)
            .map(String::from)
            .chain((more > 0).then(|| format!("~ {more} more lines")));
        self.report.page = Some(Vec::from_iter(rows).join("\n"));
        let pictures = self.picture("flow-failure").await.unwrap_or_default();
        self.report.pictures.splice(..0, pictures);
    }
}
