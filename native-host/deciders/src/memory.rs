//! What is known of servers from earlier goals.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::Instant;

use crate::endpoint::Endpoint;

const REFUSAL_LASTS: Duration = Duration::from_secs(5 * 60);
const MOST_SERVERS: usize = 64;

/// One for the hub. It holds hashes, never keys.
#[derive(Default)]
pub struct Memory {
    servers: Mutex<BTreeMap<u64, Known>>,
}

#[derive(Clone, Copy, Default)]
struct Known {
    refused_at: Option<Instant>,
    most_options: Option<usize>,
}

impl Memory {
    pub(crate) fn was_refused(&self, endpoint: &Endpoint) -> bool {
        self.known(endpoint).refused_at.is_some_and(|at| at.elapsed() < REFUSAL_LASTS)
    }

    pub(crate) fn note_refusal(&self, endpoint: &Endpoint) {
        self.note(endpoint, |known| known.refused_at = Some(Instant::now()));
    }

    pub(crate) fn most_options(&self, endpoint: &Endpoint) -> Option<usize> {
        self.known(endpoint).most_options
    }

    pub(crate) fn note_most_options(&self, endpoint: &Endpoint, most: usize) {
        self.note(endpoint, |known| known.most_options = Some(most));
    }

    fn known(&self, endpoint: &Endpoint) -> Known {
        self.servers().get(&identity(endpoint)).copied().unwrap_or_default()
    }

    fn note(&self, endpoint: &Endpoint, change: impl FnOnce(&mut Known)) {
        let mut servers = self.servers();
        if servers.len() >= MOST_SERVERS {
            servers.pop_first();
        }
        change(servers.entry(identity(endpoint)).or_default());
    }

    fn servers(&self) -> MutexGuard<'_, BTreeMap<u64, Known>> {
        self.servers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Any change of settings makes a new server, so a mended key is tried at once.
fn identity(endpoint: &Endpoint) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&endpoint.url, &endpoint.model, &endpoint.key).hash(&mut hasher);
    hasher.finish()
}
