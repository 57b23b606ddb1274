//! `android_webview`: finds an app's DevTools socket. The hub then drives it as it does an adopted browser.

use std::io;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::json;
use tabclaw_direct::{Endpoint, Stream};
use tabclaw_protocol::android::WebView;
use tabclaw_protocol::{Fault, FaultKind, Reply};
use url::Url;

use super::Outcome;
use crate::adb::Command;
use crate::{Device, Phone};

const MOST_SOCKETS: usize = 20;
const REMEDY: &str = "Bring the app to the front, and call android_webview again";

#[derive(Clone)]
pub struct OpenWebView {
    pub app: String,
    pub endpoint: Endpoint,
}

impl OpenWebView {
    /// Whether a page ships inside its app, which is then the site to allow.
    pub fn is_bundled(url: &Url) -> bool {
        let path = url.path().to_lowercase();
        match (url.scheme(), url.host_str()) {
            ("file", None) => {
                ["/android_asset/", "/android_res/"].iter().any(|it| path.starts_with(it)) && !path.contains("%2f")
            }
            // Where Android's asset loader, Cordova and Capacitor serve an app's files from.
            ("http" | "https", Some("appassets.androidplatform.net" | "localhost")) => url.port().is_none(),
            _ => false,
        }
    }
}

fn sockets(listing: &str) -> Vec<&str> {
    let names = listing.lines().filter_map(|row| row.split_whitespace().last()?.strip_prefix('@'));
    let mut names = Vec::from_iter(names.filter(|name| name.contains("devtools_remote")));
    names.sort_unstable();
    names.dedup();
    names
}

fn process_of(socket: &str) -> &str {
    &socket[socket.trim_end_matches(|last: char| last.is_ascii_digit()).len()..]
}

/// adb carries the socket itself, so no port is opened on this machine.
fn endpoint(device: &Device, socket: &str) -> Endpoint {
    let (name, device, service) =
        (format!("{} {socket}", device.serial), device.clone(), format!("localabstract:{socket}"));
    let dial = move || -> BoxFuture<'static, io::Result<Box<dyn Stream>>> {
        let (device, service) = (device.clone(), service.clone());
        Box::pin(async move {
            let stream = device.open(&service).await.map_err(|fault| io::Error::other(fault.cause))?;
            Ok(Box::new(stream) as Box<dyn Stream>)
        })
    };
    Endpoint::new(name, REMEDY, Arc::new(dial))
}

impl Phone<'_> {
    pub(super) async fn open_webview(&mut self, asked: &WebView) -> Outcome {
        let app = match &asked.app {
            Some(given) => self.package(given).await?,
            None => self.foreground().await?,
        };
        self.admit(&app).await?;
        let listing = self.device.read(Command::new("cat /proc/net/unix")).await?.text();
        let processes = self.device.read(Command::new("pidof").arg(&app)).await?.text();
        let is_its_process = |socket: &str| processes.split_whitespace().any(|own| own == process_of(socket));
        let mut sockets = sockets(&listing);
        sockets.sort_by_key(|socket| !is_its_process(socket));
        for socket in sockets.into_iter().take(MOST_SOCKETS) {
            let endpoint = endpoint(&self.device, socket);
            // A browser's socket has no process in its name, and an app's page may be in a second process.
            if is_its_process(socket)
                || endpoint.get("/json/version").await.is_ok_and(|it| it["Android-Package"] == *app)
            {
                let text = format!("the chrome_ tools now work in {app}, until android_webview is called with `close`");
                let reply = Reply::new(text, json!({ "app": app, "socket": socket }));
                self.memory.webview = Some(OpenWebView { app, endpoint });
                return Ok(reply);
            }
        }
        Err(Fault::new(
            FaultKind::NotFound,
            format!("{app} shows no WebView, or has not switched its debugging on"),
            "android_read_screen still shows most of a page, and android_tap works on it",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_app_s_own_files_are_bundled() {
        let is_bundled = |url: &str| OpenWebView::is_bundled(&url.parse().unwrap());
        assert!(
            ["file:///android_asset/www/a.html", "https://localhost/", "https://appassets.androidplatform.net/a"]
                .map(is_bundled)
                == [true; 3]
        );
        let others = [
            "file:///android_asset/../data/a",
            "file:///android_asset/..%2Fdata",
            "file:///sdcard/a",
            "http://localhost:81/",
        ];
        assert!(others.map(is_bundled) == [false; 4]);
    }

    #[test]
    fn a_socket_is_listed_once_with_its_process() {
        let listing = "0: 2 0 1 @webview_devtools_remote_m_42\n0: 3 0 1 @webview_devtools_remote_m_42\n0: 1 @jdwp\n0: 1 @chrome_devtools_remote";
        assert_eq!(Vec::from_iter(sockets(listing).into_iter().map(process_of)), ["", "42"]);
    }
}
