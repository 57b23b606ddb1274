//! The scheduled jobs, in schedule.json.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tabclaw_link::typed_file::{Format, TypedFile, check_version};
use tabclaw_link::{Caller, Home};
use tabclaw_protocol::text::{cited, nearest};
use tabclaw_protocol::{Fault, FaultKind};

use crate::channels::Channels;
pub use crate::store::checked_name;
use crate::{Cron, runs};

const VERSION: u32 = 1;
const MAX_JOBS: usize = 200;
pub const DEFAULT_SECONDS: u32 = 1800;

/// The variables that a job keeps from the shell that added it, since a service has few: those that find the browser,
/// adb and the device. No key is among them.
pub fn kept_variables() -> BTreeMap<String, String> {
    let for_adb =
        Caller::DEVICE_VARIABLES.iter().filter(|name| name.starts_with("ADB_") || name.starts_with("ANDROID_"));
    let names = ["PATH", "TABCLAW_CHROME", "TABCLAW_CHROME_ARGS"].iter().chain(for_adb);
    names.filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?))).collect()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Job {
    pub name: String,
    pub cron: String,
    /// A command of this binary, and its arguments.
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub variables: BTreeMap<String, String>,
    pub notify: Vec<String>,
    pub skip_missed: bool,
    pub limit_seconds: u32,
    pub added: i64,
}

#[derive(Default, Deserialize)]
pub struct Jobs {
    version: Option<u32>,
    pub jobs: Vec<Job>,
}

impl Format for Jobs {
    const FILE: &str = "schedule.json";
    const REMEDY: &str = "Mend it, or delete it and add the jobs again";

    fn parse(text: &str) -> Result<Self, String> {
        let file: Self = serde_json::from_str(text).map_err(|error| error.to_string())?;
        check_version(file.version, VERSION)?;
        match file.jobs.iter().find(|job| checked_name(&job.name).as_ref() != Ok(&job.name) || job.command.is_empty()) {
            Some(job) => Err(format!("the job {} has a wrong name or no command", cited(&job.name))),
            None => Ok(file),
        }
    }
}

impl Jobs {
    pub fn load(home: &Home) -> Result<Arc<Self>, Fault> {
        TypedFile::new(home).current()
    }

    pub fn get(&self, name: &str) -> Result<&Job, Fault> {
        self.jobs.iter().find(|job| job.name == name.to_lowercase()).ok_or_else(|| {
            let meant = nearest(name, self.jobs.iter().map(|job| &*job.name));
            let meant = meant.map(|meant| format!("; the nearest is {meant}")).unwrap_or_default();
            Fault::new(
                FaultKind::NotFound,
                format!("There is no job {}{meant}", cited(name)),
                "See `tabclaw schedule list`",
            )
        })
    }
}

pub fn add(home: &Home, job: Job) -> Result<(), Fault> {
    Cron::parse(&job.cron)?;
    job.notify.iter().try_for_each(|name| Channels::load(home)?.get(name).map(drop))?;
    change(home, |file| {
        if file.get(&job.name).is_ok() {
            let cause = format!("There is a job {} already", job.name);
            return Err(Fault::bad_arguments(cause, "Remove it first, or choose another name"));
        } else if file.jobs.len() >= MAX_JOBS {
            return Err(Fault::new(FaultKind::TooLarge, format!("There are {MAX_JOBS} jobs already"), "Remove one"));
        }
        file.jobs.push(job);
        Ok(())
    })
}

/// Also ends its run, if one is under way.
pub fn remove(home: &Home, name: &str) -> Result<(), Fault> {
    let name = Jobs::load(home)?.get(name)?.name.clone();
    change(home, |file| {
        file.jobs.retain(|job| job.name != name);
        Ok(())
    })?;
    runs::Runs::of(home, &name)?.forget()
}

fn change(home: &Home, edit: impl FnOnce(&mut Jobs) -> Result<(), Fault>) -> Result<(), Fault> {
    let mut outcome = Ok(());
    TypedFile::<Jobs>::new(home).change(|text| {
        let mut file = if text.is_empty() { Jobs::default() } else { Jobs::parse(text)? };
        outcome = edit(&mut file);
        Ok(format!("{:#}\n", json!({ "version": VERSION, "jobs": file.jobs })))
    })?;
    outcome
}
