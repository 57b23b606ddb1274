//! Where to press, and what a press would set off. A dump does not say what lies on top, so every doubt counts.

use tabclaw_engine::geometry::{Point, press_points};
use tabclaw_engine::line::Kind;
use tabclaw_engine::stakes::Control;
use tabclaw_protocol::text::clipped;

use super::outline::id_words;
use super::{Entry, Screen};

const LONGEST_CONTEXT: usize = 2000;

fn area(entry: &Entry) -> f64 {
    entry.line.rect.width * entry.line.rect.height
}

impl Screen {
    fn at(&self, point: Point) -> impl Iterator<Item = &Entry> + Clone {
        let holds = move |entry: &&Entry| {
            let rect = entry.line.rect;
            (rect.x..rect.right()).contains(&point.x) && (rect.y..rect.bottom()).contains(&point.y)
        };
        self.entries.iter().filter(holds)
    }

    /// A point of `entry` that no other control takes. The error is a control that is in the way.
    pub fn press_point<'a>(&'a self, entry: &'a Entry) -> Result<Point, &'a Entry> {
        let rivals =
            |point| self.at(point).filter(|other| other.line.is_interactive() && !self.is_within(entry, other));
        let points = press_points(&[entry.line.rect], entry.line.rect);
        let free = points.iter().find(|point| rivals(**point).next().is_none());
        // What floats over a list is smaller than its rows.
        let on_top = || points.iter().find(|point| rivals(**point).all(|other| area(other) > area(entry)));
        let in_the_way = || rivals(entry.line.rect.centre()).next().unwrap_or(entry);
        free.or_else(on_top).map(|point| Point { x: point.x.floor(), y: point.y.floor() }).ok_or_else(in_the_way)
    }

    /// The innermost controls at a point. With none there, its text, since a view may take taps without saying so.
    pub fn under(&self, point: Point) -> Vec<&Entry> {
        let controls = self.at(point).filter(|entry| entry.line.is_interactive());
        let holds_another =
            |outer: &&Entry| controls.clone().any(|it| it.view != outer.view && self.is_within(it, outer));
        let texts = self.at(point).filter(|entry| matches!(entry.line.kind, Kind::Text | Kind::Media));
        controls.clone().filter(|entry| !holds_another(entry)).chain(texts).collect()
    }

    /// What Enter, a space or the centre key would set off.
    pub fn keyed(&self, is_enter: bool) -> Vec<Control> {
        let Some(at) = self.entries.iter().position(|entry| entry.line.focused) else {
            // The focus may be on a list, whose selected row takes the key.
            let selected = self.entries.iter().filter(|entry| entry.line.has_state("selected"));
            return selected.map(|entry| self.control_of(entry)).collect();
        };
        let focused = &self.entries[at];
        match focused.line.role {
            "textbox" if is_enter => {
                let after = self.entries[at + 1..].iter().take_while(|entry| !entry.line.takes_text());
                let buttons = after.filter(|entry| entry.line.role == "button" && !entry.line.has_state("disabled"));
                let form = Control {
                    label: String::new(),
                    hints: String::new(),
                    only_chooses: false,
                    ..self.control_of(focused)
                };
                buttons.take(3).map(|button| self.control_of(button)).chain([form]).collect()
            }
            _ => vec![self.control_of(focused)],
        }
    }

    pub fn control_of(&self, entry: &Entry) -> Control {
        let line = &entry.line;
        let row = line.row.as_ref().filter(|row| !self.is_dialog && row.texts.iter().any(|it| !line.name.contains(it)));
        let screen =
            || self.entries.iter().filter(|it| it.line.role != "button").flat_map(|it| &it.texts).cloned().collect();
        let field = |it: &Entry| {
            let number =
                it.line.value.clone().filter(|value| value.chars().all(|it| it.is_ascii_digit() || ".,".contains(it)));
            (format!("{} {}", it.line.name, id_words(&self.views[it.view])), number.unwrap_or_default())
        };
        let description = line.note("text").filter(|_| !line.is_toggle());
        Control {
            label: [&*line.name].into_iter().chain(description).collect::<Vec<_>>().join(" "),
            hints: id_words(&self.views[entry.view]),
            only_chooses: line.is_field(),
            // A row of a list leads to a screen about it.
            is_link: line.role == "row" && entry.item.is_some(),
            is_navigation: line.role == "tab",
            context: clipped(&row.map_or_else(screen, |row| row.texts.clone()).join("\n"), LONGEST_CONTEXT),
            in_dialog: self.is_dialog,
            submits: line.role == "button" && row.is_none(),
            page: self.title().into(),
            fields: self.entries.iter().filter(|it| row.is_none() && it.line.role == "textbox").map(field).collect(),
        }
    }
}
