//! From what a caller or a message names to a script, an original file, and the lines at a place.

use std::rc::Rc;

use serde_json::{Value, json};
use tabclaw_engine::listing::mentions;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::{Fault, FaultKind};

use super::maps::Map;
use super::shelf::{Script, Shelf, spot};
use super::text::{Spot, from_one, within};
use crate::Outcome;
use crate::json::{merge, text};

/// How much of the code at a place to give.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// The original line, and nothing of a script without a map.
    Brief,
    Line,
    Context(u32),
}

/// One of the files that a script was made from.
pub struct Original<'a> {
    pub script: &'a Script,
    pub map: Rc<Map>,
    pub file: u32,
}

pub fn not_found(cause: String) -> Fault {
    Fault::new(FaultKind::NotFound, cause, "browser_sources_list and browser_source_map_metadata give the names")
}

/// Those whose name fits best: the whole name, else its last steps, else any part. They must share one name.
fn best<T>(all: Vec<T>, part: &str, name: impl Fn(&T) -> String) -> Outcome<Vec<T>> {
    let fit = |item: &T| match name(item) {
        name if name == part => 3,
        name if name.split('?').next().is_some_and(|path| path.ends_with(&format!("/{part}"))) => 2,
        name => u8::from(mentions(&name, part)),
    };
    let most = all.iter().map(fit).max().unwrap_or_default().max(1);
    let fitting = Vec::from_iter(all.into_iter().filter(|item| fit(item) == most));
    let names = std::collections::BTreeSet::from_iter(fitting.iter().map(|item| address(&name(item))));
    if names.len() > 1 {
        let some = Vec::from_iter(names.iter().take(8).cloned()).join(", ");
        return Err(Fault::bad_arguments(
            format!("{} fits {} files: {some}", cited(part), names.len()),
            "Give more of it",
        ));
    }
    Ok(fitting)
}

fn holds(script: &Script, place: Spot) -> bool {
    script.start.0 <= place.0 && place.0 <= spot(&script.told["endLine"], &Value::Null).0
}

/// A page's inline scripts share its address, so the place tells them apart.
pub fn at_place<'a>(scripts: &[&'a Script], place: Spot) -> Option<&'a Script> {
    let around = || scripts.iter().copied().filter(|script| holds(script, place));
    around().filter(|script| script.start <= place).max_by_key(|script| script.start).or(around().next())
}

impl Shelf<'_> {
    /// The scripts at one address. Empty if nothing is named, or no address fits.
    pub fn named(&self, id: &Option<String>, part: &Option<String>) -> Outcome<Vec<&Script>> {
        match (id.as_deref().filter(|id| !id.is_empty()), part.as_deref().filter(|part| !part.is_empty())) {
            (Some(id), _) => match self.scripts.iter().find(|script| script.id == id) {
                Some(script) => Ok(vec![script]),
                None => Err(not_found(format!("The page has no script {}; ids change when it loads", cited(id)))),
            },
            (None, Some(part)) => best(self.listed().collect(), part, |script| script.shown_url.clone()),
            (None, None) => Ok(Vec::new()),
        }
    }

    /// The original file with this name, in each of these scripts that was made from it.
    pub fn originals<'s>(&self, scripts: &[&'s Script], part: &str) -> Outcome<Vec<Original<'s>>> {
        let mut all = Vec::new();
        for &script in scripts {
            if let Some(map) = self.or_note(self.map(script))?.flatten() {
                let files = map.names().filter(|(_, name)| mentions(name, part));
                all.extend(files.map(|(file, _)| Original { script, map: map.clone(), file }));
            }
        }
        let found = best(all, part, |it| self.file_name(&it.map, it.file))?;
        if found.is_empty() {
            let causes = [format!("No script or original file is named like {}", cited(part))];
            return Err(not_found(Vec::from_iter(causes.into_iter().chain(self.limits())).join(". ")));
        }
        Ok(found)
    }

    /// `{original: {source, line, column, ...}}` where a map covers the place, else the script's own lines.
    pub fn look_up(&self, script: &Script, place: Spot, detail: Detail) -> Outcome<Value> {
        let around = if let Detail::Context(lines) = detail { Some(lines) } else { None };
        if let Some(map) = self.or_note(self.map(script))?.flatten() {
            if let Some((file, spot)) = within(script.start, place).and_then(|place| map.original(place)) {
                let mut original = json!({ "source": self.file_name(&map, file) });
                merge(&mut original, from_one(spot));
                let text = self.or_note(self.original(script, &map, file))?;
                merge(&mut original, text.and_then(|it| it.excerpt(self.study, spot, around)).unwrap_or_default());
                return Ok(json!({ "original": original }));
            }
            self.note(format!("the source map of {} does not cover every place", script.name()));
        }
        let text = if detail == Detail::Brief { None } else { self.or_note(self.text(script))? };
        Ok(text.and_then(|text| text.excerpt(self.study, place, around)).unwrap_or_else(|| json!({})))
    }

    /// The same for a message or a call: `{url, line, column, scriptId}`, from 1 and without credentials.
    pub fn look_up_told(&self, told: &Value, detail: Detail) -> Outcome<Value> {
        let (url, (line, column)) = (text(&told["url"]), spot(&told["line"], &told["column"]));
        let Some(place) = line.checked_sub(1).zip(column.checked_sub(1)) else { return Ok(json!({})) };
        let there = Vec::from_iter(self.scripts.iter().filter(|script| script.shown_url == url));
        let same = there.iter().copied().find(|script| script.told["scriptId"] == told["scriptId"]);
        match same.or(at_place(&there, place)) {
            Some(script) => {
                if same.is_none() && told["scriptId"].is_string() {
                    self.note(format!("{} has loaded again since some of these, and may have changed", script.name()));
                }
                self.look_up(script, place, detail)
            }
            None => match self.stranger(url).filter(|_| detail != Detail::Brief) {
                Some(script) => self.look_up(&script, place, detail),
                None => Ok(json!({})),
            },
        }
    }

    /// A call on a stack, at its original place if it has one.
    pub fn call(&self, told: &Value) -> Outcome<Value> {
        let mut call = json!({ "functionName": told["functionName"].as_str().filter(|name| !name.is_empty()) });
        let mut found = self.look_up_told(told, Detail::Line)?;
        if found["original"].is_object() {
            merge(&mut call, found["original"].take());
        } else {
            merge(&mut call, crate::json::pick(told, "url line column"));
        }
        Ok(call)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_file_name_outweighs_a_part_and_a_tie_is_refused() {
        let fitting = |part| best(vec!["a/app.js?v=1", "a/my-app.js", "a/b.js"], part, |name| name.to_string());
        assert_eq!(fitting("app.js").unwrap(), ["a/app.js?v=1"]);
        assert_eq!(fitting("MY-").unwrap(), ["a/my-app.js"]);
        assert!(fitting("app").unwrap_err().cause.contains("fits 2 files"));
        assert!(fitting("none").unwrap().is_empty());
    }
}
