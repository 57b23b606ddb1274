//! Puts each statement of minified JavaScript on a line of its own. Only white space changes.

use super::text::Spot;

const DEEPEST_INDENT: usize = 20;
/// After these words a slash starts a regular expression.
const BEFORE_PATTERNS: &str = "return typeof case in of instanceof void delete new throw else do yield await";
const AFTER_BLOCKS: [&str; 4] = ["else", "catch", "finally", "while"];

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

fn is_line_end(letter: char) -> bool {
    matches!(letter, '\n' | '\r' | '\u{2028}' | '\u{2029}')
}

/// The length of a string, a regular expression or a piece of a template, whose first letter opens it.
fn literal_length(code: &str, close: char) -> Option<usize> {
    let (mut letters, mut in_class) = (code.char_indices().skip(1), false);
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => drop(letters.next()),
            '[' | ']' if close == '/' => in_class = letter == '[',
            '$' if close == '`' && code[at..].starts_with("${") => return Some(at + 2),
            '\n' if close != '`' => return None,
            _ if letter == close && !in_class => return Some(at + 1),
            _ => {}
        }
    }
    None
}

/// `last` is the token before, and `open` the innermost bracket.
fn token<'a>(code: &'a str, last: &str, open: Option<&char>) -> &'a str {
    let first = code.chars().next().unwrap_or_default();
    let until = |end: fn(char) -> bool| Some(code.find(end).unwrap_or(code.len()));
    let may_be_pattern = || {
        let ends_value = last.ends_with(is_word) || last.ends_with([')', ']', '"', '\'', '`']);
        !ends_value || BEFORE_PATTERNS.split(' ').any(|word| word == last)
    };
    let length = match first {
        '/' if code.starts_with("//") => until(is_line_end),
        '/' if code.starts_with("/*") => Some(code[2..].find("*/").map_or(code.len(), |at| at + 4)),
        '/' if may_be_pattern() => literal_length(code, '/'),
        '"' | '\'' | '`' => literal_length(code, first),
        '}' if open == Some(&'`') => literal_length(code, '`'),
        '\r' if code.starts_with("\r\n") => Some(2),
        '+' | '-' if code[1..].starts_with(first) => Some(2),
        _ if is_word(first) => until(|letter| !is_word(letter)),
        _ => None,
    };
    &code[..length.unwrap_or(first.len_utf8())]
}

#[derive(Default)]
struct Printer {
    lines: Vec<(Spot, String)>,
    is_line_open: bool,
    spot: Spot,
    /// Brackets, with a backtick for each `${`.
    open: Vec<char>,
    depth: usize,
}

impl Printer {
    fn write(&mut self, token: &str) {
        if !self.is_line_open && !token.trim().is_empty() {
            self.lines.push((self.spot, "  ".repeat(self.depth.min(DEEPEST_INDENT))));
            self.is_line_open = true;
        }
        for (at, piece) in super::text::lines_of(token).enumerate() {
            if at > 0 {
                self.spot = (self.spot.0 + 1, 0);
                self.is_line_open = !token.trim().is_empty();
                self.lines.extend(self.is_line_open.then(|| (self.spot, String::new())));
            }
            self.lines.last_mut().filter(|_| self.is_line_open).into_iter().for_each(|(_, line)| line.push_str(piece));
            self.spot.1 += piece.encode_utf16().count() as u32;
        }
    }
}

/// The lines, each with the place in `code` where it begins.
pub fn lines(code: &str) -> Vec<(Spot, String)> {
    let (mut printer, mut rest, mut last) = (Printer::default(), code, "");
    while !rest.is_empty() {
        // After `++` a slash divides.
        let token = token(rest, if matches!(last, "++" | "--") { ")" } else { last }, printer.open.last());
        rest = &rest[token.len()..];
        if token.trim().is_empty() || token.starts_with("//") || token.starts_with("/*") {
            printer.write(token);
            continue;
        }
        let in_block = matches!(printer.open.last(), None | Some('{'));
        let closes_block = token == "}" && in_block;
        let breaks = match last {
            "{" => !closes_block,
            ";" => in_block,
            "}" => closes_block || (token.starts_with(is_word) && !AFTER_BLOCKS.contains(&token)),
            _ => closes_block,
        };
        printer.is_line_open &= !breaks;
        printer.depth = printer.depth.saturating_sub(closes_block.into());
        if token.starts_with([')', ']', '}']) {
            printer.open.pop();
        }
        printer.write(token);
        printer.depth += usize::from(token == "{");
        match token {
            "(" | "[" | "{" => printer.open.extend(token.chars()),
            _ if token.ends_with("${") => printer.open.push('`'),
            _ => {}
        }
        last = token;
    }
    printer.lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sources::text::lines_of;

    #[test]
    fn statements_get_lines_and_literals_stay_whole() {
        let code = r#"function f(a){for(;a;){a--/2}if(/[/;{]/.test(a)){return`;${g({})}{`}else{b="\";{"}}f();/*;*/"#;
        let expected = [
            "function f(a){",
            "  for(;a;){",
            "    a--/2",
            "  }",
            "  if(/[/;{]/.test(a)){",
            "    return`;${g({})}{`",
            "  }else{",
            r#"    b="\";{""#,
            "  }",
            "}",
            "f();/*;*/",
        ];
        assert_eq!(Vec::from_iter(lines(code).into_iter().map(|(_, line)| line)), expected);
    }

    #[test]
    fn any_text_keeps_its_letters_and_each_line_knows_its_place() {
        let pieces =
            ["{", "}", "(", ")", ";", "`", "${", "/", "*", "\"", "\\", "\n", "\r\n", " ", "a", "😀", "return", "["];
        let mut seed = 11_u32;
        for _ in 0..2000 {
            let mut roll = || {
                seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                pieces[(seed >> 16) as usize % pieces.len()]
            };
            let code: String = (0..16).map(|_| roll()).collect();
            let (printed, bare) = (lines(&code), |text: &str| text.replace(char::is_whitespace, ""));
            assert_eq!(String::from_iter(printed.iter().map(|(_, line)| bare(line))), bare(&code));
            for ((line, column), text) in printed {
                let units = lines_of(&code).nth(line as usize).unwrap().encode_utf16().skip(column as usize);
                let there = String::from_utf16_lossy(&Vec::from_iter(units));
                assert!(there.trim().starts_with(text.trim()), "{code:?} {text:?}");
            }
        }
    }
}
