//! Filters requests by a header. Headers are not in the index, so each line is skimmed for the one value.

use std::collections::HashMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use tabclaw_protocol::evidence::HeaderFilter;

use super::index::Summary;
use crate::Outcome;
use crate::json::{Needle, passes};
use crate::store::Profile;
use crate::store::journal::each_line;

/// Follows `path` down through objects, building nothing on the way, and stops the parser at the text there.
struct Skim<'a> {
    path: &'a [&'a str],
    found: &'a mut Option<String>,
}

impl<'de> DeserializeSeed<'de> for Skim<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        if self.path.is_empty() {
            *self.found = Some(String::deserialize(from)?);
            return Ok(());
        }
        from.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Skim<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        // Neither a line's names nor a header's hold a letter that JSON escapes.
        while let Some(name) = fields.next_key::<&str>()? {
            if name == self.path[0] {
                fields.next_value_seed(Skim { path: &self.path[1..], found: self.found })?;
                break;
            }
            fields.next_value::<IgnoredAny>()?;
        }
        Err(A::Error::custom("the rest is not needed"))
    }
}

fn text_at(line: &[u8], path: &[&str]) -> Option<String> {
    let mut found = None;
    let _ = Skim { path, found: &mut found }.deserialize(&mut serde_json::Deserializer::from_slice(line));
    found
}

/// Keeps the requests whose `field` has the header.
pub fn retain(profile: &Profile, requests: &mut Vec<Summary>, field: &str, filter: &HeaderFilter) -> Outcome<()> {
    let (name, part) = (filter.name.trim().to_lowercase(), Needle::given(&filter.value_contains)?);
    let holds = |value: Option<&str>| value.is_some_and(|value| passes(&part, value));
    let mut kept = HashMap::<_, _>::from_iter(requests.iter().filter_map(|it| Some((it.span?.at, false))));
    let journal = profile.state().traffic.path().to_owned();
    each_line(&journal, |line, span| {
        kept.entry(span.at).and_modify(|is_kept| *is_kept = holds(text_at(line, &[field, &name]).as_deref()));
    });
    requests.retain(|it| match it.span {
        Some(span) => kept[&span.at],
        None => profile.row(&it.number.to_string()).is_ok_and(|row| holds(row[field][&name].as_str())),
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skim_finds_only_the_value_at_its_path_wherever_the_line_is_cut() {
        let line = br#"{"chain":[{"h":{"a":"hop"}}],"a":"top","h":{"b":"\"a\":","a":"x\ny"},"z":1}"#;
        assert_eq!(text_at(line, &["h", "a"]).unwrap(), "x\ny");
        for path in [&["h", "z"][..], &["z", "a"], &["z"], &["none", "a"]] {
            assert_eq!(text_at(line, path), None);
        }
        assert!((0..line.len()).all(|cut| text_at(&line[..cut], &["h", "a"]).is_none_or(|found| found == "x\ny")));
    }
}
