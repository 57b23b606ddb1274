//! Runs the calls that are about the browser, and finds the tab and the files for those that work in one page.

use std::rc::Rc;

use tabclaw_driver::Outcome;
use tabclaw_protocol::Reply;
use tabclaw_protocol::tools::{BrowserCall as Call, CaptureAction};
use tabclaw_protocol::wire::TabChange;

use crate::jobs::Running;
use crate::{bookmarks, chrome, demonstration, downloads, files, handoff, history, registry, strip, tabs};

pub async fn run(running: &Rc<Running>) -> Outcome<Reply> {
    match &running.job.call {
        Call::Navigate(asked) => Box::pin(tabs::navigate(running, asked)).await,
        Call::ListTabs(_) => tabs::list(running).await,
        Call::SwitchTab(asked) => tabs::switch(running, asked).await,
        Call::CloseTabs(asked) => tabs::close(running, asked).await,
        Call::Handoff(asked) => Box::pin(handoff::hand_over(running, asked)).await,
        Call::Demonstrate(asked) => Box::pin(demonstration::record(running, asked)).await,
        Call::HandleDownload(asked) => downloads::handle_download(running, asked).await,
        Call::MoveTab(asked) => strip::move_tabs(running, asked).await,
        Call::AttachTab(_) => strip::attach(running).await,
        Call::DetachTab(_) => strip::detach(running).await,
        Call::CreateGroup(asked) => strip::create_group(running, asked).await,
        Call::UpdateGroup(asked) => strip::update_group(running, asked).await,
        Call::ListGroups(asked) => strip::list_groups(running, asked).await,
        Call::Ungroup(asked) => strip::ungroup(running, asked).await,
        Call::CloseGroup(asked) => strip::close_group(running, asked).await,
        Call::History(asked) => history::search(running, asked).await,
        Call::SearchBookmarks(asked) => bookmarks::search(running, asked).await,
        Call::AddBookmark(asked) => bookmarks::add(running, asked).await,
        Call::DeleteBookmark(asked) => bookmarks::delete(running, asked).await,
        Call::Drain(asked) => running.drain(registry::tabs(), asked.stop).await,
        call => in_page(running, call).await,
    }
}

async fn in_page(running: &Rc<Running>, call: &Call) -> Outcome<Reply> {
    let attachments = &running.job.attachments;
    let files = match call {
        Call::Upload(asked) => files::gather(asked.source(), attachments).await?,
        Call::InsertMedia(asked) => files::gather(asked.source(), attachments).await?,
        Call::NetworkRequest(asked) => files::gather_form(asked.form_data.as_ref(), attachments).await?,
        _ => Vec::new(),
    };
    if let Call::Emulate(asked) = call {
        asked.timezone.as_deref().filter(|zone| !zone.is_empty()).map(chrome::check_time_zone).transpose()?;
    }
    let loading = async |in_background: bool| {
        let id = tabs::tab_for_address(running, false, &tabs::Placing::default()).await?;
        running.change(TabChange::Current(id));
        if !in_background {
            tabs::bring_forward(id).await?;
        }
        running.leaving_page(id).await
    };
    let page = match call {
        Call::Console(asked) if asked.url.is_some() => loading(asked.background).await?,
        Call::NetworkCapture(asked) if asked.action == CaptureAction::Start && asked.url.is_some() => {
            loading(true).await?
        }
        Call::NetworkRequest(asked) => match asked.tab_url.as_ref().filter(|_| running.job.named_tab.is_none()) {
            Some(pattern) => running.page(strip::tab_showing(running, pattern).await?).await?,
            None => running.own_page().await?,
        },
        _ => running.own_page().await?,
    };
    tabclaw_driver::tools::run(&page, call, &files).await
}
