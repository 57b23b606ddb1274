//! MCP on standard input and output.
//!
//! rmcp's own transport drops a line that it cannot parse without a word, which leaves the sender waiting.

use std::io;
use std::sync::Arc;

use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde_json::{Value, json};
use tabclaw_link::frame::too_large;
use tabclaw_protocol::tools::ToolList;
use tabclaw_protocol::wire::MAX_FRAME_BYTES;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt};
use tokio::sync::{Mutex, mpsc};

use crate::Backend;
use crate::server::Server;

/// How much of each end of a bad line is searched for the request's id.
const END_BYTES: usize = 512;

/// Serves until standard input ends.
pub async fn serve_stdio(backend: impl Backend, list: ToolList) {
    let (input, mut output) = tabclaw_link::stdio::open();
    let (outgoing, mut lines) = mpsc::unbounded_channel::<Vec<u8>>();
    let (messages, incoming) = mpsc::channel(16);
    let reader = tokio::spawn(read_messages(input, MAX_FRAME_BYTES, messages, outgoing.clone()));
    let writer = tokio::spawn(async move {
        while let Some(mut line) = lines.recv().await {
            line.push(b'\n');
            output.write_all(&line).await?;
            output.flush().await?;
        }
        io::Result::Ok(())
    });
    let (backend, lines) = (Arc::new(backend), Lines { incoming: Arc::new(incoming.into()), outgoing });
    loop {
        match (Server { backend: backend.clone(), list }).serve(lines.clone()).await {
            Ok(running) => break drop(running.waiting().await),
            Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::TransportError { .. }) => break,
            // The client may try its handshake again.
            Err(_) => {}
        }
    }
    reader.abort();
    drop(lines);
    let _ = writer.await;
}

#[derive(Clone)]
struct Lines {
    incoming: Arc<Mutex<mpsc::Receiver<ClientJsonRpcMessage>>>,
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let line = serde_json::to_vec(&message).map_err(io::Error::from);
        std::future::ready(line.and_then(|line| self.outgoing.send(line).map_err(|_| io::ErrorKind::BrokenPipe.into())))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.lock().await.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

async fn read_messages(
    mut input: impl AsyncBufRead + Unpin,
    limit: usize,
    messages: mpsc::Sender<ClientJsonRpcMessage>,
    errors: mpsc::UnboundedSender<Vec<u8>>,
) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        if (&mut input).take(limit as u64).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        let (code, cause) = if line.len() == limit && !line.ends_with(b"\n") {
            skip_middle(&mut input, &mut line).await?;
            (ErrorCode::INVALID_REQUEST, too_large("The request").to_string())
        } else {
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            match serde_json::from_slice(text) {
                Ok(message) => {
                    drop(line);
                    let _ = messages.send(message).await;
                    continue;
                }
                Err(_) if text.is_empty() || is_never_answered(text) => continue,
                Err(error) if error.is_data() => (
                    ErrorCode::INVALID_REQUEST,
                    "The line is not a JSON-RPC 2.0 request. Send one object with jsonrpc, id, method and params."
                        .into(),
                ),
                Err(error) => (
                    ErrorCode::PARSE_ERROR,
                    format!("The line cannot be read as JSON: {error}. Send one message a line."),
                ),
            }
        };
        let error = json!({ "jsonrpc": "2.0", "id": request_id(&line), "error": { "code": code, "message": cause } });
        let _ = errors.send(error.to_string().into_bytes());
    }
}

/// Reads to the end of an oversized line, keeping only its two ends.
async fn skip_middle(input: &mut (impl AsyncBufRead + Unpin), line: &mut Vec<u8>) -> io::Result<()> {
    while !line.ends_with(b"\n") && (&mut *input).take(1 << 16).read_until(b'\n', line).await? > 0 {
        if line.len() > 2 * END_BYTES {
            line.drain(END_BYTES..line.len() - END_BYTES);
        }
    }
    Ok(())
}

/// Notifications and responses get no answer, or two peers could trade errors for ever.
fn is_never_answered(line: &[u8]) -> bool {
    let Ok(Value::Object(fields)) = serde_json::from_slice(line) else { return false };
    let has = |name| fields.contains_key(name);
    if has("method") { !has("id") } else { has("result") || has("error") }
}

/// The id of a request that cannot be parsed whole. Clients put it before `params` or at the very end.
fn request_id(line: &[u8]) -> Value {
    let head = String::from_utf8_lossy(&line[..line.len().min(END_BYTES)]);
    let tail = String::from_utf8_lossy(&line[line.len().saturating_sub(END_BYTES)..]);
    let before = head.split_once("\"params\"").map_or(head.to_string(), |(start, _)| format!("{start}\"params\":0}}"));
    let after = tail.rfind("\"id\"").map(|at| format!("{{{}", &tail[at..]));
    let id = |object: String| serde_json::from_str::<Value>(&object).ok()?.get("id").cloned();
    id(before).or_else(|| id(after?)).filter(|id| id.is_string() || id.is_number()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_bad_line_gets_an_error_and_the_next_is_read() {
        let (bulk, deep) = ("x".repeat(200_000), "[".repeat(200));
        let cases = [
            ("not json".to_owned(), Some((Value::Null, -32700))),
            (r#"{"id":4}"#.into(), Some((json!(4), -32600))),
            (
                format!(r#"{{"jsonrpc":"2.0","id":"a","method":"m","params":{{"id":1,"a":"{bulk}"}}}}"#),
                Some((json!("a"), -32600)),
            ),
            (
                format!(r#"{{"method":"m","params":{{"id":1,"a":"{bulk}"}},"jsonrpc":"2.0","id":7}}"#),
                Some((json!(7), -32600)),
            ),
            (format!(r#"{{"method":"m","params":{{"a":"{bulk}","id":1}}}}"#), Some((Value::Null, -32600))),
            (format!(r#"{{"jsonrpc":"2.0","id":8,"method":"m","params":{deep}"#), Some((json!(8), -32700))),
            (r#"{"id":null,"error":5}"#.into(), None),
            (" \r".into(), None),
        ];
        for (line, expected) in cases {
            let input = format!("{line}\n\u{feff}{}\r\n", r#"{"jsonrpc":"2.0","id":99,"method":"ping"}"#);
            let ((messages, mut read), (errors, mut answered)) = (mpsc::channel(4), mpsc::unbounded_channel());
            read_messages(input.as_bytes(), 2000, messages, errors).await.unwrap();
            let answer = answered.recv().await.map(|line| serde_json::from_slice::<Value>(&line).unwrap());
            assert_eq!(answer.map(|it| (it["id"].clone(), it["error"]["code"].as_i64().unwrap())), expected);
            assert_eq!(json!(read.recv().await)["id"], 99);
        }
    }
}
