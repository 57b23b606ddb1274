//! The edge between Rust and JavaScript: `chrome.*` calls, timers and the extension's own files.

use std::future::Future;
use std::pin::pin;

use futures_util::future::{Either, select};
use js_sys::{Array, Function, JSON, Promise, Reflect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tabclaw_protocol::{Fault, FaultKind};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Response, WorkerGlobalScope};

pub fn scope() -> WorkerGlobalScope {
    js_sys::global().unchecked_into()
}

/// The value at a dotted path below `root`; undefined if any step is missing.
pub fn member(root: &JsValue, path: &str) -> JsValue {
    path.split('.').fold(root.clone(), |owner, name| Reflect::get(&owner, &name.into()).unwrap_or_default())
}

pub fn global(path: &str) -> JsValue {
    member(&js_sys::global(), path)
}

/// Calls the method at a dotted path below `root`.
pub fn invoke(root: &JsValue, path: &str, arguments: &[JsValue]) -> Result<JsValue, Fault> {
    let owner = path.rsplit_once('.').map_or_else(|| root.clone(), |(owner, _)| member(root, owner));
    let method =
        member(root, path).dyn_into::<Function>().map_err(|_| failure(format!("this browser lacks {path}")))?;
    method.apply(&owner, &arguments.iter().collect::<Array>()).map_err(thrown)
}

/// Calls `chrome.PATH` at once, so that calls reach Chrome in the order they were made, awaited or not.
pub fn call(path: &str, arguments: &[Value]) -> impl Future<Output = Result<Value, Fault>> + use<> {
    let arguments: Vec<_> = arguments.iter().map(|argument| to_js(&argument.to_string())).collect();
    let pending = invoke(&global("chrome"), path, &arguments).map(|result| JsFuture::from(Promise::resolve(&result)));
    async move { Ok(from_js(&pending?.await.map_err(thrown)?).unwrap_or_default()) }
}

/// Calls a `chrome.*` method that answers with a list.
pub async fn list(path: &str, query: Value) -> Result<Vec<Value>, Fault> {
    Ok(if let Value::Array(items) = call(path, &[query]).await? { items } else { Vec::new() })
}

pub fn to_js(json: &str) -> JsValue {
    JSON::parse(json).unwrap_or_default()
}

pub fn from_js<T: DeserializeOwned>(value: &JsValue) -> Result<T, String> {
    let text = JSON::stringify(value).ok().and_then(|text| text.as_string()).unwrap_or_else(|| "null".into());
    // A page's text may hold half a character, which JSON allows and Rust does not.
    let mended = |_| serde_json::from_str(&tabclaw_protocol::text::without_lone_surrogates(&text));
    serde_json::from_str(&text).or_else(mended).map_err(|error| error.to_string())
}

fn thrown(error: JsValue) -> Fault {
    let message = member(&error, "message").as_string().or_else(|| error.as_string()).unwrap_or_default();
    // The debugger's errors are JSON text.
    let inner = serde_json::from_str::<Value>(&message).ok();
    failure(inner.as_ref().and_then(|inner| inner["message"].as_str()).unwrap_or(&message).trim_end_matches('.'))
}

fn failure(message: impl std::fmt::Display) -> Fault {
    Fault::new(FaultKind::Browser, format!("Chrome answered: {message}"), "Read the page again, or reload it")
}

pub fn now() -> f64 {
    js_sys::Date::now()
}

/// The debugger checks a zone only when none is set yet.
pub fn check_time_zone(zone: &str) -> Result<(), Fault> {
    let options = to_js(&serde_json::json!({ "timeZone": zone }).to_string());
    invoke(&global("Intl"), "DateTimeFormat", &[JsValue::UNDEFINED, options]).map(drop).map_err(|_| {
        let cause = format!("{} is not a time zone", tabclaw_protocol::text::cited(zone));
        Fault::bad_arguments(cause, "Give one like Europe/Oslo")
    })
}

/// Clears its timer when dropped, so that waits which lose a race leave nothing behind.
struct Timer(i32);

impl Drop for Timer {
    fn drop(&mut self) {
        scope().clear_timeout_with_handle(self.0);
    }
}

pub async fn sleep(ms: f64) {
    let (ring, rung) = futures_channel::oneshot::channel();
    let alarm: Closure<dyn FnMut()> = Closure::once(move || _ = ring.send(()));
    let _timer = scope()
        .set_timeout_with_callback_and_timeout_and_arguments_0(alarm.as_ref().unchecked_ref(), ms.ceil() as i32)
        .map(Timer);
    let _ = rung.await;
}

pub struct Clock;

impl tabclaw_driver::job::Clock for Clock {
    fn now() -> f64 {
        now()
    }

    fn sleep(ms: f64) -> impl Future<Output = ()> {
        sleep(ms)
    }
}

/// `None` if the time ran out first.
pub async fn within<T>(ms: f64, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), pin!(sleep(ms))).await {
        Either::Left((done, _)) => Some(done),
        Either::Right(_) => None,
    }
}

/// The text of a file in the extension's folder.
pub async fn own_file(path: &str) -> Result<String, Fault> {
    let fetched = JsFuture::from(scope().fetch_with_str(&format!("/{path}"))).await.map_err(thrown)?;
    let text = JsFuture::from(fetched.unchecked_into::<Response>().text().map_err(thrown)?).await.map_err(thrown)?;
    Ok(text.as_string().unwrap_or_default())
}

pub async fn own_json(path: &str) -> Value {
    own_file(path).await.ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

pub fn random_id() -> String {
    invoke(&global("crypto"), "randomUUID", &[]).ok().and_then(|id| id.as_string()).unwrap_or_default()
}
