//! A file for each family of tools. Each public function is one tool.

pub mod batch;
mod blanking;
mod bulk;
pub mod cdp;
mod checks;
pub mod computer;
pub mod console;
pub mod dialog;
mod drag;
mod dropdown;
pub mod emulate;
pub mod fill;
pub mod form;
pub mod grep;
pub mod handoff;
pub mod keyboard;
pub mod markdown;
pub mod navigate;
pub mod overlay;
pub mod page_tools;
pub mod pdf;
pub mod performance;
pub mod pointer;
pub mod read;
pub mod request;
pub mod screenshot;
pub mod script;
pub mod scroll;
mod secret;
pub mod storage;
pub mod traffic;
mod typing;
pub mod undo;
pub mod upload;
pub mod wait;

pub use dropdown::dropdown_options;
