//! `chrome_get_markdown`.

use std::collections::HashMap;

use futures_util::future::LocalBoxFuture;
use serde_json::json;
use tabclaw_engine::facts::{Facts, Flags};
use tabclaw_engine::line::Line;
use tabclaw_engine::markdown::{Options, markdown, pages};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::GetMarkdown;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::view::{DEEPEST_FRAME, FRAME_MS, MOST_FRAMES, Scope};
use crate::world::World;
use crate::{Outcome, Page};

#[derive(Default)]
struct Document {
    text: String,
    cut: bool,
    matches: usize,
}

pub async fn get_markdown(page: &Page, asked: &GetMarkdown) -> Outcome<Reply> {
    let selector = asked.selector.clone().filter(|selector| !selector.trim().is_empty());
    let exclude = asked.exclude.0.iter().filter(|selector| !selector.trim().is_empty()).cloned().collect();
    let scope = Scope { selector, exclude, listeners: false, prose: true, ..Scope::whole() };
    let options = Options { links: asked.include_links, main_only: asked.fit && scope.selector.is_none() };
    let document = convert(page, &page.top().await?, &scope, options, 0).await?;
    if let Some(selector) = scope.selector.filter(|_| document.matches == 0) {
        return Err(Fault::new(
            FaultKind::NotFound,
            format!("Nothing matches {}", cited(&selector)),
            "Read without a selector",
        ));
    }
    let pages = pages(&document.text, asked.max_bytes as usize);
    let (number, count) = (asked.page as usize, pages.len());
    let part = pages.get(number - 1).ok_or_else(|| {
        Fault::bad_arguments(
            format!("There is no page {number}: the text ends on page {count}"),
            "Ask for an earlier page",
        )
    })?;
    let mut text =
        if part.trim().is_empty() { "~ the page has no visible text".into() } else { part.trim_end().to_owned() };
    if number < count {
        text += &format!("\n\n~ page {number} of {count}; page={} goes on", number + 1);
    } else if document.cut {
        text += "\n\n~ the page is too large to read whole; a selector reaches the rest";
    }
    Ok(Reply::new(text, json!({ "markdown": part, "page": number, "pages": count, "truncated": document.cut })))
}

fn convert<'a>(
    page: &'a Page,
    world: &'a World,
    scope: &'a Scope,
    options: Options,
    depth: usize,
) -> LocalBoxFuture<'a, Outcome<Document>> {
    Box::pin(async move {
        let facts: Facts = page.call(world, "collect", json!(scope)).await?;
        let is_shown = |flags: Flags| !flags.intersects(Flags::UNSEEN | Flags::GLASS);
        let frames =
            facts.nodes.iter().filter(|node| matches!(node.tag.as_str(), "iframe" | "frame") && is_shown(node.flags));
        let frames = frames.filter(|node| node.rect.is_some_and(|rect| rect.width >= 8.0 && rect.height >= 8.0));
        let mut whole = Document { cut: facts.cut, matches: facts.matches.len(), ..Document::default() };
        let mut texts = HashMap::new();
        for frame in frames.take(if depth < DEEPEST_FRAME { MOST_FRAMES } else { 0 }) {
            let scope = scope.inside(&Line { passage: frame.flags.contains(Flags::PASSAGE), ..Line::default() });
            let options = Options { main_only: false, ..options };
            let inside =
                async { convert(page, &page.world_inside(world, frame.id).await?, &scope, options, depth + 1).await };
            if let Some(Ok(inside)) = page.within(FRAME_MS, inside).await? {
                whole.matches += inside.matches;
                texts.insert(frame.id, inside.text);
            }
        }
        Ok(Document { text: markdown(&facts, options, &texts), ..whole })
    })
}
