//! Which files an agent may have read.

use std::path::{Component, Path, PathBuf};

use tabclaw_link::Home;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use crate::files::{DOWNLOADS, unreadable};

pub struct Folders {
    home: PathBuf,
    working: Option<PathBuf>,
    /// The user's own folder, whose hidden files hold keys and browser profiles.
    user: Option<PathBuf>,
    /// The downloads, and the folders in config.toml.
    others: Vec<PathBuf>,
}

impl Folders {
    pub fn new(home: &Home, working: Option<&str>, configured: &[String]) -> Self {
        let user = dirs::home_dir();
        let expanded = |folder: &String| match (folder.strip_prefix("~/"), &user) {
            (Some(below), Some(user)) => user.join(below),
            _ => folder.into(),
        };
        let downloads = dirs::download_dir().or_else(|| Some(user.as_ref()?.join("Downloads")));
        let others = configured.iter().map(expanded).chain(downloads).collect();
        Self { home: home.dir().into(), working: working.map(Into::into), user, others }
    }

    /// The file's real path, with links followed.
    pub fn locate(&self, given: &str) -> Result<PathBuf, Fault> {
        let path = self.working.clone().unwrap_or_default().join(given);
        if path.is_relative() {
            let cause = format!("{} is relative, and this caller has no working folder", cited(given));
            return Err(Fault::bad_arguments(cause, "Give the full path"));
        }
        match path.canonicalize() {
            Ok(real) => {
                self.check(&real, given)?;
                // Opening a named pipe or a device could block for ever.
                if real.is_file() { Ok(real) } else { Err(unreadable(&path, "it is not a regular file")) }
            }
            Err(error) => {
                // Whether a closed file exists is not told either.
                let existing = path.ancestors().find_map(|above| above.canonicalize().ok()).unwrap_or_default();
                self.check(&existing, given).and(Err(unreadable(&path, error)))
            }
        }
    }

    fn check(&self, real: &Path, given: &str) -> Result<(), Fault> {
        let refuse = |place: &str, next: &str| {
            Err(Fault::new(FaultKind::Refused, format!("{} is {place}, which is closed to agents", cited(given)), next))
        };
        let below = |folder: &Path| real.strip_prefix(folder.canonicalize().ok()?).ok();
        if let Some(inside) = below(&self.home) {
            let is_open = inside.starts_with(Home::FILES) || inside.starts_with(DOWNLOADS);
            return if is_open { Ok(()) } else { refuse("in Tabclaw's home folder", "Choose a file elsewhere") };
        }
        // Some clients start their servers in the root or the user's folder, which nobody chose to open.
        let user = self.user.as_ref().and_then(|user| user.canonicalize().ok());
        let opens = |folder: &PathBuf| {
            let Some((inside, folder)) = below(folder).zip(folder.canonicalize().ok()) else { return false };
            let is_wide = user.as_ref().is_some_and(|user| user.starts_with(&folder));
            folder.parent().is_some() && !(is_wide && inside.components().any(holds_settings))
        };
        if self.working.iter().chain(&self.others).any(opens) {
            return Ok(());
        }
        let next = "The person can copy it to the working folder, or name its folder under `folders` in config.toml";
        refuse("outside the working folder and the downloads, or among the user's hidden files", next)
    }
}

fn holds_settings(part: Component<'_>) -> bool {
    let name = part.as_os_str().to_string_lossy();
    name.starts_with('.') || name == "Library" || name == "AppData"
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_the_working_folder_and_named_ones_are_open() {
        let scratch = tempfile::tempdir().unwrap();
        let at = |path: &str| scratch.path().join(path);
        let files = [
            "me/work/a",
            "me/work/.b",
            "me/named/a",
            "me/.ssh/key",
            "me/a",
            "me/work/home/token",
            "me/work/home/files/a",
        ];
        for file in files.map(at) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let kind = |working: PathBuf, given: &str| {
            let (home, user, others) = (at("me/work/home"), Some(at("me")), vec![at("me/named")]);
            Folders { home, working: Some(working), user, others }.locate(given).err().map(|fault| fault.kind)
        };
        let refused = Some(FaultKind::Refused);
        for given in ["a", ".b", "../named/a", "home/files/a"] {
            assert_eq!(kind(at("me/work"), given), None, "{given}");
        }
        for given in ["../a", "../missing", "../.ssh/key", "home/token", "home/files/../token"] {
            assert_eq!(kind(at("me/work"), given), refused, "{given}");
        }
        assert_eq!([kind(at("me"), "a"), kind(at("me"), ".ssh/key")], [None, refused]);
        assert_eq!(kind("/".into(), at("me/a").to_str().unwrap()), refused);
        assert_eq!([kind(at("me/work"), "missing"), kind(at("me/work"), ".")], [Some(FaultKind::Io); 2]);
        #[cfg(unix)]
        for (link, target) in [("x", "me/a"), ("y", "me/work/home/token")] {
            std::os::unix::fs::symlink(at(target), at("me/work").join(link)).unwrap();
            assert_eq!(kind(at("me/work"), link), refused);
        }
    }
}
