//! Runs the scripts of `page/`, for facts that only the DOM has.

use serde_json::{Value, json};
use tabclaw_protocol::probe::{Command, World};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use crate::json::text;
use crate::{Outcome, Study};

/// The group of the objects that [`object`] gives. Chrome keeps them until it is released.
pub const GROUP: &str = "tabclaw-evidence";

/// Calls one function of `source` in the top frame, in a world where the page cannot change what it sees.
/// The argument travels as a value, never as code.
pub fn run(study: &Study, source: &str, function: &str, argument: Value) -> Outcome<Value> {
    call(study, source, function, argument, true).map(|mut result| result["value"].take())
}

/// The same, for the id of the object that the function gives.
pub fn object(study: &Study, source: &str, function: &str) -> Outcome<Option<Value>> {
    call(study, source, function, Value::Null, false).map(|result| result.get("objectId").cloned())
}

fn call(study: &Study, source: &str, function: &str, argument: Value, by_value: bool) -> Outcome<Value> {
    let params = json!({
        "functionDeclaration": format!("function (argument) {{\n{source}\nreturn {function}(argument);\n}}"),
        "arguments": [{ "value": argument }],
        "awaitPromise": true,
        "returnByValue": by_value,
        "objectGroup": GROUP,
    });
    let command =
        Command { method: "Runtime.callFunctionOn".into(), params, world: Some(World::Own), ..Command::default() };
    let mut answer = study.command(command)?;
    match answer.get("exceptionDetails") {
        None => Ok(answer["result"].take()),
        Some(details) => {
            let said = text(&details["exception"]["description"]).lines().next().unwrap_or_default();
            let cause = format!("The page refused: {}", cited(said));
            Err(Fault::new(FaultKind::BadArguments, cause, "Check the arguments, and that the tab shows a web page"))
        }
    }
}
