//! The one table of other names for the evidence tools.

use super::{EvidenceCall, Place, facade};
use crate::declare::{Tool, reference};

const SELF_ATTACHING: &str = "the debugger attaches and lets go by itself; chrome_detach_tab gives a tab back at once";
const NO_HOOKS: &str = "this is read from the capture; nothing is hooked in the page, so reads of storage are not seen";

/// What follows `browser_` or `devtools_`; the tool; arguments that the name stands for; what its reply must say.
///
/// Besides these, each tool answers to its own ending after either prefix.
const NAMES: &[(&str, &str, &str, &str)] = &[
    ("navigate", "browser_open", "", ""),
    ("snapshot", "browser_act", r#"{"action":"snapshot"}"#, ""),
    ("text", "browser_act", r#"{"action":"text"}"#, ""),
    ("find", "browser_act", r#"{"action":"find"}"#, ""),
    ("click", "browser_act", r#"{"action":"click"}"#, ""),
    ("double_click", "browser_act", r#"{"action":"double_click"}"#, ""),
    ("hover", "browser_act", r#"{"action":"hover"}"#, ""),
    ("drag", "browser_act", r#"{"action":"drag"}"#, ""),
    ("type", "browser_act", r#"{"action":"type"}"#, ""),
    ("select", "browser_act", r#"{"action":"select"}"#, ""),
    ("press", "browser_act", r#"{"action":"press"}"#, ""),
    ("scroll", "browser_act", r#"{"action":"scroll"}"#, ""),
    ("wait", "browser_act", r#"{"action":"wait"}"#, ""),
    ("eval", "browser_act", r#"{"action":"eval"}"#, ""),
    ("screenshot", "browser_act", r#"{"action":"screenshot"}"#, ""),
    ("capture_start", "browser_capture", r#"{"action":"start"}"#, ""),
    ("capture_stop", "browser_capture", r#"{"action":"stop"}"#, ""),
    ("capture_clear", "browser_capture", r#"{"action":"clear"}"#, ""),
    ("capture_status", "browser_capture", r#"{"action":"status"}"#, ""),
    ("hard_reload", "browser_capture", r#"{"action":"hard_reload"}"#, ""),
    ("network_log", "profile_traffic_query", "", ""),
    ("network_summary", "profile_traffic_summary", "", ""),
    ("request_body", "profile_traffic_get", "", ""),
    ("capture_diff", "browser_diff", "", ""),
    ("page_diagnostics", "browser_inspect", "", ""),
    ("signal_summary", "browser_inspect", "", ""),
    ("security_research_pack", "browser_security_pack", "", ""),
    ("auth_boundary_report", "browser_auth_boundary", "", ""),
    ("token_flow_trace", "browser_token_scan", "", NO_HOOKS),
    ("resume_profile", "profile_resume", "", ""),
    ("feedback_note", "browser_feedback", "", ""),
    ("status", "browser_backend_status", "", ""),
    ("worker_doctor", "browser_backend_status", "", "chrome_doctor checks each link, and gives remedies"),
    ("attach", "browser_backend_status", "", SELF_ATTACHING),
    ("detach", "browser_backend_status", "", SELF_ATTACHING),
    ("tool_catalog", "browser_guide", r#"{"view":"catalog"}"#, ""),
    ("tool_help", "browser_guide", r#"{"view":"help"}"#, ""),
    ("capability_map", "browser_guide", r#"{"view":"capabilities"}"#, ""),
    ("f12_parity_matrix", "browser_guide", r#"{"view":"parity"}"#, ""),
    ("workflow_guide", "browser_guide", r#"{"view":"workflow"}"#, ""),
    ("backend_capabilities", "browser_guide", r#"{"view":"backends"}"#, ""),
    ("browser_version", "browser_about", r#"{"view":"version"}"#, ""),
    ("browser_targets", "browser_about", r#"{"view":"targets"}"#, ""),
    ("system_info", "browser_about", r#"{"view":"system"}"#, ""),
    ("protocol_schema", "browser_about", r#"{"view":"protocol"}"#, ""),
    (
        "dom_snapshot",
        "browser_elements_snapshot",
        r#"{"maxDepth":200,"maxNodes":20000,"includeBoxes":true,"save":true}"#,
        "",
    ),
    ("service_worker_summary", "browser_service_worker_detail", "", ""),
    ("indexeddb_list", "browser_indexeddb_read", "", ""),
    ("cache_storage_list", "browser_cache_entry_get", "", ""),
    ("source_pretty_print", "browser_source_get", r#"{"pretty":true}"#, ""),
    ("source_map_sources", "browser_source_map_metadata", "", ""),
    ("source_map_source_get", "browser_source_get", r#"{"source":"0"}"#, ""),
    ("performance_observer", "browser_performance_trace", r#"{"durationMs":1000}"#, ""),
    ("performance_insights", "browser_chrome_trace", "", ""),
    ("coverage_snapshot", "browser_coverage_detail", "", ""),
];

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub tool: &'static Tool,
    /// A JSON object, or nothing.
    pub preset: &'static str,
    pub remark: Option<&'static str>,
}

pub fn resolve(name: &str) -> Option<Name> {
    let named = |wanted: &str| EvidenceCall::TOOLS.iter().find(|tool| tool.name == wanted);
    let plain = |tool| Name { tool, preset: "", remark: None };
    if let Some(tool) = named(name) {
        return Some(plain(tool));
    }
    let ending = name.strip_prefix("devtools_").or(name.strip_prefix("browser_"))?;
    match NAMES.iter().find(|(other, ..)| *other == ending) {
        Some((_, tool, preset, remark)) => {
            Some(Name { tool: named(tool)?, preset, remark: Some(*remark).filter(|remark| !remark.is_empty()) })
        }
        None => named(&format!("browser_{ending}")).or(named(&format!("profile_{ending}"))).map(plain),
    }
}

/// The endings that also lead to this tool.
pub fn other_names(tool: &Tool) -> Vec<&'static str> {
    NAMES.iter().filter(|(_, own, ..)| *own == tool.name).map(|(ending, ..)| *ending).collect()
}

/// The whole of docs/evidence-tools.md.
pub fn manual() -> String {
    let mut out = String::from(
        "# Evidence tools\n\n<!-- Generated from protocol/src/evidence. Refresh with: UPDATE_DOCS=1 cargo test -p tabclaw-protocol -->\n\n\
         [evidence.md](evidence.md) says how to use them. A tool also answers to its ending, and to its other endings, after \
         `browser_` or `devtools_`. Arguments may be written in snake_case, and an unknown one is named in the reply. \
         Every tool takes `sessionId`, `tabId` where it works in a tab, and these:\n\n",
    );
    Place::params().iter().for_each(|param| out += &format!("- `{}`: {}\n", param.name, param.about));
    let (listed, direct) = EvidenceCall::TOOLS.split_at(facade().len());
    for (title, tools) in [("Listed by `--tools evidence`", listed), ("Through `browser_raw` or HTTP", direct)] {
        out += &format!("\n## {title}\n");
        for (at, tool) in tools.iter().enumerate() {
            let names = |tool: &Tool| (tool.params)().into_iter().map(|it| (it.name, it.about)).collect::<Vec<_>>();
            let twin = tools[..at].iter().find(|earlier| names(tool).len() > 3 && names(earlier) == names(tool));
            out += &match twin {
                Some(twin) => {
                    let heading = reference(&Tool { params: Vec::new, ..*tool });
                    format!("\n{heading}\nIt takes the arguments of `{}`.\n", twin.name)
                }
                None => format!("\n{}", reference(tool)),
            };
            let others: Vec<_> = other_names(tool).iter().map(|ending| format!("`{ending}`")).collect();
            out.extend((!others.is_empty()).then(|| format!("\nOther endings: {}.\n", others.join(", "))));
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_leads_to_a_tool_and_presets_only_its_arguments() {
        for (ending, own, preset, _) in NAMES {
            let tool = resolve(&format!("devtools_{ending}")).unwrap().tool;
            assert_eq!(tool.name, *own);
            let preset: serde_json::Map<_, _> =
                serde_json::from_str(if preset.is_empty() { "{}" } else { preset }).unwrap();
            assert!(preset.keys().all(|name| (tool.params)().iter().any(|param| param.name == *name)), "{ending}");
        }
        assert_eq!(facade().last().unwrap().name, "profile_realtime_log");
    }
}
