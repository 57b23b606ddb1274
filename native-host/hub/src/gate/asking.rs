//! Puts a question to the person: in the extension's window, else through the caller. Silence is a no.

use std::sync::atomic::Ordering;
use std::time::Instant;

use serde_json::json;
use tabclaw_link::{APP_SCHEME, Asking, BrowserKind};
use tabclaw_protocol::consent::{Choice, Grant, Prompt, Wish};
use tabclaw_protocol::{Fault, FaultKind};
use url::Url;

use super::Inquiry;
use crate::audit::Entry;

impl Inquiry {
    pub(super) fn prompt(&self, wish: Wish, url: Option<&Url>) -> Prompt {
        if let Some(app) = url.filter(|url| url.scheme() == APP_SCHEME) {
            let host = format!("app:{}", app.host_str().unwrap_or_default());
            return Prompt { wish, agent: self.agent.clone(), host, url: String::new() };
        }
        let host = url.and_then(Url::host_str).unwrap_or_default().into();
        Prompt { wish, agent: self.agent.clone(), host, url: url.map(Url::to_string).unwrap_or_default() }
    }

    async fn route(&self, prompt: &Prompt) -> Result<Option<Asking>, Fault> {
        if self.caller.unattended {
            return Ok(None);
        }
        let worker = match self.caller.browser.or(self.config.browser) {
            _ if self.is_for_device => self.hub.browsers.with_windows(),
            None | Some(BrowserKind::Personal | BrowserKind::Headed) => {
                Some(self.hub.browser_for(&self.caller, &self.config, &self.session).await?.worker().await?)
            }
            Some(_) => None,
        };
        if let Some(worker) = worker.filter(|worker| worker.has_windows) {
            let in_window = worker.prompt(prompt.clone());
            let Some(asker) = self.attendant.asker.as_ref().filter(|_| self.caller.at_terminal) else {
                return Ok(Some(Box::pin(in_window)));
            };
            let in_terminal = asker(prompt.clone());
            return Ok(Some(Box::pin(async move {
                tokio::select! {
                    choice = in_window => choice,
                    choice = in_terminal => choice,
                }
            })));
        }
        Ok(self.attendant.asker.as_ref().map(|asker| asker(prompt.clone())))
    }

    /// Fails unless the person has chosen one of the prompt's own answers.
    pub(super) async fn ask(&self, prompt: &Prompt) -> Result<Choice, Fault> {
        let (secrets, mut prompt) = (self.hub.secrets.current()?, prompt.clone());
        secrets.scrub(&mut prompt.url);
        if let Wish::Press(stake) = &mut prompt.wish {
            secrets.scrub(&mut stake.control);
        }
        let (outcome, word) = match self.route(&prompt).await? {
            None => (Err(unapproved(&prompt, "there is nobody to ask here")), json!("nobody_to_ask")),
            Some(asking) => {
                (self.attendant.progress)(format!("Asking the person whether to {}", prompt.purpose()));
                let began = Instant::now();
                let choice = tokio::time::timeout(self.config.ask_wait(), asking).await.ok().flatten();
                let took_ms = began.elapsed().as_millis() as u64;
                self.attendant.waited_ms.as_ref().map(|waited| waited.fetch_add(took_ms, Ordering::Relaxed));
                match choice.filter(|choice| prompt.choices().iter().any(|(offered, _)| offered == choice)) {
                    Some(choice) => (Ok(choice), json!(choice)),
                    None => (Err(unapproved(&prompt, "they gave no answer")), json!("unanswered")),
                }
            }
        };
        self.hub.audit.record(Entry {
            agent: self.agent.clone(),
            action: "question".into(),
            targets: vec![prompt.purpose()],
            url: prompt.url,
            outcome: word.as_str().unwrap_or_default().into(),
            ..Entry::default()
        });
        outcome
    }
}

/// How the person can allow it without being asked.
fn remedy(Prompt { wish, host, .. }: &Prompt) -> String {
    let command = match wish {
        Wish::Grant(Grant::Site) => {
            return format!("The person can run `tabclaw allow {host}`, or add `--allow {host}`");
        }
        Wish::Grant(Grant::Script) => format!("allow {host} --script"),
        Wish::Grant(Grant::Credentials) => format!("allow {host} --credentials"),
        Wish::Grant(Grant::History) => "allow --history".into(),
        Wish::Grant(Grant::Bookmarks) => "allow --bookmarks".into(),
        Wish::Grant(Grant::DeviceShell) => "allow --device-shell".into(),
        Wish::Grant(Grant::DeviceFiles) => "allow --device-files".into(),
        Wish::Press(_) => {
            return format!(
                "Nothing was pressed. The person can approve it in a browser with a window or a client that can ask \
                 them, or run `tabclaw approvals off {host}`"
            );
        }
    };
    format!("The person can run `tabclaw {command}`")
}

fn unapproved(prompt: &Prompt, why: &str) -> Fault {
    let cause = format!("A person's approval is needed to {}, and {why}", prompt.purpose());
    Fault::new(FaultKind::Refused, cause, remedy(prompt))
}

pub(super) fn unasked(prompt: &Prompt) -> Fault {
    unapproved(prompt, "they have not given it")
}

pub(super) fn denied(prompt: &Prompt) -> Fault {
    let cause = format!("The person has denied the request to {}", prompt.purpose());
    Fault::new(FaultKind::Refused, cause, "Do not try another way; tell them what is left undone")
}
