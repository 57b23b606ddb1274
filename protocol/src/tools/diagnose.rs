//! Arguments of the tools that look under a page, or change how it is shown.

use serde_json::{Map, Value};

use crate::Scalar;

choices! {
    pub enum Store { Local = "localStorage", Session = "sessionStorage", Cookies = "cookies" }
    pub enum StorageAction { Read = "read", Set = "set", Remove = "remove", Clear = "clear" }
    pub enum SameSite { Lax = "Lax", Strict = "Strict", None = "None" }
    pub enum Device { None = "none", Iphone = "iphone", Android = "android", Ipad = "ipad", Laptop = "laptop" }
    pub enum ColorScheme { Auto = "auto", Light = "light", Dark = "dark" }
    pub enum Connection {
        Normal = "normal", Offline = "offline", Slow3g = "slow-3g", Slow4g = "slow-4g", Fast4g = "fast-4g",
    }
    pub enum Paper { A4 = "a4", A3 = "a3", A5 = "a5", Letter = "letter", Legal = "legal", Tabloid = "tabloid" }
}

arguments! {
    pub struct Storage {
        /// Anything but `read` needs exactly one of `types`.
        action: StorageAction [everyday, default("read")],
        /// The stores. All three otherwise.
        types: Vec<Store> [everyday],
        /// The key, or the cookie's name, to read in full, set or remove.
        key: Option<String> [everyday, alias("name")],
        /// The value to set.
        value: Option<Scalar> [everyday],
        /// Read only entries whose key or value contains this, in any letter case.
        filter: Option<String> [everyday],
        /// The most entries to read from each store.
        limit: u32 [default(200), within(1, 5000)],
        /// List HttpOnly cookies.
        include_http_only: bool [default(true)],
        /// Show the values of cookies. The person must grant that for the site.
        reveal: bool,
        /// The path of a cookie that is set.
        path: String [default("/")],
        /// Its life in seconds. It lasts until the browser closes otherwise.
        max_age: Option<u32>,
        /// Hide it from scripts.
        http_only: bool,
        /// Its SameSite rule.
        same_site: Option<SameSite>,
    }

    pub struct CdpExecute {
        /// Like `DOM.getDocument`.
        method: String [required],
        /// The command's parameters.
        params: Map<String, Value> [everyday],
        /// How long to wait for the answer.
        timeout_ms: u32 [default(10_000), within(100, 300_000)],
    }

    pub struct StartTrace {
        /// Load the page again, without the cache, once the trace is on. LCP is measured only in a load.
        reload: bool [everyday],
        /// Stop by itself after `durationMs`.
        auto_stop: bool [everyday],
        /// With `autoStop`, how long to go on after this call has answered.
        duration_ms: u32 [default(5000), within(100, 120_000)],
    }

    pub struct StopTrace {
        /// Save the trace for the DevTools Performance panel. It goes to Tabclaw's `files` folder.
        save_to_downloads: bool [default(true)],
        /// The file's name, without its ending.
        filename_prefix: Option<String>,
    }

    pub struct AnalyzeTrace {
        /// `LCPBreakdown`, `CLSCulprits`, `LongTasks`, `RenderBlocking` or `DocumentLatency`. All in brief otherwise.
        insight_name: Option<String> [everyday],
        /// How long to wait for a trace that stops by itself.
        timeout_ms: u32 [default(60_000), within(0, 300_000)],
    }

    pub struct Emulate {
        /// A typical device's screen, touch and user agent. `none` ends that, and any `width` and `height`.
        device: Option<Device> [everyday],
        /// The viewport's width, in CSS pixels.
        width: Option<u32> [everyday, within(100, 8000)],
        /// The viewport's height.
        height: Option<u32> [everyday, within(100, 8000)],
        /// Device pixels for each CSS pixel, from 0.5 to 5.
        device_scale_factor: Option<f64>,
        /// Lay the page out as a phone does, with touch.
        mobile: Option<bool>,
        /// The user agent. An empty one gives the browser's own back.
        user_agent: Option<String>,
        /// What `prefers-color-scheme` answers.
        color_scheme: Option<ColorScheme> [everyday],
        /// The connection.
        network: Option<Connection> [everyday],
        /// How many times slower the processor is.
        cpu_slowdown: Option<u32> [within(1, 20)],
        /// With `longitude`, the place that the page is told. It needs no permission, and grants none.
        latitude: Option<f64>,
        /// From -180 to 180.
        longitude: Option<f64>,
        /// A time zone like `Europe/Oslo`. An empty one gives the browser's own back.
        timezone: Option<String>,
        /// End all emulation before applying the other arguments.
        reset: bool [everyday],
    }

    pub struct SavePdf {
        /// The file's name. The page's title otherwise.
        name: Option<String> [everyday],
        /// The paper. Otherwise the size that the page's styles ask for, or A4.
        paper: Option<Paper>,
        /// Turn the paper on its side.
        landscape: bool,
        /// Print background colours and pictures.
        print_background: bool [default(true)],
        /// From 0.1 to 2.
        scale: f64 [default(1)],
        /// Like `1-3, 5`. Every page otherwise.
        page_ranges: String,
    }

    pub struct PageTools {
        /// The tool to call. Without it, the page's tools are listed.
        name: Option<String> [everyday],
        /// Its arguments.
        input: Map<String, Value> [everyday],
        /// How long to wait for its answer.
        timeout_ms: u32 [default(30_000), within(100, 300_000)],
    }
}
