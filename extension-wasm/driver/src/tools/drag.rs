//! Dragging, by the pointer or by HTML5 drag events.

use serde_json::json;
use tabclaw_engine::geometry::{Point, Rect, pointer_path};

use tabclaw_protocol::FaultKind;
use tabclaw_protocol::trail::{Input, Move};

use super::pointer::{Mark, Press};
use super::undo::Undoable;
use crate::Outcome;
use crate::action::Action;
use crate::approval::Trigger;
use crate::effects::Report;
use crate::input::{Button, Events};
use crate::target::Target;

/// Far enough to start a drag, by Chrome's threshold and by the usual libraries'.
const DRAG_START_PX: f64 = 12.0;

pub(crate) struct Drag {
    pub via: Vec<Point>,
    pub steps: u32,
    pub press: Press,
}

impl Action<'_> {
    async fn point_for(&self, mark: &Mark) -> Outcome<Point> {
        match mark {
            Mark::Point(point, _) => Ok(*point),
            Mark::Element(target) => Ok(self.page.aim((**target).clone(), true).await?.point),
        }
    }

    /// One drag serves both kinds: Chrome says if the page has started an HTML5 drag, which then needs events of its own.
    pub async fn drag(&mut self, from: Mark, to: Mark, drag: Drag) -> Outcome<Report> {
        let page = self.page;
        let said = format!("dragged {} to {}", page.title_of(&from), page.title_of(&to));
        let from = match from {
            Mark::Element(item) => match page.call(&item.world, "gripOf", json!({ "id": item.id() })).await? {
                Some(grip) => {
                    // Hovering the item may be what shows its grip.
                    page.send_input(Events::default().move_to(page.aim((*item).clone(), true).await?.point)).await?;
                    page.target_of(item.world.handle(grip)).await?.into()
                }
                None => Mark::Element(item),
            },
            point => point,
        };
        self.point_for(&to).await?;
        let start = self.point_for(&from).await?;
        page.vet(&Trigger::Point(start)).await?;
        let line = if let Mark::Element(target) = &from { Some(&target.line) } else { None };
        self.watch(line, &[]).await?;
        page.tab.live_mut().drag = None;
        page.send(None, "Input.setInterceptDrags", json!({ "enabled": true })).await?;
        let carried = self.carry(start, &to, &drag).await;
        let (end, data) = (page.tab.memory().pointer, page.tab.live_mut().drag.take());
        let events = Events::holding(drag.press.modifiers);
        let events = match data {
            Some(data) => events.carry(if carried.is_ok() { "drop" } else { "dragCancel" }, end, &data),
            None => events.release(end, Button::Left, 1),
        };
        let released = match page.check() {
            Ok(()) if end == start => page.send_input(events.vetted()).await,
            Ok(()) => page.send_input(events).await.inspect_err(|fault| {
                if fault.kind == FaultKind::Refused {
                    page.post_input(Events::default().drag_to(start).release(start, Button::Left, 1));
                }
            }),
            Err(_) => {
                page.post_input(events);
                Ok(())
            }
        };
        page.post("Input.setInterceptDrags", json!({ "enabled": false }));
        carried.and(released)?;
        self.record.undo.push(Undoable::Never(said.clone()));
        page.note_move(&page.outset(), Move::of(Input::Other, "a drag"));
        self.settle().await?;
        Ok(Report::new(said, json!({ "isTrusted": true, "coordinates": { "x": end.x, "y": end.y } })))
    }

    async fn carry(&mut self, start: Point, to: &Mark, drag: &Drag) -> Outcome<()> {
        let (page, top) = (self.page, self.page.top().await?);
        let events = || Events::holding(drag.press.modifiers);
        page.send_input(events().move_to(start).press(start, Button::Left, 1).vetted()).await?;
        page.pause(drag.press.hold_ms.into()).await?;
        // Some lists start a drag only after a long press, which they time.
        self.record.has_effect = true;
        self.settle().await?;
        let mut has_entered = false;
        let mut step = async |point: Point| {
            let data = page.tab.live().drag.clone();
            match data {
                None => page.send_input(events().drag_to(point)).await?,
                Some(data) if std::mem::replace(&mut has_entered, true) => {
                    page.send_input(events().carry("dragOver", point, &data)).await?
                }
                Some(data) => {
                    page.send_input(events().carry("dragEnter", point, &data).carry("dragOver", point, &data)).await?
                }
            }
            page.tab.memory().pointer = point;
            Outcome::Ok(())
        };
        let centre_of = async |target: &Target| Outcome::Ok(page.bounds(target).await?.centre());
        let mut end = match to {
            Mark::Point(point, _) => *point,
            Mark::Element(target) => centre_of(target).await?,
        };
        let heading = drag.via.first().copied().unwrap_or(end);
        let nudged = start.towards(heading, (DRAG_START_PX / start.distance_to(heading).max(1.0)).min(0.5));
        step(nudged).await?;
        page.next_frames(&top, 1).await?;
        if let Mark::Element(target) = to
            && Rect::of_size(page.framing().await?.viewport).distance_to(end) > 0.0
        {
            page.scroll_to(target, "center").await?;
            end = centre_of(target).await?;
        }
        let route: Vec<Point> = drag.via.iter().copied().chain([end]).collect();
        for point in pointer_path(nudged, &route, drag.steps, drag.press.humanize) {
            step(point).await?;
        }
        // Libraries work out where the item would land on a frame, and again on the next move.
        page.next_frames(&top, 2).await?;
        step(end).await?;
        page.next_frames(&top, 2).await
    }
}
