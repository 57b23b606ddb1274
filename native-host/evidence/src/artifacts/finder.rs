//! Finds text in a file of any size, a block at a time.

use std::io::{self, Read};

use regex::bytes::Regex;
use serde_json::{Value, json};
use tabclaw_protocol::Fault;

use crate::Outcome;
use crate::json::Needle;

/// The bytes that are shown on each side of a match.
const AROUND: usize = 80;

pub struct Finder {
    pattern: Regex,
    /// How far a match and what is shown of it can reach from its start.
    reach: usize,
    block: usize,
}

fn breaks_in(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte == b'\n').count()
}

impl Finder {
    pub fn new(query: &str) -> Outcome<Self> {
        Needle::new(query)?;
        let pattern = Regex::new(&format!("(?i){}", regex::escape(query)));
        let pattern = pattern.map_err(|_| Fault::bad_arguments("The query is too long", "Shorten it"))?;
        // A letter's other case may take three times its bytes.
        Ok(Self { pattern, reach: query.len() * 3 + AROUND, block: 256 << 10 })
    }

    /// The first `most` matches, as `{line, startByte, text}`.
    pub fn matches(&self, mut file: impl Read, most: usize) -> io::Result<Vec<Value>> {
        let (mut all, mut held, mut dropped, mut from, mut line) = (Vec::new(), Vec::new(), 0, 0, 1);
        loop {
            let is_last = file.by_ref().take(self.block as u64).read_to_end(&mut held)? < self.block;
            let sure = if is_last { held.len() } else { held.len().saturating_sub(self.reach) };
            while all.len() < most
                && let Some(found) = self.pattern.find_at(&held, from).filter(|found| found.start() < sure)
            {
                let is_in_line = |byte: &&u8| **byte != b'\n';
                let before = held[..found.start()].iter().rev().take(AROUND).take_while(is_in_line).count();
                let after = held[found.end()..].iter().take(AROUND).take_while(is_in_line).count();
                let around = String::from_utf8_lossy(&held[found.start() - before..found.end() + after]);
                let around = around.trim_matches(char::REPLACEMENT_CHARACTER).trim();
                line += breaks_in(&held[from..found.start()]);
                all.push(json!({ "line": line, "startByte": dropped + found.start(), "text": around }));
                (line, from) = (line + breaks_in(found.as_bytes()), found.end());
            }
            if is_last || all.len() >= most {
                return Ok(all);
            }
            let next = from.max(sure);
            let spent = next.saturating_sub(AROUND);
            (line, from, dropped) = (line + breaks_in(&held[from..next]), next - spent, dropped + spent);
            held.drain(..spent);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_matches_are_the_same_wherever_the_blocks_end() {
        let text = format!("ké\n{}\u{212a}É{}\n\nkékéx", "第".repeat(70), "y".repeat(200));
        let found = |block| Finder { block, ..Finder::new("Ké").unwrap() }.matches(text.as_bytes(), 9).unwrap();
        let whole = found(1000);
        let places = Vec::from_iter(whole.iter().map(|it| json!([it["line"], it["startByte"]])));
        assert_eq!(json!(places), json!([[1, 0], [2, 214], [4, 421], [4, 424]]));
        assert_eq!(whole[1]["text"], format!("{}\u{212a}É{}", "第".repeat(26), "y".repeat(80)));
        (1..=text.len()).for_each(|block| assert_eq!(found(block), whole, "{block}"));
    }
}
