//! The page's frames and workers, and which of them an agent may see.

use std::collections::HashMap;

use serde_json::{Value, json};
use tabclaw_protocol::evidence::Boundaries;
use tabclaw_protocol::probe::Probe;

use crate::json::{items, merge, pick, remove, text};
use crate::recorder::Access;
use crate::sight::{Sight, site_of};
use crate::study::part;
use crate::traffic::{brief, has_failed};
use crate::{Outcome, Study, application};

pub struct Frame {
    pub id: String,
    pub url: String,
    pub access: Access,
    /// It runs in the top frame's process.
    pub is_with_top: bool,
    depth: usize,
    told: Value,
}

/// The frames of a [`Probe::Targets`] answer, each before those within it.
pub fn frames_in(targets: &Value, sight: &Sight) -> Vec<Frame> {
    // Chrome gives a tree for each process, the top frame's first.
    let mut all = Vec::new();
    for (process, tree) in items(&targets["frames"]).iter().enumerate() {
        let mut stack = vec![tree];
        while let Some(tree) = stack.pop() {
            all.push((&tree["frame"], process == 0));
            stack.extend(items(&tree["childFrames"]).iter().rev());
        }
    }
    let (mut frames, mut stack) = (Vec::new(), Vec::from_iter(all.first().map(|top| (*top, 0, Access::Open))));
    while let Some(((told, is_with_top), depth, above)) = stack.pop() {
        let url = text(told.get("unreachableUrl").unwrap_or(&told["url"]));
        // A blank or inline document is its parent's. Another extension's page is nobody's to read.
        let is_inline = url.is_empty() || ["about:", "data:", "blob:"].iter().any(|start| url.starts_with(start));
        let access = sight.verdict(url).unwrap_or(if is_inline || depth == 0 { above } else { Access::Unasked });
        let children = all.extract_if(.., |(other, _)| other["parentId"] == told["id"]).collect::<Vec<_>>();
        stack.extend(children.into_iter().rev().map(|child| (child, depth + 1, access)));
        frames.push(Frame {
            id: text(&told["id"]).into(),
            url: url.into(),
            access,
            is_with_top,
            depth,
            told: told.clone(),
        });
    }
    frames
}

impl Frame {
    /// Where a frame has gone since the page opened it is its own site's business.
    fn row(&self, sight: &Sight) -> Value {
        let mut row = json!({
            "depth": self.depth, "frameId": self.id, "parentId": self.told["parentId"], "origin": site_of(&self.url),
            "otherProcess": !self.is_with_top,
        });
        let more = match self.access {
            Access::Open => json!({
                "url": sight.shown(&self.url), "name": self.told["name"].as_str().filter(|it| !it.is_empty()).map(|it| sight.shown(it)),
                "secureContext": text(&self.told["secureContextType"]).starts_with("Secure"),
                "failedToLoad": self.told["unreachableUrl"].is_string(),
            }),
            _ => json!({ "withheld": true }),
        };
        merge(&mut row, more);
        row
    }
}

/// The frames that may be listed, and what must be said of the rest.
fn listed(targets: &Value, sight: &Sight) -> (Vec<Frame>, Vec<String>) {
    let (denied, frames): (Vec<_>, Vec<_>) =
        frames_in(targets, sight).into_iter().partition(|frame| frame.access == Access::Denied);
    let mut limits =
        Vec::from_iter((!denied.is_empty()).then(|| format!("frames of denied sites left out: {}", denied.len())));
    if frames.iter().any(|frame| frame.access != Access::Open) {
        limits.push("of a frame whose site is not allowed, only the origin is given".into());
    }
    (frames, limits)
}

pub fn frames(study: &Study) -> Outcome<Value> {
    let sight = Sight::new(study);
    let (frames, limits) = listed(&study.probe(Probe::Targets)?, &sight);
    let rows = Vec::from_iter(frames.iter().map(|frame| frame.row(&sight)));
    Ok(json!({ "frameCount": rows.len(), "frames": rows, "limits": limits }))
}

fn without_fragment(url: &str) -> &str {
    url.split('#').next().unwrap_or_default()
}

pub fn boundaries(study: &Study, asked: &Boundaries) -> Outcome<Value> {
    let (targets, sight, most) = (study.probe(Probe::Targets)?, Sight::new(study), asked.limit as usize);
    let (frames, mut limits) = listed(&targets, &sight);
    limits.extend(study.journals()?);
    // A worker of a frame that was just attached to is known only once its events have come.
    let targets = if study.is_capturing() { study.probe(Probe::Targets)? } else { targets };
    let worker = |told: &Value| match text(&told["url"]) {
        url if sight.may_see(url) => json!({ "type": told["type"], "url": sight.shown(url) }),
        url => json!({ "type": told["type"], "origin": site_of(url), "withheld": true }),
    };
    let workers = items(&targets["workers"]).iter().filter(|it| !sight.is_denied(text(&it["url"]))).map(worker);
    let mut lists = [Vec::from_iter(frames.iter().map(|frame| frame.row(&sight))), workers.collect()];
    let mut is_cut = lists.iter().any(|list| list.len() > most);
    lists.iter_mut().for_each(|list| list.truncate(most));

    // For each address that made requests: how many, how many failed, and the first of them.
    let open = lists.iter().flatten().filter_map(|row| row["url"].as_str());
    let mut made: HashMap<String, (usize, usize, Vec<Value>)> =
        open.map(|url| (without_fragment(url).into(), Default::default())).collect();
    study.profile.each_row(|row| {
        let maker = without_fragment(text(row.get("worker").unwrap_or(&row["documentURL"])));
        if let Some((count, failed, first)) = made.get_mut(maker) {
            (*count, *failed, is_cut) = (*count + 1, *failed + usize::from(has_failed(&row)), is_cut || *count >= most);
            first.extend((first.len() < most).then(|| brief(&row)));
        }
    });
    for row in lists.iter_mut().flatten() {
        if let Some((count, failed, first)) = row["url"].as_str().and_then(|url| made.get(without_fragment(url))) {
            merge(row, json!({ "requestCount": count, "failedCount": failed, "requests": first }));
        }
    }

    let mut registered = part("browser_service_worker_detail", application::service_workers(study))?;
    limits.extend(items(&remove(&mut registered, "limits")).iter().map(|limit| text(limit).to_owned()));
    limits.extend(
        is_cut.then(|| format!("each list has its first {most}; profile_traffic_query pages through requests")),
    );
    limits.push(match study.is_capturing() {
        true => "requests are matched by address, so frames or workers with the same address share theirs".into(),
        false => "running workers are seen only while a capture is on; start one with browser_capture".into(),
    });
    let [frames, workers] = lists;
    let mut answer = json!({ "frames": frames, "workers": workers, "serviceWorkers": registered, "limits": limits });
    if asked.save || asked.path.is_some() {
        answer["reportPath"] =
            study.save(asked.path.as_deref(), "boundaries", "worker-frame-deep-dive", &answer)?.into();
    }
    Ok(pick(&answer, "reportPath frames workers serviceWorkers limits"))
}
