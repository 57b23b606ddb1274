//! Cache Storage, and the service workers that fill it.

use serde_json::{Value, json};
use tabclaw_protocol::evidence::CacheEntry;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use super::{Site, masking, missing, origin};
use crate::json::{items, items_mut, merge, number, pick, remove, text};
use crate::redact::Redactor;
use crate::sight::Sight;
use crate::sources::secrecy::in_code;
use crate::{Outcome, Study};

const SCRIPT: &str = include_str!("../../page/storage-caches.js");
const INSECURE: &str = "the page is not a secure context, so it has no caches or service workers";

/// `{caches, limits}`. `wanted` has a `limit` of entries for each cache, and `isWhole` for their headers and bodies.
pub fn read(site: &Site, wanted: Value) -> Outcome<Value> {
    let mut told = site.run(SCRIPT, "readCaches", wanted.clone())?;
    if let Some(name) = wanted["cacheName"].as_str().filter(|_| items(&told["caches"]).is_empty()) {
        site.mask(|redactor| masking::by_value(redactor, &mut told["names"]));
        return Err(missing("cache", name, items(&told["names"]).iter()));
    }
    let (sight, mut denied) = (Sight::new(site.study), 0);
    let (own, mut caches) = (site.origin(), told["caches"].take());
    for cache in items_mut(&mut caches) {
        let mut kept = Vec::new();
        for mut entry in items_mut(&mut cache["entries"]).iter_mut().map(Value::take) {
            // A page may keep one site's response under another's address.
            let origins: Vec<_> =
                ["url", "responseUrl"].iter().filter_map(|it| entry[it].as_str()).map(origin).collect();
            if origins.iter().any(|it| sight.is_denied(it)) {
                denied += 1;
                continue;
            }
            if !origins.iter().all(|it| sight.may_see(it)) {
                entry = pick(&entry, "url status type mimeType");
                entry["withheld"] = "site_not_allowed".into();
            }
            // The grant to reveal is for the page's site alone.
            match origins.iter().all(|it| *it == own) {
                true => site.mask(|redactor| mask_entry(redactor, &mut entry)),
                false => site.study.redact(|redactor| mask_entry(redactor, &mut entry)),
            }
            kept.push(entry);
        }
        cache["entries"] = kept.into();
    }
    site.mask(|redactor| masking::by_value(redactor, &mut caches));
    let insecure = (told["isSecureContext"] != true).then(|| INSECURE.to_owned());
    let denied = (denied > 0).then(|| format!("cache entries of denied sites are left out: {denied}"));
    Ok(json!({ "caches": caches, "limits": Vec::from_iter(insecure.into_iter().chain(denied)) }))
}

fn mask_entry(redactor: &mut Redactor, entry: &mut Value) {
    let is_code = ["javascript", "css"].iter().any(|kind| text(&entry["mimeType"]).contains(kind));
    let is_text = entry["bodyBase64Encoded"] != true;
    for (name, field) in entry.as_object_mut().into_iter().flatten() {
        *field = match name.as_str() {
            "url" | "responseUrl" => redactor.url(text(field)).into(),
            "requestHeaders" | "responseHeaders" => redactor.headers(field),
            "bodyText" if is_code => in_code(redactor, text(field)).into(),
            "bodyText" if is_text => redactor.text(text(field)).into(),
            _ => continue,
        };
    }
}

pub fn cache(study: &Study, asked: &CacheEntry) -> Outcome<Value> {
    let site = Site::open(study, false)?;
    site.stored()?;
    let wanted = json!({ "cacheName": asked.cache_name, "url": asked.url, "limit": asked.limit, "isWhole": asked.url.is_some() });
    let mut told = read(&site, wanted)?;
    let (mut limits, caches) = (items(&remove(&mut told, "limits")).to_vec(), items(&told["caches"]));
    let Some(url) = &asked.url else {
        if caches.iter().any(|cache| number(&cache["count"]) > f64::from(asked.limit)) {
            limits.push(format!("each cache has its first {} entries; raise limit", asked.limit).into());
        }
        return Ok(json!({ "origin": site.origin(), "cacheCount": caches.len(), "caches": caches, "limits": limits }));
    };
    let mut found = caches.iter().flat_map(|cache| items(&cache["entries"]).iter().map(move |entry| (cache, entry)));
    let Some((cache, entry)) = found.next() else {
        let cause = format!("No cache has an entry for {} that agents may see", cited(&study.shown_url(url)));
        return Err(Fault::new(FaultKind::NotFound, cause, "Call without url to list the entries"));
    };
    if let more @ 1.. = found.count() {
        limits.push(format!("this is the first of {} entries for the address; pass cacheName", more + 1).into());
    }
    Ok(json!({ "origin": site.origin(), "cacheName": cache["name"], "entry": entry, "limits": limits }))
}

/// `{controller, registrations}`.
pub fn workers(site: &Site) -> Outcome<Value> {
    let mut found = pick(&site.run(SCRIPT, "readServiceWorkers", Value::Null)?, "controller registrations");
    site.mask(|redactor| redactor.texts(&mut found));
    Ok(found)
}

pub fn service_workers(study: &Study) -> Outcome<Value> {
    let site = Site::open(study, false)?;
    let found = workers(&site)?;
    let mut answer = json!({ "origin": site.origin(), "registrationCount": items(&found["registrations"]).len() });
    merge(&mut answer, found);
    merge(&mut answer, read(&site, json!({ "limit": 0 }))?);
    Ok(answer)
}
