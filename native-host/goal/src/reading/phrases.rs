//! Where in a clause a value begins and ends, and whether it is one.

use super::Reader;
use crate::clause::{KINDS, Set, places, set_of};
use crate::language::{Gap, Literal};

/// What may stand between a field's name and its value.
const LEADS: &[&str] = &["filler", "preposition", "naming", "saying", "field", "textarea", "slider", "set", "type"];

impl Reader<'_> {
    /// Tokens that are values whatever stands around them.
    pub(super) fn literals(&self) -> Set {
        self.clause.where_token(|token| {
            token.quoted.is_some() || token.literal.as_ref().is_some_and(|it| !matches!(it, Literal::Ordinal(_)))
        })
    }

    /// The tokens that may say which row a field is in: all but those after its last "to".
    pub(super) fn before_value(&self, named: Set) -> Set {
        let after = places(named).next_back().unwrap_or(0);
        let lead = places(self.clause.where_token(|token| matches!(&*token.text, "to" | "as" | "为" | "成")))
            .rfind(|at| *at > after);
        set_of(0..lead.unwrap_or(after))
    }

    /// The value that stands right after a field's name, or else right before it.
    pub(super) fn value_beside(&self, at: usize, named: Set, open: Set) -> Option<Set> {
        let tokens = &self.clause.tokens;
        let (first, last) = (places(named).next()?, places(named).next_back()?);
        let is_open = |place: &usize| open >> place & 1 == 1;
        let is_lead = |place: &usize| {
            let is_word =
                tokens[*place].is_any(LEADS) && (self.clause.content >> place & 1 == 0 || !tokens[*place].is_capital);
            (is_word
                || self.open >> place & 1 == 0
                || (!is_open(place) && tokens[*place].literal.is_none() && self.before_value(named) >> place & 1 == 1))
                && !tokens[*place].is("and")
        };
        let start = (last + 1..tokens.len())
            .take_while(|place| tokens[*place].gap < Gap::Comma)
            .find(|place| !is_lead(place) || self.opens_message(*place));
        let after = start.filter(is_open).map(|start| self.run_from(start, open)).filter(|value| *value != 0);
        let end = (0..first)
            .rev()
            .take_while(|place| tokens[place + 1].gap < Gap::Comma)
            .find(|place| !is_lead(place))
            .filter(is_open);
        let before = end
            .filter(|end| self.literals() >> end & 1 == 1 || (self.clause.verb == "type" && end + 1 < first))
            .map(|end| {
                let start = if self.literals() >> end & 1 == 1 {
                    end
                } else {
                    (0..=end)
                        .rev()
                        .take_while(|place| {
                            is_open(place)
                                && !tokens[*place].is_any(&["type", "and", "then"])
                                && (*place == end || tokens[place + 1].gap < Gap::Comma)
                        })
                        .last()
                        .unwrap_or(end)
                };
                set_of(start..=end)
            });
        // In "X into the name and Y into the town", a value comes before its field.
        let is_led_in = first > 0
            && (end.map_or(0, |end| end + 1)..first)
                .any(|place| matches!(&*tokens[place].text, "in" | "into" | "as" | "for"));
        let is_literal = |value: &Set| value & self.literals() == *value;
        let ordered = if is_led_in
            && before.is_some()
            && !after.is_some_and(|it| is_literal(&it) && !before.is_some_and(|it| is_literal(&it)))
        {
            [before, after]
        } else {
            [after, before]
        };
        ordered.into_iter().flatten().find(|value| self.accepts(at, *value) && self.is_spelled_out(at, *value, named))
    }

    /// A value that begins at this token: one in quotes or figures, a name in capitals, or words up to a break.
    pub(super) fn run_from(&self, start: usize, open: Set) -> Set {
        let tokens = &self.clause.tokens;
        let first = &tokens[start];
        let is_alone =
            tokens.get(start + 1).is_none_or(|next| next.gap > Gap::Joined && !next.is_capital || next.is_han());
        if first.quoted.is_some() || (first.literal.is_some() && is_alone) {
            return 1 << start;
        }
        let is_message = self.opens_message(start);
        let is_name = first.is_capital || first.literal.is_some();
        let goes_on = |at: &usize| {
            let (token, next) = (&tokens[*at], tokens.get(at + 1));
            let joins_names =
                matches!(&*token.text, "of" | "de" | "van" | "von" | "the") && next.is_some_and(|next| next.is_capital);
            let is_break = token.is_any(&["preposition", "and", "then"])
                || (token.is_han() && (token.is("filler") || token.is("set")));
            let is_part = token.gap == Gap::Joined && !token.is_han();
            is_message
                || (open >> at & 1 == 1 || is_part)
                    && token.gap < Gap::Colon
                    && token.quoted.is_none()
                    && (is_part
                        || joins_names
                        || (!is_break && (!is_name || token.is_capital || token.is_han() || !token.is_filler())))
        };
        set_of(start..start + 1 + (start + 1..tokens.len()).take_while(goes_on).count())
    }

    pub(super) fn opens_message(&self, at: usize) -> bool {
        let tokens = &self.clause.tokens;
        at > 0
            && tokens[at - 1].is("saying")
            && tokens[at - 1].text != "with"
            && (tokens[at].opens_phrase || !tokens[at].is("saying"))
    }

    /// Whether plain words are a text to type, and do not describe one, as "the total" and "something nicer" do.
    pub(super) fn is_spelled_out(&self, at: usize, value: Set, named: Set) -> bool {
        let (clause, start) = (self.clause, value.trailing_zeros() as usize);
        let (first, before) = (&clause.tokens[start], start.checked_sub(1).map(|at| &clause.tokens[at]));
        let is_query = matches!(clause.verb, "search" | "find") && self.scene.is_search_box(at);
        let is_name = first.is_capital && start > 0
            || first.text.contains(|letter: char| letter.is_ascii_digit()) && clause.ordinal(1 << start).is_none();
        let is_led = before.is_some_and(|before| {
            let leads = before.is_any(&["assigns", "naming", "saying", "type", "search", "find"])
                || before.is("set") && (before.is_han() || before.is("creates") && before.is("commit") && named != 0);
            (leads || first.gap == Gap::Colon || named >> (start - 1) & 1 == 1)
                && (!before.is("article") || before.is("assigns") && start > 1 && named >> (start - 2) & 1 == 1)
        });
        // What stands before 改成 is the name of a field.
        let is_subject = first.is_han()
            && places(value)
                .next_back()
                .and_then(|last| clause.tokens.get(last + 1))
                .is_some_and(|next| next.is("set") && next.gap == Gap::Joined);
        let is_vague = is_subject || first.is("vague") || places(value).all(|at| clause.tokens[at].is_any(KINDS));
        self.literals() >> start & 1 == 1 || is_query || is_name || self.opens_message(start) || (is_led && !is_vague)
    }
}
