//! Finding Chrome, and its command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tabclaw_link::{BrowserKind, Caller};
use tabclaw_protocol::{Fault, FaultKind};
use tokio::process::Command;

use crate::config::Config;

const NAMES: &[&str] = &[
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "chrome",
    "microsoft-edge",
    "brave-browser",
];

const PLACES: &[&str] = &[
    "/opt/google/chrome/chrome",
    "/usr/bin/chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
];

const WINDOWS_ROOTS: &[&str] = &["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"];
const WINDOWS_PLACES: &[&str] = &[r"Google\Chrome\Application\chrome.exe", r"Microsoft\Edge\Application\msedge.exe"];

const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    // Branded Chrome wants this for `Extensions.loadUnpacked`.
    "--enable-unsafe-extension-debugging",
    // No bar, which would take height from the viewport.
    "--silent-debugger-extension-api",
    "--disable-infobars",
    "--window-size=1280,800",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--hide-crash-restore-bubble",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    // The system's keyring may prompt, or hang where there is no desktop.
    "--password-store=basic",
    "--use-mock-keychain",
];

const HEADLESS_FLAGS: &[&str] = &[
    "--headless",
    "--mute-audio",
    // Nobody sees the tab strip, and animating it takes CPU from the page. Pages still animate.
    "--animation-duration-scale=0",
    "--screen-info={1920x1080}",
    // Report a mouse. Without one, menus styled under `@media (hover: hover)` never open.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

const DISABLED_FEATURES: &[&str] = &[
    "Translate",
    "MediaRouter",
    "OptimizationHints",
    // Web pages that Chrome preloads for its own address bar. They take more CPU than the rest of its start.
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "PreloadTopChromeWebUI",
];

pub fn find_chrome(caller: &Caller, config: &Config) -> Result<PathBuf, Fault> {
    let search_path =
        caller.variable("PATH").map(OsString::from).or_else(|| std::env::var_os("PATH")).unwrap_or_default();
    let on_path = |name: &str| {
        let file = format!("{name}{}", if name.ends_with(".exe") { "" } else { std::env::consts::EXE_SUFFIX });
        std::env::split_paths(&search_path).map(|dir| dir.join(&file)).find(|path| path.is_absolute() && path.is_file())
    };
    if let Some(chosen) = caller.variable("TABCLAW_CHROME").or(config.chrome.as_deref()) {
        return Ok(
            on_path(chosen).unwrap_or_else(|| Path::new(caller.folder.as_deref().unwrap_or_default()).join(chosen))
        );
    }
    let roots = || WINDOWS_ROOTS.iter().filter_map(std::env::var_os);
    let on_windows = WINDOWS_PLACES.iter().flat_map(|place| roots().map(move |root| Path::new(&root).join(place)));
    let mut usual = PLACES.iter().map(PathBuf::from).chain(on_windows);
    NAMES.iter().find_map(|name| on_path(name)).or_else(|| usual.find(|path| path.is_file())).ok_or_else(|| {
        Fault::new(
            FaultKind::NoBrowser,
            "No Chrome or Chromium was found",
            "Install one, or set TABCLAW_CHROME to its executable",
        )
    })
}

pub fn build(program: &Path, kind: BrowserKind, user_data_dir: &Path, caller: &Caller, config: &Config) -> Command {
    let extra = match caller.variable("TABCLAW_CHROME_ARGS") {
        Some(flags) => flags.split_whitespace().collect(),
        None => config.chrome_args.iter().map(String::as_str).collect::<Vec<_>>(),
    };
    let mut command = Command::new(program);
    for name in Caller::VARIABLES.iter().chain(Caller::MODEL_VARIABLES) {
        command.env_remove(name);
    }
    command.envs(caller.env.iter().filter(|(name, _)| Caller::VARIABLES.contains(&name.as_str()))).args(FLAGS);
    if kind == BrowserKind::Headless {
        command.args(HEADLESS_FLAGS);
    }
    // SAFETY: geteuid has no preconditions.
    #[cfg(unix)]
    if unsafe { libc::geteuid() } == 0 {
        // Chrome refuses to run as root with its sandbox on. The second flag hides the bar that warns of the first.
        command.args(["--no-sandbox", "--test-type"]);
    }
    // Of a repeated flag Chrome takes only the last, so the lists are merged.
    let theirs = extra.iter().filter_map(|flag| flag.strip_prefix("--disable-features="));
    let disabled = theirs.chain(DISABLED_FEATURES.iter().copied()).collect::<Vec<_>>().join(",");
    let mut folder = OsString::from("--user-data-dir=");
    folder.push(user_data_dir);
    command.args(extra).arg(format!("--disable-features={disabled}")).arg(folder).arg("about:blank");
    command
}
