//! Guides, made from the registry.

use serde_json::{Map, Value, json};
use tabclaw_protocol::Fault;
use tabclaw_protocol::declare::{Detail, Effect, TabUse, Tool};
use tabclaw_protocol::evidence::{EvidenceCall, Guide, GuideView, facade, other_names, resolve};
use tabclaw_protocol::tools;

use crate::json::merge;
use crate::{Outcome, Study};

/// A tool belongs to the first panel that has a word of its name, and otherwise to the session.
const PANELS: &[(&str, &str)] = &[
    ("evidence", "artifact evidence pack readiness global inspect"),
    ("performance", "trace cpu coverage"),
    ("memory", "memory heap"),
    ("console", "console issues"),
    ("sources", "source sources debugger"),
    ("elements", "elements dom css listeners accessibility"),
    ("application", "storage cookie worker frame application indexeddb cache"),
    ("security", "security boundary token"),
    ("network", "capture traffic network request har realtime replay diff"),
];
/// The troubles that a panel is for, which people name in place of the panel.
const TROUBLES: &[(&str, &str)] = &[
    ("performance", "slow speed jank lag freeze"),
    ("memory", "leak"),
    ("console", "error exception crash warning"),
    ("elements", "layout style hidden"),
    ("security", "login auth session"),
    ("network", "api cors failing"),
];
const SESSION: &str = "session";
const MOST_STEPS: usize = 5;
/// Words are compared by so many letters, so that `failing` finds `failed`.
const STEM: usize = 4;
const FILLERS: &str = "the this that and for with from why what which how where when does did are was";

fn panel_of(tool: &Tool) -> &'static str {
    let has = |words: &str| tool.name.split('_').any(|word| words.split(' ').any(|it| it == word));
    PANELS.iter().find(|(_, words)| has(words)).map_or(SESSION, |(panel, _)| panel)
}

fn is_listed(tool: &Tool) -> bool {
    facade().iter().any(|listed| listed.name == tool.name)
}

fn needs_managed(tool: &Tool) -> bool {
    tool.details.contains("managed")
}

fn is_served(tool: &Tool) -> bool {
    !tool.summary.starts_with("Not served")
}

fn stems(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).map(str::to_lowercase);
    let words = words.filter(|word| word.len() > 2 && !FILLERS.split(' ').any(|filler| filler == word));
    words.map(|word| word.trim_end_matches('s').chars().take(STEM).collect()).collect()
}

/// The tools that have any of the words, the best first. A rare word counts for more, and so does one in a name.
fn ranked(query: &str) -> Vec<&'static Tool> {
    let described = Vec::from_iter(EvidenceCall::TOOLS.iter().map(|tool| {
        let troubles = TROUBLES.iter().find(|(panel, _)| *panel == panel_of(tool)).map_or("", |(_, words)| words);
        let names = stems(&[tool.name, panel_of(tool), troubles, &other_names(tool).join(" ")].join(" "));
        (tool, names, stems(&[tool.summary, tool.details].join(" ")))
    }));
    let mut scores = vec![0.0; described.len()];
    for word in stems(query).iter().take(100) {
        let weights = described
            .iter()
            .map(|(_, names, about)| 2 * u8::from(names.contains(word)) + u8::from(about.contains(word)));
        let weights = Vec::from_iter(weights.map(f64::from));
        let holders = weights.iter().filter(|weight| **weight > 0.0).count().max(1) as f64;
        let rarity = ((described.len() + 1) as f64 / holders).ln().powi(2);
        scores.iter_mut().zip(weights).for_each(|(score, weight)| *score += weight * rarity);
    }
    let mut found = Vec::from_iter(described.iter().zip(scores).filter(|(_, score)| *score > 0.0));
    found.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    found.into_iter().map(|((tool, ..), _)| *tool).collect()
}

fn entry(tool: &Tool) -> Value {
    json!({ "name": tool.name, "panel": panel_of(tool), "listed": is_listed(tool), "summary": tool.summary })
}

fn catalog(query: Option<&str>) -> Value {
    let in_panel =
        |panel: &str| Vec::from_iter(EvidenceCall::TOOLS.iter().filter(|it| panel_of(it).eq_ignore_ascii_case(panel)));
    let tools = match query {
        None => EvidenceCall::TOOLS.iter().collect(),
        Some(query) => Some(in_panel(query)).filter(|tools| !tools.is_empty()).unwrap_or_else(|| ranked(query)),
    };
    let limit = match tools.is_empty() {
        true => "no tool has those words; leave query out to see them all",
        false => "browser_raw calls a tool that is not listed, and the view help gives a tool's arguments",
    };
    json!({ "count": tools.len(), "tools": Vec::from_iter(tools.into_iter().map(entry)), "limits": [limit] })
}

fn help(name: Option<&str>) -> Outcome<Value> {
    let name =
        name.ok_or_else(|| Fault::bad_arguments("Help needs a tool's name", "Pass tool; the view catalog lists them"))?;
    let (tool, other) = (tools::find(name)?, resolve(name));
    let preset = other.and_then(|other| serde_json::from_str::<Value>(other.preset).ok());
    Ok(json!({
        "name": tool.name, "summary": tool.summary, "details": Some(tool.details).filter(|it| !it.is_empty()),
        "otherEndings": other_names(tool), "standsFor": preset, "parameters": tool.schema(Detail::Full),
        "limits": Vec::from_iter(other.and_then(|other| other.remark)),
    }))
}

fn grouped(group_of: impl Fn(&Tool) -> &'static str) -> Map<String, Value> {
    let mut groups = Map::new();
    for tool in EvidenceCall::TOOLS.iter().filter(|tool| is_served(tool)) {
        groups
            .entry(group_of(tool))
            .or_insert(json!([]))
            .as_array_mut()
            .into_iter()
            .for_each(|it| it.push(tool.name.into()));
    }
    groups
}

fn capabilities() -> Value {
    let by_effect = grouped(|tool| match tool.effect {
        Effect::Read if tool.tab == TabUse::None => "needsNoTab",
        Effect::Read => "readsThePage",
        Effect::Navigate => "mayLoadOrClosePages",
        Effect::Input => "sendsInputOrRequests",
        Effect::Script => "needsTheScriptGrant",
    });
    json!({ "byEffect": by_effect, "limits": ["any JavaScript that a call passes needs the script grant too"] })
}

fn caveats(applies: impl Fn(&Tool) -> bool) -> Vec<Value> {
    let tools = EvidenceCall::TOOLS.iter().filter(|tool| applies(tool));
    tools.map(|tool| json!({ "name": tool.name, "why": tool.details })).collect()
}

fn parity() -> Value {
    let panel = |(panel, tools): (String, Value)| {
        let notes = caveats(|tool| panel_of(tool) == panel && is_served(tool) && !tool.details.is_empty());
        json!({ "panel": panel, "tools": tools, "notes": notes })
    };
    json!({
        "panels": Vec::from_iter(grouped(panel_of).into_iter().map(panel)), "notServed": caveats(|tool| !is_served(tool)),
        "limits": ["a DevTools panel that is not named here has no tool"],
    })
}

fn workflow(task: Option<&str>) -> Outcome<Value> {
    let opening = [("browser_open", json!({ "url": "…" })), ("browser_capture", json!({ "action": "reload" }))];
    let mut found = task.map(ranked).unwrap_or_default();
    found.retain(|tool| is_served(tool) && opening.iter().all(|(name, _)| *name != tool.name));
    let limit = match found.is_empty() {
        true => "this is the usual start; pass a task in the words of the catalog for more",
        false => {
            "after the first two, these are the tools whose descriptions best fit the task; take those that you need"
        }
    };
    let step = |tool: &Tool, input: Value| json!({ "tool": tool.name, "listed": is_listed(tool), "summary": tool.summary, "input": input });
    let mut steps = Vec::new();
    for (name, input) in opening.into_iter().chain(found.is_empty().then(|| ("browser_inspect", json!({})))) {
        steps.push(step(tools::find(name)?, input));
    }
    for tool in found.into_iter().take(MOST_STEPS) {
        let required = (tool.params)().into_iter().filter(|param| param.required);
        steps.push(step(tool, required.map(|param| (param.name, "…")).collect()));
    }
    Ok(json!({ "steps": steps, "limits": [limit] }))
}

pub fn guide(study: &Study, asked: &Guide) -> Outcome<Value> {
    let [query, tool] = [&asked.query, &asked.tool].map(|it| it.as_deref().map(str::trim).filter(|it| !it.is_empty()));
    let guide = match asked.view {
        GuideView::Catalog if tool.is_none() => catalog(query),
        GuideView::Catalog | GuideView::Help => help(tool.or(query))?,
        GuideView::Capabilities => capabilities(),
        GuideView::Parity => parity(),
        GuideView::Workflow => workflow(query)?,
        GuideView::Backends => json!({
            "inUse": study.desk.backend(), "notInPersonal": caveats(needs_managed),
            "notServed": caveats(|tool| !is_served(tool)), "limits": ["every other tool works in every browser"],
        }),
    };
    let mut answer = json!({ "view": asked.view.word() });
    merge(&mut answer, guide);
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_of_a_panel_places_a_tool() {
        for (panel, word) in PANELS.iter().flat_map(|(panel, words)| words.split(' ').map(move |word| (panel, word))) {
            let places = |tool: &Tool| panel_of(tool) == *panel && tool.name.split('_').any(|it| it == word);
            assert!(EvidenceCall::TOOLS.iter().any(places), "{word}");
        }
    }

    #[test]
    fn a_task_finds_its_tools_and_the_catalog_fits_a_reply() {
        let tasks = [
            ("replay a request", "profile_request_replay"),
            ("scrolling lags", "browser_chrome_trace"),
            ("memory leak", "browser_heap_snapshot"),
            ("set a breakpoint", "browser_debugger_control"),
            ("auth-boundary", "browser_auth_boundary"),
        ];
        for (task, tool) in tasks {
            assert!(ranked(task).iter().take(MOST_STEPS).any(|found| found.name == tool), "{task}");
        }
        assert!(ranked("第 ?? zzzz").is_empty());
        assert!([catalog(None), parity(), capabilities()].iter().all(|guide| crate::render::render(guide).is_whole));
    }
}
