//! The adb server on this machine: starting it, its requests, and choosing among its devices.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tabclaw_link::Caller;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

const DEFAULT_PORT: u16 = 5037;
const ANSWERING: Duration = Duration::from_secs(15);
/// What the oldest devices take in one packet, less the service's name.
pub(super) const LONGEST_REQUEST: usize = 4090;

pub struct Server {
    pub(super) port: u16,
    /// Where the adb program may be.
    programs: Vec<PathBuf>,
    env: BTreeMap<String, String>,
}

#[derive(Debug, PartialEq)]
pub struct Listed {
    pub serial: String,
    pub state: String,
    pub model: String,
}

pub(super) fn no_device(cause: impl Into<String>, next: impl Into<String>) -> Fault {
    Fault::new(FaultKind::NoDevice, cause, next)
}

pub(super) async fn dial(port: u16) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(("127.0.0.1", port)).await?;
    stream.set_nodelay(true).map(|()| stream)
}

/// The inner error is the server's reason for refusing.
pub(super) async fn request(stream: &mut TcpStream, text: &str) -> io::Result<Result<(), String>> {
    if text.len() > LONGEST_REQUEST {
        return Ok(Err("the request is too long".into()));
    }
    stream.write_all(format!("{:04x}{text}", text.len()).as_bytes()).await?;
    match &stream.read_u32().await?.to_be_bytes() {
        b"OKAY" => Ok(Ok(())),
        b"FAIL" => read_text(stream).await.map(Err),
        _ => Err(io::Error::other("it is not an adb server")),
    }
}

async fn read_text(stream: &mut TcpStream) -> io::Result<String> {
    let digits = stream.read_u32().await?.to_be_bytes();
    let mut text = vec![0; usize::from_str_radix(&String::from_utf8_lossy(&digits), 16).map_err(io::Error::other)?];
    stream.read_exact(&mut text).await?;
    Ok(String::from_utf8_lossy(&text).into())
}

impl Server {
    pub fn of(caller: &Caller) -> Result<Self, Fault> {
        let wrong = |given| {
            Fault::bad_arguments(format!("ANDROID_ADB_SERVER_PORT is {}", cited(given)), "Set it to a port, 1 to 65535")
        };
        let port = caller.variable("ANDROID_ADB_SERVER_PORT").map_or(Ok(DEFAULT_PORT), |given| {
            given.trim().parse().ok().filter(|port| *port > 0).ok_or_else(|| wrong(given))
        })?;
        let in_sdk = caller.variable("ANDROID_HOME").map(|sdk| Path::new(sdk).join("platform-tools/adb"));
        let programs = match caller.variable("ADB_PATH").map(Path::new) {
            Some(path) if path.components().count() > 1 => {
                vec![Path::new(caller.folder.as_deref().unwrap_or_default()).join(path)]
            }
            Some(name) => vec![name.into()],
            None => ["adb".into()].into_iter().chain(in_sdk).collect(),
        };
        let is_for_adb = |name: &String| name == "PATH" || Caller::DEVICE_VARIABLES.contains(&name.as_str());
        Ok(Self { port, programs, env: caller.env.clone().into_iter().filter(|(name, _)| is_for_adb(name)).collect() })
    }

    async fn start(&self) -> Result<(), Fault> {
        let mut missing = String::new();
        for program in &self.programs {
            let mut command = tokio::process::Command::new(program);
            // The hub's own variables are those of whoever started it.
            Caller::DEVICE_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
            command.env_remove("ADB_SERVER_SOCKET").envs(&self.env).kill_on_drop(true);
            command.args(["-P", &self.port.to_string(), "start-server"]);
            let ended = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
            match timeout(ANSWERING, ended).await {
                Ok(Ok(status)) if status.success() => return Ok(()),
                Ok(Err(error)) => missing = format!("{}: {error}", program.display()),
                _ => {
                    let cause = format!("{} could not start its server on port {}", program.display(), self.port);
                    return Err(no_device(cause, "Run `adb start-server` to see why"));
                }
            }
        }
        Err(no_device(
            format!("No adb server is running, and adb cannot be started ({missing})"),
            "Install Android's platform-tools, or set ADB_PATH to the adb program",
        ))
    }

    async fn ask(&self, text: &str) -> Result<String, Fault> {
        if dial(self.port).await.is_err() {
            self.start().await?;
        }
        let asking = async {
            let mut stream = dial(self.port).await?;
            request(&mut stream, text).await?.map_err(io::Error::other)?;
            read_text(&mut stream).await
        };
        let late = || Err(io::Error::other(format!("no answer within {} s", ANSWERING.as_secs())));
        timeout(ANSWERING, asking).await.unwrap_or_else(|_| late()).map_err(|error| {
            let next = "Run `adb kill-server` and try again, or check ANDROID_ADB_SERVER_PORT";
            no_device(format!("The adb server on port {} failed: {error}", self.port), next)
        })
    }

    pub async fn devices(&self) -> Result<Vec<Listed>, Fault> {
        Ok(self.ask("host:devices-l").await?.lines().filter_map(Listed::parse).collect())
    }

    /// The serial of a device that is ready. Only an address that the person gave is connected to.
    pub async fn choose(&self, wanted: Option<&str>, may_connect: bool) -> Result<String, Fault> {
        let mut all = self.devices().await?;
        let is_address = |text: &&str| text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        let unknown = wanted.filter(|wanted| may_connect && all.iter().all(|device| device.serial != *wanted));
        if let Some(address) = unknown.filter(is_address) {
            let said = self.ask(&format!("host:connect:{address}")).await?;
            all = self.devices().await?;
            if all.iter().all(|device| device.serial != address) {
                let next = "Switch wireless debugging on, pair with `adb pair`, and check the address";
                return Err(no_device(format!("adb cannot connect to {}: {}", cited(address), cited(&said)), next));
            }
        }
        pick(all, wanted)
    }
}

impl Listed {
    fn parse(row: &str) -> Option<Self> {
        let mut words = row.split_whitespace();
        let serial = words.next()?.into();
        let state = words.next().map(|state| if state == "no" { "no permissions" } else { state })?.into();
        let model = words.find_map(|word| word.strip_prefix("model:")).unwrap_or_default().replace('_', " ");
        Some(Self { serial, state, model })
    }

    /// Why it cannot be used, if it cannot.
    pub fn trouble(&self) -> Option<Fault> {
        let (what, next) = match &*self.state {
            "device" => return None,
            "unauthorized" | "authorizing" => {
                ("has not authorised this computer", "Unlock it, and accept \"Allow USB debugging\" on its screen")
            }
            "offline" | "connecting" => ("is offline", "Plug it in again, or run `adb reconnect offline`"),
            "no permissions" => ("is closed to this user", "Add a udev rule for it, or join the plugdev group"),
            _ => ("is not running Android", "Restart it, and wait until it has booted"),
        };
        Some(no_device(format!("The device {} {what}", self.serial), next))
    }
}

pub const HOW_TO_ATTACH: &str =
    "Plug one in with USB debugging on, or pass `--device HOST:PORT` for one on the network";

fn pick(all: Vec<Listed>, wanted: Option<&str>) -> Result<String, Fault> {
    let serials = Vec::from_iter(all.iter().map(|device| device.serial.as_str())).join(", ");
    let device = match (wanted, &all[..]) {
        (None, []) => return Err(no_device("No Android device is attached", HOW_TO_ATTACH)),
        (None, [only]) => only,
        (None, _) => {
            let next = "Choose one with `--device SERIAL`, or the argument `device`";
            return Err(no_device(format!("Several devices are attached: {serials}"), next));
        }
        (Some(wanted), _) => all.iter().find(|device| device.serial == wanted).ok_or_else(|| {
            let next =
                if all.is_empty() { HOW_TO_ATTACH.into() } else { format!("Plug it in, or choose from {serials}") };
            no_device(format!("The device {} is not attached", cited(wanted)), next)
        })?,
    };
    device.trouble().map_or_else(|| Ok(device.serial.clone()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_ready_device_is_taken_unnamed() {
        let choose = |rows: &str, wanted| {
            pick(rows.lines().filter_map(Listed::parse).collect(), wanted).unwrap_or_else(|fault| fault.cause)
        };
        let two = "A1     device usb:1-1 product:x model:Pixel_8\nB2  no permissions (udev); see [x] usb:1-2\n";
        assert_eq!(choose(two, None), "Several devices are attached: A1, B2");
        assert_eq!(choose(two, Some("A1")), "A1");
        assert_eq!(choose(two, Some("B2")), "The device B2 is closed to this user");
        assert_eq!(choose(two, Some("A")), "The device \"A\" is not attached");
        assert_eq!(choose("A1 recovery", None), "The device A1 is not running Android");
        assert_eq!(choose("\n", None), "No Android device is attached");
    }
}
