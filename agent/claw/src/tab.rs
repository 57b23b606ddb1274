//! The hub's tools in one page, and the form of an answer.

use serde_json::{Value, json};
use tabclaw_link::toolset::Tools;
use tabclaw_protocol::structure::{Place, Structure};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind, Index, Reply};

use crate::snapshot::with_refs;

pub type Outcome<T = Reply> = Result<T, Fault>;

pub struct Tab<'a> {
    pub tools: &'a dyn Tools,
    /// None for the agent's own.
    pub id: Option<u64>,
}

pub struct Viewport {
    pub tab: Option<u64>,
    pub height: f64,
    pub scrolled: f64,
}

impl Tab<'_> {
    /// A failure is a reply too, since it may say how far an action got.
    pub async fn send(&self, tool: &str, mut arguments: Value) -> Reply {
        if let Some(id) = self.id {
            arguments["tabId"] = id.into();
        }
        self.tools.call(tool, arguments).await
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Outcome {
        let reply = self.send(tool, arguments).await;
        reply.fault.clone().map_or(Ok(reply), Err)
    }

    pub async fn viewport(&self) -> Outcome<Viewport> {
        let data = self.call("chrome_read_dom", json!({ "fast": true, "limit": 1 })).await?.data;
        let number = |name| data["scrollInfo"][name].as_f64().unwrap_or_default();
        Ok(Viewport { tab: data["tabId"].as_u64(), height: number("viewportHeight"), scrolled: number("y") })
    }

    pub async fn structure(&self, asked: Value) -> Outcome<Structure> {
        serde_json::from_value(self.call("chrome_structure", asked).await?.data).map_err(|error| {
            Fault::new(
                FaultKind::Browser,
                format!("The page's structure cannot be read: {error}"),
                "Run tabclaw doctor",
            )
        })
    }

    /// An element that has no line of its own is given one.
    pub async fn index_of(&self, place: Place<'_>) -> Outcome<Index> {
        if let Some(index) = place.index.filter(|_| place.is_interactive) {
            return Ok(Index(index));
        }
        let page = self.structure(json!({ "singleOut": [place.key] })).await?;
        let same = page.elements().find(|it| it.key == place.key);
        let around = |same: Place| same.lineage().filter(|it| it.is_interactive).find_map(|it| it.index);
        let index = same.and_then(|same| same.subtree().find_map(|it| it.index).or_else(|| around(same)));
        index.map(Index).ok_or_else(|| Fault::new(FaultKind::Stale, "The element has gone", "Take a snapshot"))
    }

    /// A ref's line, or the first visible match of a selector.
    pub async fn locate(&self, target: &str) -> Outcome<Index> {
        if let Some(index) = ref_in(target) {
            return Ok(index);
        }
        let page = self.structure(json!({ "selectors": [target] })).await?;
        if let Some(place) = first_match(&page) {
            return self.index_of(place).await;
        }
        // A search by selector reaches further into a large page than its structure does.
        let found = self.send("chrome_wait_for", json!({ "selector": target, "timeoutMs": 0 })).await;
        Index::from_value(&found.data["index"]).ok_or_else(|| {
            let cause = format!("No visible element matches {}", cited(target));
            Fault::new(FaultKind::NotFound, cause, "Take a snapshot, or use wait_for_element")
        })
    }
}

pub fn first_match(page: &Structure) -> Option<Place<'_>> {
    page.elements().filter(|it| !it.matches.is_empty()).min_by_key(|it| it.is_covered)
}

pub fn ref_in(target: &str) -> Option<Index> {
    Index::from_value(&target.replace("ref=", "").into())
}

pub fn pixels(number: &Value) -> Value {
    json!(number.as_f64().map(|number| number.round() as i64))
}

/// The fields as one line of JSON. Those without a value are left out.
pub fn answer(mut fields: Value) -> Reply {
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|name, value| !value.is_null() || name == "result");
    }
    Reply::new(fields.to_string(), fields)
}

/// The fields, then the hub's own account of what happened. `verdict` names the field that says whether it worked.
pub fn report(done: Reply, verdict: &str, mut fields: Value) -> Reply {
    fields[verdict] = done.fault.is_none().into();
    if fields["error"].is_null() {
        fields["error"] = json!(done.fault.as_ref().map(|fault| fault.kind));
    }
    let Reply { text, data, .. } = answer(fields);
    Reply { text: format!("{text}\n{}", with_refs(&done.text)), data, ..done }
}

/// The fields, then the lines in which the hub says what it left out or what needs the person.
pub fn with_remarks(done: Reply, fields: Value) -> Reply {
    let mut reply = answer(fields);
    reply
        .text
        .extend(done.text.lines().filter(|line| line.starts_with('~')).map(|line| format!("\n{}", with_refs(line))));
    Reply { images: done.images, ..reply }
}
