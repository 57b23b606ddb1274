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

/// JSON text in which each escaped half of a character that lacks its other half is U+FFFD.
pub fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut out, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, is_lone) = match unit(rest) {
            Some(0xd800..=0xdbff) if matches!(unit(&rest[6..]), Some(0xdc00..=0xdfff)) => (12, false),
            Some(0xd800..=0xdfff) => (6, true),
            _ => (1 + usize::from(rest[1..].starts_with('\\')), false),
        };
        out.push_str(if is_lone { "\u{fffd}" } else { &rest[..length] });
        rest = &rest[length..];
    }
    out + rest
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
    fn only_lone_halves_are_replaced() {
        let mended = without_lone_surrogates(r#""\ud83d\ude00 \ud83d \\ud83d \ude00\n\u00e9\"#);
        assert_eq!(mended, r#""\ud83d\ude00 � \\ud83d �\n\u00e9\"#);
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
