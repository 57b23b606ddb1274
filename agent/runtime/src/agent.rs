//! What the tasks of one run share: the hub's client, the models, the tools and the person.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde_json::json;
use tabclaw_link::toolset::Tools;
use tabclaw_link::{Caller, Client, Home};
use tabclaw_protocol::text::clipped;
use tabclaw_protocol::{Fault, FaultKind};
use tabclaw_skills::Skills;
use tokio::sync::OnceCell;

use crate::history::Entry;
use crate::ledger::{Ledger, Usage};
use crate::model::Models;
use crate::route::{self, Device, Route, Start};
use crate::task::Task;
use crate::tools::{Hand, Servers, Toolbox};
use crate::{Event, Outcome, Person, Place, Session, Settings, Status, Step, toolsets, unaided};

/// A model with less gets fewer tools and rules, and no list of skills.
pub(crate) const SMALL_CONTEXT_TOKENS: usize = 8000;
const MAX_GOAL_BYTES: usize = 100_000;
const REPLY_CHARS_KEPT: usize = 2000;

/// The part of a context that is kept free for the answer.
pub(crate) fn answer_tokens(context: usize) -> usize {
    (context / 8).min(8000)
}

pub struct Agent {
    pub(crate) home: Home,
    pub(crate) client: Client,
    pub settings: Settings,
    pub(crate) person: Rc<dyn Person>,
    pub(crate) models: Models,
    pub(crate) skills: Skills,
    pub(crate) toolbox: Toolbox,
    /// It shrinks when a server says that a request does not fit.
    pub(crate) context_tokens: Cell<usize>,
    /// The hub's session may have a tab from before this task.
    pub(crate) has_tab: Cell<bool>,
    pub(crate) device: Device,
    servers: OnceCell<Servers>,
    steps: RefCell<Vec<Step>>,
    refused: RefCell<Vec<String>>,
}

impl Agent {
    /// Starts nothing. A skill or a recipe that cannot be read is reported to the person and left out.
    pub fn new(home: Home, caller: Caller, settings: Settings, person: Rc<dyn Person>) -> Self {
        let skills = Skills::load(&home, settings.folder.as_deref());
        let (sets, problems) = toolsets::load(&home);
        for problem in skills.problems().iter().chain(&problems).filter(|_| !settings.models.is_empty()) {
            person.tell(None, Event::Note(&problem.to_string()));
        }
        if let Some(model) = settings.models.iter().find(|model| model.is_from_folder) {
            let place = model.url.origin().ascii_serialization();
            person.tell(None, Event::Note(&format!("Pages go to the model at {place}, as this folder's .env says")));
        }
        // The goal loop's models would spend outside this run's account and caps.
        let has_tab = caller.lasting;
        let caller = Caller { without_models: !settings.models.is_empty(), ..caller };
        Self {
            device: Device { is_named: caller.device.is_some(), ..Device::default() },
            client: Client::new(home.clone(), caller),
            models: Models::new(&settings, Ledger::new(&home, settings.caps)),
            context_tokens: settings.context_tokens().into(),
            toolbox: Toolbox::new(sets),
            has_tab: has_tab.into(),
            servers: OnceCell::new(),
            steps: RefCell::default(),
            refused: RefCell::default(),
            home,
            settings,
            person,
            skills,
        }
    }

    /// The hub's tools in this agent's session, under the person's hooks.
    pub fn tools(&self) -> impl Tools {
        Hand::new(self, false)
    }

    /// Has the next tasks done there. An agent needs this or `--device` to reach a device.
    pub fn work_in(&self, place: Place) {
        self.device.place.replace(Some(place));
    }

    /// Fails, with the remedy, unless the Android device answers.
    pub async fn find_device(&self) -> Result<(), Fault> {
        route::named(&Hand::new(self, false), "").await.map(drop)
    }

    /// The model that gave the last answer.
    pub fn model(&self) -> Option<String> {
        self.models.last.borrow().clone()
    }

    /// Works on `goal`, or with none on the session's unfinished task, until it ends or `stop` does.
    pub async fn run(
        &self,
        session: &mut Session,
        goal: Option<&str>,
        max_steps: u32,
        stop: impl Future<Output = ()>,
    ) -> Outcome {
        self.models.ledger.run.set(Usage::default());
        let hand = Hand::new(self, false);
        if let Err(fault) = begin(session, goal) {
            return fault.into();
        }
        let work = async {
            let task = session.history.task().unwrap_or_default();
            let route = match Route::of(self, &hand, task).await {
                Ok(route) => route,
                Err(fault) => return fault.into(),
            };
            self.device.is_in_use.set(!matches!(route.start, Start::Browser));
            if self.settings.models.is_empty() {
                return unaided::pursue(self, &hand, task, route.start, max_steps).await;
            }
            if let Some(Err(fault)) = route.advice(&self.device).map(|text| session.add(Entry::Advice { text })) {
                return fault.into();
            }
            Task::new(self, &hand, session, None).pursue(max_steps).await
        };
        let interrupted =
            Fault::new(FaultKind::Cancelled, "Interrupted", "An action that was under way may have happened");
        let mut outcome = tokio::select! {
            outcome = Box::pin(work) => outcome,
            () = stop => Outcome::stopped(Status::Interrupted, interrupted),
        };
        if outcome.answer.is_empty() {
            outcome.answer = session.history.last_words().into();
        }
        hand.leave_webview().await;
        let end = Entry::End { status: outcome.status, url: hand.url.take() };
        if let Err(fault) = session.close_calls().and_then(|()| session.add(end)) {
            outcome.error.get_or_insert(fault);
        }
        Outcome {
            steps: self.steps.take(),
            refused: self.refused.take(),
            usage: self.models.ledger.run.get(),
            ..outcome
        }
    }

    /// Has the next task start in the tab that the person is looking at.
    pub async fn attach(&self) -> Result<(), Fault> {
        self.tools().call("chrome_attach_tab", json!({})).await.fault.map_or(Ok(()), Err)
    }

    /// Closes the tabs that it opened, which would pile up where nobody attends.
    pub async fn close_tabs(&self) {
        // The call would start a browser that the work never needed.
        if self.device.is_in_use.get() && !self.has_tab.get() {
            return;
        }
        Hand::new(self, false).send("chrome_close_tabs", json!({ "allManagedGroups": true })).await;
    }

    pub(crate) async fn servers(&self) -> &Servers {
        let report = |problem: String| self.person.tell(None, Event::Note(&problem));
        self.servers.get_or_init(|| Servers::connect(&self.settings.servers, report)).await
    }

    pub(crate) fn note_step(&self, step: Step) {
        self.person.tell(step.subagent, Event::Step(&step));
        self.steps.borrow_mut().push(Step { reply: clipped(&step.reply, REPLY_CHARS_KEPT), ..step });
    }

    pub(crate) fn note_refusal(&self, cause: &str) {
        let mut refused = self.refused.borrow_mut();
        if refused.iter().all(|known| known != cause) {
            refused.push(cause.into());
        }
    }
}

fn begin(session: &mut Session, goal: Option<&str>) -> Result<(), Fault> {
    let Some(goal) = goal.map(str::trim) else {
        let nothing = || Fault::bad_arguments("This session has no task to go on with", "Give a goal");
        session.unfinished().ok_or_else(nothing)?;
        let page = session
            .history
            .url
            .iter()
            .map(|url| format!(" The last page was {}.", tabclaw_protocol::text::address(url)));
        let text =
            format!("The task was stopped, and goes on now.{} Look again before you act.", String::from_iter(page));
        return session.add(Entry::Advice { text });
    };
    if goal.is_empty() || goal.len() > MAX_GOAL_BYTES {
        return Err(Fault::bad_arguments(
            format!("A goal has 1 to {MAX_GOAL_BYTES} bytes"),
            "Say what to do in a sentence",
        ));
    }
    session.add(Entry::Task { text: goal.into() })
}
