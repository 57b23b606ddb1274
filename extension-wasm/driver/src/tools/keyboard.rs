//! `chrome_keyboard`.

use serde_json::json;
use tabclaw_engine::keys::{Strokes, strokes};
use tabclaw_engine::walls::is_captcha;
use tabclaw_engine::words::counted;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::{Keyboard, SelectorType};
use tabclaw_protocol::trail::{Input, Move};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::fill::When;
use super::secret::{names_secret, only_in_fields};
use super::undo::Undoable;
use crate::action::Action;
use crate::approval::captcha;
use crate::effects::Report;
use crate::input::Events;
use crate::target::Target;
use crate::{Outcome, Page};

const MOST_STROKES: usize = 5000;

impl Action<'_> {
    /// Sends keys to `target`, or to wherever the focus is.
    pub async fn keys(&mut self, target: Option<Target>, strokes: Strokes, delay_ms: u32) -> Outcome<Report> {
        let noting = self.begin_move(target.as_ref().map(|target| &target.line)).await;
        let mut made = Move::default();
        let outcome = Box::pin(self.send_keys(target, strokes, delay_ms, &mut made)).await;
        self.end_move(noting, made, &outcome).await;
        outcome
    }

    async fn send_keys(
        &mut self,
        target: Option<Target>,
        strokes: Strokes,
        delay_ms: u32,
        made: &mut Move,
    ) -> Outcome<Report> {
        let page = self.page;
        let (said, events): (String, Vec<Events>) = match &strokes {
            Strokes::Keys(keys) => {
                let names: Vec<String> = keys.iter().take(10).map(|key| key.name()).collect();
                (
                    format!("pressed {}", cited(&names.join(" "))),
                    keys.iter().map(|key| Events::default().key(key)).collect(),
                )
            }
            Strokes::Text(text) if names_secret(text) => return Err(only_in_fields()),
            // The text may be a password, so the reply does not repeat it.
            Strokes::Text(text) => {
                let stroke = |letter| {
                    if letter == '\n' {
                        Events::default().named_key("Enter", 0)
                    } else {
                        Events::default().letter(letter)
                    }
                };
                (
                    format!("typed {}", counted(text.chars().count(), "character")),
                    text.chars().take(MOST_STROKES + 1).map(stroke).collect(),
                )
            }
        };
        if events.len() > MOST_STROKES {
            return Err(Fault::new(
                FaultKind::TooLarge,
                format!("There are more than {MOST_STROKES} keys"),
                "Put long text in with chrome_fill_index",
            ));
        }
        let target = match target {
            Some(target) => {
                let target = page.aim(target, true).await?.target;
                self.watch(Some(&target.line), &[&target.world]).await?;
                if !page.call::<bool>(&target.world, "focusField", json!({ "id": target.id() })).await? {
                    let cause = format!("{} does not take the focus, so no key was pressed", target.title());
                    return Err(Fault::new(
                        FaultKind::Unusable,
                        cause,
                        "Click it first, then send the keys without an index",
                    ));
                }
                Some(target)
            }
            None => {
                page.give_way().await?;
                let focused = page.focused_target().await?;
                self.watch(
                    focused.as_ref().map(|target| &target.line),
                    &Vec::from_iter(focused.as_ref().map(|target| &target.world)),
                )
                .await?;
                page.call::<()>(&page.top().await?, "firstFrames", json!({})).await?;
                focused
            }
        };
        if target.as_ref().is_some_and(|target| is_captcha(&target.line)) {
            return Err(captcha());
        }
        *made = move_of(page, target.as_ref(), &strokes).await;
        let count = events.len();
        for (at, stroke) in events.into_iter().enumerate() {
            let sent = async {
                page.pause(if at > 0 { delay_ms.into() } else { 0.0 }).await?;
                page.send_input(stroke).await
            };
            let so_far = if at > 0 { format!("After {at} of {count} keys: ") } else { String::new() };
            sent.await.map_err(|fault| Fault { cause: so_far + &fault.cause, ..fault })?;
        }
        let place = target
            .filter(|target| target.line.role != "generic")
            .map(|target| format!(" in {} {}", page.show(&target.line), target.line.title()));
        self.record.undo.push(Undoable::Never(said.clone()));
        self.settle().await?;
        Ok(Report::new(said + &place.unwrap_or_default(), json!({ "isTrusted": true })))
    }
}

/// Letters are kept only where they are known to go into a field that is not masked.
async fn move_of(page: &Page, target: Option<&Target>, strokes: &Strokes) -> Move {
    let (input, value, letters) = match strokes {
        Strokes::Text(text) => (Input::Type, text.clone(), text.clone()),
        Strokes::Keys(keys) => {
            let names: Vec<String> = keys.iter().map(|key| key.name()).collect();
            let letters = keys.iter().map(|key| if key.key == "Tab" { "\t" } else { &key.text });
            (Input::Keys, names.join(" "), letters.collect())
        }
    };
    let Some(target) = target.filter(|_| !letters.trim().is_empty()) else { return Move::typed(input, &value, false) };
    let field = page.field(&target.world, target.id(), "", When::Now).await;
    let is_masked = field.map_or(true, |field| {
        let leaves: &[char] = if matches!(&*field.kind, "textarea" | "editor") { &['\t'] } else { &['\t', '\r', '\n'] };
        field.secret || letters.trim_end().contains(leaves)
    });
    Move::typed(input, &value, is_masked)
}

pub async fn keyboard(page: &Page, asked: &Keyboard) -> Outcome<Reply> {
    let strokes = strokes(&asked.keys)?;
    let prefix = if asked.selector_type == SelectorType::Xpath { "xpath=" } else { "" };
    let selector = asked.selector.as_ref().map(|selector| format!("{prefix}{selector}"));
    let mut action = Action::new(page, None);
    let done = action.keys(page.target_if_named(asked.index, selector.as_deref()).await?, strokes, asked.delay).await;
    action.conclude(done, asked.include_delta).await
}
