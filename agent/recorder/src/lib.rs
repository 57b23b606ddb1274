//! Makes a clean flow of what a session or a person did. This crate does no I/O.

mod cleaning;
mod writing;

use tabclaw_flows::Flow;
use tabclaw_protocol::trail::Move;

#[derive(Debug, Default)]
pub struct Recording {
    pub flow: Flow,
    /// What the flow lacks or may stop at, so that it will not do all that was done.
    pub gaps: Vec<String>,
    /// What the person should know before a replay.
    pub notes: Vec<String>,
}

pub fn record(name: &str, moves: Vec<Move>) -> Recording {
    writing::write(name, &cleaning::clean(moves))
}
