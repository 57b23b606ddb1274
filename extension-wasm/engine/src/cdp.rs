//! Which raw DevTools commands a caller may send. Whatever is not listed is refused.

use serde_json::{Map, Value};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use crate::words::section;

const ALLOWED: &str = include_str!("../words/cdp.txt");

/// Parameters that lead into the extension's own world, to the console's powers, or into a later page.
const CLOSED_PARAMETERS: &[&str] =
    &["contextId", "executionContextId", "uniqueContextId", "includeCommandLineAPI", "scriptToEvaluateOnLoad"];

/// A part of a refused command's name, and the tool that does its job within the gate.
const INSTEAD: &[(&str, &str)] = &[
    ("Cookie", "chrome_storage"),
    ("Storage.", "chrome_storage"),
    ("File", "chrome_upload_file"),
    ("Target.", "get_windows_and_tabs or chrome_navigate"),
    ("Tracing.", "performance_start_trace"),
    ("Fetch.", "chrome_network_capture"),
    ("Network.enable", "chrome_network_capture"),
    ("ResponseBody", "chrome_intercept_api"),
    ("Dialog", "chrome_handle_dialog"),
];

/// `context` is the id of the page's own world in the top frame.
pub fn check(method: &str, params: &Map<String, Value>, context: u64) -> Result<(), Fault> {
    let refuse = |cause: String, next: &str| Err(Fault::new(FaultKind::Refused, cause, next));
    let Some((domain, command)) = method.split_once('.') else {
        let cause = format!("{} is not a DevTools command", cited(method));
        return Err(Fault::bad_arguments(cause, "Give one like DOM.getDocument"));
    };
    let allowed: Vec<&str> = section(ALLOWED, domain).collect();
    if !allowed.contains(&command) {
        let next = match INSTEAD.iter().find(|(part, _)| method.contains(part)) {
            Some((_, tool)) => format!("Use {tool}"),
            None if allowed.is_empty() => {
                format!("The domains that have some are {}", domains().collect::<Vec<_>>().join(", "))
            }
            None => format!("{domain} has {}", allowed.join(", ")),
        };
        return refuse(format!("{} is not among the commands open to agents", cited(method)), &next);
    }
    // Only the top frame's navigations pass the gate.
    let is_closed = |name: &&String| {
        CLOSED_PARAMETERS.contains(&name.as_str()) || (method == "Page.navigate" && *name == "frameId")
    };
    if let Some(name) = params.keys().find(is_closed) {
        return refuse(format!("The parameter {name} is closed to agents"), "Leave it out");
    }
    let arguments = params.get("arguments").and_then(Value::as_array).into_iter().flatten();
    let holders = arguments.filter_map(Value::as_object).chain([params]);
    let mut objects = holders.flatten().filter(|(name, _)| name.to_lowercase().ends_with("objectid"));
    // V8 writes an object's id as isolate.context.serial.
    let context = context.to_string();
    if objects.any(|(_, id)| id.as_str().and_then(|id| id.split('.').nth(1)) != Some(&context)) {
        return refuse("That object is not one of this page's".into(), "Get a new objectId with Runtime.evaluate");
    }
    Ok(())
}

/// Every command that [`check`] lets through.
pub fn allowed() -> impl Iterator<Item = String> {
    domains().flat_map(|domain| section(ALLOWED, domain).map(move |command| format!("{domain}.{command}")))
}

fn domains() -> impl Iterator<Item = &'static str> {
    ALLOWED.lines().filter_map(|line| line.trim().strip_prefix('[')?.strip_suffix(']'))
}

/// Whether a command's effect ends when the debugger lets go.
pub fn sets_something(method: &str) -> bool {
    method.starts_with("Emulation.set") || method.starts_with("Network.")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn verdict(method: &str, params: Value) -> Result<(), FaultKind> {
        check(method, params.as_object().unwrap(), 3).map_err(|fault| fault.kind)
    }

    #[test]
    fn commands_that_leave_the_page_or_blind_the_gate_are_refused() {
        let closed = "Network.getAllCookies Network.getCookies Network.setCookie Network.clearBrowserCookies \
            Storage.getCookies Storage.clearDataForOrigin Page.deleteCookie Network.loadNetworkResource \
            Network.getResponseBody Page.getResourceContent Page.captureSnapshot CacheStorage.requestEntries \
            Target.createTarget Target.attachToTarget Target.setAutoAttach Target.sendMessageToTarget Browser.close \
            DOM.setFileInputFiles DOM.getFileInfo Input.dispatchDragEvent Page.setDownloadBehavior IO.read \
            Fetch.disable Fetch.enable Fetch.continueRequest Network.disable Page.disable Runtime.disable \
            Page.setBypassCSP Page.navigateToHistoryEntry Page.addScriptToEvaluateOnNewDocument Debugger.enable \
            Page.createIsolatedWorld Page.bringToFront Tracing.start dom.getDocument DOM. .enable DOM.enable.x";
        for method in closed.split_whitespace() {
            assert_eq!(verdict(method, json!({})), Err(FaultKind::Refused), "{method}");
        }
        assert_eq!(verdict("evaluate", json!({})), Err(FaultKind::BadArguments));
    }

    #[test]
    fn an_allowed_command_stays_in_the_page_s_own_world() {
        assert_eq!(verdict("Runtime.evaluate", json!({"expression": "1"})), Ok(()));
        assert_eq!(
            verdict("Runtime.callFunctionOn", json!({"objectId": "-7.3.1", "arguments": [{"value": 1}]})),
            Ok(())
        );
        let closed = [
            ("Runtime.evaluate", json!({"contextId": 4})),
            ("DOM.resolveNode", json!({"executionContextId": 4})),
            ("Runtime.getProperties", json!({"objectId": "-7.4.1"})),
            ("Runtime.awaitPromise", json!({"promiseObjectId": 3})),
            ("Runtime.callFunctionOn", json!({"objectId": "-7.3.1", "arguments": [{"objectId": "-7.4.1"}]})),
            ("Page.navigate", json!({"frameId": "A"})),
        ];
        for (method, params) in closed {
            assert_eq!(verdict(method, params), Err(FaultKind::Refused), "{method}");
        }
    }
}
