//! How well a label fits a clause, and which of the clause's words it explains.

use crate::clause::{Clause, Set, places, set_of};
use crate::language::{Literal, Token, lexicon, tokens_of};

/// Longer text is prose, of which the start is enough to know it by.
const MOST_LABEL_TOKENS: usize = 60;

#[derive(Clone, Debug, Default)]
pub struct Label {
    pub text: String,
    pub tokens: Vec<Token>,
}

impl Label {
    pub fn new(text: &str) -> Self {
        let end = text.char_indices().nth(MOST_LABEL_TOKENS * 5).map_or(text.len(), |(at, _)| at);
        let mut tokens = tokens_of(&text[..end]);
        tokens.truncate(MOST_LABEL_TOKENS);
        Self { text: text.trim().into(), tokens }
    }

    pub fn says(&self, role: &str) -> bool {
        self.tokens.iter().any(|token| token.is(role))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Fit {
    pub covers: Set,
    /// The share of the label's words that the clause has.
    pub recall: f32,
    /// The clause has them in the label's order.
    pub is_in_order: bool,
    /// The clause has the label letter for letter.
    pub is_verbatim: bool,
    /// A synonym or a likeness stood in for a word.
    pub is_loose: bool,
    /// The clause has the opposite of one of its words.
    pub is_opposite: bool,
    /// The label has a verb that the clause lacks.
    pub has_other_deed: bool,
}

impl Fit {
    pub fn is_whole(&self) -> bool {
        self.recall > 0.99
    }

    /// Decides between labels that explain the same words. A larger share of a label does not: only all of it does.
    pub fn merit(&self) -> i32 {
        4 * i32::from(self.is_whole())
            + 2 * i32::from(!self.is_loose)
            + i32::from(self.is_in_order)
            + i32::from(self.is_verbatim)
    }

    pub fn confidence(&self) -> f32 {
        0.65 + 0.35 * self.recall - if self.is_loose { 0.08 } else { 0.0 }
    }
}

/// Forms of one word in a language that has no stemmer here, or a compound and its part.
fn are_alike(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if short.len() < 5 || !short.starts_with(char::is_alphabetic) || long.contains(|it: char| it.is_numeric()) {
        return false;
    }
    let shared = short.bytes().zip(long.bytes()).take_while(|(a, b)| a == b).count();
    (shared >= 5 && shared + 1 + usize::from(shared > 5) >= short.len() && long.len() - shared <= 3)
        || (short.len() >= 7 && long.len() >= short.len() + 4 && long.contains(short))
}

/// The ways in which the clause has one token of a label: its tokens, and whether only loosely.
fn occurrences(clause: &Clause, within: Set, label: &[Token], at: usize) -> Vec<(Set, bool)> {
    let word = &label[at];
    let mut found = Vec::new();
    for place in places(within) {
        let token = &clause.tokens[place];
        let is_same = match (&word.literal, &token.literal) {
            _ if token.quoted.is_some() && token.literal.is_none() => false,
            (Some(Literal::Date(date)), Some(Literal::Number(year))) => {
                date.year.is_some_and(|own| f64::from(own) == *year)
            }
            (Some(a), Some(b)) => a.is_same(b) || word.text == token.text,
            (Some(Literal::Date(date)), None) => lexicon::value("months", &token.text) == Some(date.month.into()),
            // One Chinese letter says little, so its neighbour must agree too.
            _ if word.is_han() => {
                let agrees = |step: isize| {
                    let pair = at
                        .checked_add_signed(step)
                        .and_then(|at| label.get(at))
                        .zip(place.checked_add_signed(step).and_then(|at| clause.tokens.get(at)));
                    pair.is_some_and(|(a, b)| {
                        a.stem == b.stem
                            || a.literal.as_ref().zip(b.literal.as_ref()).is_some_and(|(a, b)| a.is_same(b))
                    })
                };
                word.stem == token.stem && (label.len() == 1 || agrees(1) || agrees(-1))
            }
            _ => word.stem == token.stem,
        };
        // "Sign in" and "sign up" share a word and nothing else.
        let phrase_of = |token: &Token| {
            token.concepts.iter().find(|(concept, span)| concept.is_deed && span.len() > 1).map(|it| it.0)
        };
        let shared = token.concepts.iter().find(|(concept, _)| word.concepts.iter().any(|(own, _)| own == concept));
        let is_other_phrase = shared.is_none() && phrase_of(word).is_some() && phrase_of(token).is_some();
        if is_same && !is_other_phrase {
            found.push((1 << place, false));
        } else if let Some((_, span)) = shared {
            found.push((set_of(span.clone()) & within, true));
        } else if token.quoted.is_none() && !token.is_filler() && are_alike(&word.text, &token.text) {
            found.push((1 << place, true));
        }
    }
    if found.iter().any(|(_, is_loose)| !is_loose) {
        found.retain(|(_, is_loose)| !is_loose);
    }
    found
}

/// The tokens of the label that a quotation has, if the label holds the whole quotation.
fn quoted_part(clause: &Clause, place: usize, label: &Label) -> Option<std::ops::Range<usize>> {
    let words = clause.tokens[place].quoted.as_ref()?;
    if clause.text(1 << place).trim() == label.text {
        return Some(0..label.tokens.len());
    }
    let is_same = |(a, b): (&Token, &Token)| a.text == b.text;
    let start = label
        .tokens
        .windows(words.len().max(1))
        .position(|window| !words.is_empty() && window.iter().zip(words).all(is_same));
    let is_synonym = || {
        let shares = |a: &Token, b: &Token| {
            a.concepts.iter().any(|(concept, _)| b.concepts.iter().any(|(own, _)| own == concept))
        };
        matches!((&words[..], &label.tokens[..]), ([a], [b]) if a.text.len() == 1 && shares(a, b))
    };
    start.or(is_synonym().then_some(0)).map(|start| start..start + words.len())
}

pub fn fit(clause: &Clause, within: Set, label: &Label) -> Fit {
    let tokens = &label.tokens;
    let mut ways: Vec<Vec<(Set, bool)>> = (0..tokens.len()).map(|at| occurrences(clause, within, tokens, at)).collect();
    let mut fit = Fit::default();
    for place in places(within) {
        if let Some(part) = quoted_part(clause, place, label) {
            fit.covers |= if part.is_empty() { 1 << place } else { 0 };
            ways[part].iter_mut().for_each(|way| *way = vec![(1 << place, false)]);
        }
    }
    let counts = |at: &usize| {
        !tokens[*at].is_filler()
            || tokens.iter().all(Token::is_filler)
            || (*at > 0 && tokens[*at].is_capital && tokens[*at].text.len() == 1)
    };
    let weighty: Vec<usize> = (0..tokens.len()).filter(counts).collect();
    let Some(anchor) = weighty.iter().filter(|at| !ways[**at].is_empty()).min_by_key(|at| ways[**at].len()) else {
        return Fit { recall: f32::from(fit.covers != 0), is_verbatim: true, is_in_order: true, ..fit };
    };
    // A word that the clause has twice is taken where the label's other words are.
    let first = |set: Set| set.trailing_zeros() as isize;
    let nearest = |centre: isize, at: usize| {
        ways[at].iter().min_by_key(|(set, _)| (first(*set) - (centre + at as isize - *anchor as isize)).abs())
    };
    let spread = |centre: &isize| {
        (0..tokens.len())
            .filter_map(|at| nearest(*centre, at))
            .map(|(set, _)| (first(*set) - centre).abs())
            .sum::<isize>()
    };
    let centre = ways[*anchor].iter().map(|(set, _)| first(*set)).min_by_key(spread).unwrap_or_default();
    let chosen: Vec<(usize, Set, bool)> =
        weighty.iter().filter_map(|at| nearest(centre, *at).map(|(set, is_loose)| (*at, *set, *is_loose))).collect();
    fit.covers = chosen.iter().fold(0, |all, (_, set, _)| all | set);
    // The label's small words are taken only beside its others.
    let beside = fit.covers << 1 | fit.covers >> 1 | fit.covers >> 2 & clause.content;
    fit.covers |= (0..tokens.len()).filter_map(|at| nearest(centre, at)).fold(0, |all, (set, _)| all | set) & beside;
    fit.recall = chosen.len() as f32 / weighty.len() as f32;
    fit.is_loose = chosen.iter().any(|(.., is_loose)| *is_loose);
    fit.is_in_order = chosen.is_sorted_by_key(|(_, set, _)| first(*set));
    fit.is_verbatim = clause.text(fit.covers).trim() == label.text || clause.value_text(fit.covers) == label.text;
    fit.has_other_deed = weighty.first().is_some_and(|at| tokens[*at].is_deed() && ways[*at].is_empty());
    fit
}

/// The best fit among some labels of one thing.
pub fn best_fit<'a>(clause: &Clause, within: Set, labels: impl IntoIterator<Item = &'a Label>) -> Fit {
    let fits = labels.into_iter().map(|label| fit(clause, within, label)).filter(|fit| fit.covers != 0);
    fits.max_by_key(|fit| ((fit.covers & clause.content).count_ones(), fit.merit())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::splitting::clauses;

    fn explained(goal: &str, label: &str) -> (String, bool) {
        let clause = clauses(goal).remove(0);
        let fit = fit(&clause, clause.everything(), &Label::new(label));
        (clause.runs(fit.covers).join("|"), fit.is_whole())
    }

    #[test]
    fn labels_fit_by_stem_synonym_value_and_quotation() {
        assert_eq!(explained("put it in my basket", "Add to cart"), ("put|basket".into(), true));
        assert_eq!(explained("turn off weekly emails", "Weekly summary email"), ("weekly emails".into(), false));
        assert_eq!(explained("pick half past two pm", "14:30"), ("half past two pm".into(), true));
        assert_eq!(explained("续借《山海》", "山海之间"), ("山海".into(), false));
        assert_eq!(explained("sign up", "Sign in"), (String::new(), false));
    }
}
