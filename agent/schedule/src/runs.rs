//! One job's runs. A run is a process that holds the job's lock and prints to a file, so it outlasts whoever started
//! it, and whoever looks next takes its result.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabclaw_link::typed_file::read_text;
use tabclaw_link::{Home, home_fault, own_exe};
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::clipped;

use crate::channels::{Message, Recipient, outbox};
use crate::cron::Due;
use crate::jobs::{Job, Jobs};
use crate::{Cron, local_time, now, store};

const RESULTS_KEPT: usize = 10;
const MAX_OUTPUT_BYTES: u64 = 16 << 20;
const MAX_RESULT_BYTES: usize = 1 << 20;
const MAX_TEXT_CHARS: usize = 200_000;
/// A clock that is set back by more than this was wrong before.
const CLOCK_STEP_SECONDS: i64 = 3600;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Every time up to this one has been dealt with.
    handled: i64,
    pub running: Option<Running>,
    /// Times that passed with no run: missed, or during the run before.
    pub skipped: u64,
    /// The newest first.
    pub results: Vec<Message>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Running {
    pub started: i64,
    pid: Option<u32>,
    limit_seconds: u32,
    recipients: Vec<Recipient>,
    /// The time that it makes up for.
    missed: Option<i64>,
    /// Why it has no result of its own.
    cut_short: Option<String>,
    is_watch: bool,
}

pub struct Runs<'a> {
    home: &'a Home,
    name: &'a str,
    folder: PathBuf,
}

impl<'a> Runs<'a> {
    pub fn of(home: &'a Home, name: &'a str) -> Result<Self, Fault> {
        Ok(Self { home, name, folder: home.folder("schedule")? })
    }

    fn path(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("{}.{ending}", self.name))
    }

    pub fn record(&self) -> Result<Record, Fault> {
        Ok(store::read(&self.path("json"))?.unwrap_or_default())
    }

    /// Takes the result of a run that has ended, and ends one that is past its limit.
    pub fn refresh(&self) -> Result<Record, Fault> {
        let _turn = self.turn()?;
        self.refreshed()
    }

    /// Starts the job if it is due. Gives the time at which to look again.
    pub(crate) fn tend(&self, job: &Job) -> Result<i64, Fault> {
        let (cron, _turn) = (Cron::parse(&job.cron)?, self.turn()?);
        let (mut record, now) = (self.refreshed()?, now());
        let handled = Some(record.handled.max(job.added)).filter(|time| *time < now + CLOCK_STEP_SECONDS);
        let due = cron.due(handled.unwrap_or(now - 2), now);
        // It may have been removed while this waited for its turn.
        if due != Due::No && Jobs::load(self.home)?.jobs.contains(job) {
            record.handled = now;
            let missed = if let Due::Missed(time) = due { Some(time) } else { None };
            let recipients = job.notify.iter().map(Into::into).collect();
            if (missed.is_some() && job.skip_missed) || !self.launch(&mut record, job, recipients, missed)? {
                record.skipped += 1;
                store::write(&self.path("json"), &record)?;
            }
        }
        Ok(if record.running.is_some() { now } else { cron.after(now).unwrap_or(i64::MAX) })
    }

    /// `false` if it is running already.
    pub fn start(&self, job: &Job, recipients: Vec<Recipient>) -> Result<bool, Fault> {
        let _turn = self.turn()?;
        self.launch(&mut self.refreshed()?, job, recipients, None)
    }

    /// Waits until no run is under way.
    pub async fn finish(&self) -> Result<Record, Fault> {
        loop {
            let record = self.refresh()?;
            if record.running.is_none() {
                return Ok(record);
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }

    pub(crate) fn forget(&self) -> Result<(), Fault> {
        let _turn = self.turn()?;
        if store::try_lock(&self.path("lock"))?.is_none() {
            self.record()?.running.and_then(|running| running.pid).into_iter().for_each(kill);
        }
        ["json", "out", "err", "lock"].iter().for_each(|ending| drop(fs::remove_file(self.path(ending))));
        Ok(())
    }

    /// Held while a record is read and written back.
    fn turn(&self) -> Result<File, Fault> {
        store::lock(&self.home.folder(self.home.run_dir())?.join("runs.lock"))
    }

    fn refreshed(&self) -> Result<Record, Fault> {
        let mut record = self.record()?;
        let Some(running) = &mut record.running else { return Ok(record) };
        if store::try_lock(&self.path("lock"))?.is_some() {
            let message = self.result_of(running);
            if !running.is_watch || is_news(&message, record.results.first()) {
                outbox::post(self.home, &running.recipients, &message)?;
            }
            record.running = None;
            record.results.insert(0, message);
            record.results.truncate(RESULTS_KEPT);
        } else if running.cut_short.is_none() && now() > running.started + i64::from(running.limit_seconds) {
            // The lock is held, so the number is still that of this run.
            running.pid.into_iter().for_each(kill);
            running.cut_short = Some(format!("It was ended at its limit of {} s", running.limit_seconds));
        } else {
            return Ok(record);
        }
        store::write(&self.path("json"), &record)?;
        Ok(record)
    }

    fn launch(&self, record: &mut Record, job: &Job, to: Vec<Recipient>, missed: Option<i64>) -> Result<bool, Fault> {
        let Some(lock) = store::try_lock(&self.path("lock"))?.filter(|_| record.running.is_none()) else {
            return Ok(false);
        };
        let output = |ending| File::create(self.path(ending)).map_err(|error| home_fault("keep a job's output", error));
        let (word, arguments) = job.command.split_at(1);
        let is_watch = word == ["watch"];
        let mut command = tokio::process::Command::new(own_exe()?);
        command.args(word).args(["--json", "--unattended"]);
        // Its own memory of the page, so that a look by hand takes no change away from it.
        command.args(is_watch.then(|| format!("--name=job {}", self.name))).args(arguments);
        command.current_dir(&job.folder).envs(&job.variables).env(Home::VARIABLE, self.home.dir());
        // As its standard input, the lock is held for just as long as the process lives.
        command.stdin(lock).stdout(output("out")?).stderr(output("err")?);
        #[cfg(unix)]
        command.process_group(0);
        let (started, limit_seconds) = (now(), job.limit_seconds);
        record.running =
            Some(Running { started, limit_seconds, recipients: to, missed, is_watch, ..Running::default() });
        // Written first, so that a crash can never lead to a second run for one time.
        store::write(&self.path("json"), record)?;
        let running = record.running.get_or_insert_default();
        match command.spawn() {
            Ok(child) => running.pid = child.id(),
            Err(error) => running.cut_short = Some(format!("It cannot start in {}: {error}", job.folder.display())),
        }
        store::write(&self.path("json"), record).map(|()| true)
    }

    fn result_of(&self, running: &Running) -> Message {
        let printed = |ending| read_text(&self.path(ending), MAX_OUTPUT_BYTES).ok().flatten().unwrap_or_default();
        let output = printed("out");
        let mut result = serde_json::from_str::<Value>(&output).unwrap_or_default();
        let success = result["success"] == true;
        let mut text = words_in(&result);
        if result.is_null() {
            let complaint = Some(printed("err").trim().to_owned()).filter(|text| !text.is_empty());
            let why = running.cut_short.clone().or(complaint);
            text = why.unwrap_or("It was stopped before its end, as by a restart, and may be partly done".into());
        }
        text.extend(running.missed.map(|time| format!("\n(This run makes up for {}.)", local_time(time))));
        let word = match result["status"].as_str() {
            _ if !success => "failed",
            Some("changed") => "changed",
            Some("same") => "no change",
            _ => "done",
        };
        if let Some(fields) = result.as_object_mut().filter(|_| output.len() > MAX_RESULT_BYTES) {
            fields.retain(|name, _| name == "success" || name == "status");
        }
        let title = format!("{}: {word}", self.name.rsplit('.').next().unwrap_or_default());
        Message { title, text: clipped(&text, MAX_TEXT_CHARS), success, time: now(), result }
    }
}

/// What a flow, a workflow, a watch or a goal has to say to a person.
fn words_in(result: &Value) -> String {
    let error = result["error"].as_str().or(result["error"]["message"].as_str());
    let mut text = result["reply"].as_str().or(result["answer"].as_str()).unwrap_or_default().to_owned();
    text.extend(error.filter(|error| !text.contains(error)).map(|error| format!("\n{error}")));
    for (field, label) in [("missing", "Missing"), ("refused", "Not allowed")] {
        let items = result[field].as_array().into_iter().flatten().filter_map(Value::as_str);
        text.extend(items.map(|item| format!("\n{label}: {item}")));
    }
    text.trim().into()
}

/// A watch speaks of a change, of the first failure in a row, and of the end of the failures.
fn is_news(message: &Message, before: Option<&Message>) -> bool {
    message.result["status"] == "changed" || message.success != before.is_none_or(|before| before.success)
}

/// With the hooks and servers that it started. The hub is in another group.
#[cfg(unix)]
fn kill(pid: u32) {
    if let Some(group) = i32::try_from(pid).ok().filter(|pid| *pid > 1) {
        // SAFETY: it only sends a signal.
        unsafe { libc::kill(-group, libc::SIGKILL) };
    }
}

#[cfg(not(unix))]
fn kill(pid: u32) {
    let _ = std::process::Command::new("taskkill").args(["/F", "/PID", &pid.to_string()]).output();
}
