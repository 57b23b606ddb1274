//! What the page stores. Nothing here creates or changes any of it.

mod caches;
pub mod databases;
mod masking;
mod site;

pub use caches::{cache, service_workers};
pub use databases::database;
use serde_json::{Map, Value, json};
pub use site::{COOKIE_REACH, Site, Stored, origin};
use tabclaw_protocol::evidence::{ApplicationExport, CookieSummary, StorageSnapshot};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use crate::json::{Needle, items, merge, now_iso, number, passes, pick, remove, text};
use crate::study::part;
use crate::{Outcome, Study};

const TOP_ONLY: &str = "only the top frame's origin is read";

fn missing<'a>(kind: &str, name: &str, names: impl Iterator<Item = &'a Value>) -> Fault {
    let names: Vec<String> = names.take(20).map(|name| cited(text(name))).collect();
    let next = if names.is_empty() { "There are none".into() } else { format!("Use one of {}", names.join(", ")) };
    Fault::new(FaultKind::NotFound, format!("There is no {kind} {}", cited(name)), next)
}

/// The entries that were asked for. Keys are matched as they are shown, so a query cannot guess at a credential.
struct Choice {
    query: Option<Needle>,
    most: usize,
    totals: Map<String, Value>,
    limits: Vec<String>,
}

impl Choice {
    fn new(query: &Option<String>, most: usize) -> Outcome<Self> {
        Ok(Self { query: Needle::given(query)?, most, totals: Map::new(), limits: vec![COOKIE_REACH.into()] })
    }

    fn of<T>(&mut self, store: &str, mut entries: Vec<T>, key: impl Fn(&T) -> &str) -> Vec<T> {
        entries.retain(|entry| passes(&self.query, key(entry)));
        self.totals.insert(store.into(), entries.len().into());
        if entries.len() > self.most {
            self.limits.push(format!("{} more in {store}; raise limit, or pass a query", entries.len() - self.most));
            entries.truncate(self.most);
        }
        entries
    }
}

/// Every store of the origin. Databases and caches come with so many `records` each, or with just their counts.
fn everything(site: &Site, mut choice: Choice, records: u32) -> Outcome<Value> {
    let stored = site.stored()?;
    let mut answer = json!({ "url": site.shown_url(), "origin": site.origin() });
    answer["cookies"] = choice.of("cookies", stored.cookies.clone(), |it| text(&it["name"])).into();
    for (store, entries) in stored.each_store() {
        let entries = choice.of(store, entries, |(key, _)| key.as_str());
        answer[store] = entries.into_iter().map(|(key, value)| (key.clone(), value.clone())).collect();
    }
    choice.limits.extend(stored.limits);
    let wanted = json!({ "limit": records, "isWhole": true });
    let others = [
        ("databases", "browser_indexeddb_read", databases::read(site, wanted.clone())),
        ("caches", "browser_cache_entry_get", caches::read(site, wanted)),
    ];
    for (kind, tool, outcome) in others {
        let mut told = part(tool, outcome)?;
        choice.limits.extend(items(&told["limits"]).iter().map(|limit| text(limit).to_owned()));
        answer[kind] = match remove(&mut told, kind) {
            Value::Array(all) => choice.of(kind, all, |it| text(&it["name"])).into(),
            _ => told,
        };
    }
    answer["serviceWorkers"] = part("browser_service_worker_detail", caches::workers(site))?;
    choice.limits.push(TOP_ONLY.into());
    merge(&mut answer, json!({ "totals": choice.totals, "limits": choice.limits }));
    Ok(answer)
}

pub fn snapshot(study: &Study, asked: &StorageSnapshot) -> Outcome<Value> {
    let choice = Choice::new(&asked.query, asked.limit as usize)?;
    everything(&Site::open(study, asked.reveal)?, choice, 0)
}

/// How many cookies have each attribute.
pub fn cookie_counts(cookies: &[Value]) -> Value {
    let count = |has: &dyn Fn(&Value) -> bool| cookies.iter().filter(|it| has(it)).count();
    let flagged = |flag: &str| count(&|it| it[flag] == true);
    let same_site = |rule: &str| count(&|it| it["sameSite"].as_str().unwrap_or("unset") == rule);
    json!({
        "cookieCount": cookies.len(), "httpOnlyCount": flagged("httpOnly"), "secureCount": flagged("secure"),
        "sessionCount": flagged("session"), "partitionedCount": count(&|it| !it["partitionKey"].is_null()),
        "sameSite": Value::from_iter(["Strict", "Lax", "None", "unset"].map(|rule| (rule, same_site(rule)))),
    })
}

pub fn cookies(study: &Study, asked: &CookieSummary) -> Outcome<Value> {
    let mut choice = Choice::new(&asked.query, asked.limit as usize)?;
    let site = Site::open(study, asked.reveal)?;
    let mut all = site.cookies()?;
    all.retain(|it| passes(&choice.query, text(&it["name"])));
    let mut answer = json!({ "url": site.shown_url() });
    merge(&mut answer, cookie_counts(&all));
    answer["cookies"] = choice.of("cookies", all, |it| text(&it["name"])).into();
    answer["limits"] = choice.limits.into();
    Ok(answer)
}

pub fn usage(study: &Study) -> Outcome<Value> {
    let site = Site::open(study, false)?;
    let told = study.cdp("Storage.getUsageAndQuota", json!({ "origin": site.origin() }))?;
    let used = items(&told["usageBreakdown"]).iter().filter(|it| number(&it["usage"]) > 0.0);
    let stored = site.stored()?;
    let mut answer = json!({
        "origin": site.origin(), "usageBytes": told["usage"], "quotaBytes": told["quota"],
        "usageByKind": used.map(|it| (text(&it["storageType"]), it["usage"].clone())).collect::<Value>(),
        "cookies": {
            "count": stored.cookies.len(), "bytes": stored.cookies.iter().filter_map(|it| it["size"].as_u64()).sum::<u64>(),
        },
    });
    for ((store, entries), characters) in stored.each_store().zip(stored.characters) {
        answer[store] = json!({ "count": entries.len(), "characters": characters });
    }
    let apart = "cookies and local and session storage do not count towards the quota".to_owned();
    answer["limits"] = stored.limits.into_iter().chain([apart]).collect();
    Ok(answer)
}

pub fn export(study: &Study, asked: &ApplicationExport) -> Outcome<Value> {
    // A bad path is told before the person is asked for anything.
    study.profile.folder.place(asked.path.as_deref(), "application", "")?;
    let site = Site::open(study, asked.reveal)?;
    let mut whole = json!({ "exportedAt": now_iso(), "revealed": asked.reveal });
    merge(&mut whole, everything(&site, Choice::new(&None, usize::MAX)?, asked.limit)?);
    let stores = || items(&whole["databases"]).iter().flat_map(|it| items(&it["stores"]));
    let records: usize = stores().map(|it| items(&it["records"]).len()).sum();
    let entries: usize = items(&whole["caches"]).iter().map(|it| items(&it["entries"]).len()).sum();
    let is_cut = stores().chain(items(&whole["caches"])).any(|it| number(&it["count"]) > f64::from(asked.limit));
    let mut limits = items(&whole["limits"]).to_vec();
    limits.extend(is_cut.then(|| format!("each store and cache has its first {}; raise limit", asked.limit).into()));
    let is_unread = |it: &&Value| it["error"].is_string();
    let parts = ["databases", "caches", "serviceWorkers"].map(|name| &whole[name]);
    if let unread @ 1.. = parts.into_iter().chain(items(&whole["databases"])).filter(is_unread).count() {
        limits.push(format!("parts that could not be read: {unread}; the file says why").into());
    }
    whole["limits"] = limits.into();
    merge(&mut whole["totals"], json!({ "records": records, "cacheEntries": entries }));
    let mut answer =
        json!({ "exportPath": study.save(asked.path.as_deref(), "application", "application-export", &whole)? });
    merge(&mut answer, pick(&whole, "origin revealed totals limits"));
    Ok(answer)
}
