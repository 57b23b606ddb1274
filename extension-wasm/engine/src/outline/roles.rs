//! An element's role, by HTML-AAM and ARIA.

use crate::facts::{Flags, Item};

const WIDGETS: &[&str] = &[
    "button",
    "checkbox",
    "combobox",
    "link",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "option",
    "radio",
    "searchbox",
    "slider",
    "spinbutton",
    "switch",
    "tab",
    "textbox",
    "treeitem",
];

const STRUCTURES: &[&str] = &[
    "alert",
    "alertdialog",
    "application",
    "article",
    "banner",
    "cell",
    "columnheader",
    "complementary",
    "contentinfo",
    "dialog",
    "document",
    "feed",
    "figure",
    "form",
    "generic",
    "grid",
    "gridcell",
    "group",
    "heading",
    "image",
    "list",
    "listbox",
    "listitem",
    "log",
    "main",
    "marquee",
    "math",
    "menu",
    "menubar",
    "meter",
    "navigation",
    "none",
    "note",
    "paragraph",
    "progressbar",
    "radiogroup",
    "region",
    "row",
    "rowgroup",
    "rowheader",
    "scrollbar",
    "search",
    "separator",
    "status",
    "table",
    "tablist",
    "tabpanel",
    "timer",
    "toolbar",
    "tooltip",
    "tree",
    "treegrid",
];

pub fn is_widget(role: &str) -> bool {
    WIDGETS.contains(&role)
}

pub fn is_cell(role: &str) -> bool {
    matches!(role, "cell" | "gridcell" | "columnheader" | "rowheader")
}

pub fn is_named_by_content(role: &str) -> bool {
    let typed_in = matches!(role, "combobox" | "searchbox" | "slider" | "spinbutton" | "textbox");
    (is_widget(role) && !typed_in) || is_cell(role) || matches!(role, "heading" | "tooltip")
}

pub fn role_of(item: Item) -> &'static str {
    let native = native_role(item);
    match stated_role(item) {
        // What can take the focus keeps its role, whatever the author says.
        Some("none") if is_widget(native) || item.has("tabindex") => native,
        Some(stated) if item.is(Flags::EDITABLE) && !is_widget(stated) => "textbox",
        stated => stated.unwrap_or(native),
    }
}

fn stated_role(item: Item) -> Option<&'static str> {
    item.attribute("role")?.split_whitespace().find_map(|word| match word.to_ascii_lowercase().as_str() {
        "presentation" => Some("none"),
        "img" => Some("image"),
        "doc-backlink" | "doc-biblioref" | "doc-glossref" | "doc-noteref" => Some("link"),
        word => WIDGETS.iter().chain(STRUCTURES).find(|known| **known == word).copied(),
    })
}

fn native_role(item: Item) -> &'static str {
    match item.tag() {
        _ if item.is(Flags::EDITABLE) => "textbox",
        "a" | "area" if item.has("href") => "link",
        "button" | "summary" => "button",
        "input" => input_role(item),
        "textarea" => "textbox",
        "select" if item.has("multiple") || item.said("size").is_some_and(|size| size.parse().unwrap_or(0) > 1) => {
            "listbox"
        }
        "select" => "combobox",
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => "heading",
        "img" if item.attribute("alt") == Some("") && !item.has("aria-label") && !item.has("title") => "none",
        "img" | "svg" => "image",
        "canvas" => "canvas",
        "video" => "video",
        "audio" => "audio",
        "iframe" | "frame" => "frame",
        "dialog" => "dialog",
        "fieldset" | "details" => "group",
        "form" => "form",
        "nav" => "navigation",
        "aside" => "complementary",
        "main" => "main",
        "search" => "search",
        "section" => "region",
        "article" => "article",
        "ul" | "ol" | "menu" => "list",
        "li" => "listitem",
        "table" => "table",
        "tr" => "row",
        "td" => "cell",
        "th" if item.attribute("scope") == Some("row") => "rowheader",
        "th" => "columnheader",
        "progress" => "progressbar",
        "meter" => "meter",
        "output" => "status",
        _ => "generic",
    }
}

fn input_role(item: Item) -> &'static str {
    match item.attribute("type").unwrap_or("text") {
        "button" | "submit" | "reset" | "image" | "file" => "button",
        "checkbox" => "checkbox",
        "radio" => "radio",
        "range" => "slider",
        _ if item.has("list") => "combobox",
        "number" => "spinbutton",
        "search" => "searchbox",
        _ => "textbox",
    }
}
