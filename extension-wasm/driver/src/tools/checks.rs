//! The steps of a batch that only look: assert and extract.

use serde::Deserialize;
use serde_json::{Value, json};
use tabclaw_engine::pattern::Pattern;
use tabclaw_engine::words::tidy;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::{Condition, Property, Step};
use tabclaw_protocol::{Fault, FaultKind};

use crate::effects::Report;
use crate::target::{Target, nothing_named};
use crate::view::Scope;
use crate::{Outcome, Page};

pub(super) fn compares_text(condition: Condition) -> bool {
    matches!(condition, Condition::Contains | Condition::NotContains | Condition::Equals | Condition::Matches)
}

/// An index is followed to its element here even if its words have changed: they are what is being asked about.
async fn subject(page: &Page, step: &Step) -> Outcome<Option<Target>> {
    match step.index {
        Some(index) => page.target_of(page.shown(index)?.handle()).await.map(Some),
        None => page.target_if_named(None, step.selector.as_deref()).await,
    }
}

/// The visible text of the step's element, or of the whole page.
async fn visible_text(page: &Page, target: Option<&Target>) -> Outcome<String> {
    let Some(target) = target else {
        return Ok(tabclaw_engine::search::text_of(&page.view(&Scope::whole()).await?.lines));
    };
    let own: Option<String> =
        page.call(&target.world, "extract", json!({ "id": target.id(), "property": "text" })).await?;
    match own {
        Some(value) => Ok(value),
        None => {
            let facts = page
                .call(
                    &target.world,
                    "collect",
                    json!(Scope { around: None, within: Some(target.id()), ..Scope::around(0) }),
                )
                .await?;
            Ok(tabclaw_engine::outline::visible_text(&facts))
        }
    }
}

pub(super) async fn extract(page: &Page, step: &Step) -> Outcome<Option<String>> {
    let target = subject(page, step).await?.ok_or_else(|| nothing_named("The step"))?;
    match step.property {
        Property::Text => visible_text(page, Some(&target)).await.map(Some),
        property => {
            page.call(
                &target.world,
                "extract",
                json!({ "id": target.id(), "property": property, "attribute": step.attribute_name }),
            )
            .await
        }
    }
}

pub(super) async fn assert(page: &Page, step: &Step) -> Outcome<Report> {
    let deadline = page.now() + f64::from(step.timeout_ms);
    let expected =
        step.expected_text.as_deref().filter(|_| compares_text(step.condition)).map(|text| format!(" {}", cited(text)));
    let claim = format!("{}{}", step.condition.word(), expected.unwrap_or_default());
    loop {
        let found = match holds(page, step).await {
            Err(fault) if matches!(fault.kind, FaultKind::NotFound | FaultKind::Stale) => {
                (step.condition == Condition::NotVisible, "no such element".into())
            }
            other => other?,
        };
        match found {
            (true, _) => return Ok(Report::new(format!("holds: {claim}"), Value::Null)),
            (false, what) if page.now() >= deadline => {
                return Err(Fault::new(
                    FaultKind::NotFound,
                    format!("The assertion {claim} does not hold; found {what}"),
                    "Read the page, or raise timeoutMs",
                ));
            }
            _ => page.pause(40.0).await?,
        }
    }
}

async fn holds(page: &Page, step: &Step) -> Outcome<(bool, String)> {
    #[derive(Deserialize)]
    struct State {
        visible: bool,
        disabled: bool,
        checked: bool,
        invalid: bool,
    }
    let target = subject(page, step).await?;
    let Some(target) = target.as_ref().filter(|_| !compares_text(step.condition)) else {
        let (text, expected) =
            (tidy(&visible_text(page, target.as_ref()).await?), step.expected_text.as_deref().unwrap_or_default());
        let (lowered, wanted) = (text.to_lowercase(), tidy(expected).to_lowercase());
        let holds = match step.condition {
            Condition::Equals => lowered == wanted,
            Condition::Matches => Pattern::regex(expected, false)?.matches(&text),
            condition => lowered.contains(&wanted) == (condition == Condition::Contains),
        };
        return Ok((holds, cited(&text)));
    };
    let state: State = page.call(&target.world, "elementState", json!({ "id": target.id() })).await?;
    let holds = match step.condition {
        Condition::Visible | Condition::NotVisible => state.visible == (step.condition == Condition::Visible),
        Condition::Enabled | Condition::Disabled => state.disabled == (step.condition == Condition::Disabled),
        Condition::Valid | Condition::Invalid => state.invalid == (step.condition == Condition::Invalid),
        condition => state.checked == (condition == Condition::Checked),
    };
    Ok((holds, format!("the opposite on {}", target.title())))
}
