//! Asks the page script several things in one command, ahead of the code that will want the answers.
//!
//! Each command costs about a millisecond in three processes, which is most of what a quick action takes. Whoever
//! asks later must ask exactly the same, and next: any other command, input or wait drops what was foreseen.

use serde_json::{Value, json};
use tabclaw_protocol::FaultKind;

use crate::world::World;
use crate::{Outcome, Page};

/// An answer is not kept through a wait for the gate or the person.
const FRESH_MS: f64 = 50.0;

/// An operation of the page script, and its request.
pub(crate) type Query = (&'static str, Value);

#[derive(Default)]
pub(crate) struct Foresight {
    document: u32,
    /// When the first answer was taken, which its asker does at once.
    since: Option<f64>,
    answers: Vec<(Query, String)>,
}

impl Page {
    /// The queries run in order, and must do no harm if their answers go unused. The page may stop short.
    pub(crate) async fn foresee(&self, world: &World, queries: Vec<Query>) -> Outcome<()> {
        let text = self.call_for_text(world, "inTurn", json!(queries)).await?;
        let answers = queries.into_iter().zip(text.lines().map(str::to_owned)).collect();
        self.foresight.replace(Foresight { document: world.document, since: None, answers });
        Ok(())
    }

    /// Does nothing unless `document` is the top one, and stays so.
    pub(crate) async fn foresee_in_top(&self, document: u32, queries: Vec<Query>) -> Outcome<()> {
        let foreseen = async {
            let top = self.top().await?;
            if top.document == document { self.foresee(&top, queries).await } else { Ok(()) }
        };
        foreseen.await.or_else(|fault| if fault.kind == FaultKind::Stale { Ok(()) } else { Err(fault) })
    }

    pub(crate) fn foreseen(&self, world: &World, operation: &str, request: &Value) -> Option<String> {
        let mut sight = self.foresight.take();
        let at = sight.answers.iter().position(|((known, asked), _)| *known == operation && asked == request)?;
        if sight.document != world.document || self.now() - *sight.since.get_or_insert(self.now()) > FRESH_MS {
            return None;
        }
        let (_, answer) = sight.answers.drain(..=at).next_back()?;
        self.foresight.replace(sight);
        Some(answer)
    }

    pub(crate) fn drop_foresight(&self) {
        self.foresight.take();
    }
}
