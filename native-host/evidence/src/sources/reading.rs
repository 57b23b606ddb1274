//! `browser_source_get`: a page of a script, or of a file that it was made from.

use std::rc::Rc;

use serde_json::{Value, json};
use tabclaw_protocol::evidence::Source;
use tabclaw_protocol::text::clipped;
use tabclaw_protocol::{Fault, Scalar};

use super::places::{Original, at_place, not_found};
use super::shelf::{Script, Shelf};
use super::text::{Text, lines_of, outside};
use super::{heading, pretty};
use crate::study::shown_path;
use crate::{Outcome, Study};

const LONGEST_LINE: usize = 1000;

fn numbered<'a>(shelf: &Shelf, scripts: &[&'a Script], file: u32) -> Outcome<Original<'a>> {
    let mapped = Vec::from_iter(scripts.iter().copied().filter(|script| script.has_map()));
    let script = match mapped[..] {
        [] => return Err(not_found("There is no source map to take an original file from".into())),
        [script] => script,
        _ => {
            let cause = format!("{} scripts have a source map, so a number names no file", mapped.len());
            return Err(Fault::bad_arguments(cause, "Pass scriptId too, or the file's name as source"));
        }
    };
    let map = shelf.map(script)?.filter(|map| (file as usize) < map.names().count());
    let map = map.ok_or_else(|| not_found(format!("The source map of {} has no file {file}", script.name())))?;
    Ok(Original { script, map, file })
}

/// The text that the arguments name, and the fields that say which it is.
fn chosen(shelf: &Shelf, asked: &Source) -> Outcome<(Value, Rc<Text>)> {
    let (scripts, all) = (shelf.named(&asked.script_id, &asked.url_contains)?, Vec::from_iter(shelf.listed()));
    let part = asked.url_contains.as_deref().filter(|part| !part.is_empty());
    let source = asked.source.as_ref().map(|Scalar(source)| source.as_str()).filter(|source| !source.is_empty());
    let original = match (scripts.first(), part, source) {
        (Some(&first), _, None) => {
            let script =
                at_place(&scripts, (asked.start_line - 1, 0)).filter(|_| asked.start_line > 1).unwrap_or(first);
            if scripts.len() > 1 {
                shelf.note(format!("{} scripts have this address; scriptId picks another", scripts.len()));
            }
            return Ok((heading(script), shelf.text(script)?));
        }
        (None, None, None) => {
            return Err(Fault::bad_arguments("No script is named", "Pass scriptId, urlContains or source"));
        }
        (None, Some(part), source) => match shelf.stranger(part).filter(|_| source.is_none()) {
            Some(script) => return Ok((json!({ "url": script.shown_url }), shelf.text(&script)?)),
            None => shelf.originals(&all, part)?.swap_remove(0),
        },
        (first, _, Some(source)) => {
            let scripts = if first.is_some() { &scripts } else { &all };
            match source.parse() {
                Ok(file) => numbered(shelf, scripts, file)?,
                Err(_) => shelf.originals(scripts, source)?.swap_remove(0),
            }
        }
    };
    let mut heading = heading(original.script);
    heading["source"] = shelf.file_name(&original.map, original.file).into();
    Ok((heading, shelf.original(original.script, &original.map, original.file)?))
}

pub fn get(study: &Study, asked: &Source) -> Outcome<Value> {
    let shelf = Shelf::open(study)?;
    let (mut answer, mut text) = chosen(&shelf, asked)?;
    let mut places = Vec::new();
    if asked.pretty {
        let lines: Vec<String>;
        (places, lines) =
            pretty::lines(&text.raw).into_iter().map(|(at, line)| (outside(text.start, at), line)).unzip();
        text = Rc::new(Text::new(lines.join("\n"), (0, 0)));
        shelf.note("each line starts with its line:column in the file; startLine counts the lines as printed".into());
    }
    let (shown, first) = (text.shown(study), text.start.0 as usize + 1);
    let total = lines_of(shown.strip_suffix('\n').unwrap_or(shown)).count();
    let (start, last) = (first.max(asked.start_line as usize), first + total - 1);
    if start > last {
        return Err(Fault::bad_arguments(format!("The text ends at line {last}"), "Give a smaller startLine"));
    }
    let end = last.min(start + asked.line_count as usize - 1);
    let page = Vec::from_iter((start..=end).zip(lines_of(shown).skip(start - first)));
    let row = |(number, line): &(usize, &str)| match places.get(number - 1) {
        Some((at, column)) => format!("{}:{}: {}", at + 1, column + 1, clipped(line, LONGEST_LINE)),
        None => format!("{number}: {}", clipped(line, LONGEST_LINE)),
    };
    if page.iter().any(|(_, line)| line.chars().nth(LONGEST_LINE).is_some()) {
        let saved = shelf.or_note(study.profile.folder.save(None, "sources", "source.txt", shown.as_bytes()))?;
        answer["path"] = json!(saved.map(|path| shown_path(&path)));
        let remedy = if asked.pretty { "" } else { "pretty breaks them up, and " };
        shelf.note(format!(
            "lines are cut at {LONGEST_LINE} characters; {remedy}browser_artifact_read pages through path"
        ));
    }
    let more = json!({
        "startLine": start, "endLine": end, "lastLine": last, "nextStartLine": (end < last).then_some(end + 1),
        "lines": Value::from_iter(page.iter().map(row)), "limits": shelf.limits(),
    });
    crate::json::merge(&mut answer, more);
    Ok(answer)
}
