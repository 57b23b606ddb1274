//! `browser_debugger_control`. A reply always says whether the page is paused; a call that is cut short lets it go on.

use serde_json::{Value, json};
use tabclaw_protocol::evidence::{Debug, DebugStep};
use tabclaw_protocol::probe::{Command, DEBUGGING_MINUTES, Probe};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use super::paused;
use super::places::not_found;
use super::shelf::{EXPRESSION, Shelf, is_web, spot};
use super::text::{Spot, from_one, outside};
use crate::json::{items, merge, pick, text};
use crate::recorder::Access;
use crate::{Outcome, Study};

const EVALUATION_MS: u32 = 5000;
const MOST_BREAKPOINTS: usize = 100;
const HOW_TO_GO_ON: &str =
    "browser_debugger_control with action resume lets it go on, and stop removes every breakpoint too";

struct Debugger<'a> {
    study: &'a Study<'a>,
    asked: &'a Debug,
    /// The driver's last word: `{result, paused, debugging, breakpoints}`.
    state: Value,
    /// What the action itself has to tell.
    answer: Value,
    limits: Vec<String>,
}

pub fn debug(study: &Study, asked: &Debug) -> Outcome<Value> {
    let mut debugger = Debugger { study, asked, state: Value::Null, answer: json!({}), limits: Vec::new() };
    debugger.act().and_then(|()| debugger.report()).map_err(|fault| match fault.kind {
        FaultKind::Cancelled | FaultKind::Timeout => {
            let mut has_ended = false;
            study.desk.tidy(&mut || has_ended = study.probe(Probe::EndDebugging).is_ok());
            let fate =
                if has_ended { "Every breakpoint was removed, and the page goes on" } else { "The page may be paused" };
            Fault { cause: format!("{}. {fate}", fault.cause), ..fault }
        }
        _ if debugger.is_paused() => {
            Fault { next: format!("{}. The page is paused: {HOW_TO_GO_ON}", fault.next), ..fault }
        }
        _ => {
            study.desk.tidy(&mut || drop(debugger.end_if_idle()));
            fault
        }
    })
}

impl Debugger<'_> {
    fn is_paused(&self) -> bool {
        self.state["paused"].is_object()
    }

    fn breakpoints(&self) -> &[Value] {
        items(&self.state["breakpoints"])
    }

    fn look(&mut self, wait_ms: u32) -> Outcome<()> {
        self.study.probe(Probe::Debug { command: None, wait_ms }).map(|state| self.state = state)
    }

    fn send(&mut self, method: &str, params: Value, wait_ms: u32) -> Outcome<Value> {
        let command = Some(Command { method: method.into(), params, ..Command::default() });
        // The driver may have begun, even if the command fails.
        self.state["debugging"] = true.into();
        self.state = self.study.probe(Probe::Debug { command, wait_ms })?;
        Ok(self.state["result"].take())
    }

    fn end(&mut self) -> Outcome<()> {
        self.study.probe(Probe::EndDebugging).map(|_| self.state = json!({}))
    }

    /// With nothing to wait for, a `debugger` statement must not freeze the page.
    fn end_if_idle(&mut self) -> Outcome<()> {
        let is_idle = self.state["debugging"] == true && !self.is_paused() && self.breakpoints().is_empty();
        if is_idle { self.end() } else { Ok(()) }
    }

    fn needs<'v>(&self, name: &str, value: &'v Option<String>) -> Outcome<&'v str> {
        let missing = || Fault::bad_arguments(format!("{} needs {name}", self.asked.action.word()), "Pass it");
        value.as_deref().filter(|value| !value.trim().is_empty()).ok_or_else(missing)
    }

    fn must_be_paused(&self, wanted: bool) -> Outcome<()> {
        let word = self.asked.action.word();
        match (self.is_paused(), wanted) {
            (false, true) => Err(Fault::new(
                FaultKind::Unusable,
                format!("The page is not paused, which {word} needs"),
                "Set a breakpoint and make the page reach it; browser_eval runs script in a running page",
            )),
            (true, false) => {
                Err(Fault::new(FaultKind::Breakpoint, format!("{word} needs a running page"), "Resume first"))
            }
            _ => Ok(()),
        }
    }

    fn act(&mut self) -> Outcome<()> {
        let (asked, wait_ms) = (self.asked, self.asked.wait_ms);
        match asked.action {
            DebugStep::Stop => return self.end(),
            DebugStep::Snapshot => return self.look(wait_ms),
            _ => self.look(0)?,
        }
        match asked.action {
            DebugStep::Stop | DebugStep::Snapshot => {}
            DebugStep::Pause => self.pause()?,
            DebugStep::Resume if !self.is_paused() => self.limits.push("the page was not paused".into()),
            DebugStep::Resume => self.resume(wait_ms)?,
            DebugStep::StepOver | DebugStep::StepInto | DebugStep::StepOut => {
                self.must_be_paused(true)?;
                // It may wait for a promise, so debugging stays on.
                return self.send(&format!("Debugger.{}", asked.action.word()), json!({}), wait_ms).map(drop);
            }
            DebugStep::PauseOnExpression => self.enter(self.needs("expression", &asked.expression)?)?,
            DebugStep::SetBreakpoint => self.set().and_then(|_| self.trigger())?,
            DebugStep::SetXhrBreakpoint => {
                self.add("DOMDebugger.setXHRBreakpoint", json!({ "url": asked.url.as_deref().unwrap_or_default() }))?;
                self.answer["breakpointId"] = json!(self.breakpoints().last().map(|it| &it["id"]));
                self.trigger()?;
            }
            DebugStep::RemoveBreakpoint | DebugStep::RemoveXhrBreakpoint => self.remove(&self.named_breakpoint()?)?,
            DebugStep::ProbeBreakpoint => self.probe()?,
            DebugStep::Evaluate => self.evaluate(self.needs("expression", &asked.expression)?)?,
        }
        self.end_if_idle()
    }

    fn pause(&mut self) -> Outcome<()> {
        if !self.is_paused() {
            self.send("Debugger.pause", json!({}), self.asked.wait_ms)?;
        }
        if !self.is_paused() {
            // This is how Chrome takes back a pause that is still to come.
            self.send("Debugger.setBreakpointsActive", json!({ "active": false }), 0)?;
            self.send("Debugger.setBreakpointsActive", json!({ "active": true }), 0)?;
            let limit = format!("no script ran within {} ms, so the pause was called off", self.asked.wait_ms);
            self.limits.extend((!self.is_paused()).then_some(limit));
        }
        Ok(())
    }

    fn resume(&mut self, wait_ms: u32) -> Outcome<()> {
        self.send("Debugger.resume", json!({}), if self.breakpoints().is_empty() { 0 } else { wait_ms }).map(drop)
    }

    /// Runs an expression until it ends or pauses. It gets a name, since code without one is stepped over.
    fn run(&mut self, expression: &str, wait_ms: u32) -> Outcome<()> {
        self.must_be_paused(false)?;
        let params = json!({ "expression": format!("{expression}\n//# sourceURL={EXPRESSION}") });
        let told = self.send("Runtime.evaluate", params, wait_ms)?;
        self.answer["expressionThrew"] = paused::thrown(self.study, &told).into();
        Ok(())
    }

    fn trigger(&mut self) -> Outcome<()> {
        match self.asked.expression.as_deref().filter(|expression| !expression.trim().is_empty()) {
            Some(expression) => self.run(expression, self.asked.wait_ms),
            None => self.look(self.asked.wait_ms),
        }
    }

    /// Pauses at the expression's own `debugger` statement, or else just before it.
    fn enter(&mut self, expression: &str) -> Outcome<()> {
        if expression.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == "debugger") {
            return self.run(expression, self.asked.wait_ms);
        }
        self.run(&format!("debugger;\n{expression}"), self.asked.wait_ms)?;
        if self.is_paused() {
            self.send("Debugger.stepOver", json!({}), self.asked.wait_ms.max(1000))?;
        }
        Ok(())
    }

    /// The address of each script that holds the place which the caller names, and the place in it.
    fn places(&self, shelf: &Shelf) -> Outcome<Vec<(String, Spot)>> {
        let (asked, part) = (self.asked, self.needs("url", &self.asked.url)?);
        let place = (asked.line_number - 1, asked.column_number - 1);
        let (scripts, is_near) =
            (shelf.named(&None, &asked.url)?, |script: &&super::Script| script.told["session"].is_null());
        let mut places = match scripts.first() {
            Some(_) if !scripts.iter().any(is_near) => {
                let cause = "That script runs in a cross-site frame, which the debugger does not cover";
                return Err(Fault::new(FaultKind::Unusable, cause, "Open the frame's address in the tab"));
            }
            Some(script) => vec![(script.url.clone(), place)],
            None if is_web(part) && shelf.access(part) == Access::Open => vec![(part.into(), place)],
            None => {
                let originals = shelf.originals(&Vec::from_iter(shelf.listed().filter(is_near)), part)?;
                let generated = originals.iter().filter_map(|it| {
                    Some((it.script.url.clone(), outside(it.script.start, it.map.generated(it.file, place)?)))
                });
                generated.collect()
            }
        };
        places.dedup();
        if places.is_empty() {
            return Err(not_found(format!("{} has no code at or after line {}", cited(part), asked.line_number)));
        }
        if asked.condition.is_some() && places.iter().any(|(url, _)| shelf.hidden.contains(url)) {
            let cause = "A closed frame runs that script too, and would run the condition";
            return Err(Fault::new(FaultKind::Refused, cause, "Leave the condition out"));
        }
        // A condition is script, in every frame that has the file.
        let frames = shelf.scripts.iter().filter(|script| places.iter().any(|(url, _)| *url == script.url));
        for script in frames.filter(|script| is_near(script) && is_web(&script.origin)) {
            self.study.desk.require(tabclaw_protocol::consent::Grant::Script, &script.origin)?;
        }
        Ok(places)
    }

    fn add(&mut self, method: &str, params: Value) -> Outcome<Value> {
        if self.breakpoints().len() >= MOST_BREAKPOINTS {
            let cause = format!("There are {MOST_BREAKPOINTS} breakpoints, which is the limit");
            return Err(Fault::new(FaultKind::TooLarge, cause, "Remove some"));
        }
        self.send(method, params, 0)
    }

    /// Gives the breakpoints that it made. One at the same place is replaced.
    fn set(&mut self) -> Outcome<Vec<Value>> {
        let (shelf, mut made) = (Shelf::open(self.study)?, Vec::new());
        for (url, (line, column)) in self.places(&shelf)? {
            let mut params = json!({ "url": url, "lineNumber": line, "columnNumber": column });
            let same = self.breakpoints().iter().find(|it| pick(it, "url lineNumber columnNumber") == params).cloned();
            if let Some(same) = same {
                if self.asked.action == DebugStep::ProbeBreakpoint {
                    self.limits.push(format!("{} was there already, and stays as it was", text(&same["id"])));
                    continue;
                }
                self.remove(&same)?;
            }
            params["condition"] = self.asked.condition.as_deref().unwrap_or_default().into();
            let told = self.add("Debugger.setBreakpointByUrl", params)?;
            made.extend(self.breakpoints().last().cloned());
            let Some(at) = told["locations"].get(0) else {
                self.limits
                    .push("no loaded code is at that place; the breakpoint waits for a script that has some".into());
                continue;
            };
            let mut place = json!({ "url": self.study.shown_url(&url), "scriptId": at["scriptId"] });
            merge(&mut place, from_one(spot(&at["lineNumber"], &at["columnNumber"])));
            self.answer["setAt"] = shelf.call(&place)?;
        }
        self.answer["breakpointId"] = json!(made.first().map(|it| &it["id"]));
        Ok(made)
    }

    fn named_breakpoint(&self) -> Outcome<Value> {
        let (asked, all) = (self.asked, self.breakpoints());
        let found = if asked.action == DebugStep::RemoveXhrBreakpoint && asked.breakpoint_id.is_none() {
            all.iter().find(|it| it["breakpointId"].is_null() && it["url"] == asked.url.as_deref().unwrap_or_default())
        } else {
            let id = self.needs("breakpointId", &asked.breakpoint_id)?;
            all.iter().find(|it| it["id"] == id)
        };
        found
            .cloned()
            .ok_or_else(|| Fault::new(FaultKind::NotFound, "There is no such breakpoint", "Action snapshot lists them"))
    }

    fn remove(&mut self, breakpoint: &Value) -> Outcome<()> {
        match breakpoint["breakpointId"].is_string() {
            true => self.send("Debugger.removeBreakpoint", pick(breakpoint, "breakpointId"), 0).map(drop),
            false => self.send("DOMDebugger.removeXHRBreakpoint", pick(breakpoint, "url"), 0).map(drop),
        }
    }

    /// Stops once, looks, and lets the page go on.
    fn probe(&mut self) -> Outcome<()> {
        self.must_be_paused(false)?;
        let made = self.set()?;
        let seen = self.trigger().and_then(|()| self.view());
        made.iter().try_for_each(|breakpoint| self.remove(breakpoint))?;
        if self.is_paused() {
            self.resume(0)?;
        }
        let seen = seen?;
        merge(&mut self.answer, json!({ "breakpointId": null, "hit": seen.is_some(), "seen": seen }));
        Ok(())
    }

    fn evaluate(&mut self, expression: &str) -> Outcome<()> {
        self.must_be_paused(true)?;
        let shelf = Shelf::open(self.study)?;
        let call = paused::chosen(&shelf, &self.state["paused"], self.asked.frame_index)?.0["callFrameId"].clone();
        let params = json!({
            "callFrameId": call, "expression": expression, "generatePreview": true, "silent": true,
            "timeout": EVALUATION_MS, "objectGroup": "backtrace",
        });
        let failed = |cause| Fault::new(FaultKind::Script, cause, "Correct it; what it did before failing stays done");
        let told = self.send("Debugger.evaluateOnCallFrame", params, 0).map_err(|fault| match fault {
            _ if fault.cause.contains("terminated") => {
                failed(format!("The expression was stopped after {EVALUATION_MS} ms"))
            }
            fault => fault,
        })?;
        if let Some(thrown) = paused::thrown(self.study, &told) {
            return Err(failed(format!("The expression threw {}", cited(&thrown))));
        }
        self.answer["evaluation"] = paused::evaluation(&shelf, expression, &told)?;
        self.limits.extend(shelf.limits());
        Ok(())
    }

    fn view(&mut self) -> Outcome<Option<Value>> {
        if !self.is_paused() {
            return Ok(None);
        }
        let shelf = Shelf::open(self.study)?;
        let view = paused::view(&shelf, &self.state["paused"], self.asked.frame_index)?;
        self.limits.extend(shelf.limits());
        Ok(Some(view))
    }

    fn listed_breakpoints(&self) -> Outcome<Vec<Value>> {
        let shelf = (!self.breakpoints().is_empty()).then(|| Shelf::open(self.study)).transpose()?;
        let row = |breakpoint: &Value| {
            let (mut row, url) =
                (json!({ "breakpointId": breakpoint["id"] }), self.study.shown_url(text(&breakpoint["url"])));
            let Some(shelf) = shelf.as_ref().filter(|_| breakpoint["breakpointId"].is_string()) else {
                row["requestUrlContains"] = url.into();
                return Ok(row);
            };
            let mut place = from_one(spot(&breakpoint["lineNumber"], &breakpoint["columnNumber"]));
            place["url"] = url.into();
            merge(&mut row, pick(&shelf.call(&place)?, "source url line column"));
            row["condition"] = json!(breakpoint["condition"].as_str().filter(|condition| !condition.is_empty()));
            Ok(row)
        };
        self.breakpoints().iter().map(row).collect()
    }

    fn report(&mut self) -> Outcome<Value> {
        let mut answer = json!({ "action": self.asked.action.word(), "paused": self.is_paused() });
        merge(&mut answer, self.answer.take());
        if self.asked.action != DebugStep::Evaluate {
            merge(&mut answer, self.view()?.unwrap_or_default());
            answer["breakpoints"] = self.listed_breakpoints()?.into();
        }
        let ending = format!("Debugging ends by itself after {DEBUGGING_MINUTES} minutes without such a call");
        let state = match self.is_paused() {
            true => Some(format!("the page is paused: {HOW_TO_GO_ON}. {ending}")),
            false => (self.state["debugging"] == true).then(|| {
                format!("the page runs, and will pause at a breakpoint, a debugger statement or an unfinished step, until action stop. {ending}")
            }),
        };
        answer["limits"] = state.into_iter().chain(self.limits.drain(..)).collect();
        Ok(answer)
    }
}
