//! Checks of what `tabclaw install` set up, and of what keeps a browser from reaching it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use tabclaw_installer::record::Record;
use tabclaw_installer::{browsers, extension, host};
use tabclaw_link::{Home, own_exe};
use tabclaw_protocol::VERSION;
use tabclaw_protocol::text::cited;

use super::probes;
use super::report::Report;
use crate::Hub;

const INSTALL: &str = "Run `tabclaw install`";

/// A managed browser needs no installed extension or host.
pub async fn check(hub: &Hub, is_personal: bool, report: &mut Report) {
    let record = match Record::read(hub.home.dir()) {
        Ok(record) => record.unwrap_or_default(),
        Err(error) => return report.fail("install", error, INSTALL),
    };
    check_clients(&record, report).await;
    if is_personal {
        hub.refresh_extension();
        check_extension(&hub.home, report);
        check_hosts(&hub.home, &record, report).await;
    }
}

async fn check_clients(record: &Record, report: &mut Report) {
    for places in &record.clients {
        let name = places.client.word();
        let again = format!("Run `tabclaw install --client {name}`");
        match places.entry() {
            Err(error) => report.fail("client", error, format!("Correct the file. {again}")),
            Ok(None) => {
                report.warn("client", format!("{} has no Tabclaw", places.config.display()), again);
            }
            Ok(Some(launch)) => match probes::mcp_server(&launch).await {
                Ok(version) if version == VERSION => report.pass("client", format!("{name}'s command answers MCP")),
                Ok(version) => {
                    let found = format!("{name} starts version {}, and the hub is {VERSION}", cited(&version));
                    report.warn("client", found, again);
                }
                Err(why) => {
                    let found = format!("{name}'s command {} fails: {why}", cited(&launch.command));
                    report.fail("client", found, format!("{again}, and check any flags that you gave it"));
                }
            },
        }
    }
}

fn check_extension(home: &Home, report: &mut Report) {
    let folder = extension::folder_in(home.dir());
    let place = folder.display();
    match extension::stamp_of(&folder) {
        None => report.fail("extension", format!("There is no extension in {place}"), INSTALL),
        Some(found) if found.build != extension::BUILD => {
            let theirs = format!("version {}, build {}", cited(&found.version), cited(&found.build));
            let detail = format!("{place} holds {theirs}; this Tabclaw is {VERSION}, build {}", extension::BUILD);
            report.warn("extension", detail, "Run `tabclaw stop`, then `tabclaw install` with the binary that you use");
        }
        Some(_) if extension::is_intact(&folder, home.dir()) => report.pass("extension", format!("{place} is current")),
        Some(_) => {
            let remedy = "Run `tabclaw install`, then reload the extension in chrome://extensions";
            report.fail("extension", format!("Files in {place} are missing or changed"), remedy);
        }
    }
}

async fn check_hosts(home: &Home, record: &Record, report: &mut Report) {
    if record.hosts.is_empty() {
        return report.fail("host", "No browser has been told where Tabclaw is", INSTALL);
    }
    let mut programs = BTreeMap::<PathBuf, Vec<&str>>::new();
    for registered in &record.hosts {
        match host::program_in(&registered.manifest) {
            Ok(program) => programs.entry(program).or_default().push(&registered.browser),
            Err(error) => report.fail("host", format!("{}: {error}", registered.browser), INSTALL),
        }
    }
    for (program, users) in programs {
        let subject = format!("{}: {}", users.join(", "), program.display());
        match probes::relay(&program, home).await {
            Err(why) => report.fail("host", format!("{subject} fails: {why}"), INSTALL),
            Ok(()) if own_exe().as_ref() != Ok(&program) => {
                let remedy = "Run `tabclaw install` with the binary that you use";
                report.warn("host", format!("{subject} works, but is not the hub's binary"), remedy);
            }
            Ok(()) => report.pass("host", format!("{subject} starts and reaches the hub")),
        }
    }
    for browser in browsers::usual(home.dir()).unwrap_or_default() {
        // A browser writes this file when it first runs.
        let has_run = browser.user_data_dir.join("Local State").exists();
        if has_run && !host::manifest_path(&browser.user_data_dir).exists() {
            report.warn("host", format!("{} has not been told where Tabclaw is", browser.name), INSTALL);
        }
    }
}

/// No personal browser is connected: names the causes that this machine shows, and then the usual one.
pub fn explain_absence(home: &Home, report: &mut Report) {
    for browser in browsers::usual(home.dir()).unwrap_or_default().iter().filter(|browser| browser.confined) {
        report.warn("sandbox", format!("{} is on this machine", browser.name), browsers::CONFINED_REMEDY);
    }
    if is_wsl() {
        let remedy = "Install Tabclaw's Windows build and give your client `tabclaw.exe mcp`, \
                      or use a Linux browser inside WSL";
        report.warn("wsl", "This is WSL, and a browser on Windows cannot start a Linux program", remedy);
    }
    let remedy = format!(
        "Start your browser. In chrome://extensions, turn on Developer mode and Load unpacked {}; \
         if Tabclaw is there already, turn it on and press Reload. Or use `--browser headless`",
        extension::folder_in(home.dir()).display()
    );
    report.fail("browser", "No browser is connected", remedy);
}

fn is_wsl() -> bool {
    let kernel = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    cfg!(target_os = "linux")
        && (kernel.to_lowercase().contains("microsoft") || std::env::var_os("WSL_DISTRO_NAME").is_some())
}
