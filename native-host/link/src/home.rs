//! The folder that holds all state and settings.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tabclaw_protocol::Fault;

use crate::home_fault;

#[derive(Clone, Debug)]
pub struct Home {
    dir: PathBuf,
}

impl Home {
    pub const VARIABLE: &str = "TABCLAW_HOME";

    /// `TABCLAW_HOME`, else the platform's folder. Nothing is created.
    pub fn find() -> Result<Self, Fault> {
        Self::find_or(None)
    }

    /// `TABCLAW_HOME`, else `fallback`, else the platform's folder.
    pub fn find_or(fallback: Option<PathBuf>) -> Result<Self, Fault> {
        let named = std::env::var_os(Self::VARIABLE).filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let dir = named.or(fallback).or_else(platform_folder);
        Self::at(&dir.ok_or_else(|| home_fault("find a home folder", "this user has none"))?)
    }

    pub fn at(dir: &Path) -> Result<Self, Fault> {
        let dir = std::path::absolute(dir).map_err(|error| home_fault(format!("use {}", dir.display()), error))?;
        Ok(Self { dir })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn is_default(&self) -> bool {
        platform_folder().as_ref() == Some(&self.dir)
    }

    pub fn config_file(&self) -> PathBuf {
        self.dir.join("config.toml")
    }

    pub fn token_file(&self) -> PathBuf {
        self.dir.join("token")
    }

    /// Holds the lock, the socket and the pid file.
    pub fn run_dir(&self) -> PathBuf {
        self.dir.join("run")
    }

    /// A folder in the home folder, created for this user alone if it is missing.
    pub fn folder(&self, name: impl AsRef<Path>) -> Result<PathBuf, Fault> {
        let dir = self.dir.join(name);
        create_private(&dir).map_err(|error| home_fault(format!("create {}", dir.display()), error))?;
        Ok(dir)
    }
}

fn platform_folder() -> Option<PathBuf> {
    // XDG_DATA_HOME is ignored: MCP clients strip it, and every process must arrive at the same hub.
    let data = if cfg!(target_os = "linux") { dirs::home_dir()?.join(".local/share") } else { dirs::data_local_dir()? };
    Some(data.join("tabclaw"))
}

/// Creates a folder, and those above it, for this user alone.
pub fn create_private(dir: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)
}

/// Writes a file atomically, readable by this user alone.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<(), Fault> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(bytes)?;
        file.persist(path)?;
        io::Result::Ok(())
    };
    write().map_err(|error| home_fault(format!("write {}", path.display()), error))
}
