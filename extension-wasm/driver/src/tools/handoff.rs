//! The driver's part in a handoff: look before the person takes over, and say afterwards what changed.

use serde_json::{Value, json};
use tabclaw_protocol::{FaultKind, Index, Reply};

use crate::action::Action;
use crate::effects::Report;
use crate::{Outcome, Page};

/// How long a page that the person has just set loading is waited for.
const LOADING_MS: f64 = 5000.0;

/// Remembers the page, and tells the overlay which element needs the person.
pub async fn prepare(page: &Page, index: Option<Index>) -> Outcome<()> {
    if let Some(index) = index {
        let target = page.target_shown(index).await?;
        page.scroll_to(&target, "center").await?;
        let outermost = page.windows_around(&target.world).await?.pop();
        let id = outermost.map_or(target.id(), |window| window.element);
        page.call::<()>(&page.top().await?, "spotlight", json!({ "id": id })).await?;
    }
    page.tab.memory().before_handoff = Some(page.view(&Action::scope()).await?);
    Ok(())
}

pub async fn conclude(page: &Page, said: &str, data: Value) -> Outcome<Reply> {
    let mut action = Action::new(page, None);
    action.record.before = page.tab.memory().before_handoff.take();
    action.record.url = action.record.before.as_ref().map(|before| before.url.clone()).unwrap_or_default();
    // The debugger was away, so only the document itself tells whether it is a new one.
    action.record.commits = u32::MAX;
    match page.await_page(LOADING_MS).await {
        Err(fault) if !matches!(fault.kind, FaultKind::Unreachable | FaultKind::Refused) => return Err(fault),
        _ => {}
    }
    action.conclude(Ok(Report::new(said, data)), true).await
}
