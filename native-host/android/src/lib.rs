//! An Android device as a back end of the hub. Its screen becomes the engine's lines, so indices, diffs and the
//! judgement of presses are those of pages.

mod adb;
mod counterpart;
mod phone;
mod report;
mod screen;
mod tools;

pub use adb::{Device, Server};
pub use counterpart::counterpart;
pub use phone::{Gate, Memory, Need, Phone, Settings};
pub use tools::list_devices;
pub use tools::webview::OpenWebView;
