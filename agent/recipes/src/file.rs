//! One recipe file, as it was typed.

use std::ops::Range;

use tabclaw_protocol::text::{cited, nearest};
use tabclaw_protocol::{Fault, FaultKind};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::operation::Operation;

const VERSION: &str = "1";
const TEXTS: [&str; 4] = ["name", "description", "operation", "like"];
const NUMBERS: [&str; 2] = ["version", "wait_ms"];
const TABLES: [&str; 6] = ["arguments", "selectors", "words", "classes", "patterns", "fields"];
const LONGEST_WAIT_MS: u32 = 60_000;
const LONGEST_NAME: usize = 64;

#[derive(Clone, Debug)]
pub struct Entry {
    /// In lower case; `table.key` inside a table.
    pub key: String,
    pub values: Vec<String>,
    pub line: usize,
}

#[derive(Clone, Debug)]
pub struct File {
    pub path: String,
    pub entries: Vec<Entry>,
}

pub fn broken(path: &str, cause: impl std::fmt::Display, next: impl Into<String>) -> Fault {
    Fault::new(FaultKind::BadArguments, format!("Cannot use the recipe {path}: {cause}"), next)
}

pub fn advice<'a>(given: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match nearest(given, known.clone()) {
        Some(meant) => format!("The nearest is {meant}"),
        None if known.clone().next().is_none() => "This operation has none; remove it".into(),
        None => format!("Use one of {}", known.collect::<Vec<_>>().join(", ")),
    }
}

fn is_name(text: &str) -> bool {
    (1..=LONGEST_NAME).contains(&text.len()) && text.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
}

fn text_of(value: &DeValue) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.trim().to_owned()),
        DeValue::Integer(number) if number.radix() == 10 => Some(number.as_str().into()),
        _ => None,
    }
}

impl File {
    pub fn parse(path: &str, text: &str) -> Result<Self, Fault> {
        let text = text.trim_start_matches('\u{feff}');
        let line_of = |span: Range<usize>| text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1;
        let mut file = Self { path: path.into(), entries: Vec::new() };
        let top = DeTable::parse(text).map_err(|error| {
            let cause = error.message().trim_end_matches(['.', '\n']);
            file.fault(error.span().map_or(1, line_of), cause, "Correct the TOML; text goes in straight quotes")
        })?;
        for (key, value) in top.get_ref() {
            let (name, line) = (key.get_ref().to_lowercase(), line_of(key.span()));
            let known = TEXTS.into_iter().chain(NUMBERS).chain(TABLES);
            match value.get_ref() {
                _ if !known.clone().any(|known| known == name) => {
                    return Err(file.fault(
                        line,
                        format!("{} is no key of a recipe", cited(&name)),
                        advice(&name, known),
                    ));
                }
                DeValue::Table(table) if TABLES.contains(&&*name) => {
                    for (key, value) in table {
                        file.add(format!("{name}.{}", key.get_ref().to_lowercase()), value, line_of(key.span()))?;
                    }
                }
                _ if TABLES.contains(&&*name) => {
                    return Err(file.fault(
                        line,
                        format!("{name} must be a table"),
                        format!("Write [{name}] on a line of its own"),
                    ));
                }
                _ => file.add(name, value, line)?,
            }
        }
        file.check_head()?;
        Ok(file)
    }

    fn add(&mut self, key: String, value: &Spanned<DeValue>, line: usize) -> Result<(), Fault> {
        let takes_list = ["selectors.", "words.", "classes."].iter().any(|table| key.starts_with(table));
        let values: Option<Vec<String>> = match value.get_ref() {
            DeValue::Array(items) if takes_list => items.iter().map(|item| text_of(item.get_ref())).collect(),
            other => text_of(other).map(|text| vec![text]),
        };
        let Some(mut values) = values else {
            let kind = match () {
                () if NUMBERS.contains(&&*key) => "a whole number",
                () if takes_list => "text in quotes, or a list of such",
                () => "text in quotes",
            };
            return Err(self.fault(line, format!("{} must be {kind}", cited(&key)), "Correct it"));
        };
        if self.entry(&key).is_some() {
            return Err(self.fault(line, format!("{} is given twice", cited(&key)), "Keep one"));
        }
        values.retain(|value| !value.is_empty());
        self.entries.push(Entry { key, values, line });
        Ok(())
    }

    fn check_head(&self) -> Result<(), Fault> {
        let fault = |key, cause: String, next: &str| Err(self.fault(self.line_of(key), cause, next));
        match self.text("version") {
            Some(VERSION) => {}
            None => return fault("version", "it has no version".into(), "Begin the file with version = 1"),
            Some(other) => {
                let cause = format!("it has version {}, and this Tabclaw reads version {VERSION}", cited(other));
                return fault("version", cause, "Correct it, or update Tabclaw");
            }
        }
        if !is_name(self.text("name").unwrap_or_default()) {
            let cause = format!("it needs a name of up to {LONGEST_NAME} letters, digits, _ and -");
            return fault("name", cause, "Write name = \"my_tool\" above the first table");
        }
        if self.text("wait_ms").is_some_and(|ms| !ms.parse().is_ok_and(|ms: u32| ms <= LONGEST_WAIT_MS)) {
            return fault("wait_ms", format!("wait_ms must be from 0 to {LONGEST_WAIT_MS}"), "Correct it");
        }
        Ok(())
    }

    pub fn fault(&self, line: usize, cause: impl std::fmt::Display, next: impl Into<String>) -> Fault {
        broken(&self.path, format!("line {line}: {cause}"), next)
    }

    fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    pub fn line_of(&self, key: &str) -> usize {
        self.entry(key).map_or(1, |entry| entry.line)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.entry(key)?.values.first().map(String::as_str)
    }

    pub fn name(&self) -> String {
        self.text("name").unwrap_or_default().to_lowercase()
    }

    pub fn operation(&self) -> Result<Option<Operation>, Fault> {
        let Some(given) = self.text("operation") else { return Ok(None) };
        let found = Operation::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(given));
        found.map(Some).ok_or_else(|| {
            let next = advice(given, Operation::ALL.into_iter().map(Operation::name));
            self.fault(self.line_of("operation"), format!("{} is no operation", cited(given)), next)
        })
    }

    /// Whether the operation has a use for everything in the tables.
    pub fn check_tables(&self, operation: Operation) -> Result<(), Fault> {
        let params = operation.params();
        for Entry { key, values, line } in &self.entries {
            let Some((table, name)) = key.split_once('.') else { continue };
            let known: Vec<&str> = match table {
                "arguments" => params.iter().map(|param| param.name.as_str()).collect(),
                "fields" => operation.fields().collect(),
                _ => operation.settings().filter_map(|it| it.strip_prefix(table)?.strip_prefix('.')).collect(),
            };
            if !known.iter().any(|known| known.eq_ignore_ascii_case(name)) {
                let cause = format!("{} has no {} in [{table}]", operation.name(), cited(name));
                let is_head = TEXTS.contains(&name) || NUMBERS.contains(&name);
                let next =
                    if is_head { "Move it above the first table".into() } else { advice(name, known.into_iter()) };
                return Err(self.fault(*line, cause, next));
            }
            let first = values.first().map_or("", String::as_str);
            if matches!(table, "arguments" | "fields") && !is_name(first) {
                return Err(self.fault(*line, format!("{} is no name", cited(first)), "Use letters, digits, _ and -"));
            }
            if table == "patterns"
                && let Err(error) = crate::words::pattern(first)
            {
                return Err(self.fault(*line, format!("{name} is no regular expression: {error}"), "Correct it"));
            }
            if key == "words.months" && !values.len().is_multiple_of(12) {
                return Err(self.fault(
                    *line,
                    "months must have twelve words for each language",
                    "List them from January",
                ));
            }
        }
        Ok(())
    }
}
