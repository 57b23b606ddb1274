//! Takes out of a trail what was undone or came to nothing.

use tabclaw_protocol::trail::{Input, Move};

pub fn clean(moves: Vec<Move>) -> Vec<Move> {
    // Undoing comes first, since it must find the value that a later pass would write over.
    let passes: [fn(&mut Vec<Move>, Move); 3] = [cancel_undone, cancel_taken_back, merge_repeated];
    let mut moves = passes.iter().fold(moves, |moves, pass| {
        let mut kept = Vec::new();
        moves.into_iter().for_each(|made| pass(&mut kept, made));
        kept
    });
    // An agent often looks around after a refusal. Only further work on a page shows that it did without the press.
    let is_work = |made: &Move| !made.is_held && made.control.is_some() && made.input != Input::Hover;
    let worked = moves.iter().rposition(is_work).map_or(0, |at| at + 1);
    if let Some(held) = moves[worked..].iter().position(|made| made.is_held) {
        moves.truncate(worked + held + 1);
    }
    while moves.pop_if(|last| matches!(last.input, Input::Scroll | Input::Hover)).is_some() {}
    moves
}

fn sets_value(made: &Move) -> bool {
    matches!(made.input, Input::Fill | Input::Select | Input::Check | Input::Uncheck) && !made.is_held
}

fn has_role(made: &Move, roles: &[&str]) -> bool {
    made.control.as_ref().is_some_and(|control| roles.contains(&control.role.as_str()))
}

pub fn is_in_text_field(made: &Move) -> bool {
    has_role(made, &["textbox", "searchbox", "spinbutton"])
}

pub fn is_on_same_control(one: &Move, other: &Move) -> bool {
    one.tab == other.tab && one.control.as_ref().zip(other.control.as_ref()).is_some_and(|(a, b)| a.id == b.id)
}

fn cancel_undone(kept: &mut Vec<Move>, made: Move) {
    let is_undone = |earlier: &Move| match made.input {
        Input::Forward => earlier.input == Input::Back && earlier.tab == made.tab,
        // A radio button is taken back by choosing the one from before.
        _ if made.is_undo && sets_value(&made) => {
            let is_choice = has_role(earlier, &["radio"]) && has_role(&made, &["radio"]);
            sets_value(earlier) && (is_on_same_control(earlier, &made) || is_choice)
        }
        _ => false,
    };
    if kept.pop_if(|last| is_undone(last)).is_none() {
        kept.push(made);
    }
}

/// Going back takes back an address or a link. A button may have changed something, so it stays unless it was undone.
fn cancel_taken_back(kept: &mut Vec<Move>, made: Move) {
    let last = kept.iter().rposition(|earlier| !matches!(earlier.input, Input::Scroll | Input::Hover));
    let is_taken_back = |earlier: &Move| {
        let is_visit = earlier.input == Input::Open || (earlier.input == Input::Tap && has_role(earlier, &["link"]));
        let is_return = earlier.tab == made.tab && earlier.has_navigated && earlier.from == made.to;
        made.input == Input::Back && is_return && (is_visit || (made.is_undo && earlier.input != Input::Back))
    };
    match last.filter(|at| is_taken_back(&kept[*at])) {
        Some(at) => kept.truncate(at),
        None => kept.push(made),
    }
}

fn merge_repeated(kept: &mut Vec<Move>, made: Move) {
    let is_only_focus = |last: &Move| {
        let is_click = matches!(last.input, Input::Tap | Input::DoubleTap) && !last.has_navigated;
        is_click && made.input == Input::Fill && is_in_text_field(last) && is_on_same_control(last, &made)
    };
    while kept.pop_if(|last| is_only_focus(last)).is_some() {}
    // A choice may bring up the fields after it, so only text is merged across other fields.
    let is_plain_fill = |it: &&mut Move| it.input == Input::Fill && !it.has_navigated && !it.is_held;
    if made.input == Input::Fill && !made.has_navigated && !made.is_held {
        let mut run = kept.iter_mut().rev().take_while(is_plain_fill);
        let earlier = run.position(|earlier| is_on_same_control(earlier, &made));
        if let Some(from_end) = earlier {
            let at = kept.len() - 1 - from_end;
            // Keys that follow go to the field that was filled last, so its place is the later one.
            let first = kept.remove(at);
            return kept.push(Move { control: first.control, ..made });
        }
    }
    let is_replaced = |last: &Move| match made.input {
        _ if last.is_held => {
            last.input == made.input && (is_on_same_control(last, &made) || last.control == made.control)
        }
        Input::Open => last.input == Input::Open && last.value == made.value && last.tab == made.tab,
        _ => sets_value(&made) && sets_value(last) && !last.has_navigated && is_on_same_control(last, &made),
    };
    kept.pop_if(|last| is_replaced(last));
    kept.push(made);
}
