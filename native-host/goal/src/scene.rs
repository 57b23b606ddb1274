//! A surveyed page, with what a person would take for each thing's label, row, form and section.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use tabclaw_protocol::survey::{Element, Survey};

use crate::fit::Label;
use crate::language::{Literal, Token};

/// More lines than this are a part of the page, and no longer a row or a form's own.
const LARGEST_ROW: usize = 40;
const LONGEST_NEARBY_LABEL: usize = 60;
const ROWS: &[&str] = &["tr", "row", "li", "listitem", "article"];
/// Classes that mark the open one of some tabs.
pub const CURRENT: &[&str] = &["active", "current", "selected", "on", "cur"];
const FORMS: &[&str] = &["form", "dialog", "alertdialog", "search"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It takes typed text, a date or a number.
    Field,
    /// A dropdown whose options are known.
    Select,
    Toggle,
    /// A radio button, or an option in an open list.
    Pick,
    Press,
    Inert,
}

pub struct Scene<'a> {
    pub survey: &'a Survey,
    pub kinds: Vec<Kind>,
    /// For each node, the elements in it.
    spans: Vec<Range<usize>>,
    /// For each node, whether it has a sibling of its kind and class.
    is_repeated: Vec<bool>,
    /// A text that only repeats the goal is not what the goal is about.
    is_echo: Vec<bool>,
    labels: Vec<OnceCell<Vec<Label>>>,
    texts: Vec<OnceCell<Vec<Label>>>,
    rows: Vec<OnceCell<Option<usize>>>,
    title: OnceCell<Label>,
}

fn kind_of(element: &Element) -> Kind {
    let is_typed = matches!(&*element.tag, "input" | "textarea");
    match &*element.role {
        _ if !element.is_interactive || element.input_type == "file" => Kind::Inert,
        _ if element.tag == "select" => Kind::Select,
        "textbox" | "searchbox" | "spinbutton" | "slider" => Kind::Field,
        "combobox" if is_typed && !element.is("readonly") => Kind::Field,
        "checkbox" | "switch" | "menuitemcheckbox" => Kind::Toggle,
        "radio" | "option" | "menuitemradio" => Kind::Pick,
        "listbox" | "menu" | "tablist" | "radiogroup" | "tree" | "grid" => Kind::Inert,
        _ => Kind::Press,
    }
}

impl<'a> Scene<'a> {
    pub fn new(survey: &'a Survey, goal: &str) -> Self {
        let count = survey.elements.len();
        let is_sentence =
            |text: &str| text.len() + 2 >= goal.len() || text.ends_with('.') && text.len() * 3 > goal.len();
        let is_echo = |element: &Element| {
            !element.is_interactive && is_sentence(&element.name) && goal.contains(element.name.trim_end_matches('.'))
        };
        let mut scene = Self {
            survey,
            kinds: survey.elements.iter().map(kind_of).collect(),
            spans: vec![0..0; survey.nodes.len()],
            is_repeated: Vec::new(),
            is_echo: survey.elements.iter().map(is_echo).collect(),
            labels: vec![OnceCell::new(); count],
            texts: vec![OnceCell::new(); count],
            rows: vec![OnceCell::new(); count],
            title: OnceCell::new(),
        };
        for at in 0..count {
            for node in scene.ancestors(at).collect::<Vec<_>>() {
                let span = &mut scene.spans[node];
                *span = if span.end == 0 { at..at + 1 } else { span.start..at + 1 };
            }
        }
        let likeness =
            |node: &'a tabclaw_protocol::survey::Node| (node.parent, &node.kind, node.classes.split(' ').next());
        let mut counts = HashMap::<_, u32>::new();
        survey.nodes.iter().for_each(|node| *counts.entry(likeness(node)).or_default() += 1);
        scene.is_repeated =
            survey.nodes.iter().map(|node| !node.classes.is_empty() && counts[&likeness(node)] > 1).collect();
        scene
    }

    pub fn element(&self, at: usize) -> &'a Element {
        &self.survey.elements[at]
    }

    pub fn all(&self) -> Range<usize> {
        0..self.kinds.len()
    }

    pub fn find(&self, index: u32) -> Option<usize> {
        self.survey.elements.iter().position(|element| element.index == index)
    }

    /// Those of a kind that no modal covers.
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = usize> + Clone {
        self.all().filter(move |at| self.kinds[*at] == kind && !self.element(*at).is_covered)
    }

    /// The element's own node, and those around it from the inside out.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> + Clone + use<'a> {
        let nodes = &self.survey.nodes;
        let own = Some(self.element(at).node).filter(|node| *node < nodes.len());
        std::iter::successors(own, move |node| nodes[*node].parent.filter(|parent| parent < node))
    }

    pub fn inside(&self, node: usize) -> Range<usize> {
        self.spans[node].clone()
    }

    pub fn node_kind(&self, node: usize) -> &'a str {
        &self.survey.nodes[node].kind
    }

    /// Whether its own classes or its parent's hold one of these words, as a state that is only drawn.
    pub fn has_class(&self, at: usize, words: &[&str]) -> bool {
        let alone = self.ancestors(at).take(2).filter(|node| self.spans[*node].len() == 1);
        alone
            .flat_map(|node| self.survey.nodes[node].classes.split([' ', '-', '_']))
            .any(|class| words.contains(&class))
    }

    /// What it is called, the surest first.
    pub fn labels(&self, at: usize) -> &[Label] {
        self.labels[at].get_or_init(|| {
            let element = self.element(at);
            let has_words = |text: &str| text.contains(char::is_alphanumeric);
            let is_control = !matches!(self.kinds[at], Kind::Press | Kind::Inert) || element.role == "combobox";
            let nearby = (is_control && (!has_words(&element.name) || element.name == element.caption))
                .then(|| self.nearby_text(at))
                .flatten();
            let names = [Some(&*element.name), Some(&*element.caption), nearby];
            let mut labels: Vec<Label> =
                names.into_iter().flatten().filter(|name| !name.is_empty()).map(Label::new).collect();
            if labels.iter().all(|label| label.tokens.is_empty()) {
                labels.extend(element.hints.split([' ', '-', '_']).filter(|hint| hint.len() > 1).map(Label::new));
            }
            labels
        })
    }

    pub fn says(&self, at: usize, role: &str) -> bool {
        self.labels(at).iter().any(|label| label.says(role))
    }

    /// The text that stands for a control without a name: the only one in its own box, else the one before it.
    fn nearby_text(&self, at: usize) -> Option<&'a str> {
        let is_text = |other: &usize| {
            let element = self.element(*other);
            (self.kinds[*other] == Kind::Inert || element.role == "text")
                && !element.name.is_empty()
                && element.name.len() <= LONGEST_NEARBY_LABEL
                && !self.is_echo[*other]
        };
        let is_control = |other: &usize| !matches!(self.kinds[*other], Kind::Inert | Kind::Press);
        let boxes = self.ancestors(at).take(4).map(|node| self.inside(node));
        let own_box = boxes
            .take_while(|span| span.len() <= 4 && span.clone().filter(is_control).count() <= 1)
            .find(|span| span.clone().any(|it| is_text(&it)));
        let is_labelled_after = matches!(self.kinds[at], Kind::Toggle | Kind::Pick);
        let beside =
            if is_labelled_after { Some(at + 1).filter(|it| *it < self.kinds.len()) } else { at.checked_sub(1) };
        own_box
            .and_then(|mut span| span.find(is_text))
            .or(beside.filter(is_text))
            .map(|other| self.element(other).name.as_str())
    }

    /// What it shows, a cell or a phrase each.
    pub fn texts(&self, at: usize) -> &[Label] {
        self.texts[at].get_or_init(|| {
            let element = self.element(at);
            let parts = element.name.split(['|', '·', '•']).chain(element.value.as_deref());
            parts
                .filter(|_| !self.is_echo[at])
                .take(24)
                .map(Label::new)
                .filter(|label| !label.tokens.is_empty())
                .collect()
        })
    }

    pub fn are_twins(&self, a: usize, b: usize) -> bool {
        let (a, b) = (self.element(a), self.element(b));
        a.role == b.role
            && a.name == b.name
            && a.is_interactive == b.is_interactive
            && (!a.name.is_empty() || a.hints == b.hints)
    }

    pub fn has_twins(&self, at: usize) -> bool {
        self.all().any(|other| other != at && self.are_twins(at, other))
    }

    /// The node of the row or card that it belongs to.
    pub fn row(&self, at: usize) -> Option<usize> {
        *self.rows[at].get_or_init(|| {
            let has_twin = |node: &usize| self.inside(*node).any(|other| other != at && self.are_twins(at, other));
            let small = self
                .ancestors(at)
                .take_while(|node| self.spans[*node].len() <= LARGEST_ROW && !FORMS.contains(&self.node_kind(*node)));
            let own: Vec<usize> = small.take_while(|node| !has_twin(node)).collect();
            let by_role = own.iter().rfind(|node| ROWS.contains(&self.node_kind(**node)));
            let by_likeness = || {
                own.iter().find(|node| {
                    self.is_repeated[**node]
                        && self
                            .inside(**node)
                            .any(|it| self.kinds[it] == Kind::Inert || self.element(it).role == "text")
                        && self.spans[**node].len() > 1
                })
            };
            by_role.or_else(|| if self.has_twins(at) { own.last() } else { by_likeness() }).copied()
        })
    }

    /// The node of the list item that it is in, whatever else the item holds.
    pub fn item(&self, at: usize) -> Option<usize> {
        let small = self.ancestors(at).take_while(|node| self.spans[*node].len() <= LARGEST_ROW / 2);
        let like = small.clone().filter(|node| self.is_repeated[*node] || self.has_like_sibling(*node)).last();
        small.clone().find(|node| ROWS.contains(&self.node_kind(*node))).or(like)
    }

    /// A box without a class is a list's item if the one beside it begins with the same kind of thing.
    fn has_like_sibling(&self, node: usize) -> bool {
        let (nodes, span) = (&self.survey.nodes, self.inside(node));
        let opening = |span: &Range<usize>| {
            self.ancestors(span.start).next().map(|first| (&nodes[first].kind, &nodes[first].classes))
        };
        let beside =
            [span.start.checked_sub(1), Some(span.end).filter(|end| *end < self.kinds.len())].into_iter().flatten();
        let mut siblings =
            beside.filter_map(|other| self.ancestors(other).find(|above| nodes[*above].parent == nodes[node].parent));
        span.len() > 1
            && siblings.any(|other| {
                nodes[other].kind == nodes[node].kind
                    && self.spans[other].len() > 1
                    && opening(&self.spans[other]) == opening(&span)
            })
    }

    /// The words of its row. Those of the row's other buttons say what they do, and not what the row is.
    pub fn row_texts(&self, at: usize) -> impl Iterator<Item = &Label> {
        let others = self.row(at).into_iter().flat_map(|row| self.inside(row));
        let tells = |other: &usize| {
            let element = self.element(*other);
            !matches!(&*element.role, "button" | "menuitem")
                && (self.kinds[*other] != Kind::Pick || element.is("checked"))
        };
        others.filter(move |other| *other != at).filter(tells).flat_map(|other| self.texts(other))
    }

    /// The names of the groups, sections and dialog that it is in, and the heading that it comes under.
    pub fn surroundings(&self, at: usize) -> Vec<&Label> {
        let mut around = Vec::new();
        for span in self.ancestors(at).skip(1).map(|node| self.inside(node)) {
            let is_title =
                |other: &usize| self.element(*other).role == "heading" || self.element(*other).is("expanded");
            let holds_it = |other: &usize| self.ancestors(at).any(|node| node == self.element(*other).node);
            let opening = Some(span.start).filter(|first| {
                *first < at && self.kinds[*first] == Kind::Inert && (holds_it(first) || self.row(*first).is_none())
            });
            let title = (span.start..at)
                .rfind(is_title)
                .filter(|title| self.row(*title).is_none() || self.row(*title) == self.row(at) || holds_it(title));
            around.extend(opening.into_iter().chain(title));
        }
        let group = self.group(at).and_then(|group| group.first()?.checked_sub(1));
        around.extend(group.filter(|before| self.kinds[*before] == Kind::Inert));
        // The text before another control is that control's label.
        let labels_next = |text: usize| {
            text + 1 != at
                && self.kinds.get(text + 1).is_some_and(|kind| *kind != Kind::Inert)
                && self.element(text + 1).name == self.element(text).name
        };
        around.retain(|other| !labels_next(*other));
        around.sort_unstable();
        around.dedup();
        around.into_iter().flat_map(|other| self.texts(other)).collect()
    }

    /// What tells what the whole page or list is about: its title, open tabs, column heads and headings outside rows.
    pub fn scenery(&self) -> impl Iterator<Item = &Label> {
        let is_scenery = |at: &usize| {
            let element = self.element(*at);
            let is_head_row = element.role == "row" && self.ancestors(*at).any(|node| self.node_kind(node) == "thead");
            let is_title = matches!(
                &*element.role,
                "heading" | "dialog" | "alertdialog" | "tabpanel" | "table" | "list" | "form" | "columnheader"
            );
            is_head_row
                || (is_title && self.row(*at).is_none())
                || element.is("current")
                || (element.role == "tab" && element.is("selected"))
        };
        let title = self.title.get_or_init(|| Label::new(&self.survey.title));
        self.all().filter(is_scenery).flat_map(|at| self.texts(at)).chain([title])
    }

    /// The toggles or picks that stand together with this one.
    pub fn group(&self, at: usize) -> Option<Vec<usize>> {
        let kind = Some(self.kinds[at]).filter(|kind| matches!(kind, Kind::Toggle | Kind::Pick))?;
        let members = |node| self.inside(node).filter(|other| self.kinds[*other] == kind).collect::<Vec<_>>();
        self.ancestors(at).map(members).find(|members| members.len() > 1)
    }

    /// The node of its form or dialog, or else of the least part of the page that also has a button to end it.
    pub fn form(&self, at: usize) -> Option<usize> {
        let marked = self.ancestors(at).find(|node| FORMS.contains(&self.node_kind(*node)));
        let has_commit = |node: &usize| self.inside(*node).any(|other| self.ends(other, at, *node));
        // A search needs no button, and one that only stands near it is another's.
        marked
            .filter(|node| has_commit(node) || self.node_kind(*node) == "search")
            .or_else(|| {
                let mut near = self.ancestors(at).take_while(|node| self.spans[*node].len() <= LARGEST_ROW / 2);
                near.find(has_commit).filter(|node| !ROWS.contains(&self.node_kind(*node)))
            })
            .or(marked)
    }

    /// Whether it is a box that only marks its row, for some other control to act on.
    pub fn is_row_selector(&self, at: usize) -> bool {
        let says_select =
            || self.labels(at).first().and_then(|label| label.tokens.first()).is_some_and(|first| first.is("select"));
        self.kinds.get(at) == Some(&Kind::Toggle)
            && self.row(at).is_some()
            && (self.element(at).name.is_empty() || says_select())
    }

    /// Whether it is one of a strip of short names that work as tabs without being marked so.
    pub fn is_in_strip(&self, at: usize) -> bool {
        let Some(strip) = self.ancestors(at).map(|node| self.inside(node)).find(|span| span.len() > 1) else {
            return false;
        };
        let is_name = |other: usize| {
            self.kinds[other] == Kind::Press
                && self.element(other).name.len() <= 30
                && self.element(other).name.contains(char::is_alphabetic)
        };
        let has_current = strip.clone().any(|other| self.has_class(other, CURRENT))
            || strip.len() > 2
                && strip.clone().all(|other| self.is_plain_name(other))
                && strip.clone().any(|other| self.says(other, "settings"));
        let names = strip.clone().filter(|other| is_name(*other));
        let deeds = names.clone().filter(|other| {
            self.labels(*other).first().and_then(|label| label.tokens.first()).is_some_and(Token::is_deed)
        });
        let is_bare = matches!(&*self.element(at).role, "text" | "link")
            && self.element(at).href.as_ref().is_none_or(|href| href.starts_with('#'));
        let count = names.count();
        // One more line may stand with them: the site's name.
        count <= 10
            && strip.len() <= count + 1
            && !self.has_twins(at)
            && !self.element(at).is_floating
            && (has_current || is_bare && count > 2 && deeds.count() * 2 < count)
    }

    fn is_plain_name(&self, at: usize) -> bool {
        self.labels(at).first().is_some_and(|label| label.tokens.len() <= 4 && !label.tokens.iter().any(Token::is_deed))
    }

    /// Whether it leads to another part of the page or the site, and does nothing itself.
    pub fn is_navigation(&self, at: usize) -> bool {
        let is_in_bar = self.ancestors(at).any(|node| matches!(self.node_kind(node), "nav" | "navigation" | "tablist"));
        is_in_bar || self.has_class(at, &["tab", "tabs", "nav"]) || self.is_in_strip(at)
    }

    /// Whether a button in this node ends the form that a control is in, and not one beside it.
    pub fn ends(&self, button: usize, control: usize, node: usize) -> bool {
        let marked = |at: usize| self.ancestors(at).find(|node| FORMS.contains(&self.node_kind(*node)));
        let follows_others =
            || (self.spans[node].start..button).any(|other| !matches!(self.kinds[other], Kind::Inert | Kind::Press));
        let is_in_own_form = |form: usize| self.inside(form).contains(&control);
        self.commits(button) && marked(button).map_or_else(|| button >= control || !follows_others(), is_in_own_form)
    }

    /// Whether it is a button that ends a form.
    pub fn commits(&self, at: usize) -> bool {
        let element = self.element(at);
        let is_button =
            self.kinds[at] == Kind::Press && !matches!(&*element.role, "link" | "tab" | "menuitem" | "combobox");
        let begins_so = |label: &Label| {
            // In German the verb comes last: "Änderung speichern".
            let ends_so = label
                .tokens
                .last()
                .is_some_and(|last| last.is("commit") && (last.text.ends_with("en") || last.text.ends_with("ern")));
            label.tokens.len() <= 6 && (ends_so || label.tokens.first().is_some_and(|first| first.is("commit")))
        };
        is_button && (element.submits || self.labels(at).iter().any(begins_so)) && !self.says(at, "backs_out")
    }

    pub fn is_search_box(&self, at: usize) -> bool {
        let element = self.element(at);
        let is_in_search = self.ancestors(at).any(|node| self.node_kind(node) == "search");
        let has_search_button = || {
            self.form(at).is_some_and(|form| self.inside(form).any(|it| self.commits(it) && self.says(it, "search")))
        };
        element.role == "searchbox"
            || is_in_search
            || self.says(at, "search")
            || self.says(at, "find")
            || has_search_button()
    }

    /// The values in its row.
    pub fn row_values(&self, at: usize) -> impl Iterator<Item = (&Label, &Token, &Literal)> {
        let labels = self.row_texts(at).chain(self.texts(at));
        labels.flat_map(|label| {
            label.tokens.iter().filter_map(move |token| Some((label, token, token.literal.as_ref()?)))
        })
    }
}
