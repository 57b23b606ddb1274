//! Length-prefixed JSON, in the form that Chrome's native messaging uses: a native-endian `u32`, then the text.

use std::io;

use serde::Serialize;
use tabclaw_protocol::wire::MAX_FRAME_BYTES;
use tabclaw_protocol::{Fault, FaultKind};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;

const HEADER_BYTES: usize = 4;

/// All that Chrome can send. Reading a little past our own limit lets an oversized reply fail its call alone.
const MAX_READ_BYTES: usize = 64 * 1024 * 1024;

/// One message, with its header.
#[derive(Debug, PartialEq)]
pub struct Frame(Vec<u8>);

impl Frame {
    pub fn of(message: &impl Serialize) -> Result<Self, Fault> {
        let mut bytes = Vec::with_capacity(512);
        bytes.extend([0; HEADER_BYTES]);
        serde_json::to_writer(&mut bytes, message).map_err(|error| {
            Fault::bad_arguments(format!("The message cannot be sent: {error}"), "Use only UTF-8 names and paths")
        })?;
        let length = bytes.len() - HEADER_BYTES;
        if length > MAX_FRAME_BYTES {
            return Err(too_large("The message"));
        }
        bytes[..HEADER_BYTES].copy_from_slice(&(length as u32).to_ne_bytes());
        Ok(Self(bytes))
    }

    /// `None` at the end of the stream. After an error the stream is out of step, and must be closed.
    pub async fn read(input: &mut (impl AsyncRead + Unpin)) -> io::Result<Option<Self>> {
        let mut header = [0; HEADER_BYTES];
        if input.read(&mut header[..1]).await? == 0 {
            return Ok(None);
        }
        input.read_exact(&mut header[1..]).await.map_err(cut_short)?;
        let length = u32::from_ne_bytes(header) as usize;
        if length > MAX_READ_BYTES {
            let cause = format!("a frame of {length} bytes is over the limit of {MAX_FRAME_BYTES}");
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        let mut bytes = vec![0; HEADER_BYTES + length];
        bytes[..HEADER_BYTES].copy_from_slice(&header);
        input.read_exact(&mut bytes[HEADER_BYTES..]).await.map_err(cut_short)?;
        Ok(Some(Self(bytes)))
    }

    pub async fn write(&self, output: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
        output.write_all(&self.0).await?;
        output.flush().await
    }

    pub fn json(&self) -> &[u8] {
        &self.0[HEADER_BYTES..]
    }

    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_slice(self.json())
    }
}

fn cut_short(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("the stream ended in the middle of a frame ({error})"))
}

pub fn too_large(what: &str) -> Fault {
    let cause = format!("{what} is larger than the limit of {} MiB", MAX_FRAME_BYTES >> 20);
    Fault::new(FaultKind::TooLarge, cause, "Send or ask for less in one call")
}

/// Writes frames in order from a task of its own, so that a sender that is dropped never leaves half of one.
#[derive(Clone, Debug)]
pub struct Outbox(mpsc::UnboundedSender<Frame>);

impl Outbox {
    pub fn new(mut output: impl AsyncWrite + Unpin + Send + 'static) -> Self {
        let (sender, mut frames) = mpsc::unbounded_channel::<Frame>();
        tokio::spawn(async move {
            while let Some(frame) = frames.recv().await
                && frame.write(&mut output).await.is_ok()
            {}
            let _ = output.shutdown().await;
        });
        Self(sender)
    }

    /// Fails only if the message is too large. A broken link shows on the reading side.
    pub fn send(&self, message: &impl Serialize) -> Result<(), Fault> {
        let _ = self.0.send(Frame::of(message)?);
        Ok(())
    }

    /// Sends a message that is small by construction.
    pub fn tell(&self, message: &impl Serialize) {
        let _ = self.send(message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn frames_arrive_whole_however_the_bytes_are_cut() {
        let messages = ["", "é\n\"", &"x".repeat(5000), "last"].map(String::from);
        for capacity in [1, 2, 3, 7, 4096, 1 << 20] {
            let (near, mut far) = tokio::io::duplex(capacity);
            let outbox = Outbox::new(near);
            messages.iter().for_each(|message| outbox.tell(message));
            drop(outbox);
            for message in &messages {
                assert_eq!(&Frame::read(&mut far).await.unwrap().unwrap().parse::<String>().unwrap(), message);
            }
            assert_eq!(Frame::read(&mut far).await.unwrap(), None);
        }
    }

    #[tokio::test]
    async fn a_cut_or_oversized_frame_is_an_error() {
        let whole = Frame::of(&"hello").unwrap().0;
        for end in 1..whole.len() {
            assert_eq!(Frame::read(&mut &whole[..end]).await.unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
        }
        assert_eq!(Frame::read(&mut &b"GET / HTTP/1.1"[..]).await.unwrap_err().kind(), io::ErrorKind::InvalidData);
        assert_eq!(Frame::of(&"x".repeat(MAX_FRAME_BYTES)).unwrap_err().kind, FaultKind::TooLarge);
    }
}
