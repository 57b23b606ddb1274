//! IndexedDB. Chrome closes its DevTools domain to extensions, so a script reads it.

use serde_json::{Value, json};
use tabclaw_engine::traffic::is_secret;
use tabclaw_protocol::evidence::Database;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use super::{Site, masking, missing};
use crate::json::{items, items_mut, merge, number, text};
use crate::{Outcome, Study};

const SCRIPT: &str = include_str!("../../page/storage-databases.js");

/// `{databases, limits}`. Stores come with their records if `wanted` has a `limit`.
pub fn read(site: &Site, wanted: Value) -> Outcome<Value> {
    let mut told = site.run(SCRIPT, "readDatabases", wanted)?;
    let mut databases = told["databases"].take();
    site.mask(|redactor| {
        for store in items_mut(&mut databases).iter_mut().filter_map(|it| it.get_mut("stores")).flat_map(items_mut) {
            let store_name = text(&store["name"]).to_owned();
            for record in store.get_mut("records").map(items_mut).unwrap_or_default() {
                let name = record["key"].as_str().filter(|key| is_secret(key)).unwrap_or(&store_name).to_owned();
                masking::by_name(redactor, &name, &mut record["value"]);
            }
        }
        masking::by_value(redactor, &mut databases);
    });
    let full = (told["isFull"] == true).then_some("one call reads 10 MB of records, and there were more");
    Ok(json!({ "databases": databases, "limits": Vec::from_iter(full) }))
}

pub fn database(study: &Study, asked: &Database) -> Outcome<Value> {
    if asked.database.is_none() && asked.store.is_some() {
        return Err(Fault::bad_arguments("A store needs its database", "Pass database too, or neither to list them"));
    }
    let site = Site::open(study, false)?;
    site.stored()?;
    let limit = asked.store.as_ref().map(|_| asked.limit);
    let wanted = json!({ "database": asked.database, "store": asked.store, "offset": asked.offset, "limit": limit });
    let mut answer = json!({ "origin": site.origin() });
    let told = read(&site, wanted)?;
    let Some(name) = &asked.database else {
        merge(&mut answer, json!({ "databaseCount": items(&told["databases"]).len(), "databases": told["databases"] }));
        return Ok(answer);
    };
    let database = named("database", name, &told["databases"])?;
    if let Some(error) = database["error"].as_str() {
        let cause = format!("The database {} could not be read: {}", cited(name), cited(error));
        return Err(Fault::new(FaultKind::Unusable, cause, "Call again, or reload the page first"));
    }
    let Some(store_name) = &asked.store else {
        merge(&mut answer, json!({ "databaseCount": 1, "databases": [database] }));
        return Ok(answer);
    };
    let store = named("store", store_name, &database["stores"])?;
    let (mut limits, given) = (items(&told["limits"]).to_vec(), items(&store["records"]).len());
    // A record that is too large by itself must not hold up those after it.
    let is_too_large = given == 0 && !limits.is_empty();
    limits.extend(is_too_large.then(|| "the record at this offset is larger than that by itself".into()));
    let next = Some(asked.offset as usize + given.max(1)).filter(|next| (*next as f64) < number(&store["count"]));
    merge(
        &mut answer,
        json!({
            "database": name, "store": store_name, "keyPath": store["keyPath"], "total": store["count"],
            "offset": asked.offset, "nextOffset": next, "records": store["records"], "limits": limits,
        }),
    );
    Ok(answer)
}

fn named<'a>(kind: &str, name: &str, all: &'a Value) -> Outcome<&'a Value> {
    let names = || items(all).iter().map(|it| &it["name"]);
    items(all).iter().find(|it| it["name"] == name).ok_or_else(|| missing(kind, name, names()))
}
