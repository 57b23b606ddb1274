//! Skills as MCP prompts, and their files as resources. They are read from disk each time, with no hub.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::ErrorData;
use rmcp::model::{
    CacheScope, GetPromptRequestParams, GetPromptResult, ListPromptsResult, ListResourcesResult, Prompt,
    PromptArgument, PromptMessage, ReadResourceResult, Resource, ResourceContents, Role,
};
use tabclaw_protocol::text::cited;
use tabclaw_skills::Skills;

const SCHEME: &str = "skill://";
const MAIN_FILE: &str = "SKILL.md";
const TASK: &str = "task";
const UNLISTED: &str = "Tabclaw's tools that are not in your list run through browser_raw {tool, input}.";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');
/// The user may edit a skill at any time.
const TTL_MS: u64 = 0;

pub fn prompts(skills: &Skills) -> ListPromptsResult {
    let task = PromptArgument::new(TASK).with_description("What to do").with_required(false);
    let offered = skills.list().iter().filter(|skill| skill.is_user_invocable);
    let prompts = offered.map(|skill| Prompt::new(&skill.name, Some(&skill.description), Some(vec![task.clone()])));
    ListPromptsResult::with_all_items(prompts.collect()).with_ttl_ms(TTL_MS).with_cache_scope(CacheScope::Private)
}

pub fn prompt(skills: &Skills, asked: &GetPromptRequestParams) -> Result<GetPromptResult, ErrorData> {
    let body = skills.read(&asked.name, None).map_err(|fault| ErrorData::invalid_params(fault.to_string(), None))?;
    let task = asked.arguments.as_ref().and_then(|arguments| arguments.get(TASK)?.as_str());
    let task = task.filter(|task| !task.trim().is_empty()).map(|task| format!("\n\nThe task: {task}"));
    let text = format!("{body}\n\n{UNLISTED}{}", task.unwrap_or_default());
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]))
}

pub fn resources(skills: &Skills) -> ListResourcesResult {
    let mut resources = Vec::new();
    for skill in skills.list() {
        let resource = |file: &str, name: String| {
            let uri = format!("{SCHEME}{}", utf8_percent_encode(&format!("{}/{file}", skill.name), ESCAPED));
            Resource::new(uri, name).with_mime_type(mime(file))
        };
        resources.push(resource(MAIN_FILE, skill.name.clone()).with_description(&skill.description));
        resources.extend(skill.files().iter().map(|file| resource(file, format!("{}/{file}", skill.name))));
    }
    ListResourcesResult::with_all_items(resources).with_ttl_ms(TTL_MS).with_cache_scope(CacheScope::Private)
}

pub fn resource(skills: &Skills, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let absent = |why: String| ErrorData::resource_not_found(why, Some(serde_json::json!({ "uri": uri })));
    let path = percent_decode_str(uri.strip_prefix(SCHEME).unwrap_or_default()).decode_utf8_lossy();
    let misshapen = || absent(format!("There is no resource {}. Ask for {SCHEME}NAME/{MAIN_FILE}.", cited(uri)));
    let (name, file) = path.split_once('/').ok_or_else(misshapen)?;
    let text = skills.find(name).and_then(|skill| skill.file(file)).map_err(|fault| absent(fault.to_string()))?;
    let contents = ResourceContents::text(text, uri).with_mime_type(mime(file));
    Ok(ReadResourceResult::new(vec![contents]).with_ttl_ms(TTL_MS).with_cache_scope(CacheScope::Private))
}

fn mime(file: &str) -> &'static str {
    if file.to_lowercase().ends_with(".md") { "text/markdown" } else { "text/plain" }
}
