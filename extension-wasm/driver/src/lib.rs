//! The tools that work inside one tab.
//!
//! This crate speaks the DevTools protocol through [`Debugger`] and knows nothing of `chrome.*` or of wasm.
//! What facts mean is the engine's business; this crate decides when to ask, and sends the input.

mod action;
mod aim;
mod approval;
mod effects;
mod foresight;
mod frames;
mod input;
pub mod job;
mod loading;
mod loss;
mod page;
mod platform;
mod stuck;
mod tab;
mod target;
pub mod tools;
mod trail;
mod view;
mod world;

pub use page::Page;
pub use platform::{Caller, Debugger, Scripts};
pub use tab::{Download, Happening, Tab};

pub type Outcome<T> = Result<T, tabclaw_protocol::Fault>;
