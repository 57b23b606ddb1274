//! The person's controls: the popup's requests, and acting on a change of policy.

use std::sync::Arc;

use serde_json::{Value, json};
use tabclaw_link::{HostPattern, ProfileName, locked};
use tabclaw_protocol::consent::{Mode, PopupRequest};
use tabclaw_protocol::wire::ToWorker;
use tabclaw_protocol::{Fault, FaultKind};

use crate::Hub;
use crate::browser::{Browser, Link};
use crate::policy::Change;

const RECENT_ACTIONS: usize = 30;

impl Hub {
    /// Why no call may run now, if that is so.
    pub fn check_mode(&self) -> Result<(), Fault> {
        let word = match self.policy.current()?.mode() {
            Mode::On => return Ok(()),
            Mode::Paused => "paused",
            Mode::Disabled => "disabled",
        };
        let next = "Wait for them; they go on from Tabclaw's popup, or with `tabclaw resume`";
        Err(Fault::new(FaultKind::Refused, format!("The person has {word} Tabclaw"), next))
    }

    pub fn policy_changed(&self, forget: Option<&HostPattern>) -> Result<(), Fault> {
        self.policy.forget();
        self.secrets.forget();
        locked(&self.gate.consents).forget(forget);
        self.policy_changes.send_replace(());
        let mode = self.policy.current()?.mode();
        for browser in self.browsers.all() {
            if let Link::Up(worker) = &*browser.link.borrow() {
                worker.outbox.tell(&ToWorker::Mode { mode });
            }
        }
        Ok(())
    }

    pub async fn serve_popup(self: &Arc<Self>, browser: &Browser, request: PopupRequest) -> Result<Value, Fault> {
        let wrong = |cause| Fault::bad_arguments(cause, "Try again");
        let (change, forget, said) = match request {
            PopupRequest::State {} => return Ok(self.popup_state(browser)),
            PopupRequest::Rename { name } => {
                let name: ProfileName = name.parse().map_err(wrong)?;
                self.rename_profile(&browser.name().parse().map_err(wrong)?, name).await?;
                return Ok(self.popup_state(browser));
            }
            PopupRequest::SetMode { mode } => (Change::Mode(mode), None, format!("mode {}", json!(mode))),
            PopupRequest::RevokeGrant { grant } => {
                (Change::Grant(None, grant, false), None, format!("revoke {}", json!(grant)))
            }
            PopupRequest::RevokeSite { site } => {
                let site: HostPattern = site.parse().map_err(wrong)?;
                (Change::Forget(site.clone()), Some(site.clone()), format!("revoke {site}"))
            }
        };
        self.policy.apply(&[change])?;
        self.audit.record_setting(said.replace('"', ""));
        self.policy_changed(forget.as_ref())?;
        Ok(self.popup_state(browser))
    }

    fn popup_state(&self, browser: &Browser) -> Value {
        let mut state = self.policy.current().map_or_else(|fault| json!({ "damage": fault.cause }), |it| it.data());
        state["profile"] = json!(browser.name());
        state["isManaged"] = json!(browser.is_managed());
        state["sessionSites"] = json!(locked(&self.gate.consents).allowed_hosts());
        state["agents"] =
            locked(&browser.holdings).agents().map(|(name, tabs)| json!({ "name": name, "tabs": tabs })).collect();
        let actions = self.audit.latest(RECENT_ACTIONS);
        state["actions"] = actions.iter().flatten().map(|entry| json!(entry)).collect();
        state["unreadActions"] = json!(actions.into_iter().find_map(Result::err).map(|fault| fault.to_string()));
        state
    }
}
