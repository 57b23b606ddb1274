//! Turns views into the engine's lines.

use tabclaw_engine::line::{Handle, Kind, Line};
use tabclaw_engine::stakes::words::Text;
use tabclaw_engine::words::{has_words, holds_phrase, plain, tidy};

use super::masks::{MASK, names_password};
use super::shape::Shape;
use super::tree::View;
use super::{labels, masks, rows};

/// A line, and where it comes from.
#[derive(Clone, Debug)]
pub struct Entry {
    pub line: Line,
    pub view: usize,
    /// The list item that it is in.
    pub item: Option<usize>,
    /// The texts that its name is made of.
    pub texts: Vec<String>,
}

pub fn outline(shape: &Shape) -> Vec<Entry> {
    let mut outline = Outline { shape, entries: Vec::new() };
    (0..shape.views.len()).filter(|at| shape.views[*at].parent.is_none()).for_each(|root| outline.walk(root, false, 0));
    let mut entries = outline.entries;
    labels::name_by_neighbours(shape, &mut entries);
    labels::find_title(shape, &mut entries);
    masks::mask(shape.views, &mut entries);
    rows::place_in_rows(shape, &mut entries);
    rows::give_handles(shape, &mut entries);
    entries
}

/// The words in an id such as `btnSend_now`.
pub fn id_words(view: &View) -> String {
    plain(&tabclaw_engine::stakes::Control::of_name(&view.id, "").label)
}

fn toggle_role(view: &View) -> &'static str {
    match () {
        () if view.class.contains("Radio") => "radio",
        () if view.class.contains("Switch") || view.is("ToggleButton") => "switch",
        () if view.is("CheckedTextView") => "option",
        () => "checkbox",
    }
}

struct Outline<'a> {
    shape: &'a Shape<'a>,
    entries: Vec<Entry>,
}

impl Outline<'_> {
    /// `is_said` tells that the control around it has taken its words.
    fn walk(&mut self, at: usize, mut is_said: bool, mut depth: usize) {
        let (shape, view) = (self.shape, &self.shape.views[at]);
        let made = if shape.is_control(at) {
            let parts = shape.own_parts(at);
            let count = parts.iter().filter(|part| !shape.words(**part).is_empty()).count();
            is_said = shape.is_labelled_by(at, count);
            // A pane often takes taps only to keep them from what lies below.
            let is_pane = !is_said || count == 0 && (at + 1..view.end).any(|inner| shape.is_control(inner));
            let is_pane = is_pane || count == 0 && shape.is_sliver(at);
            (!is_pane || !shape.words(at).is_empty()).then(|| self.control(at, if is_said { &parts } else { &[] }))
        } else if is_said || view.is_hidden {
            None
        } else {
            self.passive(at)
        };
        if let Some((mut line, texts)) = made {
            (line.rect, line.tag, line.on_screen, line.depth) = (view.rect, view.class.clone(), true, depth);
            line.focused = view.is_focused && line.kind == Kind::Control;
            line.layer = shape.is_dialog.then(Handle::default);
            line.attributes.0.extend((!view.id.is_empty()).then(|| ("id".into(), view.id.clone())));
            line.states.extend((view.is_disabled && line.kind == Kind::Control).then(|| "disabled".into()));
            depth += usize::from(line.kind == Kind::Control);
            let item = shape.lineage(at).find(|around| shape.items[*around]);
            self.entries.push(Entry { line, view: at, item, texts });
        }
        shape.in_order(at).into_iter().for_each(|child| self.walk(child, is_said, depth));
    }

    /// The texts that a control shows, and what its descriptions add. An icon has only its descriptions for texts.
    fn texts_of(&self, at: usize, parts: &[usize]) -> (Vec<String>, Vec<String>) {
        let all = || [at].into_iter().chain(parts.iter().copied());
        let mut texts = Vec::from_iter(all().map(|part| self.shape.text(part)).filter(|text| !text.is_empty()));
        let mut descriptions: Vec<String> = Vec::new();
        for view in all().map(|part| &self.shape.views[part]).filter(|view| !view.is_hidden) {
            let (description, said) = (tidy(&view.description), plain(&[&texts[..], &descriptions].concat().join(" ")));
            descriptions
                .extend((has_words(&description) && !holds_phrase(&said, &plain(&description))).then_some(description));
        }
        if !texts.iter().any(|text| text.contains(char::is_alphabetic)) {
            texts.splice(..0, descriptions.drain(..));
        }
        (texts, descriptions)
    }

    fn control(&self, at: usize, parts: &[usize]) -> (Line, Vec<String>) {
        let (shape, view) = (self.shape, &self.shape.views[at]);
        let (mut texts, descriptions) = self.texts_of(at, parts);
        let all = || [at].into_iter().chain(parts.iter().copied()).map(|part| &shape.views[part]);
        let mut line = Line { kind: Kind::Control, ..Line::default() };
        if view.is_editable() {
            // Where a hint is given as the text, a password field's would be masked and leave it nameless.
            let is_prompt = view.is_password && names_password(&view.text) && !view.text.contains(char::is_numeric);
            let hint = view.hint.as_ref().or(is_prompt.then_some(&view.text));
            texts.splice(..0, hint.map(|hint| tidy(hint)).filter(|hint| !hint.is_empty()));
            texts.truncate(1);
            let is_search = Text::new(&format!("{} {}", texts.concat(), id_words(view))).says("search_field");
            line.role = if is_search || view.is("SearchAutoComplete") { "searchbox" } else { "textbox" };
            line.value = Some(view.text.clone()).filter(|text| !text.is_empty() && Some(text) != hint);
            line.attributes.0.extend(view.is_password.then(|| ("type".into(), "password".into())));
        } else if let Some(toggle) = all().find(|part| part.is_checkable) {
            line.role = toggle_role(toggle);
            line.states.extend(toggle.is_checked.then(|| "checked".into()));
            // An old switch has its state for its text.
            texts.retain(|text| line.role != "switch" || !["ON", "OFF"].contains(&text.as_str()));
            let rest = texts.split_off(texts.len().min(1));
            line.notes.extend((!rest.is_empty()).then(|| ("text", rest.join(" | "))));
        } else if view.is("Spinner") {
            (line.role, line.value) = ("combobox", texts.pop_if(|last| *last != tidy(&view.description)));
            texts = if texts.is_empty() { descriptions } else { texts };
            line.states.push("collapsed".into());
        } else {
            line.role = match () {
                () if view.is("SeekBar") => "slider",
                () if view.is("Tab")
                    || view.is_selected && !view.is_clickable && shape.is_open_tab(at)
                    || view.parent.is_some_and(|bar| shape.views[bar].is("TabWidget")) =>
                {
                    "tab"
                }
                () if texts.len() > 1 && !view.is("Button") => "row",
                () => "button",
            };
            line.states.extend(view.is_selected.then(|| "selected".into()));
            line.notes.extend((!descriptions.is_empty()).then(|| ("description", descriptions.join(" | "))));
        }
        line.name = texts.join(" | ");
        (line, texts)
    }

    fn passive(&self, at: usize) -> Option<(Line, Vec<String>)> {
        let (view, mut name) = (&self.shape.views[at], self.shape.words(at));
        let (kind, role) = match () {
            () if view.is("WebView") => (Kind::Container, "webview"),
            () if view.is_scrollable => (Kind::Container, "list"),
            () if view.is("ProgressBar") => (Kind::Media, "progressbar"),
            () if view.is_checkable => (Kind::Control, toggle_role(view)),
            () if view.is_password && !view.text.is_empty() => {
                name = MASK.into();
                (Kind::Text, "text")
            }
            () if name.is_empty() => return None,
            () if !self.shape.is_title(at) && (at + 1..view.end).any(|inner| self.shape.text(inner) == name) => {
                return None;
            }
            () if view.class.contains("Image") => (Kind::Media, "img"),
            // A disabled button is not clickable in some toolkits.
            () if view.is("Button") => (Kind::Control, "button"),
            () => (Kind::Text, if self.shape.is_title(at) { "heading" } else { "text" }),
        };
        let states = [(view.is_scrollable, "scrolls"), (view.is_checked, "checked")];
        let states = states.into_iter().filter(|(is_so, _)| *is_so).map(|(_, word)| word.into()).collect();
        let texts = Vec::from_iter((!name.is_empty() && kind != Kind::Container).then(|| name.clone()));
        Some((Line { kind, role, name, states, ..Line::default() }, texts))
    }
}
