//! The pack as one page for a person. It runs no script and loads nothing.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use tabclaw_protocol::VERSION;
use tabclaw_protocol::text::clipped;

use super::html::{Html, element, in_words, join, outline, plain, table, tag};
use crate::json::{items, number, pick, text};

const HEAD: &str = concat!(
    "<meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; ",
    "img-src data:; base-uri 'none'; form-action 'none'\"><style>",
    include_str!("report.css"),
    "</style>",
);

pub fn page(pack: &Value, picture: Option<&[u8]>, most: usize) -> String {
    let summary = &pack["summary"];
    let title = [&summary["title"], &summary["url"]].map(text).into_iter().find(|it| !it.is_empty());
    let title = clipped(title.unwrap_or_default(), 200);
    let origin = tabclaw_engine::traffic::origin_of(text(&summary["url"]));
    let folded = |names: &[&str]| -> Html {
        let one = |name: &&str| {
            let shown = Some(outline(&pack[*name], most)).filter(|it| !it.is_empty())?;
            Some(tag("details", join([tag("summary", in_words(name)), shown])))
        };
        names.iter().filter_map(one).collect()
    };
    let storage = pick(&pack["storage"], "cookies localStorage sessionStorage");
    let sections = [
        ("missing", "Missing parts", missing(pack)),
        ("failed", "Failed requests", items(&pack["failedRequests"]).iter().map(failure).collect()),
        ("console", "Console", console(items(&pack["console"]["messages"]), most)),
        ("requests", "Requests", waterfall(items(&pack["requests"]), origin)),
        ("messages", "Socket and stream messages", messages(items(&pack["realtime"]["messages"]), most)),
        ("issues", "Issues", outline(&pack["issues"]["issues"], most)),
        ("storage", "Storage", outline(&storage, most)),
        (
            "more",
            "More",
            folded(&[
                "security",
                "credentials",
                "frames",
                "sources",
                "timings",
                "trace",
                "cpuProfile",
                "coverage",
                "harCompleteness",
            ]),
        ),
        ("files", "Files", files(pack)),
        ("limits", "What this pack lacks", items(&pack["limits"]).iter().map(|it| tag("p.limit", plain(it))).collect()),
    ];
    let sections = Vec::from_iter(sections.into_iter().filter(|(.., inner)| !inner.is_empty()));
    let links: Html = sections.iter().map(|(id, name, _)| element("a", &[("href", &format!("#{id}"))], name)).collect();
    let section = |(id, name, inner)| element("section", &[("id", id)], join([tag("h2", name), inner]));
    let main = tag("main", sections.into_iter().map(section).collect::<Html>());
    let head = tag("head", join([Html::markup(HEAD), tag("title", format!("Evidence: {title}"))]));
    let body = tag("body", join([header(pack, &title, picture), tag("nav", links), main]));
    join([Html::markup("<!doctype html>"), element("html", &[("lang", "en")], join([head, body]))]).into_string()
}

fn header(pack: &Value, title: &str, picture: Option<&[u8]>) -> Html {
    let summary = &pack["summary"];
    let tiles = [
        ("requestCount", "requests", false),
        ("failedRequestCount", "failed", true),
        ("consoleErrorCount", "console errors", true),
        ("cookieCount", "cookies", false),
        ("sourceCount", "scripts", false),
    ];
    let tile = |(field, label, is_fault): (&str, &str, bool)| {
        let count = summary[field].as_u64();
        let name = if is_fault && count > Some(0) { "div.bad" } else { "div" };
        tag(name, join([tag("b", count.map_or("?".into(), |count| count.to_string())), label.into()]))
    };
    let time = text(&pack["createdAt"]).split('.').next().unwrap_or_default().replace('T', " ");
    let browser = if pack["backend"] == "personal" { "personal" } else { "managed" };
    let about = format!("{time} UTC · profile {} · {browser} browser · Tabclaw {VERSION}", text(&pack["profile"]));
    let words = [
        tag("p.kicker", "Evidence pack"),
        tag("h1", title),
        tag("p.code", plain(&summary["url"])),
        tag("p.quiet", about),
        tag("div.tiles", tiles.into_iter().map(tile).collect::<Html>()),
    ];
    let image = picture.map(|bytes| {
        let kind = if bytes.starts_with(b"\x89PNG") { "png" } else { "jpeg" };
        let source = format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(bytes));
        element("img", &[("src", &source), ("alt", "The page after it had loaded")], "")
    });
    tag("header", join([tag("div", join(words)), image.unwrap_or_default()]))
}

fn missing(pack: &Value) -> Html {
    let card = |part: &Value| {
        tag("article.bad", join([tag("h3", in_words(text(&part["name"]))), tag("p", plain(&part["error"]))]))
    };
    items(&pack["parts"]).iter().filter(|part| part["status"] == "missing").map(card).collect()
}

fn status(request: &Value) -> Html {
    let unanswered = if request["failed"] == true { "failed" } else { "pending" };
    let word = request["status"].as_u64().map_or(unanswered.into(), |status| status.to_string());
    tag(if request["failed"] == true { "span.badge.bad" } else { "span.badge" }, word)
}

/// `url:line:column`, as far as it is known.
fn place(at: &Value) -> String {
    let known = [at.get("source").filter(|_| at["url"].is_null()).unwrap_or(&at["url"]), &at["line"], &at["column"]];
    Vec::from_iter(known.into_iter().take_while(|it| !it.is_null()).map(plain)).join(":")
}

fn failure(request: &Value) -> Html {
    let facts = [
        ("Error", ["failReason", "corsError", "blockedReason"].map(|name| plain(&request[name])).join(" ")),
        ("Made by", place(&request["initiator"])),
        ("Sent", plain(request.get("postData").unwrap_or(&request["postDataLack"]))),
        ("Got", plain(&request["bodyText"])),
        ("No body", plain(&request["bodyLack"])),
    ];
    let known = facts.iter().filter(|(_, fact)| !fact.trim().is_empty());
    let pairs: Html = known.map(|(name, fact)| join([tag("dt", name), tag("dd", tag("pre", fact.trim()))])).collect();
    let line = format!("{} {}", plain(&request["method"]), plain(&request["url"]));
    let head = join([status(request), tag("span.code", line), tag("span.quiet", plain(&request["requestId"]))]);
    tag("article.bad", join([tag("h3", head), tag("dl", pairs)]))
}

fn rest(all: usize, shown: usize, file: &str) -> Html {
    if all > shown { tag("p.quiet", format!("and {} more in the {file}", all - shown)) } else { Html::default() }
}

/// Errors come first, so that no limit hides them.
fn console(all: &[Value], most: usize) -> Html {
    let (errors, others): (Vec<_>, Vec<_>) = all.iter().partition(|message| message["level"] == "error");
    let card = |message: &Value| {
        let is_error = message["level"] == "error";
        let level = tag(if is_error { "span.badge.bad" } else { "span.badge" }, plain(&message["level"]));
        let head = tag("h3", join([level, tag("span.code", plain(&message["text"]))]));
        let at = message.get("original").unwrap_or(message);
        let place = Some(place(at)).filter(|place| !place.is_empty()).map(|place| tag("p.quiet.code", place));
        let lines = at.get("context").map(|lines| tag("pre", plain(lines)));
        tag(
            if is_error { "article.bad" } else { "article" },
            join([head, place.unwrap_or_default(), lines.unwrap_or_default()]),
        )
    };
    join([errors.into_iter().chain(others).take(most).map(card).collect(), rest(all.len(), most, "bundle")])
}

fn size(bytes: &Value) -> String {
    match bytes.as_f64() {
        None => String::new(),
        Some(bytes @ ..1000.0) => format!("{bytes} B"),
        Some(bytes @ ..1e6) => format!("{:.1} kB", bytes / 1e3),
        Some(bytes) => format!("{:.1} MB", bytes / 1e6),
    }
}

fn waterfall(all: &[Value], origin: &str) -> Html {
    let began =
        |it: &Value| text(&it["timestamp"]).parse().map_or(0.0, |at: jiff::Timestamp| at.as_millisecond() as f64);
    let first = all.iter().map(began).fold(f64::INFINITY, f64::min);
    // A socket lasts as long as the capture, and would squeeze every other bar.
    let is_channel = |it: &Value| it["resourceType"] == "WebSocket" || it["mimeType"] == "text/event-stream";
    let end = |it: &Value| began(it) - first + if is_channel(it) { 0.0 } else { number(&it["durationMs"]) };
    let whole = all.iter().map(end).fold(1.0, f64::max);
    let row = |request: &Value| {
        let left = (began(request) - first) / whole * 100.0;
        let width = if is_channel(request) { 100.0 - left } else { number(&request["durationMs"]) / whole * 100.0 };
        let style = format!("margin-left:{left:.1}%;width:{width:.1}%");
        let bar = element(if request["failed"] == true { "i.bad" } else { "i" }, &[("style", &style)], "");
        let url = text(&request["url"]);
        let short = url.strip_prefix(origin).filter(|path| path.starts_with('/')).unwrap_or(url);
        let cells = [
            tag("td.quiet", plain(&request["requestId"])),
            tag("td", status(request)),
            tag("td.word", plain(&request["method"])),
            tag("td.code", clipped(short, 200)),
            tag("td.word", plain(&request["resourceType"])),
            tag("td.number", size(&request["bodyBytes"])),
            tag("td.number", request["durationMs"].as_f64().map(|ms| format!("{ms:.0} ms")).unwrap_or_default()),
            tag("td.bar", bar),
        ];
        tag("tr", join(cells))
    };
    table(
        ["Id", "Status", "Method", "Address", "Type", "Body", "Time", &format!("0 to {whole:.0} ms")],
        all.iter().map(row),
    )
}

fn messages(all: &[Value], most: usize) -> Html {
    let row = |message: &Value| {
        let words = ["requestId", "direction", "eventName"].map(|name| tag("td.word", plain(&message[name])));
        let kind = if message["binary"] == true { "base64: " } else { "" };
        let payload = format!("{kind}{}{}", plain(&message["payload"]), plain(&message["error"]));
        tag("tr", join([join(words), tag("td.code.wide", payload)]))
    };
    let shown = table(["Id", "Direction", "Event", "Message"], all.iter().take(most).map(row));
    join([shown, rest(all.len(), most, "realtime log")])
}

fn files(pack: &Value) -> Html {
    let link = |name: &Value| element("a", &[("href", &format!("../{}", text(name)))], text(name));
    let row = |file: &Value| {
        let cells = [
            tag("td", link(&file["path"])),
            tag("td.number", size(&file["bytes"])),
            tag("td.code.hash", plain(&file["sha256"])),
        ];
        tag("tr", join(cells))
    };
    let note = join([link(&pack["manifest"]), " also has the hashes of this report and of the bodies.".into()]);
    join([table(["File", "Size", "SHA-256"], items(&pack["files"]).iter().map(row)), tag("p.quiet", note)])
}
