//! Whoever waits for a call: they hear its news, and may be able to put its questions to a person.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use tabclaw_protocol::consent::{Choice, Prompt};

/// `None` if the person gave no answer. Dropping it withdraws the question.
pub type Asking = Pin<Box<dyn Future<Output = Option<Choice>> + Send>>;

#[derive(Clone)]
pub struct Attendant {
    pub progress: Arc<dyn Fn(String) + Send + Sync>,
    pub asker: Option<Arc<dyn Fn(Prompt) -> Asking + Send + Sync>>,
    /// Adds up how long the person has taken to answer, for a caller with a time limit of its own.
    pub waited_ms: Option<Arc<AtomicU64>>,
}

impl Attendant {
    pub fn nobody() -> Self {
        Self { progress: Arc::new(drop), asker: None, waited_ms: None }
    }
}
