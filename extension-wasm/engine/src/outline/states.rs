//! What a control's line says beyond its role and name.

use super::names::seen_text;
use crate::facts::{Flags, Item};
use crate::line::Line;
use crate::words::{has_words, plain, tidy};

const MOST_OPTIONS_SHOWN: usize = 8;

pub fn describe_control(line: &mut Line, item: Item) {
    let kind = item.attribute("type").filter(|_| item.tag() == "input");
    let seen = seen_text(item);
    let value = match line.role {
        "button" if kind != Some("file") => None,
        "combobox" | "textbox" | "searchbox" if !item.has(":value") => {
            Some(seen.as_str()).filter(|seen| *seen != line.name)
        }
        _ => ["aria-valuetext", ":value", "aria-valuenow"].iter().find_map(|name| item.attribute(name)),
    };
    line.value = value.filter(|value| !value.trim().is_empty()).map(str::to_owned);
    let leads_somewhere = |href: &&str| *href != "#" && !href.starts_with("javascript:");
    line.href = item.said("href").filter(leads_somewhere).map(str::to_owned);
    line.states = states_of(item, line.role);

    let mut note = |label, text: &str| {
        let text = tidy(text);
        line.notes.extend((!text.is_empty() && !line.name.contains(&text)).then_some((label, text)));
    };
    if line.value.is_none() {
        note(
            "placeholder",
            ["placeholder", "aria-placeholder", "data-placeholder"]
                .iter()
                .find_map(|name| item.said(name))
                .unwrap_or(""),
        );
        // An author's label may hide the words that a person reads on the control.
        if has_words(&seen) && !plain(&line.name).contains(&plain(&seen)) && !has_own_lines(item) {
            note("text", &seen);
        }
    }
    note("problem", item.said(":problem").unwrap_or_default());
    note("options", &options_of(item));
    if !has_words(&line.name) && !has_words(&seen) {
        note("hint", &hint_of(item));
    }
}

fn has_own_lines(item: Item) -> bool {
    item.descendants().any(|inner| matches!(inner.attribute("role"), Some("group" | "menu")))
}

fn options_of(item: Item) -> String {
    let Some(options) = item.attribute(":options") else { return String::new() };
    let count: usize = item.said(":count").and_then(|count| count.parse().ok()).unwrap_or(0);
    let shown = options.lines().take(MOST_OPTIONS_SHOWN).collect::<Vec<_>>().join(" | ");
    if count > MOST_OPTIONS_SHOWN { format!("{shown} | … {count} in all") } else { shown }
}

/// The telling words among a nameless element's classes, id and icon.
pub fn hint_of(item: Item) -> String {
    const DULL: &str = "btn button icon icons svg img png gif jpg image fa fas far mdi bi glyphicon material outlined \
        flex inline block items center justify text hover focus rounded border cursor pointer css root size small \
        large medium primary secondary default wrapper container mui base link none full";
    let raw = [item.attribute(":hints"), item.attribute("name")].map(Option::unwrap_or_default).join(" ");
    let spaced: String =
        raw.chars().flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain([letter])).collect();
    let lowered = plain(&spaced);
    let mut words: Vec<&str> = Vec::new();
    for word in lowered.split(' ').filter(|word| word.len() >= 3 && word.chars().all(char::is_alphabetic)) {
        if words.len() < 5 && !words.contains(&word) && !DULL.split_whitespace().any(|dull| dull == word) {
            words.push(word);
        }
    }
    words.join(" ")
}

pub fn states_of(item: Item, role: &str) -> Vec<String> {
    let aria = |name: &str| item.said(name).map(str::to_ascii_lowercase).filter(|value| value != "undefined");
    let is = |name: &str, wanted: &str| aria(name).is_some_and(|value| value == wanted);
    let is_on = |name: &str| aria(name).is_some_and(|value| value != "false");
    let is_native = item.tag() == "input";
    let open = item.attribute(":open").filter(|_| item.tag() == "summary").map(str::to_owned).or(aria("aria-expanded"));
    let flags = [
        ("checked", if is_native { item.is(Flags::CHECKED) } else { is("aria-checked", "true") }),
        ("mixed", item.is(Flags::MIXED) || is("aria-checked", "mixed") || is("aria-pressed", "mixed")),
        ("pressed", is("aria-pressed", "true")),
        ("selected", is("aria-selected", "true")),
        ("current", is_on("aria-current")),
        ("expanded", open.as_deref() == Some("true")),
        ("collapsed", open.as_deref() == Some("false")),
        ("haspopup", open.is_none() && role != "combobox" && is_on("aria-haspopup")),
        ("disabled", is_disabled(item)),
        ("readonly", item.has("readonly") || is("aria-readonly", "true")),
        ("required", item.has("required") || is("aria-required", "true")),
        ("invalid", item.is(Flags::INVALID) || is_on("aria-invalid")),
        ("busy", is("aria-busy", "true")),
        ("multiple", item.has("multiple") || is("aria-multiselectable", "true")),
        ("multiline", item.tag() == "textarea" || is("aria-multiline", "true")),
        ("draggable", item.is_true("draggable")),
    ];
    let mut states: Vec<String> = flags.into_iter().filter(|(_, holds)| *holds).map(|(word, _)| word.into()).collect();
    let sort = aria("aria-sort").filter(|sort| matches!(sort.as_str(), "ascending" | "descending" | "other"));
    states.extend(sort.map(|sort| format!("sort={sort}")));
    const TOLD_TYPES: [&str; 8] = ["password", "file", "date", "time", "datetime-local", "month", "week", "color"];
    states.extend(
        item.attribute("type").filter(|kind| is_native && TOLD_TYPES.contains(kind)).map(|kind| format!("type={kind}")),
    );
    for (label, names) in [("min", ["min", "aria-valuemin"]), ("max", ["max", "aria-valuemax"])] {
        let bound = names.iter().find_map(|name| item.said(name)?.parse::<f64>().ok());
        states.extend(bound.filter(|bound| bound.abs() < 1e15).map(|bound| format!("{label}={bound}")));
    }
    states
}

pub fn is_disabled(item: Item) -> bool {
    item.is(Flags::DISABLED) || [item].into_iter().chain(item.ancestors()).any(|each| each.is_true("aria-disabled"))
}
