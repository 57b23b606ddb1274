//! The files of a profile: which there are, and which kinds it lacks.

mod finder;
pub(crate) mod manifest;
mod paging;
mod search;
mod shape;

use std::collections::BTreeMap;

pub use manifest::manifest;
pub use paging::read;
pub use search::{inspect, search};
use serde_json::{Value, json};
use tabclaw_protocol::evidence::Artifacts;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use crate::json::{Needle, iso, ms_of, passes};
use crate::store::folder::{BODIES, Entry, Folder};
use crate::study::shown_path;
use crate::{Outcome, Study};

/// Each kind of evidence, with the start and end of its files' paths, and the tool that makes it.
const CHECKLIST: &[(&str, &str, &str, &str)] = &[
    ("requests", "traffic/traffic", "", "browser_capture"),
    ("console", "console/console", "", "browser_capture"),
    ("screenshot", "screenshots/", "", "browser_act"),
    ("har", "", ".har", "profile_save_har"),
    ("har completeness", "har/", "completeness.json", "profile_har_completeness"),
    ("realtime log", "realtime/", "", "profile_realtime_log"),
    ("application export", "application/", "", "browser_application_export"),
    ("auth boundary", "auth/", "", "browser_auth_boundary"),
    ("frames and workers", "boundaries/", "", "browser_worker_frame_deep_dive"),
    ("request graph", "graphs/", "graph.json", "browser_request_correlation_graph"),
    ("trace", "traces/", "", "browser_chrome_trace"),
    ("bundle", "bundles/", "", "browser_evidence_bundle"),
    ("manifest", "manifests/", "", "browser_evidence_manifest"),
    ("report", "reports/", ".html", "browser_security_pack"),
];

/// The folder that a file lies in.
pub(crate) fn kind_of(name: &str) -> &str {
    name.split_once('/').map_or("other", |(kind, _)| kind)
}

fn newest_first(folder: &Folder) -> Vec<Entry> {
    let mut all = folder.entries();
    all.sort_by(|a, b| (b.modified, &b.name).cmp(&(a.modified, &a.name)));
    all
}

/// The one folder that a caller asks for, if any.
fn wanted_kind(given: &Option<String>) -> Outcome<Option<String>> {
    let kind = given.as_deref().map(|kind| kind.trim().trim_end_matches('/')).filter(|kind| !kind.is_empty());
    match kind {
        Some(kind) if kind.contains(['/', '\\']) || kind == ".." => {
            let cause = format!("{} is not the name of one folder within the evidence folder", cited(kind));
            Err(Fault::new(FaultKind::BadArguments, cause, "browser_artifact_index lists the kinds"))
        }
        _ => Ok(kind.map(str::to_lowercase)),
    }
}

/// A page of a folder's files, the newest first. It needs no browser.
pub fn listing(folder: &Folder, asked: &Artifacts) -> Outcome<Value> {
    let (kind, query) = (wanted_kind(&asked.kind)?, Needle::given(&asked.query)?);
    let (all, mut kinds, mut limits) = (newest_first(folder), BTreeMap::<&str, usize>::new(), Vec::new());
    all.iter().for_each(|entry| *kinds.entry(kind_of(&entry.name)).or_default() += 1);
    let is_wanted = |own: &str| kind.as_ref().map_or(own != BODIES || query.is_some(), |it| it == &own.to_lowercase());
    let found: Vec<_> = all.iter().filter(|it| is_wanted(kind_of(&it.name)) && passes(&query, &it.name)).collect();
    let item = |entry: &&Entry| {
        let time = iso(ms_of(entry.modified));
        json!({ "path": entry.name, "kind": kind_of(&entry.name), "bytes": entry.bytes, "modifiedAt": time })
    };
    let page: Vec<Value> = found.iter().skip(asked.offset as usize).take(asked.limit as usize).map(item).collect();
    let end = asked.offset as usize + page.len();
    limits.extend((end < found.len()).then(|| format!("{} more; go on with offset {end}", found.len() - end)));
    if kind.is_none() && !is_wanted(BODIES) && kinds.contains_key(BODIES) {
        limits.push("bodies are left out; kind \"bodies\" lists them".into());
    }
    Ok(json!({
        "evidenceDir": shown_path(folder.dir()), "usedBytes": all.iter().map(|entry| entry.bytes).sum::<u64>(),
        "limitBytes": folder.fill().1, "kinds": kinds, "total": found.len(), "artifacts": page, "limits": limits,
    }))
}

pub fn index(study: &Study, asked: &Artifacts) -> Outcome<Value> {
    study.desk.drain()?;
    listing(&study.profile.folder, asked)
}

pub fn readiness(study: &Study) -> Outcome<Value> {
    let mut limits = study.journals()?;
    let (all, mut present, mut missing) = (newest_first(&study.profile.folder), Vec::new(), Vec::new());
    for (what, start, end, tool) in CHECKLIST {
        let own: Vec<_> = all.iter().filter(|it| it.name.starts_with(start) && it.name.ends_with(end)).collect();
        match own.first() {
            Some(newest) => present.push(json!({ "what": what, "count": own.len(), "newest": newest.name })),
            None => missing.push(json!({ "what": what, "tool": tool })),
        }
    }
    limits.push("this goes by the files' names, so one that was saved at a path of your own may not count".into());
    Ok(json!({
        "hasTab": study.has_tab(), "capturing": study.is_capturing(), "present": present, "missing": missing,
        "limits": limits,
    }))
}
