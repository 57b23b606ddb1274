//! `chrome_batch_actions`.

use serde_json::{Value, json};
use tabclaw_engine::keys::{modifier_bits, strokes};
use tabclaw_engine::pattern::Pattern;
use tabclaw_protocol::text::{cited, clipped, quoted};
use tabclaw_protocol::tools::{
    Batch, Condition, CoordinateSpace, FieldValue, Gesture, Property, Step, StepKind, WaitFor,
};
use tabclaw_protocol::{Fault, Reply, Spot};

use super::checks::{assert, compares_text, extract};
use super::fill::Entry;
use super::pointer::Press;
use super::scroll::{Amount, PAGE, Scroller};
use crate::action::Action;
use crate::effects::Report;
use crate::target::nothing_named;
use crate::{Outcome, Page};

const MOST_STEPS: usize = 200;
const LONGEST_AHEAD_MS: f64 = 60_000.0;
const LONGEST_EXTRACT: usize = 4000;

pub async fn batch_actions(page: &Page, asked: &Batch) -> Outcome<Reply> {
    let total = asked.actions.len();
    if total == 0 || total > MOST_STEPS {
        return Err(Fault::bad_arguments(
            format!("The batch has {total} steps"),
            format!("Pass from 1 to {MOST_STEPS}"),
        ));
    }
    for (at, step) in asked.actions.iter().enumerate() {
        check_step(step)
            .map_err(|fault| Fault { cause: format!("Nothing was run. Step {}: {}", at + 1, fault.cause), ..fault })?;
    }
    let mut action = Action::new(page, asked.settle_timeout_ms);
    let (limit_ms, tick) = (action.limit_ms, action.record.tick);
    let mut report = Report {
        rows: Vec::new(),
        data: json!({ "totalActions": total, "results": [], "extractedData": {}, "assertions": [] }),
    };
    for (at, step) in asked.actions.iter().enumerate() {
        page.caller.progress(format!("step {} of {total}", at + 1));
        action.limit_ms = step.settle_timeout_ms.map_or(limit_ms, f64::from);
        let outcome = run_step(&mut action, at, step, &mut report).await;
        let error = outcome.as_ref().err().map(Fault::to_string);
        report.push_data(
            "results",
            json!({ "actionIndex": at, "success": outcome.is_ok(), "error": error, "output": outcome.as_ref().ok() }),
        );
        if step.r#type == StepKind::Assert {
            report.push_data(
                "assertions",
                json!({ "actionIndex": at, "passed": outcome.is_ok(), "condition": step.condition, "error": error }),
            );
        }
        match outcome {
            Ok(said) => report.rows.push(format!("{}. {said}", at + 1)),
            Err(fault) if step.r#type == StepKind::Assert && !step.abort_on_failure && page.check().is_ok() => {
                report.rows.push(format!("{}. {}", at + 1, fault.cause))
            }
            Err(fault) => {
                report
                    .rows
                    .insert(0, format!("stopped at step {} of {total}: {at} done, {} not run", at + 1, total - at - 1));
                report.rows.push(format!("{}. failed: {fault}", at + 1));
                (report.data["completedActions"], report.data["interruptedReason"]) = (json!(at), json!(fault.cause));
                return Ok(action.report_failure(report, fault, asked.include_delta).await);
            }
        }
    }
    report.rows.insert(0, format!("{total} of {total} steps done"));
    report.data["completedActions"] = json!(total);
    if asked.wait_for_network_quiescence {
        action.await_quiet_network(asked.quiescence_timeout_ms).await?;
    }
    if !action.record.watched.is_empty() {
        report = action.report(report, asked.include_delta).await?;
    }
    if let Some(wanted) = &asked.capture_network {
        action.capture(wanted, tick, &mut report).await?;
    }
    Ok(report.into())
}

fn spot_of(step: &Step) -> Option<Spot> {
    step.coordinate.or(step.x.zip(step.y).map(|(x, y)| Spot::Point { x, y }))
}

fn keys_of(step: &Step) -> &str {
    step.key.as_deref().or(step.text.as_ref().map(|text| text.0.as_str())).unwrap_or_default()
}

/// What can be known to be wrong is refused before the first step runs.
fn check_step(step: &Step) -> Outcome<()> {
    let needs = |has: bool, what: &str| {
        has.then_some(()).ok_or_else(|| Fault::bad_arguments(format!("{} needs {what}", step.r#type.word()), "Add it"))
    };
    let is_named = step.index.is_some() || step.selector.is_some();
    match step.r#type {
        StepKind::Click | StepKind::DoubleClick | StepKind::RightClick | StepKind::Hover => {
            needs(is_named || spot_of(step).is_some(), "index, selector or coordinate")
        }
        StepKind::Fill => needs(step.text.is_some(), "text"),
        StepKind::FillForm => needs(
            !step.fields.is_empty()
                && step.fields.iter().all(|field| field.index.is_some() || field.selector.is_some()),
            "fields, each with index or selector",
        ),
        StepKind::PressKey | StepKind::Key => strokes(keys_of(step)).map(drop),
        StepKind::Assert if step.condition == Condition::Matches => {
            Pattern::regex(step.expected_text.as_deref().unwrap_or("("), false).map(drop)
        }
        StepKind::Assert if compares_text(step.condition) => needs(step.expected_text.is_some(), "expectedText"),
        StepKind::Assert => needs(is_named, "index or selector"),
        StepKind::Extract => needs(is_named, "index or selector")
            .and(needs(step.property != Property::Attribute || step.attribute_name.is_some(), "attributeName")),
        StepKind::Scroll | StepKind::Wait => Ok(()),
    }
}

async fn run_step(action: &mut Action<'_>, at: usize, step: &Step, report: &mut Report) -> Outcome<String> {
    let page = action.page;
    let ahead_ms = step.at.map_or(0.0, |at| at - page.now());
    if ahead_ms > LONGEST_AHEAD_MS {
        return Err(Fault::bad_arguments("`at` is more than a minute ahead", "Call nearer the time"));
    }
    page.pause(ahead_ms).await?;
    let tick = page.tab.memory().tick();
    let named = || page.target_if_named(step.index, step.selector.as_deref());
    let text = step.text.as_ref().map(|text| text.0.as_str());
    let gesture = match step.r#type {
        StepKind::DoubleClick => Gesture::DoubleClick,
        StepKind::RightClick => Gesture::RightClick,
        StepKind::Hover => Gesture::Hover,
        _ => Gesture::Click,
    };
    let mut done = match step.r#type {
        StepKind::Click | StepKind::DoubleClick | StepKind::RightClick | StepKind::Hover => {
            let mark = match (named().await?, spot_of(step)) {
                (Some(target), _) => target.into(),
                (None, spot) => {
                    page.mark_at(spot.ok_or_else(|| nothing_named("The step"))?, CoordinateSpace::Viewport, true)
                        .await?
                }
            };
            action.press(mark, Press::of(gesture, modifier_bits(&step.modifiers))).await?
        }
        StepKind::Fill => {
            let target = match named().await? {
                Some(target) => target,
                None if step.prefer_composer => super::upload::editor(page).await?,
                None => page.focused_target().await?.ok_or_else(|| nothing_named("The fill"))?,
            };
            action
                .fill(
                    target,
                    Entry {
                        text: text.unwrap_or_default(),
                        append: !step.clear,
                        press_enter: step.press_enter,
                        submit: step.submit,
                    },
                )
                .await?
        }
        StepKind::FillForm => action.fill_each(&step.fields).await?,
        StepKind::PressKey | StepKind::Key => action.keys(named().await?, strokes(keys_of(step))?, 0).await?,
        StepKind::Scroll => {
            let scroller = match named().await? {
                Some(target) => Scroller::around(page, &target, step.direction).await?,
                None => Scroller::main(page, step.direction).await?,
            };
            action
                .scroll_and_say(scroller, step.direction, step.amount.map_or(Amount::Pages(PAGE), Amount::Pixels))
                .await?
        }
        StepKind::Wait if text.is_some() || step.selector.is_some() => {
            let wanted = WaitFor {
                text: text.map(str::to_owned),
                selector: step.selector.clone(),
                timeout_ms: step.duration_ms.unwrap_or(10_000),
                ..WaitFor::default()
            };
            super::wait::await_condition(page, &wanted).await?
        }
        StepKind::Wait => {
            let ms = step.duration_ms.unwrap_or(if step.at.is_some() { 0 } else { 1000 });
            page.pause(ms.into()).await.map(|()| Report::new(format!("waited {ms} ms"), Value::Null))?
        }
        StepKind::Assert => assert(page, step).await?,
        StepKind::Extract => {
            let value = extract(page, step).await?;
            let name = step.variable_name.clone().unwrap_or_else(|| format!("step{}", at + 1));
            let said = format!(
                "extracted {} = {}",
                cited(&name),
                value.as_ref().map_or("null".into(), |value| quoted(&clipped(value, LONGEST_EXTRACT)))
            );
            report.data["extractedData"][name] = json!(value);
            Report::new(said, Value::Null)
        }
    };
    if step.wait_for_network_quiescence {
        action.await_quiet_network(step.quiescence_timeout_ms).await?;
    }
    if let Some(wanted) = &step.capture_network {
        action.capture(wanted, tick, &mut done).await?;
        report.data["networkResult"] = done.data["networkResult"].take();
    }
    Ok(done.rows.join("; "))
}

impl Action<'_> {
    pub async fn fill_each(&mut self, fields: &[FieldValue]) -> Outcome<Report> {
        let mut report = Report { rows: Vec::new(), data: json!({}) };
        for (at, field) in fields.iter().enumerate() {
            let filled = async {
                let target = self
                    .page
                    .target_if_named(field.index, field.selector.as_deref())
                    .await?
                    .ok_or_else(|| nothing_named("A field"))?;
                self.fill(target, Entry { text: &field.value.0, append: !field.clear, ..Entry::default() }).await
            };
            let filled = filled.await.map_err(|fault| Fault {
                cause: format!("After {at} of {} fields: {}", fields.len(), fault.cause),
                ..fault
            })?;
            report.rows.extend(filled.rows);
        }
        Ok(report)
    }
}
