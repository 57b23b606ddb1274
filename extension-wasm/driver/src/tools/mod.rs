//! A file for each family of tools. Each public function is one tool.

pub(crate) mod batch;
mod blanking;
mod bulk;
pub(crate) mod cdp;
mod checks;
pub(crate) mod computer;
pub(crate) mod console;
pub mod demonstration;
pub(crate) mod dialog;
mod drag;
mod dropdown;
pub(crate) mod emulate;
pub(crate) mod fill;
pub(crate) mod form;
pub(crate) mod grep;
pub mod handoff;
pub(crate) mod keyboard;
pub(crate) mod markdown;
mod media;
pub mod navigate;
pub(crate) mod overlay;
pub(crate) mod page_tools;
pub(crate) mod pdf;
pub(crate) mod performance;
pub(crate) mod pointer;
mod probe;
pub(crate) mod read;
pub(crate) mod request;
pub(crate) mod screenshot;
pub(crate) mod script;
pub(crate) mod scroll;
mod secret;
pub(crate) mod storage;
mod structure;
pub(crate) mod survey;
pub(crate) mod traffic;
mod typing;
pub(crate) mod undo;
pub(crate) mod upload;
pub(crate) mod wait;

use tabclaw_protocol::tools::BrowserCall as Call;
use tabclaw_protocol::{Blob, Fault, FaultKind, Reply};

use crate::{Outcome, Page};

/// Hands a call to its tool. A declared tool without a line here fails to compile.
///
/// `files` are those that the call uploads or sends.
pub async fn run(page: &Page, call: &Call, files: &[Blob]) -> Outcome<Reply> {
    // Boxing keeps each tool's state off the stack, and out of every other tool's future.
    macro_rules! tool {
        ($tool:path $(, $argument:expr)*) => {
            Box::pin($tool(page $(, $argument)*)).await
        };
    }
    match call {
        Call::Navigate(asked) => tool!(navigate::navigate, asked),
        Call::ReadDom(asked) => tool!(read::read_dom, asked),
        Call::SurveyPage(asked) => tool!(survey::survey, asked),
        Call::ReadStructure(asked) => tool!(structure::structure, asked),
        Call::ResultLinks(asked) => tool!(structure::result_links, asked),
        Call::LoginWall(asked) => tool!(structure::login_wall, asked),
        Call::Media(asked) => tool!(media::media, asked),
        Call::Grep(asked) => tool!(grep::grep, asked),
        Call::GetMarkdown(asked) => tool!(markdown::get_markdown, asked),
        Call::InspectMedia(asked) => tool!(screenshot::inspect_media, asked),
        Call::DropdownOptions(asked) => tool!(dropdown::dropdown_options, asked),
        Call::Console(asked) => tool!(console::console, asked),
        Call::Screenshot(asked) => tool!(screenshot::screenshot, asked),
        Call::WaitFor(asked) => tool!(wait::wait_for, asked),
        Call::Scroll(asked) => tool!(scroll::smart_scroll, asked),
        Call::ScrollUntilFound(asked) => tool!(scroll::scroll_until_found, asked),
        Call::Interact(asked) => tool!(pointer::interact, asked),
        Call::Fill(asked) => tool!(fill::fill, asked),
        Call::Keyboard(asked) => tool!(keyboard::keyboard, asked),
        Call::Batch(asked) => tool!(batch::batch_actions, asked),
        Call::FormPipeline(asked) => tool!(form::form_pipeline, asked),
        Call::Computer(asked) => tool!(computer::computer, asked),
        Call::DismissOverlay(asked) => tool!(overlay::dismiss_overlay, asked),
        Call::HandleDialog(asked) => tool!(dialog::handle_dialog, asked),
        Call::Upload(asked) => tool!(upload::upload_file, asked, files),
        Call::InsertMedia(asked) => tool!(upload::insert_media, asked, files),
        Call::Javascript(asked) => tool!(script::javascript, asked),
        Call::Storage(asked) => tool!(storage::storage, asked),
        Call::CdpExecute(asked) => tool!(cdp::cdp_execute, asked),
        Call::SavePdf(asked) => tool!(pdf::save_pdf, asked),
        Call::PageTools(asked) => tool!(page_tools::page_tools, asked),
        Call::StartTrace(asked) => tool!(performance::start_trace, asked),
        Call::StopTrace(asked) => tool!(performance::stop_trace, asked),
        Call::AnalyzeTrace(asked) => tool!(performance::analyze_insight, asked),
        Call::InterceptApi(asked) => tool!(traffic::intercept_api, asked),
        Call::NetworkCapture(asked) => tool!(traffic::network_capture, asked),
        Call::NetworkRequest(asked) => tool!(request::network_request, asked, files),
        Call::Probe(asked) => tool!(probe::probe, asked),
        Call::Emulate(asked) => tool!(emulate::emulate, asked, &page.tab.scripts.place),
        Call::Undo(_) => tool!(undo::undo),
        Call::ListTabs(_)
        | Call::SwitchTab(_)
        | Call::CloseTabs(_)
        | Call::MoveTab(_)
        | Call::AttachTab(_)
        | Call::DetachTab(_)
        | Call::Handoff(_)
        | Call::Demonstrate(_)
        | Call::HandleDownload(_)
        | Call::CreateGroup(_)
        | Call::UpdateGroup(_)
        | Call::ListGroups(_)
        | Call::Ungroup(_)
        | Call::CloseGroup(_)
        | Call::History(_)
        | Call::SearchBookmarks(_)
        | Call::AddBookmark(_)
        | Call::DeleteBookmark(_)
        | Call::Drain(_) => Err(needs_extension(call)),
    }
}

/// For a call that is about the browser, and not about one page.
pub fn needs_extension(call: &Call) -> Fault {
    let cause = format!("{} needs the extension, and this browser is driven without it", call.name());
    Fault::new(FaultKind::Unusable, cause, "Use the personal browser, or a managed one")
}
