//! The gate's word on each site that an answer names, asked for once in a call.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::Value;

use crate::Study;
use crate::recorder::Access;

/// What stands for the address of a site that the person has denied.
const DENIED: &str = "(a denied site)";

pub struct Sight<'a> {
    study: &'a Study<'a>,
    known: RefCell<HashMap<String, Access>>,
}

/// `None` for an address that is not on the web, such as `about:blank` or a script's own label.
pub fn site_of(url: &str) -> Option<String> {
    let may_name_one = url.starts_with("http") || url.starts_with("blob:") || url.starts_with("ws");
    let origin = may_name_one.then(|| url::Url::parse(url).ok()).flatten()?.origin();
    origin.is_tuple().then(|| origin.ascii_serialization().replacen("ws", "http", usize::from(url.starts_with("ws"))))
}

impl<'a> Sight<'a> {
    pub fn new(study: &'a Study<'a>) -> Self {
        Self { study, known: RefCell::default() }
    }

    /// `None` for an address that names neither a site nor a file.
    pub fn verdict(&self, url: &str) -> Option<Access> {
        let ask = |site: &String| match self.study.desk {
            desk if desk.may_see(site) => Access::Open,
            desk if desk.is_denied(site) => Access::Denied,
            _ => Access::Unasked,
        };
        let site = site_of(url).or_else(|| url.starts_with("file:///").then(|| url.into()))?;
        Some(*self.known.borrow_mut().entry(site).or_insert_with_key(ask))
    }

    /// A name such as `webpack://` or a blank frame's origin goes with its page.
    pub fn access(&self, url: &str) -> Access {
        self.verdict(url).unwrap_or(Access::Open)
    }

    pub fn may_see(&self, url: &str) -> bool {
        self.access(url) == Access::Open
    }

    pub fn is_denied(&self, url: &str) -> bool {
        self.access(url) == Access::Denied
    }

    /// Any text, without credentials. The address of a denied site is not given at all.
    pub fn shown(&self, text: &str) -> String {
        if self.is_denied(text) { DENIED.into() } else { self.study.redact(|redactor| redactor.text(text)) }
    }

    pub fn show_all(&self, value: &mut Value) {
        crate::json::each_text(value, &mut |text| *text = self.shown(text));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_on_the_web_names_a_site() {
        for url in ["https://u:p@a.test/x?y", "blob:https://a.test/1", "wss://a.test/live"] {
            assert_eq!(site_of(url).as_deref(), Some("https://a.test"), "{url}");
        }
        for url in ["about:blank", "data:,a", "webpack://app/a.js", "http", "blob:null/1", ""] {
            assert_eq!(site_of(url), None, "{url}");
        }
    }
}
