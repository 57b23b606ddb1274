//! One dump of the screen, and what follows from it. Nothing here does I/O.

mod labels;
pub mod masks;
mod outline;
mod presses;
mod rows;
mod shape;
mod survey;
#[cfg(test)]
mod tests;
mod tree;

pub use outline::Entry;
use shape::Shape;
use tabclaw_engine::geometry::Rect;
use tabclaw_engine::line::Line;
use tabclaw_engine::words::{holds_phrase, plain};
use tabclaw_protocol::text::cited;
use tree::View;

#[derive(Debug, Default)]
pub struct Screen {
    pub app: String,
    pub window: Rect,
    pub entries: Vec<Entry>,
    is_dialog: bool,
    views: Vec<View>,
    /// Whether each view is one item of a list.
    items: Vec<bool>,
}

impl Screen {
    /// The error says what is wrong with the XML.
    pub fn parse(xml: &str) -> Result<Self, String> {
        let mut views = tree::parse(xml)?;
        // The gate knows the window by its root, so another window's views must not be read with it.
        let app = views.first().map(|root| root.package.clone()).unwrap_or_default();
        let foreign = views.iter().position(|view| view.parent.is_none() && view.package != app);
        views.truncate(foreign.unwrap_or(views.len()));
        let shape = Shape::of(&views);
        let entries = outline::outline(&shape);
        let Shape { window, is_dialog, items, .. } = shape;
        Ok(Self { app, window, entries, is_dialog, items, views })
    }

    /// For a screen that has no tree.
    pub fn blank(app: String, window: Rect) -> Self {
        Self { app, window, ..Self::default() }
    }

    pub fn lines(&self) -> Vec<Line> {
        self.entries.iter().map(|entry| entry.line.clone()).collect()
    }

    pub fn title(&self) -> &str {
        self.entries.iter().find(|entry| entry.line.role == "heading").map_or("", |entry| &entry.line.name)
    }

    pub fn heading(&self) -> String {
        let title = Some(self.title()).filter(|title| !title.is_empty()).map(|title| format!(" {}", cited(title)));
        format!("app {}{}{}", self.app, title.unwrap_or_default(), if self.is_dialog { " dialog" } else { "" })
    }

    pub fn has_role(&self, role: &str) -> bool {
        self.entries.iter().any(|entry| entry.line.role == role)
    }

    pub fn focused_field(&self) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.line.focused && entry.line.takes_text())
    }

    /// What a field holds, unmasked, and whether that may be its hint instead.
    pub fn content(&self, field: &Entry) -> (&str, bool) {
        let view = &self.views[field.view];
        (if Some(&view.text) == view.hint.as_ref() { "" } else { &view.text }, view.hint.is_none())
    }

    /// The lines that fit these words best: by a whole text, else by a part of one.
    pub fn fitting(&self, words: &str) -> Vec<&Entry> {
        let wanted = plain(words);
        let is_whole = |text: &str| if wanted.is_empty() { text == words.trim() } else { plain(text) == wanted };
        let rank = |entry: &Entry| {
            let notes = entry.line.notes.iter().map(|(_, note)| note);
            let texts = Vec::from_iter(
                [&entry.line.name].into_iter().chain(&entry.texts).chain(&entry.line.value).chain(notes),
            );
            let by_words = match () {
                () if texts.iter().any(|text| !text.is_empty() && is_whole(text)) => 0,
                () if texts.iter().any(|text| holds_phrase(&plain(text), &wanted)) => 1,
                () => return None,
            };
            // A title repeats the words of what it is about, and nobody means to tap it.
            Some((entry.line.role == "heading", by_words, !entry.line.is_interactive()))
        };
        let ranked = Vec::from_iter(self.entries.iter().filter_map(|entry| Some((rank(entry)?, entry))));
        let best = ranked.iter().map(|(rank, _)| *rank).min();
        let mut found =
            Vec::from_iter(ranked.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, entry)| entry));
        // A row's picture or switch may go by the row's name.
        found.dedup_by(|inner, outer| self.is_within(inner, outer));
        found
    }

    /// The box that a scroll is meant for: the nearest around `entry`, else the largest that lies the right way.
    pub fn scroller(&self, entry: Option<&Entry>, is_sideways: bool) -> Option<Rect> {
        let scrolls = |view: &&View| view.is_scrollable && !view.is_hidden;
        let suits = |view: &&View| is_sideways || !(view.is("HorizontalScrollView") || view.is("Pager"));
        let found = match entry {
            Some(entry) => self.lineage(entry.view).map(|at| &self.views[at]).find(scrolls),
            None => {
                self.views.iter().filter(scrolls).filter(suits).max_by_key(|it| (it.rect.width * it.rect.height) as u64)
            }
        };
        found.map(|view| view.rect)
    }

    fn lineage(&self, view: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(view), |at| self.views[*at].parent)
    }

    fn is_within(&self, inner: &Entry, outer: &Entry) -> bool {
        (outer.view..self.views[outer.view].end).contains(&inner.view)
    }
}
