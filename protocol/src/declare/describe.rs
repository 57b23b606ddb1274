//! A tool's declaration as a JSON schema and as prose.

use std::fmt::Write;

use serde_json::{Map, Value, json};

use super::{Param, Shape, TabUse, Tool};
use crate::tools::{Category, Routing};

/// How much of a tool a schema advertises. Every argument is accepted either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Everyday,
    Full,
}

impl Tool {
    /// The tool's own arguments, then those that choose the session and the tab.
    pub fn all_params(&self) -> Vec<Param> {
        let mut params = (self.params)();
        if self.category == Category::Evidence {
            params.extend(crate::evidence::Place::params());
        }
        for mut param in Routing::params() {
            // A profile has its tab, so listings need not pay for this.
            param.everyday &= self.category != Category::Evidence;
            let applies = match &*param.name {
                "tabId" => self.tab != TabUse::None,
                "device" => self.reaches_device(),
                _ => true,
            };
            if applies && params.iter().all(|own| own.name != param.name) {
                params.push(param);
            }
        }
        params
    }

    pub fn reaches_device(&self) -> bool {
        self.category == Category::Android || self.name == "chrome_run_flow"
    }

    /// Flat enough for every model API: a `type` on every property, no `$ref`, no type arrays, no `anyOf`.
    pub fn schema(&self, detail: Detail) -> Map<String, Value> {
        object_schema(&self.all_params(), detail)
    }
}

pub fn object_schema(params: &[Param], detail: Detail) -> Map<String, Value> {
    let mut properties = Map::new();
    for param in params.iter().filter(|param| !param.inert && (param.everyday || detail == Detail::Full)) {
        let mut schema = shape_schema(&param.shape, detail);
        // Listings are paid for in every conversation: they get the first sentence, unless it says nothing new.
        let about = if detail == Detail::Full { param.about } else { param.about.split(". ").next().unwrap_or("") };
        if detail == Detail::Full || !matches!(param.name.as_str(), "tabId" | "index") && !schema.contains_key("enum") {
            schema.insert("description".into(), about.trim_end_matches('.').into());
        }
        properties.insert(param.name.clone(), schema.into());
    }
    let mut schema = Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())]);
    let required: Vec<_> = params.iter().filter(|param| param.required).map(|param| param.name.as_str()).collect();
    if !required.is_empty() {
        schema.insert("required".into(), json!(required));
    }
    schema
}

fn shape_schema(shape: &Shape, detail: Detail) -> Map<String, Value> {
    let typed = |name: &str, more: Option<(&str, Value)>| {
        [("type", name.into())].into_iter().chain(more).map(|(key, value)| (key.to_owned(), value)).collect()
    };
    match shape {
        Shape::Text => typed("string", None),
        Shape::Flag => typed("boolean", None),
        Shape::Count => typed("integer", None),
        Shape::Number => typed("number", None),
        Shape::Choice(words) => typed("string", Some(("enum", json!(words)))),
        Shape::List(item) => typed("array", Some(("items", shape_schema(item, detail).into()))),
        Shape::Object(params) => object_schema(&params(), detail),
        Shape::Loose { json_type, .. } => typed(json_type, None),
    }
}

/// One tool's section of the reference, in Markdown. Arguments that every tool takes are left out.
pub fn reference(tool: &Tool) -> String {
    let mut out = format!("### {}\n\n{}\n", tool.name, [tool.summary, tool.details].join(" ").trim_end());
    let params = (tool.params)();
    if !params.is_empty() {
        out.push('\n');
        list_params(&mut out, &params, "");
    }
    out
}

fn list_params(out: &mut String, params: &[Param], indent: &str) {
    for param in params.iter().filter(|param| !param.inert) {
        let mut facts = vec![type_name(&param.shape)];
        facts.extend(param.required.then(|| "required".to_owned()));
        facts.extend(param.default.as_ref().map(|default| format!("default {default}")));
        facts.extend(param.bounds.map(|(least, most)| format!("kept within {least} to {most}")));
        facts.extend(param.aliases.iter().map(|alias| format!("also `{alias}`")));
        let _ = writeln!(out, "{indent}- `{}` ({}): {}", param.name, facts.join("; "), param.about);
        let inner = if let Shape::List(item) = &param.shape { item } else { &param.shape };
        if let Shape::Object(fields) = inner {
            list_params(out, &fields(), &format!("{indent}  "));
        }
    }
    for param in params.iter().filter(|param| param.inert) {
        let _ = writeln!(out, "{indent}- `{}` is accepted and has no job: {}", param.name, param.about);
    }
}

fn type_name(shape: &Shape) -> String {
    match shape {
        Shape::Text => "string".into(),
        Shape::Flag => "boolean".into(),
        Shape::Count | Shape::Loose { json_type: "integer", .. } => "integer".into(),
        Shape::Number => "number".into(),
        Shape::Choice(words) => words.join(", "),
        Shape::List(item) => format!("list of {}", type_name(item)),
        Shape::Object(_) => "object".into(),
        Shape::Loose { expects, .. } => (*expects).into(),
    }
}
