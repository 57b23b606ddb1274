//! A call in flight. Under the stateless revision it outlives its request while the person is asked.
//!
//! There the client repeats the request with the answer. The repeat joins the same call, so nothing is done twice.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use tabclaw_link::{Asking, Attendant, ToolCall, locked, random_hex};
use tabclaw_protocol::consent::{Choice, Prompt};
use tabclaw_protocol::{Fault, Reply};
use tokio::sync::{mpsc, oneshot};

use crate::{Backend, Lifecycle};

/// Longer than the hub waits for any answer.
const PARKING: Duration = Duration::from_secs(15 * 60);

pub type Answerer = oneshot::Sender<Option<Choice>>;

pub enum News {
    Progress(String),
    Ask(Prompt, Answerer),
    Done(Reply),
}

/// Dropping it cancels the call.
pub struct Flight {
    reply: Pin<Box<dyn Future<Output = Reply> + Send>>,
    news: mpsc::UnboundedReceiver<News>,
}

static PARKED: LazyLock<Mutex<HashMap<String, (Flight, Answerer)>>> = LazyLock::new(Mutex::default);

impl Flight {
    pub fn start(backend: Arc<impl Backend>, call: ToolCall, lifecycle: Lifecycle, can_ask: bool) -> Self {
        let (sender, news) = mpsc::unbounded_channel();
        let questions = sender.clone();
        let asker = move |prompt| -> Asking {
            let (answerer, answer) = oneshot::channel();
            let _ = questions.send(News::Ask(prompt, answerer));
            Box::pin(async move { answer.await.ok().flatten() })
        };
        let attendant = Attendant {
            progress: Arc::new(move |message| drop(sender.send(News::Progress(message)))),
            asker: can_ask.then(|| Arc::new(asker) as _),
            waited_ms: None,
        };
        Self { reply: Box::pin(async move { backend.call(call, lifecycle, attendant).await }), news }
    }

    pub async fn next(&mut self) -> News {
        tokio::select! {
            biased;
            reply = &mut self.reply => News::Done(reply),
            Some(news) = self.news.recv() => news,
        }
    }

    /// Gives the key by which the client comes back.
    pub fn park(self, answerer: Answerer) -> String {
        let key = random_hex(16);
        locked(&PARKED).insert(key.clone(), (self, answerer));
        let expired = key.clone();
        tokio::spawn(async move {
            tokio::time::sleep(PARKING).await;
            locked(&PARKED).remove(&expired);
        });
        key
    }

    pub fn resume(key: &str, choice: Option<Choice>) -> Result<Self, Fault> {
        let (flight, answerer) = locked(&PARKED)
            .remove(key)
            .ok_or_else(|| Fault::outcome_unknown("the call that this answers has ended"))?;
        let _ = answerer.send(choice);
        Ok(flight)
    }
}
