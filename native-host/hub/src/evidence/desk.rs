//! Serves one evidence call from its thread, by way of the ordinary pipeline.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use serde_json::{Value, json};
use tabclaw_direct::Connection;
use tabclaw_evidence::recorder::Access;
use tabclaw_evidence::store::Profile;
use tabclaw_evidence::{Desk, Outcome, Seat};
use tabclaw_link::{BrowserKind, ToolCall, locked};
use tabclaw_protocol::consent::Grant;
use tabclaw_protocol::declare::TabUse;
use tabclaw_protocol::probe::{Drain, Probe};
use tabclaw_protocol::tools::{self, BrowserCall};
use tabclaw_protocol::{Fault, FaultKind, Reply, TabId};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{kept_name, session_of};
use crate::browser::Identity;
use crate::gate::Inquiry;
use crate::pipeline::Step;
use crate::{Hub, adopted};

pub struct HubDesk {
    inquiry: Arc<Inquiry>,
    /// The session that the profile `default` stands for.
    own_session: String,
    profile: Arc<Profile>,
    /// The `tabId` argument.
    tab: Option<TabId>,
    runtime: Handle,
    cancel: CancellationToken,
    is_tidying: Cell<bool>,
    /// A connection to an adopted browser, which lasts for this call.
    dialled: OnceCell<Arc<Connection>>,
}

impl HubDesk {
    pub fn new(
        inquiry: Arc<Inquiry>,
        own_session: String,
        profile: Arc<Profile>,
        tab: Option<TabId>,
        runtime: Handle,
        cancel: CancellationToken,
    ) -> Self {
        Self { inquiry, own_session, profile, tab, runtime, cancel, is_tidying: false.into(), dialled: OnceCell::new() }
    }

    fn hub(&self) -> &Arc<Hub> {
        &self.inquiry.hub
    }

    fn block_on<T>(&self, work: impl Future<Output = T>) -> Outcome<T> {
        let cancel = if self.is_tidying.get() { CancellationToken::new() } else { self.cancel.clone() };
        self.runtime.block_on(cancel.run_until_cancelled(work)).ok_or_else(Fault::cancelled)
    }

    fn step(&self, tool: &str, arguments: Value, unlisted: Option<BrowserCall>) -> Reply {
        let Inquiry { hub, caller, attendant, session, agent, .. } = &*self.inquiry;
        let use_of_tab =
            unlisted.as_ref().map(BrowserCall::tab_use).or_else(|| tools::find(tool).ok().map(|it| it.tab));
        let names_tab = use_of_tab != Some(TabUse::None) || tool == "chrome_attach_tab";
        let step = Step { session: session.clone(), tab: self.tab.filter(|_| names_tab), unlisted };
        let call = ToolCall { tool: tool.into(), arguments, label: agent.clone(), wants_data: true, can_ask: false };
        self.block_on(hub.pass(caller.clone(), call, attendant.clone(), Some(step))).unwrap_or_else(Reply::from)
    }

    /// A browser that has never heard of the session has nothing to hand over, and is not started for this.
    fn drain_tabs(&self, stop: bool) -> Outcome<()> {
        let session = &self.inquiry.session;
        if self.hub().evidence.capture_of(session).is_none()
            || !self.hub().browsers.all().iter().any(|it| it.knows(session))
        {
            return Ok(());
        }
        let fault = self.step("", Value::Null, Some(BrowserCall::Drain(Drain { stop }))).fault;
        fault.filter(|fault| fault.kind == FaultKind::Cancelled).map_or(Ok(()), Err)
    }

    fn is_personal(&self) -> bool {
        self.inquiry.caller.browser == Some(BrowserKind::Personal)
    }
}

impl Drop for HubDesk {
    fn drop(&mut self) {
        self.dialled.get().inspect(|connection| connection.close());
    }
}

impl Desk for HubDesk {
    fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.step(tool, arguments, None)
    }

    fn probe(&self, probe: Probe) -> Reply {
        self.step("", Value::Null, Some(BrowserCall::Probe(probe)))
    }

    fn tidy(&self, work: &mut dyn FnMut()) {
        let was_tidying = self.is_tidying.replace(true);
        work();
        self.is_tidying.set(was_tidying);
    }

    fn wait(&self, work: LocalBoxFuture<'_, ()>, longest: Duration) -> Outcome<bool> {
        self.block_on(async { !longest.is_zero() && tokio::time::timeout(longest, work).await.is_ok() })
    }

    fn progress(&self, message: String) {
        (self.inquiry.attendant.progress)(message);
    }

    fn require(&self, grant: Grant, url: &str) -> Outcome<()> {
        self.block_on(self.inquiry.demand(grant, url))?
    }

    fn may_see(&self, url: &str) -> bool {
        self.block_on(self.inquiry.access(url)) == Ok(Access::Open)
    }

    fn is_denied(&self, url: &str) -> bool {
        self.block_on(self.inquiry.access(url)).is_ok_and(|access| access == Access::Denied)
    }

    fn scrub(&self, text: &mut String) {
        match self.hub().secrets.current() {
            Ok(secrets) => secrets.scrub(text),
            Err(_) => text.clear(),
        }
    }

    fn backend(&self) -> &'static str {
        if self.is_personal() { "personal" } else { "managed-cdp" }
    }

    fn browsers(&self) -> Value {
        json!(self.hub().browsers.statuses())
    }

    fn connection(&self) -> Outcome<Arc<Connection>> {
        let Inquiry { hub, caller, config, session, .. } = &*self.inquiry;
        if self.is_personal() {
            let cause = "Chrome closes this part of DevTools to extensions, so a personal browser cannot serve it";
            return Err(Fault::new(
                FaultKind::Refused,
                cause,
                "Open the page with backend \"managed\", and call again",
            ));
        }
        if let Some(connection) = self.dialled.get() {
            return Ok(connection.clone());
        }
        if caller.browser == Some(BrowserKind::Adopted) {
            let connection = self.block_on(adopted::dial(caller))??;
            return Ok(self.dialled.get_or_init(|| connection).clone());
        }
        self.block_on(async {
            let browser = hub.browser_for(caller, config, session).await?;
            browser.worker().await?;
            let pipe = locked(&browser.pipe).clone();
            pipe.map(|pipe| pipe.connection())
                .ok_or_else(|| Fault::new(FaultKind::NoBrowser, "The browser has closed", "Call again"))
        })?
    }

    fn seat(&self, profile: &str) -> Option<Seat> {
        let (session, is_own) = (session_of(profile, &self.own_session), profile == self.profile.name);
        let browsers = self.hub().browsers.all();
        let mut fitting = browsers.iter().filter(|it| !is_own || it.is_managed() != self.is_personal());
        let named = self.tab.filter(|_| is_own);
        let held = fitting.find_map(|browser| {
            let holdings = locked(&browser.holdings);
            let tab = holdings.current(&session).ok().map(|current| named.unwrap_or(current))?;
            Some(Seat { tab, url: holdings.url(tab).map(Into::into) })
        });
        held.or(named.map(|tab| Seat { tab, url: None }))
    }

    fn vacate(&self) {
        let is_its_own = |identity: &Identity| matches!(identity, Identity::Kept(name) if name.as_str() == kept_name(&self.profile.name));
        self.hub()
            .browsers
            .all()
            .iter()
            .filter(|it| is_its_own(&it.identity))
            .for_each(|browser| browser.ending.cancel());
    }

    fn capture(&self, profile: &str) -> Option<u32> {
        self.hub().evidence.capture_of(&session_of(profile, &self.own_session)).map(|(_, number)| number)
    }

    fn start_capture(&self, number: u32) -> Outcome<()> {
        // It outlasts the call, and must not keep the caller's connection open.
        let inquiry = Inquiry { attendant: tabclaw_link::Attendant::nobody(), ..Inquiry::clone(&self.inquiry) };
        self.runtime.block_on(self.hub().evidence.start(inquiry.into(), self.profile.clone(), number))
    }

    fn stop_capture(&self) -> Outcome<()> {
        self.drain_tabs(true)?;
        self.runtime.block_on(self.hub().evidence.stop(&self.inquiry.session))
    }

    fn drain(&self) -> Outcome<()> {
        self.drain_tabs(false)?;
        self.block_on(self.hub().evidence.flush(&self.inquiry.session))
    }
}
