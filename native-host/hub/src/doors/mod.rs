//! The ways into the hub. Each ends in the same pipeline.

pub mod http;
pub mod panel;
pub mod socket;
