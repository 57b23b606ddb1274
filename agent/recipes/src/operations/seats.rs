//! Seat maps. The only things pressed here are seats: the control that confirms them is found, and left alone.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tabclaw_protocol::structure::{Place, Structure};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use super::checkout::{described, labelled};
use super::seat_plan::{Hall, Wish, choose, sides};
use super::{CHOSEN, REFUSED, look_of, shows};
use crate::visit::{Failure, Outcome, VERIFYING, Visit, index_of};

const SEAT_PX: std::ops::RangeInclusive<f64> = 6.0..=90.0;
/// A legend has fewer.
const FEWEST_SEATS: usize = 6;
const MOST_AT_ONCE: usize = 10;
/// In a hall with more free seats than this, the reply gives the map without their indices.
const MOST_LISTED: usize = 400;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Free,
    Selected,
    Taken,
}

#[derive(Clone, Copy)]
struct Seat<'a> {
    place: Place<'a>,
    state: State,
}

/// Rows from the screen, seats from the left.
struct Map<'a>(Vec<Vec<Seat<'a>>>);

/// The largest family of small boxes that match the selector, or lie inside a match.
fn cells<'a>(visit: &Visit, page: &'a Structure) -> Vec<Place<'a>> {
    let is_match = visit.matcher("seat");
    let is_small =
        |it: &Place| SEAT_PX.contains(&it.rect[2]) && SEAT_PX.contains(&it.rect[3]) && it.words(9).chars().count() < 9;
    let mut families: BTreeMap<Vec<&str>, Vec<Place>> = BTreeMap::new();
    let mut last: Option<Place> = None;
    for place in page.elements().filter(is_small) {
        if !last.is_some_and(|last| last.holds(place)) && place.lineage().chain(place.subtree()).any(|it| is_match(&it))
        {
            // Free and taken seats may be different elements, such as buttons and spans.
            families.entry(place.lineage().skip(1).map(|it| it.part().tag.as_str()).collect()).or_default().push(place);
            last = Some(place);
        }
    }
    families.into_values().max_by_key(Vec::len).filter(|cells| cells.len() >= FEWEST_SEATS).unwrap_or_default()
}

impl<'a> Map<'a> {
    fn of(visit: &Visit, page: &'a Structure) -> Self {
        let [free, selected, taken, gap] = ["free", "selected", "taken", "gap"].map(|key| visit.classes(key));
        let (taken_words, is_match) = (visit.words("taken"), visit.matcher("seat"));
        let state_of = |cell: Place| match () {
            () if shows(cell, &CHOSEN, &selected) => Some(State::Selected),
            () if shows(cell, &REFUSED, &taken) || cell.subtree().any(|it| taken_words.are_in(&it.label)) => {
                Some(State::Taken)
            }
            () => (shows(cell, &[], &free) || cell.subtree().any(|it| it.is_interactive)).then_some(State::Free),
        };
        let cells = cells(visit, page).into_iter().filter(|cell| !gap.are_in_classes(&cell.classes));
        let told: Vec<(Place, Option<State>)> = cells.map(|cell| (cell, state_of(cell))).collect();
        // Where free seats are marked, a bare cell is taken, or no seat at all. Where none is, the bare ones are free.
        let bare = told.iter().filter(|(_, state)| state.is_none()).count();
        let marks_free = told.iter().filter(|(_, state)| *state == Some(State::Free)).count() * 4 > bare;
        let marks_seats = told.iter().any(|(cell, _)| is_match(cell));
        let seat = |(place, state): (Place<'a>, Option<State>)| match state {
            Some(state) => Some(Seat { place, state }),
            None if !is_match(&place) && (marks_seats || marks_free) => None,
            None => Some(Seat { place, state: if marks_free { State::Taken } else { State::Free } }),
        };
        let mut seats: Vec<Seat> = told.into_iter().filter_map(seat).collect();
        seats.sort_by(|a, b| a.place.centre().1.total_cmp(&b.place.centre().1));
        let in_one_row = |a: &Seat, b: &Seat| b.place.centre().1 - a.place.centre().1 < a.place.rect[3] / 2.0;
        let mut rows: Vec<Vec<Seat>> = seats.chunk_by(in_one_row).map(<[_]>::to_vec).collect();
        rows.iter_mut().for_each(|row| row.sort_by(|a, b| a.place.centre().0.total_cmp(&b.place.centre().0)));
        let (screen_words, bottom) =
            (visit.words("screen"), seats.last().map_or(f64::MAX, |last| last.place.centre().1));
        let mut screens = page
            .places()
            .filter(|it| screen_words.are_all_of(&it.text) && !it.text.contains(|it: char| it.is_ascii_digit()))
            .filter_map(Place::up);
        if screens.next().is_some_and(|screen| screen.centre().1 > bottom) {
            rows.reverse();
        }
        Self(rows)
    }

    /// Each seat in a state, with its row and its place in that.
    fn with(&self, state: State) -> impl Iterator<Item = ((usize, usize), Place<'a>)> {
        let all = self
            .0
            .iter()
            .enumerate()
            .flat_map(|(row, seats)| seats.iter().enumerate().map(move |(at, seat)| ((row, at), seat)));
        all.filter(move |(_, seat)| seat.state == state).map(|(spot, seat)| (spot, seat.place))
    }

    fn at(&self, (row, seat): (usize, usize)) -> Option<Seat<'a>> {
        self.0.get(row)?.get(seat).copied()
    }

    fn pressable(&self) -> Vec<Place<'a>> {
        self.with(State::Free).chain(self.with(State::Selected)).map(|(_, place)| place).collect()
    }

    fn hall(&self) -> Hall {
        self.0
            .iter()
            .map(|row| row.iter().map(|seat| (seat.place.centre().0, seat.state != State::Taken)).collect())
            .collect()
    }

    fn told(&self, (row, seat): (usize, usize)) -> Value {
        let place = self.at((row, seat)).map(|it| it.place);
        let text = place
            .map(|it| if it.label.is_empty() { it.name(30) } else { it.label.clone() })
            .filter(|text| !text.is_empty());
        json!({ "row": row + 1, "seat": seat + 1, "text": text, "index": place.and_then(index_of) })
    }
}

async fn look(visit: &Visit<'_>) -> Outcome<Structure> {
    let page = visit.look_until(visit.recipe.wait(), |page| !cells(visit, page).is_empty()).await?;
    if Map::of(visit, &page).0.is_empty() {
        let next = "Open a show first; a map that is drawn on a canvas needs chrome_screenshot";
        return Err(Failure::new("no_seat_map", FaultKind::NotFound, "No seat map was found", next));
    }
    visit.with_indices(page, |page| Map::of(visit, page).pressable()).await
}

/// What is chosen, its price, and the control that would confirm it.
fn standing(visit: &Visit, page: &Structure, selected: Vec<Value>) -> Value {
    let prices = page.elements().filter(visit.matcher("price")).map(|it| it.words(40));
    let price = prices.into_iter().find(|words| words.contains(|it: char| it.is_ascii_digit()));
    let confirm = labelled(page, &visit.words("confirm"), &visit.classes("button")).first().copied().map(described);
    json!({ "ok": true, "selectedNow": selected, "price": price, "confirm": confirm })
}

pub async fn read(visit: &Visit<'_>) -> Outcome {
    let page = look(visit).await?;
    let map = Map::of(visit, &page);
    let available = map.with(State::Free).count();
    let row = |(at, row): (usize, &Vec<Seat>)| {
        let free = row.iter().enumerate().filter(|(_, seat)| seat.state == State::Free);
        let seats: Vec<Value> =
            free.map(|(at, seat)| json!({ "seat": at + 1, "index": index_of(seat.place) })).collect();
        let (mut picture, mut edge) = (String::new(), f64::MAX);
        for Seat { place, state } in row {
            picture.extend((place.rect[0] - edge > place.rect[2] * 0.8).then_some(' '));
            picture.push(match state {
                State::Free => 'o',
                State::Selected => '*',
                State::Taken => 'x',
            });
            edge = place.rect[0] + place.rect[2];
        }
        let y = row[0].place.centre().1.round() as i64;
        json!({ "row": at + 1, "y": y, "count": seats.len(), "map": picture, "seats": (available <= MOST_LISTED).then_some(seats) })
    };
    let (left, right) = sides(&map.hall());
    let mut data = standing(visit, &page, map.with(State::Selected).map(|(spot, _)| map.told(spot)).collect());
    (data["availableCount"], data["rowCount"]) = (available.into(), map.0.len().into());
    data["centerX"] = (((left + right) / 2.0).round() as i64).into();
    data["key"] = "o free, x taken, * selected".into();
    data["rows"] = map.0.iter().enumerate().map(row).collect();
    Ok(data)
}

fn wish(visit: &Visit, argument: &str, words: [&str; 3]) -> Result<Wish, Fault> {
    let given = visit.text(argument).unwrap_or_default().to_lowercase();
    let shares = words.into_iter().zip([0.15, 0.5, 0.85]).chain(["middle", "center", "centre"].map(|word| (word, 0.5)));
    let near = shares.into_iter().find(|(word, _)| *word == given).map(|(_, share)| Wish::Near(share));
    near.or(given.parse::<usize>().ok().and_then(|number| number.checked_sub(1)).map(Wish::Exactly)).ok_or_else(|| {
        Fault::bad_arguments(
            format!("{} is no place in a hall", cited(&given)),
            format!("Pass {}, or a number from 1", words.join(", ")),
        )
    })
}

/// Presses one seat, and gives the page once that shows the seat chosen, or let go.
async fn toggle(visit: &Visit<'_>, page: Structure, spot: (usize, usize)) -> Outcome<Structure> {
    let page =
        visit.with_indices(page, |page| Vec::from_iter(Map::of(visit, page).at(spot).map(|seat| seat.place))).await?;
    let failure = |cause: &str, page: &Structure| {
        let map = Map::of(visit, page);
        let cause = format!("Seat {} of row {} {cause}", spot.1 + 1, spot.0 + 1);
        let failure = Failure::new("click_no_effect", FaultKind::NotKept, cause, "Read the page, and close any notice");
        failure.with("selectedNow", map.with(State::Selected).map(|(spot, _)| map.told(spot)).collect::<Value>())
    };
    let Some(seat) = Map::of(visit, &page).at(spot).filter(|seat| seat.state != State::Taken) else {
        return Err(failure("is no longer free", &page));
    };
    let pressed = visit.press(seat.place).await?;
    let has_turned =
        |now: Seat| now.state != State::Taken && (now.state != seat.state || look_of(now.place) != look_of(seat.place));
    let is_kept = |page: &Structure| Map::of(visit, page).at(spot).is_some_and(has_turned);
    let after = visit.look_until(VERIFYING, is_kept).await?;
    if is_kept(&after) {
        Ok(after)
    } else {
        Err(failure("was pressed, and the map does not show that", &after).with("effect", pressed.text))
    }
}

pub async fn pick(visit: &Visit<'_>) -> Outcome {
    let (row_wish, seat_wish) =
        (wish(visit, "rowHint", ["front", "middle", "back"])?, wish(visit, "colHint", ["left", "center", "right"])?);
    let count = visit.number("count");
    if !(1..=MOST_AT_ONCE).contains(&count) {
        return Err(Fault::bad_arguments(format!("count is {count}"), format!("Pass 1 to {MOST_AT_ONCE}")).into());
    }
    let mut page = look(visit).await?;
    let map = Map::of(visit, &page);
    let Some((row, seats)) = choose(&map.hall(), count, row_wish, seat_wish) else {
        let (code, cause) = match row_wish {
            _ if map.pressable().is_empty() => ("no_selectable_seats", "No seat is free".into()),
            Wish::Exactly(row) if row >= map.0.len() => ("no_row_found", format!("The hall has {} rows", map.0.len())),
            _ => ("no_room", format!("There is no room there for {count} side by side without leaving one seat alone")),
        };
        return Err(Failure::new(code, FaultKind::NotFound, cause, "Read the seats, and ask the person"));
    };
    let wanted: Vec<(usize, usize)> = seats.map(|seat| (row, seat)).collect();
    let held: Vec<(usize, usize)> = map.with(State::Selected).map(|(spot, _)| spot).collect();
    // Seats from an earlier pick go first, since sites limit how many may be held.
    let presses =
        held.iter().filter(|spot| !wanted.contains(spot)).chain(wanted.iter().filter(|spot| !held.contains(spot)));
    for spot in presses {
        page = toggle(visit, page, *spot).await?;
    }
    let map = Map::of(visit, &page);
    let mut selected: Vec<(usize, usize)> = map.with(State::Selected).map(|(spot, _)| spot).collect();
    // Where the map's own mark for a chosen seat is not known, each was seen to change.
    if selected.is_empty() {
        selected.clone_from(&wanted);
    }
    let told: Vec<Value> = selected.iter().map(|spot| map.told(*spot)).collect();
    if selected != wanted {
        let cause = "The map shows other seats as chosen than those that were pressed";
        return Err(
            Failure::new("click_no_effect", FaultKind::NotKept, cause, "Read the seats").with("selectedNow", told)
        );
    }
    let mut data = standing(visit, &page, told);
    data["chosenRow"] = (row + 1).into();
    data["confirmed"] =
        json!({ "ok": false, "why": "only seats were pressed; confirming them is for the person to agree to" });
    Ok(data)
}
