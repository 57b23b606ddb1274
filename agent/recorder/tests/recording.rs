//! Trails in, flows out.

use tabclaw_flows::{Flow, Verb};
use tabclaw_protocol::TabId;
use tabclaw_protocol::trail::{Input, Move, Named};
use tabclaw_recorder::record;

const PAGE: &str = "https://a.test/";

fn bare(input: Input, value: &str) -> Move {
    Move { tab: TabId(1), from: PAGE.into(), to: PAGE.into(), ..Move::of(input, value) }
}

fn on(input: Input, role: &str, text: &str, value: &str) -> Move {
    let id = (1, text.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())));
    Move { control: Some(Named { id, role: role.into(), text: text.into(), ..Named::default() }), ..bare(input, value) }
}

fn fill(field: &str, value: &str) -> Move {
    on(Input::Fill, "textbox", field, value)
}

fn tap(text: &str) -> Move {
    on(Input::Tap, "button", text, "")
}

fn leaving(made: Move) -> Move {
    Move { to: format!("{PAGE}next"), has_navigated: true, ..made }
}

fn opened(moves: impl IntoIterator<Item = Move>) -> Vec<Move> {
    [bare(Input::Open, PAGE)].into_iter().chain(moves).collect()
}

/// The steps after the first, with their parameters' defaults put in.
fn steps(moves: impl IntoIterator<Item = Move>) -> String {
    let flow = record("a", opened(moves)).flow;
    let steps = flow.steps.iter().skip(1).map(|step| {
        let default = flow.params.iter().find(|(name, _)| step.value == format!("${{{name}}}"));
        let value = default.and_then(|(_, default)| default.as_ref()).unwrap_or(&step.value);
        let words = [step.verb.word(), step.target.as_ref().map_or("", |it| &it.text), value];
        Vec::from_iter(words.into_iter().filter(|word| !word.is_empty())).join(" ")
    });
    Vec::from_iter(steps).join("; ")
}

#[test]
fn what_was_undone_or_done_again_is_left_out() {
    let undo = |made| Move { is_undo: true, ..made };
    assert_eq!(steps([fill("A", "1"), fill("A", "2"), undo(fill("A", "1"))]), "fill A 1");
    assert_eq!(steps([fill("A", "1"), fill("B", "2"), fill("A", "3")]), "fill B 2; fill A 3");
    assert_eq!(steps([on(Input::Tap, "textbox", "A", ""), fill("A", "1")]), "fill A 1");
    // The first value was used.
    assert_eq!(steps([fill("A", "1"), tap("Add"), undo(fill("A", ""))]), "fill A 1; tap Add; fill A");
    assert_eq!(steps([tap("More"), tap("More")]), "tap More; tap More");
}

#[test]
fn going_back_takes_back_a_link_but_not_a_button() {
    let (link, back) = (leaving(on(Input::Tap, "link", "Help", "")), bare(Input::Back, ""));
    assert_eq!(steps([link.clone(), bare(Input::Scroll, "down"), back.clone(), tap("Go")]), "tap Go");
    assert_eq!(steps([link.clone(), back.clone(), bare(Input::Forward, "")]), "tap Help");
    assert_eq!(steps([link, tap("Add"), back.clone()]), "tap Help; tap Add; back");
    assert_eq!(steps([leaving(tap("Add")), back]), "tap Add; back");
}

#[test]
fn a_held_press_ends_the_flow_unless_the_work_went_on_without_it() {
    let held = || Move { is_held: true, ..tap("Pay") };
    assert_eq!(steps([held(), held(), bare(Input::Open, "https://b.test/")]), "tap Pay");
    assert_eq!(steps([held(), tap("Pay"), tap("Receipt")]), "tap Pay; tap Receipt");
    assert_eq!(steps([held(), tap("Save for later")]), "tap Save for later");
    assert!(record("a", opened([held(), tap("Save")])).notes[0].contains("not approved"));
}

#[test]
fn a_return_to_the_opener_closes_the_tab() {
    let moves = [Move { opened: Some(TabId(2)), ..tap("Terms") }, Move { tab: TabId(2), ..tap("Agree") }, tap("Go")];
    assert_eq!(steps(moves), "tap Terms; tap Agree; closeTab; tap Go");
}

#[test]
fn secrets_become_placeholders_and_gaps_are_told() {
    let moves = [
        Move { is_withheld: true, ..fill("Pass phrase", "") },
        fill("Key", "{{secret:key}}"),
        bare(Input::Other, "a drag"),
        bare(Input::Type, "tea\n"),
    ];
    assert_eq!(
        steps(moves.clone()),
        "fill Pass phrase {{secret:pass_phrase}}; fill Key {{secret:key}}; type tea; enter"
    );
    let made = record("a", opened(moves));
    assert_eq!(made.gaps, ["After step 3: no step can repeat a drag"]);
    assert!(made.notes[0].ends_with("tabclaw secret set pass_phrase --site a.test"));
}

#[test]
fn any_trail_gives_a_flow_that_reads_back_the_same() {
    use Input::*;
    let words =
        ["Name", "name", "${x}", "a: b # c", "İ 名前", "\"'\\", "-", "1", "true", "line\nbreak", &"é".repeat(90)];
    let mut seed = 7u64;
    let mut roll = |sides: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % sides
    };
    for _ in 0..300 {
        let mut moves = opened([]);
        for _ in 0..roll(25) {
            let (text, value) = (words[roll(words.len())], words[roll(words.len())]);
            let made = match roll(8) {
                0 => {
                    on([Tap, DoubleTap, Hover, Check, Uncheck][roll(5)], ["button", "link", "radio"][roll(3)], text, "")
                }
                1 => bare([Back, Forward, Reload, Accept, Dismiss][roll(5)], ""),
                2 => bare([Type, Other, Handoff][roll(3)], value),
                3 => Move { is_withheld: true, ..fill(text, "") },
                4 => on([Select, Upload][roll(2)], "combobox", text, value),
                5 => leaving(tap(text)),
                _ => fill(text, value),
            };
            moves.push(Move { is_undo: roll(9) == 0, is_held: roll(20) == 0, ..made });
        }
        let made = record("a", moves.clone());
        let text = made.flow.to_yaml();
        let read = Flow::parse(&text, "a.yaml").unwrap_or_else(|fault| panic!("{fault}\n{text}"));
        assert_eq!((read.to_yaml(), &read.params), (text.clone(), &made.flow.params));
        assert_eq!(read.steps[0].verb, Verb::OpenUrl);
        if moves.iter().all(|made| !made.is_held) {
            assert!(made.gaps.len() >= moves.iter().filter(|made| made.input == Other).count(), "{text}");
        }
    }
}
