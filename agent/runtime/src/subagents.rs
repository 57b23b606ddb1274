//! Tasks that run side by side, each with a history and a tab of its own.

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, Reply};

use crate::history::{Entry, History};
use crate::task::Task;
use crate::tools::Hand;
use crate::{Agent, Outcome, Session};

const MAX_TASKS: usize = 8;
const AT_ONCE: usize = 4;

pub async fn run(agent: &Agent, hand: &Hand<'_>, parent: &History, tasks: Vec<String>) -> Reply {
    if !(1..=MAX_TASKS).contains(&tasks.len()) {
        return Fault::bad_arguments(format!("`tasks` takes 1 to {MAX_TASKS} texts"), "Give them as a list").into();
    }
    // They share the session, so their tabs would open in its WebView.
    let was_in_webview = hand.leave_webview().await;
    let reports = stream::iter(tasks.iter().zip(1..)).map(|(task, number)| one(agent, parent, task, number));
    let mut reports: Vec<String> = reports.buffered(AT_ONCE).collect().await;
    reports.extend(was_in_webview.then(|| "The chrome_ tools have left the WebView, and go to the browser.".into()));
    // Each new tab became the session's current one.
    if let Some(tab) = hand.tab.get() {
        hand.send("chrome_switch_tab", json!({ "tabId": tab, "background": true })).await;
    }
    Reply::new(reports.join("\n\n"), Value::Null)
}

async fn one(agent: &Agent, parent: &History, task: &str, number: usize) -> String {
    let (hand, mut session) = (Hand::new(agent, true), Session::default());
    session.history.push(Entry::Listed { tools: parent.listed.clone() });
    session.history.push(Entry::Task { text: task.into() });
    let work = Task::new(agent, &hand, &mut session, Some(number)).pursue(agent.settings.max_steps);
    let Outcome { status, answer, missing, error, .. } = Box::pin(work).await;
    let mut rows = vec![format!("task {number} {}: {}", cited(task), status.word())];
    rows.push(if answer.is_empty() { session.history.last_words().into() } else { answer });
    rows.extend(missing.iter().map(|what| format!("missing: {what}")).chain(error.map(|fault| fault.cause)));
    match hand.tab.get() {
        Some(tab) if status.is_success() => drop(hand.send("chrome_close_tabs", json!({ "tabIds": [tab] })).await),
        Some(tab) => rows.push(format!("its tab {tab} is left open")),
        None => {}
    }
    rows.retain(|row| !row.is_empty());
    rows.join("\n")
}
