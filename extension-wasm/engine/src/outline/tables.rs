//! Which table rows read as one line.

use super::names::seen_text_where;
use super::roles::{is_cell, is_widget, role_of};
use crate::facts::{Flags, Item};

const LONGEST_ROW_BYTES: usize = 600;
const MOST_ROW_CONTROLS: usize = 12;

pub fn cells_of<'a>(row: Item<'a>) -> Vec<Item<'a>> {
    row.descendants_where(|item| !is_cell(role_of(item))).filter(|item| is_cell(role_of(*item))).collect()
}

/// The cells' texts, unless the row is there for layout or is a grid of things to pick, such as a calendar's week.
pub fn row_text(row: Item) -> Option<String> {
    let cells = cells_of(row);
    let is_layout = |item: Item| {
        item.is(Flags::SCROLLS | Flags::PASSAGE)
            || matches!(role_of(item), "table" | "heading" | "frame" | "form" | "list")
    };
    let controls = row.descendants().filter(|item| is_widget(role_of(*item))).count();
    if cells.len() < 2
        || cells.iter().any(|cell| cell.has("aria-sort"))
        || controls > MOST_ROW_CONTROLS
        || row.descendants().any(is_layout)
    {
        return None;
    }
    let is_content = |item: Item| role_of(item) == "link" || !is_widget(role_of(item));
    let texts: Vec<String> = cells.iter().map(|cell| seen_text_where(*cell, &is_content)).collect();
    let is_day = |text: &String| text.parse::<u8>().is_ok_and(|day| (1..=31).contains(&day)) || text.is_empty();
    let is_week = cells.len() == 7 && texts.iter().all(is_day);
    let text = texts.join(" | ").trim_end_matches([' ', '|']).trim_start().to_owned();
    (!is_week && !text.is_empty() && text.len() <= LONGEST_ROW_BYTES).then_some(text)
}
