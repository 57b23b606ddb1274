//! Which sessions are alive. The clock is passed in.

use std::collections::HashMap;
use std::time::{Duration, Instant};

/// How long a session without a connection of its own lasts after its last call.
pub const IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);

#[derive(Default)]
pub struct Sessions(HashMap<String, Session>);

#[derive(Default)]
struct Session {
    /// Its connections and running calls.
    users: usize,
    lasting: bool,
    /// Set while it has no users.
    ends_at: Option<Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaving {
    StillUsed,
    Idle,
    Ended,
}

/// The session that a `sessionId` argument names. The prefix keeps it from being taken for a connection's.
pub fn named(session_id: &str) -> String {
    format!("named:{session_id}")
}

impl Sessions {
    pub fn enter(&mut self, name: &str, lasting: bool) {
        let session = self.0.entry(name.into()).or_default();
        *session = Session { users: session.users + 1, lasting, ends_at: None };
    }

    /// A lasting session that holds nothing has nothing to last for.
    pub fn leave(&mut self, name: &str, now: Instant, holds_something: impl FnOnce() -> bool) -> Leaving {
        let Some(session) = self.0.get_mut(name) else { return Leaving::Ended };
        session.users -= 1;
        if session.users > 0 {
            Leaving::StillUsed
        } else if session.lasting && holds_something() {
            session.ends_at = Some(now + IDLE_LIMIT);
            Leaving::Idle
        } else {
            self.0.remove(name);
            Leaving::Ended
        }
    }

    /// Takes on a session that a worker remembers from an earlier hub, until its client comes back.
    pub fn adopt(&mut self, name: &str, now: Instant) {
        self.0.entry(name.into()).or_insert(Session { ends_at: Some(now + IDLE_LIMIT), ..Session::default() });
    }

    /// Removes and returns the idle sessions whose time is up, or whose tabs and browsers have gone.
    pub fn expire(&mut self, now: Instant, holds_something: impl Fn(&str) -> bool) -> Vec<String> {
        let is_over =
            |name: &String, it: &mut Session| it.ends_at.is_some_and(|end| end <= now || !holds_something(name));
        self.0.extract_if(is_over).map(|(name, _)| name).collect()
    }

    pub fn next_expiry(&self) -> Option<Instant> {
        self.0.values().filter_map(|session| session.ends_at).min()
    }

    pub fn is_alive(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.0.keys().cloned().collect();
        names.sort();
        names
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connection_s_session_ends_with_its_last_user() {
        let (mut sessions, now) = (Sessions::default(), Instant::now());
        sessions.enter("a", false);
        sessions.enter("a", false);
        assert_eq!(sessions.leave("a", now, || true), Leaving::StillUsed);
        assert!(sessions.expire(now + IDLE_LIMIT * 9, |_| true).is_empty());
        assert_eq!(sessions.leave("a", now, || true), Leaving::Ended);
        assert!(sessions.is_empty());
    }

    #[test]
    fn a_lasting_session_expires_counting_from_its_last_call() {
        let (mut sessions, start) = (Sessions::default(), Instant::now());
        for now in [start, start + IDLE_LIMIT / 2] {
            sessions.enter("a", true);
            assert_eq!(sessions.leave("a", now, || true), Leaving::Idle);
        }
        assert!(sessions.expire(start + IDLE_LIMIT, |_| true).is_empty());
        assert_eq!(sessions.expire(sessions.next_expiry().unwrap(), |_| true), ["a"]);

        sessions.adopt("emptied", start);
        assert_eq!(sessions.expire(start, |_| false), ["emptied"]);
        sessions.enter("empty", true);
        assert_eq!(sessions.leave("empty", start, || false), Leaving::Ended);
    }

    #[test]
    fn an_adopted_session_expires_unless_its_client_returns() {
        let (mut sessions, now) = (Sessions::default(), Instant::now());
        sessions.enter("early", false);
        ["early", "late", "never"].iter().for_each(|name| sessions.adopt(name, now));
        sessions.enter("late", false);
        assert_eq!(sessions.expire(now + IDLE_LIMIT, |_| true), ["never"]);
    }
}
