//! The word lists of `words/stakes.txt`, and the amounts of money in a text.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::words::{plain, section};

const WORDS: &str = include_str!("../../words/stakes.txt");

/// Each phrase with the spaces that must stand around it in a [`Text`].
static LISTS: LazyLock<HashMap<&str, Vec<String>>> = LazyLock::new(|| {
    let names = WORDS.lines().filter_map(|line| line.strip_prefix('[')?.trim_end().strip_suffix(']'));
    names.map(|name| (name, section(WORDS, name).map(needle).collect())).collect()
});

fn is_unspaced(letter: char) -> bool {
    letter >= '\u{2e80}'
}

fn is_han(letter: char) -> bool {
    matches!(letter, '\u{4e00}'..='\u{9fff}')
}

fn needle(phrase: &str) -> String {
    let words = Text::new(phrase).0;
    let words = words.trim();
    let before = if words.starts_with(is_unspaced) { "" } else { " " };
    let after = if phrase.ends_with('*') || words.ends_with(is_unspaced) { "" } else { " " };
    format!("{before}{words}{after}")
}

/// Lower-case words, each with a space on both sides.
#[derive(Debug)]
pub struct Text(String);

impl Text {
    pub fn new(text: &str) -> Self {
        let mut spaced = String::from(" ");
        // Arabic vowel marks are optional, and Turkish İ gains a dot when it is lowered.
        let bare: String = text.chars().filter(|letter| !matches!(letter, '\u{640}' | '\u{64b}'..='\u{652}')).collect();
        for letter in plain(&bare).chars().filter(|letter| *letter != '\u{307}') {
            // Buttons of two Chinese letters often set them apart.
            if is_han(letter) && spaced.strip_suffix(' ').is_some_and(|before| before.ends_with(is_han)) {
                spaced.pop();
            }
            let last = spaced.chars().next_back().unwrap_or(' ');
            if last != ' ' && letter != ' ' && is_unspaced(last) != is_unspaced(letter) {
                spaced.push(' ');
            }
            spaced.push(letter);
        }
        Self(spaced + " ")
    }

    /// Where the first phrase of a list starts.
    pub fn find(&self, list: &str) -> Option<usize> {
        LISTS.get(list)?.iter().filter_map(|needle| self.0.find(needle)).min()
    }

    pub fn says(&self, list: &str) -> bool {
        self.find(list).is_some()
    }

    /// Two letters of a script without spaces count as a word.
    pub fn word_count(&self) -> usize {
        let size = |word: &str| if word.starts_with(is_unspaced) { word.chars().count().div_ceil(2) } else { 1 };
        self.0.split_whitespace().map(size).sum()
    }
}

static AMOUNT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let codes = "USD|EUR|GBP|JPY|CNY|RMB|INR|BRL|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|CZK|TRY|TL|RUB|KRW|MXN|ARS|COP|CLP|SGD|HKD|TWD|\
        IDR|VND|THB|AED|SAR|EGP|ZAR|BTC|ETH|USDT|USDC|SOL";
    let signs = "[$€£¥￥₹₩₽₺₫฿₪₦₱₴]";
    let number = r"[\d٠-٩]+(?:[.,٫٬'][\d٠-٩]+|[ \x{a0}\x{202f}]\d{3}\b)*";
    let before = format!(r"(?:\b[A-Z]{{1,2}})?{signs}|\b(?:{codes}|Rp|Rs\.?|RM)");
    let after = format!(
        r"{signs}|(?:{codes}|kr|euros?|dollars?|pounds?|reais|pesos|Euro)\b|zł|Kč|руб|грн|元|円|万円|원|đồng|VNĐ|đ|ر\.س|د\.إ|ج\.م|ريال|درهم|جنيه|دينار|रुपये"
    );
    Regex::new(&format!(r"(?:{before})\s?{number}|{number}[\s\x{{a0}}]?(?:{after})")).ok()
});

/// The amount that a text is about: the largest that follows a word like "total", else the last of all.
pub fn amount_in(text: &str) -> Option<String> {
    let (mut last, mut totals, mut from) = (None, Vec::new(), 0);
    for found in AMOUNT.as_ref()?.find_iter(text) {
        let before: Vec<char> = text[from..found.start()].chars().rev().take(30).collect();
        let before = Text::new(&String::from_iter(before.iter().rev()));
        from = found.end();
        if found.as_str().chars().any(|it| it.is_numeric() && it != '0') {
            last = Some(found.as_str());
            totals.extend(last.filter(|_| before.says("total")).map(|total| (!before.says("not_owed"), total)));
        }
    }
    let largest = totals.into_iter().max_by_key(|(is_owed, total)| (*is_owed, hundredths(total)));
    largest.map(|(_, total)| total).or(last).map(Into::into)
}

/// An amount's size, whichever of the dot and the comma marks its decimals.
fn hundredths(amount: &str) -> u64 {
    let figures = amount.trim_matches(|it: char| !it.is_ascii_digit());
    let decimals = figures.rsplit_once(['.', ',']).map(|(_, tail)| tail.len()).filter(|count| *count <= 2);
    let digits = figures.chars().filter_map(|it| it.to_digit(10));
    let whole = digits.fold(0u64, |sum, digit| sum.saturating_mul(10).saturating_add(digit.into()));
    whole.saturating_mul(10u64.pow(2 - decimals.unwrap_or(0) as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_match_whole_words_stems_and_unspaced_text() {
        assert!(Text::new("PAY!").says("pay") && !Text::new("Payroll").says("pay"));
        assert!(Text::new("Wird gelöscht").says("delete") && Text::new("Deleting").says("delete"));
        assert!(Text::new("用PayPal支付").says("pay") && Text::new("İPTAL").says("backs_out"));
    }

    #[test]
    fn an_amount_is_found_in_any_format() {
        let cases = [
            ("Pay $1,499.00 now", Some("$1,499.00")),
            ("Versand 4,90 € Gesamt 1.204,90 € inkl. 19,00 € MwSt", Some("1.204,90 €")),
            ("Итого: 12 500 ₽", Some("12 500 ₽")),
            ("应付 ¥88", Some("¥88")),
            ("합계 12,000원", Some("12,000원")),
            ("Total R$ 59,90", Some("R$ 59,90")),
            ("Total $129 Total tax included $11.00", Some("$129")),
            ("Total $20.00 Total savings $30.00", Some("$20.00")),
            ("Total due today $1,099.00 Total after trial $9.00/month", Some("$1,099.00")),
            ("合计 ¥299.00 优惠合计 ¥20.00", Some("¥299.00")),
            ("Due today $0.00", None),
            ("Room 12, 3 nights", None),
        ];
        for (text, amount) in cases {
            assert_eq!(amount_in(text).as_deref(), amount, "{text}");
        }
    }
}
