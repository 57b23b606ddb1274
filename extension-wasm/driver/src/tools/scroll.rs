//! `chrome_smart_scroll` and `chrome_scroll_until_found`.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::json;
use tabclaw_engine::cards;
use tabclaw_engine::geometry::{Point, Rect};
use tabclaw_engine::line::{Kind, Line};
use tabclaw_engine::pattern::Pattern;
use tabclaw_engine::registry::Identity;
use tabclaw_engine::snapshot::{Options, snapshot};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::{CoordinateSpace, Direction, OnFound, Scroll, ScrollUntilFound, SearchType};
use tabclaw_protocol::trail::{Input, Move};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::grep::Effort;
use super::pointer::Press;
use crate::action::Action;
use crate::effects::Report;
use crate::input::Events;
use crate::target::Target;
use crate::view::Scope;
use crate::world::World;
use crate::{Outcome, Page};

/// A page leaves a little of the last one showing, so that nothing is lost under a sticky bar.
pub(crate) const PAGE: f64 = 0.9;
/// A box this large a share of the viewport is the page's main content.
const MAIN_SHARE: f64 = 0.5;

#[derive(Clone, Copy)]
pub(crate) enum Amount {
    Pixels(u32),
    /// Pixels, but no more than a page, so that a virtual list skips no row.
    Step(u32),
    Pages(f64),
    Start,
    End,
}

pub(crate) struct Scroller {
    world: World,
    id: u32,
    direction: Direction,
    pub is_page: bool,
}

#[derive(Deserialize)]
pub(crate) struct Scrolled {
    pub moved: i64,
    position: i64,
    end: i64,
}

fn is_across(direction: Direction) -> bool {
    matches!(direction, Direction::Left | Direction::Right)
}

fn sign(direction: Direction) -> f64 {
    if matches!(direction, Direction::Up | Direction::Left) { -1.0 } else { 1.0 }
}

impl Scroller {
    async fn of(page: &Page, world: &World, element: Option<u32>, direction: Direction) -> Outcome<Option<Self>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Found {
            id: u32,
            is_page: bool,
        }
        let found: Option<Found> =
            page.call(world, "scrollerOf", json!({ "id": element, "across": is_across(direction) })).await?;
        Ok(found.map(|found| Self { world: world.clone(), id: found.id, direction, is_page: found.is_page }))
    }

    pub async fn around(page: &Page, target: &Target, direction: Direction) -> Outcome<Option<Self>> {
        if target.line.kind == Kind::Frame {
            return Self::of(page, &page.world_inside(&target.world, target.id()).await?, None, direction).await;
        }
        match Self::of(page, &target.world, Some(target.id()), direction).await? {
            None => Self::of(page, &page.top().await?, None, direction).await,
            found => Ok(found),
        }
    }

    /// What a wheel would most likely be turned over: a modal's box, a large box, the page, or any box or frame.
    pub async fn main(page: &Page, direction: Direction) -> Outcome<Option<Self>> {
        let view = page.view(&Scope::near(0)).await?;
        let screen = Rect::of_size(view.viewport);
        let share = |line: &Line| {
            line.rect.overlap(screen).map_or(0.0, |part| part.width * part.height / (screen.width * screen.height))
        };
        let scrolls =
            |line: &&Line| line.kind == Kind::Frame || line.states.iter().any(|state| state.starts_with("scroll="));
        let mut boxes: Vec<&Line> =
            view.lines.iter().filter(|line| line.on_screen && !line.behind_modal).filter(scrolls).collect();
        boxes.sort_by(|a, b| share(b).total_cmp(&share(a)));
        let whole = Self::of(page, &view.worlds[0], None, direction).await?;
        let is_long = view.height > view.viewport.y * 1.5;
        let has_modal = view.lines.iter().any(|line| line.behind_modal);
        for line in boxes
            .into_iter()
            .filter(|line| whole.is_none() || has_modal || (share(line) >= MAIN_SHARE && !is_long))
            .take(5)
        {
            if let Ok(Some(found)) = Self::around(page, &page.target_of(line.handle).await?, direction).await {
                return Ok(Some(found));
            }
        }
        Ok(whole)
    }
}

impl Action<'_> {
    /// Scrolls, and waits for what that loads.
    pub async fn scroll(&mut self, scroller: &Scroller, amount: Amount) -> Outcome<Scrolled> {
        let (page, sign) = (self.page, sign(scroller.direction));
        let (pixels, pages, most_pages) = match amount {
            Amount::Pixels(pixels) => (Some(f64::from(pixels) * sign), None, None),
            Amount::Step(pixels) => (Some(f64::from(pixels) * sign), None, Some(PAGE)),
            Amount::Pages(pages) => (None, Some(pages * sign), None),
            Amount::Start => (Some(-1e8 * sign), None, None),
            Amount::End => (Some(1e8 * sign), None, None),
        };
        let across = is_across(scroller.direction);
        self.watch(None, &[&scroller.world]).await?;
        let request =
            json!({ "id": scroller.id, "across": across, "pixels": pixels, "pages": pages, "mostPages": most_pages });
        let moved = page.call::<Scrolled>(&scroller.world, "scrollBox", request).await?.moved;
        // The scroll event comes with the next frame, and intersection observers with the one after.
        page.next_frames(&scroller.world, 2).await?;
        self.record.has_effect = true;
        let mutations = self.record.mutations;
        self.settle().await?;
        if self.record.mutations > mutations && !self.is_in_move {
            page.note_move(&page.outset(), Move::of(Input::Scroll, scroller.direction.word()));
        }
        let now: Scrolled =
            page.call(&scroller.world, "scrollBox", json!({ "id": scroller.id, "across": across })).await?;
        Ok(Scrolled { moved, ..now })
    }

    /// How far it went; `None` at an end that has loaded nothing more.
    pub async fn scroll_on(&mut self, scroller: Option<&Scroller>, amount: Amount) -> Outcome<Option<i64>> {
        let Some(scroller) = scroller else { return Ok(None) };
        let scrolled = self.scroll(scroller, amount).await?;
        let has_grown = sign(scroller.direction) > 0.0 && scrolled.position + 1 < scrolled.end;
        Ok((scrolled.moved != 0 || has_grown).then_some(scrolled.moved.abs()))
    }

    /// For maps, canvases and lists that scroll by script.
    pub async fn turn_wheel(&mut self, at: Point, direction: Direction, pixels: f64) -> Outcome<Report> {
        let by = pixels * sign(direction);
        self.watch(None, &[]).await?;
        let by = if is_across(direction) { Point { x: by, y: 0.0 } } else { Point { x: 0.0, y: by } };
        self.page.send_input(Events::default().move_to(at).wheel(at, by)).await?;
        self.page.next_frames(&self.page.top().await?, 3).await?;
        self.settle().await?;
        Ok(Report::new(
            format!("turned the wheel {} by {pixels} px at ({:.0}, {:.0})", direction.word(), at.x, at.y),
            json!({}),
        ))
    }

    pub async fn scroll_and_say(
        &mut self,
        scroller: Option<Scroller>,
        direction: Direction,
        amount: Amount,
    ) -> Outcome<Report> {
        let Some(scroller) = scroller else {
            let middle = Rect::of_size(self.page.framing().await?.viewport).centre();
            let mut report = self
                .turn_wheel(
                    middle,
                    direction,
                    if let Amount::Pixels(pixels) = amount { pixels.into() } else { middle.y * 2.0 * PAGE },
                )
                .await?;
            report.rows[0].insert_str(0, "nothing here has a scroll bar; ");
            return Ok(report);
        };
        let Scrolled { moved, position, end } = self.scroll(&scroller, amount).await?;
        let what = if scroller.is_page { "the page" } else { "the box" };
        let said = match moved {
            0 => format!("no change: {what} is at its end, {position} of {end} px"),
            _ => format!("scrolled {what} {} {} px, to {position} of {end}", direction.word(), moved.abs()),
        };
        let data = json!({
            "direction": direction,
            "scrolledPixels": moved.abs(),
            "position": position,
            "scrollProgress": format!("{}%", position * 100 / end.max(1)),
            "container": if scroller.is_page { "page" } else { "element" },
            "canScrollDown": position + 1 < end,
            "canScrollUp": position > 0,
        });
        Ok(Report::new(said, data))
    }
}

pub async fn smart_scroll(page: &Page, asked: &Scroll) -> Outcome<Reply> {
    let amount = match asked.amount.0.trim().to_lowercase().as_str() {
        "page" => Amount::Pages(PAGE),
        "half_page" => Amount::Pages(0.5),
        "end" => Amount::End,
        pixels => Amount::Pixels(pixels.trim_end_matches("px").parse().map_err(|_| {
            Fault::bad_arguments(
                format!("{} is not an amount", cited(pixels)),
                "Pass page, half_page, end or a whole number of pixels",
            )
        })?),
    };
    let mut target = page.target_if_named(asked.index, asked.selector.as_deref()).await?;
    if let Some(spot) = asked.coordinate.filter(|_| target.is_none()) {
        target = page.target_under(page.point_of(spot, CoordinateSpace::Viewport).await?).await?;
    }
    let scroller = match &target {
        Some(target) => Scroller::around(page, target, asked.direction).await?,
        None => Scroller::main(page, asked.direction).await?,
    };
    let mut action = Action::new(page, asked.settle_timeout_ms);
    let has_bar = scroller.is_some();
    let mut report = action.scroll_and_say(scroller, asked.direction, amount).await?;
    if !has_bar || page.tab.has_dialog() {
        return action.conclude(Ok(report), true).await;
    }
    let was_shown: HashSet<Identity> = action
        .record
        .before
        .iter()
        .flat_map(|before| &before.lines)
        .filter(|line| line.on_screen)
        .map(Identity::of)
        .collect();
    let view = page.view(&Scope::near(0)).await?;
    let is_new = |line: &Line| line.on_screen && !line.behind_modal && !was_shown.contains(&Identity::of(line));
    let lines = cards::flatten(view.lines.into_iter().filter(is_new).collect());
    report.rows.extend(
        snapshot(&lines, Options { in_order: true, ..Options::default() }, &mut page.tab.memory().registry).rows,
    );
    action.report_happenings(&mut report);
    Ok(report.into())
}

pub async fn scroll_until_found(page: &Page, asked: &ScrollUntilFound) -> Outcome<Reply> {
    let pattern = asked.query.as_ref().map(|query| Pattern::new(query, asked.is_regex)).transpose()?;
    let sought = asked.query.as_ref().or(asked.selector.as_ref()).ok_or_else(|| {
        Fault::bad_arguments("chrome_scroll_until_found has nothing to look for", "Pass query or selector")
    })?;
    let look = async || {
        let lines = match (&asked.selector, &pattern) {
            (None, Some(pattern)) => page.find(pattern, SearchType::AllDom, Effort::Quick).await?.lines,
            (selector, _) => page.view(&Scope::matching(selector.as_deref().unwrap_or_default())).await?.lines,
        };
        let fits = |line: &Line| {
            asked.role.as_ref().is_none_or(|role| role.eq_ignore_ascii_case(line.role))
                && (asked.selector.is_none() || pattern.as_ref().is_none_or(|pattern| pattern.matches(&line.name)))
        };
        Outcome::Ok(lines.into_iter().find(fits))
    };
    let scroller = match page.target_if_named(None, asked.container_selector.as_deref()).await? {
        Some(container) => Scroller::around(page, &container, asked.direction).await?,
        None => Scroller::main(page, asked.direction).await?,
    };
    let mut search = Action::new(page, None);
    let (deadline, mut steps, mut scrolled) = (page.now() + f64::from(asked.timeout_ms), 0, 0);
    let line = loop {
        if let Some(line) = look().await? {
            break line;
        }
        let has_budget = steps < asked.max_steps && page.now() < deadline;
        let moved =
            if has_budget { search.scroll_on(scroller.as_ref(), Amount::Step(asked.step_px)).await? } else { None };
        let Some(moved) = moved else {
            let (why, next) = if has_budget {
                ("the end", "Try the other direction, or name the list with containerSelector")
            } else {
                ("the limit", "Call again to go on from here")
            };
            let cause = format!("{} was not found before {why}, after {steps} steps and {scrolled} px", cited(sought));
            let fault = Fault::new(FaultKind::NotFound, cause, next);
            return Ok(Reply {
                data: json!({ "found": false, "stepsTaken": steps, "scrolledPx": scrolled }),
                ..fault.into()
            });
        };
        (steps, scrolled) = (steps + 1, scrolled + moved);
        page.caller.progress(format!("scrolled {scrolled} px"));
        page.pause(asked.scroll_delay_ms.into()).await?;
    };
    drop(search);
    let target = page.target_from(&line).await?;
    if asked.action_on_found != OnFound::None {
        page.scroll_to(&target, "center").await?;
    }
    // A virtual list may have given the row another element on the way.
    let line = if steps > 0 { look().await?.unwrap_or(line) } else { line };
    let target = page.target_from(&line).await?;
    let centre = page.bounds(&target).await?.centre();
    let mut data = line.data(target.index);
    (data["found"], data["stepsTaken"], data["scrolledPx"]) = (json!(true), json!(steps), json!(scrolled));
    data["coordinates"] = json!({ "x": centre.x, "y": centre.y });
    let mut report = Report::new(format!("found after {steps} steps and {scrolled} px\n{}", page.written(&line)), data);
    let mut action = Action::new(page, None);
    match asked.action_on_found {
        OnFound::Click => report.rows.extend(action.press(target.into(), Press::CLICK).await?.rows),
        OnFound::Focus if page.call(&target.world, "focusField", json!({ "id": target.id() })).await? => {
            report.rows.push("it has the focus".into())
        }
        OnFound::Focus => report.rows.push("it does not take the focus".into()),
        OnFound::None | OnFound::ScrollIntoView => {}
    }
    if asked.action_on_found == OnFound::Click { action.conclude(Ok(report), false).await } else { Ok(report.into()) }
}
