//! One agent's way to the hub. It knows that agent's tab, and runs the hooks.

use std::cell::{Cell, RefCell};

use serde_json::{Value, json};
use tabclaw_link::ToolCall;
use tabclaw_link::toolset::{Calling, Tools};
use tabclaw_protocol::declare::{Effect, TabUse, Tool};
use tabclaw_protocol::tools::{self, Category};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::reach::goes_to_device;
use super::{hooks, resolve};
use crate::Agent;

/// After one of these, the session works in the tab that the reply names.
const CHOOSE_TAB: &[&str] = &["chrome_navigate", "chrome_switch_tab", "chrome_attach_tab"];
/// These tell nothing of the screen.
const OFF_SCREEN: &[&str] = &["android_devices", "android_apps"];

pub struct Hand<'a> {
    agent: &'a Agent,
    /// Sub-agents share one session, for its browser and its grants, so each names its own tab in every call.
    is_pinned: bool,
    pub tab: Cell<Option<u64>>,
    pub url: RefCell<Option<String>>,
    /// The cause of the last action's failure, until the page or screen has been looked at or acted on again.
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

    /// Has the `chrome_` tools go to the browser again. Tells whether they went to a WebView.
    pub async fn leave_webview(&self) -> bool {
        let had_one = self.agent.device.has_webview.take();
        if had_one {
            self.send("android_webview", json!({ "close": true })).await;
            self.tab.set(None);
        }
        had_one
    }

    /// Where a picture of this agent's work comes from, if it has begun any.
    pub fn camera(&self) -> Option<&'static str> {
        if self.is_on_device() { Some("android_screenshot") } else { self.tab.get().map(|_| "chrome_screenshot") }
    }

    pub fn is_on_device(&self) -> bool {
        self.may_use_device() && self.agent.device.is_in_use.get()
    }

    /// The device has one screen, so it is the main agent's alone.
    pub fn may_use_device(&self) -> bool {
        !self.is_pinned && self.agent.device.is_given()
    }

    async fn run_on_device(&self, tool: &Tool, arguments: Value) -> Reply {
        if !self.may_use_device() {
            let (cause, next) = match self.agent.device.is_given() {
                true => ("The device's one screen is the main agent's", "Say in your answer what is left to do there"),
                false => ("This run has no Android device", "The person can give it one with --device SERIAL"),
            };
            return Fault::new(FaultKind::NoDevice, cause, next).into();
        }
        let (device, closes) = (&self.agent.device, arguments["close"] == true);
        let reply = self.send(tool.name, arguments).await;
        if tool.name == "android_webview" && reply.fault.is_none() {
            device.has_webview.set(!closes);
            self.tab.set(None);
        }
        if !OFF_SCREEN.contains(&tool.name) {
            device.is_in_use.set(true);
            self.note_outcome(tool, &reply);
        }
        reply
    }

    async fn run_in_browser(&self, name: &str, mut arguments: Value) -> Reply {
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
        self.agent.has_tab.update(|had| had || self.tab.get().is_some() && !self.agent.device.has_webview.get());
        if let Some(tool) = tool {
            let url = reply.data["finalPage"]["url"].as_str().or(reply.data["url"].as_str());
            url.filter(|_| tool.category != Category::Network).map(|url| self.url.replace(Some(url.into())));
            self.note_outcome(tool, &reply);
            let device = &self.agent.device;
            device.is_in_use.update(|was| was && device.has_webview.get());
        }
        reply
    }

    /// A read that failed has checked nothing.
    fn note_outcome(&self, tool: &Tool, reply: &Reply) {
        if tool.effect != Effect::Read || reply.fault.is_none() {
            self.unchecked_failure.replace(reply.fault.as_ref().map(|fault| fault.cause.clone()));
        }
    }

    async fn run(&self, name: &str, arguments: Value) -> Reply {
        let reply = match tools::find(name).ok().filter(|tool| goes_to_device(self.agent, tool, &arguments)) {
            Some(tool) => self.run_on_device(tool, arguments).await,
            None => self.run_in_browser(name, arguments).await,
        };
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
