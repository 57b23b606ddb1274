//! Page facts in, snapshots and decisions out.
//!
//! This crate knows nothing of Chrome, does no I/O and reads no clock, so all of it is tested natively.

pub mod answers;
pub mod bookmarks;
pub mod cards;
pub mod cdp;
pub mod diff;
pub mod emulation;
pub mod facts;
pub mod geometry;
pub mod keys;
pub mod line;
pub mod listing;
pub mod login;
pub mod markdown;
pub mod moments;
pub mod naming;
pub mod outline;
pub mod overlays;
pub mod pattern;
pub mod picture;
pub mod players;
pub mod registry;
pub mod results;
pub mod search;
pub mod settle;
pub mod snapshot;
pub mod stakes;
pub mod structure;
pub mod trace;
pub mod traffic;
pub mod typing;
pub mod walls;
pub mod words;
