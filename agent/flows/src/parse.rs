//! From a file's text to a flow, with every mistake found before anything runs.

use std::path::{Component, Path};

use tabclaw_protocol::Fault;
use tabclaw_protocol::text::cited;

use crate::flow::{Extraction, Flow, Source, Step, Takes, Target, Verb};
use crate::params;
use crate::yaml::{self, Fields, Kind, Node, Parsed};

pub const MAX_BYTES: u64 = 1 << 20;
const MAX_STEPS: usize = 2000;
const MAX_SECONDS: f64 = 600.0;
const TARGET_KEYS: &[&str] = &["text", "role", "row", "under"];
const DIRECTIONS: &[&str] = &["down", "up", "left", "right"];

impl Flow {
    /// `file` is for messages, and names a flow that has no name.
    pub fn parse(text: &str, file: &str) -> Result<Self, Fault> {
        let read = match text.len() as u64 > MAX_BYTES {
            true => Err((1, format!("a flow has at most {} KiB", MAX_BYTES >> 10))),
            false => read(text.trim_start_matches('\u{feff}')),
        };
        let mut flow =
            read.map_err(|(line, what)| Fault::bad_arguments(format!("{file}:{line}: {what}"), "Nothing was run"))?;
        if flow.name.is_empty() {
            flow.name = Path::new(file).file_name().unwrap_or_default().to_string_lossy().into();
        }
        Ok(flow)
    }
}

fn read(text: &str) -> Parsed<Flow> {
    let (mut flow, list) = match &yaml::documents(text)?[..] {
        [] => return Err((1, "the flow has no steps".into())),
        [list] => (Flow::default(), steps(list)?),
        [top, list] => (header(top)?, steps(list)?),
        [_, _, third, ..] => return third.wrong("a flow has one header and one list, with one --- between them"),
    };
    flow.steps = list;
    if let Some(step) = flow.steps.iter().find(|step| step.verb == Verb::LaunchApp && flow.app_id.is_empty()) {
        return Err((step.lines.start, "launchApp needs appId in the header".into()));
    }
    params::check(&flow).map(|()| flow)
}

fn header(node: &Node) -> Parsed<Flow> {
    let fields = node.fields("the header", &["name", "version", "params", "match", "timeout", "appId"])?;
    if let Some(version) = fields.get("version")
        && version.text("version")? != "1"
    {
        return version
            .wrong(format!("it has version {}, and this Tabclaw reads version 1", cited(&fields.text("version")?)));
    }
    let mut params: Vec<(String, Option<String>)> = Vec::new();
    for (key, default) in fields.get("params").map_or(Ok(&[][..]), |params| params.pairs("params"))? {
        let name = name(key)?;
        if params.iter().any(|(known, _)| params::is_same(known, &name)) {
            return key.wrong(format!("{name} is given twice"));
        }
        let default = (!matches!(default.kind, Kind::Nothing)).then(|| default.text(&name)).transpose()?;
        params.push((name, default));
    }
    let timeout = |node: &Node| match node.text("timeout")?.parse::<f64>() {
        Ok(seconds) if (0.0..=MAX_SECONDS).contains(&seconds) => Ok((seconds * 1000.0).round() as u64),
        _ => node.wrong(format!("timeout takes 0 to {MAX_SECONDS} seconds")),
    };
    Ok(Flow {
        name: fields.text("name")?,
        is_exact: fields.get("match").map(|it| it.word("way to match", &["exact", "partial"])).transpose()?
            == Some("exact"),
        timeout_ms: fields.get("timeout").map(timeout).transpose()?,
        app_id: fields.text("appId")?,
        params,
        steps: Vec::new(),
    })
}

fn name(node: &Node) -> Parsed<String> {
    let name = node.text("a name")?;
    if params::is_name(&name) {
        Ok(name)
    } else {
        node.wrong(format!("{} is not a name: use letters, digits, _ and -", cited(&name)))
    }
}

fn steps(list: &Node) -> Parsed<Vec<Step>> {
    let items = match &list.kind {
        Kind::List(items) if !items.is_empty() => items,
        _ => return list.wrong("the flow has no steps. They follow the header after ---, each starting with \"- \""),
    };
    let mut steps = Vec::new();
    for item in items {
        steps.extend(item_steps(item)?.into_iter().map(|step| Step { lines: item.lines.clone(), ..step }));
        if steps.len() > MAX_STEPS {
            return item.wrong(format!("a flow has at most {MAX_STEPS} steps"));
        }
    }
    Ok(steps)
}

fn item_steps(item: &Node) -> Parsed<Vec<Step>> {
    let nothing = Node { lines: item.lines.clone(), kind: Kind::Nothing };
    let (key, given) = match &item.kind {
        Kind::Map(pairs) => match &pairs[..] {
            [(key, given)] => (key, if matches!(given.kind, Kind::Nothing) { &nothing } else { given }),
            [_, (second, _), ..] => {
                return second.wrong("a step has one key. Start the next with \"- \", or indent this under it");
            }
            [] => (item, &nothing),
        },
        _ => (item, &nothing),
    };
    let word = key.word("step", &Vec::from_iter(Verb::ALL.iter().map(|verb| verb.word())))?;
    let verb = Verb::ALL.iter().copied().find(|verb| verb.word() == word).unwrap_or_default();
    let step = Step { verb, ..Step::default() };
    let takes_point =
        matches!(verb, Verb::Tap | Verb::DoubleTap | Verb::RightTap | Verb::Longpress | Verb::Hover | Verb::Paste);
    Ok(vec![match (verb.takes(), &given.kind) {
        (_, Kind::List(sides)) if takes_point => Step { point: Some(point(given, sides)?), ..step },
        (Takes::Nothing | Takes::MaybeText, Kind::Nothing) => step,
        (Takes::Nothing, _) => return given.wrong(format!("{word} takes no value")),
        (Takes::Text | Takes::MaybeText, _) => Step { value: value(verb, given)?, ..step },
        (Takes::Target, Kind::Map(_)) => {
            Step { target: Some(target(given, &given.fields(word, TARGET_KEYS)?)?), ..step }
        }
        (Takes::Target, _) => Step { target: Some(named(given, word)?), ..step },
        (Takes::TargetAnd(value_key), _) => return with_values(step, given, value_key),
        (Takes::Extraction, _) => Step { extraction: Some(extraction(given)?), ..step },
    }])
}

fn value(verb: Verb, given: &Node) -> Parsed<String> {
    let text = given.text(verb.word())?;
    match verb {
        Verb::Scroll | Verb::Swipe => given.word("direction", DIRECTIONS).map(Into::into),
        Verb::Dialog => given.word("answer to a dialog", &["accept", "dismiss"]).map(Into::into),
        Verb::Wait if text.parse().is_ok_and(|seconds: f64| seconds > MAX_SECONDS) => {
            given.wrong(format!("wait takes at most {MAX_SECONDS} seconds"))
        }
        Verb::Type | Verb::Clipboard | Verb::Done | Verb::Paste | Verb::Wait => Ok(text),
        _ if text.trim().is_empty() => given.wrong(format!("{} needs a value", verb.word())),
        _ => Ok(text),
    }
}

fn point(node: &Node, sides: &[Node]) -> Parsed<(u32, u32)> {
    let side = |side: &Node| side.text("").ok()?.parse().ok();
    let point = if let [x, y] = sides { side(x).zip(side(y)) } else { None };
    point.map_or_else(
        || node.wrong("a point is [x, y] in whole pixels. Targets are named by their words, never by index"),
        Ok,
    )
}

fn named(node: &Node, whose: &str) -> Parsed<Target> {
    let text = node.text(whose)?;
    if text.trim().is_empty() {
        node.wrong(format!("{whose} needs the target's words"))
    } else {
        Ok(Target { text, ..Target::default() })
    }
}

fn target(node: &Node, fields: &Fields) -> Parsed<Target> {
    let (text, role) = (fields.text("text")?, fields.text("role")?.trim().to_lowercase());
    if text.trim().is_empty() && role.is_empty() {
        return node.wrong("a target needs text or a role");
    }
    Ok(Target { text, role, row: fields.text("row")?, under: fields.text("under")? })
}

/// Either a target's keys beside `value_key`, or labels with their values.
fn with_values(step: Step, given: &Node, value_key: &'static str) -> Parsed<Vec<Step>> {
    let word = step.verb.word();
    let pairs = given.pairs(word)?;
    let has =
        |wanted: &str| pairs.iter().any(|(key, _)| key.text("").is_ok_and(|key| key.eq_ignore_ascii_case(wanted)));
    // A field may itself be called Text, Role or Value.
    let has_own_key = pairs.iter().any(|(key, _)| key.text("").is_ok_and(|key| key == "text" || key == value_key));
    if pairs.len() == 1 && !has_own_key || !(has_own_key || has("text") && has(value_key) || pairs.is_empty()) {
        let one = |(label, value): &(Node, Node)| {
            let target = named(label, word)?;
            Ok(Step { value: value.text(&target.text)?, target: Some(target), ..step.clone() })
        };
        return pairs.iter().map(one).collect();
    }
    let fields = given.fields(word, &[TARGET_KEYS, &[value_key]].concat())?;
    let Some(value) = fields.get(value_key) else { return given.wrong(format!("{word} needs {value_key}")) };
    Ok(vec![Step { value: value.text(value_key)?, target: Some(target(given, &fields)?), ..step }])
}

fn extraction(node: &Node) -> Parsed<Extraction> {
    let fields = node.fields("extract", &["name", "label", "table", "each", "fields", "to"])?;
    let source = match (fields.get("label"), fields.get("table"), fields.get("each"), fields.get("fields")) {
        (Some(label), None, None, None) => Source::Label(named(label, "label")?.text),
        (None, Some(table), None, None) => Source::Table(named(table, "table")?.text),
        (None, None, Some(each), columns) => {
            let column = |(name, selector): &(Node, Node)| Ok((name.text("a field")?, selector.text("a field")?));
            let columns = columns.map_or(Ok(&[][..]), |it| it.pairs("fields"))?;
            Source::Each(each.text("each")?, columns.iter().map(column).collect::<Parsed<_>>()?)
        }
        _ => return node.wrong("extract takes one of label, table and each; fields goes with each"),
    };
    let to = fields.text("to")?;
    let is_inside = Path::new(&to).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let is_known = [".json", ".csv"].iter().any(|ending| to.to_lowercase().ends_with(ending));
    if let Some(node) = fields.get("to").filter(|_| !is_inside || !is_known) {
        return node.wrong("to takes a .json or .csv file within the folder that the flow is run in");
    }
    let name = fields.get("name").map_or_else(|| node.wrong("extract needs a name"), name)?;
    Ok(Extraction { name, source, to })
}
