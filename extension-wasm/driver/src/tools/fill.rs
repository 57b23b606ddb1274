//! `chrome_fill_index`: sets any kind of field, and reads it back.

use serde::{Deserialize, Serialize};
use serde_json::json;
use tabclaw_engine::line::Line;
use tabclaw_engine::registry::Shown;
use tabclaw_engine::typing::{Piece, as_switch, pieces};
use tabclaw_engine::walls::is_captcha;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::Fill;
use tabclaw_protocol::trail::{Input, Move};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::dropdown::listing;
use super::pointer::Press;
use super::secret::{names_secret, only_in_fields};
use super::undo::Undoable;
use crate::action::Action;
use crate::approval::captcha;
use crate::effects::Report;
use crate::foresight::Query;
use crate::input::Events;
use crate::target::{Target, finding};
use crate::world::World;
use crate::{Outcome, Page};

const MOST_SLIDER_STEPS: usize = 500;

/// The page script's account of a field. A secret's value arrives masked.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Field {
    pub id: u32,
    /// An input's type, `editor`, or else the tag.
    pub kind: String,
    pub value: String,
    pub secret: bool,
    pub holds_expected: bool,
    pub read_only: bool,
    pub most_letters: Option<usize>,
    pub has_focus: bool,
    pub focused_id: Option<u32>,
    pub is_mac: bool,
    pub is_search: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Entry<'a> {
    pub text: &'a str,
    pub append: bool,
    pub press_enter: bool,
    pub submit: bool,
}

/// When a field is read. After input, waiting for the page's tasks costs a frame.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum When {
    Now,
    /// After the page's tasks, if it is seen to have scheduled any.
    AfterScheduled,
    AfterTasks,
}

pub(crate) fn reading(id: u32, expected: &str, when: When) -> Query {
    ("readField", json!({ "id": id, "expected": expected, "when": when }))
}

/// The reading that also keeps a secret's value in the page, for undoing.
fn first_reading(id: u32) -> Query {
    ("readField", json!({ "id": id, "keep": true, "when": When::Now }))
}

impl Page {
    pub(crate) async fn field(&self, world: &World, id: u32, expected: &str, when: When) -> Outcome<Field> {
        self.ask(world, reading(id, expected, when)).await
    }
}

pub(crate) fn not_kept(target: &Target, shows: &str, why: &str) -> Fault {
    let cause = format!("{} did not keep the value: it shows {}{why}", target.title(), cited(shows));
    Fault::new(FaultKind::NotKept, cause, "Check what form of value the field wants")
}

fn move_of(line: &Line, field: &Field, entry: Entry) -> Move {
    let is_placeholder = |piece: &Piece| matches!(piece, Piece::Secret(_) | Piece::Text(""));
    let old = if entry.append { field.value.as_str() } else { "" };
    if line.is_toggle() || line.has_state("pressed") {
        Move::of(if as_switch(entry.text) == Some(false) { Input::Uncheck } else { Input::Check }, "")
    } else if field.kind == "select"
        || (!line.takes_text() && matches!(line.role, "combobox" | "listbox" | "radiogroup"))
    {
        Move::of(Input::Select, entry.text)
    } else {
        let is_masked = field.secret && !(old.is_empty() && pieces(entry.text).iter().all(is_placeholder));
        Move::typed(Input::Fill, &format!("{old}{}", entry.text), is_masked)
    }
}

impl Action<'_> {
    pub async fn fill(&mut self, target: Target, entry: Entry<'_>) -> Outcome<Report> {
        let page = self.page;
        let field: Field = page.ask(&target.world, first_reading(target.id())).await?;
        let noting = self.begin_move(Some(&target.line)).await;
        let said = Box::pin(self.set(&target, &field, entry)).await;
        self.end_move(noting, move_of(&target.line, &field, entry), &said).await;
        let mut report = Report::new(said?, json!({ "committed": true }));
        if (entry.press_enter || entry.submit) && !page.tab.has_dialog() {
            let submitted = self.submit(&target, entry.submit, &mut report).await;
            submitted.map_err(|fault| Fault { cause: format!("The field was filled. {}", fault.cause), ..fault })?;
        }
        Ok(report)
    }

    async fn set(&mut self, target: &Target, field: &Field, entry: Entry<'_>) -> Outcome<String> {
        let undo = Undoable::of_fill(&target.line, field);
        let (line, steps_before) = (&target.line, self.record.undo.len());
        let has_list = matches!(line.role, "combobox" | "listbox" | "radiogroup")
            || line.has_state("haspopup")
            || line.has_state("collapsed");
        let refuse =
            |what: &str, next: &str| Err(Fault::new(FaultKind::Unusable, format!("{} {what}", target.title()), next));
        let said = match field.kind.as_str() {
            _ if is_captcha(line) => return Err(captcha()),
            "text" | "search" | "email" | "url" | "tel" | "password" | "number" | "textarea"
                if names_secret(entry.text) && !field.read_only =>
            {
                self.type_secret(target, field, entry).await?
            }
            _ if names_secret(entry.text) => return Err(only_in_fields()),
            _ if line.is_toggle() || line.has_state("pressed") => self.set_switch(target, entry.text).await?,
            "select" => self.choose_native(target, entry.text).await?,
            "date" | "time" | "datetime-local" | "month" | "week" | "color" | "range" if !field.read_only => {
                self.assign(target, field, entry.text).await?
            }
            "file" => return refuse("takes a file", "Use chrome_upload_file"),
            _ if field.read_only && has_list => self.choose_from_list(target, entry.text).await?,
            _ if field.read_only => return refuse("is read-only", "Click it, in case it opens a picker"),
            "text" | "search" | "email" | "url" | "tel" | "password" | "number" | "textarea" | "editor" => {
                self.type_into(target, field, entry).await?
            }
            _ if matches!(line.role, "slider" | "spinbutton") => self.step_to(target, entry.text).await?,
            _ if line.takes_text() => self.type_into(target, field, entry).await?,
            _ if has_list => self.choose_from_list(target, entry.text).await?,
            _ => return refuse("is not a field", "Click it with chrome_interact_index, or fill the field beside it"),
        };
        self.record.undo.truncate(steps_before);
        self.record.undo.push(undo);
        Ok(said)
    }

    /// By the button or by Enter, never both.
    async fn submit(&mut self, target: &Target, by_button: bool, report: &mut Report) -> Outcome<()> {
        let page = self.page;
        let button: Option<u32> = if by_button {
            page.call(&target.world, "submitButtonOf", json!({ "id": target.id() })).await?
        } else {
            None
        };
        report.data["submitted"] = json!(true);
        if let Some(button) = button {
            let button = page.target_of(target.world.handle(button)).await?;
            (report.data["submitMethod"], report.data["submitButtonText"]) = (json!("click"), json!(button.line.name));
            report.data["submitButtonIndex"] = json!(page.show(&button.line));
            report.rows.extend(self.press(button.into(), Press::CLICK).await?.rows);
            return Ok(());
        }
        report.data["submitMethod"] = json!("pressEnter");
        let noting = self.begin_move(None).await;
        let pressed = async {
            self.watch(None, &[&target.world]).await?;
            page.send_input(Events::default().named_key("Enter", 0)).await?;
            self.record.undo.push(Undoable::Never("pressed Enter".into()));
            report.rows[0] += " and pressed Enter";
            self.settle().await
        };
        let pressed = pressed.await;
        self.end_move(noting, Move::of(Input::Keys, "Enter"), &pressed).await;
        pressed
    }

    async fn set_switch(&mut self, target: &Target, text: &str) -> Outcome<String> {
        let names_it = || text.trim().eq_ignore_ascii_case(&target.line.name).then_some(true);
        let wanted = as_switch(text).or_else(names_it).ok_or_else(|| {
            Fault::bad_arguments(
                format!("{} is on or off, and {} says neither", target.title(), cited(text)),
                "Pass true or false",
            )
        })?;
        let is_on = |target: &Target| target.line.has_state("checked") || target.line.has_state("pressed");
        let word = if wanted { "checked" } else { "unchecked" };
        if is_on(target) == wanted && !target.line.has_state("mixed") {
            return Ok(format!("{} is {word} already", target.title()));
        }
        if target.line.role == "radio" && !wanted {
            return Err(Fault::new(
                FaultKind::Unusable,
                format!("{} cannot be unchecked", target.title()),
                "Check another of its group",
            ));
        }
        // From the mixed state it may take a second press.
        let mut now = target.clone();
        for _ in 0..1 + usize::from(target.line.has_state("mixed")) {
            self.checks = finding(target.id()).into();
            let pressed = self.press(now.into(), Press::CLICK).await;
            self.checks.clear();
            pressed?;
            match self.page.target_of(target.line.handle).await {
                Ok(after) if is_on(&after) != wanted && after.line.role == target.line.role => now = after,
                // A redrawn control or an open dialog shows in the effects.
                Ok(_) => return Ok(format!("{word} {}", target.title())),
                Err(_) => return Ok(format!("clicked {}", target.title())),
            }
        }
        Err(not_kept(target, if wanted { "unchecked" } else { "checked" }, ""))
    }

    async fn assign(&mut self, target: &Target, field: &Field, text: &str) -> Outcome<String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Assigned {
            is_taken: bool,
            limits: String,
        }
        let page = self.page;
        let aim = page.aim(target.clone(), true).await?;
        self.watch(Some(&aim.target.line), &[&target.world]).await?;
        let value = text.trim().replacen(' ', "T", 1);
        let assigned: Assigned =
            page.call(&target.world, "assignValue", json!({ "id": field.id, "value": value })).await?;
        if !assigned.is_taken {
            let example = match field.kind.as_str() {
                "date" => "2031-03-09",
                "time" => "14:30",
                "datetime-local" => "2031-03-09T14:30",
                "month" => "2031-03",
                "week" => "2031-W10",
                "color" => "#3366ff",
                _ => "a number within its limits",
            };
            let limits =
                if assigned.limits.is_empty() { String::new() } else { format!(" ({})", cited(&assigned.limits)) };
            let cause = format!("{} does not take {}, and was left as it was", target.title(), cited(text));
            return Err(Fault::new(FaultKind::NotKept, cause, format!("Write it like {example}{limits}")));
        }
        self.record.has_effect = true;
        self.settle().await?;
        match page.field(&target.world, field.id, &value, When::Now).await {
            Ok(now) if !tabclaw_engine::typing::has_kept(&value, &now.value, "") => {
                Err(not_kept(target, &now.value, ""))
            }
            _ => Ok(format!("filled {}", target.title())),
        }
    }

    /// A slider that the page draws itself moves by the arrow keys.
    async fn step_to(&mut self, target: &Target, text: &str) -> Outcome<String> {
        let page = self.page;
        let not_a_number = |_| {
            Fault::bad_arguments(format!("{} takes a number, not {}", target.title(), cited(text)), "Pass a number")
        };
        let wanted: f64 = text.trim().parse().map_err(not_a_number)?;
        let position =
            |target: &Target| target.line.attributes.get("aria-valuenow").and_then(|now| now.parse::<f64>().ok());
        let mut now = page.aim(target.clone(), true).await?.target;
        self.watch(Some(&now.line), &[&target.world]).await?;
        page.call::<bool>(&target.world, "focusField", json!({ "id": target.id() })).await?;
        for _ in 0..MOST_SLIDER_STEPS {
            let Some(from) = position(&now).filter(|from| *from != wanted) else { break };
            page.send_input(Events::default().named_key(if from < wanted { "ArrowRight" } else { "ArrowLeft" }, 0))
                .await?;
            page.call::<()>(&target.world, "tasksDone", json!({})).await?;
            now = page.target_of(target.line.handle).await?;
            if position(&now).is_none_or(|to| to == from || (to - wanted) * (from - wanted) < 0.0) {
                break;
            }
        }
        self.settle().await?;
        match position(&now) == Some(wanted) {
            true => Ok(format!("filled {}", target.title())),
            false => Err(not_kept(target, now.line.value.as_deref().unwrap_or_default(), "")),
        }
    }
}

pub async fn fill(page: &Page, asked: &Fill) -> Outcome<Reply> {
    let mut action = Action::new(page, asked.settle_timeout_ms);
    let entry = Entry { text: &asked.text, append: !asked.clear, press_enter: asked.press_enter, submit: asked.submit };
    action.is_last_step = !entry.press_enter && !entry.submit;
    let also = |shown: &Shown| {
        let id = shown.handle().element;
        [Some(first_reading(id)), (shown.role() == "combobox").then(|| listing(id))]
    };
    let done = action.fill(page.approach(asked.index, also).await?, entry).await;
    action.conclude(done, asked.include_delta).await
}
