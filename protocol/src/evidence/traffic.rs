//! Arguments of the evidence tools that read, export, compare and replay captured traffic.

use serde_json::{Map, Value};

use crate::declare::{Shape, Shaped};

choices! {
    pub enum SortKey {
        Start = "start", Time = "time", Status = "status", Duration = "duration", Size = "size", Url = "url",
        Method = "method",
    }
    pub enum SortOrder { Desc = "desc", Asc = "asc" }
    pub enum Way { Sent = "sent", Received = "received" }
    pub enum Cookies { Include = "include", SameOrigin = "same-origin", Omit = "omit" }
}

/// Any JSON value.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Json(pub Value);

impl Shaped for Json {
    fn shape() -> Shape {
        Shape::Loose { json_type: "object", expects: "any JSON value", accepts: |_| true }
    }
}

/// Declares arguments that begin with the parts of a request that a replay can change.
macro_rules! with_changes {
    ($name:ident { $($more:tt)* }) => {
        arguments! {
            pub struct $name {
                $($more)*
                /// Another address, on a granted host. Captured credentials go only to their own origin.
                url: Option<String> [everyday],
                /// Another method.
                method: Option<String> [everyday],
                /// Headers to set; null removes one.
                headers: Map<String, Value> [everyday],
                /// Headers to remove.
                remove_headers: Vec<String>,
                /// Another body, as text.
                body: Option<String> [everyday],
                /// Another body, as JSON.
                json: Option<Json> [everyday],
                /// Another body, as a form's fields.
                form: Option<Map<String, Value>>,
                /// Another body: `{fields, files: [{field, filename, type, content}]}`.
                multipart: Option<Map<String, Value>>,
                /// Whether the browser's cookies go along. They do otherwise.
                credentials: Option<Cookies>,
            }
        }
    };
}

with_changes!(Changes {
    /// A name for this variant.
    label: Option<String> [alias("name")],
});

with_changes!(Replay {
    /// The captured request.
    request_id: String [required],
    /// Send it once for each of these sets of changes, in turn. At most 50.
    variants: Vec<Changes> [everyday],
    /// Refuse a batch with more variants than this.
    max_variants: u32 [default(50), within(1, 50)],
    /// The most characters of each response's body.
    max_body_preview: u32 [default(2000), within(0, 100_000)],
});

arguments! {
    pub struct HeaderFilter {
        /// The header's name.
        name: String [required],
        /// Part of its value.
        value_contains: Option<String> [everyday, alias("value_contains")],
    }

    pub struct TrafficQuery {
        /// Part of the address.
        url_contains: Option<String> [everyday],
        /// The host.
        hostname: Option<String>,
        /// The method.
        method: Option<String> [everyday],
        /// The status.
        status: Option<u32> [everyday],
        /// The lowest status.
        status_min: Option<u32>,
        /// The highest status.
        status_max: Option<u32>,
        /// Like `Fetch`, `XHR`, `Document` or `Script`.
        resource_type: Option<String>,
        /// Part of the response's type.
        mime_contains: Option<String>,
        /// It had an error, or a status from 400.
        failed: Option<bool> [everyday],
        /// It was redirected.
        redirected: Option<bool>,
        /// It came from the cache.
        from_cache: Option<bool>,
        /// A service worker answered.
        from_service_worker: Option<bool>,
        /// It sent a body.
        has_request_body: Option<bool>,
        /// Its response's body is stored.
        has_response_body: Option<bool>,
        /// A header that it sent.
        request_header: Option<HeaderFilter>,
        /// A header of its response.
        response_header: Option<HeaderFilter>,
        /// The label of its capture.
        label: Option<String>,
        /// The order. A query gives the newest first otherwise, and a timeline the oldest.
        sort_by: SortKey,
        /// Its direction.
        sort_dir: Option<SortOrder>,
        /// The most requests.
        limit: u32 [everyday, default(50), within(1, 10_000)],
        /// How many matches to pass over.
        offset: u32,
    }

    pub struct TrafficSummary {
        /// The most items in each list.
        limit: u32 [default(10), within(1, 1000)],
    }

    pub struct TrafficGet {
        /// An id from a list of requests.
        request_id: String [required],
    }

    pub struct ExportHar {
        /// The most requests; the newest are kept.
        limit: u32 [default(1000), within(1, 100_000)],
        /// Put the responses' bodies in.
        include_bodies: bool [everyday],
        /// A larger body is left out, and reported.
        max_body_bytes: u32 [default(200_000)],
        /// Only the capture with this label.
        label: Option<String>,
        /// Where in the evidence folder to save it.
        path: Option<String>,
        /// For the report: the most requests to name.
        max_rows: u32 [default(50), within(1, 10_000)],
        /// For the report: save it.
        save: bool [default(true)],
    }

    pub struct RealtimeLog {
        /// One socket or stream.
        request_id: Option<String>,
        /// Part of its address.
        url_contains: Option<String> [everyday],
        /// Part of a message.
        payload_contains: Option<String> [everyday],
        /// One direction.
        direction: Option<Way>,
        /// The most messages; the newest are kept.
        limit: u32 [everyday, default(50), within(1, 10_000)],
        /// The most characters of each.
        max_payload_chars: u32 [default(2000), within(1, 100_000)],
        /// Save the answer.
        save: bool,
        /// Where in the evidence folder.
        path: Option<String>,
    }

    pub struct Diff {
        /// The earlier side: a capture's label, or a saved HAR, bundle or journal.
        before_path: String [required, alias("before")],
        /// The later side. Otherwise the newest capture.
        after_path: Option<String> [everyday, alias("after")],
        /// Save the answer.
        save: bool [default(true)],
        /// Where in the evidence folder.
        path: Option<String>,
    }

    pub struct Report {
        /// The most items in each list.
        limit: u32 [default(100), within(1, 10_000)],
        /// Save the answer.
        save: bool [default(true)],
        /// Where in the evidence folder.
        path: Option<String>,
    }

    pub struct AuthBoundary {
        /// The most items in each list.
        limit: u32 [everyday, default(50), within(1, 10_000)],
        /// Add where each credential appears.
        include_token_scan: bool [default(true)],
        /// Save the answer.
        save: bool [default(true)],
        /// Where in the evidence folder.
        path: Option<String>,
    }

    pub struct Search {
        /// Text to find, in any letter case.
        query: String [required],
        /// The most matches.
        limit: u32 [default(20), within(1, 1000), alias("maxResults"), alias("maxMatches")],
    }

    pub struct Listing {
        /// Only items that hold this text.
        query: Option<String> [alias("urlContains"), alias("token")],
        /// The most items.
        limit: u32 [default(50), within(1, 10_000)],
    }
}

pub type NetworkTimeline = TrafficQuery;
pub type RequestDetail = TrafficGet;
pub type RequestPayload = TrafficGet;
pub type RequestReplay = Replay;
pub type ReplayBatch = Replay;
pub type SaveHar = ExportHar;
pub type HarCompleteness = ExportHar;
pub type Bisect = Report;
pub type Graph = Report;
pub type GlobalSearch = Search;
pub type Tokens = Listing;
pub type Timeline = Listing;
