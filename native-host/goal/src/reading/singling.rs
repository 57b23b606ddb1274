//! Tells like things apart: by row, by place in their list, or by a value.

use super::choosing::{Candidate, best_of};
use super::{Doubt, How, Move, Reader, Reading};
use crate::clause::{KINDS, MOST_TOKENS, Set, places};
use crate::fit::{Fit, best_fit};
use crate::language::{Gap, Literal};
use crate::scene::Kind;

impl Reader<'_> {
    /// Which of some equals the clause means, and the tokens that tell. Notes a doubt if it does not say.
    pub fn single_out(
        &self,
        mut rivals: Vec<Candidate>,
        open: Set,
        reading: &mut Reading,
    ) -> Option<(Vec<Candidate>, Set)> {
        let Self { clause, scene, memory, .. } = self;
        let first = rivals.first()?.clone();
        let is_listed = rivals.len() > 1
            || first.own.covers == 0
            || scene.item(first.at).is_some()
            || scene.row(first.at).is_some();
        if let Some((told_by, place)) = clause
            .ordinal(open & !first.context)
            .filter(|_| is_listed)
            .or(clause.ordinal(open).filter(|_| rivals.len() > 1))
        {
            let at = if place < 0 { rivals.len() as isize + place } else { place - 1 - memory.skipped as isize };
            let (counted_by, count) = clause.count(open).unwrap_or((0, 1));
            let first = if place < 0 { at + 1 - count as isize } else { at };
            let chosen = usize::try_from(first).ok().and_then(|first| rivals.get(first..first + count));
            reading.list_length = Some(rivals.len()).filter(|_| chosen.is_none() && at > 0);
            return Some((chosen?.to_vec(), told_by | counted_by | clause.counted(told_by | counted_by)));
        }
        if let Some((told_by, count)) = clause.count(open & !first.context).filter(|(_, count)| *count <= rivals.len())
        {
            return Some((rivals[..count].to_vec(), told_by));
        }
        if let Some((told_by, at)) = self.extreme(&rivals, open) {
            return Some((vec![rivals.swap_remove(at)], told_by | clause.counted(told_by)));
        }
        if clause.with("all") & open != 0 && (rivals.len() > 1 || first.context & clause.content != 0) {
            return Some((rivals, clause.with("all")));
        }
        let is_double = |other: &Candidate| {
            let (a, b) = (scene.element(first.at), scene.element(other.at));
            let words = |at| scene.row_texts(at).map(|label| &label.text).collect::<Vec<_>>();
            let is_twin =
                scene.are_twins(first.at, other.at) && scene.kinds[first.at] == Kind::Press && a.href == b.href;
            (a.href.is_some() && a.href == b.href)
                || (is_twin
                    && (words(first.at).is_empty() && words(other.at).is_empty()
                        || first.own.is_verbatim && a.role == "text"))
        };
        if rivals[1..].iter().all(is_double) {
            return Some((vec![first], 0));
        }
        let reason = format!("{} things fit \"{}\" equally", rivals.len(), clause.text(clause.everything()));
        reading.doubt = Some(Doubt { reason, candidates: rivals.iter().map(|it| it.at).collect() });
        None
    }

    /// The cheapest, dearest, newest or oldest, if each row has one such value and one row stands out.
    pub(super) fn extreme(&self, rivals: &[Candidate], open: Set) -> Option<(Set, usize)> {
        let (role, sign) = [("cheapest", 1.0), ("dearest", -1.0), ("oldest", 1.0), ("newest", -1.0)]
            .into_iter()
            .find(|(role, _)| self.clause.with(role) & open != 0)?;
        let is_price = matches!(role, "cheapest" | "dearest");
        let value_of = |it: &Candidate| {
            let mut values = self.scene.row_values(it.at).filter_map(|(label, token, literal)| match literal {
                Literal::Number(number) if is_price => {
                    let is_sign = |letter: char| "$€£¥￥₹元".contains(letter);
                    let (before, after) = (label.text.get(..token.span.start)?, label.text.get(token.span.end..)?);
                    (before.trim_end().ends_with(is_sign) || after.trim_start().starts_with(is_sign)).then_some(*number)
                }
                Literal::Date(date) if !is_price => {
                    Some(f64::from(date.year.unwrap_or(0)) * 400.0 + f64::from(date.month * 32 + date.day))
                }
                _ => None,
            });
            values.next().filter(|first| values.all(|other| other == *first)).map(|value| value * sign)
        };
        let values: Vec<f64> = rivals.iter().map(value_of).collect::<Option<_>>()?;
        let least = values.iter().copied().fold(f64::INFINITY, f64::min);
        let at = values
            .iter()
            .position(|value| *value == least)
            .filter(|_| values.iter().filter(|value| **value == least).count() == 1)?;
        Some((self.clause.with(role), at))
    }

    /// In "archive A and B", the rows of A and of B are no rivals. Keeps those that the first name fits.
    pub(super) fn of_first_name(&self, mut rivals: Vec<Candidate>) -> Vec<Candidate> {
        let name = |it: &Candidate| it.context & self.clause.content;
        let shared = rivals.iter().fold(Set::MAX, |all, it| all & name(it));
        let Some(first) = rivals.iter().map(|it| name(it) & !shared).filter(|name| *name != 0).min() else {
            return rivals;
        };
        let links = self.clause.where_token(|token| token.is("and") || token.gap == Gap::Comma);
        let next_link = places(links).find(|at| Set::MAX << at & first == 0).unwrap_or(MOST_TOKENS - 1);
        rivals.retain(|it| name(it) & !shared & !(Set::MAX << next_link) != 0 || name(it) == shared);
        rivals
    }

    /// Presses the same button in each further row that the clause lists.
    pub(super) fn add_further_rows(&self, mut open: Set, reading: &mut Reading) {
        let Self { clause, scene, .. } = self;
        let Some(first) = reading
            .moves
            .iter()
            .find(|each| each.how == How::Press && scene.row(each.at).is_some())
            .map(|each| each.at)
        else {
            return;
        };
        let own = best_fit(clause, self.open, scene.labels(first));
        while clause.content & open != 0 && clause.with("and") != 0 {
            let twins = scene
                .of_kind(Kind::Press)
                .filter(|at| scene.are_twins(first, *at) && reading.moves.iter().all(|each| each.at != *at));
            let rows =
                self.of_first_name(best_of(twins.map(|at| self.candidate_within(at, None, own, open)).collect()));
            let [row] = &rows[..] else { return };
            if row.context & clause.content & open == 0 {
                return;
            }
            // The list may be drawn anew between the presses, and the verb is then needed again.
            reading.moves.iter_mut().for_each(|each| each.explains &= !own.covers);
            reading.contradicted &= !row.context;
            reading.moves.push(Move {
                at: row.at,
                how: How::Press,
                explains: own.covers | row.context,
                confidence: own.confidence(),
            });
            open &= !row.context;
        }
    }

    /// "The second checkbox", "the button", "the first result".
    pub(super) fn choose_unnamed(&self, open: Set, reading: &mut Reading) {
        let Self { clause, scene, .. } = self;
        if !matches!(clause.verb, "click" | "open" | "select" | "check" | "focus" | "hover" | "on" | "off") {
            return;
        }
        let quoted_kinds = clause.where_token(|token| token.quoted.is_some());
        let kinds = open & (clause.where_token(|token| token.is_any(KINDS)) | quoted_kinds);
        let usable = scene.all().filter(|at| scene.kinds[*at] != Kind::Inert && !scene.element(*at).is_covered);
        let mut things: Vec<usize> = usable.filter(|at| self.is_of_named_kind(*at, kinds)).collect();
        let mut explains = kinds * Set::from(!things.is_empty());
        if things.is_empty()
            && !matches!(clause.verb, "on" | "off" | "check")
            && clause.with("thing") & open != 0
            && clause.content & open != 0
        {
            (things, explains) = (self.list_titles(), clause.with("thing"));
        }
        // "Expand the section" is not about one that has a name of its own in the next clause.
        let mut rivals: Vec<Candidate> =
            things.into_iter().map(|at| self.candidate(at, None, Fit::default())).collect();
        let best = rivals.iter().map(|it| it.score).max();
        rivals.retain(|it| Some(it.score) == best || clause.ordinal(open).is_some() && Some(it.score + 20) > best);
        let article = places(kinds).next().and_then(|at| at.checked_sub(1)).filter(|at| clause.tokens[*at].is("any"));
        let opens_any = clause.verb == "open" && clause.content & open == 0;
        rivals.truncate(if article.is_some() || opens_any { 1 } else { rivals.len() });
        let explains = explains
            & (!quoted_kinds
                | crate::clause::set_of(
                    places(kinds).filter(|at| rivals.iter().any(|it| self.is_of_named_kind(it.at, 1 << at))),
                ));
        if let Some((chosen, told_by)) = self.single_out(rivals, open, reading) {
            chosen.iter().for_each(|it| self.add_move(it, told_by | explains, reading));
        }
    }

    /// The first link of each item in the page's main list: the one with the most text.
    pub(super) fn list_titles(&self) -> Vec<usize> {
        let scene = self.scene;
        let mut lists: Vec<(Option<usize>, Vec<usize>, usize)> = Vec::new();
        let is_title = |at: &usize| matches!(&*scene.element(*at).role, "link" | "text" | "heading" | "row");
        for at in scene.of_kind(Kind::Press).filter(is_title) {
            let Some(row) = scene
                .item(at)
                .filter(|_| !scene.ancestors(at).any(|node| matches!(scene.node_kind(node), "nav" | "navigation")))
            else {
                continue;
            };
            let (list, size) = (
                scene.survey.nodes[row].parent,
                scene.inside(row).map(|other| scene.element(other).name.len()).sum::<usize>(),
            );
            match lists.iter_mut().find(|(known, ..)| *known == list) {
                Some((_, titles, _)) if titles.last().is_some_and(|last| scene.inside(row).contains(last)) => {}
                Some((_, titles, total)) => {
                    titles.push(at);
                    *total += size;
                }
                None => lists.push((list, vec![at], size)),
            }
        }
        lists.into_iter().max_by_key(|(.., size)| *size).map(|(_, titles, _)| titles).unwrap_or_default()
    }
}
