//! HTTP on 127.0.0.1: `/mcp`, `/tool/NAME`, `/tools`, `/health` and the panel.

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde_json::{Value, json};
use tabclaw_link::frame::too_large;
use tabclaw_link::{Attendant, Caller, Home, ToolCall, locked, random_hex, write_private};
use tabclaw_mcp_bridge::{Backend, Lifecycle, http_service};
use tabclaw_protocol::declare::Detail;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::wire::MAX_FRAME_BYTES;
use tabclaw_protocol::{Fault, FaultKind, Reply, VERSION, tools};
use tabclaw_skills::Skills;
use tokio::net::TcpListener;

use super::panel::{self, Passes};
use crate::{Hub, Presence, sessions};

const DEFAULT_PORT: u16 = 12306;
const TOKEN_BYTES: usize = 32;

pub struct Door {
    listener: TcpListener,
    pub port: u16,
    token: String,
}

impl Door {
    /// Listens on the port asked for, or on any other if that is taken.
    pub async fn open(home: &Home, configured_port: Option<u16>) -> Result<Self, Fault> {
        let wanted = match std::env::var("TABCLAW_PORT").ok().filter(|text| !text.trim().is_empty()) {
            Some(text) => text.trim().parse().map_err(|_| {
                Fault::bad_arguments(format!("TABCLAW_PORT is {}", cited(&text)), "Set it to a number from 0 to 65535")
            })?,
            None => configured_port.unwrap_or(DEFAULT_PORT),
        };
        let fault = |error| {
            Fault::new(FaultKind::Io, format!("Cannot listen on 127.0.0.1: {error}"), "Check the loopback interface")
        };
        let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).await {
            Ok(listener) => listener,
            Err(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(fault)?,
        };
        Ok(Self { port: listener.local_addr().map_err(fault)?.port(), listener, token: token(home)? })
    }

    pub async fn serve(self, hub: Arc<Hub>) {
        let token_file = hub.home.token_file().display().to_string();
        let guard = Guard { token: self.token, token_file, panel: hub.panel.clone() };
        let mcp_hub = hub.clone();
        let routes = Router::new()
            .route("/health", get(async || Json(json!({ "status": "ok", "name": "tabclaw", "version": VERSION }))))
            .route("/tools", get(list_tools))
            .route("/tool/{name}", post(call_tool))
            .route_service("/mcp", http_service(move || McpSession::new(&mcp_hub), sessions::IDLE_LIMIT))
            .merge(panel::routes())
            .fallback(async || no_route(StatusCode::NOT_FOUND))
            .method_not_allowed_fallback(async || no_route(StatusCode::METHOD_NOT_ALLOWED))
            .layer(from_fn_with_state(Arc::new(guard), admit))
            .with_state(hub);
        // Streamed replies are many small writes, which Nagle's algorithm would hold back.
        let _ = axum::serve(self.listener.tap_io(|stream| drop(stream.set_nodelay(true))), routes).await;
    }
}

/// The token lasts from hub to hub, so that clients' settings stay good.
fn token(home: &Home) -> Result<String, Fault> {
    let kept = std::fs::read_to_string(home.token_file()).unwrap_or_default();
    let kept = kept.trim_start_matches('\u{feff}').trim();
    let is_usable = kept.len() >= TOKEN_BYTES && kept.bytes().all(|byte| byte.is_ascii_graphic());
    let token = if is_usable { kept.to_owned() } else { random_hex(TOKEN_BYTES) };
    write_private(&home.token_file(), token.as_bytes())?;
    Ok(token)
}

struct Guard {
    token: String,
    token_file: String,
    panel: Arc<Mutex<Passes>>,
}

impl Guard {
    fn check(&self, path: &str, headers: &HeaderMap) -> Result<(), (StatusCode, Fault)> {
        let refuse = |status, cause: &str, next: &str| Err((status, Fault::new(FaultKind::Refused, cause, next)));
        let text = |name| headers.get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
        // A page can point its own name at 127.0.0.1, but then the Host header gives it away.
        let host = text(header::HOST).unwrap_or_default().to_ascii_lowercase();
        let name =
            host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(&*host, |(name, _)| name);
        if !matches!(name, "127.0.0.1" | "localhost" | "[::1]") {
            return refuse(StatusCode::FORBIDDEN, "The Host header names another machine", "Call 127.0.0.1");
        }
        if text(header::ORIGIN).is_some_and(|origin| !origin.eq_ignore_ascii_case(&format!("http://{host}"))) {
            return refuse(
                StatusCode::FORBIDDEN,
                "Web pages may not call Tabclaw",
                "Call it from a program, with no Origin header",
            );
        }
        let shown = bearer(headers);
        let has_token = shown.is_some_and(|shown| is_same(shown, &self.token));
        if path == "/health" || has_token || panel::admits(&mut locked(&self.panel), path, shown) {
            return Ok(());
        }
        let next = format!("Send `Authorization: Bearer TOKEN`, with the token in {}", self.token_file);
        refuse(StatusCode::UNAUTHORIZED, "The token is missing or wrong", &next)
    }
}

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Takes as long for a near miss as for a far one.
pub(super) fn is_same(shown: &str, token: &str) -> bool {
    let difference = shown.bytes().zip(token.bytes()).fold(0, |all, (a, b)| std::hint::black_box(all | (a ^ b)));
    difference == 0 && shown.len() == token.len()
}

async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    match guard.check(request.uri().path(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err((status, fault)) => {
            let challenge = (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
            (status, challenge, Json(Reply::from(fault).into_json())).into_response()
        }
    }
}

fn no_route(status: StatusCode) -> Response {
    let fault = Fault::new(
        FaultKind::NotFound,
        "There is no such route",
        "Use /mcp, POST /tool/NAME, GET /tools or GET /health",
    );
    (status, Json(Reply::from(fault).into_json())).into_response()
}

async fn list_tools() -> Json<Value> {
    let described = tools::all().map(
        |tool| json!({ "name": tool.name, "description": tool.summary, "inputSchema": tool.schema(Detail::Full) }),
    );
    Json(json!({ "tools": described.collect::<Vec<_>>() }))
}

async fn call_tool(State(hub): State<Arc<Hub>>, Path(tool): Path<String>, body: Body) -> Response {
    let reply = match arguments(body).await {
        Ok(arguments) => {
            let call = ToolCall { tool, arguments, wants_data: true, ..ToolCall::default() };
            hub.call(Arc::new(shared_caller(&hub)), call, Attendant::nobody()).await
        }
        Err(fault) => fault.into(),
    };
    (reply.fault.as_ref().map_or(StatusCode::OK, |fault| status_of(fault.kind)), Json(reply.into_json()))
        .into_response()
}

pub(super) async fn arguments(body: Body) -> Result<Value, Fault> {
    let bytes = axum::body::to_bytes(body, MAX_FRAME_BYTES).await.map_err(|_| too_large("The request"))?;
    tabclaw_link::parse_arguments(&bytes)
}

pub(super) fn status_of(kind: FaultKind) -> StatusCode {
    match kind {
        FaultKind::BadArguments => StatusCode::BAD_REQUEST,
        FaultKind::Refused => StatusCode::FORBIDDEN,
        FaultKind::UnknownTool => StatusCode::NOT_FOUND,
        FaultKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        FaultKind::NoBrowser | FaultKind::NoDevice => StatusCode::SERVICE_UNAVAILABLE,
        // The rest may follow input that was sent, and HTTP clients repeat a request on 5xx by themselves.
        _ => StatusCode::UNPROCESSABLE_ENTITY,
    }
}

/// The caller of HTTP requests that have no MCP session.
fn shared_caller(hub: &Hub) -> Caller {
    locked(&hub.http_callers).last().map(|caller| Caller::clone(caller)).unwrap_or_default().sharing("http")
}

struct McpSession(Presence);

impl McpSession {
    fn new(hub: &Arc<Hub>) -> Self {
        Self(hub.enter(&Caller::new_session(), false))
    }
}

impl Backend for McpSession {
    async fn call(&self, call: ToolCall, lifecycle: Lifecycle, attendant: Attendant) -> Reply {
        let Presence { hub, session } = &self.0;
        let caller = match lifecycle {
            Lifecycle::Handshake => Caller { session: session.clone(), lasting: false, ..shared_caller(hub) },
            Lifecycle::Stateless => shared_caller(hub),
        };
        hub.call(Arc::new(caller), call, attendant).await
    }

    fn skills(&self) -> Skills {
        let hub = &self.0.hub;
        Skills::load(&hub.home, shared_caller(hub).folder.as_deref().map(std::path::Path::new))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_program_with_the_token_gets_in() {
        let guard = Guard { token: "secret".into(), token_file: "token".into(), panel: Arc::default() };
        let cases = [
            ("/tools", "127.0.0.1:9", None, Some("Bearer secret"), 200),
            ("/mcp", "LocalHost:9", Some("http://localhost:9"), Some("bearer secret"), 200),
            ("/health", "[::1]", None, None, 200),
            ("/tools", "127.0.0.1:9", None, None, 401),
            ("/tools", "127.0.0.1:9", None, Some("Bearer secre"), 401),
            ("/tools", "127.0.0.1:9", None, Some("Bearer "), 401),
            ("/health/../tools", "127.0.0.1:9", None, Some("Basic secret"), 401),
            ("/health", "localhost.site.test:9", None, None, 403),
            ("/tools", "", None, Some("Bearer secret"), 403),
            ("/tools", "127.0.0.1:9", Some("https://site.test"), Some("Bearer secret"), 403),
            ("/tools", "127.0.0.1:9", Some("http://127.0.0.1:3000"), Some("Bearer secret"), 403),
            ("/tools", "127.0.0.1:9", Some("null"), Some("Bearer secret"), 403),
        ];
        for (path, host, origin, authorization, expected) in cases {
            let given = [(header::HOST, Some(host)), (header::ORIGIN, origin), (header::AUTHORIZATION, authorization)];
            let headers = given.into_iter().filter_map(|(name, value)| Some((name, value?.parse().unwrap()))).collect();
            let status = guard.check(path, &headers).map_or_else(|(status, _)| status.as_u16(), |()| 200);
            assert_eq!(status, expected, "{path} {headers:?}");
        }
    }
}
