//! Turns a document's facts into lines: what gets one, what is merged, and what is pruned.

mod boxes;
pub(crate) mod names;
pub(crate) mod roles;
mod rows;
pub(crate) mod states;
pub(crate) mod tables;

use std::collections::{HashMap, HashSet};

use boxes::{invites_press, is_inside_control, mark_clickable};
use names::{name_of, seen_text};
use roles::{is_cell, is_widget, role_of};
use tabclaw_protocol::text::clipped;

use crate::facts::{Facts, Flags, Item, Tree};
use crate::line::{Handle, Kind, Line};
use crate::words::{has_words, plain, tidy};

/// A person cannot check the label of a region or picture, so it gets little room.
const LONGEST_UNSEEN_LABEL: usize = 100;

pub fn outline(facts: &Facts) -> Vec<Line> {
    let tree = Tree::new(facts);
    let mut builder = Builder::default();
    if let Some(root) = tree.root() {
        builder.visit(root, Context { depth: 0, muted: false, text_role: "text" });
        builder.flush();
    }
    builder.lines
}

/// All the text that a person sees in what was read.
pub fn visible_text(facts: &Facts) -> String {
    Tree::new(facts).root().map(seen_text).unwrap_or_default()
}

#[derive(Clone, Copy)]
struct Context {
    depth: usize,
    /// A line above already holds the text here.
    muted: bool,
    text_role: &'static str,
}

/// Text that flows together, with the links in it.
#[derive(Default)]
struct Run<'a> {
    text: String,
    /// The first piece that is not part of a link, and where it stands.
    own: Option<(Item<'a>, Context)>,
    has_own_words: bool,
    on_screen: bool,
    ambient: bool,
    links: Vec<Line>,
}

#[derive(Default)]
struct Builder<'a> {
    lines: Vec<Line>,
    run: Run<'a>,
    surroundings: rows::Surroundings,
    occurrences: HashMap<(u32, String), u32>,
    /// Hidden inputs that a label already stands for.
    labelled: HashSet<u32>,
}

fn is_seen(item: Item) -> bool {
    let has_size = |each: Item| each.node().rect.is_some_and(|rect| rect.width >= 2.0 && rect.height >= 2.0);
    let shows = |each: Item| !each.is(Flags::UNSEEN | Flags::GLASS) && (has_size(each) || has_words(&each.node().text));
    // A styled field is often a transparent real one, laid over its picture.
    let is_decoy = item.is_true("aria-hidden") && item.attribute("tabindex") == Some("-1");
    let is_overlay = matches!(item.tag(), "input" | "select")
        && !is_decoy
        && !item.parent().is_some_and(|parent| parent.is(Flags::GLASS));
    shows(item) || (is_overlay && has_size(item) && !item.is(Flags::UNSEEN)) || item.descendants().any(shows)
}

/// Whether a person works this input through its label, the input itself being out of sight.
fn hides_behind_label(input: Item) -> bool {
    let is_pressed = matches!(input.attribute("type"), Some("checkbox" | "radio" | "file"));
    input.tag() == "input" && is_pressed && (input.is(Flags::GLASS) || !is_seen(input))
}

impl<'a> Builder<'a> {
    fn visit(&mut self, item: Item<'a>, context: Context) {
        if item.is_text() {
            return self.text(item, context);
        }
        let role = role_of(item);
        let is_block = item.is(Flags::BLOCK) || item.tag() == "br";
        if is_block {
            self.flush();
        }
        match role {
            "frame" => self.frame(item, context),
            _ if item.is(Flags::PASSAGE) => self.children(item, context),
            _ if item.tag() == "label" && item.has(":control") => self.label(item, context),
            _ if is_widget(role) || item.tag() == "select" || is_pickable_cell(item, role) => {
                self.control(item, role, context)
            }
            "heading" if !context.muted => self.heading(item, context),
            "row" if !context.muted => self.row(item, context),
            "image" | "canvas" | "video" | "audio" | "progressbar" | "meter" => self.media(item, role, context),
            "alert" | "status" | "tooltip" => self.plain(item, role, Context { text_role: role, ..context }),
            _ => self.plain(item, role, context),
        }
        if is_block {
            self.flush();
        }
    }

    fn children(&mut self, item: Item<'a>, context: Context) {
        let apart = are_separate_choices(item);
        let mut previous: Option<Item> = None;
        for child in item.children() {
            if apart {
                self.flush();
            } else if previous.is_some_and(|previous| stand_apart(previous, child)) {
                self.run.text.push(' ');
            }
            self.visit(child, context);
            previous = Some(child);
        }
    }

    fn text(&mut self, item: Item<'a>, context: Context) {
        let text = &item.node().text;
        if context.muted || item.is(Flags::UNSEEN) {
            return;
        }
        self.run.text += text;
        if !text.trim().is_empty() {
            if self.run.own.is_none() || (!self.run.has_own_words && has_words(text)) {
                self.run.own = Some((item, context));
            }
            self.run.has_own_words |= has_words(text);
            self.run.on_screen |= item.is(Flags::ON_SCREEN);
            self.run.ambient |= item.is(Flags::AMBIENT);
        }
    }

    fn flush(&mut self) {
        let run = std::mem::take(&mut self.run);
        let name = tidy(&run.text);
        // Punctuation between links says nothing; alone, a sign such as "×" may be a button.
        if let Some((piece, context)) =
            run.own.filter(|_| run.has_own_words || (run.links.is_empty() && is_sign(&name)))
        {
            let holder = piece.parent().unwrap_or(piece);
            let mut line = self.line(holder, Kind::Text, context.text_role, name, context);
            let seen_before = self.occurrences.entry((holder.id(), line.name.clone())).or_default();
            line.occurrence = std::mem::replace(seen_before, *seen_before + 1);
            line.text_start = Some(piece.node().text.trim_start().chars().take(24).collect());
            line.states.extend(states::is_disabled(holder).then(|| "disabled".into()));
            (line.on_screen, line.ambient, line.focused) = (run.on_screen, run.ambient, false);
            self.lines.push(line);
        }
        self.lines.extend(run.links);
    }

    fn line(&mut self, item: Item<'a>, kind: Kind, role: &'static str, name: String, context: Context) -> Line {
        let mut line = Line {
            handle: Handle { document: item.tree.facts.document, element: item.id() },
            kind,
            role,
            name,
            tag: item.tag().to_owned(),
            attributes: item.node().attributes.clone().unwrap_or_default(),
            rect: item.rect(),
            depth: context.depth,
            on_screen: item.is(Flags::ON_SCREEN)
                || (item.rect().height < 1.0 && item.descendants().any(|inner| inner.is(Flags::ON_SCREEN))),
            focused: item.is(Flags::FOCUSED),
            ambient: item.is(Flags::AMBIENT)
                || (kind != Kind::Container && item.descendants().any(|inner| inner.is(Flags::AMBIENT))),
            ..Line::default()
        };
        self.surroundings.place(&mut line, item);
        line
    }

    /// Adds a line after the text before it.
    fn push(&mut self, line: Line) {
        self.flush();
        self.lines.push(line);
    }

    /// Adds a line for something that is also part of the sentence around it.
    fn push_inline(&mut self, item: Item<'a>, line: Line, context: Context) {
        if item.is(Flags::BLOCK) || context.muted || item.descendants().any(|inner| inner.is(Flags::BLOCK)) {
            return self.push(line);
        }
        let pieces = item.descendants().filter(|inner| inner.is_text() && !inner.is(Flags::UNSEEN));
        self.run.text.extend(pieces.map(|piece| piece.node().text.as_str()));
        self.run.links.push(line);
    }

    fn control(&mut self, item: Item<'a>, role: &'static str, context: Context) {
        let has_seen_label = || item.quotes(":labels").any(is_seen);
        if !is_seen(item) || (hides_behind_label(item) && has_seen_label()) {
            return;
        }
        let mut line = self.line(item, Kind::Control, role, name_of(item, role), context);
        states::describe_control(&mut line, item);
        line.card_text =
            (role == "link").then(|| names::seen_blocks(item)).flatten().filter(|_| line.note("text").is_none());
        let repeats_wrapper = |above: &Line| {
            above.kind == Kind::Control
                && above.name == line.name
                && item.ancestors().any(|around| around.id() == above.handle.element)
        };
        match self.lines.last_mut().filter(|above| context.muted && !line.is_field() && repeats_wrapper(above)) {
            Some(wrapper) => wrapper.href = wrapper.href.take().or(line.href),
            None if role == "link" => self.push_inline(item, line, context),
            None => self.push(line),
        }
        self.children(item, Context { depth: context.depth + 1, muted: true, ..context });
    }

    fn label(&mut self, label: Item<'a>, context: Context) {
        let Some(control) = label.quotes(":control").next() else { return self.children(label, context) };
        let role = role_of(control);
        let (name, seen) = (name_of(control, role), seen_text(label));
        let stands_in = hides_behind_label(control) && is_seen(label);
        if stands_in && self.labelled.insert(control.id()) {
            let mut line = self.line(label, Kind::Control, role, name.clone(), context);
            states::describe_control(&mut line, control);
            line.focused = control.is(Flags::FOCUSED);
            self.push(line);
        }
        let is_said = (stands_in || is_seen(control)) && plain(&name).contains(&plain(&seen));
        self.children(label, Context { muted: context.muted || is_said, ..context });
    }

    fn heading(&mut self, item: Item<'a>, context: Context) {
        let name = seen_text(item);
        if name.is_empty() {
            return self.children(item, context);
        }
        let line = self.line(item, Kind::Text, "heading", name, context);
        self.push(line);
        let at = self.lines.len() - 1;
        self.children(item, Context { muted: true, ..context });
        self.flush();
        if self.lines.get(at + 1).is_some_and(|inner| inner.kind == Kind::Control && inner.name == self.lines[at].name)
        {
            self.lines.remove(at);
            self.lines[at].states.push("heading".into());
        } else if invites_press(item) {
            self.lines[at].states.push("clickable".into());
        }
    }

    fn row(&mut self, item: Item<'a>, context: Context) {
        let Some(text) = tables::row_text(item) else { return self.plain(item, "row", context) };
        let mut line = self.line(item, Kind::Text, "row", text, context);
        line.states = states::states_of(item, "row");
        line.states.extend(invites_press(item).then(|| "clickable".into()));
        self.push(line);
        self.children(item, Context { depth: context.depth + 1, muted: true, ..context });
    }

    fn frame(&mut self, item: Item<'a>, context: Context) {
        let rect = item.rect();
        if !item.is(Flags::UNSEEN | Flags::GLASS) && rect.width >= 8.0 && rect.height >= 8.0 {
            let name = clipped(&name_of(item, "frame"), LONGEST_UNSEEN_LABEL);
            let line = self.line(item, Kind::Frame, "frame", name, context);
            self.push(Line { passage: item.is(Flags::PASSAGE), ..line });
        }
    }

    fn media(&mut self, item: Item<'a>, role: &'static str, context: Context) {
        let name = clipped(&name_of(item, role), LONGEST_UNSEEN_LABEL);
        let is_large = item.rect().width >= 100.0 && item.rect().height >= 60.0;
        let is_gauge = matches!(role, "progressbar" | "meter");
        let is_clickable = invites_press(item) && !is_inside_control(item);
        let is_told = !context.muted && ((!name.is_empty() && item.rect().width >= 8.0) || is_large || is_gauge);
        if is_seen(item) && (is_clickable || is_told) {
            let mut line = self.line(item, Kind::Media, role, name, context);
            line.value = ["aria-valuetext", "aria-valuenow", ":value"]
                .iter()
                .find_map(|name| item.said(name))
                .map(str::to_owned);
            if is_clickable {
                mark_clickable(&mut line, item);
            }
            self.push_inline_without_text(line);
        }
        // A drawing may hold text and links of its own.
        self.children(item, context);
    }

    /// A picture in a sentence does not end the sentence.
    fn push_inline_without_text(&mut self, line: Line) {
        if self.run.text.trim().is_empty() { self.push(line) } else { self.run.links.push(line) }
    }
}

fn is_sign(text: &str) -> bool {
    text.chars().any(|letter| !" |·•,.;:-–—/\\()[]".contains(letter))
}

fn is_pickable_cell(item: Item, role: &str) -> bool {
    let is_picked =
        item.has("aria-sort") || (role == "gridcell" && (item.has("tabindex") || item.has("aria-selected")));
    is_cell(role) && is_picked
}

/// Two inline elements with room between them, and no white space to say so.
fn stand_apart(left: Item, right: Item) -> bool {
    !left.is_text() && !right.is_text() && right.rect().x - left.rect().right() > 2.0
}

/// A row of like spans, which a listener further up may tell apart, rather than the words of a sentence.
fn are_separate_choices(parent: Item) -> bool {
    let parts = || parent.children().filter(|child| !child.is_text() || has_words(&child.node().text));
    let is_choice = |part: Item| {
        matches!(part.tag(), "span" | "a")
            && part.children().all(|inner| inner.is_text() && !inner.is(Flags::PREFORMATTED))
    };
    parent.is(Flags::BLOCK)
        && parts().all(is_choice)
        && (2..=12).contains(&parts().count())
        && parts().zip(parts().skip(1)).all(|(left, right)| stand_apart(left, right))
}
