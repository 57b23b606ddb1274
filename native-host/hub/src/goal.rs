//! `chrome_act_toward_goal`: feeds the loop. Every read and act is an ordinary call, so the gate holds for each.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tabclaw_deciders::{Account, Deciders};
use tabclaw_goal::{Credit, Ending, Next, Run, Status};
use tabclaw_link::{Attendant, Caller, ToolCall};
use tabclaw_protocol::survey::Survey;
use tabclaw_protocol::tools::{Goal, Routing};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::Hub;

pub struct Pursuit<'a> {
    pub hub: &'a Arc<Hub>,
    pub caller: &'a Arc<Caller>,
    pub attendant: &'a Attendant,
    pub label: String,
    pub routing: Routing,
    /// Each of a page's tools then stands for its counterpart.
    pub is_on_device: bool,
}

impl Pursuit<'_> {
    pub async fn pursue(self, asked: Goal) -> Result<Reply, Fault> {
        let (config, secrets) = (self.hub.config.current()?, self.hub.secrets.current()?);
        let variable = |name: &str| {
            let value = self.caller.variable(name).or(config.variables.get(name).map(String::as_str));
            value.filter(|_| !self.caller.without_models).map(Into::into)
        };
        let mut deciders = Deciders::new(variable, self.hub.model_memory.clone());
        let mut run = Run::new(asked, deciders.is_configured())?;
        let waited_ms = Arc::new(AtomicU64::default());
        let deadline = Instant::now() + Duration::from_millis(run.timeout_ms().into());
        let time_left = || {
            (deadline + Duration::from_millis(waited_ms.load(Ordering::Relaxed)))
                .saturating_duration_since(Instant::now())
        };
        let mut survey = self.survey(&run, json!(self.routing.tab_id), &waited_ms).await?;
        let ending: Ending = loop {
            let mut next = run.look(&survey);
            if let Next::Consult(mut situation) = next {
                // What comes from the page has been through the pipeline, which takes secrets out.
                situation.values.iter_mut().chain([&mut situation.goal]).for_each(|text| secrets.scrub(text));
                next = match tokio::time::timeout(time_left(), deciders.advise(&situation)).await {
                    Ok(advice) => run.heed(&survey, advice),
                    Err(_) => break run.break_off(&survey, Status::Timeout, "The model did not answer in time".into()),
                };
            }
            let Next::Act(act) = next else {
                let Next::End(ending) = next else { continue };
                break *ending;
            };
            (self.attendant.progress)(run.progress());
            // An act is never cut short by the goal's time, so that its outcome is known.
            let (tool, arguments) = act.call();
            run.learn(self.call(tool, arguments, json!(survey.tab_id), &waited_ms).await.into());
            survey = match self.survey(&run, json!(survey.tab_id), &waited_ms).await {
                Ok(survey) => survey,
                Err(fault) => {
                    let status = if fault.kind == FaultKind::DialogOpen { Status::Escalate } else { Status::Blocked };
                    let gone = Survey { elements: Vec::new(), ..survey };
                    break run.break_off(&gone, status, fault.to_string().trim_end_matches('.').into());
                }
            };
            if time_left().is_zero() {
                break run.time_out(&survey);
            }
        };
        let account = deciders.account();
        let mut credit = credit(&account, deciders.is_configured() || account.calls > 0);
        if self.caller.without_models {
            credit.why = "built in; it asks no model for this client".into();
        }
        let mut reply = ending.reply(&credit);
        reply.data["jevUsage"] =
            json!({ "calls": account.calls, "inputTokens": account.input_tokens, "estCostUsd": account.est_cost_usd });
        Ok(reply)
    }

    /// Boxed, since the pipeline that it enters is also the one that it is called from.
    pub fn call(
        &self,
        tool: &str,
        mut arguments: Value,
        tab: Value,
        waited_ms: &Arc<AtomicU64>,
    ) -> Pin<Box<dyn Future<Output = Reply> + Send + '_>> {
        let mut tool = tool;
        if self.is_on_device {
            match tabclaw_android::counterpart(tool, &arguments) {
                Ok(counterpart) => (tool, arguments) = counterpart,
                Err(fault) => return Box::pin(std::future::ready(fault.into())),
            }
            arguments.as_object_mut().map(|all| all.remove("tabId"));
            arguments["device"] = json!(self.routing.device);
        } else {
            arguments["tabId"] = tab;
        }
        arguments["sessionId"] = json!(self.routing.session_id);
        let call =
            ToolCall { tool: tool.into(), arguments, label: self.label.clone(), wants_data: true, can_ask: false };
        let attendant = Attendant { waited_ms: Some(waited_ms.clone()), ..self.attendant.clone() };
        Box::pin(self.hub.call(self.caller.clone(), call, attendant))
    }

    async fn survey(&self, run: &Run, tab: Value, waited_ms: &Arc<AtomicU64>) -> Result<Survey, Fault> {
        let reply = self.call("chrome_survey", json!({ "words": run.words() }), tab, waited_ms).await;
        let unreadable = |error| {
            Fault::new(FaultKind::Browser, format!("The page's survey cannot be read: {error}"), "Use chrome_read_dom")
        };
        reply.fault.map_or_else(|| serde_json::from_value(reply.data).map_err(unreadable), Err)
    }
}

fn credit(account: &Account, has_model: bool) -> Credit {
    let why = match (account.engine, &account.detail) {
        (Some(_), Some(detail)) => format!("the built-in engine was not sure; {detail}"),
        (Some(_), None) => "the built-in engine was not sure".into(),
        (None, _) if !has_model && account.fallback_reason.is_none_or(|reason| reason == "no_api_key") => {
            "built in; no model is configured".into()
        }
        (None, Some(detail)) => format!("built in; {detail}"),
        (None, None) => "built in; no model was needed".into(),
    };
    let fallback_reason = account.fallback_reason.or((!has_model).then_some("no_api_key"));
    Credit { engine: account.engine.unwrap_or("heuristic"), fallback_reason, why }
}
