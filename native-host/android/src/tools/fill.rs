//! `android_type`: sets a field, a switch or a dropdown, and reads it back.

use std::sync::Arc;

use serde_json::json;
use tabclaw_engine::typing::{Choice, Piece, as_switch, choose, has_kept, pieces};
use tabclaw_engine::words::counted;
use tabclaw_protocol::android::Tap;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind, Index, Reply};

use super::Outcome;
use crate::adb::Command;
use crate::report::After;
use crate::screen::{Entry, Screen};
use crate::{Need, Phone};

const LONGEST_TEXT: usize = 10_000;
/// Some versions show nothing of a password, so this much is deleted.
const LONGEST_PASSWORD: usize = 64;

fn failed(mut reply: Reply, cause: String, next: &str) -> Reply {
    let fault = Fault::new(FaultKind::NotKept, cause, next);
    reply.text = format!("{fault}\n{}", reply.text.split_once('\n').unwrap_or_default().1);
    Reply { fault: Some(fault), ..reply }
}

/// The same control on a later screen. Typing may have changed its name, and a keyboard its place.
fn again<'s>(after: &'s After, entry: &Entry) -> Option<(&'s Screen, &'s Entry)> {
    let After::Seen(now) = after else { return None };
    let alike = || now.entries.iter().filter(|it| it.line.role == entry.line.role);
    let same = alike().find(|it| it.line.handle == entry.line.handle);
    Some((now, same.or_else(|| alike().find(|it| it.line.rect == entry.line.rect))?))
}

/// A dump writes what XML cannot hold as a dot or a question mark, and on some versions each half of an emoji too.
fn reads_as(typed: &str, shown: &str) -> bool {
    let is_unwritable = |unit: u16| matches!(unit, 0..=8 | 11 | 12 | 14..=31 | 0x7f..=0x9f | 0xd800..=0xdfff | 0xfdd0..=0xfddf | 0xfffe..);
    let [typed, shown] = [typed, shown].map(|text| Vec::from_iter(text.encode_utf16()));
    let agree = |(typed, shown): (&u16, &u16)| typed == shown || is_unwritable(*typed) && matches!(*shown, 0x2e | 0x3f);
    typed.len() == shown.len() && typed.iter().zip(&shown).all(agree)
}

impl Phone<'_> {
    /// The screen on which a field has the focus. Keys that went elsewhere could press something.
    pub(super) async fn focus(&mut self, screen: &Arc<Screen>, field: &Entry) -> Outcome<Arc<Screen>> {
        if !field.line.takes_text() {
            let cause = format!("{} takes no text", self.name(field));
            return Err(Fault::new(FaultKind::Unusable, cause, "Tap it if it opens a field; swipe a slider"));
        }
        if field.line.focused && !field.line.has_state("disabled") {
            return Ok(screen.clone());
        }
        self.press(screen, field, &Tap::default()).await?;
        let now = self.look().await?;
        // A search bar may open a screen with the real field. Another field of the same screen is a miss.
        let stays = now.entries.iter().any(|it| it.line.handle == field.line.handle && !it.line.focused);
        if now.app != screen.app || now.focused_field().is_none() || stays {
            let cause = format!("{} did not take the focus when it was tapped, so nothing was typed", self.name(field));
            return Err(Fault::new(FaultKind::Unusable, cause, "Read the screen; it may have opened a picker"));
        }
        Ok(now)
    }

    pub(super) fn field<'s>(&mut self, screen: &'s Screen, index: Option<Index>) -> Outcome<&'s Entry> {
        let unfocused = || Fault::new(FaultKind::NotFound, "No field has the focus", "Give the field's index");
        index.map_or_else(|| screen.focused_field().ok_or_else(unfocused), |index| self.entry(screen, index))
    }

    pub(super) async fn fill(&mut self, index: Option<Index>, text: &str, clears: bool) -> Outcome {
        let screen = self.look_before().await?;
        let entry = self.field(&screen, index)?;
        if entry.line.is_toggle() {
            return self.set_toggle(&screen, entry, text).await;
        } else if entry.line.role == "combobox" {
            return self.select(&screen, entry, text).await;
        }
        let (mut whole, mut is_secret) = (String::new(), false);
        for piece in pieces(text) {
            match piece {
                Piece::Text(text) => whole += text,
                Piece::Secret(name) => {
                    whole += &self.ask(Need::Secret { app: screen.app.clone(), name: name.into() }).await?;
                    is_secret = true;
                }
            }
        }
        self.type_into(&screen, entry, &whole, clears, is_secret).await
    }

    pub(super) async fn type_into(
        &mut self,
        screen: &Arc<Screen>,
        entry: &Entry,
        text: &str,
        clears: bool,
        is_secret: bool,
    ) -> Outcome {
        if text.chars().count() > LONGEST_TEXT {
            let cause = format!("The text has more than {LONGEST_TEXT} characters");
            return Err(Fault::new(FaultKind::TooLarge, cause, "Type it in parts, with clear: false"));
        }
        let is_password = entry.line.attributes.get("type") == Some("password");
        let (name, route) = (self.name(entry), self.route(text, is_secret || is_password).await?);
        let ready = self.focus(screen, entry).await?;
        let field = self.field(&ready, None)?;
        let (old, may_be_hint) = ready.content(field);
        self.targets.extend(entry.line.focused.then(|| entry.line.title()));
        match old.encode_utf16().count() {
            0 if clears && is_password && may_be_hint => self.erase(LONGEST_PASSWORD).await?,
            0 => {}
            letters if clears => self.erase(letters.min(LONGEST_TEXT)).await?,
            _ => self.move_to_end().await?,
        }
        let place = (ready.app.clone(), field.line.handle.element);
        if is_secret {
            self.memory.private_fields.insert(place.clone());
        }
        self.enter(text, route).await?;
        if clears && !is_secret {
            self.memory.private_fields.remove(&place);
        }

        self.memory.is_at_end = false;
        let after = self.glance().await;
        let Some((now, field)) = again(&after, field) else {
            let did = format!("typed into {name}, which could not be read back");
            return Ok(self.report(did, Some(screen), &after, None));
        };
        let (shown, wanted) = (now.content(field).0, if clears { text.into() } else { format!("{old}{text}") });
        let is_dots = is_password && shown.chars().all(|letter| "•*●".contains(letter));
        let count = |text: &str| text.encode_utf16().count();
        let fits = |wanted: &str| if is_dots { count(wanted) == count(shown) } else { reads_as(wanted, shown) };
        let remark = match () {
            () if fits(&wanted) || may_be_hint && fits(text) => Some(""),
            () if is_password && shown.is_empty() && may_be_hint => {
                Some("; this version does not show whether it stuck")
            }
            () if wanted.is_empty() && may_be_hint => Some("; what it still shows may be its hint"),
            () if has_kept(&wanted, shown, old) || may_be_hint && has_kept(text, shown, old) => {
                Some("; the app has reformatted it")
            }
            () => None,
        };
        let mut reply = self.report(
            format!("filled {name}{}", remark.unwrap_or_default()),
            Some(screen),
            &after,
            Some(entry.line.handle),
        );
        reply.data["committed"] = json!(remark.is_some());
        if remark.is_some() {
            return Ok(reply);
        }
        let cause = format!(
            "{name} did not keep the text: it holds {} of the {} wanted, or others",
            counted(shown.chars().count(), "character"),
            wanted.chars().count()
        );
        Ok(failed(reply, cause, "Check the field's limits, and the keyboard's autocorrection"))
    }

    async fn set_toggle(&mut self, screen: &Screen, entry: &Entry, text: &str) -> Outcome {
        let name = self.name(entry);
        let wanted = as_switch(text)
            .ok_or_else(|| Fault::bad_arguments(format!("{name} is on or off"), "Give true or false"))?;
        let state = if wanted { "on" } else { "off" };
        if entry.line.has_state("checked") == wanted {
            let data = json!({ "app": screen.app, "hasEffect": false, "committed": true });
            return Ok(Reply::new(format!("{name} is {state} already"), data));
        }
        self.press(screen, entry, &Tap::default()).await?;
        let after = self.settle(screen).await;
        let is_set = again(&after, entry).map(|(_, now)| now.line.has_state("checked") == wanted);
        let did = if is_set.is_some() {
            format!("turned {state} {name}")
        } else {
            format!("tapped {name}, which could not be read back")
        };
        let mut reply = self.report(did, Some(screen), &after, Some(entry.line.handle));
        reply.data["committed"] = json!(is_set == Some(true));
        Ok(if is_set == Some(false) {
            failed(reply, format!("{name} did not turn {state}"), "Read the screen")
        } else {
            reply
        })
    }

    async fn select(&mut self, screen: &Screen, entry: &Entry, wanted: &str) -> Outcome {
        let name = self.name(entry);
        self.press(screen, entry, &Tap::default()).await?;
        let list = self.look().await?;
        if list.entries.iter().any(|it| it.line.handle == entry.line.handle) {
            return Err(Fault::new(FaultKind::Unusable, format!("{name} did not open a list"), "Read the screen"));
        }
        let list = self.scroll_to(list, wanted, Default::default(), None, 10).await?;
        let options = Vec::from_iter(list.entries.iter().filter(|it| it.line.is_interactive()));
        let Choice::One(at) = choose(&Vec::from_iter(options.iter().map(|it| (&*it.line.name, ""))), wanted) else {
            self.device.send(Command::new("input keyevent 4")).await?;
            let names = Vec::from_iter(options.iter().take(20).map(|it| cited(&it.line.name))).join(", ");
            let cause = format!("No one option of {name} is {}", cited(wanted));
            return Err(Fault::new(FaultKind::NotFound, cause, format!("Choose from {names}")));
        };
        self.press(&list, options[at], &Tap::default()).await?;
        let (after, chosen) = (self.settle(&list).await, &options[at].line.name);
        let is_set = again(&after, entry).map(|(_, now)| now.line.value.as_ref().is_some_and(|it| chosen.contains(it)));
        let mut reply = self.report(format!("chose {} in {name}", cited(chosen)), Some(screen), &after, None);
        reply.data["committed"] = json!(is_set == Some(true));
        Ok(if is_set == Some(false) {
            failed(reply, format!("{name} did not keep {}", cited(chosen)), "Read the screen")
        } else {
            reply
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_dump_cannot_write_may_differ() {
        assert!(reads_as("a🌱\u{1}", "a🌱.") && reads_as("a🌱", "a.."));
        assert!(!reads_as("aé", "a?") && !reads_as("a🌱", "a") && !reads_as("a\nb", "a b"));
    }
}
