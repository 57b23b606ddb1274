//! A bounded record of what the hub did. It holds no arguments, replies or addresses, so no secrets.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

use tabclaw_link::locked;

/// A full log becomes `hub.log.old`.
const MAX_BYTES: u64 = 1024 * 1024;

pub struct Log {
    path: PathBuf,
    file: Mutex<Option<File>>,
}

impl Log {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: Mutex::default() }
    }

    /// A log that cannot be written fails no call.
    pub fn note(&self, event: impl Display) {
        let mut slot = locked(&self.file);
        let Some(mut file) = slot.take().or_else(|| self.open()) else { return };
        let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        let _ = file.write_all(format!("{seconds:.3} {event}\n").as_bytes());
        if file.metadata().is_ok_and(|metadata| metadata.len() < MAX_BYTES) {
            *slot = Some(file);
        } else {
            let _ = fs::rename(&self.path, self.path.with_extension("log.old"));
        }
    }

    fn open(&self) -> Option<File> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).append(true).open(&self.path).ok()
    }
}
