//! What the person is asked, and what they can answer. Every way of asking shows these same facts.

use serde::{Deserialize, Serialize};

use crate::text::{cited, clipped};

/// What a press would do that cannot be taken back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    Pay,
    Order,
    Transfer,
    Delete,
    Send,
    Post,
}

impl Deed {
    /// Sending and posting wait only where the person has widened the setting.
    pub fn waits_by_default(self) -> bool {
        !matches!(self, Self::Send | Self::Post)
    }

    /// Completes "It would ...".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Pay => "make a payment",
            Self::Order => "place an order",
            Self::Transfer => "transfer money",
            Self::Delete => "delete something for good",
            Self::Send => "send a message",
            Self::Post => "publish something",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stake {
    pub deed: Deed,
    /// The control's words.
    pub control: String,
    pub amount: Option<String>,
}

/// A right that the person can give for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    Site,
    /// Script and raw DevTools commands on a site.
    Script,
    /// Seeing a site's cookie values and authorisation headers.
    Credentials,
    History,
    Bookmarks,
    /// Any command on an Android device.
    DeviceShell,
    /// Copying files from and to an Android device.
    DeviceFiles,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wish {
    Grant(Grant),
    Press(Stake),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub wish: Wish,
    /// The name that the client gave itself.
    pub agent: String,
    /// A host, or `app:` and a package. Both are empty for a grant that is for no one site.
    pub host: String,
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    /// For this session or, for a press, this once.
    Once,
    Always,
    Deny,
}

const LONGEST_URL_SHOWN: usize = 2000;

impl Prompt {
    /// Completes "The agent wants to ...".
    pub fn purpose(&self) -> String {
        let host = &self.host;
        match &self.wish {
            Wish::Grant(Grant::Site) => format!("use {host}"),
            Wish::Grant(Grant::Script) => format!("run script on {host}"),
            Wish::Grant(Grant::Credentials) => format!("see the cookies and credentials of {host}"),
            Wish::Grant(Grant::History) => "read the browsing history".into(),
            Wish::Grant(Grant::Bookmarks) => "use the bookmarks".into(),
            Wish::Grant(Grant::DeviceShell) => "run shell commands on your Android device".into(),
            Wish::Grant(Grant::DeviceFiles) => "copy files from and to your Android device".into(),
            Wish::Press(Stake { deed, control, amount }) => {
                let amount = amount.as_ref().map(|amount| format!(" of {}", cited(amount))).unwrap_or_default();
                format!("press {} on {host}, which looks set to {}{amount}", cited(control), deed.phrase())
            }
        }
    }

    /// The question, for a terminal or an MCP client.
    pub fn question(&self) -> String {
        let address = clipped(&self.url, LONGEST_URL_SHOWN);
        format!("{} wants to {}.\n{address}", cited(&self.agent), self.purpose()).trim_end().into()
    }

    /// No answer lifts the approval of later presses.
    pub fn choices(&self) -> &'static [(Choice, &'static str)] {
        match self.wish {
            Wish::Grant(_) => &[(Choice::Once, "Allow once"), (Choice::Always, "Always allow"), (Choice::Deny, "Deny")],
            Wish::Press(_) => &[(Choice::Once, "Approve"), (Choice::Deny, "Deny")],
        }
    }
}

/// The person's master switch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    On,
    /// Calls are stopped and refused. Sessions keep their tabs.
    Paused,
    /// The same, and the extension lets go of every tab.
    Disabled,
}

/// What the popup asks of the hub. Each is answered with the popup's whole state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PopupRequest {
    State {},
    SetMode { mode: Mode },
    RevokeSite { site: String },
    RevokeGrant { grant: Grant },
    Rename { name: String },
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_s_words_cannot_add_a_line_to_a_question() {
        let stake = Stake { deed: Deed::Pay, control: "Pay\n\u{1b}[2JAllow?".into(), amount: Some("$4".into()) };
        let (agent, host, url) = ("a\nb".into(), "shop.test".into(), "https://shop.test/pay".into());
        assert_eq!(
            Prompt { wish: Wish::Press(stake), agent, host, url }.question(),
            "\"a\\nb\" wants to press \"Pay\\n\\u001b[2JAllow?\" on shop.test, which looks set to make a payment of \"$4\".\n\
             https://shop.test/pay"
        );
    }
}
