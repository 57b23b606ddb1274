//! `chrome_read_dom`.

use serde_json::{Value, json};
use tabclaw_engine::geometry::Rect;
use tabclaw_engine::line::{Kind, Line, Style};
use tabclaw_engine::snapshot::{Options, Snapshot, snapshot};
use tabclaw_engine::walls::{Wall, wall_in};
use tabclaw_engine::words::counted;
use tabclaw_engine::{cards, diff};
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::tools::{ReadDom, ReadFormat};
use tabclaw_protocol::{Fault, FaultKind, Index, Reply};

use crate::view::{Scope, View};
use crate::{Outcome, Page};

const NEAR_MARGIN: u32 = 150;
/// More than one reply can hold, so that reading on costs the same on any page.
const NODES_IN_ORDER: u32 = 6000;
const HIGHLIGHT_MS: u32 = 8000;

pub async fn read_dom(page: &Page, asked: &ReadDom) -> Outcome<Reply> {
    let dismissed = if asked.dismiss_overlays { super::overlay::clear_the_way(page).await? } else { Vec::new() };
    let selector = asked.scope.as_ref().or(asked.selector.as_ref()).filter(|selector| !selector.trim().is_empty());
    let cursor = asked.cursor.filter(|cursor| cursor.0 > 0);
    let is_fast = asked.fast || asked.format == ReadFormat::Fast;
    let in_order = selector.is_some() || cursor.is_some();
    let margin = match () {
        () if asked.active_viewport_only || is_fast => 0,
        () if asked.viewport_only => NEAR_MARGIN,
        () => asked.viewport_threshold,
    };
    let scope = Scope {
        selector: selector.cloned(),
        exclude: asked.exclude.0.iter().filter(|selector| !selector.trim().is_empty()).cloned().collect(),
        from: cursor.map(|cursor| top_element_of(page, cursor)).transpose()?,
        listeners: !is_fast,
        ..if in_order { Scope { most_nodes: NODES_IN_ORDER, ..Scope::whole() } } else { Scope::near(margin) }
    };
    let mut view = page.view(&scope).await?;
    if let Some(selector) = selector.filter(|_| view.matches.is_empty()) {
        return Err(Fault::new(
            FaultKind::NotFound,
            format!("Nothing matches {}", cited(selector)),
            "Read without a selector, or use chrome_grep",
        ));
    }
    let mut lines = std::mem::take(&mut view.lines);
    let mut rows = vec![page.heading(&view.title, &view.url)];
    rows.extend(dismissed);
    let wall = wall_in(&lines);

    let baseline = if in_order { None } else { page.tab.memory().last_read.take() };
    if !in_order {
        page.tab.memory().last_read = Some((view.document(), lines.clone()));
    }
    if let Some((_, before)) = baseline.filter(|(document, _)| asked.delta_only && *document == view.document()) {
        return Ok(delta(page, rows, &before, &lines));
    }

    let covered = lines.iter().filter(|line| line.behind_modal).count();
    let isolates = asked.isolate_modal && !in_order && covered > 0 && covered < lines.len();
    lines.retain(|line| !(isolates && line.behind_modal) && (in_order || margin > 0 || line.on_screen));
    if asked.flatten_cards {
        lines = cards::flatten(lines);
    } else {
        lines.iter_mut().for_each(|line| line.card_text = None);
    }
    if let Some(cursor) = cursor {
        let shown = page.shown(cursor)?;
        let at = lines
            .iter()
            .position(|line| shown.is(line))
            .or(lines.iter().position(|line| line.handle == shown.handle()));
        lines.drain(..at.map_or(0, |at| at + 1));
    }
    let style = Style {
        most_letters: asked.max_text_length.map(|most| most as usize),
        html: asked.format == ReadFormat::Html,
        ..Style::default()
    };
    let options = Options {
        style,
        fold: asked.virtualize_viewport,
        most_lines: asked.limit.map(|limit| limit as usize),
        in_order,
        viewport: Rect::of_size(view.viewport),
    };
    let mut shown = snapshot(&lines, options, &mut page.tab.memory().registry);

    let reach = f64::from(margin);
    if !in_order && !isolates && view.scroll.y > reach {
        rows.push(format!("~ {} px of the page above; scroll up", view.scroll.y.round()));
    }
    rows.extend(shown.rows.iter().cloned());
    let below = view.height - view.scroll.y - view.viewport.y;
    let last_in_flow =
        shown.shown.iter().rfind(|(at, _)| in_order || lines[*at].layer.is_none()).map(|(_, index)| *index);
    if let Some(last) =
        last_in_flow.filter(|_| shown.cursor.is_none() && (view.cut || (!in_order && !isolates && below > reach)))
    {
        let what = if in_order || view.cut { "more".into() } else { format!("{} px of the page", below.round()) };
        rows.push(format!("~ {what} below; cursor={}", last.0));
        shown.cursor = Some(last);
    }
    if isolates {
        rows.push(format!("~ a modal covers {}; isolateModal=false shows them", counted(covered, "more line")));
    }
    if lines.is_empty() {
        rows.push(if cursor.is_some() { "~ nothing more" } else { "~ nothing visible here" }.into());
    }
    rows.extend(wall.map(Wall::row));
    if asked.include_details {
        let boxes = shown.shown.iter().filter(|(at, _)| lines[*at].is_interactive() && lines[*at].on_screen).take(150);
        let boxes: Vec<String> = boxes
            .map(|(at, index)| {
                format!("{}:{:?}", index.0, lines[*at].rect.sides().map(|side| side as i32)).replace(' ', "")
            })
            .collect();
        rows.push(format!("~ boxes on screen, as index:[x,y,width,height]: {}", boxes.join(" ")));
    }
    if asked.highlight {
        let marks = super::screenshot::marks(page, shown.shown.iter().map(|(at, _)| &lines[*at]));
        page.call::<()>(&view.worlds[0], "drawMarks", json!({ "marks": marks, "forMs": HIGHLIGHT_MS })).await?;
    }
    let mut data = Value::Null;
    if page.caller.wants_data() {
        data = fields(&view, &lines, &shown, asked);
        (data["modalIsolated"], data["selectorMatched"]) = (json!(isolates), json!(selector.map(|_| true)));
        (data["tabId"], data["needsPerson"]) = (json!(page.tab.id), json!(wall.map(Wall::word)));
        if is_fast {
            add_fast_fields(&mut data, &view, &lines, &shown);
        }
    }
    Ok(Reply::new(rows.join("\n"), data))
}

/// The element of the top document that holds a line: the line's own, or its outermost frame.
fn top_element_of(page: &Page, cursor: Index) -> Outcome<u32> {
    let mut handle = page.shown(cursor)?.handle();
    let (memory, live) = (page.tab.memory(), page.tab.live());
    while let Some(owner) = memory.homes.get(&handle.document).and_then(|home| home.owner) {
        handle = owner;
    }
    let present = live.frames.get(&live.top).and_then(|frame| frame.injected.as_ref()).map(|document| document.key);
    if present.is_some_and(|document| document != handle.document) || (present.is_none() && live.commits > 0) {
        return Err(Fault::new(
            FaultKind::Stale,
            format!("Cursor {} belongs to an earlier page", cursor.0),
            "Read without a cursor",
        ));
    }
    Ok(handle.element)
}

fn delta(page: &Page, mut rows: Vec<String>, before: &[Line], after: &[Line]) -> Reply {
    let delta = diff::describe(&diff::diff(before, after), 300, None, &mut page.tab.memory().registry);
    rows.extend(if delta.rows.is_empty() { vec!["no change".into()] } else { delta.rows });
    let mut data = delta.data;
    for (old_name, name) in
        [("addedCount", "totalAdded"), ("modifiedCount", "totalModified"), ("removedIndices", "removed")]
    {
        data[old_name] = data[name].clone();
    }
    data["totalElements"] = json!(after.len());
    Reply::new(rows.join("\n"), data)
}

fn fields(view: &View, lines: &[Line], shown: &Snapshot, asked: &ReadDom) -> Value {
    let each = || shown.shown.iter().map(|(at, index)| (&lines[*at], *index));
    let screens = |pixels: f64| (pixels.max(0.0) / view.viewport.y.max(1.0) * 10.0).round() / 10.0;
    let assets = each().filter(|(line, _)| line.kind == Kind::Media).map(|(line, index)| {
        json!({ "index": index, "kind": line.tag, "alt": line.name, "src": line.attributes.get(":source"), "rect": line.rect })
    });
    let mut data = json!({
        "treeString": shown.rows.join("\n"),
        "elementCount": shown.shown.len(),
        "interactiveCount": each().filter(|(line, _)| line.is_interactive()).count(),
        "totalElements": lines.len(),
        "compressionRatio": 1.0 - shown.shown.len() as f64 / view.nodes.max(1) as f64,
        "assets": assets.collect::<Vec<_>>(),
        "pages_up": screens(view.scroll.y),
        "pages_down": screens(view.height - view.scroll.y - view.viewport.y),
        "scrollInfo": { "x": view.scroll.x, "y": view.scroll.y, "height": view.height, "viewportHeight": view.viewport.y },
        "tabUrl": view.url,
        "tabTitle": view.title,
        "cursor": asked.cursor.unwrap_or_default(),
        "hasMore": shown.cursor.is_some(),
        "nextCursor": shown.cursor,
        "virtualizedCount": shown.folded,
        "flattenedCardCount": each().filter(|(line, _)| line.card_text.is_some()).count(),
    });
    if asked.include_details {
        data["indexedElements"] = each().map(|(line, index)| line.data(Some(index))).collect();
        data["indexMap"] = each().map(|(line, index)| (index.0.to_string(), json!(line.title()))).collect();
    }
    data
}

fn add_fast_fields(data: &mut Value, view: &View, lines: &[Line], shown: &Snapshot) {
    let each = || shown.shown.iter().map(|(at, index)| (&lines[*at], *index));
    let text = each()
        .filter(|(line, _)| line.kind == Kind::Text)
        .map(|(line, _)| line.name.as_str())
        .collect::<Vec<_>>()
        .join("\n");
    let actions = each().filter(|(line, _)| line.is_interactive()).map(|(line, index)| {
        let kind = if line.takes_text() { "fill" } else if line.tag == "select" { "select" } else { "click" };
        let rect = json!({ "x": line.rect.x, "y": line.rect.y, "w": line.rect.width, "h": line.rect.height });
        json!({ "id": format!("e{}", index.0), "kind": kind, "role": line.role, "label": line.name, "value": line.value, "rect": rect })
    });
    let more = json!({
        "url": view.url, "title": view.title, "w": view.viewport.x, "h": view.viewport.y, "text": clipped(&text, 6000),
        "scroll": { "y": view.scroll.y, "height": view.height },
        "actions": actions.collect::<Vec<_>>(),
        "omitted_actions": lines.len() - shown.shown.len(),
    });
    more.as_object().into_iter().flatten().for_each(|(name, value)| data[name] = value.clone());
}
