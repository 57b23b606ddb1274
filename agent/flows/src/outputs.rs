//! A run's files: what was extracted, as JSON or CSV, and a JUnit report.

use serde_json::{Map, Value};

use crate::{Flow, Report};

/// Each file that an `extract` names, with its text. Several names for one file become its keys, or its columns.
pub fn extracted(flow: &Flow, data: &Map<String, Value>) -> Vec<(String, String)> {
    let mut files: Vec<(&str, Map<String, Value>)> = Vec::new();
    for extraction in flow.steps.iter().filter_map(|step| step.extraction.as_ref()).filter(|it| !it.to.is_empty()) {
        let Some(value) = data.get(&extraction.name) else { continue };
        let at = files.iter().position(|(to, _)| *to == extraction.to).unwrap_or_else(|| {
            files.push((&extraction.to, Map::new()));
            files.len() - 1
        });
        files[at].1.insert(extraction.name.clone(), value.clone());
    }
    let text = |to: &str, values: Map<String, Value>| match values.values().next() {
        _ if to.to_lowercase().ends_with(".csv") => csv(&values),
        Some(list @ Value::Array(_)) if values.len() == 1 => format!("{list:#}\n"),
        _ => format!("{:#}\n", Value::from(values)),
    };
    files.into_iter().map(|(to, values)| (to.into(), text(to, values))).collect()
}

/// The lists give the rows, and each single value is a column of every row.
fn csv(values: &Map<String, Value>) -> String {
    let singles: Map<String, Value> =
        values.iter().filter(|(_, it)| !it.is_array()).map(|(name, it)| (name.clone(), it.clone())).collect();
    let mut rows = Vec::new();
    for (name, items) in values.iter().filter_map(|(name, it)| Some((name, it.as_array()?))) {
        let cells =
            |item: &Value| item.as_object().cloned().unwrap_or_else(|| Map::from_iter([(name.clone(), item.clone())]));
        rows.extend(items.iter().map(|item| Map::from_iter(singles.clone().into_iter().chain(cells(item)))));
    }
    rows.extend((singles.len() == values.len()).then_some(singles));
    let columns: Map<String, Value> =
        rows.iter().flat_map(Map::keys).map(|name| (name.clone(), name.clone().into())).collect();
    let line = |row: &Map<String, Value>| {
        let cells = columns.keys().map(|name| cell(row.get(name).and_then(Value::as_str).unwrap_or_default()));
        Vec::from_iter(cells).join(",") + "\r\n"
    };
    [&columns].into_iter().filter(|it| !it.is_empty()).chain(&rows).map(line).collect()
}

/// A spreadsheet would run a cell that starts like a formula, quoted or not.
fn cell(text: &str) -> String {
    let is_formula = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\""))
}

fn xml(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '<' | '>' | '&' | '"' | '\n' => format!("&#{};", letter as u32),
        _ if letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}') => " ".into(),
        _ => letter.into(),
    };
    text.chars().map(escaped).collect()
}

/// A case for each step. Those after a failure are skipped.
pub fn junit(flow: &Flow, report: &Report) -> String {
    let name = xml(&report.name);
    let mut cases = String::new();
    for (at, step) in flow.steps.iter().enumerate() {
        let done = report.steps.get(at);
        let inside = match done {
            Some(done) if done.ok => String::new(),
            Some(_) => {
                let cause = xml(report.error.as_deref().unwrap_or_default());
                format!("<failure message=\"{cause}\">{}</failure>", xml(report.page.as_deref().unwrap_or_default()))
            }
            None => "<skipped/>".into(),
        };
        let (title, seconds) =
            (xml(&format!("line {}: {step}", step.lines.start)), done.map_or(0, |it| it.ms) as f64 / 1000.0);
        cases +=
            &format!("    <testcase classname=\"{name}\" name=\"{title}\" time=\"{seconds}\">{inside}</testcase>\n");
    }
    let (tests, failures) = (flow.steps.len(), u8::from(!report.success));
    let (skipped, seconds) = (tests.saturating_sub(report.steps.len()), report.ms() as f64 / 1000.0);
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"{name}\" tests=\"{tests}\" \
         failures=\"{failures}\" errors=\"0\" skipped=\"{skipped}\" time=\"{seconds}\">\n{cases}  </testsuite>\n</testsuites>\n"
    )
}
