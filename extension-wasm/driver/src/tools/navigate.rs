//! `chrome_navigate`, once the tab is chosen.

use serde_json::json;
use tabclaw_engine::walls::wall_in;
use tabclaw_protocol::text::address;
use tabclaw_protocol::tools::{HistoryStep, Navigate};
use tabclaw_protocol::trail::{Input, Move};
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::undo::Undoable;
use crate::action::Action;
use crate::effects::Report;
use crate::stuck::Suspects;
use crate::tab::{Live, Stage, text_of};
use crate::view::Scope;
use crate::{Happening, Outcome, Page};

/// How long the old page's script may keep the tab from leaving.
const UNLOAD_MS: f64 = 2000.0;

/// How long a new tab's redirects are put to the gate, before the action that opened it goes on.
const FOLLOWING_MS: f64 = 5000.0;

pub enum Destination<'a> {
    Address(&'a str),
    History(HistoryStep),
    Reload,
}

impl<'a> Destination<'a> {
    pub fn of(asked: &'a Navigate) -> Outcome<Self> {
        Ok(match (asked.refresh, asked.action, asked.url.as_deref()) {
            (true, ..) => Self::Reload,
            (_, Some(step), _) => Self::History(step),
            (_, _, Some("back")) => Self::History(HistoryStep::Back),
            (_, _, Some("forward")) => Self::History(HistoryStep::Forward),
            (_, _, Some(url)) => Self::Address(url),
            _ => return Err(Fault::bad_arguments("chrome_navigate has nowhere to go", "Pass url, action or refresh")),
        })
    }
}

pub async fn navigate(page: &Page, asked: &Navigate) -> Outcome<Reply> {
    let destination = Destination::of(asked)?;
    let (from, outset) = (page.tab.url(), page.outset());
    let mut report = go(page, &destination, asked.timeout_ms).await?;
    let made = match destination {
        Destination::Address(url) => Move::of(Input::Open, url),
        Destination::History(HistoryStep::Back) => Move::of(Input::Back, ""),
        Destination::History(HistoryStep::Forward) => Move::of(Input::Forward, ""),
        Destination::Reload => Move::of(Input::Reload, ""),
    };
    page.note_move(&outset, made);
    if matches!(destination, Destination::Address(_)) && from != page.tab.url() && from != "about:blank" {
        page.remember(Undoable::Navigation);
    }
    if asked.dismiss_overlays && !page.tab.has_dialog() {
        report.rows.extend(super::overlay::clear_the_way(page).await?);
    }
    Ok(report.into())
}

/// Starts a new tab on the address that a link or script in the page at `source` meant to open.
pub async fn follow_link(page: &Page, url: &str, source: Option<&str>) -> Outcome<()> {
    let link = json!({ "url": url, "referrer": source.unwrap_or_default(), "referrerPolicy": "strictOriginWhenCrossOrigin", "transitionType": "link" });
    let tick = page.tab.memory().tick();
    page.within(FOLLOWING_MS, page.tab.debugger.send(None, "Page.navigate", link)).await?;
    page.tab.refusal_since(tick)
}

pub(crate) async fn go(page: &Page, destination: &Destination<'_>, timeout_ms: u32) -> Outcome<Report> {
    super::dialog::dismiss_leftover(page).await;
    let action = Action::new(page, None);
    let (tick, commits) = (action.record.tick, action.record.commits);
    let arrival = async {
        let deadline = page.own_time() + f64::from(timeout_ms);
        depart(page, destination, timeout_ms.into()).await?;
        page.await_page(deadline - page.own_time()).await
    };
    let arrival = arrival.await;
    let happenings = page.tab.memory().happenings_since(tick);
    let mut report = Report { rows: Vec::new(), data: json!({ "tabId": page.tab.id, "url": page.tab.url() }) };
    for happening in happenings {
        match happening {
            Happening::Refused(fault) if page.tab.live().commits == commits => {
                return Err(Fault {
                    cause: format!("The address redirects, and the tab stayed where it was. {}", fault.cause),
                    ..fault
                });
            }
            Happening::Download(download) => report.name_download(&download.name, &download.url),
            _ => {}
        }
    }
    match arrival {
        Ok(arrival) => {
            report.rows.insert(0, page.heading(&arrival.title, &arrival.url));
            report.data["title"] = json!(arrival.title);
            let status = page
                .tab
                .live()
                .network
                .since(tick)
                .find(|request| request.kind == "Document")
                .and_then(|request| request.status);
            report
                .rows
                .extend(status.filter(|status| *status >= 400).map(|status| format!("the server answered {status}")));
            report.data["status"] = json!(status);
            report.rows.extend(arrival.still_loading.then(|| "still loading".into()));
            if arrival.may_be_wall {
                page.view(&Scope::near(0)).await.iter().for_each(|view| report.name_wall(wall_in(&view.lines)));
            }
        }
        Err(fault) if fault.kind == FaultKind::DialogOpen => {
            report.rows.push(format!("tab {} {}\n{fault}", page.tab.id, address(&page.tab.url())));
            report.data["requiresDialogAction"] = json!(true);
        }
        Err(_) if !report.rows.is_empty() => {}
        Err(fault) => return Err(fault),
    }
    report.data["message"] = json!(report.rows.join("\n"));
    Ok(report)
}

async fn depart(page: &Page, destination: &Destination<'_>, timeout_ms: f64) -> Outcome<()> {
    let shown = page.tab.url();
    let destination = match (page.revive().await?, destination) {
        (true, Destination::Reload) => &Destination::Address(&shown),
        _ => destination,
    };
    let (commits, url) = (page.tab.live().commits, page.tab.url());
    let (method, params) = match destination {
        Destination::Address(url) => ("Page.navigate", json!({ "url": url })),
        Destination::Reload => ("Page.reload", json!({})),
        Destination::History(step) => {
            ("Page.navigateToHistoryEntry", json!({ "entryId": history_entry(page, *step).await? }))
        }
    };
    // The new page may need the old one's process, and once it is on its way no script there can be stopped.
    if url != "about:blank" {
        page.tab.stop_stuck(UNLOAD_MS, Suspects::Any).await;
    }
    page.tab.live_mut().lost.take_if(|fault| fault.kind == FaultKind::TabCrashed);
    let tick = page.tab.memory().tick();
    let sent = page.tab.debugger.send(None, method, params);
    let answer = page.within(timeout_ms, sent).await?.ok_or_else(|| page.give_up_fetching(timeout_ms))??;
    let has_arrived = |live: &Live| match answer["loaderId"].as_str() {
        Some(loader) => live.loader == loader,
        None => live.commits != commits || live.url != url || live.stage < Stage::Committed,
    };
    match (answer["errorText"].as_str(), destination) {
        (Some(error), Destination::Address(url)) => {
            // Chrome's error page is on its way, and must not be taken for the next call's page.
            page.wait_until(if error == "net::ERR_ABORTED" { 0.0 } else { UNLOAD_MS }, has_arrived).await?;
            return Err(unreachable(page, url, error, tick));
        }
        // No loader means a step within the document, which is over.
        (_, Destination::Address(_)) if answer["loaderId"].is_null() => return Ok(()),
        _ => {}
    }
    page.wait_until(UNLOAD_MS, has_arrived).await?;
    Ok(())
}

fn unreachable(page: &Page, url: &str, error: &str, tick: u64) -> Fault {
    let status = page.tab.live().network.since(tick).find_map(|request| request.status);
    let why = match (error, status) {
        ("net::ERR_NAME_NOT_RESOLVED", _) => "its name was not found".into(),
        ("net::ERR_CONNECTION_REFUSED", _) => "nothing is listening there".into(),
        ("net::ERR_INTERNET_DISCONNECTED", _) => "there is no network".into(),
        (_, Some(status)) => format!("the server answered {status} with no page"),
        _ if error.contains("CERT") || error.contains("SSL") => "its certificate is not trusted".into(),
        _ => "the request failed".into(),
    };
    Fault::new(
        FaultKind::Unreachable,
        format!("Could not load {}: {why} ({error})", address(url)),
        "Check the address, and that the site is up",
    )
}

async fn history_entry(page: &Page, step: HistoryStep) -> Outcome<serde_json::Value> {
    let history = page.send(None, "Page.getNavigationHistory", json!({})).await?;
    let current = history["currentIndex"].as_u64().unwrap_or_default() as usize;
    let wanted = if step == HistoryStep::Back { current.checked_sub(1) } else { Some(current + 1) };
    // The blank page that a new tab starts on is no place to go back to.
    let entry = wanted
        .and_then(|at| history["entries"].get(at))
        .filter(|entry| entry["url"] != "about:blank")
        .ok_or_else(|| {
            Fault::new(
                FaultKind::NotFound,
                format!("Tab {} has no page to go {} to", page.tab.id, step.word()),
                "Pass a url instead",
            )
        })?;
    page.guarded(page.caller.admit(Question::Visit { url: text_of(&entry["url"]) })).await??;
    Ok(entry["id"].clone())
}
