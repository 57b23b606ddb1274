//! Where async-openai sends a request.

use async_openai::config::Config;
use http::HeaderMap;
use reqwest::Url;
use secrecy::SecretString;

/// In place of async-openai's own settings, which read `OPENAI_API_KEY` from the environment.
pub struct Target {
    url: String,
    headers: HeaderMap,
    unused_key: SecretString,
}

impl Target {
    pub fn new(url: &Url, headers: HeaderMap) -> Self {
        Self { url: url.to_string(), headers, unused_key: "".into() }
    }
}

impl Config for Target {
    fn headers(&self) -> HeaderMap {
        self.headers.clone()
    }

    fn url(&self, _path: &str) -> String {
        self.url.clone()
    }

    fn query(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }

    fn api_base(&self) -> &str {
        &self.url
    }

    fn api_key(&self) -> &SecretString {
        &self.unused_key
    }
}
