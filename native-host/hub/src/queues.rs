//! A first-come, first-served lock for each key.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, Weak};

use tabclaw_link::locked;

pub type Turn = tokio::sync::OwnedMutexGuard<()>;

pub struct Queues<K>(Mutex<HashMap<K, Weak<tokio::sync::Mutex<()>>>>);

impl<K: Eq + Hash> Queues<K> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub async fn turn(&self, key: K) -> Turn {
        let queue = {
            let mut queues = locked(&self.0);
            queues.retain(|_, queue| queue.strong_count() > 0);
            let queue = queues.get(&key).and_then(Weak::upgrade).unwrap_or_default();
            queues.insert(key, Arc::downgrade(&queue));
            queue
        };
        queue.lock_owned().await
    }
}
