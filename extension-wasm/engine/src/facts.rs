//! What the page script reports about one document, and that report as a tree.

use std::collections::HashMap;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::geometry::{Point, Rect};

bitflags::bitflags! {
    /// The same bits as `FLAG` in the page script's attributes.js.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// Does not flow with the text around it.
        const BLOCK = 1 << 0;
        /// A person cannot see it, though a screen reader may say it.
        const UNSEEN = 1 << 1;
        /// Hidden from screen readers too.
        const HIDDEN = 1 << 2;
        /// A pointing or grabbing cursor begins here.
        const POINTER = 1 << 3;
        const LISTENS = 1 << 4;
        const ON_SCREEN = 1 << 5;
        const FIXED = 1 << 6;
        const SCROLLS = 1 << 7;
        /// One of several like things.
        const ROW = 1 << 8;
        const EDITABLE = 1 << 9;
        const DISABLED = 1 << 10;
        const CHECKED = 1 << 11;
        const MIXED = 1 << 12;
        const INVALID = 1 << 13;
        const FOCUSED = 1 << 14;
        const PREFORMATTED = 1 << 15;
        /// Changed by the page's own timers during an action.
        const AMBIENT = 1 << 16;
        /// Only on the way to what was asked for.
        const PASSAGE = 1 << 17;
        /// Transparent, yet in its place.
        const GLASS = 1 << 18;
        /// Matched the selector.
        const MATCHED = 1 << 19;
    }
}

impl<'de> Deserialize<'de> for Flags {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        u32::deserialize(input).map(Self::from_bits_retain)
    }
}

/// An element's attributes. Names that start with a colon are facts, such as `:value`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes(pub Vec<(String, String)>);

impl Attributes {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

impl<'de> Deserialize<'de> for Attributes {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Pairs;
        impl<'de> Visitor<'de> for Pairs {
            type Value = Attributes;
            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("attributes")
            }
            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Attributes, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Attributes)
            }
        }
        input.deserialize_map(Pairs)
    }
}

/// An element, or with an empty tag a piece of text. On the wire it is an array in this order.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Node {
    /// The parent's place in the list, or -1.
    pub parent: i32,
    pub tag: String,
    pub id: u32,
    pub flags: Flags,
    pub rect: Option<Rect>,
    pub attributes: Option<Attributes>,
    #[serde(default)]
    pub text: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Facts {
    pub nodes: Vec<Node>,
    /// How many nodes belong to the walk. The rest are labels and the like, quoted for names.
    pub read: usize,
    /// The walk ran out of nodes or time.
    pub cut: bool,
    /// While a modal is open, the elements that a person can still use.
    pub front: Vec<u32>,
    /// The first elements that the selector matched, drawn or not.
    pub matches: Vec<u32>,
    pub document: u32,
    pub url: String,
    pub title: String,
    pub viewport: Point,
    pub scroll: Point,
    pub height: f64,
}

pub struct Tree<'a> {
    pub facts: &'a Facts,
    children: Vec<Vec<usize>>,
    quoted: HashMap<u32, usize>,
}

impl<'a> Tree<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        let mut children = vec![Vec::new(); facts.nodes.len()];
        let mut quoted = HashMap::new();
        for (at, node) in facts.nodes.iter().enumerate() {
            match usize::try_from(node.parent) {
                // A parent always comes first, so no report can make a cycle.
                Ok(parent) if parent < at => children[parent].push(at),
                _ if at >= facts.read => drop(quoted.insert(node.id, at)),
                _ => {}
            }
            // The page script does not quote those that it has read whole. A quote comes later, and wins.
            if at < facts.read && matches!(node.tag.as_str(), "label" | "input" | "select" | "textarea") {
                quoted.insert(node.id, at);
            }
        }
        Self { facts, children, quoted }
    }

    pub fn root(&self) -> Option<Item<'_>> {
        (self.facts.read > 0 && !self.facts.nodes.is_empty()).then_some(Item { tree: self, at: 0 })
    }
}

/// A node in its tree.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub tree: &'a Tree<'a>,
    pub at: usize,
}

impl<'a> Item<'a> {
    pub fn node(self) -> &'a Node {
        &self.tree.facts.nodes[self.at]
    }

    pub fn tag(self) -> &'a str {
        &self.node().tag
    }

    pub fn id(self) -> u32 {
        self.node().id
    }

    pub fn is_text(self) -> bool {
        self.tag().is_empty()
    }

    /// Whether it has any of the flags.
    pub fn is(self, flags: Flags) -> bool {
        self.node().flags.intersects(flags)
    }

    pub fn rect(self) -> Rect {
        self.node().rect.or_else(|| self.parent()?.node().rect).unwrap_or_default()
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node().attributes.as_ref()?.get(name)
    }

    pub fn has(self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    /// An attribute that holds more than white space.
    pub fn said(self, name: &str) -> Option<&'a str> {
        self.attribute(name).map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn is_true(self, name: &str) -> bool {
        self.said(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn parent(self) -> Option<Self> {
        usize::try_from(self.node().parent).ok().filter(|parent| *parent < self.at).map(|at| Self { at, ..self })
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |item| item.parent())
    }

    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        self.tree.children[self.at].iter().map(move |&at| Self { at, ..self })
    }

    /// Everything below it, in reading order, without what lies inside the items that `enter` refuses.
    pub fn descendants_where(self, enter: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        let mut pending: Vec<Self> = self.children().rev().collect();
        std::iter::from_fn(move || {
            let item = pending.pop()?;
            if enter(item) {
                pending.extend(item.children().rev());
            }
            Some(item)
        })
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.descendants_where(|_| true)
    }

    /// The elements that a fact such as `:labels` lists.
    pub fn quotes(self, fact: &str) -> impl Iterator<Item = Self> {
        let ids = self.attribute(fact).unwrap_or_default().split(' ').filter_map(|id| id.parse().ok());
        ids.filter_map(move |id: u32| self.tree.quoted.get(&id)).map(move |&at| Self { at, ..self })
    }
}
