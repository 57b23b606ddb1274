//! Flows: steps in YAML that run with no model. Every look and act is an ordinary call, so the gate holds for each.

mod extract;
mod find;
mod flow;
pub mod outputs;
mod params;
mod parse;
mod report;
mod run;
mod write;
mod yaml;

pub use flow::{Extraction, Flow, Source, Step, Target, Verb};
pub use params::literal;
pub use parse::MAX_BYTES;
pub use report::{Report, StepReport};
pub use run::{Calling, Hands, run};
