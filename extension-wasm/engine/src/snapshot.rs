//! Chooses the lines that fit a reply, and says what was left out and how to get it.

use std::collections::HashMap;

use tabclaw_protocol::Index;

use crate::geometry::Rect;
use crate::line::{Line, Style};
use crate::registry::Registry;
use crate::words::counted;

/// The most that a reply's lines may take; the rest of 15 KB is for its header and notes.
pub const BUDGET_BYTES: usize = 14_000;
/// A page with less than this is written in full, on screen or not.
const SMALL_PAGE_BYTES: usize = 3000;
const FEWEST_FOLDED: usize = 3;
/// Room for an index, and a share of the notes between lines.
const LINE_OVERHEAD: usize = 10;
const NOTE_BYTES: usize = 50;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub style: Style,
    /// `None` folds only if the budget needs it.
    pub fold: Option<bool>,
    pub most_lines: Option<usize>,
    /// Take lines from the first on, rather than from the viewport outwards.
    pub in_order: bool,
    pub viewport: Rect,
}

#[derive(Debug, Default)]
pub struct Snapshot {
    pub rows: Vec<String>,
    /// Each shown line's place in the input, and its index.
    pub shown: Vec<(usize, Index)>,
    pub folded: usize,
    /// Where to go on reading, if lines were left out at the end.
    pub cursor: Option<Index>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Shown,
    Folded,
    Cut,
}

pub fn snapshot(lines: &[Line], options: Options, registry: &mut Registry) -> Snapshot {
    let mut style = options.style;
    let write = |style| lines.iter().map(|line| line.body(style)).collect::<Vec<_>>();
    let is_small = lines.len() < 200 && write(style).iter().map(String::len).sum::<usize>() < SMALL_PAGE_BYTES;
    style.brief_off_screen = !options.in_order && !is_small;
    let bodies = write(style);
    let costs: Vec<usize> =
        lines.iter().zip(&bodies).map(|(line, body)| body.len() + line.depth + LINE_OVERHEAD).collect();

    let mut fates = vec![Fate::Shown; lines.len()];
    if options.fold.unwrap_or(!options.in_order && costs.iter().sum::<usize>() > BUDGET_BYTES) {
        fold(lines, &mut fates);
    }
    cut(lines, &costs, options, &mut fates);
    write_out(lines, bodies, &fates, registry)
}

/// Of each stretch of like items that are wholly off screen, keeps the first.
fn fold(lines: &[Line], fates: &mut [Fate]) {
    let mut in_use = HashMap::new();
    for line in lines {
        let is_kept = line.on_screen || line.focused || (line.is_field() && !line.is_toggle());
        line.repeat
            .into_iter()
            .for_each(|repeat| *in_use.entry((repeat.list.document, repeat.item)).or_insert(false) |= is_kept);
    }
    let list_of = |line: &Line| {
        line.repeat.filter(|repeat| !in_use[&(repeat.list.document, repeat.item)]).map(|repeat| repeat.list)
    };
    let mut at = 0;
    for stretch in lines.chunk_by(|a, b| list_of(a) == list_of(b)) {
        let items: Vec<&[Line]> = stretch.chunk_by(|a, b| a.repeat == b.repeat).collect();
        if list_of(&stretch[0]).is_some() && items.len() > FEWEST_FOLDED {
            fates[at + items[0].len()..at + stretch.len()].fill(Fate::Folded);
        }
        at += stretch.len();
    }
}

/// Spends the budget on what is on screen, then on what is nearest to it.
fn cut(lines: &[Line], costs: &[usize], options: Options, fates: &mut [Fate]) {
    let distance = |line: &Line| match line.rect {
        _ if line.on_screen || options.in_order => 0.0,
        // People read downwards, so what is below counts for more.
        rect if rect.bottom() < 0.0 => -2.0 * rect.bottom(),
        rect => (rect.y - options.viewport.height).max(1.0),
    };
    let mut order: Vec<usize> = (0..lines.len()).filter(|at| fates[*at] == Fate::Shown).collect();
    order.sort_by(|a, b| distance(&lines[*a]).total_cmp(&distance(&lines[*b])));
    let mut is_taken = vec![false; lines.len()];
    let mut spent = 0;
    for (count, &at) in order.iter().enumerate() {
        // A line apart from all others opens a gap, which needs a note; one between two others closes it.
        let neighbours = usize::from(at == 0 || is_taken[at - 1]) + usize::from(is_taken.get(at + 1) == Some(&true));
        spent = (spent + costs[at] + NOTE_BYTES).saturating_sub(neighbours * NOTE_BYTES);
        if count > 0 && (spent > BUDGET_BYTES || options.most_lines.is_some_and(|most| count >= most)) {
            return order[count..].iter().for_each(|at| fates[*at] = Fate::Cut);
        }
        is_taken[at] = true;
    }
}

fn write_out(lines: &[Line], bodies: Vec<String>, fates: &[Fate], registry: &mut Registry) -> Snapshot {
    let mut out = Snapshot::default();
    let mut at = 0;
    for stretch in fates.chunk_by(|a, b| (*a == Fate::Shown) == (*b == Fate::Shown)) {
        let range = at..at + stretch.len();
        at = range.end;
        if stretch[0] == Fate::Shown {
            for at in range {
                let index = registry.show(&lines[at]);
                out.rows.push(format!("{}{index} {}", " ".repeat(lines[at].depth.min(12)), bodies[at]));
                out.shown.push((at, index));
            }
            continue;
        }
        let left_out = &lines[range];
        let side = if left_out[0].rect.bottom() < 0.0 || out.shown.is_empty() { "above" } else { "below" };
        let what = if stretch.contains(&Fate::Cut) {
            format!("{} {side}", counted(left_out.len(), "more line"))
        } else {
            out.folded += left_out.len();
            format!("{} more like these {side}", left_out.chunk_by(|a, b| a.repeat == b.repeat).count())
        };
        let cursor = out.shown.last().map(|(_, index)| *index);
        out.rows.push(cursor.map_or(format!("~ {what}; scroll up"), |cursor| format!("~ {what}; cursor={}", cursor.0)));
        if at == fates.len() || (out.cursor.is_none() && stretch.contains(&Fate::Cut)) {
            out.cursor = out.cursor.or(cursor);
        }
    }
    out
}
