//! A prompt as an MCP form, and the form's result as a choice.

use rmcp::model::ElicitRequest;
use serde_json::{Value, json};
use tabclaw_protocol::consent::{Choice, Prompt};

const FIELD: &str = "choice";

pub fn request(prompt: &Prompt) -> Option<ElicitRequest> {
    let (values, names): (Vec<Choice>, Vec<&str>) = prompt.choices().iter().copied().unzip();
    let field = json!({ "type": "string", "title": "Your answer", "enum": values, "enumNames": names });
    let schema = json!({ "type": "object", "properties": { FIELD: field }, "required": [FIELD] });
    let params = json!({ "mode": "form", "message": prompt.question(), "requestedSchema": schema });
    serde_json::from_value(params).ok().map(ElicitRequest::new)
}

/// Accepting the form without a choice allows nothing.
pub fn choice(result: &Value) -> Option<Choice> {
    match result["action"].as_str()? {
        "accept" => serde_json::from_value(result["content"][FIELD].clone()).ok(),
        "decline" => Some(Choice::Deny),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_accepted_form_with_a_choice_allows() {
        let cases = [
            (json!({ "action": "accept", "content": { "choice": "always" } }), Some(Choice::Always)),
            (json!({ "action": "accept", "content": {} }), None),
            (json!({ "action": "accept", "content": { "choice": true } }), None),
            (json!({ "action": "decline", "content": { "choice": "once" } }), Some(Choice::Deny)),
            (json!({ "action": "cancel", "content": { "choice": "once" } }), None),
            (json!("accept"), None),
        ];
        for (result, expected) in cases {
            assert_eq!(choice(&result), expected, "{result}");
        }
    }
}
