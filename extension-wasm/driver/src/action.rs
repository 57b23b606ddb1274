//! The frame around every action: look before, watch what the input causes, and wait for that.

use futures_util::future::join_all;
use serde_json::json;
use tabclaw_engine::line::{Handle, Line};
use tabclaw_engine::settle::{Activity, DEFAULT_LIMIT_MS, Probe, Verdict, judge};
use tabclaw_protocol::FaultKind;
use tabclaw_protocol::consent::Deed;

use crate::foresight::Query;
use crate::tab::Stage;
use crate::tools::undo::Undoable;
use crate::view::{DEFAULT_MARGIN, Scope, View};
use crate::world::{World, navigated};
use crate::{Happening, Outcome, Page};

/// How long a navigation that an action started may take to reach its server.
const NAVIGATION_MS: f64 = 20_000.0;
/// Before a wait longer than this the page is read, in case what it shows now is gone by the end.
const GLIMPSE_MS: f64 = 150.0;
const MOST_NEW_TABS: usize = 5;

/// What is known of an action so far. A dialog can put it aside for the call that answers it.
#[derive(Default)]
pub(crate) struct Record {
    pub before: Option<View>,
    pub glimpse: Option<View>,
    /// The line that was acted on last.
    pub acted_on: Option<Line>,
    pub url: String,
    pub commits: u32,
    /// The tab's tick when the action began, and when its latest step did.
    pub tick: u64,
    pub step_tick: u64,
    pub watched: Vec<World>,
    pub ambient_requests: Vec<String>,
    pub has_effect: bool,
    pub still_loading: bool,
    pub mutations: u32,
    pub began: f64,
    /// What the person approved before a dialog interrupted the action.
    pub approved: Option<Deed>,
    /// How to take back each step so far.
    pub undo: Vec<Undoable>,
}

pub(crate) struct Action<'a> {
    pub page: &'a Page,
    pub record: Record,
    pub limit_ms: f64,
    /// The page is read as soon as this step has settled.
    pub is_last_step: bool,
    /// What will be asked of the top document before that.
    pub checks: Vec<Query>,
    /// An input is being noted for the trail.
    pub is_in_move: bool,
    pub is_undo: bool,
}

impl<'a> Action<'a> {
    pub fn new(page: &'a Page, limit_ms: Option<u32>) -> Self {
        let (tick, live) = (page.tab.memory().tick(), page.tab.live());
        let record = Record {
            url: live.url.clone(),
            commits: live.commits,
            tick,
            step_tick: tick,
            began: page.now(),
            ..Record::default()
        };
        let limit_ms = limit_ms.map_or(DEFAULT_LIMIT_MS, f64::from);
        Self { page, record, limit_ms, is_last_step: false, checks: Vec::new(), is_in_move: false, is_undo: false }
    }

    pub fn scope() -> Scope {
        Scope::near(DEFAULT_MARGIN)
    }

    pub async fn look_before(&mut self) -> Outcome<()> {
        if self.record.before.is_none() {
            self.record.before = Some(self.page.view(&Self::scope()).await?);
        }
        Ok(())
    }

    /// Call this after scrolling to the target and before sending input. `also` are the documents that the input is for.
    pub async fn watch(&mut self, acted_on: Option<&Line>, also: &[&World]) -> Outcome<()> {
        self.watch_guarding(acted_on, also, None).await
    }

    /// The same, with the press on an element of the top document guarded by the same command.
    pub async fn watch_guarding(
        &mut self,
        acted_on: Option<&Line>,
        also: &[&World],
        pressed: Option<Handle>,
    ) -> Outcome<()> {
        self.look_before().await?;
        let (page, record) = (self.page, &mut self.record);
        let top = page.top().await?;
        if pressed.is_some_and(|pressed| pressed.document != top.document) {
            return Err(navigated());
        }
        let known = record.before.iter().flat_map(|before| &before.worlds);
        let mut worlds: Vec<World> = Vec::new();
        for world in [&top].into_iter().chain(also.iter().copied()).chain(known).filter(|world| page.shows(world)) {
            if worlds.iter().all(|other| other.document != world.document) {
                worlds.push(world.clone());
            }
        }
        let is_fresh = |world: &World| record.watched.iter().all(|other| other.document != world.document);
        let begun: Vec<_> = worlds.iter().map(|world| page.begin_watch(world, is_fresh(world), pressed)).collect();
        record.watched = worlds;
        acted_on.inspect(|line| page.caller.note_target(line.title()));
        record.acted_on = acted_on.cloned().or(record.acted_on.take());
        // Input travels another way than script calls, and could overtake them.
        join_all(begun).await.into_iter().next().transpose()?;
        (record.step_tick, record.has_effect) = (page.tab.memory().tick(), false);
        Ok(())
    }

    /// Waits for what the latest input caused. A dialog ends the wait, and is reported as an effect.
    pub async fn settle(&mut self) -> Outcome<()> {
        self.settle_lingering(0.0).await
    }

    /// The same, for a caller that will then ask `checks`.
    pub async fn settle_before(&mut self, checks: Vec<Query>) -> Outcome<()> {
        self.checks = checks;
        let settled = self.settle().await;
        self.checks.clear();
        settled
    }

    /// The same, having first given the page `linger_ms` to change at all.
    pub async fn settle_lingering(&mut self, linger_ms: f64) -> Outcome<()> {
        match self.await_effects(linger_ms).await {
            Err(fault) if fault.kind == FaultKind::DialogOpen => Ok(()),
            other => other,
        }
    }

    async fn await_effects(&mut self, mut linger_ms: f64) -> Outcome<()> {
        let (page, began, commits) = (self.page, self.page.now(), self.page.tab.live().commits);
        // Frames talk to each other by messages, which take a moment.
        let mut frames = u32::from(self.record.watched.len() > 1);
        let has_left = || page.tab.live().stage < Stage::Committed || page.tab.live().commits != commits;
        loop {
            let probe = if has_left() { None } else { self.probe(frames, std::mem::take(&mut linger_ms)).await? };
            let Some(probe) = probe.filter(|_| !has_left()) else {
                // A download, a refusal or a step within the document leaves the page where it is.
                page.await_departure(NAVIGATION_MS).await?;
                if has_left() || page.now() - began > self.limit_ms {
                    return self.await_navigation().await;
                }
                frames = 1;
                continue;
            };
            self.open_tabs(&probe.opened).await?;
            let record = &mut self.record;
            record.ambient_requests.clone_from(&probe.ambient_requests);
            record.mutations += probe.mutations;
            let (activity, news) = {
                let network = &page.tab.live().network;
                let has_requested =
                    network.since(record.step_tick).any(|request| !record.ambient_requests.contains(&request.url));
                record.has_effect |= probe.mutations > 0 || has_requested || !probe.opened.is_empty();
                let activity = Activity {
                    elapsed_ms: page.now() - began,
                    limit_ms: self.limit_ms,
                    has_effect: record.has_effect,
                    pending_requests: network.pending(record.step_tick, &record.ambient_requests),
                    unanswered_ms: network
                        .unanswered
                        .filter(|(tick, _)| *tick > record.step_tick)
                        .map(|(_, at)| page.now() - at),
                    probe,
                };
                (activity, network.news)
            };
            frames = 0;
            match judge(&activity) {
                Verdict::Frames(count) => frames = count,
                Verdict::Wait(ms) => {
                    let until = page.now() + ms;
                    if ms > GLIMPSE_MS
                        && record.mutations > 0
                        && record.glimpse.is_none()
                        && !activity.probe.timers.is_empty()
                    {
                        record.glimpse = Some(page.view(&Self::scope()).await?);
                    }
                    page.wait_until(until - page.now(), |live| {
                        live.network.news != news || live.stage < Stage::Committed
                    })
                    .await?;
                }
                verdict => {
                    record.still_loading = verdict == Verdict::StillLoading;
                    return Ok(());
                }
            }
        }
    }

    async fn await_navigation(&mut self) -> Outcome<()> {
        self.record.has_effect = true;
        match self.page.await_page(NAVIGATION_MS).await {
            Ok(arrival) => self.record.still_loading = arrival.still_loading,
            // The report says where the tab has ended up.
            Err(fault) if matches!(fault.kind, FaultKind::Unreachable | FaultKind::Refused) => {}
            Err(fault) => return Err(fault),
        }
        Ok(())
    }

    /// `None` if the top document has gone or is going.
    async fn probe(&self, frames: u32, linger_ms: f64) -> Outcome<Option<Probe>> {
        let page = self.page;
        let probing = |frames: u32, linger_ms: f64| ("probe", json!({ "frames": frames, "lingerMs": linger_ms }));
        // Only the top document is trusted to keep time; its frames are asked once it has.
        let probes = async {
            let Some((top, inner)) = self.record.watched.split_first() else { return Vec::new() };
            let first = probing(frames, linger_ms);
            if inner.is_empty() && page.tab.live().network.pending(self.record.step_tick, &[]) == 0 {
                let read = self.is_last_step.then(|| Self::scope().query());
                let queries = [first.clone()].into_iter().chain(self.checks.clone()).chain(read).collect();
                if let Err(fault) = page.foresee(top, queries).await {
                    return vec![Err(fault)];
                }
            }
            let mut answers = vec![page.ask::<Option<Probe>>(top, first).await];
            answers.extend(join_all(inner.iter().map(|world| page.ask(world, probing(0, 0.0)))).await);
            answers
        };
        let Some(answers) = page.unless_leaving(probes).await else { return Ok(None) };
        let mut merged = Probe::default();
        for (at, answer) in answers.into_iter().enumerate() {
            match answer {
                Ok(probe) => merged.merge(probe.unwrap_or_default()),
                Err(fault) if fault.kind == FaultKind::Stale && at == 0 => return page.pause(5.0).await.map(|()| None),
                Err(fault) if fault.kind == FaultKind::Stale => {}
                Err(fault) => return Err(fault),
            }
        }
        Ok(Some(merged))
    }

    async fn open_tabs(&self, urls: &[String]) -> Outcome<()> {
        for url in urls.iter().take(MOST_NEW_TABS) {
            self.page.tab.note(match self.page.guarded(self.page.caller.open_tab(url)).await? {
                Ok(tab) => Happening::NewTab { tab, url: url.clone() },
                Err(fault) => Happening::Refused(fault),
            });
        }
        Ok(())
    }

    /// Waits until no request at all is under way, whoever made it.
    pub async fn await_quiet_network(&mut self, most_ms: u32) -> Outcome<()> {
        if !self.page.tab.has_dialog() {
            self.record.still_loading |=
                !self.page.wait_until(most_ms.into(), |live| live.network.pending(0, &[]) == 0).await?;
        }
        Ok(())
    }
}

impl Drop for Action<'_> {
    fn drop(&mut self) {
        if self.page.tab.has_dialog() {
            self.record.approved = self.page.approved.get();
            self.page.tab.memory().interrupted = Some(std::mem::take(&mut self.record));
        }
        self.record.watched.iter().for_each(|world| self.page.end_watch(world));
    }
}

impl Page {
    fn shows(&self, world: &World) -> bool {
        let live = self.tab.live();
        let shown = live.frames.get(&world.frame).and_then(|frame| frame.injected.as_ref());
        shown.is_some_and(|document| document.key == world.document)
    }

    fn begin_watch<'a>(
        &'a self,
        world: &World,
        fresh: bool,
        pressed: Option<Handle>,
    ) -> impl Future<Output = Outcome<()>> + use<'a> {
        self.tab.intercept_file_choosers(world.session.as_deref());
        let guarded = pressed.filter(|pressed| pressed.document == world.document).map(|pressed| pressed.element);
        self.call(world, "beginWatch", json!({ "fresh": fresh, "guarded": guarded }))
    }

    fn end_watch(&self, world: &World) {
        if self.shows(world) {
            self.tell(world, "endWatch", json!({}));
        }
        self.tab.release_file_choosers(world.session.clone());
    }
}
