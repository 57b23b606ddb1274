//! Goals and labels as tokens: words with their stems, roles and synonyms, and the values among them.

pub mod lexicon;
mod literals;

use std::ops::Range;
use std::sync::LazyLock;

use lexicon::Concept;
pub use literals::{Date, Literal};
use rust_stemmers::{Algorithm, Stemmer};

const QUOTES: [(char, char); 9] =
    [('"', '"'), ('“', '”'), ('„', '“'), ('«', '»'), ('「', '」'), ('《', '》'), ('‘', '’'), ('\'', '\''), ('`', '`')];

/// What stands between a token and the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// Nothing, or a sign inside a word such as a hyphen.
    Joined,
    #[default]
    Space,
    Colon,
    Comma,
    /// The end of a sentence, or an arrow between steps.
    Stop,
}

#[derive(Clone, Debug, Default)]
pub struct Token {
    /// In lower case, without accents.
    pub text: String,
    pub stem: String,
    /// Where it stands in its source. For a quotation, without the marks.
    pub span: Range<usize>,
    pub gap: Gap,
    pub is_capital: bool,
    /// The words of a quotation.
    pub quoted: Option<Vec<Token>>,
    pub literal: Option<Literal>,
    /// Sections of grammar.txt.
    pub roles: Vec<&'static str>,
    pub opens_phrase: bool,
    /// Each with the tokens that spell it.
    pub concepts: Vec<(Concept, Range<usize>)>,
}

impl Token {
    pub fn is(&self, role: &str) -> bool {
        self.roles.contains(&role)
    }

    pub fn is_any(&self, roles: &[&str]) -> bool {
        self.roles.iter().any(|role| roles.contains(role))
    }

    pub fn is_filler(&self) -> bool {
        self.is_any(&["filler", "preposition", "and"])
    }

    pub fn is_deed(&self) -> bool {
        self.concepts.iter().any(|(concept, _)| concept.is_deed)
    }

    pub fn is_han(&self) -> bool {
        self.quoted.is_none() && self.literal.is_none() && self.text.starts_with(is_unspaced)
    }
}

/// Chinese and Japanese have no spaces, so each letter is a token.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3007}' | '\u{3040}'..='\u{9fff}')
}

pub fn folded(text: &str) -> String {
    const ACCENTED: [(&str, &str); 9] = [
        ("àáâãäå", "a"),
        ("èéêë", "e"),
        ("ìíîï", "i"),
        ("òóôõöø", "o"),
        ("ùúûü", "u"),
        ("ç", "c"),
        ("ñ", "n"),
        ("ß", "ss"),
        ("ýÿ", "y"),
    ];
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars().flat_map(char::to_lowercase) {
        match ACCENTED.iter().find(|(accented, _)| !letter.is_ascii() && accented.contains(letter)) {
            Some((_, bare)) => plain += bare,
            None => plain.push(letter),
        }
    }
    plain
}

fn gap_of(between: &str) -> Gap {
    let ends_sentence = between.contains(['.', '!', '?']) && between.contains(char::is_whitespace);
    match () {
        () if ends_sentence || between.contains(['。', '！', '？', ';', '；', '\n', '>', '→', '›']) => {
            Gap::Stop
        }
        () if between.contains(['，', '、', '(', ')', '（', '）', '—']) || between.contains(", ") => Gap::Comma,
        () if between.contains('：') || between.contains(": ") || between.contains('=') => Gap::Colon,
        () if between.contains(char::is_whitespace) => Gap::Space,
        () => Gap::Joined,
    }
}

/// Words alone, with no roles and no values.
pub fn words_of(text: &str) -> Vec<Token> {
    static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));
    let (mut tokens, mut letters, mut last_end) = (Vec::new(), text.char_indices().peekable(), 0);
    while let Some((start, first)) = letters.next() {
        if !first.is_alphanumeric() {
            continue;
        }
        let mut end = start + first.len_utf8();
        let goes_on = |(_, next): &(usize, char)| next.is_alphanumeric() && !is_unspaced(*next) && !is_unspaced(first);
        while let Some((at, next)) = letters.next_if(goes_on) {
            end = at + next.len_utf8();
        }
        let word = folded(&text[start..end]);
        let stem = if word.len() > 3 && word.is_ascii() { STEMMER.stem(&word).into() } else { word.clone() };
        let gap = if tokens.is_empty() && start == 0 { Gap::Space } else { gap_of(&text[last_end..start]) };
        tokens.push(Token {
            text: word,
            stem,
            span: start..end,
            gap,
            is_capital: first.is_uppercase(),
            ..Token::default()
        });
        last_end = end;
    }
    tokens
}

/// A label, or other text of a page.
pub fn tokens_of(text: &str) -> Vec<Token> {
    let mut tokens = literals::gather(text, words_of(text));
    lexicon::annotate(&mut tokens);
    tokens
}

/// Where the next quotation opens, and the span between its marks.
fn next_quotation(text: &str, from: usize) -> Option<(usize, Range<usize>, usize)> {
    let is_word = |letter: Option<char>| letter.is_some_and(|letter| letter.is_alphanumeric() && !is_unspaced(letter));
    text[from..].char_indices().find_map(|(at, mark)| {
        let (open, start) = (from + at, from + at + mark.len_utf8());
        if let Some(inside) = text[open..].strip_prefix("{{") {
            let end = open + 2 + inside.find("}}")? + 2;
            return Some((open, open..end, end));
        }
        let closing = QUOTES.iter().find(|(opening, _)| *opening == mark)?.1;
        // An apostrophe has a letter on both sides.
        let is_closing = |(at, _): &(usize, &str)| {
            !"'’".contains(closing) || !is_word(text[start + at + closing.len_utf8()..].chars().next())
        };
        let end = start + text[start..].match_indices(closing).find(is_closing)?.0;
        (!is_word(text[..open].chars().next_back())).then_some((open, start..end, end + closing.len_utf8()))
    })
}

/// A goal, in which a quotation is one token.
pub fn goal_tokens(goal: &str) -> Vec<Token> {
    let (mut tokens, mut from): (Vec<Token>, _) = (Vec::new(), 0);
    loop {
        let quotation = next_quotation(goal, from);
        let plain = &goal[from..quotation.as_ref().map_or(goal.len(), |(open, ..)| *open)];
        let words = literals::gather(plain, words_of(plain));
        let last_end = from + words.last().map_or(0, |last| last.span.end);
        tokens
            .extend(words.into_iter().map(|word| Token { span: word.span.start + from..word.span.end + from, ..word }));
        let Some((open, span, after)) = quotation else { break };
        // French sets a space inside its marks.
        let padding =
            if goal[open..].starts_with("« ") && goal[span.clone()].ends_with(' ') && span.len() > 1 { 1 } else { 0 };
        let span = span.start + padding..span.end - padding;
        let words = tokens_of(&goal[span.clone()]);
        let literal = if let [only] = &words[..] { only.literal.clone() } else { None };
        let gap = gap_of(&goal[last_end..open]).max(Gap::Space);
        tokens.push(Token { span, gap, literal, quoted: Some(words), ..Token::default() });
        from = after;
    }
    lexicon::annotate(&mut tokens);
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quotation_is_one_token_and_an_apostrophe_opens_none() {
        let goal = "Don't type 'it's, ok' or “b” in Mira's {{secret:x}}";
        let tokens = goal_tokens(goal);
        let quoted: Vec<_> = tokens.iter().filter(|it| it.quoted.is_some()).map(|it| &goal[it.span.clone()]).collect();
        assert_eq!(quoted, ["it's, ok", "b", "{{secret:x}}"]);
    }

    #[test]
    fn the_longest_phrase_gives_a_word_its_role() {
        let tokens = tokens_of("check the check box");
        assert!(tokens[0].is("check") && !tokens[2].is("check") && tokens[2].is("checkbox"));
    }
}
