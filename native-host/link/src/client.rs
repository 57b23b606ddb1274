//! A client of the hub. It connects on the first call, starting the hub if need be, and never sends a call twice.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tabclaw_protocol::{Fault, FaultKind, Reply, VERSION};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};

use crate::frame::{Frame, Outbox};
use crate::messages::{FromHub, Greeting, HubRequest, ToHub};
use crate::{Asking, Attendant, Caller, Home, HostPattern, Status, ToolCall, election, locked, socket};

const START_WAIT: Duration = Duration::from_secs(15);
const STOP_WAIT: Duration = Duration::from_secs(15);
const RETRY_PAUSE: Duration = Duration::from_millis(5);
/// The hub reports on every running call far more often than this.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

pub struct Client {
    home: Home,
    caller: Caller,
    connection: tokio::sync::Mutex<Option<Arc<Connection>>>,
}

impl Client {
    pub fn new(home: Home, caller: Caller) -> Self {
        Self { home, caller, connection: None.into() }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Runs a tool. A failure is a reply with a `fault`.
    pub async fn call(&self, tool: &str, arguments: Value) -> Reply {
        let call = ToolCall { tool: tool.into(), arguments, label: "Tabclaw".into(), wants_data: true, can_ask: false };
        self.call_with(call, Attendant::nobody()).await
    }

    /// Dropping the future cancels the call.
    pub async fn call_with(&self, call: ToolCall, attendant: Attendant) -> Reply {
        let call = ToolCall { can_ask: attendant.asker.is_some(), ..call };
        let run = async { self.connect_or_start().await?.request(HubRequest::Call(call), attendant).await };
        run.await.unwrap_or_else(Reply::from)
    }

    /// Makes a request of the hub itself. A failure is an error.
    pub async fn ask(&self, request: HubRequest) -> Result<Reply, Fault> {
        let mut reply = self.connect_or_start().await?.request(request, Attendant::nobody()).await?;
        reply.fault.take().map_or(Ok(reply), Err)
    }

    /// Tells the hub, if one runs, and waits until it has acted on the change.
    pub async fn policy_changed(&self, forget: Option<HostPattern>) -> Result<(), Fault> {
        let Some(connection) = self.connect(false).await? else { return Ok(()) };
        connection.request(HubRequest::PolicyChanged { forget }, Attendant::nobody()).await?.fault.map_or(Ok(()), Err)
    }

    /// `None` if no hub runs.
    pub async fn status(&self) -> Result<Option<Status>, Fault> {
        match self.connect(false).await? {
            Some(connection) => connection.status(HubRequest::Status).await.map(Some),
            None => Ok(None),
        }
    }

    /// Lends this client's settings to the hub's HTTP callers. The future that it returns ends when the hub does.
    pub async fn serve(&self) -> Result<(Status, impl Future<Output = ()> + use<>), Fault> {
        let connection = self.connect_or_start().await?;
        Ok((connection.status(HubRequest::Serve).await?, connection.closed()))
    }

    /// Waits until the hub and its managed browsers are gone. `false` if no hub ran.
    pub async fn stop(&self) -> Result<bool, Fault> {
        let Some(connection) = self.connect(false).await? else { return Ok(false) };
        connection.outbox.tell(&ToHub { id: 0, request: HubRequest::Stop });
        // The hub leaves this connection for the system to close when its process ends.
        timeout(STOP_WAIT, connection.closed()).await.map_err(|_| self.unresponsive())?;
        Ok(true)
    }

    async fn connect_or_start(&self) -> Result<Arc<Connection>, Fault> {
        self.connect(true).await?.ok_or_else(|| self.unresponsive())
    }

    async fn connect(&self, may_start: bool) -> Result<Option<Arc<Connection>>, Fault> {
        let mut slot = self.connection.lock().await;
        if slot.as_ref().is_none_or(|connection| !*connection.open.borrow()) {
            *slot = timeout(START_WAIT, self.reach(may_start)).await.map_err(|_| self.unresponsive())??;
        }
        Ok(slot.clone())
    }

    async fn reach(&self, may_start: bool) -> Result<Option<Arc<Connection>>, Fault> {
        // Offered once, since the hub that this client starts may be no newer than the one that made way.
        let mut may_replace = may_start;
        loop {
            if let Some(connection) =
                Connection::open(&self.home, &self.caller, std::mem::take(&mut may_replace)).await?
            {
                return Ok(Some(connection));
            }
            if election::is_held(&self.home)? {
                sleep(RETRY_PAUSE).await;
            } else if may_start {
                self.home.folder("")?;
                election::start_hub(&self.home).await?;
            } else {
                return Ok(None);
            }
        }
    }

    fn unresponsive(&self) -> Fault {
        let pid_file = self.home.run_dir().join("hub.pid");
        let next = format!("End the process named in {}, then try again", pid_file.display());
        Fault::new(FaultKind::Timeout, "The hub does not answer", next)
    }
}

type Waiting = Arc<Mutex<HashMap<u64, mpsc::UnboundedSender<FromHub>>>>;

struct Connection {
    outbox: Outbox,
    waiting: Waiting,
    open: watch::Receiver<bool>,
    last_id: AtomicU64,
}

impl Connection {
    /// `None` if no hub listens, or if it went away before its welcome.
    async fn open(home: &Home, caller: &Caller, may_replace: bool) -> Result<Option<Arc<Self>>, Fault> {
        let Ok((mut reader, writer)) = socket::connect(home).await else { return Ok(None) };
        let outbox = Outbox::new(writer);
        outbox.send(&Greeting::Client { version: VERSION.into(), caller: caller.clone(), may_replace })?;
        let Ok(Some(first)) = Frame::read(&mut reader).await else { return Ok(None) };
        if let Ok(FromHub::Broken(fault)) = first.parse() {
            return Err(fault);
        }
        let (is_open, open) = watch::channel(true);
        let waiting = Waiting::default();
        let calls = waiting.clone();
        tokio::spawn(async move {
            while let Ok(Some(frame)) = Frame::read(&mut reader).await
                && let Ok(
                    message @ (FromHub::Progress { id, .. } | FromHub::Ask { id, .. } | FromHub::Reply { id, .. }),
                ) = frame.parse()
            {
                locked(&calls).get(&id).inspect(|call| drop(call.send(message)));
            }
            is_open.send_replace(false);
            locked(&calls).clear();
        });
        Ok(Some(Arc::new(Self { outbox, waiting, open, last_id: 0.into() })))
    }

    async fn request(&self, request: HubRequest, attendant: Attendant) -> Result<Reply, Fault> {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, mut messages) = mpsc::unbounded_channel();
        self.outbox.send(&ToHub { id, request })?;
        let mut pending = Pending { connection: self, id, is_answered: false };
        if *self.open.borrow() {
            locked(&self.waiting).insert(id, sender);
        } else {
            drop(sender);
        }
        let never = || -> (u64, Asking) { (0, Box::pin(std::future::pending())) };
        let (mut ask, mut asking) = never();
        loop {
            let message = tokio::select! {
                choice = &mut asking => {
                    self.outbox.tell(&ToHub { id, request: HubRequest::Chosen { ask, choice } });
                    (ask, asking) = never();
                    continue;
                }
                message = timeout(LONGEST_SILENCE, messages.recv()) => message,
            };
            match message {
                Ok(Some(FromHub::Reply { reply, .. })) => {
                    pending.is_answered = true;
                    return Ok(*reply);
                }
                Ok(Some(FromHub::Progress { message, .. })) => (attendant.progress)(message),
                Ok(Some(FromHub::Ask { ask: next, prompt, .. })) => {
                    (ask, asking) = attendant.asker.as_ref().map_or_else(never, |asker| (next, asker(prompt)));
                }
                Ok(_) => return Err(Fault::outcome_unknown("the hub went away during the call")),
                Err(_) => return Err(Fault::outcome_unknown("the hub stopped answering during the call")),
            }
        }
    }

    async fn status(&self, request: HubRequest) -> Result<Status, Fault> {
        let reply = self.request(request, Attendant::nobody()).await?;
        reply.fault.map_or_else(|| Ok(serde_json::from_value(reply.data).unwrap_or_default()), Err)
    }

    fn closed(&self) -> impl Future<Output = ()> + use<> {
        let mut open = self.open.clone();
        async move { drop(open.wait_for(|is_open| !is_open).await) }
    }
}

/// Cancels a request that is dropped before its reply.
struct Pending<'a> {
    connection: &'a Connection,
    id: u64,
    is_answered: bool,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        locked(&self.connection.waiting).remove(&self.id);
        if !self.is_answered {
            self.connection.outbox.tell(&ToHub { id: self.id, request: HubRequest::Cancel });
        }
    }
}
