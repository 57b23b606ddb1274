//! Finds what an index or a selector stands for, and refuses if that is not what the agent was shown.

use serde_json::{Value, json};
use tabclaw_engine::geometry::{Placement, Point};
use tabclaw_engine::line::{Handle, Kind, Line};
use tabclaw_engine::registry::Shown;
use tabclaw_engine::words::counted;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind, Index};

use crate::foresight::Query;
use crate::view::{DEEPEST_FRAME, Scope};
use crate::world::World;
use crate::{Outcome, Page};

const MOST_OFFERS: usize = 5;

/// An element as it is now.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub world: World,
    pub line: Line,
    /// Set if the caller named it by index. It is then checked again before every attempt.
    pub index: Option<Index>,
}

impl Target {
    pub fn id(&self) -> u32 {
        self.line.handle.element
    }

    pub fn title(&self) -> String {
        self.index.map_or_else(|| self.line.title(), |index| format!("{index} {}", self.line.title()))
    }
}

pub(crate) fn nothing_named(tool: &str) -> Fault {
    Fault::bad_arguments(format!("{tool} names no element"), "Pass an index from chrome_read_dom or chrome_grep")
}

/// What [`Page::target_of`] asks.
pub(crate) fn finding(id: u32) -> [Query; 2] {
    [Scope::around(id).query(), owning(id)]
}

fn owning(id: u32) -> Query {
    ("lineOwners", json!({ "id": id }))
}

impl Page {
    pub(crate) async fn target_if_named(
        &self,
        index: Option<Index>,
        selector: Option<&str>,
    ) -> Outcome<Option<Target>> {
        match (index, selector.filter(|selector| !selector.trim().is_empty())) {
            (Some(index), _) => self.target_at(index).await.map(Some),
            (None, Some(selector)) => self.target_matching(selector).await.map(Some),
            (None, None) => Ok(None),
        }
    }

    pub(crate) fn shown(&self, index: Index) -> Outcome<Shown> {
        self.tab.memory().registry.get(index).cloned().ok_or_else(|| {
            let cause = format!("No line {index} is known in tab {}", self.tab.id);
            Fault::new(FaultKind::UnknownIndex, cause, "Take an index from chrome_read_dom or chrome_grep")
        })
    }

    pub(crate) async fn target_at(&self, index: Index) -> Outcome<Target> {
        let shown = self.shown(index)?;
        let read = async {
            let world = self.world_of(shown.handle().document).await?;
            let view = self.view_of(&world, &Scope::around(shown.handle().element)).await?;
            Outcome::Ok((world, view.lines))
        };
        let (world, lines) = match read.await {
            Err(fault) if fault.kind == FaultKind::Stale => {
                return Err(self.stale(index, &shown, "has left the page", &[]).await);
            }
            other => other?,
        };
        match lines.iter().find(|line| shown.is(line)) {
            Some(line) => Ok(Target { world, line: line.clone(), index: Some(index) }),
            None if lines.iter().any(|line| line.handle == shown.handle()) => {
                Err(self.stale(index, &shown, "has changed", &lines).await)
            }
            None => {
                let cause = format!("{index} {} is not visible now", shown.title);
                Err(Fault::new(FaultKind::Unusable, cause, "Open or hover what shows it, or read the page again"))
            }
        }
    }

    /// The refusal, with what stands in the element's place or bears its name now.
    async fn stale(&self, index: Index, shown: &Shown, what: &str, around: &[Line]) -> Fault {
        let mut offers: Vec<Line> = around.iter().filter(|line| line.handle == shown.handle()).cloned().collect();
        if !shown.name().is_empty()
            && let Ok(view) =
                self.view(&Scope { words: Some(shown.name().chars().take(80).collect()), ..Scope::whole() }).await
        {
            offers.extend(
                view.lines.into_iter().filter(|line| line.name == shown.name() && line.handle != shown.handle()),
            );
        }
        let offers: Vec<String> = offers.iter().take(MOST_OFFERS).map(|line| self.written_in_row(line)).collect();
        let next = match offers.is_empty() {
            true => "Read the page again".into(),
            false => format!("There is now:\n{}\nUse one of these if it is what you meant", offers.join("\n")),
        };
        Fault::new(
            FaultKind::Stale,
            format!("STALE_ELEMENT_INDEX: {index} {} {what}, so nothing was done to it", shown.title),
            next,
        )
    }

    fn written_in_row(&self, line: &Line) -> String {
        let row = line.row.as_ref().map(|row| format!(" in={}", cited(&row.texts.join(" | "))));
        self.written(line) + &row.unwrap_or_default()
    }

    /// The one visible element that matches; or the only one, visible or not.
    pub(crate) async fn target_matching(&self, selector: &str) -> Outcome<Target> {
        let view = self.view(&Scope { most_nodes: 10_000, ..Scope::matching(selector) }).await?;
        let visible: Vec<Handle> =
            view.matches.iter().filter(|(_, is_seen)| *is_seen).map(|(handle, _)| *handle).collect();
        match (&visible[..], &view.matches[..]) {
            ([only], _) | ([], [(only, _)]) => self.target_of(*only).await,
            ([], _) => {
                let cause = format!("No visible element matches {}", cited(selector));
                Err(Fault::new(FaultKind::NotFound, cause, "Find it with chrome_grep, or wait with chrome_wait_for"))
            }
            (several, _) => {
                let offers: Vec<String> =
                    view.lines.iter().take(MOST_OFFERS).map(|line| self.written_in_row(line)).collect();
                let cause = format!("{} matches {}", cited(selector), counted(several.len(), "visible element"));
                Err(Fault::bad_arguments(
                    cause,
                    format!("Among them:\n{}\nUse an index, or a narrower selector", offers.join("\n")),
                ))
            }
        }
    }

    /// Any element. One that has no line of its own gets a plain one.
    pub(crate) async fn target_of(&self, handle: Handle) -> Outcome<Target> {
        let world = self.world_of(handle.document).await?;
        let view = self.view_of(&world, &Scope::around(handle.element));
        let (operation, request) = owning(handle.element);
        let standing_for = self.call::<Vec<u32>>(&world, operation, request);
        let (view, owners) = (view.await?, standing_for.await?);
        let find = |id: &u32| {
            view.lines
                .iter()
                .find(|line| line.handle.element == *id && (*id == handle.element || line.kind == Kind::Control))
        };
        let line = owners.iter().find_map(find).cloned().unwrap_or(Line { handle, role: "generic", ..Line::default() });
        Ok(Target { world, line, index: None })
    }

    pub(crate) async fn target_from(&self, line: &Line) -> Outcome<Target> {
        self.target_at(self.show(line)).await
    }

    /// The element at a point of the top viewport, in whichever frame.
    pub(crate) async fn element_under(&self, mut point: Point) -> Outcome<Option<(World, u32)>> {
        let mut world = self.top().await?;
        for _ in 0..=DEEPEST_FRAME {
            let under: Value = self.call(&world, "elementIdAt", json!({ "x": point.x, "y": point.y })).await?;
            let Some(id) = under["id"].as_u64().map(|id| id as u32) else { return Ok(None) };
            if under["isFrame"] != true {
                return Ok(Some((world, id)));
            }
            point = self.call::<Placement>(&world, "framePlacement", json!({ "id": id })).await?.inwards(point);
            world = self.work_inside(&world, id).await?;
        }
        Err(too_deep())
    }

    pub(crate) async fn target_under(&self, point: Point) -> Outcome<Option<Target>> {
        let Some((world, id)) = self.element_under(point).await? else { return Ok(None) };
        self.target_of(world.handle(id)).await.map(Some)
    }

    /// The document that keys would go to.
    pub(crate) async fn focused_world(&self) -> Outcome<World> {
        let mut world = self.top().await?;
        for _ in 0..=DEEPEST_FRAME {
            let Some(id) = self.call::<Option<u32>>(&world, "focusedFrame", json!({})).await? else { return Ok(world) };
            world = self.work_inside(&world, id).await?;
        }
        Err(too_deep())
    }

    /// The element that keys would go to, in whichever frame.
    pub(crate) async fn focused_target(&self) -> Outcome<Option<Target>> {
        let world = self.focused_world().await?;
        let Some(id) = self.call::<Option<u32>>(&world, "focusedId", json!({})).await? else { return Ok(None) };
        self.target_of(world.handle(id)).await.map(Some)
    }
}

fn too_deep() -> Fault {
    let cause =
        format!("That lies in a frame more than {DEEPEST_FRAME} deep, where Tabclaw cannot see what it would press");
    Fault::new(FaultKind::Unusable, cause, "Open the frame's own address")
}
