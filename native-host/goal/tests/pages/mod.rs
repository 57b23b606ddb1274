//! A made-up page of invoices and settings, as a survey.

use serde_json::json;
use tabclaw_goal::Run;
use tabclaw_protocol::survey::{Element, Node, Survey};

/// Five elements a row, and five more.
pub fn invoices(rows: usize) -> Survey {
    let mut page = Survey { nodes: vec![Node::default()], today: (2031, 1, 1), ..Survey::default() };
    let node = |page: &mut Survey, parent: usize, kind: &str| {
        page.nodes.push(Node { parent: Some(parent), kind: kind.into(), ..Node::default() });
        page.nodes.len() - 1
    };
    let add = |page: &mut Survey, parent: usize, role: &str, name: &str| {
        let (node, index) = (node(page, parent, role), page.elements.len() as u32 + 1);
        let is_interactive = !matches!(role, "text" | "heading");
        page.elements.push(Element {
            index,
            node,
            role: role.into(),
            name: name.into(),
            is_interactive,
            ..Element::default()
        });
    };
    let settings = [
        ("heading", "Invoices"),
        ("searchbox", "Search"),
        ("textbox", "Note"),
        ("checkbox", "Weekly emails"),
        ("button", "Send"),
    ];
    settings.into_iter().for_each(|(role, name)| add(&mut page, 0, role, name));
    for number in 0..rows {
        let row = node(&mut page, 0, "tr");
        add(&mut page, row, "link", &format!("Supplier{number} Print Works"));
        add(&mut page, row, "text", &format!("Due {} April 2031 · ${number}.50", number % 28 + 1));
        ["Archive", "Download PDF", "Delete"].into_iter().for_each(|name| add(&mut page, row, "button", name));
    }
    page
}

pub fn run(goal: &str, has_model: bool) -> Option<Run> {
    Run::new(
        serde_json::from_value(json!({ "goal": goal, "maxSteps": 10, "confidenceThreshold": 0.55 })).ok()?,
        has_model,
    )
    .ok()
}
