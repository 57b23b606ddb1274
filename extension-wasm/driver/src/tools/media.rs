//! `chrome_media`. It says "playing" or "paused" only after watching the playing time.

use serde_json::{Value, json};
use tabclaw_engine::line::{Handle, Line};
use tabclaw_engine::players::{Playback, button_for, clock_near};
use tabclaw_protocol::structure::Place;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::{Media, MediaAction, ReadStructure};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::pointer::Press;
use super::structure::Reading;
use crate::action::Action;
use crate::effects::Report;
use crate::world::World;
use crate::{Outcome, Page};

const POLL_MS: f64 = 60.0;
/// A time that has not moved for this long stands still.
const STILL_MS: f64 = 400.0;
/// The same for a clock that shows whole seconds.
const CLOCK_STILL_MS: f64 = 1500.0;
/// How long a player may take to appear, and then to load enough to start.
const APPEARING_MS: f64 = 2000.0;
const STARTING_MS: f64 = 8000.0;

/// A look at the page: its main media element, if it has one, and what is around that.
struct Stage {
    reading: Reading,
    main: Option<(World, Playback)>,
    named: Option<Handle>,
    count: usize,
}

impl Stage {
    async fn of(page: &Page, named: Option<Handle>) -> Outcome<Self> {
        let reading = Reading::of(page, &ReadStructure::default()).await?;
        let mut all = Vec::new();
        for world in &reading.view.worlds {
            // A frame may go while it is asked.
            let found: Vec<Playback> = page.call(world, "players", json!({})).await.unwrap_or_default();
            all.extend(found.into_iter().map(|playback| (world.clone(), playback)));
        }
        page.check()?;
        let count = all.len();
        if let Some(place) = named.and_then(|named| reading.place_of(named)) {
            let is_in = |around: Place, (world, it): &(World, Playback)| {
                reading.place_of(world.handle(it.id)).is_some_and(|player| around.holds(player))
            };
            if let Some(around) = place.lineage().find(|around| all.iter().any(|player| is_in(*around, player))) {
                all.retain(|player| is_in(around, player));
            }
        }
        let main = all.into_iter().rev().max_by_key(|(_, playback)| playback.rank());
        Ok(Self { reading, main, named, count })
    }

    fn button(&self, verb: &str) -> Option<Place<'_>> {
        let seen = self.main.as_ref().filter(|(_, it)| it.area > 0.0).map(|(world, it)| world.handle(it.id));
        let near = self.named.or(seen).and_then(|handle| self.reading.place_of(handle));
        button_for(&self.reading.structure, near, verb)
    }

    fn button_line(&self, verb: &str) -> Option<Line> {
        let line = self.reading.line_for(self.button(verb)?);
        line.or_else(|| self.button(verb)?.lineage().take(3).find_map(|it| self.reading.line_for(it))).cloned()
    }

    /// The button of a player that has no media element.
    fn custom(&self) -> Option<Place<'_>> {
        self.button("pause").or_else(|| self.button("play"))
    }

    /// A media element that is idle and out of sight may be a spare one, beside a player that is made by script.
    fn element(&self) -> Option<&(World, Playback)> {
        self.main.as_ref().filter(|(_, it)| it.area > 0.0 || !it.src.is_empty() || self.custom().is_none())
    }
}

/// What watching a player showed.
struct Seen {
    /// None for a player without a media element.
    playback: Option<Playback>,
    /// Whether the time moved. None if no time can be seen.
    moves: Option<bool>,
    time: Option<f64>,
}

/// Watches until the time has moved on twice, which one seek does not do, or has stood for long enough.
async fn watch(page: &Page, stage: &Stage, patience_ms: f64) -> Outcome<Seen> {
    let Some((world, first)) = stage.element() else { return watch_clock(page, stage, patience_ms).await };
    let (mut last, mut steps, began) = (first.clone(), 0, page.now());
    loop {
        let now: Playback = page.call(world, "playback", json!({ "id": first.id })).await?;
        steps += u32::from(now.current_time > last.current_time && !now.paused);
        let has_finished = now.ended && !first.ended && patience_ms > STILL_MS;
        let limit_ms = if now.paused || now.media_error.is_some() { patience_ms.min(STILL_MS) } else { patience_ms };
        if steps >= 2 || has_finished || page.now() - began >= limit_ms + f64::from(steps) * STILL_MS {
            return Ok(Seen {
                moves: Some(steps >= 2 || has_finished),
                time: Some(now.current_time),
                playback: Some(now),
            });
        }
        last = now;
        page.pause(POLL_MS).await?;
    }
}

async fn watch_clock(page: &Page, stage: &Stage, patience_ms: f64) -> Outcome<Seen> {
    let clock = |stage: &Stage| stage.custom().and_then(clock_near);
    let (first, began) = (clock(stage), page.now());
    let mut now = first;
    while now == first && first.is_some() && page.now() - began < patience_ms.max(CLOCK_STILL_MS) {
        page.pause(POLL_MS * 4.0).await?;
        now = clock(&Stage::of(page, stage.named).await?);
    }
    Ok(Seen { playback: None, moves: first.zip(now).map(|(first, now)| now > first), time: now.map(f64::from) })
}

fn clock(seconds: f64) -> String {
    format!("{}:{:02}", seconds as u64 / 60, seconds as u64 % 60)
}

fn report(page: &Page, stage: &Stage, seen: &Seen, method: &str) -> Report {
    let mut data =
        seen.playback.as_ref().map_or(json!({ "type": "custom_player", "currentTime": seen.time }), |it| json!(it));
    let has_ended = seen.playback.as_ref().is_some_and(|it| it.ended);
    let state = match (seen.moves, &seen.playback) {
        (None, _) => "shows no playing time, so whether it plays is unknown",
        _ if has_ended => "has played to its end",
        (Some(true), _) => "is playing",
        (_, Some(it)) if it.media_error.is_some() => "cannot be played",
        (_, Some(it)) if !it.paused => "is waiting for data",
        _ => "is paused",
    };
    let mut row = format!("the {} {state}", seen.playback.as_ref().map_or("player", |it| &it.kind));
    row.extend(seen.time.map(|time| format!(", at {}", clock(time))));
    if let Some(it) = &seen.playback {
        row.extend(it.duration.map(|duration| format!(" of {}", clock(duration))));
        row.extend((it.muted || it.volume == 0.0).then_some(", muted"));
        row.extend(it.media_error.as_ref().map(|why| format!(": {why}")));
    }
    (data["found"], data["method"]) = (json!(true), json!(method));
    data["playing"] = json!(seen.moves.map(|moves| moves && !has_ended));
    let mut report = Report::new(row, data);
    let own = stage.element().and_then(|(world, it)| stage.reading.place_of(world.handle(it.id))).or(stage.custom());
    if let Some(line) = own.and_then(|place| stage.reading.line_for(place)) {
        report.rows.push(page.written(line));
        report.data["index"] = json!(page.show(line));
    }
    let others = stage.count.saturating_sub(1);
    report
        .rows
        .extend((others > 0 && stage.named.is_none()).then(|| format!("~ {others} more on the page; index picks one")));
    report
}

/// Has Chrome treat the frame as clicked in, for a player whose only controls are the browser's own.
async fn start_as_gesture(page: &Page, world: &World, id: u32) -> Outcome<Option<String>> {
    let gesture = json!({ "expression": "0", "uniqueContextId": world.context.unique, "userGesture": true });
    page.send(world.session.as_deref(), "Runtime.evaluate", gesture).await?;
    page.call(world, "startMedia", json!({ "id": id })).await
}

/// Tries the element, then the page's own button, then the element as after a click. Gives the way tried last.
async fn drive(
    action: &mut Action<'_>,
    stage: &mut Stage,
    plays: bool,
    said: &mut Vec<String>,
) -> Outcome<(Seen, &'static str)> {
    let page = action.page;
    let (verb, patience_ms) = if plays { ("play", STARTING_MS) } else { ("pause", STILL_MS) };
    let mut seen =
        watch(page, stage, if stage.element().is_some_and(|(_, it)| it.paused) { 0.0 } else { STILL_MS }).await?;
    let is_done =
        |seen: &Seen| seen.moves == Some(plays) && (plays || seen.playback.as_ref().is_none_or(|it| it.paused));
    if is_done(&seen) {
        return Ok((seen, "none"));
    }
    let (mut method, mut is_refused) = ("none", false);
    if let Some((world, it)) = stage.element().filter(|(_, it)| !it.src.is_empty() || stage.button(verb).is_none()) {
        let refusal: Option<String> =
            page.call(world, if plays { "startMedia" } else { "pauseMedia" }, json!({ "id": it.id })).await?;
        is_refused = refusal.as_deref() == Some("NotAllowedError");
        (seen, method) = (watch(page, stage, if it.src.is_empty() { STILL_MS } else { patience_ms }).await?, "element");
    }
    // A button may be a toggle, so it is not pressed on a player that is only slow.
    let is_loading = plays && seen.playback.as_ref().is_some_and(|it| !it.paused && it.media_error.is_none());
    if let Some(button) = stage.button_line(verb).filter(|_| !is_done(&seen) && !is_loading) {
        said.extend(action.press(page.target_from(&button).await?.into(), Press::CLICK).await?.rows);
        let began = page.now();
        loop {
            *stage = Stage::of(page, stage.named).await?;
            seen = watch(page, stage, if stage.element().is_some() { patience_ms } else { 0.0 }).await?;
            if is_done(&seen) || !plays || page.now() - began > APPEARING_MS {
                break;
            }
            page.pause(POLL_MS * 4.0).await?;
        }
        method = "button";
    }
    if let Some((world, it)) = stage.element().filter(|_| is_refused && !is_done(&seen)) {
        let refusal = start_as_gesture(page, world, it.id).await?;
        said.extend(refusal.map(|name| format!("the browser refused to play it: {}", cited(&name))));
        (seen, method) = (watch(page, stage, patience_ms).await?, "gesture");
    }
    Ok((seen, method))
}

pub async fn media(page: &Page, asked: &Media) -> Outcome<Reply> {
    let named = match asked.index {
        Some(index) => Some(page.target_at(index).await?.line.handle),
        None => None,
    };
    let (mut stage, began) = (Stage::of(page, named).await?, page.now());
    let is_empty = |stage: &Stage| stage.main.is_none() && stage.custom().is_none();
    while is_empty(&stage) && asked.action == MediaAction::Play && page.now() - began < APPEARING_MS {
        page.pause(POLL_MS * 4.0).await?;
        stage = Stage::of(page, named).await?;
    }
    if is_empty(&stage) {
        let mut report = Report::new(
            "no video, audio or play button was found",
            json!({ "found": false, "type": "none", "playing": false }),
        );
        report.rows.extend(stage.reading.unread_rows());
        let fault = Fault::new(FaultKind::NotFound, "There is no player", "Open the page of one video or song");
        return Ok(finished(report, (asked.action != MediaAction::Status).then_some(fault)));
    }
    if asked.action == MediaAction::Status {
        let seen = watch(page, &stage, STILL_MS).await?;
        return Ok(report(page, &stage, &seen, "none").into());
    }
    let (plays, mut action, mut said) = (asked.action == MediaAction::Play, Action::new(page, None), Vec::new());
    let (seen, method) = match drive(&mut action, &mut stage, plays, &mut said).await {
        Ok(done) => done,
        Err(fault) => return action.conclude(Err(fault), false).await,
    };
    let mut report = report(page, &stage, &seen, method);
    report.rows.splice(1..1, said);
    if !action.record.watched.is_empty() {
        report = action.report(report, false).await?;
        report.rows.retain(|row| !row.starts_with("no change"));
    }
    let next = "Read the page for what it asks, such as a sign-in or a payment";
    let fault = match seen.moves {
        None => Some(Fault::new(FaultKind::OutcomeUnknown, "No playing time can be seen", "Take a screenshot")),
        Some(moves) if moves == plays => None,
        Some(true) => Some(Fault::new(
            FaultKind::NotKept,
            "The playing time still advances",
            "Read the page for its own controls",
        )),
        Some(false) => Some(Fault::new(FaultKind::NotKept, "The playing time did not advance", next)),
    };
    Ok(finished(report, fault))
}

fn finished(mut report: Report, fault: Option<Fault>) -> Reply {
    report.rows.extend(fault.as_ref().map(Fault::to_string));
    report.data["ok"] = Value::Bool(fault.is_none());
    Reply { fault, ..report.into() }
}
