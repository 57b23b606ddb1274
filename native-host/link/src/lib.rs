//! The way to the hub: the home folder, frames, the user-only socket, the election, and a client.
//!
//! This crate knows nothing of browsers, MCP or what a tool does.

mod attendant;
mod caller;
mod client;
pub mod election;
pub mod frame;
mod home;
mod host_pattern;
pub mod messages;
mod saved;
pub mod socket;
pub mod stdio;
pub mod toolset;
pub mod typed_file;

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use attendant::{Asking, Attendant};
pub use caller::{BrowserKind, Caller, ProfileName};
pub use client::Client;
pub use home::{Home, create_private, write_private};
pub use host_pattern::{APP_SCHEME, HostPattern, app_url};
pub use messages::{Status, ToolCall};
use tabclaw_protocol::{Fault, FaultKind};

/// Locks a mutex even if a call panicked while holding it, so that one call cannot take the others down.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `bytes` random bytes from the operating system, in hexadecimal.
pub fn random_hex(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).expect("the operating system has a source of randomness");
    random.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The path of this binary, even if an upgrade has replaced the file since it started.
pub fn own_exe() -> Result<PathBuf, Fault> {
    let exe = std::env::current_exe().map_err(|error| {
        Fault::new(FaultKind::Io, format!("Cannot find the tabclaw binary: {error}"), "Reinstall it")
    })?;
    Ok(exe.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from).unwrap_or(exe))
}

/// A failure to use something in the home folder. `doing` completes "Cannot ...".
pub fn home_fault(doing: impl Display, error: impl Display) -> Fault {
    Fault::new(
        FaultKind::Io,
        format!("Cannot {doing}: {error}"),
        "Check its permissions and the free space, or set TABCLAW_HOME to another folder",
    )
}

/// A tool's arguments as a person or a script sent them. Nothing at all stands for `{}`.
pub fn parse_arguments(bytes: &[u8]) -> Result<serde_json::Value, Fault> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    serde_json::from_slice(if text.is_empty() { b"{}" } else { text }).map_err(|error| {
        let next = r#"Give one JSON object, such as {"url": "example.com"}"#;
        Fault::bad_arguments(format!("The arguments are not JSON: {error}"), next)
    })
}
