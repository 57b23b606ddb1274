//! What makes a line the same line in the next dump, which has no identities.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use tabclaw_engine::line::{Handle, Kind, Row};
use tabclaw_engine::words::{has_words, steady};

use super::labels::level_with;
use super::outline::Entry;
use super::shape::Shape;
use super::tree::View;

const MOST_ROW_TEXTS: usize = 12;
/// A box with more lines is a part of the screen.
const MOST_ROW_LINES: usize = 40;
/// A dialog is known by its title and first words.
const MOST_DIALOG_TEXTS: usize = 2;

fn hash(of: impl Hash) -> u32 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish() as u32
}

/// The words of buttons and fields change with use, while the row stays the same thing. A button that holds others is
/// the row itself.
fn row_of<'a>(shape: &Shape, lines: impl IntoIterator<Item = &'a Entry>, most: usize) -> Option<Arc<Row>> {
    let tells = |entry: &&Entry| match entry.line.role {
        "button" => (entry.view + 1..shape.views[entry.view].end).any(|inner| shape.is_control(inner)),
        _ => !entry.line.takes_text(),
    };
    let texts = lines.into_iter().filter(tells).flat_map(|it| &it.texts).filter(|text| has_words(text));
    let texts = Vec::from_iter(texts.take(most).map(|text| steady(text)));
    Some(Arc::new(Row { element: hash(texts.first()?), texts, opens_with_button: false, is_record: true }))
}

fn are_twins(a: &Entry, b: &Entry) -> bool {
    a.view != b.view && a.line.kind == Kind::Control && (a.line.role, &a.line.name) == (b.line.role, &b.line.name)
}

pub fn place_in_rows(shape: &Shape, entries: &mut [Entry]) {
    let mut counts = HashMap::<_, u32>::new();
    entries.iter().for_each(|entry| *counts.entry((entry.line.role, &entry.line.name)).or_default() += 1);
    let in_dialog = row_of(shape, entries.iter().filter(|_| shape.is_dialog), MOST_DIALOG_TEXTS);
    let row_at = |(at, entry): (usize, &Entry)| {
        let is_twin = entry.line.kind == Kind::Control && counts[&(entry.line.role, &entry.line.name)] > 1;
        // Lines are in reading order, so those of a box are neighbours.
        let lines_in = |around: usize| {
            let is_inside = |other: &&Entry| (around..shape.views[around].end).contains(&other.view);
            let before = entries[..at].iter().rev().take(MOST_ROW_LINES).take_while(is_inside).count();
            &entries[at - before..at + entries[at..].iter().take(MOST_ROW_LINES).take_while(is_inside).count()]
        };
        let items = shape.lineage(entry.view).filter(|around| shape.items[*around]).map(lines_in);
        let own = items.filter(|lines| lines.len() < MOST_ROW_LINES).find_map(|lines| {
            let is_shared = is_twin && lines.iter().any(|other| are_twins(entry, other));
            row_of(shape, lines.iter().filter(|_| !is_shared), MOST_ROW_TEXTS)
        });
        // Some toolkits leave a row's box out. A twin then goes by what stands beside it, and since the twin before.
        let by_place = || {
            let since = entries[..at].iter().rev().take(MOST_ROW_LINES).take_while(|other| !are_twins(entry, other));
            row_of(shape, level_with(entries, at).chain(since), MOST_ROW_TEXTS)
        };
        own.or_else(|| is_twin.then(by_place).flatten()).or(in_dialog.clone())
    };
    let rows = Vec::from_iter(entries.iter().enumerate().map(row_at));
    entries.iter_mut().zip(rows).for_each(|(entry, row)| entry.line.row = row);
}

/// A view is known by its id if that is its own, and else by its words and its row. Twins that even those do not tell
/// apart are known by their order, for as long as there are just as many.
pub fn give_handles(shape: &Shape, entries: &mut [Entry]) {
    let title = entries.iter().find(|entry| entry.line.role == "heading").map(|entry| steady(&entry.line.name));
    let document = hash((shape.views.first().map(|root| &root.package), shape.is_dialog, title));
    let mut ids = HashMap::<_, u32>::new();
    entries.iter().for_each(|entry| *ids.entry(&shape.views[entry.view].id).or_default() += 1);
    let mut totals = HashMap::<u32, u32>::new();
    let keys = Vec::from_iter(entries.iter().map(|Entry { line, view, item, .. }| {
        let View { id, class, .. } = &shape.views[*view];
        let is_own = !id.is_empty() && ids[id] == 1 && item.is_none();
        let key = hash((class, id, (!is_own).then(|| (steady(&line.name), line.row.as_ref().map(|row| row.element)))));
        (key, *totals.entry(key).and_modify(|count| *count += 1).or_default())
    }));
    for (Entry { line, .. }, (key, order)) in entries.iter_mut().zip(keys) {
        let total = if line.kind == Kind::Control { totals[&key] } else { 0 };
        line.handle = Handle { document, element: hash((key, order, total)) };
    }
}
