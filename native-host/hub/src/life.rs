//! The hub's start, its housekeeping and its end.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tabclaw_link::election::{self, Office};
use tabclaw_link::socket::Listener;
use tabclaw_link::{Caller, Home, Status, home_fault, locked, write_private};
use tabclaw_protocol::{Fault, VERSION};
use tokio::sync::{Notify, Semaphore, watch};
use tokio_util::sync::CancellationToken;

use crate::audit::Audit;
use crate::browsers::Browsers;
use crate::config::ConfigFile;
use crate::doors::{http, socket};
use crate::gate::Gate;
use crate::log::Log;
use crate::policy::PolicyFile;
use crate::queues::Queues;
use crate::secrets::SecretsFile;
use crate::{Hub, managed, pipeline};

/// How long a background hub stays after its last session.
const LINGER: Duration = Duration::from_secs(60);

const LOG_BYTES: u64 = 1024 * 1024;

/// A hub that holds the office and listens.
pub struct Running {
    hub: Arc<Hub>,
    listener: Listener,
    office: Office,
}

/// Makes this process the hub, or gives `None` if another is.
///
/// With a `foreground` caller the hub never leaves by itself, and HTTP callers get that caller's settings.
pub async fn start(home: Home, foreground: Option<Caller>) -> Result<Option<Running>, Fault> {
    let Some(office) = election::stand(&home)? else { return Ok(None) };
    let config = ConfigFile::new(&home);
    let door = http::Door::open(&home, config.current()?.port).await?;
    let listener = Listener::bind(&home).map_err(|error| home_fault("open the hub's socket", error))?;
    // Waiting relays watch for this file.
    write_private(&home.run_dir().join("hub.pid"), format!("{}\n", std::process::id()).as_bytes())?;
    managed::sweep(&home);

    let is_background = foreground.is_none();
    let http_caller = foreground.unwrap_or_else(|| Caller { folder: None, ..Caller::this_process() });
    let hub = Arc::new(Hub {
        url: format!("http://127.0.0.1:{}", door.port),
        config,
        gate: Gate::new(door.port),
        policy: PolicyFile::new(&home),
        policy_changes: watch::Sender::new(()),
        secrets: SecretsFile::new(&home),
        audit: Audit::new(&home),
        trails: crate::trails::Trails::new(&home),
        evidence: crate::evidence::Evidence::new(&home),
        panel: Arc::default(),
        model_memory: Arc::default(),
        log: Log::new(home.dir().join("hub.log"), LOG_BYTES),
        home,
        devices: crate::devices::Devices::new(),
        browsers: Browsers::new(),
        sessions: Mutex::default(),
        sessions_changed: Notify::new(),
        session_queues: Queues::new(),
        tab_queues: Queues::new(),
        call_slots: Semaphore::new(pipeline::MAX_CALLS),
        http_callers: Mutex::new(vec![Arc::new(http_caller)]),
        is_background,
        exe_stamp: crate::upgrade::exe_stamp(),
        stopping: CancellationToken::new(),
    });
    hub.log.note(format_args!("hub {VERSION} started as process {}", std::process::id()));
    tokio::spawn(door.serve(hub.clone()));
    Ok(Some(Running { hub, listener, office }))
}

impl Running {
    pub fn status(&self) -> Status {
        self.hub.status()
    }

    /// Serves until stopped, signalled or idle, then ends the managed browsers.
    pub async fn serve(self) {
        let Self { hub, listener, office } = self;
        tokio::select! {
            () = socket::serve(&hub, listener) => {}
            () = keep_house(&hub) => {}
            () = hub.stopping.cancelled() => {}
            () = signalled() => {}
        }
        hub.stopping.cancel();
        hub.evidence.stop_all().await;
        let managed: Vec<_> = hub.browsers.all().into_iter().filter(|browser| browser.is_managed()).collect();
        managed.iter().for_each(|browser| browser.ending.cancel());
        for browser in managed {
            browser.gone().await;
        }
        let _ = std::fs::remove_file(hub.home.run_dir().join("hub.pid"));
        hub.log.note("hub stopped");
        drop(office);
    }
}

/// Ends idle sessions. Returns when the hub itself has been idle for long enough.
async fn keep_house(hub: &Hub) {
    loop {
        let expired = locked(&hub.sessions).expire(Instant::now(), |session| hub.holds_something(session));
        expired.iter().for_each(|session| hub.release(session));
        let is_idle = || hub.is_background && locked(&hub.sessions).is_empty();
        let was_idle = is_idle();
        let wake_at = if was_idle { Some(Instant::now() + LINGER) } else { locked(&hub.sessions).next_expiry() };
        let changed = hub.sessions_changed.notified();
        match wake_at {
            None => changed.await,
            Some(at) => {
                let is_due = tokio::time::timeout_at(at.into(), changed).await.is_err();
                if is_due && was_idle && is_idle() && !locked(&hub.panel).are_in_use(Instant::now()) {
                    return;
                }
            }
        }
    }
}

#[cfg(unix)]
async fn signalled() {
    use tokio::signal::unix::{SignalKind, signal};

    let next = async |kind| match signal(kind) {
        Ok(mut signals) => drop(signals.recv().await),
        Err(_) => std::future::pending().await,
    };
    tokio::select! {
        () = next(SignalKind::interrupt()) => {}
        () = next(SignalKind::terminate()) => {}
    }
}

#[cfg(not(unix))]
async fn signalled() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
