//! Where to press, and what a press would set off. A dump does not say what lies on top, so every doubt counts.

use tabclaw_engine::geometry::{Point, press_points};
use tabclaw_engine::line::Kind;
use tabclaw_engine::stakes::Control;
use tabclaw_engine::stakes::words::Text;
use tabclaw_protocol::text::clipped;

use super::outline::id_words;
use super::{Entry, Screen};

const LONGEST_CONTEXT: usize = 2000;
const FILLING: f64 = 0.6;
/// Fewer boxes of one build are a bar of buttons.
const FEWEST_RECORDS: usize = 3;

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

    /// Without a drawing order, only what is both earlier and larger, as a list is beneath a floating button.
    fn is_beneath(&self, other: &Entry, entry: &Entry) -> bool {
        let branch = |of: &Entry, apart_from: &Entry| {
            let own = self.lineage(of.view).take_while(|at| !(*at..self.views[*at].end).contains(&apart_from.view));
            own.last().map_or(0, |at| self.views[at].drawing_order)
        };
        match (branch(other, entry), branch(entry, other)) {
            (theirs, ours) if theirs != ours && theirs.min(ours) > 0 => theirs < ours,
            _ => other.view < entry.view && area(other) > area(entry),
        }
    }

    /// A point of `entry` that no other control takes. The error is a control that is in the way.
    pub fn press_point<'a>(&'a self, entry: &'a Entry) -> Result<Point, &'a Entry> {
        let rivals = |point| self.at(point).filter(|it| it.line.is_interactive() && !self.is_within(entry, it));
        let points = press_points(&[entry.line.rect], entry.line.rect);
        let free = points.iter().find(|point| rivals(**point).next().is_none());
        // A card is often made tappable by a blank view over its texts.
        let catches_taps = |other: &Entry| {
            !entry.line.is_interactive()
                && other.line.name.is_empty()
                && other.line.rect.height < self.window.height / 2.0
        };
        // A control that fills it stands for it.
        let is_harmless = |other: &&Entry| match self.is_within(other, entry) {
            true => area(other) > area(entry) * FILLING,
            false => self.is_beneath(other, entry) || catches_taps(other),
        };
        let cover = |point| rivals(point).find(|other| !is_harmless(other));
        let point = free.or_else(|| points.iter().find(|point| cover(**point).is_none()));
        point
            .map(|it| Point { x: it.x.floor(), y: it.y.floor() })
            .ok_or_else(|| cover(entry.line.rect.centre()).unwrap_or(entry))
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
            return selected.flat_map(|entry| self.readings(entry)).collect();
        };
        let focused = &self.entries[at];
        match focused.line.role {
            "textbox" if is_enter => {
                let after = self.entries[at + 1..].iter().take_while(|entry| !entry.line.takes_text());
                let buttons = after
                    .filter(|entry| matches!(entry.line.role, "button" | "row") && !entry.line.has_state("disabled"));
                let form = Control {
                    label: String::new(),
                    hints: String::new(),
                    only_chooses: false,
                    ..self.control_of(focused)
                };
                buttons.take(3).flat_map(|button| self.readings(button)).chain([form]).collect()
            }
            _ => self.readings(focused),
        }
    }

    /// A control as its whole name, its first text and its description each would have it. A long subtitle, or a
    /// second one that backs out, must not hide what the first says.
    pub fn readings(&self, entry: &Entry) -> Vec<Control> {
        let whole = self.control_of(entry);
        let first = entry.texts.iter().find(|text| text.contains(char::is_alphabetic)).map(String::as_str);
        let others = first.into_iter().chain(entry.line.note("description")).filter(|label| *label != whole.label);
        let others = Vec::from_iter(others.map(|label| {
            // No record is called Delete.
            Control { label: label.into(), is_link: whole.is_link && !Text::new(label).says("delete"), ..whole.clone() }
        }));
        [vec![whole], others].concat()
    }

    /// Whether it is one of a list of like rows, each of which leads to a screen about it.
    fn is_record(&self, entry: &Entry) -> bool {
        let parent = |entry: &Entry| entry.item.and_then(|item| self.views[item].parent);
        let likes = self.entries.iter().filter(|it| it.line.role == "row" && parent(it) == parent(entry));
        entry.line.role == "row" && entry.item.is_some() && likes.count() >= FEWEST_RECORDS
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
        let is_link = self.is_record(entry);
        Control {
            label: line.name.clone(),
            hints: id_words(&self.views[entry.view]),
            only_chooses: line.is_field(),
            is_link,
            is_navigation: line.role == "tab",
            context: clipped(&row.map_or_else(screen, |row| row.texts.clone()).join("\n"), LONGEST_CONTEXT),
            in_dialog: self.is_dialog,
            submits: line.is_interactive() && !is_link && row.is_none(),
            page: self.title().into(),
            fields: self.entries.iter().filter(|it| row.is_none() && it.line.role == "textbox").map(field).collect(),
        }
    }
}
