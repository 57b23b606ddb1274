//! Follows each credential, by its tag, through the capture and the page's stores.
//!
//! What was recorded passes the redactor once more: a capture may have kept its credentials, and a value may have been
//! recorded before anything showed it to be one.

use serde_json::{Value, json};
use tabclaw_protocol::evidence::Tokens;

use super::hops;
use super::sightings::{MOST_PLACES, Occasion, Sightings};
use crate::application::{Site, Stored, databases};
use crate::json::{Needle, fields, items, items_mut, number, text};
use crate::redact::tags_in;
use crate::sources::secrecy::in_body;
use crate::store::journal::scan;
use crate::study::part;
use crate::{Outcome, Study};

const MOST_BODY_BYTES: usize = 32 << 20;
const MOST_RECORDS: usize = 1000;
const WHAT_COUNTS: &str = "a credential is a cookie, a JWT, or a value under a name like token or password; one under 12 \
    bytes has no tag, and is not followed";

struct Search<'a> {
    study: &'a Study<'a>,
    seen: Sightings,
    body_bytes: usize,
    limits: Vec<String>,
}

impl Search<'_> {
    fn stores(&mut self, site: &Site, stored: &Stored) -> Outcome<()> {
        let now = Occasion { url: site.origin(), ..Occasion::default() };
        stored.cookies.iter().for_each(|it| self.seen.note(&now, "cookie", text(&it["name"]), text(&it["value"])));
        for (store, entries) in stored.each_store() {
            entries.iter().for_each(|(key, value)| self.seen.note(&now, store, key, &format!("{key} {}", text(value))));
        }
        self.limits.extend(stored.limits.clone());
        let told = part("browser_indexeddb_read", databases::read(site, json!({ "limit": MOST_RECORDS })))?;
        let mut is_whole = told["error"].is_null();
        for database in items(&told["databases"]) {
            is_whole &= database["error"].is_null();
            for store in items(&database["stores"]) {
                let (name, records) =
                    (format!("{}/{}", text(&database["name"]), text(&store["name"])), items(&store["records"]));
                records.iter().for_each(|record| self.seen.note(&now, "indexedDB", &name, &record.to_string()));
                is_whole &= records.len() as f64 >= number(&store["count"]);
            }
        }
        let partly = || format!("not all of IndexedDB was read; at most {MOST_RECORDS} records of a store are");
        self.limits.extend((!is_whole).then(partly));
        Ok(())
    }

    fn headers(&mut self, occasion: &Occasion, kind: &'static str, headers: &Value) {
        for (name, value) in fields(&self.study.redact(|redactor| redactor.headers(headers))) {
            let (kind, separator) = match name.as_str() {
                "cookie" => ("requestCookie", "; "),
                "set-cookie" => ("setCookie", "\n"),
                _ => {
                    self.seen.note(occasion, kind, name, text(value));
                    continue;
                }
            };
            for cookie in text(value).split(separator) {
                self.seen.note(occasion, kind, cookie.split_once('=').map_or("", |(name, _)| name), cookie);
            }
        }
    }

    /// Past [`MOST_BODY_BYTES`], the tags that were `noted` as it was recorded stand for a body.
    fn body(
        &mut self,
        at: &Occasion,
        kind: &'static str,
        noted: &Value,
        resource_type: &str,
        read: impl Fn() -> Option<String>,
    ) {
        let body = (self.body_bytes <= MOST_BODY_BYTES).then(read).flatten();
        self.body_bytes += body.as_ref().map_or(0, String::len);
        let shown = match body {
            Some(body) => self.study.redact(|it| in_body(it, resource_type, &at.url, &body)),
            None => items(noted).iter().map(|tag| format!("(withheld:{})", text(tag))).collect(),
        };
        self.seen.note(at, kind, "", &shown);
    }

    fn request(&mut self, row: &Value) {
        let profile = &self.study.profile;
        for hop in hops(row).rev() {
            let occasion = Occasion::of(&row["requestId"], hop);
            self.seen.note(&occasion, "url", "", &self.study.shown_url(&occasion.url));
            self.headers(&occasion, "requestHeader", &hop["requestHeaders"]);
            self.body(&occasion, "requestBody", &hop["postDataCredentials"], "", || profile.payload_of(hop));
            self.headers(&occasion, "responseHeader", &hop["responseHeaders"]);
            let read = || String::from_utf8(profile.body_of(hop).filter(|_| hop["bodyState"] == "stored")?).ok();
            self.body(&occasion, "responseBody", &hop["bodyCredentials"], text(&hop["resourceType"]), read);
        }
    }

    fn journals(&mut self) {
        // The newest first: a value's use shows it to be a credential, and then its source is recognised.
        let (profile, mut all) = (&self.study.profile, self.study.profile.summaries(|_| true));
        all.reverse();
        profile.rows_of(&all).for_each(|row| self.request(&row));
        let state = profile.state();
        let journals =
            [("socketMessage", &state.sockets), ("streamMessage", &state.streams), ("console", &state.console)]
                .map(|(kind, journal)| (kind, journal.path().to_owned()));
        drop(state);
        for (kind, path) in journals {
            scan(&path, |line: Value, _| {
                let said = text(line.get("payload").unwrap_or(&line["text"]));
                let shown = self.study.redact(|redactor| redactor.text(said));
                self.seen.note(&Occasion::of(&line["requestId"], &line), kind, text(&line["direction"]), &shown);
            });
        }
    }
}

/// Every credential with its places, and what was not searched.
pub fn follow(study: &Study, page: Option<(&Site, &Stored)>) -> Outcome<(Vec<Value>, Vec<String>)> {
    let mut search = Search { study, seen: Sightings::default(), body_bytes: 0, limits: vec![WHAT_COUNTS.into()] };
    page.map(|(site, stored)| search.stores(site, stored)).transpose()?;
    search.journals();
    let Search { seen, body_bytes, mut limits, .. } = search;
    limits.push("binary data, Cache Storage and the DOM are not searched".into());
    limits.extend(seen.is_full.then(|| format!("the search stopped at {MOST_PLACES} places")));
    if body_bytes > MOST_BODY_BYTES {
        limits.push("past the newest 32 MB of bodies, only what was recognised as they were recorded is found".into());
    }
    let mut tokens = seen.listed();
    study.redact(|redactor| tokens.iter_mut().for_each(|token| redactor.texts(token)));
    Ok((tokens, limits))
}

/// Keeps the first `most` credentials, and as many places of each.
pub fn shorten(tokens: &mut Vec<Value>, most: usize) -> Option<String> {
    let mut is_cut = tokens.len() > most;
    tokens.truncate(most);
    for token in tokens {
        is_cut |= items(&token["places"]).len() > most;
        token["places"] = items_mut(&mut token["places"]).iter_mut().take(most).map(Value::take).collect();
    }
    is_cut.then(|| format!("only the first {most} credentials, and places of each, are given; raise limit"))
}

pub fn tokens(study: &Study, asked: &Tokens) -> Outcome<Value> {
    let (needle, mut limits) = (Needle::given(&asked.query)?, study.journals()?);
    let read = || Site::open(study, false).and_then(|site| Ok((site.stored()?, site)));
    let page = match study.has_tab().then(read) {
        Some(Ok(page)) => Some(page),
        Some(Err(fault)) if fault.kind == tabclaw_protocol::FaultKind::Cancelled => return Err(fault),
        unread => {
            let why = unread.and_then(Result::err).map_or("The profile has no tab".into(), |fault| fault.cause);
            limits.push(format!("only the capture was searched. {why}"));
            None
        }
    };
    let (mut tokens, more) = follow(study, page.as_ref().map(|(stored, site)| (site, stored)))?;
    limits.extend(more);
    if let Some((query, needle)) = asked.query.as_deref().zip(needle) {
        let [own, shown] = study.redact(|redactor| [redactor.tag_of(query), redactor.plain(query)]);
        let tags: Vec<&str> = tags_in(&shown).chain([own.as_str(), query]).collect();
        let is_named = |place: &Value| ["in", "name", "url"].iter().any(|it| needle.is_in(text(&place[it])));
        tokens.retain(|token| tags.contains(&text(&token["tag"])) || items(&token["places"]).iter().any(is_named));
        limits.extend(tokens.is_empty().then(|| "browser_global_search finds text that is no credential".into()));
    }
    let count = tokens.len();
    limits.extend(shorten(&mut tokens, asked.limit as usize));
    Ok(json!({ "tokenCount": count, "tokens": tokens, "limits": limits }))
}
