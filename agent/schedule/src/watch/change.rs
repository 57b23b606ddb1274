//! The difference between a remembered page and several loads of it. Only what every load agrees on has changed.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

use super::noise;

/// After this the difference is still right, but may not be the shortest.
const DIFF_TIME: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub text: String,
    pub seen: i64,
}

#[derive(Default)]
pub struct Change {
    /// In the page's order, marked `-`, `+`, or with a space for the line before a change.
    pub rows: Vec<(char, String)>,
    /// What to remember.
    pub lines: Vec<Line>,
    /// How many lines of the last load were left out.
    pub restless: usize,
}

/// Places in the old lines and in the new.
#[derive(Clone, Copy)]
enum Edit {
    Kept(usize),
    Removed(usize),
    Added(usize),
}

impl Change {
    pub fn between(old: &[Line], loads: &[Vec<Line>], is_exact: bool) -> Self {
        let key = |line: &Line| if is_exact { line.text.clone() } else { noise::key(&line.text) };
        // A price that moves with every load is still news.
        let likeness = |line: &Line| noise::price_shape(&key(line)).unwrap_or_else(|| key(line));
        let Some((last, earlier)) = loads.split_last() else { return Self::default() };
        let verdicts = Vec::from_iter(earlier.iter().map(|load| {
            let (mut removed, mut added) = (HashSet::new(), HashSet::new());
            for edit in edits(old, load, key) {
                match edit {
                    Edit::Removed(at) => drop(removed.insert(at)),
                    Edit::Added(at) => drop(added.insert(likeness(&load[at]))),
                    Edit::Kept(_) => {}
                }
            }
            (removed, added)
        }));
        // Where the order differs from load to load, a line that only moved is no change.
        let shuffles = earlier.iter().any(|load| has_moves(load, last, key));
        let [in_old, in_last] = [old, &last[..]].map(|lines| HashSet::<String>::from_iter(lines.iter().map(key)));
        let (mut change, mut before) = (Self::default(), None);
        for edit in edits(old, last, key) {
            let (mark, line, is_agreed, has_moved) = match edit {
                Edit::Kept(at) => {
                    before = Some(&last[at]);
                    change.lines.push(last[at].clone());
                    continue;
                }
                Edit::Removed(at) => {
                    let is_agreed = verdicts.iter().all(|(removed, _)| removed.contains(&at));
                    ('-', &old[at], is_agreed, in_last.contains(&key(&old[at])))
                }
                Edit::Added(at) => {
                    let likeness = likeness(&last[at]);
                    let is_agreed = verdicts.iter().all(|(_, added)| added.contains(&likeness));
                    ('+', &last[at], is_agreed, in_old.contains(&key(&last[at])))
                }
            };
            if is_agreed == (mark == '+') {
                change.lines.push(line.clone());
            }
            change.restless += usize::from(mark == '+' && !is_agreed);
            if is_agreed && !(shuffles && has_moved) {
                change.rows.extend(before.take().map(|line: &Line| (' ', line.text.clone())));
                change.rows.push((mark, line.text.clone()));
            }
        }
        change
    }
}

fn edits(old: &[Line], new: &[Line], key: impl Fn(&Line) -> String) -> Vec<Edit> {
    let [old_keys, new_keys] = [old, new].map(|lines| Vec::from_iter(lines.iter().map(&key)));
    let (deadline, mut edits) = (Some(Instant::now() + DIFF_TIME), Vec::new());
    for operation in similar::capture_diff_slices_deadline(Algorithm::Myers, &old_keys, &new_keys, deadline) {
        let (tag, from, to) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            edits.extend(from.map(Edit::Removed).chain(to.map(Edit::Added)));
            continue;
        }
        for (was, is) in from.zip(to) {
            if noise::only_time_passed(&old[was], &new[is]) {
                edits.push(Edit::Kept(is));
            } else {
                edits.extend([Edit::Removed(was), Edit::Added(is)]);
            }
        }
    }
    edits
}

/// Whether the lines that two loads share stand in another order.
fn has_moves(a: &[Line], b: &[Line], key: impl Fn(&Line) -> String) -> bool {
    let shared = |lines: &[Line], others: &[Line]| {
        let mut others = HashSet::<String>::from_iter(others.iter().map(&key));
        Vec::from_iter(lines.iter().map(&key).filter(|line| others.remove(line)))
    };
    shared(a, b) != shared(b, a)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(text: &str) -> Vec<Line> {
        text.split_whitespace().map(|text| Line { text: text.into(), seen: 0 }).collect()
    }

    fn rows(old: &str, loads: [&str; 3]) -> String {
        let rows = Change::between(&page(old), &loads.map(page), false).rows;
        Vec::from_iter(rows.iter().map(|(mark, text)| format!("{mark}{text}"))).join(",")
    }

    #[test]
    fn only_what_every_load_shows_is_a_change() {
        assert_eq!(rows("tea five", ["x tea six", "y tea six", "z tea six"]), " tea,-five,+six");
        assert_eq!(rows("tea five", ["tea six", "tea five", "tea six"]), "", "a cache that lags");
        assert_eq!(rows("a b c", ["c a b", "b c a", "c b a"]), "", "a shuffled list");
        assert_eq!(rows("tea $5", ["tea $6", "tea $7", "tea $8"]), " tea,-$5,+$8");
        assert!(!rows("tea in pot out", ["tea out pot in"; 3]).is_empty(), "two values that changed places");
    }

    #[test]
    fn a_change_is_told_once_whatever_rotates_around_it() {
        let mut seed = 7u64;
        let mut next = |below: u64| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) % below
        };
        let (mut remembered, mut truth) = (Vec::new(), Vec::new());
        for round in 0..300 {
            let fresh = Vec::from_iter((0..12).filter(|_| next(4) > 0).map(|line| format!("line{line}")));
            let was = if next(2) == 0 { std::mem::replace(&mut truth, fresh) } else { truth.clone() };
            let loads = [0, 1, 2].map(|load| {
                let mut lines = truth.clone();
                lines.insert(next(lines.len() as u64 + 1) as usize, format!("advert{round}x{load}"));
                page(&lines.join(" "))
            });
            let change = Change::between(&remembered, &loads, false);
            assert_eq!((change.rows.is_empty(), &change.lines), (was == truth, &page(&truth.join(" "))));
            remembered = change.lines;
        }
    }
}
