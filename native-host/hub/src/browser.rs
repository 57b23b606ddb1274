//! One browser that the hub knows: what it is, who holds its tabs, and the link to its worker.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use tabclaw_link::messages::BrowserStatus;
use tabclaw_link::{BrowserKind, ProfileName, locked};
use tabclaw_protocol::wire::ToWorker;
use tabclaw_protocol::{Fault, FaultKind};
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::browsers::ARRIVAL_WAIT;
use crate::holdings::Holdings;
use crate::managed;
use crate::worker::Worker;

#[derive(Clone, Debug, PartialEq)]
pub enum Identity {
    Personal {
        profile_id: String,
    },
    /// A managed browser that is deleted with the session of the client that asked for it.
    Blank {
        owner: String,
    },
    /// A managed browser whose folder stays.
    Kept(ProfileName),
    /// A browser with a debugging port, by that port's address.
    Adopted(String),
}

#[derive(Clone)]
pub enum Link {
    /// It is starting, or its worker is.
    Awaited,
    Up(Arc<Worker>),
    /// A managed browser has ended, and its folder is free.
    Gone(Fault),
}

pub struct Browser {
    pub id: u64,
    pub kind: BrowserKind,
    pub identity: Identity,
    /// What a managed browser's relay shows to be recognised.
    pub ticket: String,
    pub status: Mutex<BrowserStatus>,
    pub holdings: Mutex<Holdings>,
    /// The sessions that keep a managed browser running.
    pub users: Mutex<HashSet<String>>,
    pub link: watch::Sender<Link>,
    /// Until when a personal browser's worker is expected back.
    pub due: Mutex<Option<Instant>>,
    /// A managed browser's window has its size. Its worker may connect before that.
    is_set_up: AtomicBool,
    pub ending: CancellationToken,
    /// A managed browser's own DevTools pipe.
    pub pipe: Mutex<Option<Arc<managed::Pipe>>>,
}

impl Browser {
    pub fn new(kind: BrowserKind, identity: Identity) -> Self {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        let id = LAST_ID.fetch_add(1, Ordering::Relaxed) + 1;
        let name = match &identity {
            Identity::Kept(profile) => profile.as_str().into(),
            Identity::Adopted(address) => address.clone(),
            _ => format!("{kind}-{id}"),
        };
        Self {
            id,
            kind,
            identity,
            ticket: tabclaw_link::random_hex(8),
            status: Mutex::new(BrowserStatus { name, kind, pid: None }),
            holdings: Mutex::default(),
            users: Mutex::default(),
            link: watch::Sender::new(Link::Awaited),
            due: Mutex::default(),
            is_set_up: (kind == BrowserKind::Personal).into(),
            ending: CancellationToken::new(),
            pipe: Mutex::default(),
        }
    }

    pub fn name(&self) -> String {
        locked(&self.status).name.clone()
    }

    pub fn is_managed(&self) -> bool {
        self.kind != BrowserKind::Personal
    }

    pub fn is_linked(&self) -> bool {
        matches!(*self.link.borrow(), Link::Up(_))
    }

    /// Whether its worker has had a job of this session's.
    pub fn knows(&self, session: &str) -> bool {
        matches!(&*self.link.borrow(), Link::Up(worker) if worker.knows(session))
    }

    /// Whether a managed browser started well and has since ended.
    pub fn has_closed(&self) -> bool {
        self.is_set_up.load(Ordering::Relaxed) && self.ending.is_cancelled()
    }

    /// Waits for the worker, which may be starting.
    pub async fn worker(&self) -> Result<Arc<Worker>, Fault> {
        let patience = if self.is_managed() { managed::START_WAIT * 2 } else { ARRIVAL_WAIT };
        let mut link = self.link.subscribe();
        let is_settled = |link: &Link| match link {
            Link::Awaited => false,
            Link::Up(_) => self.is_set_up.load(Ordering::Relaxed),
            Link::Gone(_) => true,
        };
        let _ = tokio::time::timeout(patience, link.wait_for(is_settled)).await;
        match &*link.borrow() {
            Link::Up(worker) => Ok(worker.clone()),
            Link::Gone(fault) => Err(fault.clone()),
            Link::Awaited => Err(Fault::new(
                FaultKind::NoBrowser,
                format!("The extension in browser {} is not connected", self.name()),
                "Check that the browser is running and the extension is on, then try again",
            )),
        }
    }

    pub fn finish_set_up(&self) {
        self.link.send_modify(|_| self.is_set_up.store(true, Ordering::Relaxed));
    }

    pub async fn gone(&self) {
        let _ = self.link.subscribe().wait_for(|link| matches!(link, Link::Gone(_))).await;
    }

    /// Lets go of an ended session's tabs, and ends a managed browser that nobody else uses.
    pub fn release(&self, session: &str) {
        let mut users = locked(&self.users);
        if users.remove(session) && users.is_empty() {
            self.ending.cancel();
        }
        locked(&self.holdings).release(session);
        if let Link::Up(worker) = &*self.link.borrow()
            && worker.forget(session)
        {
            worker.outbox.tell(&ToWorker::Release { session: session.into() });
        }
    }
}
