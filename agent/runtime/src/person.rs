//! Whoever the agent works for: they see its steps, steer it and answer its questions.

use std::pin::Pin;

use serde::Serialize;
use serde_json::Value;
use tabclaw_link::Attendant;

/// `None` if no answer came.
pub type Replying<'a> = Pin<Box<dyn Future<Output = Option<String>> + 'a>>;

pub trait Person {
    /// `helper` is the number of the sub-agent that it comes from, if any.
    fn tell(&self, helper: Option<usize>, event: Event);
    /// What they have typed since this was last asked.
    fn steering(&self) -> Vec<String>;
    fn ask<'a>(&'a self, question: &'a str) -> Replying<'a>;
    /// Takes the gate's questions.
    fn attendant(&self) -> Attendant;
}

/// The texts may hold a page's or a model's words.
pub enum Event<'a> {
    Step(&'a Step),
    /// Something that the runtime did by itself, such as falling back or compacting.
    Note(&'a str),
    /// A line of the model's answer or reasoning, as it arrives.
    Streamed(&'a str),
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub number: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<usize>,
    pub tool: String,
    pub arguments: Value,
    pub ok: bool,
    pub reply: String,
    /// How long the model took to ask for it.
    pub model_ms: u64,
    pub tool_ms: u64,
}

/// For unattended work. Nothing is approved, and no question is answered.
pub struct Nobody;

impl Person for Nobody {
    fn tell(&self, _: Option<usize>, _: Event) {}

    fn steering(&self) -> Vec<String> {
        Vec::new()
    }

    fn ask<'a>(&'a self, _: &'a str) -> Replying<'a> {
        Box::pin(async { None })
    }

    fn attendant(&self) -> Attendant {
        Attendant::nobody()
    }
}
