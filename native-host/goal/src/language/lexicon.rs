//! The word lists in `words/`, and finding their phrases in a text.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{Gap, Token, words_of};

const GRAMMAR: &str = include_str!("../../words/grammar.txt");
const SYNONYMS: &str = include_str!("../../words/synonyms.txt");
const NUMBERS: &str = include_str!("../../words/numbers.txt");

/// Each line of a list that is no comment, with its section's name.
pub fn lines(list: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut section = "";
    list.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(move |line| {
        match line.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
            Some(name) => section = name,
            None => return Some((section, line)),
        }
        None
    })
}

/// Phrases by their first word.
struct Phrases<T>(HashMap<String, Vec<(Vec<String>, T)>>);

impl<T: Copy> Phrases<T> {
    fn new(entries: impl Iterator<Item = (&'static str, T)>, key: fn(&Token) -> &String) -> Self {
        let mut phrases = HashMap::<_, Vec<_>>::new();
        for (line, meaning) in entries {
            for phrase in line.split(',').map(|phrase| words_of(phrase).iter().map(key).cloned().collect::<Vec<_>>()) {
                phrases.entry(phrase.first().cloned().unwrap_or_default()).or_default().push((phrase, meaning));
            }
        }
        Self(phrases)
    }

    /// The length and meaning of each phrase that the tokens begin with.
    fn opening(&self, tokens: &[Token], key: fn(&Token) -> &String) -> Vec<(usize, T)> {
        let is_there = |phrase: &[String]| {
            phrase.len() <= tokens.len() && phrase.iter().zip(tokens).all(|(word, token)| word == key(token))
        };
        let known = tokens.first().and_then(|first| self.0.get(key(first))).into_iter().flatten();
        known.filter(|(phrase, _)| is_there(phrase)).map(|(phrase, meaning)| (phrase.len(), *meaning)).collect()
    }
}

/// A line of synonyms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Concept {
    line: usize,
    pub is_deed: bool,
}

static ROLES: LazyLock<Phrases<&str>> =
    LazyLock::new(|| Phrases::new(lines(GRAMMAR).map(|(section, line)| (line, section)), |token| &token.text));

static CONCEPTS: LazyLock<Phrases<Concept>> = LazyLock::new(|| {
    let concept = |(line, (section, words))| (words, Concept { line, is_deed: section == "deeds" });
    Phrases::new(lines(SYNONYMS).enumerate().map(concept), |token| &token.stem)
});

static VALUES: LazyLock<HashMap<&str, HashMap<&str, i64>>> = LazyLock::new(|| {
    let mut values = HashMap::<_, HashMap<_, _>>::new();
    for (section, line) in lines(NUMBERS) {
        let Some((value, words)) = line.split_once(':') else { continue };
        values
            .entry(section)
            .or_default()
            .extend(words.split(',').map(|word| (word.trim(), value.parse().unwrap_or(0))));
    }
    values
});

/// What a word stands for in a section of numbers.txt.
pub fn value(section: &str, word: &str) -> Option<i64> {
    VALUES.get(section)?.get(word).copied()
}

/// Gives each token its roles and concepts.
pub fn annotate(tokens: &mut [Token]) {
    let (mut roles_end, mut concepts_end) = (0, 0);
    for at in 0..tokens.len() {
        let concepts = CONCEPTS.opening(&tokens[at..], |token| &token.stem);
        let roles = ROLES.opening(&tokens[at..], |token| &token.text);
        let longest_concept = concepts.iter().map(|(length, _)| *length).max().unwrap_or(0);
        let longest_role = roles.iter().map(|(length, _)| *length).max().unwrap_or(0);
        // Within a longer phrase a word loses its own meaning: the "in" of "sign in", the "check" of "check box".
        if at + longest_concept > concepts_end {
            concepts_end = at + longest_concept;
            for (length, concept) in concepts.into_iter().filter(|(length, _)| *length == longest_concept) {
                tokens[at..at + length].iter_mut().for_each(|token| token.concepts.push((concept, at..at + length)));
            }
        }
        let is_part_of_word = tokens[at].is_han() && at + longest_role < concepts_end;
        let is_suffix = tokens[at].gap == Gap::Joined && tokens[at].text == "a";
        if at >= roles_end && longest_role > 0 && !is_part_of_word && !is_suffix {
            roles_end = at + longest_role;
            let longest = roles.iter().filter(|(length, _)| *length == longest_role);
            tokens[at].opens_phrase = true;
            tokens[at..roles_end]
                .iter_mut()
                .for_each(|token| token.roles.extend(longest.clone().map(|(_, role)| *role)));
        }
    }
}
