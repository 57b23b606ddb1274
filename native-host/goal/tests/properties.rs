//! Seeded goals and answers against a made-up page.

mod pages;

use tabclaw_goal::advice::{Advice, Step};
use tabclaw_goal::{Act, Next, Outcome};
use tabclaw_protocol::survey::Survey;

struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }

    fn text(&mut self, words: &[&str], most: usize) -> String {
        (0..=self.below(most))
            .map(|_| [words[self.below(words.len())], [" ", " ", " ", ", ", ""][self.below(5)]].concat())
            .collect()
    }
}

fn name<'a>(page: &'a Survey, act: &Act) -> &'a str {
    page.elements.iter().find(|element| Some(element.index) == act.index()).map_or("", |element| &element.name)
}

#[test]
fn a_row_is_found_by_its_name_or_its_place() {
    let page = pages::invoices(6);
    for (goal, index) in
        [("Archive the invoice from Supplier3", 23), ("download the last one", 34), ("turn on weekly emails", 4)]
    {
        let next = pages::run(goal, false).unwrap().look(&page);
        assert!(matches!(&next, Next::Act(act) if act.index() == Some(index)), "{goal}: {next:?}");
    }
}

#[test]
fn no_jumble_of_words_panics_runs_on_or_presses_a_destructive_word() {
    let words = "click|type|set|search|delete|send|archive|download|the|to|from|and|then|not|all|except|only|first|last|two|0|3rd|\
        99999999999|5 May|31/02/2031|7pm|\"|'|«|»|{{|}}|note|weekly emails|Supplier1|press enter|with|saying|so|up|it|把|改成|第|二|都|。|é|\u{0}|-";
    let (words, page, mut dice): (Vec<&str>, _, _) = (words.split('|').collect(), pages::invoices(3), Dice(1));
    for round in 0..800 {
        let goal = dice.text(&words, if round % 50 == 0 { 300 } else { 9 });
        let Some(mut run) = pages::run(&goal, false) else { continue };
        let mut steps = 0;
        while let Next::Act(act) = run.look(&page) {
            steps += 1;
            assert!(steps <= 10, "{goal}");
            assert!(!matches!(act, Act::Click { .. }) || !["Delete", "Send"].contains(&name(&page, &act)), "{goal}");
            run.learn(Outcome { has_effect: true, ..Outcome::default() });
        }
    }
}

#[test]
fn a_word_that_nothing_explains_is_never_done() {
    let (page, mut dice) = (pages::invoices(3), Dice(2));
    for _ in 0..200 {
        let goal = format!("Archive Supplier1 {}", dice.text(&["zork", "Quux", "blarg", "咕噜"], 3));
        let next = pages::run(&goal, false).unwrap().look(&page);
        assert!(!matches!(&next, Next::Act(act) if name(&page, act) == "Archive"), "{goal}");
    }
}

#[test]
fn advice_is_taken_only_for_what_the_page_offers_and_the_guard_lets_pass() {
    let (page, mut dice) = (pages::invoices(1), Dice(3));
    for _ in 0..300 {
        let (index, confidence) = (dice.below(14) as u32, [f64::NAN, 0.1, 0.9, 0.9][dice.below(4)]);
        let is_click = dice.below(2) == 0;
        let step = if is_click { Step::Click { index } } else { Step::Type { index, text: "x".into(), enter: false } };
        let mut run = pages::run("frobnicate", true).unwrap();
        assert!(matches!(run.look(&page), Next::Consult(_)));
        let is_taken =
            matches!(run.heed(&page, Some(Advice { step, confidence, is_irreversible: false })), Next::Act(_));
        let offered: &[u32] = if is_click { &[2, 3, 4, 6, 8, 9] } else { &[2, 3] };
        assert_eq!(is_taken, confidence > 0.5 && offered.contains(&index), "{index} {confidence} {is_click}");
    }
}
