//! A workflow's file. All of it is checked before anything runs.

use std::path::Path;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use tabclaw_link::typed_file::read_text;
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::{cited, nearest};

const MAX_BYTES: u64 = 1 << 20;
const MAX_STEPS: usize = 200;
const MAX_TEXT_BYTES: usize = 50_000;
/// As in droidclaw.
const DEFAULT_CALLS: u32 = 15;
const MAX_CALLS: u32 = 1000;

#[derive(Debug, PartialEq)]
pub struct Workflow {
    pub name: String,
    pub steps: Vec<Step>,
}

#[derive(Debug, PartialEq)]
pub struct Step {
    pub goal: String,
    pub url: Option<String>,
    pub app: Option<String>,
    pub max_steps: u32,
    pub form_data: Vec<(String, String)>,
}

/// A mistake, and the byte at which it starts.
type Read<T> = Result<T, (usize, String)>;

impl Workflow {
    pub fn load(path: &Path) -> Result<Self, Fault> {
        let fault = |why| Fault::bad_arguments(format!("Cannot use {}: {why}", path.display()), "Nothing was run");
        let text = read_text(path, MAX_BYTES).and_then(|text| text.ok_or("there is no such file".into()));
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        text.and_then(|text| Self::parse(&text, &name)).map_err(fault)
    }

    fn parse(text: &str, default_name: &str) -> Result<Self, String> {
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
            .map_err(|error| format!("line {}: it is not JSON: {}", error.line_display(), error.kind()))?;
        workflow(&parsed.value.ok_or("it is empty")?, default_name).map_err(|(at, why)| {
            format!("line {}: {why}", text.bytes().take(at).filter(|byte| *byte == b'\n').count() + 1)
        })
    }
}

fn workflow(root: &Value, default_name: &str) -> Read<Workflow> {
    let [name, steps, _, version] = fields(root, "a workflow", ["name", "steps", "description", "version"])?;
    if let Some(version) = version
        && text(version, "version")? != "1"
    {
        return Err((version.start(), "this Tabclaw reads only version 1".into()));
    }
    let list = steps.and_then(Value::as_array).filter(|list| (1..=MAX_STEPS).contains(&list.elements.len()));
    let list = list.ok_or((steps.unwrap_or(root).start(), format!("steps must be a list of 1 to {MAX_STEPS}")))?;
    Ok(Workflow {
        name: words(name, "name")?.unwrap_or(default_name.into()),
        steps: list.elements.iter().map(step).collect::<Read<_>>()?,
    })
}

fn step(value: &Value) -> Read<Step> {
    let [goal, url, app, calls, form] = fields(value, "a step", ["goal", "url", "app", "maxSteps", "formData"])?;
    let mistake = |why: &str| (value.start(), why.to_owned());
    let count = |given: &Value| {
        let count = text(given, "maxSteps")?.trim().trim_end_matches(".0").parse().ok();
        let count = count.filter(|count| (1..=MAX_CALLS).contains(count));
        count.ok_or((given.start(), format!("maxSteps must be a whole number from 1 to {MAX_CALLS}")))
    };
    let step = Step {
        goal: words(goal, "goal")?.ok_or_else(|| mistake("a step needs a goal"))?,
        url: words(url, "url")?,
        app: words(app, "app")?,
        max_steps: calls.map_or(Ok(DEFAULT_CALLS), count)?,
        form_data: form.map_or(Ok(Vec::new()), form_data)?,
    };
    if step.url.is_some() && step.app.is_some() {
        return Err(mistake("a step has a url or an app, not both"));
    }
    if step.form_data.iter().map(|(label, value)| label.len() + value.len()).sum::<usize>() + step.goal.len()
        > MAX_TEXT_BYTES
    {
        return Err(mistake(&format!("a step's goal and formData may have {MAX_TEXT_BYTES} bytes")));
    }
    Ok(step)
}

fn form_data(value: &Value) -> Read<Vec<(String, String)>> {
    let object = value.as_object().ok_or((value.start(), "formData must be like {\"Label\": \"value\"}".to_owned()))?;
    let pairs = object.properties.iter().map(|field| {
        let label = field.name.as_str();
        Ok((label.to_owned(), text(&field.value, &cited(label))?))
    });
    pairs.collect()
}

/// The values of the known keys, in their order. `null` counts as absent.
fn fields<'a, const N: usize>(value: &'a Value, what: &str, known: [&str; N]) -> Read<[Option<&'a Value<'a>>; N]> {
    let keys = known.join(", ");
    let object = value.as_object().ok_or((value.start(), format!("{what} must be an object, with the keys {keys}")))?;
    let mut found = [None; N];
    for field in &object.properties {
        let key = field.name.as_str();
        let bare = key.replace(['_', '-', ' '], "");
        let Some(at) = known.iter().position(|name| name.eq_ignore_ascii_case(&bare)) else {
            let hint = nearest(key, known).map_or(format!("its keys are {keys}"), |it| format!("the nearest is {it}"));
            return Err((field.start(), format!("{what} has no key {}; {hint}", cited(key))));
        };
        if found[at].replace(&field.value).is_some() {
            return Err((field.start(), format!("{} is given twice", known[at])));
        }
    }
    Ok(found.map(|value| value.filter(|value| value.as_null_keyword().is_none())))
}

/// A number stays as it was written, so that 1.50 keeps its zero.
fn text(value: &Value, key: &str) -> Read<String> {
    match value {
        Value::StringLit(text) => Ok(text.value.to_string()),
        Value::NumberLit(number) => Ok(number.value.into()),
        Value::BooleanLit(flag) => Ok(flag.value.to_string()),
        _ => Err((value.start(), format!("{key} must be text"))),
    }
}

/// `None` if it is absent or blank.
fn words(value: Option<&Value>, key: &str) -> Read<Option<String>> {
    let given = value.map(|value| text(value, key)).transpose()?;
    Ok(given.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = r#"{"steps": [
        {"Goal": "pay 鞋", "url": "a.test", "max_steps": "7", "formData": {"Sum": 1.50, "Gift": true}}, // why
        {"goal": "look", "app": null},
    ]}"#;

    #[test]
    fn a_file_is_read_as_people_type_it() {
        let Workflow { name, steps } = Workflow::parse(SAMPLE, "errand").unwrap();
        assert_eq!((&*name, steps[0].max_steps, steps[1].max_steps, &steps[1].app), ("errand", 7, 15, &None));
        assert_eq!(steps[0].form_data, [("Sum".into(), "1.50".into()), ("Gift".into(), "true".into())]);
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, expected) in [
            ("{\"steps\": [\n{\"gaol\": \"x\"}]}", "line 2: a step has no key \"gaol\"; the nearest is goal"),
            ("{\"steps\": []}", "line 1: steps must be a list of 1 to 200"),
            ("{\"steps\": [\n\n{\"url\": \"a\"}]}", "line 3: a step needs a goal"),
            ("{\"steps\": [{\"goal\": \"a\",\n\"goal\": \"b\"}]}", "line 2: goal is given twice"),
            ("{\"steps\": [{\"goal\": \"a\",\n\"maxSteps\": 0}]}", "line 2: maxSteps must be a whole number"),
            ("{\"steps\": [{\"goal\": \"a\", \"formData\": {\"A\": []}}]}", "line 1: \"A\" must be text"),
            ("{\"version\": 2}", "line 1: this Tabclaw reads only version 1"),
            ("{\n\"steps\": [", "line 2: it is not JSON"),
        ] {
            let error = Workflow::parse(text, "").unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }

    #[test]
    fn a_file_that_was_cut_off_is_never_run() {
        assert!(SAMPLE.char_indices().all(|(end, _)| Workflow::parse(&SAMPLE[..end], "").is_err()));
    }
}
