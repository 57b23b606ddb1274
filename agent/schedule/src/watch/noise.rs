//! What changes on a page without being news: adverts, clocks, ages and tallies.

use std::sync::LazyLock;

use jiff::tz::TimeZone;
use regex::Regex;

use super::change::Line;
use crate::cron::in_zone;

/// How far a page's clock may be from where the time between two checks puts it.
const CLOCK_SLACK_SECONDS: i64 = 90;

/// Whole classes and ids. A prefix such as `ad-` would also take the listings of a site for classified ads.
const ADVERT_NAMES: &[&str] =
    &["ad", "ads", "advert", "adverts", "advertising", "sponsored", "sponsor", "adsbygoogle", "werbung", "publicidad"];
const ADVERT_PARTS: &[&str] = &["slot", "unit", "banner", "container", "wrapper", "box", "space"];
const OTHER_NOISE: &str = "[class*=advertisement i], [id*=advertisement i], [aria-label^=advertisement i], \
    [id^=google_ads], [id^=div-gpt-ad], [id^=taboola], [class~=outbrain i], [data-ad-slot], [data-ad-unit], \
    [data-ad-client], a[rel~=sponsored], iframe[title*=advertisement i], iframe[src*='doubleclick.net'], \
    iframe[src*='googlesyndication.com'], [role=timer]";

const AGE: &str = concat!(
    r"(\b(about|over|almost|less than) )?\b(\d+ ?|an? |one |a few )(s|sec|second|m|min|minute|h|hr|hour|d|day|w|week|mo|month|y|yr|year)s?",
    r"(,? \d+ ?[a-z]+)? ago\b|\bjust now\b|\bmoments ago\b",
    r"|\b(\d+ ?(d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?),? )+(left|remaining|to go)\b",
    r"|\b(vor|il y a|hace) (\d+|ein\w*|un\w?) (sek|sec|seg|min|st|h|tag|jour|día|woche|sem|mo|mes|jahr|an|año)\w*",
    r"|\bgerade eben\b|\d+ ?(秒|分钟|分|小时|時間|天|日|周|个月|年)前|刚刚",
    r"|\b\d[\d.,]*[km]? (views?|likes?|visitors?|(people |users )?(online|viewing|watching))\b",
);
const TIME: &str = r"(?:\b|T)(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?: ?[ap]\.?m\b\.?)?";
const WEEKDAY: &str = r"(?:\b(?:mon|tue|wed|thu|fri|sat|sun|die|mit|don|fre|sam|son)[a-z]*,? )?";
const MONTH: &str = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?";

fn compiled(pattern: &str) -> Regex {
    // Their Unicode forms are many times slower, and find no edge between a Chinese word and a number.
    let pattern = pattern.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]").replace(r"\w", "[a-z]");
    Regex::new(&format!("(?i){pattern}")).expect("the tests compile every pattern")
}

static AGES: LazyLock<Regex> = LazyLock::new(|| compiled(AGE));
static TIMES: LazyLock<Regex> = LazyLock::new(|| compiled(TIME));
static DATES: LazyLock<Regex> = LazyLock::new(|| {
    let day = r"\d{1,2}(?:st|nd|rd|th|\.)?";
    let in_words = format!(r"(?:\b{day} {MONTH}|\b{MONTH} {day}\b)(?:,? \d{{4}})?");
    compiled(&format!(
        r"{WEEKDAY}(?:\b\d{{4}}-\d\d-\d\d|\b\d\d?/\d\d?/\d{{2,4}}|\b\d\d?\.\d\d?\.\d{{4}}|{in_words}|\d{{4}}年\d\d?月\d\d?日)"
    ))
});

/// CSS for adverts and timers. It never takes the page's main part, nor the part that is watched.
pub fn selector(watched: Option<&str>) -> String {
    let joined = ADVERT_PARTS.iter().flat_map(|part| ["", "-", "_"].map(|gap| format!("ad{gap}{part}")));
    let names = ADVERT_NAMES.iter().map(|name| name.to_string()).chain(joined);
    let named = String::from_iter(names.map(|name| format!("[class~={name} i], [id={name} i], ")));
    // XPath and Tabclaw's additions to CSS cannot stand inside another selector.
    let is_css = |it: &&str| !it.trim().starts_with(['/', '(']) && !it.contains(">>>") && !it.contains(":has-text(");
    let watched = watched.filter(is_css);
    let spared = format!(":is(main, h1, [role=main]{})", watched.map(|it| format!(", {it}")).unwrap_or_default());
    format!(":is({named}{OTHER_NOISE}):not(html, body, {spared}, :has({spared}))")
}

pub fn is_advert(text: &str) -> bool {
    static LABEL: LazyLock<Regex> =
        LazyLock::new(|| compiled(r"^[#*\[ ]*(advertisement|sponsored|promoted|ad|anzeige|广告)[*\]]*($| ?[:：·•|])"));
    LABEL.is_match(text)
}

pub fn is_busy_sign(text: &str) -> bool {
    static SIGN: LazyLock<Regex> =
        LazyLock::new(|| compiled(r"^[#* ]*(loading|please wait|wird geladen|加载中)(\b.{0,30}(\.\.\.|…)|…)?\**$"));
    SIGN.is_match(text)
}

pub fn without_list_marks(line: &str) -> &str {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| compiled(r"^\s*(- |\d{1,3}\. )?"));
    line[MARKS.find(line).map_or(0, |marks| marks.end())..].trim()
}

/// A line that holds a sum of money, without its digits.
pub fn price_shape(text: &str) -> Option<String> {
    static PRICE: LazyLock<Regex> =
        LazyLock::new(|| compiled(r"[$€£¥₹] ?\d|\d ?([€£元円]|(usd|eur|gbp|chf)\b)|\b(usd|eur|gbp|chf) ?\d"));
    PRICE.is_match(text).then(|| text.replace(|letter: char| letter.is_ascii_digit() || ".,".contains(letter), ""))
}

/// The line without its ages, dates and times. Of two lines with one key, `only_time_passed` tells the rest.
pub fn key(text: &str) -> String {
    TIMES.replace_all(&DATES.replace_all(&AGES.replace_all(text, "\u{1}"), "\u{2}"), "\u{3}").into_owned()
}

/// A clock moves as far as time did, and today's date is today's. An opening hour or a deadline does neither.
pub fn only_time_passed(old: &Line, new: &Line) -> bool {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| {
        compiled(r"\b(generated|rendered|refreshed|retrieved|last checked|as of|(server|local|current) time)\b")
    });
    if old.text == new.text || (STAMP.is_match(&new.text) && new.text.len() < 100) {
        return true;
    }
    let mut dates = DATES.find_iter(&old.text).zip(DATES.find_iter(&new.text));
    let mut times = TIMES.captures_iter(&old.text).zip(TIMES.captures_iter(&new.text));
    let elapsed = new.seen - old.seen;
    dates.all(|(a, b)| a.as_str() == b.as_str() || (is_today(a.as_str(), old.seen) && is_today(b.as_str(), new.seen)))
        && times.all(|(a, b)| {
            let part = |time: &regex::Captures, at| time.get(at).and_then(|it| it.as_str().parse::<i64>().ok());
            let seconds = |time| [1, 2, 3].iter().fold(0, |sum, at| sum * 60 + part(time, *at).unwrap_or(0));
            let moved = seconds(&b) - seconds(&a);
            // Forwards on a 12- or 24-hour dial, or backwards as a countdown.
            let is_near = |error: i64| (error + CLOCK_SLACK_SECONDS).rem_euclid(43_200) <= 2 * CLOCK_SLACK_SECONDS;
            let is_other_half = moved % 43_200 == 0 && (moved != 0 || half(&a[0]) != half(&b[0]));
            a[0] == b[0]
                || (!(is_other_half && is_near(elapsed)) && (is_near(moved - elapsed) || is_near(moved + elapsed)))
        })
}

fn half(time: &str) -> bool {
    time.contains(['p', 'P'])
}

/// By the day of the month, here or in UTC.
fn is_today(date: &str, seen: i64) -> bool {
    let days = [TimeZone::system(), TimeZone::UTC].map(|zone| in_zone(seen, zone).day());
    let numbers = Vec::from_iter(date.split(|it: char| !it.is_ascii_digit()).filter(|number| !number.is_empty()));
    // After a year comes the month; otherwise the day is one of the first two.
    let places = if numbers.first().is_some_and(|first| first.len() == 4) { 2..3 } else { 0..2 };
    places.filter_map(|at| numbers.get(at)?.parse().ok()).any(|day: i8| days.contains(&day))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 10 March 2031, at noon in UTC.
    const NOON: i64 = 1_930_910_400;

    fn is_noise(old: &str, new: &str, hours: i64) -> bool {
        let line = |text: &str, seen| Line { text: text.into(), seen };
        key(old) == key(new) && only_time_passed(&line(old, NOON), &line(new, NOON + hours * 3600))
    }

    #[test]
    fn the_passing_of_time_is_no_change() {
        for (old, new, hours) in [
            ("Ann, just now", "Ann, about 2 hours ago", 2),
            ("5m ago · 12 views", "3d ago · 1.2K views", 72),
            ("vor 3 Minuten", "vor einer Stunde", 1),
            ("3分钟前", "1小时前", 1),
            ("Tokyo 11:30 AM", "Tokyo 1:31 PM", 2),
            ("Sale ends in 05:10:00", "Sale ends in 02:09:58", 3),
            ("2 days 4 hours left", "23 hours left", 29),
            ("Monday, March 10, 2031", "Tuesday, March 11, 2031", 24),
            ("2031-03-10T12:00:01Z", "2031-03-11T13:00:04Z", 25),
            ("Page generated at 11:02", "Page generated at 11:47", 1),
        ] {
            assert!(is_noise(old, new, hours), "{old}");
        }
    }

    #[test]
    fn a_time_or_a_number_that_was_edited_is_one() {
        for (old, new) in [
            ("Doors open at 19:30", "Doors open at 20:00"),
            ("Starts at 8:00 am", "Starts at 8:00 pm"),
            ("Deadline: 10 March 2031", "Deadline: 24 March 2031"),
            ("Next free day: 2031-04-02", "Next free day: 2031-03-28"),
            ("Ships in 3 days", "Ships in 10 days"),
            ("3 left", "2 left"),
            ("Version 1.2.3", "Version 1.2.4"),
            ("$19, 2 hours ago", "$17, 3 hours ago"),
        ] {
            assert!(!is_noise(old, new, 24), "{old}");
        }
    }

    #[test]
    fn labels_are_told_from_sentences() {
        assert!(
            is_advert("**Sponsored**: boots") && is_advert("Advertisement") && !is_advert("Sponsored walk on Sunday")
        );
        assert!(is_busy_sign("Loading prices…") && is_busy_sign("Loading") && !is_busy_sign("Loading bay 4 is shut"));
        assert_eq!([without_list_marks("  12. Tea"), without_list_marks("-5 °C")], ["Tea", "-5 °C"]);
        assert_eq!(price_shape("Now $9.50"), price_shape("Now $1,200"));
    }
}
