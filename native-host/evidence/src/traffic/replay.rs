//! Sends a captured request again, with changes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};
use tabclaw_engine::traffic::origin_of;
use tabclaw_protocol::evidence::{Changes, Cookies, Replay};
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::{Fault, FaultKind, Scalar};

use super::detail::{first_hop, lack_of};
use super::number_of;
use crate::json::{fields, items, merge, pick, text};
use crate::redact::{is_redacted, is_secret_header};
use crate::{Outcome, Study};

/// The browser writes these itself, and a page cannot.
const BROWSER_HEADERS: &str = "accept-charset accept-encoding connection content-length cookie date dnt expect host keep-alive \
    origin priority referer te trailer transfer-encoding upgrade upgrade-insecure-requests user-agent via";

fn is_the_browser_s(name: &str) -> bool {
    BROWSER_HEADERS.split_whitespace().any(|it| it == name)
        || [":", "sec-", "proxy-"].iter().any(|it| name.starts_with(it))
}

/// The request as the journal shows it, and what was withheld of it, if the hub still knows that.
struct Captured {
    hop: Value,
    body: Option<String>,
    original: Value,
}

impl Captured {
    /// The arguments of `chrome_network_request`, and what to say of them. Later changes win.
    fn changed(&self, layers: &[&Changes]) -> Outcome<(Value, Vec<String>)> {
        let Self { hop, original, .. } = self;
        let own_url = original["url"].as_str().unwrap_or(text(&hop["url"]));
        let url = match layers.iter().rev().find_map(|it| it.url.as_ref()) {
            None => own_url.to_owned(),
            Some(given) => {
                url::Url::parse(own_url).and_then(|base| base.join(given)).map(String::from).map_err(|error| {
                    Fault::bad_arguments(
                        format!("{} is not an address: {error}", cited(given)),
                        "Give a full one, or a path",
                    )
                })?
            }
        };
        let (mut headers, mut remarks) = (Map::new(), Vec::new());
        let originals: Map<_, _> =
            fields(&original["headers"]).map(|(name, it)| (name.to_lowercase(), it.clone())).collect();
        for (name, value) in fields(&hop["requestHeaders"]).filter(|(name, _)| !is_the_browser_s(name)) {
            if (is_redacted(text(value)) || is_secret_header(name)) && origin_of(&url) != origin_of(own_url) {
                remarks.push(format!("the header {} was left out, since it belongs to another origin", cited(name)));
            } else {
                headers.insert(name.clone(), originals.get(name).unwrap_or(value).clone());
            }
        }
        let method =
            layers.iter().rev().find_map(|it| it.method.clone()).unwrap_or_else(|| text(&hop["method"]).into());
        let mut request = json!({ "url": url, "method": method.trim().to_uppercase() });
        match layers.iter().rev().map(|it| new_body(it)).find_map(Result::transpose).transpose()? {
            Some((body, kind)) => {
                merge(&mut request, body);
                match kind {
                    Kind::Same => {}
                    Kind::Multipart => drop(headers.shift_remove("content-type")),
                    Kind::Named(kind) => drop(headers.insert("content-type".into(), kind.into())),
                }
            }
            None if hop["hasPostData"] != true || matches!(text(&request["method"]), "GET" | "HEAD") => {}
            None => request["body"] = self.own_body(own_url, &url)?.into(),
        }
        for changes in layers {
            let removals = changes.remove_headers.iter().map(|name| (name, &Value::Null));
            for (name, value) in
                removals.chain(&changes.headers).map(|(name, value)| (name.trim().to_lowercase(), value))
            {
                match value {
                    _ if is_the_browser_s(&name) => {
                        remarks.push(format!("a page cannot change the header {}", cited(&name)))
                    }
                    Value::Null => drop(headers.shift_remove(&name)),
                    _ => drop(headers.insert(name, value.clone())),
                }
            }
        }
        let parts = headers.iter().map(|(name, value)| (format!("The header {}", cited(name)), value));
        let parts = parts.chain([("The address".into(), &request["url"]), ("The body".into(), &request["body"])]);
        if let Some((part, _)) = { parts }.find(|(_, value)| is_redacted(text(value))) {
            let cause = format!("{part} holds a withheld credential whose value is not at hand, so nothing was sent");
            return Err(Fault::new(FaultKind::Refused, cause, "Capture the request anew, or replace that part"));
        }
        request["headers"] = headers.into();
        Ok((request, remarks))
    }

    fn own_body(&self, own_url: &str, url: &str) -> Outcome<String> {
        let refuse = |why: &str| {
            Err(Fault::new(
                FaultKind::Refused,
                format!("The captured body cannot be sent: {why}"),
                "Pass body, json, form or multipart",
            ))
        };
        let [own_path, path] = [own_url, url].map(|url| url.split(['?', '#']).next());
        match (&self.body, text(&self.hop["postDataState"])) {
            // Another address might echo a password, which is too short to be recognised in the answer.
            (Some(body), _) if is_redacted(body) && own_path != path => {
                refuse("it holds credentials, which go only to its own address")
            }
            (Some(body), "stored") => Ok(self.original["postData"].as_str().unwrap_or(body).into()),
            (None, "stored") => refuse("its file has been deleted"),
            (_, state) => refuse(lack_of(state).unwrap_or("it is binary")),
        }
    }
}

enum Kind {
    Same,
    Multipart,
    Named(&'static str),
}

fn new_body(changes: &Changes) -> Outcome<Option<(Value, Kind)>> {
    let form = changes.form.as_ref().map(|form| {
        let mut encoded = url::form_urlencoded::Serializer::new(String::new());
        for (name, value) in form {
            for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                encoded.append_pair(name, &Scalar::from_value(value).map_or_else(|| value.to_string(), |it| it.0));
            }
        }
        (json!({ "body": encoded.finish() }), Kind::Named("application/x-www-form-urlencoded"))
    });
    let multipart = changes.multipart.as_ref().map(|given| {
        let file = |file: &Value| {
            let content = BASE64_STANDARD.encode(text(&file["content"]));
            let file = json!({ "name": file["field"], "filename": file["filename"], "contentType": file["type"], "base64Data": content });
            pick(&file, "name filename contentType base64Data")
        };
        let files: Value = given.get("files").map_or(&[][..], items).iter().map(file).collect();
        (json!({ "formData": { "fields": given.get("fields").unwrap_or(&json!({})), "files": files } }), Kind::Multipart)
    });
    let plain = changes.body.as_ref().map(|body| (json!({ "body": body }), Kind::Same));
    let typed =
        changes.json.as_ref().map(|json| (json!({ "body": json.0.to_string() }), Kind::Named("application/json")));
    let mut given = [plain, typed, form, multipart].into_iter().flatten();
    match (given.next(), given.next()) {
        (_, Some(_)) => {
            Err(Fault::bad_arguments("More than one body was given", "Pass one of body, json, form and multipart"))
        }
        (body, None) => Ok(body),
    }
}

fn send(study: &Study, captured: &Captured, layers: &[&Changes], most_chars: u32) -> Outcome<Value> {
    let (mut request, remarks) = captured.changed(layers)?;
    request["withCookies"] = match layers.iter().rev().find_map(|it| it.credentials) {
        Some(Cookies::Omit) => false,
        Some(Cookies::SameOrigin) => origin_of(&study.page_url()?) == origin_of(text(&request["url"])),
        _ => true,
    }
    .into();
    // Whatever is sent may be echoed, and is recognised then.
    let shown = study.redact(|redactor| {
        redactor.text(text(&request["body"]));
        json!({ "method": request["method"], "url": redactor.url(text(&request["url"])), "headers": redactor.headers(&request["headers"]) })
    });
    let reply = study.call("chrome_network_request", request);
    let reply = reply.map_err(|fault| Fault { cause: study.redact(|it| it.text(&fault.cause)), ..fault })?;
    let body = match &reply.data["body"] {
        Value::Null => None,
        Value::String(body) => Some(body.clone()),
        other => Some(other.to_string()),
    };
    let body = body.map(|body| study.redact(|redactor| redactor.text(&body)));
    let preview = body.as_ref().map(|body| clipped(body, most_chars as usize));
    let mut answer = pick(&reply.data, "status size durationMs headers");
    merge(
        &mut answer,
        json!({
            "url": study.shown_url(text(&reply.data["url"])), "statusChanged": reply.data["status"] != captured.hop["finalStatus"],
            "binary": body.is_none() && reply.data["size"] != 0, "truncated": preview != body, "bodyText": preview,
        }),
    );
    study.redact(|redactor| redactor.texts(&mut answer["headers"]));
    Ok(json!({ "request": shown, "response": answer, "limits": remarks }))
}

pub fn replay(study: &Study, asked: &Replay) -> Outcome<Value> {
    if asked.variants.len() > asked.max_variants as usize {
        let cause =
            format!("There are {} variants, and a batch takes at most {}", asked.variants.len(), asked.max_variants);
        return Err(Fault::new(FaultKind::TooLarge, cause, "Send fewer at a time"));
    }
    study.journals()?;
    let row = study.profile.row(&asked.request_id)?;
    let mut hop = first_hop(&row).clone();
    if row["resourceType"] == "WebSocket" || hop["withheld"].is_string() {
        let why = if hop["withheld"].is_string() { "its site was not open to agents" } else { "it is a WebSocket" };
        let cause = format!("Request {} cannot be sent again, since {why}", text(&row["requestId"]));
        return Err(Fault::new(FaultKind::Refused, cause, "Choose another, or use chrome_network_request"));
    }
    hop["finalStatus"] = row["status"].clone();
    let original = number_of(&asked.request_id).and_then(|number| study.profile.state().flights.original(number));
    let captured = Captured { body: study.profile.payload_of(&hop), hop, original: original.unwrap_or_default() };
    let common: Changes = serde_json::from_value(pick(
        &json!(asked),
        "url method headers removeHeaders body json form multipart credentials",
    ))
    .map_err(|error| Fault::bad_arguments(format!("Bad changes: {error}"), "See chrome_tool_docs"))?;
    let mut answer = json!({ "requestId": row["requestId"], "originalStatus": row["status"] });
    if asked.variants.is_empty() {
        merge(&mut answer, send(study, &captured, &[&common], asked.max_body_preview)?);
        return Ok(answer);
    }
    // A mistake in any variant is found before the first is sent.
    asked.variants.iter().try_for_each(|variant| captured.changed(&[&common, variant]).map(drop))?;
    let (mut results, mut limits) = (Vec::new(), Vec::new());
    for (at, variant) in asked.variants.iter().enumerate() {
        study.desk.progress(format!("Variant {} of {}", at + 1, asked.variants.len()));
        let mut result = json!({ "label": variant.label.clone().unwrap_or_else(|| format!("variant {}", at + 1)) });
        let outcome = send(study, &captured, &[&common, variant], asked.max_body_preview);
        merge(
            &mut result,
            match &outcome {
                Ok(sent) => {
                    pick(&sent["response"], "status statusChanged url size durationMs binary truncated bodyText")
                }
                Err(fault) => json!({ "error": fault.to_string() }),
            },
        );
        limits.extend(
            outcome
                .iter()
                .flat_map(|sent| items(&sent["limits"]))
                .filter(|it| !limits.contains(*it))
                .cloned()
                .collect::<Vec<_>>(),
        );
        results.push(result);
        if outcome.is_err_and(|fault| fault.kind != FaultKind::Unreachable) {
            limits.push(
                format!("the batch stopped there, and {} more were not sent", asked.variants.len() - at - 1).into(),
            );
            break;
        }
    }
    let answered = results.iter().filter(|result| result["error"].is_null()).count();
    merge(
        &mut answer,
        json!({ "variantCount": asked.variants.len(), "answeredCount": answered, "results": results, "limits": limits }),
    );
    Ok(answer)
}

pub fn batch(study: &Study, asked: &Replay) -> Outcome<Value> {
    if asked.variants.is_empty() {
        return Err(Fault::bad_arguments("A batch needs variants", "Pass a list of changes, or use browser_replay"));
    }
    replay(study, asked)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(original: Value, changes: Value) -> Outcome<Value> {
        let headers = json!({ "authorization": "Bearer (withheld:0a1b2c3d)", "cookie": "a=(withheld)", "x-a": "1" });
        let hop = json!({ "url": "https://a.test/in", "method": "POST", "requestHeaders": headers, "hasPostData": true, "postDataState": "stored" });
        let captured = Captured { hop, body: Some("pin=(withheld)".into()), original };
        captured.changed(&[&serde_json::from_value(changes).unwrap()]).map(|(request, _)| request)
    }

    #[test]
    fn credentials_go_back_only_to_where_they_went() {
        let original = || json!({ "headers": { "Authorization": "Bearer real" }, "postData": "pin=1" });
        let same = changed(original(), json!({ "url": "?again" })).unwrap();
        assert_eq!(
            (&same["body"], &same["headers"]),
            (&json!("pin=1"), &json!({ "authorization": "Bearer real", "x-a": "1" }))
        );
        assert_eq!(changed(original(), json!({ "url": "/echo" })).unwrap_err().kind, FaultKind::Refused);
        for url in
            ["https://b.test/in", "//b.test/in", "https://a.test@b.test/in", "http://a.test/in", "https://a.test:8/in"]
        {
            let other = changed(original(), json!({ "url": url, "body": "" })).unwrap();
            assert_eq!(other["headers"], json!({ "x-a": "1" }), "{url}");
        }
    }

    #[test]
    fn a_stand_in_is_never_sent_as_if_it_were_the_value() {
        assert!(changed(Value::Null, json!({ "body": "" })).unwrap_err().cause.contains("authorization"));
        let request =
            changed(Value::Null, json!({ "form": { "a b": [1, "&"] }, "headers": { "Authorization": null } })).unwrap();
        assert_eq!(request["body"], "a+b=1&a+b=%26");
        assert_eq!(request["headers"], json!({ "x-a": "1", "content-type": "application/x-www-form-urlencoded" }));
    }
}
