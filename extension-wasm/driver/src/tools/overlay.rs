//! `chrome_dismiss_overlay`.

use serde_json::json;
use tabclaw_engine::overlays::{Plan, plans};
use tabclaw_protocol::Reply;
use tabclaw_protocol::tools::DismissOverlay;

use super::pointer::Press;
use crate::action::Action;
use crate::effects::Report;
use crate::view::Scope;
use crate::{Outcome, Page};

const USUAL_MOST: u32 = 5;

async fn dismiss(action: &mut Action<'_>, most: u32) -> Outcome<Report> {
    let page = action.page;
    let mut report = Report { rows: Vec::new(), data: json!({ "overlays": [] }) };
    let (mut tried, mut count) = (Vec::new(), 0);
    let mut lines = page.view(&Scope::near(0)).await?.lines;
    while count < most && !page.tab.has_dialog() {
        let mut open = plans(&lines).into_iter().filter(|(layer, _)| !tried.contains(layer));
        let Some((layer, plan)) = open.next() else { break };
        tried.push(layer);
        let button = match plan {
            Plan::Press(at) => lines[at].clone(),
            Plan::Leave(why) => {
                report.rows.push(format!("left open: {why}"));
                continue;
            }
        };
        let pressed = async { action.press(page.target_from(&button).await?.into(), Press::CLICK).await }.await;
        if let Err(fault) = pressed {
            page.check()?;
            report.rows.push(format!("left open: {}", fault.cause));
            continue;
        }
        if !page.tab.has_dialog() {
            lines = page.view(&Scope::near(0)).await?.lines;
        }
        if lines.iter().any(|line| line.handle == button.handle && line.on_screen) {
            report.rows.push(format!("clicked {}, and its overlay is still there", button.title()));
        } else {
            count += 1;
            report.rows.push(format!("closed an overlay by {}", button.title()));
            report.push_data("overlays", json!({ "button": button.name }));
        }
    }
    report.data["dismissedCount"] = json!(count);
    Ok(report)
}

/// For the tools that take `dismissOverlays`: the rows that say what was closed.
pub(super) async fn clear_the_way(page: &Page) -> Outcome<Vec<String>> {
    let report = dismiss(&mut Action::new(page, None), USUAL_MOST).await?;
    Ok(report.rows.iter().map(|row| format!("~ {row}")).collect())
}

pub async fn dismiss_overlay(page: &Page, asked: &DismissOverlay) -> Outcome<Reply> {
    let mut action = Action::new(page, None);
    let done = dismiss(&mut action, asked.max_overlays).await.map(|mut report| {
        report.rows.extend(report.rows.is_empty().then(|| "there is no overlay to close".into()));
        report
    });
    action.conclude(done, false).await
}
