//! The outline of a JSON file, read as a stream, since a trace or a HAR would not fit in memory as a tree.

use std::fmt;
use std::io::{BufReader, Read};

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use tabclaw_protocol::text::clipped;

const LEVELS: u8 = 2;
const MOST_FIELDS: usize = 40;

/// The fields of the outer objects, each with its type or its length.
pub fn shape_of(file: impl Read) -> serde_json::Result<Value> {
    let mut reader = serde_json::Deserializer::from_reader(BufReader::new(file));
    Outline(LEVELS).deserialize(&mut reader).and_then(|shape| reader.end().map(|()| shape))
}

/// It names the fields of so many more levels.
struct Outline(u8);

impl<'de> DeserializeSeed<'de> for Outline {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        from.deserialize_any(self)
    }
}

macro_rules! named {
    ($($method:ident($($kind:ty)?) $name:literal,)*) => {$(
        fn $method<E>(self $(, _: $kind)?) -> Result<Value, E> {
            Ok($name.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Outline {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    named! {
        visit_unit() "null", visit_bool(bool) "boolean", visit_str(&str) "text",
        visit_i64(i64) "number", visit_u64(u64) "number", visit_f64(f64) "number",
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let mut count = 0;
        while list.next_element::<IgnoredAny>()?.is_some() {
            count += 1;
        }
        Ok(format!("list of {count}").into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let (mut fields, mut others) = (Map::new(), 0);
        while let Some(name) = object.next_key::<String>()? {
            if self.0 > 0 && fields.len() < MOST_FIELDS {
                fields.insert(clipped(&name, 100), object.next_value_seed(Outline(self.0 - 1))?);
            } else {
                others += object.next_value::<IgnoredAny>().map(|_| 1)?;
            }
        }
        if fields.is_empty() {
            return Ok(format!("object of {others}").into());
        }
        fields.extend((others > 0).then(|| ("…".into(), format!("{others} more").into())));
        Ok(fields.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn it_names_two_levels_and_survives_any_depth() {
        let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
        let file = format!(r#"{{"log":{{"v":1.2,"by":{{"a":null}},"entries":[{deep},2]}},"ok":true}}"#);
        let expected =
            json!({ "log": { "v": "number", "by": "object of 1", "entries": "list of 2" }, "ok": "boolean" });
        assert_eq!(shape_of(file.as_bytes()).unwrap(), expected);
        assert!(shape_of(&file.as_bytes()[..50]).is_err() && shape_of(&b"{}\n{}"[..]).is_err());
    }
}
