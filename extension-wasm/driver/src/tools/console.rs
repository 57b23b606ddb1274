//! `chrome_console`.

use serde_json::json;
use tabclaw_engine::pattern::Pattern;
use tabclaw_engine::snapshot::BUDGET_BYTES;
use tabclaw_engine::words::counted;
use tabclaw_protocol::Reply;
use tabclaw_protocol::text::{address, clipped, quoted};
use tabclaw_protocol::tools::{Console, ConsoleMode};

use super::navigate::{Destination, go};
use crate::tab::Message;
use crate::{Outcome, Page};

const LOADING_MS: u32 = 30_000;

pub async fn console(page: &Page, asked: &Console) -> Outcome<Reply> {
    let pattern = asked.pattern.as_ref().map(|pattern| Pattern::regex(pattern, false)).transpose()?;
    if asked.clear {
        page.tab.memory().console.messages.clear();
    }
    if let Some(url) = &asked.url {
        go(page, &Destination::Address(url), LOADING_MS).await?;
    }
    page.top().await?;
    let with_earlier = asked.buffer || asked.mode == ConsoleMode::Buffer;
    let is_wanted = |message: &&Message| {
        (with_earlier || !message.is_from_earlier_page)
            && (asked.include_exceptions || message.level != "exception")
            && (!asked.only_errors || matches!(message.level.as_str(), "error" | "assert" | "exception"))
            && pattern.as_ref().is_none_or(|pattern| pattern.matches(&message.text))
    };
    let wanted: Vec<Message> = page.tab.memory().console.messages.iter().filter(is_wanted).cloned().collect();
    if asked.clear_after_read {
        page.tab.memory().console.messages.clear();
    }
    let (mut rows, mut spent) = (Vec::new(), 0);
    for message in wanted.iter().rev().take(asked.limit.unwrap_or(asked.max_messages) as usize) {
        let place =
            if message.url.is_empty() { String::new() } else { format!(" {}:{}", address(&message.url), message.line) };
        let row = format!("{} {}{place}", message.level, quoted(&clipped(&message.text, 1000)));
        spent += row.len() + 1;
        if spent > BUDGET_BYTES {
            break;
        }
        rows.push(row);
    }
    let earlier = wanted.len() - rows.len();
    rows.extend(
        (earlier > 0).then(|| format!("~ {}; narrow with pattern or onlyErrors", counted(earlier, "earlier message"))),
    );
    rows.extend(wanted.is_empty().then(|| "no messages".into()));
    rows.reverse();
    Ok(Reply::new(rows.join("\n"), json!({ "messages": wanted[earlier..], "messageCount": wanted.len() })))
}
