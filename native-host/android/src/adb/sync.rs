//! File transfer, over adb's `sync:` service.

use std::io;
use std::time::{Duration, SystemTime};

use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::Device;

const MOST_BYTES: usize = 40 << 20;
const PACKET_BYTES: usize = 64 << 10;
const TRANSFER_TIME: Duration = Duration::from_secs(240);
/// A regular file that all may read.
const MODE: u32 = 0o100_644;

async fn write_packet(stream: &mut TcpStream, id: &[u8; 4], number: usize, body: &[u8]) -> io::Result<()> {
    stream.write_all(&[id, &(number as u32).to_le_bytes(), body].concat()).await
}

async fn read_packet(stream: &mut TcpStream) -> io::Result<([u8; 4], Vec<u8>)> {
    let (id, length) = (stream.read_u32().await?.to_be_bytes(), stream.read_u32_le().await? as usize);
    let length = if matches!(&id, b"DATA" | b"FAIL") { length } else { 0 };
    if length > PACKET_BYTES {
        return Err(io::Error::other("a packet is too long"));
    }
    let mut body = vec![0; length];
    stream.read_exact(&mut body).await.map(|_| (id, body))
}

fn refusal(path: &str, why: &[u8]) -> Fault {
    let cause = format!("The device refuses {}: {}", cited(path), cited(&String::from_utf8_lossy(why)));
    Fault::new(FaultKind::Io, cause, "Check the path; /sdcard/Download is open on most devices")
}

impl Device {
    pub(crate) async fn pull(&self, path: &str) -> Result<Vec<u8>, Fault> {
        let pulling = async {
            let (mut stream, mut bytes) = (self.open("sync:").await?, Vec::new());
            write_packet(&mut stream, b"RECV", path.len(), path.as_bytes()).await.map_err(|it| self.lost(&it))?;
            while bytes.len() <= MOST_BYTES {
                let (id, body) = read_packet(&mut stream).await.map_err(|it| self.lost(&it))?;
                match &id {
                    b"DATA" => bytes.extend(body),
                    b"DONE" => return Ok(bytes),
                    _ => return Err(refusal(path, &body)),
                }
            }
            let cause = format!("{} has more than {} MB", cited(path), MOST_BYTES >> 20);
            Err(Fault::new(FaultKind::TooLarge, cause, "Copy it with `adb pull`"))
        };
        self.in_time(TRANSFER_TIME, pulling).await
    }

    pub(crate) async fn push(&self, path: &str, bytes: &[u8]) -> Result<(), Fault> {
        let pushing = async {
            let (mut stream, target) = (self.open("sync:").await?, format!("{path},{MODE}"));
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
            let writing = async {
                write_packet(&mut stream, b"SEND", target.len(), target.as_bytes()).await?;
                for part in bytes.chunks(PACKET_BYTES) {
                    write_packet(&mut stream, b"DATA", part.len(), part).await?;
                }
                write_packet(&mut stream, b"DONE", now as usize, &[]).await
            };
            // A device that refuses may hang up early, and its reason is then still to be read.
            let _ = writing.await;
            let (id, body) = read_packet(&mut stream).await.map_err(|it| self.lost(&it))?;
            if &id == b"OKAY" { Ok(()) } else { Err(refusal(path, &body)) }
        };
        self.in_time(TRANSFER_TIME, pushing).await
    }
}
