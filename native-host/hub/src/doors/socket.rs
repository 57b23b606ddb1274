//! The user-only socket, where bridges, commands and relays connect.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabclaw_link::frame::{Frame, Outbox, too_large};
use tabclaw_link::messages::{FromHub, Greeting, HubRequest, ToHub};
use tabclaw_link::socket::{Listener, Reader};
use tabclaw_link::{Asking, Attendant, Caller, locked};
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::{Fault, FaultKind, Reply, VERSION};
use tokio::task::AbortHandle;

use crate::pending::Pending;
use crate::{Hub, upgrade, worker};

const GREETING_WAIT: Duration = Duration::from_secs(10);

/// Accepting fails when the process is out of file descriptors, until some connection ends.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub async fn serve(hub: &Arc<Hub>, mut listener: Listener) {
    loop {
        match listener.accept().await {
            Ok((reader, outbox)) => drop(tokio::spawn(greet(hub.clone(), reader, outbox))),
            Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
        }
    }
}

async fn greet(hub: Arc<Hub>, mut reader: Reader, outbox: Outbox) {
    let greeting = match tokio::time::timeout(GREETING_WAIT, Frame::read(&mut reader)).await {
        Ok(Ok(Some(frame))) => frame.parse().map_err(unreadable),
        Ok(Err(error)) => Err(unreadable(error)),
        Ok(Ok(None)) | Err(_) => return,
    };
    match greeting {
        Ok(Greeting::Relay { ticket, browser_pid }) => worker::serve(hub, reader, outbox, ticket, browser_pid).await,
        Ok(Greeting::Client { version, may_replace: true, .. }) if hub.should_make_way(&version) => {
            hub.log.note("making way for a newer hub");
            hub.stopping.cancel();
        }
        // Its client tries again, and finds the next hub.
        Ok(Greeting::Client { .. }) if hub.stopping.is_cancelled() => {}
        Ok(Greeting::Client { version, caller, .. }) => {
            let _presence = hub.enter(&caller.session, caller.lasting);
            Guest { hub, outbox, version, caller: Arc::new(caller), calls: HashMap::new(), asks: Arc::default() }
                .serve(reader)
                .await;
        }
        Err(fault) => outbox.tell(&FromHub::Broken(fault)),
    }
}

fn unreadable(error: impl ToString) -> Fault {
    let cause = format!("The hub (version {VERSION}) cannot read a message: {}", clipped(&error.to_string(), 200));
    Fault::bad_arguments(cause, "Simplify the arguments or, after an upgrade, run `tabclaw stop`")
}

/// A connected client.
struct Guest {
    hub: Arc<Hub>,
    outbox: Outbox,
    version: String,
    caller: Arc<Caller>,
    calls: HashMap<u64, AbortHandle>,
    asks: Arc<Pending>,
}

#[derive(Deserialize)]
struct IdOnly {
    id: u64,
}

impl Guest {
    async fn serve(mut self, mut reader: Reader) {
        self.outbox.tell(&FromHub::Welcome {});
        loop {
            let frame = match Frame::read(&mut reader).await {
                Ok(Some(frame)) => frame,
                Ok(None) => break,
                Err(error) => break self.outbox.tell(&FromHub::Broken(unreadable(error))),
            };
            match frame.parse() {
                Ok(message) => self.handle(message),
                Err(error) => match frame.parse() {
                    Ok(IdOnly { id }) => answer(&self.outbox, id, unreadable(error).into()),
                    Err(_) => break self.outbox.tell(&FromHub::Broken(unreadable(error))),
                },
            }
        }
        self.calls.values().for_each(AbortHandle::abort);
        locked(&self.hub.http_callers).retain(|caller| !Arc::ptr_eq(caller, &self.caller));
    }

    fn answer_later<F>(&self, id: u64, work: impl FnOnce(Arc<Hub>) -> F)
    where
        F: Future<Output = Result<Reply, Fault>> + Send + 'static,
    {
        let (outbox, work) = (self.outbox.clone(), work(self.hub.clone()));
        tokio::spawn(async move { answer(&outbox, id, work.await.unwrap_or_else(Reply::from)) });
    }

    fn attendant(&self, id: u64, can_ask: bool) -> Attendant {
        let (news, questions, asks) = (self.outbox.clone(), self.outbox.clone(), self.asks.clone());
        let asker = move |prompt| -> Asking {
            let (ask, choice) = asks.open();
            questions.tell(&FromHub::Ask { id, ask, prompt });
            Box::pin(choice)
        };
        Attendant {
            progress: Arc::new(move |message| news.tell(&FromHub::Progress { id, message })),
            asker: can_ask.then(|| Arc::new(asker) as _),
            waited_ms: None,
        }
    }

    fn handle(&mut self, ToHub { id, request }: ToHub) {
        let status = || Reply::new("", json!(self.hub.status()));
        match request {
            HubRequest::Stop => self.hub.stopping.cancel(),
            HubRequest::Status => answer(&self.outbox, id, status()),
            HubRequest::Cancel => self.calls.remove(&id).iter().for_each(AbortHandle::abort),
            HubRequest::Chosen { ask, choice } => self.asks.settle(ask, choice),
            HubRequest::PolicyChanged { forget } => {
                let outcome = self.hub.policy_changed(forget.as_ref());
                answer(&self.outbox, id, outcome.map_or_else(Reply::from, |()| Reply::default()));
            }
            // An older client is served: it only passes on a tool's name and arguments.
            _ if upgrade::is_newer(&self.version, VERSION) => {
                let cause =
                    format!("The running hub is version {VERSION}, and this client is {}", cited(&self.version));
                let next = "Run `tabclaw stop` once its work is done; the next call starts the new one";
                answer(&self.outbox, id, Fault::new(FaultKind::Refused, cause, next).into());
            }
            HubRequest::Serve => {
                locked(&self.hub.http_callers).push(self.caller.clone());
                answer(&self.outbox, id, status());
            }
            HubRequest::Panel => answer(&self.outbox, id, self.hub.panel_address()),
            HubRequest::Profiles => self.answer_later(id, |hub| async move { hub.list_profiles().await }),
            HubRequest::RenameProfile { from, to } => {
                self.answer_later(id, |hub| async move { hub.rename_profile(&from, to).await });
            }
            HubRequest::Call(call) => {
                let (hub, caller, outbox) = (self.hub.clone(), self.caller.clone(), self.outbox.clone());
                let attendant = self.attendant(id, call.can_ask);
                let task = tokio::spawn(async move { answer(&outbox, id, hub.call(caller, call, attendant).await) });
                self.calls.retain(|_, call| !call.is_finished());
                self.calls.insert(id, task.abort_handle());
            }
        }
    }
}

fn answer(outbox: &Outbox, id: u64, reply: Reply) {
    if outbox.send(&FromHub::Reply { id, reply: Box::new(reply) }).is_err() {
        outbox.tell(&FromHub::Reply { id, reply: Box::new(too_large("The call ran, but its reply").into()) });
    }
}
