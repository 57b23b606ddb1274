//! `tabclaw schedule`.

use std::process::{ExitCode, Stdio};

use clap::{Args, Parser, Subcommand};
use serde_json::{Value, json};
use tabclaw_agent::Settings;
use tabclaw_link::{Home, home_fault, own_exe};
use tabclaw_protocol::text::{cited, nearest, quoted};
use tabclaw_protocol::{Fault, FaultKind};
use tabclaw_schedule::channels::{Channels, Message, outbox};
use tabclaw_schedule::jobs::{self, DEFAULT_SECONDS, Job, Jobs};
use tabclaw_schedule::runs::Runs;
use tabclaw_schedule::{Cron, local_time, now, scheduler, service};

use crate::arguments::{Arguments, Command};
use crate::output::{complain, say};

const KINDS: [&str; 4] = ["flow", "workflow", "watch", "goal"];
const NOT_RUNNING: &str = "No scheduler is running. `tabclaw schedule install` starts one now and at every login.";

#[derive(Subcommand)]
pub enum ScheduleCommand {
    /// Add a job
    #[command(after_help = "Like: tabclaw schedule add kettle '0 8 * * *' --notify desktop watch shop.example/kettle")]
    Add(AddOptions),
    /// List the jobs, with their next and last runs
    List {
        /// Print JSON, with the last ten results of each
        #[arg(long)]
        json: bool,
    },
    /// Remove a job, and end its run
    Remove {
        /// Its name
        name: String,
    },
    /// Run a job now, as the scheduler would
    Run {
        /// Its name
        name: String,
    },
    /// List the channels, and the messages that wait for them
    Channels,
    /// Send a channel what waits for it, and a test message
    Test {
        /// Its name
        channel: String,
    },
    /// Have the system run the scheduler, now and at every login
    Install,
    /// Take that back; the jobs are kept
    Uninstall,
    /// Run the scheduler in the foreground
    Serve,
}

#[derive(Args)]
pub struct AddOptions {
    /// The job's name
    #[arg(value_parser = jobs::checked_name)]
    name: String,
    /// When, in local time: "30 8 * * mon-fri", @hourly
    cron: String,
    /// Send its results to this channel; may be repeated
    #[arg(long, value_name = "CHANNEL", value_delimiter = ',')]
    notify: Vec<String>,
    /// Do not make up for a time that was missed
    #[arg(long)]
    skip_missed: bool,
    /// End a run after this long; 30m otherwise
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    limit: Option<u32>,
    /// The Android device for the job: its serial, or HOST:PORT
    #[arg(long, value_name = "SERIAL")]
    device: Option<String>,
    /// flow FILE, workflow FILE, watch URL or goal TEXT, with that command's options
    #[arg(value_name = "JOB", required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

pub async fn run(home: Home, command: ScheduleCommand) -> Result<ExitCode, Fault> {
    match command {
        ScheduleCommand::Add(options) => add(&home, options)?,
        ScheduleCommand::List { json } => list(&home, json)?,
        ScheduleCommand::Remove { name } => {
            jobs::remove(&home, &name).map(|()| say(format_args!("Removed {name}.")))?
        }
        ScheduleCommand::Run { name } => return run_now(&home, &name).await,
        ScheduleCommand::Channels => channels(&home)?,
        ScheduleCommand::Test { channel } => return test(&home, channel.to_lowercase()).await,
        ScheduleCommand::Install => say(format_args!("Started the service in {}", service::install(&home)?.display())),
        ScheduleCommand::Uninstall => match service::uninstall()? {
            Some(path) => say(format_args!("Removed {}", path.display())),
            None => say("No service was installed."),
        },
        ScheduleCommand::Serve => {
            scheduler::serve(&home, |line| complain(format_args!("{} {}", local_time(now()), plain(line)))).await?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn add(home: &Home, mut options: AddOptions) -> Result<(), Fault> {
    options.command.splice(1..1, options.device.map(|serial| format!("--device={serial}")));
    let next = Cron::parse(&options.cron)?.after(now()).map(local_time).unwrap_or_default();
    let folder = std::env::current_dir().map_err(|error| home_fault("find the working folder", error))?;
    let job = Job {
        name: options.name,
        cron: options.cron.trim().into(),
        command: checked_command(options.command)?,
        variables: jobs::kept_variables(),
        notify: options.notify.iter().map(|name| name.to_lowercase()).collect(),
        skip_missed: options.skip_missed,
        limit_seconds: options.limit.unwrap_or(DEFAULT_SECONDS),
        added: now(),
        folder,
    };
    jobs::add(home, job.clone())?;
    say(format_args!("Added {}. Its first run is at {next}.", job.name));
    let has_model = || Settings::load(home, Some(&job.folder)).is_ok_and(|settings| !settings.models.is_empty());
    if job.command[0] != "watch" && has_model() {
        complain("A service does not see this shell's variables: keep the model's in agent.toml or .env.");
    }
    if !scheduler::is_running(home)? {
        complain(NOT_RUNNING);
    }
    Ok(())
}

/// The command as it will run. A mistake shows now, and not at night.
fn checked_command(mut words: Vec<String>) -> Result<Vec<String>, Fault> {
    let wrong = |cause: String| Fault::bad_arguments(cause, "The job was not added");
    words[0] = match &*words[0].to_lowercase() {
        "goal" | "run" => "run".into(),
        kind if KINDS.contains(&kind) => kind.into(),
        other => {
            let meant = nearest(other, KINDS).map(|meant| format!("; the nearest is {meant}")).unwrap_or_default();
            return Err(wrong(format!("A job is a flow, workflow, watch or goal, not {}{meant}", cited(other))));
        }
    };
    words.retain(|word| word != "--json" && word != "--unattended");
    let parsed = Arguments::try_parse_from(["tabclaw"].into_iter().chain(words.iter().map(String::as_str)));
    let parsed = parsed.map_err(|error| {
        let error = error.to_string();
        let cause = error.split("\n\nUsage").next().unwrap_or_default().trim_start_matches("error: ");
        wrong(format!("In the job's command: {}", Vec::from_iter(cause.split_whitespace()).join(" ")))
    })?;
    match parsed.command {
        Command::Watch(watch) if watch.every.is_some() || watch.name.is_some() || !watch.notify.is_empty() => {
            Err(wrong("A scheduled watch takes no --every or --name, and --notify goes before the word watch".into()))
        }
        Command::Watch(_) if words.iter().any(|word| word.split('=').next() == Some("--device")) => {
            Err(wrong("A watch looks at a page, and takes no --device".into()))
        }
        Command::Run(run) if run.goal.is_empty() => Err(wrong("The goal is missing".into())),
        Command::Watch(_) | Command::Run(_) => Ok(words),
        _ => {
            let mut check = std::process::Command::new(own_exe()?);
            let checked = check.arg(&words[0]).arg("--check").args(&words[1..]).stdin(Stdio::null()).output();
            let checked = checked.map_err(|error| wrong(format!("Cannot check the file: {error}")))?;
            let complaint = String::from_utf8_lossy(&checked.stderr);
            checked
                .status
                .success()
                .then_some(words)
                .ok_or_else(|| wrong(complaint.trim().trim_end_matches('.').into()))
        }
    }
}

fn list(home: &Home, is_json: bool) -> Result<(), Fault> {
    let (is_running, mut listed) = (scheduler::is_running(home)?, Vec::new());
    for job in &Jobs::load(home)?.jobs {
        let record = Runs::of(home, &job.name)?.refresh()?;
        let next = Cron::parse(&job.cron).ok().and_then(|cron| cron.after(now()));
        let started = record.running.map(|running| running.started);
        if !is_json {
            let words = job.command.iter().map(|word| if word.contains(' ') { quoted(word) } else { word.clone() });
            say(plain(&format!("{}  {}  {}", job.name, job.cron, Vec::from_iter(words).join(" "))));
            let last = record.results.first().map(|last| {
                let word = last.title.rsplit(": ").next().unwrap_or_default();
                format!("{}, {word}: {}", local_time(last.time), last.text.lines().next().unwrap_or_default())
            });
            let rows = [
                ("next", Some(next.map_or("never".into(), local_time))),
                ("running", started.map(|time| format!("since {}", local_time(time)))),
                ("last", last),
                ("skipped", (record.skipped > 0).then(|| record.skipped.to_string())),
                ("notify", (!job.notify.is_empty()).then(|| job.notify.join(", "))),
            ];
            for (label, text) in rows {
                text.inspect(|text| say(format_args!("  {label:<8} {}", plain(text))));
            }
        }
        listed.push(json!({
            "name": job.name, "cron": job.cron, "command": job.command, "notify": job.notify, "next": next,
            "runningSince": started, "skipped": record.skipped, "results": record.results,
        }));
    }
    let waiting: usize = outbox::backlogs(home).values().map(|backlog| backlog.count).sum();
    if is_json {
        say(json!({ "schedulerRunning": is_running, "waiting": waiting, "jobs": listed }));
        return Ok(());
    }
    if listed.is_empty() {
        say("There are no jobs. Add one with `tabclaw schedule add`.");
    } else if !is_running {
        say(NOT_RUNNING);
    }
    if waiting > 0 {
        say(format_args!("Messages that wait: {waiting}. See `tabclaw schedule channels`."));
    }
    Ok(())
}

async fn run_now(home: &Home, name: &str) -> Result<ExitCode, Fault> {
    let job = Jobs::load(home)?.get(name)?.clone();
    let runs = Runs::of(home, &job.name)?;
    if !runs.start(&job, job.notify.iter().map(Into::into).collect())? {
        return Err(Fault::new(FaultKind::Io, format!("{} is running already", job.name), "Wait for it to end"));
    }
    let results = runs.finish().await?.results;
    results.first().inspect(|last| say(plain(&format!("{}\n{}", last.title, last.text))));
    deliver(home, &job.notify, false).await?;
    Ok(ExitCode::from(u8::from(!results.first().is_some_and(|last| last.success))))
}

fn channels(home: &Home) -> Result<(), Fault> {
    let (all, backlogs) = (Channels::load(home)?, outbox::backlogs(home));
    for name in all.0.keys().chain(backlogs.keys().filter(|name| !all.0.contains_key(*name))) {
        let waiting = backlogs.get(name).map(|backlog| {
            format!("  {} waiting: {}", backlog.count, backlog.error.as_deref().unwrap_or("not tried yet"))
        });
        let kind = all.0.get(name).map_or("removed", |channel| channel.word());
        say(plain(&format!("{name:<12} {kind}{}", waiting.unwrap_or_default())));
    }
    Ok(())
}

async fn test(home: &Home, channel: String) -> Result<ExitCode, Fault> {
    Channels::load(home)?.get(&channel)?;
    let (title, text) = ("Tabclaw".into(), format!("The channel {channel} works."));
    outbox::post(
        home,
        &[(&channel).into()],
        &Message { title, text, success: true, time: now(), result: Value::Null },
    )?;
    let is_sent = deliver(home, &[channel], true).await?;
    is_sent.then(|| say("Sent."));
    Ok(ExitCode::from(u8::from(!is_sent)))
}

/// Whether nothing failed. What did is said, and stays in the outbox.
pub async fn deliver(home: &Home, channels: &[String], is_urgent: bool) -> Result<bool, Fault> {
    let mut failures = Vec::new();
    for channel in channels {
        failures.extend(outbox::deliver(home, &channel.to_lowercase(), is_urgent).await?);
    }
    failures.iter().for_each(|failure| complain(plain(failure)));
    Ok(failures.is_empty())
}

/// A page's words must not steer the terminal.
pub fn plain(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', " ")
}

pub fn seconds(text: &str) -> Result<u32, String> {
    let text = text.trim().to_lowercase();
    let (count, unit) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match unit.trim() {
        "s" | "sec" | "second" | "seconds" => 1,
        "m" | "min" | "minute" | "minutes" => 60,
        "h" | "hour" | "hours" => 3600,
        "d" | "day" | "days" => 86_400,
        _ => 0,
    };
    let seconds = count.parse::<u32>().ok().and_then(|count| count.checked_mul(unit));
    seconds.filter(|seconds| *seconds > 0).ok_or("give a whole number and a unit, like 30s, 15m, 2h or 1d".into())
}
