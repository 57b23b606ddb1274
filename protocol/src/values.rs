//! Argument values that callers may spell in several ways.

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;

/// A place on the page, as the caller gave it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Spot {
    Point {
        x: f64,
        y: f64,
    },
    /// `[ymin, xmin, ymax, xmax]`, the order that vision models use.
    Box([f64; 4]),
}

impl Spot {
    pub fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) if text.len() <= 200 => {
                Self::from_value(&serde_json::from_str(text).ok().filter(|inner: &Value| !inner.is_string())?)
            }
            Value::Array(items) => match items.iter().map(Value::as_f64).collect::<Option<Vec<_>>>()?[..] {
                [x, y] => Some(Self::Point { x, y }),
                [top, left, bottom, right] => Some(Self::Box([top, left, bottom, right])),
                _ => None,
            },
            Value::Object(fields) => match fields.get("box_2d").or(fields.get("point")) {
                Some(inner) => Self::from_value(inner),
                None => Some(Self::Point { x: value["x"].as_f64()?, y: value["y"].as_f64()? }),
            },
            _ => None,
        }
    }

    /// The point in pixels of a `width` by `height` picture. Values up to 1 are fractions of it, and a box that
    /// overflows it while staying within 1000 is in thousandths.
    pub fn within(self, width: f64, height: f64) -> (f64, f64) {
        let (x, y, far_x, far_y) = match self {
            Self::Point { x, y } => (x, y, x, y),
            Self::Box([top, left, bottom, right]) => ((left + right) / 2.0, (top + bottom) / 2.0, right, bottom),
        };
        let farthest = far_x.max(far_y);
        if farthest <= 1.0 && x >= 0.0 && y >= 0.0 {
            (x * width, y * height)
        } else if matches!(self, Self::Box(_)) && farthest <= 1000.0 && (far_x > width || far_y > height) {
            (x * width / 1000.0, y * height / 1000.0)
        } else {
            (x, y)
        }
    }
}

/// A rectangle of the viewport, in CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn from_value(value: &Value) -> Option<Self> {
        let numbers = |names: [&str; 4]| names.iter().map(|name| value.get(name)?.as_f64()).collect::<Option<Vec<_>>>();
        let [left, top, right, bottom] = if let Some(sides) = numbers(["x", "y", "width", "height"]) {
            [sides[0], sides[1], sides[0] + sides[2], sides[1] + sides[3]]
        } else if let Some(corners) = numbers(["x0", "y0", "x1", "y1"]) {
            corners.try_into().ok()?
        } else if let Spot::Box([top, left, bottom, right]) = Spot::from_value(value)? {
            [left, top, right, bottom]
        } else {
            return None;
        };
        (right > left && bottom > top).then_some(Self { x: left, y: top, width: right - left, height: bottom - top })
    }
}

/// Text, or a number or boolean standing for its text.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Scalar(pub String);

impl Scalar {
    pub fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Some(Self(text.clone())),
            Value::Number(_) | Value::Bool(_) => Some(Self(value.to_string())),
            _ => None,
        }
    }
}

/// One string or a list of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct OneOrMany(pub Vec<String>);

impl OneOrMany {
    pub fn from_value(value: &Value) -> Option<Self> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().map(|item| item.as_str().map(str::to_owned)).collect::<Option<_>>().map(Self)
    }
}

macro_rules! deserialize_from_value {
    ($($name:ident),*) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                Self::from_value(&Value::deserialize(input)?).ok_or_else(|| D::Error::custom(stringify!($name)))
            }
        }
    )*};
}
deserialize_from_value!(Spot, Area, Scalar, OneOrMany);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_spelling_of_a_point_lands_in_the_same_place() {
        let spellings = [
            json!({"x": 200, "y": 100}),
            json!([200, 100]),
            json!("[200, 100]"),
            json!({"point": [200, 100]}),
            json!([90, 190, 110, 210]),
            json!({"box_2d": [90, 190, 110, 210]}),
            json!([0.25, 0.25]),
        ];
        for spelling in spellings {
            assert_eq!(Spot::from_value(&spelling).unwrap().within(800.0, 400.0), (200.0, 100.0), "{spelling}");
        }
        assert_eq!(Spot::Box([800.0, 400.0, 1000.0, 600.0]).within(800.0, 400.0), (400.0, 360.0));
    }

    #[test]
    fn an_area_needs_a_size() {
        let area = Some(Area { x: 1.0, y: 2.0, width: 10.0, height: 20.0 });
        assert_eq!(Area::from_value(&json!({"x0": 1, "y0": 2, "x1": 11, "y1": 22})), area);
        assert_eq!(Area::from_value(&json!([2, 1, 22, 11])), area);
        assert_eq!(Area::from_value(&json!({"x": 1, "y": 2, "width": 0, "height": 20})), None);
    }
}
