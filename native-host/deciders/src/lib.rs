//! Asks a model for a goal's next step: System One first, then any OpenAI-compatible chat endpoint.

mod chat;
mod endpoint;
mod excerpt;
mod fault;
mod memory;
mod system_one;
mod target;
#[cfg(test)]
mod tests;
mod transport;

use std::sync::Arc;

use tabclaw_goal::advice::{Advice, Situation, Step};

use chat::Chat;
use endpoint::{Endpoint, Kind};
pub use endpoint::{bearer, chat_address};
pub use fault::Fault;
pub use memory::Memory;
use system_one::SystemOne;
pub use target::Target;
pub use transport::{Patience, client_builder};

/// How sure a model must be to end a goal, as done or as stuck.
const SURE_ENOUGH_TO_END: f64 = 0.85;

/// What the models did for one goal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Account {
    /// `jev` or `openai`: the last that gave advice.
    pub engine: Option<&'static str>,
    /// Why the last model to be given up was given up.
    pub fallback_reason: Option<&'static str>,
    /// The cause and the next step, a sentence for each model given up. Never holds a key or a server's words.
    pub detail: Option<String>,
    /// Requests that a model answered.
    pub calls: u32,
    pub input_tokens: u64,
    pub est_cost_usd: f64,
}

impl Account {
    fn add_call(&mut self, input_tokens: u64, cost_usd: f64) {
        self.calls = self.calls.saturating_add(1);
        self.input_tokens = self.input_tokens.saturating_add(input_tokens);
        self.est_cost_usd += cost_usd;
    }

    fn add_fault(&mut self, kind: Kind, fault: Fault) {
        self.fallback_reason = Some(fault.reason());
        let earlier = self.detail.take().map(|detail| detail + " ").unwrap_or_default();
        self.detail = Some(earlier + &fault.detail(kind));
    }
}

enum Model {
    SystemOne(SystemOne),
    Chat(Chat),
}

/// The models of one goal.
pub struct Deciders {
    /// Those not given up yet, best first.
    models: Vec<(Endpoint, Model)>,
    is_configured: bool,
    memory: Arc<Memory>,
    account: Account,
}

impl Deciders {
    /// Only reads the settings. No HTTP client exists until a model is asked.
    pub fn new(variable: impl Fn(&str) -> Option<String>, memory: Arc<Memory>) -> Self {
        let (mut models, mut account) = (Vec::new(), Account::default());
        for kind in [Kind::SystemOne, Kind::Chat] {
            match (Endpoint::read(kind, &variable), kind) {
                (Ok(Some(endpoint)), Kind::SystemOne) => models.push((endpoint, Model::SystemOne(SystemOne::new()))),
                (Ok(Some(endpoint)), Kind::Chat) => {
                    let chat = Chat::new(&endpoint);
                    models.push((endpoint, Model::Chat(chat)));
                }
                (Ok(None), _) => {}
                (Err(fault), _) => account.add_fault(kind, fault),
            }
        }
        if models.is_empty() {
            account.fallback_reason.get_or_insert(Fault::NoKey.reason());
        }
        Self { is_configured: !models.is_empty(), models, memory, account }
    }

    /// Whether the settings name a model. It stays true after that model fails.
    pub fn is_configured(&self) -> bool {
        self.is_configured
    }

    /// The advice of the best model that works, or `None` when none is left. Dropping the future cancels it.
    pub async fn advise(&mut self, situation: &Situation) -> Option<Advice> {
        loop {
            let (endpoint, model) = self.models.first_mut()?;
            let outcome = if self.memory.was_refused(endpoint) {
                Err(Fault::InvalidKey)
            } else {
                let (memory, account) = (&self.memory, &mut self.account);
                // Boxed, so that a goal which never asks does not carry a request's state.
                match model {
                    Model::SystemOne(model) => Box::pin(model.advise(endpoint, situation, memory, account)).await,
                    Model::Chat(model) => Box::pin(model.advise(endpoint, situation, account)).await,
                }
                .map_err(
                    |fault| if fault == Fault::InvalidKey && endpoint.key.is_none() { Fault::NoKey } else { fault },
                )
                .inspect_err(|&fault| {
                    if fault == Fault::InvalidKey {
                        memory.note_refusal(endpoint);
                    }
                })
            };
            match outcome {
                Ok(advice) => {
                    self.account.engine = Some(endpoint.kind.engine());
                    return Some(advice);
                }
                Err(fault) => {
                    self.account.add_fault(endpoint.kind, fault);
                    self.models.remove(0);
                }
            }
        }
    }

    pub fn account(&self) -> Account {
        self.account.clone()
    }
}

fn escalate(reason: impl Into<String>) -> Advice {
    Advice { step: Step::Escalate { reason: reason.into() }, confidence: 0.0, is_irreversible: false }
}

/// A number from 0 to 1.
fn probability(value: &serde_json::Value) -> Option<f64> {
    value.as_f64().filter(|number| (0.0..=1.0).contains(number))
}
