//! The goal loop as a state machine, and the engine that decides its steps without a model.
//!
//! This crate does no I/O and has no clock. Its caller reads the page, carries out each act, and asks any model.

mod act;
pub mod advice;
mod clause;
mod ending;
mod engine;
mod fit;
mod guard;
mod language;
mod reading;
mod run;
mod scene;
mod situation;
mod splitting;

pub use act::{Act, Outcome};
pub use ending::{Credit, Ending, Status};
pub use run::{Next, Run};
