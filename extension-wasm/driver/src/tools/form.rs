//! `chrome_form_pipeline`.

use serde_json::json;
use tabclaw_engine::answers::{Place, button, place_of};
use tabclaw_engine::line::Line;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::{AnswerKind, FormAnswer, FormPipeline};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::fill::Entry;
use super::pointer::Press;
use crate::action::Action;
use crate::effects::Report;
use crate::view::Scope;
use crate::{Outcome, Page};

/// Far enough for a long form, without reading all of an endless page.
const FORM_MARGIN: u32 = 6000;

/// Why the pipeline stopped early: BrowserClaw's word for it, and the fault.
type Stop = (&'static str, Fault);

struct Pipeline<'a, 'b> {
    action: Action<'a>,
    asked: &'b FormPipeline,
    remaining: Vec<&'b FormAnswer>,
    rows: Vec<String>,
    steps: u32,
}

pub async fn form_pipeline(page: &Page, asked: &FormPipeline) -> Outcome<Reply> {
    if asked.fields.is_empty() || asked.fields.iter().any(|field| field.query.trim().is_empty()) {
        return Err(Fault::bad_arguments("The form needs answers, each with a query", "Pass fields: [{query, value}]"));
    }
    let mut pipeline = Pipeline {
        action: Action::new(page, None),
        asked,
        remaining: asked.fields.iter().collect(),
        rows: Vec::new(),
        steps: 0,
    };
    let stop = pipeline.run().await.err();
    let Pipeline { mut action, remaining, mut rows, steps, .. } = pipeline;
    let (status, reason) = match &stop {
        None => ("completed", "all_fields_completed"),
        Some((reason @ "max_steps_reached", _)) => ("partial", *reason),
        Some((reason, _)) => ("interrupted", *reason),
    };
    let (total, left) = (asked.fields.len(), remaining.len());
    rows.insert(
        0,
        format!(
            "status: {status}; {} of {total} answers given{}",
            total - left,
            if stop.is_none() && !asked.submit { ", not submitted" } else { "" }
        ),
    );
    let queries = |done: bool| {
        asked
            .fields
            .iter()
            .filter(|field| remaining.contains(field) != done)
            .map(|field| &field.query)
            .collect::<Vec<_>>()
    };
    let data = json!({
        "status": status, "reason": reason, "stepsExecuted": steps, "completedFields": queries(true),
        "remainingFields": queries(false), "progress": format!("{}/{total}", total - left), "url": page.tab.url(),
    });
    let Some((_, fault)) = stop else { return action.conclude(Ok(Report { rows, data }), false).await };
    rows.push(fault.to_string());
    Ok(action.report_failure(Report { rows, data }, fault, false).await)
}

impl Pipeline<'_, '_> {
    async fn lines(&self) -> Result<Vec<Line>, Stop> {
        Ok(self.action.page.view(&Scope::near(FORM_MARGIN)).await.map_err(|fault| ("no_active_inputs", fault))?.lines)
    }

    async fn run(&mut self) -> Result<(), Stop> {
        while let Some(first) = self.remaining.first() {
            if self.steps == self.asked.max_steps {
                return Err((
                    "max_steps_reached",
                    Fault::new(FaultKind::Timeout, "It ran out of steps", "Call again with the remaining answers"),
                ));
            }
            self.steps += 1;
            let lines = self.lines().await?;
            let places = self
                .remaining
                .iter()
                .map(|answer| place_of(&lines, &answer.query, &answer.value.0, answer.r#type == AnswerKind::Choice));
            // Fields are filled from the top, since a later one may depend on an earlier one.
            let order = |place: &Place| if let Place::Field(at) | Place::Option(at) = place { *at } else { usize::MAX };
            match places.enumerate().filter(|(_, place)| *place != Place::Absent).min_by_key(|(_, place)| order(place))
            {
                Some((at, place)) => self.answer(at, place, &lines).await?,
                None => match button(&lines, "next").filter(|_| self.asked.auto_advance) {
                    Some(next) => self.advance(&lines, next).await?,
                    None => {
                        let cause = format!("No field here matches {}", cited(&first.query));
                        return Err((
                            "input_not_found",
                            Fault::new(FaultKind::NotFound, cause, "Read the page, and use the field's own words"),
                        ));
                    }
                },
            }
        }
        if self.asked.submit {
            let lines = self.lines().await?;
            let missing = || {
                (
                    "advance_stuck",
                    Fault::new(
                        FaultKind::NotFound,
                        "The form has no button that plainly submits it",
                        "Click the right one by index",
                    ),
                )
            };
            let is_submit = |line: &Line| line.attributes.get("type") == Some("submit") && !line.behind_modal;
            let only_submit = (lines.iter().filter(|line| is_submit(line)).count() == 1)
                .then(|| lines.iter().position(is_submit))
                .flatten();
            self.advance(
                &lines,
                button(&lines, "submit").or(only_submit).or(button(&lines, "next")).ok_or_else(missing)?,
            )
            .await
            .or_else(|stop| {
                // A form may be sent and stay as it is.
                if stop.0 == "advance_stuck" && stop.1.kind == FaultKind::NotKept { Ok(()) } else { Err(stop) }
            })?;
        }
        Ok(())
    }

    async fn answer(&mut self, at: usize, place: Place, lines: &[Line]) -> Result<(), Stop> {
        let (page, answer) = (self.action.page, self.remaining[at]);
        let query = cited(&answer.query);
        let done = match place {
            Place::Field(line) => {
                let entry = Entry {
                    text: &answer.value.0,
                    press_enter: answer.r#type == AnswerKind::Enter,
                    ..Entry::default()
                };
                async { self.action.fill(page.target_from(&lines[line]).await?, entry).await }
                    .await
                    .map_err(|fault| ("fill_failed", fault))?
            }
            Place::Option(line) => {
                let chosen = async {
                    let target = page.target_from(&lines[line]).await?;
                    match target.line.is_toggle() {
                        true => self.action.fill(target, Entry { text: "true", ..Entry::default() }).await,
                        false => self.action.press(target.into(), Press::CLICK).await,
                    }
                };
                chosen.await.map_err(|fault| ("choice_click_failed", fault))?
            }
            Place::NoSuchOption => {
                return Err((
                    "choice_not_found",
                    Fault::new(
                        FaultKind::NotFound,
                        format!("{query} has no option {}", cited(&answer.value.0)),
                        "Read the page for its options",
                    ),
                ));
            }
            _ => {
                return Err((
                    "input_not_found",
                    Fault::bad_arguments(
                        format!("{query} fits several fields or options"),
                        "Use more of the label's words",
                    ),
                ));
            }
        };
        self.rows.extend(done.rows);
        self.remaining.remove(at);
        page.caller.progress(format!("{} answers left", self.remaining.len()));
        Ok(())
    }

    async fn advance(&mut self, before: &[Line], button: usize) -> Result<(), Stop> {
        let page = self.action.page;
        let pressed = async { self.action.press(page.target_from(&before[button]).await?.into(), Press::CLICK).await };
        self.rows.extend(pressed.await.map_err(|fault| ("advance_stuck", fault))?.rows);
        let after = self.lines().await?;
        let is_complaint = |line: &&Line| {
            line.has_state("invalid") || (line.role == "alert" && before.iter().all(|old| old.name != line.name))
        };
        let fields = |lines: &[Line]| {
            lines
                .iter()
                .filter(|line| line.is_interactive())
                .map(|line| (line.handle, line.name.clone()))
                .collect::<Vec<_>>()
        };
        let has_stayed = fields(before) == fields(&after);
        if let Some(complaint) = after.iter().find(is_complaint).filter(|_| has_stayed) {
            return Err((
                "validation_error",
                Fault::new(
                    FaultKind::NotKept,
                    format!("The form objects: {}", page.written(complaint)),
                    "Correct that field, and call again",
                ),
            ));
        }
        if has_stayed && tabclaw_engine::diff::diff(before, &after).is_empty() {
            return Err((
                "advance_stuck",
                Fault::new(FaultKind::NotKept, "The form did not move on", "Read the page for what it still wants"),
            ));
        }
        Ok(())
    }
}
