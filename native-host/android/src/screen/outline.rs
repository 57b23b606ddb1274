//! Turns views into the engine's lines.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use tabclaw_engine::line::{Handle, Kind, Line, Row};
use tabclaw_engine::stakes::words::Text;
use tabclaw_engine::words::{has_words, plain, steady, tidy};

use super::masks::{MASK, masked, names_secret};
use super::shape::Shape;
use super::tree::View;

const MOST_ROW_TEXTS: usize = 12;
/// A dialog is known by its title and first words.
const MOST_DIALOG_TEXTS: usize = 2;
const LONGEST_LABEL: usize = 60;
/// How far down the window a title may begin.
const TITLE_SHARE: f64 = 0.12;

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
    outline.name_by_neighbours();
    outline.find_title();
    outline.mask();
    outline.place_in_rows();
    outline.give_handles();
    outline.entries
}

/// The words in an id such as `btnSend_now`.
pub fn id_words(view: &View) -> String {
    plain(&tabclaw_engine::stakes::Control::of_name(&view.id, "").label)
}

fn hash(of: impl Hash) -> u32 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish() as u32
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

    fn control(&self, at: usize, parts: &[usize]) -> (Line, Vec<String>) {
        let (shape, view) = (self.shape, &self.shape.views[at]);
        let mut texts: Vec<String> = Vec::new();
        for words in [at].iter().chain(parts).map(|part| shape.words(*part)) {
            texts.extend((!words.is_empty() && !texts.contains(&words)).then_some(words));
        }
        let all = || [at].into_iter().chain(parts.iter().copied()).map(|part| &shape.views[part]);
        let mut line = Line { kind: Kind::Control, ..Line::default() };
        let description = tidy(&view.description);
        if view.is_editable() {
            texts.splice(..0, view.hint.as_deref().map(tidy).filter(|hint| !hint.is_empty()));
            texts.truncate(1);
            let is_search = Text::new(&format!("{} {}", texts.concat(), id_words(view))).says("search_field");
            line.role = if is_search || view.is("SearchAutoComplete") { "searchbox" } else { "textbox" };
            line.value = Some(view.text.clone()).filter(|text| !text.is_empty() && Some(text) != view.hint.as_ref());
            line.attributes.0.extend(view.is_password.then(|| ("type".into(), "password".into())));
        } else if let Some(toggle) = all().find(|part| part.is_checkable) {
            line.role = toggle_role(toggle);
            line.states.extend(toggle.is_checked.then(|| "checked".into()));
            // An old switch has its state for its text.
            texts.retain(|text| line.role != "switch" || !["ON", "OFF"].contains(&text.as_str()));
            let rest = texts.split_off(texts.len().min(1));
            line.notes.extend((!rest.is_empty()).then(|| ("text", rest.join(" | "))));
        } else if view.is("Spinner") {
            (line.role, line.value) = ("combobox", texts.pop_if(|last| *last != description));
            line.states.push("collapsed".into());
        } else {
            line.role = match () {
                () if view.is("SeekBar") => "slider",
                () if view.is("Tab") || view.parent.is_some_and(|bar| shape.views[bar].is("TabWidget")) => "tab",
                () if texts.len() > 1 && !view.is("Button") => "row",
                () => "button",
            };
            line.states.extend(view.is_selected.then(|| "selected".into()));
            let is_news = !description.is_empty() && !texts.contains(&description);
            line.notes.extend(is_news.then_some(("text", description)));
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

    /// A field without a name goes by the text just before it, and a switch by the first text of its own box.
    fn name_by_neighbours(&mut self) {
        let (shape, entries) = (self.shape, &mut self.entries);
        for at in 0..entries.len() {
            let Entry { line, view, .. } = &entries[at];
            if !line.name.is_empty() || line.kind != Kind::Control {
                continue;
            }
            let before = at.checked_sub(1).map(|before| &entries[before]).filter(|it| it.line.role == "text");
            let in_box = |around: usize| {
                let inside = || entries.iter().filter(move |it| (around..shape.views[around].end).contains(&it.view));
                let is_alone = inside().filter(|it| it.line.is_field()).count() == 1 && inside().count() <= 4;
                inside().find(|it| is_alone && !it.texts.is_empty())
            };
            let level = || entries.iter().find(|it| it.line.role == "text" && is_level(&it.line, line));
            let neighbour = match () {
                () if line.is_toggle() => shape.lineage(*view).skip(1).take(3).find_map(in_box).or_else(level),
                () => before.filter(|_| line.is_field()),
            };
            let name = neighbour.and_then(|it| it.texts.first()).filter(|it| it.chars().count() <= LONGEST_LABEL);
            let (name, hint) = (name.cloned(), id_words(&shape.views[*view]));
            match name {
                Some(name) => entries[at].line.name = name,
                None => entries[at].line.notes.extend((!hint.is_empty()).then_some(("hint", hint))),
            }
        }
    }

    /// Toolkits without a toolbar class still put the title first, at the top.
    fn find_title(&mut self) {
        let (window, entries) = (self.shape.window, &mut self.entries);
        let Some(at) = entries.iter().take(3).position(|entry| entry.line.role == "text") else { return };
        let Entry { line, item, .. } = &entries[at];
        let is_at_top = self.shape.is_dialog || line.rect.y < window.y + window.height * TITLE_SHARE;
        let is_another = |other: &Entry| other.line.role == "heading" || other.line.is_field() && other.line.name == line.name;
        let is_steady = line.name.chars().count() <= LONGEST_LABEL && !line.name.contains(char::is_numeric);
        if is_at_top && is_steady && item.is_none() && !entries.iter().any(is_another) {
            entries[at].line.role = "heading";
        }
    }

    fn mask(&mut self) {
        let mut before = String::new();
        for Entry { line, view, texts, .. } in &mut self.entries {
            let (view, label) = (&self.shape.views[*view], before.clone());
            let is_secret = || view.is_password || names_secret(&format!("{} | {}", line.name, id_words(view)));
            line.value = line.value.as_ref().map(|value| if is_secret() { MASK.into() } else { masked(value, "") });
            texts.iter_mut().for_each(|text| *text = masked(text, &std::mem::replace(&mut before, text.clone())));
            line.name = if texts.is_empty() { masked(&line.name, &label) } else { texts.join(" | ") };
            line.notes.iter_mut().for_each(|(_, note)| *note = masked(note, &line.name));
        }
    }

    fn place_in_rows(&mut self) {
        let (shape, entries) = (self.shape, &mut self.entries);
        // The words of buttons and fields change with use, while the row stays the same thing. A button that holds
        // others is the row itself.
        let tells = |entry: &&Entry| match entry.line.role {
            "button" => (entry.view + 1..shape.views[entry.view].end).any(|inner| shape.is_control(inner)),
            _ => !entry.line.takes_text(),
        };
        let row_of = |element: usize, lines: &mut dyn Iterator<Item = &Entry>, most| {
            let texts = lines.filter(tells).flat_map(|it| &it.texts).filter(|text| has_words(text));
            let texts = Vec::from_iter(texts.take(most).map(|text| steady(text)));
            let row = Row { element: hash((element, texts.first())), texts, opens_with_button: false, is_record: true };
            (!row.texts.is_empty()).then(|| Arc::new(row))
        };
        let mut counts = HashMap::<_, u32>::new();
        entries.iter().for_each(|entry| *counts.entry(&entry.line.name).or_default() += 1);
        let in_dialog = row_of(0, &mut entries.iter().filter(|_| shape.is_dialog), MOST_DIALOG_TEXTS);
        let rows = Vec::from_iter(entries.iter().enumerate().map(|(at, entry)| {
            let is_inside = |item: usize, other: &Entry| (item..shape.views[item].end).contains(&other.view);
            // Lines are in reading order, so those of an item are neighbours.
            let own = entry.item.and_then(|item| {
                let start = entries[..at].iter().rposition(|it| !is_inside(item, it)).map_or(0, |last| last + 1);
                row_of(0, &mut entries[start..].iter().take_while(|it| is_inside(item, it)), MOST_ROW_TEXTS)
            });
            // Some toolkits leave a row's box out, and twins are then told apart by what stands beside or above them.
            let by_place = || {
                let level = row_of(0, &mut entries.iter().filter(|it| is_level(&it.line, &entry.line)), MOST_ROW_TEXTS);
                level.or_else(|| row_of(0, &mut entries[..at].iter().rev(), 1))
            };
            let is_twin = entry.line.kind == Kind::Control && counts[&entry.line.name] > 1;
            own.or_else(|| is_twin.then(by_place).flatten()).or(in_dialog.clone())
        }));
        entries.iter_mut().zip(rows).for_each(|(entry, row)| entry.line.row = row);
    }

    /// A dump has no identities, so a view is known by its id if that is its own, and else by its words and its row.
    fn give_handles(&mut self) {
        let (views, entries) = (self.shape.views, &mut self.entries);
        let title = entries.iter().find(|entry| entry.line.role == "heading").map(|entry| steady(&entry.line.name));
        let document = hash((views.first().map(|root| &root.package), self.shape.is_dialog, title));
        let (mut ids, mut seen) = (HashMap::<_, u32>::new(), HashMap::<u32, u32>::new());
        entries.iter().for_each(|entry| *ids.entry(&views[entry.view].id).or_default() += 1);
        for Entry { line, view, item, .. } in entries {
            let View { id, class, .. } = &views[*view];
            let is_own = !id.is_empty() && ids[id] == 1 && item.is_none();
            let words = (!is_own).then(|| (steady(&line.name), line.row.as_ref().map(|row| row.element)));
            let key = hash((class, id, words));
            let count = seen.entry(key).and_modify(|count| *count += 1).or_default();
            line.handle = Handle { document, element: key.wrapping_add(*count) };
        }
    }
}

fn is_level(other: &Line, line: &Line) -> bool {
    (line.rect.y..=line.rect.bottom()).contains(&other.rect.centre().y) && other.kind != Kind::Container
}
