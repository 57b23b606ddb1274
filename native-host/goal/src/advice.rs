//! What a model is told about a step, and what it may answer. Nothing in it is secret.

/// The most offers in a [`Situation`].
pub const MOST_OFFERS: usize = 250;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Click,
    Type,
    Select,
}

/// Something on the page that can be acted on.
#[derive(Clone, Debug)]
pub struct Offer {
    pub index: u32,
    pub how: Use,
    /// Like `button "Archive" in "INV-2041 | Northwind"`.
    pub line: String,
    /// The labels of a dropdown.
    pub options: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Situation {
    pub goal: String,
    pub url: String,
    pub title: String,
    /// Those that have most to do with the goal come first, so a decider with little room keeps the start.
    pub offers: Vec<Offer>,
    /// The page's other visible text, a block each, in reading order.
    pub texts: Vec<String>,
    /// Each earlier step, and what came of it.
    pub history: Vec<(String, String)>,
    /// What the goal and its hint give to be typed, for a decider that can only choose.
    pub values: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Click {
        index: u32,
    },
    /// Enter is pressed only if `enter` says so.
    Type {
        index: u32,
        text: String,
        enter: bool,
    },
    Select {
        index: u32,
        option: String,
    },
    ScrollDown,
    ScrollUp,
    Back,
    Wait,
    Done,
    Stuck,
    /// The model gives up, or its answer cannot be used. The reason is a sentence without its full stop.
    Escalate {
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    pub step: Step,
    /// From 0 to 1.
    pub confidence: f64,
    /// The model takes the step for one that cannot be taken back.
    pub is_irreversible: bool,
}
