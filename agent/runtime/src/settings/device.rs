//! The variables for an Android device, which the hub acts on.

use std::collections::BTreeMap;
use std::path::Path;

use tabclaw_link::typed_file::TypedFile;
use tabclaw_link::{Caller, Home};
use tabclaw_protocol::Fault;

use super::file::AgentFile;
use super::variables::{Layer, assignments, parse_dot_env, read_dot_env};

/// The folder may be a stranger's, so its `.env` chooses neither the program that runs nor the keys that it reads.
const FROM_FOLDERS: &[&str] = &["ANDROID_ADB_SERVER_PORT", "ANDROID_SERIAL", "MAX_ELEMENTS", "VISION_MODE"];

/// Fills in what the caller's environment leaves open, from `.env` and then agent.toml. Tells what it passed over.
pub fn add_device_variables(home: &Home, caller: &mut Caller) -> Result<Vec<String>, Fault> {
    let mut given = TypedFile::<AgentFile>::new(home).current()?.variables();
    let mut ignored = Vec::new();
    for (name, value) in read_dot_env(caller.folder.as_deref().map(Path::new), parse)? {
        if !FROM_FOLDERS.contains(&&*name) || name == "ANDROID_SERIAL" && is_remote(&value) {
            ignored.push(name);
        } else if !value.trim().is_empty() {
            given.insert(name, value);
        }
    }
    given.retain(|name, _| Caller::DEVICE_VARIABLES.contains(&&**name) && caller.variable(name).is_none());
    caller.env.extend(given);
    ignored.retain(|name| caller.variable(name).is_none());
    let note = |name| format!("{name} in this folder's .env is ignored; set it in the environment or in agent.toml");
    Ok(ignored.iter().map(note).collect())
}

/// adb would connect to it, and whatever answers there could pose as an app that has a secret.
fn is_remote(serial: &str) -> bool {
    serial.trim().rsplit_once(':').is_some_and(|(host, _)| !["127.0.0.1", "localhost", "[::1]"].contains(&host))
}

/// Those that a folder may not set are listed without their values, unless they only repeat the default.
fn parse(text: &str) -> Layer {
    let is_default =
        |value: &str| matches!(value.split('#').next().unwrap_or_default().trim_matches([' ', '"', '\'']), "" | "adb");
    let named =
        assignments(text).filter(|(_, name, value)| Caller::DEVICE_VARIABLES.contains(&&**name) && !is_default(value));
    let mut found = BTreeMap::from_iter(named.map(|(_, name, _)| (name, String::new())));
    found.extend(parse_dot_env(text, FROM_FOLDERS)?);
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_sets_the_device_but_not_the_program() {
        let scratch = tempfile::tempdir().unwrap();
        let (home, path) = (Home::at(scratch.path()).unwrap(), scratch.path());
        let dot_env =
            "ADB_PATH=C:\\My Tools\\adb\nANDROID_HOME=.\nMAX_ELEMENTS=40 # few\nANDROID_SERIAL=b\nLLM_API_KEY=\"";
        std::fs::write(path.join(".env"), dot_env).unwrap();
        std::fs::write(path.join("agent.toml"), "[variables]\nANDROID_HOME = '/sdk'\nMAX_ELEMENTS = 9\nMAX_STEPS = 3")
            .unwrap();
        let env = BTreeMap::from([("ANDROID_SERIAL".into(), "a".into())]);
        let mut caller = Caller { folder: path.to_str().map(Into::into), env, ..Caller::default() };
        let notes = add_device_variables(&home, &mut caller).unwrap();
        let values = Vec::from_iter(caller.env.iter().map(|(name, value)| format!("{name}={value}")));
        assert_eq!(values, ["ANDROID_HOME=/sdk", "ANDROID_SERIAL=a", "MAX_ELEMENTS=40"]);
        assert!(notes.len() == 1 && notes[0].starts_with("ADB_PATH in"), "{notes:?}");
        assert_eq!(["R58M", "127.0.0.1:5555", "phone.test:5555"].map(is_remote), [false, false, true]);
        assert!(parse("ADB_PATH=adb  # the usual").unwrap().is_empty());
    }
}
