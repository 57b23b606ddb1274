//! A managed browser's folders.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;
use tabclaw_link::{Home, ProfileName, home_fault, own_exe, write_private};
use tabclaw_protocol::Fault;

use crate::browser::{Browser, Identity};
use crate::files::DOWNLOADS;

const BLANK: &str = "blank";
const KEPT: &str = "profiles";

pub struct Profile {
    pub dir: PathBuf,
    pub is_kept: bool,
}

impl Profile {
    pub fn of(home: &Home, browser: &Browser) -> Result<Self, Fault> {
        let (place, is_kept) = match &browser.identity {
            Identity::Kept(name) => (Path::new(KEPT).join(name.as_str()), true),
            _ => (Path::new(BLANK).join(&browser.ticket), false),
        };
        Ok(Self { dir: home.folder(place)?, is_kept })
    }

    /// Registers the host, and gives a new profile settings under which nothing prompts.
    pub fn prepare(&self, home: &Home) -> Result<(), Fault> {
        // On Windows the registration is the user's, and must outlast this folder.
        tabclaw_installer::host::register_in(if cfg!(windows) { home.dir() } else { &self.dir }, &own_exe()?)
            .map_err(|error| home_fault("register the host", error))?;
        let file = home.folder(self.dir.join("Default"))?.join("Preferences");
        if file.exists() {
            return Ok(());
        }
        let preferences = json!({
            "download": { "default_directory": home.folder(DOWNLOADS)?.to_string_lossy(), "prompt_for_download": false },
            "profile": { "default_content_setting_values": { "automatic_downloads": 1 }, "password_manager_leak_detection": false },
            // Without it Chrome disables an unpacked extension that reloads, as the worker does after a panic.
            "extensions": { "ui": { "developer_mode": true } },
            "credentials_enable_service": false,
            "autofill": { "profile_enabled": false, "credit_card_enabled": false },
        });
        write_private(&file, preferences.to_string().as_bytes())
    }

    /// Deletes a blank profile, once its browser has ended.
    pub fn discard(&self) {
        if !self.is_kept {
            delete(&self.dir);
        }
    }
}

/// The extension as managed browsers load it, apart from the copy that `tabclaw install` keeps.
pub fn extension(home: &Home) -> Result<PathBuf, String> {
    let dir = home.dir().join("managed-extension");
    tabclaw_installer::extension::write_to(&dir, None).map_err(|error| error.to_string())?;
    Ok(dir)
}

pub fn kept_profiles(home: &Home) -> Vec<ProfileName> {
    let folders = fs::read_dir(home.dir().join(KEPT)).into_iter().flatten().flatten();
    folders.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// Deletes, in the background, the blank profiles of a hub that was killed.
pub fn sweep(home: &Home) {
    for entry in fs::read_dir(home.dir().join(BLANK)).into_iter().flatten().flatten() {
        tokio::spawn(async move {
            // That hub's browser may still be closing, and writes its folder anew as it does.
            for seconds in [0, 1, 2, 4, 8, 16] {
                tokio::time::sleep(Duration::from_secs(seconds)).await;
                let dir = entry.path();
                let _ = tokio::task::spawn_blocking(move || delete(&dir)).await;
            }
        });
    }
}

fn delete(dir: &Path) {
    // A Chrome that was killed leaves the folder of its single-instance socket in the system's temporary folder.
    if let Ok(socket) = fs::read_link(dir.join("SingletonSocket"))
        && let Some(folder) = socket.parent()
    {
        ["SingletonSocket", "SingletonCookie"].iter().for_each(|name| drop(fs::remove_file(folder.join(name))));
        let _ = fs::remove_dir(folder);
    }
    // Chrome's helpers may take a moment to die, and write until they do.
    for _ in 0..20 {
        if fs::remove_dir_all(dir).is_ok() || !dir.exists() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}
