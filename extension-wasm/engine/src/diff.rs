//! What changed between two reads of a page.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use serde_json::{Value, json};
use tabclaw_protocol::Index;

use crate::line::{Handle, Line, Style};
use crate::registry::{Identity, Registry, same_row};
use crate::snapshot::BUDGET_BYTES;
use crate::words::counted;

#[derive(Clone, Debug)]
pub enum Change {
    Added(Line),
    /// The same element, with another name, state or row.
    Changed {
        old: Box<Line>,
        new: Line,
    },
    /// A new element that looks as the old one did. It has a new index all the same.
    Redrawn {
        old: Box<Line>,
        new: Line,
    },
    Removed(Line),
}

impl Change {
    pub fn line(&self) -> &Line {
        match self {
            Self::Added(line)
            | Self::Removed(line)
            | Self::Changed { new: line, .. }
            | Self::Redrawn { new: line, .. } => line,
        }
    }

    pub fn is_visible(&self) -> bool {
        !matches!(self, Self::Redrawn { .. })
    }
}

/// All that a line says, apart from the focus.
fn look(line: &Line) -> impl Hash + Eq {
    (line.role, &line.name, &line.value, &line.href, &line.states, &line.notes)
}

/// Changes in reading order, removals last.
pub fn diff(before: &[Line], after: &[Line]) -> Vec<Change> {
    let mut partners: Vec<Option<usize>> = vec![None; after.len()];
    let mut is_free = vec![true; before.len()];
    pair(before, after, &mut partners, &mut is_free, Identity::of);
    pair(before, after, &mut partners, &mut is_free, |line| (line.handle, line.kind as u8));
    pair(before, after, &mut partners, &mut is_free, |line| (look(line), line.row.as_ref().map(|row| &row.texts)));

    let mut changes = Vec::new();
    for (new, partner) in after.iter().zip(partners) {
        changes.push(match partner.map(|at| &before[at]) {
            None => Change::Added(new.clone()),
            Some(old) if old.handle != new.handle => Change::Redrawn { old: old.clone().into(), new: new.clone() },
            Some(old) if look(old) != look(new) => Change::Changed { old: old.clone().into(), new: new.clone() },
            Some(old) if !same_row(old.row.as_deref(), new) => {
                Change::Redrawn { old: old.clone().into(), new: new.clone() }
            }
            Some(_) => continue,
        });
    }
    changes.extend(
        before.iter().zip(is_free).filter(|(_, is_free)| *is_free).map(|(old, _)| Change::Removed(old.clone())),
    );
    changes
}

/// Pairs the lines that are still unpaired and share a key, in order.
fn pair<'a, K: Hash + Eq>(
    before: &'a [Line],
    after: &'a [Line],
    partners: &mut [Option<usize>],
    is_free: &mut [bool],
    key: impl Fn(&'a Line) -> K,
) {
    let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
    for (at, line) in before.iter().enumerate().filter(|(at, _)| is_free[*at]) {
        waiting.entry(key(line)).or_default().push_back(at);
    }
    for (line, partner) in after.iter().zip(partners).filter(|(_, partner)| partner.is_none()) {
        *partner = waiting.get_mut(&key(line)).and_then(VecDeque::pop_front);
        partner.iter().for_each(|at| is_free[*at] = false);
    }
}

#[derive(Debug, Default)]
pub struct Delta {
    pub rows: Vec<String>,
    pub data: Value,
}

/// Writes at most `most_lines` of the changes, the most telling first, and counts the rest.
pub fn describe(changes: &[Change], most_lines: usize, acted_on: Option<Handle>, registry: &mut Registry) -> Delta {
    // A line that only has a new index matters to the agent only if it may hold the old one.
    let is_news = |change: &&Change| match change {
        Change::Redrawn { old, new } => {
            new.is_interactive() && registry.known(old).is_some_and(|index| registry.known(new) != Some(index))
        }
        _ => true,
    };
    let changes: Vec<&Change> = changes.iter().filter(is_news).collect();
    let rank = |change: &Change| match change {
        Change::Removed(_) => 5,
        Change::Redrawn { .. } => 4,
        _ if Some(change.line().handle) == acted_on || matches!(change.line().role, "alert" | "status") => 0,
        _ if change.line().behind_modal => 3,
        _ => 1 + u8::from(!change.line().on_screen),
    };
    let mut order: Vec<usize> = (0..changes.len()).collect();
    order.sort_by_key(|at| rank(changes[*at]));
    let style = Style { most_letters: Some(if most_lines > 50 { 400 } else { 200 }), ..Style::default() };
    let (mut spent, mut removals) = (0, 0);
    order.retain(|at| {
        removals += usize::from(matches!(changes[*at], Change::Removed(_)));
        spent += changes[*at].line().body(style).len() + 24;
        spent < BUDGET_BYTES && (removals <= most_lines / 3 || !matches!(changes[*at], Change::Removed(_)))
    });
    order.truncate(most_lines);
    order.sort_unstable();

    let mut rows = Vec::new();
    let (mut added, mut modified, mut removed) = (Vec::new(), Vec::new(), Vec::<Index>::new());
    for change in order.iter().map(|at| changes[*at]) {
        let body = change.line().body(style);
        match change {
            Change::Added(new) => {
                let index = registry.show(new);
                rows.push(format!("+ {index} {body}"));
                added.push(new.data(Some(index)));
            }
            Change::Changed { old, new } | Change::Redrawn { old, new } => {
                let (was, index) = (registry.known(old), registry.show(new));
                let replaces = was.filter(|was| *was != index).map(|was| format!(" replaces={}", was.0));
                let dropped = old.states.iter().filter(|state| !state.contains('=') && !new.has_state(state));
                let dropped: String = dropped
                    .filter(|state| !matches!(state.as_str(), "expanded" | "collapsed"))
                    .map(|state| format!(" (no longer {state})"))
                    .collect();
                let emptied = if old.value.is_some() && new.value.is_none() { " value=\"\"" } else { "" };
                rows.push(format!("~ {index} {body}{emptied}{dropped}{}", replaces.unwrap_or_default()));
                let mut data = new.data(Some(index));
                data["diffHints"] = json!({ "oldText": old.name, "oldValue": old.value, "oldIndex": was });
                modified.push(data);
            }
            Change::Removed(old) => {
                let index = registry.known(old);
                rows.push(format!("- {}{}", index.map(|index| format!("{index} ")).unwrap_or_default(), old.title()));
                removed.extend(index);
            }
        }
    }
    let total = |wanted: fn(&Change) -> bool| changes.iter().filter(|change| wanted(change)).count();
    let totals =
        [total(|change| matches!(change, Change::Added(_))), total(|change| matches!(change, Change::Removed(_)))];
    let left_out = changes.len() - order.len();
    if left_out > 0 {
        let how = if most_lines > 50 { "read the page" } else { "read the page, or pass includeDelta" };
        rows.push(format!(
            "~ {} ({} added and {} removed in all); {how}",
            counted(left_out, "more change"),
            totals[0],
            totals[1]
        ));
    }
    let data = json!({
        "isDelta": true,
        "unchanged": !changes.iter().any(|change| change.is_visible()),
        "added": added,
        "modified": modified,
        "removed": removed,
        "truncated": left_out > 0,
        "totalAdded": totals[0],
        "totalModified": changes.len() - totals[0] - totals[1],
        "totalRemoved": totals[1],
    });
    Delta { rows, data }
}
