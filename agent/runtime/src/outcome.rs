//! How a task ended.

use serde::{Deserialize, Serialize};
use tabclaw_protocol::Fault;

use crate::Step;
use crate::ledger::Usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Done,
    /// The model gave an answer, and did not say whether the task is done.
    Answered,
    Partial,
    Failed,
    NeedsPerson,
    Stuck,
    MaxSteps,
    Capped,
    Interrupted,
    Error,
}

impl Status {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Done | Self::Answered)
    }

    /// The task was stopped from outside, and can go on as it is.
    pub fn can_go_on(self) -> bool {
        matches!(self, Self::MaxSteps | Self::Capped | Self::Interrupted | Self::Error)
    }

    pub fn word(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub status: Status,
    pub answer: String,
    /// What was asked for and not got, in the model's words.
    pub missing: Vec<String>,
    /// What the gate refused, whatever the model says.
    pub refused: Vec<String>,
    /// Why the runtime ended the task, if it did.
    pub error: Option<Fault>,
    pub steps: Vec<Step>,
    pub usage: Usage,
}

impl Outcome {
    pub fn new(status: Status, answer: impl Into<String>) -> Self {
        let (missing, refused, steps) = Default::default();
        Self { status, answer: answer.into(), missing, refused, error: None, steps, usage: Usage::default() }
    }

    pub fn stopped(status: Status, error: Fault) -> Self {
        Self { error: Some(error), ..Self::new(status, "") }
    }
}

impl From<Fault> for Outcome {
    fn from(fault: Fault) -> Self {
        Self::stopped(Status::Error, fault)
    }
}
