//! Commands on one device. None is ever sent twice.

use std::io;
use std::time::Duration;

use tabclaw_link::random_hex;
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::{Fault, FaultKind};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};

use super::server::{LONGEST_REQUEST, dial, no_device, request};
use super::{Command, Server};

const COMMAND_TIME: Duration = Duration::from_secs(30);
const MOST_OUTPUT_BYTES: usize = 32 << 20;
/// Leaves room for what is put around it.
const LONGEST_COMMAND: usize = LONGEST_REQUEST - 90;

#[derive(Clone)]
pub struct Device {
    port: u16,
    pub serial: String,
    /// That of the call in hand.
    pub(crate) deadline: Instant,
}

#[derive(Debug)]
pub struct Output {
    /// With its errors mixed in.
    pub bytes: Vec<u8>,
    pub status: i32,
}

impl Output {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    /// Android's programs often fail with a status of 0.
    pub fn complaint(&self) -> Option<String> {
        let text = self.text();
        let rows = || text.lines().map(str::trim);
        let is_complaint = |row: &&str| {
            ["Error:", "java.lang.", "android.util.", "** No activities"].iter().any(|start| row.starts_with(start))
        };
        let first = || (self.status != 0).then(|| rows().find(|row| !row.is_empty()).unwrap_or("no reason"));
        rows().find(is_complaint).or_else(first).map(|row| clipped(row, 200))
    }
}

impl Device {
    pub fn new(server: &Server, serial: String, patience: Duration) -> Self {
        Self { port: server.port, serial, deadline: Instant::now() + patience }
    }

    /// For cleaning up after a call, whose own time may have run out.
    pub(crate) fn renewed(self) -> Self {
        Self { deadline: Instant::now() + COMMAND_TIME, ..self }
    }

    /// The outer error means that the device was not reached, the inner that it refused the service.
    async fn try_open(&self, service: &str) -> Result<io::Result<Result<TcpStream, String>>, Fault> {
        let reaching = async {
            let mut stream = dial(self.port).await?;
            request(&mut stream, &format!("host:transport:{}", self.serial)).await?.map_err(io::Error::other)?;
            io::Result::Ok(stream)
        };
        let mut stream = reaching.await.map_err(|error| self.lost(&error))?;
        Ok(request(&mut stream, service).await.map(|answer| answer.map(|()| stream)))
    }

    pub(crate) async fn open(&self, service: &str) -> Result<TcpStream, Fault> {
        let opened = self.try_open(service).await?;
        opened.and_then(|answer| answer.map_err(io::Error::other)).map_err(|error| self.lost(&error))
    }

    pub(super) fn lost(&self, error: &io::Error) -> Fault {
        let why = error.to_string();
        no_device(
            format!("The link to {} broke ({})", self.serial, why.lines().next().unwrap_or_default()),
            "Check the cable or the network; android_devices shows the device's state",
        )
    }

    pub(super) async fn in_time<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let (began, next) = (Instant::now(), "Check that it is awake, and read the screen");
        if began >= self.deadline {
            return Err(Fault::new(FaultKind::Timeout, "The call has run out of time", next));
        }
        timeout_at(self.deadline.min(began + limit), work).await.unwrap_or_else(|_| {
            let cause = format!("{} did not answer within {:.1} s", self.serial, began.elapsed().as_secs_f32());
            Err(Fault::new(FaultKind::Timeout, cause, next))
        })
    }

    /// Runs a command that changes nothing.
    pub(crate) async fn read(&self, command: Command) -> Result<Output, Fault> {
        self.in_time(COMMAND_TIME, self.execute(&command, MOST_OUTPUT_BYTES, &mut false)).await
    }

    /// Runs a command that changes something. Once it may have been sent, a failure leaves its outcome unknown.
    pub(crate) async fn run(&self, command: Command, limit: Duration, most_bytes: usize) -> Result<Output, Fault> {
        let mut is_sent = false;
        let outcome = self.in_time(limit, self.execute(&command, most_bytes, &mut is_sent)).await;
        outcome.map_err(|fault| match fault.kind {
            FaultKind::NoDevice | FaultKind::Timeout if is_sent => Fault::new(
                FaultKind::OutcomeUnknown,
                format!("Outcome unknown: {}, and the input was not sent again", fault.cause),
                "Check the cable or the network, and read the screen before repeating it",
            ),
            _ => fault,
        })
    }

    /// The same, for a command that says nothing unless it fails.
    pub(crate) async fn send(&self, command: Command) -> Result<(), Fault> {
        let Some(said) = self.run(command, COMMAND_TIME, MOST_OUTPUT_BYTES).await?.complaint() else { return Ok(()) };
        let next = match said.contains("INJECT_EVENTS") {
            true => "Switch on \"USB debugging (Security settings)\" in its developer options",
            false => "Read the screen, and try another way",
        };
        Err(Fault::new(FaultKind::Device, format!("The device answered {}", cited(&said)), next))
    }

    async fn execute(&self, command: &Command, most_bytes: usize, is_sent: &mut bool) -> Result<Output, Fault> {
        let line = command.line().ok_or_else(|| Fault::bad_arguments("The text holds a NUL", "Take it out"))?;
        if line.len() > LONGEST_COMMAND {
            let cause = format!("A command for the device has at most {LONGEST_COMMAND} bytes");
            return Err(Fault::new(FaultKind::TooLarge, cause, "Shorten it"));
        }
        // These services give no exit status, and a pulled cable looks like the end of the output.
        let marker = random_hex(8);
        let script = format!("{{ {line}; }} 2>&1 </dev/null; echo {marker}$?");
        *is_sent = true;
        let opened = self.try_open(&format!("exec:{script}")).await.inspect_err(|_| *is_sent = false)?;
        let (mut stream, is_terminal) = match opened.map_err(|error| self.lost(&error))? {
            Ok(stream) => (stream, false),
            // A link that broke is refused in the same words, so the device must show that it lacks the service.
            Err(_) if self.predates_exec().await => (self.open(&format!("shell:{script}")).await?, true),
            Err(why) => return Err(self.lost(&io::Error::other(why))),
        };
        let mut bytes = Vec::with_capacity(64 << 10);
        loop {
            if stream.read_buf(&mut bytes).await.map_err(|error| self.lost(&error))? == 0 {
                return Err(self.lost(&io::Error::other("the answer was cut off")));
            }
            if let Some((end, status)) = ending(&bytes, &marker) {
                bytes.truncate(end);
                return Ok(Output { bytes: if is_terminal { without_returns(&bytes) } else { bytes }, status });
            }
            if bytes.len() > most_bytes {
                let cause = format!("The command ran, and was cut off after {} MiB of output", most_bytes >> 20);
                return Err(Fault::new(FaultKind::TooLarge, cause, "Filter its output, or write it to a file"));
            }
        }
    }

    /// Android 4, which many head units run, has only the shell on a terminal.
    async fn predates_exec(&self) -> bool {
        self.open("shell:true").await.is_ok() && matches!(self.try_open("exec:true").await, Ok(Ok(Err(_))))
    }
}

/// Where the output ends, and its status.
fn ending(bytes: &[u8], marker: &str) -> Option<(usize, i32)> {
    let from = bytes.len().saturating_sub(marker.len() + 6);
    let at = from + bytes[from..].windows(marker.len()).position(|window| window == marker.as_bytes())?;
    let status = std::str::from_utf8(&bytes[at + marker.len()..]).ok()?.strip_suffix('\n')?;
    Some((at, status.trim().parse().ok()?))
}

/// A terminal puts a return before every line feed, even in a picture.
fn without_returns(bytes: &[u8]) -> Vec<u8> {
    let is_added = |at: usize| bytes[at] == b'\r' && bytes.get(at + 1) == Some(&b'\n');
    (0..bytes.len()).filter(|at| !is_added(*at)).map(|at| bytes[at]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_whole_only_with_its_whole_marker() {
        let whole = b"out\xffMARK127\r\n";
        assert_eq!(ending(whole, "MARK"), Some((4, 127)));
        assert!((0..whole.len()).all(|cut| ending(&whole[..cut], "MARK").is_none()));
        assert_eq!(without_returns(b"\x89PNG\r\r\n\x1a\r\n"), b"\x89PNG\r\n\x1a\n");
    }
}
