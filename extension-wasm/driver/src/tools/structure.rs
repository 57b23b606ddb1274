//! `chrome_structure`, and the two tools that answer one question about a page: its results, and its sign-in wall.

use std::collections::HashMap;

use serde_json::json;
use tabclaw_engine::line::{Handle, Kind, Line};
use tabclaw_engine::login::examine;
use tabclaw_engine::results::{results, results_matching};
use tabclaw_engine::structure::add_document;
use tabclaw_engine::walls::wall_in;
use tabclaw_engine::words::counted;
use tabclaw_protocol::structure::{Place, Structure};
use tabclaw_protocol::text::{cited, clipped, quoted};
use tabclaw_protocol::tools::{LoginWall, ReadStructure, ResultLinks};
use tabclaw_protocol::{Fault, Reply};

use crate::effects::Report;
use crate::view::{DEFAULT_MARGIN, Scope, View};
use crate::{Outcome, Page};

const MOST_NODES: u32 = 20_000;
const MOST_SELECTORS: usize = 40;
const LINKS_BUDGET_BYTES: usize = 15_000;

/// A page's tree, with its lines.
pub(super) struct Reading {
    pub structure: Structure,
    pub view: View,
    /// For each part.
    handles: Vec<Handle>,
    lines: HashMap<Handle, usize>,
}

impl Reading {
    pub async fn of(page: &Page, asked: &ReadStructure) -> Outcome<Self> {
        let view =
            page.view(&Scope { structure: Some(asked.clone()), most_nodes: MOST_NODES, ..Scope::whole() }).await?;
        let (mut parts, mut handles, mut lines) = (Vec::new(), Vec::new(), HashMap::new());
        for facts in &view.documents {
            let ids = add_document(&mut parts, facts);
            handles.extend(ids.into_iter().map(|element| Handle { document: facts.document, element }));
        }
        for (at, line) in view.lines.iter().enumerate().rev().filter(|(_, line)| line.kind != Kind::Container) {
            lines.insert(line.handle, at);
        }
        // A frame's own document knows nothing of a modal over the frame.
        for root in (0..parts.len()).filter(|at| *at > 0 && handles[*at].document != handles[at - 1].document) {
            let mut own = view.lines.iter().filter(|line| line.handle.document == handles[root].document).peekable();
            if own.peek().is_some() && own.all(|line| line.behind_modal) {
                let end = root + parts[root].size;
                parts[root..=end].iter_mut().for_each(|part| part.is_covered = true);
            }
        }
        let unread = view.lines.iter().filter(|line| view.unread.contains(&line.handle));
        let structure = Structure {
            url: view.url.clone(),
            title: view.title.clone(),
            parts,
            unread_frames: unread.map(|line| page.written(line)).collect(),
            needs_person: wall_in(&view.lines).map(|wall| wall.word().into()),
            is_cut: view.cut,
            ..Structure::default()
        };
        Ok(Self { structure, view, handles, lines })
    }

    pub fn place_of(&self, handle: Handle) -> Option<Place<'_>> {
        self.structure.places().find(|place| self.handles[place.at] == handle)
    }

    /// Its own line, else the first with words inside it, else any inside it.
    pub fn line_for(&self, place: Place) -> Option<&Line> {
        let lines = || place.subtree().filter_map(|it| Some(&self.view.lines[*self.lines.get(&self.handles[it.at])?]));
        lines().find(|line| line.handle == self.handles[place.at] || line.kind != Kind::Media).or(lines().next())
    }

    pub fn unread_rows(&self) -> impl Iterator<Item = String> {
        self.structure.unread_frames.iter().map(|line| format!("~ not looked into: {line}"))
    }
}

pub async fn structure(page: &Page, asked: &ReadStructure) -> Outcome<Reply> {
    if asked.selectors.len().max(asked.attributes.len()) > MOST_SELECTORS {
        let cause = format!("chrome_structure takes at most {MOST_SELECTORS} selectors, and as many attributes");
        return Err(Fault::bad_arguments(cause, "Join selectors with commas"));
    }
    if let Some(other) = asked.attributes.iter().find(|name| !name.starts_with("data-")) {
        return Err(Fault::bad_arguments(format!("{} is no data- attribute", cited(other)), "Name only those"));
    }
    let Reading { mut structure, view, handles, lines } = Reading::of(page, asked).await?;
    for (part, handle) in structure.parts.iter_mut().zip(handles) {
        part.index = lines.get(&handle).map(|at| page.show(&view.lines[*at]).0);
    }
    structure.now = page.call(&view.worlds[0], "localTime", json!({})).await?;
    let text = format!(
        "{}\n{}, which the JSON doors give as data; chrome_read_dom gives the page as text",
        page.heading(&view.title, &view.url),
        counted(structure.parts.len(), "part")
    );
    Ok(Reply::new(text, if page.caller.wants_data() { json!(structure) } else { json!({}) }))
}

pub async fn result_links(page: &Page, asked: &ResultLinks) -> Outcome<Reply> {
    let selector = asked.selector.clone().filter(|selector| !selector.trim().is_empty());
    let wanted = ReadStructure { selectors: Vec::from_iter(selector.clone()), ..ReadStructure::default() };
    let reading = Reading::of(page, &wanted).await?;
    let hits = if selector.is_some() { results_matching(&reading.structure) } else { results(&reading.structure) };
    let hits: Vec<_> = hits.into_iter().filter_map(|hit| Some((hit, reading.line_for(hit.link)?))).collect();
    let (mut rows, mut links, mut spent) = (Vec::new(), Vec::new(), 0);
    for (hit, line) in hits.iter().take(asked.limit as usize) {
        let (index, whole) = (page.show(line), hit.item.name(200));
        let text = Some(hit.link.name(150)).filter(|text| !text.is_empty()).unwrap_or_else(|| whole.clone());
        let mut row = format!("{index} {} {}", if hit.link.href.is_some() { "link" } else { "card" }, quoted(&text));
        row.extend(hit.link.href.as_ref().map(|href| format!(" href={}", quoted(&clipped(href, 300)))));
        let rest = whole.replacen(&text, "", 1);
        row.extend((!rest.trim().is_empty()).then(|| format!(" with={}", quoted(&clipped(rest.trim(), 120)))));
        spent += row.len();
        if spent > LINKS_BUDGET_BYTES && !page.caller.wants_data() {
            break;
        }
        let (x, y) = hit.link.centre();
        rows.extend((spent <= LINKS_BUDGET_BYTES).then_some(row));
        links.push(json!({ "index": index, "text": text, "href": hit.link.href, "x": x, "y": y }));
    }
    let left_out = hits.len() - rows.len();
    if hits.is_empty() {
        rows.push(match &selector {
            Some(selector) => format!("nothing visible matches {}", cited(selector)),
            None => "the page has no links outside its navigation; if it is still loading, use chrome_wait_for".into(),
        });
        rows.extend(reading.unread_rows());
    }
    rows.extend((left_out > 0).then(|| format!("~ {}; raise limit, or read on", counted(left_out, "more result"))));
    rows.extend(reading.view.cut.then(|| "~ the page is too large to read whole".into()));
    let mut report = Report { rows, data: json!({ "count": links.len(), "total": hits.len(), "links": links }) };
    report.name_wall(wall_in(&reading.view.lines));
    Ok(report.into())
}

pub async fn login_wall(page: &Page, _: &LoginWall) -> Outcome<Reply> {
    let view = page.view(&Scope::near(DEFAULT_MARGIN)).await?;
    let found = examine(&view.lines, &view.url);
    let verdict = match (found.has_wall, found.is_preview) {
        (true, _) => "a sign-in wall stands here; chrome_request_human_intervention hands the tab over",
        (false, true) => "no sign-in wall, but the page offers only a preview",
        (false, false) => "no sign-in wall was seen",
    };
    let data = json!({ "has_login_wall": found.has_wall, "preview_mode": found.is_preview, "signals": found.signals, "url": view.url });
    let mut report = Report::new(verdict, data);
    report.rows.extend(found.signals.iter().map(|it| format!("{} {}: {}", it.kind, quoted(&it.value), it.detail)));
    let unread = view.lines.iter().filter(|line| line.on_screen && view.unread.contains(&line.handle));
    report.rows.extend(unread.map(|line| format!("~ not looked into: {}", page.written(line))));
    report.name_wall(wall_in(&view.lines).filter(|wall| *wall != tabclaw_engine::walls::Wall::Login));
    Ok(report.into())
}
