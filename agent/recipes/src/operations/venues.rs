//! A list of places, such as the cinemas that show a film.

use regex_lite::Regex;
use serde_json::{Value, json};
use tabclaw_protocol::FaultKind;
use tabclaw_protocol::structure::{Place, Structure};

use super::innermost;
use crate::visit::{Failure, Outcome, Visit, located};
use crate::words::capture;

const FIELDS: [&str; 3] = ["address", "price", "distance"];
const LONGEST_FIELD: usize = 100;
/// A box with more parts than this is a section of the page.
const LARGEST_VENUE: usize = 300;

struct Reader<'v> {
    visit: &'v Visit<'v>,
    id: Option<Regex>,
    patterns: [Option<Regex>; 3],
}

impl Reader<'_> {
    /// By its selector, else by its pattern: the text that holds an address, or just the price or distance.
    fn field(&self, item: Place, at: usize) -> Option<String> {
        let matched = item.subtree().skip(1).filter(self.visit.matcher(FIELDS[at])).map(|it| it.words(LONGEST_FIELD));
        let pattern = self.patterns[at].as_ref();
        let by_pattern = || match FIELDS[at] {
            "address" => {
                let texts = item
                    .subtree()
                    .filter(|it| it.up().is_some_and(|holder| holder.role != "heading" && holder.tag != "a"));
                texts.map(|it| it.text.trim().to_owned()).find(|text| pattern.is_some_and(|it| it.is_match(text)))
            }
            _ => capture(pattern, &item.words(1000)),
        };
        matched.into_iter().find(|text| !text.is_empty()).or_else(by_pattern)
    }

    fn link<'a>(&self, item: Place<'a>) -> Option<Place<'a>> {
        let controls = || item.subtree().filter(|it| it.is_seen_element() && it.is_interactive);
        match &self.id {
            Some(id) => controls().find(|it| it.href.as_ref().is_some_and(|href| id.is_match(href))),
            None => controls().min_by_key(|it| (it.name(1).is_empty(), it.href.is_none())),
        }
    }

    /// What the selector matches, else the like boxes that have the most addresses, prices and distances.
    fn items<'a>(&self, page: &'a Structure) -> Vec<Place<'a>> {
        let has_link = |it: &Place| self.link(*it).is_some();
        let matched = innermost(page.elements().filter(self.visit.matcher("item")).filter(has_link).collect());
        if !matched.is_empty() {
            return matched;
        }
        let signs = |item: &Place| (0..FIELDS.len()).filter(|at| self.field(*item, *at).is_some()).count();
        let list_in = |parent: Place<'a>| {
            let small = parent.children().filter(|it| it.is_seen_element() && (2..=LARGEST_VENUE).contains(&it.size));
            let items: Vec<(Place, usize)> = small.filter(has_link).map(|it| (it, signs(&it))).collect();
            let best = items.iter().max_by_key(|(_, signs)| *signs).filter(|(_, signs)| *signs > 0)?.0;
            let is_alike =
                |it: &Place| it.tag == best.tag && it.classes.split(' ').next() == best.classes.split(' ').next();
            let items = || {
                items
                    .iter()
                    .filter(|(it, signs)| !it.is_furniture() && (is_alike(it) || (it.tag == best.tag && *signs > 0)))
            };
            Some((items().map(|(_, signs)| signs).sum::<usize>(), items().map(|(it, _)| *it).collect::<Vec<_>>()))
        };
        page.elements().filter_map(list_in).max_by_key(|(signs, _)| *signs).map(|(_, items)| items).unwrap_or_default()
    }

    fn venue(&self, item: Place) -> Option<Value> {
        let link = self.link(item)?;
        let named = item.subtree().skip(1).filter(self.visit.matcher("name")).map(|it| it.words(LONGEST_FIELD));
        let texts = item.subtree().map(|it| it.text.trim().to_owned());
        let name = named.chain(texts).find(|name| name.chars().any(char::is_alphabetic));
        let [address, price, distance] = [0, 1, 2].map(|at| self.field(item, at));
        let id = link.href.as_ref().and_then(|href| capture(self.id.as_ref(), href));
        let kilometres = distance.as_deref().and_then(kilometres_in);
        let fields = json!({ "id": id, "name": name, "address": address, "price": price, "distance": distance, "distKm": kilometres, "href": link.href });
        Some(located(link, fields))
    }
}

fn kilometres_in(distance: &str) -> Option<f64> {
    let text = distance.to_lowercase().replace(',', ".");
    let text = text.trim_start_matches(|it: char| !it.is_ascii_digit());
    let (number, unit) = text.split_at(text.find(|it: char| !it.is_ascii_digit() && it != '.')?);
    let units = [
        ("k", 1.0),
        ("公里", 1.0),
        ("千米", 1.0),
        ("mile", 1.609),
        ("mi ", 1.609),
        ("m ", 0.001),
        ("met", 0.001),
        ("米", 0.001),
    ];
    let (_, scale) = units.into_iter().find(|(name, _)| format!("{} ", unit.trim()).starts_with(name))?;
    Some((number.parse::<f64>().ok()? * scale * 100.0).round() / 100.0)
}

pub async fn list(visit: &Visit<'_>) -> Outcome {
    let reader =
        Reader { visit, id: visit.recipe.pattern("id"), patterns: FIELDS.map(|field| visit.recipe.pattern(field)) };
    let page =
        visit.look_for(|page| reader.items(page).into_iter().filter_map(|item| reader.link(item)).collect()).await?;
    let items = reader.items(&page);
    if items.is_empty() {
        return Err(Failure::new(
            "not_found",
            FaultKind::NotFound,
            "No list of venues was found",
            "Read the page, or use chrome_result_links",
        ));
    }
    let venues: Vec<Value> = items.iter().take(visit.number("limit")).filter_map(|item| reader.venue(*item)).collect();
    Ok(json!({ "count": venues.len(), "total": items.len(), "venues": venues }))
}

#[test]
fn a_distance_is_given_in_kilometres() {
    let read = ["1.2km", "<500m", "距您 800米", "2 mi", "3,5 km away", "5 min", "near"].map(kilometres_in);
    assert_eq!(read, [Some(1.2), Some(0.5), Some(0.8), Some(3.22), Some(3.5), None, None]);
}
