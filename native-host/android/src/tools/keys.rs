//! `android_key`.

use tabclaw_protocol::android::Key;
use tabclaw_protocol::text::{cited, nearest};
use tabclaw_protocol::{Fault, Reply};

use super::Outcome;
use crate::Phone;
use crate::adb::Command;
use crate::report::After;

/// Keys that belong to the system. They work over any app, or an agent could never leave one that is not allowed.
const SYSTEM_KEYS: &[(&str, u32)] = &[
    ("back", 4),
    ("home", 3),
    ("recents", 187),
    ("app_switch", 187),
    ("volume_up", 24),
    ("volume_down", 25),
    ("volume_mute", 164),
    ("power", 26),
    ("sleep", 223),
    ("wakeup", 224),
];
const APP_KEYS: &[(&str, u32)] = &[
    ("enter", 66),
    ("tab", 61),
    ("space", 62),
    ("delete", 67),
    ("backspace", 67),
    ("escape", 111),
    ("menu", 82),
    ("search", 84),
    ("up", 19),
    ("down", 20),
    ("left", 21),
    ("right", 22),
    ("center", 23),
    ("page_up", 92),
    ("page_down", 93),
    ("play_pause", 85),
    ("next", 87),
    ("previous", 88),
];
const ENTER_CODES: [u32; 2] = [66, 160];
/// The centre key, the space bar, and the gamepad buttons that stand for them.
const PRESSING_CODES: [u32; 9] = [23, 62, 96, 98, 99, 100, 106, 107, 108];
const LARGEST_CODE: u32 = 999;

fn code_of(given: &str) -> Outcome<u32> {
    let name = given.trim().to_lowercase().replace([' ', '-'], "_");
    let name =
        ["keycode_", "dpad_", "media_", "arrow"].iter().fold(&*name, |name, start| name.trim_start_matches(start));
    let known = || SYSTEM_KEYS.iter().chain(APP_KEYS);
    let named = known().find(|(own, _)| *own == name).map(|(_, code)| *code);
    named.or(name.parse().ok().filter(|code| *code <= LARGEST_CODE)).ok_or_else(|| {
        let near = nearest(name, known().map(|(own, _)| *own)).map(|near| format!("The nearest is {near}. "));
        Fault::bad_arguments(
            format!("{} is not a key", cited(given)),
            near.unwrap_or_default() + "A key code up to 999 works too",
        )
    })
}

impl Phone<'_> {
    pub(super) async fn key(&mut self, asked: &Key) -> Outcome {
        let code = code_of(&asked.key.0)?;
        let (did, keyevent) = (format!("pressed {}", cited(&asked.key.0)), Command::new("input keyevent").arg(code));
        if SYSTEM_KEYS.iter().any(|(_, own)| *own == code) {
            return self.system_key(did, keyevent).await;
        }
        let (mut screen, is_read) = self.look_or_feel().await?;
        if let Some(index) = asked.index {
            let field = self.entry(&screen, index)?.clone();
            screen = self.focus(&screen, &field).await?;
        }
        if ENTER_CODES.contains(&code) || PRESSING_CODES.contains(&code) {
            self.vet(&screen, |it| it.keyed(ENTER_CODES.contains(&code))).await?;
        }
        self.device.send(keyevent).await?;
        Ok(self.conclude(did, &screen, is_read).await)
    }

    async fn system_key(&mut self, did: String, keyevent: Command) -> Outcome<Reply> {
        let before = self.glance().await;
        self.device.send(keyevent).await?;
        Ok(match before {
            After::Seen(before) => self.conclude(did, &before, true).await,
            _ => {
                let after = self.glance().await;
                self.report(did, None, &after, None)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_has_several_spellings() {
        assert_eq!(
            ["Enter", "KEYCODE_DPAD_CENTER", "ArrowUp", "volume up", " 279"].map(|key| code_of(key).unwrap()),
            [66, 23, 19, 24, 279]
        );
        assert!(code_of("bakc").unwrap_err().next.contains("back") && code_of("4; id").is_err());
    }
}
