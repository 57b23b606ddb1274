//! One call's dealings with the gate: the addresses that it names, and the questions that come up as it runs.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tabclaw_evidence::recorder::Access as Standing;
use tabclaw_link::{Attendant, Caller, HostPattern, app_url, locked};
use tabclaw_protocol::consent::{Choice, Grant, Stake, Wish};
use tabclaw_protocol::tools::BrowserCall;
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Fault, FaultKind};
use url::Url;

use super::reach::Reach;
use super::rules::{self, Rules, Verdict};
use crate::Hub;
use crate::config::Config;
use crate::policy::{Access, Approvals, Change};

const POLICY_POLL: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Inquiry {
    pub hub: Arc<Hub>,
    pub caller: Arc<Caller>,
    pub attendant: Attendant,
    pub config: Arc<Config>,
    pub session: String,
    pub agent: String,
    /// What the call needs on every site that it touches.
    pub site_grant: Grant,
    /// No browser need be there to ask the person in.
    pub is_for_device: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    MayAsk,
    Quiet,
}

impl Inquiry {
    /// Read afresh each time, so that what the person changes counts for calls that are running.
    pub(super) fn rules(&self) -> Result<Rules, Fault> {
        let allow = [&self.caller.allow[..], &self.config.allow].concat();
        Ok(Rules { allow, hub_port: self.hub.gate.hub_port, policy: self.hub.policy.current()? })
    }

    /// Checks what a call names, and writes back the full forms of its addresses. Returns their origins.
    pub async fn authorise(&self, call: &mut BrowserCall) -> Result<Vec<String>, Fault> {
        if self.caller.unattended && matches!(call, BrowserCall::Handoff(_)) {
            let next = "Do this part yourself, or run it while you are there";
            return Err(Fault::new(FaultKind::Refused, "A person is needed, and this run is unattended", next));
        }
        if let Some(webview) = self.hub.devices.webview_of(&self.session) {
            self.check_app(Grant::Site, &webview.app, Manner::MayAsk).await?;
        }
        if let Some(grant) = call.browser_grant() {
            self.require(grant, None, false, Manner::MayAsk).await?;
        }
        let mut origins = Vec::new();
        for address in call.addresses_mut() {
            let url = rules::complete(address)?;
            self.check(self.site_grant, &url, Manner::MayAsk).await?;
            origins.extend(origin(&url));
            *address = url.into();
        }
        Ok(origins)
    }

    pub async fn answer(&self, question: &Question) -> Result<Value, Fault> {
        match question {
            // A tab that has not committed a page yet has no address.
            Question::Visit { url } | Question::Peek { url } if url.is_empty() => {}
            Question::Visit { url } => self.check(self.site_grant, &rules::parse(url)?, Manner::MayAsk).await?,
            Question::Peek { url } => self.check(self.site_grant, &rules::parse(url)?, Manner::Quiet).await?,
            Question::Credentials { url } => self.demand(Grant::Credentials, url).await?,
            Question::Press { urls, stake } => self.approve(urls, stake).await?,
            Question::Secret { name, origin } => return self.secret(name, origin).await.map(Value::from),
            Question::Denied { urls } => {
                let rules = self.rules()?;
                return Ok(urls.iter().map(|url| json!(self.is_denied(&rules, url))).collect());
            }
        }
        Ok(Value::Null)
    }

    pub async fn demand(&self, grant: Grant, url: &str) -> Result<(), Fault> {
        self.check(grant, &rules::parse(url)?, Manner::MayAsk).await
    }

    fn is_denied(&self, rules: &Rules, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| rules.denies(&url) || self.answered(Grant::Site, Some(&url)) == Some(false))
    }

    /// How a site stands, without asking anybody.
    pub async fn access(&self, url: &str) -> Standing {
        match (self.rules(), rules::parse(url)) {
            (Ok(rules), _) if self.is_denied(&rules, url) => Standing::Denied,
            (Ok(_), Ok(url)) if self.check(Grant::Site, &url, Manner::Quiet).await.is_ok() => Standing::Open,
            (Ok(_), _) => Standing::Unasked,
            (Err(_), _) => Standing::Denied,
        }
    }

    /// The address's origin, if it is known to pass without a look-up or a question.
    pub fn cleared_origin(&self, url: &str) -> Option<String> {
        let (url, rules) = (Url::parse(url).ok()?, self.rules().ok()?);
        let is_open = match self.hub.gate.judge_at_once(&rules, &url) {
            Verdict::Pass => true,
            Verdict::Ask => false,
            Verdict::Refuse(_) | Verdict::Resolve(_) => return None,
        };
        let is_stored = is_open && rules.grants(self.site_grant, Some(&url));
        (is_stored || self.answered(self.site_grant, Some(&url)) == Some(true)).then(|| origin(&url))?
    }

    pub(super) async fn check(&self, grant: Grant, url: &Url, manner: Manner) -> Result<(), Fault> {
        let url = &rules::maker_of(url);
        if let Some(app) = self.bundling_app(url) {
            return self.check_app(grant, &app, manner).await;
        }
        match self.hub.gate.judge(&self.rules()?, url).await {
            Verdict::Refuse(fault) => Err(fault),
            Verdict::Pass if url.scheme() == "about" => Ok(()),
            verdict => self.require(grant, Some(url), verdict == Verdict::Pass, manner).await,
        }
    }

    /// A denial also binds the connection, or a new `sessionId` would get the person asked again.
    fn answered(&self, grant: Grant, url: Option<&Url>) -> Option<bool> {
        let consents = locked(&self.hub.gate.consents);
        let denial = || consents.answer(&self.caller.session, grant, url).filter(|is_allowed| !is_allowed);
        consents.answer(&self.session, grant, url).or_else(denial)
    }

    /// `is_open` says whether the site itself is granted for good.
    pub(super) async fn require(
        &self,
        grant: Grant,
        url: Option<&Url>,
        is_open: bool,
        manner: Manner,
    ) -> Result<(), Fault> {
        let prompt = self.prompt(Wish::Grant(grant), url);
        let settled = || {
            let rules = self.rules()?;
            let is_open = is_open || url.is_none_or(|url| rules.is_open(url));
            let answer = if is_open && rules.grants(grant, url) { Some(true) } else { self.answered(grant, url) };
            answer
                .map_or(Ok(false), |is_allowed| if is_allowed { Ok(true) } else { Err(super::asking::denied(&prompt)) })
        };
        if settled()? {
            return Ok(());
        }
        if manner == Manner::Quiet {
            return Err(super::asking::unasked(&prompt));
        }
        let _turn = self.hub.gate.prompt_queues.turn(self.session.clone()).await;
        if settled()? {
            return Ok(());
        }
        // The person may answer on the command line instead, and what they store there outweighs a click.
        let is_stored = || match url.map(|url| self.rules().map(|rules| rules.denies(url))).transpose()? {
            Some(true) => Err(super::asking::denied(&prompt)),
            _ => settled(),
        };
        let stored = async {
            while !is_stored()? {
                tokio::time::sleep(POLICY_POLL).await;
            }
            Ok(())
        };
        let choice = tokio::select! {
            choice = self.ask(&prompt) => choice?,
            outcome = stored => return outcome,
        };
        is_stored()?;
        let mut consents = locked(&self.hub.gate.consents);
        match choice {
            Choice::Once => consents.record(&self.session, grant, url, true),
            Choice::Deny => {
                [&self.session, &self.caller.session].iter().for_each(|it| consents.record(it, grant, url, false));
                return Err(super::asking::denied(&prompt));
            }
            Choice::Always => {
                let site = url.map(HostPattern::of);
                let opening = site.clone().filter(|_| !is_open).map(|site| {
                    let access = if matches!(site, HostPattern::App(_)) { Access::Allow } else { Access::Public };
                    Change::Access(site, access)
                });
                let further = (grant != Grant::Site).then_some(Change::Grant(site, grant, true));
                self.hub.policy.apply(&Vec::from_iter(opening.into_iter().chain(further)))?;
            }
        }
        Ok(())
    }

    /// The strictest setting among the tab's site and the frame's counts.
    pub(super) async fn approve(&self, urls: &[String], stake: &Stake) -> Result<(), Fault> {
        let policy = self.hub.policy.current()?;
        let urls = urls.iter().filter_map(|url| Url::parse(url).ok()).map(|it| rules::maker_of(&it));
        let urls: Vec<Url> =
            urls.map(|url| self.bundling_app(&url).and_then(|app| app_url(&app)).unwrap_or(url)).collect();
        let waits = |level| level == Approvals::Wide || (level == Approvals::Standard && stake.deed.waits_by_default());
        let levels: Vec<_> = urls.iter().filter(|url| url.has_host()).map(|url| policy.approvals(url)).collect();
        if !levels.iter().copied().chain(levels.is_empty().then_some(Approvals::Standard)).any(waits) {
            return Ok(());
        }
        let prompt = self.prompt(Wish::Press(stake.clone()), urls.first());
        let _turn = self.hub.gate.prompt_queues.turn(self.session.clone()).await;
        if self.ask(&prompt).await? == Choice::Once { Ok(()) } else { Err(super::asking::denied(&prompt)) }
    }

    async fn secret(&self, name: &str, origin: &str) -> Result<String, Fault> {
        let value = self.hub.secrets.current()?.value_for(name, origin)?.to_owned();
        let url = rules::parse(origin)?;
        let reach = match url.host().and_then(|host| Reach::of_host(&host)) {
            _ if url.scheme() == "https" => return Ok(value),
            Some(reach) => reach,
            None => self.hub.gate.look_up(url.host_str().unwrap_or_default().into()).await,
        };
        if reach == Reach::Public {
            let cause = format!("{origin} is not encrypted, so the secret was not typed");
            return Err(Fault::new(FaultKind::Refused, cause, "Open the site's https address"));
        }
        Ok(value)
    }
}

fn origin(url: &Url) -> Option<String> {
    Some(url.origin()).filter(url::Origin::is_tuple).map(|origin| origin.ascii_serialization())
}
