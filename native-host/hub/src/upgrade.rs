//! After an upgrade: the hub makes way for the new binary, and the extension is rewritten and reloaded.

use std::time::SystemTime;

use tabclaw_installer::extension::{self, BUILD};
use tabclaw_installer::record::Record;
use tabclaw_link::{locked, own_exe};
use tabclaw_protocol::VERSION;
use tabclaw_protocol::wire::Hello;

use crate::Hub;
use crate::pipeline::MAX_CALLS;
use crate::profiles::Profiles;

/// Tells this binary's file from one that has taken its place.
pub type ExeStamp = Option<(SystemTime, u64)>;

pub fn exe_stamp() -> ExeStamp {
    let found = own_exe().ok()?.metadata().ok()?;
    Some((found.modified().ok()?, found.len()))
}

/// By their numbers. A pre-release counts as its release.
pub fn is_newer(version: &str, than: &str) -> bool {
    let numbers = |version: &str| -> Vec<u64> {
        version.split(['.', '-', '+']).take(3).map(|part| part.parse().unwrap_or(0)).collect()
    };
    numbers(version) > numbers(than)
}

impl Hub {
    pub fn is_binary_replaced(&self) -> bool {
        exe_stamp() != self.exe_stamp
    }

    /// Whether to end, so that a client of this version starts a newer hub. It never does so at the cost of work.
    pub fn should_make_way(&self, client_version: &str) -> bool {
        let is_needed = !self.is_background
            || self.call_slots.available_permits() < MAX_CALLS
            || locked(&self.http_callers).len() > 1
            || self.browsers.all().iter().any(|browser| browser.is_managed());
        !is_needed && (is_newer(client_version, VERSION) || self.is_binary_replaced())
    }

    /// Whether a personal profile's extension must reload. It is true at most once for each profile and build.
    pub fn wants_reload(&self, hello: &Hello) -> bool {
        let (Some(installed), Ok(mut all)) = (self.refresh_extension(), Profiles::read(&self.home)) else {
            return false;
        };
        let before = all.profiles.entry(hello.profile_id.clone()).or_default().build.replace(installed.clone());
        if before.as_ref() == Some(&installed) {
            return false;
        }
        // A worker reads its build from its folder, so one that has outlived a rewrite may report the new build.
        all.write(&self.home).is_ok() && (before.is_some() || hello.build != installed)
    }

    /// Brings the installed folder up to this binary, unless a newer or another binary has the say. Gives its build.
    pub fn refresh_extension(&self) -> Option<String> {
        let folder = extension::folder_in(self.home.dir());
        let found = extension::stamp_of(&folder)?;
        let is_installed_binary = || {
            let record = Record::read(self.home.dir()).ok().flatten();
            record.is_some_and(|record| own_exe() == Ok(record.exe)) && !self.is_binary_replaced()
        };
        if found.build == BUILD || !(is_newer(VERSION, &found.version) || is_installed_binary()) {
            return Some(found.build);
        }
        let is_written = extension::write_to(&folder, Some(self.home.dir())).is_ok();
        self.log.note(if is_written { "extension rewritten" } else { "extension could not be rewritten" });
        Some(if is_written { BUILD.into() } else { found.build })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_number() {
        assert!(is_newer("0.10.0", "0.9.9") && is_newer("1.0.0-rc.1", "0.9.0") && is_newer("0.1.0", "nonsense"));
        assert!(!is_newer("0.1.0", "0.1.0") && !is_newer("0.1.0", "0.2.0") && !is_newer("", "0.1.0"));
    }
}
