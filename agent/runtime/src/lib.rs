//! The agent behind `tabclaw run`. It is an ordinary client of the hub, so the gate holds for all that it does.

mod agent;
mod compaction;
mod history;
pub mod ledger;
mod memory;
mod model;
mod outcome;
mod person;
mod prompt;
mod request;
mod route;
pub mod session;
pub mod settings;
mod stuck;
mod subagents;
mod task;
mod tools;
mod toolsets;
mod unaided;

pub use agent::Agent;
pub use outcome::{Outcome, Status};
pub use person::{Event, Nobody, Person, Replying, Step};
pub use route::Place;
pub use session::Session;
pub use settings::Settings;
