//! `chrome_cdp_execute`.

use serde_json::{Value, json};
use tabclaw_engine::cdp::{check, sets_something};
use tabclaw_engine::geometry::Point;
use tabclaw_protocol::tools::CdpExecute;
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::bulk;
use crate::approval::Trigger;
use crate::page::ANSWER_MS;
use crate::stuck::Suspects;
use crate::tab::text_of;
use crate::world::navigated;
use crate::{Outcome, Page};

pub async fn cdp_execute(page: &Page, asked: &CdpExecute) -> Outcome<Reply> {
    let (world, method) = (page.top().await?, asked.method.as_str());
    let main = page.tab.live().frames.get(&world.frame).and_then(|frame| frame.main.clone()).ok_or_else(navigated)?;
    check(method, &asked.params, main.id)?;
    admit_frames(page).await?;
    if method.starts_with("Input.") {
        vet_input(page, asked).await?;
    }
    let tick = page.tab.memory().tick();
    let sent = page.tab.debugger.send(None, method, asked.params.clone().into());
    let Some(answer) = page.within(asked.timeout_ms.into(), sent).await? else {
        let stopped =
            page.tab.stop_stuck(ANSWER_MS, Suspects::Any).await.map(|_| ", so the running script was stopped");
        let cause = format!("{method} had no answer within {} ms{}", asked.timeout_ms, stopped.unwrap_or_default());
        return Err(Fault::new(FaultKind::Timeout, cause, "Read the page to see how far it got"));
    };
    page.tab.refusal_since(tick)?;
    let result = answer.map_err(|fault| Fault { next: "Check the command's parameters".into(), ..fault })?;
    let raw = &mut page.tab.memory().recordings.raw_settings;
    if sets_something(method) && !raw.contains(&asked.method) {
        raw.push(asked.method.clone());
    }
    let mut reply = Reply::new("", json!({ "tabId": page.tab.id, "method": method }));
    bulk::append(&mut reply, method, &result.to_string());
    reply.data["result"] = result;
    Ok(reply)
}

/// Raw input passes the same gate as any other.
async fn vet_input(page: &Page, asked: &CdpExecute) -> Outcome<()> {
    let params = Value::from(asked.params.clone());
    let modifiers = params["modifiers"].as_u64().unwrap_or_default() as u8;
    let named = ["key", "text", "unmodifiedText"].into_iter().filter_map(|name| params[name].as_str());
    let coded = params["windowsVirtualKeyCode"].as_u64().and_then(|code| char::from_u32(code as u32)).map(String::from);
    let by_code = match params["code"].as_str() {
        Some("Enter" | "NumpadEnter") => Some("Enter"),
        Some("Space") => Some(" "),
        _ => None,
    };
    let keys = named.chain(coded.as_deref()).chain(by_code).filter_map(|key| Trigger::of_key(key, modifiers));
    let places = params["touchPoints"].as_array().into_iter().flatten().chain([&params]);
    let points = places.filter_map(|at| Some(Trigger::Point(Point { x: at["x"].as_f64()?, y: at["y"].as_f64()? })));
    let only_moves = matches!(params["type"].as_str(), Some("mouseMoved" | "mouseWheel"));
    let mut triggers: Vec<Trigger> = keys.chain(points.filter(|_| !only_moves)).collect();
    triggers.dedup();
    // Keys must not go to a frame that is closed.
    page.focused_world().await?;
    for trigger in &triggers {
        page.vet(trigger).await?;
    }
    Ok(())
}

/// A raw command sees into every frame of the page's process, so each must be open to agents.
async fn admit_frames(page: &Page) -> Outcome<()> {
    let tree = page.send(None, "Page.getFrameTree", json!({})).await?;
    let mut parents: Vec<&Value> = vec![&tree["frameTree"]];
    while let Some(parent) = parents.pop() {
        for child in parent["childFrames"].as_array().into_iter().flatten() {
            let url = text_of(&child["frame"]["url"]);
            if url.starts_with("http") {
                page.guarded(page.caller.admit(Question::Peek { url })).await?.map_err(|fault| Fault {
                    cause: format!("The page holds a frame that raw commands could read. {}", fault.cause),
                    ..fault
                })?;
            }
            parents.push(child);
        }
    }
    Ok(())
}
