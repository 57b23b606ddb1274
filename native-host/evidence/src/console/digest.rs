//! The newest of any number of messages, in bounded memory, with repeats counted.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use crate::json::pick;

pub struct Digest {
    most: usize,
    /// Whether a repeat is folded into its twin even when others came between.
    folds_apart: bool,
    kept: BTreeMap<usize, (String, Value)>,
    places: HashMap<String, usize>,
    pub total: usize,
}

/// How many messages these stand for.
pub fn count(items: &[Value]) -> usize {
    items.iter().map(|item| item["count"].as_u64().unwrap_or(1) as usize).sum()
}

impl Digest {
    pub fn new(most: usize, folds_apart: bool) -> Self {
        Self { most, folds_apart, kept: BTreeMap::new(), places: HashMap::new(), total: 0 }
    }

    pub fn add(&mut self, mut item: Value) {
        let key = pick(&item, "capture tabId level text url line column worker code details").to_string();
        let twin = self.places.get(&key).filter(|place| self.folds_apart || **place == self.total);
        if let Some((_, twin)) = twin.and_then(|place| self.kept.remove(place)) {
            item["count"] = (count(&[twin]) + 1).into();
        }
        self.total += 1;
        self.places.insert(key.clone(), self.total);
        self.kept.insert(self.total, (key, item));
        if self.kept.len() > self.most
            && let Some((place, (key, _))) = self.kept.pop_first()
            && self.places.get(&key) == Some(&place)
        {
            self.places.remove(&key);
        }
    }

    /// The last so many, oldest first.
    pub fn newest(self, most: usize) -> Vec<Value> {
        let skipped = self.kept.len().saturating_sub(most);
        self.kept.into_values().skip(skipped).map(|(_, item)| item).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn repeats_are_counted_and_the_oldest_go() {
        let digest = |folds_apart| {
            let mut digest = Digest::new(3, folds_apart);
            "x a a b a c".split(' ').for_each(|text| digest.add(json!({ "text": text })));
            Value::from(digest.newest(9))
        };
        assert_eq!(digest(true), json!([{ "text": "b" }, { "text": "a", "count": 3 }, { "text": "c" }]));
        assert_eq!(digest(false), json!([{ "text": "b" }, { "text": "a" }, { "text": "c" }]));
    }
}
