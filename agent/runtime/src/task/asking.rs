//! A task's requests to the model, each made to fit its context.

use serde_json::{Value, json};
use tabclaw_protocol::{Fault, FaultKind};

use super::{Going, Task};
use crate::agent::{SMALL_CONTEXT_TOKENS, answer_tokens};
use crate::compaction::{self, size};
use crate::history::{Entry, as_data, cut};
use crate::model::{Answer, NoAnswer, PICTURE_TOKENS, Question};
use crate::tools::{Listing, own};
use crate::{Event, Status, prompt};

const MOST_OVERFLOWS: u32 = 4;
/// With less, not even one short page could be shown.
const LEAST_ROOM: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Anything,
    Call,
    Finish,
}

impl Task<'_> {
    pub(super) async fn ask(&mut self, wanted: Wanted) -> Going<Answer> {
        let agent = self.agent;
        let mut picture = self.picture.take();
        for _ in 0..=MOST_OVERFLOWS {
            let context = agent.context_tokens.get();
            let is_small = context < SMALL_CONTEXT_TOKENS;
            let listing = Listing {
                is_small,
                is_subagent: self.subagent.is_some(),
                has_device: self.hand.may_use_device(),
                is_on_device: self.hand.is_on_device(),
                vision: agent.settings.vision,
                named: &self.session.history.listed,
                servers: agent.servers().await,
            };
            let system = json!({ "role": "system", "content": prompt::system(agent, &listing)? });
            let mut tools = agent.toolbox.list(&listing);
            tools.retain(|tool| wanted != Wanted::Finish || tool["function"]["name"] == own::FINISH);
            picture = picture.filter(|_| context > PICTURE_TOKENS * 3);
            let fixed =
                size(std::slice::from_ref(&system)) + size(&tools) + picture.as_ref().map_or(0, |_| PICTURE_TOKENS);
            let room = context.saturating_sub(fixed + answer_tokens(context));
            if room < LEAST_ROOM {
                break;
            }
            self.compact(room).await?;

            let (history, subagent) = (&self.session.history, self.subagent);
            let messages = |model: &str| [vec![system.clone()], history.messages(model, room)].concat();
            let tell = |event: Event| agent.person.tell(subagent, event);
            let question = Question {
                messages: &messages,
                tools: &tools,
                must_call: wanted != Wanted::Anything,
                picture: picture.as_ref(),
                tell: &tell,
            };
            match agent.models.ask(&agent.settings, &question).await {
                Ok(answer) => return Ok(answer),
                Err(NoAnswer::Ended(outcome)) => return Err(outcome),
                Err(NoAnswer::Overflow(named)) => {
                    let sent = fixed + size(&history.messages("", room));
                    let smaller = named.filter(|named| *named < context).unwrap_or(sent.min(context) * 3 / 4);
                    agent.context_tokens.set(smaller);
                    self.note(&format!("The request did not fit the model's context; trying {smaller} tokens"));
                }
            }
        }
        let cause = format!(
            "The task does not fit the model's context, even cut down to {} tokens",
            agent.context_tokens.get()
        );
        agent.context_tokens.set(agent.settings.context_tokens());
        let next =
            "Give the model a larger context and name it in LLM_CONTEXT_TOKENS, or shorten the goal and AGENT.md";
        Err(Fault::new(FaultKind::TooLarge, cause, next).into())
    }

    /// Has the model sum up the older part of a history that is over `room`. If it cannot, a plain record stands in.
    async fn compact(&mut self, room: usize) -> Going<()> {
        let (agent, history) = (self.agent, &self.session.history);
        let before = size(&history.messages("", room));
        let Some(covers) = (before > room).then(|| compaction::split(history, room)).flatten() else { return Ok(()) };
        let old = &history.entries()[..covers];
        let record = as_data(&compaction::record(old, room));
        let messages = |_: &str| -> Vec<Value> {
            vec![
                json!({ "role": "system", "content": compaction::INSTRUCTIONS }),
                json!({ "role": "user", "content": record }),
            ]
        };
        let question = Question { messages: &messages, tools: &[], must_call: false, picture: None, tell: &|_| {} };
        let text = match agent.models.ask(&agent.settings, &question).await {
            Ok(answer) if !answer.text.is_empty() => cut(&answer.text, room / 5),
            Err(NoAnswer::Ended(outcome)) if outcome.status == Status::Capped => return Err(outcome),
            _ => compaction::record(old, room / 5),
        };
        self.session.add(Entry::Summary { text, covers })?;
        let after = size(&self.session.history.messages("", room));
        self.note(&format!("Compacted the history from about {before} to {after} tokens"));
        Ok(())
    }
}
