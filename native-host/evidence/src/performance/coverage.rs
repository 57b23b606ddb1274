//! Which parts of the page's scripts and style sheets were used.

use std::collections::HashMap;

use serde_json::{Value, json};
use tabclaw_protocol::FaultKind;
use tabclaw_protocol::evidence::Coverage;
use tabclaw_protocol::probe::Probe;

use super::line::Line;
use super::ranges::{Range, unused};
use crate::dom::{Sheets, frames_in};
use crate::json::{items, items_mut, merge, number, remove, rounded, text};
use crate::recorder::Access;
use crate::sight::Sight;
use crate::{Outcome, Study};

/// A reply names so many of a script's unused functions. The file has all, and the ranges.
const NAMED_FUNCTIONS: usize = 10;

fn range_of(told: &Value) -> Range {
    (number(&told["startOffset"]) as u64, number(&told["endOffset"]) as u64)
}

fn share(used: u64, length: u64) -> f64 {
    if length == 0 { 100.0 } else { rounded(used as f64 * 100.0 / length as f64) }
}

/// `header` is a script's or a sheet's.
fn row(url: String, header: &Value, counted: Vec<(Range, bool)>) -> Value {
    let length = number(&header["length"]) as u64;
    let gaps = unused(counted, length);
    let wasted = gaps.iter().map(|(start, end)| end - start).sum::<u64>();
    json!({
        "url": url, "startLine": number(&header["startLine"]) as u64 + 1, "length": length, "unused": wasted,
        "usedPercent": share(length - wasted, length), "unusedRanges": gaps,
    })
}

fn scripts(counts: &Value, known: &Value, sight: &Sight) -> Vec<Value> {
    let by_id: HashMap<_, _> = items(&counts["result"]).iter().map(|it| (text(&it["scriptId"]), it)).collect();
    let is_shown = |script: &&Value| {
        script["session"].is_null() && sight.may_see(text(&script["origin"])) && !sight.is_denied(text(&script["url"]))
    };
    let script = |script: &Value| {
        let functions = by_id.get(text(&script["scriptId"])).map_or(&[][..], |it| items(&it["functions"]));
        let ranges = functions.iter().flat_map(|function| items(&function["ranges"]));
        let url = text(&script["url"]);
        let mut row = row(sight.shown(url), script, ranges.map(|it| (range_of(it), it["count"] != 0)).collect());
        let idle = functions.iter().filter(|it| it["ranges"][0]["count"] == 0 && it["functionName"] != "");
        let names = idle.filter(|_| sight.may_see(url)).map(|function| sight.shown(text(&function["functionName"])));
        merge(&mut row, json!({ "scriptId": script["scriptId"], "unusedFunctions": Vec::from_iter(names) }));
        row
    };
    items(&known["scripts"]).iter().filter(is_shown).map(script).collect()
}

fn style_sheets(usage: &Value, headers: &Value, targets: &Value, sight: &Sight) -> Vec<Value> {
    let mut used = HashMap::<&str, Vec<(Range, bool)>>::new();
    for rule in items(&usage["ruleUsage"]) {
        used.entry(text(&rule["styleSheetId"])).or_default().push((range_of(rule), rule["used"] == true));
    }
    let frames = frames_in(targets, sight);
    let is_shown = |sheet: &&Value| {
        let is_open = frames.iter().any(|frame| sheet["frameId"] == frame.id && frame.access == Access::Open);
        is_open && sheet["origin"] == "regular" && !sight.is_denied(text(&sheet["sourceURL"]))
    };
    let sheet = |sheet: &Value| {
        let url = Some(text(&sheet["sourceURL"])).filter(|url| !url.is_empty()).unwrap_or("(made by a script)");
        row(sight.shown(url), sheet, used.remove(text(&sheet["styleSheetId"])).unwrap_or_default())
    };
    items(headers).iter().filter(is_shown).map(sheet).collect()
}

/// The totals, and the files with the most unused text first.
fn summed(mut files: Vec<Value>) -> Value {
    files.sort_by(|one, other| number(&other["unused"]).total_cmp(&number(&one["unused"])));
    let [length, wasted] = ["length", "unused"].map(|field| files.iter().map(|it| number(&it[field]) as u64).sum());
    let used = (!files.is_empty()).then(|| share(length - wasted, length));
    json!({ "fileCount": files.len(), "length": length, "unused": wasted, "usedPercent": used, "files": files })
}

pub fn coverage(study: &Study, asked: &Coverage) -> Outcome<Value> {
    study.profile.folder.place(asked.path.as_deref(), "coverage", "")?;
    let line = match Line::open(study, &study.probe(Probe::Targets)?) {
        Err(fault) if fault.kind != FaultKind::Refused => return Err(fault),
        line => line,
    };
    if let Ok(line) = &line {
        // From now on the tab notes each script, even one that is gone by the end.
        study.probe(Probe::Scripts)?;
        line.ask("Profiler.enable", json!({}))?;
        line.ask("Profiler.startPreciseCoverage", json!({ "callCount": false, "detailed": true }))?;
    }
    let sheets = Sheets::open(study)?;
    study.cdp("CSS.startRuleUsageTracking", json!({}))?;
    if asked.reload {
        study.call("chrome_navigate", json!({ "refresh": true }))?;
    }
    study.trigger(&asked.trigger_expression)?;
    study.pause(asked.duration_ms)?;

    let (usage, sight) = (study.cdp("CSS.stopRuleUsageTracking", json!({}))?, Sight::new(study));
    let (headers, targets) = (sheets.take()?, study.probe(Probe::Targets)?);
    drop(sheets);
    let mut limits =
        vec!["lengths are in characters; frames in other processes, and workers, are not covered".to_owned()];
    let scripts = match line {
        Ok(line) => {
            let counts = line.ask("Profiler.takePreciseCoverage", json!({}))?;
            summed(scripts(&counts, &study.probe(Probe::Scripts)?, &sight))
        }
        Err(fault) => {
            limits.push(format!("scripts are not covered. {fault}"));
            json!({ "unavailable": true })
        }
    };
    limits.extend((!asked.reload).then(|| "what was used only before this call counts as unused; pass reload".into()));
    let mut answer = json!({
        "url": study.shown_url(text(&targets["url"])), "scripts": scripts,
        "styleSheets": summed(style_sheets(&usage, &headers, &targets, &sight)), "limits": limits,
    });
    let path = study.save(asked.path.as_deref(), "coverage", "coverage", &answer)?;

    for kind in ["scripts", "styleSheets"] {
        let Some(files) = answer[kind].get_mut("files") else { continue };
        files.as_array_mut().into_iter().for_each(|files| files.truncate(asked.limit as usize));
        for file in items_mut(files) {
            remove(file, "unusedRanges");
            file.get_mut("unusedFunctions")
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|it| it.truncate(NAMED_FUNCTIONS));
        }
    }
    crate::dispatch::add_limit(&mut answer, "the saved file has every script and sheet, with all that is unused in it");
    let mut out = json!({ "coveragePath": path });
    merge(&mut out, answer);
    Ok(out)
}
