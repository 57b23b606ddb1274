//! Judgements for filling a field: did the text stick, and which option is meant.

use crate::words::{holds_phrase, plain, tidy};

/// A mask may add a little of its own, such as a country code or cents.
const MOST_ADDED_LETTERS: usize = 4;

/// Whether a field that shows `shown` has kept `typed`, as it was or reformatted. `old` is what it held before.
pub fn has_kept(typed: &str, shown: &str, old: &str) -> bool {
    let paragraphs = |text: &str| text.lines().map(tidy).filter(|line| !line.is_empty()).collect::<Vec<_>>();
    if paragraphs(typed) == paragraphs(shown) {
        return true;
    }
    if paragraphs(typed).len() > 1 {
        return false;
    }
    if let (Some(typed), Some(shown)) = (number(typed), number(shown)) {
        return typed == shown;
    }
    // A mask adds and swaps separators. Other signs are part of what was typed.
    let bare = |text: &str| {
        text.to_lowercase().replace(|letter: char| letter.is_whitespace() || "-_/().,:+".contains(letter), "")
    };
    let (bare_typed, bare_shown, bare_old) = (bare(typed), bare(shown), bare(old));
    let has_digits = bare_typed.contains(|letter: char| letter.is_ascii_digit());
    if bare_typed == bare_shown {
        return !bare_typed.is_empty() && (has_digits || typed.to_lowercase() == shown.to_lowercase())
            || !shown.contains(char::is_alphanumeric) && typed.is_empty();
    }
    let kept_old = !bare_old.is_empty()
        && [format!("{bare_old}{bare_typed}"), format!("{bare_typed}{bare_old}")].contains(&bare_shown);
    has_digits
        && !kept_old
        && bare_shown.contains(&bare_typed)
        && bare_shown.chars().count() <= bare_typed.chars().count() + MOST_ADDED_LETTERS
}

/// An amount, with or without its currency sign and thousands.
fn number(text: &str) -> Option<f64> {
    let bare = text.replace(|letter: char| letter.is_whitespace() || "$€£¥%,".contains(letter), "");
    let is_amount = bare.len() < 10 && bare.chars().all(|letter| letter.is_ascii_digit() || ".-".contains(letter));
    // Leading zeros make it a code, in which every digit counts.
    let is_code = bare.len() > 1 && bare.starts_with('0') && !bare.starts_with("0.");
    bare.parse().ok().filter(|_| is_amount && !is_code)
}

pub fn as_switch(text: &str) -> Option<bool> {
    match text.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" | "checked" | "check" => Some(true),
        "false" | "no" | "off" | "0" | "unchecked" | "uncheck" | "" => Some(false),
        _ => None,
    }
}

#[derive(Debug, PartialEq)]
pub enum Choice {
    One(usize),
    Several(Vec<usize>),
    None,
}

/// The option that `wanted` names among labels and values: exactly, then loosely, then as a part of only one label.
pub fn choose(options: &[(&str, &str)], wanted: &str) -> Choice {
    let (exact, loose) = (tidy(wanted), plain(wanted));
    type Test<'a> = &'a dyn Fn(&str, &str) -> bool;
    let tests: [Test; 4] = [
        &|label, _| tidy(label) == exact,
        &|_, value| value == wanted && !value.is_empty(),
        &|label, _| !loose.is_empty() && plain(label) == loose,
        &|label, _| holds_phrase(&plain(label), &loose),
    ];
    for test in tests {
        let found: Vec<usize> = (0..options.len()).filter(|at| test(options[*at].0, options[*at].1)).collect();
        match found[..] {
            [] => {}
            // Lists often repeat their commonest choices at the top.
            [first, ..] if found.iter().all(|at| options[*at] == options[first]) => return Choice::One(first),
            _ => return Choice::Several(found),
        }
    }
    Choice::None
}

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// The name in a `{{secret:NAME}}`.
    Secret(&'a str),
}

pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut done, mut from) = (Vec::new(), 0, 0);
    while let Some(open) = text[from..].find("{{").map(|at| from + at) {
        from = open + 1;
        let inside = text[open + 2..].split_inclusive("}}").next().and_then(|inside| inside.strip_suffix("}}"));
        let Some(inside) = inside else { break };
        if let Some((_, name)) = inside.split_once(':').filter(|(word, _)| word.trim().eq_ignore_ascii_case("secret")) {
            pieces.extend([Piece::Text(&text[done..open]), Piece::Secret(name.trim())]);
            (done, from) = (open + inside.len() + 4, open + inside.len() + 4);
        }
    }
    pieces.push(Piece::Text(&text[done..]));
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_found_among_other_text_and_braces() {
        use Piece::{Secret, Text};
        assert_eq!(pieces("a{{{ Secret: é }}{{b}}"), [Text("a{"), Secret("é"), Text("{{b}}")]);
        assert_eq!(pieces("{{secret:a"), [Text("{{secret:a")]);
    }

    #[test]
    fn reformatted_text_has_stuck() {
        let kept = [
            ("314159265", "314-159-265"),
            ("2025550123", "+1 (202) 555-0123"),
            ("1200", "$1,200.00"),
            ("ab12", "AB12"),
            ("a\nb", "a\n\nb\n"),
            ("", "__/__"),
        ];
        for (typed, shown) in kept {
            assert!(has_kept(typed, shown, "old"), "{typed} as {shown}");
        }
    }

    #[test]
    fn cut_reverted_joined_or_altered_text_has_not() {
        let lost = [
            ("Roof garden", "Roof", ""),
            ("Roof", "Untitled", "Untitled"),
            ("A12", "7A12", "7"),
            ("1.5", "15", ""),
            ("12", "120", ""),
            ("a\nb", "a b", ""),
            ("two words", "twowords", ""),
            ("hi 🌱", "hi", ""),
            ("", "old", "old"),
        ];
        for (typed, shown, old) in lost {
            assert!(!has_kept(typed, shown, old), "{typed} as {shown}");
        }
    }

    #[test]
    fn an_exact_label_beats_a_longer_one_and_doubt_picks_nothing() {
        let options = [("Whole team plus guests", "2"), ("Whole team", "3"), ("Just me", "1")];
        assert_eq!(choose(&options, "whole TEAM"), Choice::One(1));
        assert_eq!(choose(&options, "1"), Choice::One(2));
        assert_eq!(choose(&options, "guests"), Choice::One(0));
        assert_eq!(choose(&options, "team"), Choice::Several(vec![0, 1]));
        assert_eq!(choose(&options, "Nobody"), Choice::None);
    }
}
