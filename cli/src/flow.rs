//! `tabclaw flow`. The hub runs the steps; this reads the file and writes what comes of the run.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use serde_json::json;
use tabclaw_flows::{Flow, MAX_BYTES, Report, StepReport, outputs};
use tabclaw_hub::STILL_WORKING;
use tabclaw_link::typed_file::read_text;
use tabclaw_link::{Attendant, Caller, Client, Home, ToolCall, write_private};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::arguments::BrowserOptions;
use crate::output::{complain, exit_code, say};
use crate::run::device;

#[derive(Args)]
pub struct FlowOptions {
    /// The flow's YAML file
    file: PathBuf,
    /// A value for one of its parameters; may be repeated
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = name_and_value)]
    params: Vec<(String, String)>,
    /// Only check the file
    #[arg(long)]
    check: bool,
    /// Print the result as JSON, and no steps
    #[arg(long)]
    json: bool,
    /// Write a JUnit report here
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write targets that were found again back into the file
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    browser: BrowserOptions,
}

fn name_and_value(given: &str) -> Result<(String, String), &'static str> {
    given.split_once('=').map(|(name, value)| (name.trim().into(), value.into())).ok_or("give it as NAME=VALUE")
}

pub async fn run(home: Home, options: FlowOptions) -> Result<ExitCode, Fault> {
    let is_json = options.json;
    let reply = attempt(home, options).await.unwrap_or_else(Reply::from);
    if is_json {
        let mut body = if reply.data.is_object() { reply.data } else { json!({}) };
        (body["success"], body["reply"]) = (json!(reply.fault.is_none()), json!(reply.text));
        reply.fault.as_ref().inspect(|fault| body["error"] = json!(fault.to_string()));
        say(body);
    } else if reply.fault.is_some() {
        complain(&reply.text);
    } else {
        say(&reply.text);
    }
    Ok(reply.fault.as_ref().map_or(ExitCode::SUCCESS, exit_code))
}

async fn attempt(home: Home, options: FlowOptions) -> Result<Reply, Fault> {
    let file = options.file.display().to_string();
    let text = read_text(&options.file, MAX_BYTES).and_then(|text| text.ok_or("there is no such file".into()));
    let text = text.map_err(|why| Fault::bad_arguments(format!("Cannot read {file}: {why}"), "Check the file"))?;
    let flow = Flow::parse(&text, &file)?;
    if options.check {
        let data = json!({ "name": flow.name, "totalSteps": flow.steps.len() });
        return Ok(Reply::new(format!("{} is valid: {} steps", cited(&flow.name), flow.steps.len()), data));
    }
    let params =
        serde_json::Map::from_iter(flow.bind(&options.params)?.into_iter().map(|(name, value)| (name, value.into())));
    let arguments = json!({ "flow": text, "path": file, "params": params });
    let call = ToolCall {
        tool: "chrome_run_flow".into(),
        arguments,
        label: "Tabclaw flow".into(),
        wants_data: true,
        can_ask: false,
    };
    let mut attendant = crate::terminal::attendant();
    let shows_steps = !options.json;
    attendant.progress = Arc::new(move |line: String| {
        if shows_steps && !line.starts_with(STILL_WORKING) {
            complain(line);
        }
    });
    let caller = Caller { at_terminal: attendant.asker.is_some(), ..options.browser.caller() };
    let is_on_device = caller.device.is_some() || flow.needs_device();
    let caller = device::with_variables(&home, caller, is_on_device)?;
    let (is_unattended, client) = (caller.unattended, Client::new(home, caller));
    let mut reply = client.call_with(call, attendant).await;
    // Scheduled runs would fill the person's browser with tabs.
    if is_unattended && !is_on_device && reply.fault.is_none() {
        let arguments = json!({ "allManagedGroups": true });
        let close = ToolCall { tool: "chrome_close_tabs".into(), arguments, ..ToolCall::default() };
        client.call_with(close, Attendant::nobody()).await;
    }

    let mut report: Report = serde_json::from_value(reply.data.clone()).unwrap_or_default();
    if let Some(fault) = reply.fault.as_ref().filter(|_| report.steps.is_empty()) {
        (report.name, report.error, report.steps) =
            (flow.name.clone(), Some(fault.to_string()), vec![StepReport::default()]);
    }
    // A run that stopped must not replace whole files with partial ones. Its data is in the reply.
    let extracted = outputs::extracted(&flow, &report.data).into_iter().filter(|_| report.success);
    let mut files = Vec::from_iter(extracted.map(|(to, text)| (PathBuf::from(to), text, "wrote")));
    files.extend(options.junit.map(|path| (path, outputs::junit(&flow, &report), "wrote")));
    files.extend(report.updated_flow.map(|text| match options.update {
        true => (options.file, text, "updated"),
        false => (
            options.file.with_extension("updated.yaml"),
            text,
            "to keep what was found again, run with --update, or use",
        ),
    }));
    for (path, text, said) in files {
        let fault = write(&path, &text).err();
        reply.text += &fault.as_ref().map_or(format!("\n{said} {}", path.display()), |fault| format!("\n{fault}"));
        reply.fault = reply.fault.or(fault);
    }
    Ok(reply)
}

fn write(path: &Path, text: &str) -> Result<(), Fault> {
    let _ = path.parent().map(std::fs::create_dir_all);
    let before = std::fs::metadata(path);
    write_private(path, text.as_bytes()).map_err(|fault| Fault::new(FaultKind::Io, fault.cause, "Check the folder"))?;
    let _ = before.and_then(|before| std::fs::set_permissions(path, before.permissions()));
    Ok(())
}
