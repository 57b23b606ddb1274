//! Waits for a page that is loading, until it has something to read.

use std::pin::pin;

use futures_util::future::{Either, select};
use serde::Deserialize;
use serde_json::json;
use tabclaw_protocol::text::address;
use tabclaw_protocol::{Fault, FaultKind};

use crate::tab::{Live, Stage};
use crate::{Outcome, Page};

/// How long a page that asked to leave is given to start doing so.
const DEPARTURE_MS: f64 = 300.0;
/// Once a page has content, its pictures, frames and requests get this long.
const GRACE_MS: f64 = 1200.0;
/// A page that is still blank is given this long for its scripts to fill it.
const BLANK_MS: f64 = 5000.0;
/// A blank page with no request under way is given this long for its timers.
const IDLE_BLANK_MS: f64 = 1000.0;
/// A page that never stops arriving is read as far as it has come.
const PARSING_MS: f64 = 8000.0;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Arrival {
    has_content: bool,
    is_reading: bool,
    /// It has fields or frames, and so may hold a captcha or a sign-in form.
    pub may_be_wall: bool,
    pub title: String,
    pub url: String,
    pub still_loading: bool,
}

impl Page {
    /// Waits out a navigation that is under way, and any that the new page starts at once.
    pub(crate) async fn await_page(&self, most_ms: f64) -> Outcome<Arrival> {
        let deadline = self.own_time() + most_ms;
        loop {
            self.await_departure(deadline - self.own_time()).await?;
            let commits = self.tab.live().commits;
            match self.await_content(deadline).await {
                Err(fault) if fault.kind == FaultKind::Stale && self.own_time() < deadline => self.pause(5.0).await?,
                Ok(_)
                    if (self.tab.live().commits != commits || self.tab.live().stage < Stage::Committed)
                        && self.own_time() < deadline => {}
                other => return other,
            }
        }
    }

    /// Waits until a navigation has either brought a new document or come to nothing.
    pub(crate) async fn await_departure(&self, most_ms: f64) -> Outcome<()> {
        let stage = self.tab.live().stage;
        if let Stage::Asked(at) = stage
            && !self.wait_until(at + DEPARTURE_MS - self.now(), |live| live.stage != stage).await?
        {
            self.tab.live_mut().stage = Stage::Loaded;
        }
        if !self.wait_until(most_ms, |live| live.stage != Stage::Fetching).await? {
            return Err(self.give_up_fetching(most_ms));
        }
        Ok(())
    }

    /// `None` if a navigation began first. Chrome holds back the page's answers during one.
    pub(crate) async fn unless_leaving<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let leaving = self.tab.until(|live| (live.stage == Stage::Fetching).then_some(()));
        match select(pin!(work), pin!(leaving)).await {
            Either::Left((done, _)) => Some(done),
            Either::Right(_) => None,
        }
    }

    pub(crate) fn give_up_fetching(&self, waited_ms: f64) -> Fault {
        self.post("Page.stopLoading", json!({}));
        let live = self.tab.live();
        let url =
            live.network.since(0).rfind(|request| request.kind == "Document").map_or(&live.url, |request| &request.url);
        let cause = format!(
            "{} did not answer within {} s, so loading was stopped",
            address(url),
            (waited_ms / 100.0).round() / 10.0
        );
        Fault::new(FaultKind::Timeout, cause, "Check the address, or try again with a larger timeoutMs")
    }

    async fn await_content(&self, deadline: f64) -> Outcome<Arrival> {
        let commits = self.tab.live().commits;
        let has_left = |live: &Live| live.commits != commits || live.stage < Stage::Committed;
        let world = self.top().await?;
        self.wait_until(PARSING_MS.min(deadline - self.own_time()), |live| {
            live.stage >= Stage::Parsed || has_left(live)
        })
        .await?;
        let parsed_at = self.own_time();
        let is_done = |live: &Live| live.stage == Stage::Loaded && live.network.pending(0, &[]) == 0;
        let mut limit_ms = GRACE_MS;
        loop {
            self.wait_until(deadline.min(parsed_at + limit_ms) - self.own_time(), |live| {
                is_done(live) || has_left(live)
            })
            .await?;
            if has_left(&self.tab.live()) {
                return Ok(Arrival::default());
            }
            // This lets the page handle what has arrived, which may start the next request.
            let arrival: Arrival = self.call(&world, "readiness", json!({ "waitMs": 0 })).await?;
            let is_done = is_done(&self.tab.live()) && !arrival.is_reading;
            limit_ms = match (arrival.has_content, is_done) {
                (true, true) => 0.0,
                (true, false) => GRACE_MS,
                (false, true) => IDLE_BLANK_MS,
                (false, false) => BLANK_MS,
            };
            if self.own_time() >= deadline.min(parsed_at + limit_ms) {
                return Ok(Arrival { still_loading: !is_done, ..arrival });
            }
            if is_done || arrival.is_reading {
                self.next_frames(&world, 2).await?;
            }
        }
    }
}
