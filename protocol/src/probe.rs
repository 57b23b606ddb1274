//! What the hub asks of a tab for the evidence tools. No caller can name these calls.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::TabId;
use crate::declare::Param;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Probe {
    /// The reply's data is `{result, events}`.
    Command(Command),
    /// The reply's data is `{url, targetId, frames, workers}`.
    Targets,
    /// The reply's data is `{scripts}`.
    Scripts,
    /// What the present page has logged. The reply's data is `{messages}`.
    Console,
    /// Fetches text from a site that is open, unseen by the page. The data is `{text}`, null without the extension.
    Download { url: String, with_cookies: bool },
    /// The reply's data is `{sheets}`: those of the present page that Chrome has named since the last such probe.
    StyleSheets,
    /// Of the trace that has ended. The data is `{frames, mainThread}`, where `frames` pairs processes with frames.
    TraceOutline,
    /// Its events, a line each. The data is `{events, next}`, and `next` is the following piece's `from`.
    TracePiece { from: usize },
    /// Switches breakpoints on, sends any command, and waits for a pause.
    /// The data is `{result, paused, debugging, breakpoints}`.
    Debug { command: Option<Command>, wait_ms: u32 },
    /// Removes every breakpoint, and lets the page go on.
    EndDebugging,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Command {
    pub method: String,
    pub params: Value,
    /// A cross-site frame or a worker.
    pub session: Option<String>,
    /// The top frame's world, whose id is added to the parameters.
    pub world: Option<World>,
    /// The name of events to gather until the command is answered.
    pub listen: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum World {
    /// The page script's.
    Own,
    Page,
}

/// Has the session's captured tabs hand over what they hold. The reply's data is `{tabs}`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drain {
    pub stop: bool,
}

impl Probe {
    pub fn params() -> Vec<Param> {
        Vec::new()
    }
}

impl Drain {
    pub fn params() -> Vec<Param> {
        Vec::new()
    }
}

/// Events of one captured tab, in order.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Overheard {
    pub session: String,
    pub tab: TabId,
    pub events: Vec<Event>,
}

/// A DevTools event, or one of the `Tabclaw.*` events below.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    pub method: String,
    pub params: Value,
    /// Milliseconds since 1970.
    pub time: f64,
    /// The tab's address at the time.
    pub page: String,
    /// The address of the worker that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
}

/// `{requestId, size}`, with `body` and `base64Encoded`, or `lack`. A request's last event.
pub const BODY: &str = "Tabclaw.body";
/// `{requestId, postData}`, for a body that was too long for the request's own event.
pub const POST_DATA: &str = "Tabclaw.postData";
/// `{requestId, data}`: a piece of an event stream that the page reads by itself, in base64.
pub const STREAM: &str = "Tabclaw.stream";
/// A console message, with the `origin` of its frame.
pub const CONSOLE: &str = "Tabclaw.console";
/// The debugger has let go of the tab.
pub const GAP: &str = "Tabclaw.gap";

/// The largest source map or source file that is fetched.
pub const MOST_DOWNLOAD_BYTES: usize = 20 << 20;
pub const DOWNLOAD_MS: u32 = 10_000;
/// Debugging ends by itself when no call has asked about it for this long.
pub const DEBUGGING_MINUTES: u32 = 10;

/// The largest body that is captured, in either direction.
pub const MOST_BODY_BYTES: usize = 5_000_000;
