//! Finds the options, switches and buttons that a clause names, by label, row, ordinal and negation.

use super::{Doubt, How, Move, Reader, Reading};
use crate::clause::{KINDS, Set, places};
use crate::fit::{Fit, Label, best_fit, fit};
use crate::language::Token;
use crate::scene::{CURRENT, Kind, Scene};

pub(super) const LEAST_RECALL: f32 = 0.5;
/// For a thing that is known only by its kind or its place.
pub(super) const UNNAMED_CONFIDENCE: f32 = 0.8;

#[derive(Clone, Debug)]
pub struct Candidate {
    pub at: usize,
    /// For a dropdown, the option.
    option: Option<String>,
    pub own: Fit,
    /// The tokens that its row, its group and its dropdown's name explain.
    pub context: Set,
    pub score: i32,
}

pub(super) fn best_of(mut all: Vec<Candidate>) -> Vec<Candidate> {
    let best = all.iter().map(|it| it.score).max();
    all.retain(|it| Some(it.score) == best);
    all
}

/// Whether it is a tab or a section that shows already.
fn is_open(scene: &Scene, at: usize) -> bool {
    let element = scene.element(at);
    element.role == "tab" && element.is("selected")
        || element.is("expanded")
        || element.is("current")
        || scene.has_class(at, CURRENT) && scene.is_navigation(at)
}

impl Reader<'_> {
    /// Scores an element whose own label fits so.
    pub fn candidate(&self, at: usize, option: Option<String>, own: Fit) -> Candidate {
        self.candidate_within(at, option, own, self.clause.everything())
    }

    pub fn candidate_within(&self, at: usize, option: Option<String>, own: Fit, within: Set) -> Candidate {
        let Self { clause, scene, memory: _, .. } = self;
        let counted = clause.ordinal(self.open).map_or(0, |(set, _)| clause.counted(set))
            & clause.where_token(|token| !token.is_capital);
        let within = within & !own.covers & !clause.negated & !counted;
        let (mut row, mut is_row_whole) = (0, false);
        let field_labels = scene.labels(at).iter().filter(|_| option.is_some());
        for fit in scene.row_texts(at).chain(field_labels).map(|label| fit(clause, within, label)) {
            row |= fit.covers;
            is_row_whole |= fit.is_whole() && fit.covers & clause.content != 0;
        }
        // Two Chinese letters of a long line are too often the same by chance.
        let is_chance = |label: &Label, fit: &Fit| fit.recall < 0.34 && label.tokens.iter().any(Token::is_han);
        let around = scene.surroundings(at).into_iter().map(|label| (label, fit(clause, within & !row, label)));
        let around = around.filter(|(label, fit)| !is_chance(label, fit)).fold(0, |all, (_, fit)| all | fit.covers);
        let count = |set: Set| (set & clause.content).count_ones() as i32;

        let score = 40 * count(own.covers | row) + 20 * count(around)
            - 60 * count(self.covered_by(clause.negated & !own.covers, scene.row_texts(at)))
            + 3 * i32::from(option.is_some() && !matches!(clause.verb, "click" | "open"))
            + 10 * i32::from(self.is_of_named_kind(at, within))
            + 9 * i32::from(is_row_whole)
            + 9 * i32::from(self.is_in_topic(at) || self.is_in_hand(at))
            + own.merit()
            + i32::from(own.covers & !clause.content & !clause.where_token(|token| token.is_filler()) != 0)
            + 2 * i32::from(
                scene.kinds[at] == Kind::Press && scene.element(at).role == "button" && clause.verb.is_empty(),
            );
        let is_title = matches!(&*scene.element(at).role, "link" | "text" | "heading") && scene.item(at).is_some();
        let name = if is_title {
            row | own.covers
        } else if scene.row(at).is_some() {
            row
        } else {
            0
        };
        Candidate { at, option, own, context: row | around | clause.classifiers(name & clause.content), score }
    }

    /// The words that rows like the chosen one have and it lacks: "annual", for the row of an unpaid leave.
    pub fn contradicted(&self, chosen: &Candidate) -> Set {
        let Self { clause, scene, .. } = self;
        let own = chosen.own.covers | self.covered_by(clause.everything(), scene.row_texts(chosen.at));
        let twins = scene.all().filter(|other| *other != chosen.at && scene.are_twins(*other, chosen.at));
        let elsewhere =
            self.covered_by(clause.content & !own & !clause.negated, twins.flat_map(|other| scene.row_texts(other)));
        let general = scene.scenery().chain(scene.surroundings(chosen.at)).map(|label| fit(clause, elsewhere, label));
        general.filter(|fit| !fit.is_loose).fold(elsewhere, |rest, fit| rest & !fit.covers)
    }

    pub(super) fn candidates(&self, open: Set) -> Vec<Candidate> {
        let Self { clause, scene, memory, .. } = self;
        let is_pointing = matches!(clause.verb, "click" | "open" | "select" | "hover" | "find");
        let mut found = Vec::new();
        for at in scene.all().filter(|at| !scene.element(*at).is_covered) {
            let (element, kind) = (scene.element(at), scene.kinds[at]);
            let open = if kind == Kind::Toggle { open } else { open & !clause.negated & !clause.former };
            // What a dropdown of the page's own shows is an option too: the one that is chosen already.
            let shown = element.value.iter().filter(|_| kind == Kind::Press && element.role == "combobox");
            for option in element.options.iter().chain(shown).filter(|_| clause.verb != "open" || kind == Kind::Select)
            {
                let own = fit(clause, open, &Label::new(option));
                if own.covers & clause.content != 0 && own.recall >= LEAST_RECALL {
                    found.push(self.candidate(at, Some(option.clone()), own));
                }
            }
            let is_pointed_field = kind == Kind::Field && matches!(clause.verb, "focus" | "click");
            if !(is_pointed_field || matches!(kind, Kind::Toggle | Kind::Pick | Kind::Press)) {
                continue;
            }
            let own = best_fit(clause, open, scene.labels(at));
            let own = if kind == Kind::Toggle { self.with_opposite(at, open, own) } else { own };
            let named = (own.covers & clause.content).count_ones();
            let is_title = is_pointing && matches!(&*element.role, "link" | "text" | "row" | "heading" | "treeitem");
            let suffices = own.recall >= LEAST_RECALL
                || (named >= 2 && kind != Kind::Press)
                || (named >= 1 && (is_title || kind == Kind::Toggle));
            let only_fills = own.covers
                & !clause.where_token(|token| {
                    token.is_filler() && !token.is_capital || element.name.is_empty() && token.is_any(KINDS)
                })
                == 0;
            // "Queue it" and "Add to queue".
            let is_verbed = clause.verb.is_empty()
                && own.covers >> clause.content.trailing_zeros().min(127) & 1 == 1
                && scene.labels(at).iter().any(|label| label.tokens.first().is_some_and(|it| it.is("set")));
            if only_fills
                || !suffices
                || (kind == Kind::Field && own.is_loose)
                || (own.has_other_deed && kind == Kind::Press && !is_title && !is_verbed)
            {
                continue;
            }
            let candidate = self.candidate(at, None, own);
            let names_its_row = candidate.context & clause.content & open != 0;
            if named > 0 || (own.is_whole() && (names_its_row || clause.content & open == 0 && own.covers & 1 == 0)) {
                found.push(candidate);
            }
        }
        // Once the clause has begun in one row or form, the like controls of other rows are not meant.
        let begun_at = memory.form_anchor.filter(|_| memory.has_edited).and_then(|index| scene.find(index));
        let is_astray = |at: usize| {
            let is_other_row =
                memory.has_named_row && !self.is_in_topic(at) && scene.row(at).is_some() && scene.has_twins(at);
            is_other_row || scene.kinds[at] == Kind::Press && begun_at.is_some_and(|edit| !self.cohere(at, edit))
        };
        // The "lunch" of a page about lunches does not choose "Packed lunch".
        let general = self.covered_by(open, scene.scenery()) | memory.excused;
        let is_chance = |it: &Candidate| {
            !it.own.is_whole()
                && (it.option.is_some() || scene.kinds[it.at] == Kind::Pick)
                && it.own.covers & clause.content & !general == 0
        };
        found.retain(|it| !is_astray(it.at) && !is_chance(it));
        found
    }

    fn is_in_topic(&self, at: usize) -> bool {
        !self.memory.topic.is_empty()
            && self.memory.topic.iter().all(|text| self.scene.row_texts(at).any(|label| label.text == *text))
    }

    /// Whether a press and an edit can be parts of one deed. A row's button goes only with its row's controls.
    fn cohere(&self, press: usize, edit: usize) -> bool {
        let scene = self.scene;
        match scene.row(press) {
            _ if edit >= scene.kinds.len() => true,
            Some(row) if scene.has_twins(press) => scene.inside(row).contains(&edit),
            _ => self.clause.verb == "click" || !scene.is_navigation(press) || is_open(scene, press),
        }
    }

    /// Adds the moves that explain most of `open`, one after another.
    pub(super) fn choose(&self, mut open: Set, mut reading: Reading) -> Reading {
        let Self { clause, scene, .. } = self;
        let mut candidates = self.candidates(open);
        if let Some(moves) = self.whole_group(open, &candidates) {
            open &= !moves.iter().fold(0, |all, each| all | each.explains);
            reading.moves.extend(moves);
        }
        loop {
            let is_taken = |it: &Candidate, each: &Move| {
                let is_single = it.option.is_none() || !scene.element(it.at).is("multiple");
                let is_press = scene.kinds[it.at] == Kind::Press && it.option.is_none();
                let clashes = match (each.is_press(), is_press) {
                    (true, true) => true,
                    (true, false) => !self.cohere(each.at, it.at),
                    (false, true) => scene.kinds.get(each.at) != Some(&Kind::Press) && !self.cohere(it.at, each.at),
                    (false, false) => false,
                };
                (each.at == it.at && is_single) || clashes
            };
            let is_new = |it: &Candidate| {
                let telling =
                    if it.own.covers & clause.content == 0 { it.own.covers } else { it.own.covers & clause.content };
                (telling & open).count_ones() * 2 > telling.count_ones()
                    || (telling & open != 0 && it.own.is_whole() && scene.kinds[it.at] != Kind::Press)
            };
            candidates.retain(|it| is_new(it) && !reading.moves.iter().any(|each| is_taken(it, each)));
            let Some(best) = candidates.iter().rev().max_by_key(|it| it.score).cloned() else { break };
            let rivals = candidates.iter().filter(|it| it.score == best.score && it.own.covers & best.own.covers != 0);
            match self.single_out(self.of_first_name(rivals.cloned().collect()), open & !best.own.covers, &mut reading)
            {
                Some((chosen, told_by)) => chosen.iter().for_each(|it| self.add_move(it, told_by, &mut reading)),
                None => return reading,
            }
            open &= !reading.explained();
        }
        self.add_further_rows(open, &mut reading);
        if reading.moves.is_empty() || clause.ordinal(open).is_some() {
            self.choose_unnamed(open, &mut reading);
        }
        reading
    }

    pub(super) fn add_move(&self, chosen: &Candidate, told_by: Set, reading: &mut Reading) {
        let Self { clause, scene, .. } = self;
        let (at, element) = (chosen.at, scene.element(chosen.at));
        let contradicted = self.contradicted(chosen) & !told_by & !reading.explained();
        reading.contradicted |= contradicted;
        let explains = (chosen.own.covers | chosen.context | told_by) & !contradicted;
        let confidence = if chosen.own.covers == 0 { UNNAMED_CONFIDENCE } else { chosen.own.confidence() };
        let how = match (&chosen.option, scene.kinds[at]) {
            (Some(option), _) if element.is("multiple") => {
                if let Some(Move { how: How::Fill(list), explains: all, .. }) =
                    reading.moves.iter_mut().find(|each| each.at == at)
                {
                    *all |= explains;
                    return *list += &format!("\n{option}");
                }
                How::Fill(option.clone())
            }
            (Some(option), _) if element.value.as_ref() == Some(option) => How::Leave,
            (Some(option), _) => How::Fill(option.clone()),
            _ if clause.verb == "hover" => How::Hover,
            (_, Kind::Toggle) if clause.verb == "click" => How::Pick,
            (_, Kind::Toggle) => {
                let (is_on, said) = self.polarity(chosen.own.covers);
                // "Turn off sound" with a switch named "Mute sound" asks for that switch to be on.
                let label_negates = scene
                    .labels(at)
                    .first()
                    .and_then(|label| label.tokens.first())
                    .is_some_and(|first| first.is("off"));
                let is_on = if label_negates {
                    clause.with("off") != 0 || clause.with("on") & !chosen.own.covers == 0
                } else {
                    is_on
                };
                let is_on = is_on != chosen.own.is_opposite;
                let ticked = clause.with("ticked") * Set::from(is_on);
                return reading.moves.push(self.toggle(at, is_on, explains | said | ticked, confidence));
            }
            (_, Kind::Pick)
                if element.is("checked")
                    || (element.is("selected") && !element.is_floating && element.role != "option") =>
            {
                How::Leave
            }
            (_, Kind::Pick) => How::Pick,
            _ if clause.verb != "click"
                && (element.is("pressed") || self.is_done_already(chosen))
                && clause.with("off") & !chosen.own.covers == 0 =>
            {
                How::Leave
            }
            _ if is_open(scene, at) && clause.verb != "click" => How::Leave,
            _ => How::Press,
        };
        if element.is("disabled") && how != How::Leave && how != How::Press {
            reading.doubt = Some(Doubt { reason: format!("\"{}\" is disabled", element.name), candidates: vec![at] });
        }
        reading.moves.push(Move { at, how, explains, confidence });
    }

    /// A button that says "Following" or "已续借" would take back what "follow" or "续借" asks for.
    fn is_done_already(&self, chosen: &Candidate) -> bool {
        let first = self.scene.labels(chosen.at).first().and_then(|label| label.tokens.first());
        let is_unsaid = |word: &str| places(chosen.own.covers).all(|at| self.clause.tokens[at].text != word);
        let is_button = self.scene.element(chosen.at).role == "button";
        first.is_some_and(|first| {
            is_button
                && is_unsaid(&first.text)
                && (first.text == "已"
                    || (first.is_deed() && (first.text.ends_with("ed") || first.text.ends_with("ing"))))
        })
    }
}
