//! A client of the adb server. The crates for this block and set no deadlines, and the protocol is small.

mod command;
mod device;
mod server;
mod sync;

pub use command::Command;
pub use device::Device;
pub use server::{HOW_TO_ATTACH, Server};
