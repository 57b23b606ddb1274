//! The page's scripts, their source maps, and the debugger.

mod debugger;
mod maps;
mod paused;
pub mod places;
mod pretty;
mod reading;
pub mod secrecy;
pub mod shelf;
pub mod text;

pub use debugger::debug;
pub use reading::get;
use serde_json::{Value, json};
use tabclaw_engine::words::counted;
use tabclaw_protocol::FaultKind;
use tabclaw_protocol::evidence::{SourceMap, Sources, SourcesSearch};
use tabclaw_protocol::text::cited;

use self::places::not_found;
use self::shelf::{Script, Shelf};
use self::text::{Text, from_one, lines_of, outside, true_column};
use crate::json::{Needle, merge, passes, pick};
use crate::{Outcome, Study};

const UNLISTED: &str = "workers' scripts, code with no address, and scripts that Chrome has dropped are not covered";

fn heading(script: &Script) -> Value {
    json!({ "scriptId": script.id, "url": script.shown_url })
}

pub fn list(study: &Study, asked: &Sources) -> Outcome<Value> {
    let (needle, shelf) = (Needle::given(&asked.query)?, Shelf::open(study)?);
    let all = Vec::from_iter(shelf.listed().filter(|script| passes(&needle, &script.shown_url)));
    let row = |script: &&Script| {
        let mut row = heading(script);
        merge(&mut row, pick(&script.told, "length isModule hasSourceMap"));
        if script.start != (0, 0) {
            row["startLine"] = from_one(script.start)["line"].take();
        }
        if !script.is_open {
            row["siteNotAllowed"] = true.into();
        }
        row
    };
    let scripts: Value = all.iter().take(asked.limit as usize).map(row).collect();
    if all.len() > asked.limit as usize {
        shelf.note(format!("these are the first {}; narrow with query, or raise limit", asked.limit));
    }
    shelf.note_hidden();
    shelf.note(UNLISTED.into());
    Ok(json!({ "total": all.len(), "scripts": scripts, "limits": shelf.limits() }))
}

/// Up to `most` matches. They are sought in what may be shown, so that a search cannot spell out a credential.
fn matches_in(study: &Study, text: &Text, needle: &Needle, heading: &Value, most: usize) -> Vec<Value> {
    if most == 0 || !needle.is_in(&text.raw) {
        return Vec::new();
    }
    let lines = (0..).zip(lines_of(&text.raw).zip(lines_of(text.shown(study))));
    let found = lines.flat_map(|(line, (raw, shown))| {
        needle.matches(shown).map(move |(_, column, around)| {
            let mut row = heading.clone();
            merge(&mut row, from_one(outside(text.start, (line, true_column(raw, shown, column - 1) as u32))));
            row["text"] = around.into();
            row
        })
    });
    found.take(most).collect()
}

/// Matches in original files come first, since a bundle repeats them less readably.
pub fn search(study: &Study, asked: &SourcesSearch) -> Outcome<Value> {
    let (needle, shelf, most) = (Needle::new(&asked.query)?, Shelf::open(study)?, asked.limit as usize);
    let (mut matches, mut generated, mut searched, mut lacking) = (Vec::new(), Vec::new(), 0, 0);
    let (open, closed): (Vec<_>, Vec<_>) = shelf.listed().partition(|script| script.is_open);
    for script in &open {
        if matches.len() > most {
            break;
        }
        if shelf.is_spent() {
            shelf.note(format!("the search stopped after {searched} of {} scripts, at its limits", open.len()));
            break;
        }
        if let Some(text) = shelf.or_note(shelf.text(script))? {
            generated.extend(matches_in(study, &text, &needle, &heading(script), most + 1 - generated.len()));
            searched += 1;
        }
        if let Some(map) = shelf.or_note(shelf.map(script))?.flatten() {
            for (file, _) in map.names() {
                let Some(content) = map.content(file) else {
                    lacking += 1;
                    continue;
                };
                let heading = json!({ "scriptId": script.id, "source": shelf.file_name(&map, file) });
                let text = Text::new(content.into(), (0, 0));
                matches.extend(matches_in(study, &text, &needle, &heading, most + 1 - matches.len()));
            }
        }
        shelf.forget();
    }
    matches.append(&mut generated);
    let mut limits = Vec::from_iter((matches.len() > most).then(|| format!("there are more than {most}; raise limit")));
    limits.extend(
        (lacking > 0).then(|| format!("not searched: {} that no map holds", counted(lacking, "original file"))),
    );
    let closed = Some(closed.len()).filter(|count| *count > 0).map(|count| counted(count, "script"));
    limits.extend(closed.map(|scripts| format!("not searched: {scripts} from sites that are not allowed")));
    shelf.note_hidden();
    limits.extend(shelf.limits().into_iter().chain(matches.is_empty().then(|| UNLISTED.into())));
    matches.truncate(most);
    Ok(json!({ "count": matches.len(), "searchedScripts": searched, "matches": matches, "limits": limits }))
}

pub fn map(study: &Study, asked: &SourceMap) -> Outcome<Value> {
    let (needle, shelf) = (Needle::given(&asked.source)?, Shelf::open(study)?);
    let mut scripts = shelf.named(&asked.script_id, &asked.url_contains)?;
    match (scripts.first(), asked.url_contains.as_deref().filter(|part| !part.is_empty())) {
        (None, Some(part)) => return Err(not_found(format!("No script's address holds {}", cited(part)))),
        (None, None) => scripts = shelf.listed().collect(),
        (Some(first), _) if !scripts.iter().any(|script| script.has_map()) => {
            return Err(not_found(format!("{} names no source map", first.name())));
        }
        _ => {}
    }
    let (mut maps, mut room, mut left_out) = (Vec::new(), asked.limit as usize, 0);
    for script in scripts.into_iter().filter(|script| script.has_map()) {
        let mut row = heading(script);
        match shelf.map(script) {
            Ok(None) => {}
            Ok(Some(map)) => {
                let files = Vec::from_iter(map.names().filter(|(_, name)| passes(&needle, name)));
                let file = |(file, _): &(u32, &str)| {
                    let length = map.content(*file).map(str::len);
                    json!({ "index": file, "source": shelf.file_name(&map, *file), "bytes": length, "textMissing": length.is_none() })
                };
                let more = json!({
                    "sourceMapUrl": map.url.as_ref().map(|url| study.shown_url(url.as_str())), "inline": map.url.is_none(),
                    "indexed": map.is_indexed, "bytes": map.bytes, "mappingCount": map.mapping_count(),
                    "sourceCount": map.names().count(), "sources": Value::from_iter(files.iter().take(room).map(file)),
                });
                merge(&mut row, more);
                (room, left_out) = (room.saturating_sub(files.len()), left_out + files.len().saturating_sub(room));
            }
            Err(fault) if fault.kind == FaultKind::Cancelled => return Err(fault),
            Err(fault) => row["error"] = fault.cause.into(),
        }
        maps.push(row);
        shelf.forget();
    }
    if left_out > 0 {
        shelf.note(format!("left out: {}; narrow with source, or raise limit", counted(left_out, "original file")));
    }
    Ok(json!({ "count": maps.len(), "maps": maps, "limits": shelf.limits() }))
}
