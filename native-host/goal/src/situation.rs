//! Describes a page: to a model that is asked for a step, and to the caller who gets the goal back.

use tabclaw_protocol::text::{clipped, quoted};

use crate::advice::{MOST_OFFERS, Offer, Situation, Use};
use crate::clause::{Clause, places};
use crate::fit::best_fit;
use crate::language::{Gap, Literal};
use crate::scene::{Kind, Scene};
use crate::splitting::clauses;

const LONGEST_NAME: usize = 120;
const MOST_TEXTS: usize = 200;

/// An element as a snapshot has it, without the index and with its row.
pub fn line(scene: &Scene, at: usize) -> String {
    let element = scene.element(at);
    let name =
        if element.name.is_empty() { scene.labels(at).first().map_or("", |label| &label.text) } else { &element.name };
    let mut line = format!("{} {}", element.role, quoted(&clipped(name, LONGEST_NAME)));
    line.extend(element.value.iter().map(|value| format!(" value={}", quoted(&clipped(value, LONGEST_NAME)))));
    line.extend(element.states.iter().filter(|state| *state != "focused").map(|state| format!(" {state}")));
    let row: Vec<&str> = scene.row_texts(at).take(4).map(|label| label.text.as_str()).collect();
    line.extend((!row.is_empty()).then(|| format!(" in={}", quoted(&clipped(&row.join(" | "), LONGEST_NAME)))));
    line
}

/// What can be acted on, those that have most to do with the goal first.
pub fn ranked(scene: &Scene, goal: &str) -> Vec<usize> {
    let clauses = clauses(goal);
    let relevance = |at: &usize| {
        let of = |clause: &Clause| {
            let own = best_fit(clause, clause.content, scene.labels(*at)).covers.count_ones();
            own * 2
                + if own > 0 { best_fit(clause, clause.content, scene.row_texts(*at)).covers.count_ones() } else { 0 }
        };
        std::cmp::Reverse(clauses.iter().map(of).sum::<u32>())
    };
    let mut usable: Vec<usize> =
        scene.all().filter(|at| scene.kinds[*at] != Kind::Inert && !scene.element(*at).is_covered).collect();
    usable.sort_by_cached_key(relevance);
    usable
}

/// The passwords and the like that a goal spells out. A model gets a placeholder for each.
#[derive(Default)]
pub struct Hidden(Vec<String>);

impl Hidden {
    pub fn in_goal(goal: &str, text_hint: Option<&str>) -> Self {
        let mut values = Vec::new();
        for clause in clauses(goal) {
            let (tokens, labels) = (&clause.tokens, clause.with("secret_label"));
            for label in places(labels).filter(|at| labels >> at & 2 == 0) {
                let is_value = |at: &usize| !tokens[*at].is_any(&["filler", "preposition", "field", "set", "type"]);
                let after = (label + 1..tokens.len()).find(is_value).filter(|at| tokens[*at].gap < Gap::Comma);
                let before =
                    (0..label).rfind(is_value).filter(|at| tokens[*at].quoted.is_some() || clause.verb == "type");
                for at in after.into_iter().chain(before.filter(|_| after.is_none())) {
                    let is_joined =
                        |at: &usize| tokens.get(*at).is_some_and(|token| token.gap == Gap::Joined && !token.is_han());
                    let first = (0..=at).rev().find(|place| !is_joined(place)).unwrap_or(at);
                    values.push(
                        clause
                            .value_text(crate::clause::set_of(first..=at + (at + 1..).take_while(is_joined).count()))
                            .to_owned(),
                    );
                }
                values.extend(text_hint.map(str::to_owned));
            }
        }
        values.retain(|value| !value.is_empty() && !value.starts_with("{{"));
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    fn pairs(&self) -> impl Iterator<Item = (&String, String)> {
        self.0.iter().zip('a'..='z').map(|(value, letter)| (value, format!("{{{{hidden:{letter}}}}}")))
    }

    pub fn hide(&self, text: &str) -> String {
        self.pairs().fold(text.into(), |text, (value, placeholder)| text.replace(value, &placeholder))
    }

    pub fn restore(&self, text: &str) -> String {
        self.pairs().fold(text.into(), |text, (value, placeholder)| text.replace(&placeholder, value))
    }
}

/// What a decider that can only choose may type: the goal's quotations and values, the hint, and what follows a verb.
fn values_in(goal: &str, text_hint: Option<&str>) -> Vec<String> {
    let mut values: Vec<String> = text_hint.into_iter().map(Into::into).collect();
    for clause in clauses(goal) {
        let given = clause.where_token(|token| {
            token.quoted.is_some() || token.literal.as_ref().is_some_and(|it| !matches!(it, Literal::Ordinal(_)))
        });
        values.extend(places(given).map(|at| clause.value_text(1 << at).to_owned()));
        let words = clause.content & !given & !clause.where_token(|token| token.is_any(&["search", "set"]));
        values.extend(
            clause
                .runs(words)
                .into_iter()
                .chain(clause.runs(words & clause.where_token(|token| token.is_capital)))
                .map(Into::into),
        );
    }
    let mut seen = std::collections::HashSet::new();
    values.retain(|value| seen.insert(value.clone()));
    values
}

pub fn situation(
    scene: &Scene,
    goal: &str,
    text_hint: Option<&str>,
    history: &[(String, String)],
    hidden: &Hidden,
) -> Situation {
    let offer = |at: usize| {
        let element = scene.element(at);
        let how = match scene.kinds[at] {
            Kind::Field if !element.is("readonly") => Use::Type,
            Kind::Select => Use::Select,
            _ => Use::Click,
        };
        Offer { index: element.index, how, line: hidden.hide(&line(scene, at)), options: element.options.clone() }
    };
    let texts = scene.of_kind(Kind::Inert).map(|at| &scene.element(at).name).filter(|name| !name.is_empty());
    let offers = ranked(scene, goal)
        .into_iter()
        .filter(|at| !scene.element(*at).is("disabled"))
        .take(MOST_OFFERS)
        .map(offer)
        .collect();
    let goal = hidden.hide(goal);
    Situation {
        values: values_in(&goal, text_hint.map(|hint| hidden.hide(hint)).as_deref()),
        goal,
        // A query may hold a token.
        url: scene.survey.url.split(['?', '#']).next().unwrap_or_default().into(),
        title: hidden.hide(&scene.survey.title),
        offers,
        texts: texts.take(MOST_TEXTS).map(|text| hidden.hide(&clipped(text, LONGEST_NAME * 2))).collect(),
        history: history.iter().map(|(act, outcome)| (hidden.hide(act), hidden.hide(outcome))).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_in_a_goal_is_hidden_and_given_back() {
        for goal in [
            "log in as mira with the password plum-Otter-42!",
            "type 'plum Otter' into the password field",
            "密码是plumOtter",
        ] {
            let hidden = Hidden::in_goal(goal, None);
            assert!(
                !hidden.hide(goal).contains("Otter") && !hidden.hide(goal).contains("plum"),
                "{}",
                hidden.hide(goal)
            );
            assert_eq!(hidden.restore(&hidden.hide(goal)), goal);
        }
    }
}
