//! What a session did, in words that outlast its indices. `tabclaw record` makes a flow of it.

use serde::{Deserialize, Serialize};

use crate::TabId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Open,
    Back,
    Forward,
    Reload,
    Tap,
    DoubleTap,
    RightTap,
    Hover,
    LongPress,
    Fill,
    Select,
    Check,
    Uncheck,
    /// Text, sent to where the focus is.
    Type,
    /// Names of keys, with spaces between them.
    Keys,
    /// One path a line.
    Upload,
    Accept,
    Dismiss,
    /// Only one that made the page load more.
    Scroll,
    Handoff,
    /// Something that no step can repeat. The value says what.
    #[default]
    Other,
}

/// A control as a person would name it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Named {
    /// Its document and element, which tell whether two moves are on the same control.
    pub id: (u32, u32),
    pub role: String,
    /// Empty if it has no words.
    pub text: String,
    pub row: String,
    pub under: String,
    /// Another control answers to the same words.
    pub is_ambiguous: bool,
}

/// One input that took place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Move {
    pub input: Input,
    pub tab: TabId,
    /// The page before and after, without query and fragment, where a sent form may have put a password.
    pub from: String,
    pub to: String,
    pub has_navigated: bool,
    pub opened: Option<TabId>,
    pub control: Option<Named>,
    pub value: String,
    /// The value was for a masked field, and is not here.
    pub is_withheld: bool,
    /// The gate did not let it through.
    pub is_held: bool,
    /// It came from `chrome_undo_last_action`.
    pub is_undo: bool,
}

impl Move {
    pub fn of(input: Input, value: impl Into<String>) -> Self {
        Self { input, value: value.into(), ..Self::default() }
    }

    /// Typed text. Nothing is kept of what goes into a masked field, or could be a card's number.
    pub fn typed(input: Input, text: &str, is_masked: bool) -> Self {
        let is_withheld = (is_masked && !text.is_empty()) || has_card_number(text);
        Self { is_withheld, ..Self::of(input, if is_withheld { "" } else { text }) }
    }
}

fn has_card_number(text: &str) -> bool {
    text.split(|letter: char| !letter.is_ascii_digit() && !" -\u{a0}".contains(letter)).any(|run| {
        let digits: Vec<u32> = run.chars().rev().filter_map(|letter| letter.to_digit(10)).collect();
        let weighed = digits.iter().zip([1, 2].iter().cycle()).map(|(digit, weight)| digit * weight);
        (14..=19).contains(&digits.len()) && weighed.map(|value| value / 10 + value % 10).sum::<u32>() % 10 == 0
    })
}

/// An address without its query and fragment.
pub fn bare_address(url: &str) -> String {
    crate::text::clipped(url.split(['?', '#']).next().unwrap_or_default(), 2000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_number_is_withheld_wherever_it_is_typed() {
        for text in ["4242 4242 4242 4242", "use 3782-822463-10005, thanks"] {
            let typed = Move::typed(Input::Fill, text, false);
            assert!(typed.is_withheld && typed.value.is_empty(), "{text}");
        }
        for text in ["4242 4242 4242 4241", "+47 22 12 34 56", ""] {
            assert_eq!(Move::typed(Input::Fill, text, false), Move::of(Input::Fill, text));
        }
    }
}
