//! agent.toml.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use tabclaw_link::Caller;
use tabclaw_link::typed_file::{Format, check_version, from_toml};
use tabclaw_protocol::text::{cited, nearest};

use super::variables;

const VERSION: u32 = 1;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentFile {
    version: Option<u32>,
    variables: BTreeMap<String, Value>,
    pub prices: BTreeMap<String, Price>,
    pub caps: Caps,
    pub hooks: Vec<Hook>,
    pub servers: BTreeMap<String, Server>,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Caps {
    pub run_usd: Option<f64>,
    pub month_usd: Option<f64>,
    pub run_tokens: Option<u64>,
    pub month_tokens: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    pub when: Moment,
    /// Names, each of which may end in `*`. With none, every tool.
    #[serde(default)]
    pub tools: Vec<String>,
    /// The program and its arguments. No shell reads them.
    pub command: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Moment {
    Before,
    After,
}

impl TryFrom<String> for Moment {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        match word.trim().to_lowercase().as_str() {
            "before" => Ok(Self::Before),
            "after" => Ok(Self::After),
            _ => Err(format!("{} is neither before nor after", cited(&word))),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
}

impl AgentFile {
    pub fn variables(&self) -> BTreeMap<String, String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        self.variables.iter().map(|(name, value)| (name.to_uppercase(), text(value))).collect()
    }

    fn check(&self) -> Result<(), String> {
        let names = || variables::names().chain(Caller::DEVICE_VARIABLES.iter().copied());
        check_version(self.version, VERSION)?;
        if let Some(name) = self.variables().keys().find(|name| names().all(|known| known != *name)) {
            let meant = nearest(name, names()).map(|meant| format!("; the nearest is {meant}")).unwrap_or_default();
            return Err(format!("there is no variable {}{meant}", cited(name)));
        }
        let prices = self.prices.values().flat_map(|price| [price.input, price.output]);
        if prices.chain(self.caps.run_usd).chain(self.caps.month_usd).any(|sum| !sum.is_finite() || sum < 0.0) {
            return Err("a price or a cap is not a sum of 0 or more".into());
        }
        if self.hooks.iter().any(|hook| hook.command.is_empty()) {
            return Err("a hook's command is empty".into());
        }
        match self.servers.iter().find(|(_, server)| server.command.is_some() == server.url.is_some()) {
            Some((name, _)) => Err(format!("the server {} needs either a command or a url", cited(name))),
            None => Ok(()),
        }
    }
}

impl Format for AgentFile {
    const FILE: &str = "agent.toml";
    const REMEDY: &str = "Correct or remove it";

    fn parse(text: &str) -> Result<Self, String> {
        from_toml::<Self>(text).and_then(|file| file.check().map(|()| file))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_named() {
        let cases = [
            ("\n[cap]", "line 2: unknown field `cap`"),
            ("[variables]\nLLM_MODEL = 'x'", "there is no variable \"LLM_MODEL\"; the nearest is LLM_MODEL_ID"),
            ("[caps]\nrun_usd = -1", "a price or a cap"),
            ("[[hooks]]\nwhen = 'during'\ncommand = ['x']", "line 2: \"during\" is neither"),
            ("[servers.files]", "the server \"files\" needs"),
            ("version = 2", "it has version 2"),
        ];
        for (text, start) in cases {
            let error = AgentFile::parse(text).unwrap_err();
            assert!(error.starts_with(start), "{error}");
        }
    }

    #[test]
    fn a_variable_may_be_a_number_and_in_any_case() {
        let file = AgentFile::parse("[variables]\r\n\r\nmax_steps = 5\r\n").unwrap();
        assert_eq!(file.variables()["MAX_STEPS"], "5");
    }
}
