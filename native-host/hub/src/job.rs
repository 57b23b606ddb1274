//! Seeing one job through: its progress, its questions to the gate, its cancellation and its deadline.

use std::sync::Arc;
use std::time::Duration;

use tabclaw_link::Progress;
use tabclaw_protocol::wire::{Job, ToWorker};
use tabclaw_protocol::{Fault, Reply};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::Hub;
use crate::gate::Rules;
use crate::worker::{JobEvent, Worker};

/// How long past its deadline, or its cancellation, a worker has to answer. The tab stays locked meanwhile.
const GRACE: Duration = Duration::from_secs(3);

pub struct Watch<'a> {
    pub hub: &'a Arc<Hub>,
    pub rules: Rules,
    pub progress: &'a Progress,
    pub cancel: &'a CancellationToken,
}

impl Watch<'_> {
    pub async fn run(self, worker: Arc<Worker>, job: Job) -> Result<Reply, Fault> {
        let (id, deadline) = (job.id, Duration::from_millis(job.deadline_ms.into()));
        let mut events = worker.start(job)?;
        let mut backstop = Instant::now() + deadline + GRACE;
        let mut is_cancelled = false;
        loop {
            tokio::select! {
                event = events.recv() => match event {
                    Some(JobEvent::Done(reply)) => return Ok(reply),
                    Some(JobEvent::Progress(message)) => (self.progress)(message),
                    Some(JobEvent::Ask { id, question }) => {
                        let (hub, rules, worker) = (self.hub.clone(), self.rules.clone(), worker.clone());
                        tokio::spawn(async move {
                            let refusal = hub.gate.answer(&rules, &question).await.err();
                            worker.outbox.tell(&ToWorker::Answer { question: id, refusal });
                        });
                    }
                    None => return Err(Fault::outcome_unknown("the link to the browser broke during the call")),
                },
                () = self.cancel.cancelled(), if !is_cancelled => {
                    is_cancelled = true;
                    backstop = backstop.min(Instant::now() + GRACE);
                    worker.outbox.tell(&ToWorker::Cancel { job: id });
                }
                () = sleep_until(backstop) => {
                    if is_cancelled {
                        return Err(Fault::cancelled());
                    }
                    worker.outbox.tell(&ToWorker::Cancel { job: id });
                    return Err(Fault::outcome_unknown(format!("the browser did not answer within {} s", deadline.as_secs())));
                }
            }
        }
    }
}
