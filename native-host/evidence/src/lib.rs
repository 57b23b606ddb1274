//! The evidence tools: what DevTools shows, for an agent, kept on disk.
//!
//! A tool is plain blocking code, on a thread of its own. It reaches the browser only through a [`Desk`], so every
//! step passes the gate as any other call does.

mod acts;
mod application;
pub mod artifacts;
mod browser;
mod capture;
mod console;
mod credentials;
mod desk;
mod dispatch;
mod dom;
pub mod feedback;
mod guide;
mod inspect;
pub mod json;
mod pack;
mod page_script;
mod performance;
mod profiles;
pub mod recorder;
mod redact;
mod render;
mod sight;
mod sources;
pub mod store;
mod study;
pub mod traffic;

pub use desk::{Desk, Seat};
pub use dispatch::serve;
pub use profiles::name_for;
pub use study::Study;

pub type Outcome<T> = Result<T, tabclaw_protocol::Fault>;
