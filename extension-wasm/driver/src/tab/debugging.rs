//! An agent's breakpoints, and the ways in which they end, so that no page stays frozen for good.

use std::rc::Rc;

use futures_util::future::{FutureExt, LocalBoxFuture};
use serde_json::{Value, json};
use tabclaw_engine::traffic::origin_of;
use tabclaw_protocol::probe::DEBUGGING_MINUTES;

use super::Tab;

const IDLE_MS: f64 = DEBUGGING_MINUTES as f64 * 60_000.0;

pub(crate) struct Debugging {
    /// The site that script was granted for.
    origin: String,
    attended: f64,
    /// Each has an `id`, its command's parameters, and Chrome's `breakpointId` unless it is for requests.
    pub breakpoints: Vec<Value>,
    made: u32,
}

impl Debugging {
    /// Keeps the list of breakpoints in step with a command that succeeded.
    pub fn follow(&mut self, method: &str, params: &Value, result: &Value) {
        if method.ends_with("XHRBreakpoint") {
            self.breakpoints.retain(|it| it["breakpointId"].is_string() || it["url"] != params["url"]);
        }
        match method {
            "Debugger.removeBreakpoint" => self.breakpoints.retain(|it| it["breakpointId"] != params["breakpointId"]),
            "Debugger.setBreakpointByUrl" | "DOMDebugger.setXHRBreakpoint" => {
                self.made += 1;
                let mut breakpoint = params.clone();
                breakpoint["id"] = format!("b{}", self.made).into();
                breakpoint["breakpointId"] = result["breakpointId"].clone();
                self.breakpoints.push(breakpoint);
            }
            _ => {}
        }
    }
}

impl Tab {
    /// Notes that an agent is still at it. With `begins`, breakpoints are switched on if they were off.
    pub(crate) fn attend_debugging(self: &Rc<Self>, begins: bool) {
        let attended = self.debugger.now();
        self.live_mut().debugging.iter_mut().for_each(|debugging| debugging.attended = attended);
        if !begins || self.live().debugging.is_some() {
            return;
        }
        let origin = origin_of(&self.url()).into();
        self.live_mut().debugging = Some(Debugging { origin, attended, breakpoints: Vec::new(), made: 0 });
        let send = |method, params| drop(self.debugger.send(None, method, params));
        // Tabclaw's own scripts have no address, and a step must not end in one.
        send("Debugger.setBlackboxPatterns", json!({ "patterns": [], "skipAnonymous": true }));
        send("Debugger.setBreakpointsActive", json!({ "active": true }));
        let tab = self.clone();
        self.debugger.spawn(Box::pin(async move {
            let left_ms = || Some(tab.live().debugging.as_ref()?.attended + IDLE_MS - tab.debugger.now());
            while let Some(ms) = left_ms() {
                if ms > 0.0 { tab.debugger.sleep(ms).await } else { drop(tab.end_debugging()) }
            }
        }));
    }

    /// Removes every breakpoint and lets the page go on, whether or not it is awaited.
    pub(crate) fn end_debugging(&self) -> LocalBoxFuture<'static, ()> {
        let Some(ended) = self.live_mut().debugging.take() else { return Box::pin(async {}) };
        for breakpoint in ended.breakpoints.iter().filter(|it| it["breakpointId"].is_null()) {
            drop(self.debugger.send(None, "DOMDebugger.removeXHRBreakpoint", json!({ "url": breakpoint["url"] })));
        }
        drop(self.debugger.send(None, "Debugger.disable", json!({})));
        self.live_mut().pause = None;
        // Chrome names them again.
        self.live_mut().scripts.iter_mut().for_each(|scripts| scripts.retain(|it| it["session"].is_string()));
        self.notify();
        self.enable_debugger(None).map(drop).boxed_local()
    }

    /// On another site the gate may refuse the very call that would let the page go on.
    pub(super) fn keep_debugging_to_its_site(&self) {
        let url = self.url();
        if self.live().debugging.as_ref().is_some_and(|debugging| debugging.origin != origin_of(&url)) {
            drop(self.end_debugging());
        }
    }
}
