//! Runs one of the model's calls, whoever serves it.

use serde_json::Value;
use tabclaw_link::toolset::Tools;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, Reply};

use super::{Going, Task};
use crate::history::{Entry, cut};
use crate::tools::{around, own};
use crate::{Outcome, Status, memory, subagents};

/// More is never shown to a model, so it is not kept either.
const MAX_RESULT_TOKENS: usize = 50_000;

pub(super) struct Done {
    pub reply: Reply,
    /// The words are the person's or the runtime's.
    pub is_trusted: bool,
    pub ending: Option<Outcome>,
}

impl Done {
    fn trusted(outcome: Result<String, Fault>) -> Self {
        Self {
            reply: outcome.map_or_else(Reply::from, |text| Reply::new(text, Value::Null)),
            is_trusted: true,
            ending: None,
        }
    }

    fn ending(text: &str, outcome: Outcome) -> Self {
        Self { ending: Some(outcome), ..Self::trusted(Ok(text.into())) }
    }
}

impl Task<'_> {
    pub(super) async fn run(&mut self, tool: &str, arguments: &Value) -> Going<Done> {
        let (agent, hand, is_main) = (self.agent, self.hand, self.subagent.is_none());
        if let Some(text) = arguments.as_str() {
            let cause = format!("The arguments are not a whole JSON object: {}", cited(text));
            return Ok(Done {
                is_trusted: false,
                ..Done::trusted(Err(Fault::bad_arguments(cause, "Nothing was run; call it again")))
            });
        }
        let (hooks, servers) = (&agent.settings.hooks, agent.servers().await);
        let text = |name: &str| own::text(&arguments[name]);
        let mut reply = match tool {
            own::FINISH => return Ok(self.finish(arguments)),
            own::LOAD_SKILL => return self.load_skill(&text("name"), &text("file")),
            own::ASK if is_main => {
                let question = text("question");
                return Ok(match agent.person.ask(&question).await {
                    Some(answer) => Done::trusted(Ok(format!("The person answers: {answer}"))),
                    None => Done::ending("The person will answer later.", Outcome::new(Status::NeedsPerson, question)),
                });
            }
            own::REMEMBER if is_main => {
                let noted = || {
                    Done::trusted(
                        memory::remember(&agent.home, &text("note"), &text("forget")).map(|()| "noted".into()),
                    )
                };
                around(hooks, tool, arguments, async { noted().reply }).await
            }
            own::SUBAGENTS if is_main => {
                around(
                    hooks,
                    tool,
                    arguments,
                    subagents::run(agent, hand, &self.session.history, own::texts(&arguments["tasks"])),
                )
                .await
            }
            _ if servers.has(tool) => around(hooks, tool, arguments, servers.call(tool, arguments)).await,
            _ => match agent.toolbox.set_of(tool) {
                Some(set) => around(hooks, tool, arguments, set.call(tool, arguments.clone(), hand)).await,
                None => hand.call(tool, arguments.clone()).await,
            },
        };
        reply.text = cut(&reply.text, MAX_RESULT_TOKENS);
        Ok(Done { reply, is_trusted: false, ending: None })
    }

    fn finish(&mut self, arguments: &Value) -> Done {
        let outcome = match own::finish(arguments) {
            Ok(outcome) => outcome,
            Err(fault) => return Done::trusted(Err(fault)),
        };
        let Some(failure) = self.hand.unchecked_failure.borrow().clone().filter(|_| outcome.status == Status::Done)
        else {
            return Done::ending("The task has ended.", outcome);
        };
        if std::mem::replace(&mut self.was_questioned, true) {
            let missing = vec![format!("The last action failed: {failure}")];
            return Done::ending("The task has ended.", Outcome { status: Status::Partial, missing, ..outcome });
        }
        let next = "Look whether the task is done, or finish with another status";
        Done::trusted(Err(Fault::bad_arguments("Your last action failed, and you have not looked since", next)))
    }

    fn load_skill(&mut self, name: &str, file: &str) -> Going<Done> {
        let text = self.agent.skills.read(name, Some(file).filter(|file| !file.is_empty()));
        let mut tools = text.as_ref().map(|text| self.agent.toolbox.named_in(text)).unwrap_or_default();
        tools.retain(|tool| !self.session.history.listed.contains(tool));
        if !tools.is_empty() {
            self.session.add(Entry::Listed { tools })?;
        }
        Ok(Done::trusted(text))
    }
}
