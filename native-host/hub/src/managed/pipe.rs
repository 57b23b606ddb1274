//! Chrome's debugging pipe. It loads the extension, sizes the window, carries what Chrome closes to extensions, and
//! ends Chrome by closing when the hub dies.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::{Value, json};
use tabclaw_direct::Connection;
use tabclaw_link::locked;
use tokio::process::{Child, Command};

const VIEWPORT: (u32, u32) = (1280, 720);

/// Its calls block, and end when Chrome does.
pub struct Pipe {
    from_chrome: Arc<Mutex<BufReader<PipeReader>>>,
    to_chrome: Arc<Mutex<PipeWriter>>,
    last_id: u64,
    connection: OnceLock<Arc<Connection>>,
}

impl Pipe {
    pub fn spawn(mut command: Command) -> io::Result<(Child, Self)> {
        let ((chrome_reads, to_chrome), (from_chrome, chrome_writes)) = (io::pipe()?, io::pipe()?);
        hand_over(&mut command, &chrome_reads, &chrome_writes)?;
        let (from_chrome, to_chrome) = (Arc::new(BufReader::new(from_chrome).into()), Arc::new(to_chrome.into()));
        Ok((command.spawn()?, Self { from_chrome, to_chrome, last_id: 0, connection: OnceLock::new() }))
    }

    pub fn set_up(&mut self, extension: &Path) -> Result<(), String> {
        self.call("Extensions.loadUnpacked", json!({ "path": extension.to_string_lossy() }))?;
        // An older Chrome lacks the command, and keeps the size from its command line.
        let _ = self.size_window();
        Ok(())
    }

    /// `--window-size` counts the toolbar, whose height varies.
    fn size_window(&mut self) -> Result<(), String> {
        let targets = self.call("Target.getTargets", json!({ "filter": [{ "type": "page" }] }))?;
        let page = json!({ "targetId": targets["targetInfos"][0]["targetId"] });
        let window = self.call("Browser.getWindowForTarget", page)?["windowId"].take();
        let (width, height) = VIEWPORT;
        self.call("Browser.setContentsSize", json!({ "windowId": window, "width": width, "height": height })).map(drop)
    }

    /// Its two threads start with the first use, and end with Chrome.
    pub fn connection(&self) -> Arc<Connection> {
        let start = || {
            let ((connection, mut outgoing), from_chrome) = (Connection::new(), self.from_chrome.clone());
            let (to_chrome, carried) = (self.to_chrome.clone(), connection.clone());
            std::thread::spawn(move || {
                while let Some(text) = outgoing.blocking_recv()
                    && locked(&to_chrome).write_all(format!("{text}\0").as_bytes()).is_ok()
                {}
            });
            std::thread::spawn(move || {
                let mut reader = locked(&from_chrome);
                (&mut *reader).split(0).map_while(Result::ok).for_each(|message| drop(carried.receive(&message)));
                carried.close();
            });
            connection
        };
        self.connection.get_or_init(start).clone()
    }

    pub fn close_browser(&self) {
        let _ = self.send(0, "Browser.close", json!({}));
    }

    fn send(&self, id: u64, method: &str, params: Value) -> io::Result<()> {
        locked(&self.to_chrome)
            .write_all(format!("{}\0", json!({ "id": id, "method": method, "params": params })).as_bytes())
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value, String> {
        const EXITED: &str = "it exited at once";
        self.last_id += 1;
        self.send(self.last_id, method, params).map_err(|_| EXITED)?;
        for message in (&mut *locked(&self.from_chrome)).split(0).map_while(Result::ok) {
            let mut message: Value = serde_json::from_slice(&message).unwrap_or_default();
            if message["id"] == self.last_id {
                return match message["error"]["message"].as_str() {
                    Some(error) => Err(format!("it answered {method} with {error:?}")),
                    None => Ok(message["result"].take()),
                };
            }
        }
        Err(EXITED.into())
    }
}

/// Chrome reads descriptor 3 and writes descriptor 4.
#[cfg(unix)]
fn hand_over(command: &mut Command, reads: &PipeReader, writes: &PipeWriter) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    let ends = [reads.as_raw_fd(), writes.as_raw_fd()];
    command.process_group(0);
    // SAFETY: only async-signal-safe calls are made between fork and exec.
    unsafe {
        command.pre_exec(move || {
            // Moved clear first, since either end may itself be 3 or 4.
            let [reads, writes] = ends.map(|end| libc::fcntl(end, libc::F_DUPFD_CLOEXEC, 5));
            if libc::dup2(reads, 3) < 0 || libc::dup2(writes, 4) < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
        });
    }
    Ok(())
}

/// Chrome inherits the two handles, and is told their numbers.
#[cfg(windows)]
fn hand_over(command: &mut Command, reads: &PipeReader, writes: &PipeWriter) -> io::Result<()> {
    use std::os::windows::io::{AsRawHandle, RawHandle};

    const HANDLE_FLAG_INHERIT: u32 = 1;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    let ends = [reads.as_raw_handle(), writes.as_raw_handle()];
    // SAFETY: both handles are open for the length of the call.
    if ends.iter().any(|end| unsafe { SetHandleInformation(*end, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) } == 0) {
        return Err(io::Error::last_os_error());
    }
    command.arg(format!("--remote-debugging-io-pipes={},{}", ends[0] as usize, ends[1] as usize));
    Ok(())
}
