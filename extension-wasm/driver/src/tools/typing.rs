//! Types into a text field or editor as a person would, and checks that the text stuck.

use serde::Deserialize;
use serde_json::json;
use tabclaw_engine::keys::{CONTROL, Key, META, SHIFT};
use tabclaw_engine::typing::has_kept;
use tabclaw_protocol::{Fault, FaultKind};

use super::fill::{Entry, Field, When, not_kept, reading};
use super::pointer::Press;
use crate::action::Action;
use crate::input::Events;
use crate::target::Target;
use crate::{Outcome, Page};

/// Longer text is never typed key by key.
const MOST_KEYS: usize = 200;
/// Numbers up to this long usually go into masks and code boxes.
const LONGEST_CODE: usize = 24;

/// The fields that received the text, each with its part. A row of code boxes moves the focus as it fills.
type Parts = Vec<(u32, String)>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Focus {
    is_taken: bool,
    is_unheard: bool,
}

impl Action<'_> {
    pub(super) async fn type_into(&mut self, target: &Target, field: &Field, entry: Entry<'_>) -> Outcome<String> {
        let page = self.page;
        let is_editor = !matches!(
            field.kind.as_str(),
            "text" | "search" | "email" | "url" | "tel" | "password" | "number" | "textarea"
        );
        let text = entry.text.replace("\r\n", "\n");
        if text.contains('\n') && !is_editor && field.kind != "textarea" {
            let cause = format!("{} takes one line, and the text has several", target.title());
            return Err(Fault::bad_arguments(cause, "Remove the line breaks; pressEnter presses Enter"));
        }
        let aim = page.aim(target.clone(), true).await?;
        self.watch(Some(&aim.target.line), &[&target.world]).await?;
        let count = text.chars().count();
        let is_code = count <= LONGEST_CODE && text.chars().all(|letter| letter.is_ascii_digit());
        let by_keys =
            !is_editor && count <= MOST_KEYS && (is_code || field.most_letters.is_some_and(|most| most < count));
        let can_retry = !by_keys && !entry.append && count <= MOST_KEYS * 10 && (is_editor || count <= MOST_KEYS);
        let mut fault = None;
        let attempts = if can_retry { 2 + usize::from(is_editor) } else { 1 };
        for attempt in 0..attempts {
            let is_retry = attempt > 0;
            let is_unheard = self.prepare(target, field, is_editor, entry.append, text.is_empty() || is_retry).await?;
            let parts = match (is_editor, is_unheard && !is_retry) {
                (true, _) => page.type_in_editor(target, field, &text, attempt).await?,
                (false, true) => {
                    page.send_input(Events::default().insert(&text)).await?;
                    vec![(field.id, text.clone())]
                }
                (false, false) => page.type_in_input(target, field, &text, by_keys || is_retry, entry.append).await?,
            };
            self.record.has_effect = true;
            let expected = expectations(field, parts, entry.append);
            self.settle_before(expected.iter().map(|(id, text)| reading(*id, text, When::Now)).collect()).await?;
            match page.check_parts(target, field, &expected, entry.append).await {
                Err(lost) if lost.kind == FaultKind::NotKept => fault = Some(lost),
                Err(gone) if matches!(gone.kind, FaultKind::Stale | FaultKind::DialogOpen) => {
                    return Ok(format!(
                        "typed into {}; the page moved on before it could be read back",
                        target.title()
                    ));
                }
                Err(other) => return Err(other),
                Ok(()) => {
                    // Picking a suggestion in a search box would start the search.
                    let may_pick =
                        target.line.role == "combobox" && !field.is_search && !entry.press_enter && !entry.submit;
                    let picked = may_pick && self.pick_suggestion(&text).await?;
                    return Ok(format!(
                        "filled {}{}",
                        target.title(),
                        if picked { " and picked that option" } else { "" }
                    ));
                }
            }
        }
        Err(fault.unwrap_or_else(|| not_kept(target, "", "")))
    }

    /// Puts the focus in the field, with the old text selected, deleted or kept.
    /// True if no script of the page listens there, so that the text can go in at once.
    async fn prepare(
        &mut self,
        target: &Target,
        field: &Field,
        is_editor: bool,
        append: bool,
        delete: bool,
    ) -> Outcome<bool> {
        let (page, world) = (self.page, &target.world);
        let focusing = ("focusToType", json!({ "id": field.id, "select": if append { "end" } else { "all" } }));
        let focus = || page.ask::<Focus>(world, focusing.clone());
        let first = focus().await?;
        if !first.is_taken {
            self.press(target.clone().into(), Press::CLICK).await?;
            if !focus().await?.is_taken {
                let cause = format!("{} does not take the focus, so nothing was typed", target.title());
                return Err(Fault::new(
                    FaultKind::Unusable,
                    cause,
                    "Read the page: the click on it may have opened another field",
                ));
            }
        }
        let tasks_done = || page.call::<()>(world, "tasksDone", json!({}));
        if is_editor {
            // Editors keep a selection of their own, which follows the page's a moment later.
            page.next_frames(world, 1).await?;
        }
        if is_editor && !append {
            page.send_input(Events::default().key(&Key::typing('a').holding(if field.is_mac {
                META
            } else {
                CONTROL
            })))
            .await?;
            tasks_done().await?;
        }
        if !append && (delete || (is_editor && !field.value.trim().is_empty())) {
            page.send_input(Events::default().named_key("Backspace", 0)).await?;
            tasks_done().await?;
        }
        Ok(first.is_unheard)
    }
}

/// What each field should hold after typing.
fn expectations(field: &Field, mut parts: Parts, append: bool) -> Parts {
    parts.iter_mut().filter(|(id, _)| append && *id == field.id).for_each(|(_, text)| text.insert_str(0, &field.value));
    parts
}

/// The text in one piece, but for its last character: pages that listen for keys need one.
fn in_bulk(events: Events, text: &str) -> Events {
    match text.char_indices().next_back() {
        Some((at, last)) if last.is_ascii_graphic() || last.is_alphanumeric() => {
            events.insert(&text[..at]).letter(last)
        }
        _ => events.insert(text),
    }
}

impl Page {
    /// Editors differ in how they take line breaks: in the text, pasted, or by Shift+Enter.
    /// Plain Enter is never pressed, since in a chat box it sends.
    async fn type_in_editor(&self, target: &Target, field: &Field, text: &str, attempt: usize) -> Outcome<Parts> {
        if attempt == 1 {
            self.call::<()>(&target.world, "pasteText", json!({ "text": text })).await?;
            return Ok(vec![(field.id, text.into())]);
        }
        let line_by_line = attempt > 1;
        let lines: Vec<&str> = if line_by_line { text.split('\n').collect() } else { vec![text] };
        for (at, line) in lines.into_iter().enumerate() {
            if at > 0 {
                self.send_input(Events::default().named_key("Enter", SHIFT)).await?;
            }
            self.send_input(in_bulk(Events::default(), line)).await?;
        }
        Ok(vec![(field.id, text.into())])
    }

    async fn type_in_input(
        &self,
        target: &Target,
        field: &Field,
        text: &str,
        mut by_keys: bool,
        append: bool,
    ) -> Outcome<Parts> {
        let world = &target.world;
        let mut parts: Parts = vec![(field.id, String::new())];
        for (at, letter) in text.char_indices() {
            let last = parts.len() - 1;
            if at > 0 && !by_keys {
                self.send_input(in_bulk(Events::default(), &text[at..])).await?;
                parts[last].1 += &text[at..];
                break;
            }
            self.send_input(Events::default().letter(letter)).await?;
            parts[last].1.push(letter);
            if at + letter.len_utf8() == text.len() {
                break;
            }
            let when = if by_keys { When::AfterTasks } else { When::AfterScheduled };
            let mut now = self.field(world, parts[last].0, &parts[last].1, when).await?;
            if now.has_focus && now.most_letters == Some(parts[last].1.chars().count()) {
                // The box is full, and the page may move the focus on its next frame.
                self.next_frames(world, 2).await?;
                now = self.field(world, parts[last].0, &parts[last].1, When::AfterTasks).await?;
            }
            // A field that rewrites the first key is a mask, and wants each key by itself.
            by_keys |= (!now.holds_expected && !append || !now.has_focus) && text.chars().count() <= MOST_KEYS;
            match now.focused_id.filter(|_| !now.has_focus) {
                Some(next) => {
                    self.call::<bool>(world, "focusField", json!({ "id": next, "select": "all" })).await?;
                    parts.push((next, String::new()));
                }
                None if !now.has_focus => return Err(not_kept(target, &now.value, ", and lost the focus")),
                None => {}
            }
        }
        Ok(parts)
    }

    async fn check_parts(&self, target: &Target, field: &Field, parts: &Parts, append: bool) -> Outcome<()> {
        for (id, expected) in parts {
            let now = self.field(&target.world, *id, expected, When::Now).await?;
            // An old secret cannot be told, so what is added to it cannot be checked.
            let is_kept =
                now.holds_expected || if now.secret { append } else { has_kept(expected, &now.value, &field.value) };
            if !is_kept {
                let limit = now.most_letters.filter(|most| *most < expected.chars().count());
                return Err(not_kept(
                    target,
                    &now.value,
                    &limit.map(|most| format!(", and holds at most {most} characters")).unwrap_or_default(),
                ));
            }
        }
        Ok(())
    }
}
