//! Decides which overlay to close, and by which button.

use tabclaw_protocol::text::cited;

use crate::line::{Handle, Line};
use crate::words::{holds_phrase, plain, section};

const WORDS: &str = include_str!("../words/overlays.txt");

#[derive(Debug, PartialEq)]
pub enum Plan {
    /// Press the line at this place.
    Press(usize),
    Leave(String),
}

fn says(text: &str, list: &str) -> bool {
    section(WORDS, list).any(|phrase| holds_phrase(text, phrase))
}

fn only_closes(line: &Line) -> bool {
    let name = plain(&line.name);
    if name.is_empty() {
        return matches!(line.name.as_str(), "×" | "✕" | "✖" | "✗" | "╳")
            || line.note("hint").is_some_and(|hint| says(hint, "close"));
    }
    let starts_plainly = |rest: &str| rest.is_empty() || rest.starts_with(' ');
    let is_filler =
        |rest: &str| rest.split_whitespace().all(|word| section(WORDS, "filler").any(|filler| filler == word));
    // "No thanks, I like paying full price" goes on in words of its own.
    section(WORDS, "close").any(|phrase| {
        name.strip_prefix(phrase)
            .is_some_and(|rest| starts_plainly(rest) && (is_filler(rest) || phrase.starts_with("no ")))
    })
}

/// A plan for each overlay on screen, the frontmost first. Fixed bars that offer no way to close them are no overlays.
pub fn plans(lines: &[Line]) -> Vec<(Handle, Plan)> {
    let mut layers: Vec<Handle> = Vec::new();
    for layer in lines.iter().rev().filter(|line| line.on_screen && !line.behind_modal).filter_map(|line| line.layer) {
        if !layers.contains(&layer) {
            layers.push(layer);
        }
    }
    layers.into_iter().filter_map(|layer| Some((layer, plan(lines, layer)?))).collect()
}

fn plan(lines: &[Line], layer: Handle) -> Option<Plan> {
    let inside = || lines.iter().enumerate().filter(|(_, line)| line.layer == Some(layer));
    let buttons =
        || inside().filter(|(_, line)| line.is_interactive() && !line.is_field() && !line.has_state("disabled"));
    let press = |test: &dyn Fn(&Line) -> bool| {
        // A link in the notice's text explains; the button does.
        buttons()
            .filter(|(_, line)| test(line))
            .min_by_key(|(_, line)| line.href.is_some())
            .map(|(at, _)| Plan::Press(at))
    };
    let title = cited(inside().map(|(_, line)| line.name.as_str()).find(|name| !name.is_empty()).unwrap_or_default());
    // A whole application may be one fixed layer, with buttons to close and reject things of its own.
    if inside().count() > 60 {
        return None;
    }
    if inside().any(|(_, line)| line.href.is_none() && says(&plain(&line.name), "cookies")) {
        let has_choice = buttons().filter(|(_, line)| line.href.is_none()).count() > 1;
        return press(&|line| line.name.len() < 60 && says(&plain(&line.name), "reject"))
            .or_else(|| press(&only_closes))
            .or_else(|| press(&|line| !has_choice && says(&plain(&line.name), "acknowledge")))
            .or(buttons()
                .any(|(_, line)| line.href.is_none())
                .then(|| Plan::Leave(format!("{title} offers no way to reject"))));
    }
    let is_dialog =
        inside().any(|(_, line)| line.role.ends_with("dialog")) || lines.iter().any(|line| line.behind_modal);
    let asks = inside().any(|(_, line)| line.role == "alertdialog" || (line.takes_text() && line.value.is_some()))
        || buttons().any(|(_, line)| line.href.is_none() && !only_closes(line) && says(&plain(&line.name), "decision"));
    if asks {
        return is_dialog.then(|| Plan::Leave(format!("{title} asks for a decision")));
    }
    press(&only_closes).or(is_dialog.then(|| Plan::Leave(format!("{title} has no button that only closes it"))))
}
