//! Printing, and exit statuses.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use tabclaw_protocol::{Fault, FaultKind};

/// Unlike `println!`, this does not panic when the reader has gone, as `head` does.
pub fn say(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

pub fn complain(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub fn age(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", seconds / 60),
        7200..172_800 => format!("{} h", seconds / 3600),
        _ => format!("{} d", seconds / 86_400),
    }
}

pub fn fail(fault: &Fault) -> ExitCode {
    complain(fault);
    exit_code(fault)
}

/// 2 for wrong usage, 1 for any other failure.
pub fn exit_code(fault: &Fault) -> ExitCode {
    ExitCode::from(if matches!(fault.kind, FaultKind::BadArguments | FaultKind::UnknownTool) { 2 } else { 1 })
}
