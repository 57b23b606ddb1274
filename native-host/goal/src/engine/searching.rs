//! When a clause's target is not in sight: opens the tab, menu, row or form that may hold it.

use super::{Engine, Purpose, Step};
use crate::act::Act;
use crate::clause::{Clause, Set, set_of};
use crate::fit::{Fit, Label, best_fit, fit};
use crate::language::{Gap, Literal, Token};
use crate::reading::{Candidate, Reader, Reading};
use crate::scene::{CURRENT, Kind, Scene};

/// Opening a tab or a menu breaks nothing, so it needs no more reason than this.
const HARMLESS: f32 = 0.7;
/// How many things are opened with no sign that they hold the target.
const MOST_SEARCHED: usize = 12;
const MOST_SCROLLS: u32 = 3;

/// What hidden text would hold if it held the token.
fn traces(clause: &Clause, at: usize) -> Vec<String> {
    let (token, own) = (&clause.tokens[at], clause.text(1 << at).to_lowercase());
    if token.is_han() {
        let pairs = [at.checked_sub(1), Some(at)]
            .into_iter()
            .flatten()
            .filter(|first| clause.tokens.get(first + 1).is_some_and(Token::is_han) && clause.tokens[*first].is_han());
        return pairs.map(|first| clause.text(set_of([first, first + 1])).into()).collect();
    }
    let stem = Some(token.stem.trim_end_matches('i'))
        .filter(|stem| own.starts_with(stem) && stem.len() > 3 && token.literal.is_none());
    vec![stem.map_or(own.clone(), Into::into)]
}

impl Engine {
    /// The words to look for in the hidden parts of the page.
    pub fn words(&self) -> Vec<String> {
        let all = self
            .clauses
            .iter()
            .flat_map(|clause| crate::clause::places(clause.content).flat_map(|at| traces(clause, at)));
        let mut words: Vec<String> = all.filter(|word| word.len() < 100).collect();
        words.sort();
        words.dedup();
        words
    }

    /// Queues a step that may bring the target into sight. False if there is none left to try.
    pub(super) fn search(&mut self, reader: &Reader, reading: &Reading) -> bool {
        let Reader { clause, scene, .. } = reader;
        let edits: Vec<_> = reading.moves.iter().filter(|each| !each.is_press()).cloned().collect();
        let told = self.telling_opener(reader, reading);
        // What goes into a form does nothing until the form is ended, and may bring up the rest.
        let is_in_form = |at: &usize| {
            scene.form(*at).is_some_and(|form| {
                scene.inside(form).any(|other| scene.commits(other) || scene.says(other, "next_step"))
                    && told.as_ref().is_none_or(|(opener, _)| scene.inside(form).contains(&opener.at))
            })
        };
        let places: Vec<usize> = edits
            .iter()
            .map(|each| each.at)
            .filter(|at| scene.kinds.get(*at).is_some_and(|kind| *kind != Kind::Press))
            .collect();
        let is_weighty = (places.len() > 1 || edits.iter().any(|each| each.confidence > 0.8))
            && (clause.verb == "search" || places.iter().all(|at| !scene.is_search_box(*at)));
        if reading.doubt.is_none()
            && reading.contradicted == 0
            && !places.is_empty()
            && places.iter().all(is_in_form)
            && (is_weighty || self.memory.has_opened_form)
            && reading.explained() & self.progress.open != 0
        {
            self.enqueue(scene, clause, &edits);
            return true;
        }
        let opening = |(opener, explains): (Candidate, Set), purpose| (opener.at, purpose, explains);
        // A button that the clause names here is better than a guess at another tab.
        let is_better = |(opener, _): &(Candidate, Set)| {
            opener.own.is_whole() && told.as_ref().is_some_and(|(tab, _)| scene.is_navigation(tab.at))
        };
        let told = if self.form_opener(reader, reading).as_ref().is_some_and(is_better) { None } else { told };
        let found = told
            .map(|it| opening(it, Purpose::Searching))
            .or_else(|| {
                self.next_step_button(scene)
                    .filter(|_| self.memory.has_edited && reading.doubt.is_none())
                    .map(|at| (at, Purpose::NextStep, 0))
            })
            .or_else(|| self.row_menu(reader).map(|it| opening(it, Purpose::Searching)))
            .or_else(|| self.form_opener(reader, reading).map(|it| opening(it, Purpose::OpeningForm)))
            .or_else(|| self.next_page(reader, reading).map(|at| (at, Purpose::Searching, 0)))
            .or_else(|| self.untold_opener(reader, reading).map(|it| opening(it, Purpose::Searching)));
        let step = match found {
            Some((at, purpose, explains)) => {
                let (element, index) = (scene.element(at), scene.element(at).index);
                self.progress.searched.insert(index);
                let row: Vec<String> = scene.row_texts(at).take(2).map(|label| label.text.clone()).collect();
                self.memory.has_named_row |= !row.is_empty() && explains != 0 && scene.has_twins(at);
                self.memory.topic = if row.is_empty() { std::mem::take(&mut self.memory.topic) } else { row };
                if scene.is_navigation(at) || element.is("collapsed") && scene.row(at).is_none() {
                    self.memory.excused |=
                        best_fit(clause, clause.content, scene.labels(at)).covers & !clause.where_token(Token::is_deed);
                }
                let is_submenu = element.role == "menuitem" && !element.is_floating && element.is("haspopup");
                Step {
                    act: if is_submenu { Act::Hover { index } } else { Act::Click { index } },
                    purpose,
                    explains,
                    confidence: HARMLESS,
                }
            }
            None if reading.doubt.is_some() => return false,
            None => {
                let is_blocked =
                    scene.survey.elements.iter().any(|element| element.is_covered) && !self.memory.has_opened_form;
                let act = if is_blocked && !std::mem::replace(&mut self.progress.has_cleared_overlay, true) {
                    Act::ClearOverlay
                } else if scene.survey.has_more && self.progress.retries < MOST_SCROLLS {
                    self.progress.retries += 1;
                    Act::Scroll { is_down: true }
                } else {
                    return false;
                };
                Step { act, purpose: Purpose::Aiding, explains: 0, confidence: HARMLESS }
            }
        };
        self.progress.queue.push_back(step);
        true
    }

    fn unopened(&self, scene: &Scene) -> Vec<usize> {
        let is_shut = |at: &usize| {
            let element = scene.element(*at);
            !self.progress.searched.contains(&element.index)
                && !["expanded", "selected", "current", "disabled"].iter().any(|state| element.is(state))
        };
        // A form that was opened for this clause is not walked away from.
        let form = self.form_in_hand(scene).filter(|_| self.memory.has_opened_form || self.memory.has_edited);
        scene
            .of_kind(Kind::Press)
            .filter(|at| form.as_ref().is_none_or(|form| form.contains(at)))
            .filter(is_shut)
            .filter(|_| self.progress.searched.len() < MOST_SEARCHED)
            .collect()
    }

    /// Of like openers in many rows, the one in the row that the clause names. It uses up the words that name the row.
    fn in_named_row(&self, reader: &Reader, openers: &[usize]) -> Option<(Candidate, Set)> {
        let Reader { clause, scene, open, .. } = reader;
        let candidate = |at: usize| {
            let own = best_fit(clause, *open, scene.labels(at));
            reader.candidate_within(
                at,
                None,
                own,
                if clause.verb == "set" { !clause.destination() & clause.everything() } else { clause.everything() },
            )
        };
        let best = openers.iter().map(|at| candidate(*at)).rev().max_by_key(|it| it.score)?;
        let twins = scene
            .of_kind(Kind::Press)
            .filter(|at| scene.are_twins(*at, best.at) || (scene.says(*at, "more") && scene.says(best.at, "more")));
        let mut rivals: Vec<Candidate> = twins.map(candidate).collect();
        if rivals.len() == 1 {
            return Some((best, 0));
        }
        let top = rivals.iter().map(|it| it.score).max()?;
        rivals.retain(|it| it.score == top);
        let (mut chosen, told_by) = reader.single_out(rivals, *open, &mut Reading::default())?;
        let chosen = chosen
            .pop()
            .filter(|it| chosen.is_empty() && !self.progress.searched.contains(&scene.element(it.at).index))?;
        let names_row = chosen.context | chosen.own.covers & !clause.where_token(Token::is_deed) | told_by;
        // The "2031" of "Summer 2031" is not the row's year.
        let other_names = clause.where_token(|token| token.is_capital) & clause.content & !names_row & !1;
        let names_row = names_row & !(other_names << 1 & clause.where_token(|token| token.literal.is_some()));
        (reader.contradicted(&chosen) & !told_by & clause.where_token(|token| !token.is_capital) & chosen.context == 0)
            .then_some((chosen, names_row))
    }

    /// The opener whose hidden part, or whose own name, has most of the unexplained words.
    fn telling_opener(&self, reader: &Reader, reading: &Reading) -> Option<(Candidate, Set)> {
        let Reader { clause, scene, open, .. } = reader;
        let wanted = clause.content & open;
        let missing = if reading.moves.is_empty() { wanted } else { reading.left };
        let told = |at: usize| {
            let hidden = scene.element(at).conceals.as_ref()?;
            let held = set_of(
                crate::clause::places(wanted)
                    .filter(|place| traces(clause, *place).iter().any(|word| hidden.contains(word))),
            );
            let named = best_fit(clause, *open, scene.labels(at)).covers & wanted;
            ((held | named) & missing != 0 && (held != 0 || reading.doubt.is_none()))
                .then_some(2 * (held | named).count_ones() + u32::from(held != 0))
        };
        let mut ranked: Vec<(u32, usize)> =
            self.unopened(scene).into_iter().filter_map(|at| Some((told(at)?, at))).collect();
        ranked.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
        let mut tiers = ranked.chunk_by(|a, b| a.0 == b.0);
        let (opener, explains) =
            tiers.find_map(|tier| self.in_named_row(reader, &tier.iter().map(|(_, at)| *at).collect::<Vec<_>>()))?;
        // The name of a dropdown is said for the option's sake, and may be out of sight once that shows.
        let named = if scene.element(opener.at).role == "combobox"
            || opener.own.is_whole() && scene.element(opener.at).role != "tab"
        {
            opener.own.covers
        } else {
            0
        };
        let hidden = scene.element(opener.at).conceals.clone().unwrap_or_default();
        let held = set_of(
            crate::clause::places(named | explains)
                .filter(|place| traces(clause, *place).iter().any(|word| hidden.contains(word))),
        );
        Some((opener, (explains | named) & !held))
    }

    /// A button that the clause names and that brings up a form for the rest of its words.
    fn form_opener(&self, reader: &Reader, reading: &Reading) -> Option<(Candidate, Set)> {
        let Reader { clause, scene, open, .. } = reader;
        let verbs = || clause.tokens.iter().filter(|token| !token.is_filler() && !token.is("then")).take(1);
        let wants_new = verbs().any(|verb| verb.is("opens_blank") || verb.is("creates") && verb.is("commit"));
        let has_values = clause.where_token(|token| token.quoted.is_some() || token.literal.is_some()) & open != 0;
        // "Decline it with the reason X" and "rate it, saying X" expect to be asked for X.
        let is_remark = |at: usize| {
            at > 1
                && clause.tokens[at].quoted.is_some()
                && reading.left >> at & 1 == 1
                && clause.tokens[at.saturating_sub(3)..at].iter().any(|it| it.is_any(&["saying", "type", "remark"]))
        };
        let has_remark = (0..clause.tokens.len()).any(is_remark);
        let has_date = crate::clause::places(reading.left)
            .any(|at| matches!(clause.tokens[at].literal, Some(Literal::Date(_) | Literal::Email)));
        // Once a row has been picked out, the goal is about something that exists.
        let is_rowless = self.memory.topic.is_empty() || clause.content & !open == 0;
        let opens_form = |at: &usize| {
            let own = best_fit(clause, *open, scene.labels(*at));
            let is_alone = || {
                scene.all().filter(|other| scene.are_twins(*at, *other)).count() == 1
                    && scene.row(*at).is_none_or(|row| scene.inside(row).len() == 1)
            };
            let is_in_form = scene.form(*at).is_some_and(|form| {
                (scene.inside(form).start..*at).any(|other| {
                    scene.kinds[other] == Kind::Field
                        && !scene.says(other, "search")
                        && !scene.says(other, "creates")
                        && scene.row(other).is_none()
                })
            }) && scene.commits(*at);
            let begins = |role| {
                scene
                    .labels(*at)
                    .iter()
                    .any(|label| label.tokens.iter().any(|it| it.is(role)) && label.tokens.len() <= 6)
            };
            let is_editing = begins("edits")
                && !begins("saves")
                && (own.covers != 0 || begins("edits_any") && (clause.verb == "set" || clause.with("edits") != 0))
                && !own.has_other_deed
                || (own.covers == 0
                    && clause.verb == "set"
                    && begins("edits_any")
                    && scene.labels(*at)[0].tokens.len() == 1);
            let is_named = own.covers & (clause.content | clause.with("thing")) != 0
                && own.recall >= 0.5
                && (own.is_whole() || has_values || clause.with("creates") != 0);
            let is_implied = begins("opens_blank")
                && has_values
                && verbs().any(|verb| {
                    verb.is("creates") || verb.is("commit") && !verb.is_any(&["set", "search", "find", "saves"])
                });
            let is_creating = begins("creates")
                && (is_named || is_implied)
                && is_alone()
                && !scene.says(*at, "destination")
                && is_rowless;
            let is_deed = scene.labels(*at).first().and_then(|label| label.tokens.first()).is_some_and(Token::is_deed);
            // "Add to album" has yet to ask which album.
            let names = reading.left
                & clause.where_token(|token| token.is_capital || token.quoted.is_some() || token.literal.is_some());
            let lacks_which = scene.element(*at).role == "menuitem"
                && scene.says(*at, "destination")
                && (names << 1 | names << 2) & own.covers != 0;
            let promises_more =
                scene.element(*at).name.ends_with(['…']) || scene.element(*at).name.ends_with("...") || lacks_which;
            let asks_for_text = own.is_whole()
                && (has_remark || promises_more || has_date && is_deed && is_alone())
                && !begins("saves")
                && !scene.is_navigation(*at);
            (is_editing && !wants_new
                || is_creating
                || asks_for_text
                || (scene.element(*at).is("haspopup") && own.is_whole()))
                && !is_in_form
                && !scene.element(*at).submits
        };
        let openers: Vec<usize> = self.unopened(scene).into_iter().filter(opens_form).collect();
        let (opener, names_row) = self.in_named_row(reader, &openers)?;
        let explains = opener.own.covers
            | if names_row == 0 {
                opener.context & !clause.where_token(|token| token.literal.is_some())
            } else {
                names_row
            };
        let is_named = explains & clause.content & !clause.with("set") != 0
            || opener.own.is_whole()
            || scene.says(opener.at, "opens_blank");
        let explains = if scene.says(opener.at, "opens_blank") { opener.own.covers } else { explains };
        let has_more_to_say = clause.content & open & !explains != 0 || self.memory.text_hint.is_some();
        // "Change due date" names the field that it opens too.
        let kept = opener.own.covers
            & (!clause.where_token(|token| token.is_deed() || token.is("set"))
                * Set::from(scene.says(opener.at, "edits")));
        (is_named && has_more_to_say && !self.memory.has_opened_form && reading.list_length.is_none())
            .then_some((opener, explains & !kept))
    }

    /// Turns the page of a list that the wanted place, or name, is not on.
    fn next_page(&mut self, reader: &Reader, reading: &Reading) -> Option<usize> {
        let scene = reader.scene;
        let is_next = |at: &usize| {
            let element = scene.element(*at);
            let is_word = scene
                .labels(*at)
                .first()
                .is_some_and(|label| !label.tokens.is_empty() && label.tokens.iter().all(|it| it.is("next_page")))
                && (element.role == "link" || scene.form(*at).is_none());
            (is_word || matches!(&*element.name, ">" | "›" | "»" | "→"))
                && !element.is("disabled")
                && !scene.has_class(*at, &["disabled"])
        };
        let has_absent_name = reading.doubt.is_none()
            && crate::clause::places(reading.left).any(|at| at > 0 && reader.clause.tokens[at].is_capital);
        let at = scene
            .of_kind(Kind::Press)
            .find(is_next)
            .filter(|_| reading.list_length.is_some() || has_absent_name && self.memory.skipped < MOST_SEARCHED)?;
        self.memory.skipped += reading.list_length.unwrap_or(1);
        Some(at)
    }

    /// The menu in the row that the clause names.
    fn row_menu(&self, reader: &Reader) -> Option<(Candidate, Set)> {
        let Reader { clause, scene, open, .. } = reader;
        let wanted = clause.content & open;
        let menus: Vec<usize> = self
            .unopened(scene)
            .into_iter()
            .filter(|at| {
                scene.row(*at).is_some()
                    && (scene.says(*at, "more")
                        || scene.element(*at).is("haspopup")
                        || scene.element(*at).is("collapsed")
                        || matches!(&*scene.element(*at).name, "⋯" | "…" | "⋮" | "..."))
            })
            .collect();
        let is_about_row =
            clause.tokens.iter().find(|token| !token.is_filler()).is_none_or(|verb| !verb.is("opens_blank"));
        // A button of the row's own that the clause names is the better way in.
        let has_own_way = |menu: usize| {
            scene.row(menu).into_iter().flat_map(|row| scene.inside(row)).any(|at| {
                let own = best_fit(clause, *open, scene.labels(at));
                scene.element(at).role == "button" && own.is_whole() && !own.is_loose
            })
        };
        self.in_named_row(reader, &menus).filter(|(it, names_row)| {
            is_about_row && !has_own_way(it.at) && (it.context | names_row) & wanted != 0 && wanted & !names_row != 0
        })
    }

    /// With no word of what they hide: the row itself, a dropdown, a section or a tab.
    fn untold_opener(&self, reader: &Reader, reading: &Reading) -> Option<(Candidate, Set)> {
        let Reader { clause, scene, open, .. } = reader;
        let unopened = self.unopened(scene);
        let wanted = clause.content & open;
        let row_title = || {
            let is_title = |at: &usize| {
                matches!(&*scene.element(*at).role, "link" | "text" | "heading" | "row")
                    && scene.item(*at).is_some()
                    && !scene.is_navigation(*at)
            };
            let named =
                unopened.iter().copied().filter(is_title).map(|at| (at, best_fit(clause, *open, scene.labels(at))));
            let named: Vec<(usize, Fit)> = named
                .filter(|(_, own)| {
                    own.covers & wanted != 0
                        && own.is_whole()
                        && own.covers & clause.where_token(Token::is_deed) != own.covers
                })
                .collect();
            // Of two names in a clause the first is the one acted on, unless it gets something: "send Ann the mail", "to Ann".
            let receives = |own: &Fit| {
                let (first, end) =
                    (own.covers.trailing_zeros() as usize, (Set::BITS - own.covers.leading_zeros()) as usize);
                first > 0 && clause.tokens[first - 1].text == "to"
                    || clause.tokens.get(end).is_some_and(|next| next.is("article") && next.gap == Gap::Space)
            };
            let (at, own) =
                named.iter().filter(|(_, own)| !receives(own)).min_by_key(|(_, own)| own.covers.trailing_zeros())?;
            let is_alone =
                named.iter().all(|(other, fit)| scene.item(*other) == scene.item(*at) || fit.covers & own.covers == 0);
            (is_alone && wanted & !own.covers != 0 && reading.doubt.is_none())
                .then(|| (reader.candidate(*at, None, *own), own.covers))
        };
        let blind = || {
            let is_settings = |at: usize| {
                scene.says(at, "settings")
                    && scene.labels(at)[0].tokens.len() <= 2
                    && !scene.has_twins(at)
                    && !scene.commits(at)
            };
            let is_place = |at: &usize| scene.is_navigation(*at) || is_settings(*at);
            let rank = |at: &usize| {
                let (element, own) = (scene.element(*at), best_fit(clause, *open, scene.labels(*at)));
                let named = (own.covers & (wanted | clause.with("thing"))).count_ones();
                let is_folded = element.role == "tab"
                    || element.is("collapsed")
                    || element.is("haspopup")
                    || element.role == "combobox";
                let stays = element.href.as_ref().is_none_or(|href| href.starts_with('#'));
                let may_try = (is_folded && !scene.has_twins(*at))
                    || (is_place(at)
                        && (named > 0
                            || stays
                                && !scene
                                    .labels(*at)
                                    .iter()
                                    .any(|label: &Label| label.tokens.iter().any(Token::is_deed))));
                (may_try && (is_folded || !scene.has_class(*at, CURRENT))).then_some((
                    named,
                    element.conceals.is_none(),
                    scene.says(*at, "settings") && clause.with("on") | clause.with("off") | clause.with("set") != 0,
                    element.role == "tab" || is_place(at),
                    std::cmp::Reverse(*at),
                ))
            };
            // What is known to hide none of the words may still hide their synonyms, but not a name.
            let has_name = crate::clause::places(reading.left).any(|at| clause.tokens[at].quoted.is_some())
                && clause.verb == "click";
            let at = unopened
                .iter()
                .filter(|at| !has_name || scene.element(**at).conceals.is_none())
                .filter_map(|at| Some((rank(at)?, *at)))
                .max()?
                .1;
            let named = scene
                .labels(at)
                .first()
                .map(|label| fit(clause, *open, label))
                .filter(|_| scene.element(at).role == "combobox");
            (reading.doubt.is_none()
                && wanted != 0
                && (!self.memory.has_edited || scene.element(at).role == "combobox"))
                .then(|| (reader.candidate(at, None, Fit::default()), named.map_or(0, |fit| fit.covers)))
        };
        row_title().or_else(blind)
    }
}
