//! Which overlay button to press, and which field an answer is for.

use tabclaw_engine::answers::{Place, place_of};
use tabclaw_engine::facts::Flags;
use tabclaw_engine::overlays::{Plan, plans};

use crate::build::*;

fn pressed(words: &str, buttons: &[&str]) -> Option<String> {
    let parts = [says("p", words)].into_iter().chain(buttons.iter().map(|name| says("button", name)));
    let lines = lines([el("div;role=dialog", parts).flagged(Flags::FIXED)]);
    match plans(&lines).remove(0).1 {
        Plan::Press(at) => Some(lines[at].name.clone()),
        Plan::Leave(_) => None,
    }
}

#[test]
fn cookies_are_rejected_and_never_accepted() {
    assert_eq!(pressed("We use cookies", &["Accept all", "Reject all", "Close"]).unwrap(), "Reject all");
    assert_eq!(pressed("Wir nutzen Cookies", &["Akzeptieren", "Nur notwendige"]).unwrap(), "Nur notwendige");
    assert_eq!(pressed("We use cookies", &["Accept all", "Settings"]), None);
}

#[test]
fn a_promotion_is_closed_and_a_real_question_is_left() {
    assert_eq!(pressed("Join our list", &["Subscribe", "No thanks"]).unwrap(), "No thanks");
    assert_eq!(pressed("Really?", &["Delete", "Close"]), None);
    assert_eq!(pressed("Leaving?", &["Close account"]), None);
}

#[test]
fn an_answer_goes_to_its_field_or_to_the_option_after_its_question() {
    let field = |name: &str| el(&format!("input;aria-label={name}"), []);
    let form = lines([
        field("Given name"),
        field("Family name"),
        says("p", "Which size?"),
        says("button", "Small"),
        says("button", "Large"),
    ]);
    assert_eq!(place_of(&form, "family", "Reed", false), Place::Field(1));
    assert_eq!(place_of(&form, "name", "Reed", false), Place::Ambiguous);
    assert_eq!(place_of(&form, "size", "large", true), Place::Option(4));
    assert_eq!(place_of(&form, "size", "Huge", true), Place::NoSuchOption);
    assert_eq!(place_of(&form, "town", "Oslo", false), Place::Absent);
}
