//! Keeps a tab's state in step with the debugger's events.

use std::rc::Rc;

use serde_json::{Value, json};
use tabclaw_protocol::wire::{EXTENSION_ID, Question};

use super::{Context, Dialog, Download, Frame, Happening, Live, Message, Stage, Tab, text_of};
use crate::world::FALLBACK_WORLD;

/// Documents whose place is remembered, for a step back through history.
const MOST_HOMES: usize = 500;
const MOST_GATHERED: usize = 5000;
/// What the main-world script logs in place of printing.
const PRINT_NOTICE: &str = "Tabclaw kept the print dialog closed";

impl Tab {
    /// Events come in floods while a page loads, so those that nothing here reads are not even parsed.
    pub fn hears(&self, method: &str) -> bool {
        match method {
            "Network.resourceChangedPriority" | "Network.policyUpdated" | "Page.screencastFrame" => false,
            "Debugger.scriptParsed" => self.live().scripts.is_some(),
            _ if method == "Network.dataReceived" || method.ends_with("ExtraInfo") => self.live().tap.is_some(),
            _ => true,
        }
    }

    pub fn on_event(self: &Rc<Self>, session: Option<&str>, method: &str, params: &Value) {
        let now = self.debugger.now();
        self.overhear(session, method, params);
        self.tap(session, method, params);
        crate::tools::demonstration::hear(self, method, params);
        if let Some((_, events)) = self.live_mut().listening.as_mut().filter(|(name, _)| name == method) {
            events.extend((events.len() < MOST_GATHERED).then(|| params.clone()));
        }
        match method {
            "Fetch.requestPaused" => return self.vet_navigation(params),
            "Debugger.paused" => self.on_paused(session, params),
            "Debugger.resumed" if session.is_none() => self.live_mut().pause = None,
            "Debugger.scriptParsed" => self.live_mut().add_script(session, params),
            "Target.attachedToTarget" => {
                let (child, target) = (text_of(&params["sessionId"]), &params["targetInfo"]);
                if target["type"] == "iframe" {
                    self.enable(Some(&child));
                    // The rest of this load is told to the new session, which has missed it.
                    self.live_mut().network.finish_documents(&text_of(&target["targetId"]));
                } else {
                    self.tap_worker(&child, target);
                }
                if params["waitingForDebugger"] == true {
                    drop(self.debugger.send(Some(&child), "Runtime.runIfWaitingForDebugger", json!({})));
                }
            }
            "Runtime.consoleAPICalled" if params["args"][0]["value"] == PRINT_NOTICE => self.note(Happening::Print),
            "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" => {
                let origin = self.live().origin_of_message(session, params);
                let message = Message { origin, ..Message::of(self.memory().tick(), params) };
                self.tap_message(session, &message);
                self.memory().console.record(message);
            }
            "Page.downloadWillBegin" => {
                let download =
                    Download { url: text_of(&params["url"]), name: text_of(&params["suggestedFilename"]), began: now };
                self.note(Happening::Download(download));
            }
            "Page.fileChooserOpened" => {
                let node = params["backendNodeId"].as_u64().unwrap_or_default();
                self.note(Happening::FileChooser { frame: text_of(&params["frameId"]), node });
            }
            "Inspector.targetCrashed" if session.is_none() => {
                self.live_mut().lost = Some(self.crashed());
            }
            _ if method.starts_with("Network.") => {
                let tick = self.memory().tick();
                let mut live = self.live_mut();
                live.network.record(tick, now, session, method, params);
                // A navigation that comes to nothing ends with no other sign while the old page is still loading.
                let is_dropped = method == "Network.loadingFailed"
                    && params["canceled"] == true
                    && params["requestId"] == live.next_loader;
                if is_dropped && live.stage == Stage::Fetching {
                    live.stage = Stage::Loaded;
                }
            }
            _ => {
                let commits = self.live().commits;
                self.live_mut().follow(now, session, method, params);
                if self.live().commits != commits {
                    self.forget_page();
                    self.keep_debugging_to_its_site();
                }
                if method == "Page.javascriptDialogOpening" && self.live().leaves_willingly {
                    self.agree_to_leave();
                }
            }
        }
        self.notify();
    }

    fn forget_page(&self) {
        let mut memory = self.memory();
        memory.console.turn_page();
        memory.frames_by_owner.clear();
        memory.last_picture = None;
        if memory.homes.len() > MOST_HOMES {
            memory.homes.clear();
        }
    }

    /// Redirects, links and scripts choose addresses that the caller never named, so each is put to the gate.
    fn vet_navigation(self: &Rc<Self>, paused: &Value) {
        // Fetches are paused only during `chrome_network_request`, for the sake of its redirects.
        let is_vetted = paused["resourceType"] == "Document" || paused["redirectedRequestId"].is_string();
        let caller = self.caller.borrow().clone().filter(|_| is_vetted);
        let is_top = paused["frameId"] == self.live().top;
        let (tab, id, url) = (self.clone(), paused["requestId"].clone(), text_of(&paused["request"]["url"]));
        self.debugger.spawn(Box::pin(async move {
            let verdict = match caller {
                Some(caller) if is_top => caller.admit(Question::Visit { url }).await,
                // A frame of any other site may load. It is read only once that is allowed.
                Some(caller)
                    if caller.ask(Question::Denied { urls: vec![url] }).await.is_ok_and(|it| it[0] == true) =>
                {
                    let blocked = json!({ "requestId": id, "errorReason": "BlockedByClient" });
                    return drop(tab.debugger.send(None, "Fetch.failRequest", blocked));
                }
                _ => Ok(()),
            };
            drop(match verdict {
                Ok(()) => tab.debugger.send(None, "Fetch.continueRequest", json!({ "requestId": id })),
                Err(fault) => {
                    tab.note(Happening::Refused(fault));
                    // An aborted navigation leaves the tab on the page that it was showing.
                    tab.debugger.send(None, "Fetch.failRequest", json!({ "requestId": id, "errorReason": "Aborted" }))
                }
            });
        }));
    }
}

impl Live {
    fn follow(&mut self, now: f64, session: Option<&str>, method: &str, params: &Value) {
        let is_top = session.is_none() && params["frameId"] == self.top;
        match method {
            "Runtime.executionContextCreated" => self.add_context(session, &params["context"]),
            "Runtime.executionContextDestroyed" => {
                let is_it = |context: &Option<Context>| {
                    context.as_ref().is_some_and(|context| params["executionContextUniqueId"] == context.unique)
                };
                for frame in self.frames.values_mut() {
                    if is_it(&frame.isolated) {
                        (frame.isolated, frame.injected) = (None, None);
                    }
                }
                self.frames.retain(|_, frame| !is_it(&frame.main));
            }
            "Runtime.executionContextsCleared" => self.frames.retain(|_, frame| frame.session.as_deref() != session),
            "Target.detachedFromTarget" => {
                self.frames.retain(|_, frame| frame.session.as_deref() != params["sessionId"].as_str());
                self.network.finish_session(params["sessionId"].as_str());
            }
            "Page.frameRequestedNavigation" if is_top && params["disposition"] == "currentTab" => {
                self.stage = Stage::Asked(now)
            }
            "Page.frameStartedNavigating" if is_top && !text_of(&params["navigationType"]).ends_with("ameDocument") => {
                (self.stage, self.next_loader) = (Stage::Fetching, text_of(&params["loaderId"]));
            }
            "Page.frameStartedLoading" if is_top && matches!(self.stage, Stage::Asked(_)) => {
                self.stage = Stage::Fetching
            }
            "Page.frameNavigated" if session.is_none() && params["frame"]["parentId"].is_null() => {
                let frame = &params["frame"];
                self.top = text_of(&frame["id"]);
                self.unreachable = frame["unreachableUrl"].is_string();
                self.url = if self.unreachable {
                    text_of(&frame["unreachableUrl"])
                } else {
                    text_of(&frame["url"]) + &text_of(&frame["urlFragment"])
                };
                self.stage = if params["type"] == "BackForwardCacheRestore" { Stage::Loaded } else { Stage::Committed };
                self.commits += 1;
                self.lost = None;
                self.loader = text_of(&frame["loaderId"]);
                self.network.turn_page(&self.loader);
                self.failed_frames.clear();
            }
            "Page.frameNavigated" if params["frame"]["unreachableUrl"].is_string() => {
                self.failed_frames.insert(text_of(&params["frame"]["id"]));
            }
            "Page.frameNavigated" => drop(self.failed_frames.remove(&text_of(&params["frame"]["id"]))),
            "Page.frameDetached" => drop(self.failed_frames.remove(&text_of(&params["frameId"]))),
            "Page.navigatedWithinDocument" if is_top => {
                self.url = text_of(&params["url"]);
                if matches!(self.stage, Stage::Asked(_)) {
                    self.stage = Stage::Loaded;
                }
            }
            "Page.domContentEventFired" if session.is_none() && self.stage == Stage::Committed => {
                self.stage = Stage::Parsed
            }
            "Page.loadEventFired" if session.is_none() && self.stage >= Stage::Committed => self.stage = Stage::Loaded,
            "Page.frameStoppedLoading" if is_top && self.stage >= Stage::Fetching => self.stage = Stage::Loaded,
            "Page.javascriptDialogOpening" => {
                self.dialogs_opened += 1;
                self.dialog = Some(Dialog {
                    kind: text_of(&params["type"]),
                    message: text_of(&params["message"]),
                    default_prompt: text_of(&params["defaultPrompt"]),
                    session: session.map(str::to_owned),
                });
            }
            "Page.javascriptDialogClosed" => {
                let closed = self.dialog.take();
                if closed.is_some_and(|dialog| dialog.kind == "beforeunload") {
                    self.stage = if params["result"] == true { Stage::Asked(now) } else { Stage::Loaded };
                }
            }
            "Input.dragIntercepted" => self.drag = Some(params["data"].clone()),
            _ => {}
        }
    }

    fn add_context(&mut self, session: Option<&str>, told: &Value) {
        let context = Context { id: told["id"].as_u64().unwrap_or_default(), unique: text_of(&told["uniqueId"]) };
        let is_main = told["auxData"]["isDefault"] == true;
        let is_extension =
            told["origin"].as_str().and_then(|origin| origin.strip_prefix("chrome-extension://")) == Some(EXTENSION_ID);
        if !is_main && !is_extension && told["name"] != FALLBACK_WORLD {
            return;
        }
        let frame = self.frames.entry(text_of(&told["auxData"]["frameId"])).or_default();
        if frame.session.as_deref() != session || (is_main && frame.main.is_some()) {
            *frame = Frame { session: session.map(str::to_owned), ..Frame::default() };
        }
        if is_main {
            (frame.main, frame.origin) = (Some(context), text_of(&told["origin"]));
        } else if frame
            .isolated
            .as_ref()
            .is_none_or(|old| is_extension && frame.injected.is_none() && old.id < context.id)
        {
            frame.isolated = Some(context);
        }
    }
}
