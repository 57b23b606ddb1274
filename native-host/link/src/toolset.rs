//! Tools that live in a client of the hub, and are made of the hub's own. So the gate holds for them too.

use std::pin::Pin;

use serde_json::{Map, Value};
use tabclaw_protocol::declare::{Detail, Param, Shape, check_arguments, object_schema};
use tabclaw_protocol::{Fault, Reply};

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

impl Offer {
    pub fn new(name: &str, description: &str, params: &[Param]) -> Self {
        Self { name: name.into(), description: description.into(), schema: object_schema(params, Detail::Full).into() }
    }
}

/// A model's arguments, checked. Models write a size as a number and a count as text, and leave spare arguments empty.
pub fn checked(tool: &str, params: &[Param], mut given: Value) -> Result<Map<String, Value>, Fault> {
    for param in params {
        let Some(value) = given.get_mut(&param.name) else { continue };
        *value = match (&param.shape, value.take()) {
            (_, Value::String(text)) if text.trim().is_empty() && !param.required => Value::Null,
            (Shape::Text, Value::Number(number)) => number.to_string().trim_end_matches(".0").into(),
            (Shape::Count | Shape::Number | Shape::Flag, Value::String(text)) => {
                serde_json::from_str(&text).unwrap_or(text.into())
            }
            (_, other) => other,
        };
    }
    check_arguments(tool, params, given)
}

pub trait Toolset {
    /// All that it can run. An agent lists one to its model only once a skill has named it.
    fn offers(&self) -> Vec<Offer>;
    /// `name` is that of one of its offers. The arguments are the model's, unchecked.
    fn call<'a>(&'a self, name: &'a str, arguments: Value, tools: &'a dyn Tools) -> Calling<'a>;
}
