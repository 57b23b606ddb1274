//! Trusted mouse and key events.

use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tabclaw_engine::geometry::Point;
use tabclaw_engine::keys::{Key, MODIFIER_KEYS};
use tabclaw_protocol::{Fault, FaultKind};

use crate::approval::Trigger;
use crate::{Outcome, Page};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Button {
    Left,
    Right,
}

/// Events that are sent together. A mouse move alone waits for the next frame; followed by a press, it does not.
#[derive(Default)]
pub(crate) struct Events {
    commands: Vec<(&'static str, Value)>,
    pointer: Option<Point>,
    pub modifiers: u8,
    /// What must pass the gate before they are sent.
    triggers: Vec<Trigger>,
}

impl Events {
    pub fn holding(modifiers: u8) -> Self {
        Self { modifiers, ..Self::default() }
    }

    fn mouse(mut self, kind: &str, at: Point, more: Value) -> Self {
        let mut event = json!({ "type": kind, "x": at.x, "y": at.y, "modifiers": self.modifiers });
        more.as_object().into_iter().flatten().for_each(|(name, value)| event[name] = value.clone());
        self.commands.push(("Input.dispatchMouseEvent", event));
        if matches!(kind, "mousePressed" | "mouseReleased") && !self.triggers.contains(&Trigger::Point(at)) {
            self.triggers.push(Trigger::Point(at));
        }
        Self { pointer: Some(at), ..self }
    }

    /// For a press whose sender has just put it to the gate.
    pub fn vetted(self) -> Self {
        Self { triggers: Vec::new(), ..self }
    }

    pub fn move_to(self, at: Point) -> Self {
        self.mouse("mouseMoved", at, json!({}))
    }

    pub fn drag_to(self, at: Point) -> Self {
        self.mouse("mouseMoved", at, json!({ "button": "left", "buttons": 1, "force": 0.5 }))
    }

    pub fn press(self, at: Point, button: Button, count: u32) -> Self {
        let (name, bit) = if button == Button::Left { ("left", 1) } else { ("right", 2) };
        self.mouse("mousePressed", at, json!({ "button": name, "buttons": bit, "clickCount": count, "force": 0.5 }))
    }

    pub fn release(self, at: Point, button: Button, count: u32) -> Self {
        let name = if button == Button::Left { "left" } else { "right" };
        self.mouse("mouseReleased", at, json!({ "button": name, "buttons": 0, "clickCount": count }))
    }

    pub fn wheel(self, at: Point, by: Point) -> Self {
        self.mouse("mouseWheel", at, json!({ "deltaX": by.x, "deltaY": by.y }))
    }

    /// One step of an HTML5 drag: `dragEnter`, `dragOver`, `drop` or `dragCancel`.
    pub fn carry(mut self, kind: &str, at: Point, data: &Value) -> Self {
        let event = json!({ "type": kind, "x": at.x, "y": at.y, "data": data, "modifiers": self.modifiers });
        self.commands.push(("Input.dispatchDragEvent", event));
        self
    }

    pub fn insert(mut self, text: &str) -> Self {
        self.commands.extend((!text.is_empty()).then(|| ("Input.insertText", json!({ "text": text }))));
        self
    }

    pub fn key(mut self, key: &Key) -> Self {
        self.triggers.extend(Trigger::of_key(&key.key, key.modifiers));
        let mut push = |kind: &str, (name, code, key_code): (&str, &str, u32), modifiers: u8, more: Value| {
            let mut event = json!({ "type": kind, "key": name, "code": code, "windowsVirtualKeyCode": key_code, "modifiers": modifiers });
            more.as_object().into_iter().flatten().for_each(|(name, value)| event[name] = value.clone());
            self.commands.push(("Input.dispatchKeyEvent", event));
        };
        // Typing a capital needs no Shift event of its own; a chord does.
        let held = MODIFIER_KEYS
            .iter()
            .filter(|(bit, ..)| key.modifiers & bit != 0 && (key.text.is_empty() || key.code == "Enter"));
        let mut down = 0;
        for (bit, name, code, key_code) in held.clone() {
            down |= bit;
            push("rawKeyDown", (name, code, *key_code), down, json!({}));
        }
        let own = (key.key.as_str(), key.code.as_str(), key.key_code);
        let more = json!({ "text": key.text, "unmodifiedText": key.text, "commands": Vec::from_iter(key.command()) });
        push(if key.text.is_empty() { "rawKeyDown" } else { "keyDown" }, own, key.modifiers, more);
        push("keyUp", own, key.modifiers, json!({}));
        for (bit, name, code, key_code) in held.rev() {
            down &= !bit;
            push("keyUp", (name, code, *key_code), down, json!({}));
        }
        self
    }

    pub fn named_key(self, name: &str, modifiers: u8) -> Self {
        self.key(&Key::named(name).unwrap_or_default().holding(modifiers))
    }

    /// A character as a person would type it. One that no key has arrives as it does from an input method.
    pub fn letter(mut self, letter: char) -> Self {
        let key = Key::typing(letter);
        if !key.code.is_empty() {
            return self.key(&key);
        }
        let composing = |kind: &str| {
            ("Input.dispatchKeyEvent", json!({ "type": kind, "key": "Process", "windowsVirtualKeyCode": 229 }))
        };
        self.commands.push(composing("rawKeyDown"));
        self = self.insert(&key.text);
        self.commands.push(composing("keyUp"));
        self
    }
}

impl Page {
    pub(crate) async fn give_way(&self) -> Outcome<()> {
        self.guarded(self.caller.give_way(self.tab.id)).await
    }

    /// Shows a person who is watching the tab where the agent is at work.
    pub(crate) async fn show_cursor(&self, at: Point, may_add: bool) -> Outcome<()> {
        if self.caller.is_watched(self.tab.id) {
            self.tell(&self.top().await?, "moveCursor", json!({ "at": at, "mayAdd": may_add }));
        }
        Ok(())
    }

    /// Sends whatever has happened to the call, and does not wait: a held button must always be let go.
    pub(crate) fn post_input(&self, events: Events) {
        events.commands.into_iter().for_each(|(method, params)| self.post(method, params));
    }

    /// A dialog that opens meanwhile is an effect of the input, not a failure to send it.
    pub(crate) async fn send_input(&self, events: Events) -> Outcome<()> {
        for trigger in &events.triggers {
            self.vet(trigger).await?;
        }
        self.check()?;
        if let Some(pointer) = events.pointer {
            self.tab.memory().pointer = pointer;
            self.show_cursor(pointer, false).await?;
        }
        let sent: Vec<_> =
            events.commands.into_iter().map(|(method, params)| self.tab.debugger.send(None, method, params)).collect();
        match self.answer(try_join_all(sent)).await {
            Err(fault) if fault.kind == FaultKind::Browser => Err(Fault::outcome_unknown(fault.cause)),
            Err(fault) if fault.kind == FaultKind::Timeout => {
                Err(Fault { cause: format!("The input was sent. {}", fault.cause), ..fault })
            }
            Err(fault) if fault.kind != FaultKind::DialogOpen => Err(fault),
            _ => Ok(()),
        }
    }
}
