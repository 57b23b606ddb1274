//! The places that results go to.

mod desktop;
mod email;
mod file;
pub mod outbox;
pub(crate) mod web;

use std::time::Duration;

pub use file::{Channel, Channels, Kind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const SEND_TIME: Duration = Duration::from_secs(20);

/// Any of its texts may hold a page's words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    pub title: String,
    pub text: String,
    pub success: bool,
    pub time: i64,
    /// What the command printed with `--json`.
    pub result: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipient {
    pub channel: String,
    /// In place of a Telegram channel's own.
    pub chat: Option<String>,
}

impl From<&String> for Recipient {
    fn from(channel: &String) -> Self {
        Self { channel: channel.to_lowercase(), chat: None }
    }
}

/// Why a message did not arrive. It holds no address or token.
#[derive(Default)]
pub(crate) struct Failure {
    pub why: String,
    pub retry_after_seconds: i64,
    /// The service refused this message, and may take the next.
    pub is_own_fault: bool,
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self { why, ..Self::default() }
    }
}

async fn send(channel: &Channel, chat: Option<&str>, id: &str, message: &Message) -> Result<(), Failure> {
    match channel.kind {
        Kind::Desktop => desktop::send(message).await,
        Kind::Email => email::send(channel, message).await,
        Kind::Webhook => web::webhook(channel, id, message).await,
        Kind::Slack => web::slack(channel, message).await,
        Kind::Discord => web::discord(channel, message).await,
        Kind::Telegram => web::telegram(channel, chat.unwrap_or(channel.text("chat")), message).await,
    }
}

/// The text with each letter that `escape` knows replaced, in at most `most` UTF-16 units, as the services count.
fn fitted(text: &str, most: usize, escape: fn(char) -> Option<&'static str>) -> String {
    const CUT: &str = "… (cut)";
    let (mut out, mut units, mut fits_with_mark) = (String::new(), 0, 0);
    for letter in text.trim().chars().filter(|letter| !letter.is_control() || *letter == '\n') {
        let mut bytes = [0; 4];
        let piece = escape(letter).unwrap_or(letter.encode_utf8(&mut bytes));
        units += piece.encode_utf16().count();
        if units > most {
            out.truncate(fits_with_mark);
            return out + CUT;
        }
        out += piece;
        if units + CUT.len() <= most {
            fits_with_mark = out.len();
        }
    }
    out.trim().into()
}

fn markup(letter: char) -> Option<&'static str> {
    match letter {
        '&' => Some("&amp;"),
        '<' => Some("&lt;"),
        '>' => Some("&gt;"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fitted_text_keeps_within_the_limit_and_splits_no_escape() {
        assert_eq!(fitted(" a\0<b> ", 10, markup), "a&lt;b&gt;");
        for most in 10..60 {
            let text = fitted(&"<😀".repeat(20), most, markup);
            assert!(text.encode_utf16().count() <= most && text.ends_with("(cut)"), "{text}");
            assert_eq!(text.matches('&').count(), text.matches("&lt;").count());
        }
    }
}
