//! Masks card numbers and one-time codes, as the page script does. The words for them are the engine's.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tabclaw_engine::stakes::words::Text;

pub const MASK: &str = "••••";
/// How far from a number the words that make it a code may stand.
const REACH: usize = 45;

static NUMBERS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"[0-9]+(?:[ \u{a0}-][0-9]{3,})*").ok());

pub fn names_secret(label: &str) -> bool {
    let label = Text::new(label);
    ["code", "card_field", "password"].iter().any(|list| label.says(list))
}

fn is_card(digits: &str) -> bool {
    let weighed = digits.bytes().rev().zip([1, 2].into_iter().cycle()).map(|(digit, by)| u32::from(digit - b'0') * by);
    let is_long = (15..=19).contains(&digits.len()) || digits.len() == 14 && digits.starts_with('3');
    is_long
        && digits.starts_with(['2', '3', '4', '5', '6'])
        && weighed.map(|it| it / 10 + it % 10).sum::<u32>() % 10 == 0
}

/// `label` is the text before it, which counts for a number that stands alone.
pub fn masked(text: &str, label: &str) -> String {
    let has_number = text.bytes().filter(u8::is_ascii_digit).count() >= 4;
    let Some(numbers) = has_number.then(|| NUMBERS.as_ref()).flatten() else { return text.into() };
    let mask = |found: &Captures| {
        let (whole, digits) = (&found[0], found[0].replace(|letter: char| !letter.is_ascii_digit(), ""));
        if is_card(&digits) {
            return format!("{MASK} {}", &digits[digits.len() - 4..]);
        }
        let (before, after) = found.get(0).map_or(("", ""), |it| (&text[..it.start()], &text[it.end()..]));
        let is_amount = before.ends_with(['$', '€', '£', '¥']);
        let before = if text.trim() == whole { label } else { before };
        let is_near = |letter: &char| !".。".contains(*letter);
        let before = Vec::from_iter(before.chars().rev().take(REACH).take_while(is_near));
        let near = String::from_iter(
            before.into_iter().rev().chain([' ']).chain(after.chars().take(REACH).take_while(is_near)),
        );
        let is_code = (4..=8).contains(&digits.len()) && !is_amount && Text::new(&near).says("code");
        if is_code { MASK } else { whole }.into()
    };
    numbers.replace_all(text, mask).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cards_and_codes_are_masked_and_other_numbers_are_not() {
        for (text, label, shown) in [
            ("Visa 4242 4242 4242 4242.", "", "Visa •••• 4242."),
            ("Your verification code is 481 516. Order 2342", "", "Your verification code is ••••. Order 2342"),
            ("481516 is your login code", "", "•••• is your login code"),
            ("【银行】验证码481516，五分钟内有效", "", "【银行】验证码••••，五分钟内有效"),
            ("481516", "One-time code", "••••"),
            ("481516", "Order", "481516"),
            ("Parcel 4242424242424241", "", "Parcel 4242424242424241"),
        ] {
            assert_eq!(masked(text, label), shown);
        }
    }
}
