//! Why a model gave no answer, read from the many ways in which servers say so.

use serde_json::Value;

use crate::endpoint::{Kind, Names};

const OVERFLOW: &[&str] = &[
    "max_tokens_exceeded",
    "exceed_context_size",
    "context_length",
    "context length",
    "context window",
    "context size",
    "is too long",
    "too large",
    "reduce the length",
    "input token count",
    "64 kib",
];
const NO_QUOTA: &[&str] = &["insufficient_quota", "insufficient credits", "insufficient balance", "credit balance"];
const BAD_KEY: &[&str] = &["invalid_api_key", "api key not valid", "valid api key", "incorrect api key"];
const ABOUT_OPTIONS: &[&str] = &["option", "criteria", "candidates", "choices"];
/// A smaller limit could not hold the choice of action.
const FEWEST_OPTIONS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Unset(&'static str),
    BadAddress,
    NoKey,
    InvalidKey,
    Quota,
    RateLimited,
    Unreachable,
    TimedOut,
    Server(u16),
    Redirected,
    NotFound,
    Overflow,
    /// With the limit, if the server names it.
    TooManyOptions(Option<usize>),
    Rejected(u16),
}

impl Fault {
    /// The fault that a reply tells of, by its status or from inside a 200.
    pub fn of_reply(status: u16, body: &[u8]) -> Option<Self> {
        let json = serde_json::from_slice(body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(body)));
        let json = json.get(0).unwrap_or(&json);
        if !(200..300).contains(&status) {
            return Some(Self::of_error(status, json));
        }
        let error = [&json["error"], &json["choices"][0]["error"]].into_iter().find(|error| !error.is_null())?;
        let code = error["code"].as_u64().or_else(|| error["code"].as_str()?.parse().ok());
        let status = code.and_then(|code| u16::try_from(code).ok()).filter(|code| (400..600).contains(code));
        Some(Self::of_error(status.unwrap_or(status_of_words(error)), error))
    }

    fn of_error(status: u16, error: &Value) -> Self {
        let words = words(error);
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        match status {
            300..400 => Self::Redirected,
            402 => Self::Quota,
            _ if says(NO_QUOTA) => Self::Quota,
            // It is the page that is refused, not the key.
            403 if says(&["moderation", "flagged"]) => Self::Rejected(status),
            401 | 403 => Self::InvalidKey,
            429 => Self::RateLimited,
            408 => Self::TimedOut,
            404 | 405 | 501 => Self::NotFound,
            413 => Self::Overflow,
            _ if says(BAD_KEY) => Self::InvalidKey,
            _ if says(OVERFLOW) => Self::Overflow,
            400 | 422 if says(ABOUT_OPTIONS) => Self::TooManyOptions(named_limit(&words)),
            500.. => Self::Server(status),
            _ => Self::Rejected(status),
        }
    }

    pub fn may_pass(self) -> bool {
        matches!(self, Self::RateLimited | Self::Unreachable | Self::TimedOut | Self::Server(_))
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Unset(_) | Self::BadAddress => "bad_setting",
            Self::NoKey => "no_api_key",
            Self::InvalidKey => "invalid_key",
            Self::Quota => "quota_exhausted",
            Self::RateLimited => "rate_limited",
            Self::Unreachable | Self::TimedOut | Self::Server(_) | Self::Redirected => "network_error",
            Self::NotFound => "model_not_found",
            Self::Overflow => "context_overflow",
            Self::TooManyOptions(_) | Self::Rejected(_) => "request_rejected",
        }
    }

    /// A server's own words are left out, since some repeat the key.
    pub(crate) fn detail(self, kind: Kind) -> String {
        let Names { service, base, key, model } = kind.names();
        let rest = match self {
            Self::Unset(name) => format!("is only partly set up: set {name}"),
            Self::BadAddress => format!("has no usable address: set {base} to an http:// or https:// URL"),
            Self::NoKey => format!("needs a key: set {key}"),
            Self::InvalidKey => format!("does not take the key: check {key}"),
            Self::Quota => "has no credit left for this key: add some with the provider".into(),
            Self::RateLimited => "is limiting the rate of requests: try again later".into(),
            Self::Unreachable => format!("could not be reached: check the network and {base}"),
            Self::TimedOut => format!("did not answer in time: try again, or name a faster model in {model}"),
            Self::Server(status) => format!("failed with HTTP {status}: try again later"),
            Self::Redirected => format!("redirects, which is never followed: set {base} to the final address"),
            Self::NotFound => format!("has no such model or path: check {model} and {base}"),
            Self::Overflow => format!("has no room for even a shortened page: shorten the goal, or change {model}"),
            Self::TooManyOptions(_) => format!("rejected the options put to it: check {model} and {base}"),
            Self::Rejected(status) => format!("rejected the request with HTTP {status}: check {model} and {base}"),
        };
        format!("{service} {rest}.")
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.reason())
    }
}

impl std::error::Error for Fault {}

fn status_of_words(error: &Value) -> u16 {
    if words(error).replace('_', " ").contains("rate limit") { 429 } else { 400 }
}

/// What an error says, in lower case. Any echo of the request is left out, so that a page cannot word an error.
fn words(error: &Value) -> String {
    const FIELDS: &[&str] = &["error", "detail", "message", "msg", "error_type", "type", "code", "loc"];
    match error {
        Value::String(text) => text.to_lowercase() + " ",
        Value::Array(items) => items.iter().map(words).collect(),
        Value::Object(fields) => FIELDS.iter().filter_map(|&name| fields.get(name)).map(words).collect(),
        _ => String::new(),
    }
}

/// Of the numbers in "2-26 options, got 80", the limit is the smallest that can be one.
fn named_limit(words: &str) -> Option<usize> {
    let numbers = words.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter_map(|word| word.parse().ok());
    numbers.filter(|&number| number >= FEWEST_OPTIONS).min()
}
