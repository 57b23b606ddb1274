//! The gate in front of input. Whatever could press something passes here, so no tool can pay unasked.

use serde_json::json;
use tabclaw_engine::geometry::Point;
use tabclaw_engine::stakes::{Control, stake_of};
use tabclaw_engine::walls::is_captcha_address;
use tabclaw_protocol::consent::Stake;
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Fault, FaultKind};

use crate::world::World;
use crate::{Outcome, Page};

/// A page that changes its terms each time they are approved is not followed for ever.
const MOST_APPROVALS: usize = 3;

/// A part of some input that may set a control off.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Trigger {
    Point(Point),
    /// Enter, a space, or the letter of an access key.
    Key {
        key: String,
        is_chord: bool,
    },
}

impl Trigger {
    /// `modifiers` are the debugger's bits, of which Alt is 1 and Shift 8.
    pub fn of_key(key: &str, modifiers: u8) -> Option<Self> {
        let key = match key {
            "Enter" | "\r" | "\n" => "Enter".into(),
            " " => " ".into(),
            letter if modifiers & 1 != 0 && letter.chars().count() == 1 => letter.to_lowercase(),
            _ => return None,
        };
        Some(Self::Key { key, is_chord: modifiers & !8 != 0 })
    }
}

pub(crate) fn captcha() -> Fault {
    Fault::new(
        FaultKind::Refused,
        "CAPTCHA_BLOCKED: that is a captcha, which is for the person to solve, so nothing was done to it",
        "Hand the tab over with chrome_request_human_intervention",
    )
}

/// The stakes that the person has approved for one press.
#[derive(Default)]
pub(crate) struct Approved(Vec<Stake>);

impl Page {
    /// True if the gate was asked. That may have taken long, so the page must then be looked at again.
    pub(crate) async fn approve(&self, world: &World, controls: &[Control], approved: &mut Approved) -> Outcome<bool> {
        let frame = self.tab.live().frames.get(&world.frame).and_then(|frame| frame.injected.clone());
        self.approve_at(frame.map(|document| document.url), controls, approved).await
    }

    async fn approve_at(
        &self,
        frame_url: Option<String>,
        controls: &[Control],
        approved: &mut Approved,
    ) -> Outcome<bool> {
        if frame_url.as_deref().is_some_and(is_captcha_address) || controls.iter().any(Control::is_captcha) {
            return Err(captcha());
        }
        let stakes = controls.iter().filter_map(stake_of);
        let Some(stake) = stakes.filter(|it| !approved.0.contains(it)).max_by_key(|it| it.deed.waits_by_default())
        else {
            return Ok(false);
        };
        if approved.0.len() >= MOST_APPROVALS {
            let cause = "What the press would do keeps changing, so nothing was pressed";
            return Err(Fault::new(FaultKind::Stale, cause, "Read the page again"));
        }
        let urls = [self.tab.url()].into_iter().chain(frame_url).collect();
        self.is_held.set(true);
        self.unless_stopped(self.caller.admit(Question::Press { urls, stake: stake.clone() })).await??;
        self.is_held.set(false);
        self.approved.set(Some(stake.deed));
        approved.0.push(stake);
        Ok(true)
    }

    /// For what is not in a document: a native dialog, a request, a tool of the page's.
    pub(crate) async fn approve_elsewhere(&self, control: Control, url: Option<String>) -> Outcome<()> {
        self.approve_at(url, &[control], &mut Approved::default()).await.map(drop)
    }

    pub(crate) async fn vet(&self, trigger: &Trigger) -> Outcome<()> {
        let mut approved = Approved::default();
        loop {
            let (world, controls) = match trigger {
                Trigger::Point(point) => {
                    let Some((world, id)) = self.element_under(*point).await? else { return Ok(()) };
                    let control: Option<Control> = self.call(&world, "pressFacts", json!({ "id": id })).await?;
                    (world, Vec::from_iter(control))
                }
                Trigger::Key { key, is_chord } => {
                    let world = self.focused_world().await?;
                    let controls = self.call(&world, "keyFacts", json!({ "key": key, "isChord": is_chord })).await?;
                    (world, controls)
                }
            };
            if !self.approve(&world, &controls, &mut approved).await? {
                return Ok(());
            }
        }
    }
}
