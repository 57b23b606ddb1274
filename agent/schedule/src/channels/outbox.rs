//! Every message is a file until its channel has taken it, so a channel that is down loses nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tabclaw_link::{Home, home_fault, random_hex};
use tabclaw_protocol::{Fault, FaultKind};

use super::{Channels, Failure, Message, Recipient, send};
use crate::{now, store};

const FOLDER: &str = "outbox";
const MAX_WAITING: usize = 10_000;
const LONGEST_PAUSE_SECONDS: i64 = 900;
const LONGEST_ASKED_PAUSE_SECONDS: i64 = 86_400;

#[derive(Serialize, Deserialize)]
struct Letter {
    chat: Option<String>,
    message: Message,
    attempts: u32,
    not_before: i64,
    error: Option<String>,
    /// Later messages need not wait for it.
    is_passed: bool,
}

/// What one channel has not taken yet.
pub struct Backlog {
    pub count: usize,
    pub error: Option<String>,
}

/// Each channel's files, the oldest first.
fn queues(home: &Home) -> BTreeMap<String, Vec<PathBuf>> {
    let mut queues = BTreeMap::<String, Vec<PathBuf>>::new();
    for file in fs::read_dir(home.dir().join(FOLDER)).into_iter().flatten().flatten() {
        if let [_, channel, "json"] = Vec::from_iter(file.file_name().to_string_lossy().split('.'))[..] {
            queues.entry(channel.into()).or_default().push(file.path());
        }
    }
    queues.values_mut().for_each(|files| files.sort());
    queues
}

pub fn channels_in_use(home: &Home) -> Vec<String> {
    queues(home).into_keys().collect()
}

pub fn backlogs(home: &Home) -> BTreeMap<String, Backlog> {
    let error_in = |path: &PathBuf| store::read::<Letter>(path).map_or_else(|it| Some(it.cause), |it| it?.error);
    let backlog = |files: Vec<PathBuf>| Backlog { count: files.len(), error: files.iter().find_map(error_in) };
    queues(home).into_iter().map(|(channel, files)| (channel, backlog(files))).collect()
}

pub fn post(home: &Home, recipients: &[Recipient], message: &Message) -> Result<(), Fault> {
    for Recipient { channel, chat } in recipients {
        let folder = home.folder(FOLDER)?;
        if queues(home).get(channel).is_some_and(|files| files.len() >= MAX_WAITING) {
            let cause = format!("{MAX_WAITING} messages wait for the channel {channel}");
            return Err(Fault::new(FaultKind::TooLarge, cause, format!("Mend it, or empty {}", folder.display())));
        }
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        let (chat, message) = (chat.clone(), message.clone());
        let letter = Letter { chat, message, attempts: 0, not_before: 0, error: None, is_passed: false };
        store::write(&folder.join(format!("{time:020}-{}.{channel}.json", random_hex(4))), &letter)?;
    }
    Ok(())
}

/// Sends one channel's messages in order. `is_urgent` ends the pause after a failure. Gives the failures.
pub async fn deliver(home: &Home, name: &str, is_urgent: bool) -> Result<Vec<String>, Fault> {
    let lock_path = home.folder(home.run_dir())?.join(format!("outbox-{name}.lock"));
    let _turn = loop {
        match store::try_lock(&lock_path)? {
            Some(turn) => break turn,
            None => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    };
    let mut failures = Vec::new();
    for path in queues(home).remove(name).unwrap_or_default() {
        // A damaged file stays, and `backlogs` names it.
        let Ok(Some(mut letter)) = store::read::<Letter>(&path) else { continue };
        if is_urgent || letter.not_before <= now() {
            let file_name = path.file_name().unwrap_or_default().to_string_lossy();
            let id = file_name.split('.').next().unwrap_or_default();
            let sent = match Channels::load(home).and_then(|all| all.get(name).cloned()) {
                Ok(channel) => send(&channel, letter.chat.as_deref(), id, &letter.message).await,
                Err(fault) => Err(fault.cause.into()),
            };
            let Err(Failure { why, retry_after_seconds, is_own_fault }) = sent else {
                fs::remove_file(&path).map_err(|error| home_fault(format!("remove {}", path.display()), error))?;
                continue;
            };
            let pause = (1 << letter.attempts.min(20)).min(LONGEST_PAUSE_SECONDS);
            // The second that has begun does not count.
            letter.not_before = now() + 1 + pause.max(retry_after_seconds.min(LONGEST_ASKED_PAUSE_SECONDS));
            failures.push(format!("The channel {name} did not take a message, which is kept: {why}"));
            (letter.attempts, letter.error, letter.is_passed) = (letter.attempts + 1, Some(why), is_own_fault);
            store::write(&path, &letter)?;
        }
        if !letter.is_passed {
            break;
        }
    }
    Ok(failures)
}
