//! Which cookies and credentials exist, and which requests and origins got them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};
use tabclaw_protocol::evidence::AuthBoundary;

use super::{hops, security, tokens};
use crate::application::{COOKIE_REACH, Site, cookie_counts, origin};
use crate::json::{fields, items, merge, now_iso, pick, remove, text};
use crate::redact::{is_redacted, is_secret_header};
use crate::study::part;
use crate::{Outcome, Study};

/// The names, never the values, of what one exchange carried, or all those with one origin.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Carried {
    credential_headers: BTreeSet<String>,
    cookies_sent: BTreeSet<String>,
    cookies_set: BTreeSet<String>,
    /// Those that Chrome did not send or did not store, with its reasons.
    cookies_blocked: BTreeSet<String>,
}

impl Carried {
    fn add(&mut self, hop: &Value) {
        let name = |cookie: &str| Some(cookie.split(';').next()?.split_once('=')?.0.trim().to_owned());
        let headers = fields(&hop["requestHeaders"]).map(|(name, _)| name);
        self.credential_headers.extend(headers.filter(|name| *name != "cookie" && is_secret_header(name)).cloned());
        self.cookies_sent.extend(text(&hop["requestHeaders"]["cookie"]).split(';').filter_map(name));
        let refused = items(&hop["blockedSetCookies"]);
        let offered = text(&hop["responseHeaders"]["set-cookie"]).lines().filter_map(name);
        self.cookies_set.extend(offered.filter(|name| !refused.iter().any(|it| it["name"] == *name)));
        for cookie in items(&hop["associatedCookies"]).iter().chain(refused) {
            let reasons: Vec<_> = items(&cookie["blockedReasons"]).iter().map(text).collect();
            let said = || format!("{}: {}", text(&cookie["name"]), reasons.join(", "));
            self.cookies_blocked.extend((!reasons.is_empty()).then(said));
        }
    }
}

/// The first so many of a list, and how long it is.
#[derive(Default)]
struct Capped {
    kept: Vec<Value>,
    count: usize,
}

impl Capped {
    fn add(&mut self, most: usize, item: impl FnOnce() -> Value) {
        self.count += 1;
        self.kept.extend((self.count <= most).then(item));
    }
}

#[derive(Default)]
struct Traffic {
    /// With a credential header, or answered with a cookie, 401 or 403.
    auth: Capped,
    with_cookies: Capped,
    /// The number of exchanges, and whether any of them is only an outline.
    origins: BTreeMap<String, (usize, bool, Carried)>,
}

impl Traffic {
    fn add(&mut self, row: &Value, most: usize) {
        for hop in hops(row).filter(|hop| ["http", "ws"].iter().any(|it| text(&hop["url"]).starts_with(it))) {
            let (count, is_withheld, all) = self.origins.entry(origin(text(&hop["url"]))).or_default();
            (*count, *is_withheld) = (*count + 1, *is_withheld || hop["withheld"].is_string());
            let mut own = Carried::default();
            [all, &mut own].into_iter().for_each(|carried| carried.add(hop));
            let item = || {
                let mut item = pick(row, "requestId");
                [pick(hop, "method url status"), json!(own)].into_iter().for_each(|more| merge(&mut item, more));
                item
            };
            let is_refused = hop["status"] == 401 || hop["status"] == 403;
            if is_refused || !own.credential_headers.is_empty() || hop["responseHeaders"]["set-cookie"].is_string() {
                self.auth.add(most, item);
            }
            if !own.cookies_sent.is_empty() {
                self.with_cookies.add(most, item);
            }
        }
    }

    fn report(self, own: &str, most: usize) -> Value {
        let origin_count = self.origins.len();
        let origins = self.origins.into_iter().take(most).map(|(origin, (count, is_withheld, carried))| {
            let mut item = json!({ "origin": origin, "isPageOrigin": origin == own, "requestCount": count });
            merge(&mut item, json!(carried));
            if is_withheld {
                item["withheld"] = "site_not_allowed".into();
            }
            item
        });
        json!({
            "originCount": origin_count, "origins": origins.collect::<Value>(),
            "authRequestCount": self.auth.count, "authRequests": self.auth.kept,
            "credentialedRequestCount": self.with_cookies.count, "credentialedRequests": self.with_cookies.kept,
        })
    }
}

pub fn boundary(study: &Study, asked: &AuthBoundary) -> Outcome<Value> {
    let (mut limits, most) = (study.journals()?, asked.limit as usize);
    let site = Site::open(study, false)?;
    let stored = site.stored()?;
    // This comes first, since it may recognise credentials that the rest must withhold.
    let followed = asked.include_token_scan.then(|| tokens::follow(study, Some((&site, &stored)))).transpose()?;
    let mut answer = json!({
        "schema": "agent-browser-runtime.auth-boundary-report.v1", "generatedAt": now_iso(), "url": site.shown_url(),
        "cookieSummary": cookie_counts(&stored.cookies),
    });
    answer["cookieSummary"]["cookies"] = stored.cookies.iter().take(most).cloned().collect();
    let mut longest = stored.cookies.len();
    for (store, entries) in stored.each_store() {
        let keys: Vec<_> = entries.iter().filter(|(_, value)| is_redacted(text(value))).map(|(key, _)| key).collect();
        longest = longest.max(keys.len());
        answer["storageSummary"][store] =
            json!({ "count": entries.len(), "keysWithCredentials": keys[..keys.len().min(most)] });
    }

    let mut traffic = Traffic::default();
    study.profile.each_row(|row| traffic.add(&row, most));
    longest = longest.max(traffic.auth.count).max(traffic.with_cookies.count).max(traffic.origins.len());
    let mut report = traffic.report(&site.origin(), most);
    study.redact(|redactor| redactor.texts(&mut report));
    merge(&mut answer, report);
    limits.extend((longest > most).then(|| format!("each list has its first {most}; raise limit")));
    limits.push(COOKIE_REACH.into());

    match followed {
        Some((mut tokens, more)) => {
            let count = tokens.len();
            limits.extend(more.into_iter().chain(tokens::shorten(&mut tokens, most)));
            answer["tokenScanSummary"] = json!({ "tokenCount": count, "tokens": tokens });
        }
        None => limits.extend(stored.limits),
    }
    answer["security"] = part("browser_security_summary", security::summary(&site, most))?;
    limits.extend(items(&remove(&mut answer["security"], "limits")).iter().map(|it| text(it).to_owned()));
    answer["limits"] = limits.into();
    if asked.save || asked.path.is_some() {
        answer["reportPath"] = study.save(asked.path.as_deref(), "auth", "auth-boundary-report", &answer)?.into();
    }
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_hop_of_a_redirect_counts_for_its_own_origin() {
        let first = json!({
            "url": "https://a.test/in", "status": 302,
            "requestHeaders": { "authorization": "Basic x", "cookie": "a=1; b=2=3", "accept": "*/*" },
            "responseHeaders": { "set-cookie": "c=1; Path=/\nd=2; SameSite=None\nnameless; Path=/" },
            "blockedSetCookies": [{ "name": "d", "blockedReasons": ["SameSiteNoneInsecure"] }],
        });
        let row = json!({ "requestId": "r1", "url": "https://b.test/", "withheld": "site_not_allowed", "redirectChain": [first] });
        let mut traffic = Traffic::default();
        (0..2).for_each(|_| traffic.add(&row, 2));
        let report = traffic.report("https://a.test", 2);
        let expected = json!({
            "origin": "https://a.test", "isPageOrigin": true, "requestCount": 2, "credentialHeaders": ["authorization"],
            "cookiesSent": ["a", "b"], "cookiesSet": ["c"], "cookiesBlocked": ["d: SameSiteNoneInsecure"],
        });
        assert_eq!(report["origins"][0], expected);
        assert_eq!(
            pick(&report["origins"][1], "cookiesSent withheld"),
            json!({ "cookiesSent": [], "withheld": "site_not_allowed" })
        );
        assert_eq!(report["authRequests"][0]["url"], "https://a.test/in");
    }
}
