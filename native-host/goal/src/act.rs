//! What the loop asks its caller to do, and what the caller tells it of the result.

use serde_json::{Value, json};
use tabclaw_protocol::{Fault, Reply};

const WAIT_MS: u32 = 1000;

#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    Click {
        index: u32,
    },
    Hover {
        index: u32,
    },
    Fill {
        index: u32,
        text: String,
    },
    /// Enter in a field, or where the focus is.
    Enter {
        index: Option<u32>,
    },
    Scroll {
        is_down: bool,
    },
    Back,
    Wait,
    ClearOverlay,
}

impl Act {
    pub fn index(&self) -> Option<u32> {
        match self {
            Self::Click { index } | Self::Hover { index } | Self::Fill { index, .. } => Some(*index),
            Self::Enter { index } => *index,
            _ => None,
        }
    }

    pub fn word(&self) -> &'static str {
        match self {
            Self::Click { .. } => "click",
            Self::Hover { .. } => "hover",
            Self::Fill { .. } => "type",
            Self::Enter { .. } => "enter",
            Self::Scroll { is_down: true } => "scroll_down",
            Self::Scroll { is_down: false } => "scroll_up",
            Self::Back => "back",
            Self::Wait => "wait",
            Self::ClearOverlay => "dismiss",
        }
    }

    /// The ordinary tool that does it, with its arguments.
    pub fn call(&self) -> (&'static str, Value) {
        match self {
            Self::Click { index } => ("chrome_interact_index", json!({ "index": index })),
            Self::Hover { index } => ("chrome_interact_index", json!({ "index": index, "action": "hover" })),
            Self::Fill { index, text } => ("chrome_fill_index", json!({ "index": index, "text": text })),
            Self::Enter { index } => ("chrome_keyboard", json!({ "index": index, "keys": "Enter" })),
            Self::Scroll { is_down } => {
                ("chrome_smart_scroll", json!({ "direction": if *is_down { "down" } else { "up" } }))
            }
            Self::Back => ("chrome_navigate", json!({ "action": "back" })),
            Self::Wait => ("chrome_batch_actions", json!({ "actions": [{ "type": "wait", "durationMs": WAIT_MS }] })),
            Self::ClearOverlay => ("chrome_dismiss_overlay", json!({})),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub fault: Option<Fault>,
    /// The reply's lines.
    pub text: String,
    pub has_effect: bool,
    pub has_navigated: bool,
    /// What went wrong although the input was sent: a failed request, a stopped navigation, an open dialog.
    pub trouble: Option<String>,
}

impl From<Reply> for Outcome {
    fn from(Reply { text, data, fault, .. }: Reply) -> Self {
        let trouble = match () {
            () if data["requiresDialogAction"] == true => {
                Some("a dialog of the browser's is open; chrome_handle_dialog answers it")
            }
            () if data["refused"].is_array() => Some("the page tried to go to a site that is not allowed"),
            () if data["failedRequests"].is_array() => Some("a request that it caused has failed"),
            () if data["settle"]["settled"] == false => Some("the page is still loading"),
            () => None,
        };
        Self {
            has_effect: data["hasEffect"] == true
                || data["committed"] == true
                || data["scrolledPixels"].as_f64().is_some_and(|pixels| pixels != 0.0),
            has_navigated: data["delta"]["isDelta"] == false,
            trouble: trouble.map(Into::into),
            text,
            fault,
        }
    }
}
