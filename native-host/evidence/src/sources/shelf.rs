//! The page's scripts for the length of one call: which may be seen, and their texts and maps, each read once.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Instant;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tabclaw_engine::traffic::origin_of;
use tabclaw_engine::words::counted;
use tabclaw_protocol::probe::{Command, DOWNLOAD_MS, MOST_DOWNLOAD_BYTES, Probe};
use tabclaw_protocol::text::address;
use tabclaw_protocol::{Fault, FaultKind};
use url::Url;

use super::maps::{self, Map};
use super::text::{Spot, Text};
use crate::json::{items, text};
use crate::recorder::Access;
use crate::sight::Sight;
use crate::{Outcome, Study};

/// One call reads no more than this, and starts no read after so long.
const MOST_BYTES: usize = 100 << 20;
const MOST_SECONDS: u64 = 40;
const MOST_LIMITS: usize = 12;
/// The name under which an agent's own expression runs.
pub const EXPRESSION: &str = "tabclaw:expression";

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// Chrome's, with the session for one in a cross-site frame.
    pub id: String,
    pub url: String,
    pub shown_url: String,
    /// What its map's address is relative to.
    base: String,
    /// Its frame's.
    pub origin: String,
    pub start: Spot,
    /// Whether the site that it came from is open to agents. Its frame's always is.
    pub is_open: bool,
    /// What the driver knows of it. Null for one that the page no longer holds.
    pub told: Value,
}

type Cache<T> = RefCell<HashMap<String, Outcome<Rc<T>>>>;

pub struct Shelf<'a> {
    pub study: &'a Study<'a>,
    pub scripts: Vec<Script>,
    /// The addresses of the scripts that are left out.
    pub hidden: Vec<String>,
    /// The origin of each frame in the top frame's process, by its context's number.
    pub origins: HashMap<u64, String>,
    page: String,
    sight: Sight<'a>,
    texts: Cache<Text>,
    maps: Cache<Map>,
    spent: Cell<usize>,
    began: Instant,
    limits: RefCell<Vec<String>>,
}

pub fn is_web(url: &str) -> bool {
    url.starts_with("http://") || url.starts_with("https://")
}

fn lack(cause: impl Into<String>) -> Fault {
    Fault::new(FaultKind::NotFound, cause.into(), "browser_sources_list gives what the page has")
}

fn cached<T>(cache: &Cache<T>, key: String, read: impl FnOnce() -> Outcome<T>) -> Outcome<Rc<T>> {
    let known = cache.borrow().get(&key).cloned();
    known.unwrap_or_else(|| {
        let outcome = read().map(Rc::new);
        cache.borrow_mut().insert(key, outcome.clone());
        outcome
    })
}

/// Says what the cause is about.
fn about(what: String) -> impl FnOnce(Fault) -> Fault {
    move |fault| match fault.kind {
        FaultKind::Cancelled => fault,
        _ => Fault { cause: format!("{what}: {}", fault.cause), ..fault },
    }
}

pub fn spot(line: &Value, column: &Value) -> Spot {
    let number = |value: &Value| value.as_u64().unwrap_or_default().min(u32::MAX.into()) as u32;
    (number(line), number(column))
}

impl Script {
    pub fn has_map(&self) -> bool {
        self.told["hasSourceMap"] == true
    }

    pub fn name(&self) -> String {
        address(&self.shown_url)
    }
}

impl<'a> Shelf<'a> {
    pub fn open(study: &'a Study<'a>) -> Outcome<Self> {
        let (told, sight) = (study.probe(Probe::Scripts)?, Sight::new(study));
        let (page, mut scripts, mut hidden, mut seen) = (text(&told["url"]), Vec::new(), Vec::new(), HashSet::new());
        for told in items(&told["scripts"]) {
            let (url, origin) = (text(&told["url"]), text(&told["origin"]));
            let id = match told["session"].as_str() {
                Some(session) => format!("{}@{session:.6}", text(&told["scriptId"])),
                None => text(&told["scriptId"]).into(),
            };
            if !seen.insert((id.clone(), origin)) {
                continue;
            }
            // A script can give itself any name.
            let home = told["loadedFrom"].as_str().filter(|home| !home.is_empty()).unwrap_or(url);
            let access = sight.access(home);
            if sight.access(origin) != Access::Open || access == Access::Denied {
                hidden.push(url.into());
                continue;
            }
            scripts.push(Script {
                id,
                url: url.into(),
                shown_url: study.shown_url(if url.starts_with("data:") { "data:" } else { url }),
                base: if is_web(home) || home.starts_with("file:") { home } else { page }.into(),
                origin: origin.into(),
                start: spot(&told["startLine"], &told["startColumn"]),
                is_open: access == Access::Open,
                told: told.clone(),
            });
        }
        let near = items(&told["scripts"]).iter().filter(|told| told["session"].is_null());
        let origins = near.filter_map(|it| Some((it["context"].as_u64()?, text(&it["origin"]).into()))).collect();
        let (texts, maps, spent, limits) = Default::default();
        Ok(Self {
            study,
            scripts,
            hidden,
            origins,
            page: page.into(),
            sight,
            texts,
            maps,
            spent,
            began: Instant::now(),
            limits,
        })
    }

    pub fn listed(&self) -> impl Iterator<Item = &Script> {
        self.scripts.iter().filter(|script| script.url != EXPRESSION)
    }

    /// A worker's script, or one that the page has dropped. Only an address that names a script file is asked for.
    pub fn stranger(&self, url: &str) -> Option<Script> {
        let ending = url.split(['?', '#']).next()?.rsplit('.').next()?;
        let is_script = is_web(url) && ["js", "mjs", "cjs", "jsx", "ts", "tsx"].contains(&ending);
        (is_script && !crate::redact::is_redacted(url) && !self.hidden.iter().any(|it| it == url)).then(|| Script {
            id: url.into(),
            url: url.into(),
            shown_url: self.study.shown_url(url),
            base: url.into(),
            origin: origin_of(&self.page).into(),
            is_open: self.access(url) == Access::Open,
            ..Script::default()
        })
    }

    pub fn access(&self, url: &str) -> Access {
        self.sight.access(url)
    }

    pub fn note(&self, limit: String) {
        let mut limits = self.limits.borrow_mut();
        if !limits.contains(&limit) {
            limits.push(limit);
        }
    }

    pub fn note_hidden(&self) {
        if !self.hidden.is_empty() {
            self.note(format!("left out: {} of closed frames or denied sites", counted(self.hidden.len(), "script")));
        }
    }

    /// Makes a limit of what could not be read. Only a cancellation ends the call.
    pub fn or_note<T>(&self, outcome: Outcome<T>) -> Outcome<Option<T>> {
        match outcome {
            Err(fault) if fault.kind != FaultKind::Cancelled => self.note(fault.cause),
            outcome => return outcome.map(Some),
        }
        Ok(None)
    }

    pub fn limits(&self) -> Vec<String> {
        let mut limits = self.limits.take();
        let more = limits.drain(MOST_LIMITS.min(limits.len())..).count();
        limits.extend((more > 0).then(|| format!("and {more} more such limits")));
        limits
    }

    /// Frees what has been read, for a call that goes through every script.
    pub fn forget(&self) {
        self.texts.take();
        self.maps.take();
    }

    pub fn is_spent(&self) -> bool {
        self.spent.get() > MOST_BYTES || self.began.elapsed().as_secs() >= MOST_SECONDS
    }

    fn reading(&self, read: impl FnOnce() -> Outcome<String>) -> Outcome<String> {
        if self.is_spent() {
            let cause = format!("one call reads at most {} MB, for {MOST_SECONDS} s", MOST_BYTES >> 20);
            return Err(Fault::new(FaultKind::TooLarge, cause, "Name one script"));
        }
        read().inspect(|text| self.spent.set(self.spent.get() + text.len()))
    }

    fn closed(&self, url: &str) -> Fault {
        let cause = match self.access(url) {
            Access::Denied => "its site is denied".into(),
            _ => format!("{} is not allowed", address(&self.study.shown_url(origin_of(url)))),
        };
        Fault::new(FaultKind::Refused, cause, "The person can allow the site with `tabclaw allow`")
    }

    /// Cookies go only to the origin of the script's own frame, which could have sent them itself.
    fn download(&self, script: &Script, url: &str) -> Outcome<String> {
        if !is_web(url) {
            return Err(lack("only http and https addresses are fetched"));
        }
        if self.access(url) != Access::Open {
            return Err(self.closed(url));
        }
        let with_cookies = origin_of(url) == script.origin;
        self.reading(|| match self.study.probe(Probe::Download { url: url.into(), with_cookies })?["text"].take() {
            Value::String(text) => Ok(text),
            _ => self.fetch_in_page(url, with_cookies),
        })
    }

    /// For a browser without the extension.
    fn fetch_in_page(&self, url: &str, with_cookies: bool) -> Outcome<String> {
        let request = json!({ "url": url, "withCookies": with_cookies, "timeout": DOWNLOAD_MS });
        let mut reply = self
            .study
            .call("chrome_network_request", request)
            .map_err(|fault| Fault { cause: self.study.redact(|redactor| redactor.text(&fault.cause)), ..fault })?;
        let file = reply.files.first().and_then(|file| BASE64_STANDARD.decode(&file.base64).ok());
        match (reply.data["status"].as_u64().unwrap_or_default(), reply.data["body"].take()) {
            (200..300, Value::String(text)) => Ok(text),
            (200..300, Value::Null) => Ok(String::from_utf8_lossy(&file.unwrap_or_default()).into()),
            (200..300, json) => Ok(json.to_string()),
            (status, _) => Err(lack(format!("the server answered {status}"))),
        }
    }

    fn source_of(&self, script: &Script) -> Outcome<String> {
        if !script.is_open {
            return Err(self.closed(&script.base));
        }
        if script.told["length"].as_u64() > Some(MOST_DOWNLOAD_BYTES as u64) {
            let cause = format!("it is larger than {} MB", MOST_DOWNLOAD_BYTES >> 20);
            return Err(Fault::new(FaultKind::TooLarge, cause, "Split the bundle"));
        }
        if !script.told.is_null() {
            let (params, session) = (json!({ "scriptId": script.told["scriptId"] }), script.told["session"].as_str());
            let (method, session) = ("Debugger.getScriptSource".into(), session.map(Into::into));
            let command = Command { method, params, session, ..Command::default() };
            match self.reading(|| Ok(text(&self.study.command(command)?["scriptSource"]).into())) {
                // Chrome drops a script that has run to its end.
                Err(fault) if fault.kind == FaultKind::Browser && self.stranger(&script.url).is_some() => {}
                outcome => return outcome,
            }
        }
        let text = self.download(script, &script.url)?;
        self.note(format!("{} was fetched again, and may have changed since it ran", script.name()));
        Ok(text)
    }

    pub fn text(&self, script: &Script) -> Outcome<Rc<Text>> {
        let read = || self.source_of(script).map(|source| Text::new(source, script.start));
        cached(&self.texts, script.id.clone(), read)
            .map_err(about(format!("The text of {} is not shown", script.name())))
    }

    /// `None` for a script that names no map.
    pub fn map(&self, script: &Script) -> Outcome<Option<Rc<Map>>> {
        if !script.has_map() && (!script.told.is_null() || maps::named_in(&self.text(script)?.raw).is_none()) {
            return Ok(None);
        }
        let read = || {
            if !script.is_open {
                return Err(self.closed(&script.base));
            }
            let named = match script.told["sourceMapUrl"].as_str() {
                Some(named) => named.to_owned(),
                None => maps::named_in(&self.text(script)?.raw).ok_or_else(|| lack("its address is too long"))?.into(),
            };
            if named.starts_with("data:") {
                return maps::inline(&named).and_then(|text| Map::parse(&text, None)).map_err(lack);
            }
            let url = Url::parse(&script.base).and_then(|base| base.join(&named));
            let url = url.map_err(|_| lack("its address is not one"))?;
            Map::parse(&self.download(script, url.as_str())?, Some(url)).map_err(lack)
        };
        let what = format!("The source map of {} is not used", script.name());
        cached(&self.maps, script.id.clone(), read).map(Some).map_err(about(what))
    }

    pub fn file_name(&self, map: &Map, file: u32) -> String {
        self.study.shown_url(map.name(file))
    }

    /// One of a map's files. One that the map does not hold is fetched, if it lies on the map's own origin.
    pub fn original(&self, script: &Script, map: &Map, file: u32) -> Outcome<Rc<Text>> {
        let name = address(&self.file_name(map, file));
        let fetch = || {
            let base = map.url.clone().or(Url::parse(&script.base).ok());
            let url = base.and_then(|base| base.join(map.name(file)).ok().filter(|url| url.origin() == base.origin()));
            let url = url.ok_or_else(|| lack("it has no address on the map's site"))?;
            let text = self.download(script, url.as_str())?;
            let is_page = text.trim_start().get(..9).is_some_and(|start| start.eq_ignore_ascii_case("<!doctype"));
            if is_page && !url.path().ends_with(".html") {
                return Err(lack("the server gave a web page in its place"));
            }
            self.note(format!("the source map lacks the text of {name}, so it was fetched, and may have changed"));
            Ok(text)
        };
        let read = || map.content(file).map_or_else(fetch, |text| Ok(text.into())).map(|text| Text::new(text, (0, 0)));
        cached(&self.texts, format!("{} {file}", script.id), read)
            .map_err(about(format!("The source map lacks the text of {name}, and it cannot be fetched")))
    }
}
