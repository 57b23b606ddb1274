//! Whether a page withholds its content until the person signs in, and the signs of that.

use serde::Serialize;
use tabclaw_protocol::text::clipped;

use crate::line::Line;
use crate::walls::{Wall, wall_in};
use crate::words::{holds_phrase, plain, section};

pub(crate) const WORDS: &str = include_str!("../words/helpers.txt");
/// A longer text is about signing in, and does not ask for it.
const LONGEST_DEMAND: usize = 120;
/// A page with no more lines than this has little to offer but what it asks.
const FEW_LINES: usize = 15;
/// A page with more text than this, in bytes, withholds little.
const MUCH_TEXT: usize = 1000;

#[derive(Debug, PartialEq, Serialize)]
pub struct Signal {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub value: String,
    pub detail: &'static str,
}

#[derive(Debug, Default)]
pub struct Finding {
    pub has_wall: bool,
    pub is_preview: bool,
    pub signals: Vec<Signal>,
}

pub(crate) fn says(text: &str, list: &str) -> bool {
    let text = plain(text);
    section(WORDS, list).any(|phrase| holds_phrase(&text, phrase))
}

fn login_part_of(url: &str) -> Option<&'static str> {
    let place = url.split('?').next().unwrap_or_default().to_lowercase();
    section(WORDS, "login_address").find(|word| place.split(['/', '.', '#']).any(|part| part == *word))
}

pub fn examine(lines: &[Line], url: &str) -> Finding {
    let usable = || lines.iter().filter(|line| !line.behind_modal);
    let saying = |list: &'static str| {
        usable().filter(move |line| line.name.chars().count() <= LONGEST_DEMAND && says(&line.name, list))
    };
    let has_type = |line: &Line, kind| line.attributes.get("type") == Some(kind);
    let is_modal = lines.iter().any(|line| line.behind_modal);
    let is_dialog =
        |line: &Line| is_modal || lines.iter().any(|it| it.role.ends_with("dialog") && it.layer == line.layer);
    let in_dialog = |line: &&Line| line.on_screen && (is_modal || line.layer.is_some()) && is_dialog(line);

    let password = usable().find(|line| {
        has_type(line, "password") && line.attributes.get("autocomplete").is_none_or(|it| !it.contains("new-password"))
    });
    let is_phone = |line: &&Line| {
        let words = format!("{} {}", line.name, line.note("placeholder").unwrap_or_default());
        line.takes_text() && (has_type(line, "tel") || says(&words, "phone"))
    };
    let dialog = saying("sign_in").find(in_dialog);
    let phone = usable().filter(is_phone).find(in_dialog).filter(|_| dialog.is_some());
    let (demand, plea, preview) = (saying("demand").next(), saying("plea").next(), saying("preview").next());
    let address = login_part_of(url);

    let text: usize = usable().filter(|line| !line.is_interactive()).map(|line| line.name.len()).sum();
    let is_bare = usable().count() <= FEW_LINES && text < MUCH_TEXT;
    let asks = saying("sign_in").next().is_some();
    let takes_login = usable().any(Line::takes_text) || saying("scan").next().is_some();
    // A newsletter's dialog may link to the sign-in page. One that opens with it, or takes a password, asks for it.
    let dialog_asks =
        dialog.is_some_and(|said| said.href.is_none()) || [password, demand, plea].iter().flatten().any(in_dialog);
    // Many sites ask for the address first, and for the password on the next page.
    let asks_who = usable().any(|line| has_type(line, "email")) && saying("sign_in").any(|line| line.href.is_none());
    let has_wall = dialog_asks
        || (is_bare && asks_who)
        || (wall_in(lines) == Some(Wall::Login) && text < MUCH_TEXT && (asks || is_bare || address.is_some()))
        || (address.is_some() && asks && (takes_login || is_bare) && text < MUCH_TEXT * 3)
        || (demand.is_some_and(|line| line.on_screen) && preview.is_none())
        || (is_bare && plea.is_some_and(|line| !line.is_interactive()));

    let of =
        |kind, line: Option<&Line>, detail| line.map(|line| Signal { kind, value: clipped(&line.name, 80), detail });
    let signals = [
        address.map(|part| Signal { kind: "url", value: part.into(), detail: "the address is that of a sign-in page" }),
        of("password_field", password, "a password field is shown"),
        of("login_dialog", dialog, "a dialog speaks of signing in"),
        of("phone_field", phone, "that dialog asks for a phone number"),
        of("phrase", demand.or(plea), "the page asks to sign in"),
        of("preview", preview, "only a part is offered"),
    ];
    Finding { has_wall, is_preview: preview.is_some(), signals: signals.into_iter().flatten().collect() }
}
