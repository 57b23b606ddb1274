//! Notices what only the person can get past: a captcha, a prompt for a code, a sign-in form.

use crate::line::{Kind, Line};
use crate::stakes::words::Text;

/// Parts of the addresses at which the common captcha services show their widgets.
const CAPTCHA_ADDRESSES: [&str; 6] = [
    "/recaptcha/",
    "hcaptcha.com/",
    "challenges.cloudflare.com/",
    "arkoselabs.com/",
    "captcha-delivery.com/",
    "geetest.com/",
];
/// A page with more lines than this has more to offer than its sign-in form.
const MOST_LINES_OF_A_WALL: usize = 80;
const LONGEST_CAPTCHA_LABEL: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wall {
    Captcha,
    Code,
    Login,
}

impl Wall {
    pub fn word(self) -> &'static str {
        match self {
            Self::Captcha => "captcha",
            Self::Code => "code",
            Self::Login => "login",
        }
    }

    pub fn row(self) -> String {
        let what = match self {
            Self::Captcha => "a captcha stands here, and is for the person",
            Self::Code => "the page asks for a one-time code",
            Self::Login => "the page asks to sign in",
        };
        format!("~ {what}; chrome_request_human_intervention hands the tab over")
    }
}

pub fn is_captcha_address(url: &str) -> bool {
    let place = url.split(['?', '#']).next().unwrap_or_default();
    CAPTCHA_ADDRESSES.iter().any(|part| place.contains(part))
}

pub fn is_captcha(line: &Line) -> bool {
    let source = line.attributes.get(":src").unwrap_or_default();
    let can_be = matches!(line.kind, Kind::Frame | Kind::Media) || (line.is_interactive() && line.href.is_none());
    // The badge of a captcha that asks nothing is no wall.
    can_be
        && !source.contains("size=invisible")
        && (is_captcha_address(source)
            || (line.name.len() < LONGEST_CAPTCHA_LABEL && Text::new(&line.name).says("captcha")))
}

pub fn wall_in(lines: &[Line]) -> Option<Wall> {
    let usable = || lines.iter().filter(|line| line.on_screen && !line.behind_modal);
    let empty_fields = || usable().filter(|line| line.takes_text() && line.value.as_ref().is_none_or(String::is_empty));
    let has = |line: &Line, name, part: &str| line.attributes.get(name).is_some_and(|value| value.contains(part));
    let is_checkout = || usable().any(|line| line.takes_text() && Text::new(&line.name).says("card_field"));
    let is_code = |line: &Line| {
        has(line, "autocomplete", "one-time-code") || (Text::new(&line.name).says("code") && !is_checkout())
    };
    let passwords = || usable().filter(|line| has(line, "type", "password"));
    let is_login = |line: &Line| has(line, "type", "password") && !has(line, "autocomplete", "new-password");
    if usable().any(|line| is_captcha(line) && !line.has_state("checked")) {
        Some(Wall::Captcha)
    } else if empty_fields().any(is_code)
        || empty_fields().filter(|line| line.attributes.get("maxlength") == Some("1")).count() >= 4
    {
        Some(Wall::Code)
    } else {
        let is_wall = passwords().count() == 1 && usable().count() <= MOST_LINES_OF_A_WALL;
        (is_wall && empty_fields().any(is_login)).then_some(Wall::Login)
    }
}
