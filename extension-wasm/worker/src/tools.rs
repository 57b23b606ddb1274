//! Hands each call to its tool. A declared tool without a line here fails to compile.

use std::rc::Rc;

use tabclaw_driver::Outcome;
use tabclaw_driver::tools::*;
use tabclaw_protocol::Reply;
use tabclaw_protocol::tools::{BrowserCall as Call, CaptureAction};
use tabclaw_protocol::wire::TabChange;

use crate::jobs::Running;
use crate::{bookmarks, chrome, downloads, files, handoff, history, strip, tabs};

pub async fn run(running: &Rc<Running>) -> Outcome<Reply> {
    // Boxing keeps each tool's state off the stack, and out of every other tool's future.
    macro_rules! in_tab {
        ($tool:path $(, $argument:expr)*) => {
            Box::pin($tool(&*running.own_page().await? $(, $argument)*)).await
        };
    }
    let attachments = &running.job.attachments;
    match &running.job.call {
        Call::Navigate(asked) => Box::pin(tabs::navigate(running, asked)).await,
        Call::ListTabs(_) => tabs::list(running).await,
        Call::SwitchTab(asked) => tabs::switch(running, asked).await,
        Call::CloseTabs(asked) => tabs::close(running, asked).await,
        Call::Handoff(asked) => Box::pin(handoff::hand_over(running, asked)).await,
        Call::HandleDownload(asked) => downloads::handle_download(running, asked).await,
        Call::ReadDom(asked) => in_tab!(read::read_dom, asked),
        Call::SurveyPage(asked) => in_tab!(survey::survey, asked),
        Call::Grep(asked) => in_tab!(grep::grep, asked),
        Call::GetMarkdown(asked) => in_tab!(markdown::get_markdown, asked),
        Call::InspectMedia(asked) => in_tab!(screenshot::inspect_media, asked),
        Call::DropdownOptions(asked) => in_tab!(dropdown_options, asked),
        Call::Console(asked) if asked.url.is_some() => {
            let id = tabs::tab_for_address(running, false, &tabs::Placing::default()).await?;
            running.change(TabChange::Current(id));
            if !asked.background {
                tabs::bring_forward(id).await?;
            }
            Box::pin(console::console(&*running.leaving_page(id).await?, asked)).await
        }
        Call::Console(asked) => in_tab!(console::console, asked),
        Call::Screenshot(asked) => in_tab!(screenshot::screenshot, asked),
        Call::WaitFor(asked) => in_tab!(wait::wait_for, asked),
        Call::Scroll(asked) => in_tab!(scroll::smart_scroll, asked),
        Call::ScrollUntilFound(asked) => in_tab!(scroll::scroll_until_found, asked),
        Call::Interact(asked) => in_tab!(pointer::interact, asked),
        Call::Fill(asked) => in_tab!(fill::fill, asked),
        Call::Keyboard(asked) => in_tab!(keyboard::keyboard, asked),
        Call::Batch(asked) => in_tab!(batch::batch_actions, asked),
        Call::FormPipeline(asked) => in_tab!(form::form_pipeline, asked),
        Call::Computer(asked) => in_tab!(computer::computer, asked),
        Call::DismissOverlay(asked) => in_tab!(overlay::dismiss_overlay, asked),
        Call::Undo(_) => in_tab!(undo::undo),
        Call::HandleDialog(asked) => in_tab!(dialog::handle_dialog, asked),
        Call::Upload(asked) => in_tab!(upload::upload_file, asked, &files::gather(asked.source(), attachments).await?),
        Call::InsertMedia(asked) => {
            in_tab!(upload::insert_media, asked, &files::gather(asked.source(), attachments).await?)
        }
        Call::Javascript(asked) => in_tab!(script::javascript, asked),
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
        Call::Storage(asked) => in_tab!(storage::storage, asked),
        Call::CdpExecute(asked) => in_tab!(cdp::cdp_execute, asked),
        Call::Emulate(asked) => {
            asked.timezone.as_deref().filter(|zone| !zone.is_empty()).map(chrome::check_time_zone).transpose()?;
            in_tab!(emulate::emulate, asked, &chrome::own_file("main-world/place.js").await?)
        }
        Call::SavePdf(asked) => in_tab!(pdf::save_pdf, asked),
        Call::PageTools(asked) => in_tab!(page_tools::page_tools, asked),
        Call::StartTrace(asked) => in_tab!(performance::start_trace, asked),
        Call::StopTrace(asked) => in_tab!(performance::stop_trace, asked),
        Call::AnalyzeTrace(asked) => in_tab!(performance::analyze_insight, asked),
        Call::InterceptApi(asked) => in_tab!(traffic::intercept_api, asked),
        Call::NetworkCapture(asked) if asked.action == CaptureAction::Start && asked.url.is_some() => {
            let id = tabs::tab_for_address(running, false, &tabs::Placing::default()).await?;
            running.change(TabChange::Current(id));
            Box::pin(traffic::network_capture(&*running.leaving_page(id).await?, asked)).await
        }
        Call::NetworkCapture(asked) => in_tab!(traffic::network_capture, asked),
        Call::NetworkRequest(asked) => {
            let files = files::gather_form(asked.form_data.as_ref(), attachments).await?;
            let page = match asked.tab_url.as_ref().filter(|_| running.job.named_tab.is_none()) {
                Some(pattern) => running.page(strip::tab_showing(running, pattern).await?).await?,
                None => running.own_page().await?,
            };
            Box::pin(request::network_request(&page, asked, &files)).await
        }
    }
}
