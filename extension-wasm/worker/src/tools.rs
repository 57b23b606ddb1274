//! Hands each call to its tool. A declared tool without a line here fails to compile.

use std::rc::Rc;

use tabclaw_driver::Outcome;
use tabclaw_driver::tools::*;
use tabclaw_protocol::Reply;
use tabclaw_protocol::tools::BrowserCall as Call;
use tabclaw_protocol::wire::TabChange;

use crate::jobs::Running;
use crate::{downloads, files, tabs};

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
        Call::HandleDownload(asked) => downloads::handle_download(running, asked).await,
        Call::ReadDom(asked) => in_tab!(read::read_dom, asked),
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
            Box::pin(console::console(&*running.page(id).await?, asked)).await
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
    }
}
