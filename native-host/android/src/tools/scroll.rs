//! Scrolls and swipes.

use std::sync::Arc;

use tabclaw_engine::geometry::{Point, Rect};
use tabclaw_protocol::android::{ScrollScreen, Swipe, Way};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind, Index};

use super::Outcome;
use super::press::pixels;
use crate::Phone;
use crate::adb::Command;
use crate::report::{After, differs, has_moved};
use crate::screen::Screen;

/// Slow enough not to fling the list past lines that were never read.
const SCROLL_MS: u32 = 500;
const MOST_SCROLLS: usize = 30;
/// A shorter stroke may count as a tap.
const SHORTEST_STROKE: f64 = 60.0;

/// From and to, clear of the edges, where the system takes gestures for itself.
fn stroke(rect: Rect, finger: Way, reach: f64) -> [Point; 2] {
    let (across, down) = match finger {
        Way::Up => (0.0, -reach),
        Way::Down => (0.0, reach),
        Way::Left => (-reach, 0.0),
        Way::Right => (reach, 0.0),
    };
    [rect.at(0.5 - across, 0.5 - down), rect.at(0.5 + across, 0.5 + down)]
}

fn opposite(way: Way) -> Way {
    match way {
        Way::Up => Way::Down,
        Way::Down => Way::Up,
        Way::Left => Way::Right,
        Way::Right => Way::Left,
    }
}

impl Phone<'_> {
    /// Sliding sideways is how some apps are paid, so that passes the gate as a press does.
    async fn drag(&mut self, screen: &Screen, [from, to]: [Point; 2], ms: u32) -> Outcome<()> {
        let (across, down) = ((to.x - from.x).abs(), (to.y - from.y).abs());
        let leaves_start = screen.scroller(None, false).is_some()
            || screen.under(from).iter().all(|it| it.line.rect.distance_to(to) > 0.0);
        if across > down || down < SHORTEST_STROKE || !leaves_start {
            self.vet_point(screen, from).await?;
        }
        self.device.send(Command::new("input swipe").args(pixels(from)).args(pixels(to)).arg(ms)).await
    }

    async fn stroke_to_scroll(&mut self, screen: &Screen, way: Way, within: Option<Rect>) -> Outcome<()> {
        let rect = within.or(screen.scroller(None, matches!(way, Way::Left | Way::Right))).unwrap_or(screen.window);
        self.drag(screen, stroke(rect, opposite(way), 0.25), SCROLL_MS).await
    }

    /// The screen after one scroll, or `None` at the end.
    pub(super) async fn scroll_once(
        &mut self,
        screen: &Screen,
        way: Way,
        within: Option<Rect>,
    ) -> Outcome<Option<Arc<Screen>>> {
        if within.or(screen.scroller(None, matches!(way, Way::Left | Way::Right))).is_none() {
            return Ok(None);
        }
        self.stroke_to_scroll(screen, way, within).await?;
        let now = self.look().await?;
        Ok((differs(screen, &now) || has_moved(screen, &now)).then_some(now))
    }

    /// The first screen that has the words, or the last that was reached.
    pub(super) async fn scroll_to(
        &mut self,
        mut screen: Arc<Screen>,
        words: &str,
        way: Way,
        within: Option<Rect>,
        most: usize,
    ) -> Outcome<Arc<Screen>> {
        for _ in 0..most {
            if !screen.fitting(words).is_empty() {
                break;
            }
            let Some(next) = self.scroll_once(&screen, way, within).await? else { break };
            screen = next;
        }
        Ok(screen)
    }

    async fn screen_for(&mut self, index: Option<Index>) -> Outcome<(Arc<Screen>, bool)> {
        if index.is_some() { self.look_before().await.map(|screen| (screen, true)) } else { self.look_or_feel().await }
    }

    pub(super) async fn scroll(&mut self, asked: &ScrollScreen) -> Outcome {
        let (way, (screen, is_read)) = (asked.direction, self.screen_for(asked.index).await?);
        let entry = asked.index.map(|index| self.entry(&screen, index)).transpose()?;
        let within = entry.map(|entry| screen.scroller(Some(entry), true).unwrap_or(entry.line.rect));
        let Some(words) = &asked.until else {
            self.stroke_to_scroll(&screen, way, within).await?;
            let after = self.glance().await;
            let mut reply = self.report(format!("scrolled {}", way.word()), is_read.then_some(&screen), &after, None);
            let is_at_end = reply.data["hasEffect"] == false;
            if is_at_end {
                reply.text = format!("nothing moved, so the screen goes no further {}", way.word());
            }
            self.memory.is_at_end = is_at_end && way == Way::Down;
            return Ok(reply);
        };
        let start = if is_read { screen } else { self.look().await? };
        let end = self.scroll_to(start.clone(), words, way, within, MOST_SCROLLS).await?;
        let Some(found) = end.fitting(words).into_iter().next() else {
            let cause = format!("Scrolling {} did not bring {} into view", way.word(), cited(words));
            return Err(Fault::new(FaultKind::NotFound, cause, "Read the screen, or scroll the other way"));
        };
        let did = format!("found {}", self.name(found));
        Ok(self.report(did, Some(&start), &After::Seen(end.clone()), None))
    }

    pub(super) async fn swipe(&mut self, asked: &Swipe) -> Outcome {
        let is_path = asked.path.len() == 4 && asked.direction.is_none() && asked.index.is_none();
        if !is_path && !asked.path.is_empty() {
            return Err(Fault::bad_arguments(
                "A path is [x1, y1, x2, y2], and stands alone",
                "Give that, or a direction",
            ));
        }
        let path = self.points(&asked.path, asked.space)?;
        let (screen, is_read) = self.screen_for(asked.index).await?;
        let entry = asked.index.map(|index| self.entry(&screen, index)).transpose()?;
        self.targets.extend(entry.map(|entry| entry.line.title()));
        let (rect, reach) = entry.map_or((screen.window, 0.25), |entry| (entry.line.rect, 0.38));
        let [from, to] = path.try_into().unwrap_or_else(|_| stroke(rect, asked.direction.unwrap_or(Way::Up), reach));
        self.drag(&screen, [from, to], asked.duration_ms).await?;
        Ok(self.conclude(format!("swiped from {:?} to {:?}", pixels(from), pixels(to)), &screen, is_read).await)
    }
}
