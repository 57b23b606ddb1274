//! The hub's lines in Claw Agent's form. The ref `e7` is the index 7, so it holds as long, and goes stale as that does.

use std::collections::HashMap;

use serde_json::{Value, json};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::tab::{Outcome, Tab, ref_in};

/// A smaller control is an `option`.
const SMALLEST_ACTION: (f64, f64) = (80.0, 28.0);
const FEWEST_IN_GALLERY: usize = 3;

pub fn is_large(width: f64, height: f64) -> bool {
    width.min(height) >= 100.0
}

/// The length of the quotation that `text` starts with.
fn quotation(text: &str) -> usize {
    let mut is_escaped = true;
    let is_end = |letter: char| {
        let ends = letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        ends
    };
    text.find(is_end).map_or(text.len(), |at| at + 1)
}

/// `[7]` becomes `[ref=e7]`, except in a page's words, which are in quotes.
pub fn with_refs(mut text: &str) -> String {
    let mut out = String::new();
    while let Some(at) = text.find(['"', '[']) {
        let length = if text[at..].starts_with('"') { quotation(&text[at..]) } else { 1 };
        let (before, rest) = text.split_at(at + length);
        let after_digits = rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
        out += before;
        out.extend((before.ends_with('[') && after_digits.starts_with(']') && after_digits != rest).then_some("ref=e"));
        text = rest;
    }
    out + text
}

struct Line<'a> {
    depth: usize,
    index: u64,
    name: &'a str,
    states: &'a str,
    element: &'a Value,
}

impl<'a> Line<'a> {
    fn of(row: &'a str, elements: &HashMap<u64, &'a Value>) -> Option<Self> {
        let (index, body) = row.trim_start().strip_prefix('[')?.split_once("] ")?;
        let (index, named) = (index.parse().ok()?, &body[body.find('"')?..]);
        let (name, states) = named.split_at(quotation(named));
        Some(Self { depth: row.len() - row.trim_start().len(), index, name, states, element: elements.get(&index)? })
    }

    fn side(&self, name: &str) -> f64 {
        self.element["rect"][name].as_f64().unwrap_or_default()
    }

    fn is_picture(&self) -> bool {
        self.element["tagName"] == "img" && is_large(self.side("width"), self.side("height"))
    }

    fn written(&self, depth: usize, has_box: bool) -> String {
        // A page may give an element almost any tag name.
        let tag = self.element["tagName"].as_str().unwrap_or_default().chars().take(40);
        let tag = String::from_iter(tag.filter(|it| it.is_ascii_alphanumeric() || *it == '-')).to_uppercase();
        let is_big = self.side("width") >= SMALLEST_ACTION.0 && self.side("height") >= SMALLEST_ACTION.1;
        let said = match self.element["isInteractive"] == true {
            true => format!(" {} [{}]", self.name, if is_big { "action" } else { "option" }),
            false if self.name == "\"\"" => String::new(),
            false => format!(" {} [content]", self.name),
        };
        let sides = ["x", "y", "width", "height"].map(|name| self.side(name).round().to_string());
        let own_box = if has_box { format!(" [box={}]", sides.join(",")) } else { String::new() };
        format!("{}- {tag}{said} [ref=e{}]{own_box}{}", "  ".repeat(depth), self.index, self.states)
    }
}

fn rows_of(lines: &[Line], deepest: usize, has_boxes: bool) -> Vec<String> {
    let (mut rows, top) = (Vec::new(), lines.iter().map(|line| line.depth).min().unwrap_or_default());
    for run in lines.chunk_by(|one, next| one.is_picture() && next.is_picture() && one.depth == next.depth) {
        let (depth, is_gallery) = (run[0].depth - top, run.len() >= FEWEST_IN_GALLERY);
        if depth <= deepest {
            rows.extend(is_gallery.then(|| format!("{}- [img-group:gallery]", "  ".repeat(depth))));
            rows.extend(run.iter().map(|line| line.written(depth + usize::from(is_gallery), has_boxes)));
        }
    }
    let deeper = lines.iter().filter(|line| line.depth - top > deepest).count();
    rows.extend((deeper > 0).then(|| format!("~ {deeper} more lie deeper; raise depth")));
    rows
}

pub async fn take(tab: &Tab<'_>, asked: &Value) -> Outcome {
    let target = asked["target"].as_str();
    let root = target.and_then(ref_in);
    let selector = target.filter(|_| root.is_none());
    let arguments = json!({ "selector": selector, "cursor": asked["cursor"], "includeDetails": true });
    let read = tab.call("chrome_read_dom", arguments).await?;
    let elements = read.data["indexedElements"].as_array().into_iter().flatten();
    let elements = elements.filter_map(|it| Some((it["index"].as_u64()?, it))).collect();
    let mut lines: Vec<Line> = read.text.lines().filter_map(|row| Line::of(row, &elements)).collect();
    if let Some(root) = root {
        let at = lines.iter().position(|line| line.index == u64::from(root.0)).ok_or_else(|| {
            let cause = format!("{} is not near the viewport, or has gone", cited(target.unwrap_or_default()));
            Fault::new(FaultKind::NotFound, cause, "Take a snapshot without a target")
        })?;
        let inside = lines[at + 1..].iter().take_while(|line| line.depth > lines[at].depth).count();
        lines = lines.drain(at..=at + inside).collect();
    }
    let rows = rows_of(&lines, asked["depth"].as_u64().unwrap_or_default() as usize, asked["boxes"] == true);
    let is_remark = |row: &&str| row.trim_start().starts_with('~') && !row.starts_with("~ boxes") && root.is_none();
    let remarks = read.text.lines().filter(is_remark).map(with_refs);
    let snapshot = rows.into_iter().chain(remarks).collect::<Vec<_>>().join("\n");
    // Inside JSON, every quote would be escaped, at a cost in tokens.
    let heading = json!({ "url": read.data["tabUrl"], "title": read.data["tabTitle"] });
    Ok(Reply::new(format!("{heading}\nsnapshot:\n{snapshot}"), json!({ "snapshot": snapshot })))
}

#[cfg(test)]
mod tests {
    use tabclaw_protocol::text::quoted;

    use super::*;

    #[test]
    fn a_page_s_words_are_never_taken_for_a_ref() {
        let pieces = ["\"", "\\", "[7]", "[", "]", "茶", " "];
        for number in 0..pieces.len().pow(4) {
            let words =
                quoted(&(0..4).map(|at| pieces[number / pieces.len().pow(at) % pieces.len()]).collect::<String>());
            assert_eq!(
                with_refs(&format!("+ [1] link {words} in [2] []")),
                format!("+ [ref=e1] link {words} in [ref=e2] []")
            );
        }
    }

    #[test]
    fn lines_are_marked_by_size_and_pictures_gathered() {
        let element = |tag, is_control, width| json!({ "tagName": tag, "isInteractive": is_control, "rect": { "x": 1, "y": 2, "width": width, "height": 100 } });
        let (list, small, big) = (element("ul", false, 9), element("a", true, 79), element("x\"y", true, 80));
        let picture = element("img", false, 100);
        let elements = HashMap::from([(1, &list), (2, &small), (3, &big), (4, &picture)]);
        let rows = [r#"[1] list """#, r#" [2] link "a\"b" href="/c""#, r#"[3] button "Go""#]
            .into_iter()
            .chain([r#"[4] img "P""#; 3]);
        let lines: Vec<Line> = rows.filter_map(|row| Line::of(row, &elements)).collect();
        let expected = [
            "- UL [ref=e1]",
            r#"  - A "a\"b" [option] [ref=e2] href="/c""#,
            r#"- XY "Go" [action] [ref=e3]"#,
            "- [img-group:gallery]",
            r#"  - IMG "P" [content] [ref=e4]"#,
        ];
        assert_eq!(rows_of(&lines, 12, false)[..5], expected);
        assert_eq!(
            rows_of(&lines[..2], 0, true),
            ["- UL [ref=e1] [box=1,2,9,100]", "~ 1 more lie deeper; raise depth"]
        );
    }
}
