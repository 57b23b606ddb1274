//! `tabclaw watch`.

use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use serde_json::{Value, json};
use tabclaw_link::toolset::{Calling, Tools};
use tabclaw_link::{Caller, Client, Home, ToolCall};
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::address;
use tabclaw_schedule::channels::{Channels, Message, Recipient, outbox};
use tabclaw_schedule::now;
use tabclaw_schedule::watch::{Status, Watch};

use crate::arguments::BrowserOptions;
use crate::output::{complain, exit_code, say};
use crate::schedule::{deliver, plain, seconds};

#[derive(Args)]
pub struct WatchOptions {
    /// The page; naming it allows its host for this command
    url: String,
    /// Watch only what matches this CSS selector
    #[arg(long, value_name = "CSS")]
    selector: Option<String>,
    /// Leave out what matches this CSS selector; may be repeated
    #[arg(long, value_name = "CSS")]
    ignore: Vec<String>,
    /// Report every change of the text, clocks and adverts too
    #[arg(long)]
    exact: bool,
    /// Go on checking, with this pause: 30s, 15m, 2h or 1d
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub every: Option<u32>,
    /// Send each change to this channel; may be repeated
    #[arg(long, value_name = "CHANNEL", value_delimiter = ',')]
    pub notify: Vec<String>,
    /// Keep a memory of the page apart from that of other watches
    #[arg(long, value_name = "NAME")]
    pub name: Option<String>,
    /// Print a line of JSON for each check
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    browser: BrowserOptions,
}

struct Hub(Client);

impl Tools for Hub {
    fn call<'a>(&'a self, tool: &'a str, arguments: Value) -> Calling<'a> {
        let call = ToolCall { tool: tool.into(), arguments, wants_data: true, ..ToolCall::default() };
        Box::pin(self.0.call_with(call, crate::terminal::attendant()))
    }
}

pub async fn run(home: Home, options: WatchOptions) -> Result<ExitCode, Fault> {
    let WatchOptions { url, selector, ignore, exact, every, notify, name, json: is_json, browser } = options;
    notify.iter().try_for_each(|name| Channels::load(&home)?.get(name).map(drop))?;
    let (recipients, mut caller) = (Vec::from_iter(notify.iter().map(Recipient::from)), browser.caller());
    caller.allow.extend(crate::demo::host_of(&url));
    let viewer = json!([caller.browser, caller.profile, caller.cdp]).to_string();
    let watch = Watch { url, selector, ignore, exact, name, viewer };
    let (mut is_first, mut was_failing) = (true, false);
    loop {
        // A session for each check, so that no tab and no managed browser is kept during the pause.
        let hub = Hub(Client::new(home.clone(), Caller { session: Caller::new_session(), ..caller.clone() }));
        let outcome = watch.check(&home, &hub).await;
        let (mut result, text) = match &outcome {
            Ok(check) => (json!(check), check.reply.clone()),
            Err(fault) => {
                (json!({ "url": watch.url, "status": "failed", "error": fault.to_string() }), fault.to_string())
            }
        };
        let success = outcome.is_ok();
        (result["success"], result["reply"]) = (json!(success), json!(text));
        let has_changed = outcome.as_ref().is_ok_and(|check| check.status == Status::Changed);
        let is_news = has_changed || success == was_failing;
        if is_json {
            say(&result);
        } else if !success {
            complain(plain(&text));
        } else if is_news || is_first {
            say(plain(&text));
        }
        if is_news {
            let word = if has_changed {
                "changed"
            } else if success {
                "no change"
            } else {
                "failed"
            };
            let title = format!("{}: {word}", watch.name.clone().unwrap_or_else(|| address(&watch.url)));
            outbox::post(&home, &recipients, &Message { title, text, success, time: now(), result })?;
        }
        if let Ok(check) = &outcome {
            watch.remember(&home, check)?;
        }
        close_tabs(hub, outcome.as_ref().err()).await;
        deliver(&home, &notify, false).await?;
        match (every, outcome) {
            (_, Err(fault)) if every.is_none() || exit_code(&fault) != ExitCode::FAILURE => {
                return Ok(exit_code(&fault));
            }
            (None, _) => return Ok(ExitCode::SUCCESS),
            (Some(pause), _) => tokio::time::sleep(Duration::from_secs(pause.into())).await,
        }
        (is_first, was_failing) = (false, !success);
    }
}

async fn close_tabs(hub: Hub, fault: Option<&Fault>) {
    if fault.is_none_or(|fault| fault.kind != tabclaw_protocol::FaultKind::NoBrowser) {
        hub.call("chrome_close_tabs", json!({ "allManagedGroups": true })).await;
    }
}
