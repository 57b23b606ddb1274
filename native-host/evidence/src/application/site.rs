//! The origin that a call reads, and its cookies and web storage.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use tabclaw_engine::traffic::origin_of;
use tabclaw_protocol::consent::Grant;
use tabclaw_protocol::text::address;
use tabclaw_protocol::{Fault, FaultKind};

use super::masking;
use crate::json::{fields, iso, items, number, pick, text};
use crate::redact::Redactor;
use crate::{Outcome, Study, page_script};

pub const STORES: [&str; 2] = ["localStorage", "sessionStorage"];
/// As many as chrome_storage gives.
const MOST_KEYS: usize = 5000;
const MOST_COOKIE_PATHS: usize = 200;
pub const COOKIE_REACH: &str =
    "cookies are those that go to the page's address, or to a captured address of its origin";

pub struct Site<'a> {
    pub study: &'a Study<'a>,
    url: String,
    reveals: bool,
}

/// The stores in which a page usually keeps credentials.
pub struct Stored {
    pub cookies: Vec<Value>,
    /// Each of [`STORES`], as an object.
    pub stores: [Value; 2],
    /// The length of each one's keys and values, before anything was withheld.
    pub characters: [usize; 2],
    pub limits: Vec<String>,
}

impl<'a> Site<'a> {
    pub fn open(study: &'a Study<'a>, reveals: bool) -> Outcome<Self> {
        let url = study.page_url()?;
        if !url.starts_with("http") {
            let cause = format!("The tab shows {}, which is not a site", address(&study.shown_url(&url)));
            return Err(Fault::new(FaultKind::Unusable, cause, "Open one with browser_open"));
        }
        if reveals {
            study.desk.require(Grant::Credentials, &url)?;
        }
        Ok(Self { study, url, reveals })
    }

    pub fn origin(&self) -> String {
        origin(&self.url)
    }

    pub fn shown_url(&self) -> String {
        self.study.shown_url(&self.url)
    }

    /// Does nothing if the person has granted the credentials.
    pub fn mask(&self, work: impl FnOnce(&mut Redactor)) {
        if !self.reveals {
            self.study.redact(work);
        }
    }

    /// A grant is for one site, and an answer must not mix two.
    fn check_still_at(&self, url: &Value) -> Outcome<()> {
        if origin(text(url)) == self.origin() {
            return Ok(());
        }
        Err(Fault::new(FaultKind::Unusable, "The tab went to another site while it was read", "Call again"))
    }

    /// Runs a function that names the `origin` in which it ran.
    pub fn run(&self, source: &str, function: &str, argument: Value) -> Outcome<Value> {
        let answer = page_script::run(self.study, source, function, argument)?;
        self.check_still_at(&answer["origin"]).map(|()| answer)
    }

    /// chrome_storage does not serve here: its values come withheld without a tag.
    pub fn cookies(&self) -> Outcome<Vec<Value>> {
        let (origin, mut urls) = (self.origin(), BTreeSet::from([self.url.clone()]));
        self.study.desk.drain()?;
        for request in self.study.profile.summaries(|it| origin_of(&it.url) == origin).iter().rev() {
            if urls.len() <= MOST_COOKIE_PATHS {
                urls.extend(request.url.split(['?', '#']).next().map(String::from));
            }
        }
        let told = self.study.cdp("Network.getCookies", json!({ "urls": urls }))?;
        let mut cookies: Vec<Value> = items(&told["cookies"]).iter().map(cookie).collect();
        cookies.sort_by_key(|it| ["name", "domain", "path"].map(|name| text(&it[name]).to_owned()));
        self.mask(|redactor| {
            cookies.iter_mut().for_each(|it| it["value"] = redactor.withhold(text(&it["value"])).into())
        });
        Ok(cookies)
    }

    /// Read this before any other store, so that its credentials are recognised there under any name.
    pub fn stored(&self) -> Outcome<Stored> {
        let (cookies, mut limits) = (self.cookies()?, Vec::new());
        let told = self.study.call("chrome_storage", json!({ "types": STORES, "limit": MOST_KEYS }))?.data;
        self.check_still_at(&told["url"])?;
        let mut stores = STORES.map(|name| {
            if number(&told["totals"][name]) > MOST_KEYS as f64 {
                limits.push(format!("only the first {MOST_KEYS} of {} keys in {name} were read", told["totals"][name]));
            }
            let entries = items(&told[name]).iter().map(|it| (text(&it["key"]).to_owned(), it["value"].clone()));
            Value::Object(entries.collect::<Map<_, _>>())
        });
        let length = |(key, value): (&String, &Value)| key.encode_utf16().chain(text(value).encode_utf16()).count();
        let characters = stores.each_ref().map(|store| fields(store).map(length).sum());
        self.mask(|redactor| {
            stores.iter_mut().for_each(|store| masking::by_name(redactor, "", store));
            stores.iter_mut().for_each(|store| masking::by_value(redactor, store));
        });
        Ok(Stored { cookies, stores, characters, limits })
    }
}

impl Stored {
    /// Each store's name, and its keys with their values.
    pub fn each_store(&self) -> impl Iterator<Item = (&'static str, Vec<(&String, &Value)>)> {
        STORES.into_iter().zip(self.stores.iter().map(|store| fields(store).collect()))
    }
}

/// Without any user name and password. A socket counts for the origin whose cookies it gets.
pub fn origin(url: &str) -> String {
    crate::sight::site_of(url).unwrap_or_default()
}

fn cookie(told: &Value) -> Value {
    let mut cookie = pick(told, "name value domain path httpOnly secure sameSite session partitionKey size");
    if told["session"] != true {
        cookie["expires"] = iso(number(&told["expires"]) * 1000.0).into();
    }
    cookie
}
