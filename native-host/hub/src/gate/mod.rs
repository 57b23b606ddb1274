//! The one gate in front of every tool: pure rules, the name look-ups that they ask for, and the person's answers.

mod apps;
mod asking;
mod consents;
mod inquiry;
mod reach;
mod rules;

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use consents::Consents;
pub use inquiry::Inquiry;
use reach::Reach;
use rules::{Rules, Verdict};
use tabclaw_link::locked;
use url::Url;

use crate::queues::Queues;

const LOOKUP_WAIT: Duration = Duration::from_secs(3);
const LOOKUP_LIFE: Duration = Duration::from_secs(30);

pub struct Gate {
    hub_port: u16,
    lookups: Mutex<HashMap<String, (Reach, Instant)>>,
    pub consents: Mutex<Consents>,
    /// A session asks the person one thing at a time.
    prompt_queues: Queues<String>,
}

impl Gate {
    pub fn new(hub_port: u16) -> Self {
        Self { hub_port, lookups: Mutex::default(), consents: Mutex::default(), prompt_queues: Queues::new() }
    }

    /// Never [`Verdict::Resolve`].
    async fn judge(&self, rules: &Rules, url: &Url) -> Verdict {
        match self.judge_at_once(rules, url) {
            Verdict::Resolve(name) => rules.judge(url, Some(self.look_up(name).await)),
            verdict => verdict,
        }
    }

    fn judge_at_once(&self, rules: &Rules, url: &Url) -> Verdict {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_name_is_judged_by_where_it_leads() {
        let (gate, rules) = (Gate::new(1), Rules::default());
        assert_eq!(gate.look_up("localhost".into()).await, Reach::ThisMachine);
        for (name, reach) in [("near.test", Reach::Private), ("far.test", Reach::Public)] {
            locked(&gate.lookups).insert(name.into(), (reach, Instant::now()));
        }
        let judge = |url: &str| gate.judge_at_once(&rules, &url.parse().unwrap());
        assert!(matches!(judge("https://near.test/"), Verdict::Refuse(fault) if fault.cause.contains("leads to")));
        assert_eq!(judge("https://far.test/"), Verdict::Ask);
        assert_eq!(judge("https://unknown.test/"), Verdict::Resolve("unknown.test".into()));
    }
}
