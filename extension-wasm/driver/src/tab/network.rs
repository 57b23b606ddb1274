//! A tab's recent requests.

use std::collections::VecDeque;

use serde_json::Value;
use tabclaw_protocol::text::clipped;

use super::text_of;

const MOST_REQUESTS: usize = 500;
/// A request made this often since an action began is polling.
const POLLING_COUNT: usize = 3;

#[derive(Clone, Debug)]
pub struct Request {
    pub id: String,
    pub session: Option<String>,
    pub tick: u64,
    pub url: String,
    pub method: String,
    /// The protocol's resource type.
    pub kind: String,
    pub status: Option<u32>,
    pub mime: String,
    pub error: Option<String>,
    pub finished: bool,
    frame: String,
    loader: String,
}

impl Request {
    /// Whether what a page shows may depend on it. Pictures, fonts and beacons are not waited for.
    pub fn carries_content(&self) -> bool {
        matches!(self.kind.as_str(), "Document" | "XHR" | "Fetch" | "Script" | "Stylesheet")
            && self.mime != "text/event-stream"
    }

    /// A fetch whose body the page never reads never finishes, so its headers count as its answer.
    pub fn is_answered(&self) -> bool {
        self.finished || (self.kind == "Fetch" && self.status.is_some())
    }

    pub fn failure(&self) -> Option<String> {
        self.status.filter(|status| *status >= 400).map(|status| status.to_string()).or(self.error.clone())
    }
}

#[derive(Default)]
pub struct Network {
    requests: VecDeque<Request>,
    /// The tick and time of a socket message that has had no answer.
    pub unanswered: Option<(u64, f64)>,
    /// Counts requests that ended and messages that came.
    pub news: u64,
}

impl Network {
    pub fn since(&self, tick: u64) -> impl DoubleEndedIterator<Item = &Request> + Clone {
        self.requests.iter().filter(move |request| request.tick > tick)
    }

    /// The unfinished requests since `tick`, other than the page's own and polls.
    pub fn pending(&self, tick: u64, ambient: &[String]) -> usize {
        let is_caused = |request: &&Request| request.carries_content() && !ambient.contains(&request.url);
        let is_polling = |request: &Request| {
            self.since(tick).filter(|other| other.url == request.url && other.is_answered()).count() + 1
                >= POLLING_COUNT
        };
        self.since(tick).filter(is_caused).filter(|request| !request.is_answered() && !is_polling(request)).count()
    }

    pub(super) fn record(&mut self, tick: u64, now: f64, session: Option<&str>, method: &str, params: &Value) {
        let known = self.requests.iter_mut().rfind(|request| params["requestId"] == request.id);
        match (method, known) {
            ("Network.requestWillBeSent", Some(redirected)) => {
                redirected.url = clipped(&text_of(&params["request"]["url"]), 4000)
            }
            // A worker's script is fetched here and finishes in the worker, which is not watched.
            ("Network.requestWillBeSent", None) if params["loaderId"] != "" => {
                self.requests.push_back(Request {
                    id: text_of(&params["requestId"]),
                    session: session.map(str::to_owned),
                    tick,
                    url: clipped(&text_of(&params["request"]["url"]), 4000),
                    method: text_of(&params["request"]["method"]),
                    kind: text_of(&params["type"]),
                    status: None,
                    mime: String::new(),
                    error: None,
                    finished: false,
                    frame: text_of(&params["frameId"]),
                    loader: text_of(&params["loaderId"]),
                });
                if self.requests.len() > MOST_REQUESTS {
                    self.requests.pop_front();
                }
            }
            ("Network.responseReceived", Some(request)) => {
                let response = &params["response"];
                request.status = response["status"].as_u64().map(|status| status as u32);
                request.mime = text_of(&response["mimeType"]);
                self.news += 1;
            }
            ("Network.loadingFinished" | "Network.loadingFailed", Some(request)) => {
                request.finished = true;
                request.error = params["errorText"].as_str().filter(|_| params["canceled"] != true).map(str::to_owned);
                self.news += 1;
            }
            ("Network.webSocketFrameSent", _) => self.unanswered = Some((tick, now)),
            ("Network.webSocketFrameReceived", _) => (self.unanswered, self.news) = (None, self.news + 1),
            _ => {}
        }
    }

    fn finish_where(&mut self, is_over: impl Fn(&Request) -> bool) {
        self.requests.iter_mut().filter(|request| is_over(request)).for_each(|request| request.finished = true);
        self.news += 1;
    }

    pub(super) fn finish_documents(&mut self, frame: &str) {
        self.finish_where(|request| request.frame == frame);
    }

    pub(super) fn finish_session(&mut self, session: Option<&str>) {
        self.finish_where(|request| request.session.as_deref() == session);
    }

    /// The old page's requests end with it, and nothing says so.
    pub(super) fn turn_page(&mut self, loader: &str) {
        self.finish_where(|request| request.loader != loader);
    }
}
