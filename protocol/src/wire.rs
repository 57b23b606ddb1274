//! The messages between the hub and the extension's worker. The relay passes them on unread.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::consent::{Choice, Mode, PopupRequest, Prompt, Stake};
use crate::probe::Overheard;
use crate::{Blob, Fault, Reply, TabId, tools::BrowserCall};

/// The name under which Chrome finds the native-messaging host.
pub const HOST_NAME: &str = "dev.tabclaw.host";

/// Follows from the `key` in the extension's manifest.
pub const EXTENSION_ID: &str = "mpfhkhchofdlmjbicenefplkbbpgfejf";

/// The largest message in either direction. Chrome's own limit towards the host is 64 MiB.
pub const MAX_FRAME_BYTES: usize = 60 * 1024 * 1024;

/// The extension's first message, which is for the relay itself.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Open {
    /// The home folder named by `home.json` in the extension's folder. Chrome passes a host no arguments.
    pub home: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToWorker {
    /// From the relay: it has reached a hub. The worker answers with [`FromWorker::Hello`].
    Linked {},
    /// From the relay: the hub is gone. The worker drops its running jobs.
    Unlinked {},
    /// From the relay: a piece of the JSON text of a message too large for Chrome.
    Chunk {
        text: String,
        last: bool,
    },
    Run(Box<Job>),
    /// Ends a job early. It still gets its [`FromWorker::Done`].
    Cancel {
        job: u64,
    },
    Answer {
        question: u64,
        outcome: Result<Value, Fault>,
    },
    /// Put this to the person, and answer with [`FromWorker::Chosen`].
    Prompt {
        id: u64,
        prompt: Prompt,
    },
    /// The prompt's call has ended or run out of time.
    Withdraw {
        id: u64,
    },
    Mode {
        mode: Mode,
    },
    /// The session has ended: let go of its tabs, leaving them open.
    Release {
        session: String,
    },
    /// Load the extension's files again.
    Reload {},
    /// What the hub knows, for a worker that has just started and may have to tell the next hub.
    Remember {
        holdings: Vec<Holding>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromWorker {
    Hello(Hello),
    Done(Box<Done>),
    Progress {
        job: u64,
        message: String,
    },
    /// The job waits for the [`ToWorker::Answer`] with this `id`.
    Ask {
        id: u64,
        job: u64,
        question: Question,
    },
    /// `None` if the person closed the window.
    Chosen {
        id: u64,
        choice: Option<Choice>,
    },
    /// It is answered like a question.
    Popup {
        id: u64,
        request: PopupRequest,
    },
    /// For the relay: the person has opened the popup, so start a hub if none runs.
    Summon {},
    Overheard(Overheard),
    /// Sent for every tab that some session holds.
    TabClosed {
        tab: TabId,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Hello {
    pub version: String,
    /// `build` from `build.json` in the extension's folder: a hash of its files.
    pub build: String,
    /// Random, made once for each Chrome profile.
    pub profile_id: String,
    /// The name that the person gave this profile.
    pub profile_name: Option<String>,
    /// The browser's brand and version, such as "Chromium 156".
    pub product: String,
    /// The browser is not headless, so a person can be asked in it.
    pub has_windows: bool,
    /// What the worker remembers, so that sessions outlive a hub.
    pub holdings: Vec<Holding>,
}

/// A session's tabs in one browser.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Holding {
    pub session: String,
    pub current: Option<TabId>,
    /// Tabs that the session opened.
    pub opened: Vec<TabId>,
    /// Tabs of the person's that the session asked for.
    pub borrowed: Vec<TabId>,
}

impl Holding {
    pub fn holds(&self, tab: TabId) -> bool {
        self.opened.contains(&tab) || self.borrowed.contains(&tab)
    }

    pub fn apply(&mut self, change: TabChange) {
        match change {
            TabChange::Opened(tab) if !self.holds(tab) => self.opened.push(tab),
            TabChange::Opened(_) => {}
            TabChange::Current(tab) => {
                if !self.holds(tab) {
                    self.borrowed.push(tab);
                }
                self.current = Some(tab);
            }
            TabChange::Gone(tab) | TabChange::GivenBack(tab) => {
                self.opened.retain(|held| *held != tab);
                self.borrowed.retain(|held| *held != tab);
                self.current = self.current.filter(|current| *current != tab);
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TabChange {
    Opened(TabId),
    /// The session works in this tab from now on.
    Current(TabId),
    /// Closed.
    Gone(TabId),
    /// Left open, and the person's from now on.
    GivenBack(TabId),
}

/// One call, authorised and holding its tab's lock.
#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    pub id: u64,
    pub call: BrowserCall,
    pub holding: Holding,
    /// The client's name, which titles the session's tab group.
    pub label: String,
    /// The `tabId` argument. Without it the job is for `holding.current`.
    pub named_tab: Option<TabId>,
    /// Tabs that other sessions hold.
    pub foreign_tabs: Vec<TabId>,
    /// Origins (`scheme://host[:port]`) that the gate has cleared for this job. The worker asks about any other.
    pub cleared: Vec<String>,
    /// Files that the hub read for the call.
    pub attachments: Vec<Blob>,
    /// The worker answers within this time, whatever the page does.
    pub deadline_ms: u32,
    pub wants_data: bool,
    /// The session has a capture on, so every tab that it works in reports what it overhears.
    pub is_captured: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Done {
    pub job: u64,
    pub reply: Reply,
    pub changes: Vec<TabChange>,
    /// The address at which the job left its tab.
    pub url: Option<String>,
    /// The role and name of each thing that got input, for the audit log.
    pub targets: Vec<String>,
    /// The inputs that took place, for the session's trail.
    #[serde(default)]
    pub moves: Vec<crate::trail::Move>,
}

/// What only the gate can decide, when the page rather than the caller has brought it up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// May the job load this address in a tab, or work in a tab or frame that shows it?
    Visit { url: String },
    /// May the job see what this frame, request or tab holds? The person is not asked.
    Peek { url: String },
    /// Which of these addresses has the person denied? The answer is a list of booleans.
    Denied { urls: Vec<String> },
    /// May the job press this? `urls` are those of the tab and of the control's frame.
    Press { urls: Vec<String>, stake: Stake },
    /// May the job see the cookie values and authorisation headers of this address?
    Credentials { url: String },
    /// The value of a secret, to be typed into a document of this origin.
    Secret { name: String, origin: String },
}
