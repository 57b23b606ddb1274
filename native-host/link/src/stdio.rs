//! Standard input and output for a process that speaks a protocol on them.

use tokio::io::{AsyncRead, AsyncWrite, BufReader};

pub type Input = BufReader<Box<dyn AsyncRead + Unpin + Send>>;
pub type Output = Box<dyn AsyncWrite + Unpin + Send>;

/// Pipes and sockets are polled directly. Tokio's own handles, used for the rest, cost a thread switch a message.
pub fn open() -> (Input, Output) {
    let input = polled::input().unwrap_or_else(|| Box::new(tokio::io::stdin()));
    (BufReader::with_capacity(64 * 1024, input), polled::output().unwrap_or_else(|| Box::new(tokio::io::stdout())))
}

#[cfg(unix)]
mod polled {
    use std::os::fd::{AsFd, OwnedFd};
    use std::os::unix::net::UnixStream;

    use tokio::net::unix::pipe;

    use super::*;

    fn copy(stream: impl AsFd) -> Option<OwnedFd> {
        stream.as_fd().try_clone_to_owned().ok()
    }

    fn socket(stream: impl AsFd) -> Option<tokio::net::UnixStream> {
        let socket = UnixStream::from(copy(stream)?);
        socket.local_addr().and_then(|_| socket.set_nonblocking(true)).ok()?;
        tokio::net::UnixStream::from_std(socket).ok()
    }

    pub fn input() -> Option<Box<dyn AsyncRead + Unpin + Send>> {
        match pipe::Receiver::from_owned_fd(copy(std::io::stdin())?) {
            Ok(pipe) => Some(Box::new(pipe)),
            Err(_) => Some(Box::new(socket(std::io::stdin())?)),
        }
    }

    pub fn output() -> Option<Output> {
        match pipe::Sender::from_owned_fd(copy(std::io::stdout())?) {
            Ok(pipe) => Some(Box::new(pipe)),
            Err(_) => Some(Box::new(socket(std::io::stdout())?)),
        }
    }
}

#[cfg(not(unix))]
mod polled {
    use super::*;

    pub fn input() -> Option<Box<dyn AsyncRead + Unpin + Send>> {
        None
    }

    pub fn output() -> Option<Output> {
        None
    }
}
