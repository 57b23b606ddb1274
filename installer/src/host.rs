//! Tells a browser where the native-messaging host is.

use std::{
    io,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use tabclaw_protocol::wire::{EXTENSION_ID, HOST_NAME};

use crate::browsers::REGISTRY_KEYS;
use crate::files;

/// Registers `exe` as the host of the browser whose user data folder this is.
///
/// On Windows browsers look in the registry and not in that folder, so there it holds for all of the user's browsers.
pub fn register_in(user_data_dir: &Path, exe: &Path) -> io::Result<()> {
    let path = manifest_path(&std::path::absolute(user_data_dir)?);
    let manifest = json!({
        "name": HOST_NAME,
        "description": "Tabclaw",
        "path": crate::path_text(exe)?,
        "type": "stdio",
        "allowed_origins": [origin()],
    });
    files::write(&path, &format!("{manifest:#}\n"))?;
    if cfg!(windows) {
        REGISTRY_KEYS.iter().try_for_each(|key| add_to_registry(key, &path))?;
    }
    Ok(())
}

/// Where [`register_in`] writes.
pub fn manifest_path(user_data_dir: &Path) -> PathBuf {
    user_data_dir.join("NativeMessagingHosts").join(format!("{HOST_NAME}.json"))
}

/// Takes a registration back. `false` if there was none.
pub fn unregister(manifest: &Path) -> io::Result<bool> {
    if cfg!(windows) {
        for browser_key in REGISTRY_KEYS {
            // It fails for a key that is already gone.
            Command::new("reg").args(["delete", &registry_key(browser_key), "/f"]).output()?;
        }
    }
    files::remove(manifest)
}

/// The program that a browser would start, going by this manifest.
pub fn program_in(manifest: &Path) -> io::Result<PathBuf> {
    let wrong = |how: &str| io::Error::other(format!("{} {how}", manifest.display()));
    let text = files::read(manifest)?.ok_or_else(|| wrong("is missing"))?;
    let found: Value = serde_json::from_str(&text).map_err(|_| wrong("is not JSON"))?;
    let is_allowed = found["allowed_origins"].as_array().is_some_and(|origins| origins.contains(&origin().into()));
    if !is_allowed || found["name"] != HOST_NAME || found["type"] != "stdio" {
        return Err(wrong("does not admit Tabclaw's extension"));
    }
    if cfg!(windows) {
        for key in REGISTRY_KEYS.map(registry_key) {
            if !Command::new("reg").args(["query", &key, "/ve"]).output()?.status.success() {
                return Err(wrong(&format!("is not named by {key}")));
            }
        }
    }
    found["path"].as_str().map(PathBuf::from).ok_or_else(|| wrong("names no program"))
}

/// The argument with which a browser starts the host.
pub fn origin() -> String {
    format!("chrome-extension://{EXTENSION_ID}/")
}

fn registry_key(browser_key: &str) -> String {
    format!(r"HKCU\Software\{browser_key}\NativeMessagingHosts\{HOST_NAME}")
}

fn add_to_registry(browser_key: &str, manifest: &Path) -> io::Result<()> {
    let key = registry_key(browser_key);
    let output = Command::new("reg").args(["add", &key, "/ve", "/t", "REG_SZ", "/f", "/d"]).arg(manifest).output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(io::Error::other(format!("cannot write {key}: {}", String::from_utf8_lossy(&output.stderr).trim())))
}
