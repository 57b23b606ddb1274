//! One goal from its start to its ending: who decides each step, and the bounds that hold whoever does.

use tabclaw_protocol::survey::Survey;
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::tools::Goal;
use tabclaw_protocol::{Fault, FaultKind};

use crate::act::{Act, Outcome};
use crate::advice::{Advice, Situation, Step};
use crate::ending::{Ending, Pause, Record, Status};
use crate::engine::{Decision, Engine};
use crate::guard;
use crate::scene::{Kind, Scene};
use crate::situation::{Hidden, line, ranked, situation};

const MOST_STEPS: u32 = 60;
const LONGEST_MS: u32 = 300_000;
const LONGEST_GOAL: usize = 4000;
const MOST_KEYWORDS: usize = 100;
const MOST_CANDIDATES: usize = 25;
/// A model that makes the same step this often to no effect is stuck.
const MOST_REPEATS: usize = 3;

#[derive(Debug)]
pub enum Next {
    Act(Act),
    /// Ask a model, and give its answer to [`Run::heed`].
    Consult(Box<Situation>),
    End(Box<Ending>),
}

pub struct Run {
    asked: Goal,
    engine: Engine,
    hidden: Hidden,
    has_model: bool,
    /// Why the built-in engine has given up. From then on a model decides, for as long as there is one.
    doubt: Option<(String, Vec<u32>)>,
    /// Enter, for a model that asked for it with its typing.
    queued: Option<(Act, f64)>,
    steps: Vec<Record>,
    refusal: Option<Fault>,
}

impl Run {
    pub fn new(mut asked: Goal, has_model: bool) -> Result<Self, Fault> {
        let refuse = |cause: String, next: &str| Err(Fault::bad_arguments(cause, next));
        if asked.goal.trim().is_empty() {
            return refuse("The goal is empty".into(), "Say in a sentence what to do on the page");
        }
        if asked.goal.chars().count() > LONGEST_GOAL {
            return refuse(
                format!("The goal is longer than {LONGEST_GOAL} characters"),
                "Split it, and give long text in textHint",
            );
        }
        if !(0.0..=1.0).contains(&asked.confidence_threshold) {
            return refuse("confidenceThreshold is not from 0 to 1".into(), "Correct it and call again");
        }
        if asked.allow.len().max(asked.pause_before_keywords.len()) > MOST_KEYWORDS {
            return refuse(format!("allow and pauseBeforeKeywords take at most {MOST_KEYWORDS} words"), "Give fewer");
        }
        (asked.max_steps, asked.timeout_ms) = (asked.max_steps.clamp(1, MOST_STEPS), asked.timeout_ms.min(LONGEST_MS));
        let engine = Engine::new(&asked.goal, asked.text_hint.clone(), asked.allow.clone());
        let hidden = Hidden::in_goal(&asked.goal, asked.text_hint.as_deref());
        Ok(Self { asked, engine, hidden, has_model, doubt: None, queued: None, steps: Vec::new(), refusal: None })
    }

    pub fn timeout_ms(&self) -> u32 {
        self.asked.timeout_ms
    }

    /// The `words` for the next survey.
    pub fn words(&self) -> Vec<String> {
        self.engine.words()
    }

    /// The step that was last asked for, for a line of progress.
    pub fn progress(&self) -> String {
        self.steps
            .last()
            .map(|step| format!("Step {}: {} {}", self.steps.len(), step.act.word(), step.target))
            .unwrap_or_default()
    }

    /// Decides what to do with the page as it is now.
    pub fn look(&mut self, survey: &Survey) -> Next {
        let scene = Scene::new(survey, &self.asked.goal);
        if let Some(fault) = self.refusal.take() {
            let status = if fault.cause.contains("CAPTCHA_BLOCKED") { Status::Blocked } else { Status::Paused };
            return self.end(&scene, status, fault.to_string().trim_end_matches('.').into(), &[]);
        }
        if let Some((act, confidence)) = self.queued.take() {
            return self.propose(&scene, act, confidence, true);
        }
        let is_blocked = survey.needs_person.as_deref() == Some("captcha");
        if self.doubt.is_none() {
            self.doubt = Some(match self.engine.decide(survey) {
                Decision::Done { note } => return self.end(&scene, Status::Done, note.unwrap_or_default(), &[]),
                Decision::Act { act, confidence, .. } if f64::from(confidence) < self.asked.confidence_threshold => (
                    format!("The best step has a confidence of only {confidence:.2}"),
                    act.index().into_iter().collect(),
                ),
                // A captcha in a tab that was only looked into is no reason to stop looking.
                Decision::Act { act, confidence, is_looking }
                    if !is_blocked || is_looking && !self.steps.is_empty() =>
                {
                    return self.propose(&scene, act, confidence.into(), false);
                }
                Decision::Act { .. } => Default::default(),
                Decision::Unsure { reason, candidates } => (reason, candidates),
            });
        }
        if is_blocked {
            return self.end(
                &scene,
                Status::Blocked,
                "A captcha stands in the way; chrome_request_human_intervention hands it to the person".into(),
                &[],
            );
        }
        if !self.has_model {
            return self.heed(survey, None);
        }
        let history: Vec<_> = self
            .steps
            .iter()
            .map(|step| (format!("{} {}", step.act.word(), step.target), step.outcome.clone()))
            .collect();
        Next::Consult(
            situation(&scene, &self.asked.goal, self.asked.text_hint.as_deref(), &history, &self.hidden).into(),
        )
    }

    /// Takes a model's answer, or the news that no model is left.
    pub fn heed(&mut self, survey: &Survey, advice: Option<Advice>) -> Next {
        let scene = Scene::new(survey, &self.asked.goal);
        let (doubt, candidates) = self.doubt.clone().unwrap_or_default();
        let Some(Advice { step, confidence, is_irreversible }) = advice else {
            let reason = if self.steps.iter().any(|step| step.is_advised) {
                "The model can no longer be reached".into()
            } else {
                doubt
            };
            return self.end(&scene, Status::Escalate, reason, &candidates);
        };
        let is_of = |index: u32, kinds: &[Kind]| {
            scene.find(index).is_some_and(|at| kinds.contains(&scene.kinds[at]) && !scene.element(at).is_covered)
        };
        let act = match step {
            Step::Escalate { reason } => Err((Status::Escalate, reason)),
            Step::Stuck => Err((Status::Stuck, "The model sees no way on".into())),
            _ if confidence.is_nan() || confidence < self.asked.confidence_threshold => {
                Err((Status::Escalate, format!("The model's confidence is only {confidence:.2}")))
            }
            Step::Done if self.steps.last().is_none_or(|last| last.has_effect) => Err((Status::Done, String::new())),
            Step::Done => {
                Err((Status::Escalate, "The model takes the goal for done, but the last step showed no effect".into()))
            }
            Step::Click { index } if is_of(index, &[Kind::Press, Kind::Toggle, Kind::Pick, Kind::Field]) => {
                Ok(Act::Click { index })
            }
            Step::Select { index, option } if is_of(index, &[Kind::Select]) => Ok(Act::Fill { index, text: option }),
            Step::Type { index, text, enter } if is_of(index, &[Kind::Field]) => {
                self.queued = enter.then_some((Act::Enter { index: Some(index) }, confidence));
                Ok(Act::Fill { index, text: self.hidden.restore(&text) })
            }
            Step::Click { .. } | Step::Select { .. } | Step::Type { .. } => {
                Err((Status::Escalate, "The model chose something that the page does not offer".into()))
            }
            Step::ScrollDown | Step::ScrollUp => Ok(Act::Scroll { is_down: step == Step::ScrollDown }),
            Step::Back => Ok(Act::Back),
            Step::Wait => Ok(Act::Wait),
        };
        let act = match act {
            Ok(act) => act,
            Err((status, reason)) => return self.end(&scene, status, reason, &candidates),
        };
        if self
            .steps
            .iter()
            .rev()
            .take_while(|step| step.act == act && (!step.has_effect || matches!(act, Act::Fill { .. })))
            .count()
            >= MOST_REPEATS
        {
            return self.end(
                &scene,
                Status::Stuck,
                "The same step was made three times with no change".into(),
                &candidates,
            );
        }
        // The caller's own words come first, and words that they have cleared outweigh the model's worry.
        let is_cleared = |at: &usize| guard::family_in(&scene.element(*at).name).is_some();
        if is_irreversible
            && self.stop_before(&scene, &act).is_none()
            && !guard::pressed_by(&scene, &act).iter().any(is_cleared)
        {
            return self.end(
                &scene,
                Status::Escalate,
                "The model takes the next step for one that cannot be undone".into(),
                act.index().as_slice(),
            );
        }
        self.propose(&scene, act, confidence, true)
    }

    /// The element and the word that the loop must stop before, if the act has one.
    fn stop_before(&self, scene: &Scene, act: &Act) -> Option<(Status, usize, String)> {
        let pressed = guard::pressed_by(scene, act);
        let touched = act.index().and_then(|index| scene.find(index)).into_iter().chain(pressed.iter().copied());
        let keyword =
            |at| self.asked.pause_before_keywords.iter().find(|word| guard::holds_keyword(&line(scene, at), word));
        let paused = touched.into_iter().find_map(|at| Some((Status::Paused, at, keyword(at)?.clone())));
        paused.or_else(|| {
            pressed.iter().find_map(|at| {
                Some((Status::Escalate, *at, guard::uncleared_word(scene, *at, &self.asked.allow)?.into()))
            })
        })
    }

    fn propose(&mut self, scene: &Scene, act: Act, confidence: f64, is_advised: bool) -> Next {
        let target_of = |at: usize| format!("[{}] {}", scene.element(at).index, line(scene, at));
        if let Some((status, at, word)) = self.stop_before(scene, &act) {
            let remedy = if status == Status::Paused {
                "is one of pauseBeforeKeywords".into()
            } else {
                format!("may not be undone; press it yourself, or pass allow: [{}]", cited(&word))
            };
            let mut ending = self.ending(
                scene,
                status,
                format!("Stopped before {}: {} {remedy}", target_of(at), cited(&word)),
                &[scene.element(at).index],
            );
            ending.pause = Some(Pause { action: act.word(), target: target_of(at), matched_keyword: word });
            return Next::End(ending.into());
        }
        if self.steps.len() >= self.asked.max_steps as usize {
            return self.end(
                scene,
                Status::MaxSteps,
                format!("The goal needs more than {} steps", self.steps.len()),
                act.index().as_slice(),
            );
        }
        let target = act.index().and_then(|index| scene.find(index)).map(target_of).unwrap_or_default();
        self.steps.push(Record {
            act: act.clone(),
            target,
            confidence,
            is_advised,
            outcome: "outcome unknown".into(),
            has_effect: false,
        });
        Next::Act(act)
    }

    pub fn learn(&mut self, outcome: Outcome) {
        if let Some(step) = self.steps.last_mut() {
            let effects =
                outcome.text.lines().skip(usize::from(outcome.fault.is_none() && outcome.text.contains('\n'))).take(3);
            step.outcome = clipped(&effects.collect::<Vec<_>>().join("; "), 240);
            step.has_effect = outcome.has_effect && outcome.fault.is_none() && outcome.trouble.is_none();
        }
        if outcome.fault.is_some() {
            self.queued = None;
        }
        self.refusal = outcome.fault.clone().filter(|fault| fault.kind == FaultKind::Refused);
        self.engine.learn(outcome);
    }

    /// The time is up. A goal that the last step has met is done all the same.
    pub fn time_out(&mut self, survey: &Survey) -> Ending {
        match self.doubt.is_none().then(|| self.engine.decide(survey)) {
            Some(Decision::Done { note }) => self.break_off(survey, Status::Done, note.unwrap_or_default()),
            _ => {
                self.break_off(survey, Status::Timeout, format!("The goal took more than {} ms", self.asked.timeout_ms))
            }
        }
    }

    /// Ends the run for a reason that only the caller knows: its time is up, or the page cannot be read.
    pub fn break_off(&self, survey: &Survey, status: Status, reason: String) -> Ending {
        self.ending(&Scene::new(survey, &self.asked.goal), status, reason, &[])
    }

    fn end(&self, scene: &Scene, status: Status, reason: String, candidates: &[u32]) -> Next {
        Next::End(self.ending(scene, status, reason, candidates).into())
    }

    fn ending(&self, scene: &Scene, status: Status, reason: String, first: &[u32]) -> Ending {
        let mut candidates: Vec<usize> = first.iter().filter_map(|index| scene.find(*index)).collect();
        let others = if status == Status::Done { Vec::new() } else { ranked(scene, &self.asked.goal) };
        candidates.extend(others.into_iter().filter(|at| !first.contains(&scene.element(*at).index)));
        candidates.truncate(if status == Status::Done { 0 } else { MOST_CANDIDATES });
        Ending {
            status,
            reason,
            steps: self.steps.clone(),
            pause: None,
            candidates: candidates
                .into_iter()
                .map(|at| format!("[{}] {}", scene.element(at).index, line(scene, at)))
                .collect(),
            page: (scene.survey.tab_id, scene.survey.title.clone(), scene.survey.url.clone()),
        }
    }
}
