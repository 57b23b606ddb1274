//! Matches a form's answers to its fields, by their words.

use crate::line::{Kind, Line};
use crate::typing::{Choice, choose};
use crate::words::{holds_phrase, plain, section};

const WORDS: &str = include_str!("../words/forms.txt");

#[derive(Debug, PartialEq)]
pub enum Place {
    /// Fill the line at this place with the answer.
    Field(usize),
    /// Press the line at this place: it is the answer.
    Option(usize),
    /// The question is here, and none of its options is the answer.
    NoSuchOption,
    Ambiguous,
    Absent,
}

/// Higher is closer; 0 is no match.
fn closeness(text: &str, query: &str) -> u8 {
    let text = plain(text);
    match () {
        () if text == query => 3,
        () if holds_phrase(&text, query) => 2,
        () => u8::from(query.split(' ').all(|word| holds_phrase(&text, word))),
    }
}

pub fn place_of(lines: &[Line], query: &str, value: &str, is_choice: bool) -> Place {
    let query = plain(query);
    let usable = |line: &Line| !line.behind_modal && !line.has_state("disabled");
    let own = |line: &Line| {
        let texts = [Some(line.name.as_str()), line.note("placeholder"), line.attributes.get("name")];
        texts.into_iter().flatten().map(|text| closeness(text, &query)).max().unwrap_or(0)
    };
    let best = |wanted: &dyn Fn(&Line) -> bool| {
        let scored =
            lines.iter().enumerate().filter(|(_, line)| usable(line) && wanted(line)).map(|(at, line)| (own(line), at));
        let top = scored.clone().map(|(score, _)| score).max().filter(|top| *top > 0);
        scored.filter(|(score, _)| Some(*score) == top).map(|(_, at)| at).collect::<Vec<_>>()
    };
    match best(&|line| line.is_field() && line.role != "radio")[..] {
        [only] => return Place::Field(only),
        [_, _, ..] => return Place::Ambiguous,
        [] => {}
    }
    // Otherwise the query names a question, and the answer goes to what follows it.
    let Some(&question) = best(&|line| line.kind != Kind::Control).first() else { return Place::Absent };
    let following = (question + 1..lines.len()).skip_while(|at| !lines[*at].is_interactive());
    let controls: Vec<usize> =
        following.take_while(|at| lines[*at].is_interactive()).filter(|at| usable(&lines[*at])).collect();
    let Some(&first) = controls.first() else { return Place::Absent };
    if lines[first].is_field() && !lines[first].is_toggle() && (!is_choice || !lines[first].takes_text()) {
        return Place::Field(first);
    }
    match choose(&controls.iter().map(|at| (lines[*at].name.as_str(), "")).collect::<Vec<_>>(), value) {
        Choice::One(at) => Place::Option(controls[at]),
        Choice::Several(_) => Place::Ambiguous,
        Choice::None => Place::NoSuchOption,
    }
}

/// The button whose whole name is one of the `next` or `submit` words.
pub fn button(lines: &[Line], list: &str) -> Option<usize> {
    let is_listed = |line: &Line| section(WORDS, list).any(|phrase| plain(&line.name) == phrase);
    let found =
        (0..lines.len()).filter(|at| lines[*at].is_interactive() && !lines[*at].behind_modal && is_listed(&lines[*at]));
    found.min_by_key(|at| (lines[*at].role != "button", !lines[*at].on_screen))
}
