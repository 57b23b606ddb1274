//! A client's configuration in JSON, which may hold comments and trailing commas.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::{HOME_VARIABLE, Launch, REMOTE_ENTRY, SERVER};

/// No client reads the looser forms, so a file that has them is already broken.
const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

#[derive(Clone, Copy)]
pub struct Form {
    /// The key of the object that holds the servers.
    pub servers: &'static str,
    /// An entry says `"type": "stdio"`.
    pub is_typed: bool,
}

impl Form {
    pub fn entry(self, text: &str) -> Result<Option<Launch>, String> {
        let (_root, top) = parse(text)?;
        let Some(servers) = child(&top, self.servers)? else { return Ok(None) };
        let entry = child(&servers, SERVER)?.and_then(|entry| entry.to_serde_value()).unwrap_or_default();
        let text = |value: &Value| value.as_str().map(str::to_owned);
        Ok(text(&entry["command"]).map(|command| Launch {
            command,
            args: entry["args"].as_array().into_iter().flatten().filter_map(text).collect(),
            home: text(&entry["env"][HOME_VARIABLE]),
        }))
    }

    pub fn with(self, text: &str, launch: &Launch) -> Result<String, String> {
        let (root, top) = parse(text)?;
        let entry = made(&made(&top, self.servers)?, SERVER)?;
        if ["url", "httpUrl"].iter().any(|key| entry.get(key).is_some()) {
            return Err(REMOTE_ENTRY.into());
        }
        if self.is_typed {
            set(&entry, "type", "stdio".into());
        }
        set(&entry, "command", launch.command.as_str().into());
        if self.entry(text)?.is_none_or(|found| found.args != launch.args) {
            set(&entry, "args", launch.args.clone().into());
        }
        if let Some(home) = &launch.home {
            set(&made(&entry, "env")?, HOME_VARIABLE, home.as_str().into());
        }
        Ok(root.to_string())
    }

    pub fn without(self, text: &str) -> Result<String, String> {
        let (root, top) = parse(text)?;
        if let Some(entry) = child(&top, self.servers)?.and_then(|servers| servers.get(SERVER)) {
            entry.remove();
        }
        Ok(root.to_string())
    }
}

/// The root must outlive the nodes taken from it.
fn parse(text: &str) -> Result<(CstRootNode, CstObject), String> {
    let root = CstRootNode::parse(text, &OPTIONS).map_err(|error| error.to_string())?;
    let top = root.object_value_or_create().ok_or("it is not a JSON object")?;
    Ok((root, top))
}

fn child(parent: &CstObject, key: &str) -> Result<Option<CstObject>, String> {
    let mut named = parent.properties().into_iter().filter(|it| it.decoded_name().as_deref() == Some(key));
    match (named.next(), named.next()) {
        (None, _) => Ok(None),
        (Some(only), None) => only.object_value().map(Some).ok_or_else(|| format!("`{key}` is not an object")),
        (Some(_), Some(_)) => Err(format!("`{key}` appears twice")),
    }
}

fn made(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    Ok(child(parent, key)?.unwrap_or_else(|| parent.object_value_or_set(key)))
}

fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(property) => property.set_value(value),
        None => drop(object.append(key, value)),
    }
}
