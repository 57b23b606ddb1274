//! One line of a snapshot, and its written form.

use std::fmt::Write;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use tabclaw_protocol::Index;
use tabclaw_protocol::text::{clipped, quoted};

use crate::facts::Attributes;
use crate::geometry::Rect;

/// An element of one document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Handle {
    pub document: u32,
    pub element: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Control,
    #[default]
    Text,
    Media,
    /// The lines after it that are indented further lie inside it.
    Container,
    Frame,
}

/// The row or card that a line is in. Its words tell one "Delete" from the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub element: u32,
    pub texts: Vec<String>,
    /// Words after a button tend to be its result rather than its subject.
    pub opens_with_button: bool,
    /// Its markup calls it a row, a list item or an article.
    pub is_record: bool,
}

/// One of many like items in a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repeat {
    pub list: Handle,
    pub item: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Line {
    pub handle: Handle,
    /// Tells equal texts of one element apart.
    pub occurrence: u32,
    pub kind: Kind,
    pub role: &'static str,
    pub name: String,
    pub value: Option<String>,
    pub href: Option<String>,
    /// Words such as `checked` and `sort=ascending`. Page text never goes here.
    pub states: Vec<String>,
    /// More page text under a label, such as a placeholder.
    pub notes: Vec<(&'static str, String)>,
    /// For a block of text, how its first piece starts: that is where to press.
    pub text_start: Option<String>,
    /// What a flattened card shows in place of role and name.
    pub card_text: Option<String>,
    pub tag: String,
    pub attributes: Attributes,
    pub rect: Rect,
    pub depth: usize,
    pub row: Option<Arc<Row>>,
    pub repeat: Option<Repeat>,
    /// The list item or article around it, which may flatten to one line.
    pub card: Option<Handle>,
    /// The fixed layer or dialog around it.
    pub layer: Option<Handle>,
    pub on_screen: bool,
    /// A modal keeps a person from using it.
    pub behind_modal: bool,
    pub focused: bool,
    pub ambient: bool,
    /// It lies inside what the selector matched.
    pub matched: bool,
    /// A frame that is listed only because something in it may have been asked for.
    pub passage: bool,
}

/// How much of a line to write.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub most_letters: Option<usize>,
    /// Shorten what is off screen, to spend the reader's attention on what a person would see.
    pub brief_off_screen: bool,
    pub html: bool,
}

const LETTERS_ON_SCREEN: usize = 1500;
const LETTERS_OFF_SCREEN: usize = 100;
const HREF_LETTERS: usize = 100;

impl Line {
    pub fn has_state(&self, state: &str) -> bool {
        self.states.iter().any(|own| own == state)
    }

    pub fn note(&self, label: &str) -> Option<&str> {
        self.notes.iter().find(|(own, _)| *own == label).map(|(_, text)| text.as_str())
    }

    pub fn is_interactive(&self) -> bool {
        self.kind == Kind::Control || self.has_state("clickable")
    }

    pub fn takes_text(&self) -> bool {
        matches!(self.role, "textbox" | "searchbox" | "spinbutton")
            || (self.role == "combobox" && matches!(self.tag.as_str(), "input" | "textarea"))
    }

    pub fn is_toggle(&self) -> bool {
        matches!(self.role, "checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio")
    }

    pub fn is_field(&self) -> bool {
        self.takes_text() || self.is_toggle() || matches!(self.role, "combobox" | "listbox" | "slider")
    }

    /// Role and name, for a message.
    pub fn title(&self) -> String {
        format!("{} {}", self.role, quoted(&clipped(&self.name, 80)))
    }

    /// The line without its index and indentation.
    pub fn body(&self, style: Style) -> String {
        let brief = style.brief_off_screen && !self.on_screen;
        let most = style.most_letters.unwrap_or(if brief { LETTERS_OFF_SCREEN } else { LETTERS_ON_SCREEN });
        let text = |text: &str| quoted(&clipped(text, most));
        let (role, name) = self.card_text.as_ref().map_or((self.role, &self.name), |card| ("card", card));
        let mut out =
            if style.html { format!("<{} role={role}", self.safe_tag()) } else { format!("{role} {}", text(name)) };
        if let Some(value) = &self.value {
            let _ = write!(out, " value={}", text(value));
        }
        if let Some(href) = self.href.as_ref().filter(|_| !brief || self.name.is_empty()) {
            let _ = write!(out, " href={}", quoted(&clipped(href, style.most_letters.unwrap_or(0).max(HREF_LETTERS))));
        }
        for state in self.states.iter().map(String::as_str).chain(self.focused.then_some("focused")) {
            let _ = write!(out, " {state}");
        }
        for (label, note) in &self.notes {
            let _ = write!(out, " {label}={}", text(note));
        }
        if style.html {
            let _ = write!(out, "> {}</{}>", text(name), self.safe_tag());
        }
        out
    }

    /// A page may give an element almost any tag name.
    fn safe_tag(&self) -> String {
        self.tag.chars().filter(|letter| letter.is_ascii_alphanumeric() || *letter == '-').take(40).collect()
    }

    /// The line as data, with BrowserClaw's field names.
    pub fn data(&self, index: Option<Index>) -> Value {
        let told = self.attributes.0.iter().filter(|(name, _)| !name.starts_with(':'));
        let attributes: Map<_, _> = told.map(|(name, value)| (name.clone(), json!(value))).collect();
        let centre = self.rect.centre();
        json!({
            "index": index,
            "tagName": self.tag,
            "role": self.role,
            "text": self.name,
            "value": self.value,
            "states": self.states,
            "attributes": attributes,
            "rect": self.rect,
            "isInteractive": self.is_interactive(),
            "isOccluded": self.behind_modal,
            "safeClickPoint": { "x": centre.x, "y": centre.y },
        })
    }
}
