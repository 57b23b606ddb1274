//! MCP's Streamable HTTP transport. The hub puts its token, Host and Origin checks in front.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServerHandler;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tabclaw_protocol::tools::ToolList;
use tabclaw_protocol::wire::MAX_FRAME_BYTES;

use crate::Backend;
use crate::server::Server;

/// A tower service. `backend` is called for each MCP session and each stateless request, and its value dropped after.
pub fn http_service<B: Backend, F: Fn() -> B + Send + Sync + 'static>(
    backend: F,
    idle_limit: Duration,
) -> StreamableHttpService<impl ServerHandler + use<B, F>, LocalSessionManager> {
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(idle_limit);
    StreamableHttpService::new(
        move || Ok(Server { backend: Arc::new(backend()), list: ToolList::Core }),
        Arc::new(sessions),
        StreamableHttpServerConfig::default().with_max_request_body_bytes(MAX_FRAME_BYTES),
    )
}
