//! Checks a caller's arguments against the declaration, and brings them into their one canonical form.

use serde_json::{Map, Value};

use super::{Param, Shape};
use crate::text::{cited, clipped, nearest};
use crate::{Fault, FaultKind};

const MAX_LIST_ITEMS: usize = 1000;

/// Resolves aliases, drops nulls and inert arguments, clamps numbers and fills in defaults.
pub fn check_arguments(tool: &str, params: &[Param], given: Value) -> Result<Map<String, Value>, Fault> {
    match given {
        Value::Null => Checker { tool }.object("", params, Map::new()),
        Value::Object(fields) => Checker { tool }.object("", params, fields),
        other => Err(Checker { tool }.mismatch("the arguments", "an object", &other)),
    }
}

struct Checker<'a> {
    tool: &'a str,
}

impl Checker<'_> {
    fn object(&self, prefix: &str, params: &[Param], given: Map<String, Value>) -> Result<Map<String, Value>, Fault> {
        let mut checked = Map::new();
        for (name, value) in given {
            let Some(param) = params.iter().find(|param| param.name == name || param.aliases.contains(&&*name)) else {
                return Err(self.unknown(prefix, &name, params));
            };
            if param.inert || value.is_null() {
                continue;
            }
            let mut value = self.value(&format!("{prefix}{name}"), &param.shape, value)?;
            if let (Some((least, most)), Some(number)) = (param.bounds, value.as_u64()) {
                value = number.clamp(least.into(), most.into()).into();
            }
            // Some models fill in every spelling, leaving the spare ones empty.
            match checked.get(&param.name) {
                Some(earlier) if *earlier == value || value == "" => {}
                Some(earlier) if *earlier != "" => {
                    let spellings = format!("{} and {}", param.name, param.aliases.join(" and "));
                    let cause = format!("{}: {spellings} are one argument, and got different values", self.tool);
                    return Err(Fault::bad_arguments(cause, "Pass only one of them"));
                }
                _ => drop(checked.insert(param.name.clone(), value)),
            }
        }
        for param in params {
            if checked.contains_key(&param.name) {
                continue;
            }
            if param.required {
                let cause = format!("{} needs the argument {prefix}{}", self.tool, param.name);
                return Err(Fault::bad_arguments(cause, format!("Pass it as {}", param.shape.expects())));
            }
            checked.extend(param.default.clone().map(|default| (param.name.clone(), default)));
        }
        Ok(checked)
    }

    fn value(&self, path: &str, shape: &Shape, value: Value) -> Result<Value, Fault> {
        match (shape, value) {
            (Shape::Text, value @ Value::String(_))
            | (Shape::Flag, value @ Value::Bool(_))
            | (Shape::Number, value @ Value::Number(_)) => Ok(value),
            (Shape::Count, Value::Number(number)) if number.as_f64().is_some_and(|n| n >= 0.0 && n.fract() == 0.0) => {
                Ok((number.as_f64().unwrap_or_default() as u32).into())
            }
            (Shape::Choice(words), Value::String(given)) => match words.iter().find(|w| w.eq_ignore_ascii_case(&given))
            {
                Some(word) => Ok((*word).into()),
                None => Err(self.mismatch(path, &shape.expects(), &given.into())),
            },
            (Shape::List(_), Value::Array(items)) if items.len() > MAX_LIST_ITEMS => Err(Fault::new(
                FaultKind::TooLarge,
                format!("{}: {path} has {} items, and the limit is {MAX_LIST_ITEMS}", self.tool, items.len()),
                "Split it over several calls",
            )),
            (Shape::List(item), Value::Array(items)) => items
                .into_iter()
                .enumerate()
                .map(|(at, value)| self.value(&format!("{path}[{at}]"), item, value))
                .collect(),
            (Shape::Object(params), Value::Object(fields)) => {
                self.object(&format!("{path}."), &params(), fields).map(Value::Object)
            }
            (Shape::Loose { accepts, .. }, value) if accepts(&value) => Ok(value),
            (_, value) => Err(self.mismatch(path, &shape.expects(), &value)),
        }
    }

    fn mismatch(&self, path: &str, expects: &str, value: &Value) -> Fault {
        let got = clipped(&value.to_string(), 60);
        Fault::bad_arguments(format!("{}: {path} must be {expects}, not {got}", self.tool), "Correct it and call again")
    }

    fn unknown(&self, prefix: &str, name: &str, params: &[Param]) -> Fault {
        let names = || params.iter().filter(|param| !param.inert).map(|param| param.name.as_str());
        let next = match nearest(name, names()) {
            Some(meant) => format!("The nearest is {meant}; chrome_tool_docs lists them all"),
            None => format!("It takes {}", names().collect::<Vec<_>>().join(", ")),
        };
        Fault::bad_arguments(format!("{} has no argument {}", self.tool, cited(&format!("{prefix}{name}"))), next)
    }
}
