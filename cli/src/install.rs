//! `tabclaw install`.

use std::path::Path;
use std::process::ExitCode;

use tabclaw_installer::{Setup, install};
use tabclaw_link::{Home, own_exe};
use tabclaw_protocol::{Fault, FaultKind};

use crate::output::say;

pub fn run(home: &Home, user_data_dir: Option<&Path>) -> Result<ExitCode, Fault> {
    let extension_dir = home.folder("")?.join("extension");
    let setup = Setup { extension_dir: &extension_dir, home: Some(home.dir()), exe: &own_exe()?, user_data_dir };
    say(install(setup).map_err(|error| {
        Fault::new(FaultKind::Io, format!("The install failed: {error}"), "Mend that, then run `tabclaw install` again")
    })?);
    Ok(ExitCode::SUCCESS)
}
