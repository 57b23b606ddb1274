//! One job: the few calls about tabs, and the way to the driver for the rest.

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::time::{Duration, SystemTime};

use futures_util::future::LocalBoxFuture;
use serde_json::{Value, json};
use tabclaw_driver::job::Course;
use tabclaw_driver::tools::navigate::{Destination, follow_link};
use tabclaw_driver::{Caller, Outcome, Page, Tab, tools};
use tabclaw_engine::pattern::starts_like;
use tabclaw_engine::words::counted;
use tabclaw_link::frame::too_large;
use tabclaw_protocol::declare::TabUse;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::tools::{BrowserCall as Call, CloseTabs};
use tabclaw_protocol::trail::Move;
use tabclaw_protocol::wire::{FromWorker, Job, Question, TabChange};
use tabclaw_protocol::{Fault, FaultKind, Reply, TabId};
use tokio::sync::oneshot;

use crate::worker::Worker;

pub(crate) struct Clock;

impl tabclaw_driver::job::Clock for Clock {
    fn now() -> f64 {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as f64
    }

    fn sleep(ms: f64) -> impl Future<Output = ()> {
        tokio::time::sleep(Duration::from_millis(ms.ceil().min(u32::MAX.into()) as u64))
    }
}

struct Running {
    me: Weak<Self>,
    worker: Rc<Worker>,
    course: Course<Clock>,
    tab: RefCell<Option<Rc<Tab>>>,
}

pub(crate) fn start(worker: Rc<Worker>, job: Job) {
    let (id, (stopper, stopped)) = (job.id, oneshot::channel());
    worker.stoppers.borrow_mut().insert(id, stopper);
    let running = Rc::new_cyclic(|me| Running { me: me.clone(), worker, course: Course::new(job), tab: None.into() });
    tokio::task::spawn_local(async move {
        let Running { worker, course, tab, .. } = &*running;
        let stopped = async { stopped.await.unwrap_or_else(|_| Fault::cancelled()) };
        let reply = course.supervise(Box::pin(running.run()), stopped).await.unwrap_or_else(Reply::from);
        worker.stoppers.borrow_mut().remove(&id);
        let url = tab.take().map(|tab| tab.url());
        if worker.hub.send(&FromWorker::Done(course.done(reply, url.clone()))).is_err() {
            worker.hub.tell(&FromWorker::Done(course.done(too_large("The reply").into(), url)));
        }
    });
}

impl Running {
    async fn run(self: &Rc<Self>) -> Outcome<Reply> {
        let (job, own) = (&self.course.job, || self.course.tab().ok_or_else(Fault::no_tab));
        let page = match &job.call {
            Call::ListTabs(_) => return self.list().await,
            Call::SwitchTab(asked) => return self.switch(asked.tab_id).await,
            Call::AttachTab(_) => return self.switch(job.named_tab.map_or_else(|| self.shown_page(), Ok)?).await,
            Call::CloseTabs(asked) => return self.close(asked).await,
            Call::DetachTab(_) => {
                self.worker.let_tab_go(own()?).await;
                self.change(TabChange::GivenBack(own()?));
                return Ok(Reply::new(format!("tab {} is let go, and stays open", own()?), json!({ "tabId": own()? })));
            }
            Call::Drain(asked) => {
                let tabs = self.worker.tabs.all().into_iter().filter_map(|(_, known)| known.tab).collect();
                return self.course.drain(tabs, asked.stop).await;
            }
            Call::Navigate(go) if matches!(Destination::of(go)?, Destination::Address(_)) => {
                self.page_for_address(go.new_tab || go.new_window).await?
            }
            Call::Console(asked) if asked.url.is_some() => self.page_for_address(false).await?,
            Call::NetworkCapture(asked) if asked.url.is_some() => self.page_for_address(false).await?,
            call @ (Call::Upload(_) | Call::InsertMedia(_)) if job.attachments.is_empty() => {
                let cause = format!("{} takes only a filePath in this browser", call.name());
                return Err(Fault::bad_arguments(cause, "Save the file, and pass its path"));
            }
            Call::NetworkRequest(asked)
                if asked.form_data.iter().flat_map(|form| &form.files).count() != job.attachments.len() =>
            {
                return Err(Fault::bad_arguments(
                    "A form's file needs a filePath in this browser",
                    "Save it, and pass its path",
                ));
            }
            call if call.tab_use() == TabUse::None => return Err(tools::needs_extension(call)),
            _ => {
                let url = self
                    .worker
                    .tabs
                    .get(own()?)
                    .map(|it| it.tab.filter(|tab| tab.is_attached()).map_or(it.url, |tab| tab.url()))?;
                self.admit(Question::Visit { url }).await?;
                self.page(own()?).await?
            }
        };
        tools::run(&page, &job.call, &job.attachments).await
    }

    fn change(&self, change: TabChange) {
        self.course.changes.borrow_mut().push(change);
    }

    async fn page(self: &Rc<Self>, id: TabId) -> Outcome<Rc<Page>> {
        let tab = self.worker.hold(id, &self.course.job.holding.session).await?;
        self.tab.replace(Some(tab.clone()));
        Ok(self.course.work_in(Page::new(tab, self.clone())))
    }

    /// A tab that the session did not open is replaced only if the caller names it.
    async fn page_for_address(self: &Rc<Self>, wants_new: bool) -> Outcome<Rc<Page>> {
        let Job { holding, named_tab, .. } = &self.course.job;
        let is_own = |tab: &TabId| holding.opened.contains(tab) || self.worker.has_one_page;
        let id = match named_tab.or(holding.current.filter(is_own)).filter(|_| !wants_new) {
            Some(id) => id,
            None if self.worker.has_one_page => self.shown_page()?,
            None => self.open().await?,
        };
        let known = self.worker.tabs.get(id)?;
        if known.tab.is_none_or(|tab| !tab.is_attached()) {
            self.admit(Question::Visit { url: known.url }).await?;
        }
        self.change(TabChange::Current(id));
        self.page(id).await
    }

    /// DevTools does not say which tab is in front, so this is the only one, if there is only one.
    fn shown_page(&self) -> Outcome<TabId> {
        let all = self.worker.tabs.all();
        let filled: Vec<_> = all.iter().filter(|(_, known)| known.url != "about:blank").collect();
        match (&filled[..], &all[..]) {
            ([(id, _)], _) | ([], [(id, _), ..]) => Ok(*id),
            _ => Err(Fault::new(
                FaultKind::NoTab,
                format!("This browser has {}, and does not say which is in front", counted(filled.len(), "page")),
                "Pass a tabId from get_windows_and_tabs",
            )),
        }
    }

    async fn open(&self) -> Outcome<TabId> {
        let blank = json!({ "url": "about:blank", "background": true });
        let made = self.worker.connection.send(None, "Target.createTarget", blank).await?;
        let id = self.worker.tabs.learn(&made);
        self.change(TabChange::Opened(id));
        Ok(id)
    }

    async fn list(&self) -> Outcome<Reply> {
        let (job, all) = (&self.course.job, self.worker.tabs.all());
        let denied =
            self.ask(Question::Denied { urls: all.iter().map(|(_, known)| known.url.clone()).collect() }).await?;
        let (mut rows, mut tabs) = (Vec::new(), Vec::new());
        for (at, (id, known)) in all.iter().enumerate() {
            let (title, url) = match denied[at] == false {
                true => (known.title.as_str(), known.url.as_str()),
                false => ("(a site that is denied to agents)", "about:blank"),
            };
            let owner = match () {
                () if job.holding.holds(*id) => "yours",
                () if job.foreign_tabs.contains(id) => "another-session's",
                () => "person's",
            };
            let is_current = job.holding.current == Some(*id);
            rows.push(format!(
                "tab {id} {} {} {owner}{}",
                cited(title),
                address(url),
                if is_current { " current" } else { "" }
            ));
            tabs.push(json!({ "tabId": id, "url": url, "title": title, "owner": owner, "current": is_current }));
        }
        rows.extend(rows.is_empty().then(|| "no tab is open".into()));
        let data = json!({ "windowCount": 1, "tabCount": tabs.len(), "windows": [{ "tabs": tabs }] });
        Ok(Reply::new(rows.join("\n"), data))
    }

    async fn switch(self: &Rc<Self>, id: TabId) -> Outcome<Reply> {
        let known = self.worker.tabs.get(id)?;
        if self.course.job.foreign_tabs.contains(&id) {
            let cause = format!("Tab {id} belongs to another session, so nothing was done");
            return Err(Fault::new(FaultKind::Refused, cause, "Name only your own tabs"));
        }
        self.admit(Question::Visit { url: known.url.clone() }).await?;
        self.change(TabChange::Current(id));
        let text = format!("tab {id} {} {}\nthis session works in it now", cited(&known.title), address(&known.url));
        Ok(Reply::new(text, json!({ "tabId": id, "url": known.url, "title": known.title })))
    }

    async fn close(&self, asked: &CloseTabs) -> Outcome<Reply> {
        let Job { holding, named_tab, .. } = &self.course.job;
        let mut ids: Vec<TabId> = asked.tab_ids.iter().copied().chain(*named_tab).collect();
        let is_picked = |id: &&TabId| match &asked.url {
            Some(pattern) => self.worker.tabs.get(**id).is_ok_and(|known| starts_like(&known.url, pattern)),
            None => asked.all_managed_groups || (ids.is_empty() && holding.current == Some(**id)),
        };
        let picked: Vec<TabId> = holding.opened.iter().filter(is_picked).copied().collect();
        ids.extend(picked);
        ids.sort_unstable();
        ids.dedup();
        if ids.is_empty() && !asked.all_managed_groups {
            return Err(Fault::new(
                FaultKind::NotFound,
                "This session opened no such tab",
                "Pass the tab's id in tabIds",
            ));
        }
        for known in ids.iter().map(|id| self.worker.tabs.get(*id)).collect::<Outcome<Vec<_>>>()? {
            known.tab.filter(|tab| tab.is_attached()).inspect(|tab| tab.agree_to_leave());
            self.worker.connection.send(None, "Target.closeTarget", json!({ "targetId": known.target })).await?;
        }
        ids.iter().for_each(|id| self.change(TabChange::Gone(*id)));
        Ok(Reply::new(
            format!("closed {}", counted(ids.len(), "tab")),
            json!({ "closedCount": ids.len(), "closedTabIds": ids }),
        ))
    }
}

impl Caller for Running {
    fn ask(&self, question: Question) -> LocalBoxFuture<'_, Outcome<Value>> {
        Box::pin(self.course.ask(question, |question| self.worker.ask(self.course.job.id, question)))
    }

    fn asked_ms(&self) -> f64 {
        self.course.asked_ms()
    }

    fn is_watched(&self, _: TabId) -> bool {
        false
    }

    fn give_way(&self, _: TabId) -> LocalBoxFuture<'_, ()> {
        Box::pin(async {})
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
            let (id, source) = (self.open().await?, self.tab.borrow().as_ref().map(|tab| tab.url()));
            let tab = self.worker.hold(id, &self.course.job.holding.session).await?;
            self.course.join_capture(&tab);
            let me = self.me.upgrade().ok_or_else(Fault::cancelled)?;
            follow_link(&Page::new(tab, me), url, source.as_deref()).await.map(|()| id)
        })
    }

    fn progress(&self, message: String) {
        self.worker.hub.tell(&FromWorker::Progress { job: self.course.job.id, message });
    }

    fn wants_data(&self) -> bool {
        self.course.job.wants_data
    }
}
