//! `android_clipboard`. Most devices keep theirs from adb, and the session then has its own.

use serde_json::json;
use tabclaw_protocol::android::{Clipboard, ClipboardAction};
use tabclaw_protocol::text::{clipped, quoted};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::Outcome;
use super::entering::{LETTERS_AT_ONCE, PASTE};
use crate::Phone;
use crate::adb::Command;
use crate::screen::masks::masked;

const LONGEST_SHOWN: usize = 10_000;

impl Phone<'_> {
    pub(super) async fn device_clipboard(&self) -> Outcome<Option<String>> {
        let output = self.device.read(Command::new("cmd clipboard get-text")).await?;
        let text = output.text();
        let is_absent = output.status != 0
            || ["No shell command implementation", "Unknown command"].iter().any(|it| text.starts_with(it));
        Ok((!is_absent).then(|| text.strip_suffix('\n').unwrap_or(&text).into()))
    }

    /// Says where the text went.
    pub(super) async fn set_clipboard(&mut self, text: &str) -> Outcome<&'static str> {
        if text.chars().count() <= LETTERS_AT_ONCE && self.device_clipboard().await?.is_some() {
            self.device.send(Command::new("cmd clipboard set-text").arg(text)).await?;
            if self.device_clipboard().await?.as_deref() == Some(text) {
                self.memory.clipboard = None;
                return Ok("copied to the device's clipboard");
            }
        }
        self.memory.clipboard = Some(text.into());
        Ok("copied to this session's own clipboard, which pasting types; the device's cannot take it")
    }

    /// What the person copied may come from anywhere, so it takes the grant of the app in front.
    pub(super) async fn clipboard_text(&mut self) -> Outcome<Option<String>> {
        if self.memory.clipboard.is_some() {
            return Ok(self.memory.clipboard.clone());
        }
        self.admit(&self.foreground().await?).await?;
        self.device_clipboard().await
    }

    pub(super) async fn clipboard(&mut self, asked: &Clipboard) -> Outcome {
        match asked.action {
            ClipboardAction::Set => {
                self.admit(&self.foreground().await?).await?;
                let said = self.set_clipboard(&asked.text).await?;
                Ok(Reply::new(said, json!({ "isOnDevice": self.memory.clipboard.is_none() })))
            }
            ClipboardAction::Get => {
                let closed = || {
                    Fault::new(
                        FaultKind::Unusable,
                        "This device keeps its clipboard from adb",
                        "Paste it into a field, and read that",
                    )
                };
                let text = clipped(&masked(&self.clipboard_text().await?.ok_or_else(closed)?, ""), LONGEST_SHOWN);
                Ok(Reply::new(quoted(&text), json!({ "text": text, "isOnDevice": self.memory.clipboard.is_none() })))
            }
            ClipboardAction::Paste => {
                let screen = self.look_before().await?;
                let field = self.field(&screen, asked.index)?;
                if let Some(text) = self.memory.clipboard.clone() {
                    return self.type_into(&screen, field, &text, false, false).await;
                }
                let (did, ready) =
                    (format!("pressed Paste in {}", self.name(field)), self.focus(&screen, field).await?);
                self.device.send(Command::new("input keyevent").arg(PASTE)).await?;
                Ok(self.conclude(did, &ready, true).await)
            }
        }
    }
}
