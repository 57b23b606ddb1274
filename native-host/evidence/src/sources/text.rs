//! A file's text as it may be shown, with places counted as Chrome counts them.

use std::cell::OnceCell;

use serde_json::{Value, json};

use super::secrecy::{self, STAND_IN};
use crate::Study;

/// How much of a long line an excerpt has on each side of its column.
const AROUND: usize = 100;

/// A line and a column, from 0. Columns count UTF-16 units.
pub type Spot = (u32, u32);

pub struct Text {
    /// With its credentials.
    pub raw: String,
    shown: OnceCell<String>,
    /// Where it begins, for a script inside a page.
    pub start: Spot,
}

/// JavaScript has more line endings than `str::lines` knows.
pub fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split(['\r', '\u{2028}', '\u{2029}']))
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// The columns at which each stretch between stand-ins begins: in `raw`, and in `shown`.
fn stretches(raw: &str, shown: &str) -> Vec<(usize, usize)> {
    let (mut found, mut raw_at, mut raw_column, mut shown_column) = (Vec::new(), 0, 0, 0);
    for (stretch, stand_in) in STAND_IN.split(shown).zip(STAND_IN.find_iter(shown).map(|it| it.len()).chain([0])) {
        let Some(skipped) = raw[raw_at..].find(stretch) else { break };
        raw_column += units(&raw[raw_at..raw_at + skipped]);
        found.push((raw_column, shown_column));
        raw_at += skipped + stretch.len();
        (raw_column, shown_column) = (raw_column + units(stretch), shown_column + units(stretch) + stand_in);
    }
    found
}

fn moved(column: usize, stretches: impl DoubleEndedIterator<Item = (usize, usize)>) -> usize {
    stretches.rev().find(|(from, _)| *from <= column).map_or(column, |(from, to)| column - from + to)
}

/// The true column of one in a line that has lost its credentials.
pub fn true_column(raw: &str, shown: &str, column: usize) -> usize {
    moved(column, stretches(raw, shown).into_iter().map(|(raw, shown)| (shown, raw)))
}

fn window(line: &str, column: usize) -> String {
    let all = Vec::from_iter(line.encode_utf16());
    let from = column.saturating_sub(AROUND).min(all.len().saturating_sub(2 * AROUND));
    let to = (from + 2 * AROUND).min(all.len());
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(from > 0), String::from_utf16_lossy(&all[from..to]), mark(to < all.len()))
}

impl Text {
    pub fn new(raw: String, start: Spot) -> Self {
        Self { raw, shown: OnceCell::new(), start }
    }

    pub fn shown(&self, study: &Study) -> &str {
        self.shown.get_or_init(|| {
            let mut text = self.raw.clone();
            study.desk.scrub(&mut text);
            study.redact(|redactor| secrecy::in_code(redactor, &text))
        })
    }

    /// A place in the page or file, as a place in this text.
    pub fn within(&self, spot: Spot) -> Option<Spot> {
        within(self.start, spot)
    }

    /// `{lineText}`, and a numbered `context` of so many lines on each side. `None` past the end.
    pub fn excerpt(&self, study: &Study, spot: Spot, around: Option<u32>) -> Option<Value> {
        let ((line, column), shown) = (self.within(spot)?, self.shown(study));
        let (raw, own) = lines_of(&self.raw).zip(lines_of(shown)).nth(line as usize)?;
        let own = window(own, moved(column as usize, stretches(raw, own).into_iter()));
        let mut excerpt = json!({ "lineText": own.trim() });
        if let Some(around) = around {
            let near =
                (0..=line.saturating_add(around)).zip(lines_of(shown)).skip(line.saturating_sub(around) as usize);
            let row = |(at, text): (u32, &str)| match u64::from(at) + u64::from(self.start.0) + 1 {
                number if at == line => format!("> {number}: {own}"),
                number => format!("  {number}: {}", window(text, 0)),
            };
            excerpt["context"] = Vec::from_iter(near.map(row)).join("\n").into();
        }
        Some(excerpt)
    }
}

pub fn within(start: Spot, (line, column): Spot) -> Option<Spot> {
    Some((line.checked_sub(start.0)?, if line == start.0 { column.saturating_sub(start.1) } else { column }))
}

/// The opposite of [`within`].
pub fn outside(start: Spot, (line, column): Spot) -> Spot {
    (line.saturating_add(start.0), if line == 0 { column.saturating_add(start.1) } else { column })
}

/// `{line, column}`, from 1.
pub fn from_one((line, column): Spot) -> Value {
    json!({ "line": u64::from(line) + 1, "column": u64::from(column) + 1 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_is_true_after_any_number_of_stand_ins() {
        let raw = "😀='a';k='0123456789012345678901234567';find()";
        let shown = "😀='(withheld)';k='(withheld:0a1b2c3d)';find()";
        let column = |line: &str| units(&line[..line.find("find").unwrap()]);
        assert_eq!(true_column(raw, shown, column(shown)), column(raw));
        assert_eq!(moved(column(raw), stretches(raw, shown).into_iter()), column(shown));
    }

    #[test]
    fn lines_end_as_in_javascript_and_long_ones_are_cut_around_the_column() {
        assert_eq!(Vec::from_iter(lines_of("a\r\nb\rc\u{2028}d\n")), ["a", "b", "c", "d", ""]);
        let line = format!("{}here{}", "第".repeat(500), "x".repeat(500));
        assert_eq!(window(&line, 500), format!("…{}here{}…", "第".repeat(100), "x".repeat(96)));
        assert_eq!(window("short", 9999), "short");
        assert_eq!(within((3, 8), outside((3, 8), (0, 2))), Some((0, 2)));
    }
}
