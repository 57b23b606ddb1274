//! `chrome_cdp_execute`.

use serde_json::{Value, json};
use tabclaw_engine::cdp::{check, sets_something};
use tabclaw_protocol::tools::CdpExecute;
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::bulk;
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

/// A raw command sees into every frame of the page's process, so each must be open to agents.
async fn admit_frames(page: &Page) -> Outcome<()> {
    let tree = page.send(None, "Page.getFrameTree", json!({})).await?;
    let mut parents: Vec<&Value> = vec![&tree["frameTree"]];
    while let Some(parent) = parents.pop() {
        for child in parent["childFrames"].as_array().into_iter().flatten() {
            let url = text_of(&child["frame"]["url"]);
            if url.starts_with("http") {
                page.guarded(page.caller.admit(Question::Frame { url })).await?.map_err(|fault| Fault {
                    cause: format!("The page holds a frame that raw commands could read. {}", fault.cause),
                    ..fault
                })?;
            }
            parents.push(child);
        }
    }
    Ok(())
}
