//! Codex's configuration, which is TOML.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use super::{HOME_VARIABLE, Launch, REMOTE_ENTRY, SERVER};

const SERVERS: &str = "mcp_servers";

pub fn entry(text: &str) -> Result<Option<Launch>, String> {
    let document = parse(text)?;
    let Some(entry) = document.get(SERVERS).and_then(|servers| servers.get(SERVER)) else { return Ok(None) };
    let text = |item: Option<&Item>| item?.as_str().map(str::to_owned);
    let args = entry.get("args").and_then(Item::as_array).into_iter().flatten();
    Ok(text(entry.get("command")).map(|command| Launch {
        command,
        args: args.filter_map(|arg| arg.as_str().map(str::to_owned)).collect(),
        home: text(entry.get("env").and_then(|env| env.get(HOME_VARIABLE))),
    }))
}

pub fn with(text: &str, launch: &Launch) -> Result<String, String> {
    let mut document = parse(text)?;
    let server = made(made(document.as_item_mut(), SERVERS)?, SERVER)?;
    if server.get("url").is_some() {
        return Err(REMOTE_ENTRY.into());
    }
    set(server, "command", launch.command.as_str().into());
    if entry(text)?.is_none_or(|found| found.args != launch.args) {
        set(server, "args", Array::from_iter(&launch.args).into());
    }
    if let Some(home) = &launch.home {
        set(made(server, "env")?, HOME_VARIABLE, home.as_str().into());
    }
    Ok(document.to_string())
}

pub fn without(text: &str) -> Result<String, String> {
    let mut document = parse(text)?;
    let removed = document.get_mut(SERVERS).and_then(Item::as_table_like_mut).and_then(|all| all.remove(SERVER));
    // Comments above a header count as that table's, though they may be about what came before.
    let above = removed.as_ref().and_then(|entry| entry.as_table()?.decor().prefix()?.as_str()).unwrap_or_default();
    Ok(document.to_string() + if above.contains('#') { above } else { "" })
}

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {}: {}", before.matches('\n').count() + 1, error.message().trim_end())
    })
}

/// The table under `key`. A new one is inline if its parent is.
fn made<'a>(parent: &'a mut Item, key: &str) -> Result<&'a mut Item, String> {
    let mut table = Table::new();
    table.set_implicit(true);
    let new = if parent.is_inline_table() { Item::Value(table.into_inline_table().into()) } else { Item::Table(table) };
    let child = parent.as_table_like_mut().map(|parent: &mut dyn TableLike| parent.entry(key).or_insert(new));
    child.filter(|child| child.is_table_like()).ok_or_else(|| format!("`{key}` is not a table"))
}

/// Keeps a comment that follows the old value.
fn set(table: &mut Item, key: &str, mut value: Value) {
    if let Some(old) = table.get(key).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    table[key] = Item::Value(value);
}
