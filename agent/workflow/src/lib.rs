//! Workflows: chains of goals that one agent works through, in droidclaw's JSON format.

mod file;
mod run;
mod screen_form;

pub use file::{Step, Workflow};
pub use run::{Report, StepReport, needs_device, run};
