//! Lists and picks the options of native selects and of lists that a page draws itself.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tabclaw_engine::line::{Handle, Kind, Line};
use tabclaw_engine::snapshot::BUDGET_BYTES;
use tabclaw_engine::typing::{Choice, choose};
use tabclaw_engine::words::{counted, holds_phrase, plain};
use tabclaw_protocol::text::{cited, clipped, quoted};
use tabclaw_protocol::tools::{Direction, DropdownOptions};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::fill::not_kept;
use super::pointer::Press;
use super::scroll::{Amount, Scroller};
use crate::action::Action;
use crate::foresight::Query;
use crate::input::Events;
use crate::target::{Target, nothing_named};
use crate::{Outcome, Page};

const MOST_OPTIONS_NAMED: usize = 15;
const MOST_LIST_PAGES: usize = 200;

#[derive(Deserialize, Serialize)]
struct ListOption {
    text: String,
    value: String,
    selected: bool,
    disabled: bool,
}

pub(super) fn listing(id: u32) -> Query {
    ("optionsOf", json!({ "id": id }))
}

async fn options_of(page: &Page, target: &Target) -> Outcome<Vec<ListOption>> {
    page.ask(&target.world, listing(target.id())).await
}

pub async fn dropdown_options(page: &Page, asked: &DropdownOptions) -> Outcome<Reply> {
    let target = page
        .target_if_named(asked.index, asked.selector.as_deref())
        .await?
        .ok_or_else(|| nothing_named("chrome_get_dropdown_options"))?;
    let options = options_of(page, &target).await?;
    if options.is_empty() {
        let cause = format!("{} has no options in the page now", target.title());
        return Err(Fault::new(
            FaultKind::NotFound,
            cause,
            "Click it to open its list, or set it by label with chrome_fill_index",
        ));
    }
    let (mut rows, mut spent) = (vec![format!("{} has {}", target.title(), counted(options.len(), "option"))], 0);
    for (at, option) in options.iter().enumerate() {
        let mut row = format!("option {}", quoted(&clipped(&option.text, 200)));
        row.extend(
            (!option.value.is_empty() && option.value != option.text)
                .then(|| format!(" value={}", cited(&option.value))),
        );
        row.extend(
            [(option.selected, " selected"), (option.disabled, " disabled")]
                .iter()
                .filter(|(holds, _)| *holds)
                .map(|(_, word)| *word),
        );
        spent += row.len() + 1;
        if spent > BUDGET_BYTES {
            rows.push(format!(
                "~ {}; chrome_fill_index finds any of them by label",
                counted(options.len() - at, "more option")
            ));
            break;
        }
        rows.push(row);
    }
    Ok(Reply::new(rows.join("\n"), json!({ "options": options })))
}

fn one_of(target: &Target, options: &[(&str, &str)], wanted: &str) -> Outcome<usize> {
    let named = |places: &mut dyn Iterator<Item = usize>| {
        let names: Vec<String> = places.take(MOST_OPTIONS_NAMED).map(|at| cited(options[at].0)).collect();
        if names.is_empty() {
            "Click it and read the page".into()
        } else {
            format!("Pass one such as {}", names.join(", "))
        }
    };
    match choose(options, wanted) {
        Choice::One(at) => Ok(at),
        Choice::Several(places) => Err(Fault::bad_arguments(
            format!("{} fits several options of {}", cited(wanted), target.title()),
            named(&mut places.into_iter()),
        )),
        Choice::None => {
            let cause = format!("{} has no option {}", target.title(), cited(wanted));
            Err(Fault::new(FaultKind::NotFound, cause, named(&mut (0..options.len()))))
        }
    }
}

fn is_option(line: &Line) -> bool {
    (matches!(line.role, "option" | "treeitem" | "radio") || line.role.starts_with("menuitem")) && !line.behind_modal
}

impl Action<'_> {
    pub(super) async fn choose_native(&mut self, target: &Target, text: &str) -> Outcome<String> {
        let page = self.page;
        let aim = page.aim(target.clone(), true).await?;
        let options = options_of(page, target).await?;
        let labels: Vec<(&str, &str)> =
            options.iter().map(|option| (option.text.as_str(), option.value.as_str())).collect();
        let wanted: Vec<&str> = if target.line.has_state("multiple") { text.lines().collect() } else { vec![text] };
        let mut positions =
            wanted.into_iter().map(|wanted| one_of(target, &labels, wanted)).collect::<Outcome<Vec<_>>>()?;
        positions.sort_unstable();
        if let Some(at) = positions.iter().find(|at| options[**at].disabled && !options[**at].value.is_empty()) {
            return Err(Fault::new(
                FaultKind::Disabled,
                format!("The option {} is disabled", cited(&options[*at].text)),
                "Choose another",
            ));
        }
        self.watch(Some(&aim.target.line), &[&target.world]).await?;
        let chosen =
            page.call::<()>(&target.world, "chooseOptions", json!({ "id": target.id(), "positions": positions }));
        match page.unless_leaving(chosen).await {
            Some(Err(fault)) if fault.kind != FaultKind::DialogOpen => return Err(fault),
            _ => self.record.has_effect = true,
        }
        self.settle_before(vec![listing(target.id())]).await?;
        let labels_of = |options: &[ListOption], wanted: &dyn Fn(usize, &ListOption) -> bool| {
            options
                .iter()
                .enumerate()
                .filter(|(at, option)| wanted(*at, option))
                .map(|(_, option)| option.text.clone())
                .collect::<Vec<_>>()
                .join(", ")
        };
        let expected = labels_of(&options, &|at, _| positions.contains(&at));
        match options_of(page, target).await.map(|now| labels_of(&now, &|_, option| option.selected)) {
            Ok(now) if now != expected => Err(not_kept(target, &now, "")),
            _ => Ok(format!("chose {} in {}", cited(&expected), target.title())),
        }
    }

    /// Opens the list, scrolls through it to the option, and clicks that.
    pub(super) async fn choose_from_list(&mut self, target: &Target, text: &str) -> Outcome<String> {
        let page = self.page;
        let is_open = target.line.has_state("expanded") || matches!(target.line.role, "listbox" | "radiogroup");
        let mut known = HashSet::<Handle>::new();
        if !is_open {
            known = page.view(&Self::scope()).await?.lines.iter().map(|line| line.handle).collect();
            self.press(target.clone().into(), Press::CLICK).await?;
        }
        let option = match self.find_option(target, text, &known).await {
            Ok(option) => option,
            Err(fault) => {
                if !is_open {
                    page.send_input(Events::default().named_key("Escape", 0)).await?;
                    self.settle().await?;
                }
                return Err(fault);
            }
        };
        if !(option.has_state("selected") || option.has_state("checked")) || !is_open {
            self.press(page.target_from(&option).await?.into(), Press::CLICK).await?;
        }
        let said = format!("chose {} in {}", cited(&option.name), target.title());
        let Ok(after) = page.view(&Self::scope()).await else { return Ok(said) };
        let label = plain(&option.name);
        let shows_it = |line: &Line| match is_option(line) {
            true => line.name == option.name && (line.has_state("selected") || line.has_state("checked")),
            false => [Some(line.name.as_str()), line.value.as_deref(), line.note("text")]
                .into_iter()
                .flatten()
                .any(|text| holds_phrase(&plain(text), &label)),
        };
        match after.lines.iter().find(|line| line.handle == target.line.handle) {
            Some(now)
                if (&now.name, &now.value) == (&target.line.name, &target.line.value)
                    && !after.lines.iter().any(shows_it) =>
            {
                Err(not_kept(target, now.value.as_deref().unwrap_or_default(), ""))
            }
            _ => Ok(said),
        }
    }

    async fn find_option(&mut self, target: &Target, text: &str, known: &HashSet<Handle>) -> Outcome<Line> {
        let page = self.page;
        let (mut seen, mut scroller): (Vec<Line>, _) = (Vec::new(), None);
        for turn in 0..MOST_LIST_PAGES {
            let lines = page.view(&Self::scope()).await?.lines;
            let own = lines
                .iter()
                .skip_while(|line| line.handle != target.line.handle)
                .skip(1)
                .take_while(|line| line.depth > target.line.depth);
            let pool: Vec<&Line> = if target.line.role == "combobox" || !known.is_empty() {
                lines.iter().filter(|line| !known.contains(&line.handle)).collect()
            } else {
                own.collect()
            };
            // A list without roles is whatever appeared on opening it.
            let has_roles = pool.iter().any(|line| is_option(line));
            let options: Vec<&Line> = pool
                .into_iter()
                .filter(|line| {
                    if has_roles {
                        is_option(line)
                    } else {
                        !known.is_empty() && line.kind != Kind::Container && !line.is_field()
                    }
                })
                .collect();
            if let Some(exact) = options.iter().find(|line| plain(&line.name) == plain(text)) {
                return Ok((*exact).clone());
            }
            let Some(first) = options.first() else { break };
            if turn == 0 {
                scroller = Scroller::around(page, &page.target_from(first).await?, Direction::Down)
                    .await?
                    .filter(|scroller| !scroller.is_page);
            }
            let is_new = |line: &&Line| seen.iter().all(|other| other.name != line.name);
            seen.extend(options.into_iter().filter(is_new).cloned().collect::<Vec<_>>());
            let Some(scroller) = &scroller else { break };
            // The list may have opened at its present choice, with the wanted one above.
            if turn == 0 && self.scroll(scroller, Amount::Start).await?.moved != 0 {
                continue;
            }
            if self.scroll_on(Some(scroller), Amount::Pages(1.0)).await?.is_none() {
                break;
            }
        }
        let labels: Vec<(&str, &str)> = seen.iter().map(|line| (line.name.as_str(), "")).collect();
        Ok(seen[one_of(target, &labels, text)?].clone())
    }

    /// Clicks the suggestion that is exactly what was typed, if there is just one.
    pub(super) async fn pick_suggestion(&mut self, text: &str) -> Outcome<bool> {
        let lines = self.page.view(&Self::scope()).await?.lines;
        let exact: Vec<&Line> = lines
            .iter()
            .filter(|line| line.role == "option" && !line.behind_modal && plain(&line.name) == plain(text))
            .collect();
        let [only] = exact[..] else { return Ok(false) };
        self.press(self.page.target_from(only).await?.into(), Press::CLICK).await.map(|_| true)
    }
}
