//! The captures that are on: what their tabs overhear goes past the gate and into the journals, in order.

use std::collections::HashMap;
use std::sync::Arc;

use tabclaw_evidence::recorder::origins_in;
use tabclaw_evidence::store::Profile;
use tabclaw_link::locked;
use tabclaw_protocol::Fault;
use tabclaw_protocol::probe::{self, Event, Overheard};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use super::Evidence;
use crate::audit::Entry;
use crate::gate::Inquiry;
use crate::pipeline::off_thread;
use crate::secrets::Secrets;

/// When the disk falls behind, the browser's link waits, and the hub does not grow.
const WAITING_BATCHES: usize = 4;

enum Item {
    Batch(Overheard),
    /// Answered when all before it is written.
    Mark(oneshot::Sender<()>),
}

/// Dropping it ends the capture, once what it has been handed is written.
pub struct Recording {
    profile: Arc<Profile>,
    number: u32,
    items: mpsc::Sender<Item>,
    writer: JoinHandle<Result<(), Fault>>,
}

impl Evidence {
    /// The profile and number of a session's capture.
    pub fn capture_of(&self, session: &str) -> Option<(Arc<Profile>, u32)> {
        locked(&self.recordings).get(session).map(|recording| (recording.profile.clone(), recording.number))
    }

    pub fn is_capturing(&self, profile: &str) -> bool {
        locked(&self.recordings).values().any(|recording| recording.profile.name == profile)
    }

    /// It takes the place of the session's earlier capture.
    pub(super) async fn start(&self, inquiry: Arc<Inquiry>, profile: Arc<Profile>, number: u32) -> Result<(), Fault> {
        let (session, (items, received)) = (inquiry.session.clone(), mpsc::channel(WAITING_BATCHES));
        let writer = Handle::current().spawn(write(inquiry, profile.clone(), number, received));
        let earlier = locked(&self.recordings).insert(session, Recording { profile, number, items, writer });
        finish(earlier).await
    }

    pub(super) async fn stop(&self, session: &str) -> Result<(), Fault> {
        let recording = locked(&self.recordings).remove(session);
        finish(recording).await
    }

    pub async fn stop_all(&self) {
        let all = std::mem::take(&mut *locked(&self.recordings));
        for recording in all.into_values() {
            let _ = finish(Some(recording)).await;
        }
    }

    async fn send(&self, session: &str, item: Item) {
        let items = locked(&self.recordings).get(session).map(|recording| recording.items.clone());
        if let Some(items) = items {
            let _ = items.send(item).await;
        }
    }

    pub async fn hear(&self, batch: Overheard) {
        self.send(&batch.session.clone(), Item::Batch(batch)).await;
    }

    pub async fn note_gap(&self, session: String) {
        self.hear(Overheard { session, ..gap() }).await;
    }

    pub(super) async fn flush(&self, session: &str) {
        let (mark, reached) = oneshot::channel();
        self.send(session, Item::Mark(mark)).await;
        let _ = reached.await;
    }

    /// Adds an ordinary tool's action to the timeline of its session's capture.
    pub async fn note_action(&self, session: &str, entry: &Entry, is_ok: bool) {
        let Some((profile, _)) = self.capture_of(session) else { return };
        let (tool, url, targets) = (entry.action.clone(), entry.url.clone(), entry.targets.clone());
        let _ = off_thread(move || profile.note_action(&tool, &url, &targets, is_ok)).await;
    }
}

fn gap() -> Overheard {
    Overheard { events: vec![Event { method: probe::GAP.into(), ..Event::default() }], ..Overheard::default() }
}

async fn finish(recording: Option<Recording>) -> Result<(), Fault> {
    let Some(Recording { items, writer, .. }) = recording else { return Ok(()) };
    drop(items);
    writer.await.unwrap_or(Ok(()))
}

async fn write(
    inquiry: Arc<Inquiry>,
    profile: Arc<Profile>,
    number: u32,
    mut items: mpsc::Receiver<Item>,
) -> Result<(), Fault> {
    while let Some(item) = items.recv().await {
        let mut batch = match item {
            Item::Batch(batch) => batch,
            Item::Mark(mark) => {
                let _ = mark.send(());
                continue;
            }
        };
        match inquiry.hub.secrets.current() {
            Ok(secrets) => scrub(&secrets, &mut batch),
            Err(_) => batch = gap(),
        }
        let mut verdicts = HashMap::new();
        for origin in origins_in(&batch) {
            verdicts.insert(origin.clone(), inquiry.access(&origin).await);
        }
        let profile = profile.clone();
        let gate = move |site: &str| verdicts.get(site).copied().unwrap_or(tabclaw_evidence::recorder::Access::Denied);
        let _ = tokio::task::spawn_blocking(move || profile.record(number, batch, &gate)).await;
    }
    off_thread(move || profile.end_capture(number)).await
}

fn scrub(secrets: &Secrets, batch: &mut Overheard) {
    for event in batch.events.iter_mut().filter(|_| secrets.list().next().is_some()) {
        let encoded = match event.method.as_str() {
            probe::BODY if event.params["base64Encoded"] == true => event.params.get_mut("body"),
            probe::STREAM => event.params.get_mut("data"),
            _ if event.params["response"]["opcode"] == 2 => event.params["response"].get_mut("payloadData"),
            _ => None,
        };
        if let Some(serde_json::Value::String(encoded)) = encoded {
            secrets.scrub_encoded(encoded);
        }
        secrets.scrub_data(&mut event.params);
        secrets.scrub(&mut event.page);
    }
}
