//! The tab strip: moving tabs, taking and giving back the person's, and tab groups.

use std::rc::Rc;

use serde_json::{Value, json};
use tabclaw_driver::Outcome;
use tabclaw_engine::listing::{ROOM_BYTES, listed, mentions};
use tabclaw_engine::pattern::starts_like;
use tabclaw_engine::words::counted;
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::tools::{CloseGroup, CreateGroup, GroupColor, ListGroups, MoveTab, Ungroup, UpdateGroup};
use tabclaw_protocol::wire::TabChange;
use tabclaw_protocol::{Fault, FaultKind, Reply, TabId};

use crate::jobs::Running;
use crate::tabs::{self, address_of, check_named, heading, id_of};
use crate::{chrome, registry};

const LONGEST_TITLE: usize = 60;

pub async fn query(filter: Value) -> Outcome<Vec<Value>> {
    Ok(chrome::list("tabs.query", filter).await?.into_iter().filter(|tab| !tabs::is_own(tab)).collect())
}

fn busy(id: TabId) -> Fault {
    Fault::new(FaultKind::Unusable, format!("Another call is running in tab {id}"), "Call again when it has ended")
}

fn strip_refused(fault: Fault) -> Fault {
    Fault { next: "Check the ids with get_windows_and_tabs".into(), ..fault }
}

/// The tabs named, each once, or why nothing may be done with them.
async fn checked(running: &Running, ids: &[TabId]) -> Outcome<Vec<Value>> {
    let mut tabs: Vec<Value> = Vec::new();
    for id in ids {
        if tabs.iter().all(|tab| id_of(tab) != *id) {
            tabs.push(check_named(running, *id).await?);
        }
    }
    if tabs.is_empty() { Err(Fault::bad_arguments("tabIds is empty", "Name at least one tab")) } else { Ok(tabs) }
}

fn ids_of(tabs: &[Value]) -> Vec<TabId> {
    tabs.iter().map(id_of).collect()
}

pub async fn move_tabs(running: &Running, asked: &MoveTab) -> Outcome<Reply> {
    if asked.index < -1 {
        return Err(Fault::bad_arguments("index is below -1", "Give a position from 0, or -1 for the end"));
    }
    let mut named: Vec<TabId> = asked.tab_ids.iter().copied().chain(running.job.named_tab).collect();
    if named.is_empty() {
        named.push(running.tab().ok_or_else(Fault::no_tab)?);
    }
    let ids = ids_of(&checked(running, &named).await?);
    let move_to =
        |index: i32| chrome::call("tabs.move", &[json!(ids), json!({ "index": index, "windowId": asked.window_id })]);
    // Chrome moves them one by one, so those still to the left would push the others out of place.
    if ids.len() > 1 {
        move_to(-1).await.map_err(strip_refused)?;
    }
    move_to(asked.index).await.map_err(strip_refused)?;
    let moved = checked(running, &ids).await?;
    let rows =
        moved.iter().map(|tab| format!("tab {} is at {} in window {}", tab["id"], tab["index"], tab["windowId"]));
    let places =
        moved.iter().map(|tab| json!({ "tabId": tab["id"], "index": tab["index"], "windowId": tab["windowId"] }));
    Ok(Reply::new(listed(rows, ids.len(), ROOM_BYTES, "all were moved"), json!({ "tabs": places.collect::<Value>() })))
}

pub async fn attach(running: &Rc<Running>) -> Outcome<Reply> {
    let id =
        match running.job.named_tab {
            Some(id) => id,
            None => query(json!({ "active": true, "lastFocusedWindow": true })).await?.first().map(id_of).ok_or_else(
                || Fault::new(FaultKind::NoTab, "No tab is in front", "Pass a tabId from get_windows_and_tabs"),
            )?,
        };
    let tab = check_named(running, id).await?;
    if !running.job.holding.holds(id) && registry::known(id).is_some_and(|tab| tab.is_busy()) {
        return Err(busy(id));
    }
    let reply = tabs::switch(running, &tabclaw_protocol::tools::SwitchTab { tab_id: id, background: true }).await?;
    // From now on its console and requests are heard.
    if registry::known(id).is_none_or(|known| !known.is_attached()) {
        registry::lease(id, &address_of(&tab)).await?;
    }
    registry::known(id).inspect(|known| running.join_capture(known));
    Ok(reply)
}

pub async fn detach(running: &Running) -> Outcome<Reply> {
    let id = running.tab().ok_or_else(Fault::no_tab)?;
    let tab = check_named(running, id).await?;
    if running.job.holding.opened.contains(&id) {
        let _ = chrome::call("tabs.update", &[json!(id), json!({ "autoDiscardable": true })]).await;
        let _ = chrome::call("tabs.ungroup", &[json!(id)]).await;
    }
    registry::let_go(id).await;
    running.change(TabChange::GivenBack(id));
    let is_denied = running.without_denied(vec![&tab], |tab| address_of(tab)).await?.is_empty();
    let name = if is_denied { format!("tab {id}") } else { heading(&tab) };
    Ok(Reply::new(format!("{name}\nit stays open, and is the person's"), json!({ "tabId": id })))
}

/// The tab whose address starts like `pattern`: the session's own before the person's, and never another session's.
pub async fn tab_showing(running: &Running, pattern: &str) -> Outcome<TabId> {
    let job = &running.job;
    let mut ids = query(json!({})).await?;
    ids.retain(|tab| !pattern.is_empty() && starts_like(&address_of(tab), pattern));
    let free = ids.iter().map(id_of).filter(|id| !job.foreign_tabs.contains(id));
    let id = free.max_by_key(|id| (running.tab() == Some(*id), job.holding.holds(*id))).ok_or_else(|| {
        let cause = format!("No tab that this session may use matches {}", cited(pattern));
        Fault::new(FaultKind::NotFound, cause, "Open the site with chrome_navigate")
    })?;
    // The hub queued the call for the session's tab, which may be another.
    if registry::known(id).is_some_and(|tab| tab.is_busy()) { Err(busy(id)) } else { Ok(id) }
}

struct Group {
    facts: Value,
    tabs: Vec<TabId>,
}

impl Group {
    async fn get(id: &Value) -> Outcome<Self> {
        let facts = chrome::call("tabGroups.get", std::slice::from_ref(id)).await.map_err(|_| {
            Fault::new(FaultKind::NotFound, format!("There is no tab group {id}"), "See chrome_tab_group_list")
        })?;
        Ok(Self { facts, tabs: ids_of(&query(json!({ "groupId": id })).await?) })
    }

    fn is_foreign(&self, running: &Running) -> bool {
        self.tabs.iter().any(|tab| running.job.foreign_tabs.contains(tab))
    }

    /// Refuses a group that holds another session's tab.
    async fn checked(running: &Running, id: u32) -> Outcome<Self> {
        let group = Self::get(&json!(id)).await?;
        if group.is_foreign(running) {
            let cause = format!("Group {id} holds tabs of another session, so nothing was done");
            return Err(Fault::new(FaultKind::Refused, cause, "Name only your own groups"));
        }
        Ok(group)
    }

    fn described(&self, running: &Running) -> (String, Value) {
        let Self { facts, tabs } = self;
        let owner = match () {
            () if self.is_foreign(running) => "another-session's",
            () if tabs.iter().all(|tab| running.job.holding.holds(*tab)) => "yours",
            () => "person's",
        };
        let row = format!(
            "group {} {} {}{} {owner} in window {}, tabs{}",
            facts["id"],
            cited(facts["title"].as_str().unwrap_or_default()),
            facts["color"].as_str().unwrap_or_default(),
            if facts["collapsed"] == true { " collapsed" } else { "" },
            facts["windowId"],
            tabs.iter().map(|tab| format!(" {tab}")).collect::<String>()
        );
        let data = json!({
            "groupId": facts["id"], "title": facts["title"], "color": facts["color"], "collapsed": facts["collapsed"],
            "windowId": facts["windowId"], "tabIds": tabs, "owner": owner,
        });
        (row, data)
    }
}

async fn restyle(
    running: &Running,
    id: Value,
    (title, color, collapsed): (&Option<String>, Option<GroupColor>, Option<bool>),
) -> Outcome<Reply> {
    let title = title.as_ref().map(|title| clipped(title, LONGEST_TITLE));
    let style = json!({ "title": title, "color": color, "collapsed": collapsed });
    chrome::call("tabGroups.update", &[id.clone(), style]).await.map_err(strip_refused)?;
    let (row, data) = Group::get(&id).await?.described(running);
    Ok(Reply::new(row, data))
}

pub async fn create_group(running: &Running, asked: &CreateGroup) -> Outcome<Reply> {
    let tabs = checked(running, &asked.tab_ids).await?;
    let mut request = json!({ "tabIds": ids_of(&tabs) });
    match asked.group_id {
        Some(id) => request["groupId"] = Group::checked(running, id).await?.facts["id"].take(),
        None => {
            request["createProperties"]["windowId"] = asked.window_id.map_or(tabs[0]["windowId"].clone(), Into::into)
        }
    }
    let id = chrome::call("tabs.group", &[request]).await.map_err(strip_refused)?;
    restyle(running, id, (&asked.title, asked.color, asked.collapsed)).await
}

pub async fn update_group(running: &Running, asked: &UpdateGroup) -> Outcome<Reply> {
    Group::checked(running, asked.group_id).await?;
    if asked.title.is_none() && asked.color.is_none() && asked.collapsed.is_none() {
        return Err(Fault::bad_arguments("There is nothing to change", "Pass title, color or collapsed"));
    }
    restyle(running, asked.group_id.into(), (&asked.title, asked.color, asked.collapsed)).await
}

pub async fn list_groups(running: &Running, asked: &ListGroups) -> Outcome<Reply> {
    let (groups, tabs) = (chrome::list("tabGroups.query", json!({})).await?, query(json!({})).await?);
    let is_wanted = |facts: &Value| {
        asked.window_id.is_none_or(|window| facts["windowId"] == window)
            && asked.title.as_ref().is_none_or(|part| mentions(facts["title"].as_str().unwrap_or_default(), part))
    };
    let described = groups.into_iter().filter(is_wanted).map(|facts| {
        let tabs = tabs.iter().filter(|tab| tab["groupId"] == facts["id"]).map(id_of).collect();
        Group { facts, tabs }.described(running)
    });
    let (rows, groups): (Vec<_>, Vec<_>) = described.unzip();
    let text =
        if rows.is_empty() { "no groups".into() } else { listed(rows, groups.len(), ROOM_BYTES, "narrow with title") };
    Ok(Reply::new(text, json!({ "count": groups.len(), "groups": groups })))
}

pub async fn ungroup(running: &Running, asked: &Ungroup) -> Outcome<Reply> {
    let mut tabs = checked(running, &asked.tab_ids).await?;
    tabs.retain(|tab| tab["groupId"] != -1);
    if !tabs.is_empty() {
        chrome::call("tabs.ungroup", &[json!(ids_of(&tabs))]).await.map_err(strip_refused)?;
    }
    Ok(Reply::new(format!("ungrouped {}", counted(tabs.len(), "tab")), json!({ "tabIds": ids_of(&tabs) })))
}

pub async fn close_group(running: &Running, asked: &CloseGroup) -> Outcome<Reply> {
    tabs::close_these(running, &Group::checked(running, asked.group_id).await?.tabs).await
}
