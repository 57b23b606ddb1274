//! Page ids. Skills hard-code 1000, so that is always the agent's own tab, and never one of the person's.

use serde_json::{Value, json};
use tabclaw_link::toolset::{self, Calling, Offer, Tools, Toolset};
use tabclaw_protocol::{Fault, FaultKind};

use crate::declared::page_id;
use crate::tab::{Outcome, Tab, answer, report};

const OWN_PAGE: u64 = 1000;
/// Any other number is Chrome's id for a tab.
const LATER_PAGES: std::ops::Range<u64> = 1001..1100;

/// The session's tabs, the oldest first.
async fn held(tools: &dyn Tools) -> Outcome<Vec<Value>> {
    let listed = Tab { tools, id: None }.call("get_windows_and_tabs", json!({})).await?.data;
    let windows = listed["windows"].as_array().into_iter().flatten();
    let all = windows.flat_map(|window| window["tabs"].as_array().into_iter().flatten());
    let mut tabs: Vec<Value> = all.filter(|tab| tab["owner"] == "yours").cloned().collect();
    tabs.sort_by_key(|tab| tab["tabId"].as_u64());
    Ok(tabs)
}

fn id_at(position: usize, tab: &Value) -> Value {
    let id = OWN_PAGE + position as u64;
    if LATER_PAGES.contains(&id) { id.into() } else { tab["tabId"].clone() }
}

/// The id of a page that an action has opened.
pub async fn id_of(tools: &dyn Tools, tab: &Value) -> Option<Value> {
    tab.as_u64()?;
    let tabs = held(tools).await.ok()?;
    tabs.iter().position(|it| it["tabId"] == *tab).map(|at| id_at(at, &tabs[at]))
}

/// None for the agent's own tab.
pub async fn tab_of(tools: &dyn Tools, page: &Value) -> Outcome<Option<u64>> {
    match page.as_u64() {
        Some(id) if LATER_PAGES.contains(&id) => {
            let tab = held(tools).await?.get((id - OWN_PAGE) as usize).and_then(|tab| tab["tabId"].as_u64());
            let absent =
                || Fault::new(FaultKind::NoTab, format!("There is no page {id}"), "Take an id from list_pages");
            tab.map(Some).ok_or_else(absent)
        }
        id => Ok(id.filter(|id| *id != OWN_PAGE)),
    }
}

pub async fn list(tools: &dyn Tools) -> Outcome {
    let tabs = held(tools).await?;
    // A sub-agent's tab is not the session's current one.
    let own = Tab { tools, id: None }.viewport().await.ok().and_then(|viewport| viewport.tab);
    let page = |(at, tab): (usize, &Value)| {
        let is_own = own.map_or(tab["current"] == true, |own| tab["tabId"] == own);
        json!({ "id": if is_own { OWN_PAGE.into() } else { id_at(at, tab) }, "url": tab["url"], "title": tab["title"] })
    };
    let hint = tabs.is_empty().then_some("new_page or navigate_page opens page 1000");
    Ok(answer(json!({ "pages": tabs.iter().enumerate().map(page).collect::<Value>(), "hint": hint })))
}

pub async fn open(tab: &Tab<'_>, asked: &Value) -> Outcome {
    let before = held(tab.tools).await?;
    let done = tab.send("chrome_navigate", json!({ "url": asked["url"] })).await;
    let is_reused = before.iter().any(|it| it["tabId"] == done.data["tabId"]);
    let fields =
        json!({ "pageId": OWN_PAGE, "url": done.data["url"], "title": done.data["title"], "reused": is_reused });
    Ok(report(done, "success", fields))
}

pub async fn navigate(tab: &Tab<'_>, asked: &Value) -> Outcome {
    let done = tab.send("chrome_navigate", json!({ "url": asked["url"] })).await;
    let fields = json!({ "url": done.data["url"], "title": done.data["title"] });
    Ok(report(done, "success", fields))
}

/// Lets tools that take a `tabId` take a `pageId` instead.
pub struct WithPageIds<T>(pub T);

impl<T: Toolset> Toolset for WithPageIds<T> {
    fn offers(&self) -> Vec<Offer> {
        self.0.offers()
    }

    fn call<'a>(&'a self, name: &'a str, mut arguments: Value, tools: &'a dyn Tools) -> Calling<'a> {
        Box::pin(async move {
            let page = arguments.as_object_mut().and_then(|given| given.remove("pageId"));
            let named = async {
                let checked = Value::from(toolset::checked(name, &[page_id()], json!({ "pageId": page }))?);
                tab_of(tools, &checked["pageId"]).await
            };
            match named.await {
                Err(fault) => return fault.into(),
                Ok(Some(tab)) => arguments["tabId"] = tab.into(),
                Ok(None) => {}
            }
            self.0.call(name, arguments, tools).await
        })
    }
}
