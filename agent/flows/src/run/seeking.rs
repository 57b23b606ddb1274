//! Waiting for a step's target.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabclaw_protocol::survey::{Element, Survey};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use super::Run;
use crate::Target;
use crate::find::{Fit, Found, Need, find, heading_before, name_of, plain};

/// A lesser match counts only after this, since the real target may be on its way.
const GRACE: Duration = Duration::from_millis(400);
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

pub fn title(element: &Element) -> String {
    format!("{} {}", element.role, cited(&element.name))
}

impl Run<'_> {
    /// Pauses before another look, or gives up with `fault`.
    pub(super) async fn linger(&mut self, fault: Fault) -> Result<(), Fault> {
        let waited = self.began.elapsed();
        if waited >= self.timeout {
            return Err(Fault { cause: format!("{}, after {} s", fault.cause, self.timeout.as_secs_f32()), ..fault });
        }
        tokio::time::sleep((waited / 5).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
        Ok(())
    }

    pub(super) async fn read<T: DeserializeOwned>(&mut self, tool: &str, arguments: Value) -> Result<T, Fault> {
        let unreadable =
            |error| Fault::new(FaultKind::Browser, format!("The page cannot be read: {error}"), "Run tabclaw doctor");
        loop {
            match self.call(tool, arguments.clone()).await {
                Ok(reply) => return serde_json::from_value(reply.data).map_err(unreadable),
                Err(fault) if fault.kind == FaultKind::NoTab => {
                    return Err(Fault { next: "Start the flow with openUrl".into(), ..fault });
                }
                Err(fault) if fault.kind == FaultKind::DialogOpen => {
                    return Err(Fault { next: "Answer it with a dialog step".into(), ..fault });
                }
                // The page is being replaced.
                Err(fault) if matches!(fault.kind, FaultKind::Browser | FaultKind::Device | FaultKind::Stale) => {
                    self.linger(fault).await?
                }
                Err(fault) => return Err(fault),
            }
        }
    }

    pub(super) async fn look(&mut self) -> Result<Survey, Fault> {
        self.read("chrome_survey", json!({})).await
    }

    /// A survey covers the area around the viewport. This scrolls to the target's words if they stand only beyond that.
    pub(super) async fn bring_near(&mut self, page: &Survey, target: &Target) -> bool {
        let words = if target.row.is_empty() { &target.text } else { &target.row };
        if self.hands.is_on_device() {
            return !words.is_empty() && self.scroll_near(words).await;
        }
        let is_scrolled = page.elements.first().is_some_and(|first| first.rect[1] < -3000.0);
        if !(page.has_more || is_scrolled) || words.is_empty() {
            return false;
        }
        let found = self.call("chrome_grep", json!({ "query": words, "searchType": "all_dom", "limit": 50 })).await;
        let matches = found.map(|reply| reply.data["matches"].clone()).unwrap_or_default();
        let mut indices = matches.as_array().into_iter().flatten().filter_map(|line| line["index"].as_u64());
        let Some(index) = indices.find(|index| page.elements.iter().all(|near| u64::from(near.index) != *index)) else {
            return false;
        };
        self.call("chrome_interact_index", json!({ "index": index, "action": "hover" })).await.is_ok()
    }

    pub(super) async fn seek(&mut self, target: &Target, need: Need) -> Result<(Element, Fit), Fault> {
        let mut may_travel = true;
        loop {
            let page = self.look().await?;
            let found = find(&page, target, need, self.is_exact);
            let is_patient = self.began.elapsed() < GRACE.min(self.timeout);
            let is_settled = matches!(found, Found::One(_, Fit::Exact) | Found::Several(_));
            if !is_settled && !is_patient && std::mem::take(&mut may_travel) && self.bring_near(&page, target).await {
                continue;
            }
            let fault = match found {
                Found::One(at, _) if page.elements[at].is("disabled") && need != Need::Anything => Fault::new(
                    FaultKind::Disabled,
                    format!("{} is disabled", title(&page.elements[at])),
                    "Check the steps before it",
                ),
                Found::One(at, fit) if fit == Fit::Exact || !is_patient => {
                    self.note_changes(&page, at, fit, target);
                    return Ok((page.elements[at].clone(), fit));
                }
                Found::Several(places) => {
                    let titles = Vec::from_iter(places.iter().take(5).map(|at| title(&page.elements[*at]))).join(", ");
                    let cause = format!("{} things fit {target}: {titles}", places.len());
                    Fault::new(FaultKind::Unusable, cause, "Nothing was pressed. Say which with role or row")
                }
                _ => Fault::new(
                    FaultKind::NotFound,
                    format!("Nothing fits {target}"),
                    "Compare it with the page's lines",
                ),
            };
            self.linger(fault).await?;
        }
    }

    fn note_changes(&mut self, page: &Survey, at: usize, fit: Fit, target: &Target) {
        let (element, heading) = (&page.elements[at], heading_before(page, at));
        let mut renamed = Target::default();
        self.notes.clear();
        match fit {
            Fit::Exact => {}
            Fit::Restyled if !target.role.is_empty() => {
                self.notes.push(format!("found again as {}, the only match", title(element)));
                (renamed.text, renamed.role) = (name_of(page, at).into(), element.role.clone());
            }
            Fit::Restyled => {}
            Fit::Partial | Fit::Inert => self.notes.push(format!("took {}, the only match", title(element))),
        }
        if !target.under.is_empty() && !heading.is_empty() && plain(heading) != plain(&target.under) {
            self.notes.push(format!(
                "found again under {}, the only match; it was under {}",
                cited(heading),
                cited(&target.under)
            ));
            renamed.under = heading.into();
        }
        self.renamed = Some(renamed);
    }
}
