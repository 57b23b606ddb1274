use std::sync::Arc;

use tabclaw_link::Home;

use super::*;
use crate::store::Store;

pub struct Bench {
    pub profile: Arc<Profile>,
    pub store: Store,
    _scratch: tempfile::TempDir,
}

impl Bench {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let store = Store::new(Home::at(scratch.path()).unwrap());
        let profile = store.profile("one", u64::MAX).unwrap();
        profile.begin_capture(None, None).unwrap();
        Self { profile, store, _scratch: scratch }
    }

    /// Only a.test is open, and no.test is denied.
    pub fn hear(&self, page: &str, events: &[(&str, Value)]) {
        let event = |(method, params): &(&str, Value)| {
            let method = if method.contains('.') { method.to_string() } else { format!("Network.{method}") };
            Event { method, params: params.clone(), page: page.into(), ..Event::default() }
        };
        let batch = Overheard { events: events.iter().map(event).collect(), ..Overheard::default() };
        let judged = origins_in(&batch);
        self.profile.record(1, batch, &|site| match site {
            _ if !judged.iter().any(|it| it == site) => panic!("{site} was not put to the gate"),
            "https://a.test" => Access::Open,
            "https://no.test" => Access::Denied,
            _ => Access::Unasked,
        });
    }

    pub fn row(&self, id: &str) -> Value {
        self.profile.row(id).unwrap()
    }
}

pub const PAGE: &str = "https://a.test/";

pub fn exchange(id: &str, url: &str, status: u32, body: Value) -> [(&'static str, Value); 4] {
    let request = json!({ "url": url, "method": "GET", "headers": { "X-Token": "abcdef-123456" } });
    let mut ending = json!({ "requestId": id, "size": 2 });
    merge(&mut ending, body);
    [
        (
            "requestWillBeSent",
            json!({ "requestId": id, "type": "Fetch", "documentURL": PAGE, "timestamp": 1, "request": request }),
        ),
        (
            "responseReceived",
            json!({ "requestId": id, "response": { "status": status, "headers": { "Server": "s" } } }),
        ),
        ("loadingFinished", json!({ "requestId": id, "timestamp": 1.5, "encodedDataLength": 9 })),
        (probe::BODY, ending),
    ]
}

#[test]
fn each_way_of_lacking_a_body_is_told() {
    let bench = Bench::new();
    let cases = [
        (json!({ "body": "ok" }), "stored"),
        (json!({ "body": "b2s=", "base64Encoded": true }), "stored"),
        (json!({ "body": "/wA=", "base64Encoded": true }), "binary"),
        (json!({ "lack": "too_large" }), "too_large"),
        (json!({ "lack": "evicted" }), "evicted"),
        (json!({ "body": "", "size": 0 }), "empty"),
    ];
    for (at, (body, state)) in cases.into_iter().enumerate() {
        bench.hear(PAGE, &exchange("1", PAGE, 200, body));
        assert_eq!(bench.row(&format!("r{}", at + 1))["bodyState"], state);
    }
    bench.profile.folder.set_limit(bench.profile.folder.fill().0 + 2000);
    bench.hear(PAGE, &exchange("1", PAGE, 200, json!({ "body": "x".repeat(1999) })));
    assert_eq!(bench.row("r7")["bodyState"], "folder_full");
}

#[test]
fn an_abort_after_a_good_answer_is_no_failure() {
    let bench = Bench::new();
    let cases = [(204, false, "empty"), (200, false, "canceled"), (500, true, "load_failed")];
    for (at, (status, has_failed, state)) in cases.into_iter().enumerate() {
        let mut events = exchange("1", PAGE, status, json!({ "lack": "evicted" }));
        events[2] = ("loadingFailed", json!({ "requestId": "1", "errorText": "net::ERR_ABORTED", "canceled": true }));
        bench.hear(PAGE, &events);
        let row = bench.row(&format!("r{}", at + 1));
        assert_eq!((crate::traffic::has_failed(&row), &row["bodyState"]), (has_failed, &json!(state)));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_counted_and_recording_goes_on_when_there_is_room() {
    let bench = Bench::new();
    let journal = bench.profile.state().traffic.path().to_owned();
    std::fs::create_dir_all(journal.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink("/dev/full", &journal).unwrap();
    bench.hear(PAGE, &exchange("1", PAGE, 200, json!({ "body": "ok" })));
    assert!(bench.profile.limits(true).iter().any(|limit| limit.contains("1 ") && limit.contains("the disk was full")));
    std::fs::remove_file(journal).unwrap();
    bench.hear(PAGE, &exchange("1", PAGE, 200, json!({ "body": "ok" })));
    assert_eq!(bench.row("r2")["status"], 200);
}

#[test]
fn a_site_that_is_not_allowed_leaves_an_outline_or_nothing() {
    let bench = Bench::new();
    let body = || json!({ "body": "private" });
    bench.hear(PAGE, &exchange("1", "https://other.test/a", 500, body()));
    bench.hear(PAGE, &exchange("2", "https://no.test/a", 200, body()));
    bench.hear("https://bank.test/", &exchange("3", PAGE, 200, body()));
    bench.hear("https://bank.test/", &[(probe::CONSOLE, json!({ "text": "private" }))]);
    let row = bench.row("r1");
    assert_eq!((&row["status"], &row["bodyState"]), (&json!(500), &json!("site_not_allowed")));
    assert!(row.get("requestHeaders").or(row.get("responseHeaders")).is_none(), "{row}");
    assert_eq!(bench.profile.state().record.captures[0].missed["closed_sites"], 3);
    assert_eq!(bench.profile.folder.entries().len(), 2);
}

#[test]
fn the_network_service_s_headers_find_their_hop_in_any_order() {
    let extra = |kind, hop: &str| (kind, json!({ "requestId": "1", "headers": { "Hop": hop } }));
    let [first, mut answer, end, body] = exchange("1", PAGE, 200, json!({ "body": "ok" }));
    let mut second = first.clone();
    merge(&mut second.1, json!({ "redirectHasExtraInfo": true, "redirectResponse": { "status": 302, "headers": {} } }));
    answer.1["hasExtraInfo"] = true.into();
    let service = [
        ("requestWillBeSentExtraInfo", "a"),
        ("responseReceivedExtraInfo", "b"),
        ("requestWillBeSentExtraInfo", "c"),
        ("responseReceivedExtraInfo", "d"),
    ];
    let page = [first, second, answer, end, body];
    for order in (0..1_u32 << 9).filter(|order| order.count_ones() == 4) {
        let (mut service, mut page) = (service.iter().map(|(kind, hop)| extra(*kind, hop)), page.iter().cloned());
        let events: Vec<_> =
            (0..9).filter_map(|at| if order >> at & 1 == 1 { service.next() } else { page.next() }).collect();
        let bench = Bench::new();
        bench.hear(PAGE, &events);
        let row = bench.row("r1");
        let hops =
            [&row["redirectChain"][0], &row].map(|hop| [&hop["requestHeaders"]["hop"], &hop["responseHeaders"]["hop"]]);
        assert_eq!(json!(hops), json!([["a", "b"], ["c", "d"]]), "{order:b}");
        assert_eq!(bench.profile.state().flights.count(), 0);
    }
}

#[test]
fn a_credential_stays_in_memory_for_a_replay_and_off_the_disk() {
    let bench = Bench::new();
    bench.hear(PAGE, &exchange("1", PAGE, 200, json!({ "body": "you sent abcdef-123456" })));
    assert_eq!(bench.profile.state().flights.original(1).unwrap()["headers"]["X-Token"], "abcdef-123456");
    for entry in bench.profile.folder.entries() {
        assert!(!std::fs::read_to_string(bench.profile.folder.dir().join(entry.name)).unwrap().contains("abcdef"));
    }
    let reopened =
        Store::new(Home::at(bench.store.root().parent().unwrap()).unwrap()).profile("ONE", u64::MAX).unwrap();
    assert_eq!(reopened.row("r1"), Ok(bench.row("r1")));
    assert_eq!(reopened.state().record.last_request, 1);
}
