//! The hub: one process for each home folder. It holds sessions, the gate and managed browsers, and runs every call.
//!
//! It knows what a tool needs (addresses, files, a tab, time), never what a tool does in a page.

mod adopted;
pub mod audit;
mod browser;
mod browsers;
mod config;
mod devices;
pub mod doctor;
mod doors;
mod evidence;
mod files;
mod flow;
mod folders;
mod gate;
mod goal;
mod holdings;
mod job;
mod life;
mod log;
mod managed;
mod pending;
mod pipeline;
pub mod policy;
mod popup;
mod profiles;
mod queues;
pub mod secrets;
mod sessions;
pub mod trails;
mod upgrade;
mod worker;

use std::sync::{Arc, Mutex};
use std::time::Instant;

pub use life::{Running, start};
pub use pipeline::STILL_WORKING;
use tabclaw_link::{Caller, Home, Status, locked};
use tabclaw_protocol::{TabId, VERSION};
use tokio::sync::{Notify, Semaphore, watch};
use tokio_util::sync::CancellationToken;

struct Hub {
    home: Home,
    url: String,
    config: config::ConfigFile,
    policy: policy::PolicyFile,
    /// Tells running calls to look whether the person has paused them.
    policy_changes: watch::Sender<()>,
    secrets: secrets::SecretsFile,
    gate: gate::Gate,
    audit: audit::Audit,
    trails: trails::Trails,
    evidence: evidence::Evidence,
    panel: Arc<Mutex<doors::panel::Passes>>,
    model_memory: Arc<tabclaw_deciders::Memory>,
    log: log::Log,
    browsers: browsers::Browsers,
    devices: devices::Devices,
    sessions: Mutex<sessions::Sessions>,
    /// Wakes the housekeeping when a session falls idle.
    sessions_changed: Notify,
    /// Keeps a session's calls in order until each knows its tab.
    session_queues: queues::Queues<String>,
    tab_queues: queues::Queues<(u64, TabId)>,
    call_slots: Semaphore,
    /// Whose settings HTTP callers get: the last is the newest `tabclaw serve`, the first the hub itself.
    http_callers: Mutex<Vec<Arc<Caller>>>,
    /// A client started it, and it leaves by itself.
    is_background: bool,
    exe_stamp: upgrade::ExeStamp,
    stopping: CancellationToken,
}

impl Hub {
    fn status(&self) -> Status {
        Status {
            pid: Some(std::process::id()),
            url: Some(self.url.clone()),
            token_file: self.home.token_file().display().to_string(),
            browsers: self.browsers.statuses(),
            version: Some(VERSION.into()),
        }
    }

    fn holds_something(&self, session: &str) -> bool {
        self.browsers.are_used_by(session)
            || self.devices.are_used_by(session)
            || self.evidence.capture_of(session).is_some()
            || locked(&self.gate.consents).has(session)
    }

    /// Lets go of all that an ended session had.
    fn release(&self, session: &str) {
        self.browsers.release(session);
        self.devices.release(session);
        self.evidence.release(session);
        self.trails.end(session);
        locked(&self.gate.consents).end(session);
    }

    /// Keeps a session alive until the result is dropped.
    fn enter(self: &Arc<Self>, session: &str, lasting: bool) -> Presence {
        locked(&self.sessions).enter(session, lasting);
        Presence { hub: self.clone(), session: session.into() }
    }
}

struct Presence {
    hub: Arc<Hub>,
    session: String,
}

impl Drop for Presence {
    fn drop(&mut self) {
        let Self { hub, session } = self;
        let holds_something = || hub.holds_something(session);
        let leaving = locked(&hub.sessions).leave(session, Instant::now(), holds_something);
        if leaving == sessions::Leaving::Ended {
            hub.release(session);
        }
        if leaving != sessions::Leaving::StillUsed {
            hub.sessions_changed.notify_one();
        }
    }
}
