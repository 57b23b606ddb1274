//! The `android_` tools.

mod apps;
mod clipboard;
mod entering;
mod fill;
mod keys;
mod notifications;
mod open;
mod picture;
mod press;
mod read;
mod scroll;
mod system;
pub mod webview;

pub use system::list_devices;
use tabclaw_protocol::android::DeviceCall;
use tabclaw_protocol::{Blob, Fault, Reply};

use crate::Phone;

type Outcome<T = Reply> = Result<T, Fault>;

impl Phone<'_> {
    /// `attachments` holds the file that the call names, if it names one.
    pub async fn run(&mut self, call: &DeviceCall, attachments: &[Blob]) -> Outcome {
        // Only the very next call may lean on a dump.
        let acted = self.memory.acted.take();
        let surveyed = self.memory.surveyed;
        let reply = match call {
            DeviceCall::ListDevices(_) => Err(Fault::bad_arguments("The list is the server's", "Name no device")),
            DeviceCall::ReadScreen(asked) => self.read(asked).await,
            DeviceCall::SurveyScreen(asked) => self.survey(&asked.words, acted).await,
            DeviceCall::WaitForScreen(asked) => self.wait(asked).await,
            DeviceCall::Tap(asked) => self.tap(asked).await,
            DeviceCall::SendMessage(_) => self.send_message().await,
            DeviceCall::Type(asked) => self.fill(asked.index, &asked.text.0, asked.clear).await,
            DeviceCall::Key(asked) => self.key(asked).await,
            DeviceCall::ScrollScreen(asked) => self.scroll(asked).await,
            DeviceCall::Swipe(asked) => self.swipe(asked).await,
            DeviceCall::Open(asked) => self.open(asked).await,
            DeviceCall::ComposeEmail(asked) => self.compose_email(asked).await,
            DeviceCall::ListApps(asked) => self.list_apps(asked).await,
            DeviceCall::Picture(asked) => self.screenshot(asked).await,
            DeviceCall::Clipboard(asked) => self.clipboard(asked).await,
            DeviceCall::Notifications(asked) => self.notifications(asked).await,
            DeviceCall::Transfer(asked) => self.transfer(asked, attachments).await,
            DeviceCall::Shell(asked) => self.shell(asked).await,
            DeviceCall::WebView(asked) => self.open_webview(asked).await,
        };
        self.memory.surveyed.take_if(|since| Some(*since) == surveyed);
        reply
    }
}
