use serde_json::{Value, json};

use super::{Topic, Trace};

fn event(name: &str, at_ms: u64, duration_ms: u64, data: Value) -> Value {
    let args = json!({"frame": "TOP", "data": data});
    json!({"name": name, "ts": at_ms * 1000, "dur": duration_ms * 1000, "pid": 7, "tid": 1, "args": args})
}

fn shift(at_ms: u64, score: f64, after_input: bool) -> Value {
    let nodes = json!([{"node_id": 6, "old_rect": [0, 10, 50, 50], "new_rect": [0, 90, 50, 50]}]);
    let data = json!({"weighted_score_delta": score, "had_recent_input": after_input, "impacted_nodes": nodes});
    event("LayoutShift", at_ms, 0, data)
}

fn traced(events: impl IntoIterator<Item = Value>) -> Trace {
    let mut trace = Trace::default();
    events.into_iter().for_each(|event| trace.add(event));
    trace
}

fn page_load() -> Vec<Value> {
    let timing = json!({"requestTime": 1.01, "receiveHeadersStart": 190});
    let paint = |id: &str| json!({"navigationId": id, "nodeId": 4, "nodeName": "IMG", "type": "image"});
    let mut elsewhere = event("RunTask", 1500, 900, json!({}));
    elsewhere["pid"] = json!(8);
    vec![
        event("RunTask", 500, 300, json!({})),
        event("navigationStart", 1000, 0, json!({"navigationId": "N", "documentLoaderURL": "https://a.test/"})),
        event("navigationStart", 1002, 0, json!({"navigationId": "X", "documentLoaderURL": ""})),
        event("ResourceReceiveResponse", 1210, 0, json!({"requestId": "N", "timing": timing, "headers": ["secret"]})),
        event(
            "ResourceSendRequest",
            1220,
            0,
            json!({"requestId": "1", "url": "https://a.test/a.css", "renderBlocking": "blocking"}),
        ),
        event("ResourceFinish", 1400, 0, json!({"requestId": "1"})),
        event("firstContentfulPaint", 1450, 0, json!({"navigationId": "N"})),
        event("largestContentfulPaint::Candidate", 1451, 0, paint("N")),
        event("ResourceSendRequest", 1500, 0, json!({"requestId": "2", "url": "https://a.test/a.png"})),
        event("ResourceFinish", 3900, 0, json!({"requestId": "2"})),
        event("LargestImagePaint::Candidate", 3999, 0, json!({"DOMNodeId": 4, "imageUrl": "https://a.test/a.png"})),
        event("largestContentfulPaint::Candidate", 4000, 0, paint("N")),
        event("largestContentfulPaint::Candidate", 4500, 0, paint("OTHER")),
        event("RunTask", 2000, 130, json!({})),
        event("ParseHTML", 2001, 125, json!({})),
        event(
            "FunctionCall",
            2002,
            120,
            json!({"functionName": "sort", "url": "https://a.test/a.js", "lineNumber": 9}),
        ),
        event("RunTask", 2500, 49, json!({})),
        elsewhere,
        shift(4100, 0.3, false),
    ]
}

#[test]
fn a_load_is_explained_whatever_the_order_of_its_events() {
    let expected = r#"first byte 200 ms (good) https://a.test/
LCP 3000 ms (needs improvement) "IMG"; FCP 450 ms
 first byte 200 ms, load delay 300 ms, load 2400 ms, render delay 100 ms, for https://a.test/a.png
1 render-blocking request
 180 ms, until 400 ms: https://a.test/a.css
CLS 0.300 (poor), 1 layout shift
 0.300 at 3100 ms: an element moved 80 px down
1 long task, blocking for 80 ms
 130 ms at 1000 ms: FunctionCall "sort" https://a.test/a.js:9"#;
    for turn in 0..page_load().len() {
        let mut events = page_load();
        events.rotate_left(turn);
        assert_eq!(traced(events).insights("TOP").report(None), expected);
    }
}

#[test]
fn cls_is_the_worst_burst_and_ignores_shifts_after_input() {
    let cls = |events: Vec<Value>| traced(events).insights("TOP").cls;
    assert_eq!(
        cls(vec![shift(1, 0.25, false), shift(900, 0.25, false), shift(950, 9.0, true), shift(2000, 0.375, false)]),
        0.5
    );
    assert_eq!(cls((0..10).map(|step| shift(1 + step * 900, 0.125, false)).collect()), 0.75);
}

#[test]
fn without_a_load_tasks_are_still_found_and_lcp_is_not_invented() {
    let events = [
        event("thread_name", 0, 0, json!({"name": "CrRendererMain"})),
        event("RunTask", 100, 1, json!({})),
        event("RunTask", 300, 70, json!({})),
    ];
    let insights = traced(events).insights("TOP");
    assert_eq!(insights.report(Topic::named("long-tasks").ok()), "1 long task, blocking for 20 ms\n 70 ms at 200 ms");
    assert!(insights.report(None).starts_with("LCPBreakdown: not measured"));
    assert!(Topic::named("speed").unwrap_err().next.contains("CLSCulprits"));
}

#[test]
fn the_file_is_json_without_headers_and_odd_events_do_no_harm() {
    let odd = [json!(null), json!([]), json!({"name": "LayoutShift", "ts": "x", "args": {"frame": "TOP", "data": 1}})];
    let trace = traced(page_load().into_iter().chain(odd));
    let file: Value = serde_json::from_str(&trace.file()).unwrap();
    assert_eq!(file["traceEvents"].as_array().unwrap().len(), trace.event_count);
    assert!(!trace.file().contains("secret"));
    assert_eq!(trace.insights("TOP").layout_shift_count, 1);
}

#[test]
fn samples_name_the_function_behind_a_wrapper_and_above_a_built_in() {
    let node = |id: u32, name: &str, url: &str| json!({"id": id, "parent": id - 1, "callFrame": {"functionName": name, "url": url, "lineNumber": 4}});
    let nodes = [node(1, "wrapper", ""), node(2, "inner", "https://a.test/b.js"), node(3, "now", "")];
    let events = [
        event(
            "ProfileChunk",
            2200,
            0,
            json!({"cpuProfile": {"samples": [3, 3, 1]}, "timeDeltas": [10_000, 10_000, 10_000]}),
        ),
        event(
            "ProfileChunk",
            2100,
            0,
            json!({"cpuProfile": {"nodes": nodes, "samples": [1]}, "timeDeltas": [1_000_000]}),
        ),
        event("Profile", 1000, 0, json!({})),
    ];
    let report = traced(page_load().into_iter().chain(events)).insights("TOP").report(Some(Topic::Tasks));
    assert!(report.ends_with(r#"FunctionCall "inner" https://a.test/b.js:5"#), "{report}");
}

#[test]
fn pieces_of_any_size_hold_every_event_whole() {
    let mut trace = Trace::default();
    let events = Vec::from_iter((0..9).map(|at| json!({ "name": "第\n".repeat(at) })));
    events.iter().for_each(|event| trace.add(event.clone()));
    for bytes in 0..200 {
        let (mut next, mut read) = (Some(0), Vec::<Value>::new());
        while let Some(from) = next {
            let (piece, after) = trace.piece(from, bytes);
            read.extend(piece.lines().map(|line| serde_json::from_str::<Value>(line.trim_end_matches(',')).unwrap()));
            next = after;
        }
        assert_eq!(read, events);
    }
}
