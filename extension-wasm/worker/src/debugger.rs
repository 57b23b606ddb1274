//! Chrome's debugger: taking hold of a tab, and the ways in which Chrome takes it away.

use futures_util::future::{FutureExt, LocalBoxFuture, join_all};
use serde_json::{Value, json};
use tabclaw_driver::{Debugger, Outcome};
use tabclaw_protocol::probe::Overheard;
use tabclaw_protocol::wire::FromWorker;
use tabclaw_protocol::{Fault, FaultKind, TabId};
use wasm_bindgen_futures::spawn_local;

use crate::{chrome, files, port, registry};

/// Chrome has no error codes, so its words must do.
const OTHER_EXTENSION: &str = "URL of different extension";
const DETACHED: [&str; 5] = ["Detached while", "not attached", "No tab with", "Target crashed", OTHER_EXTENSION];

/// How long Chrome gets to say why it let go, and a page to drop another extension's frame.
const PATIENCE_MS: f64 = 1500.0;
const RETRY_MS: f64 = 20.0;

pub struct ChromeDebugger(pub TabId);

impl Debugger for ChromeDebugger {
    fn send(&self, session: Option<&str>, method: &str, params: Value) -> LocalBoxFuture<'static, Outcome<Value>> {
        let id = self.0;
        let target = session.map_or(json!({ "tabId": id }), |session| json!({ "tabId": id, "sessionId": session }));
        let sent = chrome::call("debugger.sendCommand", &[target, method.into(), params]);
        let is_top = session.is_none();
        Box::pin(async move {
            let answer = sent.await;
            // Commands fail before the event that gives the true cause.
            if let Err(fault) = &answer
                && DETACHED.iter().any(|words| fault.cause.contains(words) && (is_top || *words != "Target crashed"))
                && let Some(tab) = registry::known(id)
                && let Some(why) = chrome::within(PATIENCE_MS, tab.loss()).await
            {
                return Err(why);
            }
            answer
        })
    }

    fn wake_worlds(&self) -> Option<LocalBoxFuture<'static, ()>> {
        Some(wake_worlds(self.0).boxed_local())
    }

    fn download(&self, url: &str, with_cookies: bool) -> Option<LocalBoxFuture<'static, Outcome<String>>> {
        Some(files::text_at(url.into(), with_cookies).boxed_local())
    }

    fn now(&self) -> f64 {
        chrome::now()
    }

    fn sleep(&self, ms: f64) -> LocalBoxFuture<'static, ()> {
        chrome::sleep(ms).boxed_local()
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        spawn_local(task);
    }

    fn report(&self, events: Overheard) {
        port::send(&FromWorker::Overheard(events));
    }
}

pub fn wake_worlds(id: TabId) -> impl Future<Output = ()> {
    inject(id, "wake.js").map(drop)
}

fn inject(id: TabId, file: &str) -> impl Future<Output = Outcome<Value>> + use<> {
    let injection = json!({ "target": { "tabId": id, "allFrames": true }, "files": [file], "injectImmediately": true });
    chrome::call("scripting.executeScript", &[injection])
}

/// Whether the tab had frames of another extension, which are now blank.
async fn blank_other_frames(id: TabId) -> bool {
    let results = chrome::within(PATIENCE_MS, inject(id, "other-frames.js")).await.and_then(Result::ok);
    let frames = results.iter().filter_map(Value::as_array).flatten();
    frames.filter_map(|frame| frame["result"].as_u64()).any(|count| count > 0)
}

pub async fn attach(id: TabId) -> Outcome<()> {
    let try_once = || chrome::call("debugger.attach", &[json!({ "tabId": id }), json!("1.3")]);
    let is_other_frame = |tried: &Outcome<Value>| tried.as_ref().is_err_and(|it| it.cause.contains(OTHER_EXTENSION));
    let mut tried = try_once().await;
    if is_other_frame(&tried) {
        blank_other_frames(id).await;
        let deadline = chrome::now() + PATIENCE_MS;
        while is_other_frame(&tried) && chrome::now() < deadline {
            chrome::sleep(RETRY_MS).await;
            tried = try_once().await;
        }
    } else if tried.is_err() {
        // An attempt that failed halfway may have left a hold.
        detach(id).await;
        tried = try_once().await;
    }
    match tried {
        Ok(_) => Ok(()),
        Err(fault) => {
            let next = if fault.cause.contains(OTHER_EXTENSION) {
                "Ask the person to turn that extension off for this site"
            } else {
                "Open the page in a new tab with chrome_navigate"
            };
            let cause = format!("Chrome does not let an extension work in tab {id}. {}", fault.cause);
            Err(Fault::new(FaultKind::Browser, cause, next))
        }
    }
}

pub fn detach(id: TabId) -> impl Future<Output = ()> {
    chrome::call("debugger.detach", &[json!({ "tabId": id })]).map(drop)
}

/// Has the scripts in a tab put back what they changed. It needs no debugger.
pub fn send_scripts_away(id: TabId) {
    let sent = chrome::call("tabs.sendMessage", &[json!(id), json!("leave")]);
    spawn_local(sent.map(drop));
}

/// Why Chrome has taken the debugger off a tab, if not at the person's wish.
pub async fn why_detached(id: TabId) -> Fault {
    match chrome::call("tabs.get", &[json!(registry::successor(id).unwrap_or(id))]).await {
        // The news of a tab's successor may have come only now.
        Err(_) if registry::successor(id).is_some() => discarded(id),
        Err(_) => Fault::tab_closed(id),
        Ok(tab) if tab["discarded"] == true => discarded(id),
        Ok(_) if blank_other_frames(id).await => Fault::outcome_unknown(format!(
            "another extension put a frame in tab {id}, so Chrome took the debugger off; the frame is now blank"
        )),
        Ok(_) => Fault::outcome_unknown(format!(
            "Chrome took the debugger off tab {id}, as it does for a browser page or another extension's frame"
        )),
    }
}

pub fn discarded(id: TabId) -> Fault {
    let cause = format!("Chrome discarded tab {id} to save memory, and its page is gone");
    Fault::new(FaultKind::TabCrashed, cause, "Load it again with chrome_navigate")
}

/// The holds of a worker that was stopped outlive it, and would keep their tabs' navigations waiting.
pub async fn drop_earlier_holds() {
    let targets = chrome::call("debugger.getTargets", &[]).await.unwrap_or_default();
    let held = targets.as_array().into_iter().flatten().filter(|target| target["attached"] == true);
    let drops = held.filter_map(|target| target["tabId"].as_u64()).map(async |id| {
        // No later hold could answer a dialog that is open. Both calls fail for a tab that someone else debugs.
        let dismissal = [json!({ "tabId": id }), json!("Page.handleJavaScriptDialog"), json!({ "accept": false })];
        chrome::within(PATIENCE_MS, chrome::call("debugger.sendCommand", &dismissal)).await;
        detach(TabId(id as u32)).await;
    });
    join_all(drops).await;
}
