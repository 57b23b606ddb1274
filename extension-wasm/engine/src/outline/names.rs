//! An element's accessible name, by the W3C's accname steps, and the text that a person sees in it.

use super::roles::{is_named_by_content, role_of};
use crate::facts::{Flags, Item};
use crate::words::tidy;

/// Longer names are cut, so that a link around a whole page costs no more than any other.
const LONGEST_NAME_BYTES: usize = 8000;

pub fn name_of(item: Item, role: &str) -> String {
    let naming = Naming { owner: item.id(), referenced: false, hidden_too: false };
    let sources: [&dyn Fn() -> Option<String>; 6] = [
        &|| naming.labelled_by(item),
        &|| item.said("aria-label").map(str::to_owned),
        &|| naming.labels(item),
        &|| naming.native(item),
        &|| is_named_by_content(role).then(|| naming.content(item)),
        &|| ["title", "placeholder", "aria-placeholder"].iter().find_map(|name| item.said(name)).map(str::to_owned),
    ];
    sources
        .iter()
        .filter_map(|source| source())
        .map(|name| tidy(&name))
        .find(|name| !name.is_empty())
        .unwrap_or_default()
}

#[derive(Clone, Copy)]
struct Naming {
    /// A label's own control says nothing in it.
    owner: u32,
    /// References are followed one step only, which also ends cycles.
    referenced: bool,
    /// What a hidden element is asked for by reference, it says whole.
    hidden_too: bool,
}

impl Naming {
    fn labelled_by(self, item: Item) -> Option<String> {
        let labels = item.quotes(":labelledby").filter(|_| !self.referenced).map(|label| {
            let hidden_too = label.is(Flags::HIDDEN) || label.is_true("aria-hidden");
            let owner = if label.id() == self.owner { 0 } else { self.owner };
            Self { owner, referenced: true, hidden_too }.part(label)
        });
        Some(labels.collect::<Vec<_>>().join(" ")).filter(|name| !name.trim().is_empty())
    }

    fn labels(self, item: Item) -> Option<String> {
        let shown = item.quotes(":labels").filter(|label| !label.is(Flags::HIDDEN));
        Some(shown.map(|label| self.part(label)).collect::<Vec<_>>().join(" "))
    }

    fn native(self, item: Item) -> Option<String> {
        let child = |tag: &str| item.children().find(|child| child.tag() == tag).map(|child| self.content(child));
        let value_or = |default: &str| Some(item.said(":value").unwrap_or(default).to_owned());
        match (item.tag(), item.attribute("type")) {
            ("input", Some("button")) => value_or(""),
            ("input", Some("submit")) => value_or("Submit"),
            ("input", Some("reset")) => value_or("Reset"),
            ("input", Some("file")) if !item.has("title") => Some("Choose File".into()),
            ("input", Some("image")) => {
                item.said("alt").or(item.said("title")).map(str::to_owned).or(value_or("Submit"))
            }
            ("img" | "area", _) => item.attribute("alt").map(str::to_owned),
            ("fieldset", _) => child("legend"),
            ("table", _) => child("caption"),
            _ => child("title"),
        }
    }

    /// What an element or text adds to the name of something around it.
    fn part(self, item: Item) -> String {
        if item.is_text() {
            return if item.is(Flags::HIDDEN) && !self.hidden_too { String::new() } else { item.node().text.clone() };
        }
        if item.id() == self.owner || (item.is_true("aria-hidden") && !self.hidden_too) {
            return String::new();
        }
        if item.is(Flags::HIDDEN) && !self.hidden_too {
            return self.children(item);
        }
        let role = role_of(item);
        let value = match role {
            "textbox" | "searchbox" | "combobox" | "listbox" | "slider" | "spinbutton" => {
                ["aria-valuetext", "aria-valuenow", ":value"].iter().find_map(|name| item.said(name))
            }
            // A tree item's subtree and a menu item's submenu are not part of its name.
            "group" | "menu" | "tree" | "menubar" if item.ancestors().any(is_branch) && !self.referenced => {
                return String::new();
            }
            _ => None,
        };
        let own = (self.labelled_by(item))
            .or(value.or(item.said("aria-label")).map(str::to_owned))
            .or_else(|| self.native(item).filter(|name| role != "none" && !name.trim().is_empty()));
        if let Some(own) = own {
            return format!(" {own} ");
        }
        let content = self.content(item);
        match item.said("title").filter(|_| content.trim().is_empty() && role != "none") {
            Some(title) if role != "generic" || self.referenced => format!(" {title} "),
            _ if item.is(Flags::BLOCK) || item.tag() == "br" => format!(" {content} "),
            _ => content,
        }
    }

    fn content(self, item: Item) -> String {
        let generated = |name| item.attribute(name).unwrap_or_default();
        [generated(":before"), &self.children(item), generated(":after")].concat()
    }

    fn children(self, item: Item) -> String {
        let mut text = String::new();
        for child in item.children() {
            if text.len() < LONGEST_NAME_BYTES {
                text += &self.part(child);
            }
        }
        text
    }
}

fn is_branch(item: Item) -> bool {
    matches!(role_of(item), "treeitem" | "menuitem")
}

/// The text that a person sees in an element, without what is inside the items that `enter` refuses.
pub fn seen_text_where(item: Item, enter: &dyn Fn(Item) -> bool) -> String {
    fn gather(item: Item, enter: &dyn Fn(Item) -> bool, out: &mut String) {
        for child in item.children() {
            if out.len() > LONGEST_NAME_BYTES {
                return;
            } else if child.is_text() {
                *out += if child.is(Flags::UNSEEN) { "" } else { &child.node().text };
            } else if enter(child) {
                let gap = if child.is(Flags::BLOCK) || child.tag() == "br" { " " } else { "" };
                *out += gap;
                gather(child, enter, out);
                *out += gap;
            }
        }
    }
    let mut text = String::new();
    gather(item, enter, &mut text);
    tidy(&text)
}

pub fn seen_text(item: Item) -> String {
    seen_text_where(item, &|_| true)
}

/// The blocks of text in an element, if it has several, as a card shows them.
pub fn seen_blocks(item: Item) -> Option<String> {
    let has_blocks =
        |each: Item| each.descendants().any(|inner| inner.is(Flags::BLOCK) && !seen_text(inner).is_empty());
    let parts = item.descendants_where(has_blocks).filter(|each| !has_blocks(*each) && !each.is(Flags::UNSEEN));
    let texts = parts.map(|each| if each.is_text() { tidy(&each.node().text) } else { seen_text(each) });
    let texts: Vec<String> =
        if has_blocks(item) { texts.filter(|text| !text.is_empty()).collect() } else { Vec::new() };
    (texts.len() > 1).then(|| texts.join(" | "))
}
