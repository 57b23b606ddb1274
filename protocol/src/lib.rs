//! What every part of Tabclaw agrees on: the tools, the messages between hub and extension, ids and faults.
//!
//! This crate does no I/O and builds natively and for wasm.

#[macro_use]
pub mod declare;
pub mod android;
pub mod consent;
pub mod evidence;
mod fault;
mod ids;
pub mod probe;
mod reply;
pub mod structure;
pub mod survey;
pub mod text;
pub mod tools;
pub mod trail;
mod values;
pub mod wire;

pub use fault::{Fault, FaultKind};
pub use ids::{Index, TabId};
pub use reply::{Blob, Reply};
pub use values::{Area, OneOrMany, Scalar, Spot};

/// The version of the binary and of the extension built into it.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
