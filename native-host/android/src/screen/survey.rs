//! The screen in the form in which the goal loop and flows take a page.

use tabclaw_engine::line::{Kind, Line};
use tabclaw_engine::registry::Registry;
use tabclaw_engine::walls::wall_in;
use tabclaw_link::APP_SCHEME;
use tabclaw_protocol::survey::{Element, Node, Survey};

use super::outline::id_words;
use super::{Entry, Screen};

impl Screen {
    /// `words` are those that a goal is looking for.
    pub fn survey(&self, words: &[String], registry: &mut Registry) -> Survey {
        let searches = |at: usize| self.entries.iter().any(|it| it.line.role == "searchbox" && it.view == at);
        let node_of = |(at, view): (usize, &super::View)| {
            let kind = match () {
                () if view.parent.is_none() && self.is_dialog => "dialog",
                () if view.parent.is_none() => "body",
                // The keyboard's action key sends it, so it is a form of its own.
                () if view.is_editable() && searches(at) => "search",
                () if self.items[at] => "listitem",
                () if view.is_scrollable => "list",
                () => "div",
            };
            Node { parent: view.parent, kind: kind.into(), classes: view.id.clone() }
        };
        let lines = self.entries.iter().filter(|entry| entry.line.kind != Kind::Container);
        Survey {
            url: format!("{APP_SCHEME}://{}", self.app),
            title: self.title().into(),
            elements: lines.flat_map(|entry| self.elements_of(entry, words, registry)).collect(),
            nodes: self.views.iter().enumerate().map(node_of).collect(),
            needs_person: wall_in(&self.lines()).map(|wall| wall.word().into()),
            has_more: self.scroller(None, false).is_some(),
            ..Survey::default()
        }
    }

    /// A row is given as a page would have it: a control with its first text, and then its other texts.
    fn elements_of(&self, entry: &Entry, words: &[String], registry: &mut Registry) -> Vec<Element> {
        let (line, view) = (&entry.line, &self.views[entry.view]);
        let place =
            Element { node: entry.view, rect: line.rect.sides(), is_floating: self.is_dialog, ..Element::default() };
        let may_be_hint = line.takes_text() && view.hint.is_none() && !view.is_password;
        let caption = line.note("label").or(line.note("description")).or(line.value.as_deref().filter(|_| may_be_hint));
        // A row's summary tells what lies behind it.
        let summary = entry.texts.get(1..).filter(|_| line.role == "row").unwrap_or_default().join(" ").to_lowercase();
        let told = Vec::from_iter(words.iter().map(|word| word.to_lowercase()).filter(|word| summary.contains(word)));
        let own = Element {
            index: registry.show(line).0,
            conceals: Some(told).filter(|told| !told.is_empty()),
            role: line.role.into(),
            name: entry.texts.first().unwrap_or(&line.name).clone(),
            value: line.value.clone(),
            states: line.states.iter().cloned().chain(line.focused.then(|| "focused".into())).collect(),
            caption: caption.unwrap_or_default().into(),
            hints: id_words(view),
            tag: if line.takes_text() { "input" } else { "" }.into(),
            input_type: line.attributes.get("type").unwrap_or_default().into(),
            is_interactive: line.is_interactive(),
            submits: self.is_dialog && view.id == "button1",
            ..place.clone()
        };
        let others =
            entry.texts.iter().skip(1).map(String::as_str).chain(line.note("text").filter(|_| line.is_toggle()));
        let others = others.zip(1..).map(|(text, occurrence)| {
            let index = registry.show(&Line { occurrence, ..line.clone() }).0;
            Element { index, role: "text".into(), name: text.into(), ..place.clone() }
        });
        [own].into_iter().chain(others).collect()
    }
}
