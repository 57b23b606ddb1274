//! Fitting lists and bodies into a reply.

use serde::de::IgnoredAny;
use tabclaw_protocol::text::quoted;

use crate::snapshot::BUDGET_BYTES;

/// Room for a reply's heading and its `~` lines.
pub const ROOM_BYTES: usize = BUDGET_BYTES - 1000;

/// As many rows as fit in `room` bytes, then a line for the rest of `total`, which ends in `next`.
pub fn listed(rows: impl IntoIterator<Item = String>, total: usize, room: usize, next: &str) -> String {
    let mut spent = 0;
    let fits = |row: &String| {
        spent += row.len() + 1;
        spent <= room
    };
    let mut rows: Vec<String> = rows.into_iter().take_while(fits).collect();
    let left = total.saturating_sub(rows.len());
    rows.extend((left > 0).then(|| format!("~ {left} more; {next}")));
    rows.join("\n")
}

/// Outside text as one line of at most `room` bytes, and whether that is all of it.
///
/// A JSON object or list stays JSON, since its text is in quotes already. Its numbers keep every digit.
pub fn one_line(text: &str, room: usize) -> (String, bool) {
    let is_json = text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok();
    let mut line = String::from(if is_json { "" } else { "\"" });
    let (mut in_string, mut is_escaped) = (!is_json, false);
    for letter in text.chars() {
        if is_json && !is_escaped && letter == '"' {
            in_string = !in_string;
        }
        is_escaped = !is_escaped && letter == '\\';
        let before = line.len();
        if letter.is_ascii_graphic() && (is_json || !matches!(letter, '"' | '\\')) {
            line.push(letter);
        } else if in_string {
            let safe = quoted(letter.encode_utf8(&mut [0; 4]));
            line.push_str(&safe[1..safe.len() - 1]);
        }
        if line.len() + "…\"".len() > room {
            line.truncate(before);
            return (line + if is_json { "…" } else { "…\"" }, false);
        }
    }
    (line + if is_json { "" } else { "\"" }, true)
}

/// Whether `text` contains `part`, in any letter case.
pub fn mentions(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_says_what_it_left_out() {
        let rows = || ["aaaa", "bbbb", "cccc"].map(String::from);
        assert_eq!(listed(rows(), 3, 15, "narrow it"), "aaaa\nbbbb\ncccc");
        assert_eq!(listed(rows(), 7, 10, "narrow it"), "aaaa\nbbbb\n~ 5 more; narrow it");
    }

    #[test]
    fn json_stays_json_and_other_text_is_quoted() {
        let json = "{\n \"id\": 12345678901234567890123, \"a\": \"x \\\" y\\\\\", \"b\": \"\u{2028}\" }";
        assert_eq!(one_line(json, 99).0, r#"{"id":12345678901234567890123,"a":"x \" y\\","b":"\u2028"}"#);
        assert_eq!(one_line("[1] button\n\"a\"", 99), (r#""[1] button\n\"a\"""#.into(), true));
    }

    #[test]
    fn any_text_fits_its_room_on_one_line() {
        let (letters, mut seed) = (['"', '\\', '\n', '[', ']', '1', '第', '\u{1}', ' '], 7_u32);
        for room in 8..400 {
            let mut roll = || {
                seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                letters[(seed >> 16) as usize % letters.len()]
            };
            let text: String = (0..room % 50).map(|_| roll()).collect();
            for text in [serde_json::json!([text]).to_string(), text] {
                let (line, is_whole) = one_line(&text, room);
                assert!(line.len() <= room && !line.contains('\n'), "{line}");
                assert!(!is_whole || serde_json::from_str::<IgnoredAny>(&line).is_ok(), "{line}");
            }
        }
    }
}
