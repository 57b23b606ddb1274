//! Small judgements about text.

use std::sync::LazyLock;

use regex_lite::Regex;

/// One space between words, none at the ends, and nothing that has no width.
pub fn tidy(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut gap = false;
    for letter in text.chars() {
        match letter {
            // Icon fonts keep their pictures in the private use area.
            '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{e000}'..='\u{f8ff}' => {}
            // Tag characters spell out text that nobody sees.
            '\u{e0000}'..='\u{e007f}' => {}
            space if space.is_whitespace() => gap = !out.is_empty(),
            other => {
                out.extend(std::mem::take(&mut gap).then_some(' '));
                out.push(other);
            }
        }
    }
    out
}

pub fn has_words(text: &str) -> bool {
    text.chars().any(char::is_alphanumeric)
}

/// Lower-case words with single spaces, for comparing labels.
pub fn plain(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Whether the plain text holds the plain phrase as whole words. Scripts without spaces match anywhere.
pub fn holds_phrase(text: &str, phrase: &str) -> bool {
    let unspaced = |letter: char| letter >= '\u{2e80}';
    let is_edge = |outer: Option<char>, inner: Option<char>| {
        outer.is_none_or(|letter| letter == ' ' || unspaced(letter)) || inner.is_some_and(unspaced)
    };
    !phrase.is_empty()
        && text.match_indices(phrase).any(|(at, _)| {
            is_edge(text[..at].chars().next_back(), phrase.chars().next())
                && is_edge(text[at + phrase.len()..].chars().next(), phrase.chars().next_back())
        })
}

/// The text without what changes by itself: ages, countdowns and tallies.
pub fn steady(text: &str) -> String {
    static RESTLESS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let age = r"\b(\d+|an?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?) (ago|left|remaining)\b|\bjust now\b";
        let tally = r"\b[\d.,]+[km]? (like|view|comment|vote|share|repost|reaction)s?\b";
        Regex::new(&format!(
            r"(?i){age}|{tally}|\b\d+:\d\d:\d\d\b|\b0?0:\d\d\b|\(\d+ ?s\)|\bin \d+ ?s\w*|\d+ ?(秒|分钟前|小时前)"
        ))
        .ok()
    });
    let may_be = text.len() < 200
        && text.contains([' ', ':', '(', '秒', '前'])
        && (text.contains(|letter: char| letter.is_ascii_digit()) || text.ends_with(" ago") || text.ends_with(" now"));
    match may_be.then(|| RESTLESS.as_ref()).flatten() {
        Some(restless) => restless.replace_all(text, "#").into_owned(),
        _ => text.to_owned(),
    }
}

/// A count with its noun: "1 line", "2 lines".
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// The entries of one `[section]` of a word list. Lines that start with `#` are comments.
pub fn section<'a>(list: &'a str, name: &str) -> impl Iterator<Item = &'a str> {
    let heading = format!("[{name}]");
    let lines = list.lines().map(str::trim).skip_while(move |line| *line != heading).skip(1);
    let entries = lines.take_while(|line| !line.starts_with('[')).filter(|line| !line.starts_with('#'));
    entries.flat_map(|line| line.split(',')).map(str::trim).filter(|entry| !entry.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tidy_text_has_single_spaces_and_nothing_invisible() {
        assert_eq!(tidy("  a\u{ad}b \n\u{a0} c\u{e0041}\u{f101} "), "ab c");
    }

    #[test]
    fn phrases_match_whole_words() {
        assert!(holds_phrase("reject all cookies", "reject all"));
        assert!(!holds_phrase("bookmark", "ok"));
        assert!(holds_phrase("全部拒绝并继续", "拒绝"));
    }

    #[test]
    fn ages_and_countdowns_are_restless_but_prices_and_appointments_are_not() {
        assert_eq!(steady("Alder 2 min ago"), steady("Alder 3 min ago"));
        assert_eq!(steady("Resend (29s)"), steady("Resend (8s)"));
        assert_ne!(steady("Pay $49"), steady("Pay $499"));
        assert_ne!(steady("Book 10:30"), steady("Book 11:30"));
    }
}
