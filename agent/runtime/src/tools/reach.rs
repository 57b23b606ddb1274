//! Tells which calls the hub would take to an Android device.

use serde_json::Value;
use tabclaw_flows::{Flow, MAX_BYTES};
use tabclaw_link::typed_file::read_text;
use tabclaw_protocol::declare::Tool;
use tabclaw_protocol::tools::{self, Call, Category, HubCall, Request};

use crate::Agent;

pub fn goes_to_device(agent: &Agent, tool: &Tool, arguments: &Value) -> bool {
    tool.category == Category::Android
        || tool.reaches_device() && tools::parse(tool.name, arguments.clone()).is_ok_and(|it| is_device_flow(agent, it))
}

/// A flow that cannot be read here fails in the hub too, which says why.
fn is_device_flow(agent: &Agent, Request { call, routing, .. }: Request) -> bool {
    let Call::Hub(HubCall::RunFlow(asked)) = call else { return false };
    let is_sent_there = (agent.device.is_named || routing.device.is_some()) && !agent.device.has_webview.get();
    let file = asked.path.map(|path| agent.settings.folder.clone().unwrap_or_default().join(path));
    let text = asked.flow.or_else(|| read_text(&file.filter(|file| file.is_file())?, MAX_BYTES).ok()?);
    let needs_device = text.is_some_and(|text| Flow::parse(&text, "flow").is_ok_and(|flow| flow.needs_device()));
    !asked.check && (is_sent_there || needs_device)
}
