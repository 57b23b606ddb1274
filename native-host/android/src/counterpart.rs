//! The goal loop and flows speak of a page's tools. This names the device's tool for each.

use serde_json::{Value, json};
use tabclaw_protocol::{Fault, FaultKind};

pub fn counterpart<'a>(tool: &'a str, given: &Value) -> Result<(&'a str, Value), Fault> {
    let action = given["action"].as_str().unwrap_or_default();
    Ok(match tool {
        _ if tool.starts_with("android_") => (tool, given.clone()),
        "chrome_survey" => ("android_survey", json!({ "words": given["words"] })),
        "chrome_read_dom" => ("android_read_screen", json!({})),
        "chrome_screenshot" => ("android_screenshot", json!({})),
        "chrome_act_toward_goal" => ("android_act_toward_goal", json!({ "goal": given["goal"] })),
        "chrome_interact_index" if matches!(action, "" | "drag") => {
            let point = given.get("coordinate").map(|point| json!([point["x"], point["y"]]));
            ("android_tap", json!({ "index": given["index"], "point": point, "long": action == "drag" }))
        }
        "chrome_fill_index" => {
            ("android_type", json!({ "index": given["index"], "text": given["text"], "clear": given["clear"] }))
        }
        "chrome_keyboard" => ("android_key", json!({ "index": given["index"], "key": given["keys"] })),
        "chrome_navigate" if action == "back" => ("android_key", json!({ "key": "back" })),
        "chrome_navigate" => ("android_open", json!({ "url": given["url"] })),
        "chrome_smart_scroll" => ("android_scroll", json!({ "direction": given["direction"] })),
        "chrome_scroll_until_found" => ("android_scroll", json!({ "until": given["query"] })),
        // The goal loop's only batch is a wait.
        "chrome_batch_actions" => ("android_wait", json!({ "timeoutMs": given["actions"][0]["durationMs"] })),
        _ => {
            let cause = format!("A device has nothing like {}", format!("{tool} {action}").trim_end());
            return Err(Fault::new(FaultKind::Unusable, cause, "Read the screen, and tap"));
        }
    })
}
