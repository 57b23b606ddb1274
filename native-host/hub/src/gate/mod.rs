//! The one gate in front of every tool: pure rules, and the name look-ups that they ask for.

mod reach;
mod rules;

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use reach::Reach;
pub use rules::Rules;
use rules::Verdict;
use tabclaw_link::{HostPattern, locked};
use tabclaw_protocol::Fault;
use tabclaw_protocol::tools::BrowserCall;
use tabclaw_protocol::wire::Question;
use url::Url;

const LOOKUP_WAIT: Duration = Duration::from_secs(3);
const LOOKUP_LIFE: Duration = Duration::from_secs(30);

pub struct Gate {
    hub_port: u16,
    lookups: Mutex<HashMap<String, (Reach, Instant)>>,
}

impl Gate {
    pub fn new(hub_port: u16) -> Self {
        Self { hub_port, lookups: Mutex::default() }
    }

    pub fn rules(&self, allow: Vec<HostPattern>) -> Rules {
        Rules { allow, hub_port: self.hub_port }
    }

    /// Checks the addresses that a call names and writes back their full forms. Returns their origins.
    pub async fn authorise(&self, rules: &Rules, call: &mut BrowserCall) -> Result<Vec<String>, Fault> {
        let mut origins = Vec::new();
        for address in call.addresses_mut() {
            let url = rules::complete(address)?;
            self.check(rules, &url).await?;
            origins.extend(origin(&url));
            *address = url.into();
        }
        Ok(origins)
    }

    pub async fn answer(&self, rules: &Rules, question: &Question) -> Result<(), Fault> {
        let (Question::Visit { url } | Question::Frame { url }) = question;
        // Such a frame holds only what its parent put there.
        let is_inline = url.starts_with("about:srcdoc") || url.starts_with("data:") || url.starts_with("blob:null/");
        // A tab that has not committed a page yet has no address.
        if url.is_empty() || is_inline && matches!(question, Question::Frame { .. }) {
            return Ok(());
        }
        self.check(rules, &rules::parse(url)?).await
    }

    /// The address's origin, if it is known to pass without a look-up.
    pub fn cleared_origin(&self, rules: &Rules, url: &str) -> Option<String> {
        let url = Url::parse(url).ok()?;
        (self.judge(rules, &url) == Verdict::Pass).then(|| origin(&url))?
    }

    async fn check(&self, rules: &Rules, url: &Url) -> Result<(), Fault> {
        let mut verdict = self.judge(rules, url);
        loop {
            verdict = match verdict {
                Verdict::Pass => return Ok(()),
                Verdict::Refuse(fault) => return Err(fault),
                Verdict::Resolve(name) => rules.judge(url, Some(self.look_up(name).await)),
            };
        }
    }

    fn judge(&self, rules: &Rules, url: &Url) -> Verdict {
        let verdict = rules.judge(url, None);
        let Verdict::Resolve(name) = &verdict else { return verdict };
        match locked(&self.lookups).get(name) {
            Some((reach, at)) if at.elapsed() < LOOKUP_LIFE => rules.judge(url, Some(*reach)),
            _ => verdict,
        }
    }

    /// A name that does not resolve here is left to Chrome, which may have a proxy for it.
    async fn look_up(&self, name: String) -> Reach {
        let found = tokio::time::timeout(LOOKUP_WAIT, tokio::net::lookup_host((name.clone(), 0))).await;
        let addresses = found.into_iter().flatten().flatten();
        let reach = addresses.map(|address| Reach::of_address(address.ip())).max().unwrap_or(Reach::Public);
        let mut lookups = locked(&self.lookups);
        lookups.retain(|_, (_, at)| at.elapsed() < LOOKUP_LIFE);
        lookups.insert(name, (reach, Instant::now()));
        reach
    }
}

fn origin(url: &Url) -> Option<String> {
    Some(url.origin()).filter(url::Origin::is_tuple).map(|origin| origin.ascii_serialization())
}

#[cfg(test)]
mod tests {
    use tabclaw_protocol::tools::Navigate;

    use super::*;

    #[tokio::test]
    async fn a_call_is_rewritten_and_a_name_is_judged_by_where_it_leads() {
        let gate = Gate::new(1);
        let rules = gate.rules(vec!["localhost".parse().unwrap()]);
        let go = |url: &str| BrowserCall::Navigate(Navigate { url: Some(url.into()), ..Navigate::default() });
        let mut call = go("LOCALHOST:81/a");
        assert_eq!(gate.authorise(&rules, &mut call).await.unwrap(), ["http://localhost:81"]);
        assert_eq!(call, go("http://localhost:81/a"));

        assert_eq!(gate.look_up("localhost".into()).await, Reach::ThisMachine);
        for (name, reach) in [("near.test", Reach::Private), ("far.test", Reach::Public)] {
            locked(&gate.lookups).insert(name.into(), (reach, Instant::now()));
        }
        assert!(gate.authorise(&rules, &mut go("near.test")).await.unwrap_err().cause.contains("leads to"));
        assert_eq!(gate.cleared_origin(&rules, "https://far.test/a").as_deref(), Some("https://far.test"));
        assert_eq!(gate.cleared_origin(&rules, "https://near.test/"), None);
        assert_eq!(gate.cleared_origin(&rules, "https://unknown.test/"), None);
    }

    #[tokio::test]
    async fn inline_content_passes_only_in_a_frame() {
        let gate = Gate::new(1);
        let (rules, url) = (gate.rules(vec![]), String::from("data:text/html,hello"));
        assert!(gate.answer(&rules, &Question::Frame { url: url.clone() }).await.is_ok());
        assert!(gate.answer(&rules, &Question::Visit { url }).await.is_err());
        assert!(gate.answer(&rules, &Question::Frame { url: "http://localhost/".into() }).await.is_err());
    }
}
