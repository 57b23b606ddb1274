//! Ids that must not be mistaken for one another.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;

/// Chrome's id for a tab, unique within one run of one browser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TabId(pub u32);

impl fmt::Display for TabId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The number before a line of a snapshot. It is never reused in its tab.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Index(pub u32);

impl Index {
    /// Takes `7`, and the spellings that prompts for other tools use: `"7"`, `"[7]"`, `"e7"`, `"ref_7"`.
    pub fn from_value(value: &Value) -> Option<Self> {
        let number = match value {
            Value::String(text) => {
                let bare = text.trim().trim_start_matches('[').trim_end_matches(']');
                bare.strip_prefix("ref_").or(bare.strip_prefix('e')).unwrap_or(bare).parse().ok()?
            }
            other => other.as_f64().filter(|number| number.fract() == 0.0 && *number >= 0.0)? as u64,
        };
        u32::try_from(number).ok().map(Self)
    }
}

impl<'de> Deserialize<'de> for Index {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::from_value(&Value::deserialize(input)?).ok_or_else(|| D::Error::custom("not an index"))
    }
}

impl fmt::Display for Index {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "[{}]", self.0)
    }
}
