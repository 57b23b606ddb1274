//! The end of every action's reply: what it caused.

use std::collections::HashSet;

use serde_json::{Value, json};
use tabclaw_engine::diff::{Change, describe, diff};
use tabclaw_engine::line::{Handle, Line, Style};
use tabclaw_engine::pattern::holds_glob;
use tabclaw_engine::snapshot::{Options, snapshot};
use tabclaw_engine::walls::{Wall, wall_in};
use tabclaw_engine::words::counted;
use tabclaw_protocol::text::{address, cited, clipped, quoted};
use tabclaw_protocol::tools::CaptureNetwork;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::action::Action;
use crate::tab::{Request, text_of};
use crate::view::View;
use crate::{Happening, Outcome};

const FEW_LINES: usize = 12;
const MANY_LINES: usize = 300;
const MOST_PROBLEMS: usize = 3;
/// Before "no change" is said, work that cannot be traced (a worker, a database) gets this long to show.
const LAST_CHANCE_MS: f64 = 120.0;
const BODY_MS: f64 = 1000.0;
const LONGEST_BODY: usize = 8000;

/// A reply in the making: its lines, and the same facts as data.
#[derive(Clone)]
pub(crate) struct Report {
    pub rows: Vec<String>,
    pub data: Value,
}

impl Report {
    pub fn name_download(&mut self, name: &str, url: &str) {
        self.rows.push(format!("download started: {}; chrome_handle_download gives its path", cited(name)));
        self.push_data("downloads", json!({ "filename": name, "url": url }));
    }

    pub fn new(first_row: impl Into<String>, data: Value) -> Self {
        Self { rows: vec![first_row.into()], data }
    }

    pub fn name_wall(&mut self, wall: Option<Wall>) {
        if let Some(wall) = wall {
            self.rows.push(wall.row());
            self.data["needsPerson"] = json!(wall.word());
        }
    }

    pub fn push_data(&mut self, list: &str, item: Value) {
        match self.data[list].as_array_mut() {
            Some(items) => items.push(item),
            None => self.data[list] = json!([item]),
        }
    }
}

impl From<Report> for Reply {
    fn from(report: Report) -> Self {
        Self::new(report.rows.join("\n"), report.data)
    }
}

impl Action<'_> {
    /// The reply to an action. One that failed after sending input still says what that input caused.
    pub async fn conclude(mut self, done: Outcome<Report>, in_full: bool) -> Outcome<Reply> {
        match done {
            Ok(report) => self.report(report, in_full).await.map(Reply::from),
            Err(fault) if self.record.watched.is_empty() => Err(fault),
            Err(fault) => Ok(self.report_failure(Report::new(fault.to_string(), json!({})), fault, in_full).await),
        }
    }

    pub async fn report_failure(&mut self, report: Report, fault: Fault, in_full: bool) -> Reply {
        let bare = report.clone();
        let full = if self.record.watched.is_empty() { None } else { self.report(report, in_full).await.ok() };
        Reply { fault: Some(fault), ..full.unwrap_or(bare).into() }
    }

    /// Adds the effects to a report whose rows say what was done.
    pub async fn report(&mut self, mut report: Report, in_full: bool) -> Outcome<Report> {
        let said = report.rows.len();
        let most_lines = if in_full { MANY_LINES } else { FEW_LINES };
        let mut unsaid = 0;
        match self.report_page(&mut report, most_lines, &mut unsaid).await {
            Err(fault) if fault.kind == FaultKind::DialogOpen => {}
            Err(fault) if matches!(fault.kind, FaultKind::Unreachable | FaultKind::Refused | FaultKind::TabClosed) => {
                report.rows.push(fault.to_string())
            }
            other => other?,
        }
        self.report_happenings(&mut report);
        report.data["hasEffect"] = json!(report.rows.len() > said || self.record.mutations > 0);
        if report.rows.len() == said {
            let restyled = " in text or state, though the page's markup or style changed; a screenshot shows how";
            report.rows.push(format!("no change{}", if self.record.mutations > 0 { restyled } else { "" }));
        }
        if unsaid > 0 {
            report.rows.push(format!("~ the page's own timers changed {}; read it to see", counted(unsaid, "line")));
        }
        self.remember_for_undo();
        let (record, url) = (&self.record, self.page.tab.url());
        report.data["urlChanged"] = json!(url != record.url);
        report.data["previousUrl"] = json!(record.url);
        report.data["currentUrl"] = json!(url);
        report.data["settle"] = json!({ "settled": !record.still_loading, "durationMs": self.page.now() - record.began, "mutationsObserved": record.mutations });
        Ok(report)
    }

    async fn report_page(&mut self, report: &mut Report, most_lines: usize, unsaid: &mut usize) -> Outcome<()> {
        let page = self.page;
        let mut after = page.view(&Self::scope()).await?;
        let mut changes = self.changes(&after, unsaid).await?;
        let is_eventless = !self.record.has_effect
            && page.tab.memory().happenings_since(self.record.tick).is_empty()
            && page.tab.url() == self.record.url;
        if changes.is_empty() && is_eventless && !self.record.watched.is_empty() {
            self.settle_lingering(LAST_CHANCE_MS).await?;
            after = page.view(&Self::scope()).await?;
            changes = self.changes(&after, unsaid).await?;
        }
        let record = &self.record;
        let Some(before) = record.before.as_ref().filter(|before| before.document() == after.document()) else {
            if page.tab.live().commits != record.commits {
                self.report_new_page(report, &after, most_lines);
                report.name_wall(wall_in(&after.lines));
            }
            return Ok(());
        };
        if after.url != before.url {
            report.rows.push(format!("navigated: {}", page.heading(&after.title, &after.url)));
        } else if after.title != before.title {
            report.rows.push(format!("title: {}", cited(&after.title)));
        }
        if after.scroll != before.scroll {
            report.rows.push(format!(
                "scrolled to {} of {}",
                after.scroll.y.round(),
                (after.height - after.viewport.y).max(0.0)
            ));
        }
        let is_modal = |view: &View| view.lines.iter().any(|line| line.behind_modal);
        if is_modal(&after) && !is_modal(before) {
            report.rows.push("a modal now covers the page".into());
        }
        let acted_on = record.acted_on.as_ref().map(|line| line.handle);
        let delta = describe(&changes, most_lines, acted_on, &mut page.tab.memory().registry);
        report.rows.extend(delta.rows);
        report.data["delta"] = delta.data;
        self.report_focus(report, before, &after, &changes);
        if !changes.is_empty() {
            report.name_wall(wall_in(&after.lines).filter(|wall| Some(*wall) != wall_in(&before.lines)));
        }
        let glimpsed = record.glimpse.iter().flat_map(|glimpse| diff(&before.lines, &glimpse.lines));
        let is_gone = |line: &Line| {
            !line.ambient
                && !line.name.is_empty()
                && [before, &after].iter().all(|view| view.lines.iter().all(|other| other.name != line.name))
        };
        let fleeting = glimpsed
            .filter(|change| matches!(change, Change::Added(_) | Change::Changed { .. }) && is_gone(change.line()));
        if !changes.iter().any(Change::is_visible) {
            report.rows.extend(
                fleeting.take(MOST_PROBLEMS).map(|change| format!("shown for a moment: {}", change.line().title())),
            );
        }
        Ok(())
    }

    fn report_new_page(&self, report: &mut Report, after: &View, most_lines: usize) {
        let page = self.page;
        report.rows.push(format!("navigated: {}", page.heading(&after.title, &after.url)));
        report.data["delta"] = json!({ "isDelta": false });
        if most_lines > FEW_LINES {
            let lines =
                tabclaw_engine::cards::flatten(after.lines.iter().filter(|line| !line.behind_modal).cloned().collect());
            let options =
                Options { viewport: tabclaw_engine::geometry::Rect::of_size(after.viewport), ..Options::default() };
            let shown = snapshot(&lines, options, &mut page.tab.memory().registry);
            report.data["delta"]["added"] =
                shown.shown.iter().map(|(at, index)| lines[*at].data(Some(*index))).collect();
            report.rows.extend(shown.rows);
        }
    }

    /// That a pressed button has the focus is no news; where typing would go now is.
    fn report_focus(&self, report: &mut Report, before: &View, after: &View, changes: &[Change]) {
        let focused = |view: &View| view.lines.iter().rfind(|line| line.focused).cloned();
        let Some(now) = focused(after).filter(|now| focused(before).is_none_or(|was| was.handle != now.handle)) else {
            return;
        };
        let is_acted_on = self.record.acted_on.as_ref().is_some_and(|line| line.handle == now.handle);
        if (!is_acted_on || now.takes_text()) && changes.iter().all(|change| change.line().handle != now.handle) {
            report.rows.push(format!(
                "focus: {} {}",
                self.page.show(&now),
                Line { focused: false, ..now }.body(Style::default())
            ));
        }
    }

    /// The changes that the action caused. `unsaid` counts those that the page made by itself.
    async fn changes(&self, after: &View, unsaid: &mut usize) -> Outcome<Vec<Change>> {
        let Some(before) = self.record.before.as_ref().filter(|before| before.document() == after.document()) else {
            return Ok(Vec::new());
        };
        if let Some(acted_on) = &self.record.acted_on {
            self.page.tab.memory().registry.follow_row(acted_on, &before.lines, &after.lines);
        }
        let mut changes = diff(&before.lines, &after.lines);
        let (mut distant, mut ambient) = (HashSet::<Handle>::new(), HashSet::<Handle>::new());
        for world in &after.worlds {
            let removed = changes
                .iter()
                .filter(|change| matches!(change, Change::Removed(line) if line.handle.document == world.document));
            let ids: Vec<u32> = removed.map(|change| change.line().handle.element).collect();
            let fates: Vec<String> = if ids.is_empty() {
                Vec::new()
            } else {
                self.page.call(world, "fates", json!({ "ids": ids })).await.unwrap_or_default()
            };
            for (id, fate) in ids.into_iter().zip(fates).filter(|(_, fate)| fate != "gone") {
                if fate == "distant" { &mut distant } else { &mut ambient }.insert(world.handle(id));
            }
        }
        let has_scrolled = after.scroll != before.scroll;
        let is_range_edge = |change: &Change| match change {
            Change::Removed(line) => distant.contains(&line.handle),
            Change::Added(line) => has_scrolled && !line.on_screen,
            _ => false,
        };
        changes.retain(|change| !is_range_edge(change));
        let count = changes.len();
        let acted_on = self.record.acted_on.as_ref().map(|line| line.handle);
        changes.retain(|change| {
            Some(change.line().handle) == acted_on
                || !(change.line().ambient || ambient.contains(&change.line().handle))
        });
        *unsaid = count - changes.len();
        Ok(changes)
    }

    pub fn report_happenings(&self, report: &mut Report) {
        let (tab, record) = (&self.page.tab, &self.record);
        let happenings = tab.memory().happenings_since(record.tick);
        for happening in happenings {
            match happening {
                Happening::NewTab { tab, url } => {
                    report.rows.push(format!(
                        "new tab {tab} {}; it is in the background, pass its tabId to use it",
                        address(&url)
                    ));
                    report.data["tabHandover"] = json!({ "tabId": tab, "url": url });
                }
                Happening::Download(download) => report.name_download(&download.name, &download.url),
                Happening::Refused(fault) => {
                    report.rows.push(format!("navigation stopped: {fault}"));
                    report.push_data("refused", json!(fault.to_string()));
                }
                Happening::Print => {
                    report
                        .rows
                        .push("it asks to print; no dialog was opened, and chrome_save_pdf saves the page".into());
                }
                Happening::FileChooser { .. } if report.data["files"].is_null() => {
                    report.rows.push("it asks for a file; give one with chrome_upload_file and the same index".into());
                }
                Happening::FileChooser { .. } => {}
            }
        }
        let live = tab.live();
        let caused = live
            .network
            .since(record.tick)
            .filter(|request| request.carries_content() && !record.ambient_requests.contains(&request.url));
        for (request, failure) in
            caused.clone().filter_map(|request| Some((request, request.failure()?))).take(MOST_PROBLEMS)
        {
            report.rows.push(format!(
                "request failed: {} {} {failure}",
                clipped(&request.method, 10),
                address(&request.url)
            ));
            report.push_data(
                "failedRequests",
                json!({ "url": request.url, "status": request.status, "error": request.error }),
            );
        }
        let thrown: Vec<String> = tab
            .memory()
            .console
            .messages
            .iter()
            .filter(|message| message.tick > record.tick && message.level == "exception")
            .map(|message| message.text.clone())
            .collect();
        for text in thrown.iter().take(MOST_PROBLEMS) {
            report
                .rows
                .push(format!("uncaught error: {}", quoted(&clipped(text.lines().next().unwrap_or_default(), 200))));
            report.push_data("errors", json!(text));
        }
        if let Some(dialog) = &live.dialog {
            report.rows.push(dialog.fault().to_string());
            (report.data["requiresDialogAction"], report.data["dialog"]) = (json!(true), dialog.data());
        } else if record.still_loading {
            report.rows.push("still loading; chrome_wait_for can wait for what you expect".into());
        }
        // A write that changed nothing on the page has happened all the same.
        let writes: Vec<&Request> =
            caused.filter(|request| request.method != "GET" && request.failure().is_none()).collect();
        if let Some(write) =
            writes.first().filter(|_| report.data["delta"]["unchanged"] == true && live.url == record.url)
        {
            let more = if writes.len() > 1 { format!(" and {} more", writes.len() - 1) } else { String::new() };
            report.rows.push(format!(
                "no change on the page; it sent {} {}{more}",
                clipped(&write.method, 10),
                address(&write.url)
            ));
        }
    }

    /// Waits for the response that the caller asked to see, among the requests since `tick`.
    pub async fn capture(&self, wanted: &CaptureNetwork, tick: u64, report: &mut Report) -> Outcome<()> {
        let page = self.page;
        let is_wanted = |request: &&Request| {
            request.is_answered()
                && holds_glob(&request.url, &wanted.url_pattern)
                && wanted.method.as_ref().is_none_or(|method| method.eq_ignore_ascii_case(&request.method))
                && (wanted.status_codes.is_empty()
                    || request.status.is_some_and(|status| wanted.status_codes.contains(&status)))
        };
        let found = page.tab.until(|live| live.network.since(tick).find(is_wanted).cloned());
        let found = if page.tab.has_dialog() { None } else { page.within(wanted.timeout_ms.into(), found).await? };
        let Some(request) = found else {
            report.rows.push(format!(
                "no response matched {} within {} ms",
                cited(&wanted.url_pattern),
                wanted.timeout_ms
            ));
            return Ok(());
        };
        let is_whole =
            |live: &crate::tab::Live| live.network.since(tick).all(|other| other.id != request.id || other.finished);
        page.wait_until(BODY_MS, is_whole).await?;
        let answer =
            page.send(request.session.as_deref(), "Network.getResponseBody", json!({ "requestId": request.id })).await;
        let body = answer.ok().filter(|answer| answer["base64Encoded"] != true).map(|answer| text_of(&answer["body"]));
        let shown =
            body.as_ref().map_or("(the body is binary or gone)".into(), |body| quoted(&clipped(body, LONGEST_BODY)));
        let status = request.status.map(|status| status.to_string()).or(request.error).unwrap_or_default();
        report.rows.push(format!("response: {status} {} {shown}", address(&request.url)));
        let data = body.map(|body| serde_json::from_str(&body).unwrap_or(Value::String(body)));
        report.data["networkResult"] =
            json!({ "url": request.url, "status": request.status, "mimeType": request.mime, "data": data });
        Ok(())
    }
}
