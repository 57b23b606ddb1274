//! Opening, listing, showing and closing tabs.

use std::rc::Rc;

use serde_json::{Value, json};
use tabclaw_driver::tools::navigate::{self, Destination};
use tabclaw_driver::{Caller, Outcome};
use tabclaw_engine::pattern::starts_like;
use tabclaw_engine::snapshot::BUDGET_BYTES;
use tabclaw_engine::words::counted;
use tabclaw_protocol::text::{address, cited, clipped};
use tabclaw_protocol::tools::{CloseTabs, GroupColor, Navigate, SwitchTab};
use tabclaw_protocol::wire::{EXTENSION_ID, Question, TabChange};
use tabclaw_protocol::{Fault, FaultKind, Reply, TabId};

use crate::jobs::Running;
use crate::{chrome, handoff, registry, strip};

/// How long a page may hold up its tab's closing.
const CLOSING_MS: f64 = 3000.0;

/// Where a new tab goes.
#[derive(Default)]
pub struct Placing<'a> {
    pub window: Option<u32>,
    /// Width and height.
    pub new_window: Option<(u32, u32)>,
    pub ungrouped: bool,
    pub title: Option<&'a str>,
    pub color: Option<GroupColor>,
}

pub fn own_origin() -> String {
    format!("chrome-extension://{EXTENSION_ID}")
}

/// To tools, the extension's own pages do not exist.
pub fn is_own(tab: &Value) -> bool {
    ["url", "pendingUrl"].iter().filter_map(|name| tab[name].as_str()).any(|url| url.starts_with(&own_origin()))
}

pub async fn get(id: TabId) -> Outcome<Value> {
    chrome::call("tabs.get", &[json!(id)]).await.ok().filter(|tab| !is_own(tab)).ok_or_else(|| Fault::tab_closed(id))
}

pub fn id_of(tab: &Value) -> TabId {
    TabId(tab["id"].as_u64().unwrap_or_default() as u32)
}

pub fn address_of(tab: &Value) -> String {
    ["url", "pendingUrl"]
        .iter()
        .filter_map(|name| tab[name].as_str())
        .find(|url| !url.is_empty())
        .unwrap_or("about:blank")
        .into()
}

pub fn heading(tab: &Value) -> String {
    format!("tab {} {} {}", tab["id"], cited(tab["title"].as_str().unwrap_or_default()), address(&address_of(tab)))
}

/// Another of the session's own tabs, whose window and group a new one shares.
async fn companion(running: &Running, other_than: Option<TabId>) -> Option<Value> {
    for id in running.holding().opened.into_iter().rev().filter(|id| Some(*id) != other_than).take(5) {
        if let Some(tab) = get(id).await.ok().filter(|tab| tab["groupId"].as_i64() > Some(0)) {
            return Some(tab);
        }
    }
    None
}

/// Opens a blank tab behind the person's.
pub async fn open(running: &Running, placing: &Placing<'_>) -> Outcome<TabId> {
    let in_new_window = async |(width, height): (u32, u32)| {
        let window = json!({ "url": "about:blank", "focused": false, "width": width, "height": height });
        let mut made = chrome::call("windows.create", &[window]).await?;
        // A size on Chrome's command line wins over the one asked for.
        if made["width"] != width {
            chrome::call("windows.update", &[made["id"].clone(), json!({ "width": width, "height": height })]).await?;
        }
        Outcome::Ok(made["tabs"][0].take())
    };
    let window = match placing.window {
        Some(window) => json!(window),
        None => companion(running, None).await.map_or(Value::Null, |mut tab| tab["windowId"].take()),
    };
    let tab = match placing.new_window {
        Some(size) => in_new_window(size).await?,
        None => {
            match chrome::call("tabs.create", &[json!({ "url": "about:blank", "active": false, "windowId": window })])
                .await
            {
                // Chrome may be running with no window open.
                Err(_) if placing.window.is_none() => in_new_window((1280, 800)).await?,
                created => created
                    .map_err(|fault| Fault::bad_arguments(fault.cause, "Take a windowId from get_windows_and_tabs"))?,
            }
        }
    };
    let id = id_of(&tab);
    running.change(TabChange::Opened(id));
    // Chrome would otherwise free the memory of a tab that nobody has looked at.
    drop(chrome::call("tabs.update", &[json!(id), json!({ "autoDiscardable": false })]));
    join_group(running, id, placing).await;
    Ok(id)
}

/// Some windows have no groups, and a tab works as well outside one.
pub async fn join_group(running: &Running, id: TabId, placing: &Placing<'_>) {
    let Some(tab) = get(id).await.ok().filter(|_| !placing.ungrouped) else { return };
    let own_group = |tab: &Value| tab["groupId"].as_i64().filter(|group| *group > 0);
    let is_restyled = placing.title.is_some() || placing.color.is_some();
    let beside = companion(running, Some(id)).await.filter(|other| other["windowId"] == tab["windowId"]);
    let existing =
        beside.as_ref().and_then(own_group).or(own_group(&tab).filter(|_| running.job.holding.opened.contains(&id)));
    let request = match existing {
        Some(group) => json!({ "tabIds": [id], "groupId": group }),
        None => json!({ "tabIds": [id], "createProperties": { "windowId": tab["windowId"] } }),
    };
    let Ok(group) = chrome::call("tabs.group", &[request]).await else { return };
    if existing.is_none() || is_restyled {
        let title =
            placing.title.or(existing.is_none().then_some(running.job.label.as_str())).map(|title| clipped(title, 60));
        let color = placing.color.or(existing.is_none().then_some(GroupColor::Blue));
        let _ = chrome::call("tabGroups.update", &[group, json!({ "title": title, "color": color })]).await;
    }
}

pub async fn bring_forward(id: TabId) -> Outcome<()> {
    let tab = chrome::call("tabs.update", &[json!(id), json!({ "active": true })]).await?;
    chrome::call("windows.update", &[tab["windowId"].clone(), json!({ "focused": true })]).await.map(drop)
}

/// The tab in which an address is to be loaded. The person's own is replaced only if the caller names it.
pub async fn tab_for_address(running: &Running, wants_new: bool, placing: &Placing<'_>) -> Outcome<TabId> {
    let own = running.job.holding.current.filter(|tab| running.job.holding.opened.contains(tab));
    let Some(id) = running.job.named_tab.or(own).filter(|_| !wants_new) else { return open(running, placing).await };
    handoff::check(id)?;
    if registry::known(id).is_none_or(|tab| !tab.is_attached()) {
        let tab = match get(id).await {
            Err(_) if running.job.named_tab.is_none() => return open(running, placing).await,
            tab => tab?,
        };
        // The debugger cannot attach to a browser page, and must not see a closed one.
        if running.admit(Question::Peek { url: address_of(&tab) }).await.is_err() {
            return open(running, placing).await;
        }
    }
    if (placing.title.is_some() || placing.color.is_some()) && running.job.holding.opened.contains(&id) {
        join_group(running, id, placing).await;
    }
    Ok(id)
}

pub async fn navigate(running: &Rc<Running>, asked: &Navigate) -> Outcome<Reply> {
    let has_size = asked.width.is_some() || asked.height.is_some();
    let placing = Placing {
        window: asked.window_id,
        new_window: (asked.new_window || has_size).then(|| (asked.width.unwrap_or(1280), asked.height.unwrap_or(720))),
        ungrouped: !asked.auto_group,
        title: asked.group_title.as_deref(),
        color: asked.group_color,
    };
    let wants_new =
        asked.new_tab || placing.new_window.is_some() || (placing.window.is_some() && running.job.named_tab.is_none());
    let id = match Destination::of(asked)? {
        Destination::Address(_) => tab_for_address(running, wants_new, &placing).await?,
        _ => running.tab().ok_or_else(Fault::no_tab)?,
    };
    let page = running.leaving_page(id).await?;
    running.change(TabChange::Current(id));
    if !asked.background {
        bring_forward(id).await?;
    }
    let mut reply = navigate::navigate(&page, asked).await?;
    if running.wants_data() {
        reply.data["windowId"] = get(id).await?["windowId"].take();
    }
    Ok(reply)
}

pub async fn list(running: &Running) -> Outcome<Reply> {
    let windows = chrome::call("windows.getAll", &[json!({ "populate": true })]).await?;
    let groups = chrome::call("tabGroups.query", &[json!({})]).await.unwrap_or_default();
    let (holding, mut rows, mut listed, mut spent, mut count) = (&running.job.holding, Vec::new(), Vec::new(), 0, 0);
    let mut left_out = 0;
    let tabs_of = |window: &'_ Value| window["tabs"].as_array().cloned().unwrap_or_default();
    let windows: Vec<&Value> =
        windows.as_array().into_iter().flatten().filter(|it| !tabs_of(it).iter().all(is_own)).collect();
    let open = running.without_denied(windows.iter().flat_map(|it| tabs_of(it)).collect(), address_of).await?;
    for window in windows {
        rows.push(format!("window {}{}", window["id"], if window["focused"] == true { " focused" } else { "" }));
        let mut tabs = Vec::new();
        for mut tab in tabs_of(window).into_iter().filter(|tab| !is_own(tab)) {
            let id = id_of(&tab);
            let is_denied = open.iter().all(|other| id_of(other) != id);
            if is_denied || handoff::check(id).is_err() {
                let title = if is_denied { "(a site that is denied to agents)" } else { "(with the person)" };
                (tab["title"], tab["url"]) = (json!(title), json!("about:blank"));
            }
            let tab = &tab;
            let owner = match () {
                () if holding.holds(id) => "yours",
                () if running.job.foreign_tabs.contains(&id) => "another-session's",
                () => "person's",
            };
            let marks = [
                (holding.current == Some(id), " current"),
                (tab["active"] == true, " active"),
                (tab["discarded"] == true, " discarded"),
            ];
            let marks: String = marks.iter().filter(|(holds, _)| *holds).map(|(_, word)| *word).collect();
            let title = cited(tab["title"].as_str().unwrap_or_default());
            let group = groups.as_array().into_iter().flatten().find(|group| group["id"] == tab["groupId"]);
            let group = group
                .map(|group| format!(" group={}", cited(group["title"].as_str().unwrap_or_default())))
                .unwrap_or_default();
            let row = format!(" tab {id} {title} {} {owner}{marks}{group}", clipped(&address(&address_of(tab)), 120));
            spent += row.len();
            if spent < BUDGET_BYTES || holding.holds(id) || tab["active"] == true {
                rows.push(row)
            } else {
                left_out += 1
            }
            tabs.push(json!({
                "tabId": id, "url": address_of(tab), "title": tab["title"], "active": tab["active"], "status": tab["status"],
                "discarded": tab["discarded"], "groupId": tab["groupId"], "owner": owner, "current": holding.current == Some(id),
            }));
        }
        count += tabs.len();
        let bounds = json!({ "left": window["left"], "top": window["top"], "width": window["width"], "height": window["height"] });
        listed.push(json!({ "windowId": window["id"], "focused": window["focused"], "state": window["state"], "bounds": bounds, "tabs": tabs }));
    }
    rows.extend((left_out > 0).then(|| {
        format!(
            "~ {} of the person's; `tabclaw call get_windows_and_tabs --json` lists all",
            counted(left_out, "more tab")
        )
    }));
    rows.extend(rows.is_empty().then(|| "no window is open".into()));
    Ok(Reply::new(rows.join("\n"), json!({ "windowCount": listed.len(), "tabCount": count, "windows": listed })))
}

pub async fn switch(running: &Running, asked: &SwitchTab) -> Outcome<Reply> {
    let tab = check_named(running, asked.tab_id).await?;
    running.admit(Question::Visit { url: address_of(&tab) }).await?;
    running.change(TabChange::Current(asked.tab_id));
    if !asked.background {
        bring_forward(asked.tab_id).await?;
    }
    let data =
        json!({ "tabId": asked.tab_id, "windowId": tab["windowId"], "url": address_of(&tab), "title": tab["title"] });
    Ok(Reply::new(format!("{}\nthis session works in it now", heading(&tab)), data))
}

/// Refuses a tab that is closed, another session's, or handed to the person.
pub async fn check_named(running: &Running, id: TabId) -> Outcome<Value> {
    handoff::check(id)?;
    if running.job.foreign_tabs.contains(&id) {
        return Err(Fault::new(
            FaultKind::Refused,
            format!("Tab {id} belongs to another session, so nothing was done"),
            "Name only your own tabs",
        ));
    }
    get(id).await
}

async fn tabs_to_close(running: &Running, asked: &CloseTabs) -> Outcome<Vec<TabId>> {
    let (job, holding) = (&running.job, &running.job.holding);
    let mut ids: Vec<TabId> = asked.tab_ids.iter().copied().chain(job.named_tab).collect();
    for id in &ids {
        check_named(running, *id).await?;
    }
    if let Some(pattern) = &asked.url {
        let all = running.without_denied(strip::query(json!({})).await?, address_of).await?;
        let matching = all.iter().filter(|tab| starts_like(&address_of(tab), pattern)).map(id_of);
        let (own, theirs): (Vec<_>, Vec<_>) = matching
            .filter(|id| !job.foreign_tabs.contains(id))
            .partition(|id| asked.confirm || holding.opened.contains(id));
        if own.is_empty() {
            let next = if theirs.is_empty() {
                "See get_windows_and_tabs".into()
            } else {
                format!("It matches {} of the person's; confirm: true closes those", counted(theirs.len(), "tab"))
            };
            return Err(Fault::new(
                FaultKind::NotFound,
                format!("No tab of this session matches {}", cited(pattern)),
                next,
            ));
        }
        ids.extend(own);
    }
    if asked.all_managed_groups {
        ids.extend(&holding.opened);
    } else if ids.is_empty() {
        let current = holding.current.ok_or_else(Fault::no_tab)?;
        if !holding.opened.contains(&current) && !asked.confirm {
            return Err(Fault::new(
                FaultKind::Refused,
                format!("Tab {current} is one that the person opened"),
                "Pass its tabId, or confirm: true, to close it",
            ));
        }
        ids.push(current);
    }
    ids.sort_unstable();
    ids.dedup();
    Ok(ids)
}

pub async fn close(running: &Running, asked: &CloseTabs) -> Outcome<Reply> {
    close_these(running, &tabs_to_close(running, asked).await?).await
}

pub async fn close_these(running: &Running, ids: &[TabId]) -> Outcome<Reply> {
    ids.iter().try_for_each(|id| handoff::check(*id))?;
    let closing = futures_util::future::join_all(ids.iter().map(|id| async {
        if let Some(tab) =
            registry::known(*id).filter(|tab| tab.is_attached() && running.job.holding.opened.contains(id))
        {
            tab.agree_to_leave();
        }
        chrome::call("tabs.remove", &[json!(*id)]).await
    }));
    futures_util::future::select(Box::pin(closing), Box::pin(chrome::sleep(CLOSING_MS))).await;
    let (mut closed, mut open) = (Vec::new(), Vec::new());
    for id in ids {
        if get(*id).await.is_ok() { &mut open } else { &mut closed }.push(*id);
    }
    closed.iter().for_each(|id| running.change(TabChange::Gone(*id)));
    let named = |ids: &[TabId]| ids.iter().map(|id| format!(" {id}")).collect::<String>();
    let mut reply = Reply::new(
        format!(
            "closed {}{}",
            counted(closed.len(), "tab"),
            if closed.is_empty() { String::new() } else { format!(":{}", named(&closed)) }
        ),
        json!({ "closedCount": closed.len(), "closedTabIds": closed }),
    );
    if !open.is_empty() {
        let fault = Fault::new(
            FaultKind::DialogOpen,
            format!("Still open, asking whether to leave:{}", named(&open)),
            "Answer with chrome_handle_dialog and that tabId, or leave it to the person",
        );
        (reply.text, reply.fault) = (format!("{}\n{fault}", reply.text), Some(fault));
    }
    Ok(reply)
}
