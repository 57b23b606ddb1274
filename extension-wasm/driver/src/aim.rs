//! Waits until a target is visible, enabled and still, and finds a point that really hits it.

use serde::Deserialize;
use serde_json::json;
use tabclaw_engine::geometry::{Placement, Point, Rect, press_points, whole_pixel};
use tabclaw_engine::line::Kind;
use tabclaw_engine::registry::Shown;
use tabclaw_engine::stakes::Control;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind, Index};

use crate::action::Action;
use crate::foresight::Query;
use crate::target::Target;
use crate::view::Scope;
use crate::world::World;
use crate::{Outcome, Page};

/// How long a covered, disabled or hidden target is given to become usable.
const PATIENCE_MS: f64 = 1500.0;
/// How long a target is given to finish sliding into place.
const ARRIVAL_MS: f64 = 5000.0;
/// A target that never stops moving is pressed after this time; the guard at the press catches a miss.
const RESTLESS_MS: f64 = 1500.0;
/// Tried in turn, to get out from under sticky bars.
const ALIGNMENTS: [&str; 3] = ["center", "end", "start"];

pub(crate) struct Aim {
    pub target: Target,
    /// In the top viewport.
    pub point: Point,
    /// The documents around the target's, from its parent outwards.
    pub outer: Vec<World>,
    /// What a press at the point would set off.
    pub control: Option<Control>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Place {
    pub boxes: Vec<Rect>,
    viewport: Point,
    moving_ms: f64,
}

#[derive(Deserialize)]
struct Hit {
    at: Option<usize>,
    cover: Option<Cover>,
    #[serde(default)]
    inert: bool,
    control: Option<Control>,
}

#[derive(Deserialize)]
struct Cover {
    tag: String,
    id: u32,
}

/// A frame element, in the document that holds it.
pub(crate) struct Window {
    pub world: World,
    pub element: u32,
    pub placement: Placement,
}

enum Obstacle {
    Disabled,
    Moving,
    OutOfSight,
    TakesNoPointer,
    Covered(World, Cover),
}

fn locating(id: u32, text_start: Option<&str>, align: Option<&str>) -> Query {
    ("locate", json!({ "id": id, "text": text_start, "align": align }))
}

fn hit_testing(id: u32, points: &[Point]) -> Query {
    ("hitTest", json!({ "id": id, "points": points, "tells": true }))
}

impl Page {
    /// [`Page::target_shown`] for an action's first step. If the target lies where it was shown, one command gives all
    /// that is asked before the input. `also` is what the caller asks of the element before it aims, and after.
    pub(crate) async fn approach(
        &self,
        index: Index,
        also: impl FnOnce(&Shown) -> [Option<Query>; 2],
    ) -> Outcome<Target> {
        let shown = self.shown(index)?;
        let id = shown.handle().element;
        let mut queries = vec![Scope::around(id).query()];
        let [before_aiming, after_aiming] = also(&shown);
        queries.extend(before_aiming);
        queries.push(locating(id, shown.text_start.as_deref(), None));
        queries.push(hit_testing(id, &[whole_pixel(shown.rect.centre())]));
        queries.extend(after_aiming);
        queries.push(Action::scope().query());
        self.foresee_in_top(shown.handle().document, queries).await?;
        self.target_shown(index).await
    }

    /// Like [`Page::target_at`], but gives a hidden element a moment to show.
    pub(crate) async fn target_shown(&self, index: Index) -> Outcome<Target> {
        let deadline = self.now() + PATIENCE_MS;
        loop {
            match self.target_at(index).await {
                Err(fault) if fault.kind == FaultKind::Unusable && self.now() < deadline => self.pause(50.0).await?,
                other => return other,
            }
        }
    }

    pub(crate) async fn aim(&self, mut target: Target, needs_enabled: bool) -> Outcome<Aim> {
        self.give_way().await?;
        let began = self.now();
        let shown_at = target.index.and_then(|index| self.shown(index).ok()).map(|shown| shown.rect);
        // A target that lies where it was shown has been still for long enough.
        let is_where_shown = shown_at == Some(target.line.rect);
        let (mut last_centre, mut scrolls, mut deadline) = (None, 0, began + PATIENCE_MS);
        let mut has_scrolled = false;
        if target.world.frame != self.tab.live().top {
            self.call::<()>(&self.top().await?, "firstFrames", json!({})).await?;
        }
        loop {
            let place = self.locate(&target, None).await?;
            let centre = place.boxes.first().map(|first| first.centre());
            let has_moved = match last_centre.replace(centre) {
                Some(last) => last.zip(centre).is_some_and(|(last, now): (Point, Point)| last.distance_to(now) > 0.5),
                None => !is_where_shown,
            };
            let obstacle = if needs_enabled && target.line.has_state("disabled") {
                Obstacle::Disabled
            } else if (place.moving_ms > 0.0 && place.moving_ms < began + ARRIVAL_MS - self.now())
                || (has_moved && self.now() < began + RESTLESS_MS)
            {
                deadline = self.now() + PATIENCE_MS;
                Obstacle::Moving
            } else {
                match self.clear_point(&target, &place).await? {
                    Ok((point, outer, control)) => {
                        self.show_cursor(point, true).await?;
                        return Ok(Aim { target, point, outer, control });
                    }
                    Err(obstacle) => obstacle,
                }
            };
            // However slow the machine, a target is not given up on before scrolling has been tried.
            let may_scroll = matches!(obstacle, Obstacle::OutOfSight | Obstacle::Covered(..)) && !has_scrolled;
            if self.now() > deadline && !may_scroll {
                return Err(self.refusal(&target, obstacle).await);
            }
            match obstacle {
                Obstacle::Moving => self.next_frames(&target.world, 1).await?,
                Obstacle::OutOfSight | Obstacle::Covered(..) if scrolls < ALIGNMENTS.len() => {
                    let place = self.scroll_to(&target, ALIGNMENTS[scrolls]).await?;
                    last_centre = Some(place.boxes.first().map(|first| first.centre()));
                    scrolls += 1;
                    has_scrolled |= scrolls == ALIGNMENTS.len();
                }
                _ => {
                    self.pause(60.0).await?;
                    // What was in the way may have gone, leaving the target off screen.
                    scrolls = if matches!(obstacle, Obstacle::OutOfSight) { 0 } else { scrolls };
                }
            }
            target = self.refreshed(&target).await?;
        }
    }

    pub(crate) async fn refreshed(&self, target: &Target) -> Outcome<Target> {
        match target.index {
            Some(index) => self.target_shown(index).await,
            None => self.target_of(target.line.handle).await,
        }
    }

    pub(crate) async fn locate(&self, target: &Target, align: Option<&str>) -> Outcome<Place> {
        self.ask(&target.world, locating(target.id(), target.line.text_start.as_deref(), align)).await
    }

    /// Scrolls, and waits until Chrome has drawn the result: it routes input by what it last drew.
    pub(crate) async fn scroll_to(&self, target: &Target, align: &str) -> Outcome<Place> {
        let place = self.locate(target, Some(align)).await?;
        let top = self.top().await?;
        if top.document != target.world.document {
            let mut point = place.boxes.first().map(|first| first.centre()).unwrap_or_default();
            for window in self.windows_around(&target.world).await? {
                // Asked afresh, since Chrome may have scrolled this document meanwhile.
                let placement: Placement =
                    self.call(&window.world, "framePlacement", json!({ "id": window.element })).await?;
                let request = json!({ "id": window.element, "point": placement.outwards(point), "align": align });
                point = self.call(&window.world, "revealPoint", request).await?;
            }
            self.next_frames(&target.world, 1).await?;
        }
        self.next_frames(&top, 2).await?;
        Ok(place)
    }

    /// The frame elements around a document, from the innermost outwards.
    pub(crate) async fn windows_around(&self, world: &World) -> Outcome<Vec<Window>> {
        let mut windows: Vec<Window> = Vec::new();
        loop {
            let document = windows.last().map_or(world.document, |window| window.world.document);
            let Some(owner) = self.tab.memory().homes.get(&document).and_then(|home| home.owner) else {
                return Ok(windows);
            };
            let world = self.world_of(owner.document).await?;
            let placement = self.call(&world, "framePlacement", json!({ "id": owner.element })).await?;
            windows.push(Window { world, element: owner.element, placement });
        }
    }

    /// The target's bounds in the top viewport.
    pub(crate) async fn bounds(&self, target: &Target) -> Outcome<Rect> {
        let corners: Vec<Point> =
            self.locate(target, None).await?.boxes.iter().flat_map(|part| part.corners()).collect();
        let windows = self.windows_around(&target.world).await?;
        Ok(windows.iter().fold(Rect::around(&corners), |bounds, window| window.placement.bounds_of(bounds)))
    }

    async fn clear_point(
        &self,
        target: &Target,
        place: &Place,
    ) -> Outcome<Result<(Point, Vec<World>, Option<Control>), Obstacle>> {
        let windows = self.windows_around(&target.world).await?;
        let mut points = press_points(&place.boxes, Rect::of_size(place.viewport));
        // The line's own centre is the first point but for rounding, and may have been tested already.
        let centre = whole_pixel(target.line.rect.centre());
        if windows.is_empty() && points.first().is_some_and(|first| first.distance_to(centre) < 2.0) {
            let hit: Hit = self.ask(&target.world, hit_testing(target.id(), &[centre])).await?;
            if hit.at.is_some() {
                return Ok(Ok((centre, Vec::new(), hit.control)));
            }
        }
        let mut obstacle = Obstacle::OutOfSight;
        'points: while !points.is_empty() {
            let hit: Hit = self.ask(&target.world, hit_testing(target.id(), &points)).await?;
            let Some(mut point) = hit.at.and_then(|at| points.drain(..=at.min(points.len() - 1)).next_back()) else {
                return Ok(Err(obstacle_of(hit, &target.world).unwrap_or(obstacle)));
            };
            for window in &windows {
                point = window.placement.outwards(point);
                let hit: Hit =
                    self.call(&window.world, "hitTest", json!({ "id": window.element, "points": [point] })).await?;
                if hit.at.is_none() {
                    obstacle = obstacle_of(hit, &window.world).unwrap_or(obstacle);
                    continue 'points;
                }
            }
            return Ok(Ok((point, windows.into_iter().map(|window| window.world).collect(), hit.control)));
        }
        Ok(Err(obstacle))
    }

    async fn refusal(&self, target: &Target, obstacle: Obstacle) -> Fault {
        let refuse = |kind, what: &str, next: &str| {
            Fault::new(kind, format!("{} {what}, so nothing was done to it", target.title()), next)
        };
        match obstacle {
            Obstacle::Disabled => refuse(
                FaultKind::Disabled,
                "is disabled",
                "Look for what the page wants first, such as a required field",
            ),
            Obstacle::Moving => refuse(FaultKind::Unusable, "keeps moving", "Try again when it has stopped"),
            Obstacle::OutOfSight => {
                refuse(FaultKind::Unusable, "cannot be brought into view", "Open what shows it, or read the page again")
            }
            Obstacle::TakesNoPointer => {
                refuse(FaultKind::Disabled, "takes no pointer input", "Look for what the page wants first")
            }
            Obstacle::Covered(world, cover) => {
                let scope = Scope { around: None, within: Some(cover.id), ..Scope::around(cover.id) };
                let lines = self.view_of(&world, &scope).await.map(|view| view.lines).unwrap_or_default();
                let words = lines
                    .iter()
                    .find(|line| !line.name.is_empty())
                    .map(|line| format!(" that reads {}", cited(&line.name)));
                let controls = lines
                    .iter()
                    .filter(|line| line.kind == Kind::Control)
                    .take(4)
                    .map(|line| format!("\n{}", self.written(line)));
                let controls: String = controls.collect();
                let has = if controls.is_empty() { String::new() } else { format!("It holds:{controls}\n") };
                let what = format!("is covered by a {} element{}", cited(&cover.tag), words.unwrap_or_default());
                refuse(
                    FaultKind::Covered,
                    &what,
                    &format!("{has}Close that first, perhaps with chrome_dismiss_overlay"),
                )
            }
        }
    }
}

fn obstacle_of(hit: Hit, world: &World) -> Option<Obstacle> {
    if hit.inert {
        Some(Obstacle::TakesNoPointer)
    } else {
        hit.cover.map(|cover| Obstacle::Covered(world.clone(), cover))
    }
}
