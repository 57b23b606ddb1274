//! Key names and chords, as key events on a US layout.

use tabclaw_protocol::Fault;
use tabclaw_protocol::text::{cited, nearest};
use tabclaw_protocol::tools::Modifier;

pub const ALT: u8 = 1;
pub const CONTROL: u8 = 2;
pub const META: u8 = 4;
pub const SHIFT: u8 = 8;

/// Bit, key, code and key code.
pub const MODIFIER_KEYS: [(u8, &str, &str, u32); 4] = [
    (CONTROL, "Control", "ControlLeft", 17),
    (ALT, "Alt", "AltLeft", 18),
    (SHIFT, "Shift", "ShiftLeft", 16),
    (META, "Meta", "MetaLeft", 91),
];

/// The key's own name first, then other spellings.
const NAMED: &[(&[&str], u32)] = &[
    (&["Enter", "Return"], 13),
    (&["Tab"], 9),
    (&["Escape", "Esc"], 27),
    (&["Backspace"], 8),
    (&["Delete", "Del"], 46),
    (&["Insert"], 45),
    (&["Home"], 36),
    (&["End"], 35),
    (&["PageUp", "Page_Up"], 33),
    (&["PageDown", "Page_Down"], 34),
    (&["ArrowLeft", "Left"], 37),
    (&["ArrowUp", "Up"], 38),
    (&["ArrowRight", "Right"], 39),
    (&["ArrowDown", "Down"], 40),
    (&["CapsLock"], 20),
    (&["ContextMenu"], 93),
];

/// Plain, shifted, code and key code. Key codes are not ASCII: 46 is Delete, not a full stop.
const PUNCTUATION: &[(char, char, &str, u32)] = &[
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
    (' ', ' ', "Space", 32),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Key {
    pub key: String,
    pub code: String,
    pub key_code: u32,
    /// What it types; nothing with Control, Alt or Meta held.
    pub text: String,
    pub modifiers: u8,
}

impl Key {
    pub fn named(name: &str) -> Option<Self> {
        let plain =
            |key: &str, code: &str, key_code| Self { key: key.into(), code: code.into(), key_code, ..Self::default() };
        if let Some((names, key_code)) =
            NAMED.iter().find(|(names, _)| names.iter().any(|known| known.eq_ignore_ascii_case(name)))
        {
            // Without a carriage return as its text, Enter submits nothing.
            return Some(Self {
                text: if *key_code == 13 { "\r" } else { "" }.into(),
                ..plain(names[0], names[0], *key_code)
            });
        }
        if let Some((_, key, code, key_code)) =
            MODIFIER_KEYS.iter().find(|(bit, ..)| modifier_named(name) == Some(*bit))
        {
            return Some(plain(key, code, *key_code));
        }
        match name.strip_prefix(['F', 'f']).and_then(|number| number.parse::<u32>().ok()) {
            Some(number @ 1..=12) => Some(plain(&format!("F{number}"), &format!("F{number}"), 111 + number)),
            _ => name.eq_ignore_ascii_case("space").then(|| Self::typing(' ')),
        }
    }

    /// The key that types a character. One outside the layout gets an event without a code, as an IME sends.
    pub fn typing(letter: char) -> Self {
        let (code, key_code, shifted) = if letter.is_ascii_alphabetic() {
            let upper = letter.to_ascii_uppercase();
            (format!("Key{upper}"), upper.into(), letter == upper)
        } else if let Some(digit) = "0123456789".find(letter).or(")!@#$%^&*(".find(letter)) {
            (format!("Digit{digit}"), 48 + digit as u32, !letter.is_ascii_digit())
        } else if let Some((plain, _, code, key_code)) =
            PUNCTUATION.iter().find(|(plain, shifted, ..)| [*plain, *shifted].contains(&letter))
        {
            ((*code).into(), *key_code, letter != *plain)
        } else {
            (String::new(), 0, false)
        };
        Self { key: letter.into(), code, key_code, text: letter.into(), modifiers: if shifted { SHIFT } else { 0 } }
    }

    pub fn holding(mut self, modifiers: u8) -> Self {
        if self.code.starts_with("Key") {
            self.key = if modifiers & SHIFT == 0 { self.key.to_lowercase() } else { self.key.to_uppercase() };
            (self.text, self.modifiers) = (self.key.clone(), 0);
        }
        self.modifiers |= modifiers;
        if modifiers & !SHIFT != 0 {
            self.text.clear();
        }
        self
    }

    /// The key or chord as a caller would write it.
    pub fn name(&self) -> String {
        let held = MODIFIER_KEYS.iter().filter(|(bit, ..)| self.modifiers & bit != 0).map(|(_, name, ..)| *name);
        held.chain([if self.key == " " { "Space" } else { &self.key }]).collect::<Vec<_>>().join("+")
    }

    /// On macOS the browser, not the page, turns these chords into editing, so they are named outright everywhere.
    pub fn command(&self) -> Option<&'static str> {
        match (
            self.modifiers & (CONTROL | META) != 0 && self.modifiers & ALT == 0,
            self.modifiers & SHIFT != 0,
            self.code.as_str(),
        ) {
            (true, false, "KeyA") => Some("selectAll"),
            (true, false, "KeyC") => Some("copy"),
            (true, false, "KeyX") => Some("cut"),
            (true, false, "KeyV") => Some("paste"),
            (true, false, "KeyZ") => Some("undo"),
            (true, true, "KeyZ") | (true, false, "KeyY") => Some("redo"),
            _ => None,
        }
    }
}

fn modifier_named(name: &str) -> Option<u8> {
    match name.to_ascii_lowercase().as_str() {
        "ctrl" | "control" => Some(CONTROL),
        "alt" | "option" => Some(ALT),
        "shift" => Some(SHIFT),
        "meta" | "cmd" | "command" | "super" | "win" => Some(META),
        _ => None,
    }
}

pub fn modifier_bits(held: &[Modifier]) -> u8 {
    held.iter().filter_map(|modifier| modifier_named(modifier.word())).fold(0, |bits, bit| bits | bit)
}

/// One key or chord, such as `Enter`, `a` or `Ctrl+Shift+Z`.
pub fn chord(given: &str) -> Result<Key, Fault> {
    let (mut modifiers, mut last) = (0, given);
    while let Some((bit, rest)) = last.split_once('+').and_then(|(name, rest)| Some((modifier_named(name)?, rest))) {
        (modifiers, last) = (modifiers | bit, rest);
    }
    let mut letters = last.chars();
    let letter = letters.next().filter(|_| letters.next().is_none());
    match Key::named(last).or(letter.map(Key::typing)) {
        Some(key) if modifiers == 0 => Ok(key),
        Some(key) => Ok(key.holding(modifiers)),
        None => {
            let meant = nearest(last, NAMED.iter().map(|(names, _)| names[0]).chain(["Space"]));
            let next = meant
                .map_or("Name a key such as Enter, Tab, ArrowDown or F5, or one character".into(), |meant| {
                    format!("The nearest is {meant}")
                });
            Err(Fault::bad_arguments(format!("{} is not a key, in {}", cited(last), cited(given)), next))
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Strokes {
    Keys(Vec<Key>),
    Text(String),
}

/// Keys if every word names a key or chord, else text. A misspelt chord or key name is an error rather than typed out.
pub fn strokes(given: &str) -> Result<Strokes, Fault> {
    if given.is_empty() {
        return Err(Fault::bad_arguments("There are no keys to press", "Name a key such as Enter, or give text"));
    }
    let is_chord = |word: &str| word.split_once('+').is_some_and(|(first, _)| modifier_named(first).is_some());
    let is_near_key = |word: &str| {
        let compound = NAMED.iter().map(|(names, _)| names[0]).filter(|name| name.len() > 7);
        let likeness = |name: &str| strsim::levenshtein(word, name);
        word.len() < 20 && word.starts_with(char::is_uppercase) && compound.map(likeness).any(|edits| edits <= 2)
    };
    let words: Vec<&str> =
        given.split(' ').map(|word| if word.len() > 2 { word.trim_end_matches(',') } else { word }).collect();
    // "end up" and "left home" are text, while "End Up" are keys.
    let is_name = |word: &str| Key::named(word).is_some() && (words.len() == 1 || word.starts_with(char::is_uppercase));
    if words.iter().all(|word| is_chord(word) || is_name(word) || is_near_key(word)) {
        return words.into_iter().map(chord).collect::<Result<_, _>>().map(Strokes::Keys);
    }
    Ok(Strokes::Text(given.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_carry_modifiers_and_no_text() {
        let key = chord("ctrl+shift+z").unwrap();
        assert_eq!(
            (key.key.as_str(), key.text.as_str(), key.modifiers, key.command()),
            ("Z", "", CONTROL | SHIFT, Some("redo"))
        );
        assert_eq!(chord("Ctrl+A").unwrap().modifiers, CONTROL);
        assert_eq!(chord("Ctrl++").unwrap().code, "Equal");
    }

    #[test]
    fn key_codes_are_not_ascii() {
        assert_eq!(Key::typing('.').key_code, 190);
        assert_eq!((Key::typing('%').code.as_str(), Key::typing('%').modifiers), ("Digit5", SHIFT));
        assert_eq!(chord("return").unwrap().text, "\r");
    }

    #[test]
    fn words_are_text_unless_all_name_keys() {
        assert!(matches!(strokes("Tab Tab, Enter"), Ok(Strokes::Keys(keys)) if keys.len() == 3));
        for text in ["Enter the room", "end up", "1+1", "c++", " ", "Hello"] {
            assert_eq!(strokes(text), Ok(Strokes::Text(text.into())));
        }
    }

    #[test]
    fn a_misspelt_key_names_the_nearest() {
        assert_eq!(strokes("Ctrl+Entr").unwrap_err().next, "The nearest is Enter");
        assert_eq!(strokes("ArowDown").unwrap_err().next, "The nearest is ArrowDown");
    }
}
