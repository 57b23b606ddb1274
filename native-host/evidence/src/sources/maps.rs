//! Reads source maps, and looks places up in them in both directions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use regex::Regex;
use sourcemap::{DecodedMap, SourceMap};
use tabclaw_protocol::text::{cited, without_lone_surrogates};

use super::secrecy::pattern;
use super::text::Spot;

static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)/[/*][#@] sourceMappingURL=([^ \t\r\n]+?)[ \t]*(?:\*/)?[ \t\r]*$"));

pub struct Map {
    inner: SourceMap,
    pub is_indexed: bool,
    pub bytes: usize,
    /// `None` if it was inside the script.
    pub url: Option<url::Url>,
}

/// The address of the map that a script's last such comment names.
pub fn named_in(script: &str) -> Option<&str> {
    Some(COMMENT.captures_iter(script).last()?.get(1)?.as_str())
}

/// The text that a `data:` address holds.
pub fn inline(address: &str) -> Result<String, String> {
    let (kind, data) = address.split_once(',').ok_or("its data: address has no comma")?;
    let mut bytes = Vec::from_iter(percent_encoding::percent_decode_str(data));
    if kind.ends_with(";base64") {
        bytes.retain(|byte| *byte != b'=');
        bytes = BASE64_STANDARD_NO_PAD.decode(bytes).map_err(|_| "it is broken: not base64")?;
    }
    Ok(String::from_utf8_lossy(&bytes).into())
}

impl Map {
    pub fn parse(text: &str, url: Option<url::Url>) -> Result<Self, String> {
        let json = text.trim_start_matches('\u{feff}').trim_start();
        if json.starts_with('<') {
            return Err("the server gave a web page in its place".into());
        }
        let decode = || match sourcemap::decode_slice(without_lone_surrogates(json).as_bytes())? {
            DecodedMap::Regular(map) => Ok((map, false)),
            DecodedMap::Hermes(map) => Ok((SourceMap::clone(&map), false)),
            DecodedMap::Index(index) => index.flatten().map(|map| (map, true)),
        };
        // The crate's arithmetic overflows on absurd offsets.
        let (inner, is_indexed) = match catch_unwind(decode) {
            Ok(Ok(decoded)) => decoded,
            Ok(Err(sourcemap::Error::CannotFlatten(_))) => return Err("its sections are in other files".into()),
            Ok(Err(sourcemap::Error::BadJson(error))) => {
                return Err(format!("it is broken at line {}, column {}", error.line(), error.column()));
            }
            Ok(Err(error)) => return Err(format!("it is broken: {}", cited(&error.to_string()))),
            Err(_) => return Err("it is broken: a number is out of range".into()),
        };
        if inner.get_token_count() == 0 {
            return Err("it has no mappings".into());
        }
        Ok(Self { inner, is_indexed, bytes: text.len(), url })
    }

    pub fn mapping_count(&self) -> u32 {
        self.inner.get_token_count()
    }

    pub fn names(&self) -> impl Iterator<Item = (u32, &str)> {
        (0..).zip(self.inner.sources())
    }

    pub fn name(&self, file: u32) -> &str {
        self.inner.get_source(file).unwrap_or_default()
    }

    pub fn content(&self, file: u32) -> Option<&str> {
        self.inner.get_source_contents(file)
    }

    /// The file and the place that generated code came from. An earlier line's mapping says nothing of this one.
    pub fn original(&self, (line, column): Spot) -> Option<(u32, Spot)> {
        let token = catch_unwind(AssertUnwindSafe(|| self.inner.lookup_token(line, column))).ok()??;
        (token.get_dst_line() == line && token.has_source()).then(|| (token.get_src_id(), token.get_src()))
    }

    /// Where the first code at or after a place in an original file went.
    pub fn generated(&self, file: u32, spot: Spot) -> Option<Spot> {
        let later = self.inner.tokens().filter(|token| token.get_src_id() == file && token.get_src() >= spot);
        later.min_by_key(|token| (token.get_src(), token.get_dst())).map(|token| token.get_dst())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAP: &str = r#"{"version":3,"sourceRoot":"src","sources":["a.ts"],"names":[],"mappings":"AAAA,IAEE,E"}"#;

    #[test]
    fn places_lead_both_ways_in_plain_and_indexed_maps() {
        let map = Map::parse(&format!("\u{feff})]}}'\n{MAP}"), None).unwrap();
        assert_eq!((map.name(0), map.content(0)), ("src/a.ts", None));
        assert_eq!([(0, 5), (0, 6), (1, 0)].map(|spot| map.original(spot)), [Some((0, (2, 2))), None, None]);
        assert_eq!([(1, 0), (3, 0)].map(|spot| map.generated(0, spot)), [Some((0, 4)), None]);
        let index = format!(r#"{{"version":3,"sections":[{{"offset":{{"line":2,"column":10}},"map":{MAP}}}]}}"#);
        assert_eq!(Map::parse(&index, None).unwrap().original((2, 14)), Some((0, (2, 2))));
    }

    #[test]
    fn a_script_names_its_map_in_its_last_comment() {
        let script =
            "a('//# sourceMappingURL=no');\n//@ sourceMappingURL=old\r\n/*# sourceMappingURL=data:,%7B%7D */\r\n";
        assert_eq!(inline(named_in(script).unwrap()).unwrap(), "{}");
        assert_eq!(inline("data:application/json;charset=utf-8;base64,e30=").unwrap(), "{}");
        assert!(inline("data:;base64,!").is_err());
    }

    #[test]
    fn a_map_that_is_damaged_anywhere_is_refused_or_usable() {
        for at in 0..MAP.len() {
            for damage in ["", "\"", "////////////////A", "!", "第", ";", "[", "\\ud800"] {
                let damaged = [&MAP[..at], damage, &MAP[at + 1..]].concat();
                match Map::parse(&damaged, None) {
                    Ok(map) => assert!(map.original((0, 5)).is_none_or(|(file, _)| map.names().any(|it| it.0 == file))),
                    Err(why) => assert!(why.starts_with("it"), "{why}"),
                }
            }
        }
        assert_eq!(Map::parse("{}", None).err().unwrap(), "it has no mappings");
    }
}
