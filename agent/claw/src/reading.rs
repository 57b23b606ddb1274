//! The tools that only look.

use serde_json::{Value, json};
use tabclaw_protocol::structure::Place;
use tabclaw_protocol::text::clipped;

use crate::snapshot::is_large;
use crate::tab::{Outcome, Tab, answer, first_match, pixels, report, with_remarks};

const MOST_LINKS: usize = 50;
const MOST_OF_A_KIND: usize = 30;
const LONGEST_TEXT: usize = 4000;
/// A page with fewer letters than this says what it has to say in pictures, if it has any.
const LITTLE_TEXT: usize = 200;

pub async fn screenshot(tab: &Tab<'_>) -> Outcome {
    let done = tab.call("chrome_screenshot", json!({ "format": "png" })).await?;
    let (data, area) = (&done.data, &done.data["area"]);
    let fields = json!({
        "viewportWidth": pixels(&area["width"]), "viewportHeight": pixels(&area["height"]),
        "devicePixelRatio": data["scale"],
        "screenshotWidth": pixels(&data["width"]), "screenshotHeight": pixels(&data["height"]),
    });
    Ok(with_remarks(done, fields))
}

pub async fn links(tab: &Tab<'_>, asked: &Value) -> Outcome {
    let done = tab.call("chrome_result_links", json!({ "selector": asked["selector"], "limit": MOST_LINKS })).await?;
    let link = |it: &Value| {
        let (own_ref, href) = (format!("e{}", it["index"]), it["href"].as_str().unwrap_or_default());
        json!({ "text": it["text"], "href": href, "x": pixels(&it["x"]), "y": pixels(&it["y"]), "ref": own_ref })
    };
    let links: Vec<Value> = done.data["links"].as_array().into_iter().flatten().map(link).collect();
    Ok(with_remarks(done, json!({ "count": links.len(), "links": links })))
}

pub async fn wait(tab: &Tab<'_>, asked: &Value) -> Outcome {
    let done =
        tab.send("chrome_wait_for", json!({ "selector": asked["selector"], "timeoutMs": asked["timeout"] })).await;
    let mut fields = json!({});
    if done.fault.is_none() {
        let page = tab.structure(json!({ "selectors": [asked["selector"]] })).await?;
        let (x, y) =
            first_match(&page).map(|it| it.centre()).map(|(x, y)| (x.round() as i64, y.round() as i64)).unzip();
        fields = json!({ "waited": pixels(&done.data["waitedMs"]), "visible": true, "x": x, "y": y });
    }
    Ok(report(done, "found", fields))
}

pub async fn login_wall(tab: &Tab<'_>) -> Outcome {
    let done = tab.call("chrome_login_wall", json!({})).await?;
    let fields = done.data.clone();
    Ok(with_remarks(done, fields))
}

pub async fn page_text(tab: &Tab<'_>) -> Outcome {
    let page = tab.structure(json!({})).await?;
    let texts = |most: usize, is_meant: fn(&Place) -> bool| -> Vec<String> {
        page.elements()
            .filter(is_meant)
            .map(|it| it.name(most))
            .filter(|it| !it.is_empty())
            .take(MOST_OF_A_KIND)
            .collect()
    };
    let documents = page.places().filter(|it| it.parent.is_none()).map(|root| root.words(usize::MAX));
    let whole = documents.filter(|words| !words.is_empty()).collect::<Vec<_>>().join("\n");
    let main = page.elements().find(|it| it.role == "main").map(|it| it.words(usize::MAX));
    let main = main.as_ref().filter(|words| words.chars().count() >= LITTLE_TEXT).unwrap_or(&whole);
    let canvases = page.elements().filter(|it| it.tag == "canvas").count();
    let images = page.elements().filter(|it| it.tag == "img" && is_large(it.rect[2], it.rect[3])).count();
    let hint = match whole.chars().count() {
        0..LITTLE_TEXT if canvases + images > 0 => "mostly pictures: use take_screenshot",
        0 => "empty: it may still be loading",
        _ if main.chars().count() > LONGEST_TEXT => "text; chrome_get_markdown gives all of it",
        _ => "text",
    };
    let mut reply = answer(json!({
        "title": page.title,
        "url": page.url,
        "headings": texts(100, |it| it.role == "heading"),
        "paragraphs": texts(200, |it| it.tag == "p"),
        "main_text": clipped(main, LONGEST_TEXT),
        "text_length": whole.chars().count(),
        "visible_buttons": texts(40, |it| it.is_interactive && !it.is_covered && ["button", ""].contains(&&*it.role)),
        "canvas_count": canvases,
        "large_image_count": images,
        "render_hint": hint,
    }));
    reply.text.extend(page.unread_frames.iter().take(5).map(|line| format!("\n~ not looked into: {line}")));
    Ok(reply)
}
