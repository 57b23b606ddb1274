//! How a run went.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::{Blob, Fault, FaultKind, Reply};

const DATA_CHARS_SHOWN: usize = 12_000;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub name: String,
    pub success: bool,
    pub steps_completed: usize,
    pub total_steps: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_kind: Option<FaultKind>,
    /// The page's lines at a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// Those that were begun.
    pub steps: Vec<StepReport>,
    pub data: Map<String, Value>,
    /// The flow's text with the targets that were found again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_flow: Option<String>,
    /// That of a failure comes first.
    #[serde(skip)]
    pub pictures: Vec<Blob>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StepReport {
    pub line: usize,
    /// As it is written, so without the values of its parameters.
    pub step: String,
    pub ok: bool,
    pub ms: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Report {
    pub fn ms(&self) -> u64 {
        self.steps.iter().map(|step| step.ms).sum()
    }

    pub(crate) fn reply(mut self, fault: Option<Fault>) -> Reply {
        (self.success, self.error_kind) = (fault.is_none(), fault.as_ref().map(|fault| fault.kind));
        self.error = fault.as_ref().map(Fault::to_string);
        let (done, total, seconds) = (self.steps_completed, self.total_steps, self.ms() as f64 / 1000.0);
        let ending = if self.success { "passed" } else { "stopped" };
        let mut rows = vec![format!("{} {ending}: {done} of {total} steps in {seconds:.1} s", cited(&self.name))];
        rows.extend(
            self.steps.iter().flat_map(|step| step.notes.iter().map(|note| format!("~ line {}: {note}", step.line))),
        );
        rows.extend(self.error.clone().into_iter().chain(self.page.clone()));
        rows.extend((!self.data.is_empty()).then(|| clipped(&json!(self.data).to_string(), DATA_CHARS_SHOWN)));
        let files = std::mem::take(&mut self.pictures);
        Reply { text: rows.join("\n"), data: json!(self), files, fault, ..Reply::default() }
    }
}
