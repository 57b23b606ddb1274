//! `chrome_handle_dialog`.

use serde_json::json;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::{DialogAnswer, HandleDialog};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::action::Action;
use crate::effects::Report;
use crate::tab::Dialog;
use crate::{Outcome, Page};

async fn answer(page: &Page, dialog: &Dialog, accept: bool, text: Option<&str>) -> Outcome<()> {
    let params = json!({ "accept": accept, "promptText": text.unwrap_or(&dialog.default_prompt) });
    let opened = page.tab.live().dialogs_opened;
    page.tab.debugger.send(dialog.session.as_deref(), "Page.handleJavaScriptDialog", params).await?;
    // The next dialog may have opened already.
    let mut live = page.tab.live_mut();
    if live.dialogs_opened == opened {
        live.dialog = None;
    }
    Ok(())
}

/// A dialog left open would keep the tab from going anywhere.
pub(super) async fn dismiss_leftover(page: &Page) {
    let dialog = page.tab.live().dialog.clone();
    if let Some(dialog) = dialog {
        page.tab.memory().interrupted = None;
        let _ = answer(page, &dialog, false, None).await;
    }
}

pub async fn handle_dialog(page: &Page, asked: &HandleDialog) -> Outcome<Reply> {
    let dialog = page.tab.live().dialog.clone().ok_or_else(|| {
        let next = "A dialog that the page draws itself is in chrome_read_dom; click its buttons";
        Fault::new(FaultKind::NotFound, format!("Tab {} has no alert, confirm or prompt open", page.tab.id), next)
    })?;
    let mut action = Action::new(page, None);
    if let Some(record) = page.tab.memory().interrupted.take() {
        action.record = crate::action::Record { tick: action.record.tick, began: action.record.began, ..record };
    }
    let accept = asked.action == DialogAnswer::Accept;
    answer(page, &dialog, accept, asked.prompt_text.as_deref()).await?;
    let said =
        format!("{} the {} {}", if accept { "accepted" } else { "dismissed" }, dialog.kind, cited(&dialog.message));
    let report = Report::new(said, json!({ "action": asked.action, "handled": dialog.data() }));
    let done = action.settle().await.map(|()| report);
    if action.record.before.is_none() && page.tab.live().commits == action.record.commits {
        // No action was being watched, so what the answer changed is not known.
        let mut report = done?;
        action.report_happenings(&mut report);
        return Ok(report.into());
    }
    action.conclude(done, false).await
}
