//! The three bookmark tools.

use serde_json::{Value, json};
use tabclaw_driver::{Caller, Outcome};
use tabclaw_engine::bookmarks::{Entry, find_folder, flatten};
use tabclaw_engine::listing::{ROOM_BYTES, listed, mentions};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::{AddBookmark, DeleteBookmark, SearchBookmarks};
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::jobs::Running;
use crate::{chrome, tabs};

const MOST_NEW_FOLDERS: usize = 10;

async fn entries() -> Outcome<Vec<Entry>> {
    Ok(flatten(&chrome::call("bookmarks.getTree", &[]).await?[0]))
}

fn data_of(entry: &Entry) -> Value {
    let parent = entry.folders.last().map(|(id, _)| id);
    json!({ "id": entry.id, "title": entry.title, "url": entry.url, "parentId": parent, "folderPath": entry.path() })
}

fn no_folder(path: &str, next: &str) -> Fault {
    Fault::new(FaultKind::NotFound, format!("There is no bookmark folder {}", cited(path)), next)
}

fn refused(fault: Fault) -> Fault {
    Fault { next: "Check it with chrome_bookmark_search".into(), ..fault }
}

pub async fn search(running: &Running, asked: &SearchBookmarks) -> Outcome<Reply> {
    let mut found = entries().await?;
    if let Some(path) = asked.folder_path.as_ref().map(|path| &path.0).filter(|path| !path.is_empty()) {
        let (folder, missing) = find_folder(&found, path)?;
        if !missing.is_empty() {
            return Err(no_folder(path, "Search without folderPath to see the folders"));
        }
        found.retain(|entry| entry.is_inside(&folder));
    }
    found.retain(|entry| {
        let has = |url: &String| {
            asked.query.split_whitespace().all(|word| mentions(&entry.title, word) || mentions(url, word))
        };
        entry.url.as_ref().is_some_and(has)
    });
    let found = running.without_denied(found, |entry| entry.url.clone().unwrap_or_default()).await?;
    let shown = || found.iter().take(asked.max_results as usize);
    let text = match found.len() {
        0 => "no bookmarks match".into(),
        total => {
            listed(shown().map(Entry::row), total, ROOM_BYTES, "narrow with query or folderPath, or raise maxResults")
        }
    };
    Ok(Reply::new(text, json!({ "totalResults": found.len(), "bookmarks": shown().map(data_of).collect::<Value>() })))
}

pub async fn add(running: &Running, asked: &AddBookmark) -> Outcome<Reply> {
    let (url, title) = match &asked.url {
        Some(url) => (url.clone(), url.clone()),
        None => {
            let tab = tabs::check_named(running, running.tab().ok_or_else(Fault::no_tab)?).await?;
            running.admit(Question::Visit { url: tabs::address_of(&tab) }).await?;
            (tabs::address_of(&tab), tab["title"].as_str().unwrap_or_default().into())
        }
    };
    let path = asked.parent_id.as_ref().map_or("", |path| &path.0);
    let (folder, missing) = find_folder(&entries().await?, path)?;
    if !missing.is_empty() && !asked.create_folder {
        return Err(no_folder(path, "Pass createFolder: true to make it"));
    }
    if missing.len() > MOST_NEW_FOLDERS {
        let cause = format!("That would make more than {MOST_NEW_FOLDERS} folders");
        return Err(Fault::new(FaultKind::TooLarge, cause, "Use a shorter path"));
    }
    let folders = missing.iter().map(|name| json!({ "title": name }));
    let mut id = json!(folder);
    for mut node in folders.chain([json!({ "title": asked.title.as_ref().unwrap_or(&title), "url": url })]) {
        node["parentId"] = id;
        id = chrome::call("bookmarks.create", &[node]).await.map_err(refused)?["id"].take();
    }
    let added = entries().await?.into_iter().find(|entry| id == entry.id).ok_or_else(|| {
        Fault::new(FaultKind::NotKept, "The bookmark was removed as soon as it was added", "Ask the person why")
    })?;
    Ok(Reply::new(format!("added {}", added.row()), json!({ "bookmark": data_of(&added) })))
}

pub async fn delete(running: &Running, asked: &DeleteBookmark) -> Outcome<Reply> {
    if asked.bookmark_id.is_none() && asked.url.is_none() {
        return Err(Fault::bad_arguments("No bookmark was named", "Pass bookmarkId or url"));
    }
    let mut named = entries().await?;
    named.retain(|entry| {
        asked.bookmark_id.as_ref().is_none_or(|id| id.0 == entry.id)
            && (asked.url.is_none() || asked.url == entry.url)
            && asked.title.as_ref().is_none_or(|part| mentions(&entry.title, part))
    });
    if let Some(folder) = named.iter().find(|entry| entry.url.is_none()) {
        let cause = format!("{} is a folder", cited(&folder.title));
        return Err(Fault::new(
            FaultKind::Refused,
            cause,
            "Delete its bookmarks one by one, or leave it to the person",
        ));
    }
    let named = running.without_denied(named, |entry| entry.url.clone().unwrap_or_default()).await?;
    if named.is_empty() {
        return Err(Fault::new(FaultKind::NotFound, "No bookmark matches", "Find it with chrome_bookmark_search"));
    }
    let mut fault = None;
    let mut deleted = Vec::new();
    for entry in &named {
        match chrome::call("bookmarks.remove", &[json!(entry.id)]).await {
            Ok(_) => deleted.push(entry),
            Err(failure) => fault = Some(refused(failure)),
        }
    }
    let rows = deleted.iter().map(|entry| format!("deleted {}", entry.row()));
    let rows = fault.iter().map(Fault::to_string).chain(rows);
    let text = listed(rows, deleted.len(), ROOM_BYTES, "they had the same address");
    Ok(Reply { fault, ..Reply::new(text, json!({ "deleted": deleted.into_iter().map(data_of).collect::<Value>() })) })
}
