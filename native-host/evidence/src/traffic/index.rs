//! What is kept in memory of each request, so that a query reads only the lines that it answers with.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use tabclaw_protocol::text::clipped;

use super::{has_failed, number_of};
use crate::json::{items, number, text};
use crate::store::journal::{Span, scan};

pub const MOST_ROWS: usize = 100_000;
/// Filters see so much of an address.
const LONGEST_URL: usize = 2000;

#[derive(Clone, Debug)]
pub struct Summary {
    pub number: u64,
    /// `None` while it is under way.
    pub span: Option<Span>,
    pub capture: u32,
    pub url: Arc<str>,
    pub method: Arc<str>,
    pub kind: Arc<str>,
    pub mime: Arc<str>,
    pub status: Option<u32>,
    pub duration_ms: f64,
    pub bytes: u64,
    pub failed: bool,
    pub redirected: bool,
    pub from_cache: bool,
    pub from_service_worker: bool,
    pub has_request_body: bool,
    pub has_response_body: bool,
}

impl Summary {
    pub fn of(row: &Value, span: Option<Span>) -> Option<Self> {
        let word = |name: &str| clipped(text(&row[name]), 100).into();
        Some(Self {
            number: number_of(row["requestId"].as_str()?)?,
            span,
            capture: number(&row["capture"]) as u32,
            url: clipped(text(&row["url"]), LONGEST_URL).into(),
            method: word("method"),
            kind: word("resourceType"),
            mime: word("mimeType"),
            status: row["status"].as_u64().map(|status| status as u32),
            duration_ms: number(&row["durationMs"]),
            bytes: number(&row["bodyBytes"]) as u64,
            failed: has_failed(row),
            redirected: !items(&row["redirectChain"]).is_empty(),
            from_cache: ["fromDiskCache", "fromMemoryCache", "fromPrefetchCache"].iter().any(|flag| row[flag] == true),
            from_service_worker: row["fromServiceWorker"] == true,
            has_request_body: row["hasPostData"] == true || row["redirectChain"][0]["hasPostData"] == true,
            has_response_body: row["bodyPath"].is_string(),
        })
    }

    /// With its port, if it has one.
    pub fn host(&self) -> &str {
        let rest = self.url.split_once("://").map_or("", |(_, rest)| rest);
        rest.split(['/', '?', '#']).next().and_then(|authority| authority.rsplit('@').next()).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Index {
    rows: BTreeMap<u64, Summary>,
    pub damaged: usize,
}

impl Index {
    pub fn read(path: &Path) -> Self {
        let mut index = Self::default();
        index.damaged = scan(path, |row: Value, span| index.add(&row, span));
        index
    }

    pub fn add(&mut self, row: &Value, span: Span) {
        self.rows.extend(Summary::of(row, Some(span)).map(|summary| (summary.number, summary)));
    }

    pub fn all(&self) -> impl Iterator<Item = &Summary> {
        self.rows.values()
    }

    pub fn get(&self, number: u64) -> Option<&Summary> {
        self.rows.get(&number)
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    pub fn last_number(&self) -> u64 {
        self.rows.keys().next_back().copied().unwrap_or_default()
    }
}
