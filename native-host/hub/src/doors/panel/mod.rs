//! The panel's routes. Its page is the same for everybody and holds no data; the data needs a key or the token.

mod overview;
mod passes;
mod views;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{Path, RawQuery, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
pub use passes::Passes;
use serde_json::{Value, json};
use tabclaw_evidence::feedback;
use tabclaw_link::locked;
use tabclaw_protocol::declare::check_arguments;
use tabclaw_protocol::evidence::Feedback;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::http::{arguments, bearer, status_of};
use crate::Hub;
use crate::pipeline::off_thread;

const HTML: &str = "text/html; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const PAGE: &[u8] = include_bytes!("../../../panel/index.html");
const ASSETS: &[(&str, &str, &[u8])] = &[
    ("/panel", HTML, PAGE),
    ("/feedback", HTML, PAGE),
    ("/panel/icon.png", "image/png", include_bytes!("../../../../../extension-static/icons/128.png")),
    ("/panel/style.css", "text/css; charset=utf-8", include_bytes!("../../../panel/style.css")),
    ("/panel/actions.js", SCRIPT, include_bytes!("../../../panel/actions.js")),
    ("/panel/artifacts.js", SCRIPT, include_bytes!("../../../panel/artifacts.js")),
    ("/panel/detail.js", SCRIPT, include_bytes!("../../../panel/detail.js")),
    ("/panel/feedback.js", SCRIPT, include_bytes!("../../../panel/feedback.js")),
    ("/panel/hub.js", SCRIPT, include_bytes!("../../../panel/hub.js")),
    ("/panel/main.js", SCRIPT, include_bytes!("../../../panel/main.js")),
    ("/panel/parts.js", SCRIPT, include_bytes!("../../../panel/parts.js")),
    ("/panel/requests.js", SCRIPT, include_bytes!("../../../panel/requests.js")),
];
const KEY_ROUTE: &str = "/panel-key";
/// Trusted Types without a policy leave the page no way to turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";
const SAFEGUARDS: &[(&str, &str)] = &[
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];

pub fn routes() -> Router<Arc<Hub>> {
    let assets = ASSETS.iter().fold(Router::new(), |routes, &(path, kind, bytes)| {
        routes.route(path, get(async move || ([(header::CONTENT_TYPE, kind)], bytes)))
    });
    assets
        .route(KEY_ROUTE, post(key))
        .route("/panel-data", get(async |State(hub), query| answer(hub, query, overview::overview).await))
        .route("/panel-data/file", get(file))
        .route("/panel-data/{view}", get(view))
        .route("/feedback-data", get(notes))
        .route("/feedback-note", post(add_note))
        .route_layer(map_response(safeguarded))
}

/// Whether a request without the hub's token may go on.
pub fn admits(passes: &mut Passes, path: &str, shown: Option<&str>) -> bool {
    let is_data =
        matches!(path, "/panel-data" | "/feedback-data" | "/feedback-note") || path.starts_with("/panel-data/");
    path == KEY_ROUTE
        || ASSETS.iter().any(|(own, ..)| *own == path)
        || (is_data && shown.is_some_and(|key| passes.admits(key, Instant::now())))
}

impl Hub {
    /// A browser sends no fragment on, so the ticket gets into no log and no `Referer`.
    pub fn panel_address(&self) -> Reply {
        let url = format!("{}/panel#{}", self.url, locked(&self.panel).ticket(Instant::now()));
        let minutes = passes::TICKET_LIFE.as_secs() / 60;
        Reply::new(format!("This address works once, within {minutes} minutes."), json!({ "url": url }))
    }
}

async fn safeguarded(mut response: Response) -> Response {
    for &(name, value) in SAFEGUARDS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn failure(fault: Fault) -> Response {
    let status = if fault.kind == FaultKind::NotFound { StatusCode::NOT_FOUND } else { status_of(fault.kind) };
    (status, Json(Reply::from(fault).into_json())).into_response()
}

async fn key(State(hub): State<Arc<Hub>>, headers: HeaderMap) -> Response {
    match bearer(&headers).and_then(|ticket| locked(&hub.panel).exchange(ticket, Instant::now())) {
        Some(key) => Json(json!({ "key": key })).into_response(),
        None => {
            let fault =
                Fault::new(FaultKind::Refused, "This address is used up or too old", "Run `tabclaw panel` again");
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], failure(fault)).into_response()
        }
    }
}

/// What follows the `?` of an address.
struct Query(HashMap<String, String>);

impl Query {
    fn of(RawQuery(query): RawQuery) -> Self {
        Self(url::form_urlencoded::parse(query.unwrap_or_default().as_bytes()).into_owned().collect())
    }

    fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    fn count(&self, name: &str, usual: usize, most: usize) -> Result<usize, Fault> {
        let given = self.text(name);
        let count = if given.is_empty() { Some(usual) } else { given.parse().ok().filter(|count| *count <= most) };
        count.ok_or_else(|| {
            Fault::bad_arguments(format!("{name} is {}", cited(given)), format!("Give a number from 0 to {most}"))
        })
    }
}

/// Every answer reads files, and leaves without the person's stored secrets.
async fn answer(
    hub: Arc<Hub>,
    query: RawQuery,
    read: impl FnOnce(&Hub, &Query) -> Result<Value, Fault> + Send + 'static,
) -> Response {
    let work = move || {
        let (secrets, mut data) = (hub.secrets.current()?, read(&hub, &Query::of(query))?);
        secrets.scrub_data(&mut data);
        Ok(Json(data).into_response())
    };
    off_thread(work).await.unwrap_or_else(failure)
}

async fn view(State(hub): State<Arc<Hub>>, Path(view): Path<String>, query: RawQuery) -> Response {
    answer(hub, query, move |hub, query| views::view(&view, &*overview::profile(hub, query.text("profile"))?, query))
        .await
}

/// Whatever the file is, it leaves as bytes to save, and never as a page of this origin.
async fn file(State(hub): State<Arc<Hub>>, query: RawQuery) -> Response {
    let query = Query::of(query);
    let open = move || {
        let profile = overview::profile(&hub, query.text("profile"))?;
        profile.folder.open(&profile.folder.find(query.text("path"))?)
    };
    let headers = [(header::CONTENT_TYPE, "application/octet-stream"), (header::CONTENT_DISPOSITION, "attachment")];
    off_thread(open).await.map_or_else(failure, |file| (headers, streamed(file)).into_response())
}

/// A heap snapshot is larger than the hub should ever be.
fn streamed(file: std::fs::File) -> Body {
    use std::io::Read;
    const PIECE: u64 = 128 * 1024;
    Body::from_stream(futures_util::stream::try_unfold(file, |file| async move {
        let read = move || {
            let mut piece = Vec::new();
            (&file).take(PIECE).read_to_end(&mut piece).map(|length| (length > 0).then_some((piece, file)))
        };
        tokio::task::spawn_blocking(read).await?
    }))
}

async fn notes(State(hub): State<Arc<Hub>>, query: RawQuery) -> Response {
    answer(hub, query, |hub, query| Ok(feedback::list(&hub.home, query.count("limit", 50, 200)?))).await
}

/// It takes `browser_feedback`'s arguments, but is no agent's call: a pause does not stop it.
async fn add_note(State(hub): State<Arc<Hub>>, body: Body) -> Response {
    let given = arguments(body).await;
    let add = move |hub: &Hub, _: &Query| {
        let checked = check_arguments("browser_feedback", &Feedback::params(), given?)?;
        let asked = serde_json::from_value(checked.into())
            .map_err(|error| Fault::bad_arguments(error.to_string(), "Give browser_feedback's arguments"))?;
        let secrets = hub.secrets.current()?;
        feedback::add(&hub.home, &asked, |text| secrets.scrub(text))
    };
    answer(hub, RawQuery(None), add).await
}
