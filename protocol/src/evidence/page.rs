//! Arguments of the evidence tools that look into the live page: console, DOM, storage, sources and performance.

use super::{ListProfiles, Listing, Report, Search};

choices! {
    pub enum DebugStep {
        Snapshot = "snapshot", Pause = "pause", Resume = "resume", StepOver = "stepOver", StepInto = "stepInto",
        StepOut = "stepOut", PauseOnExpression = "pauseOnExpression", SetBreakpoint = "setBreakpointByUrl",
        RemoveBreakpoint = "removeBreakpoint", SetXhrBreakpoint = "setXHRBreakpoint",
        RemoveXhrBreakpoint = "removeXHRBreakpoint", ProbeBreakpoint = "probeBreakpointByUrl", Evaluate = "evaluate",
        Stop = "stop",
    }
}

arguments! {
    pub struct ConsoleLog {
        /// Only messages that hold this text.
        query: Option<String>,
        /// Reload the page first.
        reload: bool,
        /// A pause first.
        wait_ms: u32 [within(0, 60_000)],
        /// The most messages. Errors are kept first, then the newest.
        limit: u32 [default(50), within(1, 10_000)],
    }

    pub struct SourceContext {
        /// The script, from browser_sources_list. With neither this nor `urlContains`, the place of the last error.
        script_id: Option<String>,
        /// Part of the script's address instead.
        url_contains: Option<String> [alias("url")],
        /// The line, from 1.
        line_number: u32 [default(1), alias("line")],
        /// The column, from 1.
        column_number: u32 [default(1), alias("column")],
        /// Lines to show on each side.
        context_lines: u32 [default(3), within(0, 100)],
    }

    pub struct Elements {
        /// The element to start from. The whole document otherwise.
        selector: Option<String>,
        /// How deep to go.
        max_depth: u32 [default(6), within(0, 200)],
        /// The most nodes.
        max_nodes: u32 [default(200), within(1, 100_000)],
        /// Add each element's box.
        include_boxes: bool,
        /// Save the answer.
        save: bool,
    }

    pub struct Listeners {
        /// The element; or `document`, or `window`.
        selector: String [default("document")],
    }

    pub struct Styles {
        /// The element.
        selector: String [required],
        /// Like `hover` or `focus`, for this answer only.
        force_pseudo_classes: Vec<String>,
        /// Computed properties to give. A few common ones otherwise.
        properties: Vec<String>,
    }

    pub struct Mutations {
        /// The element to watch. The whole document otherwise.
        selector: Option<String>,
        /// How long to watch.
        duration_ms: u32 [default(1000), within(0, 60_000)],
        /// JavaScript to run once the watch is on.
        trigger_expression: Option<String>,
        /// The most changes.
        limit: u32 [default(100), within(1, 10_000)],
    }

    pub struct StorageSnapshot {
        /// Only entries whose key holds this text.
        query: Option<String>,
        /// The most entries of each store.
        limit: u32 [default(100), within(1, 5000)],
        /// Show credentials. The person must grant that for the site.
        reveal: bool,
    }

    pub struct ApplicationExport {
        /// The most records of each database store and cache.
        limit: u32 [default(1000), within(1, 100_000)],
        /// Keep credentials in the file. The person must grant that for the site.
        reveal: bool,
        /// Where in the evidence folder to save it.
        path: Option<String>,
    }

    pub struct Database {
        /// The database. Without it and `store`, they are listed.
        database: Option<String>,
        /// The object store.
        store: Option<String>,
        /// The most records.
        limit: u32 [default(50), within(1, 10_000)],
        /// How many to pass over.
        offset: u32,
    }

    pub struct CacheEntry {
        /// The cache. All of them otherwise.
        cache_name: Option<String>,
        /// The entry's address. Without it, the entries are listed.
        url: Option<String>,
        /// The most entries to list for each cache.
        limit: u32 [default(50), within(1, 10_000)],
    }

    pub struct Source {
        /// The script, from browser_sources_list.
        script_id: Option<String>,
        /// Part of the script's address instead.
        url_contains: Option<String> [alias("url"), alias("query")],
        /// One of the original files that its source map names: part of the name, or its number in the list.
        source: Option<crate::Scalar> [alias("sourcePath"), alias("sourceIndex")],
        /// Put each statement on a line of its own.
        pretty: bool,
        /// The first line to give, from 1.
        start_line: u32 [default(1), within(1, 100_000_000)],
        /// The most lines.
        line_count: u32 [default(200), within(1, 100_000)],
    }

    pub struct SourceMap {
        /// The script, from browser_sources_list. With neither this nor `urlContains`, every script that has a map.
        script_id: Option<String>,
        /// Part of the script's address instead.
        url_contains: Option<String> [alias("url"), alias("query")],
        /// Only original files whose name holds this text.
        source: Option<String> [alias("sourcePath")],
        /// The most original files.
        limit: u32 [default(200), within(1, 10_000)],
    }

    pub struct Debug {
        /// What to do. `stop` removes every breakpoint and lets the page go on.
        action: DebugStep,
        /// For a breakpoint: part of a script's address, or of an original file's name. For an XHR one, of a request's.
        url: Option<String> [alias("urlContains"), alias("xhrUrlContains")],
        /// Its line, from 1.
        line_number: u32 [default(1), within(1, 100_000_000), alias("line")],
        /// Its column, from 1.
        column_number: u32 [default(1), within(1, 100_000_000), alias("column")],
        /// Stop there only if this is true.
        condition: Option<String>,
        /// For removeBreakpoint: like `b1`.
        breakpoint_id: Option<String>,
        /// JavaScript to evaluate in the paused frame, to step into, or to trigger a probe with.
        expression: Option<String> [alias("triggerExpression")],
        /// The call on the stack to read variables of, or to evaluate in. 0 is the innermost.
        frame_index: u32 [alias("callFrameIndex")],
        /// How long to wait for the page to stop.
        wait_ms: u32 [default(1000), within(0, 60_000)],
    }

    pub struct Timings {
        /// How long to watch first.
        duration_ms: u32 [within(0, 60_000)],
        /// The most entries of each kind.
        limit: u32 [default(20), within(1, 1000)],
    }

    pub struct Trace {
        /// How long to record, after any reload or trigger.
        duration_ms: u32 [default(1000), within(0, 60_000)],
        /// Load the page again once the recording is on.
        reload: bool,
        /// JavaScript to run once the recording is on.
        trigger_expression: Option<String>,
        /// The most items in each list.
        limit: u32 [default(20), within(1, 1000)],
        /// Where in the evidence folder to save it.
        path: Option<String>,
    }

    pub struct TraceQuery {
        /// The trace. The newest otherwise.
        path: Option<String> [alias("tracePath")],
        /// Part of an event's name or category.
        query: Option<String> [alias("name"), alias("category")],
        /// The shortest duration.
        min_duration_ms: f64,
        /// The most events; the longest are kept.
        limit: u32 [default(20), within(1, 1000)],
    }

    pub struct TraceCompare {
        /// The earlier trace. The one before the newest otherwise.
        before_path: Option<String> [alias("beforeTracePath")],
        /// The later trace. The newest otherwise.
        after_path: Option<String> [alias("afterTracePath")],
        /// The most kinds of event.
        limit: u32 [default(20), within(1, 1000)],
    }

    pub struct HeapSnapshot {
        /// Where in the evidence folder to save it.
        path: Option<String>,
    }
}

pub type Issues = ConsoleLog;
pub type Security = ListProfiles;
pub type Accessibility = Listing;
pub type Frames = ListProfiles;
pub type DomSearch = Search;
pub type StorageUse = ListProfiles;
pub type CookieSummary = StorageSnapshot;
pub type ServiceWorkers = ListProfiles;
pub type Sources = Listing;
pub type SourcesSearch = Search;
pub type CpuProfile = Trace;
pub type Coverage = Trace;
pub type Memory = ListProfiles;
pub type Boundaries = Report;
