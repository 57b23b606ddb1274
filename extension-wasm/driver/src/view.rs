//! Reads a page's lines, through all its frames.

use std::collections::HashSet;

use futures_util::future::{LocalBoxFuture, join_all};
use serde::Serialize;
use serde_json::json;
use tabclaw_engine::facts::{Facts, Flags};
use tabclaw_engine::geometry::{Placement, Point};
use tabclaw_engine::line::{Handle, Kind, Line};
use tabclaw_engine::outline::outline;
use tabclaw_protocol::FaultKind;
use tabclaw_protocol::tools::ReadStructure;

use crate::foresight::Query;
use crate::world::World;
use crate::{Outcome, Page};

pub(crate) const DEFAULT_MARGIN: u32 = 1000;
pub(crate) const DEEPEST_FRAME: usize = 6;
pub(crate) const MOST_FRAMES: usize = 20;
/// A frame that is slower than this is left out, rather than holding up the page around it.
pub(crate) const FRAME_MS: f64 = 4000.0;

/// What to read: the page script's `Scope`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Scope {
    pub margin: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub around: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    pub within: Option<u32>,
    pub exclude: Vec<String>,
    pub from: Option<u32>,
    pub listeners: bool,
    pub prose: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structure: Option<ReadStructure>,
    pub most_nodes: u32,
    pub most_ms: u32,
}

impl Scope {
    pub fn near(margin: u32) -> Self {
        Self { margin: Some(margin), most_nodes: 30_000, most_ms: 3000, ..Self::whole() }
    }

    pub fn whole() -> Self {
        let (around, words, selector, within, exclude, from) = Default::default();
        Self {
            margin: None,
            around,
            words,
            selector,
            within,
            exclude,
            from,
            listeners: true,
            prose: false,
            structure: None,
            most_nodes: 150_000,
            most_ms: 6000,
        }
    }

    pub fn around(element: u32) -> Self {
        Self { around: Some(vec![element]), most_nodes: 10_000, ..Self::whole() }
    }

    pub fn matching(selector: &str) -> Self {
        Self { selector: Some(selector.into()), ..Self::whole() }
    }

    pub fn query(&self) -> Query {
        ("collect", json!(self))
    }

    /// The scope for a frame's own document. A frame inside what was asked for is read whole.
    pub fn inside(&self, frame: &Line) -> Self {
        let selector = self.selector.clone().filter(|_| frame.passage);
        Self {
            around: None,
            within: None,
            from: None,
            selector,
            most_nodes: self.most_nodes.min(30_000),
            most_ms: 2000,
            ..self.clone()
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct View {
    pub lines: Vec<Line>,
    /// The document that was read first, then those of its frames.
    pub worlds: Vec<World>,
    /// Their facts, if the scope asks for the structure.
    pub documents: Vec<Facts>,
    /// What the selector matched, and whether each is visible.
    pub matches: Vec<(Handle, bool)>,
    /// The frame elements whose documents were not read.
    pub unread: Vec<Handle>,
    /// The page has more than was read.
    pub cut: bool,
    pub nodes: usize,
    pub url: String,
    pub title: String,
    pub viewport: Point,
    pub scroll: Point,
    pub height: f64,
}

impl View {
    pub fn document(&self) -> u32 {
        self.worlds.first().map_or(0, |world| world.document)
    }

    fn of(world: &World, facts: Facts, keeps_facts: bool) -> Self {
        let is_seen = |node: &&tabclaw_engine::facts::Node| {
            node.flags.contains(Flags::MATCHED) && !node.flags.intersects(Flags::UNSEEN)
        };
        let seen: HashSet<u32> = facts.nodes.iter().filter(is_seen).map(|node| node.id).collect();
        Self {
            lines: outline(&facts),
            worlds: vec![world.clone()],
            matches: facts.matches.iter().map(|id| (world.handle(*id), seen.contains(id))).collect(),
            unread: Vec::new(),
            cut: facts.cut,
            nodes: facts.read,
            url: facts.url.clone(),
            title: facts.title.clone(),
            viewport: facts.viewport,
            scroll: facts.scroll,
            height: facts.height,
            documents: Vec::from_iter(keeps_facts.then_some(facts)),
        }
    }
}

impl Page {
    /// Reads the top document. One that is replaced meanwhile is no reason to fail: its successor is read.
    pub(crate) async fn view(&self, scope: &Scope) -> Outcome<View> {
        let attempt = || async { self.view_from(&self.top().await?, scope, 0).await };
        for _ in 0..3 {
            match attempt().await {
                Err(fault) if fault.kind == FaultKind::Stale && scope.from.is_none() => {
                    self.await_page(5000.0).await.map(drop)?
                }
                other => return other,
            }
        }
        attempt().await
    }

    /// One document's lines, without its frames', and with boxes in its own viewport.
    pub(crate) fn view_of<'a>(&'a self, world: &World, scope: &Scope) -> impl Future<Output = Outcome<View>> + use<'a> {
        let (operation, request) = scope.query();
        let (facts, world) = (self.call(world, operation, request), world.clone());
        let keeps_facts = scope.structure.is_some();
        async move { Ok(View::of(&world, facts.await?, keeps_facts)) }
    }

    fn view_from<'a>(&'a self, world: &'a World, scope: &'a Scope, depth: usize) -> LocalBoxFuture<'a, Outcome<View>> {
        Box::pin(async move {
            let mut view = self.view_of(world, scope).await?;
            let frames = view.lines.iter().filter(|line| line.kind == Kind::Frame).take(if depth < DEEPEST_FRAME {
                MOST_FRAMES
            } else {
                0
            });
            let reads = frames.map(|frame| self.within(FRAME_MS, self.view_inside(world, frame, scope, depth)));
            let mut insides = join_all(reads).await.into_iter();
            if !view.lines.iter().any(|line| line.kind == Kind::Frame) {
                return Ok(view);
            }
            for line in std::mem::take(&mut view.lines) {
                if line.kind != Kind::Frame {
                    view.lines.push(line);
                    continue;
                }
                match insides.next().transpose()?.flatten() {
                    Some(Ok(inside)) => view.adopt(line, inside),
                    Some(Err(fault)) if fault.kind == FaultKind::Refused => {
                        view.leave_unread(line, "its address is not allowed; a click on this line asks the person")
                    }
                    _ => view.leave_unread(line, "it has not loaded, or there are too many"),
                }
            }
            Ok(view)
        })
    }

    async fn view_inside(&self, outer: &World, frame: &Line, scope: &Scope, depth: usize) -> Outcome<View> {
        let placement = self.call::<Placement>(outer, "framePlacement", json!({ "id": frame.handle.element }));
        let world = self.world_inside(outer, frame.handle.element).await?;
        let mut view = self.view_from(&world, &scope.inside(frame), depth + 1).await?;
        let placement = placement.await?;
        view.lines.iter_mut().for_each(|line| line.rect = placement.bounds_of(line.rect));
        let rects = view.documents.iter_mut().flat_map(|facts| &mut facts.nodes).filter_map(|node| node.rect.as_mut());
        rects.for_each(|rect| *rect = placement.bounds_of(*rect));
        Ok(view)
    }
}

impl View {
    fn adopt(&mut self, frame: Line, mut inside: View) {
        // An editor that fills its frame is known by the frame's title.
        let editors =
            inside.lines.iter_mut().filter(|line| line.tag == "body" && line.takes_text() && !frame.name.is_empty());
        editors.for_each(|editor| editor.notes.push(("in", frame.name.clone())));
        let screen = tabclaw_engine::geometry::Rect::of_size(self.viewport);
        let depth = frame.depth + usize::from(!frame.passage);
        let lines: Vec<Line> = inside
            .lines
            .into_iter()
            .map(|line| Line {
                depth: depth + line.depth,
                on_screen: line.on_screen && frame.on_screen && line.rect.overlap(screen).is_some(),
                behind_modal: line.behind_modal || frame.behind_modal,
                layer: frame.layer.or(line.layer),
                matched: line.matched || frame.matched,
                ambient: line.ambient || frame.ambient,
                ..line
            })
            .collect();
        self.lines.extend((!frame.passage).then_some(Line { focused: false, ..frame }));
        self.lines.extend(lines);
        self.worlds.extend(inside.worlds);
        self.documents.extend(inside.documents);
        self.matches.extend(inside.matches);
        self.unread.extend(inside.unread);
        self.cut |= inside.cut;
        self.nodes += inside.nodes;
    }

    fn leave_unread(&mut self, mut frame: Line, why: &str) {
        self.unread.push(frame.handle);
        frame.notes.push(("unread", why.into()));
        self.lines.extend((!frame.passage).then_some(frame));
    }
}
