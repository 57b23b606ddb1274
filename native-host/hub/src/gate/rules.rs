//! The gate's decisions about addresses. Nothing here does I/O.

use std::sync::Arc;

use tabclaw_link::{APP_SCHEME, HostPattern};
use tabclaw_protocol::consent::Grant;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::{Fault, FaultKind};
use url::Url;

use super::reach::Reach;
use crate::policy::{Access, Policy};

/// Chrome's own limit.
const MAX_URL_BYTES: usize = 2 * 1024 * 1024;

/// Parses what a caller typed. Without a scheme it gets https, or http if the host is a local one.
pub fn complete(given: &str) -> Result<Url, Fault> {
    let text = given.trim();
    if text.len() > MAX_URL_BYTES {
        return Err(Fault::new(FaultKind::TooLarge, "The address is longer than 2 MiB", "Use a shorter one"));
    }
    if has_scheme(text) {
        return parse(text);
    }
    let text = text.strip_prefix("//").unwrap_or(text);
    if text.starts_with(['/', '\\', '.']) {
        return Err(not_an_address(given, "it has no host"));
    }
    let with = |scheme| Url::parse(&format!("{scheme}://{text}")).map_err(|error| not_an_address(given, error));
    let secure = with("https")?;
    let is_local = secure.host().and_then(|host| Reach::of_host(&host)).is_some_and(|reach| reach != Reach::Public);
    let is_bare_name = secure.domain().is_some_and(|name| !name.contains('.'));
    // A port of 443, the only one that parsing drops, asks for https.
    let plain = with("http")?;
    Ok(if (is_local || is_bare_name) && plain.port() != Some(443) { plain } else { secure })
}

pub fn parse(text: &str) -> Result<Url, Fault> {
    Url::parse(text).map_err(|error| not_an_address(text, error))
}

/// In `localhost:3000/a` what precedes the colon is a host.
fn has_scheme(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    let port = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let is_port = !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter))
        && !is_port
}

fn not_an_address(text: &str, why: impl std::fmt::Display) -> Fault {
    Fault::bad_arguments(format!("{} is not an address: {why}", cited(text)), "Give one like https://example.com/page")
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Pass,
    /// A public site that the person has neither granted nor denied for good.
    Ask,
    Refuse(Fault),
    /// Judge again, knowing where this name leads.
    Resolve(String),
}

/// A blob belongs to the site that made it.
pub fn maker_of(url: &Url) -> Url {
    let maker = (url.scheme() == "blob").then(|| Url::parse(&url.origin().ascii_serialization()).ok()).flatten();
    maker.unwrap_or_else(|| url.clone())
}

#[derive(Debug, Default)]
pub struct Rules {
    /// From `--allow` and config.toml.
    pub allow: Vec<HostPattern>,
    pub policy: Arc<Policy>,
    pub hub_port: u16,
}

impl Rules {
    fn flag_names(&self, url: &Url) -> bool {
        self.allow.iter().any(|pattern| pattern.names(url))
    }

    /// A flag outweighs only the denial of all sites.
    pub fn denies(&self, url: &Url) -> bool {
        let url = &maker_of(url);
        let denial = self.policy.access(url).filter(|(_, access)| *access == Access::Deny && url.has_host());
        denial.is_some_and(|(pattern, _)| *pattern != HostPattern::AnyPublic || !self.flag_names(url))
    }

    /// Whether this is granted for good, given that the site itself is.
    pub fn grants(&self, grant: Grant, url: Option<&Url>) -> bool {
        let names = |url: &Url| self.allow.iter().any(|pattern| *pattern != HostPattern::AnyApp && pattern.names(url));
        let by_flag = grant == Grant::Script && url.is_some_and(names);
        grant == Grant::Site || by_flag || self.policy.grants(grant, url)
    }

    /// An app is opened only by an entry for apps, and never by `*`.
    pub fn judge_app(&self, app: &Url) -> Verdict {
        let is_stored = self.policy.access(app).is_some_and(|(pattern, _)| pattern.names(app));
        match () {
            () if self.denies(app) => refuse(
                format!("The person has denied {} to agents", HostPattern::of(app)),
                "Do without it, and tell them so".into(),
            ),
            () if is_stored || self.flag_names(app) => Verdict::Pass,
            () => Verdict::Ask,
        }
    }

    /// Whether a site or an app is granted for good, once the gate has let it be asked about.
    pub fn is_open(&self, url: &Url) -> bool {
        let verdict =
            if url.scheme() == APP_SCHEME { self.judge_app(url) } else { self.judge(url, Some(Reach::Public)) };
        verdict == Verdict::Pass
    }

    pub fn judge(&self, url: &Url, resolved: Option<Reach>) -> Verdict {
        let url = &maker_of(url);
        let host = match (url.scheme(), url.host()) {
            ("http" | "https", Some(host)) => host,
            ("about", _) if url.path() == "blank" => return Verdict::Pass,
            (scheme, _) => {
                let cause = format!("{} is closed to agents, like every {scheme}: address", address(url.as_str()));
                return refuse(cause, "Use an http or https address".into());
            }
        };
        if self.denies(url) {
            return refuse(format!("The person has denied {host} to agents"), "Do without it, and tell them so".into());
        }
        let stored = self.policy.access(url).filter(|(_, access)| *access != Access::Deny);
        let is_named = self.flag_names(url)
            || stored.is_some_and(|(pattern, access)| access == Access::Allow && *pattern != HostPattern::AnyPublic);
        let is_hub_port = url.port_or_known_default() == Some(self.hub_port);
        if is_named && !is_hub_port {
            return Verdict::Pass;
        }
        let written = Reach::of_host(&host);
        match written.or(resolved) {
            None => Verdict::Resolve(host.to_string()),
            Some(Reach::ThisMachine) if is_hub_port => refuse(
                format!("Port {} on this machine is Tabclaw's own, and closed to agents", self.hub_port),
                "Use another address".into(),
            ),
            Some(_) if is_named => Verdict::Pass,
            Some(Reach::Public) if stored.is_some() || self.allow.contains(&HostPattern::AnyPublic) => Verdict::Pass,
            Some(Reach::Public) => Verdict::Ask,
            Some(_) => refuse(
                format!("{host} {} a local or private address", if written.is_some() { "is" } else { "leads to" }),
                format!("Only the person can open it: with `--allow {host}`, or `tabclaw allow {host}`"),
            ),
        }
    }
}

fn refuse(cause: String, next: String) -> Verdict {
    Verdict::Refuse(Fault::new(FaultKind::Refused, cause, next))
}

#[cfg(test)]
mod tests {
    use super::*;
    use tabclaw_link::typed_file::Format;

    fn judge(allow: &[&str], text: &str, resolved: Option<Reach>) -> Verdict {
        rules(allow, "").judge(&complete(text).unwrap(), resolved)
    }

    fn rules(allow: &[&str], policy: &str) -> Rules {
        let allow = allow.iter().map(|pattern| pattern.parse().unwrap()).collect();
        Rules { allow, policy: Policy::parse(policy).unwrap().into(), hub_port: 12306 }
    }

    #[test]
    fn a_denial_outweighs_a_flag_and_a_prompt_s_grant_opens_nothing_private() {
        let policy = "[sites]\n'*'.access = 'deny'\n'no.test'.access = 'deny'\n'asked.test'.access = 'public'\n\
            'named.test'.access = 'allow'";
        let rules = rules(&["no.test", "flag.test", "*"], policy);
        let passes = |host: &str, reach| rules.judge(&complete(host).unwrap(), Some(reach)) == Verdict::Pass;
        let hosts = [
            "no.test",
            "www.no.test.",
            "blob:https://no.test/1",
            "other.test",
            "flag.test",
            "asked.test",
            "named.test",
        ];
        assert_eq!(hosts.map(|host| passes(host, Reach::Public)), [false, false, false, false, true, true, true]);
        assert_eq!(hosts.map(|host| passes(host, Reach::Private)), [false, false, false, false, true, false, true]);
        let scripts = |host| rules.grants(Grant::Script, Some(&complete(host).unwrap()));
        assert_eq!(["flag.test", "named.test"].map(scripts), [true, false]);
    }

    #[test]
    fn apps_and_sites_do_not_open_one_another() {
        let app = |package| tabclaw_link::app_url(package).unwrap();
        let sites = rules(&["*", "com.a.shop"], "[sites]\n'*'.access = 'allow'");
        assert_eq!(sites.judge_app(&app("com.a.shop")), Verdict::Ask);
        let apps = rules(&["app:*"], "[sites]\n'app:com.Bank'.access = 'deny'");
        assert!(apps.is_open(&app("com.a.shop")) && !apps.is_open(&app("com.Bank")));
        assert!(!apps.grants(Grant::Script, Some(&app("com.a.shop"))));
        assert_eq!(apps.judge(&complete("com.a.shop").unwrap(), Some(Reach::Public)), Verdict::Ask);
        assert!(is_refused(&["app:*"], "android-app://com.a.shop", None));
    }

    fn is_refused(allow: &[&str], text: &str, resolved: Option<Reach>) -> bool {
        matches!(judge(allow, text, resolved), Verdict::Refuse(fault) if fault.kind == FaultKind::Refused)
    }

    #[test]
    fn an_address_is_completed() {
        let cases = [
            (" Example.com/a b ", "https://example.com/a%20b"),
            ("example.com:8443", "https://example.com:8443/"),
            ("example.com/?next=http://a", "https://example.com/?next=http://a"),
            ("//example.com", "https://example.com/"),
            ("localhost:3000/x", "http://localhost:3000/x"),
            ("localhost:443", "https://localhost/"),
            ("192.168.1.9", "http://192.168.1.9/"),
            ("[::1]:81", "http://[::1]:81/"),
            ("wiki/page", "http://wiki/page"),
            ("HTTP://0x7f.1", "http://127.0.0.1/"),
            ("about:blank", "about:blank"),
        ];
        for (given, full) in cases {
            assert_eq!(complete(given).unwrap().as_str(), full);
        }
        for given in ["", "two words", "/tmp/page.html", "./page.html", "http://", "a.test:99999"] {
            assert_eq!(complete(given).unwrap_err().kind, FaultKind::BadArguments, "{given}");
        }
    }

    #[test]
    fn a_local_address_is_refused_in_any_spelling_even_under_a_star() {
        let spellings = "localhost LOCALHOST. a.b.localhost 127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 0 \
            １２７。０。０。１ %6cocalhost http://a.test@127.0.0.1 http:\\\\127.0.0.1 [::1] [::] [::ffff:127.0.0.1] \
            [64:ff9b::10.0.0.1] [2002:c0a8:101::] [fe80::1] [fd00::1] 10.1.2.3 172.16.0.1 172.31.255.255 192.168.0.1 \
            169.254.1.1 100.64.0.1 224.0.0.1 printer.local db.internal blob:http://localhost/id";
        for text in spellings.split_whitespace() {
            assert!(is_refused(&["*"], text, Some(Reach::Public)), "{text}");
        }
    }

    #[test]
    fn a_public_address_needs_a_grant_and_a_name_is_resolved_first() {
        for text in ["172.32.0.1", "100.128.0.1", "[2001:db8::1]", "[::ffff:203.0.113.1]"] {
            assert_eq!([judge(&[], text, None), judge(&["*"], text, None)], [Verdict::Ask, Verdict::Pass], "{text}");
        }
        assert_eq!(judge(&[], "about:blank#top", None), Verdict::Pass);
        assert_eq!(judge(&[], "localhost.a.test", None), Verdict::Resolve("localhost.a.test".into()));
        assert_eq!(judge(&[], "a.test", Some(Reach::Public)), Verdict::Ask);
        assert!(is_refused(&["*"], "a.test", Some(Reach::Private)));
    }

    #[test]
    fn naming_a_host_opens_it_but_never_the_hub_s_port() {
        assert_eq!(judge(&["localhost"], "localhost:3000", None), Verdict::Pass);
        assert_eq!(judge(&["*.corp.test"], "wiki.corp.test", None), Verdict::Pass);
        assert!(is_refused(&["localhost:3000"], "localhost:3001", None));
        assert!(is_refused(&["localhost:12306"], "localhost:12306", None));
        assert!(is_refused(&["a.test"], "a.test:12306", Some(Reach::ThisMachine)));
        assert_eq!(judge(&["10.0.0.2"], "10.0.0.2:12306", None), Verdict::Pass);
    }

    #[test]
    fn other_schemes_stay_closed() {
        let closed = "file:///a FILE://localhost/a data:text/html,a javascript:go() view-source:https://a.test \
            chrome://settings about:settings chrome-extension://abc/a.html devtools://a blob:null/id ftp://a.test";
        for text in closed.split_whitespace() {
            assert!(is_refused(&["*", "localhost", "a.test"], text, Some(Reach::Public)), "{text}");
        }
    }
}
