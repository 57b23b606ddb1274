//! What a flow is made of.

use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flow {
    pub name: String,
    /// No target is matched by a part of its words.
    pub is_exact: bool,
    /// How long a step waits for its target.
    pub timeout_ms: Option<u64>,
    pub app_id: String,
    /// Each with its default, if it has one.
    pub params: Vec<(String, Option<String>)>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub verb: Verb,
    pub target: Option<Target>,
    pub value: String,
    /// In place of a target.
    pub point: Option<(u32, u32)>,
    pub extraction: Option<Extraction>,
    /// Its lines in the file, counted from 1. The fields of one `fill` share theirs.
    pub lines: Range<usize>,
}

/// A thing on the page as a person would name it. What is not given is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub text: String,
    pub role: String,
    /// Words in its own row, card or section.
    pub row: String,
    /// The heading that it was last seen under. It tells a move, and never chooses between two.
    pub under: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Extraction {
    pub name: String,
    pub source: Source,
    /// A `.json` or `.csv` file, or nothing.
    pub to: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// The value that stands with this label.
    Label(String),
    /// The table that has this column.
    Table(String),
    /// Each match of a selector, and the named selectors within it.
    Each(String, Vec<(String, String)>),
}

/// What follows a step's word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Takes {
    Nothing,
    Text,
    MaybeText,
    Target,
    /// A target, and a value under this key.
    TargetAnd(&'static str),
    Extraction,
}

macro_rules! verbs {
    ($($verb:ident $word:literal $takes:expr;)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum Verb { #[default] $($verb,)* }

        impl Verb {
            pub const ALL: &[Self] = &[$(Self::$verb,)*];

            pub fn word(self) -> &'static str {
                match self { $(Self::$verb => $word,)* }
            }

            pub(crate) fn takes(self) -> Takes {
                match self { $(Self::$verb => $takes,)* }
            }
        }
    };
}

verbs! {
    Done "done" Takes::MaybeText;
    OpenUrl "openUrl" Takes::Text;
    Back "back" Takes::Nothing;
    CloseTab "closeTab" Takes::Nothing;
    Tap "tap" Takes::Target;
    DoubleTap "doubleTap" Takes::Target;
    RightTap "rightTap" Takes::Target;
    Longpress "longpress" Takes::Target;
    Hover "hover" Takes::Target;
    Type "type" Takes::Text;
    Clear "clear" Takes::Nothing;
    Enter "enter" Takes::Nothing;
    Press "press" Takes::Text;
    Clipboard "clipboard" Takes::Text;
    Paste "paste" Takes::MaybeText;
    Fill "fill" Takes::TargetAnd("value");
    Select "select" Takes::TargetAnd("option");
    Upload "upload" Takes::TargetAnd("file");
    Check "check" Takes::Target;
    Uncheck "uncheck" Takes::Target;
    Scroll "scroll" Takes::MaybeText;
    Swipe "swipe" Takes::MaybeText;
    ScrollTo "scrollTo" Takes::Text;
    Dialog "dialog" Takes::Text;
    Wait "wait" Takes::MaybeText;
    AssertVisible "assertVisible" Takes::Target;
    AssertNotVisible "assertNotVisible" Takes::Target;
    AssertValue "assertValue" Takes::TargetAnd("value");
    AssertUrl "assertUrl" Takes::Text;
    AssertTitle "assertTitle" Takes::Text;
    Extract "extract" Takes::Extraction;
    Screenshot "screenshot" Takes::Nothing;
    Handoff "handoff" Takes::Text;
    Goal "goal" Takes::Text;
    LaunchApp "launchApp" Takes::Nothing;
    Launch "launch" Takes::Text;
    Home "home" Takes::Nothing;
    Keyevent "keyevent" Takes::Text;
    Settings "settings" Takes::Text;
    Shell "shell" Takes::Text;
}

impl Verb {
    pub fn needs_device(self) -> bool {
        matches!(self, Self::LaunchApp | Self::Launch | Self::Home | Self::Keyevent | Self::Settings | Self::Shell)
    }
}

impl Flow {
    pub fn needs_device(&self) -> bool {
        !self.app_id.is_empty() || self.steps.iter().any(|step| step.verb.needs_device())
    }
}

impl Step {
    pub(crate) fn needs_browser(&self) -> bool {
        use Verb::{AssertUrl, CloseTab, Dialog, DoubleTap, Handoff, Hover, RightTap, Upload};
        matches!(self.verb, AssertUrl | CloseTab | Dialog | DoubleTap | Handoff | Hover | RightTap | Upload)
            || self.extraction.as_ref().is_some_and(|it| !matches!(it.source, Source::Label(_)))
    }

    /// Every text that may hold `${name}`. A shell has its own use for those.
    pub(crate) fn texts_mut(&mut self) -> Vec<&mut String> {
        let mut texts = Vec::from_iter((self.verb != Verb::Shell).then_some(&mut self.value));
        texts.extend(self.target.iter_mut().flat_map(|it| [&mut it.text, &mut it.row, &mut it.under]));
        if let Some(Source::Label(text) | Source::Table(text)) = self.extraction.as_mut().map(|it| &mut it.source) {
            texts.push(text);
        }
        texts
    }
}
