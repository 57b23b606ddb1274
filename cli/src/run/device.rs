//! Gets a command's caller ready for an Android device.

use tabclaw_agent::settings::add_device_variables;
use tabclaw_link::{Caller, Home};
use tabclaw_protocol::Fault;

use crate::output::complain;

/// Work that stays in the browser reads no device's variables, so a mistake among them cannot stop it.
pub fn with_variables(home: &Home, mut caller: Caller, needs_device: bool) -> Result<Caller, Fault> {
    if needs_device || caller.device.is_some() {
        add_device_variables(home, &mut caller)?.iter().for_each(|note| complain(format_args!("  ! {note}")));
    }
    Ok(caller)
}
