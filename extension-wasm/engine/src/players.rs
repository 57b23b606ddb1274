//! Which video or audio is a page's main one, which button works it, and what its clock shows.

use serde::{Deserialize, Serialize};
use tabclaw_protocol::structure::{Place, Structure};

use crate::login::says;

/// How many boxes up from a player its controls are looked for.
const CONTROLS_REACH: usize = 5;

/// The page script's account of a media element, under the names that the reply gives.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Playback {
    #[serde(skip_serializing)]
    pub id: u32,
    #[serde(rename = "type")]
    pub kind: String,
    pub paused: bool,
    pub ended: bool,
    pub current_time: f64,
    /// None for a live stream, or before it is known.
    pub duration: Option<f64>,
    pub muted: bool,
    pub volume: f64,
    pub src: String,
    /// Why the browser cannot play it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub media_error: Option<String>,
    #[serde(skip_serializing)]
    pub area: f64,
    /// It loops without sound or controls, as a backdrop does.
    #[serde(skip_serializing)]
    pub is_backdrop: bool,
}

impl Playback {
    /// The main one has the highest. Sound outweighs size, and a spare element with nothing loaded comes last.
    pub fn rank(&self) -> (bool, bool, bool, u64, u64) {
        let is_heard = !self.paused && !self.muted && self.volume > 0.0;
        let is_real = self.area > 0.0 || !self.src.is_empty();
        (is_heard, is_real, !self.is_backdrop, self.area as u64, self.duration.unwrap_or_default() as u64)
    }
}

fn words_of(classes: &str) -> String {
    classes.chars().flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain([letter])).collect()
}

/// Whether it is a button for `verb`, which is `play` or `pause`: by its name, else by its sign or classes.
pub fn is_button(place: Place, verb: &str) -> bool {
    let leads_away = place.href.as_ref().is_some_and(|href| href.starts_with("http") && !href.ends_with('#'));
    if !place.is_seen_element() || !place.is_interactive || place.is_covered || leads_away || place.is("disabled") {
        return false;
    }
    let name = if place.label.is_empty() { place.name(40) } else { place.label.clone() };
    let is_it = |words: &str| says(words, verb) && !says(words, "other_control");
    if name.chars().any(char::is_alphanumeric) {
        return name.chars().count() < 30 && is_it(&name);
    }
    let signs = if verb == "play" { "▶►▷⏵⏯" } else { "⏸❚‖⏯" };
    name.contains(|sign| signs.contains(sign)) || place.subtree().take(4).any(|it| is_it(&words_of(&it.classes)))
}

/// The button for `verb` that is nearest to a player in the tree. With no player, the page's largest.
pub fn button_for<'a>(page: &'a Structure, player: Option<Place<'a>>, verb: &str) -> Option<Place<'a>> {
    let largest = |buttons: &mut dyn Iterator<Item = Place<'a>>| {
        buttons.filter(|it| is_button(*it, verb)).min_by_key(|it| -(it.area() as i64))
    };
    let Some(player) = player else { return largest(&mut page.elements()) };
    let has_no_other = |around: &Place| !around.subtree().any(|it| it.tag == "video" && it != player);
    let boxes = player.lineage().take(CONTROLS_REACH).take_while(|it| player.tag != "video" || has_no_other(it));
    boxes.into_iter().find_map(|around| largest(&mut around.subtree()))
}

/// The seconds on the first clock around a button, as in `1:07 / 3:30`.
pub fn clock_near(button: Place) -> Option<u32> {
    let clock = |around: Place| around.subtree().find_map(|it| seconds_in(&it.text));
    button.lineage().take(CONTROLS_REACH).find_map(clock)
}

fn seconds_in(text: &str) -> Option<u32> {
    let fields: Vec<&str> = text.split('/').next()?.trim().split(':').collect();
    let is_clock = matches!(fields.len(), 2 | 3) && fields[1..].iter().all(|field| field.len() == 2);
    let add = |sum: u32, field: &&str| Some(sum * 60 + u32::from(field.parse::<u8>().ok()?));
    fields.iter().try_fold(0, add).filter(|_| is_clock)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_gives_its_elapsed_seconds() {
        let read = ["0:07", " 01:07 / 03:30", "1:00:02", "-2:10", "16:9", "at 10:30", ""].map(seconds_in);
        assert_eq!(read, [Some(7), Some(67), Some(3602), None, None, None, None]);
    }

    #[test]
    fn sound_outranks_size_and_a_backdrop_comes_after_a_small_player() {
        let paused = Playback { paused: true, volume: 1.0, area: 100.0, ..Playback::default() };
        let backdrop = Playback { paused: false, muted: true, is_backdrop: true, area: 1e6, ..paused.clone() };
        let song = Playback { paused: false, area: 0.0, src: "a.mp3".into(), ..paused.clone() };
        assert!(song.rank() > paused.rank() && paused.rank() > backdrop.rank());
    }
}
