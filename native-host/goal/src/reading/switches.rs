//! Whether a switch is wanted on or off, alone or with its whole group.

use super::choosing::{Candidate, LEAST_RECALL, UNNAMED_CONFIDENCE};
use super::{How, Move, Reader};
use crate::clause::{Set, places};
use crate::fit::{Fit, best_fit};
use crate::language::{Gap, Token, lexicon};
use crate::scene::Kind;

impl Reader<'_> {
    /// "Private" also names a switch that is called "Public".
    pub(super) fn with_opposite(&self, at: usize, open: Set, own: Fit) -> Fit {
        let side = |token: &Token| lexicon::value("opposites", &token.text);
        let sides: Vec<i64> = self.scene.labels(at).iter().flat_map(|label| &label.tokens).filter_map(side).collect();
        let opposite = self.clause.where_token(|token| side(token).is_some_and(|side| sides.contains(&-side))) & open;
        if opposite == 0 {
            own
        } else {
            Fit {
                covers: own.covers | opposite,
                recall: own.recall.max(LEAST_RECALL),
                is_loose: true,
                is_opposite: true,
                ..own
            }
        }
    }

    /// Whether the thing named by these tokens is wanted on, and the tokens that say so.
    pub(super) fn polarity(&self, named: Set) -> (bool, Set) {
        let clause = self.clause;
        let (first, last) = (places(named).next().unwrap_or(0), places(named).next_back().unwrap_or(0));
        let (off, on) = (clause.with("off") & !named & !clause.negated, clause.with("on") & !named & !clause.negated);
        let next = clause.tokens.get(last + 1).filter(|next| next.gap < Gap::Comma);
        let ends_phrase = clause.tokens.get(last + 2).is_none_or(|after| after.is("and") || after.gap >= Gap::Comma);
        let before = places(on | off).rfind(|at| *at < first);
        // A word at the end speaks for all before it. In "by text, and no more letters" it does not.
        let is_closing = |at: &usize| clause.content & !(on | off) & !clause.with("set") & Set::MAX << at == 0;
        let is_off = match next {
            _ if named & clause.negated != 0 => true,
            Some(next) if next.text == "on" && ends_phrase => false,
            Some(_) if off >> (last + 1) & 1 == 1 && (ends_phrase || before.is_none()) => true,
            _ => before.or(places(on | off).next_back().filter(is_closing)).is_some_and(|at| off >> at & 1 == 1),
        };
        (!is_off, if is_off { off } else { on })
    }

    pub(super) fn toggle(&self, at: usize, is_on: bool, explains: Set, confidence: f32) -> Move {
        let element = self.scene.element(at);
        let is_so = (element.is("checked") || element.is("pressed")) == is_on && !element.is("mixed");
        Move { at, how: if is_so { How::Leave } else { How::Fill(is_on.to_string()) }, explains, confidence }
    }

    /// "All but X", "only X" and "nothing", over one group of switches.
    pub(super) fn whole_group(&self, open: Set, candidates: &[Candidate]) -> Option<Vec<Move>> {
        let Self { clause, scene, .. } = self;
        let toggles = || candidates.iter().filter(|it| scene.kinds[it.at] == Kind::Toggle);
        let in_labels = toggles().filter(|it| it.own.is_whole()).fold(0, |all, it| all | it.own.covers);
        let [all, except, only, none] =
            ["all", "except", "only", "none"].map(|role| clause.with(role) & open & !in_labels);
        let sets_switches =
            clause.with("on") | clause.with("off") != 0 || matches!(clause.verb, "check" | "select" | "click");
        if except | only | none == 0 && (all == 0 || !sets_switches) {
            return None;
        }
        // Those that are named one by one: after "except", up to the next comma before "the others".
        let start = places(except | only).next().unwrap_or(clause.tokens.len());
        let end = places(all & !except).find(|at| *at > start).filter(|_| except != 0).unwrap_or(clause.tokens.len());
        let region = crate::clause::set_of(if except == 0 && only != 0 { 0..end } else { start..end });
        let mut named: Vec<(usize, Fit)> =
            scene.of_kind(Kind::Toggle).map(|at| (at, best_fit(clause, open & region, scene.labels(at)))).collect();
        named.retain(|(_, fit)| fit.covers & clause.content != 0);
        let beats = |a: &Fit, b: &Fit| {
            a.covers & b.covers & clause.content != 0
                && (a.covers.count_ones(), a.merit()) > (b.covers.count_ones(), b.merit())
        };
        let named: Vec<(usize, Fit)> =
            named.iter().filter(|(_, fit)| !named.iter().any(|(_, other)| beats(other, fit))).copied().collect();
        let spoken = named.iter().fold(0, |all, (_, fit)| all | fit.covers);
        if named.iter().map(|(_, fit)| (fit.covers & clause.content).count_ones()).sum::<u32>()
            > (spoken & clause.content).count_ones() + 1
            || (named.is_empty() && except | only != 0)
        {
            return None;
        }
        let rest = open & !spoken;
        let about =
            |at: usize| self.covered_by(rest, scene.surroundings(at)) | best_fit(clause, rest, scene.labels(at)).covers;
        let group: Vec<usize> = match named.first() {
            Some((at, _)) => scene.group(*at)?,
            None => {
                let count = |at: &usize| (about(*at) & clause.content).count_ones();
                let most = scene.of_kind(Kind::Toggle).map(|at| count(&at)).max()?;
                let members: Vec<usize> = scene.of_kind(Kind::Toggle).filter(|at| count(at) == most).collect();
                Some(members).filter(|members| most > 0 || scene.group(members[0]).as_ref() == Some(members))?
            }
        };
        let (is_on, said) = self.polarity(if all != 0 { all & !except } else { spoken });
        let explains = group.iter().fold(all | except | only | none | said | spoken, |set, at| set | about(*at));
        let moves = group.into_iter().filter(|at| !scene.element(*at).is("disabled")).map(|at| {
            let is_named = named.iter().any(|(other, _)| *other == at);
            match (is_named, except != 0) {
                (true, true) => Move { at, how: How::Leave, explains, confidence: UNNAMED_CONFIDENCE },
                _ => self.toggle(
                    at,
                    if only != 0 { is_named && is_on } else { is_on && none == 0 },
                    explains,
                    UNNAMED_CONFIDENCE,
                ),
            }
        });
        Some(moves.collect()).filter(|_| only == 0 || is_on)
    }
}
