//! Seeing one job through: its progress, its questions to the gate, its cancellation and its deadline.

use std::sync::Arc;
use std::time::Duration;

use tabclaw_protocol::Fault;
use tabclaw_protocol::wire::{Done, Job, ToWorker};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::gate::Inquiry;
use crate::worker::{JobEvent, Worker};

/// How long past its deadline, or its cancellation, a worker has to answer. The tab stays locked meanwhile.
const GRACE: Duration = Duration::from_secs(3);

pub async fn watch(
    inquiry: Arc<Inquiry>,
    worker: Arc<Worker>,
    job: Job,
    cancel: &CancellationToken,
) -> Result<Done, Fault> {
    let (id, deadline) = (job.id, Duration::from_millis(job.deadline_ms.into()));
    let mut events = worker.start(job)?;
    let mut backstop = Instant::now() + deadline + GRACE;
    let mut is_cancelled = false;
    // Dropped with the job, which takes its prompts off the person's screen.
    let mut questions = JoinSet::new();
    loop {
        tokio::select! {
            event = events.recv() => match event {
                Some(JobEvent::Done(done)) => return Ok(*done),
                Some(JobEvent::Progress(message)) => (inquiry.attendant.progress)(message),
                Some(JobEvent::Ask { id, question }) => {
                    let (inquiry, mut answer) = (inquiry.clone(), Answer { worker: worker.clone(), id, outcome: Err(Fault::cancelled()) });
                    questions.spawn(async move {
                        let began = Instant::now();
                        answer.set(inquiry.answer(&question).await);
                        began.elapsed()
                    });
                }
                None => return Err(Fault::outcome_unknown("the link to the browser broke during the call")),
            },
            // The time that the person takes is not the job's.
            Some(Ok(took)) = questions.join_next(), if !is_cancelled => backstop += took,
            () = cancel.cancelled(), if !is_cancelled => {
                is_cancelled = true;
                backstop = Instant::now() + GRACE;
                worker.outbox.tell(&ToWorker::Cancel { job: id });
                questions.shutdown().await;
            }
            () = sleep_until(backstop), if is_cancelled || questions.is_empty() => {
                if is_cancelled {
                    return Err(Fault::cancelled());
                }
                worker.outbox.tell(&ToWorker::Cancel { job: id });
                return Err(Fault::outcome_unknown(format!("the browser did not answer within {} s", deadline.as_secs())));
            }
        }
    }
}

/// Sent when it is dropped, since a navigation that waits for it would otherwise hang for ever.
struct Answer {
    worker: Arc<Worker>,
    id: u64,
    outcome: Result<serde_json::Value, Fault>,
}

impl Answer {
    fn set(&mut self, outcome: Result<serde_json::Value, Fault>) {
        self.outcome = outcome;
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        self.worker.outbox.tell(&ToWorker::Answer { question: self.id, outcome: self.outcome.clone() });
    }
}
