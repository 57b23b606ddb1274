//! Using each door as its real caller would. An error is the reason, in a few words.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tabclaw_installer::clients::Launch;
use tabclaw_link::Home;
use tabclaw_link::frame::Frame;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::wire::{Open, ToWorker};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::Hub;

const WAIT: Duration = Duration::from_secs(10);
const MAX_LINE_BYTES: u64 = 64 * 1024;

pub async fn http(hub: &Hub) -> io::Result<()> {
    in_time(async {
        let (address, token) = (hub.url.trim_start_matches("http://"), std::fs::read_to_string(hub.home.token_file())?);
        let mut stream = TcpStream::connect(address).await?;
        let token = token.lines().next().unwrap_or_default();
        let request = format!("GET /tools HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\r\n");
        stream.write_all(request.as_bytes()).await?;
        let status = first_line(stream).await?;
        if status.starts_with("HTTP/1.1 200") { Ok(()) } else { Err(unexpected(&status)) }
    })
    .await
}

/// Starts the host as a browser does, and waits for it to say that it has reached the hub.
pub async fn relay(program: &Path, home: &Home) -> io::Result<()> {
    let (_child, mut input, mut output) =
        start(Command::new(program).arg(tabclaw_installer::host::origin()).env_remove(Home::VARIABLE))?;
    in_time(async {
        let open = Open { home: home.dir().to_str().map(str::to_owned) };
        Frame::of(&open).map_err(io::Error::other)?.write(&mut input).await?;
        match Frame::read(&mut output).await? {
            Some(frame) if matches!(frame.parse(), Ok(ToWorker::Linked {})) => Ok(()),
            other => Err(unexpected(&String::from_utf8_lossy(other.as_ref().map_or(&[], Frame::json)))),
        }
    })
    .await
}

/// Starts the server as a client does, and gives the version in its handshake.
pub async fn mcp_server(launch: &Launch) -> io::Result<String> {
    let (_child, mut input, output) = start(Command::new(&launch.command).args(&launch.args))?;
    in_time(async {
        let client = json!({ "name": "tabclaw-doctor", "version": tabclaw_protocol::VERSION });
        let params = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params });
        input.write_all(format!("{request}\n").as_bytes()).await?;
        let line = first_line(output).await?;
        let answer: Value = serde_json::from_str(&line).unwrap_or_default();
        answer["result"]["serverInfo"]["version"].as_str().map(str::to_owned).ok_or_else(|| unexpected(&line))
    })
    .await
}

fn start(command: &mut Command) -> io::Result<(Child, ChildStdin, ChildStdout)> {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn()?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((child, input, output))
}

async fn first_line(stream: impl AsyncRead + Unpin) -> io::Result<String> {
    Ok(BufReader::new(stream.take(MAX_LINE_BYTES)).lines().next_line().await?.unwrap_or_default())
}

async fn in_time<T>(probe: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let late = |_| io::Error::other(format!("it did not answer within {} s", WAIT.as_secs()));
    tokio::time::timeout(WAIT, probe).await.map_err(late)?
}

fn unexpected(answer: &str) -> io::Error {
    io::Error::other(match answer {
        "" => "it ended without an answer".into(),
        _ => format!("it answered {}", cited(answer)),
    })
}
