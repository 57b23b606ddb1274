//! The messages on the hub's socket. After its greeting, a relay speaks `tabclaw_protocol::wire` instead.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabclaw_protocol::consent::{Choice, Prompt};
use tabclaw_protocol::{Fault, Reply};

use crate::{BrowserKind, Caller, HostPattern, ProfileName};

/// Set by the hub on a managed browser, and inherited by that browser's relay.
pub const TICKET_VARIABLE: &str = "TABCLAW_BROWSER_TICKET";

/// A connection's first frame.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Greeting {
    Client {
        version: String,
        caller: Caller,
        /// The client will start a hub if this one ends, as an outdated one does in place of its welcome.
        #[serde(default)]
        may_replace: bool,
    },
    Relay {
        ticket: Option<String>,
        browser_pid: Option<u32>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ToHub {
    pub id: u64,
    pub request: HubRequest,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HubRequest {
    Call(ToolCall),
    /// Ends the call with the same id, which then gets no reply.
    Cancel,
    /// Answers a [`FromHub::Ask`].
    Chosen {
        ask: u64,
        choice: Option<Choice>,
    },
    /// The policy file has changed. What sessions were allowed or denied on `forget` ends too.
    PolicyChanged {
        forget: Option<HostPattern>,
    },
    /// The reply's data is a [`Status`].
    Status,
    /// This connection's caller stands for HTTP callers while it lasts. The reply is that of `Status`.
    Serve,
    /// The reply's data has a `url` that opens the panel once.
    Panel,
    Profiles,
    RenameProfile {
        from: ProfileName,
        to: ProfileName,
    },
    Stop,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolCall {
    pub tool: String,
    pub arguments: Value,
    /// The client's name, which titles its tab group.
    pub label: String,
    pub wants_data: bool,
    /// The client can put a question to the person. [`Client`](crate::Client) sets it.
    pub can_ask: bool,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromHub {
    Welcome {},
    Progress {
        id: u64,
        message: String,
    },
    Ask {
        id: u64,
        ask: u64,
        prompt: Prompt,
    },
    Reply {
        id: u64,
        reply: Box<Reply>,
    },
    /// A frame could not be read, and the hub closes the connection.
    Broken(Fault),
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub pid: Option<u32>,
    pub url: Option<String>,
    pub token_file: String,
    pub browsers: Vec<BrowserStatus>,
    pub version: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BrowserStatus {
    pub name: String,
    pub kind: BrowserKind,
    pub pid: Option<u32>,
}
