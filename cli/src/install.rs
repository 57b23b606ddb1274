//! `tabclaw install` and `tabclaw uninstall`.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use tabclaw_installer::{Outcome, Setup, extension};
use tabclaw_link::messages::HubRequest;
use tabclaw_link::{Caller, Client, Home, own_exe};
use tabclaw_protocol::{Fault, FaultKind};

use crate::arguments::InstallOptions;
use crate::output::{complain, say};

pub async fn install(home: Home, options: InstallOptions) -> Result<ExitCode, Fault> {
    let (dir, exe) = (home.folder("")?, own_exe()?);
    let setup = Setup {
        home: home.dir(),
        is_home_chosen: !home.is_default(),
        exe: &exe,
        user_data_dir: options.user_data_dir.as_deref(),
        clients: &options.client,
    };
    let folder = extension::folder_in(&dir);
    let is_upgrade = extension::stamp_of(&folder).is_some_and(|found| found.build != extension::BUILD);
    let outcome = tabclaw_installer::install(setup).map_err(failure("install"))?;
    outcome.done.iter().for_each(say);
    // A hub has the running extensions reload, before any of them can restart with old scripts and new files.
    if is_upgrade && let Err(fault) = Client::new(home, Caller::this_process()).ask(HubRequest::Status).await {
        complain(fault);
    }
    say(format_args!(
        "\nIf your browser does not have the extension yet, open chrome://extensions in it, and:\n  \
         1. Turn on \"Developer mode\".\n  \
         2. Click \"Load unpacked\".\n  \
         3. Choose {}\n\n\
         `tabclaw doctor` then checks it all.",
        folder.display()
    ));
    if options.client.is_empty() {
        say(format_args!("Add an MCP client with `--client NAME`, or give it the command: {} mcp", exe.display()));
    }
    conclude("install", &outcome)
}

pub async fn uninstall(home: Home) -> Result<ExitCode, Fault> {
    if let Err(fault) = Client::new(home.clone(), Caller::this_process()).stop().await {
        complain(fault);
    }
    let mut outcome = tabclaw_installer::uninstall(home.dir()).map_err(failure("uninstall"))?;
    match tabclaw_schedule::service::uninstall() {
        Ok(service) => outcome.done.extend(service.map(|path| format!("Removed {}", path.display()))),
        Err(fault) => complain(fault),
    }
    outcome.done.iter().for_each(say);
    if !outcome.done.is_empty() {
        say(format_args!(
            "\nRemove Tabclaw in chrome://extensions too. Settings, saved files and managed profiles stay in {}",
            home.dir().display()
        ));
    } else if outcome.failed.is_empty() {
        say("Nothing was installed.");
    }
    conclude("uninstall", &outcome)
}

/// The extension's files alone, for the release archive.
pub fn unpack_extension(dir: &Path) -> Result<ExitCode, Fault> {
    extension::write_to(dir, None).map(|()| ExitCode::SUCCESS).map_err(failure("unpack-extension"))
}

fn conclude(command: &'static str, outcome: &Outcome) -> Result<ExitCode, Fault> {
    if outcome.failed.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    let cause = format!("\nNot everything was done:\n  {}", outcome.failed.join("\n  "));
    Err(Fault::new(FaultKind::Io, cause, format!("Mend that, then run `tabclaw {command}` again")))
}

fn failure(command: &'static str) -> impl Fn(io::Error) -> Fault {
    move |error| {
        let next = format!("Mend that, then run `tabclaw {command}` again");
        Fault::new(FaultKind::Io, format!("The {command} failed: {error}"), next)
    }
}
