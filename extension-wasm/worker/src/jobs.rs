//! The jobs in flight: each ends, once, within its deadline.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Deref;
use std::rc::Rc;

use futures_channel::oneshot;
use futures_util::future::{FutureExt, LocalBoxFuture};
use serde_json::{Value, json};
use tabclaw_driver::job::{Course, UNWINDING_MS};
use tabclaw_driver::{Caller, Happening, Outcome, Page};
use tabclaw_protocol::tools::BrowserCall;
use tabclaw_protocol::trail::Move;
use tabclaw_protocol::wire::{Done, FromWorker, Holding, Job, MAX_FRAME_BYTES, Question, TabChange};
use tabclaw_protocol::{Fault, FaultKind, Reply, TabId};
use wasm_bindgen_futures::spawn_local;

use crate::registry::{self, Lease};
use crate::{chrome, focus, handoff, popup, port, questions, stop, tabs, tools};

pub struct Running {
    course: Course<chrome::Clock>,
    lease: RefCell<Option<Lease>>,
    stopper: Cell<Option<oneshot::Sender<Fault>>>,
    /// The hub that sent it has gone, and the next one may use its id.
    abandoned: Cell<bool>,
}

impl Deref for Running {
    type Target = Course<chrome::Clock>;

    fn deref(&self) -> &Self::Target {
        &self.course
    }
}

thread_local! {
    static RUNNING: RefCell<HashMap<u64, Rc<Running>>> = RefCell::default();
    /// A copy of the hub's, so that sessions outlive it.
    static HOLDINGS: RefCell<HashMap<String, Holding>> = RefCell::default();
}

impl Running {
    pub fn change(&self, change: TabChange) {
        self.changes.borrow_mut().push(change);
        HOLDINGS.with_borrow_mut(|holdings| {
            holdings.get_mut(&self.job.holding.session).map(|holding| holding.apply(change))
        });
    }

    /// The session's tabs as they are now.
    pub fn holding(&self) -> Holding {
        HOLDINGS.with_borrow(|holdings| holdings.get(&self.job.holding.session).cloned()).unwrap_or_default()
    }

    /// The driver's view of a tab, whose site must pass the gate before the debugger touches it.
    pub async fn page(self: &Rc<Self>, id: TabId) -> Outcome<Rc<Page>> {
        let url = match registry::known(id).filter(|tab| tab.is_attached()) {
            Some(tab) => tab.url(),
            None => tabs::address_of(&tabs::get(id).await?),
        };
        handoff::check(id)?;
        self.admit(Question::Visit { url: url.clone() }).await?;
        self.hold(id, &url).await
    }

    /// The same for a tab that is about to load another page. One that the debugger holds may leave a closed site.
    pub async fn leaving_page(self: &Rc<Self>, id: TabId) -> Outcome<Rc<Page>> {
        match registry::known(id).filter(|tab| tab.is_attached()) {
            Some(tab) => self.hold(id, &tab.url()).await,
            None => self.page(id).await,
        }
    }

    /// Gives up the job's hold on its tab.
    pub fn drop_page(&self) {
        self.lease.take();
    }

    /// Leaves out the items whose addresses the person has denied.
    pub async fn without_denied<T>(&self, items: Vec<T>, url_of: impl Fn(&T) -> String) -> Outcome<Vec<T>> {
        let denied = self.ask(Question::Denied { urls: items.iter().map(url_of).collect() }).await?;
        Ok(items.into_iter().enumerate().filter(|(at, _)| denied[at] == false).map(|(_, item)| item).collect())
    }

    async fn hold(self: &Rc<Self>, id: TabId, url: &str) -> Outcome<Rc<Page>> {
        handoff::check(id)?;
        handoff::forget_ended(id);
        let lease = registry::lease(id, url).await?;
        let page = self.work_in(Page::new(lease.0.clone(), self.clone()));
        self.lease.replace(Some(lease));
        Ok(page)
    }

    pub async fn own_page(self: &Rc<Self>) -> Outcome<Rc<Page>> {
        self.page(self.tab().ok_or_else(Fault::no_tab)?).await
    }

    fn stop(&self, why: Fault) {
        self.stopper.take().into_iter().for_each(|stopper| _ = stopper.send(why.clone()));
    }
}

impl Caller for Running {
    fn ask(&self, question: Question) -> LocalBoxFuture<'_, Outcome<Value>> {
        let job = self.job.id;
        Box::pin(
            self.course.ask(question, move |question| questions::ask(move |id| FromWorker::Ask { id, job, question })),
        )
    }

    fn asked_ms(&self) -> f64 {
        self.course.asked_ms()
    }

    fn is_watched(&self, tab: TabId) -> bool {
        focus::is_in_front(tab)
    }

    fn give_way(&self, tab: TabId) -> LocalBoxFuture<'_, ()> {
        Box::pin(async move {
            if self.is_watched(tab) {
                let _waiting = self.excuse();
                popup::closed(|| self.progress("Waiting while the person has Tabclaw's popup open".into())).await;
            }
        })
    }

    fn note_target(&self, title: String) {
        self.course.note_target(title);
    }

    fn note_move(&self, made: Move) {
        self.course.note_move(made);
    }

    fn open_tab<'a>(&'a self, url: &'a str) -> LocalBoxFuture<'a, Outcome<TabId>> {
        Box::pin(async move {
            self.admit(Question::Visit { url: url.into() }).await?;
            let id = tabs::open(self, &tabs::Placing::default()).await?;
            let source = self.lease.borrow().as_ref().map(|lease| lease.0.url());
            let me = RUNNING.with_borrow(|running| running.get(&self.job.id).cloned()).ok_or_else(Fault::cancelled)?;
            let lease = registry::lease(id, "about:blank").await?;
            self.join_capture(&lease.0);
            tabclaw_driver::tools::navigate::follow_link(&Page::new(lease.0.clone(), me), url, source.as_deref())
                .await?;
            Ok(id)
        })
    }

    fn progress(&self, message: String) {
        port::send(&FromWorker::Progress { job: self.job.id, message });
    }

    fn wants_data(&self) -> bool {
        self.job.wants_data
    }
}

/// Points a job at the ids that its session's tabs have now, and gives what the hub must learn.
fn follow_replaced_tabs(job: &mut Job) -> Vec<TabChange> {
    let (before, mut changes) = (job.holding.clone(), Vec::new());
    for old in before.opened.iter().chain(&before.borrowed).copied() {
        let Some(new) = registry::successor(old) else { continue };
        changes.push(TabChange::Gone(old));
        changes.extend(before.opened.contains(&old).then_some(TabChange::Opened(new)));
        changes.extend((before.current == Some(old)).then_some(TabChange::Current(new)));
    }
    changes.iter().for_each(|change| job.holding.apply(*change));
    let successor = job.named_tab.and_then(registry::successor).filter(|new| !job.foreign_tabs.contains(new));
    job.named_tab = successor.or(job.named_tab);
    let foreign: Vec<_> = job.foreign_tabs.iter().copied().filter_map(registry::successor).collect();
    job.foreign_tabs.extend(foreign);
    changes
}

pub fn start(mut job: Job) {
    let changes = follow_replaced_tabs(&mut job);
    let (stopper, stopped) = oneshot::channel();
    remember(job.holding.clone());
    let (lease, abandoned) = Default::default();
    let running = Rc::new(Running { course: Course::new(job), lease, stopper: Some(stopper).into(), abandoned });
    running.changes.replace(changes);
    RUNNING.with_borrow_mut(|all| all.insert(running.job.id, running.clone()));
    spawn_local(async move {
        let work = async { stop::check().map(|()| tools::run(&running))?.await };
        let stopped = stopped.map(|why| why.unwrap_or_else(|_| Fault::cancelled()));
        finish(&running, running.supervise(work.boxed_local(), stopped).await.unwrap_or_else(Reply::from));
    });
}

fn finish(running: &Rc<Running>, reply: Reply) {
    let url = running.lease.take().map(|lease| lease.0.url());
    if running.abandoned.get() {
        return;
    }
    RUNNING.with_borrow_mut(|all| all.remove(&running.job.id));
    let done = |reply| FromWorker::Done(running.done(reply, url.clone()));
    if !port::send(&done(reply)) {
        let cause = format!("The reply is larger than {} MiB", MAX_FRAME_BYTES >> 20);
        port::send(&done(Fault::new(FaultKind::TooLarge, cause, "Ask for less at a time").into()));
    }
}

pub fn refuse_unreadable(job: Option<u64>, why: &str) {
    let Some(job) = job else { return };
    let cause = format!("The extension does not understand this call ({why})");
    let fault = Fault::new(FaultKind::Browser, cause, "Run `tabclaw install` and reload the extension");
    port::send(&FromWorker::Done(Box::new(Done { job, reply: fault.into(), ..Done::default() })));
}

pub fn cancel(job: u64) {
    RUNNING.with_borrow(|all| all.get(&job).cloned()).inspect(|running| running.stop(Fault::cancelled()));
}

pub fn abandon_all() {
    registry::tabs().iter().for_each(|tab| tab.capture_for(None));
    for running in RUNNING.take().into_values() {
        running.abandoned.set(true);
        running.stop(Fault::cancelled());
    }
}

/// Detaches the debugger from every tab, once the jobs that the person has stopped have ended.
pub async fn let_all_go() {
    while RUNNING.with_borrow(|all| !all.is_empty()) {
        chrome::sleep(UNWINDING_MS / 10.0).await;
    }
    registry::tabs().into_iter().for_each(|tab| spawn_local(registry::let_go(tab.id)));
}

pub fn remember(holding: Holding) {
    HOLDINGS.with_borrow_mut(|holdings| holdings.insert(holding.session.clone(), holding));
}

pub fn holdings() -> Vec<Holding> {
    HOLDINGS.with_borrow(|holdings| holdings.values().cloned().collect())
}

pub fn release(session: &str) {
    handoff::end_for(session);
    let holding = HOLDINGS.with_borrow_mut(|holdings| holdings.remove(session)).unwrap_or_default();
    holding.opened.into_iter().chain(holding.borrowed).for_each(|tab| spawn_local(registry::let_go(tab)));
}

/// True if some session held the tab.
pub fn forget_tab(tab: TabId) -> bool {
    HOLDINGS.with_borrow_mut(|holdings| {
        let holders = holdings.values_mut().filter(|holding| holding.holds(tab));
        holders.map(|holding| holding.apply(TabChange::Gone(tab))).count() > 0
    })
}

/// A page has opened a tab by a way that could not be intercepted, as a sign-in window or a form does.
pub fn on_tab_opened(source: TabId, tab: TabId, url: &str) {
    handoff::on_tab_opened(source, tab);
    let is_in_source =
        |running: &&Rc<Running>| running.lease.borrow().as_ref().is_some_and(|lease| lease.0.id == source);
    let Some(running) = RUNNING.with_borrow(|all| all.values().find(is_in_source).cloned()) else { return };
    let url = if url.is_empty() { "about:blank".to_owned() } else { url.to_owned() };
    running.change(TabChange::Opened(tab));
    registry::known(source).inspect(|source| source.note(Happening::NewTab { tab, url: url.clone() }));
    spawn_local(async move {
        if !matches!(running.job.call, BrowserCall::Demonstrate(_)) {
            focus::take_back_from(tab).await;
        }
        match running.admit(Question::Visit { url }).await {
            // If the job has ended meanwhile, the next call on the tab asks again.
            Err(fault)
                if fault.kind == FaultKind::Refused && RUNNING.with_borrow(|all| all.contains_key(&running.job.id)) =>
            {
                registry::known(source).inspect(|source| source.note(Happening::Refused(fault)));
                drop(chrome::call("tabs.remove", &[json!(tab)]));
            }
            _ => tabs::join_group(&running, tab, &tabs::Placing::default()).await,
        }
    });
}
