//! Carries the built extension inside the binary, and sets it up in the person's browsers.

mod browsers;
pub mod extension;
pub mod host;

use std::{io, path::Path};

use browsers::Browser;

/// What [`install`] sets up.
#[derive(Clone, Copy, Debug)]
pub struct Setup<'a> {
    /// Where the extension is kept. Chrome loads it from there at every start, so it must not move.
    pub extension_dir: &'a Path,
    /// The home folder that the host is to use, if the platform's default will not do.
    pub home: Option<&'a Path>,
    /// The `tabclaw` binary.
    pub exe: &'a Path,
    /// Register for the browser started with this `--user-data-dir`, in place of the usual ones.
    pub user_data_dir: Option<&'a Path>,
}

/// Writes the extension, registers the host, and says what is left for the person to do.
pub fn install(setup: Setup) -> io::Result<String> {
    extension::write_to(setup.extension_dir, setup.home)?;
    let folder = path_text(setup.extension_dir)?;
    let mut lines = vec![format!("Wrote the extension to {folder}")];

    let mut failures = Vec::new();
    let browsers = targets(setup)?;
    for Browser { name, user_data_dir, confined } in &browsers {
        match host::register_in(user_data_dir, setup.exe) {
            Ok(()) => lines.push(format!("Registered for {name}: {}", host::manifest_path(user_data_dir).display())),
            Err(error) => {
                lines.push(format!("Not registered for {name}: {error}"));
                failures.push(error);
            }
        }
        if *confined {
            lines.push("  Its sandbox may not let it start Tabclaw; if so, use a build from a .deb or .rpm.".into());
        }
    }
    if failures.len() == browsers.len() {
        return Err(failures.swap_remove(0));
    }

    lines.push(format!(
        "\nNow open chrome://extensions in your browser, and:\n  \
         1. Turn on \"Developer mode\".\n  \
         2. Click \"Load unpacked\".\n  \
         3. Choose {folder}\n\n\
         `tabclaw status` then lists the browser. Give your MCP client the command: {} mcp",
        path_text(setup.exe)?
    ));
    Ok(lines.join("\n"))
}

fn targets(setup: Setup) -> io::Result<Vec<Browser>> {
    let only = |name, dir: &Path| Ok(vec![Browser { name, user_data_dir: dir.to_owned(), confined: false }]);
    if let Some(dir) = setup.user_data_dir {
        return only("your browser", dir);
    }
    if cfg!(windows) {
        return only("Chrome, Chromium and Edge", setup.extension_dir.parent().unwrap_or(setup.extension_dir));
    }
    let (config_dir, user_home) = dirs::config_dir().zip(dirs::home_dir()).ok_or_else(|| {
        io::Error::other("cannot find your home folder; set HOME, or name the browser's folder with --user-data-dir")
    })?;
    let known = if cfg!(target_os = "macos") { browsers::MACOS } else { browsers::LINUX };
    Ok(browsers::find(known, &config_dir, &user_home))
}

/// An absolute path as JSON can hold it.
fn path_text(path: &Path) -> io::Result<String> {
    std::path::absolute(path)?.into_os_string().into_string().map_err(|_| {
        io::Error::other(format!("Chrome cannot use {}: the path is not valid Unicode; rename it", path.display()))
    })
}

fn while_writing(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use serde_json::{Value, json};
    use tabclaw_protocol::wire::EXTENSION_ID;

    use super::*;

    #[test]
    fn registers_the_host_for_this_extension_alone_and_names_the_folder_to_load() {
        let root = tempfile::tempdir().unwrap();
        let (extension_dir, profile) = (root.path().join("extension"), root.path().join("a \"browser\""));
        let exe = Path::new("/opt/tab claw/tabclaw");
        let text = install(Setup { extension_dir: &extension_dir, home: None, exe, user_data_dir: Some(&profile) });

        assert!(text.unwrap().contains(&format!("3. Choose {}", extension_dir.display())));
        let manifest: Value = serde_json::from_slice(&fs::read(host::manifest_path(&profile)).unwrap()).unwrap();
        assert_eq!(manifest["path"], json!(exe));
        assert_eq!(manifest["allowed_origins"], json!([format!("chrome-extension://{EXTENSION_ID}/")]));
    }

    #[test]
    fn fails_with_the_path_when_no_browser_could_be_registered() {
        let root = tempfile::tempdir().unwrap();
        let (extension_dir, file) = (root.path().join("extension"), root.path().join("a-file"));
        fs::write(&file, "").unwrap();
        let setup = Setup { extension_dir: &extension_dir, home: None, exe: &file, user_data_dir: Some(&file) };
        assert!(install(setup).unwrap_err().to_string().contains("a-file"));
    }
}
