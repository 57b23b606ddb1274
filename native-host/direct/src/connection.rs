//! Commands and their answers on one DevTools connection, whatever carries it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tabclaw_link::locked;
use tabclaw_protocol::{Fault, FaultKind};
use tokio::sync::{mpsc, oneshot};

#[derive(Debug)]
pub struct Event {
    pub session: Option<String>,
    pub method: String,
    pub params: Value,
}

type Answer = oneshot::Sender<Result<Value, Fault>>;

pub struct Connection {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// `None` once the connection has closed.
    outgoing: Option<mpsc::UnboundedSender<String>>,
    last_id: u64,
    waiting: HashMap<u64, (Option<String>, Answer)>,
    listeners: HashMap<String, mpsc::UnboundedSender<Event>>,
}

impl Connection {
    /// The carrier sends what the receiver gives, and hands what it reads to [`Self::receive`].
    pub fn new() -> (Arc<Self>, mpsc::UnboundedReceiver<String>) {
        let (outgoing, messages) = mpsc::unbounded_channel();
        (Arc::new(Self { state: State { outgoing: Some(outgoing), ..State::default() }.into() }), messages)
    }

    /// Sends at once, awaited or not.
    pub fn send(
        &self,
        session: Option<&str>,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<Value, Fault>> + use<> {
        let (answer, answered) = oneshot::channel();
        let mut state = locked(&self.state);
        state.last_id += 1;
        let id = state.last_id;
        let mut message = json!({ "id": id, "method": method, "params": params });
        session.inspect(|session| message["sessionId"] = json!(session));
        if state.outgoing.as_ref().is_some_and(|outgoing| outgoing.send(message.to_string()).is_ok()) {
            state.waiting.insert(id, (session.map(Into::into), answer));
        }
        async move { answered.await.unwrap_or_else(|_| Err(refusal("the page or the browser has gone"))) }
    }

    /// The events of one session, from now until it ends.
    pub fn listen(&self, session: &str) -> mpsc::UnboundedReceiver<Event> {
        let (sender, events) = mpsc::unbounded_channel();
        locked(&self.state).listeners.insert(session.into(), sender);
        events
    }

    /// Takes one message. An event that nobody listens for is given back.
    pub fn receive(&self, bytes: &[u8]) -> Option<Event> {
        let mut message = parse(bytes)?;
        let mut state = locked(&self.state);
        if let Some(id) = message["id"].as_u64() {
            let outcome = message["error"]["message"].as_str().map(refusal).map_or_else(|| Ok(()), Err);
            let _ = state.waiting.remove(&id)?.1.send(outcome.map(|()| message["result"].take()));
            return None;
        }
        let event = Event {
            session: message["sessionId"].as_str().map(Into::into),
            method: message["method"].as_str()?.into(),
            params: message["params"].take(),
        };
        if let Some(ended) = event.params["sessionId"].as_str().filter(|_| event.method == "Target.detachedFromTarget")
        {
            // Chrome never answers a command whose session has ended.
            state.waiting.retain(|_, (session, _)| session.as_deref() != Some(ended));
            state.listeners.remove(ended);
        }
        match event.session.as_ref().and_then(|session| state.listeners.get(session)) {
            Some(listener) => listener.send(event).err().map(|unsent| unsent.0),
            None => Some(event),
        }
    }

    pub fn close(&self) {
        *locked(&self.state) = State::default();
    }

    pub fn is_closed(&self) -> bool {
        locked(&self.state).outgoing.is_none()
    }
}

/// A page's text may hold half a character, which JSON allows and Rust does not.
fn parse(bytes: &[u8]) -> Option<Value> {
    serde_json::from_slice(bytes).ok().filter(Value::is_object).or_else(|| {
        let mended = tabclaw_protocol::text::without_lone_surrogates(&String::from_utf8_lossy(bytes));
        serde_json::from_str(&mended).ok().filter(Value::is_object)
    })
}

fn refusal(why: &str) -> Fault {
    let cause = format!("Chrome answered: {}", why.trim_end_matches('.'));
    Fault::new(FaultKind::Browser, cause, "Read the page again, or reload it")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn every_command_ends_with_its_answer_its_session_or_the_connection() {
        let (connection, _sent) = Connection::new();
        let [one, two, three, four] = [None, None, Some("s"), None].map(|to| connection.send(to, "A.b", json!({})));
        connection.receive(br#"{"id":2,"error":{"message":"No."}}"#);
        connection.receive(br#"{"id":1,"result":{"text":"half \ud83d"}}"#);
        assert!(connection.receive(b"[1]").is_none());
        connection.receive(br#"{"method":"Target.detachedFromTarget","params":{"sessionId":"s"}}"#).unwrap();
        assert_eq!(one.await.unwrap()["text"], "half \u{fffd}");
        assert_eq!(two.await.unwrap_err().cause, "Chrome answered: No");
        assert!(three.await.is_err());
        connection.close();
        assert!(four.await.is_err() && connection.send(None, "A.b", json!({})).await.is_err());
    }
}
