//! What an index stands for, and what a reply says has changed.

use tabclaw_engine::diff::{describe, diff};
use tabclaw_engine::facts::Flags;
use tabclaw_engine::line::Line;
use tabclaw_engine::registry::Registry;

use crate::build::*;

/// The same elements each time, holding these texts.
fn rows(texts: &[&[&str]]) -> Vec<Line> {
    let row = |(texts, id): (&&[&str], u32)| {
        let parts = texts.iter().map(|words| says("div", words)).chain([says("button", "Delete").id(id)]);
        el("li", parts).flagged(Flags::ROW).id(100 + id)
    };
    lines(texts.iter().zip(1..).map(row))
}

fn button(lines: &[Line]) -> &Line {
    lines.iter().find(|line| line.role == "button").unwrap()
}

fn keeps_its_index(before: &[&[&str]], after: &[&[&str]], acted_in_row: bool) -> bool {
    let (before, after, mut registry) = (rows(before), rows(after), Registry::starting_at(1));
    let index = registry.show(button(&before));
    if acted_in_row {
        registry.follow_row(button(&before), &before, &after);
    }
    registry.get(index).unwrap().is(button(&after)) && registry.show(button(&after)) == index
}

#[test]
fn an_index_ends_when_its_row_shows_another_thing() {
    assert!(!keeps_its_index(&[&["Alder"]], &[&["Birch"]], false));
    assert!(!keeps_its_index(&[&["Invoice", "1043"]], &[&["Invoice", "1044"]], false));
    assert!(!keeps_its_index(&[&["Pay Bob", "$20"]], &[&["Pay Bob", "$2000"]], false));
    assert!(!keeps_its_index(&[&["Invoice", "1043"], &["Invoice", "1044"]], &[&["Invoice", "1044"]], true));
}

#[test]
fn an_index_outlives_ages_added_words_and_the_effect_of_its_own_action() {
    assert!(keeps_its_index(&[&["Alder", "2 min ago"]], &[&["Alder", "3 min ago"]], false));
    assert!(keeps_its_index(&[&["Alder"]], &[&["Alder", "Saved"]], false));
    assert!(keeps_its_index(&[&["Kettle", "1", "$20"]], &[&["Kettle", "2", "$40"]], true));
}

#[test]
fn a_delta_says_what_was_added_changed_renamed_and_removed() {
    let before = lines([
        says("button", "Play").id(1),
        el("input;type=checkbox;title=Loop", []).flagged(Flags::CHECKED).id(2),
        says("p", "Idle").id(3),
    ]);
    let after = lines([
        says("button", "Pause").id(1),
        el("input;type=checkbox;title=Loop", []).id(2),
        says("h2", "Track 1").id(4),
    ]);
    let mut registry = Registry::starting_at(1);
    before.iter().for_each(|line| _ = registry.show(line));
    let expected = [
        r#"~ [4] button "Pause" replaces=1"#,
        r#"~ [2] checkbox "Loop" (no longer checked)"#,
        r#"+ [5] heading "Track 1""#,
        r#"- [3] text "Idle""#,
    ];
    assert_eq!(describe(&diff(&before, &after), 12, None, &mut registry).rows, expected);
}
