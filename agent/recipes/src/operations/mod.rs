//! A file for each kind of page, and the judgements of structure that they share.

mod checkout;
mod days;
mod notice;
mod seat_plan;
mod seats;
mod showtimes;
mod variants;
mod venues;

use tabclaw_protocol::structure::Place;

use crate::operation::Operation;
use crate::visit::{Outcome, Visit};
use crate::words::Phrases;

pub async fn run(visit: &Visit<'_>) -> Outcome {
    match visit.recipe.operation {
        Operation::ListVariants => variants::list(visit).await,
        Operation::PickVariant => variants::pick(visit).await,
        Operation::FindCheckout => checkout::find(visit).await,
        Operation::ListVenues => venues::list(visit).await,
        Operation::ListShowtimes => showtimes::list(visit).await,
        Operation::OpenShowtime => showtimes::open(visit).await,
        Operation::ReadSeats => seats::read(visit).await,
        Operation::PickSeats => seats::pick(visit).await,
        Operation::CloseNotice => notice::close(visit).await,
    }
}

/// Those that hold none of the others. `places` are in reading order.
fn innermost(places: Vec<Place>) -> Vec<Place> {
    let holds_next = |at: usize| places.get(at + 1).is_some_and(|next| places[at].holds(*next));
    (0..places.len()).filter(|at| !holds_next(*at)).map(|at| places[at]).collect()
}

/// The largest box around one of several things that holds no other of them, at most `reach` boxes up.
fn cell_of<'a>(places: &[Place<'a>], at: usize, reach: usize) -> Place<'a> {
    let is_shared = |around: &Place| {
        [at.wrapping_sub(1), at + 1].iter().filter_map(|at| places.get(*at)).any(|it| around.holds(*it))
    };
    places[at].lineage().take(reach + 1).take_while(|around| !is_shared(around)).last().unwrap_or(places[at])
}

/// Whether anything in the cell has one of the states, or a class that hints at it.
fn shows(cell: Place, states: &[&str], hints: &Phrases) -> bool {
    let has_state = |it: Place| states.iter().any(|state| it.is(state));
    cell.subtree().take(30).any(|it| has_state(it) || (it.is_seen_element() && hints.are_in_classes(&it.classes)))
}

const CHOSEN: [&str; 4] = ["checked", "selected", "pressed", "current"];
const REFUSED: [&str; 2] = ["disabled", "forbidden"];

/// All the classes in a cell. Where they mean nothing to a recipe, a change in them still shows a press's effect.
fn look_of(cell: Place) -> String {
    let classes = cell.subtree().take(30).flat_map(|it| it.part().classes.split(' '));
    classes
        .filter(|class| !class.is_empty() && !["hover", "focus"].iter().any(|it| class.contains(it)))
        .collect::<Vec<_>>()
        .join(" ")
}
