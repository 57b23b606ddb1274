//! What the driver needs from whoever runs it.

use futures_util::future::LocalBoxFuture;
use serde_json::Value;
use tabclaw_protocol::TabId;
use tabclaw_protocol::probe::Overheard;
use tabclaw_protocol::trail::Move;
use tabclaw_protocol::wire::Question;

use crate::Outcome;

/// The connection to one tab, and a clock.
pub trait Debugger {
    /// Sends at once, awaited or not, so that commands keep their order. `session` names a cross-site frame.
    fn send(&self, session: Option<&str>, method: &str, params: Value) -> LocalBoxFuture<'static, Outcome<Value>>;
    /// Has Chrome make the extension's isolated world in every frame. Only that world sees closed shadow roots.
    /// `None` where there is no extension.
    fn wake_worlds(&self) -> Option<LocalBoxFuture<'static, ()>>;
    /// Fetches text outside the page, and follows no redirect. `None` where there is no extension.
    fn download(&self, _url: &str, _with_cookies: bool) -> Option<LocalBoxFuture<'static, Outcome<String>>> {
        None
    }
    /// Milliseconds since 1970.
    fn now(&self) -> f64;
    fn sleep(&self, ms: f64) -> LocalBoxFuture<'static, ()>;
    fn spawn(&self, task: LocalBoxFuture<'static, ()>);
    /// Passes a captured tab's events to the hub.
    fn report(&self, events: Overheard);
}

/// The call on whose behalf the driver works.
pub trait Caller {
    /// Asks the gate, which may ask the person.
    fn ask(&self, question: Question) -> LocalBoxFuture<'_, Outcome<Value>>;
    /// For a question whose answer is only yes or no.
    fn admit(&self, question: Question) -> LocalBoxFuture<'_, Outcome<()>> {
        Box::pin(async { self.ask(question).await.map(drop) })
    }
    /// How long the call has waited for the gate so far. That time counts against no limit.
    fn asked_ms(&self) -> f64;
    /// Whether a person has the tab in front of them.
    fn is_watched(&self, tab: TabId) -> bool;
    /// Input to a tab in front would close the popup, just as the person reaches for Pause. This waits for them.
    fn give_way(&self, tab: TabId) -> LocalBoxFuture<'_, ()>;
    /// Names something that is about to get input, for the audit log.
    fn note_target(&self, title: String);
    /// Adds an input to the session's trail.
    fn note_move(&self, made: Move);
    /// Opens an address in a new background tab of the session.
    fn open_tab<'a>(&'a self, url: &'a str) -> LocalBoxFuture<'a, Outcome<TabId>>;
    fn progress(&self, message: String);
    /// Whether the reply's data will be read, rather than its text alone.
    fn wants_data(&self) -> bool;
}

/// The extension's JavaScript, ready to evaluate.
pub struct Scripts {
    pub(crate) page: String,
    pub(crate) causes: String,
    pub(crate) script_runner: String,
    pub(crate) place: String,
}

impl Scripts {
    /// The files of `page/`, in the order in which they are joined.
    pub const PAGE_FILES: &[&str] = &[
        "tree",
        "secrets",
        "paint",
        "attributes",
        "rows",
        "search",
        "reach",
        "veil",
        "collect",
        "aim",
        "watch",
        "fields",
        "files",
        "scroll",
        "marks",
        "cursor",
        "stakes",
        "structure",
        "media",
        "stores",
        "requests",
        "demonstration",
        "lifeline",
        "main",
    ];

    /// The extension's files that [`Self::new`] takes, in order.
    pub fn paths() -> Vec<String> {
        let main_world = ["causes", "helpers", "place"].iter().map(|name| format!("main-world/{name}.js"));
        main_world.chain(Self::PAGE_FILES.iter().map(|name| format!("page/{name}.js"))).collect()
    }

    /// `channel` is a name that pages cannot guess.
    pub fn new(texts: &[String], channel: &str) -> Self {
        let [causes, helpers, place, page @ ..] = texts else { panic!("a text is given for each path") };
        let scoped = |source: &str, result: &str| format!("(() => {{'use strict';\n{source}\nreturn {result};}})()");
        let start = format!("main({})", Value::from(channel));
        Self {
            page: scoped(&page.concat(), &start),
            causes: scoped(causes, &start),
            script_runner: scoped(helpers, "runScript"),
            place: place.clone(),
        }
    }
}
