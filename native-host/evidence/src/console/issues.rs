//! What Chrome's Issues panel lists.

use serde_json::{Value, json};
use tabclaw_protocol::evidence::Issues;
use tabclaw_protocol::probe::{Command, Probe};
use tabclaw_protocol::text::clipped;

use super::digest::{Digest, count};
use crate::json::{Needle, each_text, fields, items, merge, passes, pick, remove};
use crate::recorder::Access;
use crate::redact::Redactor;
use crate::sight::Sight;
use crate::sources::places::Detail;
use crate::sources::shelf::{is_web, spot};
use crate::sources::text::from_one;
use crate::store::journal;
use crate::{Outcome, Study};

const LONGEST_DETAIL: usize = 500;

/// Every web address that an issue names.
pub fn addresses_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(url) if is_web(url) => vec![url],
        _ => items(value).iter().chain(fields(value).map(|(_, field)| field)).flat_map(addresses_in).collect(),
    }
}

/// Takes out Chrome's ids, which no tool takes.
fn without_ids(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|name, _| !name.ends_with("Id"));
        fields.values_mut().for_each(without_ids);
    }
}

/// One of Chrome's issues, as a line of the journal. `access` is for each of [`addresses_in`]; a denied one leaves nothing.
pub fn issue_of(redactor: &mut Redactor, issue: Value, access: &[Access]) -> Option<Value> {
    if access.contains(&Access::Denied) {
        return None;
    }
    let mut line = pick(&issue, "code");
    let mut details = fields(&issue["details"]).next().map(|(_, details)| details.clone()).unwrap_or_default();
    let at = [remove(&mut details, "sourceCodeLocation"), remove(&mut details, "location")];
    if let Some(at) = at.iter().find(|at| at["url"].as_str().is_some_and(|url| !url.is_empty())) {
        merge(&mut line, pick(at, "url"));
        merge(&mut line, from_one(spot(&at["lineNumber"], &at["columnNumber"])));
    }
    let cookie = remove(&mut details, "rawCookieLine");
    if access.contains(&Access::Unasked) {
        remove(&mut details, "cookie");
    } else if let Some(cookie) = cookie.as_str() {
        details["rawCookieLine"] = redactor.header("set-cookie", cookie).into();
    }
    without_ids(&mut details);
    line["details"] = details;
    each_text(&mut line, &mut |text| *text = clipped(&redactor.text(text), LONGEST_DETAIL));
    Some(line)
}

/// Chrome tells the page's issues so far to whoever begins to listen.
fn of_the_page(study: &Study) -> Outcome<Vec<Option<Value>>> {
    let listen = Some("Audits.issueAdded".into());
    let command = Command { method: "Audits.enable".into(), params: json!({}), listen, ..Command::default() };
    let (told, sight) = (study.probe(Probe::Command(command)), Sight::new(study));
    if told.is_ok() {
        study.desk.tidy(&mut || drop(study.cdp("Audits.disable", json!({}))));
    }
    let issue = |event: &Value| {
        let access = Vec::from_iter(addresses_in(event).iter().map(|url| sight.access(url)));
        study.redact(|redactor| issue_of(redactor, event["issue"].clone(), &access))
    };
    Ok(items(&told?["events"]).iter().map(issue).collect())
}

pub fn issues(study: &Study, asked: &Issues) -> Outcome<Value> {
    let (needle, most) = (Needle::given(&asked.query)?, asked.limit as usize);
    super::prepare(study, asked)?;
    let (mut digest, mut limits) = (Digest::new(most, true), Vec::new());
    let mut add = |issue: Value| {
        if passes(&needle, &pick(&issue, "code url details").to_string()) {
            digest.add(issue);
        }
    };
    if study.is_capturing() || !study.has_tab() {
        limits = study.journals()?;
        let path = study.profile.state().issues.path().to_owned();
        journal::scan(&path, |issue: Value, _| add(issue));
    } else {
        let all = of_the_page(study)?;
        limits.push(
            "the capture is off, so these are the present page's issues, without cross-site frames and workers".into(),
        );
        limits.extend(all.contains(&None).then(|| "issues that name a denied site are left out".into()));
        all.into_iter().flatten().for_each(add);
    }
    let total = digest.total;
    let mut issues = digest.newest(most);
    limits.extend(
        (count(&issues) < total).then(|| format!("these are the newest {most}; narrow with query, or raise limit")),
    );
    let shelf = super::shelf_for(study, &issues, &mut limits)?;
    for issue in &mut issues {
        let found = shelf.as_ref().map(|shelf| shelf.look_up_told(issue, Detail::Brief)).transpose()?;
        *issue = pick(issue, "code count timestamp url line column details");
        merge(issue, found.unwrap_or_default());
    }
    limits.extend(shelf.iter().flat_map(|shelf| shelf.limits()));
    Ok(json!({ "total": total, "issues": issues, "limits": limits }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issue_keeps_its_facts_and_no_cookie_s_value() {
        let details = json!({
            "rawCookieLine": "sid=abc; SameSite=None", "cookie": { "name": "sid" }, "operation": "SetCookie",
            "request": { "requestId": "7", "url": "https://a.test/?token=1" },
        });
        let told = json!({ "code": "CookieIssue", "details": { "cookieIssueDetails": details } });
        let line = |access| issue_of(&mut Redactor::new("key".into()), told.clone(), &[access]);
        assert_eq!(addresses_in(&told), ["https://a.test/?token=1"]);
        assert_eq!(line(Access::Open).unwrap()["details"]["rawCookieLine"], "sid=(withheld); SameSite=None");
        let bare = json!({ "operation": "SetCookie", "request": { "url": "https://a.test/?token=(withheld)" } });
        assert_eq!(line(Access::Unasked).unwrap()["details"], bare);
        assert_eq!(line(Access::Denied), None);
    }
}
