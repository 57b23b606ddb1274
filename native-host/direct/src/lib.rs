//! A browser reached over a plain DevTools connection: a managed one's pipe, a debugging port, or a device's socket.
//!
//! [`Connection`] carries commands. [`start`] runs the driver over one, and stands in for the extension's worker.

mod connection;
mod endpoint;
mod jobs;
mod tabs;
mod worker;

pub use connection::{Connection, Event};
pub use endpoint::{Endpoint, Stream};
pub use worker::{Settings, start};
