//! Which session holds which tabs of one browser.

use std::collections::HashMap;

use tabclaw_protocol::wire::{Holding, TabChange};
use tabclaw_protocol::{Fault, FaultKind, TabId};

#[derive(Default)]
pub struct Holdings {
    seats: HashMap<String, Seat>,
    /// Where the last job left each held tab.
    urls: HashMap<TabId, String>,
}

#[derive(Default)]
struct Seat {
    holding: Holding,
    /// The name of the client that last worked for the session.
    agent: String,
    /// The current tab, if it has gone and none has taken its place.
    lost: Option<TabId>,
}

impl Seat {
    fn apply(&mut self, change: TabChange) {
        let before = self.holding.current.filter(|tab| change != TabChange::GivenBack(*tab));
        self.holding.apply(change);
        self.lost = if self.holding.current.is_some() { None } else { before.or(self.lost) };
    }
}

impl Holdings {
    pub fn of(&self, session: &str) -> Holding {
        let held = self.seats.get(session).map(|seat| seat.holding.clone());
        Holding { session: session.into(), ..held.unwrap_or_default() }
    }

    pub fn all(&self) -> Vec<Holding> {
        self.seats.keys().map(|session| self.of(session)).collect()
    }

    pub fn has(&self, session: &str) -> bool {
        self.seats.contains_key(session)
    }

    /// The session's current tab, or why it has none.
    pub fn current(&self, session: &str) -> Result<TabId, Fault> {
        let seat = self.seats.get(session).ok_or_else(Fault::no_tab)?;
        seat.holding.current.ok_or_else(|| seat.lost.map_or_else(Fault::no_tab, Fault::tab_closed))
    }

    pub fn foreign(&self, session: &str) -> Vec<TabId> {
        let others = self.seats.iter().filter(|(name, _)| *name != session).map(|(_, seat)| &seat.holding);
        others.flat_map(|holding| holding.opened.iter().chain(&holding.borrowed)).copied().collect()
    }

    pub fn check_free(&self, session: &str, tab: TabId) -> Result<(), Fault> {
        let holds = |seat: &Seat| seat.holding.holds(tab);
        if self.seats.get(session).is_some_and(holds) || !self.seats.values().any(holds) {
            return Ok(());
        }
        Err(Fault::new(
            FaultKind::Refused,
            format!("Tab {tab} belongs to another session"),
            "Open your own with chrome_navigate, or pass that session's sessionId",
        ))
    }

    pub fn url(&self, tab: TabId) -> Option<&str> {
        self.urls.get(&tab).map(String::as_str)
    }

    /// Records what a job did. `url` is that of `named_tab`, or else of the current tab.
    pub fn record(&mut self, session: &str, changes: &[TabChange], named_tab: Option<TabId>, url: Option<String>) {
        for change in changes {
            self.seats.entry(session.into()).or_default().apply(*change);
            if let TabChange::Gone(tab) | TabChange::GivenBack(tab) = change {
                self.urls.remove(tab);
            }
        }
        let Some(holding) = self.seats.get(session).map(|seat| &seat.holding) else { return };
        self.urls.extend(named_tab.or(holding.current).filter(|tab| holding.holds(*tab)).zip(url));
    }

    pub fn name(&mut self, session: &str, agent: String) {
        if let Some(seat) = self.seats.get_mut(session) {
            seat.agent = agent;
        }
    }

    pub fn agent_of(&self, session: &str) -> Option<&str> {
        self.seats.get(session).map(|seat| seat.agent.as_str())
    }

    /// Each session that has tabs, by its client's name.
    pub fn agents(&self) -> impl Iterator<Item = (&str, Vec<TabId>)> {
        let tabs = |seat: &Seat| [&seat.holding.opened[..], &seat.holding.borrowed].concat();
        let mut agents: Vec<_> = self.seats.values().map(|seat| (seat.agent.as_str(), tabs(seat))).collect();
        agents.sort();
        agents.into_iter().filter(|(_, tabs)| !tabs.is_empty())
    }

    pub fn tab_closed(&mut self, tab: TabId) {
        self.seats.values_mut().for_each(|seat| seat.apply(TabChange::Gone(tab)));
        self.urls.remove(&tab);
    }

    /// Takes what a worker remembers. It saw the end of jobs whose replies were lost, so its word counts.
    pub fn adopt(&mut self, holding: Holding) {
        let session = holding.session.clone();
        self.seats.insert(session, Seat { holding, ..Seat::default() });
    }

    pub fn release(&mut self, session: &str) {
        if let Some(seat) = self.seats.remove(session) {
            self.urls.retain(|tab, _| !seat.holding.holds(*tab));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TAB: TabId = TabId(7);
    const OPEN: &[TabChange] = &[TabChange::Opened(TAB), TabChange::Current(TAB)];

    #[test]
    fn a_session_learns_why_it_has_no_tab() {
        let mut holdings = Holdings::default();
        assert_eq!(holdings.current("a"), Err(Fault::no_tab()));
        holdings.record("a", OPEN, None, Some("https://a.test/".into()));
        assert_eq!((holdings.current("a"), holdings.url(TAB)), (Ok(TAB), Some("https://a.test/")));
        holdings.tab_closed(TAB);
        holdings.tab_closed(TabId(99));
        assert_eq!((holdings.current("a"), holdings.url(TAB)), (Err(Fault::tab_closed(TAB)), None));
        holdings.record("a", &[TabChange::Current(TabId(8))], None, None);
        assert_eq!((holdings.current("a"), holdings.of("a").borrowed), (Ok(TabId(8)), vec![TabId(8)]));
    }

    #[test]
    fn a_tab_is_one_session_s_until_it_is_released() {
        let mut holdings = Holdings::default();
        holdings.record("a", OPEN, None, None);
        assert_eq!(holdings.check_free("a", TAB), Ok(()));
        assert_eq!(holdings.check_free("b", TAB).unwrap_err().kind, FaultKind::Refused);
        assert_eq!((holdings.foreign("a"), holdings.foreign("b")), (vec![], vec![TAB]));
        holdings.release("a");
        assert_eq!(holdings.check_free("b", TAB), Ok(()));
    }
}
