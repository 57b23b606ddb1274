//! Tabclaw's MCP server. One handler serves stdio and the hub's `/mcp`; a [`Backend`] runs the calls.

mod elicitation;
mod flight;
mod http;
mod server;
mod skills;
mod stdio;

pub use http::http_service;
pub use stdio::serve_stdio;
use tabclaw_link::{Attendant, Client, ToolCall};
use tabclaw_protocol::Reply;
use tabclaw_skills::Skills;

/// Whether a request belongs to an MCP session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifecycle {
    Handshake,
    Stateless,
}

pub trait Backend: Send + Sync + 'static {
    /// Dropping the future cancels the call.
    fn call(&self, call: ToolCall, lifecycle: Lifecycle, attendant: Attendant) -> impl Future<Output = Reply> + Send;

    /// As they are on disk now.
    fn skills(&self) -> Skills;
}

/// On stdio the process is the session, whatever the revision.
impl Backend for Client {
    async fn call(&self, call: ToolCall, _: Lifecycle, attendant: Attendant) -> Reply {
        self.call_with(call, attendant).await
    }

    fn skills(&self) -> Skills {
        Skills::load(self.home(), std::env::current_dir().ok().as_deref())
    }
}
