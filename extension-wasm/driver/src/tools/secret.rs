//! Types a stored secret. Its value goes straight to the field's own document, wherever the focus may have gone.

use serde_json::json;
use tabclaw_engine::typing::{Piece, pieces};
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Fault, FaultKind};

use super::fill::{Entry, Field};
use crate::Outcome;
use crate::action::Action;
use crate::input::Events;
use crate::target::Target;

pub(crate) fn names_secret(text: &str) -> bool {
    pieces(text).iter().any(|piece| matches!(piece, Piece::Secret(_)))
}

pub(crate) fn only_in_fields() -> Fault {
    Fault::bad_arguments("A secret goes only into a text field, so nothing was typed", "Use chrome_fill_index on one")
}

impl Action<'_> {
    pub(super) async fn type_secret(&mut self, target: &Target, field: &Field, entry: Entry<'_>) -> Outcome<String> {
        let (page, world) = (self.page, &target.world);
        let frame = page.tab.live().frames.get(&world.frame).and_then(|frame| frame.injected.clone());
        let origin = frame.map(|document| document.origin).unwrap_or_default();
        let mut text = String::new();
        for piece in pieces(entry.text) {
            match piece {
                Piece::Text(part) => text += part,
                Piece::Secret(name) => {
                    let question = Question::Secret { name: name.into(), origin: origin.clone() };
                    let value = page.guarded(page.caller.ask(question)).await??;
                    text += value.as_str().unwrap_or_default();
                }
            }
        }
        let aim = page.aim(target.clone(), true).await?;
        self.watch(Some(&aim.target.line), &[world]).await?;
        let request = json!({ "id": field.id, "text": text, "append": entry.append });
        if !page.call::<bool>(world, "insertSecret", request).await? {
            let cause = format!("{} did not keep the secret", target.title());
            return Err(Fault::new(
                FaultKind::NotKept,
                cause,
                "Hand the tab to the person with chrome_request_human_intervention",
            ));
        }
        // Some forms look at a field only when a key comes up.
        page.send_input(Events::default().named_key("End", 0)).await?;
        self.record.has_effect = true;
        self.settle().await?;
        Ok(format!("filled {} with a secret", target.title()))
    }
}
