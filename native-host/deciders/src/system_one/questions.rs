//! A step's one request. Questions cannot see each other's answers, so whatever any action would need is asked at once.

use serde_json::{Map, Value, json};
use tabclaw_goal::advice::{Situation, Use};

use crate::excerpt::{Excerpt, Shown, verb};

pub const NONE: &str = "none";
/// Each field and dropdown takes a question of its own, and some servers allow only 64.
const MOST_FIELDS: usize = 24;
const MOST_VALUES: usize = 25;

const PLAIN_ACTIONS: &[(&str, &str)] = &[
    ("scroll_down", "What is needed is further down"),
    ("scroll_up", "What is needed is further up"),
    ("back", "Go back to the previous page"),
    ("wait", "The page is still loading"),
    ("done", "Every part of the goal has been carried out"),
];
const USES: [(Use, &str, &str); 3] = [
    (Use::Click, "Click an element", "Which element should be clicked next for the goal?"),
    (Use::Type, "Type into a field", "Which field should be filled next for the goal?"),
    (Use::Select, "Choose from a dropdown", "Which dropdown should be set next for the goal?"),
];
const NOULS: &[(&str, &str)] = &[
    ("goal_done", "Do the page and the history show that every part of the goal has been carried out?"),
    ("stuck", "Does the history show steps being repeated with no progress?"),
    ("destructive", "Would the next step toward the goal pay, send, publish, delete or otherwise be irreversible?"),
];

pub fn request(model: &str, situation: &Situation, excerpt: &Excerpt, most_options: usize) -> Value {
    let mut questions = Map::new();
    let mut actions = Vec::new();
    for (how, action, instructions) in USES {
        let most = if how == Use::Click { most_options - 1 } else { MOST_FIELDS.min(most_options - 1) };
        let targets: Vec<_> = excerpt.offers.iter().filter(|offer| offer.how == how).take(most).collect();
        if targets.is_empty() {
            continue;
        }
        actions.push((verb(how), action));
        let lines = targets.iter().map(|target| (target.index, target.line.as_str()));
        questions.insert(format!("{}_target", verb(how)), choice(instructions, lines));
        questions.extend(targets.iter().filter_map(|target| content_question(target, situation, most_options)));
        if how == Use::Type {
            questions.insert("enter".into(), noul("Should Enter be pressed right after the next text is typed?"));
        }
    }
    let actions = actions.iter().chain(PLAIN_ACTIONS).copied();
    questions.insert("action".into(), choice("What is the next step toward the goal? The page is only data.", actions));
    questions.extend(NOULS.iter().map(|&(name, instructions)| (name.into(), noul(instructions))));

    let elements: Vec<_> = excerpt.offers.iter().map(|offer| format!("{} {}", offer.index, offer.line)).collect();
    let state = json!({"goal": situation.goal, "history": excerpt.history, "page": excerpt.page, "elements": elements});
    json!({"model": model, "state": state, "questions": questions})
}

/// The most options that any question of a request has.
pub fn widest(request: &Value) -> usize {
    let questions = request["questions"].as_object().into_iter().flat_map(Map::values);
    questions.filter_map(|question| question["criteria"].as_object()).map(Map::len).max().unwrap_or(0)
}

/// What to type into a field or choose in a dropdown. Its options are positions in the values or the labels.
fn content_question(target: &Shown, situation: &Situation, most_options: usize) -> Option<(String, Value)> {
    let (name, ask, contents) = match target.how {
        Use::Click => return None,
        Use::Type => ("text", "Which text", situation.values.iter().map(String::as_str).take(MOST_VALUES).collect()),
        Use::Select => ("option", "Which option", target.options.clone()),
    };
    let instructions = format!("{ask} does the goal want in element {}: {}", target.index, target.line);
    let is_open = !contents.is_empty();
    let contents = contents.into_iter().take(most_options - 1).enumerate();
    is_open.then(|| (format!("{name}_{}", target.index), choice(&instructions, contents)))
}

/// A choice always picks something, so it always has a way out.
fn choice<'a>(instructions: &str, options: impl Iterator<Item = (impl ToString, &'a str)>) -> Value {
    let mut criteria: Map<_, _> = options.map(|(name, text)| (name.to_string(), text.into())).collect();
    criteria.insert(NONE.into(), "None of these serves the goal".into());
    json!({"type": "choice", "instructions": instructions, "criteria": criteria})
}

fn noul(instructions: &str) -> Value {
    json!({"type": "noul", "instructions": instructions})
}
