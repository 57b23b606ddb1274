//! Finds the control that pays or submits an order. Nothing here presses.

use serde_json::{Value, json};
use tabclaw_protocol::FaultKind;
use tabclaw_protocol::structure::{Place, Structure};

use super::{REFUSED, innermost};
use crate::visit::{Failure, Outcome, Visit, located};
use crate::words::Phrases;

const LONGEST_LABEL: usize = 50;

/// The controls whose whole label is one of the phrases. A heading or a step's name with those words is none.
pub(super) fn labelled<'a>(page: &'a Structure, phrases: &Phrases, button: &Phrases) -> Vec<Place<'a>> {
    let is_control = |it: &Place| it.is_interactive || it.is("forbidden") || button.are_in_classes(&it.classes);
    let mut found =
        innermost(page.elements().filter(|it| is_control(it) && phrases.are_all_of(&it.name(LONGEST_LABEL))).collect());
    found.sort_by_key(|it| (it.is_covered, it.is_furniture(), !it.is_interactive, -(it.area() as i64)));
    found
}

pub(super) fn described(control: Place) -> Value {
    let is_disabled = REFUSED.iter().any(|state| control.is(state));
    located(control, json!({ "text": control.name(LONGEST_LABEL), "disabled": is_disabled.then_some(true) }))
}

fn control_in<'a>(visit: &Visit, page: &'a Structure) -> Option<(Place<'a>, &'static str)> {
    let (pay, submit, button) = (visit.words("pay"), visit.words("submit"), visit.classes("button"));
    let matched = page.elements().filter(visit.matcher("control"));
    let all = matched.chain(labelled(page, &pay, &button)).chain(labelled(page, &submit, &button));
    let control = all.min_by_key(|it| (it.is_covered, it.is_furniture() && it.tag == "a"))?;
    let form = match () {
        () if !page.places().next()?.holds(control) => "iframe",
        () if submit.are_all_of(&control.name(LONGEST_LABEL)) => "two_phase_submit",
        () => "single_page",
    };
    Some((control, form))
}

pub async fn find(visit: &Visit<'_>) -> Outcome {
    let page = visit.look_for(|page| Vec::from_iter(control_in(visit, page).map(|(control, _)| control))).await?;
    let Some((control, form)) = control_in(visit, &page) else {
        let next = match page.unread_frames.is_empty() {
            true => "Read the page to see which step it is at",
            false => "It may be in a frame that was not read: click that frame's line, and call again",
        };
        return Err(Failure::new(
            "not_found",
            FaultKind::NotFound,
            "No control that pays or submits an order was found",
            next,
        ));
    };
    let frame = control.document_url().split(['?', '#']).next().filter(|_| form == "iframe");
    Ok(
        json!({ "form": form, "control": described(control), "frame": frame, "covered": control.is_covered.then_some(true), "pressed": false }),
    )
}
