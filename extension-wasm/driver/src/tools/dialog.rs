//! `chrome_handle_dialog`.

use serde_json::json;
use tabclaw_engine::stakes::{Control, stake_of};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::{DialogAnswer, HandleDialog};
use tabclaw_protocol::trail::{Input, Move};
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

/// A dialog that only repeats what the person approved for the press that opened it is not put to them again.
async fn approve(page: &Page, dialog: &Dialog) -> Outcome<()> {
    let (control, opened) = (Control::of_dialog(&dialog.message), page.tab.live().dialogs_opened);
    let approved = page.tab.memory().interrupted.as_ref().and_then(|record| record.approved);
    if approved.is_none() || stake_of(&control).map(|stake| stake.deed) != approved {
        page.approve_elsewhere(control, None).await?;
    }
    if page.tab.live().dialogs_opened != opened {
        return Err(Fault::new(FaultKind::Stale, "Another dialog has taken that one's place", "Read the page"));
    }
    Ok(())
}

pub async fn handle_dialog(page: &Page, asked: &HandleDialog) -> Outcome<Reply> {
    let dialog = page.tab.live().dialog.clone().ok_or_else(|| {
        let next = "A dialog that the page draws itself is in chrome_read_dom; click its buttons";
        Fault::new(FaultKind::NotFound, format!("Tab {} has no alert, confirm or prompt open", page.tab.id), next)
    })?;
    let accept = asked.action == DialogAnswer::Accept;
    // Nothing tells a prompt for a password from any other.
    let is_withheld = accept && asked.prompt_text.as_ref().is_some_and(|text| !text.is_empty());
    let made = Move { is_withheld, ..Move::of(if accept { Input::Accept } else { Input::Dismiss }, "") };
    let outset = page.outset();
    if accept && matches!(dialog.kind.as_str(), "confirm" | "prompt") {
        let approved = approve(page, &dialog).await;
        if page.is_held.get() {
            page.note_move(&outset, Move { is_held: true, ..made.clone() });
        }
        approved?;
    }
    let mut action = Action::new(page, None);
    if let Some(record) = page.tab.memory().interrupted.take() {
        action.record = crate::action::Record { tick: action.record.tick, began: action.record.began, ..record };
    }
    answer(page, &dialog, accept, asked.prompt_text.as_deref()).await?;
    let said =
        format!("{} the {} {}", if accept { "accepted" } else { "dismissed" }, dialog.kind, cited(&dialog.message));
    let report = Report::new(said, json!({ "action": asked.action, "handled": dialog.data() }));
    let done = action.settle().await.map(|()| report);
    page.note_move(&outset, made);
    if action.record.before.is_none() && page.tab.live().commits == action.record.commits {
        // No action was being watched, so what the answer changed is not known.
        let mut report = done?;
        action.report_happenings(&mut report);
        return Ok(report.into());
    }
    action.conclude(done, false).await
}
