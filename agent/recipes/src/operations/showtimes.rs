//! The times at which a venue shows something, and the way on to one of them.

use jiff::civil::Date;
use serde_json::{Value, json};
use tabclaw_protocol::structure::{Place, Structure};
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::{Fault, FaultKind};

use super::days::{Days, full_date_in, minutes_in};
use super::{CHOSEN, REFUSED, cell_of, innermost, shows};
use crate::visit::{Failure, Outcome, Visit, located};
use crate::words::{Phrases, capture};

const LONGEST_LABEL: usize = 60;
const MOST_SHOWS: usize = 80;
/// A show before this minute that is listed after a later one is in the night after the day.
const END_OF_NIGHT: u32 = 5 * 60;

struct Show<'a> {
    control: Place<'a>,
    minutes: u32,
    date: Option<Date>,
    title: Option<String>,
    is_sold_out: bool,
    has_passed: bool,
}

fn days_of(visit: &Visit, page: &Structure) -> Days {
    Days::new(visit, Date::new(page.now.0, page.now.1, page.now.2).unwrap_or_default())
}

/// The controls that switch to a day.
fn day_tabs<'a>(page: &'a Structure, days: &Days) -> Vec<(Place<'a>, Date)> {
    let day_of = |it: Place| {
        Some(it.name(31))
            .filter(|name| name.chars().count() <= 30 && minutes_in(name).is_none())
            .and_then(|name| days.day_in(&name))
    };
    let controls = page.elements().filter(|it| it.is_interactive && !it.is_covered && day_of(*it).is_some());
    innermost(controls.collect()).into_iter().filter_map(|tab| Some((tab, day_of(tab)?))).collect()
}

/// Every show in sight. `shown` is the day whose tab has been pressed.
fn shows_in<'a>(visit: &Visit, page: &'a Structure, shown: Option<Date>) -> Vec<Show<'a>> {
    let (days, book, sold_out) = (days_of(visit, page), visit.words("book"), visit.words("sold_out"));
    let (selected_classes, sold_out_classes, date_pattern) =
        (visit.classes("selected"), visit.classes("sold_out"), visit.recipe.pattern("date"));
    let mut controls = innermost(page.elements().filter(visit.matcher("show")).collect());
    if controls.is_empty() {
        let is_show = |it: &Place| {
            let name = it.name(LONGEST_LABEL + 1);
            name.chars().count() <= LONGEST_LABEL
                && (minutes_in(&name).is_some() || book.are_all_of(&name))
                && !it.is_furniture()
        };
        controls = innermost(page.elements().filter(|it| it.is_interactive && is_show(it)).collect());
    }
    let tabs = day_tabs(page, &days);
    let places: Vec<Place> = tabs.iter().map(|(tab, _)| *tab).collect();
    let chosen = (0..tabs.len()).find(|at| shows(cell_of(&places, *at, 1), &CHOSEN, &selected_classes));
    let shown = chosen.map(|at| tabs[at].1).or(shown);
    let headings: Vec<(Place, String)> =
        page.elements().filter(|it| it.role == "heading").map(|it| (it, it.words(80))).collect();
    let (now, mut latest) = ((page.now.3 as u32) * 60 + page.now.4 as u32, None);
    let show = |(at, control): (usize, &Place<'a>)| {
        let cell = cell_of(&controls, at, 4);
        let row = control.lineage().take_while(|it| cell.holds(*it)).find(|it| minutes_in(&it.name(300)).is_some())?;
        let minutes = minutes_in(&row.name(300))?;
        // A heading counts for what is in the box around it.
        let governs =
            |heading: Place| heading.at < control.at && heading.lineage().take(3).any(|it| it.holds(*control));
        let above = || headings.iter().rev().filter(|(heading, _)| governs(*heading)).map(|(_, words)| words);
        let in_address = control.href.as_ref().and_then(|href| full_date_in(&capture(date_pattern.as_ref(), href)?));
        let date = in_address.or_else(|| above().find_map(|words| days.day_in(words))).or(shown);
        let title = above().find(|words| days.day_in(words).is_none()).cloned();
        let earlier = latest.replace((title.clone(), date, minutes)).filter(|last| (&last.0, last.1) == (&title, date));
        let is_at_night = minutes < END_OF_NIGHT && earlier.is_some_and(|last| last.2 > minutes);
        let day = date.unwrap_or(days.today);
        Some(Show {
            control: *control,
            minutes,
            date,
            title,
            is_sold_out: shows(*control, &REFUSED, &sold_out_classes)
                || sold_out_classes.are_in_classes(&row.classes)
                || sold_out.are_in(&row.words(300)),
            has_passed: day < days.today || (day == days.today && minutes < now && !is_at_night),
        })
    };
    controls.iter().enumerate().filter_map(show).collect()
}

/// The page at the day that was asked for.
struct Listing {
    page: Structure,
    date: Date,
    /// Whether the day's tab was pressed.
    has_switched: bool,
    film: Option<String>,
}

impl Listing {
    async fn of(visit: &Visit<'_>) -> Outcome<Self> {
        let has_any = |page: &Structure| !shows_in(visit, page, None).is_empty();
        let page = visit.look_until(visit.recipe.wait(), has_any).await?;
        let (days, asked) = (days_of(visit, &page), visit.text("date").unwrap_or_default());
        let date = match asked.to_lowercase().as_str() {
            "today" => Some(days.today),
            "tomorrow" => days.today.tomorrow().ok(),
            other => days.day_in(other),
        };
        let date = date.ok_or_else(|| {
            Fault::bad_arguments(format!("{} is no date", cited(asked)), "Pass today, tomorrow or YYYYMMDD")
        })?;
        let film =
            visit.text("film").map(Into::into).or_else(|| capture(visit.recipe.pattern("film").as_ref(), &page.url));
        let mut listing = Self { page, date, has_switched: false, film };
        if listing.shows(visit, &listing.page).is_empty() {
            listing.switch_day(visit, &days).await?;
        }
        let page = std::mem::take(&mut listing.page);
        let page =
            visit.with_indices(page, |page| listing.shows(visit, page).iter().map(|it| it.control).collect()).await?;
        Ok(Self { page, ..listing })
    }

    async fn switch_day(&mut self, visit: &Visit<'_>, days: &Days) -> Outcome<()> {
        let (tabs, before) = (day_tabs(&self.page, days), shows_in(visit, &self.page, None));
        let Some((tab, _)) = tabs.iter().find(|(_, date)| *date == self.date) else {
            if self.date == days.today || before.iter().any(|show| show.date == Some(self.date)) {
                return Ok(());
            }
            let offered: Vec<String> = tabs.iter().map(|(tab, _)| tab.name(30)).collect();
            let cause = format!("The page shows no way to the shows of {}", self.date);
            return Err(Failure::new(
                "date_not_found",
                FaultKind::NotFound,
                cause,
                "Take another day, or read the page",
            )
            .with("days", offered));
        };
        let pressed = visit.press(*tab).await?;
        self.has_switched = pressed.data["hasEffect"] == true;
        self.page = visit.look_until(visit.recipe.wait(), |page| !self.shows(visit, page).is_empty()).await?;
        Ok(())
    }

    /// A page that names no day is taken to show today.
    fn shows<'a>(&self, visit: &Visit, page: &'a Structure) -> Vec<Show<'a>> {
        let (today, film_pattern) = (days_of(visit, page).today, visit.recipe.pattern("film"));
        let is_of_film = |show: &Show, film: &String| match show
            .control
            .href
            .as_ref()
            .and_then(|href| capture(film_pattern.as_ref(), href))
        {
            Some(id) if id == *film => true,
            None if visit.text("film").is_none() => true,
            _ => show.title.as_ref().is_some_and(|title| Phrases::new(std::slice::from_ref(film)).are_in(title)),
        };
        let mut all = shows_in(visit, page, self.has_switched.then_some(self.date));
        all.retain(|show| {
            show.date.unwrap_or(today) == self.date && self.film.iter().all(|film| is_of_film(show, film))
        });
        all
    }
}

fn clock(minutes: u32) -> String {
    format!("{:02}:{:02}", minutes / 60, minutes % 60)
}

fn listed(visit: &Visit, shows: &[&Show]) -> Value {
    let id = visit.recipe.pattern("id");
    let item = |show: &&Show| {
        let href = show.control.href.as_ref().filter(|href| href.starts_with("http"));
        let fields = json!({
            "id": href.and_then(|href| capture(id.as_ref(), href)),
            "time": clock(show.minutes),
            "timeMin": show.minutes,
            "title": show.title,
            "passed": show.has_passed,
            "soldOut": show.is_sold_out.then_some(true),
            "href": href,
        });
        located(show.control, fields)
    };
    shows.iter().take(MOST_SHOWS).map(item).collect()
}

pub async fn list(visit: &Visit<'_>) -> Outcome {
    let listing = Listing::of(visit).await?;
    let all = listing.shows(visit, &listing.page);
    let coming: Vec<&Show> = all.iter().filter(|show| !show.has_passed).collect();
    Ok(json!({
        "count": coming.len(),
        "shows": listed(visit, &coming),
        "date": listing.date.strftime("%Y%m%d").to_string(),
        "dateAssumed": all.iter().any(|show| show.date.is_none()).then_some(true),
        "film": listing.film,
        "passedCount": all.len() - coming.len(),
        "leftOut": coming.len().checked_sub(MOST_SHOWS).filter(|count| *count > 0),
    }))
}

pub async fn open(visit: &Visit<'_>) -> Outcome {
    let asked = visit.text("time").unwrap_or_default();
    let minutes = minutes_in(asked)
        .ok_or_else(|| Fault::bad_arguments(format!("{} is no time", cited(asked)), "Pass it as 19:30"))?;
    let listing = Listing::of(visit).await?;
    let all = listing.shows(visit, &listing.page);
    let coming: Vec<&Show> = all.iter().filter(|show| !show.has_passed).collect();
    let refuse = |code, kind, cause: &str, next| {
        let cause = format!("{cause} at {} on {}, so none was opened", clock(minutes), listing.date);
        Err(Failure::new(code, kind, cause, next).with("shows", listed(visit, &coming)))
    };
    let show = match coming.iter().filter(|show| show.minutes == minutes).collect::<Vec<_>>()[..] {
        [] => {
            return refuse(
                "not_found",
                FaultKind::NotFound,
                "No show is still to come",
                "Ask the person which to take",
            );
        }
        [only] if only.is_sold_out => {
            return refuse("sold_out", FaultKind::Disabled, "The show is sold out", "Ask the person which to take");
        }
        [only] => only,
        _ => {
            return refuse(
                "ambiguous",
                FaultKind::BadArguments,
                "Several shows start",
                "Name the film, or click the show's index",
            );
        }
    };
    let pressed = visit.press(show.control).await?;
    let new_tab = pressed.data["tabHandover"]["tabId"].as_u64();
    if let Some(tab) = new_tab {
        visit.follow(tab).await?;
    }
    let (arrival, login) = (visit.recipe.pattern("arrival"), visit.recipe.pattern("login"));
    let is_login = |page: &Structure| {
        let place = page.url.split('?').next().unwrap_or_default();
        page.needs_person.as_deref() == Some("login") || login.as_ref().is_some_and(|login| login.is_match(place))
    };
    let has_arrived = |page: &Structure| match &arrival {
        Some(arrival) => arrival.is_match(&page.url),
        // A page that stays has to show something new.
        None => page.url != listing.page.url || page.parts.len().abs_diff(listing.page.parts.len()) > 5,
    };
    let page = visit.look_until(visit.recipe.wait(), |page| is_login(page) || has_arrived(page)).await?;
    let failure = match () {
        () if is_login(&page) => Failure::new(
            "redirected_to_login",
            FaultKind::Refused,
            "The site asks to sign in first",
            "Hand the tab over with chrome_request_human_intervention",
        ),
        () if has_arrived(&page) => {
            return Ok(
                json!({ "ok": true, "url": page.url, "time": clock(minutes), "title": show.title, "tabId": new_tab }),
            );
        }
        () => Failure::new(
            "not_reached",
            FaultKind::NotKept,
            format!("The show was pressed, and the tab is at {}", address(&page.url)),
            "Read the page",
        ),
    };
    Err(failure.with("effect", pressed.text))
}
