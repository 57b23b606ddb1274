//! `chrome_storage`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabclaw_engine::listing::{ROOM_BYTES, listed, mentions, one_line};
use tabclaw_engine::traffic::{WITHHELD, origin_of};
use tabclaw_engine::words::counted;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::tools::{Storage, StorageAction, Store};
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::tab::text_of;
use crate::world::World;
use crate::{Outcome, Page};

const SHORT_VALUE_BYTES: usize = 300;

#[derive(Serialize, Deserialize)]
struct Entry {
    key: String,
    value: String,
    /// A cookie's other fields.
    #[serde(flatten)]
    facts: serde_json::Map<String, Value>,
}

impl Entry {
    fn of_cookie(mut cookie: Value, reveals: bool) -> Self {
        if !reveals {
            cookie["value"] = WITHHELD.into();
        }
        let names = ["name", "domain", "path", "expires", "httpOnly", "secure", "sameSite", "partitionKey"];
        let facts = names.into_iter().filter_map(|name| Some((name.into(), cookie.get(name)?.clone()))).collect();
        Self { key: text_of(&cookie["name"]), value: text_of(&cookie["value"]), facts }
    }

    fn fact(&self, name: &str) -> &Value {
        self.facts.get(name).unwrap_or(&Value::Null)
    }

    fn is_http_only(&self) -> bool {
        self.fact("httpOnly") == true
    }

    fn row(&self, room: usize) -> String {
        let (value, is_whole) =
            if self.value == WITHHELD { (WITHHELD.into(), true) } else { one_line(&self.value, room) };
        let mut row = format!(" {} = {value}", cited(&self.key));
        row.extend((!is_whole).then(|| format!(" ({} bytes)", self.value.len())));
        if let (Some(domain), Some(path)) = (self.fact("domain").as_str(), self.fact("path").as_str()) {
            row += &format!(" {}", address(&format!("{domain}{path}")));
        }
        let flags = ["httpOnly", "secure"].into_iter().filter(|flag| self.fact(flag) == true);
        flags.fold(row, |row, flag| format!("{row} {flag}"))
    }
}

struct Site<'a> {
    page: &'a Page,
    world: World,
    url: String,
    reveals: bool,
}

pub async fn storage(page: &Page, asked: &Storage) -> Outcome<Reply> {
    let site = Site { page, world: page.top().await?, url: page.tab.url(), reveals: asked.reveal };
    if !site.url.starts_with("http") {
        let cause = format!("{} has no storage", address(&site.url));
        return Err(Fault::new(FaultKind::Unusable, cause, "Open the site with chrome_navigate"));
    }
    if asked.reveal {
        page.guarded(page.caller.admit(Question::Credentials { url: site.url.clone() })).await??;
    }
    match (asked.action, &asked.types[..]) {
        (StorageAction::Read, _) if asked.value.is_some() => {
            Err(Fault::bad_arguments("A value was given, but the action is read", "Pass action: \"set\" to write it"))
        }
        (StorageAction::Read, _) => site.read(asked).await,
        (_, [store]) => site.write(*store, asked).await,
        (action, _) => Err(Fault::bad_arguments(
            format!("{} needs exactly one store", action.word()),
            "Pass types with one of localStorage, sessionStorage and cookies",
        )),
    }
}

impl Site<'_> {
    async fn entries(&self, store: Store) -> Outcome<Vec<Entry>> {
        if store != Store::Cookies {
            return self.page.call(&self.world, "readStore", json!({ "store": store })).await;
        }
        let mut answer = self.page.send(None, "Network.getCookies", json!({ "urls": [self.url] })).await?;
        Ok(answer["cookies"]
            .as_array_mut()
            .into_iter()
            .flatten()
            .map(Value::take)
            .map(|cookie| Entry::of_cookie(cookie, self.reveals))
            .collect())
    }

    async fn read(&self, asked: &Storage) -> Outcome<Reply> {
        let is_asked = |store: &&Store| asked.types.is_empty() || asked.types.contains(store);
        let mut stores = Vec::new();
        for store in Store::ALL.iter().filter(is_asked) {
            let mut entries = self.entries(*store).await?;
            // Withheld values are gone by now, so a filter cannot be used to guess them.
            entries.retain(|entry| {
                (asked.include_http_only || !entry.is_http_only())
                    && asked.key.as_ref().is_none_or(|key| *key == entry.key)
                    && asked
                        .filter
                        .as_ref()
                        .is_none_or(|part| mentions(&entry.key, part) || mentions(&entry.value, part))
            });
            stores.push((store.word(), entries));
        }
        let room = ROOM_BYTES / stores.iter().filter(|(_, entries)| !entries.is_empty()).count().max(1);
        let value_room = if asked.key.is_some() { room - 1000 } else { SHORT_VALUE_BYTES };
        let (mut rows, mut data) =
            (vec![address(origin_of(&self.url))], json!({ "tabId": self.page.tab.id, "url": self.url }));
        for (name, mut entries) in stores {
            let total = entries.len();
            entries.truncate(asked.limit as usize);
            rows.push(format!("{name}: {}", counted(total, "item")));
            let lines = entries.iter().map(|entry| entry.row(value_room));
            rows.extend((total > 0).then(|| listed(lines, total, room, "narrow with filter or key, or raise limit")));
            (data[name], data["totals"][name]) = (json!(entries), json!(total));
        }
        Ok(Reply::new(rows.join("\n"), data))
    }

    async fn write(&self, store: Store, asked: &Storage) -> Outcome<Reply> {
        let (action, name) = (asked.action, store.word());
        let refuse = |cause: &str| Err(Fault::bad_arguments(cause, "Correct it and call again"));
        let value = asked.value.as_ref().map(|value| value.0.as_str());
        match (action, &asked.key, value) {
            _ if asked.filter.is_some() => return refuse("filter is only for reading"),
            (StorageAction::Set, None, _) | (StorageAction::Set, _, None) => {
                return refuse("set needs a key and a value");
            }
            (StorageAction::Remove, None, _) => return refuse("remove needs a key"),
            (StorageAction::Clear, Some(_), _) => return refuse("clear takes no key; remove deletes one item"),
            _ => {}
        }
        let mut named = self.entries(store).await?;
        named.retain(|entry| asked.key.as_ref().is_none_or(|key| *key == entry.key));
        let key = cited(asked.key.as_deref().unwrap_or_default());
        if action == StorageAction::Remove && named.is_empty() {
            let cause = format!("There is no {key} in {name}");
            return Err(Fault::new(FaultKind::NotFound, cause, "Read the store to see its keys"));
        }
        if store != Store::Cookies {
            let request = json!({ "store": store, "action": action, "key": asked.key, "value": value });
            if let Some(error) = self.page.call::<Option<String>>(&self.world, "writeStore", request).await? {
                let cause = format!("{name} did not take it: {}", cited(&error));
                return Err(Fault::new(FaultKind::NotKept, cause, "Store less, or remove something first"));
            }
        } else if action == StorageAction::Set {
            self.set_cookie(asked).await?;
        } else {
            for cookie in &named {
                let names = ["name", "domain", "path", "partitionKey"].into_iter();
                let which = names.filter_map(|name| Some((name, cookie.facts.get(name)?.clone()))).collect();
                self.page.send(None, "Network.deleteCookies", which).await?;
            }
        }
        let (text, count) = match action {
            StorageAction::Set => (format!("set {key} in {name}"), 1),
            _ => (format!("removed {} from {name}", counted(named.len(), "item")), named.len()),
        };
        Ok(Reply::new(text, json!({ "action": action, "type": store, "changedCount": count })))
    }

    async fn set_cookie(&self, asked: &Storage) -> Outcome<()> {
        let mut cookie = json!({
            "url": self.url, "name": asked.key, "value": asked.value, "path": asked.path, "httpOnly": asked.http_only,
        });
        asked.same_site.inspect(|rule| cookie["sameSite"] = json!(rule));
        asked.max_age.inspect(|seconds| cookie["expires"] = json!(self.page.now() / 1000.0 + f64::from(*seconds)));
        match self.page.send(None, "Network.setCookie", cookie).await {
            Ok(answer) if answer["success"] != false => Ok(()),
            Err(fault) if fault.kind != FaultKind::Browser => Err(fault),
            _ => Err(Fault::new(
                FaultKind::NotKept,
                "Chrome did not accept the cookie",
                "Keep it under 4 KB, without semicolons or line breaks; SameSite None needs https",
            )),
        }
    }
}
