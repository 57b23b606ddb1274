//! A page as data, for programs that choose what to act on: its lines, and how they are nested.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Survey {
    pub tab_id: u32,
    pub url: String,
    pub title: String,
    /// In reading order.
    pub elements: Vec<Element>,
    /// The elements' own nodes, and all around them. A parent comes before its children.
    pub nodes: Vec<Node>,
    /// `captcha`, `code` or `login`.
    pub needs_person: Option<String>,
    /// The page goes on below what was read.
    pub has_more: bool,
    /// The date in the browser's time zone, as year, month and day.
    pub today: (i32, u32, u32),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Node {
    pub parent: Option<usize>,
    /// Its role, else its tag.
    pub kind: String,
    /// Its classes, which tell like things and drawn states.
    pub classes: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Element {
    pub index: u32,
    /// Its place in [`Survey::nodes`].
    pub node: usize,
    pub role: String,
    pub name: String,
    pub value: Option<String>,
    pub states: Vec<String>,
    /// Its placeholder, or the words on it if they are not its name.
    pub caption: String,
    /// Words from its id, classes and icon.
    pub hints: String,
    pub tag: String,
    pub input_type: String,
    pub options: Vec<String>,
    pub href: Option<String>,
    /// x, y, width and height in the viewport.
    pub rect: [f64; 4],
    pub is_interactive: bool,
    /// A modal keeps a person from using it.
    pub is_covered: bool,
    /// It lies in a dialog or a fixed layer.
    pub is_floating: bool,
    /// It is its form's default button.
    pub submits: bool,
    /// Which of the asked words are in the hidden part of the page that it would open.
    pub conceals: Option<Vec<String>>,
}

impl Element {
    pub fn is(&self, state: &str) -> bool {
        self.states.iter().any(|own| own == state)
    }
}
