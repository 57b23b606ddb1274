//! Putting outside text into a reply so that it stays text.

use std::fmt::Write;

/// `text` in double quotes, escaped so that it cannot end the quote or start a line.
pub fn quoted(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for letter in text.chars() {
        match letter {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            // Line and paragraph separators, and the marks that reorder what follows them.
            other if other.is_control() || matches!(other, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') => {
                let _ = write!(out, "\\u{:04x}", u32::from(other));
            }
            other => out.push(other),
        }
    }
    out.push('"');
    out
}

/// The first `most` characters of `text`, ending in an ellipsis if any were dropped.
pub fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// A short quotation for an error message.
pub fn cited(text: &str) -> String {
    quoted(&clipped(text, 100))
}

/// An address as one word of bounded length, since `data:` addresses can hold anything.
pub fn address(url: &str) -> String {
    clipped(url, 300).replace(|letter: char| letter.is_whitespace() || letter.is_control(), "%20").replace('"', "%22")
}

/// The known word that `given` was most likely meant to be.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = clipped(given, 64).to_lowercase();
    known
        .into_iter()
        .map(|word| (strsim::normalized_damerau_levenshtein(&given, &word.to_lowercase()), word))
        .filter(|(likeness, _)| *likeness >= 0.4)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, word)| word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_cannot_forge_a_line() {
        assert_eq!(quoted("a\"\n[9] button \u{2028}\\"), r#""a\"\n[9] button \u2028\\""#);
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clipped("第一行第二行", 3), "第一行…");
        assert_eq!(clipped("abc", 3), "abc");
    }

    #[test]
    fn nearest_offers_only_a_plausible_word() {
        assert_eq!(nearest("indx", ["action", "index"]), Some("index"));
        assert_eq!(nearest("zzzzzz", ["action", "index"]), None);
    }
}
