//! The channels that are a POST of JSON: a webhook, Slack, Discord and Telegram.

use std::error::Error;
use std::time::Duration;

use serde_json::{Value, json};
use tabclaw_protocol::text::cited;
use url::Url;

use super::{Channel, Failure, Message, SEND_TIME, fitted, markup};

const SLACK_SECTION: usize = 3000;
const DISCORD_CONTENT: usize = 2000;
const DISCORD_SUPPRESS_EMBEDS: u32 = 1 << 2;
const TELEGRAM_TEXT: usize = 4096;
const TELEGRAM_API: &str = "https://api.telegram.org";
const MAX_REPLY_BYTES: usize = 4 << 20;

fn whole(message: &Message) -> String {
    format!("{}\n{}", message.title, message.text)
}

fn parsed(url: &str) -> Result<Url, Failure> {
    Url::parse(url).map_err(|error| format!("its address is wrong: {error}").into())
}

pub(super) async fn webhook(channel: &Channel, id: &str, message: &Message) -> Result<(), Failure> {
    let mut body = json!(message);
    (body["version"], body["id"]) = (json!(1), json!(id));
    post(parsed(channel.text("url"))?, channel.text("authorization"), &body, SEND_TIME).await.map(drop)
}

pub(super) async fn slack(channel: &Channel, message: &Message) -> Result<(), Failure> {
    let text = json!({ "type": "plain_text", "emoji": false, "text": fitted(&whole(message), SLACK_SECTION, markup) });
    let body = json!({
        "text": fitted(&message.title, 200, markup), "blocks": [{ "type": "section", "text": text }],
        "mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
    });
    post(parsed(channel.text("url"))?, "", &body, SEND_TIME).await.map(drop)
}

pub(super) async fn discord(channel: &Channel, message: &Message) -> Result<(), Failure> {
    // Nothing is markup inside a fence, and the zero-width space keeps the text from closing it.
    let text = fitted(&whole(message), DISCORD_CONTENT - 8, |letter| (letter == '`').then_some("`\u{200b}"));
    let body = json!({
        "content": format!("```\n{text}\n```"), "allowed_mentions": { "parse": [] }, "flags": DISCORD_SUPPRESS_EMBEDS,
    });
    let mut url = parsed(channel.text("url"))?;
    // Without this, Discord reports success before it has stored the message.
    url.query_pairs_mut().append_pair("wait", "true");
    post(url, "", &body, SEND_TIME).await.map(drop)
}

pub(super) async fn telegram(channel: &Channel, chat: &str, message: &Message) -> Result<(), Failure> {
    let text = fitted(&whole(message), TELEGRAM_TEXT, |_| None);
    // In plain text Telegram would make mentions and commands of @words and /words.
    let block = json!({ "type": "pre", "offset": 0, "length": text.encode_utf16().count() });
    let body =
        json!({ "chat_id": chat, "text": text, "entities": [block], "link_preview_options": { "is_disabled": true } });
    ask_telegram(channel, "sendMessage", &body, SEND_TIME).await.map(drop)
}

pub async fn ask_telegram(channel: &Channel, method: &str, body: &Value, limit: Duration) -> Result<Value, Failure> {
    let api = Some(channel.text("url")).filter(|url| !url.is_empty()).unwrap_or(TELEGRAM_API).trim_end_matches('/');
    let mut reply = post(parsed(&format!("{api}/bot{}/{method}", channel.text("token")))?, "", body, limit).await?;
    if reply["ok"] == true { Ok(reply["result"].take()) } else { Err("its answer is not Telegram's".to_owned().into()) }
}

async fn post(url: Url, authorization: &str, body: &Value, limit: Duration) -> Result<Value, Failure> {
    let client = tabclaw_deciders::client_builder(&url).user_agent("Tabclaw").timeout(limit).build().map_err(broken)?;
    let mut request = client.post(url.clone()).json(body);
    if !authorization.is_empty() {
        request = request.header("authorization", authorization);
    }
    let (mut response, mut bytes) = (request.send().await.map_err(broken)?, Vec::new());
    while bytes.len() < MAX_REPLY_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        bytes.extend(chunk);
    }
    let (status, reply) = (response.status(), serde_json::from_slice::<Value>(&bytes).unwrap_or_default());
    if status.is_success() {
        return Ok(reply);
    }
    let header = response.headers().get("retry-after").and_then(|it| it.to_str().ok()?.parse::<f64>().ok());
    let wait = reply["parameters"]["retry_after"].as_f64().or(reply["retry_after"].as_f64()).or(header);
    let said = reply["description"].as_str().or(reply["message"].as_str());
    let mut said = said.map_or_else(|| String::from_utf8_lossy(&bytes).into_owned(), Into::into);
    // A server's error may repeat the address, which is the secret.
    let secrets = url.path().split('/').chain(url.query()).chain(authorization.split(' '));
    secrets.filter(|part| part.len() >= 12).for_each(|secret| said = said.replace(secret, "…"));
    Err(Failure {
        why: format!("it answered {} {}", status.as_u16(), cited(said.trim())),
        retry_after_seconds: wait.unwrap_or_default().ceil() as i64,
        is_own_fault: matches!(status.as_u16(), 400 | 403 | 413 | 422),
    })
}

fn broken(error: reqwest::Error) -> Failure {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    format!("it cannot be reached: {}", causes.last().map(|cause| cause.to_string()).unwrap_or_default()).into()
}
