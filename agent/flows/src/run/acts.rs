//! The steps that act.

use std::time::Duration;

use serde_json::{Value, json};
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::Run;
use super::seeking::title;
use crate::find::{Fit, Need, is_field};
use crate::{Step, Target, Verb};

/// droidclaw's, for a `wait` that gives no time.
const WAIT_SECONDS: f64 = 2.0;

impl Run<'_> {
    pub(super) async fn take(&mut self, step: &Step) -> Result<(), Fault> {
        let (value, fallback) = (step.value.as_str(), Target::default());
        let target = step.target.as_ref().unwrap_or(&fallback);
        match step.verb {
            Verb::Clipboard | Verb::Paste | Verb::Swipe if self.hands.is_on_device() => self.take_on_device(step).await,
            Verb::OpenUrl => self.navigate(json!({ "url": value })).await,
            Verb::Back => self.navigate(json!({ "action": "back" })).await,
            Verb::CloseTab => self.close_tab().await,
            Verb::Tap => self.press(step, json!({})).await,
            Verb::DoubleTap => self.press(step, json!({ "action": "double_click" })).await,
            Verb::RightTap => self.press(step, json!({ "action": "right_click" })).await,
            Verb::Hover => self.press(step, json!({ "action": "hover" })).await,
            Verb::Longpress => self.press(step, json!({ "action": "drag", "holdMs": 1000, "steps": 2 })).await,
            Verb::Type => self.type_in(value, false).await,
            Verb::Clear => self.type_in("", true).await,
            Verb::Paste => {
                if step.point.is_some() {
                    self.press(step, json!({})).await?;
                }
                self.type_in(&self.clipboard.clone(), false).await
            }
            Verb::Enter => self.act("chrome_keyboard", json!({ "keys": "Enter" })).await.map(drop),
            Verb::Press => self.act("chrome_keyboard", json!({ "keys": value })).await.map(drop),
            Verb::Fill | Verb::Select => {
                self.act_on(target, Need::Field, "chrome_fill_index", json!({ "text": value })).await
            }
            Verb::Check | Verb::Uncheck => {
                self.act_on(
                    target,
                    Need::Toggle,
                    "chrome_fill_index",
                    json!({ "text": (step.verb == Verb::Check).to_string() }),
                )
                .await
            }
            Verb::Upload => self.act_on(target, Need::Press, "chrome_upload_file", json!({ "filePath": value })).await,
            Verb::Scroll | Verb::Swipe => {
                self.act("chrome_smart_scroll", json!({ "direction": direction(step) })).await.map(drop)
            }
            Verb::ScrollTo => self.act("chrome_scroll_until_found", json!({ "query": value })).await.map(drop),
            Verb::Dialog => self.act("chrome_handle_dialog", json!({ "action": value })).await.map(drop),
            Verb::Handoff => self.call("chrome_request_human_intervention", json!({ "reason": value })).await.map(drop),
            Verb::Goal => self.pursue(value).await,
            Verb::Screenshot => self.picture("flow").await.map(|pictures| self.report.pictures.extend(pictures)),
            Verb::Wait => {
                let seconds = value.parse().ok().filter(|it| *it > 0.0 && *it <= 600.0).unwrap_or(WAIT_SECONDS);
                tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
                Ok(())
            }
            Verb::Clipboard => {
                self.clipboard = value.into();
                Ok(())
            }
            Verb::Done => {
                self.notes.extend((!value.is_empty()).then(|| cited(value)));
                Ok(())
            }
            Verb::AssertVisible | Verb::AssertNotVisible => {
                self.assert_shown(target, step.verb == Verb::AssertVisible).await
            }
            Verb::AssertValue => self.assert_value(target, value).await,
            Verb::AssertUrl | Verb::AssertTitle => self.assert_page(value, step.verb == Verb::AssertUrl).await,
            Verb::Extract => match &step.extraction {
                Some(extraction) => self.extract(extraction).await,
                None => Err(Fault::bad_arguments("It names nothing to extract", "Give a name and a source")),
            },
            Verb::LaunchApp | Verb::Launch | Verb::Home | Verb::Keyevent | Verb::Settings | Verb::Shell => {
                self.take_on_device(step).await
            }
        }
    }

    /// Sends input, and goes on in the tab that it opens, if any.
    async fn act(&mut self, tool: &str, arguments: Value) -> Result<Reply, Fault> {
        let reply = self.call(tool, arguments).await?;
        if let Some(refusal) = reply.data["refused"][0].as_str() {
            return Err(Fault::new(
                FaultKind::Refused,
                "The page that it leads to was stopped",
                refusal.trim_end_matches('.'),
            ));
        }
        if let Some(opened) = reply.data["tabHandover"]["tabId"].as_u64() {
            self.openers.extend(self.tab.replace(opened));
            self.call("chrome_switch_tab", json!({ "background": true })).await?;
        }
        Ok(reply)
    }

    async fn navigate(&mut self, arguments: Value) -> Result<(), Fault> {
        let reply = self.call("chrome_navigate", arguments).await?;
        self.tab = reply.data["tabId"].as_u64().or(self.tab);
        let Some(status) = reply.data["status"].as_u64().filter(|status| *status >= 400) else { return Ok(()) };
        let cause = format!("{} answered HTTP {status}", address(reply.data["url"].as_str().unwrap_or_default()));
        // A sign-in page or a challenge often comes with one of these, and the next step may be the handoff.
        if matches!(status, 401 | 403) {
            self.notes.push(cause);
            return Ok(());
        }
        Err(Fault::new(FaultKind::Unreachable, cause, "Check the address"))
    }

    async fn close_tab(&mut self) -> Result<(), Fault> {
        self.call("chrome_close_tabs", json!({ "tabIds": Vec::from_iter(self.tab) })).await?;
        self.tab = self.openers.pop();
        if self.tab.is_some() {
            self.call("chrome_switch_tab", json!({ "background": true })).await?;
        }
        Ok(())
    }

    pub(super) async fn press(&mut self, step: &Step, mut arguments: Value) -> Result<(), Fault> {
        if let Some((x, y)) = step.point {
            arguments["coordinate"] = json!({ "x": x, "y": y });
            if step.verb == Verb::Longpress {
                arguments["end"] = json!({ "coordinate": arguments["coordinate"] });
            }
            return self.act("chrome_interact_index", arguments).await.map(drop);
        }
        self.act_on(&step.target.clone().unwrap_or_default(), Need::Press, "chrome_interact_index", arguments).await
    }

    async fn act_on(&mut self, target: &Target, need: Need, tool: &str, mut arguments: Value) -> Result<(), Fault> {
        loop {
            let (element, fit) = self.seek(target, need).await?;
            arguments["index"] = element.index.into();
            if arguments["action"] == "drag" {
                arguments["end"] = json!({ "index": element.index });
            }
            let is_single = arguments["action"].is_null();
            let is_doubtful = fit == Fit::Inert && need == Need::Press && is_single;
            match self.act(tool, arguments.clone()).await {
                Ok(reply) if is_doubtful && reply.data["hasEffect"] == false => {
                    let cause = format!(
                        "Only {} fits {target}. It is no control, and nothing came of pressing it",
                        title(&element)
                    );
                    return Err(Fault::new(FaultKind::NotFound, cause, "Compare it with the page's lines"));
                }
                Ok(_) => return Ok(()),
                // With each of these, nothing was pressed.
                Err(fault)
                    if is_single
                        && matches!(fault.kind, FaultKind::Stale | FaultKind::Covered | FaultKind::Disabled) =>
                {
                    self.linger(fault).await?;
                }
                // Its options may still be on their way.
                Err(fault) if element.tag == "select" && fault.kind == FaultKind::NotFound => {
                    self.linger(fault).await?
                }
                Err(fault) => return Err(fault),
            }
        }
    }

    /// Through the field that has the focus, so that text such as "Enter" is never taken for a key.
    async fn type_in(&mut self, text: &str, clears: bool) -> Result<(), Fault> {
        loop {
            let page = self.look().await?;
            if let Some(field) = page.elements.iter().find(|it| it.is("focused") && is_field(it)) {
                return self
                    .act("chrome_fill_index", json!({ "index": field.index, "text": text, "clear": clears }))
                    .await
                    .map(drop);
            }
            self.linger(Fault::new(FaultKind::NotFound, "No field has the focus", "Tap one first, or use fill"))
                .await?;
        }
    }

    async fn pursue(&mut self, goal: &str) -> Result<(), Fault> {
        let reply = self.call("chrome_act_toward_goal", json!({ "goal": goal })).await?;
        let (status, reason) =
            (reply.data["status"].as_str().unwrap_or_default(), reply.data["reason"].as_str().unwrap_or_default());
        if status == "done" {
            self.tab = reply.data["tabId"].as_u64().or(self.tab);
            return Ok(());
        }
        let kind = if matches!(status, "paused" | "blocked") { FaultKind::Refused } else { FaultKind::Unusable };
        Err(Fault::new(
            kind,
            format!("The goal ended as {status}: {}", reason.trim_end_matches('.')),
            "Reword it, or write its steps out",
        ))
    }
}

/// A swipe names the finger's way, which is against the scroll's.
fn direction(step: &Step) -> &str {
    match (step.verb, step.value.as_str()) {
        (_, "") | (Verb::Swipe, "up") => "down",
        (Verb::Swipe, "down") => "up",
        (Verb::Swipe, "left") => "right",
        (Verb::Swipe, _) => "left",
        (_, given) => given,
    }
}
