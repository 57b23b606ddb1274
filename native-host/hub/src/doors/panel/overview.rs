//! What the hub holds now: browsers, sessions and profiles.

use std::sync::Arc;

use serde_json::{Value, json};
use tabclaw_evidence::store::record::Record;
use tabclaw_evidence::store::{Profile, profile_name};
use tabclaw_link::locked;
use tabclaw_protocol::{Fault, FaultKind, VERSION};

use super::Query;
use crate::Hub;

/// Looking at a profile does not make one.
pub fn profile(hub: &Hub, given: &str) -> Result<Arc<Profile>, Fault> {
    let name = profile_name(given)?;
    if !hub.evidence.store.has(&name) {
        return Err(Fault::new(FaultKind::NotFound, format!("There is no profile {name}"), "/panel-data lists them"));
    }
    hub.evidence_profile(&name)
}

pub fn overview(hub: &Hub, query: &Query) -> Result<Value, Fault> {
    let store = &hub.evidence.store;
    let described = |name: &String| match Record::read(&store.root().join(name)) {
        Ok(Record { url, title, last_used_at, deleted, .. }) => json!({
            "name": name, "url": url, "title": title, "lastUsedAt": last_used_at, "deleted": deleted,
            "capturing": hub.evidence.is_capturing(name),
        }),
        Err(fault) => json!({ "name": name, "unreadable": fault.to_string() }),
    };
    let chosen = Some(query.text("profile")).filter(|name| !name.is_empty());
    Ok(json!({
        "version": VERSION, "browsers": hub.browsers.statuses(), "sessions": sessions(hub),
        "profiles": store.names().iter().map(described).collect::<Value>(),
        "profile": chosen.map(|name| profile(hub, name)).transpose()?.map(|profile| figures(hub, &profile)),
    }))
}

fn figures(hub: &Hub, profile: &Profile) -> Value {
    let (requests, (bytes, most_bytes)) = (profile.summaries(|_| true), profile.folder.fill());
    let is_capturing = hub.evidence.is_capturing(&profile.name);
    json!({
        "name": profile.name, "capturing": is_capturing, "requests": requests.len(),
        "failed": requests.iter().filter(|it| it.failed).count(), "bytes": bytes, "mostBytes": most_bytes,
        "limits": profile.limits(is_capturing),
    })
}

fn sessions(hub: &Hub) -> Value {
    let (browsers, names) = (hub.browsers.all(), locked(&hub.sessions).names());
    let described = |session: &String| {
        let (mut agent, mut tabs) = (None, Vec::new());
        for browser in &browsers {
            let (name, holdings) = (browser.name(), locked(&browser.holdings));
            let held = holdings.of(session);
            agent = agent.or(holdings.agent_of(session).map(str::to_owned));
            let tab = |tab| json!({ "tabId": tab, "browser": name, "url": holdings.url(tab).and_then(plain) });
            tabs.extend(held.opened.into_iter().chain(held.borrowed).map(tab));
        }
        json!({ "name": session, "agent": agent, "tabs": tabs })
    };
    names.iter().map(described).collect()
}

/// Without the parts that may hold a credential.
fn plain(address: &str) -> Option<String> {
    let url = url::Url::parse(address).ok()?;
    let origin = url.origin();
    let path = tabclaw_protocol::text::clipped(url.path(), 200);
    Some(if origin.is_tuple() { origin.ascii_serialization() + &path } else { format!("{}:", url.scheme()) })
}
