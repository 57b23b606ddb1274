//! Profiles: a name for a tab and an evidence folder, and what each call leaves in the folder's timeline.

use serde_json::{Value, json};
use tabclaw_protocol::declare::{Effect, TabUse};
use tabclaw_protocol::evidence::*;
use tabclaw_protocol::text::{cited, clipped, nearest};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::json::{items, merge, now_iso, pick, text};
use crate::redact::is_redacted;
use crate::store::record::Record;
use crate::store::{DEFAULT_PROFILE, Profile, Store, profile_name};
use crate::study::{shown_path, usual};
use crate::{Outcome, Study, acts, application, capture, inspect};

const LOGIN_WAIT_MS: u32 = 1_800_000;

/// The profile that a call is for. Only a call that can give it a tab makes a new one, so a slip of the pen does not.
pub fn name_for(store: &Store, request: &Request, names_tab: bool) -> Outcome<String> {
    let name =
        profile_name(request.place.profile.as_deref().filter(|name| !name.is_empty()).unwrap_or(DEFAULT_PROFILE))?;
    let tool = request.call.tool();
    let gives_tab =
        names_tab || request.place.current_tab || (tool.effect, tool.tab) == (Effect::Navigate, TabUse::Optional);
    if name == DEFAULT_PROFILE || gives_tab || store.has(&name) {
        return Ok(name);
    }
    let names = store.names();
    let hint = nearest(&name, names.iter().map(String::as_str))
        .map(|meant| format!("The nearest is {meant}; "))
        .unwrap_or_default();
    Err(Fault::new(
        FaultKind::NotFound,
        format!("There is no profile {name}"),
        format!("{hint}profile_create makes one"),
    ))
}

pub fn enter(study: &Study, request: &Request) -> Outcome<()> {
    if request.place.current_tab && request.call.tool().tab != TabUse::None {
        study.call("chrome_attach_tab", json!({}))?;
    }
    Ok(())
}

/// Remembers where the profile is, and adds an action to its timeline.
pub fn leave(study: &Study, request: &Request, reply: &Reply) -> Outcome<()> {
    let (tool, seat) = (request.call.tool(), study.desk.seat(&study.profile.name));
    if tool.tab == TabUse::None {
        return Ok(());
    }
    let url = seat.as_ref().and_then(|seat| seat.url.as_deref()).map(|url| {
        let mut url = study.shown_url(url);
        study.desk.scrub(&mut url);
        url
    });
    study.profile.edit(|record| {
        (record.last_used_at, record.deleted) = (now_iso(), record.deleted && seat.is_none());
        record.url = url.clone().or(record.url.take());
    })?;
    let mut line =
        json!({ "type": request.name, "tabId": seat.map(|seat| seat.tab), "url": url, "ok": reply.fault.is_none() });
    let mut said = reply.text.lines().next().unwrap_or_default().to_owned();
    let shows = match &request.call {
        EvidenceCall::Act(asked) => {
            line["action"] = asked.action.word().into();
            match asked.action {
                ActKind::Snapshot | ActKind::Text | ActKind::Find | ActKind::Screenshot => return Ok(()),
                // What was typed, and what a script gave, may be anything.
                ActKind::Type => {
                    (said, line["textLength"]) =
                        (String::new(), json!(asked.text.as_ref().map(|it| it.0.chars().count())))
                }
                ActKind::Eval | ActKind::Press => said.clear(),
                _ => {}
            }
            true
        }
        EvidenceCall::Open(_) => true,
        EvidenceCall::Capture(asked) if asked.action == Switch::Status => return Ok(()),
        _ if tool.effect == Effect::Read => return Ok(()),
        call => {
            said = reply.fault.as_ref().map(|fault| fault.cause.clone()).unwrap_or_default();
            line["action"] = reply.data["action"].clone();
            matches!(call, EvidenceCall::Capture(asked) if matches!(asked.action, Switch::Reload | Switch::HardReload))
        }
    };
    study.desk.scrub(&mut said);
    line["result"] = clipped(&study.redact(|redactor| redactor.text(&said)), 300).into();
    if let Some(Ok(path)) = (shows && study.is_capturing() && study.has_tab()).then(|| acts::screenshot(study)) {
        line["screenshot"] = format!("screenshots/{}", path.file_name().unwrap_or_default().display()).into();
    }
    study.profile.note(line)
}

impl Profile {
    /// An action that a tool outside these made during a capture.
    pub fn note_action(&self, tool: &str, url: &str, targets: &[String], is_ok: bool) -> Outcome<()> {
        let mut line = json!({ "type": tool, "url": url, "ok": is_ok, "result": clipped(&targets.join(", "), 300) });
        self.state().redactor.texts(&mut line);
        self.note(line)
    }
}

fn described(study: &Study, name: &str, record: &Record) -> Value {
    let seat = study.desk.seat(name);
    let status = match (&seat, &record.url) {
        (Some(_), _) => "attached",
        (None, Some(_)) => "stale",
        (None, None) => "unbound",
    };
    let url = seat.as_ref().and_then(|seat| seat.url.as_deref()).map(|url| study.shown_url(url)).or(record.url.clone());
    json!({
        "name": name, "status": status, "tabId": seat.map(|seat| seat.tab.to_string()), "url": url, "title": record.title,
        "capturing": study.desk.capture(name).is_some(), "evidenceDir": shown_path(&study.store.root().join(name)),
        "createdAt": record.created_at, "lastUsedAt": record.last_used_at,
    })
}

fn own(study: &Study) -> Outcome<Value> {
    let page = study.has_tab().then(|| inspect::page(study)).and_then(Result::ok).unwrap_or_default();
    let record = study.profile.edit(|record| {
        record.title = page["title"].as_str().map(|title| clipped(title, 300)).or(record.title.take());
        record.deleted = false;
        record.clone()
    })?;
    Ok(json!({ "profile": described(study, &study.profile.name, &record) }))
}

pub fn create(study: &Study, asked: &CreateProfile) -> Outcome<Value> {
    if asked.url.is_some() || !study.has_tab() {
        study.call("chrome_navigate", json!({ "url": asked.url.as_deref().unwrap_or("about:blank") }))?;
    }
    own(study)
}

pub fn list(study: &Study) -> Outcome<Value> {
    let each = study.store.names().into_iter().filter_map(|name| match Record::read(&study.store.root().join(&name)) {
        Ok(record) => (!record.deleted).then(|| described(study, &name, &record)),
        Err(fault) => Some(json!({ "name": name, "status": "unreadable", "error": fault.to_string() })),
    });
    let profiles: Vec<Value> = each.collect();
    let count = |status: &str| profiles.iter().filter(|profile| profile["status"] == status).count();
    let summary = json!({
        "total": profiles.len(), "attached": count("attached"), "stale": count("stale"), "unbound": count("unbound"),
        "liveTabs": count("attached"),
    });
    Ok(json!({ "summary": summary, "profiles": profiles }))
}

pub fn resume(study: &Study, asked: &ResumeProfile) -> Outcome<Value> {
    let record = study.profile.state().record.clone();
    let mut limits = Vec::new();
    let last = record.url.filter(|url| url.starts_with("http")).map(|url| match is_redacted(&url) {
        true => {
            limits.push("the last address held a credential, which was not kept, so its query is left out");
            url.split(['?', '#']).next().unwrap_or_default().to_owned()
        }
        false => url,
    });
    let (resumed, url) = match (&asked.url, last) {
        _ if study.has_tab() => ("attached-existing-tab", asked.url.clone()),
        (None, Some(last)) => ("opened-new-tab-from-last-url", Some(last)),
        (url, _) => {
            let is_new = record.created_at == record.last_used_at;
            let how = if is_new { "created-new-profile-tab" } else { "opened-new-tab-for-profile" };
            (how, url.clone().or(Some("about:blank".into())))
        }
    };
    if url.is_some() || asked.reload {
        study.call("chrome_navigate", json!({ "refresh": url.is_none(), "url": url }))?;
    }
    study.pause(asked.wait_ms)?;
    let mut answer = json!({ "resumed": resumed, "limits": limits });
    merge(&mut answer, own(study)?);
    Ok(answer)
}

pub fn delete(study: &Study) -> Outcome<Value> {
    study.desk.stop_capture()?;
    let mut closed = json!(0);
    if study.has_tab() {
        closed = study.call("chrome_close_tabs", json!({ "allManagedGroups": true }))?.data["closedCount"].take();
    }
    if study.has_tab() {
        study.call("chrome_detach_tab", json!({}))?;
    }
    study.desk.vacate();
    study
        .profile
        .edit(|record| (record.deleted, record.url, record.title, record.backend) = (true, None, None, None))?;
    Ok(
        json!({ "deleted": study.profile.name, "closedTabs": closed, "evidenceKeptIn": shown_path(study.profile.folder.dir()) }),
    )
}

fn open_tabs(study: &Study) -> Outcome<Vec<Value>> {
    let listed = study.call("get_windows_and_tabs", json!({}))?.data;
    Ok(items(&listed["windows"]).iter().flat_map(|window| items(&window["tabs"])).cloned().collect())
}

pub fn tabs(study: &Study) -> Outcome<Value> {
    let seats: Vec<_> = study.store.names().into_iter().map(|name| (study.desk.seat(&name), name)).collect();
    let tab = |tab: &Value| {
        let here = seats.iter().filter(|(seat, _)| seat.as_ref().is_some_and(|seat| tab["tabId"] == json!(seat.tab)));
        json!({
            "id": tab["tabId"].to_string(), "title": tab["title"], "url": study.shown_url(text(&tab["url"])),
            "owner": tab["owner"], "profiles": here.map(|(_, name)| name.as_str()).collect::<Value>(),
        })
    };
    let (tabs, profiles) = (open_tabs(study)?.iter().map(tab).collect::<Vec<_>>(), list(study)?);
    let stale = items(&profiles["profiles"]).iter().filter(|it| it["status"] == "stale").map(|it| it["name"].clone());
    Ok(json!({ "summary": { "tabCount": tabs.len() }, "tabs": tabs, "staleProfiles": stale.collect::<Value>() }))
}

pub fn adopt(study: &Study, asked: &AdoptTab) -> Outcome<Value> {
    let mut chosen = Value::Null;
    if asked.url_contains.is_some() || asked.title_contains.is_some() {
        let holds = |part: &Option<String>, within: &Value| {
            part.as_ref().is_none_or(|part| text(within).to_lowercase().contains(&part.to_lowercase()))
        };
        let mut tabs = open_tabs(study)?;
        tabs.retain(|tab| holds(&asked.url_contains, &tab["url"]) && holds(&asked.title_contains, &tab["title"]));
        if asked.latest {
            tabs.reverse();
        }
        tabs.sort_by_key(|tab| asked.prefer_non_blank && tab["url"] == "about:blank");
        let wanted =
            asked.url_contains.as_ref().or(asked.title_contains.as_ref()).map(|part| cited(part)).unwrap_or_default();
        let missing =
            Fault::new(FaultKind::NotFound, format!("No open tab matches {wanted}"), "browser_tabs lists them");
        chosen = tabs.first().ok_or(missing)?["tabId"].clone();
    }
    study.call("chrome_attach_tab", json!({ "tabId": chosen }))?;
    let mut answer = own(study)?;
    answer["action"] = json!(asked.reason.as_ref().map(|reason| clipped(reason, 300)));
    Ok(answer)
}

pub fn login(study: &Study, asked: &Login) -> Outcome<Value> {
    let mut answer = json!({ "action": asked.action });
    if asked.action == LoginStep::Start {
        if let Some(url) = &asked.login_url {
            study.call("chrome_navigate", json!({ "url": url }))?;
        }
        let arguments = json!({ "reason": format!("Please log in, for the profile {}", study.profile.name), "timeoutMs": LOGIN_WAIT_MS });
        answer["handoff"] = study.call("chrome_request_human_intervention", arguments)?.data["status"].take();
        if asked.label.is_some() {
            capture::switch(
                study,
                &Capture { action: Switch::Start, label: asked.label.clone(), ..usual(Capture::params()) },
            )?;
        }
    }
    study.pause(asked.wait_ms)?;
    let url = study.page_url()?;
    let mut checks = Vec::from_iter(
        asked.success_url_contains.iter().map(|part| json!({ "urlContains": part, "ok": url.contains(part) })),
    );
    if !asked.success_cookie_names.is_empty() {
        let stored = application::cookies(study, &StorageSnapshot { limit: 5000, ..Default::default() })?;
        let has = |name: &String| items(&stored["cookies"]).iter().any(|cookie| cookie["name"] == *name);
        checks.extend(asked.success_cookie_names.iter().map(|name| json!({ "cookie": name, "ok": has(name) })));
    }
    let success = (!checks.is_empty()).then(|| checks.iter().all(|check| check["ok"] == true));
    if asked.action == LoginStep::Finish && asked.stop_capture_on_success && success == Some(true) {
        study.desk.stop_capture()?;
    }
    let unchecked = success.is_none().then_some(["nothing was checked; pass successUrlContains or successCookieNames"]);
    merge(
        &mut answer,
        json!({ "success": success, "url": study.shown_url(&url), "checks": checks, "limits": unchecked }),
    );
    merge(&mut answer, pick(&own(study)?, "profile"));
    Ok(answer)
}
