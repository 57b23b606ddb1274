//! The process that starts the jobs, empties the outbox and listens for the bots.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fs::File;
use std::time::Duration;

use tabclaw_link::Home;
use tabclaw_link::typed_file::TypedFile;
use tabclaw_protocol::{Fault, FaultKind};
use tokio::task::JoinHandle;

use crate::channels::{Channels, outbox};
use crate::jobs::{Job, Jobs};
use crate::runs::Runs;
use crate::{bot, now, store};

/// It goes by the wall clock at each tick, since a timer stands still while the machine sleeps.
const TICK: Duration = Duration::from_secs(1);
/// No job goes longer without a look, in case the clock or its zone has changed.
const LONGEST_REST_SECONDS: i64 = 60;

pub type Log = fn(&str);

fn office(home: &Home) -> Result<Option<File>, Fault> {
    store::try_lock(&home.folder(home.run_dir())?.join("scheduler.lock"))
}

pub fn is_running(home: &Home) -> Result<bool, Fault> {
    Ok(office(home)?.is_none())
}

pub async fn serve(home: &Home, log: Log) -> Result<Infallible, Fault> {
    if cfg!(windows) {
        return Err(Fault::new(FaultKind::Refused, "The scheduler runs on Linux and macOS", "Use the Task Scheduler"));
    }
    let mut held = office(home)?;
    // `is_running` holds it for an instant.
    if held.is_none() {
        tokio::time::sleep(TICK).await;
        held = office(home)?;
    }
    let taken = || Fault::new(FaultKind::Io, "A scheduler is running already", "It takes up new jobs by itself");
    let _office = held.ok_or_else(taken)?;
    log("The scheduler is running");
    let (jobs, channels) = (TypedFile::<Jobs>::new(home), TypedFile::<Channels>::new(home));
    let mut rests = HashMap::<String, (Job, std::ops::Range<i64>)>::new();
    let (mut senders, mut bots, mut told) = (HashMap::new(), HashMap::new(), Vec::new());
    loop {
        let (jobs, channels, now) = (jobs.current(), channels.current(), now());
        let mut faults = Vec::from_iter(jobs.as_ref().err().into_iter().chain(channels.as_ref().err()).cloned());
        for job in jobs.iter().flat_map(|file| &file.jobs) {
            if rests.get(&job.name).is_some_and(|(known, rest)| known == job && rest.contains(&now)) {
                continue;
            }
            match Runs::of(home, &job.name).and_then(|runs| runs.tend(job)) {
                Ok(next) => {
                    drop(rests.insert(job.name.clone(), (job.clone(), now..next.min(now + LONGEST_REST_SECONDS))))
                }
                Err(fault) => faults.push(fault),
            }
        }
        // A task for each, so that a slow channel holds up no other.
        for name in outbox::channels_in_use(home) {
            let (home, channel) = (home.clone(), name.clone());
            keep_going(&mut senders, name, async move {
                let failures = outbox::deliver(&home, &channel, false).await;
                failures.unwrap_or_else(|fault| vec![fault.to_string()]).iter().for_each(|failure| log(failure));
            });
        }
        for (name, _) in channels.iter().flat_map(|all| &all.0).filter(|(_, it)| !it.list("tasks_from").is_empty()) {
            keep_going(&mut bots, name.clone(), bot::listen(home.clone(), name.clone(), log));
        }
        faults.iter().filter(|fault| !told.contains(*fault)).for_each(|fault| log(&fault.to_string()));
        told = faults;
        tokio::time::sleep(TICK).await;
    }
}

fn keep_going(
    tasks: &mut HashMap<String, JoinHandle<()>>,
    name: String,
    work: impl Future<Output = ()> + Send + 'static,
) {
    if tasks.get(&name).is_none_or(JoinHandle::is_finished) {
        tasks.insert(name, tokio::spawn(work));
    }
}
