//! While its session has a capture on, a tab passes what it overhears to the hub, with the bodies that Chrome would drop.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Value, json};
use tabclaw_protocol::probe::{self, Event, MOST_BODY_BYTES, Overheard};

use super::{Message, Tab, text_of};

const BATCH_MS: f64 = 25.0;
const BATCH_EVENTS: usize = 200;
const BATCH_BYTES: usize = 256 << 10;
/// Requests that never end are forgotten past this many.
const MOST_FLIGHTS: usize = 50_000;
const DRAINING_MS: f64 = 2000.0;

#[derive(Default)]
pub(crate) struct Tap {
    session: String,
    began: f64,
    batch: Vec<Event>,
    batch_bytes: usize,
    flights: HashMap<String, Flight>,
    answers_awaited: usize,
    /// Each worker's session, with its kind and address.
    pub workers: HashMap<String, (String, String)>,
}

#[derive(Default)]
struct Flight {
    size: usize,
    is_media: bool,
}

impl Tab {
    /// The session whose capture this tab feeds.
    pub fn captured_by(&self) -> Option<String> {
        self.live().tap.as_ref().map(|tap| tap.session.clone())
    }

    /// Starts, ends or hands on the tab's part in a capture.
    pub fn capture_for(&self, session: Option<&str>) {
        if self.captured_by().as_deref() == session || !self.is_attached() {
            return;
        }
        self.hand_over();
        let began = self.debugger.now();
        self.live_mut().tap = session.map(|session| Tap { session: session.into(), began, ..Tap::default() });
        for target in self.sessions() {
            self.switch_tap(target.as_deref(), session.is_some());
        }
    }

    /// The top frame's session, and those of cross-site frames.
    pub(crate) fn sessions(&self) -> Vec<Option<String>> {
        let mut sessions: Vec<_> =
            self.live().frames.values().map(|frame| frame.session.clone()).chain([None]).collect();
        sessions.sort_unstable();
        sessions.dedup();
        sessions
    }

    /// A new frame or worker waits for the debugger only during a capture, which must not miss its first request.
    pub(super) fn switch_tap(&self, session: Option<&str>, is_on: bool) {
        let verb = if is_on { "enable" } else { "disable" };
        for domain in ["Log", "Audits"] {
            drop(self.debugger.send(session, &format!("{domain}.{verb}"), json!({})));
        }
        self.attach_children(session, is_on);
    }

    pub(super) fn attach_children(&self, session: Option<&str>, with_workers: bool) {
        let kinds = &["iframe", "worker", "shared_worker", "service_worker"][..if with_workers { 4 } else { 1 }];
        let filter: Vec<_> = kinds.iter().map(|kind| json!({ "type": kind })).collect();
        let params =
            json!({ "autoAttach": true, "waitForDebuggerOnStart": with_workers, "flatten": true, "filter": filter });
        drop(self.debugger.send(session, "Target.setAutoAttach", params));
    }

    pub(super) fn tap_worker(&self, session: &str, target: &Value) {
        let Some(()) = self.with_tap(|tap| {
            tap.workers.insert(session.into(), (text_of(&target["type"]), text_of(&target["url"])));
        }) else {
            return;
        };
        drop(self.debugger.send(Some(session), "Network.enable", super::network_limits()));
        drop(self.debugger.send(Some(session), "Runtime.enable", json!({})));
        self.switch_tap(Some(session), true);
    }

    fn with_tap<T>(&self, work: impl FnOnce(&mut Tap) -> T) -> Option<T> {
        self.live_mut().tap.as_mut().map(work)
    }

    pub(super) fn tap(self: &Rc<Self>, session: Option<&str>, method: &str, params: &Value) {
        let Some(began) = self.with_tap(|tap| tap.began) else { return };
        let id = || text_of(&params["requestId"]);
        match method {
            "Network.requestWillBeSent" => {
                if !text_of(&params["request"]["url"]).starts_with("http") {
                    return;
                }
                self.with_tap(|tap| {
                    if tap.flights.len() >= MOST_FLIGHTS {
                        tap.flights.clear();
                    }
                    tap.flights.insert(id(), Flight::default())
                });
                if params["request"]["hasPostData"] == true && params["request"]["postData"].is_null() {
                    self.pass_answer(session, "Network.getRequestPostData", id(), probe::POST_DATA, |answer| {
                        let data = answer.ok().map(|mut answer| answer["postData"].take()).unwrap_or_default();
                        let size = data.as_str().map(str::len);
                        json!({ "size": size, "postData": size.filter(|size| *size <= MOST_BODY_BYTES).map(|_| data) })
                    });
                }
            }
            "Network.responseReceived" => {
                let mime = text_of(&params["response"]["mimeType"]);
                let is_media = params["type"] == "Media" || mime.starts_with("video/") || mime.starts_with("audio/");
                match self.with_tap(|tap| tap.flights.get_mut(&id()).map(|flight| flight.is_media = is_media)) {
                    Some(Some(())) => {}
                    _ => return,
                }
                if mime == "text/event-stream" && params["type"] != "EventSource" {
                    self.pass_answer(
                        session,
                        "Network.streamResourceContent",
                        id(),
                        probe::STREAM,
                        |answer| json!({ "data": answer.unwrap_or_default()["bufferedData"] }),
                    );
                }
            }
            "Network.dataReceived" => {
                let length = params["dataLength"].as_u64().unwrap_or_default() as usize;
                self.with_tap(|tap| tap.flights.get_mut(&id()).map(|it| it.size = it.size.saturating_add(length)));
                if params["data"].is_string() {
                    self.pass_on(session, probe::STREAM, json!({ "requestId": id(), "data": params["data"] }));
                }
                return;
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                let Some(flight) = self.with_tap(|tap| tap.flights.remove(&id())).flatten() else { return };
                self.pass_on(session, method, params.clone());
                return self.pass_body(session, id(), flight);
            }
            "Target.detachedFromTarget" => {
                return drop(self.with_tap(|tap| tap.workers.remove(&text_of(&params["sessionId"]))));
            }
            // Chrome tells the page's earlier entries again whenever the domain is enabled.
            "Log.entryAdded" if params["entry"]["timestamp"].as_f64() < Some(began) => return,
            "Log.entryAdded" | "Audits.issueAdded" | "Network.requestServedFromCache" => {}
            "Network.eventSourceMessageReceived" => {}
            _ if method.starts_with("Network.webSocket") || method.ends_with("ExtraInfo") => {}
            _ => return,
        }
        self.pass_on(session, method, params.clone());
    }

    pub(super) fn tap_message(self: &Rc<Self>, session: Option<&str>, message: &Message) {
        if self.live().tap.as_ref().is_none_or(|tap| message.timestamp < tap.began) {
            return;
        }
        self.pass_on(session, probe::CONSOLE, json!(message));
    }

    fn pass_body(self: &Rc<Self>, session: Option<&str>, id: String, Flight { size, is_media }: Flight) {
        if is_media || size > MOST_BODY_BYTES {
            let lack = if is_media { "media" } else { "too_large" };
            return self.pass_on(session, probe::BODY, json!({ "requestId": id, "size": size, "lack": lack }));
        }
        self.pass_answer(session, "Network.getResponseBody", id, probe::BODY, move |answer| match answer {
            Ok(answer) if answer["body"].as_str().map(str::len) > Some(MOST_BODY_BYTES * 2) => {
                json!({ "size": size, "lack": "too_large" })
            }
            Ok(mut answer) => {
                answer["size"] = size.into();
                answer
            }
            Err(_) => json!({ "size": size, "lack": "evicted" }),
        });
    }

    /// Asks Chrome about a request, and passes on what `shape` makes of the answer.
    fn pass_answer(
        self: &Rc<Self>,
        session: Option<&str>,
        method: &str,
        id: String,
        event: &'static str,
        shape: impl FnOnce(crate::Outcome<Value>) -> Value + 'static,
    ) {
        self.with_tap(|tap| tap.answers_awaited += 1);
        let answer = self.debugger.send(session, method, json!({ "requestId": id }));
        let (tab, session) = (self.clone(), session.map(str::to_owned));
        self.debugger.spawn(Box::pin(async move {
            let mut params = shape(answer.await);
            params["requestId"] = id.into();
            tab.with_tap(|tap| tap.answers_awaited = tap.answers_awaited.saturating_sub(1));
            tab.pass_on(session.as_deref(), event, params);
            tab.notify();
        }));
    }

    fn pass_on(self: &Rc<Self>, session: Option<&str>, method: &str, params: Value) {
        let (time, page) = (self.debugger.now(), self.url());
        let Some((count, bytes)) = self.with_tap(|tap| {
            let bulk = [&params["body"], &params["postData"], &params["data"], &params["response"]["payloadData"]];
            tap.batch_bytes += bulk.iter().filter_map(|text| text.as_str()).map(str::len).sum::<usize>();
            let worker = session.and_then(|session| tap.workers.get(session)).map(|(_, url)| url.clone());
            tap.batch.push(Event { method: method.into(), params, time, page, worker });
            (tap.batch.len(), tap.batch_bytes)
        }) else {
            return;
        };
        if count >= BATCH_EVENTS || bytes >= BATCH_BYTES {
            self.hand_over();
        } else if count == 1 {
            let (tab, timer) = (self.clone(), self.debugger.sleep(BATCH_MS));
            self.debugger.spawn(Box::pin(async move {
                timer.await;
                tab.hand_over();
            }));
        }
    }

    fn hand_over(&self) {
        let taken = self.with_tap(|tap| {
            tap.batch_bytes = 0;
            Overheard { session: tap.session.clone(), tab: self.id, events: std::mem::take(&mut tap.batch) }
        });
        taken.filter(|batch| !batch.events.is_empty()).into_iter().for_each(|batch| self.debugger.report(batch));
    }

    /// The debugger is letting go, and the capture must say so.
    pub(super) fn cut_tap(&self) {
        let (time, page) = (self.debugger.now(), self.url());
        self.with_tap(|tap| tap.batch.push(Event { method: probe::GAP.into(), time, page, ..Event::default() }));
        self.hand_over();
    }

    /// Hands over all that has happened so far.
    pub async fn drain(&self) {
        let is_stopped = self.has_dialog() || self.live().pause.is_some();
        let settled = async {
            // Events that the page has already sent come before this answer.
            let _ = self.debugger.send(None, "Runtime.getIsolateId", json!({})).await;
            self.until(|live| live.tap.as_ref().is_none_or(|tap| tap.answers_awaited == 0).then_some(())).await;
        };
        let patience = self.debugger.sleep(if is_stopped { BATCH_MS } else { DRAINING_MS });
        futures_util::future::select(Box::pin(settled), patience).await;
        self.hand_over();
    }
}
