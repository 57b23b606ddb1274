//! What the evidence tools need of the hub.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use serde_json::Value;
use tabclaw_direct::Connection;
use tabclaw_protocol::consent::Grant;
use tabclaw_protocol::probe::Probe;
use tabclaw_protocol::{Reply, TabId};

use crate::Outcome;

/// The tab that a profile has now.
pub struct Seat {
    pub tab: TabId,
    pub url: Option<String>,
}

/// It works for one call, in one profile's session. Each method blocks, and fails once the call is cancelled.
pub trait Desk {
    /// An ordinary call, with its data. Files stay in the reply.
    fn call(&self, tool: &str, arguments: Value) -> Reply;
    fn probe(&self, probe: Probe) -> Reply;
    /// Runs `work` even if the call has been cancelled, to undo what it had set up.
    fn tidy(&self, work: &mut dyn FnMut());
    fn wait(&self, work: LocalBoxFuture<'_, ()>, longest: Duration) -> Outcome<bool>;
    fn progress(&self, message: String);

    /// Asks the person, if need be.
    fn require(&self, grant: Grant, url: &str) -> Outcome<()>;
    /// Whether the site is open to agents. Nobody is asked.
    fn may_see(&self, url: &str) -> bool;
    fn is_denied(&self, url: &str) -> bool;
    /// Replaces the person's stored secrets by their placeholders.
    fn scrub(&self, text: &mut String);

    /// `personal` or `managed-cdp`.
    fn backend(&self) -> &'static str;
    /// `{name, kind, pid}` for each connected browser.
    fn browsers(&self) -> Value;
    /// The browser's own DevTools connection. The gate does not stand in it, and a personal browser has none.
    fn connection(&self) -> Outcome<Arc<Connection>>;
    fn seat(&self, profile: &str) -> Option<Seat>;
    /// Ends a browser that only this profile used.
    fn vacate(&self);

    /// The number of the capture that is on for a profile.
    fn capture(&self, profile: &str) -> Option<u32>;
    /// From now on every tab that the session works in is recorded, as this capture.
    fn start_capture(&self, number: u32) -> Outcome<()>;
    fn stop_capture(&self) -> Outcome<()>;
    /// Returns when all that has happened so far is in the journals.
    fn drain(&self) -> Outcome<()>;
}
