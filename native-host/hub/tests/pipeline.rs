//! The pipeline between a real client and a scripted worker, for orders of events that a browser cannot be made to give.

use std::sync::Arc;

use serde_json::{Value, json};
use tabclaw_link::frame::{Frame, Outbox};
use tabclaw_link::messages::Greeting;
use tabclaw_link::{Caller, Client, Home, socket};
use tabclaw_protocol::wire::{Done, FromWorker, Hello, Holding, Job, Question, TabChange, ToWorker};
use tabclaw_protocol::{FaultKind, Reply, TabId, VERSION};
use tokio::task::JoinHandle;

const TAB: TabId = TabId(7);

struct Bench {
    home: Home,
    _scratch: tempfile::TempDir,
}

impl Bench {
    async fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(scratch.path()).unwrap();
        std::fs::write(home.config_file(), "port = 0\nallow = ['localhost']").unwrap();
        tokio::spawn(tabclaw_hub::start(home.clone(), None).await.unwrap().unwrap().serve());
        Self { home, _scratch: scratch }
    }

    fn client(&self) -> Arc<Client> {
        Arc::new(Client::new(self.home.clone(), Caller::this_process()))
    }

    async fn worker(&self, profile: &str, holdings: Vec<Holding>) -> Worker {
        let (reader, writer) = socket::connect(&self.home).await.unwrap();
        let outbox = Outbox::new(writer);
        outbox.tell(&Greeting::Relay { ticket: None, browser_pid: Some(1) });
        let (profile_id, profile_name) = (profile.into(), Some(profile.into()));
        let hello = Hello { version: VERSION.into(), profile_id, profile_name, holdings, ..Hello::default() };
        outbox.tell(&FromWorker::Hello(hello));
        Worker { reader, outbox }
    }
}

struct Worker {
    reader: socket::Reader,
    outbox: Outbox,
}

impl Worker {
    /// The next message that asks for something.
    async fn next(&mut self) -> ToWorker {
        loop {
            match Frame::read(&mut self.reader).await.unwrap().unwrap().parse().unwrap() {
                ToWorker::Remember { .. } | ToWorker::Mode { .. } => {}
                other => return other,
            }
        }
    }

    async fn job(&mut self, tool: &str) -> Job {
        match self.next().await {
            ToWorker::Run(job) if job.call.name() == tool => *job,
            other => panic!("expected {tool}, got {other:?}"),
        }
    }

    fn finish(&self, job: &Job, changes: &[TabChange]) {
        let (reply, url) = (Reply::new("done", Value::Null), Some("http://localhost:1/page".into()));
        self.outbox.tell(&FromWorker::Done(Box::new(Done {
            job: job.id,
            reply,
            changes: changes.into(),
            url,
            ..Done::default()
        })));
    }

    async fn open_tab(&mut self) -> Job {
        let job = self.job("chrome_navigate").await;
        self.finish(&job, &[TabChange::Opened(TAB), TabChange::Current(TAB)]);
        job
    }
}

/// Starts a call, which gives the kind of its fault.
fn send(client: &Arc<Client>, tool: &'static str, arguments: Value) -> JoinHandle<Option<FaultKind>> {
    let client = client.clone();
    tokio::spawn(async move { client.call(tool, arguments).await.fault.map(|fault| fault.kind) })
}

fn navigate(client: &Arc<Client>) -> JoinHandle<Option<FaultKind>> {
    send(client, "chrome_navigate", json!({ "url": "localhost:2" }))
}

#[tokio::test]
async fn calls_sent_together_keep_their_order_and_an_urgent_one_passes() {
    let bench = Bench::new().await;
    let (client, mut worker) = (bench.client(), bench.worker("a", vec![]).await);
    let calls = [navigate(&client), navigate(&client), send(&client, "chrome_read_dom", json!({}))];
    assert_eq!(worker.open_tab().await.holding.current, None);
    let second = worker.job("chrome_navigate").await;
    assert_eq!(second.holding.current, Some(TAB));
    assert_eq!(second.cleared, ["http://localhost:2", "http://localhost:1"]);

    send(&client, "chrome_handle_dialog", json!({ "action": "accept" }));
    worker.job("chrome_handle_dialog").await;
    worker.finish(&second, &[]);
    let read = worker.job("chrome_read_dom").await;
    worker.finish(&read, &[]);
    for call in calls {
        assert_eq!(call.await.unwrap(), None);
    }
}

#[tokio::test]
async fn a_cancelled_job_keeps_its_turn_and_its_tab_is_recorded() {
    let bench = Bench::new().await;
    let (client, mut worker) = (bench.client(), bench.worker("a", vec![]).await);
    let call = navigate(&client);
    let job = worker.job("chrome_navigate").await;
    call.abort();
    send(&client, "chrome_read_dom", json!({}));
    assert!(matches!(worker.next().await, ToWorker::Cancel { job: id } if id == job.id));
    worker.finish(&job, &[TabChange::Opened(TAB), TabChange::Current(TAB)]);
    assert_eq!(worker.job("chrome_read_dom").await.holding.current, Some(TAB));
}

#[tokio::test]
async fn the_gate_answers_a_job_s_questions() {
    let bench = Bench::new().await;
    let (client, mut worker) = (bench.client(), bench.worker("a", vec![]).await);
    navigate(&client);
    let job = worker.job("chrome_navigate").await.id;
    for (job, url, passes) in
        [(job, "http://localhost:3/", true), (job, "http://127.0.0.1:3/", false), (0, "about:blank", false)]
    {
        worker.outbox.tell(&FromWorker::Ask { id: 5, job, question: Question::Visit { url: url.into() } });
        let answer = worker.next().await;
        assert!(
            matches!(&answer, ToWorker::Answer { question: 5, outcome } if outcome.is_ok() == passes),
            "{answer:?}"
        );
    }
}

#[tokio::test]
async fn a_broken_reply_or_link_fails_one_call_and_nothing_is_sent_again() {
    let bench = Bench::new().await;
    let (client, mut worker) = (bench.client(), bench.worker("a", vec![]).await);
    navigate(&client);
    worker.open_tab().await;

    let call = navigate(&client);
    let job = worker.job("chrome_navigate").await;
    worker.outbox.tell(&"nonsense");
    worker.outbox.tell(&json!({ "done": { "job": job.id, "reply": 7 } }));
    assert_eq!(call.await.unwrap(), Some(FaultKind::OutcomeUnknown));

    let call = navigate(&client);
    worker.job("chrome_navigate").await;
    drop(worker);
    assert_eq!(call.await.unwrap(), Some(FaultKind::OutcomeUnknown));

    // The session waits for its own profile, and still has its tab there.
    let _other = bench.worker("b", vec![]).await;
    send(&client, "chrome_read_dom", json!({}));
    let mut returned = bench.worker("a", vec![]).await;
    assert_eq!(returned.job("chrome_read_dom").await.holding.current, Some(TAB));
    let undecided = bench.client().call("get_windows_and_tabs", json!({})).await;
    assert!(undecided.text.contains(r#""a", "b""#), "{}", undecided.text);
}

#[tokio::test]
async fn a_tab_is_held_until_its_session_ends() {
    let bench = Bench::new().await;
    let (owner, other, mut worker) = (bench.client(), bench.client(), bench.worker("a", vec![]).await);
    let opening = navigate(&owner);
    let session = worker.open_tab().await.holding.session;
    opening.await.unwrap();
    assert_eq!(send(&other, "chrome_read_dom", json!({})).await.unwrap(), Some(FaultKind::NoTab));
    assert_eq!(send(&other, "chrome_read_dom", json!({ "tabId": TAB })).await.unwrap(), Some(FaultKind::Refused));
    assert_eq!(send(&other, "chrome_close_tabs", json!({ "tabIds": [TAB] })).await.unwrap(), Some(FaultKind::Refused));

    drop(owner);
    assert!(matches!(worker.next().await, ToWorker::Release { session: released } if released == session));
    send(&other, "chrome_read_dom", json!({ "tabId": TAB }));
    assert_eq!(worker.job("chrome_read_dom").await.named_tab, Some(TAB));
}

#[tokio::test]
async fn a_new_hub_adopts_what_the_worker_remembers() {
    let bench = Bench::new().await;
    let holding = Holding { session: "named:work".into(), current: Some(TAB), opened: vec![TAB], borrowed: vec![] };
    let (client, mut worker) = (bench.client(), bench.worker("a", vec![holding.clone()]).await);
    let calls = [(); 2].map(|()| send(&client, "chrome_read_dom", json!({ "sessionId": "work" })));
    let job = worker.job("chrome_read_dom").await;
    assert_eq!(job.holding, holding);

    worker.outbox.tell(&FromWorker::TabClosed { tab: TAB });
    worker.finish(&job, &[]);
    let [_, queued] = calls;
    assert_eq!(queued.await.unwrap(), Some(FaultKind::TabClosed));
}
