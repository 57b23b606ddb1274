//! One evidence call's means: its profile, and the steps that tools are made of.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabclaw_protocol::declare::Param;
use tabclaw_protocol::probe::{Command, Probe};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::json::text;
use crate::redact::Redactor;
use crate::store::{Profile, Store};
use crate::{Desk, Outcome};

pub struct Study<'a> {
    pub desk: &'a dyn Desk,
    pub store: &'a Store,
    pub profile: Arc<Profile>,
}

/// A tool's arguments with their defaults, for a tool that builds on it: `usual(Listing::params())`.
pub fn usual<T: DeserializeOwned + Default>(params: Vec<Param>) -> T {
    tabclaw_protocol::tools::with_defaults(params)
}

pub fn checked(mut reply: Reply) -> Outcome<Reply> {
    reply.fault.take().map_or(Ok(reply), Err)
}

/// One part of a larger answer, which goes on without it. Only a cancellation ends the whole.
pub fn part(tool: &str, outcome: Outcome<Value>) -> Outcome<Value> {
    outcome.or_else(|fault| match fault.kind {
        FaultKind::Cancelled => Err(fault),
        _ => Ok(json!({ "unavailable": true, "tool": tool, "error": fault.to_string() })),
    })
}

/// Undoes something when it is dropped, even if the call has been cancelled.
#[must_use]
pub struct Tidying<'a> {
    desk: &'a dyn Desk,
    work: Option<Box<dyn FnMut() + 'a>>,
}

impl Tidying<'_> {
    /// There is nothing left to undo.
    pub fn forget(mut self) {
        self.work = None;
    }
}

impl Drop for Tidying<'_> {
    fn drop(&mut self) {
        self.work.iter_mut().for_each(|work| self.desk.tidy(work));
    }
}

impl Study<'_> {
    /// Take this before switching something on: a step that is cancelled may still have run.
    pub fn finally<'a, T>(&'a self, undo: impl Fn() -> Outcome<T> + 'a) -> Tidying<'a> {
        Tidying { desk: self.desk, work: Some(Box::new(move || drop(undo()))) }
    }

    /// Runs the caller's JavaScript, if there is any, under the grant that all script needs.
    pub fn trigger(&self, code: &Option<String>) -> Outcome<()> {
        let mut code = code.iter().filter(|code| !code.trim().is_empty());
        code.try_for_each(|code| {
            self.call("chrome_javascript", json!({ "code": code, "maxOutputBytes": 100 })).map(drop)
        })
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Outcome<Reply> {
        checked(self.desk.call(tool, arguments))
    }

    /// The data has the tab's `url` and `tabId` too.
    pub fn probe(&self, probe: Probe) -> Outcome<Value> {
        checked(self.desk.probe(probe)).map(|reply| reply.data)
    }

    /// Any DevTools command, in the top frame. The gate checks the tab's site; what the answer holds of other
    /// sites is for the caller to check, with [`Desk::may_see`].
    pub fn cdp(&self, method: &str, params: Value) -> Outcome<Value> {
        self.command(Command { method: method.into(), params, ..Command::default() })
    }

    pub fn command(&self, command: Command) -> Outcome<Value> {
        self.probe(Probe::Command(command)).map(|mut data| data["result"].take())
    }

    /// The tab's address, with any credentials that it holds. Its site has passed the gate.
    pub fn page_url(&self) -> Outcome<String> {
        self.probe(Probe::Targets).map(|targets| text(&targets["url"]).into())
    }

    pub fn has_tab(&self) -> bool {
        self.desk.seat(&self.profile.name).is_some()
    }

    pub fn is_capturing(&self) -> bool {
        self.desk.capture(&self.profile.name).is_some()
    }

    /// Brings the journals up to date, and says what they lack.
    pub fn journals(&self) -> Outcome<Vec<String>> {
        self.desk.drain().map(|()| self.profile.limits(self.is_capturing()))
    }

    pub fn pause(&self, ms: u32) -> Outcome<()> {
        self.desk.wait(Box::pin(std::future::pending()), Duration::from_millis(ms.into())).map(drop)
    }

    /// Waits for something that does not pass through the desk, such as an answer on the browser's own connection.
    pub fn wait_for<T>(&self, what: &str, seconds: u64, work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
        let outcome = RefCell::new(None);
        self.desk.wait(Box::pin(async { drop(outcome.replace(Some(work.await))) }), Duration::from_secs(seconds))?;
        outcome.into_inner().unwrap_or_else(|| {
            Err(Fault::new(FaultKind::Timeout, format!("{what} took longer than {seconds} s"), "Try again"))
        })
    }

    /// `work` holds the profile's lock, so it must not call the desk.
    pub fn redact<T>(&self, work: impl FnOnce(&mut Redactor) -> T) -> T {
        work(&mut self.profile.state().redactor)
    }

    pub fn shown_url(&self, url: &str) -> String {
        self.redact(|redactor| redactor.url(url))
    }

    /// Saves an answer in the folder `kind`, or at the caller's path, and gives its full path.
    pub fn save(&self, given: Option<&str>, kind: &str, name: &str, value: &Value) -> Outcome<String> {
        let mut value = value.clone();
        crate::json::each_text(&mut value, &mut |text| self.desk.scrub(text));
        self.profile.folder.save_json(given, kind, name, &value).map(|path| shown_path(&path))
    }
}

pub fn shown_path(path: &Path) -> String {
    path.display().to_string()
}
