//! Opening and working a page, by way of the ordinary tools.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tabclaw_protocol::evidence::{Act, ActKind, Open};
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::{Blob, Fault, FaultKind, Reply};

use crate::json::{items, merge, pick, remove, text};
use crate::render::render;
use crate::study::shown_path;
use crate::{Outcome, Study, inspect};

const MOST_CONTROLS: usize = 80;
const USUAL_SCROLL: f64 = 600.0;

pub fn open(study: &Study, asked: &Open) -> Outcome<Reply> {
    let mut reply = match &asked.url {
        Some(url) => study.desk.call("chrome_navigate", json!({ "url": url })),
        None => Reply::new("", inspect::page(study)?),
    };
    if reply.fault.is_some() {
        return Ok(reply);
    }
    study.pause(asked.wait_ms)?;
    let diagnostics = inspect::diagnostics(study, 5)?;
    if reply.text.is_empty() {
        reply.text = render(&reply.data).text;
    }
    reply.text = format!("{}\n{}", reply.text, render(&diagnostics).text);
    reply.data["title"]
        .as_str()
        .map(|title| study.profile.edit(|record| record.title = Some(clipped(title, 300))))
        .transpose()?;
    merge(
        &mut reply.data,
        json!({ "evidenceDir": shown_path(study.profile.folder.dir()), "diagnostics": diagnostics }),
    );
    Ok(reply)
}

/// A failed action's reply is handed on whole, since it says how far the action got.
pub fn act(study: &Study, asked: &Act) -> Outcome<Reply> {
    let last_request = study.profile.state().record.last_request;
    let mut reply = perform(study, asked)?;
    if !reply.data.is_object() {
        reply.data = json!({});
    }
    reply.data["action"] = asked.action.word().into();
    if reply.fault.is_none() {
        study.pause(asked.wait_ms)?;
    }
    if study.is_capturing() && study.desk.drain().is_ok() {
        let made = study.profile.summaries(|it| it.number > last_request);
        reply.data["capturedTraffic"] = made.len().into();
        if let (Some(first), Some(last), false) = (made.first(), made.last(), reply.text.is_empty()) {
            let failed: Vec<_> =
                made.iter().filter(|it| it.failed).take(10).map(|it| format!("r{}", it.number)).collect();
            let span = if made.len() == 1 { String::new() } else { format!(" to r{}", last.number) };
            let failures = if failed.is_empty() { String::new() } else { format!("; failed: {}", failed.join(" ")) };
            reply.text += &format!("\ncaptured r{}{span}{failures}", first.number);
        }
    }
    Ok(reply)
}

fn perform(study: &Study, asked: &Act) -> Outcome<Reply> {
    let call = |tool, arguments| Ok(study.desk.call(tool, arguments));
    let needed = |given: Option<&String>, name: &str| {
        given.cloned().ok_or_else(|| {
            Fault::bad_arguments(format!("{} needs {name}", asked.action.word()), format!("Pass {name}"))
        })
    };
    let words = || needed(asked.text.as_ref().map(|text| &text.0), "text");
    let step = |kind: &str, mut step: Value, more: Value| {
        step["type"] = kind.into();
        merge(&mut step, more);
        let mut reply = study.desk.call("chrome_batch_actions", json!({ "actions": [step] }));
        // A batch of one needs no count of its steps.
        if let Some((_, own)) = reply.text.split_once("\n1. ") {
            reply.text = own.into();
        }
        Ok(reply)
    };
    let named = pick(&json!({ "index": asked.index, "selector": asked.selector }), "index selector");
    match asked.action {
        ActKind::Snapshot => snapshot(study, asked),
        ActKind::Text => page_text(study, asked),
        ActKind::Screenshot => picture(study, asked),
        ActKind::Scroll => scroll(study, asked, named),
        ActKind::Click | ActKind::DoubleClick | ActKind::Hover => {
            step(asked.action.word(), target(study, asked)?, json!({}))
        }
        ActKind::Type | ActKind::Select => {
            step("fill", named, json!({ "text": words()?, "clear": asked.clear, "pressEnter": asked.press_enter }))
        }
        ActKind::Press => {
            let mut arguments =
                json!({ "keys": needed(asked.key.as_ref(), "key").or_else(|fault| words().map_err(|_| fault))? });
            merge(&mut arguments, named);
            call("chrome_keyboard", arguments)
        }
        ActKind::Drag => {
            let end = match (&asked.target_selector, asked.to_x.zip(asked.to_y)) {
                (Some(selector), _) => json!({ "index": index_of(study, selector)? }),
                (None, Some((x, y))) => json!({ "coordinate": { "x": x, "y": y } }),
                (None, None) => {
                    return Err(Fault::bad_arguments("drag needs an end", "Pass targetSelector, or toX and toY"));
                }
            };
            let mut arguments = target(study, asked)?;
            if let Value::String(selector) = remove(&mut arguments, "selector") {
                arguments["index"] = index_of(study, &selector)?;
            }
            merge(&mut arguments, json!({ "action": "drag", "end": end }));
            call("chrome_interact_index", arguments)
        }
        ActKind::Eval => {
            let mut reply = study
                .desk
                .call("chrome_javascript", json!({ "code": needed(asked.expression.as_ref(), "expression")? }));
            if let Ok(value) = serde_json::from_str::<Value>(text(&reply.data["result"])) {
                reply.data["value"] = value;
            }
            Ok(reply)
        }
        ActKind::Find => {
            let among = if asked.include_non_interactive { "all_dom" } else { "interactive_only" };
            call("chrome_grep", json!({ "query": words()?, "limit": asked.max_results, "searchType": among }))
        }
        ActKind::Wait if asked.text.is_none() && named == json!({}) && asked.wait_ms > 0 => {
            Ok(Reply::new(format!("paused for {} ms", asked.wait_ms), json!({})))
        }
        ActKind::Wait => {
            let mut arguments = json!({ "text": words().ok(), "timeoutMs": asked.timeout_ms });
            merge(&mut arguments, named);
            call("chrome_wait_for", arguments)
        }
    }
}

fn index_of(study: &Study, selector: &str) -> Outcome<Value> {
    study
        .call("chrome_wait_for", json!({ "selector": selector, "timeoutMs": 0 }))
        .map(|mut reply| reply.data["index"].take())
}

/// What a pointer action is aimed at. Words must single out one control.
fn target(study: &Study, asked: &Act) -> Outcome<Value> {
    let words = match (asked.index, &asked.selector, asked.x.zip(asked.y), &asked.text) {
        (Some(index), ..) => return Ok(json!({ "index": index })),
        (_, Some(selector), ..) => return Ok(json!({ "selector": selector })),
        (.., Some((x, y)), _) => return Ok(json!({ "coordinate": { "x": x, "y": y } })),
        (.., Some(words)) => words.0.trim(),
        _ => return Err(Fault::bad_arguments("Nothing to act on was named", "Pass index, selector, text, or x and y")),
    };
    let found = study.call("chrome_grep", json!({ "query": words, "limit": 50 }))?;
    let all = items(&found.data["matches"]);
    let exact: Vec<_> =
        all.iter().filter(|it| text(&it["text"]).trim().to_lowercase() == words.to_lowercase()).collect();
    match (&exact[..], all) {
        (&[one], _) | ([], [one]) => Ok(pick(one, "index")),
        (_, []) => Err(Fault::new(
            FaultKind::NotFound,
            format!("Nothing on the page says {}", cited(words)),
            "Take a snapshot",
        )),
        _ => {
            let cause = format!("Several things say {}, so nothing was pressed:\n{}", cited(words), found.text);
            Err(Fault::bad_arguments(cause, "Pass the index of one"))
        }
    }
}

fn snapshot(study: &Study, asked: &Act) -> Outcome<Reply> {
    let reply = study.call("chrome_read_dom", json!({ "selector": asked.selector, "includeDetails": true }))?;
    let control = |line: &Value| {
        let attributes = &line["attributes"];
        let control = json!({
            "index": line["index"], "tag": line["tagName"], "text": line["text"], "id": attributes["id"],
            "name": attributes["name"], "type": attributes["type"],
        });
        pick(&control, "index tag text id name type")
    };
    let controls = items(&reply.data["indexedElements"]).iter().filter(|line| line["isInteractive"] == true);
    let mut data = json!({ "title": reply.data["tabTitle"], "url": study.shown_url(text(&reply.data["tabUrl"])) });
    data["text"] = clipped(text(&reply.data["treeString"]), asked.max_chars as usize).into();
    data["controls"] = controls.take(MOST_CONTROLS).map(control).collect();
    Ok(Reply::new(reply.text, data))
}

fn page_text(study: &Study, asked: &Act) -> Outcome<Reply> {
    let arguments = json!({ "fit": asked.selector.is_none(), "selector": asked.selector, "includeLinks": false, "maxBytes": 20_000_000 });
    let reply = study.call("chrome_get_markdown", arguments)?;
    let (whole, mut data) = (text(&reply.data["markdown"]), inspect::page(study)?);
    let shown: String = whole.chars().take(asked.max_chars as usize).collect();
    merge(
        &mut data,
        json!({
            "charCount": shown.chars().count(), "fullCharCount": whole.chars().count(),
            "truncated": shown.len() < whole.len() || reply.data["truncated"] == true, "text": shown,
        }),
    );
    Ok(Reply::new("", data))
}

fn scroll(study: &Study, asked: &Act, named: Value) -> Outcome<Reply> {
    let down = asked.y.unwrap_or(if asked.x.is_some() { 0.0 } else { USUAL_SCROLL });
    let mut last = Err(Fault::bad_arguments("Both offsets are 0", "Pass x or y"));
    for (pixels, on, back) in [(asked.x.unwrap_or_default(), "right", "left"), (down, "down", "up")] {
        if pixels.round() != 0.0 {
            let mut arguments =
                json!({ "direction": if pixels > 0.0 { on } else { back }, "amount": pixels.abs().round() as u32 });
            merge(&mut arguments, named.clone());
            last = Ok(study.call("chrome_smart_scroll", arguments)?);
        }
    }
    let (mut reply, metrics) = (last?, study.cdp("Page.getLayoutMetrics", json!({}))?);
    let viewport = &metrics["cssLayoutViewport"];
    merge(&mut reply.data, json!({ "scrollX": viewport["pageX"], "scrollY": viewport["pageY"] }));
    Ok(reply)
}

fn keep(study: &Study, path: Option<&str>, reply: &mut Reply) -> Outcome<(PathBuf, Blob, usize)> {
    let image = reply.files.pop().or_else(|| reply.images.pop());
    let image = image.ok_or_else(|| Fault::new(FaultKind::Browser, "Chrome gave no picture", "Try again"))?;
    let bytes = BASE64_STANDARD.decode(&image.base64).unwrap_or_default();
    let ending = if image.mime == "image/png" { ".png" } else { ".jpg" };
    study.profile.folder.save(path, "screenshots", ending, &bytes).map(|path| (path, image, bytes.len()))
}

fn picture(study: &Study, asked: &Act) -> Outcome<Reply> {
    let arguments =
        json!({ "savePng": true, "fullPage": asked.full_page, "index": asked.index, "selector": asked.selector });
    let mut reply = study.call("chrome_screenshot", arguments)?;
    let (path, image, bytes) = keep(study, asked.path.as_deref(), &mut reply)?;
    let is_inlined = asked.include_image && bytes <= asked.max_image_bytes as usize;
    reply.text += &format!("\nsaved {}", path.display());
    merge(&mut reply.data, json!({ "path": shown_path(&path), "bytes": bytes, "imageInlined": is_inlined }));
    reply.images.extend(is_inlined.then_some(image));
    Ok(reply)
}

/// Saves a small picture of the viewport.
pub fn screenshot(study: &Study) -> Outcome<PathBuf> {
    keep(study, None, &mut study.call("chrome_screenshot", json!({ "quality": 70 }))?).map(|(path, ..)| path)
}
