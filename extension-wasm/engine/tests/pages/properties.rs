//! What holds for any page, on seeded random ones.

use std::collections::HashSet;

use tabclaw_engine::diff::{Change, diff};
use tabclaw_engine::facts::Flags;
use tabclaw_engine::markdown::{self, markdown, pages};
use tabclaw_engine::outline::outline;
use tabclaw_engine::registry::Registry;
use tabclaw_engine::snapshot::{BUDGET_BYTES, Options, snapshot};
use tabclaw_engine::{cards, keys};

use crate::build::*;

const WORDS: &[&str] = &["tea", " ", "第一行", "a\"\n[9] button \"Pay", "🌱", "12", "|", "`", "\u{2028}"];
const SPECS: &[&str] = &[
    "div",
    "p",
    "span",
    "a;href=/x",
    "button",
    "li",
    "ul",
    "table",
    "tr",
    "td;colspan=99999",
    "h2",
    "pre",
    "label;:control=1",
    "input;:value=v",
    "div;role=dialog",
    "div;role=option;aria-selected=true",
    "section;aria-label=Lane",
    "img;alt=Leaf",
    "ol;start=2147483647",
    "button;:labelledby=10001 x",
    "fieldset",
    "iframe",
    "div;:scroll=x y",
];

fn random_part(dice: &mut Dice, depth: usize) -> Part {
    match dice.below(if depth == 0 { 3 } else { 9 }) {
        0 => text("HIDDEN").flagged(Flags::UNSEEN | Flags::HIDDEN),
        1 | 2 => text(dice.pick(WORDS)),
        _ => {
            let children: Vec<Part> = (0..dice.below(5)).map(|_| random_part(dice, depth - 1)).collect();
            el(dice.pick(SPECS), children).flagged(dice.pick(&[
                Flags::empty(),
                Flags::empty(),
                Flags::ROW,
                Flags::POINTER,
            ]))
        }
    }
}

fn random_page(dice: &mut Dice, parts: usize) -> Vec<Part> {
    (0..parts).map(|_| random_part(dice, 4).at(dice.below(3000) as f64 - 500.0)).collect()
}

#[test]
fn a_snapshot_fits_its_budget_hides_what_is_hidden_and_cannot_be_forged() {
    for seed in 0..60 {
        let facts = page(random_page(&mut Dice(seed), 1 + seed as usize * 4));
        let (lines, mut registry) = (cards::flatten(outline(&facts)), Registry::starting_at(1));
        let shown = snapshot(&lines, Options::default(), &mut registry);
        let text = shown.rows.join("\n");
        assert!(text.len() <= BUDGET_BYTES + 500 && !text.contains("HIDDEN"), "seed {seed}");
        assert!(!markdown(&facts, markdown::Options::default(), &Default::default()).contains("HIDDEN"), "seed {seed}");
        assert_eq!(
            text.lines().filter(|row| row.trim_start().starts_with('[')).count(),
            shown.shown.len(),
            "seed {seed}"
        );
        assert_eq!(
            shown.shown.iter().map(|(_, index)| index).collect::<HashSet<_>>().len(),
            shown.shown.len(),
            "seed {seed}"
        );
        assert_eq!(snapshot(&lines, Options::default(), &mut registry).rows, shown.rows, "seed {seed}");
    }
}

#[test]
fn a_diff_is_empty_for_the_same_page_and_accounts_for_every_line_of_another() {
    for seed in 0..100 {
        let dice = &mut Dice(seed);
        let (before, after) = (lines(random_page(dice, 4)), lines(random_page(dice, 4)));
        assert!(diff(&before, &before).is_empty(), "seed {seed}");
        let changes = diff(&before, &after);
        let added = changes.iter().filter(|change| matches!(change, Change::Added(_))).count();
        let removed = changes.iter().filter(|change| matches!(change, Change::Removed(_))).count();
        assert_eq!(before.len() + added - removed, after.len(), "seed {seed}");
    }
}

#[test]
fn pages_of_any_text_fit_and_join_up_again_and_any_keys_parse_or_are_refused() {
    for seed in 0..200 {
        let dice = &mut Dice(seed);
        let text: String =
            (0..dice.below(80)).map(|_| dice.pick(&[WORDS, &["Ctrl+", "Enter", "+"]].concat())).collect();
        let most = 4 + dice.below(60);
        assert_eq!(pages(&text, most).concat(), text);
        assert!(pages(&text, most).iter().all(|part| part.len() <= most));
        assert!(
            keys::strokes(&text)
                .map_or_else(|fault| !fault.next.is_empty(), |strokes| strokes != keys::Strokes::Keys(vec![]))
        );
    }
}
