//! Days and times of day, as listings write them.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex_lite::Regex;

use crate::visit::Visit;
use crate::words::{Phrases, pattern, tokens};

static TIME: LazyLock<Option<Regex>> =
    LazyLock::new(|| pattern(r"(?:^|[^\d:])(\d\d?)[:：](\d\d)(?: ?([ap])\.?m\b|[^\d:]|$)").ok());
static FULL_DATE: LazyLock<Option<Regex>> = LazyLock::new(|| pattern(r"(?:^|\D)(20\d\d)[-/]?(\d\d)[-/]?(\d\d)").ok());
static DOTTED_DAY: LazyLock<Option<Regex>> = LazyLock::new(|| pattern(r"\b(?<day>\d\d?)\.(?<month>\d\d?)\.").ok());

/// The first time of day in a text, in minutes.
pub fn minutes_in(text: &str) -> Option<u32> {
    let found = TIME.as_ref()?.captures(text)?;
    let (hour, minute): (u32, u32) = (found[1].parse().ok()?, found[2].parse().ok()?);
    let hour =
        found.get(3).map_or(hour, |half| hour % 12 + if half.as_str().eq_ignore_ascii_case("p") { 12 } else { 0 });
    (hour < 24 && minute < 60).then_some(hour * 60 + minute)
}

/// A date written from its year down.
pub fn full_date_in(text: &str) -> Option<Date> {
    let found = FULL_DATE.as_ref()?.captures(text)?;
    Date::new(found[1].parse().ok()?, found[2].parse().ok()?, found[3].parse().ok()?).ok()
}

pub struct Days {
    pub today: Date,
    today_words: Phrases,
    tomorrow_words: Phrases,
    months: Vec<Phrases>,
    day: Option<Regex>,
}

impl Days {
    pub fn new(visit: &Visit, today: Date) -> Self {
        let months = visit.recipe.list("words.months").chunks(1).map(Phrases::new).collect();
        Self {
            today,
            today_words: visit.words("today"),
            tomorrow_words: visit.words("tomorrow"),
            months,
            day: visit.recipe.pattern("day"),
        }
    }

    /// Without a year, it is the nearest such day.
    fn nearest(&self, month: i8, day: i8) -> Option<Date> {
        let dates = (-1..=1).filter_map(|step| Date::new(self.today.year() + step, month, day).ok());
        dates.min_by_key(|date| (*date - self.today).get_days().abs())
    }

    pub fn day_in(&self, text: &str) -> Option<Date> {
        let by_pattern = || {
            let found = self.day.iter().chain(DOTTED_DAY.as_ref()).find_map(|day| day.captures(text))?;
            self.nearest(found.name("month")?.as_str().parse().ok()?, found.name("day")?.as_str().parse().ok()?)
        };
        let by_month = || {
            let words = tokens(text);
            let number = |at: usize| words.get(at)?.trim_end_matches(char::is_alphabetic).parse::<i8>().ok();
            words.iter().enumerate().find_map(|(at, word)| {
                let month = self.months.iter().position(|month| month.are_in(word))? % 12 + 1;
                self.nearest(month as i8, number(at.wrapping_sub(1)).or(number(at + 1))?)
            })
        };
        let by_word = || match () {
            () if self.tomorrow_words.are_in(text) => self.today.tomorrow().ok(),
            () => self.today_words.are_in(text).then_some(self.today),
        };
        full_date_in(text).or_else(by_pattern).or_else(by_month).or_else(by_word)
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn times_are_read_on_either_clock() {
        let read = ["19:30", "7:30 PM", "12:05am", "9:00散场", "1:42:10", "25:00", "16:9"].map(minutes_in);
        assert_eq!(read, [Some(1170), Some(1170), Some(5), Some(540), None, None, None]);
    }

    #[test]
    fn a_day_without_a_year_is_the_nearest_one() {
        let list = |words: &str| Phrases::new(&[words.into()]);
        let days = Days {
            today: date(2031, 12, 31),
            today_words: list("today"),
            tomorrow_words: list("明天"),
            months: vec![list("jan*")],
            day: pattern(r"(?<month>\d+)月(?<day>\d+)").ok(),
        };
        for text in ["明天", "周四 1月1日", "Thu 1st January", "Jan 1", "Do 01.01.", "2032-01-01", "20320101"] {
            assert_eq!(days.day_in(text), Some(date(2032, 1, 1)), "{text}");
        }
        assert_eq!(["2月30日", "Jane", "20321301"].map(|text| days.day_in(text)), [None; 3]);
    }
}
