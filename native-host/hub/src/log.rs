//! A file of lines with a bounded size. When it is full it gets the ending `.old`, and a new one begins.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use tabclaw_link::locked;

pub struct Log {
    path: PathBuf,
    max_bytes: u64,
    file: Mutex<Option<File>>,
}

impl Log {
    pub fn new(path: PathBuf, max_bytes: u64) -> Self {
        Self { path, max_bytes, file: Mutex::default() }
    }

    pub fn older(path: &Path) -> PathBuf {
        let mut older = path.as_os_str().to_owned();
        older.push(".old");
        older.into()
    }

    /// For hub.log, which holds no arguments, replies or addresses, and so no secrets.
    pub fn note(&self, event: impl Display) {
        let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        self.append(format_args!("{seconds:.3} {event}"));
    }

    /// A log that cannot be written fails no call.
    pub fn append(&self, line: impl Display) {
        let mut slot = locked(&self.file);
        let Some(mut file) = slot.take().or_else(|| self.open()) else { return };
        let _ = file.write_all(format!("{line}\n").as_bytes());
        if file.metadata().is_ok_and(|metadata| metadata.len() < self.max_bytes) {
            *slot = Some(file);
        } else if fs::metadata(&self.path).is_ok_and(|metadata| metadata.len() >= self.max_bytes) {
            // Otherwise another process has put it aside already.
            let _ = fs::rename(&self.path, Self::older(&self.path));
        }
    }

    fn open(&self) -> Option<File> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).append(true).open(&self.path).ok()
    }
}
