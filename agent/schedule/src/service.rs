//! The user service that keeps the scheduler running: a systemd unit, or a launchd agent.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tabclaw_link::{Home, home_fault, own_exe, write_private};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

const UNIT: &str = "tabclaw-schedule.service";
const LABEL: &str = "tabclaw.schedule";
const BY_HAND: &str = "Have your system start `tabclaw schedule serve` at login";

fn path() -> Result<PathBuf, Fault> {
    let path = if cfg!(target_os = "macos") {
        dirs::home_dir().map(|home| home.join(format!("Library/LaunchAgents/{LABEL}.plist")))
    } else {
        dirs::config_dir().map(|config| config.join("systemd/user").join(UNIT)).filter(|_| cfg!(unix))
    };
    path.ok_or_else(|| Fault::new(FaultKind::NotFound, "This system has no place for a user service", BY_HAND))
}

/// Gives the file that it wrote.
pub fn install(home: &Home) -> Result<PathBuf, Fault> {
    let (path, exe) = (path()?, own_exe()?);
    let (exe, dir) = (exe.to_string_lossy(), home.dir().to_string_lossy());
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder).map_err(|error| home_fault(format!("create {}", folder.display()), error))?;
    let started = if cfg!(target_os = "macos") {
        write_private(&path, agent(&exe, &home.folder("")?.to_string_lossy()).as_bytes())?;
        let _ = run("launchctl", &["unload", &path.to_string_lossy()]);
        run("launchctl", &["load", "-w", &path.to_string_lossy()])
    } else {
        write_private(&path, unit(&exe, &dir).as_bytes())?;
        let steps: [&[&str]; 3] =
            [&["--user", "daemon-reload"], &["--user", "enable", UNIT], &["--user", "restart", UNIT]];
        steps.iter().try_for_each(|step| run("systemctl", step))
    };
    started.map(|()| path.clone()).inspect_err(|_| drop(fs::remove_file(&path)))
}

/// `None` if there was none.
pub fn uninstall() -> Result<Option<PathBuf>, Fault> {
    let Some(path) = path().ok().filter(|path| path.exists()) else { return Ok(None) };
    let stopped = if cfg!(target_os = "macos") {
        run("launchctl", &["unload", &path.to_string_lossy()])
    } else {
        run("systemctl", &["--user", "disable", "--now", UNIT])
    };
    fs::remove_file(&path).map_err(|error| home_fault(format!("remove {}", path.display()), error))?;
    let next = "The service's file is gone, so it ends at the next logout";
    stopped.map(|()| Some(path)).map_err(|fault| Fault { next: next.into(), ..fault })
}

fn run(program: &str, arguments: &[&str]) -> Result<(), Fault> {
    let why = match Command::new(program).args(arguments).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => cited(String::from_utf8_lossy(&output.stderr).trim()),
        Err(error) => error.to_string(),
    };
    Err(Fault::new(FaultKind::Io, format!("`{program} {}` failed: {why}", arguments.join(" ")), BY_HAND))
}

/// `KillMode` spares running jobs, and a hub that other clients may be using.
fn unit(exe: &str, home: &str) -> String {
    let escaped = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('%', "%%");
    let (exe, variable, home) = (escaped(exe), Home::VARIABLE, escaped(home));
    format!(
        "[Unit]\nDescription=Tabclaw's scheduler\n\n\
         [Service]\nExecStart=\"{exe}\" schedule serve\nEnvironment=\"{variable}={home}\"\n\
         Restart=always\nRestartSec=10\nKillMode=process\n\n\
         [Install]\nWantedBy=default.target\n"
    )
}

fn agent(exe: &str, home: &str) -> String {
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let (exe, variable, home) = (escaped(exe), Home::VARIABLE, escaped(home));
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\"><dict>\n\
         <key>Label</key><string>{LABEL}</string>\n\
         <key>ProgramArguments</key><array><string>{exe}</string><string>schedule</string><string>serve</string></array>\n\
         <key>EnvironmentVariables</key><dict><key>{variable}</key><string>{home}</string></dict>\n\
         <key>StandardErrorPath</key><string>{home}/schedule.log</string>\n\
         <key>RunAtLoad</key><true/>\n<key>KeepAlive</key><true/>\n<key>AbandonProcessGroup</key><true/>\n\
         </dict></plist>\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_a_path() {
        let unit = unit("/opt/my apps/tabclaw", "/home/100%\n\"x\"");
        assert!(unit.contains("ExecStart=\"/opt/my apps/tabclaw\" schedule serve\n"));
        assert!(unit.contains(r#"Environment="TABCLAW_HOME=/home/100%%\n\"x\"""#));
        assert!(agent("/R&D/<b>", "/h").contains("<string>/R&amp;D/&lt;b&gt;</string>"));
    }
}
