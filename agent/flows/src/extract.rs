//! Takes values out of a page. Every one stays text.

use serde_json::{Map, Value};
use tabclaw_protocol::structure::{Place, Structure};
use tabclaw_protocol::survey::{Element, Survey};
use tabclaw_protocol::text::cited;

use crate::find::{is_field, plain};

const LONGEST_CELL: usize = 10_000;

/// The error says why there is no value yet.
pub type Taken = Result<Value, String>;

pub fn only<T>(mut found: Vec<T>, what: String) -> Result<T, String> {
    match found.len() {
        0 | 1 => found.pop().ok_or(format!("There is no {what}")),
        count => Err(format!("There is not one {what}, but {count}")),
    }
}

/// The values that stand with a label in the surest way: as a field's or in its own line, else in the next line.
pub fn beside(page: &Survey, label: &str) -> Vec<String> {
    let bare = |text: &str| plain(text).trim_end_matches([':', '：', ' ']).to_owned();
    let (wanted, mut marked, mut below, mut unmarked) = (bare(label), Vec::new(), Vec::new(), Vec::new());
    for (at, element) in page.elements.iter().enumerate().filter(|(_, it)| !it.is_covered) {
        let name = &element.name;
        let starts = [0].into_iter().chain(name.match_indices(" | ").map(|(at, _)| at + 3));
        let mut splits = starts.flat_map(|start| {
            let gaps = name[start..].match_indices([' ', ':', '：']).take(20);
            gaps.map(move |(gap, _)| name[start..].split_at(gap))
        });
        if is_field(element) {
            marked.extend((bare(name) == wanted).then(|| element.value.clone().unwrap_or_default()));
        } else if bare(name) == wanted {
            // A control labels only a further text of its own, as in a row on a device.
            let is_labelled =
                |next: &&Element| !is_field(next) && (!element.is_interactive || next.node == element.node);
            let next = page.elements.get(at + 1).filter(is_labelled);
            below.extend(next.map(|next| next.name.clone()));
        } else if let Some((_, rest)) = splits.find(|(start, _)| bare(start) == wanted) {
            let is_marked = rest.trim_start().starts_with([':', '：', '|']);
            let value = rest.trim_start_matches([' ', ':', '：', '|']).to_owned();
            (if is_marked { &mut marked } else { &mut unmarked }).push(value);
        }
    }
    let mut values = [marked, below, unmarked].into_iter().find(|values| !values.is_empty()).unwrap_or_default();
    values.dedup();
    values
}

fn is(place: Place, tags: &[&str], roles: &[&str]) -> bool {
    tags.contains(&&*place.tag) || roles.contains(&&*place.role)
}

/// The outermost places within `around` that pass the test.
fn within<'a>(around: Place<'a>, test: impl Fn(Place) -> bool + Copy) -> Vec<Place<'a>> {
    let is_outermost = |it: &Place| !it.lineage().skip(1).take_while(|outer| *outer != around).any(test);
    around.subtree().skip(1).filter(|it| !it.tag.is_empty() && test(*it)).filter(is_outermost).collect()
}

fn cells_of(row: Place) -> Vec<Place> {
    within(row, |it| is(it, &["td", "th"], &["cell", "gridcell", "columnheader", "rowheader"]))
}

/// Whether `cell` covers the middle of `other`, across (0) or down (1).
fn spans(cell: Place, other: Place, axis: usize) -> bool {
    (cell.rect[axis]..cell.rect[axis] + cell.rect[axis + 2]).contains(&(other.rect[axis] + other.rect[axis + 2] / 2.0))
}

/// The rows below the one that has this column's heading, as objects.
pub fn table(page: &Structure, column: &str) -> Taken {
    let read = |table| {
        let rows = within(table, |it| is(it, &["tr"], &["row"])).into_iter().filter(|row| row.is_seen_element());
        let rows = Vec::from_iter(rows.map(|row| (row, cells_of(row))).filter(|(_, cells)| !cells.is_empty()));
        let is_head =
            |(_, cells): &(Place, Vec<Place>)| cells.iter().any(|it| plain(&it.name(LONGEST_CELL)) == plain(column));
        Some((rows.iter().take(3).position(is_head)?, rows))
    };
    let tables = page.elements().filter(|it| is(*it, &["table"], &["table", "grid", "treegrid"]));
    let (head, rows) = only(tables.filter_map(read).collect(), format!("table with the column {}", cited(column)))?;
    let headings = &rows[head].1;
    let (mut objects, mut drawn) = (Vec::new(), Vec::<Place>::new());
    for (row, cells) in &rows[head + 1..] {
        drawn.retain(|cell| spans(*cell, *row, 1));
        drawn.extend(cells);
        let mut object = Map::new();
        for (at, heading) in headings.iter().enumerate() {
            // Where cells span rows or columns, their order does not tell their column, and their place does.
            let under = drawn.iter().filter(|cell| spans(**cell, *heading, 0) || spans(*heading, **cell, 0));
            let own = if cells.len() == headings.len() { vec![&cells[at]] } else { under.collect() };
            let key = heading.name(LONGEST_CELL);
            let key = if key.is_empty() || object.contains_key(&key) {
                format!("{key} ({})", at + 1).trim().into()
            } else {
                key
            };
            object.insert(key, Vec::from_iter(own.iter().map(|cell| cell.name(LONGEST_CELL))).join(" ").into());
        }
        objects.push(Value::from(object));
    }
    Ok(objects.into())
}

/// A field's selector, and whether the link's address is wanted in place of its text.
pub fn selector_of(field: &str) -> (&str, bool) {
    field.trim().strip_suffix("@href").map_or((field, false), |selector| (selector.trim(), true))
}

/// The page was read with `each` as its first selector, and the fields' after it.
pub fn each(page: &Structure, each: &str, fields: &[(String, String)]) -> Taken {
    let item = |item: Place| {
        let field = |((name, field), at): (&(String, String), usize)| {
            let found = item.subtree().find(|it| it.is_seen_element() && it.matches.contains(&at));
            let value =
                found.and_then(|it| if selector_of(field).1 { it.href.clone() } else { Some(it.name(LONGEST_CELL)) });
            (name.clone(), Value::from(value.unwrap_or_default()))
        };
        if fields.is_empty() {
            item.name(LONGEST_CELL).into()
        } else {
            Value::Object(fields.iter().zip(1..).map(field).collect())
        }
    };
    let items = Vec::from_iter(page.elements().filter(|it| it.matches.contains(&0)).map(item));
    if items.is_empty() { Err(format!("Nothing matches {}", cited(each))) } else { Ok(items.into()) }
}
