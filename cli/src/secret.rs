//! `tabclaw secret`.

use std::io::{IsTerminal, Read};
use std::process::ExitCode;

use tabclaw_hub::audit::Audit;
use tabclaw_hub::secrets::SecretsFile;
use tabclaw_link::{Caller, Client, Home};
use tabclaw_protocol::{Fault, FaultKind};

use crate::arguments::SecretCommand;
use crate::output::say;
use crate::policy::listed;

/// Past the longest secret, so that a longer one is refused and not cut.
const MOST_BYTES_READ: u64 = 64 * 1024;

pub async fn run(home: Home, command: SecretCommand) -> Result<ExitCode, Fault> {
    let file = SecretsFile::new(&home);
    let done = match command {
        SecretCommand::Set { name, site } => {
            SecretsFile::check(&name, &site)?;
            let sites = listed(&site);
            file.set(&name, site, read_value(&name)?)?;
            format!("Stored {{{{secret:{name}}}}} for {sites}")
        }
        SecretCommand::Remove { name } => file.remove(&name).map(|()| format!("Removed the secret {name}"))?,
        SecretCommand::List => {
            let secrets = file.current()?;
            secrets.list().for_each(|(name, sites)| say(format_args!("{name:<24} {}", listed(sites))));
            if secrets.list().next().is_none() {
                say("No secret is stored. `tabclaw secret set NAME --site HOST` stores one.");
            }
            return Ok(ExitCode::SUCCESS);
        }
    };
    say(format_args!("{done}."));
    Audit::new(&home).record_setting(done);
    Client::new(home, Caller::this_process()).policy_changed(None).await.map(|()| ExitCode::SUCCESS)
}

/// Never from the command line, which other users and the shell's history can see.
fn read_value(name: &str) -> Result<String, Fault> {
    let read = if std::io::stdin().is_terminal() {
        rpassword::prompt_password(format!("Value of {name} (not shown): "))
    } else {
        let mut text = String::new();
        std::io::stdin().take(MOST_BYTES_READ).read_to_string(&mut text).map(|_| text)
    };
    let text =
        read.map_err(|error| Fault::new(FaultKind::Io, format!("Cannot read the value: {error}"), "Give it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
}
