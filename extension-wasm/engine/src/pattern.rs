//! Patterns from callers. All of them match in time that grows no faster than the text.

use std::ops::Range;

use regex_lite::{Regex, RegexBuilder};
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::cited;

use crate::words::tidy;

const LONGEST_PATTERN_BYTES: usize = 1000;
/// Bounds the work for each character matched.
const LARGEST_PROGRAM_BYTES: usize = 40_000;

#[derive(Debug)]
pub enum Pattern {
    /// In lower case.
    Words(String),
    Regex(Regex),
}

impl Pattern {
    /// Letter case is ignored.
    pub fn new(query: &str, is_regex: bool) -> Result<Self, Fault> {
        if query.len() > LONGEST_PATTERN_BYTES {
            let cause = format!("The pattern is longer than {LONGEST_PATTERN_BYTES} bytes");
            return Err(Fault::bad_arguments(cause, "Search for a part of it"));
        }
        if is_regex {
            return Self::regex(query, true);
        }
        match tidy(query).to_lowercase() {
            words if words.is_empty() => Err(Fault::bad_arguments("The text to find is empty", "Give a few words")),
            words => Ok(Self::Words(words)),
        }
    }

    /// A regular expression, bare or as `/source/flags`.
    pub fn regex(given: &str, ignore_case: bool) -> Result<Self, Fault> {
        let slashed = given.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
        let (source, flags) =
            slashed.filter(|(_, flags)| flags.chars().all(|flag| "gimsu".contains(flag))).unwrap_or((given, ""));
        let mut builder = RegexBuilder::new(source);
        builder.case_insensitive(ignore_case || flags.contains('i')).size_limit(LARGEST_PROGRAM_BYTES);
        builder.multi_line(flags.contains('m')).dot_matches_new_line(flags.contains('s'));
        builder.build().map(Self::Regex).map_err(|error| {
            let cause = format!("{} is not a usable regular expression: {error}", cited(given));
            Fault::bad_arguments(cause, "Correct it, or search for plain text")
        })
    }

    pub fn words(&self) -> Option<&str> {
        if let Self::Words(words) = self { Some(words) } else { None }
    }

    pub fn matches(&self, text: &str) -> bool {
        self.find(text).is_some()
    }

    /// Where the first match lies, in characters.
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        let in_letters =
            |text: &str, bytes: Range<usize>| text[..bytes.start].chars().count()..text[..bytes.end].chars().count();
        match self {
            Self::Words(words) => {
                let lowered = text.to_lowercase();
                lowered.find(words).map(|at| in_letters(&lowered, at..at + words.len()))
            }
            Self::Regex(regex) => regex.find(text).map(|found| in_letters(text, found.range())),
        }
    }
}

/// Whether `text` holds the pieces of `pattern` between its stars, in order.
pub fn holds_glob(text: &str, pattern: &str) -> bool {
    pattern.split('*').try_fold(text, |rest, piece| rest.find(piece).map(|at| &rest[at + piece.len()..])).is_some()
}

/// The same from the start of an address, with or without its scheme.
pub fn starts_like(url: &str, pattern: &str) -> bool {
    let first = pattern.split('*').next().unwrap_or_default();
    let bare = url.split_once("://").map_or(url, |(_, rest)| rest);
    [url, bare].iter().any(|form| form.starts_with(first) && holds_glob(form, pattern))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_words_match_in_any_case_and_script() {
        assert_eq!(Pattern::new(" CAFÉ  au ", false).unwrap().find("第一 Café au lait"), Some(3..10));
        assert!(!Pattern::new("a.c", false).unwrap().matches("abc"));
    }

    #[test]
    fn a_pattern_that_would_backtrack_for_ever_just_fails_to_match() {
        assert!(!Pattern::new("(a+)+$", true).unwrap().matches(&format!("{}!", "a".repeat(5000))));
    }

    #[test]
    fn bad_and_huge_patterns_say_what_is_wrong() {
        for bad in ["(open", "(?=x)", "(a{1000}){1000}"] {
            assert!(Pattern::new(bad, true).unwrap_err().cause.contains("not a usable regular expression"), "{bad}");
        }
    }

    #[test]
    fn globs() {
        assert!(holds_glob("https://a.test/api/items?x=1", "*/api/*?x"));
        assert!(starts_like("https://a.test/docs/1", "a.test/*/1"));
        assert!(!starts_like("https://b.test/?a.test", "a.test"));
    }
}
