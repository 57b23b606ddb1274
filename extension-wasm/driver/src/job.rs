//! What every runner of the driver does around a job: its clock, its questions to the gate, and its end.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::pin::pin;
use std::rc::{Rc, Weak};

use futures_util::future::{Either, FutureExt, LocalBoxFuture, select};
use serde_json::Value;
use tabclaw_engine::traffic::origin_of;
use tabclaw_protocol::trail::{Input, Move};
use tabclaw_protocol::wire::{Done, Job, Question, TabChange};
use tabclaw_protocol::{Fault, FaultKind, Reply, TabId};

use crate::{Outcome, Page};

/// A stopped tool gets this long to say how far it got.
pub const UNWINDING_MS: f64 = 500.0;
/// How often a slow job is looked at, until it has a page to watch.
const PAGE_CHECK_MS: f64 = 500.0;
const MOST_TARGETS: usize = 100;
const MOST_MOVES: usize = 1000;
const LONGEST_VALUE_BYTES: usize = 20_000;

pub trait Clock {
    /// Milliseconds since 1970.
    fn now() -> f64;
    fn sleep(ms: f64) -> impl Future<Output = ()>;
}

/// The state of one job.
pub struct Course<C> {
    pub job: Job,
    cleared: RefCell<Vec<String>>,
    pub changes: RefCell<Vec<TabChange>>,
    targets: RefCell<Vec<String>>,
    moves: RefCell<Vec<Move>>,
    page: RefCell<Weak<Page>>,
    /// How many waits for the person are open, since when, and how long earlier ones took.
    waits: Cell<(u32, f64, f64)>,
    clock: PhantomData<C>,
}

/// While it lives, time counts against no limit.
pub struct Excuse<'a, C: Clock>(&'a Course<C>);

impl<C: Clock> Drop for Excuse<'_, C> {
    fn drop(&mut self) {
        let (open, since, earlier_ms) = self.0.waits.get();
        self.0.waits.set((open - 1, since, if open == 1 { self.0.asked_ms() } else { earlier_ms }));
    }
}

impl<C: Clock> Course<C> {
    pub fn new(job: Job) -> Self {
        let (changes, targets, moves, page, waits, clock) = Default::default();
        Self { cleared: job.cleared.clone().into(), job, changes, targets, moves, page, waits, clock }
    }

    /// The tab that the job is for, if it has one.
    pub fn tab(&self) -> Option<TabId> {
        self.job.named_tab.or(self.job.holding.current)
    }

    pub fn work_in(&self, page: Page) -> Rc<Page> {
        self.join_capture(&page.tab);
        let page = Rc::new(page);
        self.page.replace(Rc::downgrade(&page));
        page
    }

    pub fn join_capture(&self, tab: &crate::Tab) {
        tab.capture_for(self.job.is_captured.then_some(&self.job.holding.session));
    }

    pub fn excuse(&self) -> Excuse<'_, C> {
        let (open, since, earlier_ms) = self.waits.get();
        self.waits.set((open + 1, if open == 0 { C::now() } else { since }, earlier_ms));
        Excuse(self)
    }

    pub fn asked_ms(&self) -> f64 {
        let (open, since, earlier_ms) = self.waits.get();
        earlier_ms + if open > 0 { C::now() - since } else { 0.0 }
    }

    /// Puts a question to the gate by way of `send`, unless the job knows the answer.
    pub async fn ask<F>(&self, question: Question, send: impl FnOnce(Question) -> F) -> Outcome<Value>
    where
        F: Future<Output = Outcome<Value>>,
    {
        let origin = match &question {
            Question::Visit { url } | Question::Peek { url } if url == "about:blank" => return Ok(Value::Null),
            Question::Visit { url } | Question::Peek { url } => Some(origin_of(url).to_owned()),
            _ => None,
        };
        if origin.as_ref().is_some_and(|origin| self.cleared.borrow().contains(origin)) {
            return Ok(Value::Null);
        }
        let _asking = self.excuse();
        let answer = send(question).await?;
        self.cleared.borrow_mut().extend(origin.filter(|origin| origin.starts_with("http")));
        Ok(answer)
    }

    pub fn note_target(&self, title: String) {
        let mut targets = self.targets.borrow_mut();
        if targets.last() != Some(&title) && targets.len() < MOST_TARGETS {
            targets.push(title);
        }
    }

    pub fn note_move(&self, made: Move) {
        let mut moves = self.moves.borrow_mut();
        let other = |what: String| Move { tab: made.tab, ..Move::of(Input::Other, what) };
        match moves.len() {
            ..MOST_MOVES if made.value.len() > LONGEST_VALUE_BYTES => {
                moves.push(other(format!("a value of more than {LONGEST_VALUE_BYTES} bytes")))
            }
            ..MOST_MOVES => moves.push(made),
            MOST_MOVES => moves.push(other(format!("all after the first {MOST_MOVES} inputs of one call"))),
            _ => {}
        }
    }

    pub fn moves(&self) -> Vec<Move> {
        self.moves.borrow().clone()
    }

    /// Runs `work` until it ends, its deadline passes, its page loops for ever, or `stopped` says why to stop.
    pub async fn supervise(
        &self,
        mut work: LocalBoxFuture<'_, Outcome<Reply>>,
        stopped: impl Future<Output = Fault>,
    ) -> Outcome<Reply> {
        let deadline_ms = f64::from(self.job.deadline_ms);
        let late = async {
            let began = C::now();
            let left_ms = || began + deadline_ms + self.asked_ms() - C::now();
            while left_ms() > 0.0 {
                C::sleep(left_ms().max(PAGE_CHECK_MS)).await;
            }
            let cause = format!("The call did not finish within {} s", (deadline_ms / 1000.0).round());
            Fault::new(FaultKind::Timeout, cause, "Read the page to see how far it got")
        };
        let endless = async {
            loop {
                C::sleep(PAGE_CHECK_MS).await;
                let page = self.page.borrow().upgrade();
                if let Some(page) = page {
                    return page.watch_for_endless_script().await;
                }
            }
        };
        let (stopped, endless) = (pin!(stopped), pin!(endless));
        let stopped = select(stopped, endless).map(|why| why.factor_first().0);
        let why = match select(&mut work, select(pin!(late), stopped)).await {
            Either::Left((outcome, _)) => return outcome,
            Either::Right((why, _)) => why.factor_first().0,
        };
        let Some(page) = self.page.borrow().upgrade() else { return Err(why) };
        page.stop(why.clone());
        match select(work, pin!(C::sleep(UNWINDING_MS))).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) => Err(why),
        }
    }

    /// `url` is where the job left its tab.
    pub fn done(&self, mut reply: Reply, url: Option<String>) -> Box<Done> {
        if !self.job.wants_data {
            reply.data = Value::Null;
        }
        let (changes, targets) = (self.changes.borrow().clone(), self.targets.borrow().clone());
        Box::new(Done { job: self.job.id, reply, changes, url, targets, moves: self.moves() })
    }

    /// Answers a `Drain`, given every tab that the runner knows.
    pub async fn drain(&self, mut tabs: Vec<Rc<crate::Tab>>, stop: bool) -> Outcome<Reply> {
        tabs.retain(|tab| tab.captured_by().as_ref() == Some(&self.job.holding.session));
        futures_util::future::join_all(tabs.iter().map(|tab| tab.drain())).await;
        tabs.iter().filter(|_| stop).for_each(|tab| tab.capture_for(None));
        Ok(Reply::new("", serde_json::json!({ "tabs": tabs.iter().map(|tab| tab.id).collect::<Vec<_>>() })))
    }
}
