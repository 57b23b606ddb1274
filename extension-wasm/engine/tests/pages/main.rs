//! Facts in, expected text out.

mod build;
mod changes;
mod deciding;
mod properties;
mod reading;
