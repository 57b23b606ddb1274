//! One clause of a goal: its verb, and which of its words must be explained.

use std::sync::Arc;

use crate::language::{Gap, Literal, Token, lexicon};

/// Some tokens of one clause, a bit for each.
pub type Set = u128;

pub const MOST_TOKENS: usize = Set::BITS as usize;

const VERBS: &[&str] = &[
    "click",
    "type",
    "search",
    "focus",
    "hover",
    "copy",
    "check",
    "select",
    "open",
    "find",
    "off",
    "on",
    "set",
    "enter_key",
];
/// These say how to use a control, and need no control of their own.
const PLAIN_VERBS: &[&str] = &["click", "type", "focus", "hover", "check", "select", "open", "find"];
pub const KINDS: &[&str] =
    &["button", "link", "field", "textarea", "checkbox", "radio", "tab", "section", "dropdown", "slider", "icon"];

pub fn set_of(places: impl IntoIterator<Item = usize>) -> Set {
    places.into_iter().filter(|at| *at < MOST_TOKENS).fold(0, |set, at| set | 1 << at)
}

pub fn places(set: Set) -> impl DoubleEndedIterator<Item = usize> + Clone {
    (0..MOST_TOKENS - set.leading_zeros() as usize).filter(move |at| set >> at & 1 == 1)
}

#[derive(Clone, Debug)]
pub struct Clause {
    goal: Arc<str>,
    pub tokens: Vec<Token>,
    /// A section of grammar.txt, or empty if the clause has a verb of the page's own.
    pub verb: &'static str,
    /// The tokens that something on the page must stand for.
    pub content: Set,
    /// The tokens that say what is not wanted: "but not pets".
    pub negated: Set,
    /// The tokens that say what a thing is before its change: "from weekly".
    pub former: Set,
}

pub fn is_verb(token: &Token) -> bool {
    (token.is_any(VERBS) && token.opens_phrase) || (token.is_deed() && (token.opens_phrase || !token.is("filler")))
}

/// Where a verb stands for the clause that begins with these tokens. In Chinese it may come late.
pub fn verb_place(tokens: &[Token]) -> Option<usize> {
    let first =
        tokens.iter().position(|token| is_verb(token) || !(token.is_filler() || token.is_any(&["then", "only"])))?;
    let in_phrase = tokens[first..]
        .iter()
        .enumerate()
        .take_while(|(at, token)| *at == 0 || (token.gap < Gap::Comma && !token.is("and")));
    let reach = if tokens[first].is_han() { in_phrase.count() } else { 1 };
    (first..first + reach).find(|at| is_verb(&tokens[*at]) || tokens[*at].is("prohibition"))
}

fn negated(tokens: &mut [Token]) -> Set {
    let is_said = |at: &usize| {
        let is_phrase = tokens.get(at + 1).is_some_and(|next| next.is("not") && !next.opens_phrase);
        *at > 0 && tokens[*at].is("not") && (is_phrase || tokens[*at].gap == Gap::Comma)
    };
    let Some(start) = (0..tokens.len()).find(is_said).filter(|_| !tokens.iter().any(|token| token.is("all"))) else {
        return 0;
    };
    tokens[start..].iter_mut().for_each(|token| token.roles.retain(|role| *role != "except"));
    set_of((start..tokens.len()).take_while(|at| *at == start || tokens[*at].gap < Gap::Comma))
}

fn former(tokens: &[Token]) -> Set {
    let from = tokens
        .iter()
        .position(|token| matches!(&*token.text, "from" | "von" | "从"))
        .filter(|_| tokens.iter().any(|token| token.is("changes")));
    let is_end = |token: &Token| matches!(&*token.text, "to" | "auf" | "zu") || token.is("changes");
    let end = from.and_then(|from| Some(from + tokens[from..].iter().position(is_end)?));
    from.zip(end).map_or(0, |(from, end)| set_of(from..end))
}

/// "Take the eggs out" has the verb "take out".
fn join_parted_verb(tokens: &mut [Token]) {
    let Some(verb) = tokens.iter().position(|token| !token.is_filler() && !token.is("then")) else { return };
    for particle in verb + 2..tokens.len() {
        let bare = |at: usize| Token { roles: Vec::new(), concepts: Vec::new(), ..tokens[at].clone() };
        let mut pair = [bare(verb), bare(particle)];
        lexicon::annotate(&mut pair);
        let deed = pair[0].concepts.iter().find(|(concept, span)| concept.is_deed && span.len() == 2).map(|it| it.0);
        if let Some(deed) = deed.filter(|_| {
            matches!(&*pair[1].text, "out" | "off" | "away" | "down" | "up")
                && !pair[0].is_any(&["off", "search"])
                && pair[0].text != "set"
        }) {
            (tokens[verb].concepts, tokens[verb].roles) = (vec![(deed, verb..verb + 1)], Vec::new());
            tokens[particle].roles = vec!["filler"];
            return;
        }
    }
}

impl Clause {
    pub fn new(goal: Arc<str>, tokens: &[Token]) -> Self {
        let bare =
            |token: &Token| Token { roles: Vec::new(), concepts: Vec::new(), opens_phrase: false, ..token.clone() };
        let mut tokens: Vec<Token> = tokens.iter().map(bare).collect();
        lexicon::annotate(&mut tokens);
        join_parted_verb(&mut tokens);
        // A verb elsewhere is a noun or a label, as in "the Type field".
        let (first_verb, mut is_verb_phrase) = (verb_place(&tokens), false);
        let mut verbs = Vec::new();
        for at in 0..tokens.len() {
            let follows_link = at > 0
                && (tokens[at].gap >= Gap::Comma
                    || tokens[at - 1].is_any(&["and", "then"])
                    || matches!(&*tokens[at - 1].text, "to" | "by"));
            if tokens[at].opens_phrase {
                is_verb_phrase =
                    Some(at) == first_verb || tokens[at].is_han() || (follows_link && !tokens[at].is_capital);
            }
            if !is_verb_phrase {
                tokens[at].roles.retain(|role| !PLAIN_VERBS.contains(role) && *role != "search");
            } else if tokens[at].opens_phrase || Some(at) == first_verb {
                verbs.extend(
                    VERBS
                        .iter()
                        .find(|verb| tokens[at].is(verb))
                        .filter(|_| Some(at) == first_verb || tokens[at].is_any(PLAIN_VERBS)),
                );
            }
        }
        let names_deed =
            tokens.iter().any(|token| token.is_deed() && !token.is_any(VERBS) && !token.is_any(&["thing", "filler"]));
        let verb = match verbs.iter().copied().find(|verb| *verb != "find") {
            Some("set" | "open") if verbs.contains(&"type") => "type",
            Some("open") if verbs.contains(&"click") => "click",
            Some(verb) => verb,
            None if verbs.is_empty() || names_deed => "",
            None => "find",
        };
        let is_excused = |token: &Token| {
            let is_in_deed = token.concepts.iter().any(|(concept, span)| concept.is_deed && span.len() > 1)
                && !token.is_any(PLAIN_VERBS);
            !is_in_deed
                && (token.is_filler()
                    || token.is_any(PLAIN_VERBS)
                    || token.is_any(KINDS)
                    || token.is_any(&["then", "thing", "naming"]))
        };
        let content = set_of((0..tokens.len()).filter(|at| !is_excused(&tokens[*at]) || is_name(&tokens, *at)));
        // "The folder or file" offers no choice.
        let is_idle_or = |at: &usize| *at > 0 && tokens[*at].is("either") && content >> (at - 1) & 0b101 == 0;
        let content = content & !set_of((0..tokens.len().min(MOST_TOKENS)).filter(is_idle_or));
        let negated = negated(&mut tokens);
        let former = former(&tokens);
        Self { goal, tokens, verb, content, negated, former }
    }

    pub fn everything(&self) -> Set {
        set_of(0..self.tokens.len())
    }

    pub fn where_token(&self, test: impl Fn(&Token) -> bool) -> Set {
        set_of((0..self.tokens.len()).filter(|at| test(&self.tokens[*at])))
    }

    pub fn with(&self, role: &str) -> Set {
        self.where_token(|token| token.is(role))
    }

    /// The goal's own text from the first of these tokens to the last.
    pub fn text(&self, set: Set) -> &str {
        let ends = places(set).next().zip(places(set).next_back());
        ends.map_or("", |(first, last)| &self.goal[self.tokens[first].span.start..self.tokens[last].span.end])
    }

    /// The same, with the signs that cling to a value: those of "#42", "C++" and "pa$$!".
    pub fn value_text(&self, set: Set) -> &str {
        let Some((first, last)) = places(set).next().zip(places(set).next_back()) else { return "" };
        let clings = |letter: char| "#@+*%&^_/!$".contains(letter);
        let (mut start, mut end) = (self.tokens[first].span.start, self.tokens[last].span.end);
        if self.tokens[first].quoted.is_none() && self.tokens[last].quoted.is_none() {
            start = self.goal[..start].trim_end_matches(clings).len();
            end = self.goal.len() - self.goal[end..].trim_start_matches(clings).len();
        }
        &self.goal[start..end]
    }

    /// Each run of neighbouring tokens in the set, as the goal has it.
    pub fn runs(&self, set: Set) -> Vec<&str> {
        let starts = places(set).filter(|at| *at == 0 || set >> (at - 1) & 1 == 0);
        starts.map(|start| self.text(set_of((start..self.tokens.len()).take_while(|at| set >> at & 1 == 1)))).collect()
    }

    /// The first ordinal among these tokens: its token, and its place counted from 1, or from -1 at the end.
    pub fn ordinal(&self, among: Set) -> Option<(Set, isize)> {
        places(among).find_map(|at| match &self.tokens[at] {
            token if token.quoted.is_some() => None,
            Token { literal: Some(Literal::Ordinal(place)), .. }
                if self.tokens.get(at + 1).is_some_and(|next| next.is("last")) =>
            {
                Some((set_of([at, at + 1]), -(*place as isize)))
            }
            Token { literal: Some(Literal::Ordinal(place)), .. } => Some((1 << at, *place as isize)),
            token if token.is("last") => Some((self.with("last") & among, -1)),
            token if token.is("top") => Some((self.with("top") & among, 1)),
            _ => None,
        })
    }

    /// How many are meant by "the first two" or "three posts", and the token that says so.
    pub fn count(&self, among: Set) -> Option<(Set, usize)> {
        let ordinal = self.ordinal(among).map_or(0, |(set, _)| set);
        places(among).find_map(|at| {
            let Some(Literal::Number(count @ 2.0..=50.0)) = self.tokens[at].literal else { return None };
            let counts_things =
                self.tokens.get(at + 1).is_some_and(|next| next.is("thing") && next.text.ends_with('s'));
            (self.tokens[at].quoted.is_none() && (ordinal << 1 >> at & 1 == 1 || counts_things))
                .then_some((1 << at, count as usize))
        })
    }

    /// The nouns that only say what kind of thing these tokens name: "the Lisbon *trip*", "my *trip* to Lisbon".
    pub fn classifiers(&self, named: Set) -> Set {
        let is_named = |at: usize| at < MOST_TOKENS && named >> at & 1 == 1;
        let is_classifier = |at: &usize| {
            let (token, next) = (&self.tokens[*at], self.tokens.get(at + 1));
            let is_plain = token.roles.is_empty()
                && token.literal.is_none()
                && token.quoted.is_none()
                && !token.is_han()
                && !token.is_capital;
            let Some(before) =
                (0..*at).rfind(|other| !is_named(*other)).filter(|before| self.tokens[*before].is("article"))
            else {
                return false;
            };
            let is_named_after = next.is_some_and(|next| next.is_any(&["preposition", "naming"]))
                && (is_named(at + 2) || self.tokens.get(at + 2).is_some_and(Token::is_filler) && is_named(at + 3));
            let ends_phrase = next.is_none_or(|next| next.is_filler() || next.gap >= Gap::Comma || next.is("not"));
            is_plain
                && !is_named(*at)
                && if before + 1 < *at {
                    ends_phrase
                } else {
                    is_named_after || is_named(at + 1) && next.is_some_and(|next| next.quoted.is_some())
                }
        };
        set_of((0..self.tokens.len()).filter(is_classifier))
    }

    /// The noun that an ordinal counts.
    pub fn counted(&self, ordinal: Set) -> Set {
        let is_plain = |token: &Token| token.roles.is_empty() && token.literal.is_none() && token.quoted.is_none();
        let noun = (ordinal << 1) & !ordinal & self.where_token(is_plain);
        let goes_on = (noun << 1) & self.content & self.where_token(is_plain) != 0;
        if goes_on { 0 } else { noun }
    }

    /// Whether it asks for no more than that a form be ended: "and save it", "put that in".
    pub fn only_ends(&self) -> bool {
        self.content & !self.with("commit") & !self.with("set") == 0
    }

    /// The tokens from its last "to" on, which may say where something is to go.
    pub fn destination(&self) -> Set {
        let lead =
            places(self.where_token(|token| matches!(&*token.text, "to" | "into" | "到" | "为" | "成"))).next_back();
        lead.map_or(0, |at| Set::MAX << at)
    }

    /// Whether it only says what not to do.
    pub fn is_prohibition(&self) -> bool {
        let mut words =
            self.tokens.iter().skip_while(|token| !token.is("prohibition") && (token.is_filler() || token.is("then")));
        words.next().is_some_and(|first| first.is("prohibition"))
            && words.find(|token| !token.is("prohibition")).is_some_and(|next| next.is_any(&["commit", "click"]))
    }
}

/// A capital inside a sentence marks a name, even if the word is an everyday one: "Plan A", "Will".
fn is_name(tokens: &[Token], at: usize) -> bool {
    let token = &tokens[at];
    let is_shouted = tokens.iter().filter(|it| it.is_capital).count() * 10 > tokens.len() * 8;
    at > 0
        && token.is_capital
        && token.gap < Gap::Stop
        && token.text != "i"
        && !token.is_any(KINDS)
        && !token.is("enter_key")
        && !is_shouted
}
