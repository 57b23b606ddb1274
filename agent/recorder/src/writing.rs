//! From clean moves to a flow's steps and parameters.

use tabclaw_flows::{Flow, Step, Target, Verb, literal};
use tabclaw_protocol::TabId;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::trail::{Input, Move, Named};

use crate::Recording;
use crate::cleaning::{is_in_text_field, is_on_same_control};

const MOST_NAME_WORDS: usize = 4;
const LONGEST_NAME_BYTES: usize = 48;

#[derive(Default)]
struct Writer {
    made: Recording,
    /// The tab that a replay is in, after those that it came through.
    tabs: Vec<TabId>,
    /// Each secret's name, and the field and host that it is for.
    secrets: Vec<(String, (String, String))>,
    /// The words of the control that has the focus, as far as is known.
    focus: String,
}

pub fn write(name: &str, moves: &[Move]) -> Recording {
    let mut writer = Writer::default();
    writer.made.flow = Flow { name: name.into(), is_exact: true, ..Flow::default() };
    for (at, made) in moves.iter().enumerate() {
        match (made.is_held, at + 1 == moves.len()) {
            (true, false) => writer.made.notes.push(format!("{} was not approved, and is left out", title(made))),
            (is_held, _) => {
                writer.enter_tab(made);
                writer.add(made, at.checked_sub(1).map(|before| &moves[before]));
                let note = format!("The last step, {}, waits for your approval on every replay", title(made));
                writer.made.notes.extend(is_held.then_some(note));
            }
        }
    }
    writer.made
}

fn title(made: &Move) -> String {
    made.control.as_ref().map_or("a key or an answer".into(), |it| format!("{} {}", it.role, cited(&it.text)))
}

/// Lower-case words joined by underscores, of the letters that `is_kept` lets through.
fn slug(words: &str, is_kept: fn(&char) -> bool, fallback: &str) -> String {
    let words = words.to_lowercase();
    let words = words.split(|letter| !is_kept(&letter)).filter(|word| !word.is_empty()).take(MOST_NAME_WORDS);
    let joined = Vec::from_iter(words).join("_");
    let letters = joined.char_indices().take_while(|(at, _)| *at < LONGEST_NAME_BYTES).map(|(_, letter)| letter);
    Some(String::from_iter(letters)).filter(|name| !name.is_empty()).unwrap_or_else(|| fallback.into())
}

/// The name under which `known` holds `value`, adding it under a free one if need be. True if it is new.
fn name_for<T: PartialEq>(known: &mut Vec<(String, T)>, stem: &str, value: T) -> (String, bool) {
    let (mut name, mut count) = (stem.to_owned(), 1);
    while let Some((_, other)) = known.iter().find(|(own, _)| *own == name) {
        if *other == value {
            return (name, false);
        }
        count += 1;
        name = format!("{stem}_{count}");
    }
    known.push((name.clone(), value));
    (name, true)
}

impl Writer {
    fn step(&mut self, verb: Verb, value: String) {
        self.made.flow.steps.push(Step { verb, value, ..Step::default() });
    }

    fn gap(&mut self, what: impl std::fmt::Display) {
        self.made.gaps.push(match self.made.flow.steps.len() {
            0 => format!("At the start: {what}"),
            done => format!("After step {done}: {what}"),
        });
    }

    fn lacks(&mut self, what: &str) {
        self.gap(format_args!("no step can repeat {what}"));
    }

    /// A replay follows a tap into the tab that it opens, and gets back by closing that.
    fn enter_tab(&mut self, made: &Move) {
        match self.tabs.iter().position(|tab| *tab == made.tab) {
            _ if made.tab == TabId::default() || made.input == Input::Other => {}
            Some(at) => {
                (at + 1..self.tabs.len()).for_each(|_| self.step(Verb::CloseTab, String::new()));
                self.tabs.truncate(at + 1);
            }
            None => {
                if made.input != Input::Open && made.from.starts_with("http") {
                    self.step(Verb::OpenUrl, literal(&made.from));
                    let (step, url) = (self.made.flow.steps.len(), address(&made.from));
                    self.made
                        .notes
                        .push(format!("Step {step} opens {url}, which was open already; add any query that it had"));
                }
                self.tabs.pop();
                self.tabs.push(made.tab);
            }
        }
        self.tabs.extend(made.opened);
    }

    fn on_control(&mut self, verb: Verb, made: &Move) {
        let Some(Named { role, text, row, under, is_ambiguous, .. }) =
            made.control.as_ref().filter(|it| !it.text.is_empty() || !it.row.is_empty())
        else {
            return self.lacks(&format!("a {} on something that has no words", verb.word()));
        };
        self.focus.clone_from(text);
        let value = match verb {
            Verb::Fill => self.typed(made, &made.value),
            Verb::Upload => self.parameter("file", Some(made.value.clone()).filter(|path| !path.is_empty())),
            _ => literal(&made.value),
        };
        let target = Target { text: literal(text), role: role.clone(), row: literal(row), under: literal(under) };
        self.made.flow.steps.push(Step { verb, target: Some(target), value, ..Step::default() });
        if *is_ambiguous {
            let step = self.made.flow.steps.len();
            self.made
                .gaps
                .push(format!("Step {step}: no words tell {} from its twin, so a replay stops there", title(made)));
        }
    }

    fn parameter(&mut self, words: &str, default: Option<String>) -> String {
        let stem = slug(words, |letter| letter.is_alphanumeric(), "text");
        format!("${{{}}}", name_for(&mut self.made.flow.params, &stem, default).0)
    }

    fn typed(&mut self, made: &Move, text: &str) -> String {
        if !made.is_withheld {
            let names_secret = text.contains("{{") && text.to_lowercase().contains("secret");
            return if text.is_empty() || names_secret {
                literal(text)
            } else {
                self.parameter(&self.focus.clone(), Some(text.into()))
            };
        }
        let host = made.from.split('/').nth(2).and_then(|host| host.rsplit('@').next()).unwrap_or("HOST");
        let stem = slug(&self.focus, char::is_ascii_alphanumeric, "secret");
        let (name, is_new) = name_for(&mut self.secrets, &stem, (self.focus.clone(), host.into()));
        let note =
            format!("What was typed in {} was not kept: tabclaw secret set {name} --site {host}", cited(&self.focus));
        self.made.notes.extend(is_new.then_some(note));
        format!("{{{{secret:{name}}}}}")
    }

    fn add_keys(&mut self, made: &Move, before: Option<&Move>) {
        let is_activation = made.input == Input::Keys && matches!(&*made.value, "Enter" | "Space");
        let is_button = made.control.as_ref().is_some_and(|it| matches!(&*it.role, "button" | "link"));
        let bare = Move { value: String::new(), ..made.clone() };
        if is_button && is_activation {
            return self.on_control(Verb::Tap, &bare);
        }
        if made.control.is_some() && !before.is_some_and(|before| is_on_same_control(before, made)) {
            if !is_in_text_field(made) && made.input == Input::Keys {
                return self.lacks(&format!("keys sent to {}", title(made)));
            }
            self.on_control(Verb::Tap, &bare);
        }
        match (made.input, made.value.strip_suffix('\n')) {
            (Input::Keys, _) if made.is_withheld => self.lacks("keys that may have gone into a masked field"),
            (Input::Keys, _) if made.value == "Enter" => self.step(Verb::Enter, String::new()),
            (Input::Keys, _) => self.step(Verb::Press, literal(&made.value)),
            (_, before_enter) => {
                let text = self.typed(made, before_enter.unwrap_or(&made.value));
                if !text.is_empty() {
                    self.step(Verb::Type, text);
                }
                if before_enter.is_some() {
                    self.step(Verb::Enter, String::new());
                }
            }
        }
    }

    fn add(&mut self, made: &Move, before: Option<&Move>) {
        match made.input {
            Input::Open => self.step(Verb::OpenUrl, literal(&made.value)),
            Input::Back => self.step(Verb::Back, String::new()),
            Input::Forward => self.lacks("going forward"),
            Input::Reload => self.lacks("a reload"),
            Input::Tap => self.on_control(Verb::Tap, made),
            Input::DoubleTap => self.on_control(Verb::DoubleTap, made),
            Input::RightTap => self.on_control(Verb::RightTap, made),
            Input::Hover => self.on_control(Verb::Hover, made),
            Input::LongPress => self.on_control(Verb::Longpress, made),
            Input::Fill => self.on_control(Verb::Fill, made),
            Input::Select => self.on_control(Verb::Select, made),
            Input::Check => self.on_control(Verb::Check, made),
            Input::Uncheck => self.on_control(Verb::Uncheck, made),
            Input::Upload if made.value.contains('\n') => self.lacks("an upload of several files"),
            Input::Upload => self.on_control(Verb::Upload, made),
            Input::Type | Input::Keys => self.add_keys(made, before),
            Input::Accept => {
                self.step(Verb::Dialog, "accept".into());
                if made.is_withheld {
                    self.lacks("the text typed into that prompt");
                }
            }
            Input::Dismiss => self.step(Verb::Dialog, "dismiss".into()),
            Input::Scroll => self.step(Verb::Scroll, made.value.clone()),
            Input::Handoff => self.step(Verb::Handoff, literal(&made.value)),
            Input::Other => self.lacks(&made.value),
        }
    }
}
