//! Stands in for the extension's worker: it joins the hub as a relay does, and speaks the same messages.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use serde_json::{Value, json};
use tabclaw_driver::{Outcome, Scripts};
use tabclaw_link::frame::{Frame, Outbox};
use tabclaw_link::messages::Greeting;
use tabclaw_link::{Home, home_fault, random_hex, socket};
use tabclaw_protocol::consent::Mode;
use tabclaw_protocol::wire::{FromWorker, Hello, Question, ToWorker};
use tabclaw_protocol::{Fault, FaultKind, VERSION};
use tokio::sync::oneshot;
use tokio::task::{LocalSet, spawn_local};

use crate::tabs::Tabs;
use crate::{Connection, Endpoint, jobs};

pub struct Settings {
    pub endpoint: Endpoint,
    pub home: Home,
    /// By which the hub knows this worker.
    pub ticket: String,
    /// Gives the text of one of the extension's files.
    pub file: fn(&str) -> String,
    /// The browser cannot open tabs, so a session works in the page that is shown.
    pub has_one_page: bool,
}

pub(crate) struct Worker {
    pub connection: Arc<Connection>,
    pub hub: Outbox,
    pub scripts: Rc<Scripts>,
    pub tabs: Tabs,
    pub has_one_page: bool,
    pub stoppers: RefCell<HashMap<u64, oneshot::Sender<Fault>>>,
    answers: RefCell<HashMap<u64, oneshot::Sender<Outcome<Value>>>>,
    last_question: Cell<u64>,
}

/// Runs the worker on a thread of its own, since the driver cannot leave one.
///
/// The future ends when the worker does. Dropping it ends the worker, and leaves the browser running.
pub fn start(settings: Settings) -> impl Future<Output = Result<(), Fault>> {
    let (mut ended, ending) = oneshot::channel();
    let broken = |error| Fault::new(FaultKind::Io, format!("Cannot start a thread: {error}"), "Try again");
    let thread = std::thread::Builder::new().stack_size(16 << 20).spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(broken);
        let outcome = runtime.and_then(|runtime| LocalSet::new().block_on(&runtime, run(settings, ended.closed())));
        let _ = ended.send(outcome);
    });
    async move {
        thread.map_err(broken)?;
        ending.await.unwrap_or_else(|_| Err(Fault::outcome_unknown("the browser's driver failed")))
    }
}

async fn run(settings: Settings, dismissed: impl Future<Output = ()>) -> Result<(), Fault> {
    let Settings { endpoint, home, ticket, file, has_one_page } = settings;
    let listener: Rc<RefCell<Weak<Worker>>> = Rc::default();
    let heard = listener.clone();
    let (connection, carry) =
        endpoint.open(move |event| heard.borrow().upgrade().into_iter().for_each(|worker| worker.hear(&event))).await?;
    let carry = spawn_local(carry);
    let (mut from_hub, to_hub) = socket::connect(&home).await.map_err(|error| home_fault("reach the hub", error))?;
    let texts: Vec<String> = Scripts::paths().iter().map(|path| file(path)).collect();
    let (tabs, stoppers, answers, last_question) = Default::default();
    let worker = Rc::new(Worker {
        connection,
        hub: Outbox::new(to_hub),
        scripts: Scripts::new(&texts, &random_hex(12)).into(),
        tabs,
        has_one_page,
        stoppers,
        answers,
        last_question,
    });
    listener.replace(Rc::downgrade(&worker));
    let serve = async {
        let version = worker.connection.send(None, "Browser.getVersion", json!({})).await?;
        let pages = json!({ "discover": true, "filter": [{ "type": "page" }] });
        worker.connection.send(None, "Target.setDiscoverTargets", pages).await?;
        worker.hub.tell(&Greeting::Relay { ticket: Some(ticket), browser_pid: None });
        let product = version["product"].as_str().unwrap_or_default().replace('/', " ");
        worker.hub.tell(&FromWorker::Hello(Hello { version: VERSION.into(), product, ..Hello::default() }));
        while let Ok(Some(frame)) = Frame::read(&mut from_hub).await {
            frame.parse().into_iter().for_each(|message| worker.obey(message));
        }
        Ok(())
    };
    let outcome = tokio::select! {
        outcome = serve => outcome,
        _ = carry => return Ok(()),
        () = dismissed => Ok(()),
    };
    worker.let_go(|_| true).await;
    outcome
}

impl Worker {
    fn obey(self: &Rc<Self>, message: ToWorker) {
        let worker = self.clone();
        match message {
            ToWorker::Run(job) => jobs::start(worker, *job),
            ToWorker::Cancel { job } => {
                self.stoppers.borrow_mut().remove(&job).map(|stopper| stopper.send(Fault::cancelled()));
            }
            ToWorker::Answer { question, outcome } => {
                self.answers.borrow_mut().remove(&question).map(|answer| answer.send(outcome));
            }
            ToWorker::Release { session } => drop(spawn_local(async move { worker.let_go(|it| it == session).await })),
            ToWorker::Mode { mode: Mode::Disabled } => drop(spawn_local(async move { worker.let_go(|_| true).await })),
            _ => {}
        }
    }

    pub async fn ask(&self, job: u64, question: Question) -> Outcome<Value> {
        let (id, (answer, answered)) = (self.last_question.replace(self.last_question.get() + 1), oneshot::channel());
        self.answers.borrow_mut().insert(id, answer);
        self.hub.tell(&FromWorker::Ask { id, job, question });
        answered.await.unwrap_or_else(|_| Err(Fault::cancelled()))
    }
}
