//! What a caller has switched on in a tab, and what it has gathered: a capture, a trace, emulation, the page's tools.

use std::rc::Rc;

use serde_json::{Value, json};
use tabclaw_engine::emulation::{Setting, VIEWPORT};
use tabclaw_engine::trace::Trace;
use tabclaw_engine::traffic::Capture;

use super::Tab;

const MOST_STYLE_SHEETS: usize = 5000;
const MOST_PAGE_TOOLS: usize = 1000;
const MOST_TOOL_ANSWERS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TraceStage {
    Recording,
    /// Chrome is handing the events over.
    Ending,
    Ended,
    /// The debugger let go first, so there are no events.
    Lost,
}

pub(crate) struct Tracing {
    pub trace: Trace,
    pub stage: TraceStage,
    /// The tab's tick at the start, by which a timer knows its own trace.
    pub tick: u64,
    pub top: String,
    pub stops_itself: bool,
    pub without_cache: bool,
}

/// The script that tells pages an emulated place.
pub(crate) struct PlaceScript {
    pub identifier: Value,
    /// Gives a document its own functions back.
    pub undo: String,
}

#[derive(Default)]
pub(crate) struct Recordings {
    pub capture: Option<Capture>,
    pub bodies_awaited: usize,
    pub tracing: Option<Tracing>,
    /// Chrome names them only while an evidence tool, or a raw command, has its CSS domain on.
    pub style_sheets: Vec<Value>,
    pub settings: Vec<Setting>,
    /// Raw commands whose effect lasts only while the debugger is attached.
    pub raw_settings: Vec<String>,
    pub place_script: Option<PlaceScript>,
    pub page_tools: Vec<Value>,
    pub tool_answers: Vec<Value>,
}

impl Recordings {
    /// The debugger has let go. What was gathered can still be asked for.
    pub(super) fn cut_off(&mut self, now: f64) {
        *self = Self { capture: self.capture.take(), tracing: self.tracing.take(), ..Self::default() };
        if let Some(capture) = self.capture.as_mut().filter(|capture| capture.ended_by(now).is_none()) {
            capture.was_cut_off = true;
        }
        if let Some(tracing) = self.tracing.as_mut().filter(|tracing| tracing.stage != TraceStage::Ended) {
            tracing.stage = TraceStage::Lost;
        }
    }
}

impl Tab {
    /// Whether something is switched on that would end if the debugger let go.
    pub fn is_recording_or_emulating(&self) -> bool {
        let on = &self.memory().recordings;
        on.capture.as_ref().is_some_and(|capture| capture.ended_by(self.debugger.now()).is_none())
            || on.tracing.as_ref().is_some_and(|tracing| tracing.stage == TraceStage::Recording)
            || !on.settings.is_empty()
            || !on.raw_settings.is_empty()
            || self.live().tap.is_some()
            || self.live().debugging.is_some()
    }

    /// Whether a call is running in the tab.
    pub fn is_busy(&self) -> bool {
        self.caller.borrow().is_some()
    }

    pub(super) fn overhear(self: &Rc<Self>, session: Option<&str>, method: &str, params: &Value) {
        let on = &mut self.memory().recordings;
        let items = |name: &str| params[name].as_array().into_iter().flatten().cloned();
        match (method, &mut on.tracing) {
            ("Tracing.dataCollected", Some(tracing)) => items("value").for_each(|event| tracing.trace.add(event)),
            ("Tracing.tracingComplete", Some(tracing)) => {
                tracing.stage = TraceStage::Ended;
                tracing.trace.is_partial |= params["dataLossOccurred"] == true;
            }
            ("CSS.styleSheetAdded", _) if on.style_sheets.len() < MOST_STYLE_SHEETS => {
                let kept = ["styleSheetId", "frameId", "sourceURL", "origin", "startLine", "length"];
                on.style_sheets.push(kept.into_iter().map(|name| (name, params["header"][name].clone())).collect());
            }
            ("CSS.styleSheetRemoved", _) => on.style_sheets.retain(|it| it["styleSheetId"] != params["styleSheetId"]),
            ("Page.frameNavigated", _) => on.style_sheets.retain(|it| it["frameId"] != params["frame"]["id"]),
            ("WebMCP.toolsAdded", _) => {
                on.page_tools.extend(items("tools"));
                on.page_tools.truncate(MOST_PAGE_TOOLS);
            }
            ("WebMCP.toolResponded", _) => {
                on.tool_answers.push(params.clone());
                on.tool_answers.drain(..on.tool_answers.len().saturating_sub(MOST_TOOL_ANSWERS));
            }
            ("Target.attachedToTarget", _) if params["targetInfo"]["type"] == "iframe" => {
                on.settings.iter().for_each(|setting| self.apply_in_frame(params["sessionId"].as_str(), setting));
            }
            _ if on.capture.as_mut().is_some_and(|capture| capture.hear(self.debugger.now(), method, params)) => {
                on.bodies_awaited += 1;
                self.fetch_body(session, params["requestId"].clone());
            }
            _ => {}
        }
    }

    /// Chrome drops a body when the page is left, so it is fetched at once.
    fn fetch_body(self: &Rc<Self>, session: Option<&str>, id: Value) {
        let (tab, answer) =
            (self.clone(), self.debugger.send(session, "Network.getResponseBody", json!({ "requestId": id })));
        self.debugger.spawn(Box::pin(async move {
            let answer = answer.await.unwrap_or_default();
            let mut memory = tab.memory();
            memory.recordings.bodies_awaited = memory.recordings.bodies_awaited.saturating_sub(1);
            memory.recordings.capture.iter_mut().for_each(|capture| capture.keep_body(&id, &answer));
            drop(memory);
            tab.notify();
        }));
    }

    /// A cross-site frame takes its viewport from the page, and must be told the rest.
    pub(crate) fn apply_in_frame(&self, session: Option<&str>, setting: &Setting) {
        for (method, params) in setting.commands.iter().filter(|_| setting.topic != VIEWPORT) {
            drop(self.debugger.send(session, method, params.clone()));
        }
    }

    /// Runs a script in the page's own world, in each frame of the top frame's process.
    pub(crate) fn run_in_frames(&self, script: &str) {
        let live = self.live();
        for context in live.frames.values().filter(|frame| frame.session.is_none()).flat_map(|frame| &frame.main) {
            let params = json!({ "expression": script, "uniqueContextId": context.unique });
            drop(self.debugger.send(None, "Runtime.evaluate", params));
        }
    }

    pub(crate) fn remove_place_script(&self) {
        let Some(script) = self.memory().recordings.place_script.take() else { return };
        let identifier = json!({ "identifier": script.identifier });
        drop(self.debugger.send(None, "Page.removeScriptToEvaluateOnNewDocument", identifier));
        self.run_in_frames(&script.undo);
    }

    /// Ends the trace that began at `tick`, if it is still recording.
    pub(crate) fn end_trace(&self, tick: u64) {
        let mut memory = self.memory();
        let is_it = |tracing: &&mut Tracing| tracing.tick == tick && tracing.stage == TraceStage::Recording;
        let Some(tracing) = memory.recordings.tracing.as_mut().filter(is_it) else { return };
        tracing.stage = TraceStage::Ending;
        drop(self.debugger.send(None, "Tracing.end", json!({})));
        if tracing.without_cache {
            drop(self.debugger.send(None, "Network.setCacheDisabled", json!({ "cacheDisabled": false })));
        }
    }
}
