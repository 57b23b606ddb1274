//! The bookmark tree as a flat list, and folders by path.

use serde_json::Value;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::{Fault, FaultKind};

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub id: String,
    pub title: String,
    /// A folder has none.
    pub url: Option<String>,
    /// The ids and titles of the folders around it, the outermost first.
    pub folders: Vec<(String, String)>,
}

impl Entry {
    pub fn path(&self) -> String {
        self.folders.iter().map(|(_, title)| title.as_str()).collect::<Vec<_>>().join("/")
    }

    pub fn row(&self) -> String {
        let url = address(self.url.as_deref().unwrap_or_default());
        format!("bookmark {} {} {url} in {}", self.id, cited(&self.title), cited(&self.path()))
    }

    pub fn is_inside(&self, folder: &str) -> bool {
        self.folders.iter().any(|(id, _)| id == folder)
    }
}

/// Everything below Chrome's root node, in the order shown.
pub fn flatten(root: &Value) -> Vec<Entry> {
    fn walk(parent: &Value, folders: &[(String, String)], entries: &mut Vec<Entry>) {
        for node in parent["children"].as_array().into_iter().flatten() {
            let text = |name: &str| node[name].as_str().map(str::to_owned);
            let (id, title) = (text("id").unwrap_or_default(), text("title").unwrap_or_default());
            entries.push(Entry { id: id.clone(), title: title.clone(), url: text("url"), folders: folders.to_vec() });
            if node["children"].is_array() {
                walk(node, &[folders, &[(id, title)]].concat(), entries);
            }
        }
    }
    let mut entries = Vec::new();
    walk(root, &[], &mut entries);
    entries
}

/// The id of the deepest folder of `path` that exists, and the names below it that do not.
///
/// A path starts at a top folder or just inside one, and the bookmarks bar, which comes first, wins a tie.
pub fn find_folder<'a>(entries: &[Entry], path: &'a str) -> Result<(String, Vec<&'a str>), Fault> {
    let folders = || entries.iter().filter(|entry| entry.url.is_none());
    if let Some(folder) = folders().find(|folder| folder.id == path.trim()) {
        return Ok((folder.id.clone(), Vec::new()));
    }
    let names: Vec<&str> = path.split('/').map(str::trim).filter(|name| !name.is_empty()).collect();
    let depth_matched = |folder: &Entry| {
        let titles = || folder.folders.iter().map(|(_, title)| title).chain([&folder.title]);
        [0, 1].into_iter().find_map(|skipped| {
            let depth = folder.folders.len() + 1 - skipped;
            let wanted = names.get(..depth)?.iter().map(|name| name.to_lowercase());
            titles().skip(skipped).map(|title| title.trim().to_lowercase()).eq(wanted).then_some(depth)
        })
    };
    let matched = folders().filter_map(|folder| Some((depth_matched(folder)?, folder)));
    let (depth, folder) = matched.reduce(|best, next| if next.0 > best.0 { next } else { best }).ok_or_else(|| {
        Fault::new(FaultKind::NotFound, "This browser has no bookmark folders", "Use another browser profile")
    })?;
    Ok((folder.id.clone(), names[depth..].to_vec()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_folder_is_found_by_id_or_by_path() {
        let folder = |id: &str, title: &str, children: Value| json!({"id": id, "title": title, "children": children});
        let docs = folder("6", "Docs", json!([{"id": "7", "title": "Work", "url": "https://a.test/"}]));
        let other = folder("2", "Other", json!([folder("5", "Work", json!([docs]))]));
        let entries = flatten(&json!({"children": [folder("1", "Bar", json!([])), other]}));
        let find = |path| find_folder(&entries, path).unwrap();
        for path in ["6", "work/DOCS", "/Other/Work/ Docs/"] {
            assert_eq!(find(path), ("6".into(), vec![]), "{path}");
        }
        assert_eq!(find("Work/New/Newer"), ("5".into(), vec!["New", "Newer"]));
        assert_eq!(find("Docs"), ("1".into(), vec!["Docs"]));
        assert_eq!(find(""), ("1".into(), vec![]));
        assert_eq!(entries[4].row(), r#"bookmark 7 "Work" https://a.test/ in "Other/Work/Docs""#);
        assert!(entries[4].is_inside("5") && !entries[4].is_inside("1"));
    }
}
