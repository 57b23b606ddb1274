//! Masks card numbers and one-time codes, as the page script does. The words for them are the engine's.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tabclaw_engine::stakes::words::Text;

use super::outline::{Entry, id_words};
use super::tree::View;

pub const MASK: &str = "••••";
/// How far from a number the words that make it a code may stand.
const REACH: usize = 45;
/// So many fields of one character each hold a code.
const FEWEST_CODE_BOXES: usize = 4;

static NUMBERS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"[0-9]+(?:[ \u{a0}-][0-9]{3,})*").ok());

pub fn names_password(label: &str) -> bool {
    Text::new(label).says("password")
}

pub fn mask(views: &[View], entries: &mut [Entry]) {
    let is_box = |entry: &Entry| entry.line.takes_text() && views[entry.view].text.chars().count() <= 1;
    for boxes in entries.chunk_by_mut(|a, b| is_box(a) && is_box(b)).filter(|boxes| boxes.len() >= FEWEST_CODE_BOXES) {
        boxes.iter_mut().filter_map(|it| it.line.value.as_mut()).for_each(|value| *value = MASK.into());
    }
    let mut before = String::new();
    for Entry { line, view, texts, .. } in entries {
        let (view, previous) = (&views[*view], before.clone());
        if let Some(value) = &line.value {
            let label =
                Text::new(&format!("{} | {} | {}", line.name, line.note("label").unwrap_or_default(), id_words(view)));
            let is_number = value.contains(char::is_numeric) && (label.says("code") || label.says("card_field"));
            let is_secret = view.is_password || is_number || label.says("password");
            line.value = Some(if is_secret { MASK.into() } else { masked(value, "") });
        }
        texts.iter_mut().for_each(|text| *text = masked(text, &std::mem::replace(&mut before, text.clone())));
        line.name = if texts.is_empty() { masked(&line.name, &previous) } else { texts.join(" | ") };
        line.notes.iter_mut().for_each(|(_, note)| *note = masked(note, &line.name));
    }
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
        let is_in_date = before.strip_suffix(['-', '/', '.']).is_some_and(|it| it.ends_with(char::is_numeric));
        let is_amount = before.ends_with(['$', '€', '£', '¥']);
        let before = if text.trim() == whole { label } else { before };
        let is_near = |letter: &char| !".。".contains(*letter);
        let before = Vec::from_iter(before.chars().rev().take(REACH).take_while(is_near));
        let near = String::from_iter(
            before.into_iter().rev().chain([' ']).chain(after.chars().take(REACH).take_while(is_near)),
        );
        // Six digits need no more than a word about verifying.
        let near = Text::new(&near);
        let is_likely = digits.len() == 6 && near.says("verifying") && !near.says("side_field");
        let is_code = (4..=8).contains(&digits.len()) && !is_amount && !is_in_date && (near.says("code") || is_likely);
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
            ("Your Chat code: 481-516", "", "Your Chat code: ••••"),
            ("Use 481516 to verify your account", "", "Use •••• to verify your account"),
            ("Postal code 481516", "", "Postal code 481516"),
            ("481516", "Order", "481516"),
            ("Parcel 4242424242424241", "", "Parcel 4242424242424241"),
        ] {
            assert_eq!(masked(text, label), shown);
        }
    }
}
