//! The words before which the loop stops, whoever has decided the step.

use std::sync::LazyLock;

use crate::act::Act;
use crate::language::{lexicon, words_of};
use crate::scene::{Kind, Scene};

const WORDS: &str = include_str!("../words/destructive.txt");

/// A line of destructive.txt, as the word that was found and the line's number.
pub type Family = (&'static str, usize);

static FAMILIES: LazyLock<Vec<(Family, String)>> = LazyLock::new(|| {
    let lines = lexicon::lines(WORDS).enumerate();
    lines.flat_map(|(line, (_, words))| words.split(',').map(move |word| ((word.trim(), line), spaced(word)))).collect()
});

/// Each word between spaces, so that a phrase is found only whole. A Chinese letter counts as a word.
fn spaced(text: &str) -> String {
    words_of(text).iter().fold(" ".into(), |all, word| all + &word.text + " ")
}

fn families_in(text: &str) -> impl Iterator<Item = Family> {
    let text = spaced(text);
    FAMILIES.iter().filter(move |(_, word)| text.contains(word)).map(|(family, _)| *family)
}

pub fn family_in(text: &str) -> Option<Family> {
    families_in(text).next()
}

pub fn is_cleared(family: Family, cleared: &[String]) -> bool {
    cleared.iter().flat_map(|word| families_in(word)).any(|(_, line)| line == family.1)
}

pub fn holds_keyword(text: &str, keyword: &str) -> bool {
    let keyword = spaced(keyword);
    keyword.len() > 1 && spaced(text).contains(&keyword)
}

/// The controls that an act would press: its target or, for Enter, the buttons that end its target's form.
pub fn pressed_by(scene: &Scene, act: &Act) -> Vec<usize> {
    let focused = || scene.all().find(|at| scene.element(*at).is("focused"));
    let target = act.index().map_or_else(focused, |index| scene.find(index));
    // Some fields take a line break for Enter.
    let breaks_line = matches!(act, Act::Fill { text, .. } if text.contains(['\n', '\r']));
    let is_one_line = |at: usize| scene.kinds[at] == Kind::Field && !scene.element(at).is("multiline");
    let enter = Act::Enter { index: None };
    match (if breaks_line && target.is_some_and(is_one_line) { &enter } else { act }, target) {
        (Act::Click { .. } | Act::Enter { .. }, Some(at)) if matches!(scene.kinds[at], Kind::Press | Kind::Inert) => {
            vec![at]
        }
        (Act::Click { .. }, Some(at)) if scene.element(at).role.starts_with("menuitem") => vec![at],
        (Act::Enter { .. }, Some(at)) => {
            let buttons = |node: usize| {
                scene
                    .inside(node)
                    .filter(|other| scene.kinds[*other] == Kind::Press && scene.element(*other).role != "link")
                    .collect::<Vec<_>>()
            };
            let nearest = || scene.ancestors(at).take(4).map(buttons).find(|buttons| !buttons.is_empty());
            let mut found = scene.form(at).map(buttons).or_else(nearest).unwrap_or_default();
            if found.iter().any(|other| scene.element(*other).submits) {
                found.retain(|other| scene.element(*other).submits);
            }
            found
        }
        _ => Vec::new(),
    }
}

/// The first word on this control that the caller has not cleared.
pub fn uncleared_word(scene: &Scene, at: usize, cleared: &[String]) -> Option<&'static str> {
    // A tab or a dropdown named "Order history" or "Sort order" only shows something.
    let element = scene.element(at);
    let only_shows = matches!(&*element.role, "tab" | "combobox") || element.is("collapsed");
    let labels = scene.labels(at).iter().filter(|label| !only_shows || label.tokens.len() == 1);
    labels.flat_map(|label| families_in(&label.text)).find(|family| !is_cleared(*family, cleared)).map(|(word, _)| word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fourteen_words_and_their_kin_are_found_whole() {
        for word in
            "pay delete purchase buy submit post confirm 支付 付款 删除 提交 发送 发布 确认 send order remove Löschen"
                .split(' ')
        {
            assert!(family_in(&format!("请 {} now", word.to_uppercase())).is_some(), "{word}");
        }
        for label in ["Payroll", "Postcode", "Orders", "Save"] {
            assert_eq!(family_in(label), None, "{label}");
        }
        let cleared = ["Submit".to_owned()];
        assert!(is_cleared(family_in("提交").unwrap(), &cleared) && !is_cleared(family_in("Send").unwrap(), &cleared));
    }
}
