//! Who is calling, and what they asked for when they started.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tabclaw_protocol::text::cited;

use crate::{HostPattern, random_hex};

/// What a managed browser needs from its caller's environment, since the hub's is that of whoever came first.
const TRAVELLING: &[&str] = &[
    "TABCLAW_CHROME",
    "TABCLAW_CHROME_ARGS",
    "PATH",
    "DISPLAY",
    "XAUTHORITY",
    "WAYLAND_DISPLAY",
    "XDG_RUNTIME_DIR",
    "XDG_SESSION_TYPE",
    "DBUS_SESSION_BUS_ADDRESS",
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "TZ",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
];

/// What chooses the goal loop's models. A managed browser never gets these.
const FOR_MODELS: &[&str] = &[
    "TYPESAFE_API_KEY",
    "JEV_API_KEY",
    "TYPESAFE_BASE_URL",
    "TYPESAFE_DEFAULT_MODEL",
    "LLM_API_BASE",
    "LLM_API_KEY",
    "LLM_MODEL_ID",
];

/// How adb is found and started, and droidclaw's settings for a screen. A managed browser never gets these.
const FOR_DEVICES: &[&str] = &[
    "ADB_PATH",
    "ANDROID_ADB_SERVER_PORT",
    "ANDROID_SERIAL",
    "ANDROID_HOME",
    "ANDROID_USER_HOME",
    "ADB_VENDOR_KEYS",
    "ADB_LOCAL_TRANSPORT_MAX_PORT",
    "ADB_EMU",
    "ADB_MDNS",
    "ADB_USB",
    "MAX_ELEMENTS",
    "VISION_MODE",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Caller {
    /// The session of calls that name none. It also owns the caller's blank browser.
    pub session: String,
    /// The session outlives the connection, until it has been idle for long.
    pub lasting: bool,
    /// `None` leaves the choice to config.toml.
    pub browser: Option<BrowserKind>,
    pub profile: Option<ProfileName>,
    /// The debugging port of an adopted browser.
    pub cdp: Option<String>,
    /// The one Android device that it may use: a serial, or an address for `adb connect`.
    pub device: Option<String>,
    pub allow: Vec<HostPattern>,
    /// The working folder, for relative paths.
    pub folder: Option<String>,
    pub env: BTreeMap<String, String>,
    /// The person is watching a terminal, so questions go there as well as to the browser's window.
    pub at_terminal: bool,
    /// Nobody is there, so the gate refuses what it would ask about, and no page is handed over.
    pub unattended: bool,
    /// The caller keeps the account of what models cost, so the goal loop must ask none.
    pub without_models: bool,
}

impl Caller {
    pub const VARIABLES: &[&str] = TRAVELLING;
    pub const MODEL_VARIABLES: &[&str] = FOR_MODELS;
    pub const DEVICE_VARIABLES: &[&str] = FOR_DEVICES;

    /// This process, with a session of its own that ends with its connection.
    pub fn this_process() -> Self {
        Self {
            session: Self::new_session(),
            folder: std::env::current_dir().ok().and_then(|dir| dir.into_os_string().into_string().ok()),
            env: TRAVELLING
                .iter()
                .chain(FOR_MODELS)
                .chain(FOR_DEVICES)
                .filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?)))
                .collect(),
            ..Self::default()
        }
    }

    /// A name for a session that cannot outlive this process.
    pub fn new_session() -> String {
        format!("process:{}:{}", std::process::id(), random_hex(6))
    }

    /// The same caller, in a session that every caller who gives this name shares.
    pub fn sharing(self, name: &str) -> Self {
        Self { session: format!("shared:{name}"), lasting: true, ..self }
    }

    /// The process whose connection a session is, if it is one's.
    pub fn process_of(session: &str) -> Option<u32> {
        session.strip_prefix("process:")?.split(':').next()?.parse().ok()
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env.get(name).map(String::as_str).filter(|value| !value.trim().is_empty())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", rename_all = "lowercase")]
pub enum BrowserKind {
    Personal,
    Headed,
    Headless,
    /// One that somebody else started with a debugging port.
    Adopted,
}

impl fmt::Display for BrowserKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Personal => "personal",
            Self::Headed => "headed",
            Self::Headless => "headless",
            Self::Adopted => "adopted",
        })
    }
}

impl FromStr for BrowserKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        [Self::Personal, Self::Headed, Self::Headless, Self::Adopted]
            .into_iter()
            .find(|kind| kind.to_string().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| format!("{} is not a browser; choose personal, headed or headless", cited(text)))
    }
}

impl TryFrom<String> for BrowserKind {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// A profile's name, in lower case and safe as the name of a folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ProfileName(String);

impl ProfileName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for ProfileName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_lowercase();
        let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || " -_.@".contains(letter));
        if is_plain && name.starts_with(char::is_alphanumeric) && name.chars().count() <= 80 {
            return Ok(Self(name));
        }
        Err(format!("{} is not a profile name; use up to 80 letters, digits, spaces and -_.@", cited(text)))
    }
}

impl TryFrom<String> for ProfileName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_name_cannot_leave_its_folder() {
        assert_eq!(" Work 2 ".parse::<ProfileName>().unwrap().as_str(), "work 2");
        for name in ["", "..", ".hidden", "a/b", "a\\b", "c:", "-x", &"x".repeat(81)] {
            assert!(name.parse::<ProfileName>().is_err(), "{name}");
        }
    }

    #[test]
    fn only_a_connection_s_session_names_a_process() {
        let caller = Caller::this_process();
        assert_eq!(Caller::process_of(&caller.session), Some(std::process::id()));
        assert_eq!(Caller::process_of(&caller.sharing("shell").session), None);
    }
}
