//! The choices that an item comes in, such as sizes and colours.

use regex_lite::Regex;
use serde_json::{Value, json};
use tabclaw_protocol::FaultKind;
use tabclaw_protocol::structure::{Place, Structure};
use tabclaw_protocol::text::cited;

use super::{CHOSEN, REFUSED, cell_of, innermost, look_of, shows};
use crate::visit::{Failure, Outcome, VERIFYING, Visit, index_needed, located};
use crate::words::{Phrases, tokens};

const LONGEST_CHOICE: usize = 60;
const MOST_VARIANTS: usize = 150;

struct Variant<'a> {
    /// For an option, its select.
    place: Place<'a>,
    text: String,
    /// The words that name it, without those that say it is sold out.
    name: Vec<String>,
    group: String,
    is_selected: bool,
    is_sold_out: bool,
    look: String,
    /// More than a selector says that it is of the kind meant.
    is_sure: bool,
}

struct Reader {
    group: Phrases,
    /// The caller named the group, so a set needs that caption.
    is_narrowed: bool,
    sold_out: Phrases,
    selected_classes: Phrases,
    sold_out_classes: Phrases,
    pattern: Option<Regex>,
}

fn is_pressable(place: Place) -> bool {
    place.subtree().any(|it| it.is_interactive)
}

impl Reader {
    fn new(visit: &Visit) -> Self {
        Self {
            group: visit
                .text("group")
                .map_or_else(|| visit.words("group"), |group| Phrases::new(&[format!("{group}*")])),
            is_narrowed: visit.text("group").is_some(),
            sold_out: visit.words("sold_out"),
            selected_classes: visit.classes("selected"),
            sold_out_classes: visit.classes("sold_out"),
            pattern: visit.recipe.pattern("choice"),
        }
    }

    fn fits(&self, text: &str) -> bool {
        self.pattern.as_ref().is_some_and(|pattern| pattern.is_match(&self.sold_out.removed_from(text).join(" ")))
    }

    /// The like children of a box, if they could be choices. A caption or a link to a size guide is none.
    fn members<'a>(&self, parent: Place<'a>) -> Vec<Place<'a>> {
        if parent.children().nth(1).is_none() {
            return Vec::new();
        }
        let is_choice = |child: &Place| {
            let name = child.name(LONGEST_CHOICE + 1);
            let is_caption =
                || self.group.are_in(&name) && !name.contains(|it: char| it.is_ascii_digit()) && !self.fits(&name);
            child.is_seen_element() && (1..=LONGEST_CHOICE).contains(&name.chars().count()) && !is_caption()
        };
        let mut members: Vec<Place> = parent.children().filter(is_choice).take(MOST_VARIANTS).collect();
        let count = |tag: &str| members.iter().filter(|it| it.tag == tag).count();
        let commonest = members.iter().map(|it| &it.part().tag).max_by_key(|tag| count(tag)).cloned();
        members.retain(|it| Some(&it.tag) == commonest.as_ref());
        members
    }

    /// The words that say what a set chooses: its label, the text just before it, or its classes.
    fn caption(&self, first: Place, after: usize) -> Option<String> {
        let near = || first.lineage().take(4);
        let before: Vec<Place> =
            near().last()?.subtree().filter(|it| it.at > after && it.at < first.at && !it.text.is_empty()).collect();
        let is_link = |text: &&Place| text.up().is_some_and(|holder| holder.tag == "a");
        let texts = before.iter().rev().filter(|it| !is_link(it)).take(4).map(|it| it.text.trim().to_owned());
        let mut said = near()
            .map(|it| it.label.clone())
            .chain(texts)
            .filter(|text| text.chars().count() <= 40 && self.group.are_in(text));
        // Advice on sizes may be nearer, and the caption is shorter.
        let shortest = said.by_ref().min_by_key(|text| text.chars().count());
        shortest.or_else(|| near().take(3).any(|it| self.group.are_in_classes(&it.classes)).then(String::new))
    }

    fn variants_of<'a>(&self, set: &[Place<'a>], group: &str) -> Vec<Variant<'a>> {
        let variant = |place, text: String, is_selected, is_sold_out: bool, look| Variant {
            place,
            name: self.sold_out.removed_from(&text),
            group: group.trim_end_matches([':', '：', ' ']).into(),
            is_selected,
            is_sold_out: is_sold_out || self.sold_out.are_in(&text),
            text,
            look,
            is_sure: true,
        };
        if let [select] = set
            && !select.options.is_empty()
        {
            let option = |(text, is_selected, is_disabled): &(String, bool, bool)| {
                variant(*select, text.clone(), *is_selected, *is_disabled, String::new())
            };
            return select.options.iter().map(option).collect();
        }
        let choice = |(at, place): (usize, &Place<'a>)| {
            let cell = if set.len() > 1 { cell_of(set, at, 3) } else { *place };
            let is_struck =
                place.subtree().find(|it| !it.text.is_empty()).and_then(Place::up).is_some_and(|it| it.is("struck"));
            let is_said =
                self.sold_out.are_in(&cell.words(100)) || cell.subtree().any(|it| self.sold_out.are_in(&it.label));
            let is_sold_out =
                is_struck || is_said || place.is("struck") || shows(cell, &REFUSED, &self.sold_out_classes);
            variant(
                *place,
                place.name(LONGEST_CHOICE),
                shows(cell, &CHOSEN, &self.selected_classes),
                is_sold_out,
                look_of(cell),
            )
        };
        set.iter().enumerate().map(choice).collect()
    }

    /// Every set of like, short things, and every select, in reading order.
    fn sets<'a>(&self, page: &'a Structure) -> Vec<Vec<Place<'a>>> {
        let set_in = |parent: Place<'a>| match self.members(parent) {
            _ if !parent.options.is_empty() => Some(vec![parent]),
            members if members.len() < 2 || parent.is_furniture() => None,
            members => {
                let is_chart = members[0].role == "row" || matches!(members[0].tag.as_str(), "td" | "th");
                (members.iter().any(|it| is_pressable(*it))
                    || (!is_chart && members.iter().all(|it| self.fits(&it.name(LONGEST_CHOICE)))))
                .then_some(members)
            }
        };
        let mut sets: Vec<_> = page.elements().filter_map(set_in).collect();
        let firsts: Vec<Place> = sets.iter().map(|set| set[0]).collect();
        sets.retain(|set| {
            !set.iter().any(|member| firsts.iter().any(|first| first.at != set[0].at && member.holds(*first)))
        });
        sets.sort_by_key(|set| set[0].at);
        sets
    }

    fn read<'a>(&self, visit: &Visit, page: &'a Structure) -> Vec<Variant<'a>> {
        let named = page
            .elements()
            .filter(visit.matcher("choice"))
            .filter(|it| !it.name(1).is_empty() || !it.options.is_empty());
        let matched = innermost(named.collect());
        let mut found = if self.is_narrowed { Vec::new() } else { self.variants_of(&matched, "") };
        // One selector often matches colours and sizes alike. Those of a set that is surely meant are kept.
        let mut after = 0;
        for set in found.chunk_by_mut(|one, next| one.place.parent == next.place.parent) {
            let caption = self.caption(set[0].place, after);
            let is_sure = caption.is_some() || set.iter().any(|it| self.fits(&it.text));
            set.iter_mut().for_each(|it| it.is_sure = is_sure);
            after = set.last().map_or(after, |last| last.place.at + last.place.size);
        }
        if found.iter().any(|it| it.is_sure) {
            found.retain(|it| it.is_sure);
        }
        let (mut after, sets) = (0, if found.is_empty() { self.sets(page) } else { Vec::new() });
        for set in sets {
            let caption = self.caption(set[0], after);
            let variants = self.variants_of(&set, caption.as_deref().unwrap_or_default());
            let fitting = variants.iter().filter(|it| self.fits(&it.text)).count();
            let is_plain = !self.is_narrowed && fitting * 3 > variants.len() * 2;
            found.extend(variants.into_iter().filter(|_| caption.is_some() || is_plain));
            after = set.last().map_or(after, |last| last.at + last.size);
        }
        found.truncate(MOST_VARIANTS);
        found
    }
}

fn listed(variants: &[Variant]) -> Value {
    let item = |it: &Variant| {
        let group = Some(&it.group).filter(|group| !group.is_empty());
        located(
            it.place,
            json!({ "text": it.text, "group": group, "selected": it.is_selected, "soldOut": it.is_sold_out }),
        )
    };
    variants.iter().map(item).collect()
}

/// Sets come one after another, so the first to show need not be the one that is waited for.
async fn look(visit: &Visit<'_>, reader: &Reader, is_ready: impl Fn(&[Variant]) -> bool) -> Outcome<Structure> {
    let page = visit.look_until(visit.recipe.wait(), |page| is_ready(&reader.read(visit, page))).await?;
    visit.with_indices(page, |page| reader.read(visit, page).iter().map(|it| it.place).collect()).await
}

pub async fn list(visit: &Visit<'_>) -> Outcome {
    let reader = Reader::new(visit);
    let page = look(visit, &reader, |all| all.iter().any(|it| it.is_sure)).await?;
    let variants = reader.read(visit, &page);
    Ok(json!({ "found": !variants.is_empty(), "variants": listed(&variants) }))
}

/// Those with just these words, else those that begin with them, else those that hold them, else those that they hold.
fn named<'v, 'a>(variants: &'v [Variant<'a>], wanted: &[String]) -> Vec<&'v Variant<'a>> {
    let holds = |many: &[String], few: &[String]| !few.is_empty() && many.windows(few.len()).any(|it| it == few);
    let is_number = |name: &[String]| matches!(name, [only] if only.parse::<f64>().is_ok());
    type Test<'t> = &'t dyn Fn(&[String]) -> bool;
    let tests: [Test; 4] = [
        &|name| name == wanted || (name.concat() == wanted.concat() && wanted.concat().contains(char::is_alphabetic)),
        &|name| !wanted.is_empty() && name.starts_with(wanted),
        &|name| holds(name, wanted),
        &|name| is_number(name) && holds(wanted, name),
    ];
    let mut found = tests.iter().map(|test| variants.iter().filter(|it| test(&it.name)).collect::<Vec<_>>());
    found.find(|found| !found.is_empty()).unwrap_or_default()
}

pub async fn pick(visit: &Visit<'_>) -> Outcome {
    let (reader, wanted) = (Reader::new(visit), visit.text("variant").unwrap_or_default());
    let page = look(visit, &reader, |all| !named(all, &tokens(wanted)).is_empty()).await?;
    let variants = reader.read(visit, &page);
    let refuse = |code, kind, cause: &str, next| {
        Err(Failure::new(code, kind, format!("{} {cause}, so nothing was pressed", cited(wanted)), next)
            .with("variants", listed(&variants)))
    };
    let variant = match named(&variants, &tokens(wanted))[..] {
        [] => {
            return refuse(
                "not_in_list",
                FaultKind::NotFound,
                "is not among the choices",
                "Ask the person which to take",
            );
        }
        [only] if only.is_sold_out => {
            return refuse("sold_out", FaultKind::Disabled, "is sold out", "Ask the person which to take");
        }
        [only] => only,
        _ => {
            return refuse(
                "ambiguous",
                FaultKind::BadArguments,
                "fits several choices",
                "Give its whole text or its group, or click its index",
            );
        }
    };
    let done = |url: &str| json!({ "ok": true, "selected": variant.text, "url": url });
    if variant.is_selected {
        return Ok(done(&page.url));
    }
    match variant.place.options.is_empty() {
        true => visit.press(variant.place).await?,
        false => {
            visit
                .call("chrome_fill_index", json!({ "index": index_needed(variant.place)?, "text": variant.text }))
                .await?
        }
    };
    let is_kept = |page: &Structure| {
        let all = reader.read(visit, page);
        let stands_out = |it: &Variant| {
            let others = || all.iter().filter(|other| other.group == it.group && other.name != it.name);
            it.look != variant.look && others().all(|other| other.look != it.look && !other.is_selected)
        };
        all.iter().any(|it| it.name == variant.name && !it.is_sold_out && (it.is_selected || stands_out(it)))
    };
    let after = visit.look_until(VERIFYING, is_kept).await?;
    if is_kept(&after) {
        return Ok(done(&after.url));
    }
    let cause = format!("{} was pressed, and the page does not show it as chosen", cited(&variant.text));
    let failure = Failure::new("click_no_effect", FaultKind::NotKept, cause, "Read the page for what it wants first");
    Err(failure.with("variants", listed(&reader.read(visit, &after))))
}
