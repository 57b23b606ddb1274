//! `chrome_doctor`: checks each link from the client to the page by using it, and gives the remedy for one that fails.

mod probes;
mod report;
mod setup;
mod trial;

use std::pin::Pin;
use std::sync::Arc;

use tabclaw_installer::extension::BUILD;
use tabclaw_link::{BrowserKind, Caller, Home, home_fault};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, Reply, VERSION};

use self::report::Report;
use crate::Hub;
use crate::browser::Browser;
use crate::config::{Config, ConfigFile};
use crate::policy::PolicyFile;
use crate::profiles::Profiles;
use crate::secrets::SecretsFile;

/// The client's name in the calls of the trial.
pub(crate) const LABEL: &str = "Tabclaw doctor";

/// What can be checked when no hub answers. `fault` says why none does.
pub fn without_hub(home: &Home, fault: Fault) -> Reply {
    let mut report = Report::default();
    check_home(home, &mut report);
    report.note("hub", Err(fault));
    report.into_reply(true)
}

/// Boxed, since the doctor is a call that makes calls.
pub(crate) fn examine<'a>(
    hub: &'a Arc<Hub>,
    caller: &'a Caller,
    session: &'a str,
    verbose: bool,
) -> Pin<Box<dyn Future<Output = Reply> + Send + 'a>> {
    Box::pin(async move {
        let mut report = Report::default();
        let config = check_home(&hub.home, &mut report);
        check_hub(hub, &mut report).await;
        let Some(config) = config else { return report.into_reply(verbose) };

        let is_personal = caller.browser.or(config.browser).unwrap_or(BrowserKind::Personal) == BrowserKind::Personal;
        setup::check(hub, is_personal, &mut report).await;
        if is_personal && hub.browsers.gathered().await.is_empty() {
            setup::explain_absence(&hub.home, &mut report);
        } else {
            match check_browser(hub, caller, &config, session, &mut report).await {
                Ok(browser) => report.note("page", trial::run(hub, caller, &browser).await),
                Err(fault) => report.note("browser", Err(fault)),
            }
        }
        report.into_reply(verbose)
    })
}

/// Gives the settings, if they can be read.
fn check_home(home: &Home, report: &mut Report) -> Option<Arc<Config>> {
    let written = home.folder("").and_then(|dir| {
        tempfile::tempfile_in(&dir).map_err(|error| home_fault(format!("write in {}", dir.display()), error))
    });
    report.note("home", written.map(|_| format!("{} can be written", home.dir().display())));
    let file = home.config_file();
    let config = ConfigFile::new(home).current();
    let found = if file.exists() { format!("{} is valid", file.display()) } else { "The defaults apply".into() };
    let others = || Profiles::read(home).and(PolicyFile::new(home).current()).and(SecretsFile::new(home).current());
    report.note("settings", config.clone().and_then(|_| others()).map(|_| found));
    config.ok()
}

async fn check_hub(hub: &Hub, report: &mut Report) {
    let running = format!("Version {VERSION} answers as process {}", std::process::id());
    if hub.is_binary_replaced() {
        let remedy = "Run `tabclaw stop` once its work is done; the next call starts the new one";
        report.warn("hub", format!("{running}, but its binary has since been replaced"), remedy);
    } else {
        report.pass("hub", running);
    }
    match probes::http(hub).await {
        Ok(()) => report.pass("http", format!("{} takes the token", hub.url)),
        Err(why) => {
            let remedy = "Run `tabclaw stop`; the next hub reads the token's file afresh";
            report.fail("http", format!("{} does not serve the tools: {why}", hub.url), remedy);
        }
    }
}

async fn check_browser(
    hub: &Arc<Hub>,
    caller: &Caller,
    config: &Config,
    session: &str,
    report: &mut Report,
) -> Result<Arc<Browser>, Fault> {
    let browser = hub.browser_for(caller, config, session).await?;
    let worker = browser.worker().await?;
    worker.check_version()?;
    let found = format!("{} ({}, {}) is connected", cited(&browser.name()), browser.kind, cited(&worker.product));
    if worker.build == BUILD {
        report.pass("browser", found);
    } else {
        let builds = format!("{found}, with extension build {} where this Tabclaw has {BUILD}", cited(&worker.build));
        report.warn("browser", builds, crate::worker::MISMATCH_REMEDY);
    }
    Ok(browser)
}
