//! A recipe that is ready to run: its tool's arguments in, its operation's result out, each under the recipe's names.

use std::collections::BTreeMap;
use std::time::Duration;

use regex_lite::Regex;
use serde_json::Value;
use tabclaw_link::toolset::{self, Offer, Tools};
use tabclaw_protocol::declare::Param;
use tabclaw_protocol::{Fault, Reply};

use crate::file::File;
use crate::operation::Operation;
use crate::visit::{Failure, Visit};

/// The fields whose values are codes, and never a page's text.
const CODE_FIELDS: [&str; 3] = ["error", "form", "modal"];

#[derive(Clone, Debug)]
pub struct Recipe {
    pub name: String,
    pub operation: Operation,
    entries: BTreeMap<String, Vec<String>>,
}

impl Recipe {
    pub fn over(base: Option<Self>, name: &str, operation: Operation) -> Self {
        let is_same = base.as_ref().is_some_and(|base| base.operation == operation);
        let mut entries = base.map(|base| base.entries).unwrap_or_default();
        entries.retain(|key, _| is_same || key != "description");
        Self { name: name.into(), operation, entries }
    }

    pub fn take(&mut self, file: &File) -> Result<(), Fault> {
        self.entries.extend(file.entries.iter().map(|entry| (entry.key.clone(), entry.values.clone())));
        let names: Vec<String> = self.params().into_iter().map(|param| param.name).collect();
        let is_shared = |name: &String| names.iter().filter(|other| *other == name).count() > 1;
        match file.entries.iter().find(|it| it.key.starts_with("arguments.") && it.values.iter().any(is_shared)) {
            Some(entry) => Err(file.fault(entry.line, "two arguments would have that name", "Rename one")),
            None => Ok(()),
        }
    }

    pub fn list(&self, key: &str) -> &[String] {
        self.entries.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn pattern(&self, key: &str) -> Option<Regex> {
        crate::words::pattern(self.list(&format!("patterns.{key}")).first()?).ok()
    }

    pub fn wait(&self) -> Duration {
        Duration::from_millis(self.list("wait_ms").first().and_then(|ms| ms.parse().ok()).unwrap_or_default())
    }

    fn renamed(&self, table: &str, name: &str) -> String {
        self.list(&format!("{table}.{}", name.to_lowercase())).first().map_or(name, String::as_str).into()
    }

    /// The operation's, then the one that says where to work.
    fn params(&self) -> Vec<Param> {
        let own =
            self.operation.params().into_iter().map(|it| Param { name: self.renamed("arguments", &it.name), ..it });
        let tab = Param::new::<Option<u32>>("tab_id", "Another tab than the current one");
        own.chain([tab]).collect()
    }

    pub fn offer(&self) -> Offer {
        let description =
            self.list("description").first().cloned().unwrap_or_else(|| self.operation.name().replace('_', " "));
        Offer::new(&self.name, &description, &self.params())
    }

    /// The checked arguments, under the operation's names.
    fn arguments(&self, given: Value) -> Result<Value, Fault> {
        let params = self.params();
        let mut checked = toolset::checked(&self.name, &params, given)?;
        let names = self.operation.params().into_iter().map(|param| param.name).chain(["tabId".into()]);
        Ok(names.zip(&params).filter_map(|(name, param)| Some((name, checked.remove(&param.name)?))).collect())
    }

    fn in_own_names(&self, value: Value) -> Value {
        let field = |(name, value): (String, Value)| {
            let value = match value {
                Value::String(code) if CODE_FIELDS.contains(&&*name) => self.renamed("fields", &code).into(),
                other => self.in_own_names(other),
            };
            (self.renamed("fields", &name), value)
        };
        match value {
            Value::Object(fields) => fields.into_iter().filter(|(_, value)| !value.is_null()).map(field).collect(),
            Value::Array(items) => items.into_iter().map(|item| self.in_own_names(item)).collect(),
            other => other,
        }
    }

    /// The reply's text is its data as JSON, so a page's words stay inside quotes.
    pub async fn run(&self, given: Value, tools: &dyn Tools) -> Reply {
        let arguments = match self.arguments(given) {
            Ok(arguments) => arguments,
            Err(fault) => return fault.into(),
        };
        let visit = Visit::new(self, tools, arguments);
        let (data, fault) = match crate::operations::run(&visit).await {
            Ok(data) => (data, None),
            Err(Failure { fault, data }) if data.is_null() => return (*fault).into(),
            Err(Failure { fault, data }) => (data, Some(*fault)),
        };
        let data = self.in_own_names(data);
        let rows = fault.iter().map(Fault::to_string).chain([data.to_string()]).chain(visit.notes());
        Reply { fault: fault.clone(), ..Reply::new(rows.collect::<Vec<_>>().join("\n"), data.clone()) }
    }
}
