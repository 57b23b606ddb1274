//! The steps that only an Android device has, or that it takes in its own way.

use serde_json::json;
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::cited;

use super::Run;
use crate::{Step, Verb};

impl Run<'_> {
    pub(super) async fn take_on_device(&mut self, step: &Step) -> Result<(), Fault> {
        let value = step.value.as_str();
        if step.point.is_some() {
            self.press(step, json!({})).await?;
        }
        let (tool, arguments) = match step.verb {
            Verb::LaunchApp => ("android_open", json!({ "app": self.app })),
            Verb::Launch => ("android_open", json!({ "app": value })),
            Verb::Settings => ("android_open", json!({ "settings": value.trim().to_lowercase() })),
            Verb::Home => ("android_key", json!({ "key": "home" })),
            Verb::Keyevent => ("android_key", json!({ "key": value })),
            Verb::Swipe => ("android_swipe", json!({ "direction": Some(value).filter(|it| !it.is_empty()) })),
            Verb::Clipboard => ("android_clipboard", json!({ "action": "set", "text": value })),
            Verb::Paste => ("android_clipboard", json!({ "action": "paste" })),
            _ => ("android_shell", json!({ "command": value })),
        };
        let reply = self.call(tool, arguments).await?;
        self.notes.extend(reply.data["output"].as_str().map(str::trim).filter(|it| !it.is_empty()).map(cited));
        Ok(())
    }

    /// A screen holds only what is in view, so the words are looked for below, and then above.
    pub(super) async fn scroll_near(&mut self, words: &str) -> bool {
        for direction in ["down", "up"] {
            if self.call("android_scroll", json!({ "direction": direction, "until": words })).await.is_ok() {
                return true;
            }
        }
        false
    }
}
