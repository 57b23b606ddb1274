//! The time of one decision on 250 elements: `cargo run --release -p tabclaw-goal --example decision_time`.

#[path = "../tests/pages/mod.rs"]
mod pages;

use std::time::Instant;

fn main() {
    let page = pages::invoices(49);
    for goal in [
        "Archive the invoice from Supplier31",
        "turn on weekly emails",
        "search for blue paper",
        "frobnicate the widget",
    ] {
        let time = |mut run: tabclaw_goal::Run| {
            let began = Instant::now();
            std::hint::black_box(run.look(&page));
            began.elapsed()
        };
        let mut times: Vec<_> = (0..101).filter_map(|_| pages::run(goal, false)).map(time).collect();
        times.sort();
        println!("{:>8.2?} median  {goal}", times[times.len() / 2]);
    }
}
