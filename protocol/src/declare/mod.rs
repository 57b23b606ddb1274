//! How a tool is declared. Its schema, listing, argument checks, help and reference all derive from that.

mod check;
mod describe;
mod shape;

pub use check::check_arguments;
pub use describe::{Detail, object_schema, reference};
pub(crate) use shape::camel_case;
pub use shape::{Param, Shape, Shaped};

use std::time::Duration;

/// What a tool can do, which decides how the gate treats it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing, apart from scrolling.
    Read,
    /// Opens, shows or closes pages.
    Navigate,
    /// Sends input to a page.
    Input,
    /// Runs the caller's code in a page.
    Script,
}

/// How a tool relates to the session's tab.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TabUse {
    /// Takes no `tabId`.
    None,
    /// Needs a tab, and queues for it.
    Queued,
    /// Queues for the tab if there is one.
    Optional,
    /// Must get through while another call holds the tab.
    Urgent,
}

#[derive(Debug)]
pub struct Tool {
    pub name: &'static str,
    /// One or two short sentences, for the listing.
    pub summary: &'static str,
    /// The rest, for `chrome_tool_docs` and the reference.
    pub details: &'static str,
    pub category: crate::tools::Category,
    pub effect: Effect,
    pub tab: TabUse,
    /// The tool's own arguments; see [`Tool::all_params`].
    pub params: fn() -> Vec<Param>,
    /// How long a call may take beyond the waits that its arguments ask for.
    pub patience: Duration,
}

/// Declares a tool's arguments: a struct, and the same fields as [`Param`]s.
///
/// The words in brackets after a type are [`Param`]'s builder methods. `inert` names arguments that are accepted and
/// have no job, each with the reason.
macro_rules! arguments {
    ($(
        $(#[doc = $about:literal])*
        pub struct $name:ident {
            $($(#[doc = $doc:literal])+ $field:ident: $type:ty $([$($option:ident $(($($given:expr),*))?),*])?,)*
        }
        $(inert { $($inert:literal: $why:literal,)* })?
    )*) => {$(
        $(#[doc = $about])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {
            $($(#[doc = $doc])+ pub $field: $type,)*
        }

        impl $name {
            pub fn params() -> Vec<$crate::declare::Param> {
                vec![
                    $($crate::declare::Param::new::<$type>(stringify!($field), concat!($($doc),+))
                        $($(.$option($($($given),*)?))*)?,)*
                    $($($crate::declare::Param::inert($inert, $why),)*)?
                ]
            }
        }

        impl $crate::declare::Shaped for $name {
            fn shape() -> $crate::declare::Shape {
                $crate::declare::Shape::Object(Self::params)
            }
        }
    )*};
}

/// Declares an argument that is one of a few words. The first is the Rust default.
macro_rules! choices {
    ($(pub enum $name:ident { $first:ident = $first_word:literal $(, $variant:ident = $word:literal)* $(,)? })*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            #[default]
            #[serde(rename = $first_word)]
            $first,
            $(#[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[Self::$first, $(Self::$variant),*];

            pub fn word(self) -> &'static str {
                match self {
                    Self::$first => $first_word,
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl $crate::declare::Shaped for $name {
            fn shape() -> $crate::declare::Shape {
                $crate::declare::Shape::Choice(&[$first_word, $($word),*])
            }
        }
    )*};
}

/// Declares tools, and an enum of their calls, so that a tool without a handler fails to compile.
macro_rules! tools {
    (
        $(#[doc = $about:literal])*
        pub enum $calls:ident {$(
            $name:literal => $arguments:ident: $category:ident, $effect:ident, $tab:ident, $seconds:literal s,
                $summary:literal, $details:literal;
        )*}
    ) => {
        $(#[doc = $about])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[allow(clippy::large_enum_variant, reason = "there is one for each call in flight")]
        pub enum $calls {
            $(#[serde(rename = $name)] $arguments($arguments),)*
        }

        impl $calls {
            pub const TOOLS: &[$crate::declare::Tool] = &[$($crate::declare::Tool {
                name: $name,
                summary: $summary,
                details: $details,
                category: $crate::tools::Category::$category,
                effect: $crate::declare::Effect::$effect,
                tab: $crate::declare::TabUse::$tab,
                params: $arguments::params,
                patience: std::time::Duration::from_secs($seconds),
            },)*];

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$arguments(_) => $name,)*
                }
            }

            pub fn tool(&self) -> &'static $crate::declare::Tool {
                let name = self.name();
                Self::TOOLS.iter().find(|tool| tool.name == name).expect("every call is declared")
            }

            pub fn effect(&self) -> $crate::declare::Effect {
                match self {
                    $(Self::$arguments(_) => $crate::declare::Effect::$effect,)*
                }
            }

            pub fn tab_use(&self) -> $crate::declare::TabUse {
                match self {
                    $(Self::$arguments(_) => $crate::declare::TabUse::$tab,)*
                }
            }
        }
    };
}
