//! One call of a recipe: its looks at the page, and its presses.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tabclaw_link::toolset::Tools;
use tabclaw_protocol::structure::{Place, Structure};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::recipe::Recipe;
use crate::words::Phrases;

const POLL: Duration = Duration::from_millis(200);
/// How long a page is given to show the state that a press should bring, after the press has settled.
pub const VERIFYING: Duration = Duration::from_millis(1500);
const MATCHES_NOTHING: &str = ":not(*)";

pub struct Failure {
    pub fault: Box<Fault>,
    /// Null if it is a tool's own fault.
    pub data: Value,
}

pub type Outcome<T = Value> = Result<T, Failure>;

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self { fault: fault.into(), data: Value::Null }
    }
}

impl Failure {
    pub fn new(code: &str, kind: FaultKind, cause: impl Into<String>, next: &str) -> Self {
        Self { fault: Fault::new(kind, cause, next).into(), data: json!({ "ok": false, "error": code }) }
    }

    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.data[field] = value.into();
        self
    }
}

pub struct Visit<'a> {
    pub recipe: &'a Recipe,
    tools: &'a dyn Tools,
    arguments: Value,
    tab: Cell<Option<u64>>,
    /// What the last look could not see.
    limits: RefCell<Vec<String>>,
}

impl<'a> Visit<'a> {
    pub fn new(recipe: &'a Recipe, tools: &'a dyn Tools, arguments: Value) -> Self {
        Self { recipe, tools, tab: arguments["tabId"].as_u64().into(), arguments, limits: RefCell::default() }
    }

    pub fn text(&self, argument: &str) -> Option<&str> {
        self.arguments[argument].as_str().map(str::trim)
    }

    pub fn number(&self, argument: &str) -> usize {
        self.arguments[argument].as_u64().unwrap_or_default() as usize
    }

    pub fn words(&self, key: &str) -> Phrases {
        Phrases::new(self.recipe.list(&format!("words.{key}")))
    }

    pub fn classes(&self, key: &str) -> Phrases {
        Phrases::of_classes(self.recipe.list(&format!("classes.{key}")))
    }

    fn selector_keys(&self) -> impl Iterator<Item = &'static str> {
        self.recipe.operation.settings().filter(|key| key.starts_with("selectors."))
    }

    /// A test for whether an element matches one of the recipe's selectors.
    pub fn matcher(&self, key: &str) -> impl Fn(&Place) -> bool + Copy + use<> {
        let at = self.selector_keys().position(|own| own.strip_prefix("selectors.") == Some(key));
        move |place| place.is_seen_element() && at.is_some_and(|at| place.matches.contains(&at))
    }

    pub fn notes(&self) -> Vec<String> {
        self.limits.take()
    }

    pub async fn call(&self, tool: &str, mut arguments: Value) -> Outcome<Reply> {
        if let Some(tab) = self.tab.get() {
            arguments["tabId"] = tab.into();
        }
        let reply = self.tools.call(tool, arguments).await;
        reply.fault.clone().map_or(Ok(reply), |fault| Err(fault.into()))
    }

    pub async fn follow(&self, tab: u64) -> Outcome<()> {
        self.tab.set(Some(tab));
        self.call("chrome_switch_tab", json!({})).await.map(drop)
    }

    async fn look(&self, single_out: &[String]) -> Outcome<Structure> {
        let selector =
            |key| Some(self.recipe.list(key).join(", ")).filter(|it| !it.is_empty()).unwrap_or(MATCHES_NOTHING.into());
        let selectors: Vec<String> = self.selector_keys().map(selector).collect();
        let reply = self.call("chrome_structure", json!({ "selectors": selectors, "singleOut": single_out })).await;
        let reply = reply.map_err(|mut failure| {
            if failure.fault.kind == FaultKind::BadArguments {
                failure.fault.cause = format!("In the recipe {}, {}", self.recipe.name, failure.fault.cause);
            }
            failure
        })?;
        let page: Structure = serde_json::from_value(reply.data).map_err(|error| {
            Fault::new(
                FaultKind::Browser,
                format!("The page's structure cannot be read: {error}"),
                "Run tabclaw doctor",
            )
        })?;
        let mut limits: Vec<_> =
            page.unread_frames.iter().take(5).map(|line| format!("~ not looked into: {line}")).collect();
        limits.extend(page.is_cut.then(|| "~ the page is too large to read whole".into()));
        limits.extend(page.needs_person.as_ref().map(|what| format!("~ the page needs the person: {what}")));
        self.limits.replace(limits);
        Ok(page)
    }

    /// Looks until `is_ready`, or until the time is up. The last look is given either way.
    pub async fn look_until(&self, patience: Duration, is_ready: impl Fn(&Structure) -> bool) -> Outcome<Structure> {
        let began = Instant::now();
        loop {
            let page = self.look(&[]).await?;
            if is_ready(&page) || began.elapsed() >= patience {
                return Ok(page);
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Waits for `targets` to find something, and sees to it that all of that has an index.
    pub async fn look_for(&self, targets: impl Fn(&Structure) -> Vec<Place<'_>>) -> Outcome<Structure> {
        let page = self.look_until(self.recipe.wait(), |page| !targets(page).is_empty()).await?;
        self.with_indices(page, targets).await
    }

    pub async fn with_indices(
        &self,
        page: Structure,
        targets: impl Fn(&Structure) -> Vec<Place<'_>>,
    ) -> Outcome<Structure> {
        let bare = targets(&page).into_iter().filter(|target| !has_own_line(*target));
        let keys: Vec<String> = bare.map(|target| target.key.clone()).take(1000).collect();
        if keys.is_empty() { Ok(page) } else { self.look(&keys).await }
    }

    /// A trusted click, which passes the gate like any other.
    pub async fn press(&self, target: Place<'_>) -> Outcome<Reply> {
        self.call("chrome_interact_index", json!({ "index": index_needed(target)? })).await
    }
}

/// A run of text has the line of its first piece, so an element in it may lend its index to its neighbours' words.
fn has_own_line(target: Place) -> bool {
    index_of(target).is_some()
        && (target.lineage().take(3).any(|it| it.is_interactive && it.words(60) == target.words(60))
            || target.subtree().any(|it| it.is_interactive))
}

/// That of the control in it, else of any line in it, else of the control that it is the whole label of.
pub fn index_of(place: Place) -> Option<u32> {
    let around = || {
        place
            .lineage()
            .take(3)
            .filter(|it| it.is_interactive && it.words(60) == place.words(60))
            .find_map(|it| it.index)
    };
    let inside =
        |is_control: bool| place.subtree().filter(|it| it.is_interactive || !is_control).find_map(|it| it.index);
    inside(true).or_else(|| inside(false)).or_else(around)
}

pub fn index_needed(target: Place) -> Result<u32, Fault> {
    index_of(target).ok_or_else(|| {
        Fault::new(FaultKind::Unusable, "The control has no line, so nothing was pressed", "Read the page")
    })
}

/// `fields`, with the index and the centre of an element.
pub fn located(place: Place, mut fields: Value) -> Value {
    let (x, y) = place.centre();
    (fields["index"], fields["x"], fields["y"]) =
        (json!(index_of(place)), json!(x.round() as i64), json!(y.round() as i64));
    fields
}
