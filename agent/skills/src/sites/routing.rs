//! Choosing a site: the one named, else one with the capability, else a general search.

use std::collections::VecDeque;

use tabclaw_protocol::text::{cited, nearest};
use tabclaw_protocol::{Fault, FaultKind};

use super::{Site, Sites, has_han, tag, template};

const GENERAL_SEARCH: &str = "general_search";
const MAX_FALLBACKS: usize = 5;

#[derive(Clone, Copy, Debug, Default)]
pub struct Wish<'a> {
    pub name: Option<&'a str>,
    pub capability: Option<&'a str>,
    pub query: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Name,
    Capability,
    GeneralSearch,
}

#[derive(Debug)]
pub struct Route<'a> {
    pub site: &'a Site,
    pub reason: Reason,
    /// What to try if it fails, in order, each site once.
    pub fallbacks: Vec<&'a Site>,
    /// What was asked for or referred to, and is not in the registry.
    pub remarks: Vec<String>,
}

impl Sites {
    pub fn route(&self, wish: Wish) -> Result<Route<'_>, Fault> {
        let mut remarks = Vec::new();
        let mut miss = |what: &str, given: &str, known: Option<&str>| {
            let hint = known.map(|meant| format!("; the nearest is {meant}")).unwrap_or_default();
            remarks.push(format!("No site has the {what} {}{hint}", cited(given)));
        };
        let named = wish.name.and_then(|name| self.named(name));
        if let Some(name) = wish.name.filter(|_| named.is_none()) {
            miss("name", name, nearest(name, self.sites.iter().map(|site| site.key.as_str())));
        }
        let able = wish.capability.map(|wanted| self.able(&tag(wanted), wish.query)).unwrap_or_default();
        if let Some(wanted) = wish.capability.filter(|_| able.is_empty()) {
            let known = self.sites.iter().flat_map(|site| &site.capabilities);
            miss("capability", wanted, nearest(wanted, known.map(String::as_str)));
        }
        let (reason, peers) = match named {
            Some(site) => (Reason::Name, [site].into_iter().chain(able).collect()),
            None if !able.is_empty() => (Reason::Capability, able),
            None => (Reason::GeneralSearch, self.able(GENERAL_SEARCH, wish.query)),
        };
        let site = *peers.first().ok_or_else(|| {
            let next =
                format!("Give a site the capability {GENERAL_SEARCH} in sites.toml, or open an address that you know");
            Fault::new(FaultKind::NotFound, "No site fits, and none is a general search", next)
        })?;
        let fallbacks = self.fallbacks(site, &peers, &mut remarks);
        Ok(Route { site, reason, fallbacks, remarks })
    }

    /// By key, name, alias or host; else by the longest of those that the words hold, as 微博热搜 holds 微博.
    fn named(&self, asked: &str) -> Option<&Site> {
        let host = template::host(asked).or_else(|| template::host(&format!("https://{}", asked.trim())));
        let asked = tag(asked);
        let hosted = || {
            let is_there = |url: &String| host.is_some() && template::host(url) == host;
            self.sites.iter().find(|site| site.urls.values().any(is_there))
        };
        let names = self.sites.iter().flat_map(|site| {
            [&site.key, &site.name].into_iter().chain(&site.aliases).map(move |name| (tag(name), site))
        });
        let holds = |name: &str| {
            (has_han(name) && asked.contains(name))
                || (!name.is_empty() && format!("_{asked}_").contains(&format!("_{name}_")))
        };
        let keyed = self.sites.iter().find(|site| site.key == asked);
        let longest = || names.filter(|(name, _)| holds(name)).max_by_key(|(name, _)| name.len()).map(|(_, site)| site);
        keyed.or_else(hosted).or_else(longest)
    }

    /// The user's own sites first, then those in the query's language.
    fn able(&self, capability: &str, query: Option<&str>) -> Vec<&Site> {
        let mut able: Vec<_> =
            self.sites.iter().filter(|it| it.capabilities.iter().any(|own| own == capability)).collect();
        able.sort_by_key(|site| (!site.is_own, query.is_some_and(|query| has_han(query) != site.is_chinese)));
        able
    }

    /// The site's own chain, then its peers, then their chains. Chains may loop.
    fn fallbacks<'a>(&'a self, first: &'a Site, peers: &[&'a Site], remarks: &mut Vec<String>) -> Vec<&'a Site> {
        let mut seen = vec![first];
        let mut waiting: VecDeque<_> = first.fallback.iter().chain(peers.iter().map(|peer| &peer.key)).collect();
        while let Some(key) = waiting.pop_front().filter(|_| seen.len() <= MAX_FALLBACKS) {
            match self.sites.iter().find(|site| site.key == *key) {
                Some(site) if seen.iter().any(|known| known.key == site.key) => {}
                Some(site) => {
                    seen.push(site);
                    waiting.extend(&site.fallback);
                }
                None if first.fallback.contains(key) => {
                    let remark = format!("The fallback {} is not a site; it may be a skill", cited(key));
                    remarks.extend(Some(remark).filter(|remark| !remarks.contains(remark)));
                }
                None => {}
            }
        }
        seen.split_off(1)
    }
}
