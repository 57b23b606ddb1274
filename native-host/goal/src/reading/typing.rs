//! Finds the values that a clause gives, and the field for each.

use super::{Doubt, How, Move, Reader, Reading};
use crate::clause::{KINDS, Set, places, set_of};
use crate::fit::{Fit, Label, best_fit, fit};
use crate::language::{Gap, Literal, Token};
use crate::scene::Kind;

const LEAST_RECALL: f32 = 0.5;
/// For a value that goes to a field because no other would take it.
const BY_ELIMINATION: f32 = 0.75;

/// The work so far.
struct Sheet {
    open: Set,
    reading: Reading,
}

impl Sheet {
    fn has(&self, at: usize) -> bool {
        self.reading.moves.iter().any(|each| each.at == at)
    }
}

impl Reader<'_> {
    fn fields(&self) -> impl Iterator<Item = usize> + Clone {
        let is_writable = |at: &usize| {
            !self.scene.element(*at).is("disabled") && !self.memory.filled.contains(&self.scene.element(*at).index)
        };
        self.scene.of_kind(Kind::Field).filter(is_writable)
    }

    pub(super) fn type_values(&self) -> Option<Reading> {
        if matches!(self.clause.verb, "hover" | "focus" | "copy") {
            return None;
        }
        self.fields().next()?;
        let mut sheet =
            Sheet { open: self.open & !self.clause.negated & !self.clause.former, reading: Reading::default() };
        self.fill_from_page(&mut sheet);
        let mentions = self.mentions(&mut sheet);
        let named = mentions.iter().fold(0, |all, (_, fit)| all | fit.covers);
        let mut waiting = Vec::new();
        // Values in quotes and figures first, so that a run of plain words cannot swallow them.
        for (at, own) in &mentions {
            match self.value_beside(*at, own.covers, sheet.open & !named) {
                Some(value) => self.put(&mut sheet, *at, value, own.covers, own.confidence()),
                None => waiting.push((*at, *own)),
            }
        }
        self.fill_by_kind(&mut sheet, &waiting, named);
        waiting.retain(|(at, _)| !sheet.has(*at));
        self.fill_leftover(&mut sheet, &waiting, named);
        if sheet.reading.doubt.as_ref().is_some_and(|doubt| doubt.candidates.iter().all(|at| sheet.has(*at))) {
            sheet.reading.doubt = None;
        }
        Some(sheet.reading).filter(|reading| !reading.moves.is_empty() || reading.doubt.is_some())
    }

    /// The fields that the clause names, in its order.
    fn mentions(&self, sheet: &mut Sheet) -> Vec<(usize, Fit)> {
        let Self { clause, scene, .. } = self;
        let is_kind_next = |at: &usize| clause.tokens.get(at + 1).is_some_and(|next| next.is_any(KINDS));
        let is_after_into = |at: &usize| {
            *at > 1 && clause.tokens[at - 1].is_filler() && places(self.literals()).any(|other| other < *at)
        };
        let naming_quotes = set_of(
            places(clause.where_token(|token| token.quoted.is_some()))
                .filter(|at| is_kind_next(at) || is_after_into(at)),
        );
        let leading_verb = clause.where_token(|token| token.is_any(&["search", "type", "find"]));
        let within = sheet.open & !(self.literals() & !naming_quotes) & !leading_verb;
        let mut found: Vec<_> = self
            .fields()
            .filter_map(|at| {
                let own = best_fit(clause, within, scene.labels(at));
                let is_small_word = own.covers & !clause.where_token(Token::is_filler) == 0;
                let is_only_kind = own.covers
                    & !clause.where_token(|token| token.is_any(KINDS) || token.is_filler() || token.text == "text")
                    == 0;
                let suffices = if is_small_word {
                    own.is_whole()
                } else {
                    !is_only_kind
                        && (own.recall >= LEAST_RECALL || own.covers & clause.content != 0 && !scene.is_search_box(at))
                };
                // A search box's label lists what can be searched for, which is no sign that it is meant.
                let is_meant =
                    !scene.is_search_box(at) || own.is_whole() || matches!(clause.verb, "search" | "type" | "find");
                (own.covers != 0 && suffices && is_meant && !self.names_dropdown_better(own.covers, within)).then(
                    || {
                        let mut candidate = self.candidate(at, None, own);
                        candidate.score += own.covers.count_ones() as i32;
                        candidate
                    },
                )
            })
            .collect();
        let mut chosen: Vec<(usize, Fit)> = Vec::new();
        while let Some(best) = found.iter().rev().max_by_key(|it| it.score).cloned() {
            let is_rival = |it: &super::Candidate| it.own.covers & best.own.covers != 0;
            let telling =
                |it: &super::Candidate| it.own.covers & !best.own.covers & !clause.where_token(Token::is_filler);
            let is_doubled =
                |it: &super::Candidate| scene.element(it.at).input_type == "password" || clause.with("all") != 0;
            let mut rivals: Vec<_> = found
                .iter()
                .filter(|it| is_rival(it) && telling(it) == 0 && (it.score == best.score || is_doubled(it)))
                .cloned()
                .collect();
            found.retain(|it| !is_rival(it) || telling(it) != 0);
            // Of two fields with one name, the one that shares a form with the clause's other fields is meant.
            let shares_form = |it: &super::Candidate| {
                found
                    .iter()
                    .map(|other| other.at)
                    .chain(chosen.iter().map(|(at, _)| *at))
                    .any(|other| scene.form(other) == scene.form(it.at))
            };
            if rivals.iter().any(shares_form) {
                rivals.retain(shares_form);
            }
            let mut scratch = Reading::default();
            match self.single_out(rivals, sheet.open & !best.own.covers, &mut scratch) {
                Some((meant, told_by)) => {
                    let context =
                        |it: &super::Candidate| it.context & (!self.literals() * Set::from(scene.row(it.at).is_some()));
                    chosen.extend(meant.iter().map(|it| (it.at, Fit { covers: it.own.covers, ..it.own })));
                    let explains =
                        meant.iter().fold(told_by, |all, it| all | (context(it) & self.before_value(it.own.covers)));
                    sheet.reading.moves.extend((explains != 0).then_some(Move {
                        at: usize::MAX,
                        how: How::Leave,
                        explains,
                        confidence: 1.0,
                    }));
                    sheet.open &= !explains;
                }
                None if best.own.covers & clause.content != 0 => {
                    sheet.reading.doubt = sheet.reading.doubt.take().or(scratch.doubt)
                }
                None => {}
            }
        }
        chosen.sort_by_key(|(_, fit)| fit.covers.trailing_zeros());
        chosen
    }

    fn names_dropdown_better(&self, named: Set, within: Set) -> bool {
        let dropdowns = self
            .scene
            .all()
            .filter(|at| self.scene.element(*at).role == "combobox" && self.scene.kinds[*at] != Kind::Field);
        dropdowns
            .map(|at| best_fit(self.clause, within, self.scene.labels(at)).covers)
            .any(|covers| covers & named == named && covers != named)
    }

    fn put(&self, sheet: &mut Sheet, at: usize, value: Set, named: Set, confidence: f32) {
        // Of "drama films by X", no more than a guess says how much is the value.
        let is_plain = self.clause.where_token(|token| token.is_capital || token.is_han()) & value == 0
            && value & self.literals() == 0;
        let is_guess = named == 0
            && is_plain
            && value.count_ones() > 1
            && (self.memory.has_edited || !sheet.reading.moves.is_empty())
            && self.clause.verb == "search"
            && !self.scene.says(at, "search")
            && self.scene.element(at).role != "searchbox";
        if is_guess || !self.is_spelled_out(at, value, named) {
            return;
        }
        let (how, told_by) = self.entry(at, value);
        let leads = self.clause.where_token(|token| token.is_any(&["naming", "saying"]));
        sheet.open &= !(named | told_by);
        // Two fields under one name, as for a password and its repeat, share their value.
        let is_shared = self.scene.element(at).input_type == "password" || self.clause.with("all") != 0;
        sheet.open &= !(value * Set::from(!is_shared));
        sheet.reading.moves.push(Move { at, how, explains: value | named | told_by | leads, confidence });
    }

    /// The fields that a value without a name may go to, narrowed by whatever the clause says of them.
    fn takers(&self, sheet: &Sheet, value: Set) -> (Vec<usize>, Set) {
        let Self { clause, scene, .. } = self;
        let mut takers: Vec<usize> = self.fields().filter(|at| !sheet.has(*at) && self.accepts(*at, value)).collect();
        let mut narrow = |test: &dyn Fn(usize) -> bool| {
            let holds = takers.iter().any(|at| test(*at));
            takers.retain(|at| !holds || test(*at));
            holds
        };
        let form = sheet.reading.moves.iter().find(|each| each.at != usize::MAX).map(|each| scene.form(each.at));
        let is_placed = narrow(&|at| form.map_or(self.is_in_hand(at), |form| form == scene.form(at)));
        let is_search = matches!(clause.verb, "search" | "find");
        narrow(&|at| scene.is_search_box(at) == is_search);
        let is_kind = narrow(&|at| self.is_of_named_kind(at, sheet.open & !value));
        let is_suited = narrow(&|at| self.is_made_for(at, value));
        let before = places(value).next().and_then(|first| first.checked_sub(1)).map(|at| &clause.tokens[at]);
        let is_prose =
            before.is_some_and(|before| before.is("saying")) && narrow(&|at| scene.element(at).is("multiline"));
        if let Some((told_by, place)) = clause.ordinal(sheet.open & !value).filter(|_| is_kind) {
            let at = if place < 0 { takers.len() as isize + place } else { place - 1 };
            return (usize::try_from(at).ok().and_then(|at| takers.get(at)).copied().into_iter().collect(), told_by);
        }
        let has_reason =
            is_placed || is_kind || is_suited || is_prose || is_search || matches!(clause.verb, "type" | "select");
        let mut narrow = |test: &dyn Fn(usize) -> bool| {
            let holds = takers.iter().any(|at| test(*at));
            takers.retain(|at| !holds || test(*at));
        };
        narrow(&|at| scene.element(at).value.is_none());
        narrow(&|at| scene.element(at).is("required"));
        narrow(&|at| {
            !is_search
                || scene.element(at).role == "searchbox"
                || scene.ancestors(at).any(|node| scene.node_kind(node) == "search")
        });
        narrow(&|at| !scene.ancestors(at).any(|node| matches!(scene.node_kind(node), "footer" | "contentinfo")));
        // Among other controls, what a field holds is not overwritten on a guess.
        let is_among_others = |at: usize| {
            scene.form(at).is_some_and(|form| {
                scene.inside(form).any(|it| it != at && matches!(scene.kinds[it], Kind::Field | Kind::Select))
            })
        };
        let is_guess = !is_kind && !is_suited && !is_prose && !is_search && clause.with("renames") == 0;
        takers.retain(|at| !is_guess || scene.element(*at).value.is_none() || !is_among_others(*at));
        takers
            .retain(|at| has_reason && (is_search || clause.verb == "type" || !scene.is_search_box(*at) || is_suited));
        (takers, 0)
    }

    /// Values in quotes or figures that no field's name stands beside.
    fn fill_by_kind(&self, sheet: &mut Sheet, waiting: &[(usize, Fit)], named: Set) {
        let unused = self.literals() & sheet.open & !named & !sheet.reading.explained();
        let in_query = matches!(self.clause.verb, "search" | "find")
            && self.clause.content & sheet.open & !self.literals() & !self.clause.with("search") != 0;
        let is_date = |place: &usize| matches!(self.clause.tokens[*place].literal, Some(Literal::Date(_)));
        for place in places(unused) {
            let (value, token) = (1 << place, &self.clause.tokens[place]);
            let is_figure = token.quoted.is_none() && matches!(token.literal, Some(Literal::Number(_)));
            if self.names_choice(value) && self.clause.verb != "type" && self.clause.verb != "search"
                || (is_figure && in_query)
            {
                continue;
            }
            let mut named = waiting.iter().filter(|(at, _)| !sheet.has(*at) && self.accepts(*at, value));
            if let (Some((at, own)), None) = (named.next(), named.next()) {
                self.put(sheet, *at, value, own.covers, own.confidence());
                continue;
            }
            let (takers, told_by) = self.takers(sheet, value);
            let dates_to_go = places(unused).filter(|other| *other >= place && is_date(other)).count();
            match takers[..] {
                [at] if !is_figure || self.is_made_for(at, value) || self.clause.verb == "type" => {
                    self.put(sheet, at, value, told_by, BY_ELIMINATION)
                }
                [at, ..] if is_date(&place) && takers.len() == dates_to_go => {
                    self.put(sheet, at, value, 0, BY_ELIMINATION)
                }
                [_, _, ..] if self.clause.with("all") != 0 => takers
                    .into_iter()
                    .for_each(|at| self.put(sheet, at, value, self.clause.with("all"), BY_ELIMINATION)),
                [_, _, ..] if self.clause.verb == "type" => {
                    let reason = format!("The goal does not say which field takes \"{}\"", self.clause.text(value));
                    sheet.reading.doubt = Some(Doubt { reason, candidates: takers });
                }
                _ => {}
            }
        }
    }

    /// Whether an option, a switch or a button has just these words.
    fn names_choice(&self, value: Set) -> bool {
        let is_it = |label: &Label| {
            Some(fit(self.clause, value, label))
                .is_some_and(|fit| fit.is_whole() && fit.covers & self.clause.content == value & self.clause.content)
        };
        self.scene.all().filter(|at| !self.scene.element(*at).is_covered).any(|at| match self.scene.kinds[at] {
            Kind::Select => self.scene.element(at).options.iter().any(|option| is_it(&Label::new(option))),
            Kind::Toggle | Kind::Pick => self.scene.labels(at).iter().any(is_it),
            _ => false,
        })
    }

    /// Plain words that nothing has claimed, or the caller's hint, for the one field that is left.
    fn fill_leftover(&self, sheet: &mut Sheet, waiting: &[(usize, Fit)], named: Set) {
        let Self { clause, scene, memory, .. } = self;
        let is_search = matches!(clause.verb, "search" | "find");
        let is_soft = |token: &Token| {
            token.is_any(&["search", "find", "type"]) || (token.is("set") && !is_search && !token.is_capital)
        };
        let mut loose = clause.content & sheet.open & !sheet.reading.explained() & !clause.where_token(is_soft);
        let has_fills = sheet.reading.moves.iter().any(|each| each.at != usize::MAX);
        let mut value = 0;
        if is_search && !has_fills {
            // All of it is the query, but for a last part that names a choice: "lamps in stock".
            let end =
                places(clause.where_token(|token| token.is_any(&["preposition", "and"]) || token.gap == Gap::Comma))
                    .find(|at| {
                        let rest = loose & !set_of(0..*at);
                        rest != 0 && rest != loose && (self.names_choice(rest) || rest & !named == 0)
                    });
            let words = (loose | clause.with("thing") & sheet.open) & set_of(0..end.unwrap_or(clause.tokens.len()));
            value = set_of(places(loose).next().unwrap_or(0)..places(words).next_back().map_or(0, |last| last + 1))
                * Set::from(loose != 0);
        } else {
            loose &= !named;
            let chosen = self.choose(loose | sheet.open & !clause.content, Reading::default());
            loose &= !chosen
                .moves
                .iter()
                .filter(|each| !each.is_press() || clause.verb != "type")
                .fold(0, |all, each| all | each.explains);
            let told = if has_fills || memory.has_opened_form { self.covered_by(loose, scene.scenery()) } else { 0 };
            let start = places(loose & !told)
                .find(|at| !clause.tokens[*at].is_deed() || clause.tokens[*at].is_capital && *at > 0);
            if let Some(start) =
                start.filter(|_| has_fills || memory.has_opened_form || !waiting.is_empty() || clause.verb == "type")
            {
                let whole = set_of(start..=places(loose).next_back().unwrap_or(start));
                value = if clause.verb == "type" && !has_fills && whole & named == 0 {
                    whole
                } else {
                    self.run_from(start, sheet.open & !named & !told)
                };
            }
        }
        let is_named = |(at, own): &&(usize, Fit)| {
            (own.covers & clause.content != 0 || memory.text_hint.is_some() && own.is_whole())
                && (value == 0 || self.accepts(*at, value))
                && (!is_search || own.covers & value == 0)
        };
        let mut named = waiting.iter().filter(is_named);
        let target = match (named.next(), named.next()) {
            (Some((at, own)), None) => Some((*at, own.covers, own.confidence())),
            (None, _) => Some(self.takers(sheet, value))
                .and_then(|(takers, told_by)| (takers.len() == 1).then(|| (takers[0], told_by, BY_ELIMINATION))),
            _ => None,
        };
        let Some((at, named, confidence)) = target else { return };
        let given = memory
            .copied
            .as_ref()
            .filter(|_| clause.verb == "type")
            .or(memory.text_hint.as_ref().filter(|_| !has_fills || named != 0));
        match given {
            Some(text)
                if value == 0
                    || (named != 0
                        && value & self.literals() == 0
                        && !is_search
                        && memory.copied.is_none()
                        && !clause.tokens[value.trailing_zeros() as usize].is_capital) =>
            {
                sheet.reading.moves.push(Move { at, how: How::Fill(text.clone()), explains: named, confidence });
            }
            _ if value != 0 => self.put(sheet, at, value, named, confidence),
            _ => {}
        }
    }

    /// "The value of X", where the page has X beside its value; and a value that is known by its start and end.
    fn fill_from_page(&self, sheet: &mut Sheet) {
        let clause = self.clause;
        let quote_after = |role: &str| {
            places(clause.with(role) & sheet.open)
                .next_back()
                .map(|at| at + 1)
                .filter(|at| clause.tokens.get(*at).is_some_and(|it| it.quoted.is_some()))
        };
        let (how, explains) = if let Some(start) = quote_after("starts_with") {
            let end = quote_after("ends_with").map_or(0, |end| 1 << end);
            let how = How::Suggest { start: clause.text(1 << start).into(), end: clause.text(end).into() };
            (how, 1 << start | end | clause.with("starts_with") | clause.with("ends_with"))
        } else if let Some((text, key)) =
            (clause.with("value_of") & sheet.open != 0).then(|| self.stated_value(sheet.open)).flatten()
        {
            (How::Fill(text), key | clause.with("value_of"))
        } else {
            return;
        };
        sheet.open &= !explains;
        if let [at] = self.takers(sheet, 0).0[..] {
            sheet.reading.moves.push(Move { at, how, explains, confidence: BY_ELIMINATION });
        }
    }

    /// The text of the field or the stated value that a clause says to copy.
    pub fn text_to_copy(&self) -> Option<String> {
        let Self { clause, scene, open, .. } = self;
        let is_meant = |at: &usize| {
            self.is_of_named_kind(*at, *open) || best_fit(clause, clause.content, scene.labels(*at)).is_whole()
        };
        let sources: Vec<&String> =
            scene.of_kind(Kind::Field).filter(is_meant).filter_map(|at| scene.element(at).value.as_ref()).collect();
        let text = match (clause.ordinal(*open), &sources[..]) {
            (Some((_, place)), _) => sources
                .get(usize::try_from(if place < 0 { sources.len() as isize + place } else { place - 1 }).ok()?)
                .copied(),
            (None, [only]) => Some(*only),
            (None, _) => None,
        };
        // What is masked cannot be copied.
        text.cloned().or_else(|| Some(self.stated_value(*open)?.0)).filter(|text| !text.contains("••"))
    }

    /// The value in a row or a line of two parts, whose first part the clause names.
    fn stated_value(&self, open: Set) -> Option<(String, Set)> {
        let pairs = self
            .scene
            .survey
            .elements
            .iter()
            .filter_map(|element| element.name.split_once(" | ").or(element.name.split_once(": ")));
        let mut found = pairs
            .map(|(key, value)| (value, fit(self.clause, open, &Label::new(key))))
            .filter(|(value, fit)| fit.is_whole() && !value.contains(" | "));
        found.next().filter(|_| found.next().is_none()).map(|(value, fit)| (value.into(), fit.covers))
    }
}
