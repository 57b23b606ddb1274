//! Comparing a recipe's words and class hints with what a page has.

use regex_lite::{Regex, RegexBuilder};

/// Those that are written in letters. A sign such as $ is no word anyway.
const CURRENCIES: &str =
    "usd us eur gbp cny rmb jpy chf cad aud nzd hkd hk sgd inr krw brl mxn sek nok dkk kr pln zł 元 円 원";

pub fn pattern(text: &str) -> Result<Regex, regex_lite::Error> {
    RegexBuilder::new(text).case_insensitive(true).size_limit(1 << 20).build()
}

/// The first group of the first match, else the whole of it.
pub fn capture(pattern: Option<&Regex>, text: &str) -> Option<String> {
    let found = pattern?.captures(text)?;
    Some(found.iter().skip(1).flatten().next().or(found.get(0))?.as_str().trim().into())
}

fn is_unspaced(letter: char) -> bool {
    letter >= '\u{2e80}'
}

/// Lower-case words and numbers. In a script without spaces each letter is a word. `42½`, `42,5` and `42 1/2` are `42.5`.
pub fn tokens(text: &str) -> Vec<String> {
    let halves = [
        (" 1/2", ".5"),
        (" ½", ".5"),
        ("½", ".5"),
        (" 1/3", ".3"),
        (" ⅓", ".3"),
        ("⅓", ".3"),
        (" 2/3", ".7"),
        (" ⅔", ".7"),
        ("⅔", ".7"),
    ];
    let text = halves.iter().fold(text.to_lowercase(), |text, (fraction, decimal)| text.replace(fraction, decimal));
    let (mut words, mut word, mut letters) = (Vec::new(), String::new(), text.chars().peekable());
    while let Some(letter) = letters.next() {
        let is_after_digit = word.ends_with(|it: char| it.is_ascii_digit());
        if matches!(letter, '.' | ',') && is_after_digit && letters.peek().is_some_and(char::is_ascii_digit) {
            word.push('.');
        } else if letter.is_alphanumeric() && !is_unspaced(letter) {
            word.push(letter);
        } else {
            words.push(std::mem::take(&mut word));
            words.extend(letter.is_alphanumeric().then(|| letter.into()));
        }
    }
    words.push(word);
    words
        .into_iter()
        .filter(|word| !word.is_empty())
        .map(|word| word.strip_suffix(".0").map_or(word.clone(), Into::into))
        .collect()
}

/// Phrases, each as its words. One that ends in `*` matches any ending.
pub struct Phrases(Vec<(Vec<String>, bool)>);

impl Phrases {
    pub fn new(phrases: &[String]) -> Self {
        Self(phrases.iter().map(|it| (tokens(it), it.ends_with('*'))).filter(|(words, _)| !words.is_empty()).collect())
    }

    /// For class hints, which may be written as the classes are.
    pub fn of_classes(hints: &[String]) -> Self {
        Self::new(&hints.iter().map(|hint| unhumped(hint)).collect::<Vec<_>>())
    }

    /// Where each phrase stands in `words`, and its length.
    fn places<'a>(&'a self, words: &'a [String]) -> impl Iterator<Item = (usize, usize)> + 'a {
        self.0.iter().flat_map(move |(phrase, is_open)| {
            let fits = move |(at, (own, word)): (usize, (&String, &String))| {
                own == word || (*is_open && at + 1 == phrase.len() && word.starts_with(own.as_str()))
            };
            let windows = words.windows(phrase.len()).enumerate();
            windows
                .filter(move |(_, window)| phrase.iter().zip(*window).enumerate().all(fits))
                .map(move |(at, _)| (at, phrase.len()))
        })
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.places(&tokens(text)).next().is_some()
    }

    /// Whether one of them is all that the text says, amounts and counts aside.
    pub fn are_all_of(&self, text: &str) -> bool {
        let mut words = tokens(text);
        words.retain(|word| {
            !word.starts_with(|it: char| it.is_ascii_digit()) && !CURRENCIES.split(' ').any(|it| it == word)
        });
        self.places(&words).any(|(_, length)| length == words.len())
    }

    /// The text's words without any of the phrases.
    pub fn removed_from(&self, text: &str) -> Vec<String> {
        let words = tokens(text);
        let is_kept = |at: usize| !self.places(&words).any(|(from, length)| (from..from + length).contains(&at));
        words.iter().enumerate().filter(|(at, _)| is_kept(*at)).map(|(_, word)| word.clone()).collect()
    }

    /// `not-selected` does not say "selected", and `disabled:grey` only says how that would look.
    pub fn are_in_classes(&self, classes: &str) -> bool {
        classes.split(' ').filter(|class| !class.contains([':', '['])).any(|class| {
            let words = tokens(&unhumped(class));
            self.places(&words).any(|(at, _)| at == 0 || !["not", "no", "non", "un"].contains(&words[at - 1].as_str()))
        })
    }
}

fn unhumped(name: &str) -> String {
    let mut spaced = String::new();
    for letter in name.chars() {
        spaced.extend((letter.is_uppercase() && spaced.ends_with(char::is_lowercase)).then_some(' '));
        spaced.push(letter);
    }
    spaced
}

#[cfg(test)]
mod tests {
    use super::*;

    fn phrases(list: &[&str]) -> Phrases {
        Phrases::of_classes(&list.iter().map(|it| it.to_string()).collect::<Vec<_>>())
    }

    #[test]
    fn a_half_size_is_one_number_however_it_is_written() {
        for text in ["42.5", "42,5", "42½", "42 1/2", " 42.5 "] {
            assert_eq!(tokens(text), ["42.5"]);
        }
        assert_eq!(tokens("EU 43.0码"), ["eu", "43", "码"]);
    }

    #[test]
    fn class_hints_match_whole_words_of_one_class() {
        let hints = phrases(&["sel", "selected", "outOfStock", "disable*"]);
        for classes in ["a item-sel", "isSelected", "sku--out-of-stock", "is_disabled"] {
            assert!(hints.are_in_classes(classes), "{classes}");
        }
        for classes in ["selectable", "unselected", "not-selected", "disabled:grey", "out of stock"] {
            assert!(!hints.are_in_classes(classes), "{classes}");
        }
    }

    #[test]
    fn a_label_is_a_phrase_with_at_most_an_amount() {
        let pay = phrases(&["pay now", "去结算"]);
        assert!(pay.are_all_of("Pay $49.00 now") && pay.are_all_of("Pay USD 49 now") && pay.are_all_of("去结算(2)"));
        assert!(!pay.are_all_of("How to pay now") && !pay.are_all_of("12"));
    }
}
