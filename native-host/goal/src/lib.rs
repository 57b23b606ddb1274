//! The goal loop as a state machine, and the engine that decides its steps without a model.
//!
//! This crate does no I/O and has no clock. Its caller reads the page, carries out each act, and asks any model.

pub mod advice;
