//! Puts the page script into a frame's isolated world on demand, and calls it.

use std::pin::pin;

use futures_util::future::{Either, LocalBoxFuture, join_all, ready, select};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabclaw_engine::line::Handle;
use tabclaw_engine::walls::is_captcha_address;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Fault, FaultKind};

use crate::foresight::Query;
use crate::tab::{Context, Document, Home, Live, Stage, text_of};
use crate::{Outcome, Page, Tab};

/// The world made where extensions may not inject, as in a blank tab.
pub(crate) const FALLBACK_WORLD: &str = "tabclaw";
/// The page script's one global.
const ENTRY: &str = "tabclaw";
const MOST_ELEMENTS_SURVEYED: u64 = 10_000;
const MOST_LISTENERS_SURVEYED: usize = 200;
const WAKING_TRIES: u32 = 4;
const WAKING_PAUSE_MS: f64 = 25.0;
const SLOWEST_FRAME_MS: f64 = 100.0;
const FRAME_PATIENCE_MS: f64 = 1000.0;

/// One document, with the page script in it.
#[derive(Clone, Debug)]
pub(crate) struct World {
    pub frame: String,
    pub session: Option<String>,
    pub document: u32,
    pub context: Context,
}

impl World {
    pub fn handle(&self, element: u32) -> Handle {
        Handle { document: self.document, element }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer<T> {
    Ok(T),
    Error { kind: FaultKind, message: String },
}

pub(crate) fn navigated() -> Fault {
    Fault::new(FaultKind::Stale, "The page was replaced while it was in use", "Read it again")
}

impl Tab {
    pub(crate) fn send_to_script(
        &self,
        session: Option<&str>,
        context: &Context,
        operation: &str,
        request: Value,
    ) -> LocalBoxFuture<'static, Outcome<Value>> {
        let arguments = json!([{ "value": operation }, { "value": request.to_string() }]);
        let call = json!({ "functionDeclaration": ENTRY, "uniqueContextId": context.unique, "arguments": arguments, "awaitPromise": true, "objectGroup": ENTRY });
        self.debugger.send(session, "Runtime.callFunctionOn", call)
    }
}

fn broken(why: &str) -> Fault {
    Fault::new(FaultKind::Browser, format!("The page script failed: {}", cited(why)), "Reload the page")
}

fn answer_text(mut sent: Value) -> Outcome<String> {
    match sent["result"]["value"].take() {
        Value::String(text) => Ok(text),
        _ => Err(broken(&text_of(&sent["result"]["description"]))),
    }
}

fn unwrap_answer<T: DeserializeOwned>(text: &str) -> Outcome<T> {
    match serde_json::from_str(text).map_err(|error| broken(&error.to_string()))? {
        Answer::Ok(value) => Ok(value),
        Answer::Error { kind: FaultKind::BadArguments, message } => Err(Fault::bad_arguments(
            format!("{} is not a valid selector", cited(&message)),
            "Use CSS (with :has-text() and >>> if need be), or XPath starting with /",
        )),
        Answer::Error { kind: FaultKind::Browser, message } => Err(broken(&message)),
        Answer::Error { kind, message } => Err(Fault::new(kind, message, "Read the page again")),
    }
}

impl Page {
    /// Sends at once, so that several calls can be under way together and still run in order.
    pub(crate) fn call<'a, T: DeserializeOwned>(
        &'a self,
        world: &World,
        operation: &str,
        request: Value,
    ) -> impl Future<Output = Outcome<T>> + use<'a, T> {
        let text = match self.foreseen(world, operation, &request) {
            Some(text) => Either::Left(ready(self.check().map(|()| text))),
            None => Either::Right(self.call_for_text(world, operation, request)),
        };
        async move { unwrap_answer(&text.await?) }
    }

    pub(crate) fn call_for_text<'a>(
        &'a self,
        world: &World,
        operation: &str,
        request: Value,
    ) -> LocalBoxFuture<'a, Outcome<String>> {
        let sent = self
            .check()
            .map(|()| self.tab.send_to_script(world.session.as_deref(), &world.context, operation, request));
        let (frame, context) = (world.frame.clone(), world.context.unique.clone());
        // A call that is waiting in a document when that goes is never answered.
        let is_there = move |live: &Live| {
            live.frames.get(&frame).and_then(|frame| frame.isolated.as_ref()).is_some_and(|now| now.unique == context)
        };
        Box::pin(async move {
            let gone = self.tab.until(|live| (!is_there(live)).then_some(()));
            match select(pin!(self.answer_from_script(sent?)), pin!(gone)).await {
                Either::Left((answer, _)) => answer_text(answer?),
                Either::Right(_) => Err(navigated()),
            }
        })
    }

    pub(crate) async fn ask<T: DeserializeOwned>(&self, world: &World, (operation, request): Query) -> Outcome<T> {
        self.call(world, operation, request).await
    }

    /// A call that is not waited for.
    pub(crate) fn tell(&self, world: &World, operation: &str, request: Value) {
        drop(self.tab.send_to_script(world.session.as_deref(), &world.context, operation, request));
    }

    /// A call to the page script fails in the debugger only if its document has gone.
    async fn answer_from_script(&self, sent: LocalBoxFuture<'static, Outcome<Value>>) -> Outcome<Value> {
        self.answer(sent).await.map_err(|fault| if fault.kind == FaultKind::Browser { navigated() } else { fault })
    }

    pub(crate) async fn next_frames(&self, world: &World, count: u32) -> Outcome<()> {
        let drawn = self.call(world, "nextFrames", json!({ "count": count }));
        if world.frame == self.tab.live().top {
            return drawn.await;
        }
        // A cross-site frame out of sight draws nothing, and its timers crawl.
        self.within(f64::from(count) * SLOWEST_FRAME_MS, drawn).await?.unwrap_or(Ok(()))
    }

    /// The debugger's own reference to an element.
    pub(crate) async fn object_of(&self, world: &World, element: u32) -> Outcome<Value> {
        let sent =
            self.tab.send_to_script(world.session.as_deref(), &world.context, "element", json!({ "id": element }));
        let mut answer = self.answer_from_script(sent).await?;
        if answer["exceptionDetails"].is_object() { Err(navigated()) } else { Ok(answer["result"]["objectId"].take()) }
    }

    /// The page script's id for an element that the debugger has named.
    pub(crate) async fn adopt(&self, world: &World, node: u64) -> Outcome<u32> {
        let session = world.session.as_deref();
        let resolved = self
            .send(session, "DOM.resolveNode", json!({ "backendNodeId": node, "executionContextId": world.context.id }))
            .await?;
        let arguments = json!([{ "value": "adopt" }, { "objectId": resolved["object"]["objectId"] }]);
        let call = json!({ "functionDeclaration": ENTRY, "uniqueContextId": world.context.unique, "arguments": arguments, "awaitPromise": true });
        unwrap_answer(&answer_text(self.send(session, "Runtime.callFunctionOn", call).await?)?)
    }

    pub(crate) async fn top(&self) -> Outcome<World> {
        // Chrome holds back the page's commands while a navigation is fetching; that is no hung script.
        self.guarded(self.tab.until(|live| (live.stage != Stage::Fetching).then_some(()))).await?;
        let (frame, url, unreachable) = {
            let live = self.tab.live();
            (live.top.clone(), live.url.clone(), live.unreachable)
        };
        if unreachable {
            let cause = format!("The tab shows Chrome's error page for {}", address(&url));
            return Err(Fault::new(
                FaultKind::Unreachable,
                cause,
                "Check the address, and load it with chrome_navigate",
            ));
        }
        self.enter(Home { frame, owner: None }).await
    }

    /// The world of a document that has been read before, if it is still shown.
    pub(crate) async fn world_of(&self, document: u32) -> Outcome<World> {
        let home = self.tab.memory().homes.get(&document).cloned().ok_or_else(navigated)?;
        let world = if home.owner.is_none() { self.top().await? } else { self.enter(home).await? };
        if world.document == document { Ok(world) } else { Err(navigated()) }
    }

    /// The world of the document inside a frame element.
    pub(crate) async fn world_inside(&self, outer: &World, element: u32) -> Outcome<World> {
        let owner = outer.handle(element);
        let known = self
            .tab
            .memory()
            .frames_by_owner
            .get(&owner)
            .filter(|frame| self.tab.live().frames.contains_key(*frame))
            .cloned();
        let frame = match known {
            Some(frame) => frame,
            None => {
                let object = self.object_of(outer, element).await?;
                let described =
                    self.send(outer.session.as_deref(), "DOM.describeNode", json!({ "objectId": object })).await?;
                text_of(&described["node"]["frameId"])
            }
        };
        self.tab.memory().frames_by_owner.insert(owner, frame.clone());
        self.enter(Home { frame, owner: Some(owner) }).await
    }

    /// The same, for input. If the frame's site has not been allowed yet, the person is asked.
    pub(crate) async fn work_inside(&self, outer: &World, element: u32) -> Outcome<World> {
        let refusal = match self.world_inside(outer, element).await {
            Err(fault) if fault.kind == FaultKind::Refused => fault,
            other => return other,
        };
        let frame = self.tab.memory().frames_by_owner.get(&outer.handle(element)).cloned();
        let document = frame.and_then(|frame| self.tab.live().frames.get(&frame)?.injected.clone());
        let url = document.ok_or(refusal)?.url;
        if is_captcha_address(&url) {
            return Err(crate::approval::captcha());
        }
        self.guarded(self.caller.admit(Question::Visit { url })).await??;
        self.world_inside(outer, element).await
    }

    /// Every use of a document passes here, and so passes the gate.
    pub(crate) async fn enter(&self, home: Home) -> Outcome<World> {
        let is_top = home.owner.is_none();
        let failed = || Fault::new(FaultKind::Unreachable, "The frame did not load", "Reload the page");
        if self.tab.live().failed_frames.contains(&home.frame) {
            return Err(failed());
        }
        let is_new = self.tab.live().frames.get(&home.frame).is_none_or(|frame| frame.injected.is_none());
        if is_new {
            self.inject(&home.frame, is_top).await?;
        }
        let frame = self.tab.live().frames.get(&home.frame).cloned().unwrap_or_default();
        let (Document { key: document, url, .. }, context) =
            frame.injected.zip(frame.isolated).ok_or_else(navigated)?;
        if url.starts_with("chrome-error:") {
            return Err(failed());
        }
        let is_own_content = ["about:", "data:", "blob:"].iter().any(|scheme| url.starts_with(scheme));
        if is_top || !is_own_content {
            let question = if is_top { Question::Visit { url } } else { Question::Peek { url } };
            self.guarded(self.caller.admit(question)).await??;
        }
        let world = World { frame: home.frame.clone(), session: frame.session, document, context };
        self.tab.memory().homes.insert(document, home);
        if is_new && !is_top {
            self.call::<Value>(&world, "readiness", json!({ "waitMs": FRAME_PATIENCE_MS })).await?;
        }
        Ok(world)
    }

    async fn inject(&self, id: &str, is_top: bool) -> Outcome<()> {
        let isolated = |live: &Live| live.frames.get(id).and_then(|frame| frame.isolated.clone());
        let is_missing = || isolated(&self.tab.live()).is_none();
        let session = || self.tab.live().frames.get(id).and_then(|frame| frame.session.clone());
        // Just after a navigation, Chrome may still aim an injection at the old document.
        let tries = if self.tab.url().starts_with("http") { WAKING_TRIES } else { 1 };
        for turn in 0..tries {
            if is_missing() {
                // The new document has answered a command by the second try, which therefore needs no pause.
                self.pause(f64::from(turn.saturating_sub(1)) * WAKING_PAUSE_MS).await?;
                let Some(waking) = self.tab.debugger.wake_worlds() else { break };
                let made = select(Box::pin(self.tab.until(isolated)), waking);
                self.within(if is_top { crate::page::HUNG_MS } else { FRAME_PATIENCE_MS }, made).await?;
            }
            // The world's announcement travels another way than the answer to the injection.
            if is_missing() {
                self.send(session().as_deref(), "Runtime.evaluate", json!({ "expression": "0" })).await?;
            }
        }
        if is_missing() {
            let world = json!({ "frameId": id, "worldName": FALLBACK_WORLD });
            let made = self.tab.debugger.send(session().as_deref(), "Page.createIsolatedWorld", world);
            self.answer_from_script(made).await?;
        }
        let frame = self.tab.live().frames.get(id).cloned().unwrap_or_default();
        let (context, scripts) = (frame.isolated.ok_or_else(navigated)?, &self.tab.scripts);
        let evaluate = |script: &str, context: &Context| {
            let params = json!({ "expression": script, "uniqueContextId": context.unique, "returnByValue": true });
            self.tab.debugger.send(frame.session.as_deref(), "Runtime.evaluate", params)
        };
        let answer = self.answer_from_script(evaluate(&scripts.page, &context)).await?;
        let told = &answer["result"]["value"];
        let Some(document) = told["document"].as_u64() else {
            return Err(broken(&text_of(&answer["result"]["description"])));
        };
        // Chrome has run the main-world script already in a document that came after the debugger.
        let tracing =
            frame.main.as_ref().filter(|_| told["isTraced"] != true).map(|main| evaluate(&scripts.causes, main));
        // A tab that Chrome has discarded has no size until it is shown, in whatever pages it loads meanwhile.
        if is_top && told["hasNoSize"] == true {
            let size = json!({ "width": 1280, "height": 720, "deviceScaleFactor": 0, "mobile": false });
            self.send(None, "Emulation.setDeviceMetricsOverride", size).await?;
        }
        if let Some(frame) = self
            .tab
            .live_mut()
            .frames
            .get_mut(id)
            .filter(|frame| frame.isolated.as_ref().is_some_and(|now| now.unique == context.unique))
        {
            let (url, origin) = (text_of(&told["url"]), text_of(&told["origin"]));
            frame.injected = Some(Document { key: document as u32, url, origin });
        }
        let came_late = match tracing {
            Some(tracing) => self.guarded(tracing).await?.is_ok_and(|answer| answer["result"]["value"] == true),
            None => false,
        };
        if came_late && told["elements"].as_u64() < Some(MOST_ELEMENTS_SURVEYED) {
            let world = World { frame: id.into(), session: frame.session.clone(), document: document as u32, context };
            // Without it, fewer lines are marked clickable, and all can still be clicked.
            let _ = self.survey_listeners(&world).await;
        }
        Ok(())
    }

    /// Finds the press listeners that a page added before the main-world script could see it do so.
    async fn survey_listeners(&self, world: &World) -> Outcome<()> {
        let session = world.session.as_deref();
        let frames = self.tab.live().frames.clone();
        let main = frames.get(&world.frame).and_then(|frame| frame.main.as_ref()).ok_or_else(navigated)?;
        // Piercing enters frames too, and an element first touched from another document fails `instanceof` in its own.
        let pierce = frames.values().filter(|frame| frame.session == world.session).count() == 1;
        let asked = json!({ "expression": "document", "uniqueContextId": main.unique });
        let document = self.send(session, "Runtime.evaluate", asked).await?;
        let asked = json!({ "objectId": document["result"]["objectId"], "depth": -1, "pierce": pierce });
        let found = self.send(session, "DOMDebugger.getEventListeners", asked).await?;
        let is_press = |listener: &&Value| {
            ["click", "mousedown", "mouseup", "pointerdown", "pointerup"].iter().any(|kind| listener["type"] == *kind)
        };
        let mut nodes: Vec<u64> = found["listeners"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(is_press)
            .filter_map(|listener| listener["backendNodeId"].as_u64())
            .collect();
        nodes.dedup();
        let adopted =
            join_all(nodes.into_iter().take(MOST_LISTENERS_SURVEYED).map(|node| self.adopt(world, node))).await;
        self.call(world, "noteListeners", json!({ "ids": adopted.into_iter().flatten().collect::<Vec<_>>() })).await
    }
}
