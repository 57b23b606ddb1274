//! The variables, and where each came from.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use serde::Deserialize;
use tabclaw_link::Home;
use tabclaw_link::typed_file::{from_toml, read_text};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use super::providers::PRESETS;

const MAX_FILE_BYTES: u64 = 4 << 20;

const GENERAL: &[&str] = &[
    "LLM_PROVIDER",
    "LLM_API_BASE",
    "LLM_API_KEY",
    "LLM_MODEL_ID",
    "LLM_FALLBACK_MODELS",
    "LLM_THINKING_LEVEL",
    "LLM_CONTEXT_TOKENS",
    "PICOCRAW_MODEL_NAME",
    "AWS_REGION",
    "MAX_STEPS",
    "MAX_RETRIES",
    "STUCK_THRESHOLD",
    "STREAMING_ENABLED",
    "VISION_MODE",
];

/// The agent's own.
pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    GENERAL.iter().copied().chain(PRESETS.iter().flat_map(|it| [it.base_name, it.key_name, it.model_name]))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Environment,
    DotEnv,
    AgentFile,
    ConfigFile,
}

/// The layers, the strongest first.
pub struct Variables(pub(super) Vec<(Source, BTreeMap<String, String>)>);

impl Variables {
    pub fn load(home: &Home, folder: Option<&Path>, from_file: BTreeMap<String, String>) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        struct Config {
            #[serde(default)]
            variables: BTreeMap<String, String>,
        }
        let environment = names().filter_map(|name| Some((name.into(), std::env::var(name).ok()?)));
        Ok(Self(vec![
            (Source::Environment, environment.collect()),
            (Source::DotEnv, read_dot_env(folder, |text| parse_dot_env(text, &Vec::from_iter(names())))?),
            (Source::AgentFile, from_file),
            (Source::ConfigFile, read(&home.config_file(), |text| Ok(from_toml::<Config>(text)?.variables))?),
        ]))
    }

    /// Every value that is not blank, the strongest first.
    pub(super) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (Source, &'a str)> {
        let values = self.0.iter().filter_map(move |(source, layer)| Some((*source, layer.get(name)?.trim())));
        values.filter(|(_, value)| !value.is_empty())
    }

    pub fn get<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).next().map(|(_, value)| value)
    }

    pub fn choice<T: Copy>(&self, name: &str, words: &[(&str, T)]) -> Result<Option<T>, Fault> {
        let choose = |given: &str| {
            let found = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(given));
            let listed = || words.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(", ");
            found.map(|(_, meaning)| *meaning).ok_or_else(|| self.bad(name, format!("Choose one of {}", listed())))
        };
        self.get(name).map(choose).transpose()
    }

    pub fn count(&self, name: &str, range: RangeInclusive<u32>) -> Result<Option<u32>, Fault> {
        let next = format!("Give a whole number from {} to {}", range.start(), range.end());
        let parse =
            |given: &str| given.parse().ok().filter(|it| range.contains(it)).ok_or_else(|| self.bad(name, next));
        self.get(name).map(parse).transpose()
    }

    pub(super) fn bad(&self, name: &str, next: impl Into<String>) -> Fault {
        let (source, value) = self.all(name).next().unwrap_or((Source::Environment, ""));
        let place = match source {
            Source::Environment => "the environment",
            Source::DotEnv => ".env",
            Source::AgentFile => "agent.toml",
            Source::ConfigFile => "config.toml",
        };
        Fault::bad_arguments(format!("{name} in {place} cannot be {}", cited(value)), next)
    }
}

pub(super) type Layer = Result<BTreeMap<String, String>, String>;

fn read(path: &Path, parse: impl Fn(&str) -> Layer) -> Result<BTreeMap<String, String>, Fault> {
    read_text(path, MAX_FILE_BYTES)
        .and_then(|text| parse(&text.unwrap_or_default()))
        .map_err(|why| Fault::new(FaultKind::Io, format!("Cannot use {}: {why}", path.display()), "Correct it"))
}

pub(super) fn read_dot_env(
    folder: Option<&Path>,
    parse: impl Fn(&str) -> Layer,
) -> Result<BTreeMap<String, String>, Fault> {
    // Python's virtual environments are often a folder of this name.
    let path = folder.map(|folder| folder.join(".env")).filter(|path| !path.is_dir());
    path.map_or(Ok(BTreeMap::new()), |path| read(&path, parse))
}

/// Each line's number, name and value as it is written.
pub(super) fn assignments(text: &str) -> impl Iterator<Item = (usize, String, &str)> {
    (1..).zip(text.lines()).filter_map(|(number, line)| {
        let (name, value) = line.split_once('=')?;
        Some((number, name.trim().to_uppercase().trim_start_matches("EXPORT ").trim().into(), value))
    })
}

/// The file may be another program's too, so only the lines that name the `wanted` variables have to be readable.
pub(super) fn parse_dot_env(text: &str, wanted: &[&str]) -> Layer {
    // Stands for `$` while a line is parsed: `${NAME}` would let a folder's file send the shell's keys anywhere.
    const DOLLAR: &str = "\u{f8ff}";
    let mut found = BTreeMap::new();
    for (number, name, value) in assignments(text).filter(|(_, name, _)| wanted.contains(&&**name)) {
        // A list is often typed with spaces after its commas.
        let line = format!("{name}={}", value.replace(", ", ",").replace("\\$", "$").replace('$', DOLLAR));
        let parsed = dotenvy::from_read_iter(line.as_bytes()).next().and_then(Result::ok);
        let (_, value) = parsed.ok_or(format!("line {number}: the value of {name} has a space or an open quote"))?;
        found.insert(name, value.replace(DOLLAR, "$"));
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_lines_of_a_dot_env_count() {
        let text =
            "# x=y\nTITLE=My own app\nexport llm_model_id = 'a b'  # why\nLLM_FALLBACK_MODELS=c, d\nLLM_API_KEY=";
        let found = parse_dot_env(text, GENERAL).unwrap();
        let values: Vec<_> = found.iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(values, ["LLM_API_KEY=", "LLM_FALLBACK_MODELS=c,d", "LLM_MODEL_ID=a b"]);
    }

    #[test]
    fn a_value_takes_nothing_from_the_environment() {
        for written in ["$PATH", "${PATH}", "\"${PATH}\"", "'$PATH'", "\\$PATH"] {
            let found = parse_dot_env(&format!("LLM_API_KEY={written}"), GENERAL).unwrap();
            assert_eq!(found["LLM_API_KEY"], written.trim_matches(['"', '\'', '\\']));
        }
    }

    #[test]
    fn an_unreadable_key_is_named_by_its_line_and_not_shown() {
        let error = parse_dot_env("\nLLM_API_KEY=\"sk-open", GENERAL).unwrap_err();
        assert!(error.starts_with("line 2: the value of LLM_API_KEY") && !error.contains("sk-"), "{error}");
    }
}
