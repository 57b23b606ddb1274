//! One tab: what the debugger has said about it, and what the agent has been shown of it.

mod choosers;
mod console;
mod debugging;
mod events;
mod network;
mod recordings;
mod scripts;
mod tap;

use std::cell::{Ref, RefCell, RefMut};
use std::collections::{HashMap, HashSet, VecDeque};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

pub use console::{Console, Message};
use futures_util::future::{Either, LocalBoxFuture, select, try_join_all};
pub use network::{Network, Request};
pub(crate) use recordings::{PlaceScript, Recordings, TraceStage, Tracing};
use serde_json::{Value, json};
use tabclaw_engine::geometry::Point;
use tabclaw_engine::line::{Handle, Line};
use tabclaw_engine::picture::Picture;
use tabclaw_engine::registry::Registry;
use tabclaw_protocol::probe::MOST_BODY_BYTES;
use tabclaw_protocol::{Fault, TabId};

use crate::action::Record;
use crate::tools::undo::Undoable;
use crate::view::View;
use crate::{Caller, Debugger, Outcome, Scripts};

/// How long a page gets to answer a debugger that has just attached.
const SILENT_MS: f64 = 4000.0;
const MOST_HAPPENINGS: usize = 200;

#[derive(Clone, Debug)]
pub(crate) struct Context {
    pub id: u64,
    /// Unlike `id`, never reused by another process.
    pub unique: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    pub session: Option<String>,
    pub origin: String,
    pub main: Option<Context>,
    pub isolated: Option<Context>,
    /// Set once the page script is in the frame's document.
    pub injected: Option<Document>,
}

#[derive(Clone, Debug)]
pub(crate) struct Document {
    pub key: u32,
    pub url: String,
    /// That of its parent for a blank frame, and `null` in a sandbox.
    pub origin: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Dialog {
    pub kind: String,
    pub message: String,
    pub default_prompt: String,
    pub session: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Download {
    pub url: String,
    pub name: String,
    pub began: f64,
}

/// Something that a reply should mention.
#[derive(Clone, Debug)]
pub enum Happening {
    NewTab {
        tab: TabId,
        url: String,
    },
    Download(Download),
    /// The gate stopped a navigation or a new tab.
    Refused(Fault),
    /// The page asked to print, and was kept from it.
    Print,
    FileChooser {
        frame: String,
        node: u64,
    },
}

/// How far the top frame has got with loading.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) enum Stage {
    /// The page has asked to leave, at this time. It may yet stay.
    Asked(f64),
    Fetching,
    Committed,
    Parsed,
    #[default]
    Loaded,
}

/// What holds only while the debugger is attached.
#[derive(Default)]
pub(crate) struct Live {
    pub attached: bool,
    /// Why nothing more can be done in the tab.
    pub lost: Option<Fault>,
    /// The page was gone or silent when the debugger attached, and has not been set up.
    pub lacks_set_up: bool,
    pub top: String,
    pub url: String,
    /// Chrome shows its own error page.
    pub unreachable: bool,
    pub stage: Stage,
    /// How many documents the top frame has shown.
    pub commits: u32,
    /// The load that brought the present one.
    pub loader: String,
    /// The load that is fetching the next one.
    pub next_loader: String,
    pub frames: HashMap<String, Frame>,
    /// The frames that show Chrome's error page, where no world can be woken.
    pub failed_frames: HashSet<String>,
    pub dialog: Option<Dialog>,
    pub dialogs_opened: u32,
    /// While the person demonstrates: what they did that has not been looked at yet, as JSON.
    pub demonstrated: Option<Vec<String>>,
    /// The tab is being closed on purpose, so its page is not asked.
    pub leaves_willingly: bool,
    /// The sessions that have been asked to pause, and whether they have.
    pub halts: HashMap<Option<String>, bool>,
    /// The sessions whose file dialogs are intercepted, each with the tick of the last action to want that.
    pub interceptions: HashMap<Option<String>, u64>,
    pub drag: Option<Value>,
    pub network: Network,
    pub tap: Option<tap::Tap>,
    pub scripts: Option<Vec<Value>>,
    /// An agent has set breakpoints, or steps.
    pub debugging: Option<debugging::Debugging>,
    /// Where that has stopped the page, as `Debugger.paused` told it.
    pub pause: Option<Value>,
    /// The name of the events that a probe gathers, and those so far.
    pub listening: Option<(String, Vec<Value>)>,
}

/// Where a document is shown.
#[derive(Clone, Debug)]
pub(crate) struct Home {
    pub frame: String,
    /// The frame element that shows it; none for the top document.
    pub owner: Option<Handle>,
}

/// What outlives the debugger's letting go.
pub(crate) struct Memory {
    pub registry: Registry,
    pub homes: HashMap<u32, Home>,
    pub frames_by_owner: HashMap<Handle, String>,
    /// The last default read, for `deltaOnly`.
    pub last_read: Option<(u32, Vec<Line>)>,
    /// The top document of the last survey, and the elements of its lines if they were few.
    pub last_surveyed: Option<(u32, Vec<u32>)>,
    pub last_picture: Option<Picture>,
    pub pointer: Point,
    pub undo: Vec<Undoable>,
    /// An action that a dialog interrupted. Answering the dialog finishes it.
    pub interrupted: Option<Record>,
    pub before_handoff: Option<View>,
    pub console: Console,
    pub recordings: Recordings,
    pub happenings: VecDeque<(u64, Happening)>,
    /// Orders requests, messages and happenings, so that an action can ask for those since it began.
    pub ticks: u64,
}

pub struct Tab {
    pub id: TabId,
    pub(crate) debugger: Box<dyn Debugger>,
    pub(crate) scripts: Rc<Scripts>,
    live: RefCell<Live>,
    memory: RefCell<Memory>,
    /// The call that is running in the tab. The gate is asked about navigations only then.
    pub(crate) caller: RefCell<Option<Rc<dyn Caller>>>,
    waiters: RefCell<Vec<Waker>>,
}

impl Tab {
    pub fn new(id: TabId, debugger: Box<dyn Debugger>, scripts: Rc<Scripts>, first_index: u32) -> Self {
        let memory = Memory {
            registry: Registry::starting_at(first_index),
            homes: HashMap::new(),
            frames_by_owner: HashMap::new(),
            last_read: None,
            last_surveyed: None,
            last_picture: None,
            pointer: Point::default(),
            undo: Vec::new(),
            interrupted: None,
            before_handoff: None,
            console: Console::default(),
            recordings: Recordings::default(),
            happenings: VecDeque::new(),
            ticks: 0,
        };
        let (live, caller, waiters) = Default::default();
        Self { id, debugger, scripts, live, memory: memory.into(), caller, waiters }
    }

    pub(crate) fn live(&self) -> Ref<'_, Live> {
        self.live.borrow()
    }

    pub(crate) fn live_mut(&self) -> RefMut<'_, Live> {
        self.live.borrow_mut()
    }

    pub(crate) fn memory(&self) -> RefMut<'_, Memory> {
        self.memory.borrow_mut()
    }

    pub fn is_attached(&self) -> bool {
        self.live().attached
    }

    pub fn has_dialog(&self) -> bool {
        self.live().dialog.is_some()
    }

    pub fn url(&self) -> String {
        self.live().url.clone()
    }

    pub fn next_index(&self) -> u32 {
        self.memory().registry.next_index()
    }

    pub fn downloads(&self) -> Vec<Download> {
        let download = |(_, happening): &(u64, Happening)| match happening {
            Happening::Download(download) => Some(download.clone()),
            _ => None,
        };
        self.memory().happenings.iter().filter_map(download).collect()
    }

    /// Sets up a tab that the debugger has just attached to, which shows `url`.
    ///
    /// A tab that was never in front drops input and draws nothing. Focus emulation and a tiny screencast wake it.
    /// `absence` says why the tab has no page, if it has none. It can still be told to load one.
    pub fn attached(self: &Rc<Self>, url: &str, absence: Option<Fault>) -> impl Future<Output = Outcome<()>> {
        let session = self.captured_by();
        *self.live_mut() = Live { attached: true, url: url.into(), lost: absence.clone(), ..Live::default() };
        self.memory().console.forget_page();
        let send = |method, params| self.debugger.send(None, method, params);
        let tree = send("Page.getFrameTree", json!({}));
        self.enable(None);
        self.capture_for(session.as_deref());
        drop(send(
            "Page.startScreencast",
            json!({ "format": "jpeg", "quality": 1, "maxWidth": 16, "maxHeight": 16, "everyNthFrame": 1000 }),
        ));
        let rest = [
            send("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })),
            send("Fetch.enable", json!({ "patterns": [{ "resourceType": "Document" }] })),
        ];
        let tab = self.clone();
        let mut set_up = Box::pin(async move {
            let top = tree.await?["frameTree"]["frame"].take();
            try_join_all(rest).await?;
            let mut live = tab.live_mut();
            live.top = top["id"].as_str().unwrap_or_default().into();
            live.unreachable = top["unreachableUrl"].is_string();
            Ok(())
        });
        async move {
            let patience = self.debugger.sleep(if absence.is_some() { 0.0 } else { SILENT_MS });
            match select(&mut set_up, patience).await {
                Either::Left((done, _)) => done,
                Either::Right(_) => self.do_without_page(absence, set_up).await,
            }
        }
    }

    /// Page must be enabled before a dialog opens; afterwards it is too late.
    fn enable(&self, session: Option<&str>) {
        let commands = [
            ("Page.enable", json!({})),
            ("Runtime.enable", json!({})),
            ("Network.enable", network_limits()),
            ("Page.addScriptToEvaluateOnNewDocument", json!({ "source": self.scripts.causes })),
        ];
        for (method, params) in commands {
            drop(self.debugger.send(session, method, params));
        }
        drop(self.enable_debugger(session));
        if self.live().tap.is_some() { self.switch_tap(session, true) } else { self.attach_children(session, false) }
    }

    /// Only a debugger that was there before a script began can stop it.
    pub(crate) fn enable_debugger(&self, session: Option<&str>) -> LocalBoxFuture<'static, Outcome<Value>> {
        let enabled = self.debugger.send(session, "Debugger.enable", json!({ "maxScriptsCacheSize": 0 }));
        let quieted = self.debugger.send(session, "Debugger.setBreakpointsActive", json!({ "active": false }));
        // Chrome may answer the second first, before it has named the page's scripts.
        Box::pin(async { enabled.await.and(quieted.await) })
    }

    /// Answers for a tab that is about to be closed: any dialog that is open, and the question whether to leave.
    pub fn agree_to_leave(&self) {
        self.live_mut().leaves_willingly = true;
        if let Some(dialog) = &self.live().dialog {
            let accept = json!({ "accept": dialog.kind == "beforeunload" });
            drop(self.debugger.send(dialog.session.as_deref(), "Page.handleJavaScriptDialog", accept));
        }
    }

    /// Gives the page back its own functions. The debugger may let go once this has ended.
    pub fn leave(&self) -> impl Future<Output = ()> + use<> {
        self.remove_place_script();
        let frames: Vec<Frame> =
            self.live().frames.values().filter(|frame| frame.injected.is_some()).cloned().collect();
        let leaving = frames.iter().filter_map(|frame| {
            Some(self.send_to_script(frame.session.as_deref(), frame.isolated.as_ref()?, "leave", json!({})))
        });
        let leaving = futures_util::future::join_all(leaving.collect::<Vec<_>>());
        async move { drop(leaving.await) }
    }

    /// The debugger has let go. Calls that wait on the tab end with `why`.
    pub fn detached(&self, why: Fault) {
        self.cut_tap();
        let url = self.url();
        *self.live_mut() = Live { lost: Some(why), url, ..Live::default() };
        self.memory().interrupted = None;
        self.memory().recordings.cut_off(self.debugger.now());
        self.notify();
    }

    pub fn note(&self, happening: Happening) {
        let mut memory = self.memory();
        let tick = memory.tick();
        memory.happenings.push_back((tick, happening));
        if memory.happenings.len() > MOST_HAPPENINGS {
            memory.happenings.pop_front();
        }
        drop(memory);
        self.notify();
    }

    /// Fails with the first thing that the gate has stopped since `tick`.
    pub(crate) fn refusal_since(&self, tick: u64) -> Outcome<()> {
        let refusal = |happening| if let Happening::Refused(fault) = happening { Some(fault) } else { None };
        self.memory().happenings_since(tick).into_iter().find_map(refusal).map_or(Ok(()), Err)
    }

    pub(crate) fn notify(&self) {
        self.waiters.take().into_iter().for_each(Waker::wake);
    }

    /// Resolves with the first answer that `test` gives. It is asked again after every event.
    pub(crate) fn until<T>(&self, mut test: impl FnMut(&Live) -> Option<T>) -> impl Future<Output = T> {
        poll_fn(move |context| match test(&self.live()) {
            Some(answer) => Poll::Ready(answer),
            None => {
                let mut waiters = self.waiters.borrow_mut();
                if !waiters.iter().any(|waiter| waiter.will_wake(context.waker())) {
                    waiters.push(context.waker().clone());
                }
                Poll::Pending
            }
        })
    }
}

impl Memory {
    pub fn tick(&mut self) -> u64 {
        self.ticks += 1;
        self.ticks
    }

    pub fn happenings_since(&self, tick: u64) -> Vec<Happening> {
        self.happenings.iter().filter(|(at, _)| *at > tick).map(|(_, happening)| happening.clone()).collect()
    }
}

fn network_limits() -> Value {
    json!({ "maxTotalBufferSize": 20_000_000, "maxResourceBufferSize": MOST_BODY_BYTES, "maxPostDataSize": 1000 })
}

pub(crate) fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
