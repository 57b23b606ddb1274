//! Works through the steps in one session, so that each sees what those before it found.

use std::pin::pin;

use serde::Serialize;
use serde_json::json;
use tabclaw_agent::{Agent, Outcome, Place, Session, Status};
use tabclaw_link::toolset::Tools;
use tabclaw_protocol::text::{address, cited, quoted};
use tabclaw_protocol::{Fault, FaultKind};

use crate::{Step, Workflow, screen_form};

#[derive(Serialize)]
pub struct Report {
    pub name: String,
    pub success: bool,
    pub steps: Vec<StepReport>,
    /// All of it, for a person.
    pub reply: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StepReport {
    pub goal: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    pub success: bool,
    pub status: Status,
    pub steps_used: usize,
    pub answer: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// As in droidclaw, a step that fails does not stop the next. `begin` is told of each step as it starts.
pub async fn run(
    agent: &Agent,
    workflow: &Workflow,
    has_device: bool,
    begin: impl Fn(usize, &Step),
    stop: impl Future<Output = ()>,
) -> Report {
    let (mut session, mut stop, mut steps) = (Session::default(), pin!(stop), Vec::<StepReport>::new());
    let (mut is_ended, mut is_lost, mut unbegun) = (false, false, String::new());
    let mut place = first_place(workflow, has_device);
    for (number, step) in (1..).zip(&workflow.steps) {
        place = place_of(step).unwrap_or(place);
        agent.work_in(place.clone());
        is_lost &= step.url.is_none() && step.app.is_none();
        let outcome = if is_ended {
            not_run("the workflow was stopped")
        } else if is_lost {
            not_run("the page or app that it works in did not open")
        } else {
            begin(number, step);
            let ready = tokio::select! {
                ready = prepare(agent, step, &place) => ready,
                () = &mut stop => Err((Status::Interrupted, Fault::cancelled())),
            };
            match ready {
                Ok(()) => {
                    let goal = wording(agent, step, &std::mem::take(&mut unbegun));
                    agent.run(&mut session, Some(&goal), step.max_steps, &mut stop).await
                }
                Err((status, fault)) => {
                    is_lost = true;
                    unbegun +=
                        &format!("\nThe earlier step {} could not begin, so it has no result.", cited(&step.goal));
                    Outcome::stopped(status, fault)
                }
            }
        };
        is_ended |= matches!(outcome.status, Status::Interrupted | Status::Capped);
        steps.push(report(step, outcome));
    }
    let rows = (1..).zip(&steps).map(|(number, step)| {
        let said = [&step.answer].into_iter().chain(&step.error).flat_map(|text| text.lines());
        let said = String::from_iter(said.map(|line| format!("\n   {line}")));
        format!("{number}. [{}] {}{said}\n", step.status.word().replace('_', " "), step.goal)
    });
    let done = steps.iter().filter(|step| step.success).count();
    let reply = format!("{}{}: {done} of {} done", String::from_iter(rows), workflow.name, steps.len());
    Report { name: workflow.name.clone(), success: done == steps.len(), steps, reply }
}

/// Whether any step is for an Android device. `has_device` tells that the person named one.
pub fn needs_device(workflow: &Workflow, has_device: bool) -> bool {
    let first = place_of(&workflow.steps[0]).unwrap_or_else(|| first_place(workflow, has_device));
    first != Place::Browser || workflow.steps.iter().any(|step| step.app.is_some())
}

fn place_of(step: &Step) -> Option<Place> {
    step.app.clone().map(Place::App).or(step.url.as_ref().map(|_| Place::Browser))
}

/// For the steps before the first that names a place. droidclaw's files often begin with some.
fn first_place(workflow: &Workflow, has_device: bool) -> Place {
    let leads_to_app = matches!(workflow.steps.iter().find_map(place_of), Some(Place::App(_)));
    if has_device || leads_to_app { Place::Device } else { Place::Browser }
}

fn not_run(why: &str) -> Outcome {
    Outcome::stopped(Status::Failed, Fault::new(FaultKind::Cancelled, format!("Not run: {why}"), "See the steps above"))
}

/// Opens the step's page or app. With no model to read `formData`, it is filled in here.
async fn prepare(agent: &Agent, step: &Step, place: &Place) -> Result<(), (Status, Fault)> {
    let (tools, failed) = (agent.tools(), |fault| Err((Status::Failed, fault)));
    if let Some(app) = &step.app {
        tools.call("android_open", json!({ "app": app })).await.fault.map_or(Ok(()), failed)?;
    }
    if let Some(url) = &step.url {
        let opened = tools.call("chrome_navigate", json!({ "url": url })).await;
        opened.fault.map_or(Ok(()), failed)?;
        if let Some(status) = opened.data["status"].as_u64().filter(|status| *status >= 400) {
            let cause = format!("{} answered with status {status}", address(url));
            return failed(Fault::new(FaultKind::Unreachable, cause, "Check the step's url"));
        }
    }
    if step.form_data.is_empty() || !agent.settings.models.is_empty() {
        return Ok(());
    }
    if *place != Place::Browser {
        return screen_form::fill(&tools, &step.form_data).await.or_else(failed);
    }
    let fields = Vec::from_iter(step.form_data.iter().map(|(query, value)| json!({ "query": query, "value": value })));
    tools.call("chrome_form_pipeline", json!({ "fields": fields, "maxSteps": 200 })).await.fault.map_or(Ok(()), failed)
}

fn wording(agent: &Agent, step: &Step, unbegun: &str) -> String {
    let mut goal = step.goal.clone();
    if agent.settings.models.is_empty() {
        return goal;
    }
    if !step.form_data.is_empty() {
        goal += "\n\nFill in these fields with exactly these values:";
        goal.extend(step.form_data.iter().map(|(label, value)| format!("\n- {label}: {}", quoted(value))));
    }
    goal.extend(step.url.iter().map(|url| format!("\n\nYour tab is at {}.", address(url))));
    goal + unbegun
}

fn report(step: &Step, outcome: Outcome) -> StepReport {
    let success = outcome.status.is_success();
    let missing = outcome.missing.iter().map(|what| format!("Missing: {what}"));
    let refused = outcome.refused.iter().map(|what| format!("Not allowed: {what}"));
    let error = outcome.error.map(|fault| fault.to_string());
    let mut why = Vec::from_iter(error.into_iter().chain(missing).chain(refused));
    if why.is_empty() {
        why.push(format!("It ended as {}", outcome.status.word()));
    }
    StepReport {
        goal: step.goal.clone(),
        app: step.app.clone(),
        url: step.url.clone(),
        success,
        status: outcome.status,
        steps_used: outcome.steps.len(),
        answer: outcome.answer,
        error: (!success).then(|| why.join("\n")),
    }
}
