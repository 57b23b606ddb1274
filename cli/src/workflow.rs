//! `tabclaw workflow`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use clap::Args;
use serde_json::json;
use tabclaw_agent::{Agent, Settings, Status};
use tabclaw_link::{Caller, Home};
use tabclaw_protocol::Fault;
use tabclaw_workflow::{Step, Workflow};

use crate::arguments::BrowserOptions;
use crate::output::{exit_code, say};
use crate::run::console::{Console, Detail};
use crate::run::device;

#[derive(Args)]
pub struct WorkflowOptions {
    /// The workflow, in JSON
    file: PathBuf,
    /// Only check the file
    #[arg(long)]
    check: bool,
    /// Print the result as JSON, and no steps
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    browser: BrowserOptions,
}

pub async fn run(home: Home, options: WorkflowOptions) -> Result<ExitCode, Fault> {
    let is_json = options.json;
    start(home, options).await.or_else(|fault| {
        if !is_json {
            return Err(fault);
        }
        say(json!({ "success": false, "steps": [], "error": fault.to_string(), "reply": fault.to_string() }));
        Ok(exit_code(&fault))
    })
}

async fn start(home: Home, options: WorkflowOptions) -> Result<ExitCode, Fault> {
    let workflow = Workflow::load(&options.file)?;
    let (console, total) = (Rc::new(Console::plain(Detail::of(false, options.json))), workflow.steps.len());
    if options.check {
        let apps = workflow.steps.iter().filter(|step| step.app.is_some()).count();
        let note = if apps > 0 { format!("; those that open an Android app: {apps}") } else { String::new() };
        let reply = format!("{} is well formed. Steps: {total}{note}", workflow.name);
        if options.json {
            say(json!({ "name": workflow.name, "success": true, "totalSteps": total, "reply": reply }));
        } else {
            console.answer(&reply);
        }
        return Ok(ExitCode::SUCCESS);
    }
    let settings = Settings::load(&home, std::env::current_dir().ok().as_deref())?;
    let caller = Caller { at_terminal: console.can_ask(), ..options.browser.caller() };
    let (is_unattended, has_device) = (caller.unattended, caller.device.is_some());
    let needs_device = tabclaw_workflow::needs_device(&workflow, has_device);
    let caller = device::with_variables(&home, caller, needs_device)?;
    let agent = Agent::new(home, caller, settings, console.clone());
    // Or the steps before the device's first would be done, and paid for, in vain.
    if needs_device {
        agent.find_device().await?;
    }
    let begin = |number, step: &Step| {
        if !options.json {
            console.show(&format!("Step {number} of {total}: {}", step.goal));
        }
    };
    let report = tabclaw_workflow::run(&agent, &workflow, has_device, begin, console.interrupted()).await;
    if options.json {
        say(json!(report));
    } else {
        console.answer(&report.reply);
    }
    if is_unattended && report.success {
        agent.close_tabs().await;
    }
    let is_interrupted = report.steps.iter().any(|step| step.status == Status::Interrupted);
    Ok(ExitCode::from(if is_interrupted { 130 } else { u8::from(!report.success) }))
}
