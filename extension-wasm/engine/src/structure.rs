//! A document's facts as the parts of a [`tabclaw_protocol::structure::Structure`].

use tabclaw_protocol::structure::Part;
use tabclaw_protocol::text::clipped;

use crate::facts::{Facts, Flags, Item, Tree};
use crate::outline::roles::{is_widget, role_of};
use crate::outline::states::states_of;
use crate::words::tidy;

const LONGEST_TEXT: usize = 500;

/// Adds one document. Gives the element's id for each part that was added, and 0 for text.
pub fn add_document(parts: &mut Vec<Part>, facts: &Facts) -> Vec<u32> {
    let tree = Tree::new(facts);
    let Some(root) = tree.root() else { return Vec::new() };
    let first = parts.len();
    let (mut ids, mut places) = (Vec::new(), vec![first; facts.nodes.len()]);
    let (mut last_text, mut has_gap) = (None, false);
    for item in [root].into_iter().chain(root.descendants()) {
        let parent = item.parent().map(|parent| places[parent.at]);
        let part = if item.is_text() {
            let (raw, words) = (&item.node().text, tidy(&item.node().text));
            has_gap |= raw.starts_with(char::is_whitespace);
            if words.is_empty() || item.is(Flags::UNSEEN) {
                continue;
            }
            has_gap |= last_text.replace(item).is_some_and(|last| stand_apart(last, item));
            let gap = if std::mem::replace(&mut has_gap, raw.ends_with(char::is_whitespace)) { " " } else { "" };
            Part { text: format!("{gap}{}", clipped(&words, LONGEST_TEXT)), ..Part::default() }
        } else {
            has_gap |= item.is(Flags::BLOCK) || item.tag() == "br";
            let is_covered = parent.map_or(!facts.front.is_empty(), |parent| parts[parent].is_covered);
            Part { is_covered: is_covered && !facts.front.contains(&item.id()), ..element(item) }
        };
        places[item.at] = parts.len();
        parts.push(Part { parent, ..part });
        ids.push(item.id());
    }
    parts[first].href = Some(facts.url.clone());
    for at in (first..parts.len()).rev() {
        if let Some(parent) = parts[at].parent {
            parts[parent].size += parts[at].size + 1;
        }
    }
    ids
}

fn stand_apart(left: Item, right: Item) -> bool {
    let block = |text: Item| text.ancestors().find(|around| around.is(Flags::BLOCK)).map(|block| block.at);
    right.rect().x - left.rect().right() > 2.0 || block(left) != block(right)
}

fn element(item: Item) -> Part {
    let (role, fact) = (role_of(item), |name| item.attribute(name).unwrap_or_default());
    let mut states = states_of(item, role);
    states.extend(fact(":looks").split_whitespace().map(Into::into));
    states.extend(item.is(Flags::POINTER).then(|| "pointer".into()));
    // A styled choice is often a label around or beside a hidden input.
    for control in item.quotes(":control") {
        states.extend(states_of(control, role_of(control)));
    }
    let value = item.said(":value").filter(|_| role == "button");
    let label = value.or(["aria-label", "title", "alt"].iter().find_map(|name| item.said(name)));
    Part {
        key: format!("{}-{}", item.tree.facts.document, item.id()),
        tag: item.tag().into(),
        role: if role == "generic" { "" } else { role }.into(),
        label: clipped(&tidy(label.unwrap_or_default()), LONGEST_TEXT),
        classes: fact(":classes").into(),
        states,
        href: item.said(":address").map(Into::into),
        data: serde_json::from_str(fact(":data")).unwrap_or_default(),
        matches: fact(":matches").split(' ').filter_map(|place| place.parse().ok()).collect(),
        options: serde_json::from_str(fact(":choices")).unwrap_or_default(),
        rect: item.rect().sides(),
        is_interactive: is_widget(role)
            || item.is(Flags::POINTER | Flags::LISTENS)
            || item.has("onclick")
            || item.has(":control"),
        is_unseen: item.is(Flags::UNSEEN | Flags::GLASS),
        is_layer: item.is(Flags::FIXED) || role.ends_with("dialog"),
        ..Part::default()
    }
}
