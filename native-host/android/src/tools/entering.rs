//! The routes by which text gets into the focused field.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use super::Outcome;
use crate::Phone;
use crate::adb::{Command, Device};

/// So many fit a command however they are quoted or encoded.
pub const LETTERS_AT_ONCE: usize = 500;
const KEYS_AT_ONCE: usize = 250;
const KEYBOARD: &str = "com.android.adbkeyboard/.AdbIME";
const DELETE: u32 = 67;
const FORWARD_DELETE: u32 = 112;
pub const PASTE: u32 = 279;

pub enum Route {
    Keys,
    /// ADBKeyBoard, in place of the keyboard that is named.
    Keyboard(String),
    /// With what it held.
    Clipboard(String),
}

/// A line feed would be Enter and a tab would move the focus, so neither is typed as a key.
fn has_key(letter: char) -> bool {
    matches!(letter, ' '..='~')
}

fn parts(text: &str) -> Vec<String> {
    Vec::from_iter(text.chars()).chunks(LETTERS_AT_ONCE).map(String::from_iter).collect()
}

/// The arguments of `input text`, which reads `%s` as a space and has no escape, so a real one is typed in two.
fn key_runs(text: &str) -> Vec<String> {
    let runs = text.replace("%s", "%\0s");
    runs.split('\0').flat_map(parts).map(|run| run.replace(' ', "%s")).collect()
}

/// Puts the person's keyboard or clipboard back, even if the call is cancelled.
struct Restoring(Option<(Device, Command)>);

impl Restoring {
    async fn finish(mut self) -> Outcome<()> {
        let Some((device, command)) = self.0.take() else { return Ok(()) };
        device.renewed().send(command).await
    }
}

impl Drop for Restoring {
    fn drop(&mut self) {
        if let Some((device, command)) = self.0.take() {
            tokio::spawn(async move { device.renewed().send(command).await });
        }
    }
}

impl Phone<'_> {
    /// Chosen before the field is touched, so that a refusal leaves it as it was. Any app can read the clipboard.
    pub(super) async fn route(&self, text: &str, is_secret: bool) -> Outcome<Route> {
        if text.contains('\0') {
            return Err(Fault::bad_arguments("The text holds a NUL", "Take it out"));
        }
        let Some(hard) = text.chars().find(|letter| !has_key(*letter)) else { return Ok(Route::Keys) };
        if self.device.read(Command::new("ime list -s")).await?.text().lines().any(|row| row.trim() == KEYBOARD) {
            let current = self.device.read(Command::new("settings get secure default_input_method")).await?;
            return Ok(Route::Keyboard(current.text().trim().into()));
        }
        if let Some(held) = self.device_clipboard().await?.filter(|_| !is_secret) {
            return Ok(Route::Clipboard(held));
        }
        let what = if is_secret { "the secret".into() } else { cited(&hard.to_string()) };
        Err(Fault::new(
            FaultKind::Unusable,
            format!("This device's `input` has no key for {what}, so nothing was typed"),
            format!(
                "The person can install ADBKeyBoard and run `adb shell ime enable {KEYBOARD}`. In a web page, use android_webview"
            ),
        ))
    }

    pub(super) async fn enter(&mut self, text: &str, route: Route) -> Outcome<()> {
        let device = self.device.clone();
        match route {
            Route::Keys => {
                for run in key_runs(text) {
                    device.send(Command::new("input text").arg(run)).await?;
                }
                Ok(())
            }
            Route::Keyboard(usual) => {
                let restoring =
                    Restoring((usual != KEYBOARD).then(|| (device.clone(), Command::new("ime set").arg(usual))));
                if restoring.0.is_some() {
                    device.send(Command::new("ime set").arg(KEYBOARD)).await?;
                    // A dump ends when the screen has come to rest, and by then the keyboard listens.
                    self.look().await?;
                }
                for part in parts(text) {
                    let broadcast = Command::new("am broadcast -a ADB_INPUT_B64 -p com.android.adbkeyboard --es msg");
                    device.send(broadcast.arg(BASE64_STANDARD.encode(part))).await?;
                }
                restoring.finish().await
            }
            Route::Clipboard(held) => {
                let set = |text: &str| Command::new("cmd clipboard set-text").arg(text);
                let restoring =
                    Restoring((held.chars().count() <= LETTERS_AT_ONCE).then(|| (device.clone(), set(&held))));
                for part in parts(text) {
                    device.send(set(&part).then("&& input keyevent").arg(PASTE)).await?;
                }
                restoring.finish().await
            }
        }
    }

    /// Deletes on both sides, since a tap leaves the cursor anywhere and older versions cannot select all.
    pub(super) async fn erase(&self, letters: usize) -> Outcome<()> {
        let keys = [vec![DELETE; letters], vec![FORWARD_DELETE; letters]].concat();
        for keys in keys.chunks(KEYS_AT_ONCE) {
            self.device.send(Command::new("input keyevent").args(keys)).await?;
        }
        Ok(())
    }

    /// The End key stops at the end of a line. With Ctrl, which older versions cannot send, it goes to the last.
    pub(super) async fn move_to_end(&self) -> Outcome<()> {
        self.device.send(Command::new("input keycombination 113 123 >/dev/null 2>&1; input keyevent 123")).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_typeable_text_passes_a_real_shell_and_input_s_rule() {
        let mut random = fastrand::Rng::with_seed(11);
        let mut letter = || {
            if random.bool() {
                random.char(' '..='~')
            } else {
                random.choice("%s '\"\\$`!".chars().collect::<Vec<_>>()).unwrap()
            }
        };
        for length in (0..60).chain([LETTERS_AT_ONCE * 3]) {
            let text = String::from_iter((0..length).map(|_| letter()));
            let command = Command::new("printf '%s\\n'").args(key_runs(&text));
            let output = std::process::Command::new("sh").args(["-c", command.line().unwrap()]).output().unwrap();
            let typed: String =
                String::from_utf8(output.stdout).unwrap().lines().map(|run| run.replace("%s", " ")).collect();
            assert_eq!(typed, text);
        }
    }
}
