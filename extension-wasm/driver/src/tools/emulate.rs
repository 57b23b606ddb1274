//! `chrome_emulate`.

use std::collections::HashSet;

use serde_json::{Value, json};
use tabclaw_engine::emulation::{LOCATION, Setting, VIEWPORT, plan};
use tabclaw_protocol::tools::Emulate;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::tab::PlaceScript;
use crate::{Outcome, Page};

/// `place_source` is `main-world/place.js`.
pub async fn emulate(page: &Page, asked: &Emulate, place_source: &str) -> Outcome<Reply> {
    let settings = plan(asked)?;
    // Going offline leads to Chrome's error page, and there must be a way back from it.
    let is_readable = match page.top().await {
        Err(fault) if fault.kind == FaultKind::Unreachable => false,
        top => top.map(|_| true)?,
    };
    for setting in &settings {
        apply(page, setting, place_source).await?;
    }
    if is_readable && !settings.is_empty() {
        page.next_frames(&page.top().await?, 2).await?;
    }
    let on = &page.tab.memory().recordings;
    let in_force = || on.settings.iter().filter_map(|setting| Some((setting.topic, setting.value.clone()?)));
    let mut rows: Vec<String> = in_force().map(|(topic, value)| format!("{topic} {value}")).collect();
    rows.extend(rows.is_empty().then(|| "nothing is emulated".into()));
    if !on.raw_settings.is_empty() {
        rows.push(format!("~ raw commands may still apply until chrome_detach_tab: {}", on.raw_settings.join(", ")));
    }
    if settings.iter().any(|setting| setting.topic == "userAgent" && setting.value.is_some()) {
        rows.push("~ reload for the server to see this user agent".into());
    }
    Ok(Reply::new(rows.join("\n"), json!({ "tabId": page.tab.id, "emulating": in_force().collect::<Value>() })))
}

/// For other tools, so that their viewport too is listed, kept and reset.
pub(super) async fn set_viewport(page: &Page, size: String, metrics: Value) -> Outcome<()> {
    let touch = json!({ "enabled": false });
    let commands = vec![("Emulation.setDeviceMetricsOverride", metrics), ("Emulation.setTouchEmulationEnabled", touch)];
    apply(page, &Setting { topic: VIEWPORT, value: Some(size), commands }, "").await
}

async fn apply(page: &Page, setting: &Setting, place_source: &str) -> Outcome<()> {
    for (method, params) in &setting.commands {
        page.send(None, method, params.clone()).await.map_err(|fault| match fault.kind {
            FaultKind::Browser => Fault::bad_arguments(
                format!("{} was not set. {}", setting.topic, fault.cause),
                "Correct it; chrome_emulate without arguments lists what is in force",
            ),
            _ => fault,
        })?;
    }
    let sessions: HashSet<String> = page.tab.live().frames.values().filter_map(|frame| frame.session.clone()).collect();
    sessions.iter().for_each(|session| page.tab.apply_in_frame(Some(session), setting));
    {
        let settings = &mut page.tab.memory().recordings.settings;
        settings.retain(|earlier| earlier.topic != setting.topic);
        settings.extend(setting.value.is_some().then(|| setting.clone()));
    }
    if setting.topic == LOCATION {
        page.tab.remove_place_script();
    }
    // An extension cannot grant the location permission for one tab, so the page's own functions are stood in for.
    if let (LOCATION, Some(_), [(_, place)]) = (setting.topic, &setting.value, &setting.commands[..]) {
        let script = |place: &Value| format!("(() => {{{place_source}\ntellPlace({place});}})()");
        let source = json!({ "source": script(place) });
        let identifier = page.send(None, "Page.addScriptToEvaluateOnNewDocument", source).await?["identifier"].take();
        page.tab.memory().recordings.place_script = Some(PlaceScript { identifier, undo: script(&Value::Null) });
        page.tab.run_in_frames(&script(place));
    }
    Ok(())
}
