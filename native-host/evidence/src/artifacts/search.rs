//! What one file is, and where text appears in the files.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tabclaw_protocol::evidence::{InspectArtifact, SearchArtifacts};
use tabclaw_protocol::text::cited;

use super::finder::Finder;
use super::manifest::Hashed;
use super::paging::is_binary;
use super::shape::shape_of;
use super::{kind_of, newest_first, wanted_kind};
use crate::json::merge;
use crate::store::folder::unreadable;
use crate::store::journal::scan;
use crate::study::shown_path;
use crate::{Outcome, Study};

/// A larger file is searched only when it is named, and gets no outline.
const HUGE_BYTES: u64 = 100 << 20;
const MOST_MATCHES_IN_FILE: usize = 20;

pub fn inspect(study: &Study, asked: &InspectArtifact) -> Outcome<Value> {
    study.desk.drain()?;
    let finder = asked.query.as_deref().filter(|query| !query.is_empty()).map(Finder::new).transpose()?;
    let path = study.profile.folder.find(&asked.path)?;
    described(&path, finder).map_err(|error| unreadable(&path, error))
}

fn described(path: &Path, finder: Option<Finder>) -> io::Result<Value> {
    let (hashed, is_binary) = (Hashed::of(path, shown_path(path))?, is_binary(path)?);
    let (mut answer, mut limits) = (json!(hashed), Vec::new());
    answer["format"] = if is_binary { "binary" } else { "text" }.into();
    if is_binary {
        limits.push("the file is binary, so it has no outline and is not searched".into());
    } else if hashed.bytes > HUGE_BYTES {
        limits.push("the file is larger than 100 MB, so it has no outline; browser_artifact_read pages it".into());
    } else {
        let mut file = BufReader::new(File::open(path)?);
        let lines = std::iter::from_fn(|| file.skip_until(b'\n').ok().filter(|length| *length > 0));
        answer["lineCount"] = lines.count().into();
        let ending = path.extension().unwrap_or_default();
        if ending == "jsonl" {
            let damaged = scan(path, |_: IgnoredAny, _| ());
            merge(&mut answer, json!({ "format": "journal", "damagedLines": damaged }));
        } else {
            match shape_of(File::open(path)?) {
                Ok(shape) => merge(&mut answer, json!({ "format": "json", "shape": shape })),
                Err(why) if ending == "json" || ending == "har" => limits.push(format!("it is not valid JSON: {why}")),
                Err(_) => {}
            }
        }
    }
    if let Some(finder) = finder.filter(|_| !is_binary) {
        let mut matches = finder.matches(File::open(path)?, MOST_MATCHES_IN_FILE + 1)?;
        limits.extend(
            (matches.len() > MOST_MATCHES_IN_FILE)
                .then(|| format!("the search stopped at {MOST_MATCHES_IN_FILE} matches")),
        );
        matches.truncate(MOST_MATCHES_IN_FILE);
        merge(&mut answer, json!({ "matchCount": matches.len(), "matches": matches }));
    }
    answer["limits"] = limits.into();
    Ok(answer)
}

pub fn search(study: &Study, asked: &SearchArtifacts) -> Outcome<Value> {
    study.desk.drain()?;
    let (finder, kind, most) = (Finder::new(&asked.query)?, wanted_kind(&asked.kind)?, asked.limit as usize);
    let (mut matches, mut limits, mut searched, mut binary) = (Vec::new(), Vec::new(), 0, 0);
    let mut files = newest_first(&study.profile.folder);
    files.retain(|file| kind.as_ref().is_none_or(|kind| *kind == kind_of(&file.name).to_lowercase()));
    for file in files {
        // A cancellation ends the search here.
        study.pause(0)?;
        let (path, name) = (study.profile.folder.dir().join(&file.name), cited(&file.name));
        if file.bytes > HUGE_BYTES {
            limits.push(format!(
                "{name} is larger than 100 MB and was passed over; browser_artifact_inspect searches it"
            ));
            continue;
        }
        let look = || finder.matches(File::open(&path)?, most + 1 - matches.len());
        match is_binary(&path).and_then(|is_binary| (!is_binary).then(look).transpose()) {
            Ok(Some(found)) => {
                searched += 1;
                matches.extend(found.into_iter().map(|place| {
                    let mut item = json!({ "path": file.name });
                    merge(&mut item, place);
                    item
                }));
            }
            Ok(None) => binary += 1,
            Err(error) => limits.push(format!("{name} could not be read: {error}")),
        }
        if matches.len() > most {
            matches.truncate(most);
            limits
                .push(format!("the search stopped at {most} matches, newest files first; raise limit, or give a kind"));
            break;
        }
    }
    limits.extend((binary > 0).then(|| format!("binary files are not searched: {binary}")));
    Ok(json!({ "filesSearched": searched, "matchCount": matches.len(), "matches": matches, "limits": limits }))
}
