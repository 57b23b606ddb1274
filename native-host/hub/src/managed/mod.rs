//! Browsers that the hub starts, each with the extension and a user-data folder of its own.

mod command;
mod pipe;
mod profile;

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

pub use profile::{kept_profiles, sweep};
use tabclaw_link::messages::TICKET_VARIABLE;
use tabclaw_link::{BrowserKind, Caller, Home, locked};
use tabclaw_protocol::text::quoted;
use tabclaw_protocol::{Fault, FaultKind};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::timeout;

pub use self::pipe::Pipe;
use self::profile::Profile;
use crate::Hub;
use crate::browser::{Browser, Link};
use crate::config::Config;

/// From the start of the process to the worker's hello.
pub const START_WAIT: Duration = Duration::from_secs(30);

/// How long a browser whose profile is kept gets to write it out.
const CLOSE_WAIT: Duration = Duration::from_secs(8);

/// Chrome's shortest alarm, which wakes a stopped worker, is 30 s.
const ABSENCE_WAIT: Duration = Duration::from_secs(40);

const STDERR_WAIT: Duration = Duration::from_millis(500);
const STDERR_TAIL_BYTES: usize = 800;

/// Starts the process, and a task that looks after it until it is gone.
pub fn start(hub: &Arc<Hub>, browser: &Arc<Browser>, caller: &Caller, config: &Config) -> Result<(), Fault> {
    let program = command::find_chrome(caller, config)?;
    let profile = Profile::of(&hub.home, browser)?;
    let mut command = command::build(&program, browser.kind, &profile.dir, caller, config);
    command.env(Home::VARIABLE, hub.home.dir()).env(TICKET_VARIABLE, &browser.ticket);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let spawned = profile.prepare(&hub.home).and_then(|()| {
        Pipe::spawn(command).map_err(|error| {
            let cause = format!("Cannot start {}: {error}", program.display());
            Fault::new(FaultKind::NoBrowser, cause, "Set TABCLAW_CHROME to Chrome's executable")
        })
    });
    let (mut child, pipe) = spawned.inspect_err(|_| profile.discard())?;
    locked(&browser.status).pid = child.id();
    let stderr = tokio::spawn(tail(child.stderr.take()));
    tokio::spawn(Process { hub: hub.clone(), browser: browser.clone(), profile, child, stderr }.look_after(pipe));
    Ok(())
}

struct Process {
    hub: Arc<Hub>,
    browser: Arc<Browser>,
    profile: Profile,
    child: Child,
    stderr: JoinHandle<String>,
}

impl Process {
    async fn look_after(self, pipe: Pipe) {
        let Self { hub, browser, profile, mut child, stderr } = self;
        let group = child.id();
        let started = tokio::select! {
            started = timeout(START_WAIT, set_up(&hub.home, &browser, pipe)) => {
                started.unwrap_or_else(|_| Err(format!("the extension did not connect within {} s", START_WAIT.as_secs())))
            }
            () = browser.ending.cancelled() => Err("it was stopped".into()),
        };
        let failure = match started {
            Ok(pipe) => {
                tokio::select! {
                    _ = child.wait() => {}
                    () = browser.ending.cancelled() => {}
                    // Chrome may linger with no worker, as when its last window is closed. A new one serves better.
                    () = abandoned(&browser) => {}
                }
                browser.ending.cancel();
                if profile.is_kept {
                    pipe.close_browser();
                    let _ = timeout(CLOSE_WAIT, child.wait()).await;
                }
                None
            }
            Err(failure) => Some(failure),
        };
        browser.ending.cancel();
        locked(&browser.pipe).take();
        kill_group(group);
        let _ = child.kill().await;
        let _ = spawn_blocking(move || profile.discard()).await;

        let fault = match failure {
            None => Fault::new(FaultKind::NoBrowser, "The managed browser has closed", "Call again to start a new one"),
            Some(failure) => {
                let last_words = timeout(STDERR_WAIT, stderr).await.into_iter().flatten().next().unwrap_or_default();
                start_fault(browser.kind, &failure, &last_words)
            }
        };
        hub.log.note(format_args!("{} ended", browser.name()));
        hub.browsers.remove(&browser);
        hub.sessions_changed.notify_one();
        browser.link.send_replace(Link::Gone(fault));
    }
}

async fn set_up(home: &Home, browser: &Browser, mut pipe: Pipe) -> Result<Arc<Pipe>, String> {
    let home = home.clone();
    let loading = spawn_blocking(move || {
        let extension = profile::extension(&home)?;
        pipe.set_up(&extension).map(|()| pipe)
    });
    let pipe = Arc::new(loading.await.map_err(|error| error.to_string())??);
    *locked(&browser.pipe) = Some(pipe.clone());
    browser.finish_set_up();
    let _ = browser.link.subscribe().wait_for(|link| matches!(link, Link::Up(_))).await;
    Ok(pipe)
}

/// Ends when the worker has been away for too long to be merely restarting.
async fn abandoned(browser: &Browser) {
    let mut link = browser.link.subscribe();
    loop {
        let _ = link.wait_for(|link| matches!(link, Link::Awaited)).await;
        if timeout(ABSENCE_WAIT, link.wait_for(|link| matches!(link, Link::Up(_)))).await.is_err() {
            return;
        }
    }
}

fn start_fault(kind: BrowserKind, failure: &str, last_words: &str) -> Fault {
    let said =
        if last_words.is_empty() { String::new() } else { format!("; its last output was {}", quoted(last_words)) };
    let next = match kind {
        BrowserKind::Headed => "Check that there is a display, or use `--browser headless`",
        _ => "Check TABCLAW_CHROME and TABCLAW_CHROME_ARGS",
    };
    Fault::new(FaultKind::NoBrowser, format!("Chrome did not start: {failure}{said}"), next)
}

async fn tail(stderr: Option<ChildStderr>) -> String {
    let (mut kept, mut piece) = (Vec::new(), [0; 1024]);
    let Some(mut stderr) = stderr else { return String::new() };
    while let Ok(count @ 1..) = stderr.read(&mut piece).await {
        kept.extend(&piece[..count]);
        kept.drain(..kept.len().saturating_sub(STDERR_TAIL_BYTES));
    }
    String::from_utf8_lossy(&kept).trim().into()
}

/// Chrome's helpers would otherwise go on writing to the profile while it is deleted.
#[cfg(unix)]
fn kill_group(leader: Option<u32>) {
    if let Some(leader) = leader.and_then(|pid| i32::try_from(pid).ok()) {
        // SAFETY: the group is the one made for this browser, and its id is not reused while it has members.
        unsafe { libc::killpg(leader, libc::SIGKILL) };
    }
}

/// On Windows Chrome keeps its helpers in a job that ends with it.
#[cfg(not(unix))]
fn kill_group(_: Option<u32>) {}
