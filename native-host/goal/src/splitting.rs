//! Splits a goal into the clauses that are carried out in turn.

use std::ops::Range;
use std::sync::Arc;

use crate::clause::{Clause, is_verb, verb_place};
use crate::language::{Gap, Token, goal_tokens};

/// Drops the reason in "we are away, so turn off the heating", unless the request points back at it.
fn without_preamble(mut tokens: Vec<Token>) -> Vec<Token> {
    let start = tokens.iter().position(|token| token.is("therefore") && token.gap >= Gap::Comma).unwrap_or(0);
    let is_story = tokens.first().is_some_and(|first| first.is_filler())
        && !tokens[start..].iter().any(|token| token.is("pronoun"));
    tokens.split_off(if is_story { start } else { 0 })
}

/// Drops "and leave X alone", unless the goal also speaks of all: then X is an exception, and must be explained.
fn without_untouched(tokens: Vec<Token>) -> Vec<Token> {
    if tokens.iter().any(|token| token.is("all")) {
        return tokens;
    }
    let parts = tokens.chunk_by(|_, next| next.gap < Gap::Comma && !next.is("and"));
    parts.filter(|part| !part.iter().any(|token| token.is("untouched"))).flatten().cloned().collect()
}

pub fn clauses(goal: &str) -> Vec<Clause> {
    let (tokens, goal) = (without_untouched(without_preamble(goal_tokens(goal))), Arc::<str>::from(goal));
    let mut pieces: Vec<Range<usize>> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let before = pieces.last().map_or(&tokens[..0], |piece| &tokens[piece.clone()]);
        let has_verb_next = |skip: usize| {
            let next = &tokens[(at + skip).min(tokens.len())..];
            // "Salt and Save" is a name, and "the check box" no verb.
            verb_place(next).is_some_and(|verb| {
                let is_hyphenated = next.get(verb + 1).is_some_and(|after| after.gap == Gap::Joined);
                next[verb].is_han()
                    || (!is_hyphenated
                        && !next[..verb].iter().any(|it| it.is("any") || it.text == "the")
                        && (!next[verb].is_capital || next.len() <= 2))
            })
        };
        let is_abbreviation = before
            .last()
            .is_some_and(|last| last.is_capital && last.text.len() <= 3 && goal[last.span.end..].starts_with('.'));
        // In "lade dann das Formular" it comes after its clause's verb.
        let follows_verb = before.last().is_some_and(is_verb)
            && before.len() == 2
            && before[0].is("and")
            && token.text != "then"
            && !token.is("and")
            && token.text != "and"
            && token.gap < Gap::Comma;
        let is_then = token.is("then")
            && token.opens_phrase
            && !follows_verb
            && (token.text != "next" || token.gap >= Gap::Comma);
        let breaks = (token.gap == Gap::Stop && (!is_abbreviation || has_verb_next(0) || is_verb(token)))
            || is_then
            || (token.is("and") && has_verb_next(1))
            || (token.gap == Gap::Comma && has_verb_next(0))
            || (token.is("enter_key") && token.opens_phrase);
        // "Find the mail by Ann" and "For Ann," name what the next verb is about.
        let verb = verb_place(before).map(|verb| &before[verb]);
        let is_lead_in = before.iter().all(|it| it.is_filler() || it.is("then"))
            || (verb.is_some_and(|verb| verb.is("find"))
                && !before
                    .iter()
                    .any(|it| it.is_any(&["click", "type", "select", "open"]) && it.opens_phrase && !it.is_capital))
            || before.last().is_some_and(|last| last.is("find"))
            || (verb.is_none() && token.gap == Gap::Comma && !is_then)
            || (verb.is_none()
                && !is_then
                && before.first().is_some_and(Token::is_filler)
                && tokens[at..].iter().any(|it| it.is("pronoun")));
        match pieces.last_mut() {
            Some(piece) if !breaks || is_lead_in => piece.end = at + 1,
            _ => pieces.push(at..at + 1),
        }
    }
    let clauses = pieces.into_iter().map(|piece| Clause::new(goal.clone(), &tokens[piece]));
    clauses.filter(|clause| !clause.tokens.iter().all(Token::is_filler)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_goal_is_split_before_each_further_verb() {
        let cases: [(&str, &[&str]); 6] = [
            (
                "search for salt and pepper and sort by price, low to high",
                &["search for salt and pepper", "and sort by price, low to high"],
            ),
            ("Type \"a, then b\". Save", &["Type \"a, then b", "Save"]),
            ("Find the mail by Ann and archive it", &["Find the mail by Ann and archive it"]),
            ("For Dr. Okafor, cancel the visit", &["For Dr. Okafor, cancel the visit"]),
            ("File > Export", &["File", "Export"]),
            ("搜索园林，然后按时间排序", &["搜索园林", "然后按时间排序"]),
        ];
        for (goal, expected) in cases {
            let clauses = clauses(goal);
            assert_eq!(clauses.iter().map(|it| it.text(it.everything())).collect::<Vec<_>>(), expected);
        }
    }
}
