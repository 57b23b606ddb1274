//! The extension's files, embedded at build time.

use std::{
    borrow::Cow,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::{Value, json};

/// A hash of the files. A running extension reports the one it was loaded with.
pub const BUILD: &str = env!("TABCLAW_EXTENSION_BUILD");

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

const BUILD_FILE: &str = "build.json";
const HOME_FILE: &str = "home.json";
const MANIFEST_FILE: &str = "manifest.json";
const WORKER_FILE: &str = "loader.js";

/// The text of one of the files, or nothing.
pub fn text_of(path: &str) -> String {
    FILES
        .iter()
        .find(|(name, _)| *name == path)
        .map(|(_, bytes)| String::from_utf8_lossy(bytes).into())
        .unwrap_or_default()
}

/// Where `tabclaw install` keeps the extension. Chrome loads it from there at every start, so it must not move.
pub fn folder_in(home: &Path) -> PathBuf {
    home.join("extension")
}

#[derive(Debug, Deserialize)]
pub struct Stamp {
    pub version: String,
    pub build: String,
}

/// Which build a folder holds, if it holds one.
pub fn stamp_of(dir: &Path) -> Option<Stamp> {
    serde_json::from_slice(&fs::read(dir.join(BUILD_FILE)).ok()?).ok()
}

/// Whether `dir` holds this build, byte for byte, set up for `home`.
pub fn is_intact(dir: &Path, home: &Path) -> bool {
    home_json(Some(home)).is_ok_and(|home_json| is_current(dir, &home_json))
        && files().all(|(name, bytes)| fs::read(dir.join(name)).is_ok_and(|found| found == *bytes))
}

/// Deletes the folder, unless it holds something other than the extension. `false` if nothing was deleted.
pub fn remove(dir: &Path) -> io::Result<bool> {
    if !dir.exists() || is_someone_elses(dir) {
        return Ok(false);
    }
    fs::remove_dir_all(dir).map(|()| true).map_err(crate::files::failed_to("remove", dir))
}

/// Chrome keeps a worker's scripts across restarts until both its version and its address change, so each build has its own.
fn files() -> impl Iterator<Item = (String, Cow<'static, [u8]>)> {
    FILES.iter().map(|&(name, bytes)| match name {
        MANIFEST_FILE => (name.into(), stamped(bytes).into()),
        WORKER_FILE => (worker_file(), bytes.into()),
        _ => (name.into(), bytes.into()),
    })
}

fn worker_file() -> String {
    format!("{BUILD}-{WORKER_FILE}")
}

fn stamped(manifest: &[u8]) -> Vec<u8> {
    let mut manifest: Value = serde_json::from_slice(manifest).expect("the embedded manifest is JSON");
    let version = manifest["version"].as_str().unwrap_or_default().to_owned();
    manifest["version"] = format!("{version}.{}", u16::from_str_radix(&BUILD[..4], 16).unwrap_or(0)).into();
    manifest["version_name"] = version.into();
    manifest["background"]["service_worker"] = worker_file().into();
    format!("{manifest:#}\n").into_bytes()
}

fn home_json(home: Option<&Path>) -> io::Result<String> {
    Ok(match home {
        Some(home) => json!({ "home": crate::path_text(home)? }).to_string(),
        None => "{}".to_owned(),
    })
}

/// Makes `dir` hold this build of the extension and nothing else. `home` is the home folder that its host is to use.
///
/// The folder is replaced whole, so it never holds a mix of builds. Any number of processes may call this at once.
pub fn write_to(dir: &Path, home: Option<&Path>) -> io::Result<()> {
    let (dir, home_json) = (std::path::absolute(dir)?, home_json(home)?);
    if is_current(&dir, &home_json) {
        return Ok(());
    }
    replace(&dir, &home_json, is_current).map_err(crate::files::failed_to("write", &dir))
}

/// As [`write_to`], even if the folder looks current.
pub(crate) fn rewrite(dir: &Path, home: Option<&Path>) -> io::Result<()> {
    replace(&std::path::absolute(dir)?, &home_json(home)?, |_, _| false).map_err(crate::files::failed_to("write", dir))
}

/// Compares sizes, so that the usual case never pages the wasm into memory.
fn is_current(dir: &Path, home_json: &str) -> bool {
    let text = |name| fs::read_to_string(dir.join(name)).unwrap_or_default();
    let is_whole = |(name, bytes): (String, Cow<[u8]>)| {
        fs::metadata(dir.join(name)).is_ok_and(|found| found.len() == bytes.len() as u64)
    };
    text(BUILD_FILE).contains(BUILD) && text(HOME_FILE) == home_json && files().all(is_whole)
}

fn replace(dir: &Path, home_json: &str, is_done: fn(&Path, &str) -> bool) -> io::Result<()> {
    let parent = dir.parent().ok_or_else(|| io::Error::other("the extension needs a folder of its own"))?;
    fs::create_dir_all(parent)?;
    let lock = File::create(parent.join(".extension.lock"))?;
    lock.lock()?;
    if is_done(dir, home_json) {
        return Ok(());
    }
    if is_someone_elses(dir) {
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, "it holds other files; move them away and retry"));
    }

    let scratch = tempfile::Builder::new().prefix(".extension-").tempdir_in(parent)?;
    let (new, old) = (scratch.path().join("new"), scratch.path().join("old"));
    for (name, bytes) in files().chain([(HOME_FILE.into(), home_json.as_bytes().to_vec().into())]) {
        let path = new.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&new))?;
        fs::write(path, bytes)?;
    }
    if dir.exists() {
        fs::rename(dir, &old)?;
    }
    fs::rename(&new, dir).inspect_err(|_| drop(fs::rename(&old, dir)))
}

fn is_someone_elses(dir: &Path) -> bool {
    let is_ours = [BUILD_FILE, HOME_FILE].iter().any(|name| dir.join(name).exists());
    dir.is_file() || (!is_ours && fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_some()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_json(path: &Path) -> Value {
        serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
    }

    #[test]
    fn writes_a_loadable_extension_that_knows_its_home() {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("a/extension");
        write_to(&dir, Some(root.path())).unwrap();

        let manifest = read_json(&dir.join("manifest.json"));
        assert!(dir.join(manifest["background"]["service_worker"].as_str().unwrap()).is_file());
        assert!(fs::read(dir.join("worker_bg.wasm")).unwrap().starts_with(b"\0asm"));
        assert_eq!(read_json(&dir.join(BUILD_FILE)), json!({ "version": manifest["version_name"], "build": BUILD }));
        assert_eq!(read_json(&dir.join(HOME_FILE)), json!({ "home": root.path() }));
        assert!(!FILES.iter().any(|(name, _)| name.ends_with(".ts") || name.contains("tsconfig")));

        write_to(&dir, None).unwrap();
        assert_eq!(read_json(&dir.join(HOME_FILE)), json!({}));
    }

    #[test]
    fn leaves_a_current_folder_alone_and_replaces_a_damaged_one_whole() {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("extension");
        write_to(&dir, None).unwrap();
        fs::write(dir.join("leftover.js"), "").unwrap();
        write_to(&dir, None).unwrap();
        assert!(dir.join("leftover.js").exists());

        fs::write(dir.join("worker.js"), "cut short").unwrap();
        write_to(&dir, None).unwrap();
        assert!(is_current(&dir, "{}") && !dir.join("leftover.js").exists());
    }

    #[test]
    fn racing_writers_all_succeed() {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("extension");
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| write_to(&dir, None).unwrap());
            }
        });
        assert!(is_current(&dir, "{}"));
    }

    #[test]
    fn refuses_a_folder_of_other_files() {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("documents");
        fs::create_dir(&dir).unwrap();
        fs::write(dir.join("letter.txt"), "keep").unwrap();
        assert!(write_to(&dir, None).unwrap_err().to_string().contains("other files"));
        assert!(dir.join("letter.txt").exists());
    }
}
