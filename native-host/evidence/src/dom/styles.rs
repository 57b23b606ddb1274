//! The rules that match an element, and what they come to.

use serde_json::{Map, Value, json};
use tabclaw_protocol::Fault;
use tabclaw_protocol::evidence::Styles;
use tabclaw_protocol::probe::Probe;
use tabclaw_protocol::text::{cited, clipped};

use super::{changed, choose, run};
use crate::dispatch::add_limit;
use crate::json::{each_text, items, merge, number, pick, text};
use crate::sight::Sight;
use crate::study::Tidying;
use crate::{Outcome, Study};

const USUAL_PROPERTIES: &str = "display position visibility opacity z-index overflow box-sizing width height color \
    background-color font-family font-size font-weight line-height cursor pointer-events transform";
/// Chrome passes over any other without a word.
const PSEUDO_CLASSES: &str = "active hover focus focus-visible focus-within target visited link enabled disabled \
    valid invalid user-valid user-invalid required optional read-only read-write in-range out-of-range checked \
    indeterminate placeholder-shown autofill open";
/// The fields of a rule that name what it is nested in, each with its keyword.
const CONDITIONS: [(&str, &str); 5] = [
    ("layers", "@layer"),
    ("media", "@media"),
    ("supports", "@supports"),
    ("containerQueries", "@container"),
    ("scopes", "@scope"),
];
const MOST_RULES: usize = 500;
const LONGEST_TEXT: usize = 4000;

/// Chrome's CSS domain, which is on while this lives. Switching it off ends forced states and rule tracking.
pub struct Sheets<'a> {
    study: &'a Study<'a>,
    _on: Tidying<'a>,
}

impl<'a> Sheets<'a> {
    pub fn open(study: &'a Study<'a>) -> Outcome<Self> {
        let switch_off = || study.cdp("CSS.disable", json!({})).and_then(|_| study.cdp("DOM.disable", json!({})));
        study.cdp("DOM.getDocument", json!({ "depth": 0 }))?;
        let sheets = Self { study, _on: study.finally(switch_off) };
        // Chrome names the sheets only as the domain comes on, and a raw command may have left it on.
        study.cdp("CSS.disable", json!({}))?;
        sheets.take()?;
        study.cdp("CSS.enable", json!({})).map(|_| sheets)
    }

    /// Chrome's headers of the present page's sheets. They are given once.
    pub fn take(&self) -> Outcome<Value> {
        self.study.probe(Probe::StyleSheets).map(|mut told| told["sheets"].take())
    }
}

fn pseudo_classes(given: &[String]) -> Outcome<Vec<String>> {
    let known = |name: &String| {
        let plain = name.trim().trim_start_matches(':').to_lowercase();
        if PSEUDO_CLASSES.split_whitespace().any(|it| it == plain) {
            return Ok(plain);
        }
        Err(Fault::bad_arguments(format!("{} cannot be forced", cited(name)), format!("These can: {PSEUDO_CLASSES}")))
    };
    given.iter().map(known).collect()
}

/// As they were written. Chrome also lists the longhands that follow from them.
fn declarations(style: &Value) -> Vec<String> {
    let all = items(&style["cssProperties"]);
    let has_source = all.iter().any(|it| it["range"].is_object());
    let written = all.iter().filter(|it| it["disabled"] != true && (it["range"].is_object() || !has_source));
    let line = |it: &Value| {
        let is_unsaid = it["important"] == true && !text(&it["value"]).contains("!important");
        let (weight, flaw) =
            (if is_unsaid { " !important" } else { "" }, if it["parsedOk"] == false { " (invalid)" } else { "" });
        format!("{}: {}{weight}{flaw}", text(&it["name"]), text(&it["value"]))
    };
    written.map(line).collect()
}

fn rule(matched: &Value, sheets: &Value, sight: &Sight) -> Value {
    let rule = &matched["rule"];
    let sheet = items(sheets).iter().find(|sheet| sheet["styleSheetId"] == rule["styleSheetId"]);
    let url = sheet.map(|sheet| text(&sheet["sourceURL"])).filter(|url| !url.is_empty());
    if let Some(url) = url.filter(|url| !sight.may_see(url)) {
        return json!({ "withheld": true, "url": (!sight.is_denied(url)).then_some(url) });
    }
    let line = rule["selectorList"]["selectors"][0]["range"]["startLine"].as_u64();
    let line = line.zip(sheet).map(|(line, sheet)| line + number(&sheet["startLine"]) as u64 + 1);
    let conditions = CONDITIONS.iter().flat_map(|(field, keyword)| {
        items(&rule[field]).iter().map(move |it| format!("{keyword} {}", text(&it["text"])))
    });
    let within = Vec::from_iter(conditions.chain(items(&rule["nestingSelectors"]).iter().map(|it| text(it).into())));
    // A reset names a hundred tags, of which one matters.
    let matching = items(&matched["matchingSelectors"]).iter();
    let selectors = matching.map(|at| text(&rule["selectorList"]["selectors"][number(at) as usize]["text"]));
    let item = json!({
        "selector": Vec::from_iter(selectors).join(", "), "url": url, "line": line,
        "origin": (rule["origin"] != "regular").then_some(&rule["origin"]),
        "within": (!within.is_empty()).then_some(within), "declarations": declarations(&rule["style"]).join("; "),
    });
    pick(&item, "selector url line origin within declarations")
}

pub fn styles(study: &Study, asked: &Styles) -> Outcome<Value> {
    let forced = pseudo_classes(&asked.force_pseudo_classes)?;
    if matches!(asked.selector.trim(), "document" | "window") {
        return Err(Fault::bad_arguments("Only an element has styles", "Pass a selector, such as html"));
    }
    let chosen = choose(study, &asked.selector)?;
    let sheets = Sheets::open(study)?;
    let mut node = study.cdp("DOM.requestNode", json!({ "objectId": chosen.objects[0] }))?;
    if !forced.is_empty() {
        study.cdp("CSS.forcePseudoState", json!({ "nodeId": node["nodeId"], "forcedPseudoClasses": forced }))?;
    }
    let matched = study.cdp("CSS.getMatchedStylesForNode", node.take())?;
    let properties = match &asked.properties[..] {
        [] => Vec::from_iter(USUAL_PROPERTIES.split_whitespace()),
        named => named.iter().map(|name| name.trim()).collect(),
    };
    let outcome = Some(run(study, "readComputed", json!({ "properties": properties }))?).filter(Value::is_object);
    let (outcome, headers, sight) = (outcome.ok_or_else(changed)?, sheets.take()?, Sight::new(study));

    let strongest_first = |matches: &Value| {
        Vec::from_iter(items(matches).iter().rev().take(MOST_RULES).map(|it| rule(it, &headers, &sight)))
    };
    let mut rules = strongest_first(&matched["matchedCSSRules"]);
    for pseudo in items(&matched["pseudoElements"]) {
        let own = strongest_first(&pseudo["matches"]).into_iter().filter(|rule| rule["origin"] != "user-agent");
        rules.extend(own.map(|mut rule| {
            merge(&mut rule, json!({ "pseudoElement": pseudo["pseudoType"] }));
            rule
        }));
    }
    let has_withheld = rules.iter().any(|rule| rule["withheld"] == true);
    let computed = items(&outcome["computed"]).iter().map(|pair| (text(&pair[0]).to_owned(), pair[1].clone()));
    let mut answer = json!({
        "element": chosen.told["path"][0], "forced": forced, "box": outcome["box"],
        "inline": Some(declarations(&matched["inlineStyle"]).join("; ")).filter(|it| !it.is_empty()), "rules": rules,
        "computed": computed.collect::<Map<_, _>>(), "unknownProperties": outcome["unknown"],
    });
    study.redact(|redactor| redactor.texts(&mut answer));
    each_text(&mut answer, &mut |text| *text = clipped(text, LONGEST_TEXT));
    answer["limits"] = chosen.told["limits"].clone();
    let limits = [
        (true, "the strongest rule is first, !important aside; inherited values show only under computed"),
        (items(&matched["matchedCSSRules"]).len() > MOST_RULES, "only the 500 strongest rules are listed"),
        (has_withheld, "the rules of a sheet from a site that is not allowed are withheld"),
        (outcome["box"].is_null(), "the element has no box, so it is not drawn"),
        (outcome["isMoving"] == true, "a transition or animation is running, so computed values are on their way"),
    ];
    limits.iter().filter(|(applies, _)| *applies).for_each(|(_, limit)| add_limit(&mut answer, limit));
    Ok(answer)
}
