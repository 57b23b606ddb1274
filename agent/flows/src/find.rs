//! Finds a target among a page's lines. It never chooses between two that fit alike.

use tabclaw_protocol::survey::{Element, Survey};

use crate::Target;

/// Nodes that hold one record or one topic.
const ROWS: &[&str] =
    &["tr", "row", "li", "listitem", "article", "fieldset", "form", "dialog", "alertdialog", "section"];
/// Those that are one record whatever they nest.
const RECORDS: &[&str] = &["tr", "row", "li", "listitem"];
const WHOLE_PAGE: &[&str] = &["html", "body", "main", "table", "tbody", "ul", "ol", "list", "grid"];
const FIELDS: &[&str] = &["textbox", "searchbox", "spinbutton", "slider", "combobox", "listbox"];
const TOGGLES: &[&str] = &["checkbox", "switch", "radio", "menuitemcheckbox", "menuitemradio"];

/// What a step can work on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Press,
    Field,
    Toggle,
    Anything,
}

/// How a line fits a target, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    /// The same words, on another kind of control or with other marks or another count.
    Restyled,
    Partial,
    /// It is no control, and the target did not say that it is none.
    Inert,
}

#[derive(Debug, PartialEq)]
pub enum Found {
    Nothing,
    /// Its place among the survey's elements.
    One(usize, Fit),
    Several(Vec<usize>),
}

pub(crate) fn plain(text: &str) -> String {
    text.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .replace(['’', '‘'], "'")
        .replace(['\u{2010}', '\u{2011}'], "-")
        .to_lowercase()
}

/// Without arrows, stars, a closing colon or a count in brackets. Signs such as + and - may be all the difference, and stay.
fn undecorated(text: &str) -> String {
    let text = plain(text);
    let counted =
        text.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).filter(|(_, count)| count.parse::<u32>().is_ok());
    let is_mark = |letter: char| " *:.…!›»→▸▶>✓✔".contains(letter) || ('\u{1f300}'..='\u{1faff}').contains(&letter);
    counted.map_or(&*text, |(words, _)| words).trim_matches(is_mark).into()
}

/// Whether `words` stand in `text`, and are not the middle of a word or of a number. Both are plain.
pub(crate) fn holds(text: &str, words: &str) -> bool {
    let is_spaced = |letter: char| letter.is_alphanumeric() && letter < '\u{0e00}';
    let goes_on = |edge: Option<char>, beyond: &mut dyn Iterator<Item = char>| match (edge, beyond.next()) {
        (Some(edge), Some('.' | ',')) if edge.is_ascii_digit() => beyond.next().is_some_and(|it| it.is_ascii_digit()),
        (Some(edge), Some(next)) => is_spaced(edge) && is_spaced(next),
        _ => false,
    };
    !words.is_empty()
        && text.match_indices(words).any(|(at, _)| {
            !goes_on(words.chars().next(), &mut text[..at].chars().rev())
                && !goes_on(words.chars().next_back(), &mut text[at + words.len()..].chars())
        })
}

fn need_of(element: &Element) -> Need {
    match &*element.role {
        _ if !element.is_interactive => Need::Anything,
        role if FIELDS.contains(&role) || element.tag == "select" => Need::Field,
        role if TOGGLES.contains(&role) => Need::Toggle,
        _ => Need::Press,
    }
}

pub(crate) fn is_field(element: &Element) -> bool {
    need_of(element) == Need::Field
}

/// What it is called. One with no name goes by the text before it, if it is a field, and by its markup's words.
fn names(page: &Survey, at: usize) -> Vec<&str> {
    let element = &page.elements[at];
    let mut names = vec![&*element.name, &element.caption];
    if element.name.is_empty() {
        let beside = match need_of(element) {
            Need::Field => at.checked_sub(1),
            Need::Toggle => Some(at + 1),
            _ => None,
        };
        names.extend(beside.and_then(|at| page.elements.get(at)).filter(|it| !it.is_interactive).map(|it| &*it.name));
    } else if !element.is_interactive || matches!(&*element.role, "row" | "card") {
        names.extend(element.name.split(" | "));
    }
    names.retain(|name| !name.is_empty());
    names
}

fn fit(page: &Survey, at: usize, target: &Target, need: Need, is_exact: bool) -> Option<Fit> {
    let (element, text, names) = (&page.elements[at], plain(&target.text), names(page, at));
    let is_nameless = element.name.is_empty() && element.caption.is_empty();
    let by_words = if text.is_empty() || names.iter().any(|name| plain(name) == text) {
        Fit::Exact
    } else if Some(undecorated(&text))
        .is_some_and(|bare| !bare.is_empty() && names.iter().any(|name| undecorated(name) == bare))
    {
        Fit::Restyled
    } else if is_nameless && holds(&plain(&element.hints), &text) {
        Fit::Exact
    } else if !is_exact && names.iter().any(|name| holds(&plain(name), &text)) {
        Fit::Partial
    } else {
        return None;
    };
    let own = need_of(element);
    if target.role == element.role {
        return Some(by_words);
    } else if target.role.is_empty() {
        return match (need, own) {
            (Need::Anything, _) => Some(by_words),
            (Need::Press, Need::Anything) => (!is_exact).then_some(Fit::Inert),
            // A dropdown may be drawn as a button.
            (Need::Field, Need::Press) => {
                Some(Fit::Inert).filter(|_| element.is("collapsed") || element.is("expanded"))
            }
            _ => (need == own || need == Need::Press).then_some(by_words),
        };
    }
    let wanted = need_of(&Element { role: target.role.clone(), is_interactive: true, ..Element::default() });
    let was_control =
        wanted != Need::Press || ["button", "link", "clickable", "menuitem", "tab"].contains(&&*target.role);
    (was_control && wanted == own && by_words <= Fit::Restyled && !text.is_empty() && need != Need::Anything)
        .then_some(Fit::Restyled)
}

fn lineage(page: &Survey, at: usize) -> impl Iterator<Item = usize> {
    let own = Some(page.elements[at].node).filter(|node| *node < page.nodes.len());
    std::iter::successors(own, |node| page.nodes[*node].parent.filter(|parent| parent < node))
}

/// The other lines in its own row: all around it up to where one of `twins` begins, or where its record ends.
fn row_of(page: &Survey, at: usize, twins: &[usize]) -> Vec<usize> {
    let mut row = Vec::new();
    for node in lineage(page, at) {
        // Lines are in reading order, so those in a node are neighbours.
        let is_inside = |other: &usize| lineage(page, *other).any(|own| own == node);
        let mut inside = Vec::from_iter((0..at).rev().take_while(is_inside));
        inside.reverse();
        inside.extend((at + 1..page.elements.len()).take_while(is_inside));
        let kind = &*page.nodes[node].kind;
        if WHOLE_PAGE.contains(&kind) || inside.iter().any(|other| twins.contains(other)) {
            break;
        }
        row = inside;
        let texts =
            || row.iter().map(|other| &page.elements[*other]).filter(|it| !it.is_interactive || it.role == "link");
        // With no twin to mark its end, a record must not take in words that merely stand near it, such as a notice.
        let is_whole =
            twins.len() == 1 && (texts().count() > 1 || texts().any(|it| it.role == "heading" || it.role == "card"));
        let is_in_record = !RECORDS.contains(&kind)
            && lineage(page, at).any(|own| own < node && RECORDS.contains(&&*page.nodes[own].kind));
        if (is_whole || ROWS.contains(&kind) && texts().count() > 0) && !is_in_record {
            break;
        }
    }
    row
}

/// The heading before it, if that heads a part of the page that it lies in.
fn title_of(page: &Survey, at: usize) -> Option<&str> {
    let heading = page.elements[..at].iter().rposition(|it| it.role == "heading")?;
    let mut parts = lineage(page, at).take_while(|node| !WHOLE_PAGE.contains(&&*page.nodes[*node].kind));
    parts.any(|node| lineage(page, heading).any(|own| own == node)).then_some(&page.elements[heading].name)
}

fn cells(page: &Survey, lines: &[usize]) -> Vec<String> {
    let names = lines.iter().map(|at| &*page.elements[*at].name);
    names.flat_map(|name| name.split(" | ").chain([name])).filter(|cell| !cell.is_empty()).map(Into::into).collect()
}

pub fn find(page: &Survey, target: &Target, need: Need, is_exact: bool) -> Found {
    let usable = (0..page.elements.len()).filter(|at| !page.elements[*at].is_covered);
    let mut fits = Vec::from_iter(usable.filter_map(|at| Some((at, fit(page, at, target, need, is_exact)?))));
    // One that is both restyled and elsewhere is more likely another, such as a menu's link with a button's words.
    let under = plain(&target.under);
    fits.retain(|(at, fit)| *fit != Fit::Restyled || under.is_empty() || plain(heading_before(page, *at)) == under);
    let row = plain(&target.row);
    if !row.is_empty() {
        let all = fits.clone();
        let by_row = |(at, fit): (usize, Fit)| {
            let twins = Vec::from_iter(all.iter().filter(|(_, other)| *other == fit).map(|(at, _)| *at));
            let own = (!page.elements[at].is_interactive).then_some(at);
            let cells = cells(page, &[row_of(page, at, &twins), Vec::from_iter(own)].concat());
            let title = title_of(page, at).filter(|_| twins.len() == 1);
            match cells.iter().map(|cell| &**cell).chain(title).any(|cell| plain(cell) == row) {
                true => Some((at, fit)),
                false => (!is_exact && cells.iter().any(|cell| holds(&plain(cell), &row)))
                    .then_some((at, fit.max(Fit::Partial))),
            }
        };
        fits = fits.into_iter().filter_map(by_row).collect();
    }
    let Some(best) = fits.iter().map(|(_, fit)| *fit).min() else { return Found::Nothing };
    let places = Vec::from_iter(fits.iter().filter(|(_, fit)| *fit == best).map(|(at, _)| *at));
    // Links to one page are one choice. A bare # says nothing of what a link does.
    let href = |at: &usize| {
        page.elements[*at]
            .href
            .as_deref()
            .filter(|it| !it.is_empty() && !it.contains('#') && !it.starts_with("javascript:") && !it.ends_with('…'))
    };
    // A row, and a switch or picture in it that goes by its name.
    let is_one_row = matches!(places[..], [row, inner] if need == Need::Press
        && (page.elements[row].role == "row" || need_of(&page.elements[inner]) == Need::Toggle)
        && lineage(page, inner).skip(1).any(|node| node == page.elements[row].node));
    match places.len() == 1
        || is_one_row
        || href(&places[0]).is_some() && places.iter().all(|at| href(at) == href(&places[0]))
    {
        true => Found::One(places[0], best),
        false => Found::Several(places),
    }
}

pub(crate) fn heading_before(page: &Survey, at: usize) -> &str {
    page.elements[..at].iter().rev().find(|it| it.role == "heading").map_or("", |it| &it.name)
}

/// The name under which a line would be written into a flow.
pub(crate) fn name_of(page: &Survey, at: usize) -> &str {
    names(page, at).first().copied().or(page.elements[at].hints.split(' ').next()).unwrap_or_default()
}
