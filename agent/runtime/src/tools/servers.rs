//! Other MCP servers, from the settings. Their tools are listed as `mcp_SERVER_TOOL`.

use std::collections::BTreeMap;
use std::error::Error;
use std::process::Stdio;
use std::time::Duration;

use futures_util::future::join_all;
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use tabclaw_link::toolset::Offer;
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::{Blob, Fault, FaultKind, Reply};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::settings::Server;

const START_WAIT: Duration = Duration::from_secs(30);
const CALL_WAIT: Duration = Duration::from_secs(300);
const MAX_TOOLS: usize = 60;
/// A server gets these and its own `env`, and so none of the models' keys.
const INHERITED: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "LANG",
    "LC_ALL",
    "TZ",
    "TMPDIR",
    "TEMP",
    "SYSTEMROOT",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
];

struct Link {
    service: RunningService<RoleClient, ()>,
    /// Each with the server's own name for it.
    tools: Vec<(Offer, String)>,
    _child: Option<Child>,
}

#[derive(Default)]
pub struct Servers(Vec<Link>);

impl Servers {
    /// A server that fails is reported and left out.
    pub async fn connect(servers: &BTreeMap<String, Server>, report: impl Fn(String)) -> Self {
        let report = &report;
        let links = servers.iter().map(|(name, server)| async move {
            let link = timeout(START_WAIT, Box::pin(link(name, server)))
                .await
                .unwrap_or_else(|_| Err("it did not answer".into()));
            let left_out = |why| format!("The MCP server {} is left out: {why}. Check it in agent.toml", cited(name));
            link.map_err(|why| report(left_out(clipped(&why.to_string(), 200)))).ok()
        });
        Self(join_all(links).await.into_iter().flatten().collect())
    }

    pub fn offers(&self) -> impl Iterator<Item = Offer> {
        self.0.iter().flat_map(|link| &link.tools).map(|(offer, _)| offer.clone())
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    fn find(&self, name: &str) -> Option<(&Link, &str)> {
        self.0.iter().find_map(|link| Some((link, &*link.tools.iter().find(|(offer, _)| offer.name == name)?.1)))
    }

    pub async fn call(&self, name: &str, arguments: &Value) -> Reply {
        let Some((link, tool)) = self.find(name) else {
            return Fault::bad_arguments("No server has it", "Use another").into();
        };
        let request = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(arguments.as_object().cloned().unwrap_or_default());
        let unknown = |why: String| {
            Fault::new(
                FaultKind::OutcomeUnknown,
                format!("{name} failed: {why}"),
                "It may have happened; check before repeating it",
            )
        };
        match timeout(CALL_WAIT, Box::pin(link.service.call_tool(request))).await {
            Ok(Ok(result)) => reply_of(&json!(result)),
            Ok(Err(error)) => unknown(cited(&error.to_string())).into(),
            Err(_) => unknown(format!("it took over {} s", CALL_WAIT.as_secs())).into(),
        }
    }
}

async fn link(name: &str, server: &Server) -> Result<Link, Box<dyn Error>> {
    let (service, child) = match (&server.command, &server.url) {
        (Some(program), _) => {
            let mut command = Command::new(program);
            let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
            command.args(&server.args).env_clear().envs(inherited).envs(&server.env);
            // An interrupt is for the task, and must not end the server.
            #[cfg(unix)]
            command.process_group(0);
            let mut child = command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .kill_on_drop(true)
                .spawn()?;
            let pipes = child.stdout.take().zip(child.stdin.take()).ok_or("it has no pipes")?;
            (().serve(pipes).await?, Some(child))
        }
        (None, url) => {
            let url = url.as_deref().unwrap_or_default();
            let header = |(name, value): (&String, &String)| Ok((name.parse()?, value.parse()?));
            let headers = server.headers.iter().map(header).collect::<Result<_, Box<dyn Error>>>()?;
            let config = StreamableHttpClientTransportConfig::with_uri(url).custom_headers(headers);
            let client = tabclaw_deciders::client_builder(&url.parse()?).build()?;
            (().serve(StreamableHttpClientTransport::with_client(client, config)).await?, None)
        }
    };
    let listed = service.list_all_tools().await?;
    if listed.len() > MAX_TOOLS {
        return Err(format!("it has {} tools, and a server may have {MAX_TOOLS}", listed.len()).into());
    }
    let tools = listed.into_iter().map(|tool| {
        let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
        let offer = Offer {
            // `mcp_browser_` is Claw Agent's prefix for the runtime's own tools.
            name: format!("mcp_{name}_{}", tool.name)
                .replacen("mcp_browser_", "mcp_other_browser_", 1)
                .chars()
                .map(plain)
                .take(64)
                .collect(),
            description: clipped(tool.description.as_deref().unwrap_or_default(), 1000),
            schema: json!(*tool.input_schema),
        };
        (offer, tool.name.into_owned())
    });
    Ok(Link { tools: tools.collect(), service, _child: child })
}

fn reply_of(result: &Value) -> Reply {
    let (mut reply, mut texts) = (Reply::default(), Vec::new());
    for part in result["content"].as_array().into_iter().flatten() {
        let text = |name: &str| part[name].as_str().unwrap_or_default().to_owned();
        match part["text"].as_str().or(part["resource"]["text"].as_str()) {
            Some(text) => texts.push(text.to_owned()),
            None if part["type"] == "image" => {
                reply.images.push(Blob { mime: text("mimeType"), base64: text("data"), ..Blob::default() })
            }
            None => texts.push(format!("({} {})", text("type"), text("uri"))),
        }
    }
    texts.extend(result.get("structuredContent").filter(|_| texts.is_empty()).map(Value::to_string));
    reply.text = texts.join("\n");
    reply.fault =
        (result["isError"] == true).then(|| Fault::new(FaultKind::Script, clipped(&reply.text, 200), "Read its words"));
    reply
}
