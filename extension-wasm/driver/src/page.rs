//! A tab as one call sees it. Every wait here ends when the call is stopped, the tab is lost or a dialog opens.

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::rc::Rc;

use futures_util::future::{Either, select};
use serde_json::{Value, json};
use tabclaw_engine::line::{Line, Style};
use tabclaw_protocol::consent::Deed;
use tabclaw_protocol::text::{address, cited, clipped, quoted};
use tabclaw_protocol::{Fault, FaultKind, Index};

use crate::foresight::Foresight;
use crate::stuck::{Suspects, stopped_script};
use crate::tab::{Dialog, Live};
use crate::{Caller, Outcome, Tab};

/// A page that has not answered for this long is given up on.
pub(crate) const HUNG_MS: f64 = 12_000.0;
/// A page that answers within this time is not stuck in a script.
pub(crate) const ANSWER_MS: f64 = 200.0;

/// Keeps a short limit from spinning while the person is asked.
const LEAST_EXTENSION_MS: f64 = 10.0;

pub struct Page {
    pub tab: Rc<Tab>,
    pub(crate) caller: Rc<dyn Caller>,
    stopped: RefCell<Option<Fault>>,
    /// The caller's own script is running, under a time limit of its own.
    pub(crate) runs_own_script: Cell<bool>,
    pub(crate) works_while_paused: Cell<bool>,
    /// What the person last approved in this call.
    pub(crate) approved: Cell<Option<Deed>>,
    /// The gate did not let the latest press through.
    pub(crate) is_held: Cell<bool>,
    pub(crate) foresight: RefCell<Foresight>,
}

impl Page {
    pub fn new(tab: Rc<Tab>, caller: Rc<dyn Caller>) -> Self {
        tab.caller.replace(Some(caller.clone()));
        let (stopped, runs_own_script, works_while_paused, approved, is_held, foresight) = Default::default();
        Self { tab, caller, stopped, runs_own_script, works_while_paused, approved, is_held, foresight }
    }

    /// Makes every wait end with `why`, so that the tool can still say how far it got.
    pub fn stop(&self, why: Fault) {
        self.stopped.replace(Some(why));
        self.tab.notify();
    }

    pub(crate) fn now(&self) -> f64 {
        self.tab.debugger.now()
    }

    fn obstacle(&self, live: &Live) -> Option<Fault> {
        let pause = || {
            let next = "Input that was sent stays sent; look, step or resume with browser_debugger_control";
            (live.pause.is_some() && !self.works_while_paused.get())
                .then(|| Fault::new(FaultKind::Breakpoint, "The page is paused in the debugger", next))
        };
        self.stopped.borrow().clone().or(live.lost.clone()).or(live.dialog.as_ref().map(Dialog::fault)).or_else(pause)
    }

    pub(crate) fn check(&self) -> Outcome<()> {
        self.obstacle(&self.tab.live()).map_or(Ok(()), Err)
    }

    pub(crate) async fn guarded<T>(&self, work: impl Future<Output = T>) -> Outcome<T> {
        match select(pin!(self.tab.until(|live| self.obstacle(live))), pin!(work)).await {
            Either::Left((fault, _)) => Err(fault),
            Either::Right((done, _)) => Ok(done),
        }
    }

    /// The same, for work that an open dialog does not hinder.
    pub(crate) async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Outcome<T> {
        let stop = self.tab.until(|live| self.stopped.borrow().clone().or(live.lost.clone()));
        match select(pin!(stop), pin!(work)).await {
            Either::Left((fault, _)) => Err(fault),
            Either::Right((done, _)) => Ok(done),
        }
    }

    /// The time without what the call has spent waiting for the gate. Limits on loading are kept by this clock.
    pub(crate) fn own_time(&self) -> f64 {
        self.now() - self.caller.asked_ms()
    }

    /// `None` if the time ran out first.
    pub(crate) async fn within<T>(&self, ms: f64, work: impl Future<Output = T>) -> Outcome<Option<T>> {
        self.drop_foresight();
        let limit = async {
            let end = self.own_time() + ms;
            self.tab.debugger.sleep(ms).await;
            while end - self.own_time() > 1.0 {
                self.tab.debugger.sleep((end - self.own_time()).max(LEAST_EXTENSION_MS)).await;
            }
        };
        Ok(match self.guarded(select(pin!(work), pin!(limit))).await? {
            Either::Left((done, _)) => Some(done),
            Either::Right(_) => None,
        })
    }

    /// Whether `test` came true in time.
    pub(crate) async fn wait_until(&self, ms: f64, test: impl Fn(&Live) -> bool) -> Outcome<bool> {
        Ok(self.within(ms, self.tab.until(|live| test(live).then_some(()))).await?.is_some())
    }

    pub(crate) async fn pause(&self, ms: f64) -> Outcome<()> {
        self.drop_foresight();
        if ms > 0.0 { self.guarded(self.tab.debugger.sleep(ms)).await } else { self.check() }
    }

    pub(crate) async fn send(&self, session: Option<&str>, method: &str, params: Value) -> Outcome<Value> {
        self.check()?;
        self.answer(self.tab.debugger.send(session, method, params)).await
    }

    /// Sends a command whose answer does not matter.
    pub(crate) fn post(&self, method: &str, params: Value) {
        drop(self.tab.debugger.send(None, method, params));
    }

    /// Waits for something that the page's main thread must answer.
    pub(crate) async fn answer<T>(&self, pending: impl Future<Output = Outcome<T>>) -> Outcome<T> {
        match self.within(HUNG_MS, pending).await? {
            Some(answer) => answer.map_err(|fault| self.check().err().unwrap_or(fault)),
            None => Err(match self.guarded(self.tab.stop_stuck(ANSWER_MS, Suspects::Any)).await? {
                Some(name) => stopped_script(&name),
                None => {
                    let cause = format!("The page did not answer for {} s", HUNG_MS / 1000.0);
                    Fault::new(FaultKind::Timeout, cause, "Read it before repeating anything, or close its tab")
                }
            }),
        }
    }

    pub(crate) fn show(&self, line: &Line) -> Index {
        self.tab.memory().registry.show(line)
    }

    /// The line in full, under its index.
    pub(crate) fn written(&self, line: &Line) -> String {
        format!("{} {}", self.show(line), line.body(Style { most_letters: Some(200), ..Style::default() }))
    }

    pub(crate) fn heading(&self, title: &str, url: &str) -> String {
        format!("tab {} {} {}", self.tab.id, quoted(&clipped(title, 150)), address(url))
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.tab.caller.borrow_mut().take_if(|caller| Rc::ptr_eq(caller, &self.caller));
    }
}

impl Dialog {
    pub(crate) fn fault(&self) -> Fault {
        let words =
            if self.kind == "beforeunload" { "asking whether to leave the page".into() } else { cited(&self.message) };
        Fault::new(
            FaultKind::DialogOpen,
            format!("A dialog is open: {} {words}", self.kind),
            "Answer it with chrome_handle_dialog",
        )
    }

    pub(crate) fn data(&self) -> Value {
        json!({ "type": self.kind, "message": self.message, "defaultPrompt": self.default_prompt })
    }
}
