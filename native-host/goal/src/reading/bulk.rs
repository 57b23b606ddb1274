//! Lists that are worked by ticking rows, and then using one control for all that are ticked.

use super::choosing::best_of;
use super::{Candidate, Reader, Reading};
use crate::fit::best_fit;
use crate::scene::Kind;

impl Reader<'_> {
    pub(super) fn read_in_bulk(&self) -> Option<Reading> {
        let Self { clause, scene, .. } = self;
        let selectors: Vec<usize> = scene.of_kind(Kind::Toggle).filter(|at| scene.is_row_selector(*at)).collect();
        // A row that is ticked already would be acted on too.
        if selectors.len() < 2 || selectors.iter().any(|at| scene.element(*at).is("checked")) {
            return None;
        }
        let is_for_all = |it: &Candidate| {
            let is_button = scene.element(it.at).role == "button"
                && (it.own.is_whole() || scene.labels(it.at).iter().any(|label| label.says("selection")));
            (is_button || scene.kinds[it.at] == Kind::Select)
                && selectors.iter().all(|at| scene.row(*at) != scene.row(it.at))
        };
        let controls: Vec<Candidate> = self.candidates(self.open).into_iter().filter(is_for_all).collect();
        let [control] = &best_of(controls)[..] else { return None };
        let mut reading = Reading::default();
        self.add_move(control, 0, &mut reading);
        let mut open = self.open & !control.own.covers;
        loop {
            let row = |at: &usize| {
                let mut it =
                    self.candidate_within(*at, None, best_fit(clause, open & clause.content, scene.labels(*at)), open);
                it.context |= std::mem::take(&mut it.own.covers);
                it
            };
            let rivals = best_of(
                selectors.iter().filter(|at| reading.moves.iter().all(|each| each.at != **at)).map(row).collect(),
            );
            let rivals = self.of_first_name(rivals);
            let is_named = rivals.first().is_some_and(|it| it.context & clause.content & open & !control.context != 0);
            if !is_named && clause.ordinal(open).is_none() && clause.with("all") & open == 0 {
                return Some(reading).filter(|reading| reading.moves.len() > 1);
            }
            let (rows, told_by) = self.single_out(rivals, open, &mut reading)?;
            reading
                .moves
                .extend(rows.iter().map(|it| self.toggle(it.at, true, it.context | told_by, control.own.confidence())));
            open &= !reading.explained();
        }
    }
}
