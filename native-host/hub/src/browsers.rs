//! The browsers that the hub knows, and which of them a call goes to.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tabclaw_direct::Endpoint;
use tabclaw_link::messages::BrowserStatus;
use tabclaw_link::{BrowserKind, Caller, ProfileName, locked};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::wire::Hello;
use tabclaw_protocol::{Fault, FaultKind};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::browser::{Browser, Identity, Link};
use crate::config::Config;
use crate::holdings::Holdings;
use crate::worker::{Worker, has_exited};
use crate::{Hub, adopted, managed};

/// How long a personal browser gets to turn up, after the hub has started or a worker has dropped out.
pub const ARRIVAL_WAIT: Duration = Duration::from_secs(2);

/// How long the other profiles get to follow the first to a new hub, before that one counts as the only one.
const GATHERING_WAIT: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 150 } else { 1100 });

/// The period of the alarm that wakes a stopped worker, and time for it to start.
const ALARM_WAIT: Duration = Duration::from_secs(33);

const MAX_MANAGED: usize = 32;

pub struct Browsers {
    known: Mutex<Vec<Arc<Browser>>>,
    started: Instant,
    /// Signals that a personal browser has come or gone.
    changes: watch::Sender<()>,
}

impl Browsers {
    pub fn new() -> Self {
        Self { known: Mutex::default(), started: Instant::now(), changes: watch::Sender::new(()) }
    }

    pub fn all(&self) -> Vec<Arc<Browser>> {
        locked(&self.known).clone()
    }

    pub fn statuses(&self) -> Vec<BrowserStatus> {
        self.all().iter().filter(|browser| browser.is_linked()).map(|browser| locked(&browser.status).clone()).collect()
    }

    pub fn remove(&self, browser: &Browser) {
        locked(&self.known).retain(|known| known.id != browser.id);
    }

    pub fn remove_unless_linked(&self, browser: &Browser) {
        if !browser.is_linked() {
            self.remove(browser);
        }
    }

    pub fn are_used_by(&self, session: &str) -> bool {
        self.all()
            .iter()
            .any(|browser| locked(&browser.users).contains(session) || locked(&browser.holdings).has(session))
    }

    pub fn release(&self, session: &str) {
        self.all().iter().for_each(|browser| browser.release(session));
    }

    pub fn with_ticket(&self, ticket: &str) -> Option<Arc<Browser>> {
        self.all().into_iter().find(|browser| browser.ticket == ticket)
    }

    /// The record of a personal profile whose worker has said hello. It outlives the worker, as the tabs do.
    pub fn personal_arrived(&self, hello: &Hello, name: String, pid: Option<u32>) -> Arc<Browser> {
        let identity = Identity::Personal { profile_id: hello.profile_id.clone() };
        // A copied profile folder has the same id, and runs in another process.
        let is_same = |known: &Arc<Browser>| {
            known.identity == identity && (!known.is_linked() || locked(&known.status).pid == pid)
        };
        let browser = self.all().into_iter().find(is_same).unwrap_or_else(|| {
            let browser = Arc::new(Browser::new(BrowserKind::Personal, identity));
            locked(&self.known).push(browser.clone());
            browser
        });
        let mut status = locked(&browser.status);
        // Tab ids mean nothing in another run of the browser.
        if pid.is_none() || status.pid != pid {
            *locked(&browser.holdings) = Holdings::default();
        }
        *status = BrowserStatus { name, kind: BrowserKind::Personal, pid };
        self.changes.send_replace(());
        browser.clone()
    }

    /// Calls that might be for this personal browser wait so long for its worker to come back.
    pub fn expect_back(&self, browser: &Browser, wait: Duration) {
        *locked(&browser.due) = Some(Instant::now() + wait);
        self.changes.send_replace(());
    }

    /// The personal browsers that are connected, and those that were.
    fn personal_ones(&self) -> (Vec<Arc<Browser>>, Vec<Arc<Browser>>) {
        self.all().into_iter().filter(|browser| !browser.is_managed()).partition(|browser| browser.is_linked())
    }

    /// One in which the person can be asked, without starting or waiting for any.
    pub fn with_windows(&self) -> Option<Arc<Worker>> {
        self.all().iter().find_map(|browser| match &*browser.link.borrow() {
            Link::Up(worker) if worker.has_windows => Some(worker.clone()),
            _ => None,
        })
    }

    /// Until when another personal browser may be about to connect. A new hub waits longer for one that it `needs`.
    fn expected_until(&self, needs: bool) -> Instant {
        let away = self.personal_ones().1.into_iter().filter_map(|browser| *locked(&browser.due));
        away.fold(self.started + if needs { ARRIVAL_WAIT } else { GATHERING_WAIT }, Instant::max)
    }

    /// The connected personal browsers, once no more are expected.
    pub async fn gathered(&self) -> Vec<Arc<Browser>> {
        let mut changes = self.changes.subscribe();
        loop {
            let (linked, _) = self.personal_ones();
            let until = self.expected_until(linked.is_empty());
            if Instant::now() >= until {
                return linked;
            }
            let _ = timeout_at(until, changes.changed()).await;
        }
    }

    pub async fn personal(&self, profile: Option<&ProfileName>, session: &str) -> Result<Arc<Browser>, Fault> {
        let mut changes = self.changes.subscribe();
        let is_wanted = |browser: &&Arc<Browser>| match profile {
            Some(profile) => browser.name() == profile.as_str(),
            None => locked(&browser.holdings).has(session),
        };
        loop {
            let (linked, away) = self.personal_ones();
            match linked.iter().filter(is_wanted).collect::<Vec<_>>()[..] {
                [] => {}
                [wanted] => return Ok(wanted.clone()),
                ref several => return Err(ambiguous(profile, several.iter().map(|it| it.name()).collect())),
            }
            // A session never slips into another profile because its own has dropped out.
            let missing = away.iter().find(is_wanted).map(|browser| browser.name());
            let missing = missing.or_else(|| profile.map(|profile| profile.as_str().into()));
            let until = self.expected_until(missing.is_some() || linked.is_empty());
            let is_awaited = |browser: &&Arc<Browser>| is_wanted(browser) || (profile.is_none() && linked.is_empty());
            if Instant::now() < until {
                let _ = timeout_at(until, changes.changed()).await;
            } else if away.iter().filter(is_awaited).any(|browser| may_wake(browser)) {
                let _ = timeout_at(Instant::now() + ARRIVAL_WAIT, changes.changed()).await;
            } else if let (None, [only]) = (&missing, &linked[..]) {
                return Ok(only.clone());
            } else {
                return Err(no_personal(missing, linked.iter().map(|browser| browser.name()).collect()));
            }
        }
    }
}

/// Whether a browser that has dropped out still runs, so that its worker may only have been stopped.
fn may_wake(browser: &Browser) -> bool {
    let is_running = locked(&browser.status).pid.is_none_or(|pid| !has_exited(pid));
    is_running && locked(&browser.due).is_some_and(|due| Instant::now() < due + ALARM_WAIT)
}

/// A session has tabs in several profiles and names none, or several have the name that it gives.
fn ambiguous(profile: Option<&ProfileName>, candidates: Vec<String>) -> Fault {
    let Some(name) = profile else { return no_personal(None, candidates) };
    Fault::new(
        FaultKind::NoBrowser,
        format!("Several profiles are named {}, as after copying a profile's folder", cited(name.as_str())),
        "Close all but one, or remove the extension from the copy and load it again",
    )
}

fn no_personal(missing: Option<String>, mut connected: Vec<String>) -> Fault {
    connected.sort();
    let names = connected.iter().map(|name| cited(name)).collect::<Vec<_>>().join(", ");
    let (cause, next) = match (missing, connected.is_empty()) {
        (_, true) => (
            "No browser is connected".to_owned(),
            "Start Chrome with the extension loaded (`tabclaw install` shows how), or use `--browser headless`"
                .to_owned(),
        ),
        (Some(name), false) => (
            format!("Profile {} is not connected", cited(&name)),
            format!("Open it, or pass `--profile` with one of {names}"),
        ),
        (None, false) => {
            (format!("Several profiles are connected: {names}"), "Choose one with `--profile NAME`".into())
        }
    };
    Fault::new(FaultKind::NoBrowser, cause, next)
}

impl Hub {
    /// The browser that a caller's calls go to. A managed one is started if need be.
    pub async fn browser_for(
        self: &Arc<Self>,
        caller: &Caller,
        config: &Config,
        session: &str,
    ) -> Result<Arc<Browser>, Fault> {
        let webview = self.devices.webview_of(session).map(|webview| webview.endpoint);
        let chosen = webview.as_ref().map(|_| BrowserKind::Adopted).or(caller.browser);
        let kind = chosen.or(config.browser).unwrap_or(BrowserKind::Personal);
        // The configured profile is one of the configured browser's.
        let configured = config.profile.as_ref().filter(|_| kind == config.browser.unwrap_or(BrowserKind::Personal));
        let profile = caller.profile.as_ref().or(configured);
        if kind == BrowserKind::Personal {
            return self.browsers.personal(profile, session).await;
        }
        let adopted = match webview {
            Some(endpoint) => Some((endpoint, true)),
            None if kind == BrowserKind::Adopted => Some((adopted::endpoint(caller)?, false)),
            None => None,
        };
        let identity = match (&adopted, profile) {
            (Some((endpoint, _)), _) => Identity::Adopted(endpoint.name.clone()),
            (None, Some(profile)) => Identity::Kept(profile.clone()),
            (None, None) => Identity::Blank { owner: caller.session.clone() },
        };
        let is_it = |known: &Arc<Browser>| known.identity == identity && (profile.is_some() || known.kind == kind);
        let browser = loop {
            match self.browsers.all().into_iter().find(is_it) {
                Some(ending) if ending.ending.is_cancelled() => ending.gone().await,
                Some(running) if running.kind == kind => break running,
                Some(other) => {
                    let cause = format!("Profile {} is already running {}", cited(&other.name()), other.kind);
                    let next = format!("Use `--browser {}`, or end it with `tabclaw stop`", other.kind);
                    return Err(Fault::new(FaultKind::NoBrowser, cause, next));
                }
                None => break self.start_managed(Browser::new(kind, identity.clone()), adopted, caller, config)?,
            }
        };
        let mut users = locked(&browser.users);
        users.insert(caller.session.clone());
        if !matches!(identity, Identity::Blank { .. }) {
            users.insert(session.into());
        }
        Ok(browser.clone())
    }

    /// `adopted` is where a browser that runs already is reached, and whether it has only the one page.
    fn start_managed(
        self: &Arc<Self>,
        browser: Browser,
        adopted: Option<(Endpoint, bool)>,
        caller: &Caller,
        config: &Config,
    ) -> Result<Arc<Browser>, Fault> {
        if self.stopping.is_cancelled() {
            return Err(Fault::new(FaultKind::NoBrowser, "The hub is stopping", "Try again"));
        }
        if self.browsers.all().iter().filter(|known| known.is_managed()).count() >= MAX_MANAGED {
            let cause = format!("{MAX_MANAGED} managed browsers are running, which is the limit");
            return Err(Fault::new(
                FaultKind::NoBrowser,
                cause,
                "End a client, or share a browser with `--profile NAME`",
            ));
        }
        let browser = Arc::new(browser);
        match adopted {
            Some((endpoint, has_one_page)) => adopted::start(self, &browser, endpoint, has_one_page),
            None => managed::start(self, &browser, caller, config)?,
        }
        locked(&self.browsers.known).push(browser.clone());
        Ok(browser)
    }
}
