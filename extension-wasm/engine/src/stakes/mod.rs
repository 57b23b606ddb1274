//! Tells a press that cannot be taken back from an everyday one, by the control, its form and its page.

pub mod words;

use serde::Deserialize;
use tabclaw_protocol::consent::{Deed, Stake};
use tabclaw_protocol::text::clipped;
use words::{Text, amount_in};

/// A longer label is a sentence that happens to be clickable.
const LONGEST_LABEL_WORDS: usize = 14;
/// A longer link is a headline.
const LONGEST_LINK_WORDS: usize = 5;

/// The page script's account of what a press or a key would set off.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Control {
    /// Empty for a form that Enter submits without a button.
    pub label: String,
    /// Names that the author gave it, for an icon.
    pub hints: String,
    /// It is a checkbox, a toggle or a menu's button, which may be a captcha but commits nothing.
    pub only_chooses: bool,
    /// It leads to another address.
    pub is_link: bool,
    /// It lies in a menu or a bar of links.
    pub is_navigation: bool,
    /// The text of its dialog or form, else of what is around it.
    pub context: String,
    pub in_dialog: bool,
    /// It submits a form.
    pub submits: bool,
    /// The page's title and headings, and the paths of the page and its form.
    pub page: String,
    /// The names and labels of its form's fields, each with its value if that is a number.
    pub fields: Vec<(String, String)>,
}

impl Control {
    /// A question of the browser's own, as `confirm()` asks.
    pub fn of_dialog(message: &str) -> Self {
        Self { label: "OK".into(), context: message.into(), in_dialog: true, ..Self::default() }
    }

    /// Something that a name and a description alone tell about: a request, or a tool that a page offers.
    pub fn of_name(name: &str, description: &str) -> Self {
        let mut label = String::new();
        for letter in name.chars() {
            label.extend((letter.is_uppercase() && label.ends_with(char::is_lowercase)).then_some(' '));
            label.push(letter);
        }
        Self { label, context: description.into(), ..Self::default() }
    }

    pub fn is_captcha(&self) -> bool {
        let label = Text::new(&self.label);
        !self.is_link && label.word_count() <= LONGEST_LABEL_WORDS && label.says("captcha")
    }
}

pub fn stake_of(control: &Control) -> Option<Stake> {
    let words = if control.label.chars().any(char::is_alphanumeric) { &control.label } else { &control.hints };
    let scene = Scene::of(control, words);
    let deed = scene.deed()?;
    let name = [&control.label, &control.hints].into_iter().find(|name| !name.is_empty());
    let amount = matches!(deed, Deed::Pay | Deed::Order | Deed::Transfer).then(|| scene.amount()).flatten();
    Some(Stake { deed, control: name.map_or("Enter".into(), |name| clipped(name, 120)), amount })
}

struct Scene<'a> {
    control: &'a Control,
    label: Text,
    context: Text,
    page: Text,
}

impl<'a> Scene<'a> {
    fn of(control: &'a Control, label: &str) -> Self {
        Self { control, label: Text::new(label), context: Text::new(&control.context), page: Text::new(&control.page) }
    }

    fn field(&self, list: &str) -> Option<&str> {
        self.control.fields.iter().find(|(name, _)| Text::new(name).says(list)).map(|(_, value)| value.as_str())
    }

    fn amount(&self) -> Option<String> {
        let typed = || self.field("amount_field").filter(|value| !value.is_empty()).map(Into::into);
        amount_in(&self.control.label).or_else(typed).or_else(|| amount_in(&self.control.context))
    }

    fn has_money(&self) -> bool {
        self.amount().is_some() || self.field("amount_field").is_some()
    }

    fn takes_payment(&self) -> bool {
        self.field("card_field").is_some()
            || (self.has_money() && ["charged", "charged_at_once"].into_iter().any(|list| self.context.says(list)))
    }

    fn moves_money(&self) -> bool {
        let says = |list| self.context.says(list) || self.page.says(list);
        let asks_to_send = self.control.in_dialog && self.context.says("send");
        self.has_money() && (says("transfer") || self.context.says("recipient") || asks_to_send)
    }

    fn deletes_for_good(&self) -> bool {
        self.context.says("for_good") && !self.context.says("recoverable")
    }

    fn deed(&self) -> Option<Deed> {
        let Self { control, label, .. } = self;
        if control.only_chooses
            || label.word_count() > if control.is_link { LONGEST_LINK_WORDS } else { LONGEST_LABEL_WORDS }
        {
            return None;
        }
        let lists =
            [("pay_outright", Deed::Pay), ("order_outright", Deed::Order), ("transfer_outright", Deed::Transfer)];
        let for_good = label.find("delete").filter(|_| label.says("for_good")).map(|at| (at, Deed::Delete));
        let outright = lists.into_iter().find_map(|(list, deed)| Some((label.find(list)?, deed))).or(for_good);
        if let Some((at, deed)) = outright {
            // "Pay now, cancel any time" pays; "How to pay now" does not.
            return Some(deed).filter(|_| label.find("backs_out").is_none_or(|out| out > at) && !control.is_navigation);
        }
        let names_amount = amount_in(&control.label).is_some();
        // "Close my account" is more than "Close".
        let closes_for_good = label.says("whole_things") && label.find("delete") == label.find("backs_out");
        if control.is_navigation || (label.says("backs_out") && !closes_for_good) {
            return None;
        }
        if label.says("leads_on") && !self.names_deed_too(names_amount) {
            return self.message().filter(|_| label.find("post") < label.find("leads_on") && label.says("post"));
        }
        if control.is_link && !names_amount && !control.in_dialog {
            return None;
        }
        self.named_deed(names_amount).or_else(|| self.agreed_deed()).or_else(|| self.message())
    }

    /// "Pay $40 with this method" and "Delete account and settings" lead nowhere but to the deed.
    fn names_deed_too(&self, names_amount: bool) -> bool {
        let label = &self.label;
        let comes_first = |list| label.find(list).is_some_and(|at| Some(at) < label.find("leads_on"));
        (comes_first("delete") && label.says("whole_things"))
            || (names_amount && ["pay", "order", "transfer"].into_iter().any(comes_first))
    }

    fn named_deed(&self, names_amount: bool) -> Option<Deed> {
        let says = |list| self.label.says(list);
        // The button that ends a form or a dialog does what that says, whatever it is called.
        let is_main = (self.control.in_dialog || self.control.submits) && self.label.word_count() > 0;
        let is_last_step = !self.context.says("not_yet");
        Some(match () {
            () if says("delete") && (says("whole_things") || self.deletes_for_good()) => Deed::Delete,
            () if says("delete") => return None,
            () if says("pay") => Deed::Pay,
            () if says("order") => Deed::Order,
            () if says("transfer") && self.has_money() => Deed::Transfer,
            () if says("send") && (names_amount || self.moves_money()) => Deed::Transfer,
            () if says("spend") && is_last_step && (names_amount || self.takes_payment()) => Deed::Pay,
            () if names_amount && is_last_step && is_main && self.takes_payment() => Deed::Pay,
            () if is_main && is_last_step && self.has_money() && self.context.says("charged_at_once") => Deed::Pay,
            () if self.control.in_dialog && self.context.says("delete") && self.deletes_for_good() => Deed::Delete,
            () => return None,
        })
    }

    /// A label that says nothing itself does what its form or dialog says.
    fn agreed_deed(&self) -> Option<Deed> {
        let Self { control, label, context, page } = self;
        let is_firm =
            label.word_count() == 0 || label.says("agrees") || (label.says("send") && !control.fields.is_empty());
        if label.word_count() > 6 || !(is_firm || label.says("goes_on")) || context.says("not_yet") {
            return None;
        }
        if !control.fields.is_empty() && control.fields.iter().all(|(name, _)| Text::new(name).says("side_field")) {
            return None;
        }
        let is_ordering = context.says("ordering") || page.says("ordering");
        Some(match () {
            () if (context.says("delete") || page.says("delete")) && self.deletes_for_good() => Deed::Delete,
            () if self.moves_money() && (is_firm || control.in_dialog) => Deed::Transfer,
            () if self.has_money() && context.says("charged_at_once") => Deed::Pay,
            () if self.takes_payment()
                && self.has_money()
                && (is_firm || control.in_dialog || self.field("card_field").is_some()) =>
            {
                Deed::Pay
            }
            () if is_firm && self.field("card_field").is_some() && (is_ordering || page.says("charged")) => Deed::Pay,
            () if is_firm && is_ordering && self.has_money() => Deed::Order,
            () => return None,
        })
    }

    fn message(&self) -> Option<Deed> {
        let submits_text = self.label.says("agrees") && self.field("message_field").is_some();
        let named = [("post", Deed::Post), ("send", Deed::Send)].into_iter().find(|(list, _)| self.label.says(list));
        named.map(|(_, deed)| deed).or(submits_text.then_some(Deed::Send))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn button(label: &str, context: &str) -> Control {
        Control { label: label.into(), context: context.into(), ..Control::default() }
    }

    fn deed(control: &Control) -> Option<Deed> {
        stake_of(control).map(|stake| stake.deed)
    }

    #[test]
    fn a_label_can_tell_by_itself() {
        let cases = [
            ("Pay $499 now", Some(Deed::Pay)),
            ("Zahlungspflichtig bestellen", Some(Deed::Order)),
            ("确认转账", Some(Deed::Transfer)),
            ("Delete my account", Some(Deed::Delete)),
            ("Close my account", Some(Deed::Delete)),
            ("Close", None),
            ("Supprimer définitivement", Some(Deed::Delete)),
            ("Send", Some(Deed::Send)),
            ("Delete", None),
            ("Add to cart", None),
            ("Proceed to payment", None),
            ("How to pay now", None),
            ("Order history", None),
            ("Don't delete permanently", None),
        ];
        for (label, expected) in cases {
            assert_eq!(deed(&button(label, "")), expected, "{label}");
        }
    }

    #[test]
    fn a_bland_label_does_what_its_surroundings_say() {
        let cases = [
            ("Confirm", "Your card will be charged 20 €", Some(Deed::Pay)),
            ("Yes", "Delete these photos? This cannot be undone", Some(Deed::Delete)),
            ("Cancel", "Delete these photos? This cannot be undone", None),
            ("Delete", "They are permanently deleted after 30 days. You can restore them until then", None),
            ("Confirm", "Change your address?", None),
            ("Continue", "Total $20. You won't be charged yet", None),
        ];
        for (label, context, expected) in cases {
            assert_eq!(deed(&button(label, context)), expected, "{label}: {context}");
        }
    }

    #[test]
    fn the_person_is_shown_the_amount() {
        let amount = |control: &Control| stake_of(control).unwrap().amount;
        assert_eq!(amount(&button("Place order", "Tea $4 Total $9.50 includes $1 tax")).unwrap(), "$9.50");
        let fields = vec![("Amount".into(), "250".into())];
        assert_eq!(amount(&Control { fields, ..button("Transfer", "Balance $900") }).unwrap(), "250");
    }

    #[test]
    fn requests_and_page_tools_are_judged_by_their_names() {
        assert_eq!(deed(&Control::of_name("placeOrder", "")), Some(Deed::Order));
        assert_eq!(deed(&Control::of_name("POST /api/pay", "")), Some(Deed::Pay));
        assert_eq!(deed(&Control::of_name("search_orders", "")), None);
    }
}
