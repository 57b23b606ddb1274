//! `tabclaw sessions` and `tabclaw usage`.

use std::process::ExitCode;

use clap::Subcommand;
use serde_json::{Value, json};
use tabclaw_agent::ledger::Months;
use tabclaw_agent::session::{self, Listing};
use tabclaw_link::Home;
use tabclaw_link::typed_file::TypedFile;
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::cited;

use crate::output::say;

#[derive(Subcommand)]
pub enum SessionChange {
    /// Delete a session's history
    Remove {
        /// Its name
        name: String,
    },
}

pub fn sessions(home: &Home, change: Option<SessionChange>, is_json: bool) -> Result<ExitCode, Fault> {
    if let Some(SessionChange::Remove { name }) = change {
        return session::remove(home, &name).map(|()| ExitCode::SUCCESS);
    }
    let all = session::list(home);
    let status = |it: &Listing| it.status.map_or("unfinished".into(), |status| status.word());
    let data = |it: &Listing| json!({ "name": it.name, "changed": it.changed.timestamp().to_string(), "status": status(it), "task": it.task });
    if is_json {
        say(all.iter().map(data).collect::<Value>());
    } else if all.is_empty() {
        say("No sessions yet. `tabclaw run` makes one.");
    } else {
        all.iter().for_each(|it| {
            say(format_args!("{:<17} {} {:<12} {}", it.name, it.changed.strftime("%F %R"), status(it), cited(&it.task)))
        });
    }
    Ok(ExitCode::SUCCESS)
}

pub fn usage(home: &Home, is_json: bool) -> Result<ExitCode, Fault> {
    let all = TypedFile::<Months>::new(home).current()?;
    if is_json {
        say(json!(all.months));
    } else if all.months.is_empty() {
        say("No run has asked a model yet.");
    }
    for (month, models) in all.months.iter().filter(|_| !is_json) {
        models
            .iter()
            .for_each(|(model, usage)| say(format_args!("{month}  {model}: {} requests, {usage}", usage.requests)));
    }
    Ok(ExitCode::SUCCESS)
}
