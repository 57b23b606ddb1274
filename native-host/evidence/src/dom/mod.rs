//! The page's elements and frames.

mod accessibility;
mod frames;
mod listeners;
mod nodes;
mod styles;

pub use accessibility::accessibility;
pub use frames::{Frame, boundaries, frames, frames_in};
pub use listeners::listeners;
pub use nodes::{elements, mutations, search};
use serde_json::{Value, json};
pub use styles::{Sheets, styles};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use crate::json::{items, remove, text};
use crate::study::Tidying;
use crate::{Outcome, Study, page_script};

const SCRIPT: &str = include_str!("../../page/dom.js");

fn run(study: &Study, function: &str, argument: Value) -> Outcome<Value> {
    page_script::run(study, SCRIPT, function, argument)
}

/// Runs a function on the first match of `argument`'s selector. The answer has `limits`.
fn run_on_match(study: &Study, function: &str, argument: Value) -> Outcome<Value> {
    let selector = cited(text(&argument["selector"]));
    let mut answer = run(study, function, argument)?;
    answer["limits"] = match remove(&mut answer, "matchCount").as_u64() {
        None => {
            let next = "Give CSS or XPath; browser_dom_search finds elements by their text";
            return Err(Fault::bad_arguments(format!("{selector} is not a selector"), next));
        }
        Some(0) => {
            let cause = format!("Nothing in the top frame matches {selector}");
            return Err(Fault::new(FaultKind::NotFound, cause, "browser_dom_search finds elements by their text"));
        }
        Some(1) => json!([]),
        Some(count) => json!([format!("{count} elements match the selector, and this is the first")]),
    };
    Ok(answer)
}

/// An element and all that its events pass through, outwards, for Chrome's own commands.
struct Chosen<'a> {
    /// `{path, isDeep, channel, limits}`, where `path` has a selector for each object.
    told: Value,
    objects: Vec<Value>,
    _held: Tidying<'a>,
}

fn choose<'a>(study: &'a Study, selector: &str) -> Outcome<Chosen<'a>> {
    if selector.trim().is_empty() {
        return Err(Fault::bad_arguments("The selector is empty", "Give CSS or XPath"));
    }
    let told = run_on_match(study, "choose", json!({ "selector": selector.trim() }))?;
    let _held = study.finally(|| study.cdp("Runtime.releaseObjectGroup", json!({ "objectGroup": page_script::GROUP })));
    let list = page_script::object(study, SCRIPT, "chosen")?.ok_or_else(changed)?;
    let listed = study.cdp("Runtime.getProperties", json!({ "objectId": list, "ownProperties": true }))?;
    let objects = items(&listed["result"]).iter().filter_map(|it| it["value"].get("objectId").cloned());
    let objects = Vec::from_iter(objects);
    if objects.len() == items(&told["path"]).len() { Ok(Chosen { told, objects, _held }) } else { Err(changed()) }
}

fn changed() -> Fault {
    Fault::new(FaultKind::Unusable, "The element left the page while it was read", "Call again")
}
