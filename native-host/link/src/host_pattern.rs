//! What `--allow` takes.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tabclaw_protocol::text::cited;
use url::{Host, Url};

/// How the gate, the audit log and the secrets spell an Android app's address.
pub const APP_SCHEME: &str = "android-app";

/// `None` for what cannot be a package's name.
pub fn app_url(package: &str) -> Option<Url> {
    let is_part = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphabetic())
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };
    let is_package = package.len() <= 255 && package.split('.').all(is_part);
    Url::parse(&format!("{APP_SCHEME}://{package}")).ok().filter(|_| is_package)
}

/// `host`, `host:port`, `*.example.com` (with the domain itself) or `*`; `app:PACKAGE` or `app:*`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum HostPattern {
    AnyPublic,
    Named {
        host: String,
        subdomains: bool,
        port: Option<u16>,
    },
    AnyApp,
    /// In lower case.
    App(String),
}

impl HostPattern {
    /// Whether this names the address's host. `*` names none.
    pub fn names(&self, url: &Url) -> bool {
        if url.scheme() == APP_SCHEME {
            return *self == Self::AnyApp || *self == Self::of(url);
        }
        let (Self::Named { host, subdomains, port }, Some(asked)) = (self, url.host_str()) else { return false };
        let asked = asked.trim_end_matches('.');
        let is_below = *subdomains && asked.strip_suffix(host).is_some_and(|rest| rest.ends_with('.'));
        (asked == host || without_www(asked) == host || is_below)
            && (port.is_none() || *port == url.port_or_known_default())
    }

    /// The address's host, on any port.
    pub fn of(url: &Url) -> Self {
        if url.scheme() == APP_SCHEME {
            return Self::App(url.host_str().unwrap_or_default().to_lowercase());
        }
        let host = without_www(url.host_str().unwrap_or_default().trim_end_matches('.')).into();
        Self::Named { host, subdomains: false, port: None }
    }

    /// Of several patterns that cover an address, the one with the greatest of these decides.
    pub fn precision(&self) -> (bool, usize, bool) {
        match self {
            Self::AnyPublic => (false, 0, false),
            Self::AnyApp => (false, 1, false),
            Self::App(_) => (true, 1, false),
            Self::Named { host, subdomains, port } => (!subdomains, host.len(), port.is_some()),
        }
    }
}

/// People take `www.example.com` and `example.com` for one site, and most sites redirect one to the other.
fn without_www(host: &str) -> &str {
    host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host)
}

impl std::fmt::Display for HostPattern {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(&String::from(self.clone()))
    }
}

impl FromStr for HostPattern {
    type Err = String;

    fn from_str(given: &str) -> Result<Self, String> {
        let wrong = || format!("{} is not a host; write example.com, localhost:3000, *.example.com or *", cited(given));
        let text = given.trim().to_lowercase();
        if text == "*" {
            return Ok(Self::AnyPublic);
        }
        // A host may be called app, and have a port.
        match text.strip_prefix("app:").filter(|rest| rest.parse::<u16>().is_err()) {
            Some("*") => return Ok(Self::AnyApp),
            Some(package) => {
                let wrong = || format!("{} is not an app; write app:com.example.shop or app:*", cited(given));
                return app_url(package).map(|url| Self::of(&url)).ok_or_else(wrong);
            }
            None => {}
        }
        let text = text.strip_prefix("http://").or(text.strip_prefix("https://")).unwrap_or(&text);
        let text = text.strip_suffix('/').unwrap_or(text);
        let (subdomains, text) = text.strip_prefix("*.").map_or((false, text), |rest| (true, rest));
        let (host, port) = match text.rsplit_once(':') {
            Some(_) if text.parse::<std::net::Ipv6Addr>().is_ok() => (format!("[{text}]"), None),
            Some((host, port)) if !text.ends_with(']') => (host.to_owned(), Some(port.parse().map_err(|_| wrong())?)),
            _ => (text.to_owned(), None),
        };
        let host = Host::parse(host.trim_end_matches('.')).map_err(|_| wrong())?;
        if text.contains(['*', ',']) || subdomains && !matches!(host, Host::Domain(_)) {
            return Err(wrong());
        }
        let host = host.to_string();
        Ok(Self::Named { host: if subdomains { host } else { without_www(&host).into() }, subdomains, port })
    }
}

impl TryFrom<String> for HostPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<HostPattern> for String {
    fn from(pattern: HostPattern) -> Self {
        match pattern {
            HostPattern::AnyPublic => "*".into(),
            HostPattern::AnyApp => "app:*".into(),
            HostPattern::App(package) => format!("app:{package}"),
            HostPattern::Named { host, subdomains, port } => {
                let port = port.map(|port| format!(":{port}")).unwrap_or_default();
                format!("{}{host}{port}", if subdomains { "*." } else { "" })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_names_just_its_hosts() {
        let cases = [
            ("LocalHost", "http://localhost.:81/", true),
            ("localhost", "http://127.0.0.1/", false),
            ("localhost:80", "http://localhost/", true),
            ("http://localhost:3000/", "http://localhost:3001/", false),
            ("127.0.0.1", "http://0x7f.1/", true),
            ("::1", "http://[0::1]:9/", true),
            ("[::1]:9", "http://[::1]:9/", true),
            ("*.example.com", "https://a.b.example.com/", true),
            ("*.example.com", "https://example.com/", true),
            ("*.example.com", "https://badexample.com/", false),
            ("example.com", "https://a.example.com/", false),
            ("example.com", "https://example.com@other.test/", false),
            ("bücher.test", "https://xn--bcher-kva.test/", true),
            ("example.com", "https://www.example.com/", true),
            ("www.example.com", "https://example.com/", true),
            ("www.com", "https://com/", false),
            ("*", "http://localhost/", false),
            ("APP:com.slack", "android-app://com.Slack", true),
            ("app:*", "android-app://com.example.shop", true),
            ("app:*", "https://example.com/", false),
            ("app:com.example.shop", "https://com.example.shop/", false),
            ("com.example.shop", "android-app://com.example.shop", false),
            ("app:81", "http://app:81/", true),
        ];
        for (text, url, named) in cases {
            let pattern: HostPattern = text.parse().unwrap();
            assert_eq!(pattern.names(&url.parse().unwrap()), named, "{text} {url}");
            assert_eq!(String::from(pattern.clone()).parse(), Ok(pattern));
        }
    }

    #[test]
    fn what_is_no_host_is_refused() {
        for text in [
            "",
            ".",
            "a b",
            "a.test/path",
            "a.*.test",
            "*.0.0.1",
            "a.test:x",
            "a.test:70000",
            "a,b",
            "me@a",
            "app:a/b",
            "app:",
        ] {
            assert!(text.parse::<HostPattern>().is_err(), "{text}");
        }
    }
}
