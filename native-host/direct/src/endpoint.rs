//! Where a browser's DevTools server is, and the WebSocket to it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use url::{Host, Url};

use crate::{Connection, Event};

const CONNECTING: Duration = Duration::from_secs(10);
const MOST_HTTP_BYTES: usize = 1 << 20;
const MOST_MESSAGE_BYTES: usize = 256 << 20;

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

type Dial = dyn Fn() -> BoxFuture<'static, io::Result<Box<dyn Stream>>> + Send + Sync;

#[derive(Clone)]
pub struct Endpoint {
    /// For messages, and to tell one endpoint from another.
    pub name: String,
    remedy: &'static str,
    /// The browser's own path, if the person gave it.
    path: Option<String>,
    dial: Arc<Dial>,
}

impl Endpoint {
    pub fn new(name: String, remedy: &'static str, dial: Arc<Dial>) -> Self {
        Self { name, remedy, path: None, dial }
    }

    /// A port on this machine, as `9222`, `http://localhost:9222` or a `ws:` address.
    pub fn local(given: &str) -> Result<Self, Fault> {
        let text = given.trim();
        let wrong = |why: &str| {
            Fault::bad_arguments(format!("--cdp {} {why}", cited(given)), "Give one like http://127.0.0.1:9222")
        };
        let whole = match text {
            _ if text.parse::<u16>().is_ok() => format!("http://127.0.0.1:{text}"),
            _ if text.contains("://") => text.into(),
            _ => format!("http://{text}"),
        };
        let url = Url::parse(&whole).ok().filter(|url| matches!(url.scheme(), "http" | "ws"));
        let url = url.ok_or_else(|| wrong("is not an http or ws address"))?;
        let host = match url.host() {
            Some(Host::Domain("localhost")) => "localhost".to_owned(),
            Some(Host::Ipv4(address)) if address.is_loopback() => address.to_string(),
            Some(Host::Ipv6(address)) if address.is_loopback() => address.to_string(),
            _ => return Err(wrong("is not on this machine")),
        };
        let port = url.port().ok_or_else(|| wrong("has no port"))?;
        let name = format!("{}:{port}", url.host_str().unwrap_or_default());
        let dial = move || -> BoxFuture<'static, _> {
            let host = host.clone();
            Box::pin(async move {
                let stream = TcpStream::connect((host, port)).await?;
                stream.set_nodelay(true).map(|()| Box::new(stream) as Box<dyn Stream>)
            })
        };
        let remedy = "Start the browser with --remote-debugging-port and a --user-data-dir of its own";
        Ok(Self { path: (url.scheme() == "ws").then(|| url.path().into()), ..Self::new(name, remedy, Arc::new(dial)) })
    }

    /// The JSON at a path such as `/json/list`.
    pub async fn get(&self, path: &str) -> Result<Value, Fault> {
        self.in_time(async {
            let mut stream = (self.dial)().await?;
            stream.write_all(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").as_bytes()).await?;
            let mut bytes = Vec::new();
            // Chrome keeps the connection open, so the body ends where its JSON does.
            while bytes.len() < MOST_HTTP_BYTES && stream.read_buf(&mut bytes).await? > 0 {
                let mut headers = [httparse::EMPTY_HEADER; 64];
                let mut response = httparse::Response::new(&mut headers);
                let httparse::Status::Complete(head) = response.parse(&bytes).map_err(io::Error::other)? else {
                    continue;
                };
                match (response.code, serde_json::from_slice(&bytes[head..])) {
                    (Some(200), Ok(json)) => return Ok(json),
                    (Some(200), Err(error)) if error.is_eof() => {}
                    _ => break,
                }
            }
            Err(io::Error::other("it is not a DevTools server"))
        })
        .await
    }

    /// Connects to the browser. The future carries the connection, hands on its events, and ends when it closes.
    pub async fn open<H: FnMut(Event)>(
        &self,
        mut hear: H,
    ) -> Result<(Arc<Connection>, impl Future<Output = ()> + use<H>), Fault> {
        let path = match &self.path {
            Some(path) => path.clone(),
            None => {
                let version = self.get("/json/version").await?;
                let url = version["webSocketDebuggerUrl"].as_str().and_then(|url| Url::parse(url).ok());
                url.map_or("/devtools/browser".into(), |url| url.path().into())
            }
        };
        let limits = WebSocketConfig::default()
            .max_message_size(Some(MOST_MESSAGE_BYTES))
            .max_frame_size(Some(MOST_MESSAGE_BYTES));
        let (socket, _) = self
            .in_time(async {
                let (url, stream) = (format!("ws://localhost{path}"), (self.dial)().await?);
                tokio_tungstenite::client_async_with_config(url, stream, Some(limits)).await.map_err(io::Error::other)
            })
            .await?;
        let ((mut sink, mut source), (connection, mut outgoing)) = (socket.split(), Connection::new());
        let carried = connection.clone();
        let carry = async move {
            let write = async {
                while let Some(text) = outgoing.recv().await
                    && sink.send(Message::text(text)).await.is_ok()
                {}
            };
            let read = async {
                while let Some(Ok(message)) = source.next().await {
                    match carried.receive(&message.into_data()) {
                        Some(event) => hear(event),
                        // Whoever waited for that answer goes on before the next event is heard, as in the extension.
                        None => tokio::task::yield_now().await,
                    }
                }
            };
            tokio::select! {
                () = write => {}
                () = read => {}
            }
            carried.close();
        };
        Ok((connection, carry))
    }

    async fn in_time<T>(&self, work: impl Future<Output = io::Result<T>>) -> Result<T, Fault> {
        let late = || Err(io::Error::other(format!("no answer within {} s", CONNECTING.as_secs())));
        tokio::time::timeout(CONNECTING, work).await.unwrap_or_else(|_| late()).map_err(|error| {
            Fault::new(FaultKind::NoBrowser, format!("Cannot reach DevTools at {}: {error}", self.name), self.remedy)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_port_on_this_machine_is_an_endpoint() {
        for (given, name) in
            [(" 9222", "127.0.0.1:9222"), ("LocalHost:9", "localhost:9"), ("ws://[::1]:9/a", "[::1]:9")]
        {
            assert_eq!(Endpoint::local(given).map(|it| it.name), Ok(name.into()));
        }
        for given in ["", "localhost", "https://localhost:9", "10.0.0.1:9", "localhost.a.test:9", "127.0.0.1@a.test:9"]
        {
            assert!(Endpoint::local(given).is_err(), "{given}");
        }
    }
}
