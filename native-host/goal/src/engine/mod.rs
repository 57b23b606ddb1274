//! The built-in engine: works through a goal's clauses, and gives up at the first thing that it cannot explain or verify.

mod finishing;
mod searching;
mod widgets;

use std::collections::{HashSet, VecDeque};

use tabclaw_protocol::FaultKind;
use tabclaw_protocol::survey::Survey;

use crate::act::{Act, Outcome};
use crate::clause::{Clause, MOST_TOKENS, Set};
use crate::reading::{How, Memory, Move, Reader, Reading};
use crate::scene::{Kind, Scene};
use crate::splitting::clauses;

/// How often a target that has gone is looked for again.
const MOST_RETRIES: u32 = 2;

#[derive(Debug, PartialEq)]
pub enum Decision {
    /// `is_looking` if it only opens a tab or the like, in search of the target.
    Act {
        act: Act,
        confidence: f32,
        is_looking: bool,
    },
    /// With anything that the caller should know.
    Done {
        note: Option<String>,
    },
    Unsure {
        reason: String,
        candidates: Vec<u32>,
    },
}

fn unsure(reason: impl Into<String>) -> Decision {
    Decision::Unsure { reason: reason.into(), candidates: Vec::new() }
}

/// Why an act is made, which tells what to look for afterwards.
#[derive(Clone, Debug, PartialEq)]
enum Purpose {
    /// One of the clause's own moves.
    Asked(How),
    /// To bring up what the clause is about.
    Searching,
    OpeningForm,
    NextStep,
    Committing,
    /// A part of working a calendar or a list of suggestions, or clearing the way.
    Aiding,
}

#[derive(Clone, Debug)]
struct Step {
    act: Act,
    purpose: Purpose,
    explains: Set,
    confidence: f32,
}

impl Step {
    fn click(index: u32, purpose: Purpose, explains: Set, confidence: f32) -> Self {
        Self { act: Act::Click { index }, purpose, explains, confidence }
    }
}

/// How far one clause has got.
#[derive(Default)]
struct Progress {
    open: Set,
    queue: VecDeque<Step>,
    /// Every word has its move.
    is_explained: bool,
    /// What has been opened in search of the target.
    searched: HashSet<u32>,
    retries: u32,
    has_cleared_overlay: bool,
}

#[derive(Default)]
pub struct Engine {
    goal: String,
    clauses: VecDeque<Clause>,
    progress: Progress,
    memory: Memory,
    /// The words that the caller has cleared.
    cleared: Vec<String>,
    /// The goal says not to press anything that ends a form.
    holds_back: bool,
    sent: Option<Step>,
    last: Option<(Step, Outcome)>,
    /// The indices that were there before the last act.
    known: HashSet<u32>,
    known_texts: HashSet<String>,
    known_fields: HashSet<String>,
    form: finishing::Form,
    widget: Option<widgets::Widget>,
    /// A press that the page took without showing anything.
    unseen: Option<String>,
    note: Option<String>,
}

impl Engine {
    pub fn new(goal: &str, text_hint: Option<String>, cleared: Vec<String>) -> Self {
        let (prohibitions, clauses): (Vec<_>, Vec<_>) = clauses(goal).into_iter().partition(Clause::is_prohibition);
        let mut engine = Self {
            goal: goal.into(),
            clauses: clauses.into(),
            cleared,
            holds_back: !prohibitions.is_empty(),
            ..Self::default()
        };
        engine.memory.text_hint = text_hint.filter(|hint| !hint.is_empty());
        engine.begin_clause();
        engine
    }

    fn begin_clause(&mut self) {
        self.progress = Progress { open: self.clauses.front().map_or(0, Clause::everything), ..Progress::default() };
        (self.memory.skipped, self.memory.excused, self.memory.has_edited) = (0, 0, false);
        (self.memory.has_named_row, self.memory.filled) = (false, Vec::new());
    }

    pub fn decide(&mut self, survey: &Survey) -> Decision {
        let scene = Scene::new(survey, &self.goal);
        let decision = match self.next_step(&scene) {
            Ok(step) => {
                let decision = Decision::Act {
                    act: step.act.clone(),
                    confidence: step.confidence,
                    is_looking: step.purpose == Purpose::Searching,
                };
                self.sent = Some(step);
                decision
            }
            Err(decision) => decision,
        };
        self.known_fields = scene.of_kind(Kind::Field).map(|at| scene.element(at).name.clone()).collect();
        self.known = survey.elements.iter().map(|element| element.index).collect();
        self.known_texts = survey.elements.iter().map(|element| element.name.clone()).collect();
        decision
    }

    pub fn learn(&mut self, outcome: Outcome) {
        self.last = self.sent.take().map(|step| (step, outcome));
    }

    fn is_new(&self, scene: &Scene, at: usize) -> bool {
        !self.known.contains(&scene.element(at).index)
    }

    fn next_step(&mut self, scene: &Scene) -> Result<Step, Decision> {
        if self.known.is_empty() && self.clauses.is_empty() {
            return Err(unsure("The goal asks for nothing that can be done on a page"));
        }
        if let Some((step, outcome)) = self.last.take() {
            self.check(scene, step, &outcome)?;
        }
        loop {
            if let Some(step) = self.work_widget(scene)?.or_else(|| self.progress.queue.pop_front()) {
                return Ok(step);
            }
            let Some(clause) = self.clauses.front().cloned() else {
                return Err(self.unseen.take().map_or(Decision::Done { note: self.note.take() }, unsure));
            };
            if !self.progress.is_explained {
                self.plan(scene, &clause)?;
            } else if let Some(step) = self.finish(scene, &clause)? {
                return Ok(step);
            } else {
                self.clauses.pop_front();
                self.begin_clause();
            }
        }
    }

    /// Takes in what the last act did.
    fn check(&mut self, scene: &Scene, step: Step, outcome: &Outcome) -> Result<(), Decision> {
        let progress = &mut self.progress;
        if let Some(fault) = &outcome.fault {
            progress.retries += 1;
            return match fault.kind {
                _ if progress.retries > MOST_RETRIES => Err(unsure(&fault.cause)),
                FaultKind::Covered if !std::mem::replace(&mut progress.has_cleared_overlay, true) => {
                    progress.queue.push_front(step);
                    progress.queue.push_front(Step {
                        act: Act::ClearOverlay,
                        purpose: Purpose::Aiding,
                        explains: 0,
                        confidence: 1.0,
                    });
                    Ok(())
                }
                // Nothing was pressed, so the page can be read afresh.
                FaultKind::Stale | FaultKind::Unusable
                    if self.widget.is_none()
                        && step.purpose != Purpose::Committing
                        && !matches!(step.act, Act::Fill { .. })
                        || fault.kind == FaultKind::Stale && self.widget.is_none() =>
                {
                    progress.queue.clear();
                    progress.is_explained = false;
                    Ok(())
                }
                _ => Err(unsure(&fault.cause)),
            };
        }
        if let Some(trouble) = &outcome.trouble {
            return Err(unsure(format!("After the last step {trouble}")));
        }
        progress.open &= !step.explains;
        self.memory.filled.extend(step.act.index().filter(|_| matches!(step.act, Act::Fill { .. })));
        self.note_widget(scene, &step);
        self.note_form(scene, &step, outcome)
    }

    /// Fills the queue with what the clause asks for, or with a step towards it.
    fn plan(&mut self, scene: &Scene, clause: &Clause) -> Result<(), Decision> {
        if clause.tokens.len() > MOST_TOKENS {
            return Err(unsure(format!(
                "A part of the goal has more than {MOST_TOKENS} words; put long text in quotes"
            )));
        }
        if self.plan_without_target(scene, clause)? {
            self.progress.is_explained = true;
            return Ok(());
        }
        let memory = self.memory.clone();
        let reader = Reader { clause, scene, memory: &memory, open: self.progress.open };
        let reading = reader.read();
        let has_begun = self.progress.open != clause.everything() && memory.has_edited;
        if reading.is_complete() && (has_begun || !reading.moves.is_empty()) {
            self.progress.is_explained = true;
            let moves = self.without_early_commit(scene, reading.moves);
            self.enqueue(scene, clause, &moves);
            return Ok(());
        }
        // "And save it" means the form's own button, whatever that is called.
        if reading.moves.is_empty()
            && clause.content != 0
            && clause.only_ends()
            && self.form.insist(scene, self.memory.form_anchor)
        {
            self.progress.is_explained = true;
            return Ok(());
        }
        if self.search(&reader, &reading) {
            return Ok(());
        }
        Err(self.give_up(&reader, reading))
    }

    /// Clauses that need no control of their own: Enter, copying, and where to look.
    fn plan_without_target(&mut self, scene: &Scene, clause: &Clause) -> Result<bool, Decision> {
        let rest = clause.content & !clause.with(clause.verb);
        if clause.verb == "enter_key" && rest == 0 {
            let act = Act::Enter { index: self.memory.form_anchor.filter(|index| scene.find(*index).is_some()) };
            self.progress.queue.push_back(Step {
                act,
                purpose: Purpose::Committing,
                explains: Set::MAX,
                confidence: 1.0,
            });
            return Ok(true);
        }
        if clause.verb == "copy" && self.clauses.get(1).is_some_and(|next| next.verb == "type") {
            let reader = Reader { clause, scene, memory: &self.memory, open: clause.everything() };
            self.memory.copied =
                Some(reader.text_to_copy().ok_or_else(|| unsure("It is not clear which text to copy"))?);
            return Ok(true);
        }
        Ok(clause.verb == "open"
            && clause.with("several") != 0
            && rest & !clause.with("several") == 0
            && self.clauses.len() > 1)
    }

    fn enqueue(&mut self, scene: &Scene, clause: &Clause, moves: &[Move]) {
        for each in moves {
            let Some(element) = scene.survey.elements.get(each.at).filter(|_| each.how != How::Leave) else {
                self.progress.open &= !each.explains;
                self.memory.has_edited = true;
                continue;
            };
            let index = element.index;
            let is_in_menu = scene.ancestors(each.at).any(|node| scene.node_kind(node) == "menu");
            let act = match &each.how {
                How::Fill(text) | How::Suggest { start: text, .. } => Act::Fill { index, text: text.clone() },
                How::Hover => Act::Hover { index },
                How::Press
                    if self.clauses.len() > 1 && element.role == "menuitem" && element.is("haspopup") && is_in_menu =>
                {
                    Act::Hover { index }
                }
                _ => Act::Click { index },
            };
            let row: Vec<String> = scene.row_texts(each.at).take(2).map(|label| label.text.clone()).collect();
            if !row.is_empty() {
                self.memory.topic = row;
            }
            if !each.is_press() && !scene.is_row_selector(each.at) {
                self.form.note_edit(scene, clause, each.at);
            }
            let purpose = if each.is_press()
                && scene.commits(each.at)
                && scene.kinds[each.at] == Kind::Press
                && self.form.has_edits()
            {
                Purpose::Committing
            } else {
                Purpose::Asked(each.how.clone())
            };
            self.progress.queue.push_back(Step { act, purpose, explains: each.explains, confidence: each.confidence });
        }
    }

    fn give_up(&self, reader: &Reader, reading: Reading) -> Decision {
        let Reader { clause, scene, .. } = reader;
        let indices = |places: &[usize]| {
            places.iter().filter_map(|at| scene.survey.elements.get(*at)).map(|it| it.index).collect()
        };
        if let Some(doubt) = reading.doubt {
            return Decision::Unsure { reason: doubt.reason, candidates: indices(&doubt.candidates) };
        }
        let reason = match clause.runs(reading.left) {
            runs if runs.is_empty() => format!("Nothing on the page fits \"{}\"", clause.text(clause.everything())),
            runs => format!("Nothing on the page explains \"{}\"", runs.join("\", \"")),
        };
        Decision::Unsure { reason, candidates: indices(&reading.moves.iter().map(|each| each.at).collect::<Vec<_>>()) }
    }
}
