//! Calls for an Android device: which one, whose turn it is, and its questions to the gate.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use serde_json::json;
use tabclaw_android::{Device, Gate, Memory, Need, OpenWebView, Phone, Server, Settings};
use tabclaw_link::{APP_SCHEME, locked};
use tabclaw_protocol::android::DeviceCall;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::Routing;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::audit::Entry;
use crate::browser::Identity;
use crate::files::read_attachments;
use crate::folders::Folders;
use crate::gate::Inquiry;
use crate::goal::Pursuit;
use crate::pipeline::{in_time, off_thread};
use crate::queues::Queues;

pub struct Devices {
    memories: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Memory>>>>,
    /// Where each session's `chrome_` tools go in place of a browser.
    webviews: Mutex<HashMap<String, OpenWebView>>,
    /// A device has one screen, so its calls run one at a time.
    queues: Queues<String>,
}

impl Devices {
    pub fn new() -> Self {
        Self { memories: Mutex::default(), webviews: Mutex::default(), queues: Queues::new() }
    }

    pub fn webview_of(&self, session: &str) -> Option<OpenWebView> {
        locked(&self.webviews).get(session).cloned()
    }

    pub fn are_used_by(&self, session: &str) -> bool {
        locked(&self.memories).contains_key(session)
    }

    pub fn release(&self, session: &str) {
        locked(&self.memories).remove(session);
        locked(&self.webviews).remove(session);
    }
}

impl Gate for Inquiry {
    fn ask(&self, need: Need) -> BoxFuture<'_, Result<String, Fault>> {
        Box::pin(self.answer_device(need))
    }
}

pub async fn answer(inquiry: &Inquiry, call: DeviceCall, routing: Routing, entry: &mut Entry) -> Result<Reply, Fault> {
    let Inquiry { hub, caller, session, .. } = inquiry;
    let (devices, server) = (&hub.devices, Server::of(caller)?);
    let given = caller.device.as_deref().or(caller.variable("ANDROID_SERIAL")).map(str::trim);
    match &call {
        DeviceCall::ListDevices(_) => {
            // This connects to it, and the list says how that went.
            let _ = server.choose(given, true).await;
            return tabclaw_android::list_devices(&server).await;
        }
        DeviceCall::WebView(asked) if asked.close => {
            turn_to_webview(inquiry, None);
            return Ok(Reply::new("the chrome_ tools work in the desktop's browser", json!({})));
        }
        _ => {}
    }
    if let Some((own, other)) = given.zip(routing.device.as_deref()).filter(|(own, other)| own != other) {
        let cause = format!("The person has chosen the device {}, so {} is closed", cited(own), cited(other));
        return Err(Fault::new(FaultKind::Refused, cause, "Leave `device` out"));
    }
    let memory = locked(&devices.memories).entry(session.clone()).or_default().clone();
    let mut memory = in_time(memory.lock()).await?;
    let wanted = given.or(routing.device.as_deref()).or(memory.serial.as_deref());
    let serial = server.choose(wanted, given.is_some()).await?;
    let _turn = in_time(devices.queues.turn(serial.clone())).await?;
    memory.turn_to(&serial);

    let source = if let DeviceCall::Transfer(asked) = &call { asked.source.clone() } else { None };
    let mut attachments = Vec::new();
    if let Some(source) = source {
        let folders = Folders::new(&hub.home, caller.folder.as_deref(), &inquiry.config.folders);
        attachments = off_thread(move || read_attachments(&folders, &[source])).await?;
    }
    let (device, settings) = (Device::new(&server, serial, call.tool().patience), Settings::of(caller)?);
    let mut phone =
        Phone { device, gate: inquiry, memory: &mut memory, settings, app: String::new(), targets: Vec::new() };
    let outcome = phone.run(&call, &attachments).await;
    entry.url =
        Some(phone.app).filter(|app| !app.is_empty()).map(|app| format!("{APP_SCHEME}://{app}")).unwrap_or_default();
    entry.targets = phone.targets;
    let Some(webview) = memory.webview.take() else { return outcome };
    turn_to_webview(inquiry, Some(webview));
    show_page(inquiry, routing, outcome?).await
}

/// Lets go of the WebView that the session leaves.
fn turn_to_webview(Inquiry { hub, caller, session, .. }: &Inquiry, next: Option<OpenWebView>) {
    let (mut webviews, name) = (locked(&hub.devices.webviews), next.as_ref().map(|it| it.endpoint.name.clone()));
    let left = webviews.remove(session).map(|it| it.endpoint.name).filter(|left| Some(left) != name.as_ref());
    webviews.extend(next.map(|next| (session.clone(), next)));
    drop(webviews);
    let left = left.map(Identity::Adopted);
    for browser in hub.browsers.all().iter().filter(|browser| Some(&browser.identity) == left.as_ref()) {
        [session, &caller.session].into_iter().for_each(|user| browser.release(user));
    }
}

/// Adds the page of a WebView that was just opened or, if it has several, their list.
async fn show_page(inquiry: &Inquiry, routing: Routing, mut reply: Reply) -> Result<Reply, Fault> {
    let Inquiry { hub, caller, attendant, agent, .. } = inquiry;
    let pursuit = Pursuit { hub, caller, attendant, label: agent.clone(), routing, is_on_device: false };
    let call = |tool| pursuit.call(tool, json!({}), json!(null), &Default::default());
    let page = match call("chrome_attach_tab").await {
        Reply { fault: None, .. } => call("chrome_read_dom").await,
        Reply { fault: Some(Fault { kind: FaultKind::NoTab, .. }), .. } => call("get_windows_and_tabs").await,
        failed => failed,
    };
    (reply.text, reply.fault) = (format!("{}\n{}", reply.text, page.text), page.fault);
    reply.data["tabId"] = page.data["tabId"].clone();
    Ok(reply)
}
