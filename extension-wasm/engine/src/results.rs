//! Finds a page's result list by its structure: the like links that stand for the most text and room.

use std::collections::{BTreeMap, HashSet};

use tabclaw_protocol::structure::{Place, Structure};

/// More text or room than this does not make an item more of a result.
const FULL_TEXT_BYTES: usize = 150;
const FULL_AREA: f64 = 150_000.0;

#[derive(Clone, Copy)]
pub struct Hit<'a> {
    /// A link, or a card that opens by script.
    pub link: Place<'a>,
    /// The whole result that it stands for.
    pub item: Place<'a>,
}

pub fn results(page: &Structure) -> Vec<Hit<'_>> {
    best_list(page.elements().filter(|it| is_lead(*it) && !it.is_furniture()).collect())
}

/// The same for the elements that match the first selector: links, results, or the one list around them.
pub fn results_matching(page: &Structure) -> Vec<Hit<'_>> {
    let matches: Vec<Place> = page.elements().filter(|it| it.matches.contains(&0)).collect();
    if let [list] = matches[..] {
        let found = best_list(list.subtree().skip(1).filter(|it| is_lead(*it)).collect());
        if found.len() > 1 {
            return found;
        }
    }
    distinct(matches.into_iter().map(|item| {
        let inside = || item.subtree().filter(|it| is_link(*it)).min_by_key(|it| usize::MAX - prominence(*it));
        Hit { link: item.lineage().find(|it| is_link(*it)).or_else(inside).unwrap_or(item), item }
    }))
}

fn is_link(place: Place) -> bool {
    let leads_on = |href: &str| href.starts_with("http") && !is_same_page(href, place.document_url());
    place.is_seen_element() && place.parent.is_some() && place.href.as_deref().is_some_and(leads_on)
}

/// A fragment with a slash is a route.
fn is_same_page(href: &str, page: &str) -> bool {
    let (address, fragment) = href.split_once('#').unwrap_or((href, ""));
    page.split('#').next() == Some(address) && !fragment.contains('/')
}

fn is_lead(place: Place) -> bool {
    let is_card = || {
        place.is("pointer")
            && place.area() >= 5000.0
            && place.role != "button"
            && place.words(20).len() >= 10
            && !place.subtree().any(is_link)
    };
    is_link(place) || is_card()
}

/// How much a link looks like the title of its item.
fn prominence(link: Place) -> usize {
    let is_heading = link.lineage().take(3).chain(link.subtree()).any(|it| it.role == "heading");
    60 + link.words(60).len().min(60) + if is_heading { 60 } else { 0 }
}

/// The tags from the root down, with the first class of each if `by_class`. Numbers in classes tell no kinds apart.
fn path(link: Place, by_class: bool) -> String {
    let mut path = String::new();
    for around in link.lineage() {
        path += &around.tag;
        path.extend(column_of(around).map(|column| column.to_string()));
        let class = around.classes.split(' ').next().filter(|_| by_class).unwrap_or_default();
        path.extend(class.chars().filter(|letter| !letter.is_ascii_digit()).chain(['/']));
    }
    path
}

/// In a table of data each column holds another kind of link. In one that only lays out a grid, the cells are equal.
fn column_of(cell: Place) -> Option<usize> {
    let mut cells = cell.up().filter(|_| cell.tag == "td")?.children();
    let is_grid = cells.clone().all(|other| (other.rect[2] - cell.rect[2]).abs() <= cell.rect[2] / 10.0);
    cells.position(|other| other == cell).filter(|_| !is_grid)
}

fn distinct<'a>(hits: impl IntoIterator<Item = Hit<'a>>) -> Vec<Hit<'a>> {
    let mut seen = HashSet::new();
    let identity = |link: Place<'a>| link.part().href.as_ref().unwrap_or(&link.part().key);
    hits.into_iter().filter(|hit| seen.insert(identity(hit.link))).collect()
}

/// Each link's item is the largest box around it that holds no other of them.
fn with_items<'a>(links: &[Place<'a>]) -> Vec<Hit<'a>> {
    let mut hits = distinct(links.iter().map(|&link| Hit { link, item: link }));
    let links: Vec<Place> = hits.iter().map(|hit| hit.link).collect();
    for (at, hit) in hits.iter_mut().enumerate() {
        let neighbours = || [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| links.get(at));
        let item = match links.len() {
            1 => hit.link.lineage().take(4).find(|it| matches!(it.tag.as_str(), "li" | "article")),
            _ => hit.link.lineage().take_while(|it| !neighbours().any(|other| it.holds(*other))).last(),
        };
        hit.item = item.unwrap_or(hit.link);
    }
    hits
}

fn weight(hits: &[Hit]) -> f64 {
    let of = |hit: &Hit| {
        let text = hit.item.name(FULL_TEXT_BYTES).len().min(FULL_TEXT_BYTES);
        (text * prominence(hit.link)) as f64 * hit.item.area().max(hit.link.area()).min(FULL_AREA).sqrt()
    };
    hits.iter().map(of).sum()
}

fn best_list(links: Vec<Place>) -> Vec<Hit> {
    let mut kinds: BTreeMap<String, Vec<Place>> = BTreeMap::new();
    links.iter().for_each(|link| kinds.entry(path(*link, true)).or_default().push(*link));
    let lists = kinds.values().map(|kind| with_items(kind)).map(|hits| (weight(&hits), hits));
    let Some((_, mut hits)) = lists.max_by(|a, b| a.0.total_cmp(&b.0)) else { return Vec::new() };
    // Results of another class, such as every second one, stand in the same list and are built the same way.
    let lists: HashSet<usize> = hits.iter().filter_map(|hit| hit.item.parent).collect();
    let mut items: HashSet<usize> = hits.iter().map(|hit| hit.item.at).collect();
    let (shape, width) = (path(hits[0].link, false), hits[0].item.rect[2]);
    let mut others: Vec<Place> = links.into_iter().filter(|link| path(*link, false) == shape).collect();
    others.sort_by_cached_key(|link| usize::MAX - prominence(*link));
    let shortest_title = hits.iter().map(|hit| hit.link.words(20).len()).min().unwrap_or_default();
    for link in others {
        let item = link.lineage().find(|it| it.parent.is_some_and(|list| lists.contains(&list)));
        let is_alike = |item: &Place| {
            (item.rect[2] - width).abs() <= width / 4.0
                && link.words(20).len() * 2 > item.words(20).len().min(shortest_title)
        };
        hits.extend(item.filter(|item| is_alike(item) && items.insert(item.at)).map(|item| Hit { link, item }));
    }
    hits.sort_by_key(|hit| hit.link.at);
    distinct(hits)
}
