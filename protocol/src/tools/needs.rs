//! What the hub must know about a call before it runs: the addresses and files it names, the grant it needs, and its time.

use std::time::Duration;

use serde_json::Value;

use super::{BrowserCall, CaptureAction, Step};
use crate::consent::Grant;
use crate::declare::Effect;
use crate::probe::Probe;

const LONGEST_CALL: Duration = Duration::from_secs(600);
/// A handoff goes on past its `timeoutMs` while the person is at work, but not past this.
pub const LONGEST_HANDOFF: Duration = Duration::from_secs(3600);

impl BrowserCall {
    /// The addresses that the caller named. The gate checks each, and writes back its full form.
    pub fn addresses_mut(&mut self) -> Vec<&mut String> {
        let address = match self {
            Self::Navigate(go) if go.refresh || go.action.is_some() => None,
            Self::Navigate(go) => go.url.as_mut().filter(|url| !matches!(url.as_str(), "back" | "forward")),
            Self::Console(console) => console.url.as_mut(),
            Self::Upload(upload) => upload.file_url.as_mut(),
            Self::InsertMedia(media) => media.file_url.as_mut(),
            Self::AddBookmark(bookmark) => bookmark.url.as_mut(),
            Self::DeleteBookmark(bookmark) => bookmark.url.as_mut(),
            Self::NetworkCapture(capture) if capture.action == CaptureAction::Start => capture.url.as_mut(),
            Self::CdpExecute(command) => match command.params.get_mut("url") {
                Some(Value::String(url)) => Some(url),
                _ => None,
            },
            Self::NetworkRequest(request) => {
                let files = request.form_data.iter_mut().flat_map(|form| &mut form.files);
                return files.filter_map(|file| file.file_url.as_mut()).chain([&mut request.url]).collect();
            }
            _ => None,
        };
        address.into_iter().collect()
    }

    /// What the person must have granted for every site that the call touches.
    pub fn site_grant(&self) -> Grant {
        let debugs = matches!(self, Self::Probe(Probe::Debug { .. }));
        if debugs || self.effect() == Effect::Script { Grant::Script } else { Grant::Site }
    }

    /// What the person must have granted besides, for no one site.
    pub fn browser_grant(&self) -> Option<Grant> {
        match self {
            Self::History(_) => Some(Grant::History),
            Self::SearchBookmarks(_) | Self::AddBookmark(_) | Self::DeleteBookmark(_) => Some(Grant::Bookmarks),
            _ => None,
        }
    }

    /// The files that the hub reads for the call. The job's attachments come in this order.
    pub fn file_paths(&self) -> Vec<String> {
        match self {
            Self::Upload(upload) => upload.file_path.0.clone(),
            Self::InsertMedia(media) => media.file_path.0.clone(),
            Self::NetworkRequest(request) => request
                .form_data
                .iter()
                .flat_map(|form| &form.files)
                .filter_map(|file| file.file_path.clone())
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The tool's patience, plus the waits that the arguments ask for.
    pub fn deadline(&self) -> Duration {
        let asked_ms = match self {
            Self::Handoff(_) => return LONGEST_HANDOFF + LONGEST_CALL,
            Self::Demonstrate(asked) => return self.tool().patience + Duration::from_millis(asked.timeout_ms.into()),
            Self::Navigate(go) => go.timeout_ms.into(),
            Self::WaitFor(wait) => wait.timeout_ms.into(),
            Self::ScrollUntilFound(search) => search.timeout_ms.into(),
            Self::HandleDownload(download) => download.timeout_ms.into(),
            Self::Javascript(script) => u64::from(script.timeout_ms) + script.frame.as_ref().map_or(0, |_| 8000),
            Self::CdpExecute(command) => command.timeout_ms.into(),
            Self::NetworkRequest(request) => request.timeout.into(),
            Self::InterceptApi(wanted) => wanted.timeout_ms.into(),
            Self::AnalyzeTrace(wanted) => wanted.timeout_ms.into(),
            Self::PageTools(tool) => tool.timeout_ms.into(),
            Self::Computer(computer) => computer.timeout.into(),
            Self::Keyboard(keyboard) => u64::from(keyboard.delay) * keyboard.keys.len() as u64,
            Self::Interact(act) => {
                let capture = act.capture_network.as_ref().map_or(0, |capture| capture.timeout_ms);
                u64::from(capture + act.quiescence_timeout_ms) + u64::from(act.interval_ms) * act.points.len() as u64
            }
            Self::Batch(batch) => batch.actions.iter().map(asked_wait_ms).sum(),
            _ => 0,
        };
        (self.tool().patience + Duration::from_millis(asked_ms)).min(LONGEST_CALL)
    }
}

fn asked_wait_ms(step: &Step) -> u64 {
    let capture = step.capture_network.as_ref().map_or(0, |capture| capture.timeout_ms);
    u64::from(step.duration_ms.unwrap_or(0) + step.timeout_ms + capture + step.at.map_or(0, |_| 60_000))
}
