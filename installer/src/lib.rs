//! Carries the built extension inside the binary, and sets Tabclaw up in the person's browsers and MCP clients.

pub mod browsers;
pub mod clients;
pub mod extension;
mod files;
pub mod host;
pub mod record;
mod skill;

use std::io;
use std::path::{Path, PathBuf};

use browsers::Browser;
use clients::{Client, Launch, Places};
use record::{Host, Record};

/// What [`install`] sets up.
#[derive(Clone, Copy, Debug)]
pub struct Setup<'a> {
    /// Tabclaw's home folder.
    pub home: &'a Path,
    /// It is not the platform's default, so clients must be told of it.
    pub is_home_chosen: bool,
    /// The `tabclaw` binary.
    pub exe: &'a Path,
    /// Register for the browser started with this `--user-data-dir`, in place of the usual ones.
    pub user_data_dir: Option<&'a Path>,
    pub clients: &'a [Client],
}

/// One step that fails does not keep the others from being done.
#[derive(Debug, Default)]
pub struct Outcome {
    pub done: Vec<String>,
    pub failed: Vec<String>,
}

impl Outcome {
    /// Whether the step succeeded.
    fn note(&mut self, subject: &str, step: io::Result<String>) -> bool {
        let (lines, text) = match &step {
            Ok(said) => (&mut self.done, said.clone()),
            Err(error) => (&mut self.failed, error.to_string()),
        };
        lines.push(format!("{subject}: {text}"));
        step.is_ok()
    }

    fn note_removal(&mut self, step: io::Result<Option<String>>) {
        match step {
            Ok(said) => self.done.extend(said),
            Err(error) => self.failed.push(error.to_string()),
        }
    }
}

/// Writes the extension, registers the host and adds the server to clients. What earlier runs set up is kept current.
pub fn install(setup: Setup) -> io::Result<Outcome> {
    let mut record = Record::read(setup.home)?.unwrap_or_default();
    let folder = extension::folder_in(setup.home);
    if !extension::is_intact(&folder, setup.home) {
        extension::rewrite(&folder, Some(setup.home))?;
    }
    let mut outcome = Outcome { done: vec![format!("Extension: {}", folder.display())], failed: Vec::new() };
    record.exe = path_text(setup.exe)?.into();
    register_hosts(setup, &mut record, &mut outcome)?;
    add_clients(setup, &mut record, &mut outcome)?;
    record.write(setup.home)?;
    Ok(outcome)
}

fn register_hosts(setup: Setup, record: &mut Record, outcome: &mut Outcome) -> io::Result<()> {
    let mut wanted = match setup.user_data_dir.filter(|_| !cfg!(windows)) {
        Some(dir) => vec![Browser { name: "Your browser", user_data_dir: std::path::absolute(dir)?, confined: false }],
        None => browsers::usual(setup.home)?,
    };
    // A browser whose folder has been deleted is forgotten.
    let folder_of = |host: &Host| host.manifest.ancestors().nth(2).filter(|dir| dir.is_dir()).map(Path::to_owned);
    record.hosts.retain(|host| folder_of(host).is_some());
    for user_data_dir in record.hosts.iter().filter_map(folder_of) {
        if wanted.iter().all(|browser| browser.user_data_dir != user_data_dir) {
            wanted.push(Browser { name: "Registered earlier", user_data_dir, confined: false });
        }
    }
    for Browser { name, user_data_dir, confined } in wanted {
        let manifest = host::manifest_path(&user_data_dir);
        let step = host::register_in(&user_data_dir, setup.exe).map(|()| manifest.display().to_string());
        if outcome.note(name, step) && record.hosts.iter().all(|known| known.manifest != manifest) {
            record.hosts.push(Host { browser: name.into(), manifest });
        }
        if confined {
            outcome.done.push(format!("  {}.", browsers::CONFINED_REMEDY));
        }
    }
    Ok(())
}

fn add_clients(setup: Setup, record: &mut Record, outcome: &mut Outcome) -> io::Result<()> {
    let home = setup.is_home_chosen.then(|| path_text(setup.home)).transpose()?;
    let launch = Launch { command: path_text(setup.exe)?, args: vec!["mcp".into()], home };
    // An entry that the person has since deleted is not put back unasked.
    let mut wanted: Vec<Places> =
        record.clients.iter().filter(|places| !matches!(places.entry(), Ok(None))).cloned().collect();
    for client in setup.clients {
        let places = client.places()?;
        if !wanted.contains(&places) {
            wanted.push(places);
        }
    }
    let own_skill = skill::own_copy(setup.home);
    for places in wanted {
        let name = places.client.word();
        if !outcome.note(name, places.add(&launch)) {
            continue;
        }
        let by_hand = || Ok(format!("skill: to use it, zip the folder of {} and upload that", own_skill.display()));
        outcome.note(name, places.skill.as_ref().map_or_else(by_hand, |file| skill::install(file, setup.home)));
        if !record.clients.contains(&places) {
            record.clients.push(places);
        }
    }
    skill::install(&own_skill, setup.home).map(drop)
}

/// Takes back what [`install`] did. Without its record, as when the home folder was deleted, it looks in the usual places.
pub fn uninstall(home: &Path) -> io::Result<Outcome> {
    let (manifests, clients): (Vec<_>, Vec<_>) = match Record::read(home)? {
        Some(record) => (record.hosts.into_iter().map(|host| host.manifest).collect(), record.clients),
        None => (
            browsers::usual(home)?.iter().map(|browser| host::manifest_path(&browser.user_data_dir)).collect(),
            Client::ALL.into_iter().map(Client::places).collect::<io::Result<_>>()?,
        ),
    };
    let mut outcome = Outcome::default();
    let removed = |path: &Path, was_there: bool| was_there.then(|| format!("Removed {}", path.display()));
    for places in &clients {
        outcome.note_removal(places.take_out());
    }
    let skills: std::collections::BTreeSet<_> = clients.iter().filter_map(|places| places.skill.as_ref()).collect();
    for file in skills {
        outcome.note_removal(skill::uninstall(file, home));
    }
    for manifest in &manifests {
        outcome.note_removal(host::unregister(manifest).map(|was_there| removed(manifest, was_there)));
    }
    let folder = extension::folder_in(home);
    outcome.note_removal(extension::remove(&folder).map(|was_there| removed(&folder, was_there)));
    if outcome.failed.is_empty() {
        skill::uninstall(&skill::own_copy(home), home)?;
        files::remove(&Record::path(home))?;
    }
    Ok(outcome)
}

/// The user's home folder, and the one that holds programs' settings.
fn user_folders() -> io::Result<(PathBuf, PathBuf)> {
    dirs::home_dir().zip(dirs::config_dir()).ok_or_else(|| io::Error::other("cannot find your home folder; set HOME"))
}

/// An absolute path as JSON can hold it.
fn path_text(path: &Path) -> io::Result<String> {
    std::path::absolute(path)?.into_os_string().into_string().map_err(|_| {
        io::Error::other(format!("Chrome cannot use {}: the path is not valid Unicode; rename it", path.display()))
    })
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    fn setup<'a>(home: &'a Path, exe: &'a str, browser: &'a Path) -> Setup<'a> {
        Setup { home, is_home_chosen: true, exe: Path::new(exe), user_data_dir: Some(browser), clients: &[] }
    }

    #[test]
    fn a_moved_binary_is_registered_again_wherever_the_old_one_was() {
        let root = tempfile::tempdir().unwrap();
        let (first, second) = (root.path().join("a \"browser\""), root.path().join("b"));
        install(setup(root.path(), "/old/tabclaw", &first)).unwrap();
        install(setup(root.path(), "/tab claw/tabclaw", &second)).unwrap();
        let manifests = [first, second].map(|dir| host::manifest_path(&dir));
        for manifest in &manifests {
            assert_eq!(host::program_in(manifest).unwrap(), Path::new("/tab claw/tabclaw"));
        }
        assert_eq!(uninstall(root.path()).unwrap().done.len(), 3);
        assert!(manifests.iter().all(|manifest| !manifest.exists()));
    }

    #[test]
    fn a_browser_that_cannot_be_registered_is_named() {
        let root = tempfile::tempdir().unwrap();
        let file = root.path().join("a-file");
        fs::write(&file, "").unwrap();
        assert!(install(setup(root.path(), "/tabclaw", &file)).unwrap().failed[0].contains("a-file"));
    }
}
