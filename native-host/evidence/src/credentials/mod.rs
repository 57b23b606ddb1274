//! Where credentials are, and where they went.

mod boundary;
mod security;
mod sightings;
mod tokens;

pub use boundary::boundary;
pub use security::security;
use serde_json::Value;
pub use tokens::tokens;

/// Each exchange of a request: its redirects, and then the last.
fn hops(row: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    crate::json::items(&row["redirectChain"]).iter().chain([row])
}
