//! Who may read the panel: a ticket is good once, for a key that opens the panel's routes and no others.
//!
//! The hub's token would also run tools, so it never enters a browser. The clock is passed in.

use std::time::{Duration, Instant};

use tabclaw_link::random_hex;

use crate::doors::http::is_same;

pub const TICKET_LIFE: Duration = Duration::from_secs(5 * 60);
/// Counted from its last use.
const KEY_LIFE: Duration = Duration::from_secs(12 * 60 * 60);
/// A tab in the background may run its timers only once a minute.
const LONGEST_SILENCE: Duration = Duration::from_secs(3 * 60);
/// Of tickets, and of keys. The one that has lain longest makes way.
const MOST: usize = 32;
const BYTES: usize = 24;

#[derive(Default)]
pub struct Passes {
    tickets: Vec<(String, Instant)>,
    keys: Vec<(String, Instant)>,
}

fn put(all: &mut Vec<(String, Instant)>, pass: String, now: Instant) -> String {
    all.push((pass.clone(), now));
    all.drain(..all.len().saturating_sub(MOST));
    pass
}

fn take(all: &mut Vec<(String, Instant)>, shown: &str, life: Duration, now: Instant) -> Option<String> {
    all.retain(|(_, since)| now < *since + life);
    all.iter().position(|(pass, _)| is_same(shown, pass)).map(|place| all.remove(place).0)
}

impl Passes {
    pub fn ticket(&mut self, now: Instant) -> String {
        put(&mut self.tickets, random_hex(BYTES), now)
    }

    pub fn exchange(&mut self, ticket: &str, now: Instant) -> Option<String> {
        take(&mut self.tickets, ticket, TICKET_LIFE, now).map(|_| put(&mut self.keys, random_hex(BYTES), now))
    }

    pub fn admits(&mut self, key: &str, now: Instant) -> bool {
        take(&mut self.keys, key, KEY_LIFE, now).map(|key| put(&mut self.keys, key, now)).is_some()
    }

    /// Whether a panel is open or about to be, so that an idle hub stays for it.
    pub fn are_in_use(&self, now: Instant) -> bool {
        self.tickets.last().is_some_and(|(_, since)| now < *since + TICKET_LIFE)
            || self.keys.last().is_some_and(|(_, since)| now < *since + LONGEST_SILENCE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_is_good_once_and_a_key_while_it_is_used() {
        let (mut passes, start) = (Passes::default(), Instant::now());
        assert!(!passes.are_in_use(start));
        let [used, late] = [(); 2].map(|()| passes.ticket(start));
        assert!(passes.are_in_use(start) && !passes.admits(&used, start) && passes.exchange("", start).is_none());
        let key = passes.exchange(&used, start).unwrap();
        assert_eq!((passes.exchange(&used, start), passes.exchange(&key, start)), (None, None));
        assert_eq!(passes.exchange(&late, start + TICKET_LIFE), None);
        assert!(passes.are_in_use(start) && !passes.are_in_use(start + LONGEST_SILENCE));
        assert!(passes.admits(&key, start + KEY_LIFE / 2) && passes.admits(&key, start + KEY_LIFE));
        assert!(!passes.admits(&key, start + KEY_LIFE * 2));
    }
}
