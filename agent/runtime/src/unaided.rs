//! A goal with no model: the page or app that it names is opened, and the rest goes to the built-in loop.

use std::time::Instant;

use serde_json::{Value, json};
use tabclaw_link::toolset::Tools;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::request::split;
use crate::route::Start;
use crate::tools::Hand;
use crate::{Agent, Outcome, Status, Step};

const NO_PAGE: &str = "With no model, a goal must name its page, like \"on example.com, search for tea\"";
const NO_APP: &str = ", or an installed app, like \"in Settings, turn on Wi-Fi\"";

pub fn no_model(cause: &str) -> Fault {
    let next = "To set a model, give LLM_PROVIDER (such as ollama or openai) and its key, or LLM_API_BASE, LLM_API_KEY \
        and LLM_MODEL_ID, in the environment, .env or agent.toml";
    Fault::new(FaultKind::NotFound, cause, next)
}

fn nowhere(agent: &Agent) -> Outcome {
    no_model(&[NO_PAGE, if agent.device.is_given() { NO_APP } else { "" }].concat()).into()
}

pub async fn pursue(agent: &Agent, hand: &Hand<'_>, goal: &str, start: Start, max_steps: u32) -> Outcome {
    let mut number = 0;
    let mut step = async |tool: &str, arguments: Value| -> Reply {
        let began = Instant::now();
        let reply = hand.call(tool, arguments.clone()).await;
        number += 1;
        let (ok, tool_ms) = (reply.fault.is_none(), began.elapsed().as_millis() as u64);
        let text = reply.text.clone();
        agent.note_step(Step {
            number,
            subagent: None,
            tool: tool.into(),
            arguments,
            ok,
            reply: text,
            model_ms: 0,
            tool_ms,
        });
        reply
    };
    let (opening, looping, rest) = match start {
        Start::App { package, rest } => {
            (Some(("android_open", json!({ "app": package }))), "android_act_toward_goal", rest)
        }
        Start::Screen => (None, "android_act_toward_goal", goal.into()),
        Start::Browser => match split(goal) {
            None => {
                return no_model("The goal names several sites, and with no model only one page can be worked").into();
            }
            Some((None, _)) if !agent.has_tab.get() => return nowhere(agent),
            Some((url, rest)) => {
                (url.map(|url| ("chrome_navigate", json!({ "url": url }))), "chrome_act_toward_goal", rest)
            }
        },
    };
    if let Some((tool, arguments)) = opening {
        let opened = step(tool, arguments).await;
        match opened.fault {
            Some(fault) => return fault.into(),
            None if opened.data["status"].as_u64() >= Some(400) => return Outcome::new(Status::Failed, opened.text),
            None if rest.is_empty() => return Outcome::new(Status::Done, opened.text),
            None => {}
        }
    }
    let reply = step(looping, json!({ "goal": rest, "maxSteps": max_steps })).await;
    let reason = reply.data["reason"].as_str().unwrap_or_default().trim_end_matches('.');
    let status = match (reply.fault, reply.data["status"].as_str()) {
        (Some(fault), _) if fault.kind == FaultKind::NoTab => return nowhere(agent),
        (Some(fault), _) => return fault.into(),
        (_, Some("done")) => return Outcome::new(Status::Done, reply.text),
        (_, Some("paused" | "blocked")) => return Outcome::new(Status::NeedsPerson, reply.text),
        _ if reply.data["steps"][0].is_null() => Status::Failed,
        _ => Status::Partial,
    };
    Outcome {
        answer: reply.text.clone(),
        ..Outcome::stopped(status, no_model(&format!("The built-in loop could not finish: {reason}")))
    }
}
