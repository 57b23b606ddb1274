//! Taps, and the gate in front of every press.

use std::sync::Arc;

use tabclaw_engine::geometry::Point;
use tabclaw_engine::line::Line;
use tabclaw_engine::stakes::words::Text;
use tabclaw_engine::stakes::{Control, stake_of};
use tabclaw_protocol::android::{PointSpace, Tap, Way};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind, Index};

use super::Outcome;
use crate::adb::Command;
use crate::screen::{Entry, Screen};
use crate::{Need, Phone};

const HOLD_MS: u32 = 1000;
/// As far as droidclaw's `find_and_tap` looks.
const MOST_SCROLLS: usize = 10;
const LARGEST_COORDINATE: u32 = 10_000;

pub(super) fn pixels(point: Point) -> [i64; 2] {
    [point.x as i64, point.y as i64]
}

fn touch(point: Point, asked: &Tap) -> Command {
    match asked.long {
        true => Command::new("input swipe").args(pixels(point)).args(pixels(point)).arg(HOLD_MS),
        false => Command::new("input tap").args(pixels(point)),
    }
}

impl Phone<'_> {
    /// The line that an index stands for, if it is still what the agent was shown.
    pub(super) fn entry<'s>(&mut self, screen: &'s Screen, index: Index) -> Outcome<&'s Entry> {
        let registry = &mut self.memory.registry;
        let Some(shown) = registry.get(index).cloned() else {
            let cause = format!("{index} is no line that this session has been shown");
            return Err(Fault::new(FaultKind::UnknownIndex, cause, "Use android_read_screen"));
        };
        // A survey gives each further text of a row an index too.
        let is_it = |entry: &&Entry| {
            let mut parts = (0..=entry.texts.len() as u32).map(|occurrence| Line { occurrence, ..entry.line.clone() });
            entry.line.handle == shown.handle() && parts.any(|part| shown.is(&part))
        };
        screen.entries.iter().find(is_it).ok_or_else(|| {
            let there = screen.under(shown.rect.centre()).into_iter().next();
            let offer = there.map(|it| format!("{} {} is in its place. ", registry.show(&it.line), it.line.title()));
            let cause = format!("{index} {} is no longer on the screen, so nothing was done", shown.title);
            Fault::new(FaultKind::Stale, cause, format!("{}Read the screen again", offer.unwrap_or_default()))
        })
    }

    pub(super) fn name(&mut self, entry: &Entry) -> String {
        format!("{} {}", self.memory.registry.show(&entry.line), entry.line.title())
    }

    /// Puts a press to the gate. `controls` says what it would set off on a screen.
    pub(super) async fn vet(&mut self, screen: &Screen, controls: impl Fn(&Screen) -> Vec<Control>) -> Outcome<()> {
        if controls(screen).iter().any(Control::is_captcha) {
            let cause =
                "CAPTCHA_BLOCKED: that is a captcha, which is for the person to solve, so nothing was done to it";
            return Err(Fault::new(FaultKind::Refused, cause, "Ask them to solve it on the device"));
        }
        let worst = |screen| controls(screen).iter().filter_map(stake_of).max_by_key(|it| it.deed.waits_by_default());
        let Some(stake) = worst(screen) else { return Ok(()) };
        self.ask(Need::Press { app: screen.app.clone(), stake: stake.clone() }).await?;
        let (now, _) = self.look_or_feel().await?;
        if now.app != screen.app || worst(&now) != Some(stake) {
            let cause = "The screen changed while the press waited for approval, so nothing was pressed";
            return Err(Fault::new(FaultKind::Stale, cause, "Read it again"));
        }
        Ok(())
    }

    pub(super) async fn vet_point(&mut self, screen: &Screen, point: Point) -> Outcome<()> {
        self.vet(screen, |it| it.under(point).into_iter().flat_map(|entry| it.readings(entry)).collect()).await
    }

    /// Sends the touch, and does not look at what follows.
    pub(super) async fn press(&mut self, screen: &Screen, entry: &Entry, how: &Tap) -> Outcome<()> {
        if entry.line.has_state("disabled") {
            let cause = format!("{} is disabled, so nothing was pressed", self.name(entry));
            return Err(Fault::new(FaultKind::Disabled, cause, "Look for what it waits for, such as an empty field"));
        }
        let point = screen.press_point(entry).map_err(|cover| {
            let cause = format!("{} lies over {}, so nothing was pressed", self.name(cover), self.name(entry));
            Fault::new(FaultKind::Covered, cause, "Scroll it clear, or tap a point")
        })?;
        self.vet_point(screen, point).await?;
        self.targets.push(entry.line.title());
        self.device.send(touch(point, how)).await
    }

    async fn tap_entry(&mut self, screen: &Screen, entry: &Entry, how: &Tap) -> Outcome {
        let did = format!("{} {}", if how.long { "held" } else { "tapped" }, self.name(entry));
        self.press(screen, entry, how).await?;
        let after = self.settle(screen).await;
        Ok(self.report(did, Some(screen), &after, Some(entry.line.handle)))
    }

    /// Points in the screen's pixels, from pairs of numbers.
    pub(super) fn points(&self, numbers: &[u32], space: PointSpace) -> Outcome<Vec<Point>> {
        let unseen = || Fault::bad_arguments("No screenshot has been taken", "Take one, or use the screen's pixels");
        let scale = if space == PointSpace::Screen { 1 } else { self.memory.picture_scale.ok_or_else(unseen)? };
        if numbers.iter().any(|number| number.saturating_mul(scale) > LARGEST_COORDINATE) {
            return Err(Fault::bad_arguments("A point is off the screen", "Give each coordinate as its own number"));
        }
        let side = |number: u32| f64::from(number * scale + scale / 2);
        Ok(numbers.chunks_exact(2).map(|pair| Point { x: side(pair[0]), y: side(pair[1]) }).collect())
    }

    pub(super) async fn tap(&mut self, asked: &Tap) -> Outcome {
        match (asked.index, &asked.text, asked.point.len()) {
            (Some(index), None, 0) => {
                let screen = self.look_before().await?;
                let entry = self.entry(&screen, index)?;
                self.tap_entry(&screen, entry, asked).await
            }
            (None, Some(text), 0) if !text.trim().is_empty() => {
                let screen = self.look_before().await?;
                let screen = self.scroll_to(screen, text, Way::Down, None, MOST_SCROLLS).await?;
                let entry = self.only(screen.fitting(text), &cited(text))?;
                self.tap_entry(&screen, entry, asked).await
            }
            (None, None, 2) => {
                let point = self.points(&asked.point, asked.space)?[0];
                let (screen, is_read) = self.look_or_feel().await?;
                self.vet_point(&screen, point).await?;
                let under = screen.under(point).into_iter().next().filter(|_| is_read);
                self.targets.extend(under.map(|entry| entry.line.title()));
                let on = under.map(|entry| format!(", on {}", self.name(entry))).unwrap_or_default();
                self.device.send(touch(point, asked)).await?;
                let did = format!("{} {:?}{on}", if asked.long { "held" } else { "tapped" }, pixels(point));
                Ok(self.conclude(did, &screen, is_read).await)
            }
            _ => Err(Fault::bad_arguments("A tap takes one target", "Give `index`, `text`, or `point` as [x, y]")),
        }
    }

    /// Reports on input for which the screen may not have been read.
    pub(super) async fn conclude(
        &mut self,
        did: String,
        before: &Arc<Screen>,
        is_read: bool,
    ) -> tabclaw_protocol::Reply {
        let after = if is_read { self.settle(before).await } else { self.glance().await };
        self.report(did, is_read.then_some(before), &after, None)
    }

    fn only<'s>(&mut self, found: Vec<&'s Entry>, what: &str) -> Outcome<&'s Entry> {
        match found[..] {
            [one] => Ok(one),
            [] => Err(Fault::new(
                FaultKind::NotFound,
                format!("Nothing fits {what}"),
                "Read the screen, and tap by index",
            )),
            _ => {
                let in_row = |entry: &Entry| entry.line.row.as_ref().map(|row| format!(" by {}", cited(&row.texts[0])));
                let names = found.iter().take(8).map(|it| self.name(it) + &in_row(it).unwrap_or_default());
                let cause = format!("{} things fit {what}: {}", found.len(), Vec::from_iter(names).join(", "));
                Err(Fault::new(FaultKind::Unusable, cause, "Nothing was pressed. Tap one by its index"))
            }
        }
    }

    pub(super) async fn send_message(&mut self) -> Outcome {
        let screen = self.look_before().await?;
        let sends = |entry: &&Entry| {
            let Control { label, hints, .. } = screen.control_of(entry);
            let words = Text::new(if label.chars().any(char::is_alphabetic) { &label } else { &hints });
            words.word_count() <= 3 && words.says("submits_message")
        };
        let buttons = screen.entries.iter().filter(|entry| entry.line.role == "button");
        let entry = self.only(buttons.filter(sends).collect(), "a Send button")?;
        let reply = self.tap_entry(&screen, entry, &Tap::default()).await?;
        let cause = format!("{} was pressed, and nothing came of it", self.name(entry));
        if reply.data["hasEffect"] == false {
            return Err(Fault::new(FaultKind::NotKept, cause, "Check that the message is in its field"));
        }
        Ok(reply)
    }
}
