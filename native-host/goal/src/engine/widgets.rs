//! Fields that take more than one step: a calendar, and a list of suggestions.

use super::{Decision, Engine, Purpose, Step, unsure};
use crate::language::{Date, Literal, folded, tokens_of};
use crate::reading::{How, month_of};
use crate::scene::{Kind, Scene};

const SURE: f32 = 0.85;

pub(super) enum Widget {
    Calendar {
        field: u32,
        date: Date,
        is_picked: bool,
    },
    /// With `end`, a suggestion must be taken; without, only one that completes what was typed.
    Suggestions {
        field: u32,
        typed: String,
        end: Option<String>,
    },
}

fn click(scene: &Scene, at: usize) -> Step {
    Step::click(scene.element(at).index, Purpose::Aiding, 0, SURE)
}

impl Engine {
    pub(super) fn note_widget(&mut self, scene: &Scene, step: &Step) {
        let (Purpose::Asked(how), Some(field)) = (&step.purpose, step.act.index()) else { return };
        let is_typed = scene.find(field).is_some_and(|at| {
            scene.kinds[at] == Kind::Field
                && (!scene.is_search_box(at)
                    || scene.form(at).is_some_and(|form| {
                        scene.inside(form).filter(|it| scene.kinds[*it] == Kind::Field).count() > 1
                    }))
        });
        self.widget = match how {
            How::Calendar(date) => Some(Widget::Calendar { field, date: *date, is_picked: false }),
            How::Suggest { start, end } => {
                Some(Widget::Suggestions { field, typed: folded(start), end: Some(folded(end)) })
            }
            How::Fill(text) if is_typed => Some(Widget::Suggestions { field, typed: folded(text), end: None }),
            _ => None,
        };
    }

    pub(super) fn work_widget(&mut self, scene: &Scene) -> Result<Option<Step>, Decision> {
        match self.widget.take() {
            None => Ok(None),
            Some(Widget::Suggestions { field, typed, end }) => {
                self.take_suggestion(scene, field, &typed, end.as_deref())
            }
            Some(Widget::Calendar { field, date, is_picked: true }) => {
                let shown = scene.find(field).and_then(|at| scene.element(at).value.as_deref()).unwrap_or_default();
                let is_it = |other: Date| {
                    [(other.month, other.day), (other.day, other.month)].contains(&(date.month, date.day))
                };
                let has_it = tokens_of(shown)
                    .iter()
                    .any(|token| matches!(token.literal, Some(Literal::Date(other)) if is_it(other)));
                if has_it {
                    Ok(None)
                } else {
                    Err(unsure(format!("The calendar put \"{shown}\" in the field, which is not the date asked for")))
                }
            }
            Some(Widget::Calendar { field, date, .. }) => {
                let (at, is_picked) =
                    calendar_step(scene, date).ok_or_else(|| unsure("The field's calendar could not be worked"))?;
                self.widget = Some(Widget::Calendar { field, date, is_picked });
                Ok(Some(click(scene, at)))
            }
        }
    }

    fn take_suggestion(
        &self,
        scene: &Scene,
        field: u32,
        typed: &str,
        end: Option<&str>,
    ) -> Result<Option<Step>, Decision> {
        let name = |at: &usize| folded(&scene.element(*at).name);
        let is_offered = |at: &usize| {
            let is_listed = scene.kinds[*at] == Kind::Pick
                || scene.ancestors(*at).take(3).any(|node| matches!(scene.node_kind(node), "li" | "listbox"))
                || scene.item(*at).is_some()
                || scene.element(*at).role == "text";
            self.is_new(scene, *at)
                && is_listed
                && matches!(&*scene.element(*at).role, "option" | "text" | "menuitem" | "button")
                && scene.kinds[*at] != Kind::Inert
                && name(at).contains(typed)
        };
        let offered: Vec<usize> = scene.all().filter(is_offered).collect();
        let fitting: Vec<usize> = match end {
            Some(end) => offered
                .iter()
                .copied()
                .filter(|at| name(at).starts_with(typed) && name(at).ends_with(end))
                .take(1)
                .collect(),
            None => {
                let is_whole_word = |at: &usize| {
                    name(at)
                        .strip_prefix(typed)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with([',', '(']) || rest.starts_with(" ("))
                };
                let same: Vec<usize> = offered.iter().copied().filter(|at| name(at) == typed).take(1).collect();
                let whole: Vec<usize> = offered.iter().copied().filter(is_whole_word).collect();
                [same, whole, offered.clone()].into_iter().find(|some| !some.is_empty()).unwrap_or_default()
            }
        };
        match fitting[..] {
            [at] => Ok(Some(click(scene, at))),
            [] if end.is_none() => Ok(None),
            _ => Err(Decision::Unsure {
                reason: format!("It is not clear which suggestion for \"{typed}\" is meant"),
                candidates: offered.iter().map(|at| scene.element(*at).index).chain([field]).collect(),
            }),
        }
    }
}

/// What to click in an open calendar, and whether that is the day itself.
fn calendar_step(scene: &Scene, date: Date) -> Option<(usize, bool)> {
    let days_in = |node: &usize| scene.inside(*node).filter(|at| scene.element(*at).name.parse::<u8>().is_ok()).count();
    let (shown, calendar) = scene.all().rev().find_map(|title| {
        let shown = scene.labels(title).iter().find_map(month_of)?;
        Some((shown, scene.inside(scene.ancestors(title).find(|node| days_in(node) >= 28)?)))
    })?;
    let wanted = (date.year?, date.month);
    let mut presses = calendar.filter(|at| scene.element(*at).is_interactive && !scene.element(*at).is("disabled"));
    if shown != wanted {
        let (role, arrows) = if wanted < shown { ("earlier", "<‹←«") } else { ("later", ">›→»") };
        return presses
            .find(|at| {
                scene.says(*at, role)
                    || scene.element(*at).name.chars().next().is_some_and(|first| arrows.contains(first))
            })
            .map(|at| (at, false));
    }
    // The last days of the month before may come first, and the first of the next one last.
    let day = date.day.to_string();
    let mut days = presses.filter(|at| scene.element(*at).name == day || scene.element(*at).caption == day);
    if date.day > 15 { days.next_back() } else { days.next() }.map(|at| (at, true))
}
