//! The page's scripts, which are kept track of once an evidence tool has asked for them.

use serde_json::{Value, json};

use super::{Live, text_of};

const MOST_SCRIPTS: usize = 10_000;
/// A longer address of a source map is the map itself, which the script's text holds too.
const LONGEST_MAP_ADDRESS: usize = 2000;

impl Live {
    pub(super) fn add_script(&mut self, session: Option<&str>, told: &Value) {
        let (url, map) = (text_of(&told["url"]), told["sourceMapURL"].as_str().unwrap_or_default());
        if self.scripts.as_ref().is_some_and(|scripts| scripts.len() >= MOST_SCRIPTS) {
            self.scripts_now();
        }
        let is_the_page_s = !url.is_empty() && told["executionContextAuxData"]["isDefault"] == true;
        let Some(scripts) = self.scripts.as_mut().filter(|it| is_the_page_s && it.len() < MOST_SCRIPTS) else { return };
        scripts.push(json!({
            "scriptId": told["scriptId"], "session": session, "url": url, "length": told["length"],
            "startLine": told["startLine"], "startColumn": told["startColumn"], "endLine": told["endLine"],
            "loadedFrom": Some(&told["embedderName"]).filter(|name| **name != told["url"]),
            "isModule": told["isModule"], "hasSourceMap": !map.is_empty(), "context": told["executionContextId"],
            "sourceMapUrl": Some(map).filter(|map| (1..LONGEST_MAP_ADDRESS).contains(&map.len())),
        }));
    }

    /// Forgets the scripts of documents that have gone, and gives the rest, each with its frame's origin.
    pub(crate) fn scripts_now(&mut self) -> &[Value] {
        let Some(scripts) = &mut self.scripts else { return &[] };
        scripts.retain_mut(|script| {
            let frame = self.frames.values().find(|frame| {
                frame.session.as_deref() == script["session"].as_str()
                    && frame.main.as_ref().is_some_and(|main| script["context"] == main.id)
            });
            frame.inspect(|frame| script["origin"] = json!(frame.origin)).is_some()
        });
        scripts
    }
}
