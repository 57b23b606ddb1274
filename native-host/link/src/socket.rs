//! The hub's user-only socket: a Unix socket, or a named pipe on Windows.

use std::io;
use std::path::Path;

pub use platform::Listener;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};

use crate::Home;
use crate::frame::Outbox;

pub type Reader = BufReader<Box<dyn AsyncRead + Unpin + Send>>;
pub type Writer = Box<dyn AsyncWrite + Unpin + Send>;

pub async fn connect(home: &Home) -> io::Result<(Reader, Writer)> {
    platform::connect(home).await.map(halves)
}

impl Listener {
    pub async fn accept(&mut self) -> io::Result<(Reader, Outbox)> {
        let (reader, writer) = halves(self.next().await?);
        Ok((reader, Outbox::new(writer)))
    }
}

fn halves(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> (Reader, Writer) {
    let (reader, writer) = tokio::io::split(stream);
    (BufReader::new(Box::new(reader)), Box::new(writer))
}

/// FNV-1a, since the standard library's hash may change between builds.
fn short_name(dir: &Path) -> String {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", dir.as_os_str().as_encoded_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step))
}

#[cfg(unix)]
mod platform {
    use std::fs;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::path::PathBuf;

    use tokio::net::{UnixListener, UnixStream};

    use super::*;

    /// `sun_path` holds 104 bytes on macOS and 108 on Linux.
    const MAX_PATH_BYTES: usize = 100;

    fn path(home: &Home) -> io::Result<PathBuf> {
        let run = home.run_dir().canonicalize()?;
        let usual = run.join("hub.sock");
        if usual.as_os_str().len() <= MAX_PATH_BYTES {
            return Ok(usual);
        }
        // SAFETY: geteuid has no preconditions.
        let user = unsafe { libc::geteuid() };
        // Not TMPDIR, which differs between the processes that must meet here.
        let dir = PathBuf::from(format!("/tmp/tabclaw-{user}"));
        crate::home::create_private(&dir)?;
        let found = fs::symlink_metadata(&dir)?;
        if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
            return Err(io::Error::other(format!("{} is open to other users", dir.display())));
        }
        Ok(dir.join(short_name(&run)))
    }

    pub async fn connect(home: &Home) -> io::Result<UnixStream> {
        UnixStream::connect(path(home)?).await
    }

    pub struct Listener {
        inner: UnixListener,
        path: PathBuf,
    }

    impl Listener {
        /// Only for the winner of the election, since it replaces any socket left behind.
        pub fn bind(home: &Home) -> io::Result<Self> {
            let path = path(home)?;
            let _ = fs::remove_file(&path);
            let inner = UnixListener::bind(&path)?;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o600))?;
            Ok(Self { inner, path })
        }

        pub(super) async fn next(&mut self) -> io::Result<UnixStream> {
            Ok(self.inner.accept().await?.0)
        }
    }

    impl Drop for Listener {
        fn drop(&mut self) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(windows)]
mod platform {
    use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions};

    use super::*;

    /// Pipe names are open to every user, so each hub makes one up and leaves it in the home folder.
    const NAME_FILE: &str = "hub.pipe";

    pub async fn connect(home: &Home) -> io::Result<NamedPipeClient> {
        const ERROR_PIPE_BUSY: i32 = 231;
        let name = std::fs::read_to_string(home.run_dir().join(NAME_FILE))?;
        for _ in 0..50 {
            match ClientOptions::new().open(&name) {
                Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                    tokio::time::sleep(std::time::Duration::from_millis(10)).await;
                }
                outcome => return outcome,
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }

    pub struct Listener {
        name: String,
        waiting: NamedPipeServer,
    }

    impl Listener {
        /// By default only a pipe's creator and administrators may write to it, and remote clients are refused.
        pub fn bind(home: &Home) -> io::Result<Self> {
            let name = format!(r"\\.\pipe\tabclaw-{}-{}", short_name(home.dir()), crate::random_hex(16));
            let waiting = ServerOptions::new().first_pipe_instance(true).create(&name)?;
            crate::write_private(&home.run_dir().join(NAME_FILE), name.as_bytes()).map_err(io::Error::other)?;
            Ok(Self { name, waiting })
        }

        pub(super) async fn next(&mut self) -> io::Result<NamedPipeServer> {
            self.waiting.connect().await?;
            Ok(std::mem::replace(&mut self.waiting, ServerOptions::new().create(&self.name)?))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::Frame;

    #[tokio::test]
    async fn a_home_of_any_length_has_a_socket() {
        let scratch = tempfile::tempdir().unwrap();
        for name in ["short".to_owned(), "long".repeat(50)] {
            let home = Home::at(&scratch.path().join(&name)).unwrap();
            assert!(connect(&home).await.is_err());
            home.folder(home.run_dir()).unwrap();
            let mut listener = Listener::bind(&home).unwrap();
            let (mut reader, _writer) = connect(&home).await.unwrap();
            listener.accept().await.unwrap().1.tell(&name);
            assert_eq!(Frame::read(&mut reader).await.unwrap().unwrap().parse::<String>().unwrap(), name);
        }
    }
}
