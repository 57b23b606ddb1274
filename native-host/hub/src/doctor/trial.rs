//! The last link: open a page of the doctor's own in a background tab, read it, click, and close it.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use serde_json::{Value, json};
use tabclaw_link::{Attendant, Caller, ToolCall, random_hex};
use tabclaw_protocol::{Fault, FaultKind};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::browser::Browser;
use crate::{Hub, sessions};

const PAGE: &str = "<!doctype html><title>Tabclaw doctor</title><form method=post><button>Knock</button></form>";
const CLICK_WAIT: Duration = Duration::from_secs(5);

pub async fn run(hub: &Arc<Hub>, caller: &Caller, browser: &Browser) -> Result<String, Fault> {
    let (knocked, ended) = (Arc::new(Notify::new()), CancellationToken::new());
    let _end_server = ended.clone().drop_guard();
    let host = serve(knocked.clone(), ended).await.map_err(|error| {
        Fault::new(FaultKind::Io, format!("Cannot listen on 127.0.0.1: {error}"), "Check the loopback interface")
    })?;

    // A session of its own leaves the caller's tab as it is. The gate opens for this one port, in this session alone.
    let mut caller = Caller { allow: host.parse().into_iter().collect(), ..caller.clone() };
    if !browser.is_managed() {
        caller.profile = browser.name().parse().ok();
    }
    let trial = Trial { hub, caller: Arc::new(caller), session_id: format!("doctor-{}", random_hex(4)) };
    let began = Instant::now();
    let clicked = trial.click_through(&host, &knocked).await;
    let closed = trial.call("chrome_close_tabs", json!({ "allManagedGroups": true })).await;
    hub.release(&sessions::named(&trial.session_id));
    clicked.and(closed)?;
    Ok(format!("Opened, read, clicked and closed a background tab in {} ms", began.elapsed().as_millis()))
}

/// Gives the page's host and port.
async fn serve(knocked: Arc<Notify>, ended: CancellationToken) -> std::io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let host = listener.local_addr()?.to_string();
    let knock = async move || {
        knocked.notify_one();
        Html(PAGE)
    };
    let server = axum::serve(listener, Router::new().route("/", get(Html(PAGE)).post(knock)));
    tokio::spawn(server.with_graceful_shutdown(ended.cancelled_owned()).into_future());
    Ok(host)
}

struct Trial<'a> {
    hub: &'a Arc<Hub>,
    caller: Arc<Caller>,
    session_id: String,
}

impl Trial<'_> {
    async fn click_through(&self, host: &str, knocked: &Notify) -> Result<String, Fault> {
        let broken = |cause: &str| {
            let next = "Turn off any extension, proxy or policy that changes pages on 127.0.0.1, and try again";
            Fault::new(FaultKind::Browser, cause, next)
        };
        self.call("chrome_navigate", json!({ "url": format!("http://{host}/") })).await?;
        let page = self.call("chrome_read_dom", json!({})).await?;
        let index = |line: &str| line.trim_start().strip_prefix('[')?.split_once("] button \"Knock\"")?.0.parse().ok();
        let index: u32 = page.lines().find_map(index).ok_or_else(|| broken("The test page's button was not read"))?;
        let reply = self.call("chrome_interact_index", json!({ "index": index })).await?;
        let heard = tokio::time::timeout(CLICK_WAIT, knocked.notified()).await;
        heard.map(|()| reply).map_err(|_| broken("A click did not reach the test page"))
    }

    async fn call(&self, tool: &str, mut arguments: Value) -> Result<String, Fault> {
        arguments["sessionId"] = json!(self.session_id);
        let call = ToolCall { tool: tool.into(), arguments, label: super::LABEL.into(), ..ToolCall::default() };
        let reply = self.hub.call(self.caller.clone(), call, Attendant::nobody()).await;
        reply.fault.map_or(Ok(reply.text), |fault| Err(Fault { cause: format!("{tool}: {}", fault.cause), ..fault }))
    }
}
