//! Which row, list, card and layer an element is in.

use std::collections::HashMap;
use std::sync::Arc;

use super::roles::{is_widget, role_of};
use crate::facts::{Flags, Item};
use crate::line::{Handle, Line, Repeat, Row};
use crate::words::{has_words, steady, tidy};

const MOST_ROW_TEXTS: usize = 12;
/// A dialog is known by its title and first words; the rest changes as it is filled in.
const MOST_DIALOG_TEXTS: usize = 2;
const FEWEST_REPEATS: usize = 4;

#[derive(Default)]
pub struct Surroundings {
    rows: HashMap<usize, Arc<Row>>,
    repeats: HashMap<usize, bool>,
}

impl Surroundings {
    pub fn place(&mut self, line: &mut Line, item: Item) {
        let facts = item.tree.facts;
        let handle = |each: Item| Handle { document: facts.document, element: each.id() };
        let mut in_front = facts.front.is_empty();
        let name = steady(&line.name);
        for around in [item].into_iter().chain(item.ancestors()).filter(|each| !each.is_text()) {
            in_front |= facts.front.contains(&around.id());
            line.matched |= around.is(Flags::MATCHED);
            if around.is(Flags::FIXED) || is_dialog(around) {
                line.layer = Some(handle(around));
            }
            if line.card.is_none() && is_card(around) {
                line.card = Some(handle(around));
            }
            if !around.is(Flags::ROW) || around.is(Flags::PASSAGE) {
                continue;
            }
            if line.row.is_none() {
                let row = self.rows.entry(around.at).or_insert_with(|| Arc::new(row_of(around)));
                line.row = row.texts.iter().any(|text| !name.contains(text.as_str())).then(|| row.clone());
            }
            if let Some(list) = around.parent().filter(|_| around.tag() != "p") {
                let has_many = || list.children().filter(|each| each.is(Flags::ROW)).count() >= FEWEST_REPEATS;
                if line.repeat.is_none() && *self.repeats.entry(list.at).or_insert_with(has_many) {
                    line.repeat = Some(Repeat { list: handle(list), item: around.id() });
                }
            }
        }
        line.behind_modal = !in_front;
        if let Some(beside) = item.said(":beside") {
            let own = Row { element: item.id(), texts: Vec::new(), opens_with_button: false, is_record: false };
            let mut row = line.row.as_deref().cloned().unwrap_or(own);
            let lacks = |text: &String| has_words(text) && !row.texts.contains(text);
            let texts: Vec<String> = beside.lines().map(|text| steady(&tidy(text))).filter(lacks).collect();
            row.texts.splice(0..0, texts);
            line.row = (!row.texts.is_empty()).then(|| row.into());
        }
    }
}

fn is_dialog(item: Item) -> bool {
    item.tag() == "dialog" || matches!(item.attribute("role"), Some("dialog" | "alertdialog"))
}

fn is_card(item: Item) -> bool {
    let is_item = matches!(item.tag(), "li" | "article")
        || matches!(item.attribute("role"), Some("listitem" | "article"))
        || matches!(item.attribute("aria-roledescription"), Some("card" | "item"))
        || (item.tag() == "div" && item.is(Flags::ROW) && !item.has(":titled"));
    is_item && !item.is(Flags::PASSAGE) && item.rect().height <= 1000.0
}

/// Buttons and fields are left out: their words change with use, while the row stays the same thing.
fn row_of(row: Item) -> Row {
    let tells = |item: Item| {
        let role = role_of(item);
        !item.is(Flags::SCROLLS)
            && (!is_widget(role) || role == "link")
            && !matches!(role, "status" | "alert" | "tooltip")
    };
    let words = |item: Item| match item.tag() {
        "img" => tidy(item.said("alt").unwrap_or_default()),
        "input" if item.has("readonly") && !item.has("role") => tidy(item.said(":value").unwrap_or_default()),
        _ => tidy(&item.node().text),
    };
    let texts =
        row.descendants_where(tells).filter(|item| !item.is(Flags::UNSEEN)).map(words).filter(|text| has_words(text));
    let most = match () {
        () if is_dialog(row) => MOST_DIALOG_TEXTS,
        () if row.has(":titled") => 1,
        () => MOST_ROW_TEXTS,
    };
    let is_content = |item: &Item| is_widget(role_of(*item)) || has_words(&item.node().text);
    let opens_with_button = row.descendants().find(is_content).is_some_and(|first| role_of(first) == "button");
    let texts = texts.take(most).map(|text| steady(&text.chars().take(120).collect::<String>()));
    let is_record = matches!(row.attribute("role").unwrap_or(row.tag()), "tr" | "row" | "li" | "listitem" | "article");
    Row { element: row.id(), texts: texts.collect(), opens_with_button, is_record }
}
