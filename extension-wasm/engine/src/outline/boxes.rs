//! Elements that are no control by their role, yet are named, scroll, or react to a press.

use tabclaw_protocol::text::clipped;

use super::names::{name_of, seen_text};
use super::roles::{is_cell, is_widget, role_of};
use super::{Builder, Context, LONGEST_UNSEEN_LABEL, is_seen, states};
use crate::facts::{Flags, Item};
use crate::line::{Kind, Line};
use crate::words::{has_words, tidy};

/// An element with more lines than this listens on behalf of what is in it.
const MOST_LINES_OF_A_CLICKABLE: usize = 6;

impl<'a> Builder<'a> {
    pub(super) fn plain(&mut self, item: Item<'a>, role: &'static str, mut context: Context) {
        let is_clickable = invites_press(item) && !is_inside_control(item) && is_seen(item);
        if is_clickable && (context.muted || !item.is(Flags::BLOCK)) && !has_lines_inside(item) {
            let seen = seen_text(item);
            let name = if seen.is_empty() { name_of(item, role) } else { seen };
            let role = if is_cell(role) {
                role
            } else if name.is_empty() {
                "generic"
            } else {
                "text"
            };
            let mut line = self.line(item, Kind::Text, role, name, context);
            mark_clickable(&mut line, item);
            return self.push_inline(item, line, context);
        }
        let opened = self.open_container(item, role, context);
        context.depth += usize::from(opened);
        // The text of a group's legend or a table's caption is its name.
        let is_titled = opened && matches!(item.tag(), "fieldset" | "table") && !item.has("aria-label");
        let first = self.lines.len();
        if is_titled {
            for child in item.children() {
                self.visit(
                    child,
                    Context { muted: context.muted || matches!(child.tag(), "legend" | "caption"), ..context },
                );
            }
        } else {
            self.children(item, context);
        }
        if opened || (is_clickable && item.is(Flags::BLOCK)) {
            self.flush();
        }
        let count = self.lines.len() - first;
        if opened && count == 0 && !is_clickable && !is_drop_sized(item) {
            self.lines.pop();
        } else if is_clickable && count == 0 && opened {
            self.lines.last_mut().into_iter().for_each(|line| mark_clickable(line, item));
        } else if is_clickable && count == 0 && item.is(Flags::BLOCK) {
            let mut line = self.line(item, Kind::Text, "generic", name_of(item, role), context);
            mark_clickable(&mut line, item);
            self.lines.push(line);
        } else if is_clickable && count <= MOST_LINES_OF_A_CLICKABLE {
            let inner = self.lines[first..].iter_mut().filter(|line| matches!(line.kind, Kind::Text | Kind::Media));
            inner.for_each(|line| mark_clickable(line, item));
        }
    }

    fn open_container(&mut self, item: Item<'a>, role: &'static str, context: Context) -> bool {
        let is_labelled =
            item.has("aria-label") || item.has(":labelledby") || matches!(item.tag(), "fieldset" | "table");
        let always = matches!(role, "dialog" | "alertdialog" | "listbox" | "menu") || item.has(":scroll");
        if context.muted || !(is_labelled || always) || !is_seen(item) || (role == "none" && !always) {
            return false;
        }
        let name = clipped(&name_of(item, role), LONGEST_UNSEEN_LABEL);
        if !always && (name.is_empty() || !item.is(Flags::BLOCK) || (role == "generic" && !may_be_target(item, &name)))
        {
            return false;
        }
        let mut line = self.line(item, Kind::Container, if role == "none" { "generic" } else { role }, name, context);
        line.states = states::states_of(item, role);
        if let Some((at, end)) = item.attribute(":scroll").and_then(|scroll| scroll.split_once(' ')) {
            let [at, end] = [at, end].map(|pixels| pixels.parse::<u64>().unwrap_or(0));
            line.states.push(format!("scroll={at}/{end}"));
        }
        self.push(line);
        true
    }
}

pub(super) fn invites_press(item: Item) -> bool {
    let has_handler = item.has("onclick")
        || item.has("ng-click")
        || item.said("jsaction").is_some_and(|action| action.contains("click"));
    (item.is(Flags::POINTER | Flags::LISTENS) || has_handler || item.is_true("draggable"))
        && !matches!(item.tag(), "html" | "body")
}

pub(super) fn mark_clickable(line: &mut Line, item: Item) {
    let mut states = states::states_of(item, "generic");
    states.extend((!item.is_true("draggable")).then(|| "clickable".into()));
    states.retain(|state| !line.has_state(state));
    line.states.extend(states);
    if !has_words(&line.name) && line.note("hint").is_none() {
        let hint = item.said("aria-label").or(item.said("title")).map_or_else(|| states::hint_of(item), tidy);
        line.notes
            .extend((!hint.is_empty() && hint != line.name).then(|| ("hint", clipped(&hint, LONGEST_UNSEEN_LABEL))));
    }
}

/// An empty region may be there to drop things on.
fn is_drop_sized(item: Item) -> bool {
    item.rect().width >= 30.0 && item.rect().height >= 30.0 && item.is(Flags::ON_SCREEN)
}

pub(super) fn is_inside_control(item: Item) -> bool {
    item.ancestors().any(|around| is_widget(role_of(around)) || around.has(":control"))
}

fn has_lines_inside(item: Item) -> bool {
    item.descendants()
        .any(|inner| is_widget(role_of(inner)) || (inner.is(Flags::BLOCK) && has_words(&seen_text(inner))))
}

/// A label on an element with no role is text that nobody sees. It is kept only for what may be pressed or dropped on.
fn may_be_target(item: Item, label: &str) -> bool {
    let seen = seen_text(item);
    let is_lane = item.is(Flags::ROW) && item.tag() != "p" && item.rect().height >= 40.0;
    label != seen && (seen.is_empty() || is_lane || item.has("tabindex") || invites_press(item))
}
