//! The commands by which the person grants, denies, pauses and looks back.

use std::process::ExitCode;
use std::time::SystemTime;

use serde_json::{Value, json};
use tabclaw_hub::audit::Audit;
use tabclaw_hub::policy::{Access, Approvals, Change, PolicyFile};
use tabclaw_link::{Caller, Client, Home, HostPattern};
use tabclaw_protocol::Fault;
use tabclaw_protocol::consent::{Grant, Mode};
use tabclaw_protocol::text::address;

use crate::arguments::GrantOptions;
use crate::output::say;

/// The grants that are for no one site, with their words.
const SITELESS: [(Grant, &str); 4] = [
    (Grant::History, "history"),
    (Grant::Bookmarks, "bookmarks"),
    (Grant::DeviceShell, "device's shell"),
    (Grant::DeviceFiles, "device's files"),
];

pub fn listed(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// Stores the changes, and has a running hub act on them. What sessions were told about `hosts` ends.
async fn commit(home: Home, changes: &[Change], hosts: &[HostPattern], said: String) -> Result<ExitCode, Fault> {
    PolicyFile::new(&home).apply(changes)?;
    Audit::new(&home).record_setting(said.clone());
    let client = Client::new(home, Caller::this_process());
    for host in hosts.iter().cloned().map(Some).chain([None]) {
        client.policy_changed(host).await?;
    }
    say(format_args!("{said}."));
    Ok(ExitCode::SUCCESS)
}

impl GrantOptions {
    /// The changes that the options ask for, each with its words.
    fn grants(&self, is_given: bool) -> Vec<(Change, String)> {
        let on_sites =
            [(self.script, Grant::Script, "script on"), (self.credentials, Grant::Credentials, "credentials of")];
        let on_sites = on_sites.into_iter().filter(|(is_asked, ..)| *is_asked).flat_map(|(_, grant, words)| {
            self.hosts
                .iter()
                .map(move |host| (Change::Grant(Some(host.clone()), grant, is_given), format!("{words} {host}")))
        });
        let others = [self.history, self.bookmarks, self.device_shell, self.device_files];
        let others = others.into_iter().zip(SITELESS).filter(|(is_asked, _)| *is_asked);
        on_sites.chain(others.map(|(_, (grant, word))| (Change::Grant(None, grant, is_given), word.into()))).collect()
    }
}

pub async fn allow(home: Home, options: GrantOptions) -> Result<ExitCode, Fault> {
    let sites = options.hosts.iter().map(|host| (Change::Access(host.clone(), Access::Allow), host.to_string()));
    let (changes, words): (Vec<_>, Vec<_>) = sites.chain(options.grants(true)).unzip();
    commit(home, &changes, &options.hosts, format!("Allowed {}", listed(&words))).await
}

pub async fn deny(home: Home, hosts: Vec<HostPattern>) -> Result<ExitCode, Fault> {
    let changes: Vec<_> = hosts.iter().map(|host| Change::Access(host.clone(), Access::Deny)).collect();
    commit(home, &changes, &hosts, format!("Denied {}", listed(&hosts))).await
}

pub async fn revoke(home: Home, options: GrantOptions) -> Result<ExitCode, Fault> {
    let stored = PolicyFile::new(&home).current()?.data();
    let is_stored = |host: &HostPattern| {
        stored["sites"].as_array().is_some_and(|all| all.iter().any(|it| it["site"] == json!(host)))
    };
    let wholly = options.hosts.iter().filter(|_| !options.script && !options.credentials);
    let sites = wholly.map(|host| (Change::Forget(host.clone()), host.to_string()));
    let (changes, words): (Vec<_>, Vec<_>) = sites.chain(options.grants(false)).unzip();
    let code = commit(home, &changes, &options.hosts, format!("Revoked {}", listed(&words))).await?;
    for host in options.hosts.iter().filter(|host| !is_stored(host)) {
        say(format_args!(
            "Nothing was stored under {host} itself. A wider entry or `--allow` may still open it; `tabclaw deny` closes it."
        ));
    }
    Ok(code)
}

pub async fn approvals(home: Home, level: Approvals, host: Option<HostPattern>) -> Result<ExitCode, Fault> {
    let host = host.unwrap_or(HostPattern::AnyPublic);
    if level == Approvals::Off && matches!(host, HostPattern::AnyPublic | HostPattern::AnyApp) {
        return Err(Fault::bad_arguments("Approvals are lifted for one site at a time", "Name its host"));
    }
    let said = format!("Approvals are {} for {host}", level.word());
    commit(home, &[Change::Approvals(host, level)], &[], said).await
}

pub async fn set_mode(home: Home, mode: Mode) -> Result<ExitCode, Fault> {
    let said = match mode {
        Mode::On => "Agents may go on",
        Mode::Paused => "Paused until `tabclaw resume`",
        Mode::Disabled => "Disabled until `tabclaw resume`",
    };
    commit(home, &[Change::Mode(mode)], &[], said.into()).await
}

pub fn sites(home: &Home, as_json: bool) -> Result<ExitCode, Fault> {
    let policy = PolicyFile::new(home).current()?.data();
    if as_json {
        say(policy);
        return Ok(ExitCode::SUCCESS);
    }
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let sites = policy["sites"].as_array().map(Vec::as_slice).unwrap_or_default();
    for site in sites {
        let access = match site["access"].as_str() {
            Some("deny") => "denied",
            Some(_) => "allowed",
            None => "",
        };
        let grants = ["script", "credentials"].into_iter().filter(|grant| site[grant] == true).map(String::from);
        let approvals = site["approvals"].as_str().map(|level| format!("approvals {level}"));
        let more: Vec<String> = grants.chain(approvals).collect();
        say(format!("{:<32} {access:<8} {}", text(&site["site"]), listed(&more)).trim_end());
    }
    if sites.is_empty() {
        say("No site is allowed or denied. The first use of each asks you.");
    }
    for (_, words) in SITELESS.iter().filter(|(grant, _)| policy[text(&json!(grant))] == true) {
        say(format_args!("Agents may use your {words}."));
    }
    if policy["mode"] != "on" {
        say(format_args!("Tabclaw is {}. `tabclaw resume` lets agents go on.", text(&policy["mode"])));
    }
    Ok(ExitCode::SUCCESS)
}

pub fn audit(home: &Home, count: usize, as_json: bool) -> Result<ExitCode, Fault> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let entries = Audit::new(home).latest(count);
    if entries.is_empty() && !as_json && count > 0 {
        say("Nothing has happened yet.");
    }
    for entry in entries.iter().flatten() {
        if as_json {
            say(json!(entry));
            continue;
        }
        let age = crate::output::age(now.saturating_sub(entry.time / 1000));
        let who = if entry.agent.is_empty() { "you" } else { &entry.agent };
        let what = format!("{} {} {}", entry.action, address(&entry.url), listed(&entry.targets));
        say(format_args!("{age:>7} ago  {who:<14} {:<14} {}", entry.outcome, what.trim_end()));
    }
    entries.into_iter().find_map(Result::err).map_or(Ok(ExitCode::SUCCESS), Err)
}
