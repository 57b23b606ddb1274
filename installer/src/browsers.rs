//! Where Chromium-based browsers keep their user data, which is where they look for hosts.

use std::io;
use std::path::{Path, PathBuf};

/// Under `HKCU\Software`. Brave and Vivaldi are reported to read Chrome's key, and also get their own.
pub const REGISTRY_KEYS: [&str; 5] =
    [r"Google\Chrome", "Chromium", r"Microsoft\Edge", r"BraveSoftware\Brave-Browser", "Vivaldi"];

/// A browser's name, and its folder under the user's configuration folder.
type Known = (&'static str, &'static str);

const LINUX: &[Known] = &[
    ("Chrome", "google-chrome"),
    ("Chromium", "chromium"),
    ("Chrome Beta", "google-chrome-beta"),
    ("Chrome Dev", "google-chrome-unstable"),
    ("Chrome for Testing", "google-chrome-for-testing"),
    ("Edge", "microsoft-edge"),
    ("Brave", "BraveSoftware/Brave-Browser"),
    ("Vivaldi", "vivaldi"),
];

const MACOS: &[Known] = &[
    ("Chrome", "Google/Chrome"),
    ("Chromium", "Chromium"),
    ("Chrome Beta", "Google/Chrome Beta"),
    ("Chrome Dev", "Google/Chrome Dev"),
    ("Chrome Canary", "Google/Chrome Canary"),
    ("Chrome for Testing", "Google/ChromeForTesting"),
    ("Edge", "Microsoft Edge"),
    ("Brave", "BraveSoftware/Brave-Browser"),
    ("Vivaldi", "Vivaldi"),
    ("Arc", "Arc/User Data"),
];

/// Chrome and Chromium are registered even before their first start. Brave on macOS reads Chrome's folder.
const ALWAYS: [&str; 2] = ["Chrome", "Chromium"];

/// Snap and Flatpak builds keep their data under the user's home. Their sandbox often cannot start a host.
const CONFINED: &[Known] = &[
    ("Chromium (Snap)", "snap/chromium/common/chromium"),
    ("Chromium (Flatpak)", ".var/app/org.chromium.Chromium/config/chromium"),
    ("Chrome (Flatpak)", ".var/app/com.google.Chrome/config/google-chrome"),
    ("Edge (Flatpak)", ".var/app/com.microsoft.Edge/config/microsoft-edge"),
    ("Brave (Snap)", "snap/brave/current/.config/BraveSoftware/Brave-Browser"),
    ("Brave (Flatpak)", ".var/app/com.brave.Browser/config/BraveSoftware/Brave-Browser"),
    ("Vivaldi (Snap)", "snap/vivaldi/current/.config/vivaldi"),
    ("Vivaldi (Flatpak)", ".var/app/com.vivaldi.Vivaldi/config/vivaldi"),
];

pub const CONFINED_REMEDY: &str =
    "Use a browser from a .deb or .rpm, since a Snap's or Flatpak's sandbox usually keeps it from starting Tabclaw";

#[derive(Debug)]
pub struct Browser {
    pub name: &'static str,
    pub user_data_dir: PathBuf,
    pub confined: bool,
}

/// This user's browsers. On Windows they share one manifest, which is kept in Tabclaw's `home`.
pub fn usual(home: &Path) -> io::Result<Vec<Browser>> {
    if cfg!(windows) {
        let name = "Chrome, Chromium, Edge, Brave and Vivaldi";
        return Ok(vec![Browser { name, user_data_dir: home.to_owned(), confined: false }]);
    }
    let (user_home, config_dir) = crate::user_folders()?;
    Ok(find(if cfg!(target_os = "macos") { MACOS } else { LINUX }, &config_dir, &user_home))
}

/// The browsers to register for, among `known`.
fn find(known: &[Known], config_dir: &Path, user_home: &Path) -> Vec<Browser> {
    let under = |base: &Path, confined, (name, dir): &Known| Browser { name, user_data_dir: base.join(dir), confined };
    let plain = known.iter().map(|browser| under(config_dir, false, browser));
    let confined = CONFINED.iter().map(|browser| under(user_home, true, browser));
    plain.chain(confined).filter(|browser| ALWAYS.contains(&browser.name) || browser.user_data_dir.is_dir()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_chrome_chromium_and_whatever_else_has_run() {
        let home = tempfile::tempdir().unwrap();
        for dir in [".config/BraveSoftware/Brave-Browser", "snap/chromium/common/chromium"] {
            std::fs::create_dir_all(home.path().join(dir)).unwrap();
        }
        let found = find(LINUX, &home.path().join(".config"), home.path());
        let names: Vec<_> = found.iter().map(|browser| (browser.name, browser.confined)).collect();
        assert_eq!(names, [("Chrome", false), ("Chromium", false), ("Brave", false), ("Chromium (Snap)", true)]);
    }
}
