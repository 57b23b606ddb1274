//! Prompts and skills written for BrowserClaw keep working.

use serde_json::json;
use tabclaw_protocol::declare::{Param, Shape};
use tabclaw_protocol::evidence::{self, EvidenceCall};
use tabclaw_protocol::tools::{self, BrowserCall, Call, ToolList, parse};

fn accepts(params: &[Param], entry: &str) -> bool {
    let (name, rest) = entry.split_at(entry.find(['.', '=']).unwrap_or(entry.len()));
    let Some(param) = params.iter().find(|param| param.name == name || param.aliases.contains(&name)) else {
        return false;
    };
    let shape = if let Shape::List(item) = &param.shape { item } else { &param.shape };
    match (shape, rest.split_at(rest.len().min(1))) {
        (_, ("", _)) | (Shape::Loose { .. } | Shape::Text, _) => true,
        (Shape::Object(fields), (".", inner)) => accepts(&fields(), inner),
        (Shape::Choice(words), ("=", wanted)) => wanted.split('|').all(|word| words.contains(&word)),
        _ => false,
    }
}

#[test]
fn every_tool_argument_and_choice_is_accepted() {
    let lines: Vec<_> = include_str!("browserclaw-names.txt").lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(lines.len(), 50);
    let mut missing = Vec::new();
    for line in lines {
        let mut words = line.split_whitespace();
        let name = words.next().unwrap();
        match tools::find(name).map(|tool| tool.all_params()) {
            Ok(params) => missing.extend(words.filter(|entry| !accepts(&params, entry)).map(|entry| (name, entry))),
            Err(_) => missing.push((name, "")),
        }
    }
    assert_eq!(missing, []);
}

#[test]
fn the_lists_have_their_sizes() {
    assert_eq!(ToolList::Crawl.tools().len(), 12);
    let direct = EvidenceCall::TOOLS.len() - evidence::facade().len();
    assert_eq!(ToolList::Full.tools().len(), tools::all().count() - direct);
}

#[test]
fn both_spellings_of_a_form_name_their_files_and_addresses_to_the_hub() {
    let request = |form| parse("chrome_network_request", json!({"url": "a.test", "formData": form}));
    let files = json!([{"name": "a", "filePath": "a.txt", "filename": "b.txt"}, {"name": "b", "fileUrl": "b.test"}]);
    let listed = request(json!([["n", 1], ["a", "file:a.txt", "b.txt"], ["b", "url:b.test"]])).unwrap().call;
    assert_eq!(listed, request(json!({"fields": {"n": 1}, "files": files})).unwrap().call);
    let Call::Browser(mut call) = listed else { panic!() };
    assert_eq!(serde_json::from_value::<BrowserCall>(json!(call)).unwrap(), call);
    assert_eq!(call.file_paths(), ["a.txt"]);
    assert_eq!(call.addresses_mut(), ["b.test", "a.test"]);
    for bad in [json!([["n"]]), json!({"files": [{"name": "a"}]}), json!({"fields": {"n": {}}}), json!("n=1")] {
        assert!(request(bad).unwrap_err().cause.contains("formData must be"));
    }
}
