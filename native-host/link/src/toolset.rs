//! Tools that live in a client of the hub, and are made of the hub's own. So the gate holds for them too.

use std::pin::Pin;

use serde_json::Value;
use tabclaw_protocol::Reply;

/// Dropping it cancels the call.
pub type Calling<'a> = Pin<Box<dyn Future<Output = Reply> + 'a>>;

/// The hub's tools, as one agent has them. A call that names no `tabId` goes to that agent's tab.
pub trait Tools {
    /// The reply has its data too. A failure is a reply with a `fault`.
    fn call<'a>(&'a self, tool: &'a str, arguments: Value) -> Calling<'a>;
}

/// A tool as a model is told of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub name: String,
    pub description: String,
    /// A flat JSON schema of an object.
    pub schema: Value,
}

pub trait Toolset {
    /// All that it can run. An agent lists one to its model only once a skill has named it.
    fn offers(&self) -> Vec<Offer>;
    /// `name` is that of one of its offers. The arguments are the model's, unchecked.
    fn call<'a>(&'a self, name: &'a str, arguments: Value, tools: &'a dyn Tools) -> Calling<'a>;
}
