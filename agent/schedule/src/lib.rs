//! Work that nobody attends: watches, scheduled jobs, and the channels that carry their results.

mod bot;
pub mod channels;
mod cron;
pub mod jobs;
pub mod runs;
pub mod scheduler;
pub mod service;
mod store;
pub mod watch;

pub use cron::{Cron, local_time, now};
