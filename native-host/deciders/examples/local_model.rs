//! Puts a few steps to the model that the environment names, and prints its advice. See tests/bench/local-model.

use std::{process::ExitCode, sync::Arc, time::Instant};

use tabclaw_deciders::Deciders;
use tabclaw_goal::advice::{Offer, Situation, Step, Use};

fn shop(goal: &str, filler_links: u32) -> Situation {
    let offer = |index, how, line: &str| Offer { index, how, line: line.into(), options: Vec::new() };
    let mut offers = vec![
        offer(1, Use::Click, r#"link "Help""#),
        offer(2, Use::Type, r#"searchbox "Search""#),
        Offer { options: vec!["Small".into(), "Large".into()], ..offer(3, Use::Select, r#"combobox "Size""#) },
    ];
    offers.extend((4..4 + filler_links).map(|n| offer(n, Use::Click, &format!(r#"link "Lamp {n}" in "Catalogue""#))));
    Situation {
        goal: goal.into(),
        url: "https://shop.example/".into(),
        title: "Shop".into(),
        offers,
        ..Situation::default()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cases = [
        (shop("Open the help page", 0), Step::Click { index: 1 }),
        (shop("Search for lamps", 0), Step::Type { index: 2, text: "lamps".into(), enter: true }),
        (shop("Choose the large size", 0), Step::Select { index: 3, option: "Large".into() }),
        (shop("Open the help page", 247), Step::Click { index: 1 }),
    ];
    for (situation, right) in cases {
        let mut deciders = Deciders::new(|name| std::env::var(name).ok(), Arc::default());
        let start = Instant::now();
        let Some(advice) = deciders.advise(&situation).await else {
            eprintln!("No model answered. {}", deciders.account().detail.unwrap_or("See docs/models.md.".into()));
            return ExitCode::FAILURE;
        };
        let verdict = match advice.step {
            Step::Escalate { .. } => "handed back",
            _ if advice.step == right => "right",
            _ => "wrong",
        };
        let (offers, tokens) = (situation.offers.len(), deciders.account().input_tokens);
        println!(
            "{verdict}: {:?}, {offers} offers, {tokens} tokens, {:.1?}: {advice:?}",
            situation.goal,
            start.elapsed()
        );
    }
    ExitCode::SUCCESS
}
