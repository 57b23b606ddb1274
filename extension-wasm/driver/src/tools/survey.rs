//! `chrome_survey`.

use serde_json::json;
use tabclaw_engine::line::{Kind, Line};
use tabclaw_engine::walls::wall_in;
use tabclaw_engine::words::counted;
use tabclaw_protocol::Reply;
use tabclaw_protocol::survey::{Element, Node, Survey};
use tabclaw_protocol::text::clipped;
use tabclaw_protocol::tools::SurveyPage;

use crate::view::Scope;
use crate::{Outcome, Page};

const MARGIN: u32 = 4000;
const MOST_NODES: u32 = 8000;
const MOST_WORDS: usize = 200;
/// Placing more lines than this in vain costs more than the command that it might spare.
const MOST_GUESSED: usize = 200;
const LONGEST_TEXT: usize = 1000;

pub async fn survey(page: &Page, asked: &SurveyPage) -> Outcome<Reply> {
    let scope = Scope { most_nodes: MOST_NODES, ..Scope::near(MARGIN) };
    let words: Vec<String> = asked.words.iter().take(MOST_WORDS).map(|word| word.to_lowercase()).collect();
    let placing = |ids: &[u32]| ("structureOf", json!({ "ids": ids, "words": words }));
    // Most steps leave a page with the elements that it had, and then one command gives both answers.
    let last = page.tab.memory().last_surveyed.take();
    if let Some((document, ids)) = last {
        page.foresee_in_top(document, vec![scope.query(), placing(&ids)]).await?;
    }
    let mut view = page.view(&scope).await?;
    view.lines.retain(|line| line.kind != Kind::Frame || line.note("unread").is_some());
    let mut survey = Survey {
        tab_id: page.tab.id.0,
        needs_person: wall_in(&view.lines).map(|wall| wall.word().into()),
        has_more: view.cut || view.height - view.scroll.y - view.viewport.y > f64::from(MARGIN),
        elements: vec![Element::default(); view.lines.len()],
        ..Survey::default()
    };
    for world in &view.worlds {
        let own = || view.lines.iter().enumerate().filter(|(_, line)| line.handle.document == world.document);
        let ids: Vec<u32> = own().map(|(_, line)| line.handle.element).collect();
        let told: Survey = page.ask(world, placing(&ids)).await?;
        if view.worlds.len() == 1 && ids.len() <= MOST_GUESSED {
            page.tab.memory().last_surveyed = Some((world.document, ids));
        }
        let first = survey.nodes.len();
        // A frame's document hangs from the top one's root.
        let parent_of = |node: &Node| node.parent.map(|parent| first + parent).or((first > 0).then_some(0));
        survey.nodes.extend(told.nodes.into_iter().map(|node| Node { parent: parent_of(&node), ..node }));
        for ((at, line), placed) in own().zip(told.elements) {
            survey.elements[at] = element_of(page, line, Element { node: first + placed.node, ..placed });
        }
        survey.today = told.today;
    }
    let text = format!(
        "{}\n{}, which the JSON doors give as data; chrome_read_dom gives them as text",
        page.heading(&view.title, &view.url),
        counted(survey.elements.len(), "element")
    );
    Ok(Reply::new(text, json!(Survey { url: view.url, title: view.title, ..survey })))
}

fn element_of(page: &Page, line: &Line, placed: Element) -> Element {
    let caption = line.note("placeholder").or(line.note("text")).or(line.attributes.get("placeholder"));
    Element {
        index: page.show(line).0,
        role: line.role.into(),
        name: clipped(&line.name, LONGEST_TEXT),
        value: line.value.as_ref().map(|value| clipped(value, LONGEST_TEXT * 10)),
        states: line.states.iter().cloned().chain(line.focused.then(|| "focused".into())).collect(),
        caption: caption.unwrap_or_default().into(),
        hints: format!("{} {}", line.note("hint").unwrap_or_default(), placed.hints).trim().into(),
        tag: line.tag.clone(),
        input_type: line.attributes.get("type").unwrap_or_default().to_lowercase(),
        href: line.href.clone(),
        rect: line.rect.sides(),
        is_interactive: line.is_interactive(),
        is_covered: line.behind_modal,
        is_floating: line.layer.is_some(),
        ..placed
    }
}
