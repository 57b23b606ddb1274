//! As much of a situation as a model has room for.

use serde_json::{Value, json};
use tabclaw_goal::advice::{MOST_OFFERS, Offer, Situation, Use};

const LINE_CHARS: usize = 160;
const TEXT_CHARS: usize = 400;
const HISTORY_STEPS: usize = 5;
const LEAST_ROOM: usize = 200;
/// What an offer takes besides its line: its index, its use and their punctuation.
const OFFER_TOKENS: usize = 24;

/// An offer as it is sent. An answer may name only what was sent.
pub struct Shown<'a> {
    pub index: u32,
    pub how: Use,
    pub line: String,
    pub options: Vec<&'a str>,
}

pub struct Excerpt<'a> {
    pub offers: Vec<Shown<'a>>,
    /// The address, title and text.
    pub page: Value,
    pub history: Vec<String>,
    tokens: usize,
}

impl<'a> Excerpt<'a> {
    /// Fills about `room` tokens. The goal and its values count, and are never cut: half a goal is another goal.
    pub fn new(situation: &'a Situation, room: usize, most_options: usize) -> Self {
        let (url, title) = (cut(&situation.url, LINE_CHARS), cut(&situation.title, LINE_CHARS));
        let fixed: usize =
            [&situation.goal, &url, &title].into_iter().chain(&situation.values).map(|t| tokens(t)).sum();
        let mut used = fixed;
        let mut fits = |cost: usize, share: usize| {
            let fits = used + cost <= fixed + room.saturating_sub(fixed) * share / 100;
            used += if fits { cost } else { 0 };
            fits
        };

        let steps = situation.history.iter().rev().take(HISTORY_STEPS);
        let steps = steps.map(|(step, outcome)| format!("{} -> {}", cut(step, LINE_CHARS), cut(outcome, LINE_CHARS)));
        let mut history: Vec<_> = steps.take_while(|line| fits(tokens(line), 25)).collect();
        history.reverse();

        let goal = situation.goal.to_lowercase();
        let mut offers = Vec::new();
        for offer in situation.offers.iter().take(MOST_OFFERS) {
            let line = cut(&offer.line, LINE_CHARS);
            if !fits(tokens(&line) + OFFER_TOKENS, 75) {
                break;
            }
            // One long dropdown must not crowd out the rest of the page.
            let mut spent = 0;
            let options = likeliest_options(offer, &goal).into_iter().take(most_options).take_while(|option| {
                spent += tokens(option);
                spent <= room / 4 && fits(tokens(option), 80)
            });
            offers.push(Shown { index: offer.index, how: offer.how, line, options: options.collect() });
        }

        let texts = situation.texts.iter().map(|text| cut(text, TEXT_CHARS));
        let texts: Vec<_> = texts.take_while(|text| fits(tokens(text), 100)).collect();
        Self { offers, page: json!({"url": url, "title": title, "text": texts}), history, tokens: used }
    }

    /// The room to try after this excerpt overflowed, unless there is nothing left to halve.
    pub fn less_room(&self, room: usize) -> Option<usize> {
        Some(self.tokens.min(room) / 2).filter(|&less| less >= LEAST_ROOM && self.tokens <= room)
    }
}

/// Those that the goal names come first, so that they outlast a cut.
fn likeliest_options<'a>(offer: &'a Offer, goal: &str) -> Vec<&'a str> {
    let mut options: Vec<_> = offer.options.iter().map(String::as_str).collect();
    options.retain(|option| !option.trim().is_empty() && option.chars().count() <= TEXT_CHARS);
    options.sort_by_cached_key(|option| !goal.contains(&option.to_lowercase()));
    options
}

pub fn cut(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A high guess at the tokens that a text takes as a JSON string.
pub fn tokens(text: &str) -> usize {
    let thirds = text.chars().map(|c| match c {
        'a'..='z' | 'A'..='Z' | ' ' => 1,
        _ if c.is_control() => 12,
        _ if c.is_ascii() => 3,
        _ => 2 * c.len_utf8(),
    });
    thirds.sum::<usize>() / 3 + 3
}

pub fn verb(how: Use) -> &'static str {
    match how {
        Use::Click => "click",
        Use::Type => "type",
        Use::Select => "select",
    }
}
