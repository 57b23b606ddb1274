//! Which page load each request belongs to, and what caused it.

use std::collections::HashMap;

use serde_json::{Value, json};
use tabclaw_protocol::evidence::Report;

use super::{brief, has_failed};
use crate::json::{items, merge, number, pick, text};
use crate::{Outcome, Study};

fn saved(study: &Study, asked: &Report, name: &str, mut answer: Value) -> Outcome<Value> {
    if asked.save || asked.path.is_some() {
        answer["reportPath"] = study.save(asked.path.as_deref(), "graphs", name, &answer)?.into();
    }
    Ok(answer)
}

/// Chrome gives each document's requests the id of its loader. A worker's and a socket's have none, and go by address.
pub fn bisect(study: &Study, asked: &Report) -> Outcome<Value> {
    let (mut limits, most) = (study.journals()?, asked.limit as usize);
    let (mut loads, mut places): (Vec<Value>, HashMap<String, usize>) = Default::default();
    study.profile.each_row(|row| {
        let address = text(row.get("worker").unwrap_or(&row["documentURL"]));
        let key = Some(text(&row["loaderId"])).filter(|loader| !loader.is_empty()).unwrap_or(address);
        let at = *places.entry(key.into()).or_insert_with(|| {
            let mut load = json!({ "url": address, "requestCount": 0, "bodyBytes": 0, "failures": [] });
            merge(&mut load, pick(&row, "timestamp tabId"));
            load["firstRequestId"] = row["requestId"].clone();
            loads.push(load);
            loads.len() - 1
        });
        places.insert(address.into(), at);
        let load = &mut loads[at];
        load["lastRequestId"] = row["requestId"].clone();
        load["requestCount"] = (number(&load["requestCount"]) as u64 + 1).into();
        load["bodyBytes"] = ((number(&load["bodyBytes"]) + number(&row["bodyBytes"])) as u64).into();
        if let Some(failures) = load["failures"].as_array_mut().filter(|it| has_failed(&row) && it.len() < most) {
            failures.push(pick(&brief(&row), "requestId method url status failReason"));
        }
    });
    let total = loads.len();
    limits.extend((total > most).then(|| format!("{} earlier loads; raise limit", total - most)));
    let answer = json!({ "loadCount": total, "loads": loads[total.saturating_sub(most)..], "limits": limits });
    saved(study, asked, "capture-bisect", answer)
}

pub fn graph(study: &Study, asked: &Report) -> Outcome<Value> {
    let (mut limits, most) = (study.journals()?, asked.limit as usize);
    let all = study.profile.summaries(|_| true);
    limits.extend((all.len() > most).then(|| format!("{} earlier requests; raise limit", all.len() - most)));
    let (mut nodes, mut edges, mut ids) = (Vec::new(), Vec::new(), HashMap::<String, Value>::new());
    for row in study.profile.rows_of(&all[all.len().saturating_sub(most)..]) {
        let initiator = &row["initiator"];
        let cause = [&initiator["url"], &row["worker"], &row["documentURL"]].into_iter().find_map(Value::as_str);
        // A page that nothing asked for names itself as its document.
        if let Some(cause) = cause.filter(|cause| initiator["url"].is_string() || row["url"] != *cause) {
            let from = ids.entry(cause.into()).or_insert_with(|| {
                let id = json!(format!("u{}", nodes.len() + 1));
                nodes.push(json!({ "id": id, "url": cause, "notInThisList": true }));
                id
            });
            let mut edge = json!({ "from": from, "to": row["requestId"], "by": row["initiatorType"] });
            merge(&mut edge, pick(initiator, "functionName line"));
            edges.push(edge);
        }
        let mut node = json!({ "id": row["requestId"] });
        merge(&mut node, pick(&brief(&row), "resourceType method url status failed"));
        node["redirectedFrom"] = items(&row["redirectChain"]).iter().map(|hop| hop["url"].clone()).collect();
        nodes.push(node);
        ids.insert(text(&row["url"]).into(), row["requestId"].clone());
    }
    saved(study, asked, "request-correlation-graph", json!({ "nodes": nodes, "edges": edges, "limits": limits }))
}
