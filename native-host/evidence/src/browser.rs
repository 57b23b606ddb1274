//! The browser itself: which one it is, and raw commands.

use serde_json::{Value, json};
use tabclaw_engine::cdp;
use tabclaw_protocol::evidence::{About, AboutView, BackendStatus, Command};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind, VERSION};

use crate::json::{items, pick, text};
use crate::{Outcome, Study, profiles};

/// They change nothing, and tell nothing of any site.
const HARMLESS: &[&str] = &[
    "Browser.getVersion",
    "Browser.getHistograms",
    "Browser.getHistogram",
    "SystemInfo.getInfo",
    "SystemInfo.getProcessInfo",
    "SystemInfo.getFeatureState",
    "Target.getBrowserContexts",
    "Tracing.getCategories",
];

pub fn status(study: &Study, asked: &BackendStatus) -> Outcome<Value> {
    let browsers = study.desk.browsers();
    let side = |is_personal: bool| {
        let own: Vec<_> = items(&browsers).iter().filter(|it| (it["kind"] == "personal") == is_personal).collect();
        json!({ "connected": !own.is_empty(), "browsers": own })
    };
    let mut answer = json!({
        "version": VERSION, "inUse": study.desk.backend(), "personal": side(true), "managed": side(false),
        "tabId": study.desk.seat(&study.profile.name).map(|seat| seat.tab), "capturing": study.is_capturing(),
    });
    if asked.include_personal_snapshot {
        answer["tabs"] = crate::study::part("browser_tabs", profiles::tabs(study))?;
    }
    let limit = match study.desk.backend() {
        "personal" => {
            "Chrome lets no extension take script coverage, heap snapshots or system facts; a managed browser can"
        }
        _ => "a managed browser starts with the first call that needs it",
    };
    answer["limits"] = json!([limit]);
    Ok(answer)
}

fn ask_browser(study: &Study, method: &str, params: Value) -> Outcome<Value> {
    study.wait_for(method, 30, study.desk.connection()?.send(None, method, params))
}

pub fn about(study: &Study, asked: &About) -> Outcome<Value> {
    match asked.view {
        AboutView::Version if study.desk.backend() != "personal" => ask_browser(study, "Browser.getVersion", json!({})),
        AboutView::Version => {
            let command = tabclaw_protocol::probe::Command {
                method: "Runtime.evaluate".into(),
                params: json!({ "expression": "navigator.userAgent" }),
                world: Some(tabclaw_protocol::probe::World::Own),
                ..Default::default()
            };
            let limit = "a personal browser tells only its user agent, as the tab sees it";
            Ok(json!({ "userAgent": study.command(command)?["result"]["value"], "limits": [limit] }))
        }
        AboutView::Targets => {
            let mut answer = pick(&profiles::tabs(study)?, "tabs");
            answer["limits"] =
                json!(["browser_worker_frame_deep_dive lists the frames and workers of the profile's tab"]);
            Ok(answer)
        }
        AboutView::System => {
            let told = ask_browser(study, "SystemInfo.getInfo", json!({}))?;
            let processes = ask_browser(study, "SystemInfo.getProcessInfo", json!({}))?["processInfo"].take();
            let gpu = pick(&told["gpu"], "devices featureStatus");
            Ok(json!({ "modelName": text(&told["modelName"]), "gpu": gpu, "processes": processes }))
        }
        AboutView::Protocol => {
            let part = asked.query.as_deref().unwrap_or_default().to_lowercase();
            let is_wanted = |command: &String| {
                let domain = command.split('.').next().unwrap_or_default();
                asked.domain.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(domain))
                    && command.to_lowercase().contains(&part)
            };
            Ok(json!({
                "tabCommands": cdp::allowed().filter(is_wanted).collect::<Vec<_>>().join(" "),
                "browserCommands": HARMLESS.iter().map(|it| it.to_string()).filter(is_wanted).collect::<Vec<_>>().join(" "),
                "limits": ["these are the commands open to agents; the DevTools protocol's reference gives their parameters"],
            }))
        }
    }
}

pub fn page_command(study: &Study, asked: &Command) -> Outcome<Value> {
    let reply = study.call("chrome_cdp_execute", json!({ "method": asked.method, "params": asked.params }))?;
    Ok(json!({ "method": asked.method, "result": reply.data["result"] }))
}

pub fn own_command(study: &Study, asked: &Command) -> Outcome<Value> {
    if !HARMLESS.contains(&asked.method.as_str()) {
        let cause = format!("{} is not among the browser's commands that are open to agents", cited(&asked.method));
        return Err(Fault::new(FaultKind::Refused, cause, format!("They are {}", HARMLESS.join(", "))));
    }
    let mut result = ask_browser(study, &asked.method, asked.params.clone().into())?;
    crate::json::remove(&mut result, "commandLine");
    Ok(json!({ "method": asked.method, "result": result }))
}

pub fn reload_extension(_: &Study) -> Outcome<Value> {
    let cause = "Agents cannot reload the extension, since that would end every session's capture";
    Err(Fault::new(FaultKind::Refused, cause, "It reloads by itself after an upgrade; chrome_doctor checks it"))
}
