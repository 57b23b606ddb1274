//! sites.toml: a version, and a `[[site]]` table for each site.

use serde::Deserialize;
use tabclaw_link::typed_file::{check_version, from_toml};
use toml::Spanned;

use super::Entry;

const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    site: Vec<Spanned<Entry>>,
}

/// Each entry with its line.
pub(super) fn parse(text: &str) -> Result<Vec<(usize, Entry)>, String> {
    // First, since a later version's fields would otherwise be reported as misspellings.
    check_version(from_toml::<Versioned>(text)?.version, VERSION)?;
    let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_at = |offset: usize| breaks.partition_point(|at| *at < offset) + 1;
    Ok(from_toml::<File>(text)?.site.into_iter().map(|it| (line_at(it.span().start), it.into_inner())).collect())
}
