//! One hub for each home folder: who may be it, and how one is started.

use std::fs::{File, TryLockError};
use std::process::Stdio;

use tabclaw_protocol::{Fault, FaultKind};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::{Home, home_fault, own_exe};

/// The hidden command that runs a hub in the background. It prints one line: `null` when ready, or a [`Fault`].
pub const HUB_COMMAND: &str = "hub";

/// The right to be the hub. The system takes it back however the process ends.
pub struct Office {
    _lock: File,
}

/// `None` if another process holds the office.
pub fn stand(home: &Home) -> Result<Option<Office>, Fault> {
    let path = home.folder(home.run_dir())?.join("hub.lock");
    let fault = |error| home_fault(format!("lock {}", path.display()), error);
    let lock = File::options().create(true).write(true).truncate(false).open(&path).map_err(fault)?;
    match lock.try_lock() {
        Ok(()) => Ok(Some(Office { _lock: lock })),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(fault(error)),
    }
}

/// Whether some process holds the office, even one that is still starting or already stopping.
pub fn is_held(home: &Home) -> Result<bool, Fault> {
    Ok(home.run_dir().exists() && stand(home)?.is_none())
}

/// Starts a hub that outlives this process, and waits until it listens or has lost the election.
pub async fn start_hub(home: &Home) -> Result<(), Fault> {
    let exe = own_exe()?;
    let fault = |error| {
        Fault::new(FaultKind::Io, format!("Cannot start {}: {error}", exe.display()), "Run `tabclaw serve` to see why")
    };
    let mut command = Command::new(&exe);
    command.arg(HUB_COMMAND).env(Home::VARIABLE, home.dir()).current_dir(home.dir());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    detach(&mut command);
    let mut child = command.spawn().map_err(fault)?;
    let mut line = String::new();
    if let Some(stdout) = child.stdout.take() {
        BufReader::new(stdout).read_line(&mut line).await.map_err(fault)?;
    }
    tokio::spawn(async move { child.wait().await });
    match serde_json::from_str::<Option<Fault>>(&line) {
        Ok(refusal) => refusal.map_or(Ok(()), Err),
        Err(_) => Err(fault(std::io::Error::other("it ended without a word"))),
    }
}

#[cfg(unix)]
fn detach(command: &mut Command) {
    // A second fork, so that a client that kills its server's whole process tree spares the hub.
    // SAFETY: only async-signal-safe calls are made between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            // An inherited pipe or lock would stay open for as long as the hub runs.
            for descriptor in 3..256 {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            match libc::fork() {
                -1 => Err(std::io::Error::last_os_error()),
                0 => Ok(()),
                _ => libc::_exit(0),
            }
        });
    }
}

#[cfg(windows)]
fn detach(command: &mut Command) {
    const DETACHED_PROCESS: u32 = 0x8;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    command.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_office_has_one_holder_at_a_time() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(&scratch.path().join("home")).unwrap();
        assert!(!is_held(&home).unwrap() && !home.dir().exists());
        let office = stand(&home).unwrap();
        assert!(office.is_some() && stand(&home).unwrap().is_none() && is_held(&home).unwrap());
        drop(office);
        assert!(stand(&home).unwrap().is_some());
    }
}
