//! Finds the lines that a query means.

use tabclaw_protocol::text::{clipped, quoted};
use tabclaw_protocol::tools::SearchType;

use crate::line::{Kind, Line, Style};
use crate::pattern::Pattern;

const LETTERS_AROUND_A_MATCH: usize = 100;

/// Lower is better; `None` is no match.
fn rank(line: &Line, pattern: &Pattern, mode: SearchType) -> Option<u8> {
    if pattern.words().is_some_and(|words| line.name.to_lowercase() == words) {
        return Some(0);
    }
    let mut said = [&line.name].into_iter().chain(&line.value).chain(line.notes.iter().map(|(_, note)| note));
    if said.any(|text| !text.is_empty() && pattern.matches(text)) {
        return Some(1);
    }
    line.href.as_ref().filter(|href| mode != SearchType::PageText && pattern.matches(href)).map(|_| 2)
}

/// The places of the matching lines, best first and otherwise in reading order.
pub fn search(lines: &[Line], pattern: &Pattern, mode: SearchType) -> Vec<usize> {
    let is_wanted =
        |line: &Line| mode != SearchType::PageText || !matches!(line.kind, Kind::Container | Kind::Frame | Kind::Media);
    let ranked = lines.iter().enumerate().filter(|(_, line)| is_wanted(line) && !line.passage);
    let mut found: Vec<(u8, usize)> = ranked.filter_map(|(at, line)| Some((rank(line, pattern, mode)?, at))).collect();
    let is_control = |(rank, at): &(u8, usize)| *rank < 2 && lines[*at].is_interactive();
    match mode {
        SearchType::InteractiveOnly if found.iter().any(is_control) => {
            found.retain(|(_, at)| lines[*at].is_interactive())
        }
        SearchType::PageText => found.iter_mut().for_each(|(rank, _)| *rank = 0),
        _ => {}
    }
    found.sort_unstable();
    found.into_iter().map(|(_, at)| at).collect()
}

/// For a query that matched nothing as a phrase: lines that hold all its words, in their role, text or row.
pub fn search_loosely(lines: &[Line], words: &str) -> Vec<usize> {
    let holds_all = |line: &Line| {
        let own = format!("{} {}", line.role, line.name).to_lowercase();
        let row = line
            .row
            .iter()
            .filter(|_| line.is_interactive())
            .map(|row| row.texts.join(" ").to_lowercase())
            .collect::<String>();
        words.split(' ').any(|word| own.contains(word))
            && words.split(' ').all(|word| own.contains(word) || row.contains(word))
    };
    (0..lines.len()).filter(|at| !lines[*at].passage && holds_all(&lines[*at])).collect()
}

/// A match's line, with long text cut to the words around the match, and with its row if `others` look the same.
pub fn excerpt(line: &Line, pattern: &Pattern, others: &[&Line]) -> String {
    let start = pattern.find(&line.name).map_or(0, |found| found.start.saturating_sub(LETTERS_AROUND_A_MATCH));
    let mut shown = Line { card_text: None, ..line.clone() };
    if start > 0 && line.name.chars().count() > 3 * LETTERS_AROUND_A_MATCH {
        shown.name = format!("…{}", line.name.chars().skip(start).collect::<String>());
    }
    let mut body = shown.body(Style { most_letters: Some(3 * LETTERS_AROUND_A_MATCH), ..Style::default() });
    let has_twin =
        others.iter().any(|other| other.handle != line.handle && other.name == line.name && other.href == line.href);
    if let Some(row) = line.row.as_ref().filter(|_| has_twin) {
        body += &format!(" in={}", quoted(&clipped(&row.texts.join(" | "), 80)));
    }
    body + if line.behind_modal { " covered" } else { "" }
}

/// The names and values of all the lines, as one text.
pub fn text_of(lines: &[Line]) -> String {
    lines
        .iter()
        .flat_map(|line| [&line.name].into_iter().chain(&line.value))
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(" ")
}
