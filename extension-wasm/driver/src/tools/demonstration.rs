//! `chrome_record_person`: turns what the person does in one tab into moves.
//!
//! The page script reads the page at each press, before the page can answer it, and sends that through a binding,
//! which only the isolated world has and which delivers even as the document goes.

use std::collections::HashMap;
use std::pin::pin;

use futures_util::future::select;
use serde::Deserialize;
use serde_json::{Value, json};
use tabclaw_engine::facts::Facts;
use tabclaw_engine::line::Line;
use tabclaw_engine::naming::name;
use tabclaw_engine::outline::outline;
use tabclaw_protocol::trail::{Input, Move, Named, bare_address};
use tabclaw_protocol::{FaultKind, TabId};

use crate::action::Action;
use crate::tab::{Live, text_of};
use crate::trail::tap_on;
use crate::view::Scope;
use crate::world::World;
use crate::{Happening, Outcome, Page, Tab};

const BINDING: &str = "tabclawTell";
const MOST_UNREAD: usize = 5000;
/// How often a page that could not be entered is tried again, and the clock is looked at.
const TICK_MS: f64 = 250.0;

pub enum Ending {
    Stopped,
    TimedOut,
    Closed,
    /// The person goes on in a tab that the page has opened.
    Opened(TabId),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Told {
    input: Input,
    value: String,
    is_masked: bool,
    /// The page as it was, with the first news of a control. Later news of the same one has none.
    facts: Option<Facts>,
    /// The element, and those whose line may stand for it.
    owners: Vec<u32>,
    /// How many of the latest moves were only the start of this one.
    replaces: usize,
    stops: bool,
}

pub(crate) fn hear(tab: &Tab, method: &str, params: &Value) {
    let told = match method {
        "Runtime.bindingCalled" if params["name"] == BINDING => text_of(&params["payload"]),
        "Page.javascriptDialogClosed" => {
            let is_accepted = params["result"] == true;
            let value = if is_accepted && !text_of(&params["userInput"]).is_empty() { "text" } else { "" };
            let input = if is_accepted { Input::Accept } else { Input::Dismiss };
            json!({ "input": input, "value": value, "isMasked": true }).to_string()
        }
        _ => return,
    };
    if let Some(unread) = tab.live_mut().demonstrated.as_mut().filter(|unread| unread.len() < MOST_UNREAD) {
        unread.push(told);
    }
}

struct Watcher<'a> {
    page: &'a Page,
    moves: Vec<Move>,
    url: String,
    /// The tab's history: the ids of its entries, and the place of the present one.
    history: (Vec<u64>, usize),
    /// How many documents the tab had loaded when that was read.
    commits: u32,
    /// The control that the last facts were about.
    control: Option<Named>,
    armed: HashMap<String, World>,
}

/// Changes whenever a frame gets another document, or the tab another address.
fn state_of(live: &Live) -> (String, u32, Vec<String>) {
    let mut contexts: Vec<String> =
        live.frames.values().filter_map(|frame| Some(frame.main.as_ref()?.unique.clone())).collect();
    contexts.sort();
    (live.url.clone(), live.commits, contexts)
}

impl Watcher<'_> {
    fn add(&mut self, made: Move) {
        let url = bare_address(&self.url);
        self.moves.push(Move { tab: self.page.tab.id, from: url.clone(), to: url, ..made });
    }

    /// True if the person has pressed Stop.
    fn take_news(&mut self) -> bool {
        let unread = self.page.tab.live_mut().demonstrated.replace(Vec::new()).unwrap_or_default();
        for told in unread {
            let unreadable = || Told { value: "an input that could not be read".into(), ..Told::default() };
            let told: Told = serde_json::from_str(&told).unwrap_or_else(|_| unreadable());
            if told.stops {
                return true;
            }
            self.take(told);
        }
        false
    }

    fn take(&mut self, told: Told) {
        self.moves.truncate(self.moves.len().saturating_sub(told.replaces));
        let mut input = told.input;
        if let Some(facts) = &told.facts {
            let lines = outline(facts);
            let is_usable = |line: &&Line| line.is_interactive() && line.tag != "canvas";
            let line =
                told.owners.iter().find_map(|id| lines.iter().filter(is_usable).find(|it| it.handle.element == *id));
            self.control = line.map(|line| name(line, &lines));
            input = line.filter(|_| input == Input::Tap).map_or(input, tap_on);
        }
        let control = self.control.clone().filter(|_| !told.owners.is_empty());
        // Each letter brings the whole value, and the first digits of a card must not be kept.
        let is_same_field = |last: &mut Move| input == Input::Fill && last.input == input && last.control == control;
        self.moves.pop_if(is_same_field);
        match control {
            None if !told.owners.is_empty() && input != Input::Upload => {
                self.add(Move::of(Input::Other, "a press or entry that was on no control"))
            }
            control => self.add(Move { control, ..Move::typed(input, &told.value, told.is_masked) }),
        }
    }

    /// Notes a navigation that the person made with the browser's own controls.
    async fn follow_history(&mut self) -> Outcome<()> {
        let history =
            self.page.unless_stopped(self.page.tab.debugger.send(None, "Page.getNavigationHistory", json!({})));
        let history = history.await??;
        let ids: Vec<u64> =
            history["entries"].as_array().into_iter().flatten().filter_map(|it| it["id"].as_u64()).collect();
        let at = history["currentIndex"].as_u64().unwrap_or_default() as usize;
        let (entry, was_known) = (&history["entries"][at], ids.get(at).is_some_and(|id| self.history.0.contains(id)));
        let is_typed =
            matches!(entry["transitionType"].as_str(), Some("typed" | "auto_bookmark" | "generated" | "keyword"));
        // The history can be ahead of the tab's events, which will bring this here again.
        if is_typed && !was_known && !self.history.0.is_empty() && entry["url"] != *self.page.tab.url() {
            return Ok(());
        }
        let commits = self.page.tab.live().commits;
        let is_new_document = std::mem::replace(&mut self.commits, commits) != commits;
        let (earlier, was_at) = std::mem::replace(&mut self.history, (ids, at));
        let count = self.moves.len();
        if was_known && at != was_at {
            let input = if at < was_at { Input::Back } else { Input::Forward };
            (0..at.abs_diff(was_at)).for_each(|_| self.add(Move::of(input, "")));
        } else if is_typed && !was_known && is_new_document && !earlier.is_empty() {
            self.add(Move::of(Input::Open, text_of(&entry["url"])));
        }
        let url = self.page.tab.url();
        if let Some(last) = self.moves.last_mut().filter(|_| url != self.url) {
            (last.to, last.has_navigated) = (bare_address(&url), true);
        }
        self.moves[count..].iter_mut().for_each(|made| made.has_navigated = true);
        self.url = url;
        Ok(())
    }

    async fn arm(&mut self) -> Outcome<()> {
        let page = self.page;
        let top = page.top().await?;
        self.arm_world(&top).await?;
        if page.tab.live().frames.len() > 1 {
            for world in page.view(&Scope { most_nodes: 30_000, ..Scope::whole() }).await?.worlds {
                self.arm_world(&world).await?;
            }
        }
        Ok(())
    }

    async fn arm_world(&mut self, world: &World) -> Outcome<()> {
        let binding = json!({ "name": BINDING, "executionContextId": world.context.id });
        self.page.send(world.session.as_deref(), "Runtime.addBinding", binding).await?;
        self.armed.insert(world.frame.clone(), world.clone());
        self.page.call(world, "beginDemonstration", json!({ "scope": Action::scope() })).await
    }

    async fn watch(&mut self, until: f64) -> Outcome<Ending> {
        let (page, tick) = (self.page, self.page.tab.memory().tick());
        let (mut seen, mut is_armed) = (<(String, u32, Vec<String>)>::default(), false);
        loop {
            if self.take_news() {
                return Ok(Ending::Stopped);
            }
            for happening in page.tab.memory().happenings_since(tick) {
                if let Happening::NewTab { tab, .. } = happening {
                    self.moves.last_mut().into_iter().for_each(|last| last.opened = Some(tab));
                    return Ok(Ending::Opened(tab));
                }
            }
            if page.now() > until {
                return Ok(Ending::TimedOut);
            }
            let now = state_of(&page.tab.live());
            if now != seen || !is_armed {
                let entered = async {
                    self.follow_history().await?;
                    seen.clone_from(&now);
                    self.arm().await
                };
                // An error page, a dialog or a refused site: the person may still go on from there.
                is_armed = entered.await.is_ok();
            }
            let has_news = |live: &Live| {
                (live.demonstrated.as_ref().is_some_and(|unread| !unread.is_empty()) || state_of(live) != now)
                    .then_some(())
            };
            page.unless_stopped(select(pin!(page.tab.until(has_news)), page.tab.debugger.sleep(TICK_MS))).await?;
        }
    }
}

/// Records until the time `until`, or another ending. The moves are noted however it ends.
pub async fn watch_person(page: &Page, until: f64) -> Outcome<Ending> {
    page.tab.live_mut().demonstrated = Some(Vec::new());
    let (moves, history, commits, control, armed) = Default::default();
    let mut watcher = Watcher { page, url: page.tab.url(), moves, history, commits, control, armed };
    let ending = watcher.watch(until).await;
    if !matches!(ending, Ok(Ending::Stopped)) {
        watcher.take_news();
    }
    page.tab.live_mut().demonstrated = None;
    watcher.armed.values().for_each(|world| page.tell(world, "endDemonstration", json!({})));
    watcher.moves.into_iter().for_each(|made| page.caller.note_move(made));
    match ending {
        Err(fault) if fault.kind == FaultKind::TabClosed => Ok(Ending::Closed),
        other => other,
    }
}
