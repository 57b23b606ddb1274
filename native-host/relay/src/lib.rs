//! The native-messaging host. It passes frames between the extension and the hub without reading them.
//!
//! It lives as long as the extension's port, and outlasts hubs. It starts one only for the popup.

mod chunk;
mod lookout;

use std::io;
use std::time::Duration;

use tabclaw_link::frame::Frame;
use tabclaw_link::messages::{Greeting, TICKET_VARIABLE};
use tabclaw_link::{Home, election, socket, stdio};
use tabclaw_protocol::wire::{FromWorker, Open, ToWorker};
use tokio::sync::mpsc;

/// Keeps a hub that turns the relay away from being asked in a tight loop.
const RELINK_PAUSE: Duration = Duration::from_millis(100);

/// Runs until Chrome closes the port.
pub async fn run() -> io::Result<()> {
    let (mut from_chrome, mut to_chrome) = stdio::open();
    let Some(first) = Frame::read(&mut from_chrome).await? else { return Ok(()) };
    let open: Open = first.parse().map_err(|error| io::Error::other(format!("the first frame is broken: {error}")))?;
    let home = Home::find_or(open.home.map(Into::into)).map_err(io::Error::other)?;

    let (sender, mut from_worker) = mpsc::channel(16);
    let read_chrome = async {
        while let Some(frame) = Frame::read(&mut from_chrome).await? {
            let _ = sender.send(frame).await;
        }
        Ok(())
    };
    let serve_hubs = async {
        loop {
            let hub = tokio::select! {
                hub = lookout::next_hub(&home) => hub,
                () = heed_summons(&home, &mut from_worker) => return Ok(()),
            };
            tell(&ToWorker::Linked {}, &mut to_chrome).await?;
            pass_frames(hub, &mut from_worker, &mut to_chrome).await?;
            tell(&ToWorker::Unlinked {}, &mut to_chrome).await?;
            tokio::time::sleep(RELINK_PAUSE).await;
        }
    };
    tokio::select! {
        ended = read_chrome => ended,
        ended = serve_hubs => ended,
    }
}

/// Whatever else the worker says while there is no hub was meant for one that is gone.
async fn heed_summons(home: &Home, from_worker: &mut mpsc::Receiver<Frame>) {
    while let Some(frame) = from_worker.recv().await {
        if matches!(frame.parse(), Ok(FromWorker::Summon {})) && home.folder("").is_ok() {
            // The popup says that there is no hub, and `tabclaw doctor` says why.
            let _ = election::start_hub(home).await;
        }
    }
}

/// Returns when the hub is gone, and fails when Chrome is.
async fn pass_frames(
    (mut from_hub, mut to_hub): (socket::Reader, socket::Writer),
    from_worker: &mut mpsc::Receiver<Frame>,
    to_chrome: &mut stdio::Output,
) -> io::Result<()> {
    let upward = async {
        let greeting = Greeting::Relay { ticket: std::env::var(TICKET_VARIABLE).ok(), browser_pid: browser_pid() };
        let mut next = Frame::of(&greeting).ok();
        while let Some(frame) = next {
            // A dead hub is noticed on the way down, which must not be stopped in the middle of a frame.
            let _ = frame.write(&mut to_hub).await;
            drop(frame);
            next = from_worker.recv().await;
        }
        Ok(())
    };
    let downward = async {
        while let Ok(Some(frame)) = Frame::read(&mut from_hub).await {
            if frame.json().len() <= chunk::CHROME_LIMIT {
                frame.write(to_chrome).await?;
                continue;
            }
            for piece in chunk::split(&String::from_utf8_lossy(frame.json()), chunk::CHROME_LIMIT) {
                tell(&piece, to_chrome).await?;
            }
        }
        Ok(())
    };
    tokio::select! {
        ended = upward => ended,
        ended = downward => ended,
    }
}

async fn tell(message: &ToWorker, to_chrome: &mut stdio::Output) -> io::Result<()> {
    Frame::of(message).map_err(io::Error::other)?.write(to_chrome).await
}

#[cfg(unix)]
fn browser_pid() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

/// On Windows the parent is a `cmd.exe` that Chrome started.
#[cfg(not(unix))]
fn browser_pid() -> Option<u32> {
    None
}
