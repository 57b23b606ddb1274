//! A model's address, name and key, as the settings give them.

use http::{HeaderMap, HeaderValue, header::AUTHORIZATION};
use reqwest::Url;

use crate::{fault::Fault, transport::Patience};

const TYPESAFE: &str = "https://api.typesafe.ai";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    SystemOne,
    Chat,
}

/// What messages call a kind of model and its settings.
pub struct Names {
    pub service: &'static str,
    pub base: &'static str,
    pub key: &'static str,
    pub model: &'static str,
}

impl Kind {
    pub fn engine(self) -> &'static str {
        match self {
            Self::SystemOne => "jev",
            Self::Chat => "openai",
        }
    }

    pub fn names(self) -> Names {
        let (service, base, key, model) = match self {
            Self::SystemOne => ("System One", "TYPESAFE_BASE_URL", "TYPESAFE_API_KEY", "TYPESAFE_DEFAULT_MODEL"),
            Self::Chat => ("The chat endpoint", "LLM_API_BASE", "LLM_API_KEY", "LLM_MODEL_ID"),
        };
        Names { service, base, key, model }
    }
}

pub struct Endpoint {
    pub kind: Kind,
    /// Where requests are posted.
    pub url: Url,
    pub model: String,
    /// The whole `Authorization` header.
    pub key: Option<HeaderValue>,
    pub patience: Patience,
}

impl Endpoint {
    /// `None` when no setting asks for this kind of model.
    pub fn read(kind: Kind, variable: &impl Fn(&str) -> Option<String>) -> Result<Option<Self>, Fault> {
        let read = |name: &str| {
            let value = variable(name)?;
            let value = value.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            (!value.is_empty()).then(|| value.to_owned())
        };
        let names = kind.names();
        let (base, model) = (read(names.base), read(names.model));
        let key = read(names.key).or_else(|| (kind == Kind::SystemOne).then(|| read("JEV_API_KEY")).flatten());
        if base.is_none() && key.is_none() && model.is_none() {
            return Ok(None);
        }
        let (base, model, patience) = match kind {
            Kind::SystemOne if base.is_none() && key.is_none() => return Err(Fault::NoKey),
            Kind::SystemOne => {
                (base.unwrap_or(TYPESAFE.into()), model.unwrap_or("jev-latest".into()), Patience::SYSTEM_ONE)
            }
            // No default address: the key may be any vendor's.
            Kind::Chat => {
                (base.ok_or(Fault::Unset(names.base))?, model.ok_or(Fault::Unset(names.model))?, Patience::CHAT)
            }
        };
        let url = address(kind, &base).ok_or(Fault::BadAddress)?;
        Ok(Some(Self { kind, url, model, key: key.as_deref().map(bearer).transpose()?, patience }))
    }

    pub fn headers(&self) -> HeaderMap {
        self.key.iter().map(|key| (AUTHORIZATION, key.clone())).collect()
    }
}

pub fn bearer(key: &str) -> Result<HeaderValue, Fault> {
    let header = HeaderValue::from_str(&format!("Bearer {key}")).ok().filter(|_| key.is_ascii());
    let mut header = header.ok_or(Fault::InvalidKey)?;
    header.set_sensitive(true);
    Ok(header)
}

pub fn chat_address(base: &str) -> Option<Url> {
    address(Kind::Chat, base)
}

/// Takes a base with or without the path that belongs after it.
fn address(kind: Kind, base: &str) -> Option<Url> {
    let mut url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = url.path().trim_end_matches('/');
    let path = match kind {
        Kind::SystemOne => format!("{}/v1/systemone", path.trim_end_matches("/systemone").trim_end_matches("/v1")),
        Kind::Chat => format!("{}/chat/completions", path.trim_end_matches("/chat/completions")),
    };
    url.set_path(&path);
    Some(url)
}
