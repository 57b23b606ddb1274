//! Sees a clause through: ends the form that it filled, answers the dialog that it raised, and looks for complaints.

use super::{Decision, Engine, Purpose, Step, unsure};
use crate::act::{Act, Outcome};
use crate::clause::Clause;
use crate::fit::best_fit;
use crate::guard;
use crate::reading::{How, Move, Reader};
use crate::scene::{Kind, Scene};

/// For a button that the goal implies and does not name.
const IMPLIED: f32 = 0.8;
const LONGEST_COMPLAINT: usize = 200;
const MOST_FOLLOW_UPS: u32 = 6;

/// How much a goal that filled a form wants it ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Wish {
    #[default]
    NoEdits,
    /// "Type X": only if the caller has cleared the button's word.
    IfCleared,
    /// "Tick X": also if the button only saves.
    IfSaving,
    /// "Change my name to X": the goal is not met before.
    Surely,
}

#[derive(Default)]
pub(super) struct Form {
    wish: Wish,
    /// The last press brought up a dialog or a menu, known by one of its new elements.
    raised: Option<u32>,
    follow_ups: u32,
    /// Something was typed, which a page seldom saves by itself.
    has_text: bool,
}

impl Form {
    pub fn note_edit(&mut self, scene: &Scene, clause: &Clause, at: usize) {
        let wish = match clause.verb {
            "type" | "click" | "focus" => Wish::IfCleared,
            "select" | "check" | "on" | "off" if scene.kinds[at] != Kind::Field || clause.verb == "select" => {
                Wish::IfSaving
            }
            _ => Wish::Surely,
        };
        self.wish = self.wish.max(wish);
        self.has_text |= scene.kinds[at] == Kind::Field;
    }

    /// The goal says to end the form. False if there is none with a button.
    pub fn insist(&mut self, scene: &Scene, anchor: Option<u32>) -> bool {
        let form = anchor.and_then(|index| scene.find(index)).and_then(|at| scene.form(at));
        let can_end = self.has_edits()
            && form.is_some_and(|form| scene.inside(form).any(|at| scene.commits(at) || scene.says(at, "next_step")));
        self.wish = if can_end { Wish::Surely } else { self.wish };
        can_end
    }

    pub fn has_edits(&self) -> bool {
        self.wish > Wish::NoEdits
    }
}

impl Engine {
    /// Follows the form through an act that succeeded, and fails if the page has complained or shown nothing.
    pub(super) fn note_form(&mut self, scene: &Scene, step: &Step, outcome: &Outcome) -> Result<(), Decision> {
        let fresh: Vec<usize> =
            scene.all().filter(|at| self.is_new(scene, *at) && !scene.element(*at).is_covered).collect();
        let is_control = |at: &&usize| !matches!(scene.kinds[**at], Kind::Inert | Kind::Press);
        let newest = fresh
            .iter()
            .find(is_control)
            .or(fresh.iter().find(|at| scene.commits(**at)))
            .map(|at| scene.element(*at).index);
        let is_press = matches!(
            step.purpose,
            Purpose::Asked(How::Press) | Purpose::Committing | Purpose::NextStep | Purpose::OpeningForm
        );
        self.form.raised = None;
        match &step.purpose {
            Purpose::Asked(How::Press) | Purpose::Committing => {
                let ends_form = step.purpose == Purpose::Committing;
                self.form.wish = if ends_form { Wish::NoEdits } else { self.form.wish };
                self.memory.has_opened_form &= !ends_form;
                let is_in_dialog = |at: &&usize| {
                    scene.element(**at).is_floating
                        || scene
                            .ancestors(**at)
                            .any(|node| matches!(scene.node_kind(node), "dialog" | "alertdialog" | "menu"))
                };
                let is_modal = scene.survey.elements.iter().any(|element| element.is_covered);
                let raised = fresh.iter().filter(|at| scene.kinds[**at] != Kind::Inert).find(|at| {
                    is_in_dialog(at) && (is_modal || scene.commits(**at) || scene.element(**at).role == "menuitem")
                });
                let asks_more = fresh
                    .iter()
                    .find(|at| {
                        scene.kinds[**at] == Kind::Field
                            && !self.known_fields.contains(&scene.element(**at).name)
                            && fresh.iter().any(|other| scene.commits(*other))
                    })
                    .filter(|_| !ends_form && !outcome.has_navigated);
                self.form.raised = raised.or(asks_more).map(|at| scene.element(*at).index);
                self.memory.form_anchor = self.form.raised.or(self.memory.form_anchor.filter(|_| !ends_form));
            }
            Purpose::Asked(How::Hover) | Purpose::Searching | Purpose::Aiding => {}
            Purpose::Asked(_) => {
                self.memory.has_edited = true;
                let is_receipt = |at: &usize| {
                    let is_news =
                        scene.kinds[*at] == Kind::Inert && !self.known_texts.contains(&scene.element(*at).name);
                    is_news && scene.says(*at, "acknowledged") && !scene.says(*at, "not")
                };
                if !self.form.has_text && !self.memory.has_opened_form && scene.all().any(|at| is_receipt(&at)) {
                    self.form.wish = Wish::NoEdits;
                }
                let is_there = |index: &u32| scene.find(*index).is_some();
                self.memory.form_anchor = step.act.index().filter(is_there).or(self.memory.form_anchor).or(self
                    .progress
                    .searched
                    .iter()
                    .copied()
                    .filter(is_there)
                    .max());
            }
            Purpose::OpeningForm => {
                self.memory.has_opened_form = true;
                self.memory.form_anchor = newest;
            }
            Purpose::NextStep => {
                self.memory.form_anchor = Some(newest.ok_or_else(|| unsure("The form did not go on to its next step"))?)
            }
        }
        if !is_press {
            return Ok(());
        }
        let is_complaint = |at: &usize| {
            let element = scene.element(*at);
            let is_news = !self.known_texts.contains(&element.name)
                && scene.kinds[*at] == Kind::Inert
                && element.name.len() <= LONGEST_COMPLAINT;
            let is_notice =
                matches!(&*element.role, "alert" | "status") || (fresh.len() <= 3 && scene.row(*at).is_none());
            (is_news && is_notice && scene.says(*at, "failure"))
                || (element.is("invalid")
                    && (step.purpose == Purpose::Committing
                        || element.is("focused") && step.act.index() != Some(element.index))
                    && scene.kinds[*at] != Kind::Inert)
        };
        if let Some(element) = scene.all().find(is_complaint).map(|at| scene.element(at)) {
            let reason = if element.is("invalid") {
                format!("The form does not accept \"{}\"", element.name)
            } else {
                format!("The page answered \"{}\"", element.name)
            };
            return Err(Decision::Unsure { reason, candidates: vec![element.index] });
        }
        let target = step.act.index().and_then(|index| scene.find(index));
        let has_focus = matches!(step.act, Act::Click { .. })
            && target.is_some_and(|at| scene.kinds[at] == Kind::Field && scene.element(at).is("focused"));
        if !outcome.has_effect && !has_focus {
            let reason = format!(
                "The page showed no effect of pressing \"{}\"",
                target.map_or("it", |at| &scene.element(at).name)
            );
            // A sequence of clicks that the goal spells out goes on, though it can no longer be called done.
            if self.clauses.front().is_none_or(|clause| clause.verb != "click")
                || self.clauses.get(1).is_none_or(|next| next.verb != "click")
            {
                return Err(unsure(reason));
            }
            self.unseen = Some(reason);
        }
        Ok(())
    }

    pub(super) fn form_in_hand(&self, scene: &Scene) -> Option<std::ops::Range<usize>> {
        let anchor = scene.find(self.memory.form_anchor?)?;
        let has_next = |node: &usize| {
            scene.inside(*node).len() <= 20
                && scene.inside(*node).any(|at| scene.kinds[at] == Kind::Press && scene.says(at, "next_step"))
        };
        scene.form(anchor).or_else(|| scene.ancestors(anchor).find(has_next)).map(|form| scene.inside(form))
    }

    pub(super) fn next_step_button(&self, scene: &Scene) -> Option<usize> {
        let goes_on = |at: &usize| {
            scene.kinds[*at] == Kind::Press
                && scene
                    .labels(*at)
                    .first()
                    .and_then(|label| label.tokens.first())
                    .is_some_and(|first| first.is("next_step"))
        };
        self.form_in_hand(scene)?.find(goes_on).filter(|at| {
            !self.progress.searched.contains(&scene.element(*at).index) || self.is_new(scene, at.saturating_sub(2))
        })
    }

    /// The next step for a clause whose own moves are all made.
    pub(super) fn finish(&mut self, scene: &Scene, clause: &Clause) -> Result<Option<Step>, Decision> {
        let form = self.form_in_hand(scene).unwrap_or(0..0);
        let is_last = self.clauses.len() == 1;
        if self.form.raised.take().is_some() && is_last && !matches!(clause.verb, "click" | "open" | "select" | "hover")
        {
            return self.answer_dialog(scene, clause, form).map(Some);
        }
        let wish = if self.memory.has_opened_form && self.form.has_edits() { Wish::Surely } else { self.form.wish };
        if wish == Wish::NoEdits || self.holds_back || (!is_last && self.goes_on_in(scene, &form, wish)) {
            return Ok(None);
        }
        self.form.follow_ups += 1;
        let ending = self.ending_button(scene, clause, form.clone());
        let is_wanted = |at: &usize| {
            let is_cleared = guard::family_in(&scene.element(*at).name)
                .is_some_and(|family| guard::is_cleared(family, &self.cleared));
            wish == Wish::Surely || is_cleared || (wish == Wish::IfSaving && scene.says(*at, "saves"))
        };
        let anchor = self.memory.form_anchor.and_then(|index| scene.find(index));
        let step = match (self.next_step_button(scene).filter(|_| wish == Wish::Surely), ending?) {
            _ if self.form.follow_ups > MOST_FOLLOW_UPS => {
                return Err(unsure("The form has more steps than the goal speaks of"));
            }
            (Some(next), _) => Step::click(scene.element(next).index, Purpose::NextStep, 0, IMPLIED),
            (_, Some(at)) if is_wanted(&at) => Step::click(scene.element(at).index, Purpose::Committing, 0, IMPLIED),
            (_, None)
                if wish == Wish::Surely
                    && anchor.is_some_and(|at| {
                        scene.kinds[at] == Kind::Field
                            && !scene.element(at).is("multiline")
                            && (clause.verb == "search"
                                || scene.is_search_box(at)
                                || self.memory.has_opened_form
                                || clause.with("creates") != 0 && scene.element(at).value.is_some())
                    }) =>
            {
                // A list that filters as one types has answered already.
                if scene.survey.elements.len() != self.known.len()
                    && clause.with("creates") == 0
                    && anchor.is_some_and(|at| scene.form(at).is_none())
                {
                    self.form.wish = Wish::NoEdits;
                    return Ok(None);
                }
                Step {
                    act: Act::Enter { index: self.memory.form_anchor },
                    purpose: Purpose::Committing,
                    explains: 0,
                    confidence: IMPLIED,
                }
            }
            (_, None) if self.memory.has_opened_form && self.form.has_text => {
                return Err(unsure("The form is filled, and no button is seen to end it"));
            }
            (_, button) => {
                self.note = button.map(|at| {
                    format!("\"{}\" was not pressed, since the goal does not ask for it", scene.element(at).name)
                });
                self.form.wish = Wish::NoEdits;
                return Ok(None);
            }
        };
        let is_lacking = |at: &usize| {
            scene.element(*at).is("required") && scene.kinds[*at] == Kind::Field && scene.element(*at).value.is_none()
        };
        if let Some(element) = form.clone().find(is_lacking).map(|at| scene.element(at)) {
            return Err(Decision::Unsure {
                reason: format!("The form needs \"{}\", which the goal does not give", element.name),
                candidates: vec![element.index],
            });
        }
        Ok(Some(step))
    }

    /// "Search for X, arriving on Y" presses its button once Y is in too.
    pub(super) fn without_early_commit(&self, scene: &Scene, mut moves: Vec<Move>) -> Vec<Move> {
        let Some(next) =
            self.clauses.get(1).filter(|next| !next.tokens[0].is("then") && moves.iter().any(|each| !each.is_press()))
        else {
            return moves;
        };
        let later = Reader { clause: next, scene, memory: &self.memory, open: next.everything() }.read();
        let shares_form = |at: usize| {
            scene.form(at).is_some_and(|form| {
                later.moves.iter().any(|each| !each.is_press() && scene.inside(form).contains(&each.at))
            })
        };
        moves
            .retain(|each| !(each.is_press() && later.is_complete() && scene.commits(each.at) && shares_form(each.at)));
        moves
    }

    /// Whether the next clause still has work in this form, or ends it.
    fn goes_on_in(&self, scene: &Scene, form: &std::ops::Range<usize>, wish: Wish) -> bool {
        let next = &self.clauses[1];
        let reading = Reader { clause: next, scene, memory: &self.memory, open: next.everything() }.read();
        let only_ends = next.only_ends() || next.verb == "enter_key";
        only_ends || wish == Wish::IfCleared || reading.moves.iter().any(|each| form.contains(&each.at))
    }

    fn ending_button(
        &self,
        scene: &Scene,
        clause: &Clause,
        form: std::ops::Range<usize>,
    ) -> Result<Option<usize>, Decision> {
        let anchor = self.memory.form_anchor.and_then(|index| scene.find(index));
        let is_its_own =
            |at: &usize| anchor.and_then(|anchor| Some(scene.ends(*at, anchor, scene.form(anchor)?))).unwrap_or(true);
        let mut buttons: Vec<usize> =
            form.filter(|at| scene.commits(*at) && !scene.element(*at).is_covered).filter(is_its_own).collect();
        if clause.verb == "search" {
            let runs_it = |at: usize| ["search", "find", "runs_search"].iter().any(|role| scene.says(at, role));
            buttons.retain(|at| scene.element(*at).submits || runs_it(*at));
        }
        let said = |at: &usize| {
            (
                best_fit(clause, clause.everything(), scene.labels(*at)).is_whole(),
                scene.element(*at).submits,
                scene.labels(*at).iter().all(|label| label.tokens.len() <= 1),
            )
        };
        let best = buttons.iter().map(said).max();
        buttons.retain(|at| Some(said(at)) == best);
        match buttons[..] {
            [_, _, ..] => Err(Decision::Unsure {
                reason: "The form is filled, and it is not clear which button ends it".into(),
                candidates: buttons.iter().map(|at| scene.element(*at).index).collect(),
            }),
            _ => Ok(buttons.pop()),
        }
    }

    /// The press did not do the deed, and asks for a value or for a yes.
    fn answer_dialog(
        &mut self,
        scene: &Scene,
        clause: &Clause,
        form: std::ops::Range<usize>,
    ) -> Result<Step, Decision> {
        let fresh: Vec<usize> = scene
            .all()
            .filter(|at| (form.contains(at) || self.is_new(scene, *at)) && scene.kinds[*at] != Kind::Inert)
            .collect();
        let fields: Vec<usize> = fresh.iter().copied().filter(|at| scene.kinds[*at] != Kind::Press).collect();
        if let ([field], Some(text)) = (&fields[..], self.memory.text_hint.take()) {
            self.memory.has_opened_form = true;
            self.form.note_edit(scene, clause, *field);
            let act = Act::Fill { index: scene.element(*field).index, text: text.clone() };
            return Ok(Step { act, purpose: Purpose::Asked(How::Fill(text)), explains: 0, confidence: IMPLIED });
        }
        let deeds = clause.where_token(|token| token.is_deed());
        let repeats_deed = |at: &usize| {
            best_fit(clause, deeds, scene.labels(*at)).covers != 0
                && (scene.labels(*at)[0].tokens.len() > 1 || !scene.says(*at, "backs_out"))
        };
        let agrees: Vec<usize> = fresh
            .iter()
            .copied()
            .filter(|at| scene.element(*at).role != "menuitem" && (scene.commits(*at) || repeats_deed(at)))
            .collect();
        self.form.follow_ups += 1;
        match agrees[..] {
            [at] if fields.is_empty() && self.form.follow_ups <= MOST_FOLLOW_UPS && !self.holds_back => {
                Ok(Step::click(scene.element(at).index, Purpose::Committing, 0, IMPLIED))
            }
            _ => Err(Decision::Unsure {
                reason: "The page now asks for something that the goal does not give".into(),
                candidates: fresh.iter().map(|at| scene.element(*at).index).collect(),
            }),
        }
    }
}
