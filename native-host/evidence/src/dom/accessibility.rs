//! Chrome's accessibility tree of the top frame.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use tabclaw_protocol::evidence::Accessibility;
use tabclaw_protocol::text::clipped;

use super::run;
use crate::json::{Needle, items, number, passes, text};
use crate::{Outcome, Study};

/// The whole tree takes about a kilobyte an element, so that of a larger page is asked for branch by branch.
const MOST_ELEMENTS_AT_ONCE: f64 = 4000.0;
const MOST_BRANCHES: usize = 1000;
const TEXTS: [&str; 3] = ["name", "value", "description"];
const STATES: &str = "level checked pressed selected expanded disabled required readonly invalid focused modal \
    multiselectable hasPopup live valuemin valuemax";
/// They only repeat their parent, or lay it out.
const UNTOLD_ROLES: [&str; 4] = ["InlineTextBox", "LineBreak", "generic", "none"];

struct Tree<'a> {
    study: &'a Study<'a>,
    nodes: HashMap<String, Value>,
    branches_left: usize,
}

impl Tree<'_> {
    fn learn(&mut self, mut told: Value) {
        let nodes = told["nodes"].as_array_mut().map(std::mem::take).unwrap_or_default();
        self.nodes.extend(nodes.into_iter().map(|node| (text(&node["nodeId"]).to_owned(), node)));
    }

    /// Its rows in reading order, and whether that is all of them.
    fn rows(mut self, root: Value, most: usize) -> Outcome<(Vec<Value>, bool)> {
        let (mut rows, mut stack) = (Vec::new(), vec![(root, 0, String::new())]);
        while let Some((node, depth, name_above)) = stack.pop() {
            if rows.len() >= most {
                return Ok((rows, false));
            }
            let (role, name) = (text(&node["role"]["value"]), text(&node["name"]["value"]));
            let is_mute = node["ignored"] == true || (UNTOLD_ROLES.contains(&role) && name.trim().is_empty());
            let is_told = !is_mute && role != "InlineTextBox" && (role != "StaticText" || name != name_above);
            rows.extend(is_told.then(|| row(&node, depth)));
            // What is inside a field is its value over again.
            let is_field = property(&node, "editable").is_some_and(|kind| kind == "plaintext");
            let children = if role == "StaticText" || is_field { &[] } else { items(&node["childIds"]) };
            if children.iter().any(|id| !self.nodes.contains_key(text(id))) {
                let Some(left) = self.branches_left.checked_sub(1) else { return Ok((rows, false)) };
                self.branches_left = left;
                self.learn(self.study.cdp("Accessibility.getChildAXNodes", json!({ "id": node["nodeId"] }))?);
            }
            let (depth, name) = if is_told { (depth + 1, name.to_owned()) } else { (depth, name_above) };
            let below = children.iter().rev().filter_map(|id| self.nodes.remove(text(id)));
            stack.extend(below.map(|child| (child, depth, name.clone())));
        }
        Ok((rows, true))
    }
}

fn property<'a>(node: &'a Value, name: &str) -> Option<&'a Value> {
    items(&node["properties"]).iter().find(|it| it["name"] == name).map(|it| &it["value"]["value"])
}

fn row(node: &Value, depth: usize) -> Value {
    let mut row = Map::from_iter([("depth".into(), depth.into()), ("role".into(), node["role"]["value"].clone())]);
    for field in TEXTS {
        let said = &node[field]["value"];
        let said = if said.is_number() { said.to_string() } else { text(said).to_owned() };
        row.extend((!said.is_empty()).then(|| (field.into(), said.into())));
    }
    for state in STATES.split_whitespace() {
        let is_usual = |value: &Value| *value == false && state != "expanded" || state == "invalid" && value == "false";
        row.extend(property(node, state).filter(|value| !is_usual(value)).map(|value| (state.into(), value.clone())));
    }
    row.into()
}

/// Chrome's tree holds what secret fields hold, and only the page script knows which those are.
fn mask(study: &Study, rows: &mut [Value]) -> Outcome<()> {
    let fields = rows.iter_mut().filter_map(Value::as_object_mut).flatten();
    let texts = Vec::from_iter(fields.filter(|(name, _)| TEXTS.contains(&name.as_str())).map(|(_, text)| text));
    let masked = run(study, "maskTexts", json!({ "texts": texts }))?;
    texts.into_iter().enumerate().for_each(|(at, text)| *text = masked[at].clone());
    study.redact(|redactor| {
        for row in rows {
            let is_named_secret = tabclaw_engine::traffic::is_secret(text(&row["name"])) && row["role"] == "textbox";
            if let Some(value) = row["value"].as_str().filter(|value| is_named_secret && !value.contains('•')) {
                row["value"] = redactor.withhold(value).into();
            }
            redactor.texts(row);
        }
    });
    Ok(())
}

pub fn accessibility(study: &Study, asked: &Accessibility) -> Outcome<Value> {
    let (needle, most) = (Needle::given(&asked.query)?, asked.limit as usize);
    let is_small = number(&run(study, "countElements", Value::Null)?) <= MOST_ELEMENTS_AT_ONCE;
    let _on = study.finally(|| study.cdp("Accessibility.disable", json!({})));
    study.cdp("Accessibility.enable", json!({}))?;
    let mut tree = Tree { study, nodes: HashMap::new(), branches_left: MOST_BRANCHES };
    let root = study.cdp("Accessibility.getRootAXNode", json!({}))?["node"].take();
    if is_small {
        tree.learn(study.cdp("Accessibility.getFullAXTree", json!({}))?);
    }
    let (mut rows, is_whole) = tree.rows(root, if is_small || needle.is_some() { usize::MAX } else { most })?;
    mask(study, &mut rows)?;
    rows.retain(|row| TEXTS.iter().chain(&["role"]).any(|field| passes(&needle, text(&row[field]))));
    let (total, mut limits) = (rows.len(), Vec::new());
    rows.truncate(most);
    rows.iter_mut().for_each(|row| crate::json::each_text(row, &mut |text| *text = clipped(text, 1000)));
    if !is_whole {
        limits.push("the page is large, so only the start of its tree was read; chrome_grep searches all of it".into());
    }
    if total > most {
        limits.push(format!("these are the first {most} nodes; raise limit, or pass query"));
    }
    Ok(json!({ "total": is_whole.then_some(total), "nodes": rows, "limits": limits }))
}
