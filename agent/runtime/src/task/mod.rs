//! One task's loop: ask the model, run its calls, and tell when to stop.

mod asking;
mod calling;

use std::time::Instant;

use asking::Wanted;
use serde_json::json;
use tabclaw_link::toolset::Tools;
use tabclaw_protocol::{Blob, Fault, FaultKind};

use crate::history::{Call, Entry};
use crate::settings::Vision;
use crate::stuck::{Verdict, Watch};
use crate::tools::{Hand, own, resolve};
use crate::{Agent, Event, Outcome, Session, Status, Step};

const STALLED: &str =
    "Your last steps changed nothing or repeated earlier ones. Take another way, or finish and say what is missing.";
const SAY_HOW_IT_ENDED: &str = "Go on with a tool call, or end the task with finish.";

/// The error is how the task ends.
type Going<T> = Result<T, Box<Outcome>>;

impl From<Fault> for Box<Outcome> {
    fn from(fault: Fault) -> Self {
        Box::new(fault.into())
    }
}

pub struct Task<'a> {
    agent: &'a Agent,
    hand: &'a Hand<'a>,
    session: &'a mut Session,
    subagent: Option<usize>,
    watch: Watch,
    steps: u32,
    /// It goes with the next request only.
    picture: Option<Blob>,
    /// What the person has typed and the model has not been told yet.
    steering: Vec<String>,
    /// A doubtful `done` is questioned once.
    was_questioned: bool,
}

impl<'a> Task<'a> {
    pub fn new(agent: &'a Agent, hand: &'a Hand<'a>, session: &'a mut Session, subagent: Option<usize>) -> Self {
        let watch = Watch::new(agent.settings.stuck_threshold);
        Self {
            agent,
            hand,
            session,
            subagent,
            watch,
            steps: 0,
            picture: None,
            steering: Vec::new(),
            was_questioned: false,
        }
    }

    pub async fn pursue(mut self, max_steps: u32) -> Outcome {
        let Err(outcome) = self.work(max_steps).await;
        *outcome
    }

    async fn work(&mut self, max_steps: u32) -> Going<std::convert::Infallible> {
        let (mut idle_answers, mut words) = (0, Vec::new());
        loop {
            self.is_steered();
            for text in std::mem::take(&mut self.steering) {
                self.session.add(Entry::Steer { text })?;
            }
            if self.steps >= max_steps {
                let fault = Fault::new(
                    FaultKind::TooLarge,
                    format!("The limit of {max_steps} steps was reached"),
                    "Go on with it, or raise --max-steps",
                );
                return Err(self.wind_up(Status::MaxSteps, fault).await);
            }
            let began = Instant::now();
            let answer = match self.ask(if idle_answers > 0 { Wanted::Call } else { Wanted::Anything }).await {
                Ok(answer) => answer,
                Err(_) if !words.is_empty() => return Err(self.answered(&words)),
                Err(outcome) => return Err(outcome),
            };
            self.session.add(answer.entry())?;
            if !answer.calls.is_empty() || self.is_steered() {
                (idle_answers, words) = (0, Vec::new());
                self.take_turn(&answer.calls, began.elapsed().as_millis() as u64, max_steps).await?;
                continue;
            }
            // Plain words are as often a plan as a result, so the model is asked which.
            idle_answers += 1;
            words.extend(Some(answer.text).filter(|text| !text.is_empty() && !answer.is_cut && !words.contains(text)));
            if idle_answers > 1 && !words.is_empty() {
                return Err(self.answered(&words));
            } else if idle_answers > 2 {
                let cause = format!("The model {} gave no usable answer three times", answer.model);
                return Err(Fault::new(FaultKind::Refused, cause, "Choose a model that can call tools").into());
            }
            self.advise(SAY_HOW_IT_ENDED)?;
        }
    }

    fn answered(&self, words: &[String]) -> Box<Outcome> {
        if self.steps == 0 {
            self.note("The model used no tool, so nothing was read or done for this answer");
        }
        Outcome::new(Status::Answered, words.join("\n\n")).into()
    }

    /// Runs one answer's calls in order, for as long as what the model assumed still holds.
    async fn take_turn(&mut self, calls: &[Call], mut model_ms: u64, max_steps: u32) -> Going<()> {
        let (mut obstacle, mut verdict, mut has_acted, mut is_blank) = (None, Verdict::Moving, false, false);
        let mut ending = None;
        for call in calls {
            let (tool, arguments) = resolve(&call.tool, &call.arguments);
            if self.is_steered() {
                obstacle = Some("the person has added something");
            } else if tool == own::FINISH && has_acted {
                obstacle = obstacle.or(Some("first read the results of your other calls"));
            } else if self.steps >= max_steps && tool != own::FINISH {
                obstacle = Some("the limit of steps was reached");
            }
            if let Some(why) = obstacle {
                self.session.add(Entry::Result {
                    id: call.id.clone(),
                    text: format!("Not run: {why}."),
                    ok: false,
                    trusted: true,
                })?;
                continue;
            }
            let began = Instant::now();
            let mut done = self.run(&tool, &arguments).await?;
            let (text, ok) = (std::mem::take(&mut done.reply.text), done.reply.fault.is_none());
            self.session.add(Entry::Result {
                id: call.id.clone(),
                text: text.clone(),
                ok,
                trusted: done.is_trusted,
            })?;
            if done.ending.is_some() {
                (ending, obstacle) = (done.ending, Some("the task has ended"));
                continue;
            }
            let left_screen_alone = tool.starts_with("android_") && done.reply.data["hasEffect"] == false;
            let did_nothing = !ok || left_screen_alone || text.lines().any(|line| line == "no change");
            match self.watch.note(&tool, &arguments, &text, did_nothing) {
                Verdict::Moving => {}
                worse => verdict = worse,
            }
            is_blank = ok
                && is_reading(&tool)
                && !text.lines().any(|line| line.trim_start().starts_with('[') && !line.contains("] canvas"));
            has_acted |= tool != own::REMEMBER;
            obstacle = (!ok).then_some("the call before it failed");
            self.picture =
                done.reply.images.pop().or(self.picture.take()).filter(|_| self.agent.settings.vision != Vision::Off);
            self.steps += 1;
            let (number, subagent, tool_ms) = (self.steps, self.subagent, began.elapsed().as_millis() as u64);
            let model_ms = std::mem::take(&mut model_ms);
            self.agent.note_step(Step { number, subagent, tool, arguments, ok, reply: text, model_ms, tool_ms });
        }
        ending.map_or(Ok(()), |ending| Err(Box::new(ending)))?;
        match verdict {
            Verdict::Moving => {}
            Verdict::Stalled => self
                .advise(STALLED)
                .inspect(|()| self.note("Getting nowhere; the model is told to take another way"))?,
            Verdict::Stuck => {
                let fault = Fault::new(
                    FaultKind::Unusable,
                    "The steps kept failing or repeating",
                    "Say how to go on, or do this part yourself",
                );
                return Err(self.wind_up(Status::Stuck, fault).await);
            }
        }
        let wants_picture = match self.agent.settings.vision {
            Vision::Off => false,
            Vision::Fallback => is_blank || verdict == Verdict::Stalled,
            Vision::Always => has_acted,
        };
        if let Some(camera) = self.hand.camera().filter(|_| wants_picture && self.picture.is_none()) {
            let failure = self.hand.unchecked_failure.take();
            self.picture = self.hand.call(camera, json!({})).await.images.pop();
            self.hand.unchecked_failure.replace(failure);
        }
        Ok(())
    }

    /// Ends the task, and lets the model say what it has so far.
    async fn wind_up(&mut self, status: Status, fault: Fault) -> Box<Outcome> {
        let advice = format!("{}. Call finish now, with what you have and what is missing.", fault.cause);
        let mut outcome = Outcome::stopped(status, fault);
        if self.advise(&advice).is_ok()
            && let Ok(answer) = self.ask(Wanted::Finish).await
        {
            let said = answer
                .calls
                .iter()
                .find(|call| call.tool == own::FINISH)
                .and_then(|call| own::finish(&call.arguments).ok());
            (outcome.answer, outcome.missing) =
                said.map_or((answer.text, Vec::new()), |said| (said.answer, said.missing));
            let entry = Entry::Answer {
                model: answer.model,
                text: outcome.answer.clone(),
                calls: Vec::new(),
                echo: Default::default(),
            };
            let _ = self.session.add(entry);
        }
        outcome.into()
    }

    fn is_steered(&mut self) -> bool {
        self.steering.extend(self.subagent.is_none().then(|| self.agent.person.steering()).into_iter().flatten());
        !self.steering.is_empty()
    }

    fn advise(&mut self, text: &str) -> Result<(), Fault> {
        self.session.add(Entry::Advice { text: text.into() })
    }

    fn note(&self, text: &str) {
        self.agent.person.tell(self.subagent, Event::Note(text));
    }
}

fn is_reading(tool: &str) -> bool {
    matches!(tool, "chrome_read_dom" | "android_read_screen" | "android_open")
}
