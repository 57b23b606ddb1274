//! The hub's side of the evidence tools: which session and browser a call is for, and the captures that are on.

mod captures;
mod desk;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tabclaw_evidence::store::{DEFAULT_PROFILE, Profile, Store};
use tabclaw_evidence::{Study, name_for, serve};
use tabclaw_link::{BrowserKind, Caller, Home, locked};
use tabclaw_protocol::declare::TabUse;
use tabclaw_protocol::evidence::{Backend, Place, Request};
use tabclaw_protocol::{Fault, FaultKind, Reply, TabId};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::captures::Recording;
use self::desk::HubDesk;
use crate::Hub;
use crate::gate::Inquiry;
use crate::pipeline::{in_time, off_thread};
use crate::queues::Queues;

/// Each has a thread.
const MOST_CALLS: usize = 64;

pub struct Evidence {
    pub store: Store,
    /// By session.
    recordings: Mutex<HashMap<String, Recording>>,
    /// Whether a session's calls last asked for a managed browser.
    wishes: Mutex<HashMap<String, bool>>,
    /// A tool's steps in a tab are not mixed with another's.
    queues: Queues<String>,
    slots: Semaphore,
}

impl Evidence {
    pub fn new(home: &Home) -> Self {
        let (recordings, wishes) = Default::default();
        Self {
            store: Store::new(home.clone()),
            recordings,
            wishes,
            queues: Queues::new(),
            slots: Semaphore::new(MOST_CALLS),
        }
    }

    pub fn release(&self, session: &str) {
        locked(&self.recordings).remove(session);
        locked(&self.wishes).remove(session);
    }
}

/// A named profile is a session that any caller can enter.
fn session_of(profile: &str, own_session: &str) -> String {
    if profile == DEFAULT_PROFILE { own_session.into() } else { format!("profile:{profile}") }
}

/// The managed browser's folder, which keeps a named profile's logins apart.
fn kept_name(profile: &str) -> String {
    format!("evidence.{profile}")
}

impl Hub {
    /// It may read a long journal.
    pub fn evidence_profile(&self, name: &str) -> Result<Arc<Profile>, Fault> {
        self.evidence.store.profile(name, self.config.current()?.evidence_bytes())
    }
}

/// `inquiry` is for the caller's own session.
pub async fn answer(
    inquiry: Inquiry,
    request: Box<Request>,
    tab: Option<TabId>,
    cancel: CancellationToken,
) -> Result<Reply, Fault> {
    let hub = inquiry.hub.clone();
    let _slot = hub.evidence.slots.try_acquire().map_err(|_| {
        Fault::new(
            FaultKind::TooLarge,
            format!("{MOST_CALLS} evidence calls are already running"),
            "Let some end first",
        )
    })?;
    let name = name_for(&hub.evidence.store, &request, tab.is_some())?;
    let (own_session, session) = (inquiry.session.clone(), session_of(&name, &inquiry.session));
    let _presence = (session != own_session).then(|| hub.enter(&session, true));
    let turn = async {
        match request.call.tool().tab {
            TabUse::None => Ok(None),
            _ => in_time(hub.evidence.queues.turn(session.clone())).await.map(Some),
        }
    };
    let _turn = cancel.run_until_cancelled(turn).await.unwrap_or_else(|| Err(Fault::cancelled()))?;
    let runtime = Handle::current();
    off_thread(move || {
        let hub = inquiry.hub.clone();
        let profile = hub.evidence_profile(&name)?;
        let inquiry = Inquiry { session, ..inquiry };
        let inquiry = Arc::new(Inquiry { caller: caller_for(&inquiry, &request.place, &profile)?.into(), ..inquiry });
        let desk = HubDesk::new(inquiry, own_session, profile.clone(), tab, runtime, cancel);
        Ok(serve(&Study { desk: &desk, store: &hub.evidence.store, profile }, &request))
    })
    .await
}

/// The caller, with the browser that the call or its profile asks for.
fn caller_for(inquiry: &Inquiry, place: &Place, profile: &Profile) -> Result<Caller, Fault> {
    let Inquiry { hub, config, session, .. } = inquiry;
    let (mut caller, is_named) = (Caller::clone(&inquiry.caller), profile.name != DEFAULT_PROFILE);
    let own_kind = caller.browser.or(config.browser).unwrap_or(BrowserKind::Personal);
    let asked = match place.backend {
        Backend::Managed | Backend::ManagedCdp => Some(true),
        Backend::Personal | Backend::PersonalChrome => Some(false),
        Backend::Auto => (place.personal || (place.current_tab && own_kind != BrowserKind::Adopted)).then_some(false),
    };
    if asked == Some(false) && own_kind != BrowserKind::Personal {
        let cause = format!("This server was set to use a {own_kind} browser, so the person's own is closed to it");
        return Err(Fault::new(
            FaultKind::Refused,
            cause,
            "Leave out backend and currentTab, or start it with `--browser personal`",
        ));
    }
    if let Some(is_managed) = asked {
        locked(&hub.evidence.wishes).insert(session.clone(), is_managed);
        if is_named {
            profile.edit(|record| record.backend = Some(if is_managed { "managed" } else { "personal" }.into()))?;
        }
    }
    let wish = match is_named {
        true => profile.state().record.backend.as_ref().map(|backend| backend == "managed"),
        false => locked(&hub.evidence.wishes).get(session).copied(),
    };
    let has_own_folder =
        own_kind != BrowserKind::Personal && caller.profile.as_ref().or(config.profile.as_ref()).is_some();
    if own_kind == BrowserKind::Personal && wish == Some(true) {
        (caller.browser, caller.profile) = (Some(BrowserKind::Headless), None);
    }
    caller.browser.get_or_insert(own_kind);
    if is_named && !has_own_folder && matches!(caller.browser, Some(BrowserKind::Headed | BrowserKind::Headless)) {
        caller.profile = kept_name(&profile.name).parse().ok();
    }
    Ok(caller)
}
