//! What a screen shows and what an action caused, in the words that are used for pages.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tabclaw_engine::diff::{Change, describe, diff};
use tabclaw_engine::line::{Handle, Line};
use tabclaw_engine::snapshot::{Options, snapshot};
use tabclaw_engine::words::steady;
use tabclaw_protocol::{Fault, Reply};

use crate::phone::{Need, Phone};
use crate::screen::Screen;

const MOST_CHANGES: usize = 30;
/// How long a sign of loading that an action brought up is waited out.
const LOADING: Duration = Duration::from_secs(5);
/// A real dump takes a second. This keeps a quicker one from spinning.
pub const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

/// What followed some input.
pub enum After {
    Seen(Arc<Screen>),
    /// An app that is not allowed has come to the front.
    Closed(String),
    Unread(Fault),
}

/// The changes between two screens, apart from those of clocks and countdowns.
pub fn changes(before: &Screen, after: &Screen) -> Vec<Change> {
    let ticks = |old: &Line, new: &Line| {
        steady(&old.name) == steady(&new.name)
            && (&old.value, &old.states, &old.notes) == (&new.value, &new.states, &new.notes)
    };
    let mut changes = diff(&before.lines(), &after.lines());
    changes.retain(|change| !matches!(change, Change::Changed { old, new } if old.name != new.name && ticks(old, new)));
    changes
}

pub fn differs(before: &Screen, after: &Screen) -> bool {
    let focus = |screen: &Screen| screen.entries.iter().find(|entry| entry.line.focused).map(|entry| entry.line.handle);
    before.app != after.app || focus(before) != focus(after) || changes(before, after).iter().any(Change::is_visible)
}

/// Whether the same lines stand elsewhere, as after a short scroll.
pub fn has_moved(before: &Screen, after: &Screen) -> bool {
    before.entries.iter().zip(&after.entries).any(|(old, new)| old.line.rect != new.line.rect)
}

impl Phone<'_> {
    /// Looks once at what input has led to. Nobody is asked about another app until a call wants it.
    pub(crate) async fn glance(&mut self) -> After {
        match self.dump().await {
            Ok(screen) if self.ask(Need::OpenApp(screen.app.clone())).await.is_err() => {
                After::Closed(screen.app.clone())
            }
            Ok(screen) => {
                (self.memory.last, self.memory.acted) = (Some(screen.clone()), Some(Instant::now()));
                After::Seen(screen)
            }
            Err(fault) => After::Unread(fault),
        }
    }

    /// A dump waits for a quiet second by itself. An app that has shown nothing by then gets one more.
    pub(crate) async fn settle(&mut self, before: &Screen) -> After {
        let (began, mut is_first) = (Instant::now(), !before.entries.is_empty());
        self.memory.is_at_end = false;
        loop {
            match self.glance().await {
                After::Seen(now)
                    if std::mem::take(&mut is_first) && !differs(before, &now) && !has_moved(before, &now) => {}
                After::Seen(now) if is_loading(before, &now) && began.elapsed() < LOADING => {
                    tokio::time::sleep(BETWEEN_LOOKS).await;
                }
                after => return after,
            }
        }
    }

    /// Some lines of a screen, under its heading.
    pub(crate) fn show(&mut self, screen: &Screen, lines: &[Line], most_lines: Option<u32>) -> Reply {
        let most_lines = most_lines.or(self.settings.most_lines).map(|most| most as usize);
        let options = Options { most_lines, in_order: true, ..Options::default() };
        let shot = snapshot(lines, options, &mut self.memory.registry);
        let elements: Value = shot.shown.iter().map(|(at, index)| lines[*at].data(Some(*index))).collect();
        let mut rows = [vec![screen.heading()], shot.rows].concat();
        rows.extend(
            screen
                .has_role("webview")
                .then(|| "~ android_webview reads the web page here whole, if the app allows it".into()),
        );
        rows.extend(
            screen.entries.is_empty().then(|| "~ the app gives no lines; work from a picture, with points".into()),
        );
        let data = json!({ "app": screen.app, "title": screen.title(), "elements": elements, "cursor": shot.cursor });
        Reply::new(rows.join("\n"), data)
    }

    /// `before` is `None` if the screen was not read before the input.
    pub(crate) fn report(&mut self, did: String, before: Option<&Screen>, after: &After, on: Option<Handle>) -> Reply {
        let (said, mut data) = match after {
            After::Unread(fault) => (
                format!("The input was delivered, and its effect is unknown. {fault}"),
                json!({ "hasEffect": null, "settle": { "settled": false } }),
            ),
            After::Closed(app) => (
                format!(
                    "now in app {app}, which is not allowed, so it was not read; android_read_screen asks the person"
                ),
                json!({ "app": app, "hasEffect": before.map(|before| before.app != *app), "delta": { "isDelta": false } }),
            ),
            After::Seen(now)
                if now.entries.is_empty() && before.is_some_and(|it| it.app == now.app && it.entries.is_empty()) =>
            {
                (
                    "the app gives no lines, so only android_screenshot shows the effect".into(),
                    json!({ "app": now.app, "hasEffect": null }),
                )
            }
            After::Seen(now) => match before.filter(|before| is_same_screen(before, now)) {
                Some(before) => self.difference(before, now, on),
                None => {
                    let Reply { text, mut data, .. } = self.show(now, &now.lines(), None);
                    (data["hasEffect"], data["delta"]) = (json!(before.map(|_| true)), json!({ "isDelta": false }));
                    (format!("now in {text}"), data)
                }
            },
        };
        let is_loading = matches!((before, after), (Some(before), After::Seen(now)) if is_loading(before, now));
        if is_loading {
            data["settle"] = json!({ "settled": false });
        }
        Reply::new(format!("{did}\n{said}{}", if is_loading { "\nstill loading" } else { "" }), data)
    }

    fn difference(&mut self, before: &Screen, now: &Screen, on: Option<Handle>) -> (String, Value) {
        let registry = &mut self.memory.registry;
        let (old, new) = (before.lines(), now.lines());
        old.iter().find(|line| Some(line.handle) == on).inspect(|line| registry.follow_row(line, &old, &new));
        let mut delta = describe(&changes(before, now), MOST_CHANGES, on, registry);
        delta.rows.iter_mut().filter(|row| row.ends_with(DELTA_HINT)).for_each(|row| {
            *row = row.replace(DELTA_HINT, "read the screen");
        });
        let has_effect = differs(before, now) || has_moved(before, now);
        if delta.rows.is_empty() {
            let focused = new.iter().find(|line| line.focused && differs(before, now));
            delta.rows.push(match focused {
                Some(line) => format!("the focus is on {} {}", registry.show(line), line.title()),
                None if has_effect => "the same lines, with another place or focus".into(),
                None => "no change in the screen's lines; a toast or a picture needs android_screenshot".into(),
            });
        }
        (delta.rows.join("\n"), json!({ "app": now.app, "hasEffect": has_effect, "delta": delta.data }))
    }
}

/// What the engine advises for a page.
const DELTA_HINT: &str = "read the page, or pass includeDelta";

fn is_loading(before: &Screen, now: &Screen) -> bool {
    now.has_role("progressbar") && !before.has_role("progressbar") && now.entries.len() <= before.entries.len() + 2
}

/// Otherwise the new screen is shorter to read than the difference.
fn is_same_screen(before: &Screen, now: &Screen) -> bool {
    let stays = |line: &Line| before.entries.iter().any(|old| old.line.handle == line.handle);
    before.app == now.app
        && now.entries.iter().filter(|entry| stays(&entry.line)).count() * 3 >= now.entries.len()
        && before.entries.is_empty() == now.entries.is_empty()
}
