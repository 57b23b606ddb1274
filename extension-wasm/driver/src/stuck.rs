//! Finds a script that keeps a page from answering, names it and stops it.
//!
//! Chrome refuses `Runtime.terminateExecution` to extensions. So the script is paused, and ended as it resumes.

use std::pin::pin;

use futures_util::future::{Either, join_all, select};
use serde_json::{Value, json};
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::{Fault, FaultKind};

use crate::tab::{Stage, text_of};
use crate::{Page, Tab};

/// A call that ends sooner than this costs the page no probe.
const PROBE_EVERY_MS: f64 = 1000.0;
/// A script of the page's that has not yielded for this long is taken to be endless.
const ENDLESS_MS: f64 = 4000.0;
/// A running script pauses at once. A page that does not is busy with something else, such as layout.
const PAUSING_MS: f64 = 1000.0;

/// Which scripts may be stopped.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Suspects {
    /// Those loaded from an address. Reading a huge page also takes long, and has none.
    Loaded,
    Any,
}

/// A pause that was asked for. However the wait for it ends, the page is not left paused.
struct Halt<'a> {
    tab: &'a Tab,
    session: Option<String>,
    ends_script: bool,
}

impl Drop for Halt<'_> {
    fn drop(&mut self) {
        if self.tab.live_mut().halts.remove(&self.session) == Some(true) {
            let params = json!({ "terminateOnResume": self.ends_script });
            drop(self.tab.debugger.send(self.session.as_deref(), "Debugger.resume", params));
        }
    }
}

impl Tab {
    pub(crate) fn on_paused(&self, session: Option<&str>, told: &Value) {
        let mut live = self.live_mut();
        if let Some(is_paused) = live.halts.get_mut(&session.map(str::to_owned)) {
            *is_paused = true;
        } else if live.debugging.is_some() && session.is_none() {
            live.pause = Some(told.clone());
        } else if told["reason"] == "other" && told["hitBreakpoints"][0].is_null() {
            // A `debugger` statement, or a pause that came too late. The person's own breakpoints are left alone.
            drop(self.debugger.send(session, "Debugger.setBreakpointsActive", json!({ "active": false })));
            drop(self.debugger.send(session, "Debugger.resume", json!({})));
        }
    }

    /// Stops the script of every frame that does not answer within `patience_ms`, and names one.
    pub(crate) async fn stop_stuck(&self, patience_ms: f64, suspects: Suspects) -> Option<String> {
        let stops = self.sessions().into_iter().map(|session| self.stop_stuck_in(session, patience_ms, suspects));
        join_all(stops).await.into_iter().flatten().next()
    }

    async fn stop_stuck_in(&self, session: Option<String>, patience_ms: f64, suspects: Suspects) -> Option<String> {
        let send = |method, params| self.debugger.send(session.as_deref(), method, params);
        // A page is silent for good reason during a dialog or a navigation.
        let excused = || {
            self.until(|live| {
                let is_silent = live.dialog.is_some() || live.lost.is_some() || live.stage == Stage::Fetching;
                (is_silent || live.pause.is_some() || live.halts.contains_key(&session)).then_some(())
            })
        };
        let mut probe = send("Runtime.getIsolateId", json!({}));
        if let Either::Left(_) = select(select(&mut probe, pin!(excused())), self.debugger.sleep(patience_ms)).await {
            return None;
        }
        self.live_mut().halts.insert(session.clone(), false);
        let mut halt = Halt { tab: self, session: session.clone(), ends_script: false };
        drop(send("Debugger.pause", json!({})));
        let paused = self.until(|live| (live.halts.get(&session) == Some(&true)).then_some(()));
        if let Either::Right(_) = select(pin!(paused), select(probe, self.debugger.sleep(PAUSING_MS))).await {
            return None;
        }
        // The pause's own frames carry no address. Those of an exception raised on top of them do.
        let raised = send("Runtime.evaluate", json!({ "expression": "throw 0", "silent": true })).await.ok()?;
        let name = name_of(&raised["exceptionDetails"]["stackTrace"]["callFrames"]);
        halt.ends_script = name.is_some() || suspects == Suspects::Any;
        halt.ends_script.then(|| name.unwrap_or_else(|| "with no address".into()))
    }
}

/// The innermost function that was loaded from an address.
fn name_of(frames: &Value) -> Option<String> {
    let frame = frames.as_array()?.iter().find(|frame| frame["url"].as_str().is_some_and(|url| !url.is_empty()))?;
    let function = text_of(&frame["functionName"]);
    let function = if function.is_empty() { function } else { cited(&function) + " " };
    Some(format!("{function}at {} line {}", address(&text_of(&frame["url"])), frame["lineNumber"].as_u64()? + 1))
}

pub(crate) fn stopped_script(name: &str) -> Fault {
    let cause = format!("The script {name} kept the page from answering, and was stopped");
    Fault::new(FaultKind::Timeout, cause, "The tab is kept: read it before repeating anything")
}

impl Page {
    /// Runs beside a call, and ends only when it has stopped an endless script.
    pub async fn watch_for_endless_script(&self) -> Fault {
        loop {
            self.tab.debugger.sleep(PROBE_EVERY_MS).await;
            if !self.runs_own_script.get()
                && let Some(name) = self.tab.stop_stuck(ENDLESS_MS, Suspects::Loaded).await
            {
                return stopped_script(&name);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_named_by_its_innermost_frame_with_an_address() {
        let frame = |name, url| json!({ "functionName": name, "url": url, "lineNumber": 2 });
        let named = |frames: &[Value]| name_of(&json!(frames));
        let (own, page) = (frame("wrapper", ""), frame("spin", "https://a.test/app.js"));
        assert_eq!(named(&[own.clone(), page]).unwrap(), "\"spin\" at https://a.test/app.js line 3");
        assert_eq!(named(&[frame("", "https://a.test/")]).unwrap(), "at https://a.test/ line 3");
        assert_eq!(named(&[own]), None);
    }
}
