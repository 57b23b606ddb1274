//! A notification on the desktop. The texts are arguments, which no shell or script reads as code.

use std::process::Stdio;

use tabclaw_protocol::text::cited;
use tokio::process::Command;

use super::{Failure, Message, SEND_TIME, fitted, markup};

const BODY: usize = 500;

pub(super) async fn send(message: &Message) -> Result<(), Failure> {
    let title = fitted(&message.title, 100, |_| None);
    let (program, arguments, body): (_, &[&str], _) = if cfg!(target_os = "macos") {
        let show = "display notification (item 2 of texts) with title (item 1 of texts)";
        ("osascript", &["-e", "on run texts", "-e", show, "-e", "end run", "--"], fitted(&message.text, BODY, |_| None))
    } else {
        // It reads markup and backslashes in the body.
        let escape = |letter| if letter == '\\' { Some("\\\\") } else { markup(letter) };
        ("notify-send", &["--app-name=Tabclaw", "--"], fitted(&message.text, BODY, escape))
    };
    let mut command = Command::new(program);
    command.args(arguments).args([title, body]).stdin(Stdio::null()).kill_on_drop(true);
    match tokio::time::timeout(SEND_TIME, command.output()).await {
        Ok(Ok(output)) if output.status.success() => Ok(()),
        Ok(Ok(output)) => {
            Err(format!("{program} failed: {}", cited(String::from_utf8_lossy(&output.stderr).trim())).into())
        }
        Ok(Err(error)) => Err(format!("{program} cannot be started: {error}").into()),
        Err(_) => Err(format!("{program} did not end").into()),
    }
}
