//! One agent's way to the hub. It knows that agent's tab, and runs the hooks.

use std::cell::{Cell, RefCell};

use serde_json::{Value, json};
use tabclaw_link::ToolCall;
use tabclaw_link::toolset::{Calling, Tools};
use tabclaw_protocol::declare::{Effect, TabUse};
use tabclaw_protocol::tools::{self, Category};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::{hooks, resolve};
use crate::Agent;

/// After one of these, the session works in the tab that the reply names.
const CHOOSE_TAB: &[&str] = &["chrome_navigate", "chrome_switch_tab", "chrome_attach_tab"];

pub struct Hand<'a> {
    agent: &'a Agent,
    /// Sub-agents share one session, for its browser and its grants, so each names its own tab in every call.
    is_pinned: bool,
    pub tab: Cell<Option<u64>>,
    pub url: RefCell<Option<String>>,
    /// The cause of the last action's failure, until the page has been looked at or acted on again.
    pub unchecked_failure: RefCell<Option<String>>,
}

impl<'a> Hand<'a> {
    pub fn new(agent: &'a Agent, is_pinned: bool) -> Self {
        Self { agent, is_pinned, tab: None.into(), url: None.into(), unchecked_failure: None.into() }
    }

    /// For the runtime's own housekeeping, which no hook needs to see.
    pub async fn send(&self, tool: &str, arguments: Value) -> Reply {
        let call = ToolCall { tool: tool.into(), arguments, label: "Tabclaw".into(), wants_data: true, can_ask: false };
        self.agent.client.call_with(call, self.agent.person.attendant()).await
    }

    async fn run(&self, name: &str, mut arguments: Value) -> Reply {
        let tool = tools::find(name).ok().filter(|tool| tool.tab != TabUse::None && arguments.is_object());
        if self.is_pinned
            && tool.is_some_and(|tool| tool.category != Category::Evidence)
            && arguments["tabId"].is_null()
        {
            match self.tab.get() {
                Some(tab) => arguments["tabId"] = json!(tab),
                None if name == "chrome_navigate" && arguments["url"].is_string() => arguments["newTab"] = json!(true),
                None => return Fault::no_tab().into(),
            }
        }
        let reply = self.send(name, arguments).await;
        if CHOOSE_TAB.contains(&name) || self.tab.get().is_none() && tool.is_some() {
            self.tab.set(reply.data["tabId"].as_u64().or(self.tab.get()));
        }
        self.agent.has_tab.update(|had| had || self.tab.get().is_some());
        if let Some(tool) = tool {
            let url = reply.data["finalPage"]["url"].as_str().or(reply.data["url"].as_str());
            url.filter(|_| tool.category != Category::Network).map(|url| self.url.replace(Some(url.into())));
            let failure = reply.fault.as_ref().filter(|_| tool.effect != Effect::Read);
            self.unchecked_failure.replace(failure.map(|fault| fault.cause.clone()));
        }
        if let Some(fault) = reply.fault.as_ref().filter(|fault| fault.kind == FaultKind::Refused) {
            self.agent.note_refusal(&fault.cause);
        }
        if reply.data["status"] == "blocked" {
            reply.data["reason"].as_str().inspect(|reason| self.agent.note_refusal(reason));
        }
        reply
    }
}

impl Tools for Hand<'_> {
    fn call<'a>(&'a self, tool: &'a str, arguments: Value) -> Calling<'a> {
        Box::pin(async move {
            let (tool, arguments) = resolve(tool, &arguments);
            hooks::around(&self.agent.settings.hooks, &tool, &arguments, self.run(&tool, arguments.clone())).await
        })
    }
}
