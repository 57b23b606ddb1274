//! The tools' reference, for `chrome_tool_docs` and docs/tools.md.

use serde_json::json;

use super::{Category, Routing, ToolDocs, ToolList, all, find};
use crate::declare::{Detail, Tool, reference};
use crate::{Fault, Reply};

fn in_category(category: Category) -> Vec<&'static Tool> {
    match category {
        Category::Crawl => ToolList::Crawl.tools(),
        _ => all().filter(|tool| tool.category == category).collect(),
    }
}

pub fn tool_docs(asked: &ToolDocs) -> Result<Reply, Fault> {
    let tools = match (&asked.tool, asked.category) {
        (Some(name), _) => vec![find(name)?],
        (None, Some(category)) => in_category(category),
        (None, None) => all().filter(|tool| !matches!(tool.category, Category::Evidence | Category::Android)).collect(),
    };
    let mut parts: Vec<String> = if asked.tool.is_none() && asked.category.is_none_or(|it| it == Category::Evidence) {
        tools.iter().map(|tool| format!("{} ({}): {}", tool.name, tool.category.word(), tool.summary)).collect()
    } else {
        tools.iter().map(|tool| reference(tool)).collect()
    };
    if asked.tool.is_none() && asked.category.is_none() {
        parts.push("The category evidence has the DevTools tools: capture, HAR, replay, sources, debugger.".into());
        parts.push("The category android has the tools for a phone or head unit.".into());
    }
    parts.push(if tools.is_empty() {
        "This category has no tools. Call chrome_tool_docs without arguments to see all tools.".into()
    } else {
        "Tools that work in a tab also take tabId, and all take sessionId. Call an unlisted one with browser_raw."
            .into()
    });
    let described = tools.iter().map(
        |tool| json!({ "name": tool.name, "description": tool.summary, "inputSchema": tool.schema(Detail::Full) }),
    );
    Ok(Reply::new(parts.join("\n"), json!({ "tools": described.collect::<Vec<_>>() })))
}

/// The whole of docs/tools.md.
pub fn manual() -> String {
    let names =
        |list: ToolList| list.tools().iter().map(|tool| format!("`{}`", tool.name)).collect::<Vec<_>>().join(", ");
    let mut out = format!(
        "# Tools\n\n<!-- Generated from protocol/src/tools. Refresh with: UPDATE_DOCS=1 cargo test -p tabclaw-protocol -->\n\n\
         Every tool runs whether it is listed or not, and `browserclaw_` may stand for `chrome_`. \
         `tabclaw mcp --tools LIST` chooses what a client sees:\n\n\
         - `core`, the default: {}.\n- `crawl`: {}.\n- `evidence`: see [evidence-tools.md](evidence-tools.md).\n\
         - `android`: {}.\n\
         - `full`: every tool on this page and the `evidence` list, with every argument.\n\n\
         Every tool takes these, `tabId` only where it works in a tab, and `device` only where it can reach one:\n\n",
        names(ToolList::Core),
        names(ToolList::Crawl),
        names(ToolList::Android),
    );
    for param in Routing::params() {
        let verb = if param.inert { " is accepted and, unless listed below, has no job" } else { "" };
        let aliases: String = param.aliases.iter().map(|alias| format!(" (also `{alias}`)")).collect();
        out += &format!("- `{}`{aliases}{verb}: {}\n", param.name, param.about);
    }
    for category in Category::ALL.iter().filter(|category| !matches!(category, Category::Crawl | Category::Evidence)) {
        let sections: Vec<_> = in_category(*category).into_iter().map(reference).collect();
        if !sections.is_empty() {
            out += &format!("\n## {}\n\n{}", category.word(), sections.join("\n"));
        }
    }
    out
}
