//! What the person has answered for one session alone.

use std::collections::HashMap;

use tabclaw_link::HostPattern;
use tabclaw_protocol::consent::Grant;
use url::Url;

/// A grant, and its host unless it is for history or bookmarks.
type Subject = (Grant, Option<HostPattern>);

#[derive(Default)]
pub struct Consents(HashMap<String, Vec<(Subject, bool)>>);

impl Consents {
    /// The session's answer, if it has had one. Allowing anything on a site allows the site.
    pub fn answer(&self, session: &str, grant: Grant, url: Option<&Url>) -> Option<bool> {
        let host = url.map(HostPattern::of);
        let mut on_host = self.0.get(session)?.iter().rev().filter(|((_, known), _)| *known == host);
        let settles = |((known, _), is_allowed): &&(Subject, bool)| {
            *known == grant || if *is_allowed { grant == Grant::Site } else { *known == Grant::Site }
        };
        on_host.find(settles).map(|(_, is_allowed)| *is_allowed)
    }

    pub fn record(&mut self, session: &str, grant: Grant, url: Option<&Url>, is_allowed: bool) {
        self.0.entry(session.into()).or_default().push(((grant, url.map(HostPattern::of)), is_allowed));
    }

    pub fn has(&self, session: &str) -> bool {
        self.0.get(session).is_some_and(|answers| !answers.is_empty())
    }

    pub fn end(&mut self, session: &str) {
        self.0.remove(session);
    }

    /// Takes back every session's answers about the hosts that a pattern covers or, with none, about no host.
    pub fn forget(&mut self, pattern: Option<&HostPattern>) {
        let is_covered = |host: &Option<HostPattern>| match (pattern, host) {
            (Some(HostPattern::AnyPublic), Some(_)) | (None, None) => true,
            (Some(pattern), Some(app @ HostPattern::App(_))) => pattern == app || *pattern == HostPattern::AnyApp,
            (Some(pattern), Some(host)) => Url::parse(&format!("https://{host}")).is_ok_and(|url| pattern.names(&url)),
            _ => false,
        };
        self.0.values_mut().for_each(|answers| answers.retain(|((_, host), _)| !is_covered(host)));
    }

    /// The hosts that some session may use for now.
    pub fn allowed_hosts(&self) -> Vec<HostPattern> {
        let allowed = self.0.values().flatten().filter(|(_, is_allowed)| *is_allowed);
        let mut hosts: Vec<_> = allowed.filter_map(|((_, host), _)| host.clone()).collect();
        hosts.sort();
        hosts.dedup();
        hosts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_holds_for_its_session_and_host() {
        let (mut consents, at) = (Consents::default(), |text: &str| Url::parse(text).unwrap());
        let (shop, bank) = (at("https://www.shop.test/a"), at("https://bank.test/"));
        consents.record("a", Grant::Script, Some(&shop), true);
        consents.record("a", Grant::Site, Some(&bank), false);
        assert_eq!(consents.answer("a", Grant::Site, Some(&at("http://shop.test:81/"))), Some(true));
        assert_eq!(consents.answer("a", Grant::Credentials, Some(&shop)), None);
        assert_eq!(consents.answer("a", Grant::Script, Some(&bank)), Some(false));
        assert_eq!(consents.answer("b", Grant::Site, Some(&shop)), None);
        consents.forget(Some(&"*.shop.test".parse().unwrap()));
        assert_eq!(consents.answer("a", Grant::Site, Some(&shop)), None);
        consents.end("a");
        assert_eq!(consents.answer("a", Grant::Site, Some(&bank)), None);
    }
}
