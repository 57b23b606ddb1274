//! A Telegram bot that takes goals from the listed chats, one at a time.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabclaw_link::Home;
use tabclaw_protocol::Fault;

use crate::channels::web::ask_telegram;
use crate::channels::{Channel, Channels, Failure, Message, Recipient, outbox};
use crate::jobs::{DEFAULT_SECONDS, Job};
use crate::runs::Runs;
use crate::scheduler::Log;
use crate::{now, store};

const POLL_SECONDS: u64 = 50;
const PAUSE_AFTER_FAILURE_SECONDS: i64 = 30;
/// What was asked while the machine was off may no longer be wanted.
const STALE_SECONDS: i64 = 3600;
/// After a quiet week Telegram numbers its updates afresh, and it keeps none for more than a day.
const OFFSET_HOLDS_SECONDS: i64 = 2 * 86_400;
const HELP: &str = "Send a task, like: on example.com, search for tea. Whatever needs an approval is refused.";

#[derive(Default, Serialize, Deserialize)]
struct Place {
    /// The token's public part.
    bot: String,
    offset: i64,
    time: i64,
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        fault.to_string().into()
    }
}

/// Takes one message, or waits until the poll ends.
pub async fn listen(home: Home, channel: String, log: Log) {
    if let Err(failure) = take_one(&home, &channel, log).await {
        log(&format!("The bot {channel} cannot take tasks: {}", failure.why));
        let pause = failure.retry_after_seconds.clamp(PAUSE_AFTER_FAILURE_SECONDS, STALE_SECONDS);
        tokio::time::sleep(Duration::from_secs(pause.unsigned_abs())).await;
    }
}

async fn take_one(home: &Home, name: &str, log: Log) -> Result<(), Failure> {
    // No job's name has a dot.
    let job_name = format!("{name}.task");
    let runs = Runs::of(home, &job_name)?;
    runs.finish().await?;
    let current = || Channels::load(home)?.get(name).cloned();
    let (channel, path) = (current()?, home.folder("schedule")?.join(format!("{name}.bot.json")));
    let bot = channel.text("token").split(':').next().unwrap_or_default().to_owned();
    let place = store::read::<Place>(&path)?.filter(|it| it.bot == bot && now() - it.time < OFFSET_HOLDS_SECONDS);
    let offset = place.unwrap_or_default().offset;
    let asked = json!({ "offset": offset, "timeout": POLL_SECONDS, "allowed_updates": ["message"] });
    let updates = ask_telegram(&channel, "getUpdates", &asked, Duration::from_secs(POLL_SECONDS + 20)).await?;
    // The list may have changed during the poll.
    let (channel, mut last, mut task) = (current()?, None, None);
    for update in updates.as_array().into_iter().flatten() {
        last = update["update_id"].as_i64();
        let Some(chat) = update["message"]["chat"]["id"].as_i64().map(|chat| chat.to_string()) else { continue };
        if channel.list("tasks_from").contains(&chat) {
            task = Some((chat, &update["message"]));
            break;
        }
        log(&format!("The bot {name} ignored chat {chat}, which is not in tasks_from"));
    }
    let Some(last) = last else { return Ok(()) };
    // Written first, so that a crash can never lead to a task being done twice.
    store::write(&path, &Place { bot, offset: last.saturating_add(1), time: now() })?;
    let Some((chat, message)) = task else { return Ok(()) };
    let sender = vec![Recipient { channel: name.into(), chat: Some(chat) }];
    match goal_in(message) {
        Ok(goal) => drop(runs.start(&job(home, &channel, goal)?, sender)?),
        Err(why) => {
            let (title, text) = ("Not run".into(), why.into());
            outbox::post(home, &sender, &Message { title, text, success: false, time: now(), result: Value::Null })?;
        }
    }
    Ok(())
}

fn goal_in(message: &Value) -> Result<&str, &'static str> {
    let text = message["text"].as_str().unwrap_or_default().trim();
    // In a group, a bot is shown only commands.
    let goal = match text.split_once(char::is_whitespace) {
        Some((command, goal)) if command == "/run" || command.starts_with("/run@") => goal.trim(),
        _ => text,
    };
    if goal.is_empty() || goal.starts_with('/') {
        Err(HELP)
    } else if !message["forward_origin"].is_null() || !message["via_bot"].is_null() {
        Err("A forwarded message is somebody else's words. Type the task yourself.")
    } else if message["date"].as_i64().is_none_or(|sent| sent < now() - STALE_SECONDS) {
        Err("The task is over an hour old. Send it again if you still want it.")
    } else {
        Ok(goal)
    }
}

fn job(home: &Home, channel: &Channel, goal: &str) -> Result<Job, Fault> {
    let words = ["run"].into_iter().chain(channel.list("options").iter().map(String::as_str)).chain(["--", goal]);
    // Files in the working folder can be uploaded, so the tasks get an empty one.
    let folder = home.folder("schedule/tasks")?;
    Ok(Job { command: words.map(Into::into).collect(), folder, limit_seconds: DEFAULT_SECONDS, ..Job::default() })
}
