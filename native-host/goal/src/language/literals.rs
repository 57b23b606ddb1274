//! Numbers, dates, times and addresses, in figures or in words. Each becomes one token.

use super::lexicon::value;
use super::{Gap, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub year: Option<i32>,
    pub month: u32,
    pub day: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Number(f64),
    Ordinal(usize),
    Date(Date),
    DaysFromToday(u32),
    /// Hours and minutes.
    Time(u32, u32),
    Email,
    /// Groups of figures, as in a telephone number.
    Figures,
}

impl Date {
    fn new(year: Option<i64>, month: i64, day: i64) -> Option<Self> {
        let date = Self { year: year.map(|year| year as i32), month: month as u32, day: day as u32 };
        ((1..=12).contains(&month) && day >= 1 && day <= date.days_in_month().into()).then_some(date)
    }

    fn days_in_month(self) -> u32 {
        let is_leap = self.year.is_none_or(|year| year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
        match self.month {
            2 => 28 + u32::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }

    pub fn plus_days(self, days: u32) -> Self {
        (0..days).fold(self, |date, _| match (date.day < date.days_in_month(), date.month) {
            (true, _) => Self { day: date.day + 1, ..date },
            (false, 12) => Self { year: date.year.map(|year| year + 1), month: 1, day: 1 },
            (false, month) => Self { month: month + 1, day: 1, ..date },
        })
    }
}

impl Literal {
    /// A date without its year is the same as that date in any year.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Date(a), Self::Date(b)) => {
                (a.month, a.day) == (b.month, b.day) && a.year.zip(b.year).is_none_or(|(a, b)| a == b)
            }
            (Self::Email | Self::Figures, _) => false,
            _ => self == other,
        }
    }
}

/// A value and how many words spell it.
type Found<T> = Option<(T, usize)>;

/// The words from some place on, with the text that they are from.
#[derive(Clone, Copy)]
struct Words<'a> {
    source: &'a str,
    rest: &'a [Token],
}

pub fn gather(source: &str, words: Vec<Token>) -> Vec<Token> {
    let (mut tokens, mut at) = (Vec::with_capacity(words.len()), 0);
    while at < words.len() {
        let ahead = Words { source, rest: &words[at..] };
        let found = ahead
            .email()
            .or_else(|| ahead.date())
            .or_else(|| ahead.time())
            .or_else(|| ahead.grouped_figures())
            .or_else(|| ahead.quantity());
        let (mut token, mut length) = (words[at].clone(), 1);
        if let Some((literal, count)) = found {
            length = count;
            token.span.end = words[at + count - 1].span.end;
            let is_negative = source[..token.span.start]
                .strip_suffix('-')
                .is_some_and(|before| before.is_empty() || before.ends_with(' '));
            token.literal = Some(match literal {
                Literal::Number(number) if is_negative => {
                    token.span.start -= 1;
                    Literal::Number(-number)
                }
                other => other,
            });
            if count > 1 || is_negative {
                token.text = super::folded(&source[token.span.clone()]);
                token.stem.clone_from(&token.text);
            }
        }
        tokens.push(token);
        at += length;
    }
    complete_ranges(&mut tokens);
    tokens
}

/// In "the 3rd to the 5th of March" and "June 12 to 15", both ends are dates.
fn complete_ranges(tokens: &mut [Token]) {
    let day_of = |token: &Token| match token.literal {
        Some(Literal::Ordinal(day)) => Some(day as u32),
        Some(Literal::Number(day)) => Some(day as u32),
        _ => None,
    };
    let values: Vec<usize> = (0..tokens.len()).filter(|at| tokens[*at].literal.is_some()).collect();
    for pair in values.windows(2) {
        let (first, last) = (pair[0], pair[1]);
        let between = &tokens[first + 1..last];
        if between.len() > 2 || between.first().is_none_or(|word| value("range_links", &word.text).is_none()) {
            continue;
        }
        match (&tokens[first].literal, &tokens[last].literal, day_of(&tokens[first]), day_of(&tokens[last])) {
            (_, Some(Literal::Date(end)), Some(day @ 1..), _) if day < end.day => {
                tokens[first].literal = Some(Literal::Date(Date { day, ..*end }))
            }
            (Some(Literal::Date(start)), _, _, Some(day)) if day > start.day && day <= start.days_in_month() => {
                tokens[last].literal = Some(Literal::Date(Date { day, ..*start }));
            }
            _ => {}
        }
    }
}

impl<'a> Words<'a> {
    fn after(self, count: usize) -> Self {
        Self { rest: self.rest.get(count..).unwrap_or_default(), ..self }
    }

    fn word(self, at: usize) -> &'a str {
        self.rest.get(at).map_or("", |token| &token.text)
    }

    /// What stands before the word at this place.
    fn sign(self, at: usize) -> &'a str {
        let pair = at.checked_sub(1).and_then(|before| self.rest.get(before)).zip(self.rest.get(at));
        pair.map_or("\n", |(before, word)| &self.source[before.span.end..word.span.start])
    }

    fn figures(self, at: usize) -> Option<i64> {
        Some(self.word(at)).filter(|word| word.len() <= 9)?.parse().ok()
    }

    fn email(self) -> Found<Literal> {
        let is_inside = |at: &usize| matches!(self.sign(*at), "." | "-" | "_" | "+" | "@");
        let length = 1 + (1..self.rest.len()).take_while(is_inside).count();
        (1..length).any(|at| self.sign(at) == "@").then_some((Literal::Email, length))
    }

    fn grouped_figures(self) -> Found<Literal> {
        let is_group = |at: &usize| {
            self.word(*at).bytes().all(|it| it.is_ascii_digit())
                && (*at == 0 || matches!(self.sign(*at), " " | "-" | ") " | " ("))
        };
        let length = (0..self.rest.len().min(8))
            .take_while(is_group)
            .take_while(|at| *at == 0 || self.after(*at).date().is_none())
            .count();
        (length > 1 && (0..length).map(|at| self.word(at).len()).sum::<usize>() >= 7)
            .then_some((Literal::Figures, length))
    }

    fn han_number(self) -> Found<i64> {
        let digits: Vec<i64> = self.rest.iter().take(8).map_while(|token| value("han_digits", &token.text)).collect();
        let (total, last) = digits.iter().fold((0, 0), |(total, last), digit| match digit {
            10.. => (total + last.max(1) * digit, 0),
            _ => (total, last * 10 + digit),
        });
        (!digits.is_empty()).then_some((total + last, digits.len()))
    }

    /// A whole number, and whether it is an ordinal.
    fn whole(self) -> Found<(i64, bool)> {
        let word = self.word(0);
        let digits = word.trim_end_matches(char::is_alphabetic);
        if let Some(number) = digits.parse().ok().filter(|_| digits.len() <= 9) {
            let is_ordinal = value("ordinal_endings", &word[digits.len()..]).is_some();
            return (is_ordinal || digits == word).then_some(((number, is_ordinal), 1));
        }
        let (mut total, mut last, mut length) = (0, i64::MAX, 0);
        while length == 0 || matches!(self.sign(length), " " | "-") {
            if let Some(ordinal) =
                value("ordinals", self.word(length)).filter(|it| length == 0 || (*it < 10 && last >= 20))
            {
                return Some(((total + ordinal, true), length + 1));
            }
            let skip = usize::from(last >= 100 && length > 0 && self.word(length) == "and");
            match value("cardinals", self.word(length + skip)) {
                Some(scale @ (100 | 1000)) if total < scale => (total, last) = (total.max(1) * scale, scale),
                Some(part) if part < last && (last >= 100 || (last >= 20 && part < 10)) => {
                    (total, last) = (total + part, part)
                }
                _ => break,
            }
            length += 1 + skip;
        }
        (length > 0).then_some(((total, false), length))
    }

    fn any_number(self) -> Found<i64> {
        self.whole().map(|((number, _), length)| (number, length)).or_else(|| self.han_number())
    }

    fn quantity(self) -> Found<Literal> {
        if self.word(0) == "第" {
            return self.after(1).any_number().map(|(number, length)| (Literal::Ordinal(number as usize), length + 1));
        }
        // Alone, a Chinese numeral is as often part of a word; before a measure word it is a number.
        if let Some((number, length)) = self.han_number() {
            let is_counted =
                "位人份张件天晚元块岁次楼星杯".contains(self.word(length)) && !self.word(length).is_empty();
            return (is_counted || length > 1).then_some((Literal::Number(number as f64), length));
        }
        let ((number, is_ordinal), mut length) = self.whole()?;
        if is_ordinal {
            return Some((Literal::Ordinal(number as usize), length));
        }
        let mut written = number.to_string();
        while self.figures(0).is_some() && self.figures(length).is_some() && !written.contains('.') {
            match self.sign(length) {
                "," if self.word(length).len() == 3 => written += self.word(length),
                "." | "," => written = format!("{written}.{}", self.word(length)),
                _ => break,
            }
            length += 1;
        }
        Some((Literal::Number(written.parse().ok()?), length))
    }

    fn date(self) -> Found<Literal> {
        for length in 1..=2 {
            let word: String = self.rest.iter().take(length).map(|token| token.text.as_str()).collect();
            if let Some(days) = value("days", &word).filter(|_| length <= self.rest.len()) {
                return Some((Literal::DaysFromToday(days as u32), length));
            }
        }
        let (date, length) = self.date_in_figures().or_else(|| self.date_in_han()).or_else(|| self.date_in_words())?;
        Some((Literal::Date(date), length))
    }

    /// With slashes the month comes first, unless it cannot; with dots, the day.
    fn date_in_figures(self) -> Found<Date> {
        let (a, b, c, sign) = (self.figures(0)?, self.figures(1)?, self.figures(2)?, self.sign(1));
        let date = match sign {
            _ if self.sign(2) != sign || !matches!(sign, "-" | "/" | ".") => None,
            _ if a >= 1000 => Date::new(Some(a), b, c),
            _ if c < 1000 => None,
            "/" if a <= 12 => Date::new(Some(c), a, b),
            _ => Date::new(Some(c), b, a),
        };
        Some((date?, 3))
    }

    fn date_in_han(self) -> Found<Date> {
        let part = |from: usize, units: &[&str]| {
            self.after(from)
                .any_number()
                .filter(|(_, length)| units.contains(&self.word(from + length)))
                .map(|(number, length)| (number, from + length + 1))
        };
        let year = part(0, &["年"]);
        let (month, end) = part(year.map_or(0, |(_, end)| end), &["月"])?;
        let (day, end) = part(end, &["日", "号"])?;
        Some((Date::new(year.map(|(year, _)| year), month, day)?, end))
    }

    fn date_in_words(self) -> Found<Date> {
        let past_link = |at: usize| at + usize::from(value("date_links", self.word(at)).is_some());
        let (month, day, end) = match value("months", self.word(0)) {
            Some(month) => {
                self.after(past_link(1)).whole().map(|((day, _), length)| (month, day, past_link(1) + length))?
            }
            None => {
                let ((day, _), length) = self.whole()?;
                (value("months", self.word(past_link(length)))?, day, past_link(length) + 1)
            }
        };
        let year = self.figures(past_link(end)).filter(|year| (1900..2200).contains(year));
        Some((Date::new(year, month, day)?, if year.is_some() { past_link(end) + 1 } else { end }))
    }

    fn time(self) -> Found<Literal> {
        let (hour, minute, half_day, length) = self.time_in_han().or_else(|| self.time_in_words())?;
        let hour = half_day.filter(|_| hour <= 12).map_or(hour, |added| hour % 12 + added);
        (hour < 24 && minute < 60).then_some((Literal::Time(hour as u32, minute as u32), length))
    }

    fn time_in_han(self) -> Option<(i64, i64, Option<i64>, usize)> {
        let half_day = value("half_days", &[self.word(0), self.word(1)].concat());
        let start = if half_day.is_some() { 2 } else { 0 };
        let (hour, length) = self.after(start).any_number().filter(|(_, length)| self.word(start + length) == "点")?;
        let end = start + length + 1;
        let (minute, length) =
            if self.word(end) == "半" { (30, 1) } else { self.after(end).any_number().unwrap_or((0, 0)) };
        // 一点 alone means "a little".
        (half_day.is_some() || hour > 1 || minute > 0).then_some((
            hour,
            minute,
            half_day,
            end + length + usize::from(self.word(end + length) == "分"),
        ))
    }

    fn time_in_words(self) -> Option<(i64, i64, Option<i64>, usize)> {
        // The half of the day may be joined to the figures, as in "7pm".
        let split = |at: usize| {
            let digits = self.word(at).trim_end_matches(char::is_alphabetic);
            let half_day = value("half_days", &self.word(at)[digits.len()..]);
            Some((digits.parse::<i64>().ok().filter(|_| digits.len() <= 2)?, half_day))
                .filter(|_| half_day.is_some() || digits == self.word(at))
        };
        let (hour, minute, half_day, length) = match (self.word(0), self.word(1)) {
            ("noon" | "midday", _) => return Some((12, 0, None, 1)),
            (part @ ("half" | "quarter"), "past") => {
                (self.after(2).whole()?.0.0, if part == "half" { 30 } else { 15 }, None, 3)
            }
            _ if self.sign(1) == ":" => {
                split(1).zip(self.figures(0)).map(|((minute, half_day), hour)| (hour, minute, half_day, 2))?
            }
            _ => match split(0) {
                Some((hour, half_day)) => (hour, -1, half_day, 1),
                None => (value("cardinals", self.word(0))?, -1, None, 1),
            },
        };
        let follows = self.rest.get(length).is_some_and(|next| next.gap <= Gap::Space);
        match (half_day, value("half_days", self.word(length)), self.word(length), self.word(length + 1)) {
            (Some(_), ..) => Some((hour, minute.max(0), half_day, length)),
            (_, Some(added), ..) if follows && hour <= 12 => Some((hour, minute.max(0), Some(added), length + 1)),
            (.., "uhr", _) => Some((hour, minute.max(0), None, length + 1)),
            (.., "o", "clock") => Some((hour, 0, None, length + 2)),
            _ => (minute >= 0).then_some((hour, minute, None, length)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::tokens_of;
    use super::*;

    #[test]
    fn values_are_read_in_figures_and_in_words() {
        let date = |year, month, day| Literal::Date(Date { year, month, day });
        let cases = [
            ("the twenty-first of April 2031", date(Some(2031), 4, 21)),
            ("Feb 29th, 2032", date(Some(2032), 2, 29)),
            ("am 3. März", date(None, 3, 3)),
            ("2031年五月十三日", date(Some(2031), 5, 13)),
            ("03/04/2016", date(Some(2016), 3, 4)),
            ("03.04.2016", date(Some(2016), 4, 3)),
            ("6:44 PM", Literal::Time(18, 44)),
            ("12am", Literal::Time(0, 0)),
            ("下午三点半", Literal::Time(15, 30)),
            ("two hundred and fifty", Literal::Number(250.0)),
            ("to -1,204.5", Literal::Number(-1204.5)),
            ("第二个", Literal::Ordinal(2)),
            ("a.b@c.test", Literal::Email),
        ];
        for (text, expected) in cases {
            assert_eq!(tokens_of(text).into_iter().find_map(|token| token.literal), Some(expected), "{text}");
        }
        assert!(tokens_of("30 February").iter().all(|token| !matches!(token.literal, Some(Literal::Date(_)))));
    }
}
