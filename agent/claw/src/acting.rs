//! The tools that change a page. All their input is the hub's, so it is trusted, and passes the gate.

use serde_json::{Value, json};
use tabclaw_protocol::structure::Place;
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::pages;
use crate::tab::{Outcome, Tab, answer, pixels, ref_in, report};

const SCROLL_SHARE: f64 = 0.6;
const LONGEST_RESULT: usize = 10_000;

fn text<'a>(asked: &'a Value, name: &str) -> &'a str {
    asked[name].as_str().unwrap_or_default().trim()
}

/// The hub takes values up to 1 for fractions of the viewport.
fn point(x: f64, y: f64) -> Value {
    json!({ "x": if x.max(y) <= 1.0 { 1.01 } else { x }, "y": y })
}

/// Tools give points above and below the viewport too. Such a point is scrolled to.
async fn in_view(tab: &Tab<'_>, x: f64, y: f64) -> Outcome<Value> {
    let before = tab.viewport().await?;
    if (0.0..before.height).contains(&y) {
        return Ok(point(x, y));
    }
    let (direction, distance) = (if y < 0.0 { "up" } else { "down" }, (y - before.height / 2.0).abs() as u32);
    tab.call("chrome_smart_scroll", json!({ "direction": direction, "amount": distance })).await?;
    Ok(point(x, y + before.scrolled - tab.viewport().await?.scrolled))
}

async fn pressed(tab: &Tab<'_>, done: Reply, verdict: &str, mut fields: Value) -> Reply {
    fields["newPageId"] = json!(pages::id_of(tab.tools, &done.data["tabHandover"]["tabId"]).await);
    report(done, verdict, fields)
}

pub async fn point_at(tab: &Tab<'_>, asked: &Value, action: &str) -> Outcome {
    let (mode, mut arguments) = match (text(asked, "target"), asked["x"].as_f64().zip(asked["y"].as_f64())) {
        ("", None) => return Err(Fault::bad_arguments("No target and no point is given", "Pass target, or x and y")),
        ("", Some((x, y))) => ("coordinates", json!({ "coordinate": in_view(tab, x, y).await?, "autoSnap": false })),
        (target, _) => {
            let mode = if ref_in(target).is_some() { "ref" } else { "selector" };
            (mode, json!({ "index": tab.locate(target).await? }))
        }
    };
    arguments["action"] = action.into();
    let done = tab.send("chrome_interact_index", arguments).await;
    let at = &done.data["coordinates"];
    let fields = json!({ "mode": mode, "cx": pixels(&at["x"]), "cy": pixels(&at["y"]) });
    Ok(pressed(tab, done, "success", fields).await)
}

pub async fn click_text(tab: &Tab<'_>, asked: &Value) -> Outcome {
    let wanted = text(asked, "text").split_whitespace().collect::<Vec<_>>().join(" ");
    let (letters, widest) = (wanted.chars().count() + 2, asked["maxWidth"].as_f64().unwrap_or_default());
    let page = tab.structure(json!({})).await?;
    let fits = |it: &Place| !wanted.is_empty() && it.rect[2] <= widest && it.name(letters) == wanted;
    let innermost =
        page.elements().filter(fits).filter(|it| !it.children().any(|it| it.is_seen_element() && fits(&it)));
    let all: Vec<Place> = innermost.collect();
    // A heading may have the same words as a button.
    let rank = |it: &&Place| (it.is_covered, !it.lineage().take(4).any(|it| it.is_interactive));
    let Some(place) = all.iter().min_by_key(rank) else {
        let cause = format!("Nothing visible and at most {widest} px wide says just {}", cited(&wanted));
        return Ok(report(Fault::new(FaultKind::NotFound, cause, "Take a snapshot").into(), "clicked", json!({})));
    };
    let control = place.lineage().take_while(|it| it.name(letters) == wanted).find(|it| it.is_interactive);
    let index = tab.index_of(control.unwrap_or(*place)).await?;
    let done = tab.send("chrome_interact_index", json!({ "index": index })).await;
    let at = &done.data["coordinates"];
    let fields = json!({ "text": wanted, "x": pixels(&at["x"]), "y": pixels(&at["y"]), "matches": all.len() });
    Ok(pressed(tab, done, "clicked", fields).await)
}

pub async fn drag(tab: &Tab<'_>, asked: &Value) -> Outcome {
    let at = |x: &str, y: &str| point(asked[x].as_f64().unwrap_or_default(), asked[y].as_f64().unwrap_or_default());
    let (start, end) = (at("fromX", "fromY"), json!({ "coordinate": at("toX", "toY") }));
    let arguments = json!({ "action": "drag", "coordinate": start, "end": end, "steps": asked["steps"] });
    Ok(report(tab.send("chrome_interact_index", arguments).await, "success", json!({})))
}

pub async fn enter(tab: &Tab<'_>, asked: &Value, words: &Value, clears: bool) -> Outcome {
    let index = tab.locate(text(asked, "target")).await?;
    let arguments = json!({ "index": index, "text": words, "clear": clears, "pressEnter": asked["submit"] });
    Ok(pressed(tab, tab.send("chrome_fill_index", arguments).await, "success", json!({})).await)
}

pub async fn scroll(tab: &Tab<'_>, direction: &str) -> Outcome {
    let amount = (tab.viewport().await?.height * SCROLL_SHARE).round() as u32;
    let done = tab.send("chrome_smart_scroll", json!({ "direction": direction, "amount": amount })).await;
    let (moved, after) = (done.data["scrolledPixels"].as_i64(), done.data["position"].as_i64());
    let before = after.zip(moved).map(|(after, moved)| if direction == "up" { after + moved } else { after - moved });
    let target = done.data["container"].as_str().map_or("wheel", |it| if it == "page" { "window" } else { it });
    let fields = json!({
        "direction": direction, "distance": moved, "scroll_target": target,
        "scrollY_before": before, "scrollY_after": after,
    });
    Ok(report(done, "success", fields))
}

/// The hub writes a string bare, and anything else as JSON. Text that JSON would alter stays text.
fn value_of(written: &str) -> Value {
    match serde_json::from_str::<Value>(written) {
        _ if written == "undefined" => Value::Null,
        _ if written.chars().count() > LONGEST_RESULT => clipped(written, LONGEST_RESULT).into(),
        Ok(value) if value.is_object() || value.is_array() || value.to_string().as_str() == written => value,
        _ => written.into(),
    }
}

pub async fn evaluate(tab: &Tab<'_>, asked: &Value) -> Outcome {
    let arguments = json!({ "code": asked["script"], "frame": asked["frameUrl"] });
    let done = tab.send("chrome_javascript", arguments).await;
    Ok(match done.data["result"].as_str() {
        Some(written) => {
            let is_cut = written.chars().count() > LONGEST_RESULT;
            answer(json!({ "result": value_of(written), "truncated": is_cut.then_some(true) }))
        }
        None => done,
    })
}

pub async fn dismiss(tab: &Tab<'_>) -> Outcome {
    let done = tab.send("chrome_dismiss_overlay", json!({})).await;
    let fields = json!({ "dismissed": done.data["dismissedCount"], "details": done.data["overlays"] });
    Ok(report(done, "success", fields))
}

pub async fn media(tab: &Tab<'_>, action: &str) -> Outcome {
    let done = tab.send("chrome_media", json!({ "action": action })).await;
    let names = "found type paused ended playing currentTime duration muted volume src method".split(' ');
    let fields = names.map(|name| (name, done.data[name].clone())).collect();
    Ok(report(done, "ok", fields))
}

#[test]
fn a_result_is_data_unless_that_would_alter_it() {
    let results = ["43", "true", r#"{"a":[1]}"#, "undefined", "tea", "007", "1.50", "123456789012345678901234"];
    let expected = json!([43, true, { "a": [1] }, null, "tea", "007", "1.50", "123456789012345678901234"]);
    assert_eq!(results.into_iter().map(value_of).collect::<Value>(), expected);
}
