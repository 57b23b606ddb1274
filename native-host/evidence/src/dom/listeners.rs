//! The listeners of an element, and of all that its events pass through.

use serde_json::{Value, json};
use tabclaw_protocol::evidence::Listeners;
use tabclaw_protocol::probe::{Command, Probe, World};
use tabclaw_protocol::text::clipped;

use super::choose;
use crate::dispatch::add_limit;
use crate::json::{items, merge, number, pick, text};
use crate::page_script::GROUP;
use crate::sight::Sight;
use crate::sources::secrecy::in_code;
use crate::{Outcome, Study};

const MOST_LISTENERS: usize = 1000;
const LONGEST_HANDLER: usize = 200;

/// Chrome lists the listeners of the world that an object is from, so each is looked up in the page's.
fn listeners_of(study: &Study, own: &Value, is_window: bool) -> Outcome<Value> {
    let in_page = |method: &str, params| {
        study.command(Command { method: method.into(), params, world: Some(World::Page), ..Command::default() })
    };
    let object = if is_window {
        in_page("Runtime.evaluate", json!({ "expression": "window", "objectGroup": GROUP }))?["result"].take()
    } else {
        let node = study.cdp("DOM.describeNode", json!({ "objectId": own }))?["node"]["backendNodeId"].take();
        in_page("DOM.resolveNode", json!({ "backendNodeId": node, "objectGroup": GROUP }))?["object"].take()
    };
    study.cdp("DOMDebugger.getEventListeners", pick(&object, "objectId")).map(|mut told| told["listeners"].take())
}

pub fn listeners(study: &Study, asked: &Listeners) -> Outcome<Value> {
    let chosen = choose(study, &asked.selector)?;
    let (path, mut found) = (items(&chosen.told["path"]), Vec::new());
    for (at, object) in chosen.objects.iter().enumerate() {
        let own = listeners_of(study, object, at + 1 == path.len())?;
        found.extend(items(&own).iter().map(|listener| (at, listener.clone())));
    }
    // Tabclaw's script in the page's world is the one that listens on its channel.
    let is_on_channel = |listener: &Value| text(&listener["type"]).starts_with(text(&chosen.told["channel"]));
    let ours = Vec::from_iter(found.iter().filter(|(_, it)| is_on_channel(it)).map(|(_, it)| it["scriptId"].clone()));
    found.retain(|(_, listener)| !ours.contains(&listener["scriptId"]));

    // A handler in an attribute becomes a script only once it has been asked for.
    let (scripts, sight) = (study.probe(Probe::Scripts)?, Sight::new(study));
    let shown = |(at, listener): &(usize, Value)| {
        let is_its = |script: &&Value| script["session"].is_null() && script["scriptId"] == listener["scriptId"];
        let url = items(&scripts["scripts"]).iter().find(is_its).map(|script| text(&script["url"]));
        let mut item = json!({ "type": clipped(text(&listener["type"]), 200), "on": path[*at], "own": *at == 0 });
        merge(&mut item, pick(listener, "useCapture passive once"));
        if let Some(url) = url.filter(|url| !sight.is_denied(url)) {
            let from_one = |name: &str| number(&listener[name]) as u64 + 1;
            let (line, column) = (from_one("lineNumber"), from_one("columnNumber"));
            let place = json!({ "url": url, "line": line, "column": column, "scriptId": listener["scriptId"] });
            merge(&mut item, place);
        }
        let is_open = url.is_none_or(|url| sight.may_see(url));
        study.redact(|redactor| redactor.texts(&mut item));
        if let Some(code) = listener["handler"]["description"].as_str().filter(|_| is_open) {
            let mut code = code.to_owned();
            study.desk.scrub(&mut code);
            let code = study.redact(|redactor| in_code(redactor, &code));
            item["handler"] = clipped(&code.split_whitespace().collect::<Vec<_>>().join(" "), LONGEST_HANDLER).into();
        }
        item
    };
    let listeners = Vec::from_iter(found.iter().take(MOST_LISTENERS).map(shown));
    let lacks_code = listeners.iter().any(|listener| listener["handler"].is_null());
    let mut answer = json!({
        "element": study.shown_url(text(&path[0])), "total": found.len(), "listeners": listeners,
        "limits": chosen.told["limits"],
    });
    if found.len() > MOST_LISTENERS {
        add_limit(&mut answer, &format!("these are the {MOST_LISTENERS} listeners nearest to the element"));
    }
    if chosen.told["isDeep"] == true {
        add_limit(&mut answer, "of the elements around it, only the nearest 100 were asked");
    }
    if lacks_code {
        add_limit(&mut answer, "a handler's code is left out if its script is from a site that is not allowed");
    }
    Ok(answer)
}
