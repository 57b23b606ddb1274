//! The description of one argument.

use serde_json::Value;

use crate::{Area, Index, OneOrMany, Scalar, Spot, TabId};

#[derive(Clone, Debug)]
pub enum Shape {
    Text,
    Flag,
    /// A whole number from 0.
    Count,
    Number,
    Choice(&'static [&'static str]),
    List(Box<Shape>),
    Object(fn() -> Vec<Param>),
    /// A value with several spellings, advertised as the commonest.
    Loose {
        json_type: &'static str,
        expects: &'static str,
        accepts: fn(&Value) -> bool,
    },
}

impl Shape {
    /// What a value must be, to follow "must be".
    pub fn expects(&self) -> String {
        match self {
            Self::Text => "a string".into(),
            Self::Flag => "true or false".into(),
            Self::Count => "a whole number from 0".into(),
            Self::Number => "a number".into(),
            Self::Choice(words) => format!("one of {}", words.join(", ")),
            Self::List(item) => format!("a list, each item {}", item.expects()),
            Self::Object(_) => "an object".into(),
            Self::Loose { expects, .. } => (*expects).into(),
        }
    }
}

pub trait Shaped {
    fn shape() -> Shape;
}

macro_rules! shaped {
    ($($type:ty => $shape:expr,)*) => {$(
        impl Shaped for $type {
            fn shape() -> Shape {
                $shape
            }
        }
    )*};
}

const fn loose(json_type: &'static str, expects: &'static str, accepts: fn(&Value) -> bool) -> Shape {
    Shape::Loose { json_type, expects, accepts }
}

shaped! {
    String => Shape::Text,
    bool => Shape::Flag,
    u32 => Shape::Count,
    TabId => Shape::Count,
    i32 => loose("integer", "a whole number", |value| value.as_i64().is_some_and(|number| i32::try_from(number).is_ok())),
    f64 => Shape::Number,
    serde_json::Map<String, Value> => loose("object", "an object", Value::is_object),
    Index => loose("integer", "the number of a snapshot line", |value| Index::from_value(value).is_some()),
    Scalar => loose("string", "a string, number or boolean", |value| Scalar::from_value(value).is_some()),
    OneOrMany => loose("string", "a string or a list of strings", |value| OneOrMany::from_value(value).is_some()),
    Spot => loose("object", "{x,y}, [x,y] or [ymin,xmin,ymax,xmax]", |value| Spot::from_value(value).is_some()),
    Area => loose("object", "{x0,y0,x1,y1}, {x,y,width,height} or [ymin,xmin,ymax,xmax], not empty", |value| {
        Area::from_value(value).is_some()
    }),
}

impl<T: Shaped> Shaped for Option<T> {
    fn shape() -> Shape {
        T::shape()
    }
}

impl<T: Shaped> Shaped for Vec<T> {
    fn shape() -> Shape {
        Shape::List(Box::new(T::shape()))
    }
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub about: &'static str,
    pub shape: Shape,
    pub required: bool,
    /// Advertised in the default tool list.
    pub everyday: bool,
    /// Accepted, and without a job.
    pub inert: bool,
    pub default: Option<Value>,
    /// A number outside these bounds is moved to the nearer one.
    pub bounds: Option<(u32, u32)>,
    pub aliases: Vec<&'static str>,
}

impl Param {
    /// `field` is in Rust's spelling.
    pub fn new<T: Shaped>(field: &str, about: &'static str) -> Self {
        Self::with_shape(camel_case(field), about, T::shape())
    }

    pub fn inert(name: &str, why: &'static str) -> Self {
        Self { inert: true, ..Self::with_shape(name.into(), why, loose("string", "anything", |_| true)) }
    }

    fn with_shape(name: String, about: &'static str, shape: Shape) -> Self {
        let (required, everyday, inert) = (false, false, false);
        Self {
            name,
            about: about.trim(),
            shape,
            required,
            everyday,
            inert,
            default: None,
            bounds: None,
            aliases: vec![],
        }
    }

    pub fn required(self) -> Self {
        Self { required: true, everyday: true, ..self }
    }

    pub fn everyday(self) -> Self {
        Self { everyday: true, ..self }
    }

    pub fn default(self, value: impl Into<Value>) -> Self {
        Self { default: Some(value.into()), ..self }
    }

    pub fn within(self, least: u32, most: u32) -> Self {
        Self { bounds: Some((least, most)), ..self }
    }

    pub fn alias(mut self, name: &'static str) -> Self {
        self.aliases.push(name);
        self
    }
}

pub(crate) fn camel_case(field: &str) -> String {
    let mut words = field.trim_start_matches("r#").split('_');
    let mut name = words.next().unwrap_or_default().to_owned();
    for mut letters in words.map(str::chars) {
        name.extend(letters.next().into_iter().flat_map(char::to_uppercase));
        name.extend(letters);
    }
    name
}
