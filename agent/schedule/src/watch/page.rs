//! Loads the watched page, and reads its lines.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tabclaw_link::toolset::Tools;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::{Fault, FaultKind};

use super::change::Line;
use super::{Watch, noise};
use crate::now;

const MAX_TEXT_BYTES: usize = 2_000_000;
const BETWEEN_READS: Duration = Duration::from_millis(250);
/// How long text that keeps changing is waited for.
const SETTLING: Duration = Duration::from_secs(2);
/// How long text that has not come yet is waited for.
const ARRIVING: Duration = Duration::from_secs(10);
const KEPT: &str = "The last version is kept for the next check";

pub async fn load(watch: &Watch, tools: &impl Tools, is_open: bool) -> Result<Vec<Line>, Fault> {
    let fault = |kind, what: &str| Fault::new(kind, format!("{} {what}", address(&watch.url)), KEPT);
    let going = if is_open { json!({ "refresh": true }) } else { json!({ "url": watch.url }) };
    if let Some(status) = call(tools, "chrome_navigate", going).await?["status"].as_u64().filter(|it| *it >= 400) {
        return Err(fault(FaultKind::Unreachable, &format!("answered with status {status}")));
    }
    let mut exclude = watch.ignore.clone();
    exclude.extend((!watch.exact).then(|| noise::selector(watch.selector.as_deref())));
    let asked =
        json!({ "selector": watch.selector, "exclude": exclude, "includeLinks": false, "maxBytes": MAX_TEXT_BYTES });
    let (began, mut last) = (Instant::now(), Vec::new());
    loop {
        let read = match call(tools, "chrome_get_markdown", asked.clone()).await {
            Err(missing) if missing.kind == FaultKind::NotFound => Value::Null,
            other => other?,
        };
        if read["truncated"] == true || read["pages"].as_u64() > Some(1) {
            let cause = format!("{} is too large to watch whole", address(&watch.url));
            return Err(Fault::new(FaultKind::TooLarge, cause, "Choose a part with --selector"));
        }
        let lines = lines_of(read["markdown"].as_str().unwrap_or_default(), watch.exact);
        let keys = Vec::from_iter(lines.iter().map(|line| noise::key(&line.text)));
        let is_coming = lines.is_empty() || lines.iter().any(|line| noise::is_busy_sign(&line.text));
        let is_late = began.elapsed() > if is_coming { ARRIVING } else { SETTLING };
        if is_late && lines.is_empty() {
            let place = watch.selector.as_ref().map(|part| format!(" in {}", cited(part))).unwrap_or_default();
            return Err(fault(FaultKind::NotFound, &format!("shows no text{place}")));
        } else if is_late || (keys == last && !is_coming) {
            return Ok(lines);
        }
        last = keys;
        tokio::time::sleep(BETWEEN_READS).await;
    }
}

async fn call(tools: &impl Tools, tool: &str, arguments: Value) -> Result<Value, Fault> {
    let reply = tools.call(tool, arguments).await;
    reply.fault.map_or(Ok(reply.data), Err)
}

fn lines_of(markdown: &str, is_exact: bool) -> Vec<Line> {
    // A list's marks would read as those of a difference, and its numbers shift when an item is added.
    let texts = markdown.lines().map(noise::without_list_marks).filter(|text| !text.is_empty());
    let seen = now();
    texts.filter(|text| is_exact || !noise::is_advert(text)).map(|text| Line { text: text.into(), seen }).collect()
}
