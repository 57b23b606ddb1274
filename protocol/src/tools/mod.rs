//! The tools: finding one, listing them, and turning a name and JSON into a checked call.

mod act;
mod compound;
mod diagnose;
mod docs;
mod files;
mod flows;
mod helpers;
mod manage;
mod meta;
mod needs;
mod network;
mod perceive;
mod registry;
mod skills;
mod tabs;

pub use act::*;
pub use compound::*;
pub use diagnose::*;
pub use docs::{manual, tool_docs};
pub use files::*;
pub use flows::*;
pub use helpers::*;
pub use manage::*;
pub use meta::*;
pub use needs::LONGEST_HANDOFF;
pub use network::*;
pub use perceive::*;
pub use registry::{BrowserCall, HubCall};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
pub use skills::*;
pub use tabs::*;

use crate::android::{self, DeviceCall};
use crate::declare::{Detail, Tool, check_arguments};
use crate::evidence::{self, EvidenceCall};
use crate::text::{cited, nearest};
use crate::{Fault, FaultKind};

const MAX_SESSION_ID_BYTES: usize = 200;

choices! {
    pub enum ToolList { Core = "core", Crawl = "crawl", Evidence = "evidence", Android = "android", Full = "full" }
}

impl ToolList {
    pub fn tools(self) -> Vec<&'static Tool> {
        let named = |names: &[&str]| names.iter().filter_map(|name| find(name).ok()).collect::<Vec<_>>();
        match self {
            Self::Core => named(registry::CORE),
            Self::Crawl => named(registry::CRAWL),
            Self::Evidence => evidence::facade().iter().chain(named(&["browser_raw"])).collect(),
            Self::Android => named(android::LISTED),
            Self::Full => own_tools().chain(evidence::facade()).collect(),
        }
    }

    pub fn detail(self) -> Detail {
        if self == Self::Full { Detail::Full } else { Detail::Everyday }
    }
}

fn own_tools() -> impl Iterator<Item = &'static Tool> {
    let all = BrowserCall::TOOLS.iter().chain(DeviceCall::TOOLS).chain(HubCall::TOOLS);
    all.filter(|tool| tool.category != Category::Evidence)
}

/// Every tool that a caller can name.
pub fn all() -> impl Iterator<Item = &'static Tool> {
    own_tools().chain(EvidenceCall::TOOLS)
}

/// Finds a tool by any of its names.
pub fn find(name: &str) -> Result<&'static Tool, Fault> {
    let is_named = |own: &str| {
        own == name || name.strip_prefix("browserclaw_") == Some(own.strip_prefix("chrome_").unwrap_or(own))
    };
    let other = || evidence::resolve(name).map(|name| name.tool);
    all().find(|tool| is_named(tool.name)).or_else(other).ok_or_else(|| {
        let successor = registry::RETIRED.iter().find(|(old, _)| is_named(old)).map(|(_, new)| *new);
        let next = match successor.or_else(|| nearest(name, all().map(|tool| tool.name))) {
            Some(meant) => format!("The nearest is {meant}; chrome_tool_docs lists them all"),
            None => "chrome_tool_docs lists them all".into(),
        };
        Fault::new(FaultKind::UnknownTool, format!("There is no tool {}", cited(name)), next)
    })
}

#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "there is one for each call in flight")]
pub enum Call {
    Browser(BrowserCall),
    /// Never [`HubCall::Raw`]: [`parse`] gives the call inside it.
    Hub(HubCall),
    Evidence(Box<evidence::Request>),
    Device(DeviceCall),
}

/// A checked call, and where it goes.
#[derive(Clone, Debug)]
pub struct Request {
    pub tool: &'static Tool,
    pub call: Call,
    pub routing: Routing,
}

/// The first step of the pipeline.
pub fn parse(name: &str, arguments: Value) -> Result<Request, Fault> {
    let request = parse_call(name, arguments)?;
    if request.routing.session_id.as_ref().is_some_and(|id| id.len() > MAX_SESSION_ID_BYTES) {
        let cause = format!("sessionId is longer than {MAX_SESSION_ID_BYTES} bytes");
        return Err(Fault::bad_arguments(cause, "Use a shorter name"));
    }
    Ok(request)
}

fn parse_call(name: &str, arguments: Value) -> Result<Request, Fault> {
    let tool = find(name)?;
    if tool.category == Category::Evidence {
        let known = evidence::resolve(name).unwrap_or(evidence::Name { tool, preset: "", remark: None });
        let (request, routing) = evidence::parse(name, known, arguments)?;
        return Ok(Request { tool, call: Call::Evidence(request.into()), routing });
    }
    let checked = check_arguments(tool.name, &tool.all_params(), arguments)?;
    let device = checked.get("device").filter(|_| tool.reaches_device());
    let routing: Routing =
        typed(json!({ "tabId": checked.get("tabId"), "sessionId": checked.get("sessionId"), "device": device }))?;
    let tagged = Value::Object(Map::from_iter([(tool.name.to_owned(), checked.into())]));
    if BrowserCall::TOOLS.iter().any(|known| known.name == tool.name) {
        return Ok(Request { tool, call: Call::Browser(typed(tagged)?), routing });
    }
    if DeviceCall::TOOLS.iter().any(|known| known.name == tool.name) {
        return Ok(Request { tool, call: Call::Device(typed(tagged)?), routing });
    }
    match typed(tagged)? {
        HubCall::Raw(raw) if find(&raw.tool)?.name == tool.name => {
            Err(Fault::bad_arguments("browser_raw cannot call itself", "Name the tool to run"))
        }
        HubCall::Raw(raw) => {
            let mut inner = parse_call(&raw.tool, raw.input.into())?;
            if let Call::Evidence(request) = &mut inner.call {
                request.is_raw = true;
                request.place.profile = request.place.profile.take().or(raw.profile);
            }
            inner.routing.session_id = inner.routing.session_id.or(routing.session_id);
            Ok(inner)
        }
        call => Ok(Request { tool, call: Call::Hub(call), routing }),
    }
}

/// A tool's arguments with every default filled in, for code that builds on another tool.
pub fn with_defaults<T: DeserializeOwned + Default>(params: Vec<crate::declare::Param>) -> T {
    let defaults = params.into_iter().filter_map(|param| Some((param.name, param.default?)));
    typed(Value::Object(defaults.collect())).unwrap_or_default()
}

pub(crate) fn typed<T: DeserializeOwned>(checked: Value) -> Result<T, Fault> {
    serde_json::from_value(checked)
        .map_err(|error| Fault::bad_arguments(format!("Bad arguments: {error}"), "See chrome_tool_docs"))
}
