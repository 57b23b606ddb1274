//! One call on a device: its dealings with the gate, what its session remembers, and looking at the screen.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use tabclaw_engine::geometry::Rect;
use tabclaw_engine::registry::Registry;
use tabclaw_link::{Caller, random_hex};
use tabclaw_protocol::consent::{Grant, Stake};
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::{Fault, FaultKind};

use crate::adb::{Command, Device};
use crate::screen::Screen;
use crate::screen::masks::MASK;
use crate::tools::webview::OpenWebView;

/// A dump fails now and then while one screen gives way to the next.
const DUMP_ATTEMPTS: usize = 3;
/// A dump takes over a second, so a program's next step may use one that has only just ended.
const FRESH: Duration = Duration::from_millis(250);

/// What a call asks of the gate.
#[derive(Debug)]
pub enum Need {
    App(String),
    /// The same, with nobody asked.
    OpenApp(String),
    /// Answered with the address in full.
    Site(String),
    Grant(Grant),
    Press {
        app: String,
        stake: Stake,
    },
    /// Answered with its value.
    Secret {
        app: String,
        name: String,
    },
}

pub trait Gate: Sync {
    fn ask(&self, need: Need) -> BoxFuture<'_, Result<String, Fault>>;
}

pub struct Settings {
    pub most_lines: Option<u32>,
    /// A screen with no lines is answered with a picture.
    pub falls_back_to_picture: bool,
}

impl Settings {
    pub fn of(caller: &Caller) -> Result<Self, Fault> {
        let wrong =
            |given| Fault::bad_arguments(format!("MAX_ELEMENTS is {}", cited(given)), "Set it to a number from 1");
        let count = |given| str::trim(given).parse().ok().filter(|count| *count > 0).ok_or_else(|| wrong(given));
        Ok(Self {
            most_lines: caller.variable("MAX_ELEMENTS").map(count).transpose()?,
            falls_back_to_picture: caller
                .variable("VISION_MODE")
                .is_none_or(|it| !it.trim().eq_ignore_ascii_case("off")),
        })
    }
}

/// What a session knows of its device.
#[derive(Default)]
pub struct Memory {
    pub serial: Option<String>,
    /// One that a call has just opened, for the hub to take.
    pub webview: Option<OpenWebView>,
    pub(crate) registry: Registry,
    pub(crate) last: Option<Arc<Screen>>,
    /// When the last dump ended, if that was an action's.
    pub(crate) acted: Option<Instant>,
    /// The same, if it was a survey's.
    pub(crate) surveyed: Option<Instant>,
    /// Scrolling down has just changed nothing.
    pub(crate) is_at_end: bool,
    /// In place of the device's, where that is out of reach.
    pub(crate) clipboard: Option<String>,
    /// The screen's pixels for each of the last picture's.
    pub(crate) picture_scale: Option<u32>,
    /// The fields that got a secret, by app and handle. The hub knows a secret only whole, and an app may cut it.
    pub(crate) private_fields: HashSet<(String, u32)>,
}

impl Memory {
    /// An index of one device must not stand for a line of another.
    pub fn turn_to(&mut self, serial: &str) {
        if self.serial.as_deref() != Some(serial) {
            let registry = Registry::starting_at(self.registry.next_index());
            *self = Self { serial: Some(serial.into()), registry, ..Self::default() };
        }
    }
}

pub struct Phone<'a> {
    pub device: Device,
    pub gate: &'a dyn Gate,
    pub memory: &'a mut Memory,
    pub settings: Settings,
    /// For the audit log: the app that the call worked in, and the controls that got input.
    pub app: String,
    pub targets: Vec<String>,
}

impl Phone<'_> {
    /// The time that the person takes is not the call's.
    pub(crate) async fn ask(&mut self, need: Need) -> Result<String, Fault> {
        let began = Instant::now();
        let answer = self.gate.ask(need).await;
        self.device.deadline += began.elapsed();
        answer
    }

    pub(crate) async fn admit(&mut self, app: &str) -> Result<(), Fault> {
        self.app = app.into();
        self.ask(Need::App(app.into())).await.map(drop)
    }

    /// The screen as it is now, whoever's it is. Each dump has a file of its own, so no old one can be taken for it.
    pub(crate) async fn dump(&mut self) -> Result<Arc<Screen>, Fault> {
        (self.memory.acted, self.memory.surveyed) = (None, None);
        let mut attempt = 0;
        let mut screen = loop {
            attempt += 1;
            let file = format!("/data/local/tmp/tabclaw-{}.xml", random_hex(6));
            let dump = Command::new("uiautomator dump").arg(&file).then("; cat").arg(&file).then("2>/dev/null; rm -f");
            let said = self.device.read(dump.arg(&file)).await?.text();
            let (why, is_lasting) = match said.find("<hierarchy").map(|start| Screen::parse(&said[start..])) {
                Some(Ok(screen)) => break screen,
                Some(Err(why)) => (format!("its XML is broken ({})", clipped(&why, 120)), false),
                None => dump_failure(&said),
            };
            if is_lasting || attempt == DUMP_ATTEMPTS {
                let next = "Read it again, or work from android_screenshot with points";
                return Err(Fault::new(FaultKind::Device, format!("The screen cannot be read: {why}"), next));
            }
        };
        if screen.app.is_empty() {
            screen = self.blank_screen().await?;
        }
        let is_private = |element| self.memory.private_fields.contains(&(screen.app.clone(), element));
        let private =
            screen.entries.iter_mut().filter(|entry| entry.line.takes_text() && is_private(entry.line.handle.element));
        private.filter_map(|entry| entry.line.value.as_mut()).for_each(|value| *value = MASK.into());
        Ok(screen.into())
    }

    /// The screen of an app that is allowed.
    pub(crate) async fn look(&mut self) -> Result<Arc<Screen>, Fault> {
        let mut screen = self.dump().await?;
        if self.ask(Need::OpenApp(screen.app.clone())).await.is_err() {
            self.admit(&screen.app).await?;
            // The person may have taken long.
            screen = self.dump().await?;
        }
        self.admit(&screen.app).await?;
        Ok(self.memory.last.insert(screen).clone())
    }

    /// The screen that input is about to go to.
    pub(crate) async fn look_before(&mut self) -> Result<Arc<Screen>, Fault> {
        let since = self.memory.surveyed.take();
        self.look_unless_fresh(since).await
    }

    pub(crate) async fn look_unless_fresh(&mut self, since: Option<Instant>) -> Result<Arc<Screen>, Fault> {
        match self.memory.last.clone().filter(|_| since.is_some_and(|since| since.elapsed() < FRESH)) {
            Some(screen) => self.admit(&screen.app).await.map(|()| screen),
            None => self.look().await,
        }
    }

    /// For input that needs no lines, which is all that works on a map or a video. False if there are none to be had.
    pub(crate) async fn look_or_feel(&mut self) -> Result<(Arc<Screen>, bool), Fault> {
        match self.look_before().await {
            Err(fault) if fault.kind == FaultKind::Device => {
                let blank = self.blank_screen().await?;
                self.admit(&blank.app).await?;
                // What was last seen of the app is the best guess at what a press would do.
                Ok((self.memory.last.clone().filter(|last| last.app == blank.app).unwrap_or(blank.into()), false))
            }
            outcome => outcome.map(|screen| (screen, true)),
        }
    }

    async fn blank_screen(&self) -> Result<Screen, Fault> {
        let said = self.device.read(Command::new("wm size")).await?.text();
        // An override follows the physical size.
        let size = said.split_whitespace().rev().find_map(|word| word.split_once('x'));
        let side = |digits: &str| digits.parse::<u32>().map_or(0.0, f64::from);
        let window = size.map(|(width, height)| Rect::from([0.0, 0.0, side(width), side(height)]));
        Ok(Screen::blank(self.foreground().await?, window.unwrap_or_default()))
    }

    /// The package of the app in front.
    pub(crate) async fn foreground(&self) -> Result<String, Fault> {
        if let Some(app) = focused_app(&self.device.read(Command::new("dumpsys window")).await?.text()) {
            return Ok(app.into());
        }
        let said = self.device.read(Command::new("dumpsys activity activities")).await?.text();
        let resumed = said.lines().filter(|row| row.contains("ResumedActivity")).find_map(package_in);
        let asleep = || Fault::new(FaultKind::Device, "No app is in front", "Wake and unlock the device");
        resumed.map(Into::into).ok_or_else(asleep)
    }
}

/// Why a dump gave no XML, and whether another would end the same.
fn dump_failure(said: &str) -> (String, bool) {
    let (why, is_lasting) = match () {
        () if said.contains("idle state") => ("it never comes to rest, as with a video or an animation", true),
        () if said.contains("null root") => ("it has no window, so it may be off, locked or changing", false),
        () if said.contains("already registered") => ("another automation tool, such as Appium, holds it", false),
        () if said.contains("not found") => ("the device has no uiautomator", true),
        () if said.trim().is_empty() => ("uiautomator ended without a word", false),
        () => return (format!("uiautomator said {}", cited(said.trim())), false),
    };
    (why.into(), is_lasting)
}

/// The package in a row that has `package/activity`.
pub(crate) fn package_in(row: &str) -> Option<&str> {
    let mut packages = row.split([' ', '{', '=']).filter_map(|word| Some(word.split_once('/')?.0));
    packages.find(|package| tabclaw_link::app_url(package).is_some())
}

/// The shade and the lock screen lie over an activity that stays resumed.
fn focused_app(windows: &str) -> Option<&str> {
    windows.lines().filter(|row| row.contains("mCurrentFocus=")).find_map(|row| {
        let is_system = ["NotificationShade", "StatusBar", "Keyguard"].iter().any(|name| row.contains(name));
        package_in(row).or(is_system.then_some("com.android.systemui"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_in_focus_names_the_app() {
        let rows = "  mCurrentFocus=null\n  mCurrentFocus=Window{1f u0 com.a.b/com.a.b.Main}";
        assert_eq!(focused_app(rows), Some("com.a.b"));
        assert_eq!(focused_app("mCurrentFocus=Window{1f u0 NotificationShade}"), Some("com.android.systemui"));
        assert_eq!(focused_app("mCurrentFocus=Window{1f u0 PopupWindow:3e}"), None);
    }
}
