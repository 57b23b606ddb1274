//! `chrome_undo_last_action`.

use serde_json::json;
use tabclaw_engine::line::{Handle, Line};
use tabclaw_protocol::tools::HistoryStep;
use tabclaw_protocol::trail::{Input, Move};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::fill::{Entry, Field};
use super::navigate::{Destination, go};
use crate::action::Action;
use crate::effects::Report;
use crate::{Outcome, Page};

const MOST_REMEMBERED: usize = 20;
const GOING_BACK_MS: u32 = 20_000;

#[derive(Clone, Debug)]
pub(crate) enum Undoable {
    /// The value is `None` for a secret, which stays in the page.
    Value {
        line: Box<Line>,
        old: Option<String>,
    },
    /// A radio button was chosen; the one before it is found in the read from before.
    Radio {
        line: Box<Line>,
    },
    Navigation,
    /// What was done.
    Never(String),
}

impl Undoable {
    pub fn of_press(line: Option<&Line>, title: &str) -> Self {
        match line.filter(|line| line.is_toggle()) {
            Some(line) => Self::of_fill(line, &Field::default()),
            None => Self::Never(format!("a click on {title}")),
        }
    }

    pub fn of_fill(line: &Line, field: &Field) -> Self {
        let old = match field.kind.as_str() {
            _ if line.role == "radio" => return Self::Radio { line: line.clone().into() },
            _ if line.is_toggle() => Some(line.has_state("checked").to_string()),
            _ if field.secret && !field.value.is_empty() => None,
            "select" if line.has_state("multiple") => {
                line.value.as_ref().map(|labels| labels.replace(", ", "\n")).or(Some(String::new()))
            }
            "select" => Some(field.value.clone()),
            _ if line.takes_text() || line.tag == "input" => Some(field.value.clone()),
            _ if line.value.is_some() => line.attributes.get("aria-valuenow").map(str::to_owned).or(line.value.clone()),
            _ => return Self::Never(format!("a choice in {}", line.title())),
        };
        Self::Value { line: line.clone().into(), old }
    }
}

impl Page {
    pub(crate) fn remember(&self, step: Undoable) {
        let undo = &mut self.tab.memory().undo;
        undo.push(step);
        if undo.len() > MOST_REMEMBERED {
            undo.remove(0);
        }
    }
}

impl Action<'_> {
    pub fn remember_for_undo(&mut self) {
        let mut steps = std::mem::take(&mut self.record.undo);
        let has_written = self
            .page
            .tab
            .live()
            .network
            .since(self.record.tick)
            .any(|request| request.method != "GET" && request.kind == "Document");
        // Going back takes back a followed link, but not a sent form.
        if let Some(last @ Undoable::Never(_)) =
            steps.last_mut().filter(|_| self.page.tab.url() != self.record.url && !has_written)
        {
            *last = Undoable::Navigation;
        }
        for step in steps {
            self.page.remember(match step {
                Undoable::Radio { line } => {
                    let before = self.record.before.iter().flat_map(|before| &before.lines);
                    let siblings = before.filter(|other| {
                        other.role == "radio"
                            && other.has_state("checked")
                            && other.attributes.get("name") == line.attributes.get("name")
                    });
                    match siblings.collect::<Vec<_>>()[..] {
                        [only] => Undoable::Value { line: only.clone().into(), old: Some("true".into()) },
                        _ => Undoable::Never(format!("the first choice of {}", line.title())),
                    }
                }
                other => other,
            });
        }
    }

    async fn restore_secret(&mut self, handle: Handle) -> Outcome<()> {
        let target = self.page.aim(self.page.target_of(handle).await?, true).await?.target;
        self.watch(Some(&target.line), &[&target.world]).await?;
        self.page
            .call::<serde_json::Value>(&target.world, "assignValue", json!({ "id": target.id(), "value": null }))
            .await?;
        self.settle().await
    }
}

pub async fn undo(page: &Page) -> Outcome<Reply> {
    page.check()?;
    let step = page.tab.memory().undo.pop();
    let cannot = |cause: String, next: &str| Err(Fault::new(FaultKind::Unusable, cause, next));
    match step {
        None => cannot(
            format!("There is nothing to undo in tab {}", page.tab.id),
            "Only this tab's last 20 actions are remembered",
        ),
        Some(Undoable::Never(what)) => cannot(
            format!("The last action, {what}, cannot be undone, so nothing was changed"),
            "Look for the page's own way to reverse it, or call again to undo the action before it",
        ),
        Some(Undoable::Radio { line }) => {
            cannot(format!("The choice of {} cannot be undone", line.title()), "Choose another")
        }
        Some(Undoable::Navigation) => {
            let outset = page.outset();
            let mut report = go(page, &Destination::History(HistoryStep::Back), GOING_BACK_MS).await?;
            page.note_move(&outset, Move { is_undo: true, ..Move::of(Input::Back, "") });
            report.rows.insert(0, "went back; whatever the page saved meanwhile stays saved".into());
            (report.data["revertedAction"], report.data["previousUrl"]) = (json!("navigate"), json!(page.tab.url()));
            Ok(report.into())
        }
        Some(Undoable::Value { line, old }) => {
            let (mut action, index) = (Action::new(page, None), page.show(&line));
            action.is_undo = true;
            let restored = async {
                let target = page.target_at(index).await?;
                match &old {
                    Some(text) => action.fill(target, Entry { text, ..Entry::default() }).await.map(drop),
                    None => {
                        let noting = action.begin_move(Some(&line)).await;
                        let restored = action.restore_secret(line.handle).await;
                        action
                            .end_move(noting, Move { is_withheld: true, ..Move::of(Input::Fill, "") }, &restored)
                            .await;
                        restored
                    }
                }
            };
            let data = json!({ "revertedAction": "fill", "targetIndex": index, "restoredValue": old });
            let done = restored.await.map(|()| Report::new(format!("put back {index} {}", line.title()), data));
            action.record.undo.clear();
            action.conclude(done, false).await
        }
    }
}
