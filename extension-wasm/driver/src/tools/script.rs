//! `chrome_javascript`.

use serde_json::{Value, json};
use tabclaw_protocol::text::{clipped, quoted};
use tabclaw_protocol::tools::Javascript;
use tabclaw_protocol::{Fault, FaultKind, Index, Reply};

use crate::page::ANSWER_MS;
use crate::stuck::Suspects;
use crate::tab::text_of;
use crate::world::{World, navigated};
use crate::{Outcome, Page};

const GROUP: &str = "tabclaw-script";
const FRAME_PATIENCE_MS: u32 = 8000;
const MOST_INDICES: usize = 50;

pub async fn javascript(page: &Page, asked: &Javascript) -> Outcome<Reply> {
    let world = match asked.frame.as_deref().map(str::trim).filter(|frame| !frame.is_empty()) {
        Some(frame) => page.frame_named(frame, asked.timeout_ms.min(FRAME_PATIENCE_MS).into()).await?,
        None => page.top().await?,
    };
    let began = page.now();
    let outcome = run(page, &world, asked).await;
    let group = json!({ "objectGroup": GROUP });
    drop(page.tab.debugger.send(world.session.as_deref(), "Runtime.releaseObjectGroup", group));
    let result = match outcome {
        Err(fault) if fault.kind == FaultKind::DialogOpen => {
            return Ok(Reply::new(format!("The script is waiting. {fault}"), json!({ "requiresDialogAction": true })));
        }
        other => other?,
    };
    let whole = text_of(&result["text"]);
    let end = (0..=whole.len().min(asked.max_output_bytes as usize))
        .rev()
        .find(|at| whole.is_char_boundary(*at))
        .unwrap_or(0);
    let length = result["length"].as_u64().unwrap_or_default() as usize;
    let truncated = end < whole.len() || length > asked.max_output_bytes as usize;
    let mut text = if whole.is_empty() { "\"\"".into() } else { whole[..end].to_owned() };
    if truncated {
        text += &format!("\n~ cut at {end} bytes, of {length} characters; raise maxOutputBytes for more");
    }
    let data = page.caller.wants_data().then(|| {
        json!({ "tabId": page.tab.id, "result": whole[..end], "truncated": truncated, "metrics": { "elapsedMs": page.now() - began } })
    });
    Ok(Reply::new(text, data.unwrap_or_default()))
}

fn thrown(details: &Value) -> Fault {
    let exception = &details["exception"];
    let text = exception["description"].as_str().map_or_else(|| exception["value"].to_string(), str::to_owned);
    Fault::new(
        FaultKind::Script,
        format!("The script failed: {}", quoted(&clipped(&text, 1000))),
        "Correct it; what it did before failing stays done",
    )
}

async fn run(page: &Page, world: &World, asked: &Javascript) -> Outcome<Value> {
    let main = page.tab.live().frames.get(&world.frame).and_then(|frame| frame.main.clone()).ok_or_else(navigated)?;
    let session = world.session.as_deref();
    let compile = |source: String| {
        page.send(
            session,
            "Runtime.evaluate",
            json!({ "expression": source, "uniqueContextId": main.unique, "objectGroup": GROUP }),
        )
    };
    // Defining the function runs nothing, so trying the code as an expression first is safe.
    let mut script = compile(format!("async (mcp) => ({}\n)", asked.code.trim_end().trim_end_matches(';'))).await?;
    if script["exceptionDetails"].is_object() {
        script = compile(format!("async (mcp) => {{{}\n}}", asked.code)).await?;
    }
    if script["exceptionDetails"].is_object() {
        return Err(thrown(&script["exceptionDetails"]));
    }
    let (indices, elements) = named_elements(page, world, main.id, &asked.code).await;
    let mut arguments = vec![
        json!({ "objectId": script["result"]["objectId"] }),
        json!({ "value": asked.max_output_bytes }),
        json!({ "value": indices }),
    ];
    arguments.extend(elements);
    let call = json!({
        "functionDeclaration": page.tab.scripts.script_runner,
        "uniqueContextId": main.unique,
        "arguments": arguments,
        "awaitPromise": true,
        "returnByValue": true,
    });
    page.runs_own_script.set(true);
    let ended =
        page.within(asked.timeout_ms.into(), page.tab.debugger.send(session, "Runtime.callFunctionOn", call)).await;
    page.runs_own_script.set(false);
    match ended {
        Ok(Some(Ok(answer))) if answer["exceptionDetails"].is_object() => Err(thrown(&answer["exceptionDetails"])),
        Ok(Some(Ok(mut answer))) => Ok(answer["result"]["value"].take()),
        Ok(Some(Err(_))) => Err(page
            .check()
            .err()
            .unwrap_or_else(|| Fault::outcome_unknown("the page was replaced while the script ran"))),
        Err(fault) if fault.kind == FaultKind::DialogOpen => Err(fault),
        stopped => {
            let is_stuck = page.tab.stop_stuck(ANSWER_MS, Suspects::Any).await.is_some();
            let fate = if is_stuck { "was stopped" } else { "is still waiting for something" };
            let cause = format!("The script did not finish within {} ms, and {fate}", asked.timeout_ms);
            Err(stopped.err().unwrap_or(Fault::new(FaultKind::Timeout, cause, "Raise timeoutMs if it needs longer")))
        }
    }
}

/// The elements behind the indices that the code hands to `mcp` helpers, as the page's own world sees them.
async fn named_elements(page: &Page, world: &World, context: u64, code: &str) -> (Vec<String>, Vec<Value>) {
    let (mut indices, mut elements) = (Vec::new(), Vec::new());
    let arguments = code
        .split("mcp.")
        .skip(1)
        .filter_map(|call| call.split_once('(')?.1.split(')').next())
        .flat_map(|list| list.split(','));
    for index in arguments
        .filter_map(|argument| Index::from_value(&argument.trim().trim_matches(['"', '\'']).into()))
        .take(MOST_INDICES)
    {
        let resolved = async {
            let target = page.target_at(index).await.ok().filter(|target| target.world.document == world.document)?;
            let node = page
                .send(
                    world.session.as_deref(),
                    "DOM.describeNode",
                    json!({ "objectId": page.object_of(world, target.id()).await.ok()? }),
                )
                .await
                .ok()?;
            let request = json!({ "backendNodeId": node["node"]["backendNodeId"], "executionContextId": context, "objectGroup": GROUP });
            page.send(world.session.as_deref(), "DOM.resolveNode", request).await.ok()
        };
        if let Some(resolved) = resolved.await {
            indices.push(index.0.to_string());
            elements.push(json!({ "objectId": resolved["object"]["objectId"] }));
        }
    }
    (indices, elements)
}
