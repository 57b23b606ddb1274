//! What is drawn on a page, as a tree. Unlike lines, it has the boxes that only group things, or have no words.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Structure {
    pub url: String,
    pub title: String,
    /// Each is followed by all that lies inside it. Every document has a root of its own, the top one's first.
    pub parts: Vec<Part>,
    /// The lines of the frames that could not be read.
    pub unread_frames: Vec<String>,
    /// `captcha`, `code` or `login`.
    pub needs_person: Option<String>,
    /// The page has more than was read.
    pub is_cut: bool,
    /// The browser's own year, month, day, hour and minute.
    pub now: (i16, i8, i8, i8, i8),
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Most fields of most parts are empty, and are left off the wire.
macro_rules! sparse {
    ($(#[$about:meta])* pub struct $name:ident { $($(#[$told:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {
            $($(#[$told])* #[serde(skip_serializing_if = "is_default")] pub $field: $kind,)*
        }
    };
}

sparse! {
    /// An element, or with no tag a piece of text.
    pub struct Part {
        parent: Option<usize>,
        /// How many parts lie inside it.
        size: usize,
        /// Names the element for `singleOut`.
        key: String,
        tag: String,
        role: String,
        text: String,
        /// Its `aria-label`, `title` or `alt`, or the value of a button.
        label: String,
        /// Its classes, then its id.
        classes: String,
        /// Those of its line, and `struck` (crossed out), `forbidden` (by its cursor) and `pointer`.
        states: Vec<String>,
        /// A link's whole address, or that of a root's document.
        href: Option<String>,
        /// The `data-` attributes that were asked for.
        data: BTreeMap<String, String>,
        /// The places of the selectors that it matches.
        matches: Vec<usize>,
        /// A select's options: label, whether it is selected, whether it is disabled.
        options: Vec<(String, bool, bool)>,
        /// x, y, width and height in the viewport.
        rect: [f64; 4],
        /// That of its own line, if it has one.
        index: Option<u32>,
        is_interactive: bool,
        is_unseen: bool,
        /// A modal keeps a person from using it.
        is_covered: bool,
        /// It is a dialog, or fixed to the viewport.
        is_layer: bool,
    }
}

impl Structure {
    pub fn places(&self) -> impl Iterator<Item = Place<'_>> + Clone {
        (0..self.parts.len()).map(|at| Place { parts: &self.parts, at })
    }

    /// The elements that a person can see.
    pub fn elements(&self) -> impl Iterator<Item = Place<'_>> + Clone {
        self.places().filter(|place| place.is_seen_element())
    }
}

/// A part in its tree.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    parts: &'a [Part],
    pub at: usize,
}

impl PartialEq for Place<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.at == other.at
    }
}

impl std::ops::Deref for Place<'_> {
    type Target = Part;

    fn deref(&self) -> &Part {
        self.part()
    }
}

impl<'a> Place<'a> {
    pub fn part(self) -> &'a Part {
        &self.parts[self.at]
    }

    pub fn is_seen_element(self) -> bool {
        !self.tag.is_empty() && !self.is_unseen
    }

    pub fn is(self, state: &str) -> bool {
        self.states.iter().any(|own| own == state)
    }

    pub fn up(self) -> Option<Self> {
        self.parent.filter(|parent| *parent < self.at).map(|at| Self { at, ..self })
    }

    /// Itself, then all that is around it.
    pub fn lineage(self) -> impl Iterator<Item = Self> + Clone {
        std::iter::successors(Some(self), |place| place.up())
    }

    /// Itself, then all that is inside it.
    pub fn subtree(self) -> impl Iterator<Item = Self> + Clone {
        (self.at..self.parts.len()).take(self.size.saturating_add(1)).map(move |at| Self { at, ..self })
    }

    /// The elements directly inside it.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let inside = move |at: usize| Some(Self { at, ..self }).filter(|it| at < self.parts.len() && self.holds(*it));
        std::iter::successors(inside(self.at + 1), move |child| inside(child.at.saturating_add(child.size) + 1))
            .filter(|child| !child.tag.is_empty())
    }

    /// Whether `other` is itself, or inside it.
    pub fn holds(self, other: Self) -> bool {
        other.at >= self.at && other.at - self.at <= self.size
    }

    /// The first `most` letters of the text that a person sees in it.
    pub fn words(self, most: usize) -> String {
        let letters = self.subtree().flat_map(|inner| inner.part().text.chars());
        letters.skip_while(|letter| *letter == ' ').take(most).collect::<String>().trim_end().into()
    }

    /// Its words, else its label or that of a picture in it.
    pub fn name(self, most: usize) -> String {
        let label = || self.subtree().take(10).map(|it| &it.part().label).find(|label| !label.is_empty());
        Some(self.words(most))
            .filter(|words| !words.is_empty())
            .unwrap_or_else(|| label().map(|label| label.chars().take(most).collect()).unwrap_or_default())
    }

    pub fn area(self) -> f64 {
        self.rect[2] * self.rect[3]
    }

    pub fn centre(self) -> (f64, f64) {
        (self.rect[0] + self.rect[2] / 2.0, self.rect[1] + self.rect[3] / 2.0)
    }

    /// The address of its document.
    pub fn document_url(self) -> &'a str {
        self.lineage().last().and_then(|root| root.part().href.as_deref()).unwrap_or_default()
    }

    /// Whether it lies in a page's navigation, banner, side bar or footer.
    pub fn is_furniture(self) -> bool {
        let is_content = |it: Self| matches!(it.tag.as_str(), "article" | "li" | "main" | "section");
        self.lineage().any(|around| {
            matches!(around.role.as_str(), "navigation" | "menu" | "menubar" | "complementary")
                || matches!(around.tag.as_str(), "nav" | "aside")
                || ((matches!(around.tag.as_str(), "header" | "footer")
                    || matches!(around.role.as_str(), "banner" | "contentinfo"))
                    && !around.lineage().any(is_content))
        })
    }
}
