//! Fills a step's `formData` in on the device's screen, for when no model does.

use serde_json::{Value, json};
use tabclaw_link::toolset::Tools;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

const FIELDS: &[&str] = &["textbox", "searchbox", "combobox", "checkbox", "switch", "radio"];

pub async fn fill(tools: &impl Tools, form: &[(String, String)]) -> Result<(), Fault> {
    for (label, value) in form {
        // Read for each field, since the keyboard moves them.
        let screen = tools.call("android_read_screen", json!({ "query": label, "maxElements": 500 })).await;
        screen.fault.map_or(Ok(()), Err)?;
        let index = field(screen.data["elements"].as_array().map_or(&[], Vec::as_slice), label)?;
        tools.call("android_type", json!({ "index": index, "text": value })).await.fault.map_or(Ok(()), Err)?;
    }
    Ok(())
}

/// The one field that has the label for its name, or else the one whose name holds it.
fn field<'a>(elements: &'a [Value], label: &str) -> Result<&'a Value, Fault> {
    let wanted = label.trim().to_lowercase();
    let name = |element: &Value| element["text"].as_str().unwrap_or_default().trim().to_lowercase();
    let is_field = |element: &&Value| FIELDS.iter().any(|role| element["role"] == *role);
    let mut found = Vec::from_iter(elements.iter().filter(is_field).filter(|it| name(it).contains(&wanted)));
    if found.iter().any(|element| name(element) == wanted) {
        found.retain(|element| name(element) == wanted);
    }
    let next =
        "With no model, formData is filled in before the goal: reach the form in an earlier step, and use its labels";
    match found[..] {
        [one] => Ok(&one["index"]),
        [] => Err(Fault::new(FaultKind::NotFound, format!("The screen has no field {}", cited(label)), next)),
        _ => Err(Fault::bad_arguments(format!("{} fields are called {}", found.len(), cited(label)), next)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_finds_one_field_or_none() {
        let lines = [("text", "Name"), ("textbox", "Name of the firm"), ("textbox", "name"), ("switch", "Firm's post")];
        let elements = Vec::from_iter(
            (1..).zip(lines).map(|(at, (role, name))| json!({ "index": at, "role": role, "text": name })),
        );
        let found = |label| field(&elements, label).map(Value::to_string).unwrap_or_else(|fault| fault.cause);
        assert_eq!(
            ["Name", "post", "firm", "Town"].map(found),
            ["3", "4", "2 fields are called \"firm\"", "The screen has no field \"Town\""]
        );
    }
}
