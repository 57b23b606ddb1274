//! Names that only a line's place gives it: the label of a field or a switch, and the screen's title.

use tabclaw_engine::line::{Kind, Line};

use super::outline::{Entry, id_words};
use super::shape::Shape;

const LONGEST_LABEL: usize = 60;
/// How far down the window a title may begin.
const TITLE_SHARE: f64 = 0.12;
/// How many lines to either side may stand level with one.
const REACH: usize = 12;

pub fn level_with(entries: &[Entry], at: usize) -> impl Iterator<Item = &Entry> {
    let rect = entries[at].line.rect;
    let near = entries[at.saturating_sub(REACH)..].iter().take(2 * REACH);
    near.filter(move |it| {
        it.line.kind != Kind::Container && (rect.y..=rect.bottom()).contains(&it.line.rect.centre().y)
    })
}

/// A text just before a field, which touches its row or stands close above its start.
fn labels(text: &Entry, field: &Entry) -> bool {
    let (label, rect) = (text.line.rect, field.line.rect);
    let slack = label.height.min(rect.height);
    let is_above = rect.y - label.bottom() <= slack && (label.x - rect.x).abs() <= slack;
    text.line.role == "text"
        && (text.item.is_none() || text.item == field.item || text.view + 1 == field.view)
        && (is_above || label.centre().y >= rect.y)
}

/// A field goes by the text just before it, and a switch by the first text of its own box.
pub fn name_by_neighbours(shape: &Shape, entries: &mut [Entry]) {
    for at in 0..entries.len() {
        let entry @ Entry { line, view, .. } = &entries[at];
        if line.kind != Kind::Control {
            continue;
        }
        let in_box = |around: usize| {
            let near = &entries[at.saturating_sub(REACH)..entries.len().min(at + REACH)];
            let inside = || near.iter().filter(move |it| (around..shape.views[around].end).contains(&it.view));
            let is_alone = inside().filter(|it| it.line.is_field()).count() == 1 && inside().count() <= 4;
            inside().find(|it| is_alone && !it.texts.is_empty())
        };
        let level = || level_with(entries, at).find(|it| it.line.role == "text");
        let neighbour = match () {
            () if !line.is_toggle() => entries[..at].last().filter(|text| line.is_field() && labels(text, entry)),
            () if line.name.is_empty() => shape.lineage(*view).skip(1).take(3).find_map(in_box).or_else(level),
            () => None,
        };
        let label = neighbour.and_then(|it| it.texts.first()).filter(|it| it.chars().count() <= LONGEST_LABEL).cloned();
        let (hint, line) = (id_words(&shape.views[*view]), &mut entries[at].line);
        match label {
            Some(label) if line.name.is_empty() => line.name = label,
            Some(label) => line.notes.extend((label != line.name).then_some(("label", label))),
            None if line.name.is_empty() => {
                line.notes.extend((!hint.is_empty()).then_some(("hint", hint)));
                line.notes.extend((!line.is_field()).then(|| ("at", place_of(line))));
            }
            None => {}
        }
    }
}

/// So that a nameless icon can be found in a picture.
fn place_of(line: &Line) -> String {
    format!("{:.0},{:.0}", line.rect.centre().x, line.rect.centre().y)
}

/// Toolkits without a toolbar class still put the title first, at the top.
pub fn find_title(shape: &Shape, entries: &mut [Entry]) {
    let Some(at) = entries.iter().take(3).position(|entry| entry.line.role == "text") else { return };
    let Entry { line, item, .. } = &entries[at];
    let is_at_top = shape.is_dialog || line.rect.y < shape.window.y + shape.window.height * TITLE_SHARE;
    let is_another =
        |other: &Entry| other.line.role == "heading" || other.line.is_field() && other.line.name == line.name;
    let is_steady = line.name.chars().count() <= LONGEST_LABEL && !line.name.contains(char::is_numeric);
    if is_at_top && is_steady && item.is_none() && !entries.iter().any(is_another) {
        entries[at].line.role = "heading";
    }
}
