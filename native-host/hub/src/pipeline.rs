//! The one path of every call, from any door: parse, authorise, lock the tab, run, record, render.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use tabclaw_link::{Attendant, Caller, Home, ToolCall, locked};
use tabclaw_protocol::consent::Grant;
use tabclaw_protocol::declare::{Effect, TabUse};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::{self, BrowserCall, Call, HubCall, Routing};
use tabclaw_protocol::wire::Job;
use tabclaw_protocol::{Blob, Fault, FaultKind, Reply, TabId};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::audit::Entry;
use crate::browser::Browser;
use crate::folders::Folders;
use crate::gate::Inquiry;
use crate::goal::Pursuit;
use crate::queues::Turn;
use crate::worker::{Worker, next_job_id};
use crate::{Hub, Presence, devices, doctor, evidence, files, job, sessions, trails};

pub const MAX_CALLS: usize = 1000;

/// How long a call may wait for its browser and its turn. Its own deadline starts after that.
const QUEUE_WAIT: Duration = Duration::from_secs(120);

/// Clients give up on silence, and some of them extend their time limit on progress.
const HEARTBEAT: Duration = Duration::from_secs(5);
pub const STILL_WORKING: &str = "Still working after";

const MAX_LABEL_CHARS: usize = 40;

impl Hub {
    /// Dropping the future cancels the call, which winds down by itself.
    pub async fn call(self: &Arc<Self>, caller: Arc<Caller>, call: ToolCall, attendant: Attendant) -> Reply {
        self.pass(caller, call, attendant, None).await
    }

    pub async fn pass(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        call: ToolCall,
        attendant: Attendant,
        step: Option<Step>,
    ) -> Reply {
        let cancel = CancellationToken::new();
        let _cancel_on_drop = cancel.clone().drop_guard();
        let (began, progress) = (Instant::now(), attendant.progress.clone());
        let (mut policy_changes, mut pause) = (self.policy_changes.subscribe(), None);
        let passage = Passage { hub: self.clone(), caller, attendant, cancel: cancel.clone(), step };
        let mut task = tokio::spawn(passage.run(call));
        let reply = loop {
            tokio::select! {
                ended = timeout(HEARTBEAT, &mut task) => match ended {
                    Ok(ended) => break ended.unwrap_or_else(|_| Fault::outcome_unknown("the hub failed during the call").into()),
                    Err(_) => progress(format!("{STILL_WORKING} {} s", began.elapsed().as_secs())),
                },
                Ok(()) = policy_changes.changed(), if pause.is_none() => {
                    pause = self.check_mode().err().inspect(|_| cancel.cancel());
                }
            }
        };
        match pause.filter(|_| reply.fault.is_some()) {
            // What the call says of how far it got stays.
            Some(pause) => Reply { text: format!("{pause}\n{}", reply.text), fault: Some(pause), ..reply },
            None => reply,
        }
    }
}

/// What makes a call a step of an evidence tool. Its files stay in its reply.
pub struct Step {
    pub session: String,
    pub tab: Option<TabId>,
    /// A call that no caller can name, in place of the named one. The audit log has only the tool that it is part of.
    pub unlisted: Option<BrowserCall>,
}

/// One call on its way through the pipeline.
struct Passage {
    hub: Arc<Hub>,
    caller: Arc<Caller>,
    attendant: Attendant,
    cancel: CancellationToken,
    step: Option<Step>,
}

/// A call that is authorised and whose turn it is.
struct Admitted {
    browser: Arc<Browser>,
    worker: Arc<Worker>,
    turns: [Option<Turn>; 2],
}

impl Passage {
    async fn run(mut self, mut call: ToolCall) -> Reply {
        let began = Instant::now();
        let mut entry = Entry { agent: label(&call.label), ..Entry::default() };
        let unlisted = self.step.as_mut().and_then(|step| step.unlisted.take());
        let (is_listed, mut actor) = (unlisted.is_none(), None);
        let request = match unlisted {
            Some(call) => {
                Ok(tools::Request { tool: call.tool(), call: Call::Browser(call), routing: Default::default() })
            }
            None => tools::parse(&call.tool, call.arguments.take()),
        };
        let (name, outcome) = match request {
            Ok(request) => {
                if matches!(&request.call, Call::Browser(call) if call.effect() != Effect::Read) && self.step.is_none()
                {
                    actor = Some(self.session_of(&request.routing));
                }
                (request.tool.name, self.dispatch(request, call, &mut entry).await)
            }
            Err(fault) => (tools::find(&call.tool).map_or("unknown", |tool| tool.name), Err(fault)),
        };
        let mut reply = outcome.unwrap_or_else(Reply::from);
        // No call reaches the browser while the secrets cannot be read, but they may have been damaged since.
        match self.hub.secrets.current() {
            Ok(secrets) => {
                secrets.scrub_reply(&mut reply);
                entry.targets.iter_mut().chain([&mut entry.url]).for_each(|text| secrets.scrub(text));
            }
            Err(fault) if !entry.action.is_empty() => (reply, entry) = (fault.into(), Entry::default()),
            Err(_) => {}
        }
        if !reply.files.is_empty() && self.step.is_none() {
            let home = self.hub.home.clone();
            reply = off_thread(move || Ok(files::save(&home, reply))).await.unwrap_or_else(Reply::from);
        }
        let outcome = reply.fault.as_ref().map_or("Done".into(), |fault| format!("{:?}", fault.kind));
        self.hub.log.note(format_args!("{} {name} {outcome} {} ms", self.caller.session, began.elapsed().as_millis()));
        if let Some(session) = actor {
            self.hub.evidence.note_action(&session, &entry, reply.fault.is_none()).await;
        }
        if !entry.action.is_empty() && is_listed {
            let outcome = reply.fault.as_ref().map_or(json!("done"), |fault| json!(fault.kind));
            self.hub.audit.record(Entry { outcome: outcome.as_str().unwrap_or_default().into(), ..entry });
        }
        reply
    }

    fn session_of(&self, routing: &Routing) -> String {
        let named = routing.session_id.as_deref().filter(|id| !id.is_empty()).map(sessions::named);
        self.step.as_ref().map(|step| step.session.clone()).or(named).unwrap_or_else(|| self.caller.session.clone())
    }

    /// The call's dealings with the gate, and what keeps its sessions alive meanwhile.
    fn enter(
        &self,
        routing: &Routing,
        agent: &str,
        site_grant: Grant,
    ) -> Result<(Inquiry, [Option<Presence>; 2]), Fault> {
        let Self { hub, caller, attendant, .. } = self;
        hub.check_mode().and(hub.secrets.current())?;
        let session = self.session_of(routing);
        let presences = [
            Some(hub.enter(&caller.session, caller.lasting)),
            (session != caller.session).then(|| hub.enter(&session, true)),
        ];
        let (hub, caller, attendant, config) = (hub.clone(), caller.clone(), attendant.clone(), hub.config.current()?);
        let (agent, is_for_device) = (agent.into(), hub.devices.webview_of(&session).is_some());
        Ok((Inquiry { hub, caller, attendant, config, session, agent, site_grant, is_for_device }, presences))
    }

    /// Fills in `entry` for a call that is meant for the browser.
    async fn dispatch(&self, request: tools::Request, asked: ToolCall, entry: &mut Entry) -> Result<Reply, Fault> {
        let Self { hub, caller, attendant, cancel, step } = self;
        let mut call = match request.call {
            Call::Browser(call) => call,
            Call::Hub(HubCall::ToolDocs(asked)) => return tools::tool_docs(&asked),
            Call::Hub(HubCall::LoadSkill(asked)) => {
                return self.look_up(tabclaw_skills::tools::load_skill, asked).await;
            }
            Call::Hub(HubCall::FindSite(asked)) => return self.look_up(tabclaw_skills::tools::find_site, asked).await,
            Call::Hub(HubCall::Doctor(asked)) => {
                let _own = hub.enter(&caller.session, caller.lasting);
                let named = request.routing.session_id.as_deref().map(|id| hub.enter(&sessions::named(id), true));
                let session = named.as_ref().map_or(&caller.session, |named| &named.session);
                return Ok(doctor::examine(hub, caller, session, asked.verbose).await);
            }
            Call::Hub(HubCall::Goal(goal) | HubCall::DeviceGoal(goal)) => {
                let (_own, is_on_device) = (hub.enter(&caller.session, caller.lasting), request.tool.reaches_device());
                let pursuit =
                    Pursuit { hub, caller, attendant, label: asked.label, routing: request.routing, is_on_device };
                return cancel
                    .run_until_cancelled(pursuit.pursue(goal))
                    .await
                    .unwrap_or_else(|| Err(Fault::cancelled()));
            }
            Call::Hub(HubCall::RunFlow(flow)) => {
                let _own = hub.enter(&caller.session, caller.lasting);
                let is_on_device = (caller.device.is_some() || request.routing.device.is_some())
                    && hub.devices.webview_of(&self.session_of(&request.routing)).is_none();
                let pursuit =
                    Pursuit { hub, caller, attendant, label: asked.label, routing: request.routing, is_on_device };
                return cancel
                    .run_until_cancelled(pursuit.follow(flow, asked.wants_data))
                    .await
                    .unwrap_or_else(|| Err(Fault::cancelled()));
            }
            Call::Evidence(asked) => {
                entry.action = request.tool.name.into();
                let (inquiry, _presences) = self.enter(&request.routing, &entry.agent, Grant::Site)?;
                return evidence::answer(inquiry, asked, request.routing.tab_id, cancel.clone()).await;
            }
            Call::Device(call) => {
                entry.action = call.name().into();
                let (inquiry, _presences) = self.enter(&request.routing, &entry.agent, Grant::Site)?;
                let (inquiry, _slot) = (Inquiry { is_for_device: true, ..inquiry }, self.slot()?);
                let answering = Box::pin(devices::answer(&inquiry, call, request.routing, entry));
                return cancel.run_until_cancelled(answering).await.unwrap_or_else(|| Err(Fault::cancelled()));
            }
            Call::Hub(HubCall::Raw(_)) => unreachable!("parse gives the call inside browser_raw"),
        };
        entry.action = call.name().into();
        entry.url = call.addresses_mut().last().map(|url| url.to_string()).unwrap_or_default();
        let (inquiry, _presences) = self.enter(&request.routing, &entry.agent, call.site_grant())?;
        let _slot = self.slot()?;
        let named_tab = request.routing.tab_id.or(step.as_ref().and_then(|step| step.tab));
        let (session, inquiry) = (&inquiry.session.clone(), Arc::new(inquiry));

        let admission = async {
            // Taken before anything slow, so that calls sent together run in the order sent.
            let is_in_line = matches!(call.tab_use(), TabUse::Queued | TabUse::Optional) && named_tab.is_none();
            let session_turn =
                if is_in_line { Some(in_time(hub.session_queues.turn(session.clone())).await?) } else { None };
            let cleared = inquiry.authorise(&mut call).await?;
            let attachments = self.attachments(&call, &inquiry).await?;
            Ok((cleared, attachments, in_time(self.admit(&call, &inquiry, named_tab, session_turn)).await??))
        };
        let (mut cleared, attachments, Admitted { browser, worker, turns }) =
            cancel.run_until_cancelled(admission).await.unwrap_or_else(|| Err(Fault::cancelled()))?;

        let job = {
            let holdings = locked(&browser.holdings);
            let holding = holdings.of(session);
            let last_url = named_tab.or(holding.current).and_then(|tab| holdings.url(tab));
            cleared.extend(last_url.and_then(|url| inquiry.cleared_origin(url)));
            Job {
                id: next_job_id(),
                deadline_ms: call.deadline().as_millis() as u32,
                call,
                holding,
                label: entry.agent.clone(),
                named_tab,
                foreign_tabs: holdings.foreign(session),
                cleared,
                attachments,
                wants_data: asked.wants_data,
                is_captured: hub.evidence.capture_of(session).is_some(),
            }
        };
        // Scheduled runs would soon push out the trail that the person is after.
        let keeps_trail = inquiry.config.trails != Some(false) && entry.agent != doctor::LABEL && !caller.unattended;
        let whole_move = trails::move_of(&job.call);
        let mut done = job::watch(inquiry, worker, job, cancel).await?;
        done.moves.extend(whole_move.filter(|_| done.reply.fault.is_none()));
        if keeps_trail && !done.moves.is_empty() {
            hub.trails.extend(session, &entry.agent, done.moves, &*hub.secrets.current()?);
        }
        drop(turns);
        entry.targets = done.targets;
        if let Some(url) = done.url.filter(|_| entry.url.is_empty()) {
            entry.url = url;
        }
        Ok(done.reply)
    }

    fn slot(&self) -> Result<tokio::sync::SemaphorePermit<'_>, Fault> {
        self.hub.call_slots.try_acquire().map_err(|_| {
            Fault::new(FaultKind::TooLarge, format!("{MAX_CALLS} calls are already waiting"), "Let some end first")
        })
    }

    /// Runs a tool that only reads the home folder and the caller's working folder.
    async fn look_up<A: Send + 'static>(
        &self,
        tool: fn(&Home, Option<&Path>, &A) -> Result<Reply, Fault>,
        asked: A,
    ) -> Result<Reply, Fault> {
        let (home, folder) = (self.hub.home.clone(), self.caller.folder.clone());
        off_thread(move || tool(&home, folder.as_deref().map(Path::new), &asked)).await
    }

    async fn admit(
        &self,
        call: &BrowserCall,
        Inquiry { config, session, .. }: &Inquiry,
        named_tab: Option<TabId>,
        mut session_turn: Option<Turn>,
    ) -> Result<Admitted, Fault> {
        let (hub, tab_use) = (&self.hub, call.tab_use());
        let queues = matches!(tab_use, TabUse::Queued | TabUse::Optional);
        let mut browser = hub.browser_for(&self.caller, config, session).await?;
        match browser.worker().await {
            // It had died, and the hub had not noticed yet. Nothing was sent, so another may take its place.
            Err(_) if browser.has_closed() => {
                browser = hub.browser_for(&self.caller, config, session).await?;
                // If that one cannot be reached either, this is the cause to give, and not its lack of tabs.
                browser.worker().await?;
            }
            outcome => drop(outcome?),
        }

        let check_free = |call: &BrowserCall| {
            let closing = if let BrowserCall::CloseTabs(close) = call { &close.tab_ids[..] } else { &[] };
            named_tab.iter().chain(closing).try_for_each(|tab| locked(&browser.holdings).check_free(session, *tab))
        };
        check_free(call)?;
        let opens_tab = matches!(call, BrowserCall::Navigate(go) if (go.new_tab || go.new_window) && go.url.is_some());
        let tab_turn =
            if queues && !opens_tab { self.tab_turn(&browser, session, named_tab, tab_use).await? } else { None };
        // Only a call that may open a tab keeps the session's later calls from choosing theirs.
        session_turn.take_if(|_| tab_use == TabUse::Queued);

        // Both may have changed during the wait.
        let worker = browser.worker().await?;
        check_free(call)?;
        Ok(Admitted { browser, worker, turns: [session_turn, tab_turn] })
    }

    async fn tab_turn(
        &self,
        browser: &Browser,
        session: &str,
        named: Option<TabId>,
        tab_use: TabUse,
    ) -> Result<Option<Turn>, Fault> {
        let target = || named.map_or_else(|| locked(&browser.holdings).current(session), Ok);
        loop {
            let tab = match target() {
                Ok(tab) => tab,
                Err(_) if tab_use == TabUse::Optional => return Ok(None),
                Err(fault) => return Err(fault),
            };
            let turn = self.hub.tab_queues.turn((browser.id, tab)).await;
            // The call ahead may have moved the session to another tab.
            if target() == Ok(tab) {
                return Ok(Some(turn));
            }
        }
    }

    async fn attachments(&self, call: &BrowserCall, inquiry: &Inquiry) -> Result<Vec<Blob>, Fault> {
        let Some(paths) = Some(call.file_paths()).filter(|paths| !paths.is_empty()) else { return Ok(Vec::new()) };
        let folders = Folders::new(&self.hub.home, self.caller.folder.as_deref(), &inquiry.config.folders);
        off_thread(move || files::read_attachments(&folders, &paths)).await
    }
}

pub async fn in_time<T>(wait: impl Future<Output = T>) -> Result<T, Fault> {
    timeout(QUEUE_WAIT, wait).await.map_err(|_| {
        let cause = format!("Earlier calls kept the tab busy for {} s, so this one was not run", QUEUE_WAIT.as_secs());
        Fault::new(FaultKind::Timeout, cause, "Wait for them, or work in another tab")
    })
}

fn label(client_name: &str) -> String {
    let name: String = client_name.trim().chars().filter(|letter| !letter.is_control()).take(MAX_LABEL_CHARS).collect();
    if name.is_empty() { "Tabclaw".into() } else { name }
}

/// Disk work, which must not hold up other calls.
pub async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Fault> + Send + 'static,
) -> Result<T, Fault> {
    tokio::task::spawn_blocking(work).await.map_err(|error| {
        Fault::new(FaultKind::Io, format!("A file could not be handled: {}", cited(&error.to_string())), "Try again")
    })?
}
