//! Indices. One stands for what the agent was shown: that element, with that name, in that row.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use tabclaw_protocol::Index;

use crate::geometry::Rect;
use crate::line::{Handle, Line, Row};
use crate::words::steady;

/// Past this many, the oldest indices are forgotten, and are then refused as unknown.
const MOST_INDICES: usize = 30_000;

/// Room for a name and a UUID.
const LONGEST_RECORD_KEY: usize = 50;

/// What must stay the same for a line to be the same line, its row aside.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    handle: Handle,
    occurrence: u32,
    role: &'static str,
    name: String,
    address: Option<String>,
}

impl Identity {
    pub fn of(line: &Line) -> Self {
        // Pages add tracking parameters to a link as the pointer nears it.
        let is_tracking =
            |part: &&str| part.starts_with("utm_") || (part.len() > LONGEST_RECORD_KEY && part.contains('='));
        let address = line.href.as_ref().map(|href| href.split(['?', '&']).filter(|part| !is_tracking(part)).collect());
        Self { handle: line.handle, occurrence: line.occurrence, role: line.role, name: steady(&line.name), address }
    }
}

/// What the agent was shown under an index.
#[derive(Clone, Debug)]
pub struct Shown {
    identity: Identity,
    row: Option<Arc<Row>>,
    pub title: String,
    pub rect: Rect,
    pub text_start: Option<String>,
}

impl Shown {
    pub fn handle(&self) -> Handle {
        self.identity.handle
    }

    pub fn role(&self) -> &str {
        self.identity.role
    }

    pub fn name(&self) -> &str {
        &self.identity.name
    }

    pub fn is(&self, line: &Line) -> bool {
        self.identity.handle == line.handle
            && self.identity == Identity::of(line)
            && same_row(self.row.as_deref(), line)
    }
}

#[derive(Debug)]
pub struct Registry {
    next: u32,
    shown: BTreeMap<Index, Shown>,
    by_identity: HashMap<Identity, Vec<Index>>,
}

impl Default for Registry {
    fn default() -> Self {
        Self::starting_at(1)
    }
}

impl Registry {
    /// Indices below `first` count as used, since an earlier worker may have shown them.
    pub fn starting_at(first: u32) -> Self {
        Self { next: first.max(1), shown: BTreeMap::new(), by_identity: HashMap::new() }
    }

    pub fn next_index(&self) -> u32 {
        self.next
    }

    pub fn get(&self, index: Index) -> Option<&Shown> {
        self.shown.get(&index)
    }

    /// The index that the line has been shown under, if any.
    pub fn known(&self, line: &Line) -> Option<Index> {
        let candidates = self.by_identity.get(&Identity::of(line))?;
        candidates
            .iter()
            .rev()
            .copied()
            .find(|index| self.shown.get(index).is_some_and(|shown| same_row(shown.row.as_deref(), line)))
    }

    /// The line's index, made now if this is its first showing.
    pub fn show(&mut self, line: &Line) -> Index {
        if let Some(index) = self.known(line) {
            self.shown.entry(index).and_modify(|shown| shown.rect = line.rect);
            return index;
        }
        let index = Index(self.next);
        self.next = self.next.saturating_add(1);
        let identity = Identity::of(line);
        self.by_identity.entry(identity.clone()).or_default().push(index);
        let (row, text_start) = (line.row.clone(), line.text_start.clone());
        self.shown.insert(index, Shown { identity, row, title: line.title(), rect: line.rect, text_start });
        if self.shown.len() > MOST_INDICES
            && let Some((oldest, shown)) = self.shown.pop_first()
            && let Some(indices) = self.by_identity.get_mut(&shown.identity)
        {
            indices.retain(|index| *index != oldest);
            if indices.is_empty() {
                self.by_identity.remove(&shown.identity);
            }
        }
        index
    }

    /// Acting in a row may change its words, as a quantity button does, and the reply shows that. Its indices live on,
    /// unless the row's element has come to show another thing.
    pub fn follow_row(&mut self, acted_on: &Line, before: &[Line], after: &[Line]) {
        let Some(old) = &acted_on.row else { return };
        let others = before.iter().filter_map(|line| line.row.as_ref()).filter(|row| row.element != old.element);
        let others: HashSet<&Vec<String>> = others.map(|row| &row.texts).collect();
        for line in after.iter().filter(|line| line.handle.document == acted_on.handle.document) {
            let Some(new) = line.row.as_ref().filter(|new| new.element == old.element) else { continue };
            if others.contains(&new.texts) || !(old.opens_with_button || has_same_subject(&old.texts, &new.texts)) {
                continue;
            }
            for index in self.by_identity.get(&Identity::of(line)).into_iter().flatten() {
                if let Some(shown) = self.shown.get_mut(index).filter(|shown| same_row(shown.row.as_deref(), acted_on))
                {
                    shown.row = Some(new.clone());
                }
            }
        }
    }
}

/// Whether a row's first words are the same. In a row of one text, that text may be a count.
fn has_same_subject(old: &[String], new: &[String]) -> bool {
    let subject = |texts: &[String]| {
        let first = texts.iter().find(|text| text.chars().any(char::is_alphabetic)).cloned().unwrap_or_default();
        let is_count = texts.len() == 1 && first.chars().filter(char::is_ascii_digit).count() <= 2;
        if is_count { first.replace(|letter: char| letter.is_ascii_digit(), "") } else { first }
    };
    subject(old) == subject(new)
}

/// Words may come and go in a row, as an error message or hover tools do. Words that give way to others make it
/// another row.
pub fn same_row(shown: Option<&Row>, line: &Line) -> bool {
    let (Some(old), Some(new)) = (shown, line.row.as_deref()) else { return true };
    let (old, new) = (&old.texts, &new.texts);
    let is_progress = |text: &String| text.strip_suffix('%').is_some_and(|number| number.trim().parse::<f64>().is_ok());
    let is_within = |few: &[String], many: &[String]| {
        let mut rest = many.iter();
        few.iter().all(|text| rest.any(|other| other == text || (is_progress(text) && is_progress(other))))
    };
    // A field that is named by its row's first words is known by that name.
    let is_titled = line.is_field()
        && old.first().is_some_and(|first| line.name.starts_with(first.as_str()))
        && old.first() == new.first();
    is_within(old, new) || is_within(new, old) || is_titled
}
