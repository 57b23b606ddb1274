//! Arguments of the evidence tools that open, act, capture and manage profiles.

use serde_json::{Map, Value};

use crate::{Index, Scalar};

choices! {
    pub enum ActKind {
        Snapshot = "snapshot", Click = "click", Type = "type", Scroll = "scroll", Eval = "eval",
        Screenshot = "screenshot", Hover = "hover", DoubleClick = "double_click", Drag = "drag", Press = "press",
        Select = "select", Wait = "wait", Text = "text", Find = "find",
    }
    pub enum Mode {
        Overview = "overview", Network = "network", Storage = "storage", Console = "console", Dom = "dom",
        Sources = "sources", Performance = "performance", Search = "search", Evidence = "evidence", Debug = "debug",
    }
    pub enum Switch {
        Status = "status", Start = "start", Stop = "stop", Clear = "clear", Reload = "reload", HardReload = "hard_reload",
    }
    pub enum NoteKind { Bug = "bug", Gap = "gap", Docs = "docs", Product = "product", Idea = "idea" }
    pub enum LoginStep { Start = "start", Status = "status", Finish = "finish" }
    pub enum GuideView {
        Catalog = "catalog", Help = "help", Capabilities = "capabilities", Parity = "parity", Workflow = "workflow",
        Backends = "backends",
    }
    pub enum AboutView { Version = "version", Targets = "targets", System = "system", Protocol = "protocol" }
}

arguments! {
    pub struct Open {
        /// The address. Without it, the present page is described.
        url: Option<String> [everyday],
        /// A pause afterwards, for requests that come late.
        wait_ms: u32 [within(0, 60_000)],
    }

    pub struct Act {
        /// What to do.
        action: ActKind [required],
        /// The line to act on, from a snapshot.
        index: Option<Index> [everyday],
        /// CSS or XPath instead. It must match one visible element, in any frame.
        selector: Option<String> [everyday],
        /// What to type, choose, find or wait for; for a click, the control's words.
        text: Option<Scalar> [everyday, alias("value"), alias("query"), alias("label")],
        /// A point in the viewport; for scroll, how far to go right.
        x: Option<f64>,
        /// For scroll, how far to go down: 600 otherwise.
        y: Option<f64>,
        /// For eval: JavaScript.
        expression: Option<String> [everyday],
        /// For press: a key or chord.
        key: Option<String> [everyday],
        /// For type: `false` adds to what is there.
        clear: bool [default(true)],
        /// For type: press Enter afterwards.
        press_enter: bool,
        /// For drag: the element to drop on.
        target_selector: Option<String> [alias("toSelector")],
        /// For drag: the point to drop at, with `toY`.
        to_x: Option<f64>,
        /// With `toX`.
        to_y: Option<f64>,
        /// For screenshot: the whole page.
        full_page: bool,
        /// For screenshot: also put the picture in the reply.
        include_image: bool [default(true)],
        /// A larger picture is only saved.
        max_image_bytes: u32 [default(4_000_000)],
        /// For screenshot: where in the evidence folder to save it.
        path: Option<String>,
        /// For text and snapshot: the most characters of text.
        max_chars: u32 [default(50_000), within(1, 1_000_000), alias("maxTextLength")],
        /// For find: the most matches.
        max_results: u32 [default(10), within(1, 30)],
        /// For find: text as well as controls.
        include_non_interactive: bool,
        /// For wait: how long to wait for `text` or `selector`.
        timeout_ms: u32 [default(10_000), within(0, 60_000)],
        /// A pause afterwards. An action waits for what it caused without it.
        wait_ms: u32 [within(0, 60_000)],
    }
    inert {
        "inputMode": "input is always trusted.",
        "human": "input is always trusted.",
        "jitterPx": "the press point is chosen by a hit test.",
        "steps": "the press point is chosen by a hit test.",
        "perChar": "the field decides how text is sent.",
        "framePath": "selectors reach into every frame.",
        "frameIndexes": "selectors reach into every frame.",
    }

    pub struct Inspect {
        /// The DevTools panel to look at.
        mode: Mode [everyday, alias("focus")],
        /// Text to look for.
        query: Option<String> [everyday],
        /// For dom: the element whose tree, styles and listeners to show.
        selector: Option<String> [everyday],
        /// For network: one request, with its headers and bodies.
        request_id: Option<String> [everyday],
        /// The most items in each list.
        limit: u32 [everyday, default(20), within(1, 1000)],
        /// Add what takes longer: a trace, the accessibility tree, the contents of databases, hashes.
        include_heavy: bool,
    }

    pub struct Capture {
        /// `reload` and `hard_reload` start the capture too.
        action: Switch [everyday],
        /// A name for this capture, for filters and for browser_diff.
        label: Option<String> [everyday],
        /// First delete the journals and bodies of earlier captures.
        clear: bool [alias("clearLog")],
        /// Keep the credentials of the page's own origin, on disk too. The person must grant that.
        reveal: bool,
        /// For hard_reload: also go past the service worker.
        bypass_service_worker: bool [default(true)],
        /// A pause after a reload, for requests that come late.
        wait_ms: u32 [within(0, 60_000)],
    }

    pub struct Feedback {
        /// One line.
        title: String [required],
        /// The kind of note.
        r#type: NoteKind [everyday],
        /// What happened.
        summary: Option<String> [everyday],
        /// How to make it happen again.
        repro: Option<String>,
        /// What should have happened.
        expected: Option<String>,
        /// What happened instead.
        actual: Option<String>,
        /// Files or request ids.
        evidence: Option<String>,
        /// What to do about it.
        next: Option<String>,
        /// The tool concerned.
        tool: Option<String>,
        /// Who writes.
        reporter: Option<String>,
    }

    pub struct BackendStatus {
        /// Also list the browser's tabs.
        include_personal_snapshot: bool,
    }

    pub struct CreateProfile {
        /// A page to open in its tab.
        url: Option<String> [everyday],
    }

    pub struct ResumeProfile {
        /// A page to open. The profile's last one otherwise.
        url: Option<String> [everyday],
        /// Reload a tab that is still open.
        reload: bool,
        /// A pause afterwards.
        wait_ms: u32 [within(0, 60_000)],
    }

    pub struct ListProfiles {}

    pub struct AdoptTab {
        /// The last tab whose address contains this.
        url_contains: Option<String>,
        /// The last tab whose title contains this.
        title_contains: Option<String>,
        /// `false` takes the first match.
        latest: bool [default(true)],
        /// Pass over blank tabs.
        prefer_non_blank: bool [default(true)],
        /// Why, for the timeline.
        reason: Option<String>,
    }

    pub struct Login {
        /// `start` hands the tab to the person and waits. `status` and `finish` only check.
        action: LoginStep,
        /// The page to open first.
        login_url: Option<String>,
        /// Part of the address that shows success.
        success_url_contains: Option<String>,
        /// Cookies that show success.
        success_cookie_names: Vec<String>,
        /// Start a capture with this label once the person is done.
        label: Option<String>,
        /// A pause before the checks.
        wait_ms: u32 [within(0, 60_000)],
        /// With `finish`, stop the capture if the checks pass.
        stop_capture_on_success: bool,
    }

    pub struct Guide {
        /// Which guide.
        view: GuideView,
        /// For catalog and workflow: words to look for.
        query: Option<String> [alias("task"), alias("category")],
        /// For help: the tool's name.
        tool: Option<String>,
    }

    pub struct About {
        /// What to tell.
        view: AboutView,
        /// For protocol: one domain.
        domain: Option<String>,
        /// For protocol: part of a command's name.
        query: Option<String>,
    }

    pub struct Command {
        /// Like `DOM.getDocument`.
        method: String [required],
        /// The command's parameters.
        params: Map<String, Value>,
    }
}

pub type DeleteProfile = ListProfiles;
pub type Tabs = ListProfiles;
pub type Readiness = ListProfiles;
pub type ReloadExtension = ListProfiles;
pub type BrowserCommand = Command;
