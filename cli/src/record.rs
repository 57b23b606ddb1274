//! `tabclaw record`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use serde_json::{Value, json};
use tabclaw_hub::trails::{self, Trail};
use tabclaw_link::{Client, Home, ToolCall};
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::trail::{Input, Move};
use tabclaw_protocol::{Fault, FaultKind};

use crate::arguments::BrowserOptions;
use crate::output::{age, complain, say};

#[derive(Args)]
pub struct RecordOptions {
    /// The flow to write
    #[arg(required_unless_present = "list")]
    file: Option<PathBuf>,
    /// List the sessions that can be saved, the latest first
    #[arg(long, conflicts_with_all = ["file", "session", "demonstrate"])]
    list: bool,
    /// Save this session, by its id in the list or its name; the latest otherwise
    #[arg(long, value_name = "ID", conflicts_with = "demonstrate")]
    session: Option<String>,
    /// Record what you do, from this page or else in your current tab; naming it allows its host for this command
    #[arg(long, value_name = "URL")]
    demonstrate: Option<Option<String>>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    browser: BrowserOptions,
}

pub async fn run(home: Home, options: RecordOptions) -> Result<ExitCode, Fault> {
    let Some(file) = options.file else { return Ok(list(&home)) };
    // Found out first, so that no demonstration is in vain.
    let draft = draft_for(&file, options.force)?;
    let (moves, broken_off) = match options.demonstrate {
        Some(url) => demonstration(home, options.browser, url).await?,
        None => {
            let trail = chosen(&home, options.session.as_deref())?;
            say(format_args!("Session {}", summary(&trail)));
            (trail.moves, None)
        }
    };
    let made = tabclaw_recorder::record(&file.file_stem().unwrap_or_default().to_string_lossy(), moves);
    made.gaps.iter().for_each(complain);
    if made.flow.steps.is_empty() {
        return Err(Fault::new(FaultKind::NotFound, "Nothing was done that a flow can repeat", "No file was written"));
    }
    // The gaps stay with the file, for whoever finishes it.
    let gaps = made.gaps.iter().map(|gap| format!("# {}\n", gap.replace(char::is_control, " ")));
    let text = String::from_iter(gaps) + &made.flow.to_yaml();
    save(draft, &file, &text).map_err(|error| unwritable(&file, error))?;
    let names = Vec::from_iter(made.flow.params.iter().map(|(name, _)| name.as_str()));
    let params = if names.is_empty() { String::new() } else { format!(", with the parameters {}", names.join(", ")) };
    say(format_args!("Saved {} steps to {}{params}", made.flow.steps.len(), file.display()));
    made.notes.iter().for_each(say);
    broken_off.map_or(Ok(ExitCode::SUCCESS), Err)
}

fn unwritable(file: &Path, error: std::io::Error) -> Fault {
    Fault::new(FaultKind::Io, format!("Cannot write {}: {error}", file.display()), "Name another file")
}

/// The folder in which the file is drafted.
fn draft_for(file: &Path, may_replace: bool) -> Result<&Path, Fault> {
    if file.is_dir() || (file.exists() && !may_replace) {
        let next = if file.is_dir() { "Name a file" } else { "Name another file, or add --force" };
        return Err(Fault::bad_arguments(format!("{} exists already", file.display()), next));
    }
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(folder).map(|_| folder).map_err(|error| unwritable(file, error))
}

fn save(folder: &Path, file: &Path, text: &str) -> std::io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    Ok(draft.persist(file).map(drop)?)
}

fn summary(trail: &Trail) -> String {
    let start = trail.moves.iter().map(|made| &made.to).find(|url| url.starts_with("http"));
    let name = if trail.name.is_empty() { String::new() } else { format!(" {}", cited(&trail.name)) };
    let (age, count) = (age(trail.changed.elapsed().unwrap_or_default().as_secs()), trail.moves.len());
    format!("{}  {age} ago  {}{name}  {count} inputs  {}", trail.id, trail.agent, address(start.map_or("", |it| it)))
}

fn none_kept() -> Fault {
    let next = "Have an agent do the task first, with `trails` not off in config.toml, or use --demonstrate";
    Fault::new(FaultKind::NotFound, "No session has left a trail", next)
}

fn list(home: &Home) -> ExitCode {
    let trails = trails::read_all(home);
    if trails.is_empty() {
        say(none_kept());
    }
    trails.iter().for_each(|trail| trail.as_ref().map_or_else(complain, |trail| say(summary(trail))));
    ExitCode::SUCCESS
}

fn chosen(home: &Home, wanted: Option<&str>) -> Result<Trail, Fault> {
    let mut trails = trails::read_all(home).into_iter();
    let Some(wanted) = wanted else { return trails.next().ok_or_else(none_kept)? };
    trails.flatten().find(|trail| trail.id.eq_ignore_ascii_case(wanted) || trail.name == wanted).ok_or_else(|| {
        Fault::new(
            FaultKind::NotFound,
            format!("There is no trail of a session {}", cited(wanted)),
            "See `tabclaw record --list`",
        )
    })
}

/// The moves, and why the demonstration broke off, if it did.
async fn demonstration(
    home: Home,
    browser: BrowserOptions,
    url: Option<String>,
) -> Result<(Vec<Move>, Option<Fault>), Fault> {
    let mut caller = browser.caller();
    caller.allow.extend(url.as_deref().and_then(crate::demo::host_of));
    let client = Client::new(home, caller);
    let call = |tool: &str, arguments: Value| {
        let call = ToolCall {
            tool: tool.into(),
            arguments,
            label: "Recording".into(),
            wants_data: true,
            ..ToolCall::default()
        };
        let mut attendant = crate::terminal::attendant();
        attendant.progress = std::sync::Arc::new(drop);
        client.call_with(call, attendant)
    };
    let start = match &url {
        Some(url) => call("chrome_navigate", json!({ "url": url })).await,
        None => call("chrome_attach_tab", json!({})).await,
    };
    start.fault.map_or(Ok(()), Err)?;
    complain("Do the task in the tab, then press Stop recording there.");
    let mut reply = call("chrome_record_person", json!({})).await;
    let shown: Vec<Move> = serde_json::from_value(reply.data["moves"].take()).unwrap_or_default();
    let Some(first) = shown.first() else {
        return Err(reply
            .fault
            .unwrap_or_else(|| Fault::new(FaultKind::NotFound, "Nothing was done in the tab", "No file was written")));
    };
    let opening = url.map(|url| Move { tab: first.tab, ..Move::of(Input::Open, url) });
    Ok((opening.into_iter().chain(shown).collect(), reply.fault))
}
