//! Rules that hold for every declared tool, and the argument checks.

use serde_json::{Value, json};
use tabclaw_protocol::declare::Detail;
use tabclaw_protocol::tools::{self, BrowserCall, Call, parse};
use tabclaw_protocol::{FaultKind, Index, TabId};

fn refusal(tool: &str, arguments: Value) -> String {
    parse(tool, arguments).unwrap_err().to_string()
}

#[test]
fn the_reference_is_current() {
    for (name, manual) in [("tools", tools::manual()), ("evidence-tools", tabclaw_protocol::evidence::manual())] {
        let path = format!("{}/../docs/{name}.md", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, &manual).unwrap();
        }
        let stored = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(stored == manual, "run: UPDATE_DOCS=1 cargo test -p tabclaw-protocol");
    }
}

#[test]
fn schemas_are_flat_enough_for_every_model_api() {
    fn check(schema: &Value) {
        assert!(schema["type"].is_string(), "{schema}");
        assert!(["$ref", "anyOf", "oneOf", "allOf"].iter().all(|key| schema.get(key).is_none()), "{schema}");
        if schema["type"] == "array" {
            check(&schema["items"]);
        }
        schema["properties"].as_object().into_iter().flat_map(|fields| fields.values()).for_each(check);
    }
    for tool in tools::all() {
        check(&tool.schema(Detail::Full).into());
        check(&tool.schema(Detail::Everyday).into());
    }
}

fn sample(schema: &Value, seed: &mut u64, wrong: bool) -> Value {
    *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    let roll = (*seed >> 33) as usize;
    if wrong && roll.is_multiple_of(7) {
        let odd = [json!(null), json!(-1), json!(1e300), json!("é"), json!([[]]), json!({"x": {}}), json!(u64::MAX)];
        return odd[roll / 7 % odd.len()].clone();
    }
    match (schema["type"].as_str().unwrap(), schema["enum"].as_array(), schema["properties"].as_object()) {
        (_, Some(words), _) => words[roll % words.len()].clone(),
        (_, _, Some(fields)) => fields.iter().map(|(name, field)| (name.clone(), sample(field, seed, wrong))).collect(),
        ("object", ..) => json!({"x": 5, "y": 6, "width": 7, "height": 8}),
        ("array", ..) => json!([sample(&schema["items"], seed, wrong)]),
        ("string", ..) => json!("chrome_read_dom"),
        ("boolean", ..) => json!(roll.is_multiple_of(2)),
        _ => json!(roll % 5000),
    }
}

#[test]
fn whatever_a_schema_allows_parses_and_survives_the_wire_and_nothing_else_panics() {
    let mut seed = 1;
    for tool in tools::all().filter(|tool| tool.name != "browser_raw") {
        for round in 0..60 {
            let wrong = round % 2 == 1;
            match parse(tool.name, sample(&tool.schema(Detail::Full).into(), &mut seed, wrong)).map(|asked| asked.call)
            {
                Ok(Call::Browser(call)) => {
                    assert!(call.deadline().as_secs() >= 10);
                    assert_eq!(serde_json::from_str::<BrowserCall>(&json!(call).to_string()).unwrap(), call);
                }
                Ok(_) => {}
                Err(fault) => assert!(wrong && fault.kind == FaultKind::BadArguments, "{fault}"),
            }
        }
    }
}

#[test]
fn bad_arguments_name_the_cause_and_the_next_step() {
    assert_eq!(
        refusal("chrome_navigate", json!({"url": 5})),
        "chrome_navigate: url must be a string, not 5. Correct it and call again."
    );
    assert_eq!(
        refusal("chrome_interact_index", json!({"indx": 5})),
        "chrome_interact_index has no argument \"indx\". The nearest is index; chrome_tool_docs lists them all."
    );
    assert_eq!(refusal("chrome_grep", json!({})), "chrome_grep needs the argument query. Pass it as a string.");
    assert!(
        refusal("chrome_batch_actions", json!({"actions": [{"type": "tap"}]}))
            .contains("actions[0].type must be one of")
    );
    assert!(refusal("chrome_fill_index", json!({"index": 1, "text": "a", "value": "b"})).contains("one argument"));
    assert!(refusal("chrome_navigat", json!({})).contains("The nearest is chrome_navigate"));
    assert!(refusal("browserclaw_click_element", json!({})).contains("The nearest is chrome_interact_index"));
    assert!(refusal("browser_raw", json!({"tool": "browser_raw"})).contains("cannot call itself"));
}

#[test]
fn aliases_defaults_and_raw_calls_come_to_one_form() {
    let input = json!({"index": "e7", "value": "tea", "tabId": 4, "waitForSettle": true, "windowId": 1});
    let request =
        parse("browser_raw", json!({"tool": "browserclaw_fill_index", "input": input, "sessionContext": "s"})).unwrap();
    let Call::Browser(BrowserCall::Fill(fill)) = request.call else { panic!("{request:?}") };
    assert_eq!((fill.index, fill.text.as_str(), fill.clear), (Index(7), "tea", true));
    assert_eq!((request.routing.tab_id, request.routing.session_id.as_deref()), (Some(TabId(4)), Some("s")));
    assert_eq!(tools::find("browserclaw_get_windows_and_tabs").unwrap().name, "get_windows_and_tabs");
}

#[test]
fn the_hub_s_own_calls_have_no_name_for_callers() {
    for name in ["probe", "drain", "browserclaw_probe"] {
        assert_eq!(parse(name, json!({})).unwrap_err().kind, FaultKind::UnknownTool);
        assert_eq!(parse("browser_raw", json!({"tool": name})).unwrap_err().kind, FaultKind::UnknownTool);
    }
}

#[test]
fn an_evidence_tool_takes_either_spelling_and_names_what_it_ignored() {
    let input = json!({"url_contains": "api", "statusMin": 400, "metod": "GET", "_": 1, "é_é": 2, "profile": "buyer"});
    let Call::Evidence(request) = parse("devtools_network_log", input).unwrap().call else { panic!() };
    let tabclaw_protocol::evidence::EvidenceCall::TrafficQuery(query) = request.call else { panic!() };
    assert_eq!((query.url_contains.as_deref(), query.status_min, query.limit), (Some("api"), Some(400), 50));
    assert_eq!(request.place.profile.as_deref(), Some("buyer"));
    assert_eq!(request.remarks[0], "the argument \"metod\" was ignored; the nearest is method");
    assert_eq!(parse("browser_click", json!({"tabId": "12"})).unwrap().routing.tab_id, Some(TabId(12)));
}
