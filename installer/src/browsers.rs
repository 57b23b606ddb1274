//! Where Chromium-based browsers keep their user data, which is where they look for hosts.

use std::path::{Path, PathBuf};

/// Under `HKCU\Software`. Other browsers on Windows fall back on Chrome's key.
pub const REGISTRY_KEYS: [&str; 3] = [r"Google\Chrome", "Chromium", r"Microsoft\Edge"];

/// A browser's name, and its folder under the user's configuration folder.
type Known = (&'static str, &'static str);

pub const LINUX: &[Known] = &[
    ("Chrome", "google-chrome"),
    ("Chromium", "chromium"),
    ("Chrome Beta", "google-chrome-beta"),
    ("Chrome Dev", "google-chrome-unstable"),
    ("Chrome for Testing", "google-chrome-for-testing"),
    ("Edge", "microsoft-edge"),
    ("Brave", "BraveSoftware/Brave-Browser"),
    ("Vivaldi", "vivaldi"),
];

pub const MACOS: &[Known] = &[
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
];

#[derive(Debug)]
pub struct Browser {
    pub name: &'static str,
    pub user_data_dir: PathBuf,
    pub confined: bool,
}

/// The browsers to register for, among `known`.
pub fn find(known: &[Known], config_dir: &Path, user_home: &Path) -> Vec<Browser> {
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
