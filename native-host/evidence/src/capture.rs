//! The capture's switch.

use serde_json::{Value, json};
use tabclaw_engine::traffic::origin_of;
use tabclaw_protocol::Fault;
use tabclaw_protocol::consent::Grant;
use tabclaw_protocol::evidence::{Capture, Switch};
use tabclaw_protocol::probe::Probe;

use crate::study::shown_path;
use crate::{Outcome, Study};

const LONGEST_LABEL: usize = 100;

pub fn switch(study: &Study, asked: &Capture) -> Outcome<Value> {
    let mut remarks = Vec::new();
    match asked.action {
        Switch::Status => {}
        Switch::Stop => study.desk.stop_capture()?,
        Switch::Clear => study.desk.drain().and_then(|()| study.profile.clear())?,
        Switch::Start => {
            start(study, asked)?;
            remarks.extend(
                study
                    .has_tab()
                    .then(|| "what the page loaded before now is not recorded; action reload records it".into()),
            );
        }
        Switch::Reload | Switch::HardReload => {
            study.page_url()?;
            start(study, asked)?;
            reload(study, asked)?;
            study.pause(asked.wait_ms)?;
        }
    }
    let mut answer = status(study)?;
    remarks.iter().for_each(|remark: &String| crate::dispatch::add_limit(&mut answer, remark));
    answer["action"] = asked.action.word().into();
    Ok(answer)
}

/// A capture that is on goes on, unless the caller asks for a different one.
fn start(study: &Study, asked: &Capture) -> Outcome<()> {
    let label = asked.label.as_deref().map(str::trim).filter(|label| !label.is_empty());
    if label.is_some_and(|label| label.chars().count() > LONGEST_LABEL) {
        return Err(Fault::bad_arguments(format!("The label is longer than {LONGEST_LABEL} characters"), "Shorten it"));
    }
    let revealed = asked.reveal.then(|| study.page_url()).transpose()?;
    revealed.iter().try_for_each(|url| study.desk.require(Grant::Credentials, url))?;
    study.desk.drain()?;
    if asked.clear {
        study.profile.clear()?;
    }
    let was_on = study.is_capturing();
    if !was_on || label.is_some() || asked.reveal {
        let number = study.profile.begin_capture(label, revealed.map(|url| origin_of(&url).into()))?;
        study.desk.start_capture(number)?;
    }
    // A tab joins the capture with the next call that works in it.
    match study.has_tab().then(|| study.probe(Probe::Targets)) {
        Some(Err(fault)) if !was_on => {
            study.desk.tidy(&mut || drop(study.desk.stop_capture()));
            Err(fault)
        }
        _ => Ok(()),
    }
}

fn reload(study: &Study, asked: &Capture) -> Outcome<()> {
    let is_hard = asked.action == Switch::HardReload;
    let set = |is_on: bool| {
        study.cdp("Network.setCacheDisabled", json!({ "cacheDisabled": is_on }))?;
        study.cdp("Network.setBypassServiceWorker", json!({ "bypass": is_on && asked.bypass_service_worker }))
    };
    let outcome =
        is_hard.then(|| set(true)).transpose().and_then(|_| study.call("chrome_navigate", json!({ "refresh": true })));
    if is_hard {
        study.desk.tidy(&mut || drop(set(false)));
    }
    outcome.map(drop)
}

pub fn status(study: &Study) -> Outcome<Value> {
    let (mut limits, own) = (study.journals()?, study.desk.capture(&study.profile.name));
    let (state, (used, limit)) = (study.profile.state(), study.profile.folder.fill());
    // The status itself says that.
    limits.drain(..usize::from(own.is_none()));
    let last = state.record.captures.iter().rfind(|it| own.is_none_or(|number| it.number == number));
    Ok(json!({
        "capture": {
            "enabled": own.is_some(), "label": last.map(|it| &it.label), "startedAt": last.map(|it| &it.started_at),
            "stoppedAt": last.map(|it| &it.stopped_at), "credentialsKeptFor": last.map(|it| &it.revealed),
        },
        "trafficCount": state.index.count() + state.flights.count(),
        "evidenceDir": shown_path(study.profile.folder.dir()), "usedBytes": used, "limitBytes": limit, "limits": limits,
    }))
}
