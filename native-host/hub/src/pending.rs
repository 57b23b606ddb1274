//! The prompts that wait for an answer over one connection.

use std::collections::HashMap;
use std::sync::Mutex;

use tabclaw_link::locked;
use tabclaw_protocol::consent::Choice;
use tokio::sync::oneshot;

use crate::worker::next_job_id;

#[derive(Default)]
pub struct Pending(Mutex<HashMap<u64, oneshot::Sender<Option<Choice>>>>);

impl Pending {
    /// A new id, and the answer to it.
    pub fn open(&self) -> (u64, impl Future<Output = Option<Choice>> + Send + use<>) {
        let (id, (sender, receiver)) = (next_job_id(), oneshot::channel());
        let mut waiting = locked(&self.0);
        waiting.retain(|_, sender| !sender.is_closed());
        waiting.insert(id, sender);
        (id, async { receiver.await.ok().flatten() })
    }

    pub fn settle(&self, id: u64, choice: Option<Choice>) {
        locked(&self.0).remove(&id).map(|sender| sender.send(choice));
    }

    /// Leaves them all unanswered.
    pub fn clear(&self) {
        locked(&self.0).clear();
    }
}
