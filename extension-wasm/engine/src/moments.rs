//! The ways to name a time in a search of the history. The calendar and the time zone are the browser's.

use tabclaw_protocol::Fault;
use tabclaw_protocol::text::cited;

pub const DAY_MS: f64 = 86_400_000.0;

#[derive(Debug, PartialEq)]
pub enum Moment {
    MsAgo(f64),
    MonthsAgo(i32),
    /// The start of the day this many days back.
    Midnight(i32),
    /// With a time of day, so that JavaScript reads it as local unless it names a zone.
    Iso(String),
}

pub fn not_a_time(given: &str) -> Fault {
    let next = "Give an ISO date like 2031-03-09, or now, today, yesterday or like \"3 days ago\"";
    Fault::bad_arguments(format!("{} is not a time", cited(given)), next)
}

pub fn parse(given: &str) -> Result<Moment, Fault> {
    let text = given.to_lowercase();
    let is_date = |word: &str| {
        let shape = word.bytes().take(10).map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
        shape.eq(*b"0000-00-00")
    };
    Ok(match text.split_whitespace().collect::<Vec<_>>()[..] {
        ["now"] => Moment::MsAgo(0.0),
        ["today"] => Moment::Midnight(0),
        ["yesterday"] => Moment::Midnight(1),
        [count, unit, "ago"] => {
            let count: u16 =
                if matches!(count, "a" | "an") { 1 } else { count.parse().map_err(|_| not_a_time(given))? };
            match unit.trim_end_matches('s') {
                "minute" => Moment::MsAgo(f64::from(count) * 60_000.0),
                "hour" => Moment::MsAgo(f64::from(count) * 3_600_000.0),
                "day" => Moment::MsAgo(f64::from(count) * DAY_MS),
                "week" => Moment::MsAgo(f64::from(count) * 7.0 * DAY_MS),
                "month" => Moment::MonthsAgo(count.into()),
                "year" => Moment::MonthsAgo(i32::from(count) * 12),
                _ => return Err(not_a_time(given)),
            }
        }
        [date] if is_date(date) && date.len() == 10 => Moment::Iso(format!("{date}T00:00")),
        [whole] if is_date(whole) => Moment::Iso(whole.to_uppercase()),
        [date, time] if is_date(date) => Moment::Iso(format!("{date}T{time}").to_uppercase()),
        _ => return Err(not_a_time(given)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_read_and_nothing_else() {
        assert_eq!(parse(" Yesterday "), Ok(Moment::Midnight(1)));
        assert_eq!(parse("2 Weeks ago"), Ok(Moment::MsAgo(14.0 * DAY_MS)));
        assert_eq!(parse("a year ago"), Ok(Moment::MonthsAgo(12)));
        assert_eq!(parse("2031-03-09"), Ok(Moment::Iso("2031-03-09T00:00".into())));
        assert_eq!(parse("2031-03-09 14:30z"), Ok(Moment::Iso("2031-03-09T14:30Z".into())));
        for bad in ["", "soon", "-1 days ago", "3 moons ago", "03/09/2031", "2031-03", "第一行第二行"] {
            assert!(parse(bad).unwrap_err().cause.contains("is not a time"), "{bad}");
        }
    }
}
