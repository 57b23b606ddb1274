//! Errors as data. Code branches on the kind, never on the words.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    BadArguments,
    UnknownTool,
    TooLarge,
    /// The policy gate said no.
    Refused,
    NoBrowser,
    /// No Android device can be reached.
    NoDevice,
    NoTab,
    TabClosed,
    TabCrashed,
    Unreachable,
    UnknownIndex,
    /// The index no longer stands for what the agent was shown.
    Stale,
    NotFound,
    Covered,
    Disabled,
    /// The target is hidden, keeps moving, or cannot take this action.
    Unusable,
    /// Input was sent, and the page did not keep it.
    NotKept,
    DialogOpen,
    /// The page is paused in the debugger.
    Breakpoint,
    Script,
    Timeout,
    Cancelled,
    /// The action may or may not have happened; it is never sent again.
    OutcomeUnknown,
    /// Chrome refused or failed a request.
    Browser,
    /// An Android device did.
    Device,
    Io,
}

/// Why a call failed, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{cause}. {next}.")]
pub struct Fault {
    pub kind: FaultKind,
    pub cause: String,
    pub next: String,
}

impl Fault {
    /// Both parts are sentences without their full stop.
    pub fn new(kind: FaultKind, cause: impl Into<String>, next: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), next: next.into() }
    }

    pub fn bad_arguments(cause: impl Into<String>, next: impl Into<String>) -> Self {
        Self::new(FaultKind::BadArguments, cause, next)
    }

    pub fn no_tab() -> Self {
        Self::new(
            FaultKind::NoTab,
            "This session has no tab yet",
            "Open one with chrome_navigate, or pass a tabId from get_windows_and_tabs",
        )
    }

    pub fn tab_closed(tab: crate::TabId) -> Self {
        Self::new(
            FaultKind::TabClosed,
            format!("Tab {tab} is closed or never existed"),
            "Open one with chrome_navigate, or pick one from get_windows_and_tabs",
        )
    }

    pub fn cancelled() -> Self {
        Self::new(FaultKind::Cancelled, "The call was cancelled", "Read the page to see how far it got")
    }

    pub fn outcome_unknown(cause: impl std::fmt::Display) -> Self {
        Self::new(
            FaultKind::OutcomeUnknown,
            format!("Outcome unknown: {cause}"),
            "Read the page before repeating the action",
        )
    }
}
