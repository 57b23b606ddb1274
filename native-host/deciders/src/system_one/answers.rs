//! Turns answers into advice, checking each against the question that was put.

use serde_json::Value;
use tabclaw_goal::advice::{Advice, Situation, Step, Use};

use super::questions::NONE;
use crate::{SURE_ENOUGH_TO_END, excerpt::Excerpt, probability};

const IRREVERSIBLE: f64 = 0.5;
const ENTER: f64 = 0.5;
const TARGET_CONFIDENCE: f64 = 0.45;
const TARGET_PROBABILITY: f64 = 0.35;
const OPTION_CONFIDENCE: f64 = 0.4;
const ROUNDING: f64 = 0.02 + 1e-9;

/// The error is the reason to escalate.
pub fn read(questions: &Value, answers: &Value, situation: &Situation, excerpt: &Excerpt) -> Result<Advice, String> {
    let sheet = Sheet { questions, answers };
    for (name, step) in [("goal_done", Step::Done), ("stuck", Step::Stuck)] {
        let confidence = sheet.noul(name)?;
        if confidence >= SURE_ENOUGH_TO_END {
            return Ok(Advice { step, confidence, is_irreversible: false });
        }
    }
    let is_irreversible = sheet.noul("destructive")? >= IRREVERSIBLE;
    let action = sheet.choice("action")?;
    let step = match action.name {
        "click" => Step::Click { index: sheet.target("click_target")? },
        "type" => {
            let index = sheet.target("type_target")?;
            let text = sheet.content(&format!("text_{index}"), &situation.values, "what to type")?.clone();
            Step::Type { index, text, enter: sheet.noul("enter")? >= ENTER }
        }
        "select" => {
            let index = sheet.target("select_target")?;
            let dropdown = excerpt.offers.iter().find(|offer| offer.index == index && offer.how == Use::Select);
            let options = dropdown.map_or(&[][..], |dropdown| &dropdown.options);
            let option = sheet.content(&format!("option_{index}"), options, "which option to choose")?;
            Step::Select { index, option: (*option).into() }
        }
        "scroll_down" => Step::ScrollDown,
        "scroll_up" => Step::ScrollUp,
        "back" => Step::Back,
        "wait" => Step::Wait,
        "done" => return Err("The model sees nothing left to do, but is not sure that the goal is met".into()),
        _ => return Err("The model sees no step toward the goal".into()),
    };
    Ok(Advice { step, confidence: action.confidence, is_irreversible })
}

struct Sheet<'a> {
    questions: &'a Value,
    answers: &'a Value,
}

struct Choice<'a> {
    name: &'a str,
    confidence: f64,
    probability: f64,
}

impl Sheet<'_> {
    fn noul(&self, question: &str) -> Result<f64, String> {
        probability(&self.answers[question]["noul"]).ok_or_else(|| malformed(question))
    }

    fn choice(&self, question: &str) -> Result<Choice<'_>, String> {
        checked_choice(&self.questions[question]["criteria"], &self.answers[question])
            .ok_or_else(|| malformed(question))
    }

    fn target(&self, question: &str) -> Result<u32, String> {
        let choice = self.choice(question)?;
        if choice.name == NONE {
            return Err("The model finds no element that serves the goal".into());
        }
        if choice.confidence < TARGET_CONFIDENCE || choice.probability < TARGET_PROBABILITY {
            return Err("The model is not sure which element to use".into());
        }
        choice.name.parse().map_err(|_| malformed(question))
    }

    fn content<'c, T>(&self, question: &str, contents: &'c [T], what: &str) -> Result<&'c T, String> {
        if contents.is_empty() {
            return Err(format!("Neither the goal nor the page says {what}"));
        }
        let choice = self.choice(question)?;
        let content = choice.name.parse().ok().and_then(|position: usize| contents.get(position));
        content
            .filter(|_| choice.confidence >= OPTION_CONFIDENCE)
            .ok_or_else(|| format!("The model is not sure {what}"))
    }
}

/// A choice holds if it is the likeliest of a distribution over options that were offered.
fn checked_choice<'a>(offered: &Value, answer: &'a Value) -> Option<Choice<'a>> {
    let name = answer["choice"].as_str()?;
    let chosen = probability(&answer["probabilities"][name])?;
    let mut sum = 0.0;
    for (option, share) in answer["probabilities"].as_object()? {
        offered.get(option)?;
        sum += probability(share).filter(|&share| share <= chosen + ROUNDING)?;
    }
    let confidence = probability(&answer["confidence"])?;
    ((sum - 1.0).abs() <= ROUNDING).then_some(Choice { name, confidence, probability: chosen })
}

fn malformed(question: &str) -> String {
    format!("The model's answer to \"{question}\" is missing or malformed")
}
