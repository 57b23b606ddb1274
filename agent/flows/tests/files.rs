//! Reading and writing flows, and their outputs.

use serde_json::json;
use tabclaw_flows::{Flow, Step, Target, Verb, literal, outputs};

fn steps(text: &str) -> Vec<String> {
    Flow::parse(text, "a.yaml").unwrap().steps.iter().map(Step::to_string).collect()
}

#[test]
fn droidclaw_s_forms_are_read_and_scalars_stay_text() {
    let text = "appId: org.example\n---\n# go\n- launchApp\n- tap: [10, 20]\n- type: 007\n- type: no\n- wait: 0.5\n- paste: true\n- done";
    let expected =
        ["launchApp", "tap: [10, 20]", "type: \"007\"", "type: \"no\"", "wait: \"0.5\"", "paste: \"true\"", "done"];
    assert_eq!(steps(text), expected);
    assert_eq!(steps(&format!("\u{feff}\n{}", text.replace('\n', "\r\n\r\n").replace("tap", "TAP"))), expected);
    assert_eq!(Flow::parse("- back", "dir/a.yaml").unwrap().name, "a.yaml");
    assert_eq!(
        steps("- fill: {Town: Oslo, Role: Cook}"),
        ["fill: { text: Town, value: Oslo }", "fill: { text: Role, value: Cook }"]
    );
}

#[test]
fn a_mistake_names_its_line_and_the_nearest_word() {
    let deep = format!("- tap: {}", "[".repeat(100_000));
    for (text, message) in [
        ("- back\n- tapp: Go", "a.yaml:2: there is no step \"tapp\". The nearest is tap"),
        ("nmae: x\n---\n- back", "a.yaml:1: there is no key \"nmae\". The nearest is name"),
        ("- tap:\n    text: Go\n    rol: button", "a.yaml:3: there is no key \"rol\". The nearest is role"),
        ("- fill: {text: Town, valeu: Oslo}", "The nearest is value"),
        ("params: {town: Oslo}\n---\n- type: ${twon}", "a.yaml:3: there is no parameter \"twon\". The nearest is town"),
        ("- tap: Go\n  row: Ada", "a.yaml:2: a step has one key"),
        ("- back\n- type:\n- back", "a.yaml:2: type needs a value"),
        ("- type: {{secret:pin}}", "in quotes"),
        ("- scroll: dwon", "The nearest is down"),
        ("- tap: [3]", "never by index"),
        ("- &a back\n- *a", "a.yaml:2: a flow has no aliases"),
        ("- extract: {name: a, label: b, to: ../a.csv}", "within the folder"),
        ("version: 2\n---\n- back", "reads version 1"),
        ("version: [2]\n---\n- back", "version takes text"),
        ("name: x", "no steps"),
        ("- launchApp", "needs appId"),
        (&deep, "a.yaml:1:"),
        (&"- back\n".repeat(2001), "at most 2000 steps"),
    ] {
        let said = Flow::parse(text, "a.yaml").unwrap_err().to_string();
        assert!(said.contains(message), "{said}");
    }
}

#[test]
fn any_text_survives_being_written_and_read_and_no_text_panics() {
    const PIECES: &[&str] = &[
        "a", "no", " ", ": ", ":", "#", "\"", "'", "\n", "\t", "\\", "{", "}", "[", ",", "- ", "${", "$", "~", "茶",
        "\u{85}", "\u{feff}", "\0", "---", "&", "*", "tap", "😀",
    ];
    let mut seed = 7_u64;
    let mut text = || {
        let mut pick = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize
        };
        literal(&(0..pick() % 7).map(|_| PIECES[pick() % PIECES.len()]).collect::<String>())
    };
    for _ in 0..2000 {
        let target = Target { text: format!("x{}", text()), role: "button".into(), row: text(), under: text() };
        let steps = vec![
            Step { verb: Verb::Fill, target: Some(target), value: text(), ..Step::default() },
            Step { verb: Verb::Type, value: text(), ..Step::default() },
        ];
        let params = vec![("a".into(), Some(text())), ("b".into(), None)];
        let flow = Flow { name: format!("n{}", text()), is_exact: true, params, steps, ..Flow::default() };
        let mut read = Flow::parse(&flow.to_yaml(), "").unwrap_or_else(|fault| panic!("{fault}\n{}", flow.to_yaml()));
        read.steps.iter_mut().for_each(|step| step.lines = 0..0);
        assert_eq!(read, flow);
        let _ = Flow::parse(&format!("- {}{}", text(), text()), "");
    }
}

#[test]
fn cells_stay_text() {
    let flow =
        Flow::parse("- extract: {name: shop, label: a, to: a.csv}\n- extract: {name: rows, table: b, to: a.csv}", "")
            .unwrap();
    let data = json!({ "shop": "A, \"B\"", "rows": [{ "=x": "=1+1", "n": "007" }, { "n": " @a\nb" }] });
    let csv = "\"shop\",\"'=x\",\"n\"\r\n\"A, \"\"B\"\"\",\"'=1+1\",\"007\"\r\n\"A, \"\"B\"\"\",\"\",\"' @a\nb\"\r\n";
    assert_eq!(outputs::extracted(&flow, data.as_object().unwrap()), [("a.csv".into(), csv.into())]);
}
