//! A relay's connection: the hub's end of the conversation with one worker.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use serde::Deserialize;
use tabclaw_link::frame::{Frame, Outbox};
use tabclaw_link::socket::Reader;
use tabclaw_link::{Caller, locked, random_hex};
use tabclaw_protocol::consent::{Choice, Prompt};
use tabclaw_protocol::wire::{Done, FromWorker, Hello, Job, Question, ToWorker};
use tabclaw_protocol::{Fault, FaultKind, TabId, VERSION};
use tokio::io::AsyncBufReadExt;
use tokio::sync::mpsc;

use crate::browser::{Browser, Link};
use crate::browsers::ARRIVAL_WAIT;
use crate::pending::Pending;
use crate::{Hub, profiles};

/// How long an extension that was told to reload has to go, and then to come back.
const RELOAD_WAIT: Duration = Duration::from_secs(10);

pub const MISMATCH_REMEDY: &str = "Run `tabclaw stop` and `tabclaw install`, then reload the extension in \
    chrome://extensions, from the folder that install names";

pub enum JobEvent {
    Progress(String),
    Ask { id: u64, question: Question },
    Done(Box<Done>),
}

pub struct Worker {
    pub outbox: Outbox,
    version: String,
    pub build: String,
    pub product: String,
    pub has_windows: bool,
    prompts: Pending,
    /// A job stays until its `Done`, even if its caller has left, since that tells which tabs it opened.
    jobs: Mutex<HashMap<u64, RunningJob>>,
    /// The sessions that this worker has heard of.
    sessions: Mutex<HashSet<String>>,
}

struct RunningJob {
    session: String,
    label: String,
    named_tab: Option<TabId>,
    events: mpsc::UnboundedSender<JobEvent>,
}

/// Each hub starts somewhere else, so that a reply to its predecessor cannot pass for one to it.
pub fn next_job_id() -> u64 {
    static LAST: LazyLock<AtomicU64> = LazyLock::new(|| u64::from_str_radix(&random_hex(3), 16).unwrap_or(0).into());
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

impl Worker {
    pub fn check_version(&self) -> Result<(), Fault> {
        if self.version == VERSION {
            return Ok(());
        }
        let cause = format!("The extension is version {}, and this Tabclaw is {VERSION}", self.version);
        Err(Fault::new(FaultKind::NoBrowser, cause, MISMATCH_REMEDY))
    }

    /// Sends a job. Its events end without a `Done` if the link breaks.
    pub fn start(&self, job: Job) -> Result<mpsc::UnboundedReceiver<JobEvent>, Fault> {
        self.check_version()?;
        let (events, receiver) = mpsc::unbounded_channel();
        let (id, running) = (
            job.id,
            RunningJob {
                session: job.holding.session.clone(),
                label: job.label.clone(),
                named_tab: job.named_tab,
                events,
            },
        );
        self.outbox.send(&ToWorker::Run(Box::new(job)))?;
        locked(&self.sessions).insert(running.session.clone());
        locked(&self.jobs).insert(id, running);
        Ok(receiver)
    }

    /// Shows a prompt in the extension's window, until it is answered or the future is dropped.
    pub async fn prompt(self: Arc<Self>, prompt: Prompt) -> Option<Choice> {
        struct Shown<'a>(&'a Worker, u64);
        impl Drop for Shown<'_> {
            fn drop(&mut self) {
                self.0.outbox.tell(&ToWorker::Withdraw { id: self.1 });
            }
        }
        let (id, choice) = self.prompts.open();
        let _shown = Shown(&self, id);
        self.outbox.tell(&ToWorker::Prompt { id, prompt });
        choice.await
    }

    pub fn knows(&self, session: &str) -> bool {
        locked(&self.sessions).contains(session)
    }

    /// Whether the worker had heard of the session.
    pub fn forget(&self, session: &str) -> bool {
        locked(&self.sessions).remove(session)
    }

    fn deliver(&self, job: u64, event: JobEvent) -> bool {
        locked(&self.jobs).get(&job).is_some_and(|running| running.events.send(event).is_ok())
    }
}

pub async fn serve(hub: Arc<Hub>, mut reader: Reader, outbox: Outbox, ticket: Option<String>, pid: Option<u32>) {
    let hello = loop {
        let Ok(Some(frame)) = Frame::read(&mut reader).await else { return };
        // Anything before it was meant for the previous hub.
        if let Ok(FromWorker::Hello(hello)) = frame.parse() {
            break hello;
        }
    };
    let arrive = || hub.browsers.personal_arrived(&hello, profiles::name_of(&hub.home, &hello), pid);
    if ticket.is_none() && hub.wants_reload(&hello) && reloads(&hub, &arrive(), &mut reader, &outbox).await {
        return;
    }
    let browser = match ticket {
        None => Some(arrive()),
        Some(ticket) => hub.browsers.with_ticket(&ticket),
    };
    let Some(browser) = browser else {
        // A previous hub's browser, on its way out. Hanging up would only make its relay call again.
        return drop(tokio::io::copy(&mut reader, &mut tokio::io::sink()).await);
    };
    let worker = Worker {
        outbox,
        version: hello.version.clone(),
        build: hello.build.clone(),
        product: hello.product.clone(),
        has_windows: hello.has_windows,
        prompts: Pending::default(),
        jobs: Mutex::default(),
        sessions: Mutex::default(),
    };
    let conversation = Conversation { hub, browser, worker: Arc::new(worker) };
    conversation.begin(hello);
    while let Ok(Some(frame)) = Frame::read(&mut reader).await {
        conversation.hear(frame).await;
    }
    conversation.end();
    let holdings = locked(&conversation.browser.holdings).all();
    for holding in holdings {
        conversation.hub.evidence.note_gap(holding.session).await;
    }
}

/// Tells the extension to reload, and keeps calls waiting meanwhile. `false` if this worker stays all the same.
async fn reloads(hub: &Hub, browser: &Browser, reader: &mut Reader, outbox: &Outbox) -> bool {
    hub.log.note(format_args!("{} told to reload", browser.name()));
    hub.browsers.expect_back(browser, RELOAD_WAIT * 2);
    outbox.tell(&ToWorker::Reload {});
    let has_gone = matches!(tokio::time::timeout(RELOAD_WAIT, reader.fill_buf()).await, Ok(Ok([]) | Err(_)));
    hub.browsers.expect_back(browser, RELOAD_WAIT);
    has_gone
}

struct Conversation {
    hub: Arc<Hub>,
    browser: Arc<Browser>,
    worker: Arc<Worker>,
}

impl Conversation {
    fn begin(&self, hello: Hello) {
        let Self { hub, browser, worker } = self;
        for holding in hello.holdings {
            if Caller::process_of(&holding.session).is_some_and(has_exited) {
                worker.outbox.tell(&ToWorker::Release { session: holding.session });
                continue;
            }
            locked(&hub.sessions).adopt(&holding.session, Instant::now());
            locked(&browser.holdings).adopt(holding);
        }
        let holdings = locked(&browser.holdings).all();
        locked(&worker.sessions).extend(holdings.iter().map(|holding| holding.session.clone()));
        if !holdings.is_empty() && worker.check_version().is_ok() {
            worker.outbox.tell(&ToWorker::Remember { holdings });
        }
        if let Ok(policy) = hub.policy.current()
            && worker.check_version().is_ok()
        {
            worker.outbox.tell(&ToWorker::Mode { mode: policy.mode() });
        }
        hub.sessions_changed.notify_one();
        browser.link.send_replace(Link::Up(worker.clone()));
        hub.log.note(format_args!("{} connected", browser.name()));
    }

    async fn hear(&self, frame: Frame) {
        let Self { hub, browser, worker } = self;
        match frame.parse() {
            Ok(FromWorker::Done(done)) => self.finish(*done),
            Ok(FromWorker::Progress { job, message }) => drop(worker.deliver(job, JobEvent::Progress(message))),
            Ok(FromWorker::Ask { id, job, question }) => {
                if !worker.deliver(job, JobEvent::Ask { id, question }) {
                    worker.outbox.tell(&ToWorker::Answer { question: id, outcome: Err(Fault::cancelled()) });
                }
            }
            Ok(FromWorker::Overheard(batch)) => hub.evidence.hear(batch).await,
            Ok(FromWorker::TabClosed { tab }) => locked(&browser.holdings).tab_closed(tab),
            Ok(FromWorker::Chosen { id, choice }) => worker.prompts.settle(id, choice),
            Ok(FromWorker::Popup { id, request }) => {
                let (hub, browser, worker) = (hub.clone(), browser.clone(), worker.clone());
                tokio::spawn(async move {
                    let outcome = hub.serve_popup(&browser, request).await;
                    worker.outbox.tell(&ToWorker::Answer { question: id, outcome });
                });
            }
            Ok(FromWorker::Hello(_) | FromWorker::Summon {}) => {}
            Err(error) => {
                hub.log.note(format_args!("{} sent a frame that cannot be read", browser.name()));
                if let Ok(Outline { done }) = frame.parse() {
                    let reply = Fault::outcome_unknown(format!("the browser's reply cannot be read ({error})")).into();
                    self.finish(Done { job: done.job, reply, ..Done::default() });
                }
            }
        }
    }

    fn finish(&self, done: Done) {
        let Some(job) = locked(&self.worker.jobs).remove(&done.job) else { return };
        if locked(&self.hub.sessions).is_alive(&job.session) {
            locked(&self.browser.holdings).record(&job.session, &done.changes, job.named_tab, done.url.clone());
            locked(&self.browser.holdings).name(&job.session, job.label);
        } else {
            self.worker.outbox.tell(&ToWorker::Release { session: job.session });
        }
        let _ = job.events.send(JobEvent::Done(done.into()));
    }

    fn end(&self) {
        let Self { hub, browser, worker } = self;
        locked(&worker.jobs).clear();
        worker.prompts.clear();
        // A new worker may have connected before the old one's end was noticed.
        if matches!(&*browser.link.borrow(), Link::Up(current) if Arc::ptr_eq(current, worker)) {
            browser.link.send_replace(Link::Awaited);
        }
        if !browser.is_managed() {
            hub.browsers.expect_back(browser, ARRIVAL_WAIT);
        }
        hub.log.note(format_args!("{} disconnected", browser.name()));
    }
}

/// As much of a `Done` as it takes to fail its job.
#[derive(Deserialize)]
struct Outline {
    done: JobOnly,
}

#[derive(Deserialize)]
struct JobOnly {
    job: u64,
}

#[cfg(unix)]
pub fn has_exited(pid: u32) -> bool {
    // SAFETY: signal 0 is never delivered; it only asks whether the process exists.
    i32::try_from(pid).is_ok_and(|pid| unsafe { libc::kill(pid, 0) } != 0)
}

/// The session is left to expire.
#[cfg(not(unix))]
pub fn has_exited(_: u32) -> bool {
    false
}
