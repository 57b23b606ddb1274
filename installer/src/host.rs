//! Tells a browser where the native-messaging host is.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::json;
use tabclaw_protocol::wire::{EXTENSION_ID, HOST_NAME};

use crate::browsers::REGISTRY_KEYS;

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
        "allowed_origins": [format!("chrome-extension://{EXTENSION_ID}/")],
    });
    write_atomically(&path, &format!("{manifest:#}\n")).map_err(crate::while_writing(&path))?;
    if cfg!(windows) {
        REGISTRY_KEYS.iter().try_for_each(|key| add_to_registry(key, &path))?;
    }
    Ok(())
}

/// Where [`register_in`] writes.
pub fn manifest_path(user_data_dir: &Path) -> PathBuf {
    user_data_dir.join("NativeMessagingHosts").join(format!("{HOST_NAME}.json"))
}

fn write_atomically(path: &Path, text: &str) -> io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    fs::create_dir_all(dir)?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

fn add_to_registry(browser_key: &str, manifest: &Path) -> io::Result<()> {
    let key = format!(r"HKCU\Software\{browser_key}\NativeMessagingHosts\{HOST_NAME}");
    let output = Command::new("reg").args(["add", &key, "/ve", "/t", "REG_SZ", "/f", "/d"]).arg(manifest).output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(io::Error::other(format!("cannot write {key}: {}", String::from_utf8_lossy(&output.stderr).trim())))
}
