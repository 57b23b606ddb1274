//! Which values a field takes, and how each is written for it.

use super::{How, Reader};
use crate::clause::{Set, places};
use crate::fit::Label;
use crate::language::{Date, Literal, Token, lexicon};

/// The year and month in a calendar's title, such as "March 2031" or "2031年3月".
pub fn month_of(label: &Label) -> Option<(i32, u32)> {
    let numbers = || {
        label
            .tokens
            .iter()
            .filter_map(|token| if let Some(Literal::Number(number)) = token.literal { Some(number) } else { None })
    };
    let year = numbers().find(|number| (1900.0..2200.0).contains(number))?;
    let named = label.tokens.iter().find_map(|token| lexicon::value("months", &token.text));
    let month = named
        .or_else(|| numbers().find(|number| *number <= 12.0 && label.text.contains('月')).map(|month| month as i64))?;
    (label.tokens.len() <= 4).then_some((year as i32, month as u32))
}

impl Reader<'_> {
    fn literal(&self, value: Set) -> Option<&Literal> {
        places(value).next().filter(|_| value.count_ones() == 1).and_then(|at| self.clause.tokens[at].literal.as_ref())
    }

    fn is_date_field(&self, at: usize) -> bool {
        let element = self.scene.element(at);
        let words = format!("{} {}", element.caption, element.hints).to_lowercase();
        let is_named_so = self.scene.labels(at).iter().any(|label| label.says("date"));
        matches!(&*element.input_type, "date" | "datetime-local")
            || words.contains("yyyy")
            || words.contains("date")
            || is_named_so
    }

    pub(super) fn accepts(&self, at: usize, value: Set) -> bool {
        let element = self.scene.element(at);
        let is_date = matches!(self.literal(value), Some(Literal::Date(_) | Literal::DaysFromToday(_)));
        match (&*element.input_type, self.literal(value)) {
            _ if element.is("readonly") => is_date,
            _ if value == 0 => true,
            ("date", _) => is_date,
            ("time", literal) => matches!(literal, Some(Literal::Time(..))),
            ("email", literal) => literal == Some(&Literal::Email) || self.clause.text(value).contains(['@', '{']),
            ("datetime-local" | "month" | "week" | "color", _) => {
                self.clause.tokens[value.trailing_zeros() as usize].quoted.is_some()
            }
            (_, literal) if matches!(&*element.role, "spinbutton" | "slider") => {
                matches!(literal, Some(Literal::Number(_)))
            }
            ("tel", _) => self.clause.text(value).contains(|letter: char| letter.is_ascii_digit()),
            _ => true,
        }
    }

    /// Whether the field is for just this kind of value.
    pub(super) fn is_made_for(&self, at: usize, value: Set) -> bool {
        let element = self.scene.element(at);
        match self.literal(value) {
            Some(Literal::Date(_) | Literal::DaysFromToday(_)) => self.is_date_field(at),
            Some(Literal::Time(..)) => element.input_type == "time",
            Some(Literal::Figures) => element.input_type == "tel",
            Some(Literal::Email) => element.input_type == "email" || self.scene.says(at, "address_label"),
            Some(Literal::Number(_)) => matches!(&*element.role, "spinbutton" | "slider"),
            _ => false,
        }
    }

    /// A date without a year takes that of the goal's other dates, else the page's one year, else the next to come.
    fn full_date(&self, at: usize, literal: &Literal) -> Option<Date> {
        let (year, month, day) = self.scene.survey.today;
        let today = Date { year: Some(year), month, day };
        let date = match literal {
            Literal::Date(date) => *date,
            Literal::DaysFromToday(days) => today.plus_days(*days),
            _ => return None,
        };
        let year_of = |token: &Token| if let Some(Literal::Date(date)) = token.literal { date.year } else { None };
        let on_page = || {
            let own = self.scene.texts(at).iter().flat_map(|label| &label.tokens).find_map(year_of);
            let mut years = self
                .scene
                .all()
                .flat_map(|other| self.scene.texts(other))
                .flat_map(|label| &label.tokens)
                .filter_map(year_of);
            own.or_else(|| years.next().filter(|first| years.all(|other| other == *first)))
        };
        let coming = year + i32::from((date.month, date.day) < (month, day));
        Some(Date {
            year: date.year.or_else(|| self.clause.tokens.iter().find_map(year_of)).or_else(on_page).or(Some(coming)),
            ..date
        })
    }

    /// How to put the value into the field, and any further tokens that say how.
    pub(super) fn entry(&self, at: usize, value: Set) -> (How, Set) {
        let (clause, element) = (self.clause, self.scene.element(at));
        let (lower, upper) = (clause.with("lower_case"), clause.with("upper_case"));
        let written = clause.value_text(value);
        let is_in_words = clause.tokens[value.trailing_zeros() as usize].quoted.is_none()
            && !written.contains(|letter: char| letter.is_ascii_digit());
        let pattern =
            element.caption.to_lowercase().replace("jjjj", "yyyy").replace("aaaa", "yyyy").replace("tt", "dd");
        let date = self.literal(value).and_then(|literal| self.full_date(at, literal));
        let text = match (date, self.literal(value)) {
            (Some(date), _) if element.is("readonly") => return (How::Calendar(date), 0),
            (Some(Date { year, month, day }), _)
                if element.input_type == "date" || (pattern.contains("yyyy") && pattern.len() <= 10) =>
            {
                let pattern = if element.input_type == "date" { "yyyy-mm-dd" } else { &pattern };
                pattern
                    .replace("yyyy", &year.unwrap_or_default().to_string())
                    .replace("mm", &format!("{month:02}"))
                    .replace("dd", &format!("{day:02}"))
            }
            (_, Some(Literal::Time(hour, minute))) if element.input_type == "time" => format!("{hour:02}:{minute:02}"),
            (_, Some(Literal::Number(number))) if is_in_words || self.is_made_for(at, value) => number.to_string(),
            _ if lower != 0 => written.to_lowercase(),
            _ if upper != 0 => written.to_uppercase(),
            _ => written.into(),
        };
        let is_so = element.value.as_ref() == Some(&text) && !self.scene.is_search_box(at);
        (if is_so { How::Leave } else { How::Fill(text) }, lower | upper)
    }
}
