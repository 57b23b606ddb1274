//! What a trace says of the last page that it saw. Times are milliseconds from that page's start, or the trace's.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::profile::Profiles;
use super::{Event, LONG_TASK_MS, Trace, WORK};

/// A burst of layout shifts ends at a pause this long, or when it has lasted the second figure.
const SHIFT_GAP_MS: f64 = 1000.0;
const SHIFT_WINDOW_MS: f64 = 5000.0;
/// A function with less of a task's samples than this is not its cause.
const LEAST_SHARE: f64 = 0.2;
const MOST_LISTED: usize = 50;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Insights {
    /// The page, if the trace saw it load.
    pub url: Option<String>,
    pub ttfb_ms: Option<f64>,
    pub fcp_ms: Option<f64>,
    pub lcp: Option<Paint>,
    pub cls: f64,
    pub layout_shift_count: usize,
    /// The worst first, as in the other lists.
    pub layout_shifts: Vec<Shift>,
    pub long_task_count: usize,
    /// What the long tasks took beyond 50 ms each.
    pub blocking_ms: f64,
    pub long_tasks: Vec<Task>,
    pub render_blocking: Vec<Resource>,
    /// The process and the thread that ran the frame.
    #[serde(skip)]
    pub main_thread: Option<(u64, u64)>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Paint {
    pub ms: f64,
    pub element: String,
    pub image: Option<Resource>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Shift {
    pub at_ms: f64,
    pub score: f64,
    /// The debugger's id of the largest node that moved.
    #[serde(skip)]
    pub node: Option<u64>,
    /// For the caller to fill in, since a trace does not name the node.
    pub element: Option<String>,
    /// Right and down, in pixels.
    pub moved: (f64, f64),
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub at_ms: f64,
    pub duration_ms: f64,
    /// Chrome's name for the longest piece of work in it.
    pub work: Option<String>,
    pub function: Option<String>,
    pub url: Option<String>,
    pub line: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub url: String,
    pub start_ms: f64,
    pub end_ms: f64,
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(Into::into)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_default()
}

/// The events since the page's start, in order.
struct Span<'a> {
    events: &'a [&'a Event],
    frame: &'a str,
    zero: f64,
}

impl<'a> Span<'a> {
    fn named(&self, name: &'a str) -> impl DoubleEndedIterator<Item = &'a Event> + use<'a> {
        self.events.iter().copied().filter(move |event| event.name == name)
    }

    fn own(&self, name: &'a str) -> impl DoubleEndedIterator<Item = &'a Event> + use<'a> {
        let frame = self.frame;
        self.named(name).filter(move |event| event.frame == frame)
    }

    fn since(&self, at: f64) -> f64 {
        (at - self.zero).round()
    }
}

/// `events` are in order of time.
pub(super) fn study(trace: &Trace, events: &[&Event], frame: &str) -> Insights {
    let whole = Span { events, frame, zero: 0.0 };
    let load = whole.own("navigationStart").rfind(|start| text(&start.data["documentLoaderURL"]).is_some());
    let zero = load.map(|load| load.at).or(trace.first_task_at).unwrap_or_default();
    let span = Span { events: &events[events.partition_point(|event| event.at < zero)..], frame, zero };

    // An extension's trace does not say which process shows the frame, but the frame's own events do.
    let threads = whole.named("thread_name").filter(|told| told.data["name"] == "CrRendererMain");
    let threads: Vec<_> = threads.map(|told| told.thread).collect();
    let own = events.iter().copied().rfind(|event| event.frame == frame && threads.contains(&event.thread));
    let named = threads.iter().find(|(process, _)| trace.frames.contains(&(*process, frame.into())));
    let main = load.or(own).map(|event| event.thread).or(named.or(threads.first()).copied());

    let mut insights = Insights { main_thread: main, ..Insights::default() };
    if let Some(load) = load {
        study_load(&span, load, &mut insights);
    }
    study_shifts(&span, &mut insights);
    study_tasks(&span, &trace.profiles, main, &mut insights);
    insights
}

fn study_load(span: &Span, load: &Event, insights: &mut Insights) {
    let of_load = |event: &&Event| event.data["navigationId"] == load.data["navigationId"];
    insights.url = text(&load.data["documentLoaderURL"]);
    insights.fcp_ms = span.own("firstContentfulPaint").find(of_load).map(|paint| span.since(paint.at));
    let response =
        span.own("ResourceReceiveResponse").find(|event| event.data["requestId"] == load.data["navigationId"]);
    insights.ttfb_ms = response.map(|event| &event.data["timing"]).filter(|timing| timing.is_object()).map(|timing| {
        span.since(number(&timing["requestTime"]) * 1000.0 + number(&timing["receiveHeadersStart"])).max(0.0)
    });

    let ends: HashMap<_, _> =
        span.named("ResourceFinish").map(|end| (end.data["requestId"].as_str(), end.at)).collect();
    let resource = |sent: &Event| {
        let end = *ends.get(&sent.data["requestId"].as_str())?;
        Some(Resource { url: text(&sent.data["url"])?, start_ms: span.since(sent.at), end_ms: span.since(end) })
    };
    let blocks = |sent: &&Event| sent.data["renderBlocking"] == "blocking";
    insights.render_blocking = span.own("ResourceSendRequest").filter(blocks).filter_map(resource).collect();
    worst_first(&mut insights.render_blocking, |resource| resource.end_ms - resource.start_ms);

    insights.lcp = span.own("largestContentfulPaint::Candidate").rfind(of_load).map(|paint| {
        let picture =
            span.own("LargestImagePaint::Candidate").rfind(|image| image.data["DOMNodeId"] == paint.data["nodeId"]);
        let url = picture.filter(|_| paint.data["type"] == "image").map(|image| &image.data["imageUrl"]);
        let sent = span.own("ResourceSendRequest").find(|sent| Some(&sent.data["url"]) == url);
        let element = text(&paint.data["nodeName"]).or(text(&paint.data["type"])).unwrap_or_default();
        Paint { ms: span.since(paint.at), element, image: sent.and_then(resource) }
    });
}

fn study_shifts(span: &Span, insights: &mut Insights) {
    let (mut began, mut last, mut sum) = (f64::MIN, f64::MIN, 0.0);
    // A shift just after input is one that the person expects.
    for event in span.own("LayoutShift").filter(|shift| shift.data["had_recent_input"] != true) {
        let score = number(&event.data["weighted_score_delta"]);
        if event.at - last > SHIFT_GAP_MS || event.at - began > SHIFT_WINDOW_MS {
            (began, sum) = (event.at, 0.0);
        }
        (last, sum) = (event.at, sum + score);
        insights.cls = insights.cls.max(sum);
        let area = |node: &Value| number(&node["new_rect"][2]) * number(&node["new_rect"][3]);
        let nodes = event.data["impacted_nodes"].as_array().into_iter().flatten();
        let node = nodes.max_by(|one, other| area(one).total_cmp(&area(other))).unwrap_or(&Value::Null);
        let moved = |axis: usize| number(&node["new_rect"][axis]) - number(&node["old_rect"][axis]);
        let (at_ms, moved) = (span.since(event.at), (moved(0), moved(1)));
        insights.layout_shifts.push(Shift { at_ms, score, node: node["node_id"].as_u64(), element: None, moved });
    }
    insights.layout_shift_count = insights.layout_shifts.len();
    worst_first(&mut insights.layout_shifts, |shift| shift.score);
}

fn study_tasks(span: &Span, profiles: &Profiles, main: Option<(u64, u64)>, insights: &mut Insights) {
    let mut tasks: Vec<&Event> = span.named("RunTask").filter(|task| Some(task.thread) == main).collect();
    insights.long_task_count = tasks.len();
    insights.blocking_ms = tasks.iter().fold(0.0, |sum, task| sum + task.duration - LONG_TASK_MS).round();
    worst_first(&mut tasks, |task| task.duration);
    for task in tasks {
        let is_inside = |work: &&Event| {
            work.thread == task.thread
                && (task.at..task.at + task.duration).contains(&work.at)
                && WORK.contains(&&*work.name)
        };
        // Parsing holds the scripts that it runs, so a script that takes most of the time is the better answer.
        let weight = |work: &Event| work.duration * if work.data["url"].is_string() { 2.0 } else { 1.0 };
        let work =
            span.events.iter().copied().filter(is_inside).max_by(|one, other| weight(one).total_cmp(&weight(other)));
        // An event names only the outermost function, which is often a wrapper, so the samples come first.
        let sampled = profiles.hottest(task.thread, task.at..task.at + task.duration);
        let (function, url, line) = match (sampled, work.filter(|work| text(&work.data["url"]).is_some())) {
            (Some((hot, share)), _) if share >= LEAST_SHARE => {
                (Some(hot.name.clone()).filter(|name| !name.is_empty()), Some(hot.url.clone()), Some(hot.line))
            }
            (_, Some(Event { data, .. })) => {
                (text(&data["functionName"]), text(&data["url"]), data["lineNumber"].as_u64())
            }
            _ => (None, None, None),
        };
        insights.long_tasks.push(Task {
            at_ms: span.since(task.at),
            duration_ms: task.duration.round(),
            work: work.map(|work| work.name.clone()),
            function,
            url,
            line,
        });
    }
}

fn worst_first<T>(items: &mut Vec<T>, cost: impl Fn(&T) -> f64) {
    items.sort_by(|one, other| cost(other).total_cmp(&cost(one)));
    items.truncate(MOST_LISTED);
}
