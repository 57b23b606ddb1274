//! Claw Agent's general tools, under its names and with its result fields. Each is made of the hub's tools.

mod acting;
mod declared;
mod pages;
mod reading;
mod snapshot;
mod tab;

use serde_json::Value;
use tabclaw_link::toolset::{self, Calling, Offer, Tools, Toolset};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use declared::{Tool, declarations};
pub use pages::WithPageIds;
use tab::{Outcome, Tab};

pub struct Claw;

impl Toolset for Claw {
    fn offers(&self) -> Vec<Offer> {
        declarations().iter().map(|it| Offer::new(it.name, it.about, &it.params)).collect()
    }

    fn call<'a>(&'a self, name: &'a str, arguments: Value, tools: &'a dyn Tools) -> Calling<'a> {
        Box::pin(async move { run(name, arguments, tools).await.unwrap_or_else(Reply::from) })
    }
}

async fn run(name: &str, arguments: Value, tools: &dyn Tools) -> Outcome {
    let unknown = || Fault::new(FaultKind::UnknownTool, format!("There is no tool {}", cited(name)), "Check its name");
    let declared = declarations().into_iter().find(|it| it.name == name).ok_or_else(unknown)?;
    let asked = &Value::from(toolset::checked(name, &declared.params, arguments)?);
    let tab = &Tab { tools, id: pages::tab_of(tools, &asked["pageId"]).await? };
    match declared.tool {
        Tool::ListPages => pages::list(tools).await,
        Tool::NewPage => pages::open(tab, asked).await,
        Tool::Navigate => pages::navigate(tab, asked).await,
        Tool::Snapshot => snapshot::take(tab, asked).await,
        Tool::Screenshot => reading::screenshot(tab).await,
        Tool::Click if asked["doubleClick"] == true => acting::point_at(tab, asked, "double_click").await,
        Tool::Click => acting::point_at(tab, asked, "click").await,
        Tool::Hover => acting::point_at(tab, asked, "hover").await,
        Tool::Drag => acting::drag(tab, asked).await,
        Tool::ClickText => acting::click_text(tab, asked).await,
        Tool::Type => acting::enter(tab, asked, &asked["text"], false).await,
        Tool::Fill => acting::enter(tab, asked, &asked["value"], true).await,
        Tool::Scroll(direction) => acting::scroll(tab, direction).await,
        Tool::Evaluate => acting::evaluate(tab, asked).await,
        Tool::Links => reading::links(tab, asked).await,
        Tool::Wait => reading::wait(tab, asked).await,
        Tool::Dismiss => acting::dismiss(tab).await,
        Tool::PageText => reading::page_text(tab).await,
        Tool::LoginWall => reading::login_wall(tab).await,
        Tool::Media(action) => acting::media(tab, action).await,
    }
}
