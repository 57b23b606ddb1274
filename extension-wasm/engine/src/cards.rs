//! Shows a card, which is one link with a few texts around it, as one line.

use crate::line::{Kind, Line};

const LONGEST_CARD: usize = 300;
const FEWEST_CARD_LINES: usize = 3;

pub fn flatten(lines: Vec<Line>) -> Vec<Line> {
    let mut out: Vec<Line> = Vec::with_capacity(lines.len());
    let mut start = 0;
    for line in lines {
        if out.last().is_some_and(|last| last.card != line.card) {
            flatten_tail(&mut out, start);
            start = out.len();
        }
        out.push(line);
    }
    flatten_tail(&mut out, start);
    out
}

fn flatten_tail(lines: &mut Vec<Line>, start: usize) {
    let card = &lines[start..];
    let is_plain =
        |line: &Line| (!line.is_field() || line.is_toggle()) && !matches!(line.kind, Kind::Container | Kind::Frame);
    if card.len() < FEWEST_CARD_LINES || card[0].card.is_none() || !card.iter().all(is_plain) {
        return;
    }
    let Some(link) = card.iter().find(|line| line.role == "link" && !line.name.is_empty()) else { return };
    let is_absorbed = |line: &Line| match line.kind {
        Kind::Control => {
            line.role == "link" && line.href == link.href && (link.href.is_some() || line.handle == link.handle)
        }
        _ => line.states.is_empty() && line.value.is_none(),
    };
    let mut texts: Vec<&str> = vec![&link.name];
    for line in card.iter().filter(|line| is_absorbed(line) && line.kind != Kind::Media) {
        // A link in the middle of a sentence is not that sentence's card.
        if line.kind == Kind::Text && line.name.contains(&link.name) {
            return;
        }
        if !line.name.is_empty() && !texts.contains(&line.name.as_str()) {
            texts.push(&line.name);
        }
    }
    let text = texts.join(" | ");
    if texts.len() < 2 || text.chars().count() > LONGEST_CARD {
        return;
    }
    let on_screen = card.iter().any(|line| line.on_screen);
    let mut flat = vec![Line { card_text: Some(text), on_screen, ..link.clone() }];
    flat.extend(
        card.iter().filter(|line| !is_absorbed(line)).map(|line| Line { depth: line.depth + 1, ..line.clone() }),
    );
    lines.truncate(start);
    lines.extend(flat);
}
