//! Closes a notice, by a control that does nothing else.

use serde_json::json;
use tabclaw_protocol::FaultKind;
use tabclaw_protocol::structure::{Place, Structure};

use super::innermost;
use crate::visit::{Failure, Outcome, VERIFYING, Visit};

const LONGEST_TEXT: usize = 300;
/// A layer with more parts than this is the application itself.
const LARGEST_NOTICE: usize = 200;

struct Notice<'a> {
    place: Place<'a>,
    closer: Option<Place<'a>>,
}

/// "OK" beside another button answers a question. Alone, it only closes.
fn closer_in<'a>(visit: &Visit, notice: Place<'a>) -> Option<Place<'a>> {
    let (close, acknowledge, classes) = (visit.words("close"), visit.words("acknowledge"), visit.classes("close"));
    let only_closes = |it: &Place| match it.name(40) {
        name if name.chars().any(char::is_alphanumeric) => close.are_all_of(&name),
        sign => it.is_interactive && (["×", "✕", "✖"].contains(&sign.as_str()) || classes.are_in_classes(&it.classes)),
    };
    let inside = || notice.subtree().skip(1).filter(|it| it.is_seen_element());
    let closers = innermost(inside().filter(only_closes).collect());
    let controls = innermost(inside().filter(|it| it.is_interactive && !only_closes(it)).collect());
    let lone = controls.first().filter(|only| {
        controls.len() == 1
            && acknowledge.are_all_of(&only.name(40))
            && !notice.words(LONGEST_TEXT).contains(['?', '？'])
    });
    closers.into_iter().min_by_key(|it| !it.is_interactive).or(lone.copied())
}

/// The frontmost one. A fixed bar that offers no way to close it is none.
fn notice_in<'a>(visit: &Visit, page: &'a Structure) -> Option<Notice<'a>> {
    let is_match = visit.matcher("notice");
    let is_modal = |it: &Place| it.role.ends_with("dialog") || it.up().is_some_and(|around| around.is_covered);
    let boxes = page
        .elements()
        .filter(|it| !it.is_covered && it.size <= LARGEST_NOTICE && (it.is_layer || is_modal(it) || is_match(it)));
    let mut outermost: Vec<Place> = boxes.filter(|it| !it.words(1).is_empty()).collect();
    outermost.dedup_by(|inner, outer| outer.holds(*inner));
    let notices = outermost.into_iter().map(|place| Notice { place, closer: closer_in(visit, place) });
    notices
        .filter(|it| it.closer.is_some() || is_modal(&it.place))
        .max_by_key(|it| (is_modal(&it.place), it.closer.is_some()))
}

pub async fn close(visit: &Visit<'_>) -> Outcome {
    let page = visit.look_for(|page| Vec::from_iter(notice_in(visit, page).and_then(|notice| notice.closer))).await?;
    let Some(notice) = notice_in(visit, &page) else { return Ok(json!({ "ok": true, "modal": "none" })) };
    let text = notice.place.words(LONGEST_TEXT);
    let Some(closer) = notice.closer else {
        let failure = Failure::new(
            "left_open",
            FaultKind::Unusable,
            "The notice has no control that only closes it",
            "Read it, and decide",
        );
        return Err(failure.with("text", text));
    };
    visit.press(closer).await?;
    let is_gone = |page: &Structure| notice_in(visit, page).is_none_or(|now| now.place.words(LONGEST_TEXT) != text);
    if !is_gone(&visit.look_until(VERIFYING, is_gone).await?) {
        let failure = Failure::new(
            "click_no_effect",
            FaultKind::NotKept,
            "Its button was pressed, and the notice is still there",
            "Read the page",
        );
        return Err(failure.with("text", text));
    }
    let is_about_a_gap = visit.recipe.pattern("lone_gap").is_some_and(|pattern| pattern.is_match(&text));
    Ok(json!({ "ok": true, "modal": if is_about_a_gap { "lone_gap" } else { "closed" }, "text": text }))
}
