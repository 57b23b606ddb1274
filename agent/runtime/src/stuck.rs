//! Tells when a task has stopped getting anywhere.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Moving,
    /// The model should be told, once.
    Stalled,
    Stuck,
}

pub struct Watch {
    threshold: usize,
    recent: VecDeque<u64>,
    /// Steps in a row that failed, changed nothing, or did and saw what a recent one did.
    idle: usize,
}

impl Watch {
    pub fn new(threshold: u32) -> Self {
        Self { threshold: threshold as usize, recent: VecDeque::new(), idle: 0 }
    }

    pub fn note(&mut self, tool: &str, arguments: &Value, reply: &str, did_nothing: bool) -> Verdict {
        // A page that is loaded again has new indices, so they are left out.
        let mut hasher = DefaultHasher::new();
        let given = arguments.as_object().into_iter().flatten().filter(|(name, _)| *name != "index");
        given.for_each(|argument| argument.hash(&mut hasher));
        (tool, without_indices(reply)).hash(&mut hasher);
        let mark = hasher.finish();
        self.idle = if did_nothing || self.recent.contains(&mark) { self.idle + 1 } else { 0 };
        self.recent.push_front(mark);
        self.recent.truncate(12);
        match self.idle {
            idle if idle >= self.threshold * 2 => Verdict::Stuck,
            idle if idle == self.threshold => Verdict::Stalled,
            _ => Verdict::Moving,
        }
    }
}

fn without_indices(reply: &str) -> Vec<&str> {
    reply.split('[').map(|rest| rest.trim_start_matches(|letter: char| letter.is_ascii_digit())).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_round_of_pages_is_stuck_and_paging_on_is_not() {
        let (mut circling, mut paging) = (Watch::new(3), Watch::new(3));
        let verdicts = Vec::from_iter((0..8).map(|step| {
            let (arguments, page) = (json!({ "index": step }), ["a", "b"][step % 2]);
            assert_eq!(paging.note("click", &arguments, &format!("[{step}] page {step}"), false), Verdict::Moving);
            circling.note("click", &arguments, &format!("[{step}] page {page}"), false)
        }));
        assert_eq!((&verdicts[3], &verdicts[4], &verdicts[7]), (&Verdict::Moving, &Verdict::Stalled, &Verdict::Stuck));
    }
}
