//! The browsers that the hub knows, and which of them a call goes to.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tabclaw_link::messages::BrowserStatus;
use tabclaw_link::{BrowserKind, Caller, ProfileName, locked};
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::wire::Hello;
use tabclaw_protocol::{Fault, FaultKind};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::browser::{Browser, Identity};
use crate::config::Config;
use crate::holdings::Holdings;
use crate::{Hub, managed};

/// How long a personal browser gets to turn up, after the hub has started or a worker has dropped out.
pub const ARRIVAL_WAIT: Duration = Duration::from_secs(2);

/// How long the other profiles get to follow the first to a new hub, before that one counts as the only one.
const GATHERING_WAIT: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 150 } else { 1100 });

const MAX_MANAGED: usize = 32;

pub struct Browsers {
    known: Mutex<Vec<Arc<Browser>>>,
    started: Instant,
    /// Until when a personal browser may be about to connect. Also signals each arrival.
    expected_until: watch::Sender<Instant>,
}

impl Browsers {
    pub fn new() -> Self {
        let started = Instant::now();
        Self { known: Mutex::default(), started, expected_until: watch::Sender::new(started + ARRIVAL_WAIT) }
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
    pub fn personal_arrived(&self, hello: &Hello, pid: Option<u32>) -> Arc<Browser> {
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
        *status = BrowserStatus { name: personal_name(hello), kind: BrowserKind::Personal, pid };
        self.expected_until.send_modify(|_| {});
        browser.clone()
    }

    pub fn personal_left(&self) {
        self.expected_until.send_replace(Instant::now() + ARRIVAL_WAIT);
    }

    async fn personal(&self, profile: Option<&ProfileName>, session: &str) -> Result<Arc<Browser>, Fault> {
        let mut expected = self.expected_until.subscribe();
        loop {
            let until = *expected.borrow_and_update();
            let personal: Vec<_> = self.all().into_iter().filter(|it| !it.is_managed()).collect();
            let is_wanted = |browser: &&Arc<Browser>| match profile {
                Some(profile) => browser.name().to_lowercase() == profile.as_str(),
                None => locked(&browser.holdings).has(session),
            };
            let linked: Vec<_> = personal.iter().filter(|browser| browser.is_linked()).collect();
            if let Some(wanted) = linked.iter().copied().find(is_wanted) {
                return Ok(wanted.clone());
            }
            // A session never slips into another profile because its own has dropped out.
            let missing = personal.iter().find(is_wanted).map(|browser| browser.name());
            let missing = missing.or_else(|| profile.map(|profile| profile.as_str().into()));
            let wait_until =
                if missing.is_none() && !linked.is_empty() { self.started + GATHERING_WAIT } else { until };
            if Instant::now() < wait_until {
                let _ = timeout_at(wait_until, expected.changed()).await;
            } else if let (None, [only]) = (&missing, &linked[..]) {
                return Ok(Arc::clone(only));
            } else {
                return Err(no_personal(missing, linked.iter().map(|browser| browser.name()).collect()));
            }
        }
    }
}

fn personal_name(hello: &Hello) -> String {
    let given = hello.profile_name.as_deref().and_then(|name| name.parse::<ProfileName>().ok());
    given.map(|name| name.as_str().into()).unwrap_or_else(|| {
        let id: String = hello.profile_id.chars().filter(char::is_ascii_alphanumeric).take(4).collect();
        let brand = hello.product.split_whitespace().rfind(|word| word.chars().all(char::is_alphabetic));
        format!("{}-{id}", clipped(brand.unwrap_or("browser"), 30)).to_lowercase()
    })
}

fn no_personal(missing: Option<String>, connected: Vec<String>) -> Fault {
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
        let kind = caller.browser.or(config.browser).unwrap_or(BrowserKind::Personal);
        // The configured profile is one of the configured browser's.
        let configured = config.profile.as_ref().filter(|_| kind == config.browser.unwrap_or(BrowserKind::Personal));
        let profile = caller.profile.as_ref().or(configured);
        if kind == BrowserKind::Personal {
            return self.browsers.personal(profile, session).await;
        }
        let identity =
            profile.cloned().map_or_else(|| Identity::Blank { owner: caller.session.clone() }, Identity::Kept);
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
                None => break self.start_managed(Browser::new(kind, identity.clone()), caller, config)?,
            }
        };
        let mut users = locked(&browser.users);
        users.insert(caller.session.clone());
        if profile.is_some() {
            users.insert(session.into());
        }
        Ok(browser.clone())
    }

    fn start_managed(
        self: &Arc<Self>,
        browser: Browser,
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
        managed::start(self, &browser, caller, config)?;
        locked(&self.browsers.known).push(browser.clone());
        Ok(browser)
    }
}
