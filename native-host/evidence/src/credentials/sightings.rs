//! The places in which each credential's tag was seen.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::application::origin;
use crate::json::{merge, text};
use crate::redact::tags_in;

pub const MOST_PLACES: usize = 20_000;

/// The exchange or message that a place is part of, or the page's store.
#[derive(Clone, Default)]
pub struct Occasion {
    /// Empty for a store, which is read now.
    pub time: String,
    pub request_id: String,
    pub url: String,
}

struct Place {
    first: Occasion,
    /// Which part of its occasion it is, so that a request comes before its response.
    step: usize,
    count: usize,
}

#[derive(Default)]
pub struct Sightings {
    /// By tag, and then by kind of place, name and origin. A cookie that is sent a thousand times is one place.
    tags: BTreeMap<String, BTreeMap<(&'static str, String, String), Place>>,
    places: usize,
    steps: usize,
    pub is_full: bool,
}

impl Sightings {
    /// Notes each tag in `shown`.
    pub fn note(&mut self, occasion: &Occasion, kind: &'static str, name: &str, shown: &str) {
        self.steps += 1;
        for tag in tags_in(shown).collect::<BTreeSet<_>>() {
            let key = (kind, name.to_owned(), origin(&occasion.url));
            let fresh = || Place { first: occasion.clone(), step: self.steps, count: 1 };
            match self.tags.get_mut(tag).and_then(|places| places.get_mut(&key)) {
                Some(place) if occasion.time < place.first.time => *place = Place { count: place.count + 1, ..fresh() },
                Some(place) => place.count += 1,
                None if self.places >= MOST_PLACES => self.is_full = true,
                None => {
                    self.places += 1;
                    self.tags.entry(tag.into()).or_default().insert(key, fresh());
                }
            }
        }
    }

    /// `{tag, origins, places}` for each credential. Both they and their places are in the order of first sight.
    pub fn listed(self) -> Vec<Value> {
        let order = |place: &Place| (place.first.time.is_empty(), place.first.time.clone(), place.step);
        let mut all = Vec::new();
        for (tag, places) in self.tags {
            let mut places = Vec::from_iter(places);
            places.sort_by_key(|(_, place)| order(place));
            let first = places.first().map(|(_, place)| order(place));
            let origins: BTreeSet<_> = places.iter().map(|((_, _, origin), _)| origin).collect();
            let mut token = json!({ "tag": tag, "origins": origins });
            let shown = places.iter().map(|((kind, name, _), Place { first, count, .. })| {
                let mut place = json!({ "in": kind, "name": name, "requestId": first.request_id, "url": first.url });
                merge(&mut place, json!({ "firstAt": first.time, "count": count }));
                place.as_object_mut().into_iter().for_each(|it| it.retain(|_, field| field != ""));
                place
            });
            token["places"] = shown.collect();
            all.push((first, token));
        }
        all.sort_by(|(a, _), (b, _)| a.cmp(b));
        all.into_iter().map(|(_, token)| token).collect()
    }
}

impl Occasion {
    pub fn of(request_id: &Value, line: &Value) -> Self {
        let [time, request_id, url] = [&line["timestamp"], request_id, &line["url"]].map(|it| text(it).to_owned());
        Self { time, request_id, url }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_counted_and_put_in_order_whichever_is_met_first() {
        let at = |time: &str, url: &str| Occasion { time: time.into(), request_id: time.into(), url: url.into() };
        let mut seen = Sightings::default();
        seen.note(&at("", "https://a.test"), "cookie", "sid", "(withheld:0000000a)");
        seen.note(&at("3", "https://a.test/c"), "requestCookie", "sid", "(withheld:0000000a) (withheld:0000000a)");
        seen.note(&at("4", "https://b.test/"), "url", "", "(withheld:0000000a) (withheld:00000001) (withheld)");
        seen.note(&at("2", "https://a.test/b"), "requestCookie", "sid", "(withheld:0000000a)");
        let listed = seen.listed();
        assert_eq!(json!([listed[0]["tag"], listed[1]["tag"], listed.len()]), json!(["0000000a", "00000001", 2]));
        assert_eq!(listed[0]["origins"], json!(["https://a.test", "https://b.test"]));
        let places: Value = crate::json::items(&listed[0]["places"])
            .iter()
            .map(|it| crate::json::pick(it, "in requestId count"))
            .collect();
        let expected = json!([
            { "in": "requestCookie", "requestId": "2", "count": 2 },
            { "in": "url", "requestId": "4", "count": 1 },
            { "in": "cookie", "count": 1 },
        ]);
        assert_eq!(places, expected);
    }
}
