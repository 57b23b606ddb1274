//! MCP clients: where each keeps its servers and skills, and adding Tabclaw there or taking it out.

mod json;
mod toml;

use std::path::{Path, PathBuf};
use std::{env, io};

use serde::{Deserialize, Serialize};

use crate::{files, skill};

/// The server's name in every client.
const SERVER: &str = "tabclaw";
const HOME_VARIABLE: &str = "TABCLAW_HOME";
const REMOTE_ENTRY: &str = "its `tabclaw` server is set up by address, not as a command";
const BOM: &str = "\u{feff}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    Vscode,
    Gemini,
}

/// How a client starts the server.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    /// `TABCLAW_HOME`, which clients do not pass on by themselves.
    pub home: Option<String>,
}

/// One client's files on this machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Places {
    pub client: Client,
    pub config: PathBuf,
    /// Claude Desktop takes skills by upload alone.
    pub skill: Option<PathBuf>,
}

impl Client {
    pub const ALL: [Self; 6] =
        [Self::ClaudeCode, Self::ClaudeDesktop, Self::Codex, Self::Cursor, Self::Vscode, Self::Gemini];

    pub fn word(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::ClaudeDesktop => "claude-desktop",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Vscode => "vscode",
            Self::Gemini => "gemini",
        }
    }

    pub(crate) fn places(self) -> io::Result<Places> {
        let (user, config_dir) = crate::user_folders()?;
        let moved = |variable| env::var_os(variable).and_then(|dir| std::path::absolute(dir).ok());
        let shared_skills = Some(user.join(".agents").join("skills"));
        let (config, skills) = match self {
            Self::ClaudeCode => match moved("CLAUDE_CONFIG_DIR") {
                Some(dir) => (dir.join(".claude.json"), Some(dir.join("skills"))),
                None => (user.join(".claude.json"), Some(user.join(".claude").join("skills"))),
            },
            Self::ClaudeDesktop => (claude_desktop_dir(&config_dir).join("claude_desktop_config.json"), None),
            Self::Codex => (moved("CODEX_HOME").unwrap_or(user.join(".codex")).join("config.toml"), shared_skills),
            Self::Cursor => (user.join(".cursor").join("mcp.json"), shared_skills),
            Self::Vscode => (config_dir.join("Code").join("User").join("mcp.json"), shared_skills),
            Self::Gemini => (user.join(".gemini").join("settings.json"), shared_skills),
        };
        Ok(Places { client: self, config, skill: skills.as_deref().map(skill::file_in) })
    }

    fn json_form(self) -> Option<json::Form> {
        match self {
            Self::Codex => None,
            Self::Vscode => Some(json::Form { servers: "servers", is_typed: true }),
            Self::ClaudeCode | Self::Cursor => Some(json::Form { servers: "mcpServers", is_typed: true }),
            Self::ClaudeDesktop | Self::Gemini => Some(json::Form { servers: "mcpServers", is_typed: false }),
        }
    }

    fn entry(self, text: &str) -> Result<Option<Launch>, String> {
        let text = text.trim_start_matches(BOM);
        self.json_form().map_or_else(|| toml::entry(text), |form| form.entry(text))
    }

    fn with(self, text: &str, launch: &Launch) -> Result<String, String> {
        edit(text, |text| self.json_form().map_or_else(|| toml::with(text, launch), |form| form.with(text, launch)))
    }

    fn without(self, text: &str) -> Result<String, String> {
        edit(text, |text| self.json_form().map_or_else(|| toml::without(text), |form| form.without(text)))
    }
}

/// The Microsoft Store's build has a roaming folder of its own.
fn claude_desktop_dir(config_dir: &Path) -> PathBuf {
    let store = dirs::data_local_dir().map(|dir| dir.join(r"Packages\Claude_pzs8sxrjxfjjc\LocalCache\Roaming\Claude"));
    store.filter(|dir| cfg!(windows) && dir.is_dir()).unwrap_or_else(|| config_dir.join("Claude"))
}

/// Keeps the byte-order mark and the kind of line end.
fn edit(text: &str, change: impl FnOnce(&str) -> Result<String, String>) -> Result<String, String> {
    let (mark, body) = text.strip_prefix(BOM).map_or(("", text), |body| (BOM, body));
    let changed = change(body)?;
    let is_crlf = body.contains("\r\n") && body.matches('\n').count() == body.matches("\r\n").count();
    Ok(mark.to_owned() + &if is_crlf { changed.replace("\r\n", "\n").replace('\n', "\r\n") } else { changed })
}

impl Places {
    /// Tabclaw's entry in the client's configuration.
    pub fn entry(&self) -> io::Result<Option<Launch>> {
        self.client.entry(&files::read(&self.config)?.unwrap_or_default()).map_err(|why| self.unusable(why))
    }

    /// Adds the server, or points its entry at this binary and keeps the person's own flags. Says what it did.
    pub(crate) fn add(&self, wanted: &Launch) -> io::Result<String> {
        let before = files::read(&self.config)?;
        let text = before.as_deref().unwrap_or_default();
        let found = self.client.entry(text).map_err(|why| self.unusable(why))?;
        let launch = match &found {
            Some(found) if found.args.first() == wanted.args.first() => {
                Launch { args: found.args.clone(), home: wanted.home.clone().or(found.home.clone()), ..wanted.clone() }
            }
            _ => wanted.clone(),
        };
        let place = self.config.display();
        if found.as_ref() == Some(&launch) {
            return Ok(format!("already in {place}"));
        }
        let after = self.client.with(text, &launch).map_err(|why| self.unusable(why))?;
        let backup = files::backup_of(&self.config);
        if before.is_some() {
            files::write(&backup, text)?;
        }
        files::write(&self.config, &after)?;
        let kept = before.map(|_| format!(" (backup: {})", backup.display())).unwrap_or_default();
        Ok(format!("added to {place}{kept}; restart the client"))
    }

    /// A file that nobody has changed since gets its exact bytes back. Says what it did, if anything.
    pub(crate) fn take_out(&self) -> io::Result<Option<String>> {
        let Some(text) = files::read(&self.config)? else { return Ok(None) };
        let Some(launch) = self.client.entry(&text).map_err(|why| self.unusable(why))? else { return Ok(None) };
        let backup = files::backup_of(&self.config);
        let original = files::read(&backup)?;
        let earlier = original.as_deref().unwrap_or_default();
        let said = format!("Removed the server from {}", self.config.display());
        if self.client.entry(earlier) == Ok(None) && self.client.with(earlier, &launch).as_ref() == Ok(&text) {
            if original.is_some() {
                files::write(&self.config, earlier)?;
            }
            files::remove(if original.is_some() { &backup } else { &self.config })?;
            return Ok(Some(said));
        }
        let after = self.client.without(&text).map_err(|why| self.unusable(why))?;
        files::write(&backup, &text)?;
        files::write(&self.config, &after)?;
        Ok(Some(format!("{said} (backup: {})", backup.display())))
    }

    fn unusable(&self, why: String) -> io::Error {
        io::Error::other(format!("{} was left alone: {why}", self.config.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch() -> Launch {
        Launch { command: r#"C:\a "b"\茶.exe"#.into(), args: vec!["mcp".into()], home: Some("/it's here".into()) }
    }

    const JSON: &[&str] = &[
        "",
        "// keep: nothing yet\n",
        "{}",
        r#"{"keep":1e400,"mcpServers":{"keep2":{"command":"x"}},"servers":{}}"#,
        "{\n\t// keep a\n\t\"mcpServers\": { /* keep b */\n\t\t\"keep\": {}, // keep c\n\t},\n}\n",
        "{\n  \"mcpServers\": {\n    // keep a\n  },\n  \"servers\": {\n    \"keep\": {} // keep b\n  }\n}",
    ];

    const TOML: &[&str] = &[
        "",
        "# keep: nothing yet",
        "model = 'keep' # keep a\n\n# keep b\n[mcp_servers.keep]\ncommand = 'x'\n\n[other]\nkeep = 1\n# keep c\n",
        "mcp_servers = { keep = { command = 'x' } } # keep a\n",
        "mcp_servers.keep.command = 'x'\n[mcp_servers_not]\n",
        "# keep a\n[mcp_servers] # keep b\n",
    ];

    #[test]
    fn the_entry_comes_and_goes_and_all_else_stays_however_the_file_was_saved() {
        for client in Client::ALL {
            let samples = if client == Client::Codex { TOML } else { JSON };
            let saved = |text: &&str| [text.to_string(), format!("{BOM}{text}"), text.replace('\n', "\r\n")];
            for before in samples.iter().flat_map(saved) {
                assert_eq!(client.entry(&before), Ok(None), "{before}");
                let added = client.with(&before, &launch()).unwrap();
                assert_eq!(client.entry(&added), Ok(Some(launch())), "{added}");
                assert_eq!(client.with(&added, &launch()).unwrap(), added);
                let removed = client.without(&added).unwrap();
                assert_eq!(client.entry(&removed), Ok(None), "{removed}");
                for after in [added, removed] {
                    assert_eq!(after.matches("keep").count(), before.matches("keep").count(), "{before}\n{after}");
                    assert_eq!(after.starts_with(BOM), before.starts_with(BOM));
                    assert!(!before.contains('\r') || !after.replace("\r\n", "").contains('\n'), "{after:?}");
                }
            }
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_edited_rightly() {
        for (client, sample) in [(Client::Cursor, JSON[4]), (Client::Codex, TOML[2])] {
            for cut in 0..sample.len() {
                for text in [sample[..cut].to_owned(), format!("{}{}", &sample[..cut], &sample[cut + 1..])] {
                    if let Ok(added) = client.with(&text, &launch()) {
                        assert_eq!(client.entry(&added), Ok(Some(launch())), "{text}\n{added}");
                    }
                }
            }
        }
    }

    #[test]
    fn what_cannot_be_edited_safely_is_named() {
        let cases = [
            (Client::Cursor, "{\n\"a\": 1\n\"b\": 2}", "line"),
            (Client::Cursor, "[]", "not a JSON object"),
            (Client::Cursor, r#"{"mcpServers": []}"#, "`mcpServers` is not an object"),
            (Client::Cursor, r#"{"mcpServers": {}, "mcpServers": {}}"#, "twice"),
            (Client::Cursor, r#"{"mcpServers": {"tabclaw": {"url": "x"}}}"#, "by address"),
            (Client::Codex, "\na = ", "line 2"),
            (Client::Codex, "mcp_servers = 1", "`mcp_servers` is not a table"),
            (Client::Codex, "[mcp_servers.tabclaw]\nurl = 'x'", "by address"),
        ];
        for (client, text, expected) in cases {
            let why = client.with(text, &launch()).unwrap_err();
            assert!(why.contains(expected), "{why}");
        }
    }
}
