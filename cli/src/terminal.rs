//! The person at a terminal: they see a call's progress, and answer its questions.

use std::io::{IsTerminal, Write};
use std::sync::{Arc, LazyLock};

use tabclaw_link::{Asking, Attendant};
use tabclaw_protocol::consent::{Choice, Prompt};
use tokio::sync::broadcast;

use crate::output::complain;

pub fn attendant() -> Attendant {
    if !std::io::stderr().is_terminal() {
        return Attendant::nobody();
    }
    let asker = |prompt| -> Asking { Box::pin(ask(prompt)) };
    // A line of progress would land in the middle of the person's answer.
    let progress = |message| {
        if LINES.receiver_count() == 0 {
            complain(message);
        }
    };
    Attendant {
        progress: Arc::new(progress),
        asker: std::io::stdin().is_terminal().then(|| Arc::new(asker) as _),
        waited_ms: None,
    }
}

/// What the person types. A line that no question waits for answers none.
static LINES: LazyLock<broadcast::Sender<String>> = LazyLock::new(|| broadcast::Sender::new(1));

async fn ask(prompt: Prompt) -> Option<Choice> {
    static READER: std::sync::Once = std::sync::Once::new();
    let mut lines = LINES.subscribe();
    READER.call_once(|| {
        std::thread::spawn(|| {
            let typed = std::io::stdin().lines().map_while(Result::ok);
            typed.chain([String::new()]).for_each(|line| drop(LINES.send(line)));
        });
    });
    let _ = write!(std::io::stderr(), "{}\n{}: ", prompt.question(), offers(&prompt));
    choice_in(&prompt, &lines.recv().await.ok()?)
}

pub fn offers(prompt: &Prompt) -> String {
    let offers = prompt.choices().iter().map(|(choice, name)| format!("[{}] {name}", key_of(*choice)));
    offers.collect::<Vec<_>>().join("  ")
}

pub fn choice_in(prompt: &Prompt, typed: &str) -> Option<Choice> {
    let typed = typed.trim().to_lowercase();
    let typed = if matches!(&*typed, "yes" | "no") { &typed[..1] } else { &typed };
    let mut choices = prompt.choices().iter();
    choices.find(|(choice, name)| typed == key_of(*choice) || typed == name.to_lowercase()).map(|it| it.0)
}

fn key_of(choice: Choice) -> &'static str {
    match choice {
        Choice::Once => "y",
        Choice::Always => "a",
        Choice::Deny => "n",
    }
}
