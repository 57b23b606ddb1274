//! `chrome_run_flow`: gives a flow its text, and its way through the pipeline.

use serde_json::{Value, json};
use tabclaw_flows::{Calling, Flow, Hands, MAX_BYTES};
use tabclaw_link::typed_file::read_text;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::RunFlow;
use tabclaw_protocol::{Fault, Reply};

use crate::files::unreadable;
use crate::folders::Folders;
use crate::goal::Pursuit;

impl Hands for Pursuit<'_> {
    fn call(&self, tool: &str, arguments: Value) -> Calling<'_> {
        let tab = arguments["tabId"].clone();
        Pursuit::call(self, tool, arguments, tab, &Default::default())
    }

    fn is_on_device(&self) -> bool {
        self.is_on_device
    }

    fn tell(&self, line: String) {
        (self.attendant.progress)(line);
    }
}

impl Pursuit<'_> {
    pub async fn follow(mut self, asked: RunFlow, wants_data: bool) -> Result<Reply, Fault> {
        let text = match (asked.flow, &asked.path) {
            (Some(text), _) => text,
            (None, Some(path)) => {
                let folders =
                    Folders::new(&self.hub.home, self.caller.folder.as_deref(), &self.hub.config.current()?.folders);
                let path = folders.locate(path)?;
                read_text(&path, MAX_BYTES).map_err(|why| unreadable(&path, why))?.unwrap_or_default()
            }
            (None, None) => return Err(Fault::bad_arguments("No flow is given", "Give `path` or `flow`")),
        };
        let file = asked.path.as_deref().unwrap_or("flow");
        let flow = Flow::parse(&text, file)?;
        if asked.check {
            let data = json!({ "name": flow.name, "totalSteps": flow.steps.len() });
            return Ok(Reply::new(format!("{} is valid: {} steps", cited(&flow.name), flow.steps.len()), data));
        }
        let as_text = |(name, value): (String, Value)| match value {
            Value::String(text) => Ok((name, text)),
            Value::Number(_) | Value::Bool(_) => Ok((name, value.to_string())),
            _ => Err(Fault::bad_arguments(format!("The parameter {} is not text", cited(&name)), "Give a string")),
        };
        let values = flow.bind(&asked.params.into_iter().map(as_text).collect::<Result<Vec<_>, _>>()?)?;
        self.is_on_device |= flow.needs_device();
        let tab = self.routing.tab_id.map(|tab| tab.0.into());
        let mut reply = tabclaw_flows::run(flow, &text, file, values, tab, &self).await;
        if let Some(updated) = reply.data["updatedFlow"].as_str().filter(|_| !wants_data) {
            reply.text += &format!("\nThe flow, with what was found again:\n{updated}");
        }
        Ok(reply)
    }
}
