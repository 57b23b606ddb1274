//! Reads one clause against one page: which moves it asks for, and which of its words are left unexplained.

mod bulk;
mod choosing;
mod phrases;
mod singling;
mod switches;
mod typing;
mod values;

pub use choosing::Candidate;
pub use values::month_of;

use crate::clause::{Clause, Set, places};
use crate::fit::{Label, fit};
use crate::language::Date;
use crate::scene::{Kind, Scene};

#[derive(Clone, Debug, PartialEq)]
pub enum How {
    Fill(String),
    /// Type the start, and take a suggestion with this ending.
    Suggest {
        start: String,
        end: String,
    },
    /// The field takes its date from a calendar that it opens.
    Calendar(Date),
    /// A click that only chooses an option.
    Pick,
    Press,
    Hover,
    /// It is as asked.
    Leave,
}

#[derive(Clone, Debug)]
pub struct Move {
    pub at: usize,
    pub how: How,
    pub explains: Set,
    pub confidence: f32,
}

impl Move {
    pub fn is_press(&self) -> bool {
        matches!(self.how, How::Press | How::Hover)
    }
}

/// Several things fit equally, or what fits cannot be used.
#[derive(Clone, Debug)]
pub struct Doubt {
    pub reason: String,
    pub candidates: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub moves: Vec<Move>,
    /// The words that must be explained, and are not.
    pub left: Set,
    pub doubt: Option<Doubt>,
    /// An ordinal reaches past the end of a list of so many.
    pub list_length: Option<usize>,
    /// Words of other rows than the chosen one, which nothing else may explain.
    pub contradicted: Set,
}

impl Reading {
    pub fn is_complete(&self) -> bool {
        self.left == 0 && self.doubt.is_none()
    }

    pub fn explained(&self) -> Set {
        self.moves.iter().fold(0, |all, each| all | each.explains)
    }
}

/// What earlier steps have left for this clause.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub text_hint: Option<String>,
    pub copied: Option<String>,
    /// An element of the form that is being worked on.
    pub form_anchor: Option<u32>,
    /// The words of the row that was last acted in, for "it".
    pub topic: Vec<String>,
    /// How many items the earlier pages of a list held.
    pub skipped: usize,
    /// The tokens that named a tab or a section on the way here.
    pub excused: Set,
    /// This clause has picked out the row of `topic`.
    pub has_named_row: bool,
    /// The fields that this clause has typed into.
    pub filled: Vec<u32>,
    /// This clause has set a field, or opened a form.
    pub has_edited: bool,
    pub has_opened_form: bool,
}

pub struct Reader<'a> {
    pub clause: &'a Clause,
    pub scene: &'a Scene<'a>,
    pub memory: &'a Memory,
    /// The tokens that earlier steps have not used up.
    pub open: Set,
}

impl Reader<'_> {
    /// The words that a goal has for pointing are tried first, since a value could be any words at all.
    pub fn read(&self) -> Reading {
        let pointing = self.finish(self.choose(self.open, Reading::default()));
        let pointing = if pointing.is_complete() {
            pointing
        } else {
            self.read_in_bulk().map(|it| self.finish(it)).filter(Reading::is_complete).unwrap_or(pointing)
        };
        let is_typing_verb = matches!(self.clause.verb, "type" | "search" | "find");
        if matches!(self.clause.verb, "click" | "hover" | "focus" | "open") && pointing.is_complete() {
            return pointing;
        }
        let is_sure = pointing.is_complete() && !pointing.moves.is_empty() && self.memory.text_hint.is_none();
        let Some(typed) = self.type_values().filter(|_| is_typing_verb || !is_sure) else { return pointing };
        let open = self.open & !typed.explained();
        let typed = self.finish(if typed.doubt.is_some() { typed } else { self.choose(open, typed) });
        let rank =
            |reading: &Reading| (reading.is_complete(), -(reading.left.count_ones() as i32), reading.doubt.is_none());
        // Words that fit two options are not a text for some other field.
        let is_torn = pointing.doubt.as_ref().is_some_and(|doubt| {
            doubt.candidates.iter().all(|at| matches!(self.scene.kinds[*at], Kind::Select | Kind::Pick))
        });
        if is_torn
            && !is_typing_verb
            && typed.moves.iter().any(|each| matches!(each.how, How::Fill(_)) && each.confidence < 0.8)
        {
            return pointing;
        }
        let prefers_typing = is_typing_verb || (self.memory.text_hint.is_some() && typed.is_complete());
        if rank(&typed) > rank(&pointing) || (rank(&typed) == rank(&pointing) && prefers_typing) {
            typed
        } else {
            pointing
        }
    }

    /// Puts the moves in order, and works out what is left.
    fn finish(&self, mut reading: Reading) -> Reading {
        let Self { clause, scene, memory, .. } = self;
        reading.moves.sort_by_key(|each| {
            (each.is_press(), !scene.is_row_selector(each.at), if each.is_press() { 0 } else { each.at })
        });
        let mut left = clause.content & self.open & !reading.explained() & !clause.negated & !clause.former;
        let numbers = clause.where_token(|token| token.literal.is_some()) & !left;
        left &= !(numbers << 1 & clause.with("unit"));
        let has_edit = memory.has_edited || reading.moves.iter().any(|each| !each.is_press());
        // "Click the bin to delete it" names its button twice.
        let pressed = || reading.moves.iter().filter(|each| each.is_press()).flat_map(|each| scene.labels(each.at));
        left &= !self.covered_by(left, pressed());
        if !reading.moves.is_empty() && reading.moves.iter().all(|each| scene.kinds.get(each.at) != Some(&Kind::Toggle))
        {
            // One option shuts out the others by itself, and 都 after a single thing means "always".
            left &= !((clause.with("only") * Set::from(has_edit))
                | (clause.where_token(|token| token.text == "都") * Set::from(has_edit)));
        }
        if has_edit {
            left &= !clause.where_token(|token| token.is_any(&["set", "on", "search"]) && !token.is("off"));
        } else if pressed().any(|label| label.tokens.first().is_some_and(|first| first.is_deed())) {
            left &= !clause.where_token(|token| {
                token.is("set") && !token.is_any(&["off", "creates"]) && (!token.is_deed() || token.is("marks"))
            });
        }
        if left != 0 && (has_edit || !reading.moves.is_empty()) {
            // A heading can say what a list is of. It cannot stand for a value, a destination, or a deed that nothing does.
            let opening = Set::from(clause.verb.is_empty() && !clause.tokens[0].is_han());
            let unfit = clause.where_token(|token| {
                token.literal.is_some()
                    || token.is_any(&["off", "except", "prohibition"])
                    || (token.is_deed() && !has_edit)
            }) | reading.contradicted
                | if has_edit { 0 } else { clause.destination() | opening };
            left &= !(memory.excused & !unfit);
            let is_unnamed_press = !has_edit
                && reading
                    .moves
                    .iter()
                    .all(|each| scene.element(each.at).name.is_empty() && scene.row(each.at).is_none());
            left &= !self.covered_by(left & !unfit, scene.scenery().filter(|_| !is_unnamed_press));
        }
        let row = reading.moves.iter().find(|each| each.is_press()).and_then(|each| scene.row(each.at));
        let set_in_row = reading
            .moves
            .iter()
            .filter(|each| each.at != usize::MAX && !each.is_press() && (row.is_none() || scene.row(each.at) == row));
        left |= set_in_row.fold(reading.contradicted & self.open, |rest, each| rest & !each.explains);
        reading.left = left;
        reading
    }

    pub fn covered_by<'l>(&self, within: Set, labels: impl IntoIterator<Item = &'l Label>) -> Set {
        labels.into_iter().fold(0, |all, label| all | fit(self.clause, within, label).covers)
    }

    /// Whether the element lies in the form that is being worked on.
    fn is_in_hand(&self, at: usize) -> bool {
        let anchor = self.memory.form_anchor.and_then(|index| self.scene.find(index));
        anchor.and_then(|anchor| self.scene.form(anchor)).is_some_and(|form| self.scene.inside(form).contains(&at))
    }

    /// Whether it is of the kind that one of these tokens names.
    fn is_of_named_kind(&self, at: usize, among: Set) -> bool {
        let (element, kind) = (self.scene.element(at), self.scene.kinds[at]);
        places(among).map(|place| &self.clause.tokens[place]).any(|token| {
            let word = token.quoted.as_ref().map_or(Some(token), |words| words.first().filter(|_| words.len() <= 2));
            word.is_some_and(|word| {
                word.roles.iter().any(|role| match *role {
                    "icon" => kind == Kind::Press && !element.name.contains(char::is_alphanumeric),
                    "button" => {
                        element.role == "button"
                            || (kind == Kind::Press && element.role != "link" && element.name.is_empty())
                    }
                    "link" => element.role == "link" || (kind == Kind::Press && element.role == "text"),
                    "field" => kind == Kind::Field && !element.is("multiline"),
                    "textarea" => element.is("multiline"),
                    "checkbox" => kind == Kind::Toggle,
                    "radio" | "tab" => element.role == *role,
                    "section" => kind == Kind::Press && (element.is("collapsed") || element.is("haspopup")),
                    "dropdown" => kind == Kind::Select || element.role == "combobox",
                    "slider" => matches!(&*element.role, "slider" | "spinbutton"),
                    _ => false,
                }) || (token.quoted.is_some() && word.text == element.input_type)
            })
        })
    }
}
