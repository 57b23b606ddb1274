//! One request through async-openai, with bounds on its time and size.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use futures_util::StreamExt;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, Response};
use serde_json::{Value, json};
use tabclaw_deciders::{Fault as Trouble, Patience, Target, bearer, client_builder};
use tokio::time::timeout;

use super::answer::Parts;
use crate::Event;
use crate::settings::Model;

const CONNECT_WAIT: Duration = Duration::from_secs(10);
/// A local model on a CPU may read for minutes before its first word.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);
const LONGEST_ANSWER: Duration = Duration::from_secs(900);
const MAX_REPLY_BYTES: usize = 32 << 20;

#[derive(Debug)]
pub struct Failure {
    pub trouble: Trouble,
    pub headers: Box<HeaderMap>,
    /// The server's error, or ours as a string.
    error: Value,
}

impl Failure {
    fn new(trouble: Trouble, words: impl Into<String>) -> Self {
        Self { trouble, headers: Box::default(), error: words.into().into() }
    }

    fn of_reply(status: u16, headers: HeaderMap, body: &[u8]) -> Option<Self> {
        let trouble = Trouble::of_reply(status, body)?;
        let reply = serde_json::from_slice(body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(body)));
        let reply = reply.get(0).unwrap_or(&reply);
        Some(Self { trouble, headers: headers.into(), error: reply.get("error").unwrap_or(reply).clone() })
    }

    fn of_network(error: &dyn std::error::Error) -> Self {
        error.source().map_or_else(|| Self::new(Trouble::Unreachable, error.to_string()), Self::of_network)
    }

    pub fn words(&self) -> String {
        self.error["message"].as_str().or(self.error.as_str()).map_or_else(|| self.error.to_string(), Into::into)
    }

    /// Groq refuses its own model's malformed call, and hands over the text.
    pub fn failed_generation(&self) -> Option<&str> {
        self.error["failed_generation"].as_str()
    }

    /// llama.cpp names it.
    pub fn context_tokens(&self) -> Option<usize> {
        self.error["n_ctx"].as_u64().and_then(|tokens| tokens.try_into().ok())
    }

    pub fn asked_pause(&self) -> Option<Duration> {
        self.headers.contains_key("retry-after").then(|| Patience::CHAT.pause(0, &self.headers))
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.trouble.fmt(out)
    }
}

impl std::error::Error for Failure {}

pub async fn exchange(
    slot: &OnceCell<reqwest::Client>,
    model: &Model,
    body: Value,
    parts: &mut Parts,
    tell: &dyn Fn(Event),
) -> Result<(), Failure> {
    let client = match slot.get() {
        Some(client) => client.clone(),
        None => {
            let built = client_builder(&model.url).connect_timeout(CONNECT_WAIT).build();
            let built = built.map_err(|error| Failure::of_network(&error))?;
            slot.get_or_init(|| built).clone()
        }
    };
    let is_whole = Arc::new(AtomicBool::new(false));
    let (sender, seen_end) = (client.clone(), is_whole.clone());
    // async-openai's own transport loses the status of errors with numeric codes, and bounds neither waits nor sizes.
    let service = tower::service_fn(move |factory: HttpRequestFactory| {
        let (sender, seen_end) = (sender.clone(), seen_end.clone());
        async move {
            let events = open(&sender, factory.build().await?, seen_end).await;
            let events = events.map_err(|failure| OpenAIError::Boxed(failure.into()))?;
            Ok::<_, OpenAIError>(reqwest::Response::from(Response::new(events)))
        }
    });
    let headers = model.key.iter().filter_map(|key| Some((AUTHORIZATION, bearer(key).ok()?))).collect();
    let openai = async_openai::Client::build(client, Target::new(&model.url, headers)).with_http_service(service);
    let silent = |_| Failure::new(Trouble::TimedOut, "");
    let whole = async {
        let opened = timeout(LONGEST_SILENCE, openai.chat().create_stream_byot::<_, Value>(body)).await;
        let mut chunks = opened.map_err(silent)?.map_err(failure_of)?;
        while let Some(chunk) = timeout(LONGEST_SILENCE, chunks.next()).await.map_err(silent)? {
            let chunk = match chunk {
                Err(OpenAIError::JSONDeserialize(..)) => continue,
                other => other.map_err(failure_of)?,
            };
            if chunk.get("error").or(chunk["choices"][0].get("error")).is_some_and(|error| !error.is_null()) {
                Failure::of_reply(200, HeaderMap::new(), chunk.to_string().as_bytes()).map_or(Ok(()), Err)?;
            }
            parts.add(&chunk, &mut |line| tell(Event::Streamed(line)));
        }
        parts.flush(&mut |line| tell(Event::Streamed(line)));
        if parts.has_ended() || is_whole.load(Ordering::Relaxed) {
            return Ok(());
        }
        Err(Failure::new(Trouble::Unreachable, "its answer broke off"))
    };
    timeout(LONGEST_ANSWER, whole).await.map_err(silent)?
}

fn failure_of(error: OpenAIError) -> Failure {
    match error {
        OpenAIError::Boxed(error) => error.downcast().map_or_else(|other| Failure::of_network(&*other), |own| *own),
        _ => Failure::new(Trouble::Unreachable, "its answer broke off"),
    }
}

/// The reply as a stream of events. One that is not streamed becomes a single event.
async fn open(
    client: &reqwest::Client,
    request: reqwest::Request,
    is_whole: Arc<AtomicBool>,
) -> Result<reqwest::Body, Failure> {
    let response = client.execute(request).await.map_err(|error| Failure::of_network(&error))?;
    let (status, headers) = (response.status(), response.headers().clone());
    let (mut size, saw_end) = (0, is_whole.clone());
    let mut chunks = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| Failure::of_network(&error))?;
        size += chunk.len();
        saw_end.fetch_or(chunk.trim_ascii_end().ends_with(b"[DONE]"), Ordering::Relaxed);
        let too_large =
            || Failure::new(Trouble::Rejected(200), format!("its reply is over {} MB", MAX_REPLY_BYTES >> 20));
        if size > MAX_REPLY_BYTES { Err(too_large()) } else { Ok(chunk) }
    });
    let kind = headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    if status.is_success() && kind.contains("event-stream") {
        return Ok(reqwest::Body::wrap_stream(chunks));
    }
    let mut body = Vec::new();
    while let Some(chunk) = chunks.next().await {
        body.extend_from_slice(&chunk?);
    }
    if status.is_success() && body.starts_with(b"data:") {
        return Ok(body.into());
    }
    Failure::of_reply(status.as_u16(), headers, &body).map_or(Ok(()), Err)?;
    let reply = serde_json::from_slice::<Value>(&body).ok().filter(|reply| reply["choices"][0].is_object());
    let reply = reply.ok_or_else(|| Failure::new(Trouble::Rejected(200), "its reply is not a chat completion"))?;
    is_whole.store(true, Ordering::Relaxed);
    Ok(format!("data: {}\n\n", json!(reply)).into())
}
