//! The evidence tools: what DevTools shows, kept on disk. Names and arguments are Agent Browser Runtime's.

mod facade;
mod files;
mod names;
mod page;
mod registry;
mod traffic;

pub use facade::*;
pub use files::*;
pub use names::{Name, manual, other_names, resolve};
pub use page::*;
pub use registry::{EvidenceCall, FACADE_COUNT};
use serde_json::{Map, Value};
pub use traffic::*;

use crate::Fault;
use crate::declare::{Param, Tool, camel_case, check_arguments};
use crate::text::{cited, nearest};
use crate::tools::{Routing, typed};

choices! {
    pub enum Backend {
        Auto = "auto", Managed = "managed", ManagedCdp = "managed-cdp", Personal = "personal",
        PersonalChrome = "personal-chrome",
    }
}

arguments! {
    /// Arguments that every evidence tool takes.
    pub struct Place {
        /// A name for a role or task, with a tab and an evidence folder of its own. `default` is the session's own tab.
        profile: Option<String> [everyday],
        /// The person's browser, or one that Tabclaw starts. `auto` is the profile's last, else the server's.
        backend: Backend,
        /// The same as `backend: "personal"`.
        personal: bool,
        /// Work in the tab that the person is looking at.
        current_tab: bool [alias("useCurrentTab")],
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub call: EvidenceCall,
    pub place: Place,
    /// The name that the caller used.
    pub name: String,
    /// It came through `browser_raw`.
    pub is_raw: bool,
    /// What the reply must say of the name, and of arguments that have no job.
    pub remarks: Vec<String>,
}

/// The tools that `--tools evidence` lists, besides `browser_raw`.
pub fn facade() -> &'static [Tool] {
    &EvidenceCall::TOOLS[..FACADE_COUNT]
}

/// Callers of these tools pass arguments that no schema declares, so an unknown one is named and not refused.
pub(crate) fn parse(asked: &str, name: Name, arguments: Value) -> Result<(Request, Routing), Fault> {
    let params = name.tool.all_params();
    let mut remarks = Vec::from_iter(name.remark.map(String::from));
    let arguments = match arguments {
        Value::Object(given) => known_only(given, &params, &mut remarks),
        Value::Null => Map::new(),
        other => check_arguments(asked, &params, other)?,
    };
    let mut merged: Map<String, Value> = serde_json::from_str(name.preset).unwrap_or_default();
    merged.extend(arguments.into_iter().filter(|(_, value)| !value.is_null()));
    let checked = Value::Object(check_arguments(asked, &params, merged.into())?);
    let call = typed(Value::Object(Map::from_iter([(name.tool.name.into(), checked.clone())])))?;
    Ok((Request { call, place: typed(checked.clone())?, name: asked.into(), is_raw: false, remarks }, typed(checked)?))
}

fn known_only(given: Map<String, Value>, params: &[Param], remarks: &mut Vec<String>) -> Map<String, Value> {
    const MOST_REMARKS: usize = 10;
    let mut known = Map::new();
    for (spelling, value) in given {
        let name = camel_case(&spelling);
        if let Some(param) = params.iter().find(|param| param.name == name || param.aliases.contains(&name.as_str())) {
            // Under its own name, so that it replaces a preset.
            let name = if known.contains_key(&param.name) { name } else { param.name.clone() };
            let number = value.as_str().filter(|_| name == "tabId").and_then(|digits| digits.parse::<u32>().ok());
            known.insert(name, number.map_or(value, Value::from));
        } else if remarks.len() < MOST_REMARKS {
            let meant = nearest(&name, params.iter().filter(|param| !param.inert).map(|param| param.name.as_str()));
            let hint = meant.map(|meant| format!("; the nearest is {meant}")).unwrap_or_default();
            remarks.push(format!("the argument {} was ignored{hint}", cited(&spelling)));
        }
    }
    known
}
