//! Asks the chain of models: retries, falls back, and keeps the account.

mod answer;
mod repair;
mod request;
mod transport;

use std::cell::{Cell, OnceCell, RefCell};
use std::time::{Duration, Instant};

pub use answer::Answer;
use serde_json::Value;
use tabclaw_deciders::{Fault as Trouble, Patience};
use tabclaw_protocol::text::{clipped, quoted};
use tabclaw_protocol::{Blob, Fault, FaultKind};
use transport::Failure;

use crate::ledger::{Ledger, Usage};
use crate::settings::{Model, Settings};
use crate::{Event, Outcome, Status, compaction, history};

/// How long a model that has failed is passed over, if there is another and its server names no time.
const REST: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// About what providers count for a screenshot.
pub const PICTURE_TOKENS: usize = 1200;

pub struct Question<'a> {
    /// The messages for the model of this name.
    pub messages: &'a dyn Fn(&str) -> Vec<Value>,
    pub tools: &'a [Value],
    pub must_call: bool,
    pub picture: Option<&'a Blob>,
    pub tell: &'a dyn Fn(Event),
}

pub enum NoAnswer {
    /// The request did not fit. The server may have named its context's size.
    Overflow(Option<usize>),
    Ended(Box<Outcome>),
}

impl From<Fault> for NoAnswer {
    fn from(fault: Fault) -> Self {
        Self::Ended(Box::new(fault.into()))
    }
}

/// What has been learnt of one model.
#[derive(Default)]
struct Manner {
    client: OnceCell<reqwest::Client>,
    rests_until: Cell<Option<Instant>>,
    is_blind: Cell<bool>,
    /// It gets no optional field, since it refused one.
    is_plain: Cell<bool>,
}

pub struct Models {
    manners: Vec<Manner>,
    pub ledger: Ledger,
    /// The model that gave the last answer.
    pub last: RefCell<Option<String>>,
}

impl Models {
    pub fn new(settings: &Settings, ledger: Ledger) -> Self {
        Self { manners: settings.models.iter().map(|_| Manner::default()).collect(), ledger, last: None.into() }
    }

    pub async fn ask(&self, settings: &Settings, question: &Question<'_>) -> Result<Answer, NoAnswer> {
        let mut chain = Vec::from_iter(settings.models.iter().zip(&self.manners));
        chain.sort_by_key(|(_, manner)| manner.rests_until.get().is_some_and(|end| end > Instant::now()));
        let mut causes = Vec::new();
        for (at, (model, manner)) in chain.iter().enumerate() {
            let next = chain.get(at + 1).map(|(model, _)| &model.id);
            let failure = match self.persist(settings, model, manner, question, next.is_some()).await? {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            let fault = explain(model, &failure);
            manner.rests_until.set(Some(Instant::now() + failure.asked_pause().unwrap_or(REST).min(REST * 60)));
            let Some(next) = next else {
                causes.push(fault.cause);
                return Err(Fault { cause: causes.join(". "), ..fault }.into());
            };
            (question.tell)(Event::Note(&format!("{}; falling back on {next}", fault.cause)));
            causes.push(fault.cause);
        }
        Err(crate::unaided::no_model("This needs a model").into())
    }

    /// One model's answer, after any retries. The inner error leaves the task to the next model.
    async fn persist(
        &self,
        settings: &Settings,
        model: &Model,
        manner: &Manner,
        question: &Question<'_>,
        has_next: bool,
    ) -> Result<Result<Answer, Failure>, NoAnswer> {
        let note = |text: String| (question.tell)(Event::Note(&text));
        let (mut tried, mut is_blind, mut is_plain) = (0, manner.is_blind.get(), manner.is_plain.get());
        loop {
            let picture = question.picture.filter(|_| !is_blind);
            let failure = match self.try_once(settings, model, manner, question, picture, is_plain).await? {
                Ok(answer) => {
                    if !manner.is_blind.replace(is_blind) && is_blind {
                        note(format!("{} takes no pictures, and gets none from now on", model.id));
                    }
                    if !manner.is_plain.replace(is_plain) && is_plain {
                        note(format!(
                            "{} refused an optional field, such as the thinking level; none is sent now",
                            model.id
                        ));
                    }
                    return Ok(Ok(answer));
                }
                Err(failure) => failure,
            };
            let is_refusal = matches!(failure.trouble, Trouble::Rejected(_) | Trouble::TooManyOptions(_));
            let pause = Patience::CHAT.pause(tried, &failure.headers);
            // Another model answers sooner than a busy one does.
            let may_retry = failure.trouble.may_pass() && !(has_next && failure.trouble == Trouble::RateLimited);
            match failure.trouble {
                Trouble::Overflow => return Err(NoAnswer::Overflow(failure.context_tokens())),
                // Servers refuse a picture with each of these.
                Trouble::Rejected(_) | Trouble::TooManyOptions(_) | Trouble::NotFound | Trouble::Server(500)
                    if picture.is_some() =>
                {
                    is_blind = true;
                }
                _ if is_refusal && !is_plain => is_plain = true,
                _ if may_retry && tried < settings.retries && pause <= LONGEST_PAUSE => {
                    note(format!("{}; trying again in {:.1} s", explain(model, &failure).cause, pause.as_secs_f32()));
                    tokio::time::sleep(pause).await;
                    tried += 1;
                }
                _ => return Ok(Err(failure)),
            }
        }
    }

    async fn try_once(
        &self,
        settings: &Settings,
        model: &Model,
        manner: &Manner,
        question: &Question<'_>,
        picture: Option<&Blob>,
        is_plain: bool,
    ) -> Result<Result<Answer, Failure>, NoAnswer> {
        let messages = (question.messages)(&model.id);
        let guess =
            compaction::size(&messages) + compaction::size(question.tools) + picture.map_or(0, |_| PICTURE_TOKENS);
        self.ledger.check_priced(model)?;
        let capped = |fault| NoAnswer::Ended(Outcome::stopped(Status::Capped, fault).into());
        let _promise = self.ledger.promise(guess as u64, model.price)?.map_err(capped)?;

        let body = request::body(settings, model, messages, question, picture, is_plain);
        let mut parts = answer::Parts::default();
        let sent = transport::exchange(&manner.client, model, body, &mut parts, question.tell).await;
        // What was streamed before a failure has been paid for too.
        if sent.is_ok() || parts.has_begun() {
            let counted = parts.usage["prompt_tokens"].as_u64().zip(parts.usage["completion_tokens"].as_u64());
            let (input, output) = counted.unwrap_or_else(|| (guess as u64, history::tokens(&parts.all_text()) as u64));
            let usage = Usage::of(input, output, parts.usage["cost"].as_f64(), model.price);
            self.ledger.add(&model.id, Usage { estimated: counted.is_none().into(), ..usage })?;
        }
        match sent.as_ref().map_err(Failure::failed_generation) {
            Ok(()) => {}
            Err(Some(text)) => parts = answer::Parts::of_text(text),
            Err(None) => return Ok(sent.map(|()| Answer::default())),
        }
        self.last.replace(Some(model.id.clone()));
        Ok(Ok(parts.answer(&model.id)))
    }
}

fn explain(model: &Model, failure: &Failure) -> Fault {
    let (base, key) = (model.base_name, model.key_name);
    let (kind, cause, next) = match failure.trouble {
        Trouble::InvalidKey if model.key.is_none() && model.is_from_folder => {
            (FaultKind::Refused, "needs a key".into(), format!("Set {key} in .env, since the address comes from there"))
        }
        Trouble::InvalidKey | Trouble::NoKey if model.key.is_none() => {
            (FaultKind::Refused, "needs a key".into(), format!("Set {key}"))
        }
        Trouble::InvalidKey | Trouble::NoKey => {
            (FaultKind::Refused, "does not take the key".into(), format!("Check {key}"))
        }
        Trouble::Quota => {
            (FaultKind::Refused, "has no credit left for this key".into(), "Add some with the provider".into())
        }
        Trouble::RateLimited => {
            (FaultKind::Refused, "is rate-limited (429)".into(), "Try again later, or set LLM_FALLBACK_MODELS".into())
        }
        Trouble::TimedOut => {
            (FaultKind::Timeout, "did not answer in time".into(), "Try again, or name a faster model".into())
        }
        Trouble::Server(status) => {
            (FaultKind::Unreachable, format!("failed with HTTP {status}"), "Try again later".into())
        }
        Trouble::Redirected => (FaultKind::Unreachable, "redirects".into(), format!("Set {base} to the final address")),
        Trouble::NotFound => {
            (FaultKind::NotFound, "was not found".into(), format!("Check the model's name and {base}"))
        }
        Trouble::Rejected(_) | Trouble::TooManyOptions(_) | Trouble::Overflow => {
            let words = model.key.iter().fold(failure.words(), |words, key| words.replace(key, "(the key)"));
            let cause = format!("rejected the request: {}", quoted(&clipped(&words, 300)));
            (
                FaultKind::Refused,
                cause,
                format!("Check that {base} is a chat endpoint, and that the model can call tools"),
            )
        }
        Trouble::Unreachable | Trouble::Unset(_) | Trouble::BadAddress => (
            FaultKind::Unreachable,
            format!("could not be reached ({})", failure.words()),
            format!("Check the network and {base}"),
        ),
    };
    Fault::new(kind, format!("The model {} at {} {cause}", model.id, model.url.origin().ascii_serialization()), next)
}
