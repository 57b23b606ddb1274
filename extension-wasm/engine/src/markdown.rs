//! A document's visible text as Markdown. It reads the same facts as the snapshot, so the same things are hidden.

use std::collections::HashMap;

use crate::facts::{Facts, Flags, Item, Tree};
use crate::outline::names::{name_of, seen_text};
use crate::outline::roles::role_of;
use crate::outline::tables::cells_of;
use crate::words::{holds_phrase, plain, tidy};

const CLUTTER: [&str; 14] = [
    "sidebar",
    "advert",
    "ad",
    "ads",
    "promo",
    "share",
    "social",
    "related",
    "newsletter",
    "cookie",
    "comments",
    "breadcrumb",
    "breadcrumbs",
    "toolbar",
];
const MOST_COLUMNS_SPANNED: usize = 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub links: bool,
    pub main_only: bool,
}

/// `frames` holds the Markdown of each frame element's own document.
pub fn markdown(facts: &Facts, options: Options, frames: &HashMap<u32, String>) -> String {
    let tree = Tree::new(facts);
    let Some(root) = tree.root() else { return String::new() };
    let root = if options.main_only { main_content(root) } else { root };
    Writer { options, frames }.blocks(root).join("\n\n")
}

/// Splits at paragraphs where it can, else at lines, else anywhere.
pub fn pages(mut text: &str, most_bytes: usize) -> Vec<&str> {
    let mut pages = Vec::new();
    while text.len() > most_bytes {
        let limit = (1..=most_bytes.max(4)).rev().find(|at| text.is_char_boundary(*at)).unwrap_or(text.len());
        let breaks =
            ["\n\n", "\n", " "].into_iter().filter_map(|gap| text[..limit].rfind(gap).map(|at| at + gap.len()));
        let (page, rest) = text.split_at(breaks.into_iter().find(|at| *at > limit / 2).unwrap_or(limit));
        pages.push(page);
        text = rest;
    }
    pages.push(text);
    pages
}

/// The smallest element that holds most of the page's prose, widened to its article or main landmark.
fn main_content(root: Item) -> Item {
    let mut prose = vec![0usize; root.tree.facts.nodes.len()];
    let is_prose = |item: Item| item.tag() != "a" && !is_clutter(item);
    for text in root.descendants_where(is_prose).filter(|item| item.is_text() && !item.is(Flags::UNSEEN)) {
        text.ancestors().for_each(|around| prose[around.at] += text.node().text.trim().len());
    }
    let holds_most = |item: &Item| !item.is_text() && prose[item.at] * 10 >= prose[root.at] * 7 && prose[item.at] > 0;
    let chain: Vec<Item> = std::iter::successors(Some(root), |item| item.children().find(holds_most)).collect();
    let has_title = |item: &&Item| item.descendants().any(|inner| inner.tag() == "h1");
    let landmark = chain.iter().rfind(|item| matches!(role_of(**item), "main" | "article"));
    let holder = chain.iter().rfind(|item| matches!(item.tag(), "div" | "section" | "td" | "body"));
    landmark.or(chain.iter().rfind(has_title)).or(holder).copied().unwrap_or(root)
}

fn is_clutter(item: Item) -> bool {
    let is_page_part = || !item.ancestors().any(|around| matches!(around.tag(), "article" | "main"));
    let is_small = item.rect().height < item.tree.facts.height / 2.0;
    let hints = || item.attribute(":hints").map(plain).unwrap_or_default();
    matches!(role_of(item), "navigation" | "complementary" | "banner" | "contentinfo" | "search" | "dialog")
        || (matches!(item.tag(), "header" | "footer") && is_page_part())
        || (is_small
            && (item.is(Flags::FIXED)
                || (item.has(":hints") && CLUTTER.iter().any(|word| holds_phrase(&hints(), word)))))
}

struct Writer<'a> {
    options: Options,
    frames: &'a HashMap<u32, String>,
}

impl Writer<'_> {
    fn is_left_out(&self, item: Item) -> bool {
        self.options.main_only && !item.is_text() && is_clutter(item)
    }

    fn blocks(&self, parent: Item) -> Vec<String> {
        let (mut blocks, mut run) = (Vec::new(), String::new());
        self.gather(parent, &mut blocks, &mut run);
        end_paragraph(&mut blocks, &mut run);
        blocks
    }

    fn gather(&self, parent: Item, blocks: &mut Vec<String>, run: &mut String) {
        for item in parent.children().filter(|item| !self.is_left_out(*item)) {
            let is_frame = role_of(item) == "frame";
            let is_control = matches!(item.tag(), "a" | "button" | "input" | "select" | "img") && !has_structure(item);
            if is_control
                || (!is_frame && !item.is(Flags::BLOCK) && !item.descendants().any(|inner| inner.is(Flags::BLOCK)))
            {
                let gap = if item.is(Flags::BLOCK) { " " } else { "" };
                *run += &format!("{gap}{}{gap}", self.inline(item));
            } else if item.is(Flags::BLOCK) || is_frame {
                end_paragraph(blocks, run);
                blocks.extend(self.block(item).into_iter().filter(|block| !block.trim().is_empty()));
            } else {
                self.gather(item, blocks, run);
            }
        }
    }

    fn block(&self, item: Item) -> Vec<String> {
        match (item.tag(), role_of(item)) {
            (_, "frame") => self.frames.get(&item.id()).cloned().into_iter().collect(),
            (tag, "heading") => {
                let level = item.said("aria-level").or(tag.strip_prefix('h')).and_then(|level| level.parse().ok());
                let text = tidy(&self.inline_children(item));
                Vec::from_iter(
                    (!text.is_empty()).then(|| format!("{} {text}", "#".repeat(level.unwrap_or(2usize).clamp(1, 6)))),
                )
            }
            ("pre", _) => vec![code_block(item)],
            ("hr", _) if !item.is(Flags::UNSEEN) => vec!["---".into()],
            ("blockquote", _) => vec![indented(&self.blocks(item).join("\n\n"), "> ", "> ")],
            ("ul" | "ol", _) => vec![self.list(item)],
            (_, "table" | "grid" | "treegrid") => self.table(item).unwrap_or_else(|| self.blocks(item)),
            (_, "textbox") => vec![self.inline(item)],
            ("a", _) => {
                let mut blocks = self.blocks(item);
                blocks.extend(
                    self.address(item.said("href")).filter(|_| !blocks.is_empty()).map(|href| format!("<{href}>")),
                );
                blocks
            }
            _ => self.blocks(item),
        }
    }

    fn list(&self, list: Item) -> String {
        let first: i64 = list.said("start").and_then(|start| start.parse::<i32>().ok()).unwrap_or(1).into();
        let items = list.children().filter(|item| !item.is_text()).map(|item| self.blocks(item).join("\n"));
        let marked = items.filter(|text| !text.is_empty()).zip(first..).map(|(text, number)| {
            let mark = if list.tag() == "ol" { format!("{number}. ") } else { "- ".into() };
            indented(&text, &mark, &" ".repeat(mark.len()))
        });
        marked.collect::<Vec<_>>().join("\n")
    }

    /// `None` for a table that is there for layout.
    fn table(&self, table: Item) -> Option<Vec<String>> {
        if table.descendants().any(|inner| matches!(inner.tag(), "table" | "pre" | "iframe" | "h1" | "h2" | "h3")) {
            return None;
        }
        let cells = |row: Item| -> Vec<String> {
            let spanned = cells_of(row).into_iter().flat_map(|cell| {
                let span = cell
                    .said("colspan")
                    .and_then(|span| span.parse().ok())
                    .unwrap_or(1usize)
                    .clamp(1, MOST_COLUMNS_SPANNED);
                let text = tidy(&self.blocks(cell).join(" ")).replace('|', "\\|");
                [text].into_iter().chain(vec![String::new(); span - 1])
            });
            spanned.collect()
        };
        let rows = table.descendants().filter(|item| role_of(*item) == "row").map(cells);
        let rows: Vec<Vec<String>> = rows.filter(|row| row.iter().any(|cell| !cell.is_empty())).collect();
        let width = rows.iter().map(Vec::len).max().filter(|width| *width > 1)?;
        let mut lines: Vec<String> =
            rows.iter().map(|row| format!("| {} |{}", row.join(" | "), " |".repeat(width - row.len()))).collect();
        lines.insert(1, format!("|{}", " --- |".repeat(width)));
        let caption = table.children().filter(|child| child.tag() == "caption").map(seen_text);
        Some(caption.chain([lines.join("\n")]).collect())
    }

    fn inline_children(&self, item: Item) -> String {
        let spaced =
            |child: Item| if child.is(Flags::BLOCK) { format!(" {} ", self.inline(child)) } else { self.inline(child) };
        item.children().filter(|child| !self.is_left_out(*child)).map(spaced).collect()
    }

    fn inline(&self, item: Item) -> String {
        let is_seen = !item.is(Flags::UNSEEN | Flags::GLASS);
        let wrapped = |open: &str, close: &str| {
            let text = self.inline_children(item);
            let (before, after) = (&text[..text.len() - text.trim_start().len()], &text[text.trim_end().len()..]);
            if text.trim().is_empty() { text.clone() } else { format!("{before}{open}{}{close}{after}", text.trim()) }
        };
        match item.tag() {
            "" if is_seen && item.is(Flags::PREFORMATTED) => item.node().text.clone(),
            "" if is_seen => item.node().text.replace('\n', " "),
            "br" => "\n".into(),
            "b" | "strong" => wrapped("**", "**"),
            "i" | "em" => wrapped("*", "*"),
            "s" | "del" => wrapped("~~", "~~"),
            "code" | "kbd" if !item.descendants().any(|inner| inner.tag() == "a") => wrapped("`", "`"),
            "a" => self
                .address(item.said("href"))
                .map_or_else(|| self.inline_children(item), |href| wrapped("[", &format!("]({href})"))),
            "img" => match (tidy(&name_of(item, "image")), self.address(item.said(":source"))) {
                (name, _) if name.is_empty() || !is_seen || item.rect().width < 4.0 => String::new(),
                (name, source) => format!("![{name}]({})", source.unwrap_or_default()),
            },
            _ if is_seen && matches!(item.attribute("type"), Some("checkbox" | "radio")) => {
                if item.is(Flags::CHECKED) { "[x] " } else { "[ ] " }.into()
            }
            _ if item.has(":value") => {
                item.said(":value").filter(|_| is_seen).map(|value| format!(" {value} ")).unwrap_or_default()
            }
            _ => self.inline_children(item),
        }
    }

    fn address(&self, href: Option<&str>) -> Option<String> {
        let href = href.filter(|href| {
            self.options.links
                && *href != "#"
                && !["javascript:", "data:"].iter().any(|scheme| href.starts_with(scheme))
        })?;
        Some(href.replace(char::is_whitespace, "%20").replace('(', "%28").replace(')', "%29"))
    }
}

fn has_structure(item: Item) -> bool {
    item.descendants().any(|inner| matches!(inner.tag(), "p" | "h1" | "h2" | "h3" | "h4" | "ul" | "table"))
}

fn end_paragraph(blocks: &mut Vec<String>, run: &mut String) {
    let lines: Vec<String> = std::mem::take(run).lines().map(tidy).filter(|line| !line.is_empty()).collect();
    // Text that starts like a heading, a fence or one of the reply's own notes stays text.
    let escaped = lines.iter().map(|line| {
        if line.starts_with(['#', '~', '>']) && !line.starts_with("~~") || line.starts_with("```") {
            format!("\\{line}")
        } else {
            line.clone()
        }
    });
    blocks.extend((!lines.is_empty()).then(|| escaped.collect::<Vec<_>>().join("\n")));
}

fn indented(text: &str, first: &str, rest: &str) -> String {
    let lines = text.lines().enumerate().map(|(at, line)| format!("{}{line}", if at == 0 { first } else { rest }));
    lines.collect::<Vec<_>>().join("\n")
}

fn code_block(pre: Item) -> String {
    let mut code = String::new();
    for item in pre.descendants_where(|item| item.tag() != "button") {
        if item.is_text() && !item.is(Flags::UNSEEN) {
            code += &item.node().text;
        } else if item.tag() == "br" || (item.is(Flags::BLOCK) && item.tag() == "div" && !code.ends_with('\n')) {
            code.push('\n');
        }
    }
    if code.trim().is_empty() {
        return String::new();
    }
    let classes = pre.descendants().filter(|item| item.tag() == "code").filter_map(|item| item.attribute(":source"));
    let language = classes.flat_map(str::split_whitespace).find_map(|class| class.strip_prefix("language-"));
    let longest_ticks = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_ticks.max(2) + 1);
    format!("{fence}{}\n{}\n{fence}", language.unwrap_or_default().replace('`', ""), code.trim_matches('\n'))
}
