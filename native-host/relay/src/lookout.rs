//! Waiting for a hub, which may take all day.

use std::time::Duration;

use tabclaw_link::{Home, socket};
use tokio::time::sleep;

/// Where the folder cannot be watched. A new hub waits longer than this for a personal browser.
const POLL: Duration = Duration::from_secs(1);

pub async fn next_hub(home: &Home) -> (socket::Reader, socket::Writer) {
    loop {
        // Watch first, so that a hub that starts just after the attempt is not missed.
        let change = watch(home);
        if let Ok(hub) = socket::connect(home).await {
            return hub;
        }
        match change {
            Some(change) => change.await,
            None => sleep(POLL).await,
        }
    }
}

/// Ends when the run folder changes, as it does when a hub that has begun to listen writes its pid.
#[cfg(target_os = "linux")]
fn watch(home: &Home) -> Option<impl Future<Output = ()> + use<>> {
    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

    // Until the run folder exists, its nearest ancestor will do.
    let run = home.run_dir();
    let watched = run.ancestors().find(|dir| dir.is_dir())?;
    let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
    let changes = WatchFlags::CREATE | WatchFlags::MOVED_TO | WatchFlags::DELETE_SELF | WatchFlags::MOVE_SELF;
    inotify::add_watch(&events, watched, changes).ok()?;
    let is_current = run.ancestors().find(|dir| dir.is_dir()) == Some(watched);
    // To a poller an inotify descriptor is as good as a pipe.
    let events = tokio::net::unix::pipe::Receiver::from_owned_fd_unchecked(events).ok()?;
    Some(async move {
        if is_current {
            // Moving one of the folder's ancestors raises no event, so look again now and then.
            let _ = tokio::time::timeout(POLL * 60, events.readable()).await;
        }
    })
}

#[cfg(not(target_os = "linux"))]
fn watch(_: &Home) -> Option<std::future::Ready<()>> {
    None
}
