//! `chrome_wait_for`.

use serde_json::json;
use tabclaw_engine::line::Line;
use tabclaw_engine::pattern::{Pattern, holds_glob};
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::tools::{SearchType, WaitFor};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::grep::Effort;
use crate::effects::Report;
use crate::view::Scope;
use crate::{Outcome, Page};

const SHORTEST_POLL_MS: f64 = 40.0;

pub async fn wait_for(page: &Page, asked: &WaitFor) -> Outcome<Reply> {
    await_condition(page, asked).await.map(Reply::from)
}

pub(crate) async fn await_condition(page: &Page, asked: &WaitFor) -> Outcome<Report> {
    let pattern = asked.text.as_ref().map(|text| Pattern::new(text, false)).transpose()?;
    let named = [("text", &asked.text), ("element", &asked.selector), ("address", &asked.url)];
    let mut what: Vec<String> =
        named.iter().filter_map(|(kind, given)| Some(format!("{kind} {}", cited(given.as_ref()?)))).collect();
    what.extend(
        asked.index.map(|index| page.shown(index).map(|shown| format!("{index} {}", shown.title))).transpose()?,
    );
    if what.is_empty() {
        return Err(Fault::bad_arguments(
            "chrome_wait_for has nothing to wait for",
            "Pass text, selector, index or url",
        ));
    }
    let (what, began) = (what.join(" and "), page.now());
    loop {
        let looked = page.now();
        let (is_there, line) = look(page, asked, pattern.as_ref()).await?;
        let waited = page.now() - began;
        if is_there != asked.gone {
            let mut report = Report::new(
                format!("{what} is {} after {waited:.0} ms", if is_there { "there" } else { "gone" }),
                json!({ "waitedMs": waited, "url": page.tab.url() }),
            );
            if let Some(line) = line.filter(|_| is_there) {
                report.rows.push(page.written(&line));
                report.data["index"] = json!(page.show(&line));
            }
            report.rows.extend(asked.url.as_ref().map(|_| format!("tab {} {}", page.tab.id, address(&page.tab.url()))));
            return Ok(report);
        }
        if waited >= asked.timeout_ms.into() {
            let cause = format!(
                "The {what} {} after {} ms",
                if asked.gone { "is still there" } else { "has not appeared" },
                asked.timeout_ms
            );
            return Err(Fault::new(FaultKind::Timeout, cause, "Read the page to see where it stands, or wait longer"));
        }
        // Looking takes at most a quarter of the page's time.
        page.pause(((page.now() - looked) * 3.0).max(SHORTEST_POLL_MS).min(f64::from(asked.timeout_ms) - waited))
            .await?;
    }
}

async fn look(page: &Page, asked: &WaitFor, pattern: Option<&Pattern>) -> Outcome<(bool, Option<Line>)> {
    let mut is_there = asked.url.as_ref().is_none_or(|url| holds_glob(&page.tab.url(), url));
    let mut line = None;
    if let Some(selector) = &asked.selector {
        let view = page.view(&Scope { most_nodes: 10_000, ..Scope::matching(selector) }).await?;
        line = view.lines.into_iter().find(|line| pattern.is_none_or(|pattern| pattern.matches(&line.name)));
        is_there &= line.is_some() || (pattern.is_none() && view.matches.iter().any(|(_, is_seen)| *is_seen));
    } else if let Some(pattern) = pattern {
        line = page.find(pattern, SearchType::PageText, Effort::Quick).await?.lines.into_iter().next();
        is_there &= line.is_some();
    }
    if let Some(index) = asked.index {
        let found = page.target_at(index).await;
        page.check()?;
        is_there &= found.is_ok();
        line = line.or(found.ok().map(|target| target.line));
    }
    Ok((is_there, line))
}
