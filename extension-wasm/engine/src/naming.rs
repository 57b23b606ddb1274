//! The words by which a control can be found again, on another day and in another order.

use tabclaw_protocol::text::clipped;
use tabclaw_protocol::trail::Named;

use crate::line::{Kind, Line};
use crate::words::{has_words, steady};

/// How many lines away a row's words are looked for.
const ROW_REACH: usize = 30;
/// As in a survey, where the words are looked for.
const LONGEST_NAME: usize = 1000;

/// A field with no name goes by the text before it, and a box by the text after it.
fn words_of<'a>(line: &'a Line, lines: &'a [Line], at: Option<usize>) -> &'a str {
    let own =
        [Some(line.name.as_str()), line.note("placeholder"), line.note("text"), line.attributes.get("placeholder")];
    let beside =
        at.filter(|_| line.is_field()).and_then(|at| if line.is_toggle() { Some(at + 1) } else { at.checked_sub(1) });
    let beside = beside.and_then(|at| lines.get(at)).filter(|it| !it.is_interactive()).map(|it| it.name.as_str());
    own.into_iter().chain([beside, line.note("hint")]).flatten().find(|words| !words.is_empty()).unwrap_or_default()
}

/// The names of the groups around a line from the innermost outwards, and the heading before it.
fn sections_of(lines: &[Line], at: usize) -> (Vec<&str>, Option<&str>) {
    let (mut groups, mut depth) = (Vec::new(), lines[at].depth);
    for other in lines[..at].iter().rev() {
        if other.depth < depth {
            depth = other.depth;
            groups.extend((other.kind == Kind::Container && has_words(&other.name)).then_some(other.name.as_str()));
        }
    }
    (groups, lines[..at].iter().rev().find(|other| other.role == "heading").map(|heading| heading.name.as_str()))
}

/// Each text of a line's row, with the whole cell or line that it stands in. Restless words stand in none.
fn cells_of(lines: &[Line], at: usize) -> Vec<(&str, &str)> {
    let Some(row) = &lines[at].row else { return Vec::new() };
    // A line that is all of its row's words is not counted as lying in that row.
    let is_in_row = |other: &&Line| {
        other.row.as_ref().is_some_and(|own| own.element == row.element)
            || row.texts.contains(&other.name)
            || row.texts.iter().all(|text| other.name.contains(text))
    };
    let nearest_first = (1..=ROW_REACH).flat_map(|gap| [at.checked_sub(gap), Some(at + gap)]).flatten();
    let near: Vec<&Line> = nearest_first.filter_map(|at| lines.get(at)).filter(is_in_row).collect();
    let cells = || near.iter().flat_map(|line| line.name.split(" | ")).filter(|cell| steady(cell) == *cell);
    let cell_of =
        |text: &String| cells().find(|cell| cell == text).or_else(|| cells().find(|cell| cell.contains(text)));
    let others = row.texts.iter().filter(|text| !lines[at].name.contains(*text));
    others.filter_map(|text| Some((text.as_str(), cell_of(text)?))).collect()
}

/// The words that tell the line at `at` from its twins, or else name the record that it belongs to.
fn row_of<'a>(lines: &'a [Line], at: usize, twins: &[usize]) -> Option<&'a str> {
    let (line, (groups, heading), mut cells) = (&lines[at], sections_of(lines, at), cells_of(lines, at));
    let has_letters = |text: &str| text.chars().any(char::is_alphabetic);
    cells.sort_by_key(|(text, _)| !has_letters(text));
    if twins.is_empty() {
        // The only "Delete" left still belongs to its own record.
        let row = line.row.as_ref().filter(|_| !line.takes_text() && line.tag != "select" && line.layer.is_none())?;
        let is_own =
            |cell: &str| row.is_record || heading == Some(cell) || (line.card.is_some() && row.texts.len() <= 2);
        return cells.first().map(|(_, cell)| *cell).filter(|cell| has_letters(cell) && is_own(cell));
    }
    let elsewhere = || twins.iter().flat_map(|twin| &lines[*twin].row).flat_map(|row| &row.texts);
    let is_own_section = |words: &&str| {
        let mut sections = twins.iter().map(|twin| sections_of(lines, *twin));
        sections.all(|(groups, heading)| !groups.contains(words) && heading != Some(words))
    };
    let in_row = cells.iter().find(|(text, _)| elsewhere().all(|other| other != text)).map(|(_, cell)| *cell);
    in_row.or_else(|| groups.into_iter().chain(heading).find(is_own_section))
}

/// `lines` are those of the page around `line`, from before the input.
pub fn name(line: &Line, lines: &[Line]) -> Named {
    let at = lines.iter().position(|other| (other.handle, other.occurrence) == (line.handle, line.occurrence));
    let text = words_of(line, lines, at);
    let is_twin = |other: &usize| {
        let it = &lines[*other];
        Some(*other) != at && it.role == line.role && !it.behind_modal && words_of(it, lines, Some(*other)) == text
    };
    let twins: Vec<usize> = (0..lines.len()).filter(is_twin).collect();
    let row = at.and_then(|at| row_of(lines, at, &twins));
    // Links to one address are as good as each other.
    let is_alike = line.href.is_some() && twins.iter().all(|twin| lines[*twin].href == line.href);
    Named {
        id: (line.handle.document, line.handle.element),
        role: line.role.into(),
        text: clipped(text, LONGEST_NAME),
        row: clipped(row.unwrap_or_default(), LONGEST_NAME),
        under: clipped(at.and_then(|at| sections_of(lines, at).1).unwrap_or_default(), LONGEST_NAME),
        is_ambiguous: !twins.is_empty() && row.is_none() && !is_alike,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::line::{Handle, Row};

    /// Each line is its role, name, depth and the words of its row.
    fn page(lines: &[(&'static str, &str, usize, &[&str])]) -> Vec<Line> {
        let line = |((role, name, depth, row), element): (&(&'static str, &str, usize, &[&str]), u32)| {
            let texts: Vec<String> = row.iter().map(ToString::to_string).collect();
            Line {
                handle: Handle { document: 1, element },
                kind: if *role == "group" { Kind::Container } else { Kind::Control },
                role,
                name: name.to_string(),
                depth: *depth,
                row: (!texts.is_empty()).then(|| {
                    Row { element: row.len() as u32, texts, opens_with_button: false, is_record: true }.into()
                }),
                ..Line::default()
            }
        };
        lines.iter().zip(1..).map(line).collect()
    }

    #[test]
    fn a_twin_is_told_by_steady_words_that_only_its_row_has() {
        let lines = page(&[
            ("heading", "Orders", 0, &[]),
            ("text", "Open | 2 min ago | Kettle, red", 0, &["Open", "#", "Kettle"]),
            ("button", "Cancel", 0, &["Open", "#", "Kettle"]),
            ("text", "Open | Teapot", 0, &[]),
            ("button", "Cancel", 0, &["Open", "Teapot"]),
        ]);
        let named = name(&lines[2], &lines);
        assert_eq!(
            (&*named.text, &*named.row, &*named.under, named.is_ambiguous),
            ("Cancel", "Kettle, red", "Orders", false)
        );
        assert_eq!(name(&lines[4], &lines[3..]).row, "Open");
    }

    #[test]
    fn twins_outside_rows_are_told_by_their_group_or_not_at_all() {
        let lines = page(&[
            ("group", "Billing", 0, &[]),
            ("textbox", "Street", 1, &[]),
            ("group", "Delivery", 0, &[]),
            ("textbox", "Street", 1, &[]),
            ("button", "Go", 0, &[]),
            ("button", "Go", 0, &[]),
        ]);
        assert_eq!(name(&lines[3], &lines).row, "Delivery");
        assert!(name(&lines[5], &lines).is_ambiguous);
    }
}
