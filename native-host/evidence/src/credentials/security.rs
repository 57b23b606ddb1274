//! How the page was delivered. Chrome closes its Security domain to extensions, so this comes from the page's load.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::hops;
use crate::application::Site;
use crate::json::{iso, items, merge, number, pick, text};
use crate::traffic::number_of;
use crate::{Outcome, Study};
use tabclaw_protocol::probe::Probe;

const SCRIPT: &str = include_str!("../../page/storage-security.js");
const POLICY_HEADERS: &str = "strict-transport-security content-security-policy content-security-policy-report-only \
    x-frame-options x-content-type-options referrer-policy permissions-policy cross-origin-opener-policy \
    cross-origin-embedder-policy cross-origin-resource-policy";
const MOST_UNENCRYPTED: usize = 50;
const NOT_CAPTURED: &str = "this load of the page was not captured, so its certificate and headers are unknown, and its \
    requests are those that it timed itself; browser_capture with action reload records them";

pub fn security(study: &Study) -> Outcome<Value> {
    study.desk.drain()?;
    summary(&Site::open(study, false)?, MOST_UNENCRYPTED)
}

/// The request that brought the document now in the tab. Its address may have changed since.
fn load_of(study: &Study) -> Outcome<Option<Value>> {
    let targets = study.probe(Probe::Targets)?;
    let top = items(&targets["frames"]).iter().map(|tree| &tree["frame"]).find(|frame| frame["parentId"].is_null());
    let mut loads = study.profile.summaries(|it| &*it.kind == "Document");
    loads.reverse();
    Ok(top.and_then(|top| study.profile.rows_of(&loads).find(|row| row["loaderId"] == top["loaderId"])))
}

/// The addresses that the tab has asked for since `load` began, redirects too.
fn requested_since(study: &Study, load: &Value) -> Vec<String> {
    let first = number_of(text(&load["requestId"])).unwrap_or_default();
    let since = study.profile.summaries(|it| it.number >= first && (it.redirected || is_unencrypted(&it.url)));
    let own = study.profile.rows_of(&since).filter(|row| row["tabId"] == load["tabId"]);
    own.flat_map(|row| hops(&row).map(|hop| text(&hop["url"]).to_owned()).collect::<Vec<_>>()).collect()
}

fn is_unencrypted(url: &str) -> bool {
    url.starts_with("http:") || url.starts_with("ws:")
}

pub fn summary(site: &Site, most: usize) -> Outcome<Value> {
    let (study, told) = (site.study, site.run(SCRIPT, "readSecurity", Value::Null)?);
    let (load, mut limits) = (load_of(study)?, Vec::new());
    let mut answer = json!({ "url": site.shown_url(), "encrypted": !is_unencrypted(&site.origin()) });
    merge(&mut answer, pick(&told, "isSecureContext crossOriginIsolated protocol metaPolicies"));
    let mut urls = match &load {
        Some(load) => {
            merge(&mut answer, delivery(load));
            requested_since(study, load)
        }
        None => {
            limits.push(NOT_CAPTURED.to_owned());
            items(&told["loaded"]).iter().map(|url| text(url).to_owned()).collect()
        }
    };
    let mut seen = BTreeSet::new();
    urls.retain(|url| is_unencrypted(url) && seen.insert(url.clone()) && !study.desk.is_denied(url));
    limits.extend((urls.len() > most).then(|| format!("only the first {most} unencrypted addresses are given")));
    answer["unencryptedCount"] = urls.len().into();
    answer["unencryptedRequests"] = urls.into_iter().take(most).collect();
    study.redact(|redactor| redactor.texts(&mut answer));
    answer["limits"] = limits.into();
    Ok(answer)
}

fn delivery(load: &Value) -> Value {
    let mut found = pick(load, "requestId securityState remoteIPAddress remotePort fromServiceWorker fromDiskCache");
    let (details, headers) = (&load["securityDetails"], &load["responseHeaders"]);
    if details.is_object() {
        let date = |name: &str| iso(number(&details[name]) * 1000.0);
        found["connection"] = pick(details, "protocol cipher");
        found["certificate"] = pick(details, "subjectName issuer");
        merge(&mut found["certificate"], json!({ "validFrom": date("validFrom"), "validTo": date("validTo") }));
    }
    if headers.is_object() {
        found["policyHeaders"] = pick(headers, POLICY_HEADERS);
        found["absentHeaders"] = POLICY_HEADERS.split_whitespace().filter(|name| headers[name].is_null()).collect();
    }
    found
}
