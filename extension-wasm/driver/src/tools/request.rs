//! `chrome_network_request`.

use serde::Deserialize;
use serde_json::{Value, json};
use tabclaw_engine::stakes::Control;
use tabclaw_engine::traffic::{origin_of, shown_headers};
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::tools::NetworkRequest;
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Blob, Fault, FaultKind, Reply, Scalar};

use super::bulk;
use crate::world::World;
use crate::{Outcome, Page};

const MOST_BYTES: usize = 20 << 20;
/// Shorter than the time after which a page counts as hung.
const POLL_MS: u32 = 5000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Ending {
    /// Nothing was sent.
    Invalid(String),
    Failed(String),
    TimedOut(()),
    TooLarge(()),
    Response(Response),
}

#[derive(Deserialize)]
struct Response {
    url: String,
    status: u32,
    headers: Value,
    size: usize,
    text: Option<String>,
    base64: Option<String>,
}

/// While it lives, the page's fetches are paused, so that the gate sees their redirects.
struct Vetting<'a> {
    page: &'a Page,
    world: &'a World,
}

impl Drop for Vetting<'_> {
    fn drop(&mut self) {
        self.page.tell(self.world, "abortRequest", json!({}));
        self.page.post("Fetch.enable", json!({ "patterns": [{ "resourceType": "Document" }] }));
    }
}

/// `files` are those of the form, in order.
pub async fn network_request(page: &Page, asked: &NetworkRequest, files: &[Blob]) -> Outcome<Reply> {
    let request = request_of(asked, files)?;
    let world = page.top().await?;
    if !matches!(request["method"].as_str(), Some("GET" | "HEAD" | "OPTIONS")) {
        let path = asked.url[origin_of(&asked.url).len()..].split(['?', '#']).next().unwrap_or_default();
        let method = request["method"].as_str().filter(|method| *method == "DELETE").unwrap_or_default();
        let control = Control::of_name(format!("{method} {path}").trim(), "");
        page.approve_elsewhere(control, Some(asked.url.clone())).await?;
    }
    let (tick, began) = (page.tab.memory().tick(), page.now());
    let vetting = Vetting { page, world: &world };
    let kinds = ["Document", "XHR", "Fetch"].map(|kind| json!({ "resourceType": kind }));
    page.send(None, "Fetch.enable", json!({ "patterns": kinds })).await?;
    page.call::<()>(&world, "beginRequest", request).await?;
    let ending = loop {
        match page.call::<Option<Ending>>(&world, "awaitRequest", json!({ "waitMs": POLL_MS })).await {
            Ok(None) => {}
            Ok(Some(ending)) => break ending,
            Err(fault) => return Err(Fault::outcome_unknown(format!("the request was sent. {}", fault.cause))),
        }
    };
    drop(vetting);
    let url = address(&asked.url);
    let response = match ending {
        Ending::Response(response) => response,
        Ending::Invalid(why) => {
            return Err(Fault::bad_arguments(
                format!("Nothing was sent: {}", cited(&why)),
                "Correct it and call again",
            ));
        }
        Ending::TimedOut(()) => {
            let cause = format!("{url} did not finish answering within {} ms, and may have acted", asked.timeout);
            return Err(Fault::new(FaultKind::Timeout, cause, "Check before repeating it with a longer timeout"));
        }
        Ending::TooLarge(()) => {
            let cause = format!("The response of {url} is larger than {} MB", MOST_BYTES >> 20);
            return Err(Fault::new(FaultKind::TooLarge, cause, "Ask for a Range, or download it with chrome_navigate"));
        }
        Ending::Failed(why) => return Err(failure(page, tick, &asked.url, &why)),
    };
    page.guarded(page.caller.admit(Question::Visit { url: response.url.clone() })).await??;
    Ok(reply_of(response, page.now() - began))
}

fn request_of(asked: &NetworkRequest, files: &[Blob]) -> Outcome<Value> {
    let refuse = |cause: String, next: &str| Err(Fault::bad_arguments(cause, next));
    if !asked.url.starts_with("http") {
        return refuse(format!("{} is not a web address", address(&asked.url)), "Give an http or https one");
    }
    if asked.body.is_some() && asked.form_data.is_some() {
        return refuse("Both body and formData were given".into(), "Pass only one of them");
    }
    let mut headers = Vec::new();
    for (name, value) in &asked.headers {
        let Some(Scalar(value)) = Scalar::from_value(value) else {
            return refuse(format!("The header {} has no text value", cited(name)), "Give it a string");
        };
        headers.push((name, value));
    }
    let form = asked.form_data.as_ref().map(|form| {
        let files = form.files.iter().zip(files).map(
            |(part, file)| json!({ "field": part.name, "name": file.name, "mime": file.mime, "base64": file.base64 }),
        );
        json!({ "fields": form.fields, "files": files.collect::<Value>() })
    });
    Ok(json!({
        "url": asked.url, "method": asked.method.trim().to_uppercase(), "headers": headers, "body": asked.body,
        "form": form, "withCookies": asked.with_cookies, "timeoutMs": asked.timeout, "mostBytes": MOST_BYTES,
    }))
}

fn failure(page: &Page, tick: u64, url: &str, why: &str) -> Fault {
    if let Err(fault) = page.tab.refusal_since(tick) {
        return Fault {
            cause: format!("The request was sent, and its redirect was not followed. {}", fault.cause),
            ..fault
        };
    }
    let error =
        page.tab.live().network.since(tick).rfind(|request| request.url == url).and_then(|sent| sent.error.clone());
    let why = error.unwrap_or_else(|| cited(why));
    let next = if origin_of(url) == origin_of(&page.tab.url()) {
        "Check that the site is up"
    } else {
        "If the server does not allow this page's origin, open its site with chrome_navigate and send from there"
    };
    Fault::new(
        FaultKind::Unreachable,
        format!("No response from {} could be read ({why}); it may have acted", address(url)),
        next,
    )
}

fn reply_of(response: Response, elapsed_ms: f64) -> Reply {
    let Response { url, status, headers, size, text, base64 } = response;
    let mime = headers["content-type"].as_str().unwrap_or_default().split(';').next().unwrap_or_default();
    let data = json!({ "url": url, "status": status, "headers": shown_headers(&headers), "size": size, "durationMs": elapsed_ms });
    let mut reply = Reply::new(format!("{status} {} {} {size} bytes", address(&url), cited(mime)), data);
    if let Some(text) = text.filter(|text| !text.is_empty()) {
        bulk::append(&mut reply, "response", &text);
        reply.data["body"] = serde_json::from_str(&text).unwrap_or(text.into());
    }
    let name = url.split(['?', '#']).next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    reply.files.extend(base64.map(|base64| Blob { name: name.into(), mime: mime.into(), base64, path: None }));
    reply
}
