//! When a job is due. Times are seconds since 1970.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::cited;

/// A run that starts later than this after its time was missed.
const GRACE_SECONDS: i64 = 120;

pub fn now() -> i64 {
    Timestamp::now().as_second()
}

pub(crate) fn in_zone(time: i64, zone: TimeZone) -> jiff::ZonedDateTime {
    Timestamp::from_second(time).unwrap_or_default().to_zoned_datetime(zone)
}

pub fn local_time(time: i64) -> String {
    in_zone(time, TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

pub struct Cron {
    pattern: croner::Cron,
    zone: TimeZone,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Due {
    No,
    Now,
    /// The last of the times that passed.
    Missed(i64),
}

impl Cron {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let fault = |why: String| {
            let next = "Give minute, hour, day, month and weekday in quotes, like \"30 8 * * mon-fri\", or @hourly";
            Fault::bad_arguments(format!("{} is not a schedule: {}", cited(text), why.trim_end_matches('.')), next)
        };
        let pattern = text.trim().parse::<croner::Cron>().map_err(|error| fault(error.to_string()))?;
        let cron = Self { pattern, zone: TimeZone::system() };
        cron.after(now()).ok_or_else(|| fault("that time never comes".into()))?;
        Ok(cron)
    }

    pub fn after(&self, time: i64) -> Option<i64> {
        let next = self.pattern.find_next_occurrence(&in_zone(time, self.zone.clone()), false);
        next.ok().map(|next| next.timestamp().as_second())
    }

    /// Every time up to `handled` has been dealt with.
    pub(crate) fn due(&self, handled: i64, now: i64) -> Due {
        let comes_after = |time| self.after(time).filter(|next| *next <= now);
        let Some(first) = comes_after(handled) else { return Due::No };
        if comes_after(handled.max(now - GRACE_SECONDS)).is_some() {
            return Due::Now;
        }
        let last = self.pattern.find_previous_occurrence(&in_zone(now, self.zone.clone()), true);
        Due::Missed(last.map_or(first, |last| last.timestamp().as_second()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> i64 {
        text.parse::<Timestamp>().unwrap().as_second()
    }

    fn in_berlin(pattern: &str) -> Cron {
        Cron { zone: TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap(), ..Cron::parse(pattern).unwrap() }
    }

    #[test]
    fn days_of_sleep_leave_one_missed_run() {
        let (cron, handled) = (in_berlin("0 8 * * *"), at("2031-01-01T07:00:00Z"));
        assert_eq!(cron.due(handled, at("2031-01-02T06:59:59Z")), Due::No);
        assert_eq!(cron.due(handled, at("2031-01-05T07:00:30Z")), Due::Now);
        assert_eq!(cron.due(handled, at("2031-01-05T12:00:00Z")), Due::Missed(at("2031-01-05T07:00:00Z")));
    }

    #[test]
    fn a_daily_job_runs_once_on_the_days_when_clocks_change() {
        let cron = in_berlin("30 2 * * *");
        for start in ["2031-03-28T12:00:00Z", "2031-10-24T12:00:00Z"].map(at) {
            let (mut handled, mut runs) = (start, 0);
            for now in (start..start + 4 * 86_400).step_by(600) {
                if cron.due(handled, now) != Due::No {
                    (handled, runs) = (now, runs + 1);
                }
            }
            assert_eq!(runs, 4);
        }
    }

    #[test]
    fn only_a_time_that_comes_is_a_schedule() {
        assert!(["@daily", " 30 8 * * Mon-Fri ", "*/5 * * * * *"].iter().all(|text| Cron::parse(text).is_ok()));
        assert!(["", "daily", "61 * * * *", "0 0 30 2 *", "* * *"].iter().all(|text| Cron::parse(text).is_err()));
    }
}
