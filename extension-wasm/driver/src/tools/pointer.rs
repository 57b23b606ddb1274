//! `chrome_interact_index`: clicks, hovers and drags.

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tabclaw_engine::geometry::{Point, Rect, SNAP_PX, pointer_path};
use tabclaw_engine::keys::modifier_bits;
use tabclaw_engine::line::{Kind, Line};
use tabclaw_engine::walls::is_captcha;
use tabclaw_protocol::tools::{CoordinateSpace, Gesture, Interact};
use tabclaw_protocol::trail::{Input, Move};
use tabclaw_protocol::{Fault, FaultKind, Reply, Spot};

use super::drag::Drag;
use super::undo::Undoable;
use crate::action::Action;
use crate::approval::{Approved, Trigger, captcha};
use crate::effects::Report;
use crate::input::{Button, Events};
use crate::target::{Target, nothing_named};
use crate::trail::tap_on;
use crate::view::Scope;
use crate::{Outcome, Page};

const MOST_ATTEMPTS: usize = 4;
const APPROACH_STEPS: u32 = 10;
const LONG_PRESS_MS: u32 = 400;

#[derive(Clone, Copy)]
pub(crate) struct Press {
    pub button: Button,
    /// 0 only moves the pointer there.
    pub count: u32,
    pub modifiers: u8,
    pub hold_ms: u32,
    pub humanize: bool,
}

impl Press {
    pub const CLICK: Self = Self { button: Button::Left, count: 1, modifiers: 0, hold_ms: 0, humanize: false };

    pub fn of(gesture: Gesture, modifiers: u8) -> Self {
        let (button, count) = match gesture {
            Gesture::Hover => (Button::Left, 0),
            Gesture::DoubleClick => (Button::Left, 2),
            Gesture::RightClick => (Button::Right, 1),
            Gesture::Click | Gesture::Drag => (Button::Left, 1),
        };
        Self { button, count, modifiers, ..Self::CLICK }
    }

    fn as_move(self, line: Option<&Line>) -> Move {
        let other = |what: &str| Move::of(Input::Other, what);
        let Some(line) = line else { return other("a press at a point that is on no control") };
        let input = match (self.button, self.count) {
            _ if self.modifiers != 0 => return other("a press with a key held down"),
            (Button::Right, _) => Input::RightTap,
            (_, 0) => Input::Hover,
            (_, 1) if self.hold_ms >= LONG_PRESS_MS => Input::LongPress,
            (_, 1) => tap_on(line),
            (_, 2) => Input::DoubleTap,
            _ => return other("a triple click"),
        };
        Move::of(input, "")
    }

    fn verb(self) -> &'static str {
        match (self.button, self.count) {
            (Button::Right, _) => "right-clicked",
            (_, 0) => "hovered",
            (_, 1) => "clicked",
            (_, 2) => "double-clicked",
            _ => "triple-clicked",
        }
    }
}

/// What the pointer is sent to.
#[derive(Clone)]
pub(crate) enum Mark {
    Element(Box<Target>),
    /// A point of the top viewport, and the line under it.
    Point(Point, Option<Box<Line>>),
}

impl From<Target> for Mark {
    fn from(target: Target) -> Self {
        Self::Element(target.into())
    }
}

impl Page {
    /// A caller's coordinates as a point of the viewport.
    pub(crate) async fn point_of(&self, spot: Spot, space: CoordinateSpace) -> Outcome<Point> {
        let frame = self.framing().await?;
        let point = if space == CoordinateSpace::Screenshot {
            let picture = self.tab.memory().last_picture.ok_or_else(|| {
                Fault::bad_arguments(
                    "This page has had no screenshot to take coordinates from",
                    "Call chrome_screenshot first",
                )
            })?;
            let (x, y) = spot.within(picture.size().x, picture.size().y);
            let point = picture.to_document(Point { x, y });
            Point { x: point.x - frame.scroll.x, y: point.y - frame.scroll.y }
        } else {
            let (x, y) = spot.within(frame.viewport.x, frame.viewport.y);
            Point { x, y }
        };
        if Rect::of_size(frame.viewport).distance_to(point) > 0.0 {
            let cause = format!(
                "({:.0}, {:.0}) is outside the {}x{} viewport",
                point.x, point.y, frame.viewport.x, frame.viewport.y
            );
            return Err(Fault::bad_arguments(cause, "Scroll there first, or use an index"));
        }
        Ok(point)
    }

    pub(crate) async fn mark_at(&self, spot: Spot, space: CoordinateSpace, snap: bool) -> Outcome<Mark> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Under {
            is_control: bool,
        }
        let point = self.point_of(spot, space).await?;
        let view = self.view(&Scope::near(0)).await?;
        let under: Option<Under> =
            self.call(&view.worlds[0], "elementIdAt", json!({ "x": point.x, "y": point.y })).await?;
        let usable = || {
            view.lines.iter().filter(|line| {
                line.on_screen && !line.behind_modal && !matches!(line.kind, Kind::Container | Kind::Frame)
            })
        };
        let closeness =
            |line: &&Line| (line.rect.distance_to(point).ceil() as u64, (line.rect.width * line.rect.height) as u64);
        let nearest = usable().filter(|line| line.is_interactive()).min_by_key(closeness);
        match nearest.map(|line| (line, line.rect.distance_to(point))) {
            Some((line, gap))
                if snap && gap > 0.0 && gap <= SNAP_PX && !under.is_some_and(|under| under.is_control) =>
            {
                Ok(self.target_from(line).await?.into())
            }
            Some((line, 0.0)) => Ok(Mark::Point(point, Some(line.clone().into()))),
            _ => Ok(Mark::Point(
                point,
                usable()
                    .min_by_key(closeness)
                    .filter(|line| line.rect.distance_to(point) == 0.0)
                    .cloned()
                    .map(Box::new),
            )),
        }
    }

    pub(super) fn title_of(&self, mark: &Mark) -> String {
        match mark {
            Mark::Element(target) => target.title(),
            Mark::Point(point, None) => format!("({:.0}, {:.0})", point.x, point.y),
            Mark::Point(point, Some(line)) => {
                format!("({:.0}, {:.0}), on {} {}", point.x, point.y, self.show(line), line.title())
            }
        }
    }

    /// The caller has put the first click to the gate. A second may land on whatever the first has brought up.
    async fn send_press(&self, point: Point, press: Press) -> Outcome<()> {
        let events = || Events::holding(press.modifiers);
        if press.humanize {
            let from = self.tab.memory().pointer;
            for step in pointer_path(from, &[point], APPROACH_STEPS, true) {
                self.send_input(events().move_to(step)).await?;
            }
        }
        if press.count == 0 {
            return self.send_input(events().move_to(point)).await;
        }
        for count in (1..=press.count).take_while(|_| !self.tab.has_dialog()) {
            let mut click =
                if count == 1 { events().move_to(point) } else { events() }.press(point, press.button, count);
            if press.hold_ms == 0 {
                click = click.release(point, press.button, count);
            }
            let is_vetted = count == 1 || press.button == Button::Right;
            self.send_input(if is_vetted { click.vetted() } else { click }).await.map_err(|fault| match count {
                1 => fault,
                _ => Fault { cause: format!("The first click was made. {}", fault.cause), ..fault },
            })?;
            if press.hold_ms > 0 {
                // The button is let go even if the call is stopped meanwhile.
                let _ = self.pause(press.hold_ms.into()).await;
                self.post_input(events().release(point, press.button, count));
            }
        }
        Ok(())
    }

    /// Hovering may bring up another control, so the pointer goes there first.
    async fn vet_point(&self, point: Point, press: Press) -> Outcome<()> {
        if press.count == 0 {
            return Ok(());
        }
        self.element_under(point).await?;
        self.send_input(Events::holding(press.modifiers).move_to(point)).await?;
        if press.button == Button::Left { self.vet(&Trigger::Point(point)).await } else { Ok(()) }
    }

    /// A click on the line of a frame that could not be read asks for its site, and presses nothing.
    async fn opens_frame(&self, target: &Target) -> Outcome<bool> {
        let is_closed = target.line.kind == Kind::Frame
            && self.world_inside(&target.world, target.id()).await.is_err_and(|fault| fault.kind == FaultKind::Refused);
        if is_closed {
            self.work_inside(&target.world, target.id()).await?;
        }
        Ok(is_closed)
    }
}

impl Action<'_> {
    /// Presses, waits for what that caused, and says what it did.
    pub async fn press(&mut self, mark: Mark, press: Press) -> Outcome<Report> {
        let line = match &mark {
            Mark::Element(target) => Some(&target.line),
            // On a canvas or a slider it is the point that counts.
            Mark::Point(_, line) => {
                line.as_deref().filter(|line| line.is_interactive() && line.tag != "canvas" && line.role != "slider")
            }
        };
        let (made, noting) = (press.as_move(line), self.begin_move(line).await);
        let outcome = Box::pin(self.press_mark(mark, press)).await;
        self.end_move(noting, made, &outcome).await;
        outcome
    }

    async fn press_mark(&mut self, mark: Mark, press: Press) -> Outcome<Report> {
        let page = self.page;
        let title = page.title_of(&mark);
        let (point, line) = match mark {
            Mark::Element(target) if press.count > 0 && opens_native_picker(&target.line) => {
                let cause = format!("{title} opens a picker outside the page, so it was not pressed");
                return Err(Fault::new(FaultKind::Unusable, cause, "Set it with chrome_fill_index"));
            }
            Mark::Element(target) if press.count > 0 && is_captcha(&target.line) => return Err(captcha()),
            Mark::Element(target) if press.count > 0 && page.opens_frame(&target).await? => {
                return Ok(Report::new(
                    format!("the person has allowed the site of {title}; read the page again"),
                    json!({}),
                ));
            }
            Mark::Element(target) => {
                self.press_element(*target, press).await.map(|(point, line)| (point, Some(line)))?
            }
            Mark::Point(_, Some(line)) if press.count > 0 && line.has_state("disabled") => {
                return Err(Fault::new(
                    FaultKind::Disabled,
                    format!("{title}: it is disabled, so nothing was pressed"),
                    "Look for what the page wants first",
                ));
            }
            Mark::Point(point, line) => {
                page.give_way().await?;
                page.show_cursor(point, true).await?;
                self.watch(line.as_deref(), &[]).await?;
                page.call::<()>(&page.top().await?, "firstFrames", json!({})).await?;
                page.vet_point(point, press).await?;
                page.send_press(point, press).await?;
                (point, line.map(|line| *line))
            }
        };
        if press.count > 0 {
            self.record.undo.push(Undoable::of_press(line.as_ref(), &title));
        }
        self.settle().await?;
        let mut data = json!({ "isTrusted": true, "coordinates": { "x": point.x, "y": point.y } });
        if let Some(line) = line {
            (data["index"], data["tagName"], data["text"]) =
                (json!(page.tab.memory().registry.known(&line)), json!(line.tag), json!(line.name));
        }
        Ok(Report::new(format!("{} {title}", press.verb()), data))
    }

    /// Tries again only after a press that the guard swallowed, which the page never saw.
    async fn press_element(&mut self, mut target: Target, press: Press) -> Outcome<(Point, Line)> {
        let page = self.page;
        let mut approved = Approved::default();
        for _ in 0..MOST_ATTEMPTS {
            let mut aim = page.aim(target, press.count > 0).await?;
            let commits = press.count > 0 && press.button == Button::Left;
            while commits && page.approve(&aim.target.world, aim.control.as_slice(), &mut approved).await? {
                aim = page.aim(page.refreshed(&aim.target).await?, true).await?;
            }
            target = aim.target;
            if target.line.kind == Kind::Frame {
                page.vet_point(aim.point, press).await?;
            }
            let worlds: Vec<_> = [&target.world].into_iter().chain(&aim.outer).collect();
            let is_guarded = press.count > 0 && target.line.kind != Kind::Frame;
            let expected = |at: usize| json!({ "id": (at == 0).then_some(target.id()) });
            // The page is read first, since any other command would drop a read that was foreseen.
            self.look_before().await?;
            let on_top = (is_guarded && aim.outer.is_empty()).then_some(target.line.handle);
            let guards = worlds
                .iter()
                .enumerate()
                .filter(|_| is_guarded && on_top.is_none())
                .map(|(at, world)| page.call::<()>(world, "guardPress", expected(at)));
            let guards = join_all(guards);
            self.watch_guarding(Some(&target.line), &worlds, on_top).await?;
            guards.await.into_iter().collect::<Outcome<()>>()?;
            page.send_press(aim.point, press).await?;
            if !is_guarded {
                return Ok((aim.point, target.line));
            }
            let verdicts =
                join_all(worlds.iter().map(|world| page.call::<Option<String>>(world, "releaseGuard", json!({}))));
            let verdicts = page.unless_leaving(verdicts).await.unwrap_or_default();
            if verdicts.iter().all(|verdict| *verdict == Ok(None)) && !verdicts.is_empty() {
                return Err(Fault::outcome_unknown(format!(
                    "the press was sent, and {} did not receive it",
                    target.title()
                )));
            }
            if !verdicts.contains(&Ok(Some("missed".into()))) {
                return Ok((aim.point, target.line));
            }
            target = page.refreshed(&target).await?;
        }
        let cause =
            format!("{} moves away or is covered as the pointer reaches it, so nothing was pressed", target.title());
        Err(Fault::new(FaultKind::Unusable, cause, "Hover it and read the page, to see what appears"))
    }
}

fn opens_native_picker(line: &Line) -> bool {
    (line.tag == "select" && line.role == "combobox") || line.has_state("type=color")
}

pub async fn interact(page: &Page, asked: &Interact) -> Outcome<Reply> {
    let mut action = Action::new(page, asked.settle_timeout_ms);
    let done = async {
        let mut report = gesture(&mut action, asked).await?;
        report.data["action"] = json!(asked.action);
        if asked.wait_for_network_quiescence {
            action.await_quiet_network(asked.quiescence_timeout_ms).await?;
        }
        Ok(report)
    };
    let done = done.await;
    let tick = action.record.tick;
    let Some(wanted) = asked.capture_network.as_ref().filter(|_| done.is_ok()) else {
        return action.conclude(done, asked.include_delta).await;
    };
    let mut report = action.report(done?, asked.include_delta).await?;
    action.capture(wanted, tick, &mut report).await?;
    Ok(report.into())
}

async fn gesture(action: &mut Action<'_>, asked: &Interact) -> Outcome<Report> {
    let page = action.page;
    let press = Press { humanize: asked.humanize, ..Press::of(asked.action, modifier_bits(&asked.modifiers)) };
    let at = |spot: Spot, snap: bool| page.mark_at(spot, asked.coordinate_space, snap);
    let is_drag = asked.action == Gesture::Drag;
    if !asked.points.is_empty() && !is_drag {
        let mut report = Report { rows: Vec::new(), data: json!({}) };
        // The points are clicked at the caller's pace; only the last one's effects are waited for.
        let limit_ms = std::mem::replace(&mut action.limit_ms, 0.0);
        for (done, spot) in asked.points.iter().enumerate() {
            page.pause(if done > 0 { asked.interval_ms.into() } else { 0.0 }).await?;
            action.limit_ms = if done + 1 == asked.points.len() { limit_ms } else { 0.0 };
            let pressed = async { action.press(at(*spot, asked.auto_snap).await?, press).await }.await;
            let pressed = pressed.map_err(|fault| Fault {
                cause: format!("After {done} of {} points: {}", asked.points.len(), fault.cause),
                ..fault
            })?;
            report.rows.extend(pressed.rows.into_iter().filter(|_| done < 20));
            report.data = pressed.data;
        }
        return Ok(report);
    }
    let mut path = asked.path.iter().copied().collect::<std::collections::VecDeque<_>>();
    let mark = match (asked.index, asked.coordinate) {
        (Some(index), _) => page.approach(index, |_| Default::default()).await?.into(),
        (None, Some(spot)) => at(spot, asked.auto_snap && !is_drag).await?,
        (None, None) => {
            at(path.pop_front().filter(|_| is_drag).ok_or_else(|| nothing_named("chrome_interact_index"))?, false)
                .await?
        }
    };
    if !is_drag {
        action.is_last_step = true;
        return action.press(mark, press).await;
    }
    let end = asked.end.clone().unwrap_or_default();
    let to = match (end.index, end.coordinate) {
        (Some(index), _) => page.target_shown(index).await?.into(),
        (None, spot) => {
            let no_end =
                || Fault::bad_arguments("The drag has no end", "Pass end: {index} or end: {coordinate}, or a path");
            at(spot.or_else(|| path.pop_back()).ok_or_else(no_end)?, false).await?
        }
    };
    let mut via = Vec::new();
    for spot in path {
        via.push(page.point_of(spot, asked.coordinate_space).await?);
    }
    action.drag(mark, to, Drag { via, steps: asked.steps, press: Press { hold_ms: asked.hold_ms, ..press } }).await
}
