//! Traces, profiles, coverage and memory.

mod coverage;
mod cpu;
mod heap;
mod line;
mod ranges;
mod recording;
mod saved;
mod timings;

pub use coverage::coverage;
pub use cpu::cpu_profile;
pub use heap::{heap_snapshot, memory};
pub use recording::trace;
pub use saved::{compare, query};
pub use timings::timings;
