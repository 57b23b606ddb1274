//! Every evidence capability, declared once. Other names for them are in `names.rs`.

use super::*;

/// The first so many tools are the ones that are listed.
pub const FACADE_COUNT: usize = 26;

tools! {
    /// A call that the evidence crate answers, by way of ordinary calls.
    pub enum EvidenceCall {
        "browser_open" => Open: Evidence, Navigate, Optional, 120 s,
            "Open a page in the profile's background tab, and say what failed in it.",
            "Start browser_capture first to record the load.";
        "browser_act" => Act: Evidence, Input, Queued, 180 s,
            "Read or work the page. `snapshot` gives indexed lines; an action's reply says what changed.",
            "While a capture is on, each action and a screenshot go to the timeline.";
        "browser_inspect" => Inspect: Evidence, Read, Optional, 180 s,
            "Look at one DevTools panel. `network` gives failed requests with their bodies, and `console` gives errors \
             with their original source lines.", "";
        "browser_capture" => Capture: Evidence, Navigate, Optional, 120 s,
            "Switch the recording of requests, socket messages, console and issues on or off.",
            "Once on, it runs between calls and across navigations, frames and workers.";
        "browser_security_pack" => Pack: Evidence, Navigate, Optional, 600 s,
            "Reload a page under capture and save all its evidence, with a hashed manifest and an HTML report.",
            "A part that fails is reported, and the rest go on. Earlier captures are kept.";
        "browser_auth_boundary" => AuthBoundary: Evidence, Read, Queued, 120 s,
            "Report which cookies and credentials exist, and which requests and origins got them.", "";
        "browser_diff" => Diff: Evidence, Read, None, 120 s,
            "Compare two captures: requests added, removed and changed.",
            "Requests are paired by method, origin and path. Two bundles also have their storage compared.";
        "browser_replay" => Replay: Evidence, Input, Queued, 600 s,
            "Send a captured request again from the page, with changes, once or in variants.",
            "It is a `fetch` in the tab, so CORS holds and `Cookie`, `Host` and `Origin` cannot be set.";
        "browser_feedback" => Feedback: Evidence, Read, None, 10 s,
            "Write a note about these tools to a local file, for the person.", "Nothing is sent anywhere.";
        "browser_backend_status" => BackendStatus: Evidence, Read, None, 60 s,
            "Say which browsers are connected, and what the profile's can do.", "";
        "profile_create" => CreateProfile: Evidence, Navigate, Optional, 120 s,
            "Make a profile, with a tab and an evidence folder.", "";
        "profile_list" => ListProfiles: Evidence, Read, None, 10 s, "List the profiles.", "";
        "profile_resume" => ResumeProfile: Evidence, Navigate, Optional, 120 s,
            "Pick a profile up again, in its tab or at its last address.", "";
        "profile_delete" => DeleteProfile: Evidence, Navigate, None, 60 s,
            "Close a profile's tabs and forget it. Its evidence stays.", "";
        "profile_traffic_query" => TrafficQuery: Evidence, Read, None, 60 s, "Filter the captured requests.", "";
        "profile_network_timeline" => NetworkTimeline: Evidence, Read, None, 60 s,
            "List captured requests in order, with their timing phases.", "";
        "profile_traffic_summary" => TrafficSummary: Evidence, Read, None, 60 s,
            "Count the captured requests by status, type and host, with the slowest and largest.", "";
        "profile_traffic_get" => TrafficGet: Evidence, Read, None, 60 s, "Give a request's response body.", "";
        "profile_request_detail" => RequestDetail: Evidence, Read, None, 60 s,
            "Give a request's headers, cookies, timing, initiator, redirects and bodies.", "";
        "profile_request_payload" => RequestPayload: Evidence, Read, None, 60 s, "Give the body that a request sent.", "";
        "profile_request_replay" => RequestReplay: Evidence, Input, Queued, 600 s, "The same as browser_replay.", "";
        "profile_request_replay_batch" => ReplayBatch: Evidence, Input, Queued, 600 s,
            "The same as browser_replay with `variants`.", "";
        "profile_export_har" => ExportHar: Evidence, Read, None, 120 s, "Give the capture as HAR 1.2.",
            "A HAR over 20 MB is refused; profile_save_har has no such limit.";
        "profile_save_har" => SaveHar: Evidence, Read, None, 120 s, "Save the capture as a HAR 1.2 file.", "";
        "profile_har_completeness" => HarCompleteness: Evidence, Read, None, 120 s,
            "Say what a HAR of the capture lacks, and why.", "";
        "profile_realtime_log" => RealtimeLog: Evidence, Read, None, 60 s,
            "Give captured WebSocket and event-stream messages.", "";

        "browser_tabs" => Tabs: Evidence, Read, None, 60 s, "List the browser's tabs.", "";
        "browser_adopt_tab" => AdoptTab: Evidence, Navigate, Optional, 60 s, "Make an open tab the profile's.", "";
        "browser_auth_bootstrap" => Login: Evidence, Navigate, Optional, 4200 s,
            "Have the person log in, in the profile's tab, and check that it worked.",
            "Nothing is recorded while they have the tab. The browser must have a window.";
        "browser_guide" => Guide: Evidence, Read, None, 10 s, "Describe these tools, and which to use for what.", "";
        "browser_professional_readiness" => Readiness: Evidence, Read, None, 60 s,
            "Say which kinds of evidence the profile has, and which tool makes each.", "";
        "browser_about" => About: Evidence, Read, Optional, 60 s,
            "Give the browser's version, targets or system facts, or the DevTools commands that may be sent.",
            "System facts need a managed or adopted browser.";
        "browser_cdp_command" => Command: Evidence, Script, Queued, 60 s,
            "Send one DevTools command to the tab.", "It takes what chrome_cdp_execute does.";
        "browser_browser_cdp_command" => BrowserCommand: Evidence, Read, None, 60 s,
            "Send one DevTools command to the browser itself.",
            "Only a few that change nothing are allowed, in a managed or adopted browser.";
        "browser_extension_reload" => ReloadExtension: Evidence, Read, None, 10 s, "Not served.",
            "A reload would end every session's capture, and the extension reloads by itself after an upgrade.";
        "browser_capture_bisect" => Bisect: Evidence, Read, None, 60 s, "Split the capture by page load.", "";
        "browser_request_correlation_graph" => Graph: Evidence, Read, None, 60 s,
            "Give the pages, scripts and requests of the capture, and which caused which.", "";
        "browser_evidence_timeline" => Timeline: Evidence, Read, None, 60 s,
            "Merge actions, requests, messages and console into one list by time.", "";
        "browser_global_search" => GlobalSearch: Evidence, Read, Optional, 180 s,
            "Search the captured traffic, and the page's DOM, storage and sources.", "";
        "browser_token_scan" => Tokens: Evidence, Read, Optional, 120 s,
            "Say where each credential appears, in order: headers, addresses, bodies, messages, cookies and storage.",
            "`query` is a credential's tag, its value, or part of a place's name. Values are never shown.";
        "browser_console_log" => ConsoleLog: Evidence, Read, Optional, 180 s,
            "Give console messages, and each error's original source line.", "";
        "browser_console_source_context" => SourceContext: Evidence, Read, Queued, 120 s,
            "Give the lines around a place in a script, through its source map if it has one.", "";
        "browser_issues_log" => Issues: Evidence, Read, Optional, 120 s, "Give what Chrome's Issues panel lists.", "";
        "browser_security_summary" => Security: Evidence, Read, Queued, 60 s,
            "Give the page's connection, certificate, policy headers and unencrypted requests.", "";
        "browser_accessibility_snapshot" => Accessibility: Evidence, Read, Queued, 60 s,
            "Give Chrome's accessibility tree of the top frame.", "";
        "browser_frame_tree" => Frames: Evidence, Read, Queued, 60 s, "List the page's frames.", "";
        "browser_worker_frame_deep_dive" => Boundaries: Evidence, Read, Queued, 60 s,
            "List frames, workers and service workers, with the requests of each.",
            "Running workers are seen only while a capture is on.";
        "browser_elements_snapshot" => Elements: Evidence, Read, Queued, 60 s,
            "Give the top frame's DOM as a tree, shadow roots and hidden parts too.", "";
        "browser_dom_search" => DomSearch: Evidence, Read, Queued, 60 s,
            "Find elements of the top frame by selector, XPath, text or attribute.", "";
        "browser_event_listeners" => Listeners: Evidence, Read, Queued, 60 s,
            "List an element's listeners, and those of all around it, each with its place in a script.", "";
        "browser_css_styles" => Styles: Evidence, Read, Queued, 60 s,
            "Give the rules that match an element, its computed style and its box.", "";
        "browser_dom_mutation_watch" => Mutations: Evidence, Read, Queued, 120 s, "Watch the DOM change for a time.", "";
        "browser_storage_snapshot" => StorageSnapshot: Evidence, Read, Queued, 60 s,
            "Give the page's cookies and local and session storage, and list its databases, caches and service workers.", "";
        "browser_storage_origin_summary" => StorageUse: Evidence, Read, Queued, 60 s,
            "Give the space that the page's origin uses, by kind.", "";
        "browser_cookie_summary" => CookieSummary: Evidence, Read, Queued, 60 s,
            "Give the page's cookies with their attributes.", "";
        "browser_service_worker_detail" => ServiceWorkers: Evidence, Read, Queued, 60 s,
            "Give the origin's service workers, their states and its caches.", "";
        "browser_application_export" => ApplicationExport: Evidence, Read, Queued, 180 s,
            "Save the page's cookies, storage, databases, caches and service workers as one file.", "";
        "browser_indexeddb_read" => Database: Evidence, Read, Queued, 60 s,
            "List the IndexedDB databases, or page through one store.", "";
        "browser_cache_entry_get" => CacheEntry: Evidence, Read, Queued, 60 s,
            "List Cache Storage, or give one entry with its body.", "";
        "browser_sources_list" => Sources: Evidence, Read, Queued, 60 s, "List the page's scripts.", "";
        "browser_source_get" => Source: Evidence, Read, Queued, 120 s,
            "Page through a script, or through an original file in its source map.", "";
        "browser_sources_search" => SourcesSearch: Evidence, Read, Queued, 180 s,
            "Search the page's scripts, and the original files in their source maps.", "";
        "browser_source_map_metadata" => SourceMap: Evidence, Read, Queued, 120 s,
            "Describe a script's source map, and list its original files.", "";
        "browser_debugger_control" => Debug: Evidence, Script, Queued, 180 s,
            "Set breakpoints, step, and read the paused page's stack and variables.",
            "While the page is paused, tools that need it say so. It covers the top frame's process.";
        "browser_performance_trace" => Timings: Evidence, Read, Queued, 120 s,
            "Give the page's own timing entries: navigation, paints, resources, long tasks, shifts and marks.", "";
        "browser_chrome_trace" => Trace: Evidence, Navigate, Queued, 300 s,
            "Record and save a trace, and sum up LCP, layout shifts and long tasks.", "";
        "browser_trace_query" => TraceQuery: Evidence, Read, None, 120 s, "Find events in a saved trace.", "";
        "browser_trace_compare" => TraceCompare: Evidence, Read, None, 120 s,
            "Compare two saved traces by the time spent on each kind of event.", "";
        "browser_cpu_profile" => CpuProfile: Evidence, Navigate, Queued, 300 s,
            "Record and save a CPU profile, and list the functions that took the most time.", "";
        "browser_coverage_detail" => Coverage: Evidence, Navigate, Queued, 300 s,
            "Say which parts of the page's scripts and style sheets were used.",
            "Script coverage needs a managed or adopted browser.";
        "browser_memory_snapshot" => Memory: Evidence, Read, Queued, 60 s,
            "Give the page's heap size and its counts of nodes, documents and listeners.", "";
        "browser_heap_snapshot" => HeapSnapshot: Evidence, Script, Queued, 300 s,
            "Save a heap snapshot for the DevTools Memory panel.",
            "It needs a managed or adopted browser. It holds every credential of the page, so the person must grant those.";
        "browser_artifact_index" => Artifacts: Evidence, Read, None, 60 s, "List the profile's files.", "";
        "browser_artifact_inspect" => InspectArtifact: Evidence, Read, None, 60 s,
            "Give a file's size, hash and shape.", "";
        "browser_artifact_search" => SearchArtifacts: Evidence, Read, None, 120 s, "Search the profile's files.", "";
        "browser_artifact_read" => ReadArtifact: Evidence, Read, None, 60 s, "Page through a file.", "";
        "browser_evidence_manifest" => Manifest: Evidence, Read, None, 300 s,
            "Save a list of the profile's files with their SHA-256 hashes.", "";
        "browser_evidence_bundle" => Bundle: Evidence, Read, Queued, 180 s,
            "Save requests, console, storage and sources as one file, which browser_diff can compare.", "";
    }
}
